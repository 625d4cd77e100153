"""A correlation filter that looks wide but describes only the target.

It minimises the weighted squared error over its samples, plus a penalty on the filter that grows away from
the target (the objective of SRDCF, Danelljan et al., 2015). A few steps of conjugate gradient from the
previous filter follow the minimum, which also keeps the filter from changing abruptly.
"""

from typing import NamedTuple

import numpy as np

from keepsight.core.arrays import Array
from keepsight.single.filters import correlate
from keepsight.single.samples import Moments, Samples
from keepsight.single.window import Window

FIRST_STEPS = 25


class Penalty(NamedTuple):
    """A bowl that the filter's weights are multiplied by, before they are squared and summed."""

    floor: float
    at_edge: float  # of the target's box
    cap: float = np.inf  # times that

    def squared(self, window: Window) -> Array:
        x, y = window.filter_places()
        return ((self.floor + self.at_edge * np.minimum(x**2 + y**2, self.cap)) ** 2).astype(np.float32)


class RegularisedFilter:
    """It takes `steps` towards the minimum on every so many frames, and on each of the first few."""

    def __init__(self, samples: Samples, penalty: Penalty, steps: int, every: int = 1) -> None:
        self._samples, self._bowl, self._steps, self._every = samples, penalty, steps, every

    def start(self, window: Window, sample: Array) -> None:
        self._window, self._penalty, self._frames = window, self._bowl.squared(window), 0
        self._typical_penalty = 0.7 * float(self._penalty.mean())
        self.spectrum = np.zeros_like(sample)
        self._samples.start(sample)
        self._solve(self._samples.moments(), FIRST_STEPS)

    def augment(self, samples: list[Array], first_weight: float) -> None:
        """Also learn altered copies of the first sample, which counts as `first_weight` of them."""
        moments = self._samples.moments()
        for count, sample in enumerate(samples, 1):
            moments.blend(sample, 1 / (count + first_weight))
        self._solve(moments, FIRST_STEPS)

    def learn(self, sample: Array, weight: float) -> None:
        self._frames += 1
        self._samples.add(sample, weight)
        if self._frames % self._every == 0 or self._frames <= self._every:
            self._solve(self._samples.moments(), self._steps)

    def respond(self, sample: Array) -> Array:
        return correlate(self.spectrum, sample)

    def _solve(self, moments: Moments, steps: int) -> None:
        window, power = self._window, moments.power()
        preconditioner = 1 / (0.7 * power + 0.3 * power.mean(axis=0) + self._typical_penalty)
        residual = moments.mean * window.label.conj() - self._apply(moments, self.spectrum)
        direction, previous = np.zeros_like(residual), np.inf
        for _ in range(steps):
            scaled = residual * preconditioner
            progress = window.inner(residual, scaled)
            if progress < 1e-12:
                return
            direction, previous = scaled + direction * (progress / previous), progress
            effect = self._apply(moments, direction)
            length = progress / window.inner(direction, effect)
            self.spectrum += length * direction
            residual -= length * effect

    def _apply(self, moments: Moments, filters: Array) -> Array:
        """The left side of the normal equations."""
        result = self._window.spectrum(self._window.values(filters) * self._penalty)
        moments.add_product(filters, result)
        return result
