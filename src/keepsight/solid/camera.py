"""A camera's detections as a second witness: they see further than a LiDAR, and err in other places."""

from collections.abc import Callable
from typing import Any

import numpy as np

from keepsight.core.arrays import Array
from keepsight.core.boxes3d import BOX
from keepsight.core.detections import check_rows
from keepsight.core.errors import InputError
from keepsight.geometry.boxes import overlaps
from keepsight.geometry.projection import Lens

LEAST_OVERLAP = 0.4
CONFIRMED, UNCONFIRMED = 8.0, 0.3  # factors on the odds of a 3D detection that is in the camera's view
CERTAIN = 1 - 1e-9


class Witness:
    """One frame's image boxes. Each vouches for one thing at most."""

    def __init__(self, rows: Array, lens: Lens | None) -> None:
        if lens is None:
            raise InputError(
                "camera detections need a frame whose calibration has intrinsics and lidar_to_camera"
            )
        check_rows(rows)
        self._free, self._lens = rows[:, :4], lens

    def rescored(self, table: Array, chances: Array, convert: Callable[[Array], Any]) -> Any:
        is_in_view = ~np.isnan(self._lens.bounds(table[:, :BOX])[:, 0])
        odds = chances.clip(1 - CERTAIN, CERTAIN) / (1 - chances.clip(1 - CERTAIN, CERTAIN))
        odds *= np.where(self.sees(table[:, :BOX]), CONFIRMED, np.where(is_in_view, UNCONFIRMED, 1))
        return convert(odds / (1 + odds))

    def sees(self, box3d: Array) -> Array:
        from scipy.optimize import linear_sum_assignment  # slow to load, and only a camera needs it

        bounds, free = np.nan_to_num(self._lens.bounds(box3d)), self._free
        shared = overlaps(np.repeat(bounds, len(free), axis=0), np.tile(free, (len(bounds), 1)))
        shared = np.where(shared > LEAST_OVERLAP, shared, 0).reshape(len(bounds), len(free))
        rows, columns = linear_sum_assignment(shared, maximize=True)
        is_match = shared[rows, columns] > 0
        self._free = np.delete(free, columns[is_match], axis=0)
        return np.isin(np.arange(len(bounds)), rows[is_match])
