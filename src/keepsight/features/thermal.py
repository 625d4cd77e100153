"""One-channel images, as thermal cameras make them: with stuck pixels, and a gain that jumps."""

from dataclasses import dataclass

import cv2
import numpy as np

from keepsight.core.arrays import Array
from keepsight.features.crop import View
from keepsight.features.exposure import Exposure, sample_of

NEIGHBOURS = np.array([[1, 1, 1], [1, 0, 1], [1, 1, 1]], np.uint8)
SETTLING = 0.02  # the share of a jump that is let through each frame, which is the pace of a colour model
REVERSED = -0.6  # a correlation with the previous frame, under which the polarity has been switched
LEAST_SPREAD = 2.0
LEVELS = np.arange(256, dtype=np.float32)


@dataclass(frozen=True)
class ThermalView(View):
    levels: Array  # what each value of the image is shown as

    def patch(self, to_frame: Array, shape: tuple[int, int]) -> Array:
        return cv2.cvtColor(cv2.LUT(self.cut(to_frame, shape), self.levels), cv2.COLOR_GRAY2RGB)


class Thermal:
    """Develops the frames of one stream in turn."""

    def __init__(self) -> None:
        self._exposure, self._polarity = Exposure(), 1
        self._previous: Array | None = None

    def __call__(self, image: Array, from_frame: Array | None) -> ThermalView:
        grey = image if image.dtype in (np.uint8, np.uint16) else image.astype(np.float32)
        grey = cv2.cvtColor(grey, cv2.COLOR_RGB2GRAY) if grey.ndim == 3 else grey
        # A stuck pixel would set the range, and hold a filter still. Optics spread what is real over more.
        grey = cv2.max(cv2.min(grey, cv2.dilate(grey, NEIGHBOURS)), cv2.erode(grey, NEIGHBOURS))
        grey = self._exposure.in_8_bits(grey)
        return ThermalView(grey, from_frame, self._levels(sample_of(grey).ravel().astype(np.float32)))

    def _levels(self, sample: Array) -> Array:
        """They keep the frame's mean and spread at their running values, and its polarity as it first was."""
        mean, spread = (each.item() for each in cv2.meanStdDev(sample))
        spread = max(spread, LEAST_SPREAD)
        standard = (sample - mean) / spread
        if self._previous is None:
            self._usual = np.array([mean, spread])
        elif len(standard) == len(self._previous) and standard @ self._previous < REVERSED * len(standard):
            self._polarity = -self._polarity
        self._previous = standard
        self._usual += SETTLING * ((mean if self._polarity > 0 else 255 - mean, spread) - self._usual)
        levels = self._usual[0] + self._polarity * self._usual[1] / spread * (LEVELS - mean)
        return levels.clip(0, 255).round().astype(np.uint8)
