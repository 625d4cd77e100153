"""Detections with their true identities, to learn association from: real, or from a simulated detector."""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from scipy.signal import lfilter

from keepsight.core.arrays import Array
from keepsight.core.frame import ASSUMED_FPS
from keepsight.datasets.sequence import Sequence
from keepsight.geometry.pairs import overlapping_pairs
from keepsight.io.detection_file import read_detections
from keepsight.solvers.assignment import best_pairs
from keepsight.training.labels import counted_tracks

LEAST_OVERLAP = 0.5
DRAWN_SECONDS, DRAWN_SIZE = 30, (1600, 900)


class Recording(NamedTuple):
    """A row for each detection, in order of frame."""

    frames: Array
    rows: Array  # x1, y1, x2, y2, score
    ids: Array  # 0 for a false one
    fps: float

    def varied(self, random: Generator) -> "Recording":
        """Perhaps mirrored, reversed, thinned or stretched, and with some detections lost or moved."""
        every, direction = random.choice([1, 1, 1, 2, 3]), random.choice([-1, 1])
        frames = self.frames if direction > 0 else self.frames[-1] - self.frames
        kept = ((frames + random.integers(every)) % every == 0) & (
            random.random(len(frames)) > random.exponential(0.02)
        )
        kept = np.flatnonzero(kept)[::direction]
        rows = self.rows[kept] * [*np.tile([np.exp(random.normal(0, 0.15)), 1], 2), 1]
        rows[:, :4] += random.normal(0, random.exponential(0.005), (len(rows), 4)) * np.tile(
            rows[:, 2:4] - rows[:, :2], 2
        )
        if random.random() < 0.5:
            rows[:, [2, 0]] = -rows[:, [0, 2]]
        return Recording(
            frames[kept] // every, rows, self.ids[kept], self.fps / every * random.uniform(0.8, 1.4)
        )


def read_recording(sequence: Sequence, random: Generator) -> Recording:
    """With the sequence's own detections, if it has them."""
    truth, fps = counted_tracks(sequence), sequence.fps or ASSUMED_FPS
    if not sequence.detections:
        return detected(random, truth.frames, truth.ids + 1, truth.xyxy, fps)
    found = read_detections(sequence.detections)
    frames, rows = found.frames, found.rows[:, :5]
    own, true, shared = overlapping_pairs(frames, np.ascontiguousarray(rows[:, :4]), truth.frames, truth.xyxy)
    own, true, shared = (each[shared >= LEAST_OVERLAP] for each in (own, true, shared))
    ids, chosen = np.zeros(len(rows), np.int64), best_pairs(own, true, shared)
    ids[own[chosen]] = truth.ids[true[chosen]] + 1
    return Recording(frames, rows, ids, fps)


def drawn_recording(random: Generator) -> Recording:
    """People who cross a square, seen from above or from eye level, as some detector finds them."""
    fps, (width, height) = random.choice([14.0, 20.0, 25.0, 30.0]), DRAWN_SIZE
    count, steps = int(random.integers(15, 90)), int(DRAWN_SECONDS * fps)
    tallest, tilt = np.exp(random.uniform(4.8, 6.4)), random.uniform(0.1, 1)
    headings, is_walking = random.uniform(0, 2 * np.pi, count), random.random((count, 1)) > 0.15
    pace = np.column_stack([np.cos(headings), 0.3 * tilt * np.sin(headings)]) * is_walking
    pace *= random.uniform(0.5, 1.4) * random.normal(1, 0.2, (count, 1))
    rates = pace + _wander(random, (steps, count, 2), 2 * fps) * random.exponential(0.15) * [1, 0.3 * tilt]
    walked = (rates * tallest / 2 / fps).cumsum(0)
    moments = random.integers(steps, size=count)  # at which each is in view
    feet = walked - walked[moments, np.arange(count)]
    feet += random.uniform([0, height * (1 - tilt)], [width, height], (count, 2))
    nearness = (feet[..., 1] - height) / (height * tilt)
    heights = tallest * np.exp(nearness * (1.3 - tilt)) * random.normal(1, 0.07, count)
    gait = np.sin(np.arange(steps)[:, None] * 11 / fps + random.uniform(0, 7, count)) * np.abs(pace[:, 0])
    half = heights * (random.normal(0.18, 0.02, count) + 0.03 * gait).clip(0.1)
    feet += (
        _wander(random, (steps, 1, 2), fps) * tallest * random.choice([0, 0, 0.05, 0.3]) * [1, 0.2]
    )  # the camera
    xyxy = np.stack([feet[..., 0] - half, feet[..., 1] - heights, feet[..., 0] + half, feet[..., 1]], -1)
    is_about = (
        np.abs(np.arange(steps)[:, None] - moments) < (1 + random.exponential(15, count)) * fps
    )  # doors
    frames, ids = np.nonzero(
        is_about & (np.abs(feet[..., 0] - width / 2) < width / 2) & (np.abs(nearness + 0.5) < 0.7)
    )
    return detected(random, frames, ids + 1, xyxy[frames, ids], fps)


