"""Events, and their sums by place, direction, class and time."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from keepsight.core.errors import InputError
from keepsight.core.log import Label
from keepsight.io.layout import Layout

MOST_BINS = 100_000
TABLE = "start", "end", "place", "event", "detail", "class", "count", "seconds"


class Event(NamedTuple):
    time: float
    frame: int
    id: int
    label: Label
    place: str
    event: str  # cross, enter, leave or move
    detail: str = ""  # the direction of a crossing; the zone that a move is from
    seconds: float | None = None  # spent in the zone that is left


@dataclass
class Counts:
    """`every` is a time bin in seconds. `ks.count` also fills `events`; a live counter does not."""

    layout: Layout
    every: float | None = None
    events: list[Event] = field(default_factory=list)
    span: tuple[float, float] = (math.inf, -math.inf)  # of the times seen
    _sums: dict[tuple[int, str, str, str, Label], list[float]] = field(default_factory=dict)

    def add(self, events: Iterable[Event]) -> None:
        for each in events:
            key = self._bin(each.time), each.place, each.event, each.detail, each.label
            sums = self._sums.setdefault(key, [0, 0.0])
            sums[:] = sums[0] + 1, sums[1] + (each.seconds or 0)

    @property
    def total(self) -> int:
        """Crossings of lines and entries to zones."""
        return int(sum(sums[0] for key, sums in self._sums.items() if key[2] in ("cross", "enter")))

    def table(self) -> list[dict[str, Any]]:
        """Each kind of event that ever happened, in every time bin, so that a quiet one shows as 0."""
        first, last = self.span
        bins = range(self._bin(first), self._bin(last) + 1) if first <= last else range(0)
        if len(bins) > MOST_BINS:
            raise InputError(f"bins of {self.every:g} s would be {len(bins):,}: the most is {MOST_BINS:,}")
        rows, kinds = [], sorted({key[1:] for key in self._sums}, key=str)
        for number in bins:
            span = (number * self.every, (number + 1) * self.every) if self.every else self.span
            for kind in kinds:
                count, seconds = self._sums.get((number, *kind), (0, 0.0))
                values = *span, *kind, count, round(seconds, 3) if kind[1] == "leave" else None
                rows.append(dict(zip(TABLE, values, strict=True)))
        return rows

    def as_dict(self) -> dict[str, Any]:
        lines = {
            name: {"total": 0, "directions": dict.fromkeys(directions(each), 0), "classes": {}}
            for name, each in self.layout.lines.items()
        }
        zones: dict[str, Any] = {
            name: {"total": 0, "dwell": 0.0, "mean_dwell": None, "from": {}, "classes": {}}
            for name in self.layout.zones
        }
        places: dict[str, Any] = lines | zones
        left = dict.fromkeys(zones, 0.0)
        for (_, name, event, detail, label), (count, seconds) in self._sums.items():
            place = places[name]
            if event in ("cross", "enter"):
                place["total"] += count
                _raise(place["classes"], label, count)
            if event == "leave":
                place["dwell"], left[name] = place["dwell"] + seconds, left[name] + count
                place["mean_dwell"] = place["dwell"] / left[name]
            elif detail:
                _raise(place["directions" if event == "cross" else "from"], detail, count)
        return {"total": self.total, "lines": lines, "zones": zones, "table": self.table()}

    def _bin(self, time: float) -> int:
        return math.floor(time / self.every) if self.every else 0


def directions(line: list[float]) -> tuple[str, str]:
    """As the picture shows them: towards the line's negative side, and towards its positive one."""
    x, y = line[3] - line[1], line[0] - line[2]
    names, is_forward = (("left", "right"), x > 0) if abs(x) >= abs(y) else (("up", "down"), y > 0)
    return names if is_forward else (names[1], names[0])


def _raise(counts: dict[str, float], name: Label, by: float) -> None:
    if name is not None:
        counts[str(name)] = counts.get(str(name), 0) + by
