"""A scan and its 3D boxes from above, with x to the top."""

from collections.abc import Sequence

import cv2
import numpy as np

from keepsight.core.arrays import Array
from keepsight.core.log import Row
from keepsight.drawing.overlay import FAR, PLAIN_STATUSES, caption, colour_of, tag
from keepsight.geometry.projection import corners_of
from keepsight.runtime.jit import kernel

OUTLIERS = 1.0  # percent of the points at each end that may lie outside the picture
SAMPLES, DIMMEST = 50_000, 80
LEAST_SPAN = 10.0  # metres
FOOTPRINT = [0, 2, 6, 4]  # of a box's corners; the last two are its front


class FromAbove:
    """The first scan sets the view."""

    def __init__(self, points: Array, size: tuple[int, int]) -> None:
        low, high = np.percentile(
            points[:: len(points) // SAMPLES + 1, :3], [OUTLIERS, 100 - OUTLIERS], axis=0
        )
        self._size, self._heights = size, (float(low[2]), float(high[2]) + 1e-6)
        self._scale = 0.9 * (size / np.maximum((high - low)[1::-1], LEAST_SPAN)).min()
        self._origin = np.divide(size, 2) + (low + high)[1::-1] / 2 * self._scale  # in pixels

    def draw(self, points: Array | None, rows: Sequence[Row]) -> Array:
        grey = np.zeros(self._size[::-1], np.uint8)
        if points is not None:
            (left, top), (low, high) = self._origin, self._heights
            _plot(np.ascontiguousarray(points, np.float32), left, top, self._scale, low, high, grey)
        rgb = cv2.cvtColor(grey, cv2.COLOR_GRAY2RGB)
        for row in (each for each in rows if each.box3d):
            corners, colour = self._pixels(corners_of(np.array([row.box3d]))[0, FOOTPRINT]), colour_of(row.id)
            heading = np.array([corners.mean(axis=0), corners[2:].mean(axis=0)], np.int32)
            cv2.polylines(
                rgb, [corners, heading], True, colour, 1 + (row.status in PLAIN_STATUSES), cv2.LINE_AA
            )
            if ((corners >= 0) & (corners < self._size)).all(axis=1).any():
                x, y = corners.min(axis=0).tolist()
                tag(rgb, caption(row), x, y, colour, 1)
        return rgb

    def _pixels(self, points: Array) -> Array:
        return (self._origin - points[:, 1::-1] * self._scale).clip(-FAR, FAR).astype(np.int32)


@kernel
def _plot(points: Array, left: float, top: float, scale: float, low: float, high: float, grey: Array) -> None:
    """Each pixel shows its highest point."""
    for x, y, z in points[:, :3]:
        column, row = left - y * scale, top - x * scale
        if 0 <= column < grey.shape[1] and 0 <= row < grey.shape[0]:
            level = DIMMEST + (255 - DIMMEST) * min(max((z - low) / (high - low), 0), 1)
            grey[int(row), int(column)] = max(grey[int(row), int(column)], level)
