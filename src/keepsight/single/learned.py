"""The engine of the learned trackers: a network matches templates to a window, and regresses the box."""

from collections.abc import Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass
from functools import reduce
from typing import Any, NamedTuple, Protocol, Self

import cv2
import numpy as np

from keepsight.core.arrays import Array, sigmoid
from keepsight.features.crop import Picture
from keepsight.features.window import cut_window
from keepsight.networks.designs import CELLS_IN_BOX, EXTENT, GRID, PEAK_WIDTH, SIDE
from keepsight.networks.graph import Network
from keepsight.single.distractors import Distractors
from keepsight.single.engine import Engine, Sighting
from keepsight.single.window import SearchArea, Window

CLEAR_VIEW = 2.0  # boxes: training shows targets a little further out than this covers
NEARNESS_WEIGHT, NEARNESS_WIDTH = 0.6, 0.7  # of a preference for the middle; the width is in boxes
SIZE_RATE, ZOOM_RATE, ZOOM_PENALTY = 0.4, 0.6, 0.98
REMEMBER_EVERY = 5  # sure frames


class Scorer(Protocol):
    """A model that is fitted while tracking, and scores the cells in the place of the network."""

    def start(self, views: list[tuple[Array, Array]], templates: Array) -> None:
        """From the features of altered first windows, each with the target's place."""

    def scores(self, features: Array) -> Array: ...

    def learn(self, features: Array, place: Array, weight: float) -> None: ...


@dataclass
class Answer:
    centre: Array
    size: Array
    merit: Array
    response: Array
    features: Array
    fused: Array | None


class Sample(NamedTuple):
    answer: Answer
    box: Array  # in the answer's window


class LearnedEngine(Engine):
    """With no head among its `parts`, the size is the best of `zooms`. `extras` are inputs to the fusion."""

    def __init__(
        self,
        parts: Mapping[str, Network],
        *,
        memory: bool,
        scorer: Scorer | None = None,
        distractors: Distractors | None = None,
        zooms: Sequence[float] = (),
        extras: Mapping[str, Array] | None = None,
    ) -> None:
        self._parts, self._has_memory, self.filter, self._distractors = (
            dict(parts),
            memory,
            scorer,
            distractors,
        )
        self._zooms, self._extras = zooms, extras or {}
        self.window = Window(SearchArea(EXTENT, 0, (GRID, GRID), PEAK_WIDTH), np.ones(2), SIDE // GRID)
        self.view = np.full(2, CLEAR_VIEW)
        self._nearness = (1 - NEARNESS_WEIGHT * (1 - self.window.bell(NEARNESS_WIDTH))).astype(np.float32)

    def as_helper(self, to: Any) -> Self:
        return deepcopy(self)

    def start(self, image: Picture, centre: Array, size: Array) -> None:
        features = self._describe(cut_window(image, centre, size))
        (self._templates,) = self._parts["memory.begin"](features=features, boxes=_batch(np.zeros(4)))
        if self.filter:
            altered = [(self._describe(each), place) for each, place in _altered(image, centre, size)]
            self.filter.start([(features, np.zeros(2)), *altered], self._templates)
        # What the network gets wrong on the very window that it was shown, it would get wrong on all.
        self._bias, self._sure_frames = np.zeros(4), 0
        if self._distractors:
            self._distractors.start(features[0])
        first = self.look(image, centre, size)
        self._bias = first.sample.box.clip(-0.15, 0.15) / max(first.strength, 0.1) ** 2

    def respond(self, image: Picture, centre: Array, size: Array) -> Answer:
        features, fused = self._describe(cut_window(image, centre, size)), None
        if self.filter:
            response = self.filter.scores(features)
        else:
            logits, fused = self._fuse(features)
            response = sigmoid(logits[0])
        if self._distractors:
            response = self._distractors.sifted(response, features[0])
        return Answer(centre, size, response * self._nearness, response, features, fused)

    def sighting(self, answer: Answer, offset: Array) -> Sighting:
        box = np.append(offset / CELLS_IN_BOX, [0, 0])
        if head := self._parts.get("head"):
            fused = self._fuse(answer.features)[1] if answer.fused is None else answer.fused
            found = head(fused=fused, places=_batch(box[None, :2]))[0][0, 0]
            box += (found - box).clip(-0.5, 0.5)
        strength = self.window.at(answer.response, offset)
        box -= self._bias * strength**2  # a network that is unsure answers little, and so errs little
        centre = answer.centre + box[:2] * answer.size
        return Sighting(centre, answer.size, strength, Sample(answer, box))

    def at_best_zoom(self, image: Picture, sighting: Sighting) -> Sighting:
        if not self._zooms:
            return sighting
        zoomed = {each: self.look(image, sighting.centre, sighting.size * each) for each in self._zooms}
        odds = {zoom: each.strength / (1 + 1e-6 - each.strength) for zoom, each in zoomed.items()}
        best = max(odds, key=lambda zoom: odds[zoom] * (1 if zoom == 1 else ZOOM_PENALTY))
        return zoomed[best]._replace(size=sighting.size * best**ZOOM_RATE)

    def adapt(self, sample: Sample, weight: float) -> None:
        answer, box = sample
        if self._distractors:
            self._distractors.note(answer.features[0], answer.response, box[:2])
        self._sure_frames += weight == 1
        if self._has_memory and self._sure_frames >= REMEMBER_EVERY:
            inputs = {"features": answer.features, "boxes": _batch(box), "templates": self._templates}
            (self._templates,), self._sure_frames = self._parts["memory"](**inputs), 0

    def teach(self, samples: list[Sample], shares: list[float], weight: float) -> None:
        if self.filter:
            blend = reduce(np.add, map(np.multiply, (each.answer.features for each in samples), shares))
            self.filter.learn(blend.astype(np.float32), samples[0].box[:2], weight)

    def measure(self, image: Picture, sighting: Sighting, weight: float) -> Array:
        rate = SIZE_RATE * weight * min(sighting.strength, 1)
        return sighting.size * np.exp(rate * sighting.sample.box[2:])

    def _describe(self, window: Array) -> Array:
        return self._parts["backbone"](planes=np.array([cv2.split(window)]))[0]

    def _fuse(self, features: Array) -> list[Array]:
        return self._parts["fusion"](features=features, templates=self._templates, **self._extras)


def _altered(image: Picture, centre: Array, size: Array) -> list[tuple[Array, Array]]:
    """The first window mirrored, turned, zoomed and shifted, and the target's place in each."""
    middle = np.zeros(2)
    return [
        (np.ascontiguousarray(cut_window(image, centre, size)[:, ::-1]), middle),
        *((cut_window(image, centre, size, angle), middle) for angle in (-0.5, -0.2, 0.2, 0.5)),
        *(
            (cut_window(image, centre - place * size * zoom, size * zoom), place)
            for place, zoom in zip(np.array([[0.75, 0.58], [-0.58, -0.75]]), (0.85, 1.15), strict=True)
        ),
    ]


def _batch(values: Array) -> Array:
    return values[None].astype(np.float32)
