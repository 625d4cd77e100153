"""What a regularised filter keeps of its samples, which are spectra with a channel in the first axis."""

from typing import NamedTuple, Protocol

import numpy as np
from numpy import float32

from keepsight.core.arrays import Array
from keepsight.runtime.jit import kernel
from keepsight.single.filters import blend


class Moments(NamedTuple):
    """All that a weighted squared error needs of the samples."""

    mean: Array
    covariance: Array  # across channels for each frequency: the rows of a lower triangle

    @classmethod
    def of(cls, sample: Array) -> "Moments":
        pairs = len(sample) * (len(sample) + 1) // 2
        moments = cls(np.zeros_like(sample), np.zeros((pairs, sample[0].size), np.complex64))
        moments.blend(sample, 1.0)
        return moments

    def blend(self, sample: Array, rate: float) -> None:
        _blend_covariance(self.covariance, sample.reshape(len(sample), -1), float32(rate))
        blend(self.mean, sample, rate)

    def power(self) -> Array:
        diagonal = np.cumsum(np.arange(1, len(self.mean) + 1)) - 1
        return self.covariance[diagonal].real.reshape(self.mean.shape)

    def add_product(self, filters: Array, result: Array) -> None:
        _add_covariance_product(
            self.covariance, filters.reshape(len(filters), -1), result.reshape(len(result), -1)
        )


class Samples(Protocol):
    def start(self, sample: Array) -> None: ...

    def add(self, sample: Array, weight: float) -> None: ...

    def moments(self) -> Moments: ...


class FadingSamples:
    """Every past sample, each fading by `rate` a frame.

    The first is the one that is surely right. It weighs `first_weight` frames until the fading takes over,
    and keeps `first_share` for good.
    """

    def __init__(self, rate: float, first_weight: float = np.inf, first_share: float = 0.0) -> None:
        self._rate, self._first_weight, self._first_share = rate, first_weight, first_share

    def start(self, sample: Array) -> None:
        self._first, self._moments, self._count, self._since = sample, Moments.of(sample), 0, 0

    def add(self, sample: Array, weight: float) -> None:
        self._count, self._since = self._count + 1, self._since + 1
        self._moments.blend(sample, weight * max(self._rate, 1 / (self._count + self._first_weight)))

    def moments(self) -> Moments:
        if self._first_share:
            self._moments.blend(self._first, self._first_share * self._rate * self._since)
        self._since = 0
        return self._moments


class SampleMixture:
    """A few weighted means, each of samples that look alike: ECO's sample space model (section 3.2)."""

    def __init__(self, rate: float, capacity: int) -> None:
        self._rate, self._capacity = rate, capacity

    def start(self, sample: Array) -> None:
        self._means = np.zeros((self._capacity + 1, *sample.shape), np.complex64)  # one is always free
        self._weights, self._products = np.zeros(len(self._means)), np.zeros((len(self._means),) * 2)
        self._put(0, sample, 1.0)

    def add(self, sample: Array, weight: float) -> None:
        weights, rate = self._weights, self._rate * weight
        weights *= 1 - rate
        self._put(int(weights.argmin()), sample, rate)
        if weights.min() < self._rate * (1 - self._rate) ** (2 * self._capacity):
            weights[weights.argmin()] = 0
            return
        energies = self._products.diagonal()
        distances = energies + energies[:, None] - 2 * self._products + np.diag(energies + np.inf)
        kept, freed = np.unravel_index(distances.argmin(), distances.shape)
        total, merged = weights[kept] + weights[freed], self._means[kept].copy()
        blend(merged, self._means[freed], float(weights[freed] / total))
        self._put(int(kept), merged, total)
        weights[freed] = 0

    def moments(self) -> Moments:
        first, *others = np.flatnonzero(self._weights)
        moments, total = Moments.of(self._means[first]), self._weights[first]
        for each in others:
            total += self._weights[each]
            moments.blend(self._means[each], float(self._weights[each] / total))
        return moments

    def _put(self, place: int, sample: Array, weight: float) -> None:
        self._means[place], self._weights[place] = sample, weight
        numbers = self._means.reshape(len(self._means), -1).view(float32)
        self._products[place] = self._products[:, place] = np.einsum("ij,j", numbers, numbers[place])


@kernel
def _blend_covariance(covariance: Array, sample: Array, rate: float32) -> None:
    pair, keep = 0, float32(1) - rate
    for i in range(len(sample)):
        for j in range(i + 1):
            entries, first, second = covariance[pair], sample[i], sample[j]
            for k in range(len(entries)):
                old, new = entries[k], first[k] * second[k].conjugate()
                entries[k] = complex(keep * old.real + rate * new.real, keep * old.imag + rate * new.imag)
            pair += 1


@kernel
def _add_covariance_product(covariance: Array, filters: Array, result: Array) -> None:
    pair = 0
    for i in range(len(filters)):
        for j in range(i + 1):
            entries, total, other = covariance[pair], result[i], filters[j]
            for k in range(len(entries)):
                total[k] += entries[k] * other[k]
            if j < i:
                total, other = result[j], filters[i]
                for k in range(len(entries)):
                    total[k] += entries[k].conjugate() * other[k]
            pair += 1
