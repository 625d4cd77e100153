"""Where SAM 2 finds the target in a frame, and whether to believe it."""

import math
from typing import NamedTuple

import numpy as np

from keepsight.core.arrays import Array
from keepsight.features.looks import unit_description
from keepsight.geometry.boxes import overlap
from keepsight.geometry.plain import centre_of, size_of, xyxy_of
from keepsight.single.prompts import Prompt, of_mask
from keepsight.single.segmenter import Guess, Segmenter, extent_around

MOTION_WEIGHT = 0.2  # of a mask's overlap with where the target was expected, beside its quality
MARGIN_SHARE = 0.7  # that is kept of the first box's margins around the first mask: some are chance
POOR, GOOD = 0.3, 0.6  # qualities
USUAL_PRESENCE, PRESENCE_TO_RETURN = 7.0, 0.6  # a logit; and the share of it that a jump needs
UNLIKE = 0.3  # the cosine distance between colours past which a jump is to something else
MOST_GROWTH = 1.0  # of the area's logarithm in a jump; twice that otherwise


class Sighting(NamedTuple):
    guess: Guess
    xyxy: Array  # the mask's bounds, with the first box's margins


class MaskFinder:
    def __init__(self, segmenter: Segmenter, image: Array, prompt: Prompt) -> None:
        xyxy = xyxy_of(prompt.xywh)
        guess = self.first_guess = segmenter.boxed(image, xyxy)
        self.first_mask = guess.mask_within(image.shape, xyxy) if prompt.mask is None else prompt.mask
        segmenter.begin(guess, self.first_mask)
        bounds = of_mask(self.first_mask).xywh
        self._segmenter, self._margins = (
            segmenter,
            MARGIN_SHARE * (xyxy - xyxy_of(bounds)) / np.tile(bounds[2:], 2),
        )
        self.first_size = size_of(self._with_margins(xyxy_of(bounds)))
        self._first_looks = self._looks = unit_description(image, xyxy)
        self._presence = USUAL_PRESENCE

    def look(self, image: Array, expected: list[Array], size: Array, widening: float) -> Sighting | None:
        """The best mask around the first of the `expected` boxes, in a crop for a target of this size."""
        centre, extent = centre_of(expected[0]), extent_around(size)
        sighting = self._best(image, centre, extent * widening, expected)
        if sighting and (np.abs(centre_of(sighting.xyxy) - centre) > extent / 3).any():  # it may be cut off
            return self._best(image, centre_of(sighting.xyxy), extent, [sighting.xyxy])
        return sighting

    def believes(self, image: Array, sighting: Sighting, size: Array, is_jump: bool) -> bool:
        """With its target gone, SAM 2 takes whatever is there. So a jump must prove itself."""
        guess, looks = sighting.guess, unit_description(image, sighting.xyxy)
        growth = abs(math.log(size_of(sighting.xyxy).prod() / size.prod()))
        believed = guess.quality > POOR and growth < 2 * MOST_GROWTH
        if is_jump:
            likeness = max(
                looks @ self._first_looks, looks @ self._looks / (np.linalg.norm(self._looks) + 1e-9)
            )
            is_clear = guess.quality > GOOD and guess.presence > PRESENCE_TO_RETURN * self._presence
            believed = is_clear and growth < MOST_GROWTH and 1 - likeness < UNLIKE
        if believed and guess.quality > GOOD:
            self._looks = self._looks + 0.1 * (looks - self._looks)
        return believed

    def remember(self, guess: Guess, elapsed: float) -> None:
        self._segmenter.remember(guess)
        self._presence += elapsed / (elapsed + 1) * (guess.presence - self._presence)

    def _with_margins(self, bounds: Array) -> Array:
        return bounds + self._margins * np.tile(size_of(bounds), 2)

    def _best(self, image: Array, centre: Array, extent: Array, expected: list[Array]) -> Sighting | None:
        def merit(sighting: Sighting) -> float:
            return sighting.guess.quality + MOTION_WEIGHT * max(
                overlap(sighting.xyxy, box) for box in expected
            )

        sightings = [
            Sighting(each, self._with_margins(each.xyxy))
            for each in self._segmenter.recalled(self._segmenter.view(image, centre, extent))
            if each.xyxy is not None and each.presence > 0
        ]
        return max(sightings, key=merit, default=None)
