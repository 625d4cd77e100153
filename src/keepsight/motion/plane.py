"""Constant-velocity Kalman filters on the ground, many at once. Noise there is correlated between x and y."""

import numpy as np

from keepsight.core.arrays import Array

STATE = np.dtype([("mean", "f8", 4), ("covariance", "f8", (4, 4))])  # of x, y and their speeds
_PLACE_BY_SPEED, _SPEED = np.eye(4, k=2), np.diag([0.0, 0, 1, 1])


def started(places: Array, covariances: Array, speed: float) -> Array:
    """`speed` is the standard deviation of a first speed."""
    states = np.zeros(len(places), STATE)
    states["mean"][:, :2], states["covariance"][:, :2, :2] = places, covariances
    states["covariance"] += speed**2 * _SPEED
    return states


def predict(states: Array, seconds: float, acceleration: float) -> None:
    """`acceleration` is the variance that a speed gains in a second."""
    move = np.eye(4) + seconds * _PLACE_BY_SPEED
    noise = seconds**2 / 2 * (_PLACE_BY_SPEED + _PLACE_BY_SPEED.T) + np.diag(
        [seconds**3 / 3] * 2 + [seconds] * 2
    )
    states["mean"] = states["mean"] @ move.T
    states["covariance"] = move @ states["covariance"] @ move.T + acceleration * noise


def corrected(states: Array, places: Array, covariances: Array) -> Array:
    states, before = states.copy(), states["covariance"]
    gain = before[:, :, :2] @ np.linalg.inv(before[:, :2, :2] + covariances)
    states["mean"] += np.matmul(gain, (places - states["mean"][:, :2])[:, :, None])[:, :, 0]
    states["covariance"] -= gain @ before[:, :2]
    return states
