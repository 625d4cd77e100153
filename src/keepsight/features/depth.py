"""Depth images, in which zero means no reading."""

from dataclasses import dataclass
from functools import cache

import cv2
import numpy as np

from keepsight.core.arrays import Array
from keepsight.features.crop import View, placing

FINE_UNIT = 0.004  # metres, to which floats are rounded: 16 bits then reach 260 m
HOLE = np.ones((5, 5), np.uint8)  # the widest gap that is filled: that between the rings of a projected scan
CONTRAST = 0.15  # the logarithm of a ratio of depths that makes an edge of half the full strength
HALF = np.float32(127.5)


@dataclass(frozen=True)
class DepthView(View):
    unit: float  # metres
    distance: float = 1.0  # the target's, in metres

    def metres(self, centre: Array, extent: Array, shape: tuple[int, int]) -> Array:
        """Values are picked, as a blend of two depths lies on neither surface."""
        return self.cut(placing(centre, extent, shape), shape, cv2.INTER_NEAREST) * np.float32(self.unit)

    def patch(self, to_frame: Array, shape: tuple[int, int]) -> Array:
        """Light at the target's distance, and dark both before and behind it, so that it stands out alone."""
        readings = self.cut(to_frame, shape, cv2.INTER_NEAREST)
        ratios = cv2.convertScaleAbs(readings, alpha=128 * self.unit / self.distance)
        return cv2.applyColorMap(ratios, _palette())


@cache
def _palette() -> Array:
    """For depths in 128ths of the target's."""
    apart = np.log(np.arange(256).clip(1) / 128) / CONTRAST
    return np.repeat(255 / (1 + apart**2), 3).reshape(256, 1, 3).astype(np.uint8)


def depth_view(image: Array, from_frame: Array | None, unit: float | None) -> DepthView:
    unit = unit or (1.0 if image.dtype.kind == "f" else 0.001)
    if image.dtype.kind == "f" or image.dtype.itemsize > 2:
        metres = np.asarray(image, np.float32)
        image, unit = cv2.addWeighted(metres, unit / FINE_UNIT, metres, 0, 0, dtype=cv2.CV_16U), FINE_UNIT
    readings = np.asarray(image.clip(0) if image.dtype.kind == "i" else image, np.uint16, order="C")
    nearest = cv2.erode(readings - np.uint16(1), HOLE) + np.uint16(
        1
    )  # no reading wraps round to the farthest
    return DepthView(cv2.copyTo(readings, (readings > 0).view(np.uint8), nearest), from_frame, unit)
