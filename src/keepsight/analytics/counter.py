"""Counting objects over lines and in zones, frame by frame or from a file."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from keepsight.analytics import gates
from keepsight.analytics.anchors import anchor_shares, anchored
from keepsight.analytics.counts import Counts, Event, directions
from keepsight.core.arrays import Array
from keepsight.core.errors import InputError
from keepsight.core.frame import ASSUMED_FPS, checked_time
from keepsight.core.log import Label, TrackLog
from keepsight.core.tracks import Tracks
from keepsight.io.layout import Layout, read_layout
from keepsight.io.track_log import timed_tracks
from keepsight.offline.chains import majority
from keepsight.runtime.saved import Saved

PATIENCE = 60.0  # seconds unseen, after which an object has ended
KINDS = "cross", "enter", "leave", "move"

Shapes = Mapping[str, Any] | Sequence[Any]


class Counter(Saved):
    """Give it each frame's tracks. `counts` has the sums so far. Its memory does not grow with the objects.

    >>> import keepsight as ks
    >>> tracker, counter = ks.multi_tracker(), ks.Counter(lines={"gate": (100, 0, 100, 200)})
    >>> for x in range(40, 140, 5):
    ...     events = counter.update(tracker.update([[x, 50, x + 30, 110, 0.9]]))
    >>> counter.counts.as_dict()["lines"]["gate"]["directions"]
    {'left': 0, 'right': 1}
    """

    def __init__(
        self,
        lines: Shapes = (),
        zones: Shapes = (),
        *,
        layout: str | Path | None = None,
        every: float | None = None,
        anchor: str = "centre",
        fps: float = ASSUMED_FPS,
    ) -> None:
        given, stored = Layout(lines, zones), read_layout(Path(layout)) if layout else Layout()  # type: ignore[arg-type]
        drawn = Layout(stored.lines | given.lines, stored.zones | given.zones)
        if not (drawn.lines or drawn.zones):
            raise InputError("there is nothing to count at: give a line or a zone")
        if not (every is None or 0 < every < math.inf) or not 0 < fps < math.inf:
            raise InputError(f"every and fps must be positive numbers, not {every} and {fps}")
        anchor_shares(anchor)
        self.counts, self._anchor, self._interval = Counts(drawn, every), anchor, 1 / fps
        self._names, self._frame = [*drawn.lines, *drawn.zones], -1
        shapes = [np.array(each).reshape(-1, 2) for each in (*drawn.lines.values(), *drawn.zones.values())]
        self._corners, self._places = np.concatenate(shapes), np.zeros(len(shapes), gates.PLACE_FACTS)
        self._places["end"] = np.cumsum([len(each) for each in shapes])
        self._places["first"][1:], self._places["is_zone"][len(drawn.lines) :] = self._places["end"][:-1], 1
        self._places["widest_band"] = [_widest_band(each) for each in shapes]
        self._ids: Array = np.zeros(0, np.int64)
        self._objects: Array = np.zeros(0, gates.OBJECT)
        self._standings: Array = np.zeros((0, len(shapes)), gates.STANDING)
        self._labels: dict[Label, int] = {}

    def update(
        self, tracks: Tracks | None, time: float | None = None, label: Callable[[int], Label] = int
    ) -> list[Event]:
        """The events that this frame settles. `label` names a class, as a detector's `label` does."""
        latest = self.counts.span[1]
        now = checked_time(time) if time is not None else latest + self._interval if self._frame >= 0 else 0.0
        if tracks is None or not len(tracks):
            tracks = Tracks(np.zeros((0, 8)))
        ones, labels = np.ones(len(tracks)), [label(each) for each in tracks.classes.tolist()]
        frame, places = self._frame + 1, np.arange(len(tracks))
        return self._watch(now * ones, frame * ones, tracks.ids, tracks.xywh, places, labels, now, frame)

    def add(self, log: TrackLog) -> list[Event]:
        """The same for any number of frames at once."""
        if not len(log):
            return []
        columns = log.times, log.frames, log.ids, log.xywh, log.classes
        return self._watch(*columns, log.labels, log.times[-1], int(log.frames[-1]))

    def finish(self) -> list[Event]:
        """End all objects, which settles those that were last seen in a zone or just over a line."""
        return self._run(np.zeros((0, gates.HEIGHT + 1)), np.zeros(0, np.int64), math.inf)

    def _watch(
        self,
        times: Array,
        frames: Array,
        ids: Array,
        xywh: Array,
        classes: Array,
        labels: Sequence[Label],
        now: float,
        frame: int,
    ) -> list[Event]:
        first, latest = self.counts.span
        if (start := float(times[0] if len(times) else now)) < latest:
            raise InputError(f"time must not go back: {start:g} s after {latest:g} s")
        self.counts.span, self._frame = (min(first, start), float(now)), frame
        numbers = np.array([self._labels.setdefault(each, len(self._labels)) for each in labels], int)
        rows = np.column_stack(
            [times, frames, ids, numbers[classes], anchored(xywh, self._anchor), xywh[:, 2:]]
        )
        shows: Any = ~np.isnan(xywh[:, 0]) if np.isnan(xywh[:, 0]).any() else slice(None)
        return self._run(rows[shows], self._slots(ids[shows]), now)

    def _slots(self, ids: Array) -> Array:
        """Objects are kept in order of identity."""
        slots = self._ids.searchsorted(ids)
        if len(ids) and (slots.max() == len(self._ids) or (self._ids[slots] != ids).any()):
            places = self._ids.searchsorted(new := np.setdiff1d(ids, self._ids))
            self._ids = np.insert(self._ids, places, new)
            self._objects, self._standings = (
                np.insert(each, places, 0, 0) for each in (self._objects, self._standings)
            )
            return self._ids.searchsorted(ids)
        return slots

    def _run(self, rows: Array, slots: Array, now: float) -> list[Event]:
        table = gates.watch(
            rows, slots, self._places, self._corners, self._objects, self._standings, PATIENCE, float(now)
        )
        if not (lives := self._objects["is_known"] > 0).all():
            self._ids, self._objects, self._standings = (
                self._ids[lives],
                self._objects[lives],
                self._standings[lives],
            )
        labels = list(self._labels)
        events = [
            self._event(labels, *each) for each in sorted(table.tolist(), key=lambda each: each[gates.TIME])
        ]
        self.counts.add(events)
        return events

    def _event(self, labels: list[Label], time: float, *numbers: float) -> Event:
        (frame, identity, label, place, kind), value = map(int, numbers[:-1]), numbers[-1]
        name, detail = self._names[place], ""
        if kind == gates.CROSSED:
            detail = directions(self.counts.layout.lines[name])[value > 0]
        elif kind == gates.MOVED:
            detail = self._names[int(value)]
        seconds = round(value, 6) if kind == gates.LEFT else None
        return Event(round(time, 6), frame, identity, labels[label], name, KINDS[kind], detail, seconds)


def count(
    tracks: Any,
    lines: Shapes = (),
    zones: Shapes = (),
    *,
    layout: str | Path | None = None,
    every: float | None = None,
    anchor: str = "centre",
    fps: float | None = None,
) -> Counts:
    """Count whatever `ks.read_tracks` reads. An object's class is the commonest of its rows."""
    counter = Counter(lines, zones, layout=layout, every=every, anchor=anchor)
    log = timed_tracks(tracks, fps)
    if len(log) and np.isnan(log.xywh).all() and log.box3d is not None:
        raise InputError("these tracks have 3D boxes only, and lines and zones are in an image")
    if len(log.labels) > 1 and len(log):
        objects = np.unique(log.ids).searchsorted(log.ids)
        log = replace(log, classes=majority(objects, log.classes)[objects])
    counter.counts.events = sorted(counter.add(log) + counter.finish(), key=lambda each: each.time)
    return counter.counts


def _widest_band(corners: Array) -> float:
    """A narrow zone must keep an inside that is clear of its band."""
    if len(corners) == 2:
        return math.inf
    (x, y), (dx, dy) = corners.T, (np.roll(corners, -1, 0) - corners).T
    return float(abs(x @ dy - y @ dx) / 4 / np.hypot(dx, dy).sum())
