"""Correlation filters that ADMM holds to the target.

The method keeps two copies of the filter. One fits the sample, which is easy for each frequency. The other
meets the spatial constraint, which is easy for each cell. Rising penalties draw the two together.
"""

from collections.abc import Callable, Sequence

import numpy as np

from keepsight.core.arrays import Array
from keepsight.features.foreground import WithMask
from keepsight.single.filters import blend, correlate
from keepsight.single.window import Window

Fit = Callable[[Array, float], Array]  # the best filter near a given one, for a penalty on their distance


def admm(
    window: Window, fit: Fit, costs: Array, penalties: Sequence[float], start: Array
) -> tuple[Array, Array]:
    """The spectra of both copies: fitted, and constrained by a cost for each cell's square."""
    constrained, multiplier = start, np.zeros_like(start)
    for penalty in penalties:
        fitted = fit(constrained - multiplier / penalty, penalty)
        constrained = window.spectrum(window.values(penalty * fitted + multiplier) / (penalty + costs))
        multiplier += penalty * (fitted - constrained)
    return fitted, constrained


def joint_fit(sample: Array, label: Array) -> Fit:
    """For the sum of all channels' responses. The system has rank one, so Sherman and Morrison solve it."""
    energy = correlate(sample, sample).real
    return lambda near, penalty: (
        near + sample * ((label - correlate(near, sample)) / (energy + penalty)).conj()
    )


def _box_costs(window: Window, ridge: float) -> Array:
    x, y = window.filter_places()
    inside = (np.abs(x) < 1 + 1 / window.target[0]) & (np.abs(y) < 1 + 1 / window.target[1])
    return np.where(inside, ridge, np.inf).astype(np.float32)


class BackgroundAwareFilter:
    """BACF: no larger than the target, and fitted to a running mean of windows that are much larger."""

    def __init__(self, rate: float, ridge: float, penalties: Sequence[float]) -> None:
        self._rate, self._ridge, self._penalties = rate, ridge, penalties

    def start(self, window: Window, sample: Array) -> None:
        self._window, self._mean, self._costs = window, sample.copy(), _box_costs(window, self._ridge)
        self.learn(sample, 0.0)

    def learn(self, sample: Array, weight: float) -> None:
        window = self._window
        blend(self._mean, sample, self._rate * weight)
        fit, penalties = (
            joint_fit(self._mean, window.label),
            [each * window.cells for each in self._penalties],
        )
        self._filter, _ = admm(window, fit, self._costs, penalties, np.zeros_like(sample))

    def respond(self, sample: Array) -> Array:
        return correlate(self._filter, sample)


class SteadyFilter:
    """STRCF: fitted to the newest sample alone, at a cost, `inertia`, for differing from the last filter."""

    def __init__(self, inertia: float, ridge: float, penalties: Sequence[float]) -> None:
        self._inertia, self._ridge, self._penalties = inertia, ridge, penalties

    def start(self, window: Window, sample: Array) -> None:
        self._window, self._costs, self._filter = (
            window,
            _box_costs(window, self._ridge),
            np.zeros_like(sample),
        )
        self._solve(sample, 0.0)

    def learn(self, sample: Array, weight: float) -> None:
        self._solve(sample, self._inertia * self._window.cells / weight)

    def respond(self, sample: Array) -> Array:
        return correlate(self._filter, sample)

    def _solve(self, sample: Array, inertia: float) -> None:
        window, joint = self._window, joint_fit(sample, self._window.label)

        def fit(near: Array, penalty: float) -> Array:
            return joint((penalty * near + inertia * self._filter) / (penalty + inertia), penalty + inertia)

        penalties = [each * window.cells for each in self._penalties]
        _, self._filter = admm(window, fit, self._costs, penalties, self._filter)


class ReliableFilter:
    """CSR-DCF: a filter for each channel, inside the target's mask, and weighted by how well it does."""

    def __init__(self, features: WithMask, rate: float, ridge: float, penalties: Sequence[float]) -> None:
        self._features, self._rate, self._ridge, self._penalties = features, rate, ridge, penalties

    def start(self, window: Window, sample: Array) -> None:
        self._window, self._outskirts = window, window.bell(0.25) < np.exp(-0.5)
        self._filter, weights = self._fitted(sample)
        self._weights = weights / weights.sum()

    def learn(self, sample: Array, weight: float) -> None:
        responses = self._window.values(self._filter.conj() * sample)
        rivalry = responses[:, self._outskirts].max(axis=1) / (responses.max(axis=(1, 2)).clip(1e-9))
        fitted, weights = self._fitted(sample)
        weights *= 1 - rivalry.clip(0, 0.5)
        blend(self._filter, fitted, self._rate * weight)
        blend(self._weights, weights / weights.sum(), self._rate * weight)

    def respond(self, sample: Array) -> Array:
        return correlate(self._filter * self._weights[:, None, None], sample)

    def _fitted(self, sample: Array) -> tuple[Array, Array]:
        """The filter, and the height of each channel's response to its own sample."""
        window, inside = self._window, np.fft.ifftshift(self._features.mask)
        wanted, energy = sample * window.label.conj(), sample.real**2 + sample.imag**2

        def fit(near: Array, penalty: float) -> Array:
            return (wanted + penalty * near) * (1 / (energy + penalty))

        start = window.spectrum(window.values(wanted * (1 / (energy + self._ridge))) * inside)
        costs = np.where(inside, self._ridge / (2 * window.cells), np.inf).astype(np.float32)
        _, fitted = admm(window, fit, costs, self._penalties, start)
        return fitted, window.values(fitted.conj() * sample).max(axis=(1, 2)).clip(1e-9)
