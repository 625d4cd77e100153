"""Correcting a box's size from a network's features, as R-CNN's box regression does.

The regression is fitted once, to wrong boxes around the first one. Unlike a filter that learns from its own
results, it cannot drift.
"""

from collections.abc import Callable

import numpy as np

from keepsight.core.arrays import Array
from keepsight.single.window import Window

POINTS, REACH = 6, 0.65  # along each side of the grid that is read, and from its middle in box sizes
CROPS, READINGS = 40, 6  # for fitting; and the boxes that are read in each crop
# Standard deviations of the boxes' errors: logarithms of size, shares of the box, and radians.
SCALE_ERROR, SIDE_ERROR, READING_ERROR, SHIFT_ERROR, TURN_ERROR = 0.12, 0.1, 0.06, 0.1, 0.12
RIDGE = 0.7
UNFAMILIAR, FAMILIAR = 0.4, 0.7  # cosines with the first frame's features, between which it gains its say

Describe = Callable[
    [Array, Array, float], Array
]  # the channels around the first box: shifted, stretched, turned


class SizeRegression:
    def __init__(self, window: Window, describe: Describe) -> None:
        self._window, random = window, np.random.default_rng(0)
        readings, errors = [], []
        for _ in range(CROPS):
            error, shift = (
                random.normal(0, SCALE_ERROR) + random.normal(0, SIDE_ERROR, 2),
                random.normal(0, SHIFT_ERROR, 2),
            )
            channels = describe(shift, np.exp(error), random.normal(0, TURN_ERROR))
            for offset, more in random.normal(0, [[SHIFT_ERROR], [READING_ERROR]], (READINGS, 2, 2)):
                readings.append(self._read(channels, (offset - shift) * window.target, np.exp(more)))
                errors.append(error + more)
        self._mean, self._mean_error = np.mean(readings, axis=0), np.mean(errors, axis=0)
        x = readings - self._mean
        self._weights = x.T @ np.linalg.solve(x @ x.T + RIDGE * np.eye(len(x)), errors - self._mean_error)
        self._usual = _unit(self._mean)

    def error(self, channels: Array, offset: Array) -> Array:
        """The logarithms by which the box at `offset` is too wide and too high, as far as it can tell."""
        reading = self._read(channels, offset, np.ones(2))
        say = min(max((reading @ self._usual - UNFAMILIAR) / (FAMILIAR - UNFAMILIAR), 0), 1)
        return say * ((reading - self._mean) @ self._weights + self._mean_error)

    def _read(self, channels: Array, offset: Array, stretch: Array) -> Array:
        places = offset[:, None] + np.outer(self._window.target * stretch, _STEPS) - 0.5
        across, down = (
            np.maximum(1 - np.abs(each[:, None] - cells.ravel()), 0, dtype=np.float32)
            for each, cells in zip(places, (self._window.x, self._window.y), strict=True)
        )
        return _unit((down @ channels @ across.T).ravel())


_STEPS = np.linspace(-REACH, REACH, POINTS)


def _unit(vector: Array) -> Array:
    return vector / (np.sqrt(vector @ vector) + 1e-9)
