"""A multi-object tracker's answer for one frame."""

import numpy as np

from keepsight.core.arrays import Array, to_xywh
from keepsight.core.estimate import Status

# The columns of the table behind `Tracks`, after the box's four.
SCORE, CLASS, ID, ROW = range(4, 8)
COLUMNS = 8
BOX3D, VELOCITY, COLUMNS_3D = 8, 15, 17  # which only a 3D tracker has
NO_ROW, FILLED_IN = -1, -2  # in the place of a row: minus a place in `STATUSES`
STATUSES = np.array(
    ["observed", "predicted", "interpolated", *Status]
)  # a followed target has the last three


class Tracks:
    """The objects of one frame, as columns with a row for each, in order of first appearance."""

    # One table with columns cut on demand: making five arrays would cost more than tracking the frame.
    __slots__ = ("_table",)

    def __init__(self, table: Array) -> None:
        self._table = table

    @property
    def ids(self) -> Array:
        """Identities, from 1."""
        return self._table[:, ID].astype(np.int64)

    @property
    def xyxy(self) -> Array:
        return self._table[:, :4]

    @property
    def xywh(self) -> Array:
        return to_xywh(self.xyxy)

    @property
    def box3d(self) -> Array | None:
        """From a 3D tracker, whose `xyxy` is NaN where it knows no image box."""
        return self._table[:, BOX3D:VELOCITY] if self._table.shape[1] > COLUMNS else None

    @property
    def velocities(self) -> Array | None:
        """From a 3D tracker: metres a second along x and y. With poses, they are over the ground."""
        return self._table[:, VELOCITY:] if self._table.shape[1] > COLUMNS else None

    @property
    def scores(self) -> Array:
        """The score of each track's latest detection."""
        return self._table[:, SCORE]

    @property
    def classes(self) -> Array:
        """Each track's class, by a vote of its detections."""
        return self._table[:, CLASS].astype(np.int64)

    @property
    def rows(self) -> Array:
        """The input row that each track came from; -1 for one that was not observed."""
        return np.maximum(self._table[:, ROW], NO_ROW).astype(np.int64)

    @property
    def status(self) -> Array:
        """For each track, "observed", "predicted" or "interpolated"."""
        return STATUSES[self._status_numbers]

    @property
    def _status_numbers(self) -> Array:
        return np.maximum(-self._table[:, ROW], 0).astype(np.int64)

    def __len__(self) -> int:
        return len(self._table)

    def __repr__(self) -> str:
        return f"Tracks(ids={self.ids.tolist()})"
