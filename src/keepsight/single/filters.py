"""Correlation filters with a closed form. They work on spectra, with a channel in the first axis."""

from collections.abc import Sequence
from typing import Protocol

import numpy as np

from keepsight.core.arrays import Array
from keepsight.runtime.jit import kernel
from keepsight.single.window import Window


class Filter(Protocol):
    def start(self, window: Window, sample: Array) -> None: ...

    def learn(self, sample: Array, weight: float) -> None:
        """Blend in a sample that has the target in its middle. `weight` scales the learning rate."""

    def respond(self, sample: Array) -> Array:
        """The spectrum of the response."""


class RidgeFilter:
    """A running numerator and denominator: MOSSE (eq. 10-12), and DSST (eq. 5-6) with many channels."""

    def __init__(self, rate: float, ridge: float) -> None:
        self._rate, self._ridge = rate, ridge

    def start(self, window: Window, sample: Array) -> None:
        self.start_with_label(window.label, sample)

    def start_with_label(self, label: Array, sample: Array) -> None:
        self._label, self._template, self._energy = label, sample.copy(), correlate(sample, sample).real

    def learn(self, sample: Array, weight: float) -> None:
        blend(self._template, sample, self._rate * weight)
        blend(self._energy, correlate(sample, sample).real, self._rate * weight)

    def respond(self, sample: Array) -> Array:
        return self._label * correlate(self._template, sample) / (self._energy + self._ridge)


class KernelFilter:
    """Ridge regression with a Gaussian kernel: KCF (eq. 17, 22 and 31)."""

    def __init__(self, rate: float, ridge: float, bandwidth: float) -> None:
        self._rate, self._ridge, self._bandwidth = rate, ridge, bandwidth

    def start(self, window: Window, sample: Array) -> None:
        self._window, self._template = window, sample.copy()
        self._duals = self._solve(sample)

    def learn(self, sample: Array, weight: float) -> None:
        blend(self._template, sample, self._rate * weight)
        blend(self._duals, self._solve(sample), self._rate * weight)

    def respond(self, sample: Array) -> Array:
        return self._duals * self._kernel(self._template, sample)

    def _solve(self, sample: Array) -> Array:
        return self._window.label / (self._kernel(sample, sample) + self._ridge)

    def _kernel(self, a: Array, b: Array) -> Array:
        window = self._window
        cells, energy = window.cells, window.inner(a, a)
        energy += energy if b is a else window.inner(b, b)
        distances = np.maximum(energy / cells - 2 * window.values(correlate(a, b)), 0)
        return window.spectrum(np.exp(distances / -(self._bandwidth**2 * cells * len(a))))


class LayeredFilter:
    """A filter for each layer of a network, whose responses are summed by weight (HCF)."""

    def __init__(self, layers: Sequence[tuple[int, float]], rate: float, ridge: float) -> None:
        channels, weights = np.transpose(layers)
        self._ends, self._weights = np.cumsum(channels[:-1], dtype=int), (weights / weights.sum()).tolist()
        self._filters = [RidgeFilter(rate, ridge) for _ in layers]

    def start(self, window: Window, sample: Array) -> None:
        for each, layer in self._layers(sample):
            each.start(window, layer)

    def learn(self, sample: Array, weight: float) -> None:
        for each, layer in self._layers(sample):
            each.learn(layer, weight)

    def respond(self, sample: Array) -> Array:
        responses = [each.respond(layer) for each, layer in self._layers(sample)]
        return np.average(responses, axis=0, weights=self._weights).astype(np.complex64)

    def _layers(self, sample: Array) -> list[tuple[RidgeFilter, Array]]:
        return list(zip(self._filters, np.split(sample, self._ends), strict=True))


def blend(average: Array, sample: Array, rate: float) -> None:
    average += rate * (sample - average)


def correlate(a: Array, b: Array) -> Array:
    """The sum over channels of `conj(a) * b`."""
    total = np.zeros(a.shape[1:], np.complex64)
    _add_products(a.reshape(len(a), -1), b.reshape(len(b), -1), total.reshape(-1))
    return total


@kernel
def _add_products(a: Array, b: Array, total: Array) -> None:
    for channel in range(len(a)):
        for i in range(len(total)):
            total[i] += a[channel, i].conjugate() * b[channel, i]
