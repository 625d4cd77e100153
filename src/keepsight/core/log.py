"""A run's tracks as columns, with nothing left out: what writers, counting, measuring and review work on."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np

from keepsight.core.arrays import Array
from keepsight.core.errors import InputError
from keepsight.core.frame import ASSUMED_FPS
from keepsight.core.tracks import COLUMNS, STATUSES, Tracks

COLUMNS_3D = ("x3d", "y3d", "z3d", "l3d", "w3d", "h3d", "yaw")
IGNORED = "ignored"  # the status of a row that MOTChallenge's truth flags as not counting
ROW_COLUMNS = "frames", "times", "ids", "xywh", "scores", "classes", "statuses", "box3d", "velocities"
Label = int | str | None
Labeller = Callable[[int], Label]


class Row(NamedTuple):
    """One object in one frame, for drawing."""

    id: int
    xywh: Sequence[float] | None  # None while a target is lost
    score: float
    label: Label
    status: str
    box3d: Sequence[float] | None = None


@dataclass(frozen=True)
class TrackLog:
    """A row for each object in each frame, in order of frame. A lost target's box is NaN.

    `classes` are places in `labels`, and `statuses` in `status_names`.
    """

    frames: Array
    times: Array
    ids: Array
    xywh: Array
    scores: Array
    classes: Array
    labels: Sequence[Label]
    statuses: Array
    status_names: Sequence[str]
    box3d: Array | None = None
    is_timed: bool = True  # if not, the times assume 30 frames a second
    velocities: Array | None = None

    @classmethod
    def of(
        cls,
        frames: Sequence[Tracks],
        numbers: Sequence[int],
        times: Sequence[float] | None = None,
        label: Labeller = int,
    ) -> Self:
        """From each frame's tracks, number and time."""
        tables = [each._table for each in frames]
        whole = Tracks(np.concatenate(list(filter(len, tables)) or [np.empty((0, COLUMNS))]))
        lengths, (classes, places) = list(map(len, tables)), np.unique(whole.classes, return_inverse=True)
        return cls(
            np.repeat(np.array(numbers, int), lengths),
            np.repeat(np.divide(numbers, ASSUMED_FPS) if times is None else times, lengths),
            whole.ids,
            whole.xywh,
            whole.scores,
            places,
            list(map(label, classes.tolist())),
            whole._status_numbers,
            STATUSES.tolist(),
            whole.box3d,
            times is not None,
            whole.velocities,
        )

    def __len__(self) -> int:
        return len(self.frames)

    def __getitem__(self, rows: Array | slice) -> Self:
        columns = {name: getattr(self, name) for name in ROW_COLUMNS}
        return replace(self, **{name: each[rows] for name, each in columns.items() if each is not None})

    def counted(self) -> Self:
        """Without the rows that a benchmark ignores."""
        return (
            self[self.statuses != self.status_names.index(IGNORED)] if IGNORED in self.status_names else self
        )

    def with_boxes(self) -> Self:
        return self[~is_lost] if (is_lost := np.isnan(self.xywh[:, 0])).any() else self

    def row_labels(self, spell: Callable[[Label], Any] = lambda each: each) -> list[Any]:
        return np.array(list(map(spell, self.labels)), object)[self.classes].tolist()

    def row_statuses(self, spell: Callable[[str], str] = str) -> list[str]:
        return np.array(list(map(spell, self.status_names)), object)[self.statuses].tolist()

    def columns(self) -> dict[str, Any]:
        """Those of a result file."""
        return self._columns(self.row_labels(), self.row_statuses())

    def to_polars(self) -> Any:
        import polars

        labels, statuses = (polars.Series(each, strict=False) for each in (self.labels, self.status_names))
        columns = self._columns(labels.gather(self.classes), statuses.gather(self.statuses))
        return polars.DataFrame(columns, nan_to_null=True)

    def to_pandas(self) -> Any:
        try:
            import pandas
        except ImportError:
            raise InputError("to_pandas needs pandas: install it, or use to_polars") from None
        return pandas.DataFrame(self.columns())

    def rows(self) -> list[Row]:
        xywh, box3d = (_known(each, len(self)) for each in (self.xywh, self.box3d))
        scores, labels, statuses = self.scores.tolist(), self.row_labels(), self.row_statuses()
        return list(map(Row, self.ids.tolist(), xywh, scores, labels, statuses, box3d))

    def in_frame(self, number: int) -> Self:
        return self[slice(*self.frames.searchsorted([number, number + 1]))]

    def in_parts(self, rows: int = 100_000) -> Iterator[Self]:
        """So that a long run's text is never all in memory."""
        return (self[start : start + rows] for start in range(0, len(self), rows))

    def _columns(self, labels: Any, statuses: Any) -> dict[str, Any]:
        columns = {"frame": self.frames, "time": self.times, "id": self.ids}
        columns |= dict(zip("xywh", self.xywh.T, strict=True))
        columns |= {"score": self.scores, "class": labels, "status": statuses}
        return columns if self.box3d is None else columns | dict(zip(COLUMNS_3D, self.box3d.T, strict=True))


def _known(boxes: Array | None, count: int) -> list[list[float] | None]:
    return (
        [None] * count
        if boxes is None
        else [None if math.isnan(each[0]) else each for each in boxes.tolist()]
    )
