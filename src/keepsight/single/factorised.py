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

    def _mixed(self, sample: Array) -> Array:
        numbers = self._mixes @ sample.reshape(len(sample), -1).view(np.float32)
        return numbers.view(np.complex64).reshape(-1, *sample.shape[1:])

    def _fit_mixes(self, window: Window, sample: Array) -> None:
        """The response is linear in them, so this is ridge regression."""
        kept, given = np.nonzero(block_diag(*(np.ones(each[::-1]) for each in self._groups)))
        effects = window.values(self._inner.spectrum[kept].conj() * sample[given]).reshape(len(kept), -1)
        error = window.values(window.label - self.respond(sample)).ravel()
        damping = np.sqrt(DAMPING * np.vdot(effects, effects) / len(kept))
        operator = LinearOperator(
            effects.T.shape,
            lambda x: x.astype(np.float32) @ effects,
            lambda y: effects @ y.astype(np.float32),
        )
        self._mixes[kept, given] += lsqr(operator, error, damping, iter_lim=STEPS)[0]
