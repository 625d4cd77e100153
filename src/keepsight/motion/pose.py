"""A constant-velocity filter for a box's `x, y, z, yaw`, as a moving sensor sees them."""

import math

import numpy as np

from keepsight.core.arrays import Array
from keepsight.motion import kalman
from keepsight.motion.kalman import RATE, VALUE, VALUE_VARIANCE

# Standard deviations, in metres, radians and seconds. The sensor's own jolts are in them.
FIRST_RATE = np.array([7.0, 5.0, 0.6, 0.2])
DRIFT = np.array([0.4, 0.5, 0.25, 0.03])  # in a second
TURN = np.array([2.2, 2.2, 0.6, 0.3])  # of the rate, in a second
NOISE = np.array([0.18, 0.18, 0.18, 0.2])  # of a registration by one point


class PoseFilter:
    def __init__(self, pose: Array) -> None:
        self._filters = np.zeros((4, kalman.SIZE))
        for each, value, rate in zip(self._filters, pose, FIRST_RATE, strict=True):
            kalman.start(each, value, 0.0, 1e-6, rate**2)

    @property
    def pose(self) -> Array:
        return self._filters[:, VALUE].copy()

    @property
    def spread(self) -> Array:
        return np.sqrt(self._filters[:, VALUE_VARIANCE])

    def predict(self, seconds: float) -> None:
        for each, drift, turn in zip(self._filters, DRIFT**2, TURN**2, strict=True):
            kalman.predict(each, seconds, drift, turn)

    def correct(self, pose: Array, points: float) -> None:
        self.blend(pose, NOISE**2 / max(points, 0.1))

    def blend(self, pose: Array, variances: Array) -> None:
        for each, value, variance in zip(self._filters, pose, variances, strict=True):
            kalman.correct(each, value, variance)

    def move(self, change: Array) -> None:
        """Into the sensor's new axes, given as a 4x4 transform from its old ones."""
        filters, turn = self._filters, change[:3, :3]
        filters[:3, VALUE], filters[:3, RATE] = (
            turn @ filters[:3, VALUE] + change[:3, 3],
            turn @ filters[:3, RATE],
        )
        filters[3, VALUE] += math.atan2(turn[1, 0], turn[0, 0])
