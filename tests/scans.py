"""Drawn LiDAR scenes for tests."""

import numpy as np

import keepsight as ks
from keepsight.core.calibration import AHEAD_TO_CAMERA

RIG = ks.Calibration([[300, 0, 160], [0, 300, 120], [0, 0, 1]], AHEAD_TO_CAMERA)
PARKED = np.array([22, -5, -0.9, 4.2, 1.8, 1.5, 0])


def car(step):
    return np.array([14 + 0.6 * step, 3 - 0.01 * step**2, -0.9, 4.2, 1.8, 1.5, 0.2 - 0.03 * step])


def scan(*boxes, seed=0):
    """Sloping ground with a few echoes from under it, and the sides of each box."""
    random = np.random.default_rng(seed)
    floor = random.uniform([2, -15, -1.72], [45, 15, -1.68], (6000, 3))
    floor[:, 2] += 0.005 * floor[:, 1] - 3 * (np.arange(6000) < 5)
    parts = [floor]
    for x, y, z, *size, yaw in boxes:
        unit = random.uniform(-0.5, 0.5, (600, 3))
        unit[np.arange(600), np.arange(600) % 2] = random.choice([-0.5, 0.5], 600)
        along, across, up = (unit * size).T
        parts.append(
            np.column_stack(
                [
                    x + along * np.cos(yaw) - across * np.sin(yaw),
                    y + along * np.sin(yaw) + across * np.cos(yaw),
                    z + up,
                ]
            )
        )
    return np.vstack(parts)
