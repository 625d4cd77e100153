"""The correlation-filter engine: a window, features, a filter, and searches for the size."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from keepsight.core.arrays import Array
from keepsight.features.crop import crop
from keepsight.features.extractors import Description, Extractor
from keepsight.single.engine import Sighting
from keepsight.single.filters import Filter
from keepsight.single.peaks import find_peak
from keepsight.single.size import SizeFilter, SizeSearch
from keepsight.single.window import SearchArea, Window

if TYPE_CHECKING:
    from keepsight.single.adviser import Advice, Adviser

CLEAR_VIEW = 0.45  # of the window: further out, the taper hides the target
EVIDENCE_WEIGHT = 0.3  # of the features' own evidence, where they give any, beside the filter's response
NEARNESS_WEIGHT, NEARNESS_WIDTH = 0.1, 0.7  # of a preference for the middle; the width is in target sizes


class Sample(NamedTuple):
    description: Description
    spectrum: Array
    offset: Array  # of the target from the middle, in cells
    advice: "Advice | None"


class CorrelationEngine:
    """The size is measured by `sizes`, which take turns, or by trying the filter itself at some `zooms`."""

    def __init__(
        self,
        *,
        area: SearchArea,
        features: Extractor,
        filter: Filter,
        sizes: Sequence[SizeSearch] = (),
        zooms: Sequence[float] = (),
        adviser: "Adviser | None" = None,
    ) -> None:
        self._area, self._features, self._filter = area, features, filter
        self._searches, self._zooms, self._adviser = sizes, zooms, adviser

    def start(self, image: Array, centre: Array, size: Array) -> None:
        window = self._window = Window(self._area, size, self._features.cell)
        self.view = CLEAR_VIEW * window.extent
        self._nearness = (1 - NEARNESS_WEIGHT * (1 - window.bell(NEARNESS_WIDTH))).astype(np.float32)
        self._evidence_weights = EVIDENCE_WEIGHT * window.taper**0.25
        patch = crop(image, centre, size * window.extent, window.pixels)
        self._features.start(patch, window.target)
        self._filter.start(window, self._describe(patch)[1])
        if self._adviser:
            self._adviser.start(image, centre, size, self._area, window)
        self._size_filters = [SizeFilter(search, image, centre, size) for search in self._searches]
        self._turn = 0

    def look(self, image: Array, centre: Array, size: Array) -> Sighting:
        window = self._window
        patch = crop(image, centre, size * window.extent, window.pixels)
        description, spectrum = self._describe(patch)
        response = fused = window.values(self._filter.respond(spectrum))
        if advice := self._adviser.look(patch) if self._adviser else None:
            # To the network all people look alike, so a sighting is strong only if both filters answer.
            fused, response = (
                (response + advice.response) / 2,
                np.sqrt(response.clip(0) * advice.response.clip(0)),
            )
        if description.evidence is not None:
            fused = (
                (1 - EVIDENCE_WEIGHT) * fused + self._evidence_weights * description.evidence
            ) * self._nearness
        offset = find_peak(fused)
        strength = response[round(offset[1]) + window.rows // 2, round(offset[0]) + window.columns // 2]
        sample = Sample(description, spectrum, offset, advice)
        return Sighting(centre + offset * size / window.target, size, float(strength), sample)

    def learn(self, image: Array, sighting: Sighting, weight: float) -> Array:
        if self._zooms:
            zoomed = (self.look(image, sighting.centre, sighting.size * each) for each in self._zooms)
            sighting = max(zoomed, key=lambda each: each.strength)
        description, spectrum, offset, advice = sighting.sample
        self._features.learn(description, offset, weight)
        # Moving the sample that found the target saves cutting and describing a second one.
        self._filter.learn(self._window.recentred(spectrum, offset), weight)
        size = sighting.size
        if self._size_filters:
            self._turn = (self._turn + 1) % len(self._size_filters)
            size = self._size_filters[self._turn].update(image, sighting.centre, size, weight)
        return size * self._adviser.learn(advice, offset, weight) if self._adviser else size

    def _describe(self, patch: Array) -> tuple[Description, Array]:
        description = self._features.describe(patch)
        return description, self._window.spectrum(description.channels * self._window.taper)
