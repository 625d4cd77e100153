"""Filling the gaps in tracks and smoothing them, as one banded least-squares problem for each edge."""

import numpy as np
from scipy.linalg import solveh_banded

from keepsight.core.arrays import Array
from keepsight.motion import adaptive
from keepsight.motion.kalman import TICKS_PER_SECOND
from keepsight.offline.linking import LONGEST_GAP
from keepsight.offline.window import Window

STIFFNESS = 1e-3  # s²: the weight of a change of velocity, against that of a step
SHORTEST_STEP = 1e-3  # seconds


def smoothed(window: Window, rows: Array, tracks: Array) -> tuple[Array, Array, Array]:
    """For each frame of each track: its latest detection, the frame, and the box in that frame's view.

    `rows` are detections, in order of track and then of time, and `tracks` has a number for each.
    """
    goes_on = np.diff(tracks, append=-1) == 0
    goes_on &= np.diff(window.times[rows], append=0) <= LONGEST_GAP + 1e-6
    counts = np.where(goes_on, np.diff(window.frames[rows], append=0), 1)
    places, total = np.cumsum(counts) - counts, counts.sum()
    frames = np.repeat(window.frames[rows] - places, counts) + np.arange(total)
    steps = np.maximum(np.diff(window.frame_times[frames]), SHORTEST_STEP)
    bands = roughness(steps, np.repeat(goes_on, counts)[:-1], STIFFNESS, 1)

    edges, doubts = np.empty((4, total)), adaptive.doubt(window.scores[rows])
    measured = adaptive.measure(window.xyxy[rows].T)
    # The longer the steps, the more of the jitter is real motion, which must not be smoothed away.
    doubts /= max(window.frame_interval * TICKS_PER_SECOND, 1) ** 2
    for i in range(4):
        weights = adaptive.freedom(window.scene.view(np.recarray), i) ** 2 / (
            window.scene["noise"][i] * doubts
        )
        system, pulls = bands.copy(), np.zeros(total)
        system[0, places] += weights
        pulls[places] = weights * measured[i]
        edges[i] = solveh_banded(
            system[: min(total, 3)], pulls, overwrite_ab=True, lower=True, check_finite=False
        )

    middle, bottom, width, top = edges
    x1, y1, x2, y2 = window.xyxy[rows].T
    width = np.maximum(width, np.repeat(x2 - x1, counts) / 4)  # a curve may overshoot
    top = np.minimum(top, bottom - np.repeat(y2 - y1, counts) / 4)
    xyxy = np.column_stack([middle - width / 2, top, middle + width / 2, bottom])
    return np.repeat(rows, counts), frames, window.as_seen(frames, xyxy)


def roughness(steps: Array, joined: Array, stiffness: float, drag: float) -> Array:
    """The diagonal and two lower bands of the quadratic form that sums steps and changes of velocity."""
    bands, rates = np.zeros((3, len(steps) + 1)), 1 / steps
    bands[0, :-1] += drag * joined * rates
    bands[0, 1:] += drag * joined * rates
    bands[1, :-1] -= drag * joined * rates
    weights = stiffness * (joined[:-1] & joined[1:]) * 2 / (steps[:-1] + steps[1:])
    shares = rates[:-1], -rates[:-1] - rates[1:], rates[1:]
    for one in range(3):
        for other in range(one, 3):
            bands[other - one, one : one + len(weights)] += weights * shares[one] * shares[other]
    return bands
