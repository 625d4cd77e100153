"""A scan and its 3D boxes from above, with x to the top."""

from collections.abc import Sequence

import cv2
import numpy as np

from keepsight.core.arrays import Array
from keepsight.core.log import Row
from keepsight.drawing.overlay import FAR, PLAIN_STATUSES, caption, colour_of, tag
from keepsight.geometry.projection import corners_of

OUTLIERS = 1.0  # percent of the points at each end that may lie outside the picture
LEAST_SPAN = 10.0  # metres
FOOTPRINT = [0, 2, 6, 4]  # of a box's corners; the last two are its front


class FromAbove:
    """The first scan sets the view."""

    def __init__(self, points: Array, size: tuple[int, int]) -> None:
        low, high = np.percentile(points[:, :3], [OUTLIERS, 100 - OUTLIERS], axis=0)
        self._middle, self._size, self._heights = (low + high)[1::-1] / 2, size, (low[2], high[2] + 1e-6)
        self._scale = 0.9 * (size / np.maximum((high - low)[1::-1], LEAST_SPAN)).min()

    def draw(self, points: Array | None, rows: Sequence[Row]) -> Array:
        grey = np.zeros(self._size[::-1], np.uint8)
        if points is not None:
            pixels = self._pixels(points)
            shown = ((pixels >= 0) & (pixels < self._size)).all(axis=1)
            np.maximum.at(
                grey,
                tuple(pixels[shown].T[::-1]),
                np.interp(points[shown, 2], self._heights, (80, 255)).astype(np.uint8),
            )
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
        pixels = np.divide(self._size, 2) - (points[:, 1::-1] - self._middle) * self._scale
        return pixels.clip(-FAR, FAR).astype(np.int32)
