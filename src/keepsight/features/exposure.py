"""Any image as 8-bit RGB."""

import cv2
import numpy as np

from keepsight.core.arrays import Array

SAMPLES = 20_000
OUTLIERS = 0.1  # percent of the pixels at each end that may clip: hot and dead ones among them
DRIFT = 0.25  # of the range


def sample_of(image: Array, count: int = 1000) -> Array:
    stride = max(int((image.size / count) ** 0.5), 1)
    return image[::stride, ::stride]


class Exposure:
    """Stretches the range that a 16-bit or float video really uses over 8 bits.

    The range stays put until the scene's has drifted well away from it, so that frames stay comparable.
    """

    def __init__(self) -> None:
        self._range: Array | None = None

    def __call__(self, image: Array) -> Array:
        image = self.in_8_bits(image)
        return cv2.cvtColor(image, cv2.COLOR_GRAY2RGB) if image.ndim == 2 else np.ascontiguousarray(image)

    def in_8_bits(self, image: Array) -> Array:
        return image if image.dtype == np.uint8 else self._stretch(image.astype(np.float32))

    def _stretch(self, image: Array) -> Array:
        sample = sample_of(image, SAMPLES)
        sample = sample[np.isfinite(sample)]
        seen = np.percentile(sample, [OUTLIERS, 100 - OUTLIERS]) if len(sample) else np.zeros(2)
        if seen[0] == seen[1]:  # a small object on a flat background
            seen = np.array([np.fmin.reduce(image, None), np.fmax.reduce(image, None)])
        if self._range is None or not np.abs(seen - self._range).max() <= DRIFT * np.ptp(self._range):
            self._range = seen
        low, high = self._range.tolist()
        gain = 255 / (high - low) if high > low else 0.0
        return cv2.addWeighted(image, gain, image, 0, -low * gain, dtype=cv2.CV_8U)