def detected(random: Generator, frames: Array, ids: Array, xyxy: Array, fps: float) -> Recording:
    """The more of an object is covered, the lower its score and the worse its box, until it is missed."""
    own, other, _ = overlapping_pairs(frames, xyxy, frames, xyxy)
    own, other = (each[xyxy[other, 3] > xyxy[own, 3]] for each in (own, other))
    sizes, covered = xyxy[:, 2:] - xyxy[:, :2], np.zeros(len(xyxy))
    shared = np.minimum(xyxy[own, 2:], xyxy[other, 2:]) - np.maximum(xyxy[own, :2], xyxy[other, :2])
    np.maximum.at(covered, own, (shared / sizes[own]).prod(1))
    luck = np.empty((len(xyxy), 6))
    luck[np.lexsort((frames, ids))] = _wander(random, luck.shape, 0.3 * fps) + random.normal(
        0, 0.5, luck.shape
    )
    hidden = (covered**2 * random.uniform(0.6, 1.3) + (luck[:, 5] - random.uniform(0.8, 2.5)).clip(0)).clip(
        0, 1.2
    )
    scores = (0.91 - 0.85 * hidden**1.5 + luck[:, 4] * (0.015 + 0.15 * hidden)).clip(0, 0.98)
    errors = (
        luck[:, :4] * np.tile(sizes * [1.8, 1], 2) * (random.uniform(0.006, 0.025) + 0.04 * hidden[:, None])
    )
    rows = np.column_stack([xyxy + errors.clip(-np.tile(sizes, 2) / 3, np.tile(sizes, 2) / 3), scores])
    is_echo = (np.roll(luck[:, 5], len(luck) // 2) > 1.9) & (covered > 0.05)  # a false box near a true one
    echoes = rows[is_echo] + np.tile(sizes[is_echo] * luck[is_echo, :2] * [0.4, 0.1], 3)[:, :5] * [
        1,
        1,
        1,
        1,
        0,
    ]
    echoes[:, 4] = 0.1 + random.exponential(0.15, len(echoes)).clip(0, 0.7)
    frames, rows, ids = (
        np.append(frames, frames[is_echo]),
        np.vstack([rows, echoes]),
        np.pad(ids, (0, len(echoes))),
    )
    kept = np.argsort(frames, kind="stable")
    kept = kept[rows[kept, 4] > 0.1]
    return Recording(frames[kept], rows[kept], ids[kept], fps)


def _wander(random: Generator, shape: tuple[int, ...], steps: float) -> Array:
    """Noise of unit variance along the first axis, that forgets itself in so many steps."""
    kept = np.exp(-1 / steps)
    return lfilter([np.sqrt(1 - kept**2)], [1, -kept], random.normal(0, 1, shape), axis=0)
