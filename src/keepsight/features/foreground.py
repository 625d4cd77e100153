"""Extractors that also learn which colours are the target's."""

import cv2
import numpy as np

from keepsight.core.arrays import Array
from keepsight.features.colour import ColourModel, colour_codes
from keepsight.features.extractors import Description, Extractor

PRIOR_AT_MIDDLE = 0.9  # that a pixel is the target's. It falls to a half at the box's rim
LEAST_COVER = 0.1  # of the box: a smaller mask is not believed


class Foreground(Extractor):
    """Keeps histograms of the target and its surroundings. They work on codes, twice as fine as cells."""

    def __init__(self, rate: float) -> None:
        self._rate = rate

    def start(self, patch: Array, target: Array) -> None:
        codes = colour_codes(patch)
        self._target, self._middle, self._colours = 2 * target, np.divide(codes.shape[::-1], 2), ColourModel()
        self._colours.learn(codes, self._middle, self._target, 1.0)

    def learn(self, description: Description, offset: Array, weight: float) -> None:
        assert description.codes is not None
        self._colours.learn(description.codes, self._middle + 2 * offset, self._target, self._rate * weight)

    def _box_means(self, likelihood: Array) -> Array:
        # An even kernel's middle is half a code before its anchor, which is where the response's cells lie.
        width, height = (2 * max(round(side / 2), 1) for side in self._target.tolist())
        return cv2.blur(likelihood, (width, height))[::2, ::2]


class WithColourEvidence(Foreground):
    """Another extractor's channels, with Staple's score: the mean likelihood in a box at each cell."""

    def __init__(self, features: Extractor, rate: float) -> None:
        super().__init__(rate)
        self._features = features

    def describe(self, patch: Array) -> Description:
        codes = colour_codes(patch)
        evidence = self._box_means(self._colours.likelihood(codes))
        return Description(self._features.describe(patch).channels, evidence, codes)


class WithMask(Foreground):
    """Another extractor's channels, with CSR-DCF's `mask` of the cells that the target last covered."""

    def __init__(self, features: Extractor, rate: float) -> None:
        super().__init__(rate)
        self._features = features

    def start(self, patch: Array, target: Array) -> None:
        super().start(patch, target)
        x, y = (
            (2 * np.arange(side) + 1 - side) / extent
            for side, extent in zip(self._middle, target, strict=True)
        )
        self._box = np.outer(np.abs(y) < 1 + 1 / target[1], np.abs(x) < 1 + 1 / target[0])
        self._prior = np.clip(1 - x**2 - y[:, None] ** 2, 0.5, PRIOR_AT_MIDDLE)  # an Epanechnikov kernel
        self._segment(colour_codes(patch), np.zeros(2))

    def describe(self, patch: Array) -> Description:
        return Description(self._features.describe(patch).channels, None, colour_codes(patch))

    def learn(self, description: Description, offset: Array, weight: float) -> None:
        super().learn(description, offset, weight)
        assert description.codes is not None
        self._segment(description.codes, offset)

    def _segment(self, codes: Array, offset: Array) -> None:
        smooth = cv2.GaussianBlur(self._colours.likelihood(codes), (5, 5), 0)
        centred = cv2.getRectSubPix(smooth, codes.shape[::-1], self._middle - 0.5 + 2 * offset)
        chance = cv2.resize(centred, self._box.shape[::-1], interpolation=cv2.INTER_AREA)
        mask = (chance + self._prior > 1) & self._box  # the odds of the two together are above even
        self.mask = mask if mask.sum() >= LEAST_COVER * self._box.sum() else self._box
