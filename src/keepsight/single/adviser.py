"""A second, coarse filter on a network's features, for the correlation engine.

Such features tell what a thing is, but hardly where. As further channels of the fine filter they add nothing.
They need a filter of their own, with a broad peak and altered copies of the first frame (Bhat et al., 2018).
"""

from dataclasses import replace
from typing import NamedTuple

import cv2
import numpy as np

from keepsight.core.arrays import Array
from keepsight.features.crop import Picture, crop
from keepsight.features.deep import NetworkFeatures
from keepsight.single.refinement import SizeRegression
from keepsight.single.regularised import RegularisedFilter
from keepsight.single.window import SearchArea, Window

TURNS = np.radians([15, -15, 35, -35, 60, -60])
FIRST_WEIGHT = 3  # of the first sample, in altered copies
SIZE_PULL = 0.15  # the share of the regression's correction that each frame takes


class Advice(NamedTuple):
    response: Array  # on the fine filter's grid
    channels: Array
    spectrum: Array


class Adviser:
    def __init__(
        self, *, cells: int, peak_width: float, features: NetworkFeatures, filter: RegularisedFilter
    ) -> None:
        self._cells, self._peak_width, self._features, self._filter = cells, peak_width, features, filter

    def start(self, image: Picture, centre: Array, size: Array, area: SearchArea, fine: Window) -> None:
        area = replace(area, cells=(self._cells, self._cells), peak_width=self._peak_width)
        window = self._window = Window(area, size, self._features.cell, over=fine)
        self._fine, self._ratio = fine, window.target / fine.target
        middles = np.array([[each.columns // 2, each.rows // 2] for each in (window, fine)])
        self._to_coarse = np.column_stack([np.diag(self._ratio), middles[0] - self._ratio * middles[1]])

        def cut(shift: Array | float = 0, stretch: Array | float = 1, angle: float = 0) -> Array:
            return crop(
                image, centre + shift * size * stretch, size * stretch * window.extent, window.pixels, angle
            )

        patch = cut()
        self._features.start(patch, window.target)
        self._filter.start(window, self._describe(patch)[1])
        altered = [*(cut(angle=each) for each in TURNS), cv2.flip(patch, 1), cv2.blur(patch, (5, 5))]
        self._filter.augment([self._describe(each)[1] for each in altered], FIRST_WEIGHT)
        self._regression = SizeRegression(window, lambda *changes: self._describe(cut(*changes))[0])

    def look(self, patch: Array) -> Advice:
        channels, spectrum = self._describe(cv2.resize(patch, self._window.pixels))
        response, flags = (
            self._window.values(self._filter.respond(spectrum)),
            cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP,
        )
        return Advice(
            cv2.warpAffine(response, self._to_coarse, (self._fine.columns, self._fine.rows), flags=flags),
            channels,
            spectrum,
        )

    def learn(self, advice: Advice, offset: Array, weight: float) -> Array:
        """`offset` is in the fine filter's cells. Returns the factors for the target's width and height."""
        self._filter.learn(self._window.recentred(advice.spectrum, offset * self._ratio), weight)
        return np.exp(-SIZE_PULL * weight * self._regression.error(advice.channels, offset * self._ratio))

    def _describe(self, patch: Array) -> tuple[Array, Array]:
        channels = self._features.describe(patch).channels
        return channels, self._window.spectrum(channels * self._window.taper)
