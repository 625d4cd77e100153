"""ECO's factorised convolution (section 3.1): few filters, on channels that are learned mixes of many."""

from collections.abc import Sequence

import numpy as np
from scipy.linalg import block_diag
from scipy.sparse.linalg import LinearOperator, lsqr

from keepsight.core.arrays import Array
from keepsight.features.channels import principal_axes
from keepsight.single.regularised import RegularisedFilter
from keepsight.single.window import Window

ROUNDS, STEPS = 3, 20
DAMPING = 1.0  # of a change to the mixes, beside the mean curvature of the error


class FactorisedFilter:
    """`groups` gives the number of channels of each kind of feature, before and after mixing.

    The mixes start as principal components. On the first frame, they and the filter are fitted in turn.
    """

    def __init__(self, inner: RegularisedFilter, groups: Sequence[tuple[int, int]]) -> None:
        self._inner, self._groups = inner, groups

    def start(self, window: Window, sample: Array) -> None:
        kinds = np.split(window.values(sample), np.cumsum([given for given, _ in self._groups[:-1]]))
        self._mixes = block_diag(
            *(
                principal_axes(channels, window.taper, kept)
                for channels, (_, kept) in zip(kinds, self._groups, strict=True)
            )
        )
        self._inner.start(window, self._mixed(sample))
        for _ in range(ROUNDS):
            self._fit_mixes(window, sample)
            self._inner.start(window, self._mixed(sample))

    def learn(self, sample: Array, weight: float) -> None:
        self._inner.learn(self._mixed(sample), weight)

    def respond(self, sample: Array) -> Array:
        return self._inner.respond(self._mixed(sample))

    def _mixed(self, sample: Array, mixes: Array | None = None) -> Array:
        numbers = (self._mixes if mixes is None else mixes) @ _numbers(sample)
        return numbers.view(np.complex64).reshape(-1, *sample.shape[1:])

    def _fit_mixes(self, window: Window, sample: Array) -> None:
        """The response is linear in them, so this is ridge regression."""
        is_free = block_diag(*(np.ones(each[::-1], np.float32) for each in self._groups))
        filters, shape = self._inner.spectrum, (window.rows, window.columns)
        # By Parseval. A stored column of a spectrum stands for two, except the first and the last.
        weights = np.r_[1, [2] * (sample.shape[-1] - 2), 1].astype(np.float32) / window.cells

        def response_to(change: Array) -> Array:
            mixed = self._mixed(sample, change.reshape(is_free.shape).astype(np.float32) * is_free)
            return window.values(self._inner.respond(mixed))

        def gradient_of(error: Array) -> Array:
            spectrum = window.spectrum(error.reshape(shape).astype(np.float32)) * weights
            return _numbers(filters * spectrum) @ _numbers(sample).T * is_free

        curvatures = _numbers(np.abs(filters) ** 2 * weights) @ _numbers(np.abs(sample) ** 2).T
        damping = np.sqrt(DAMPING * np.average(curvatures, weights=is_free))
        operator = LinearOperator((window.cells, is_free.size), response_to, gradient_of, dtype=np.float32)
        error = window.values(window.label - self.respond(sample)).ravel()
        self._mixes += lsqr(operator, error, damping, iter_lim=STEPS)[0].reshape(is_free.shape)


def _numbers(channels: Array) -> Array:
    """A row of real numbers for each."""
    return channels.reshape(len(channels), -1).view(np.float32)
