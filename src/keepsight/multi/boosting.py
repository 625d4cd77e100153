"""BoostTrack's two boosts (Stanojević and Todorović, 2024): of detections' scores, and of similarity."""

from dataclasses import dataclass

import numpy as np

from keepsight.core.arrays import Array
from keepsight.geometry.boxes import overlaps
from keepsight.motion.kalman import TICKS_PER_SECOND, VALUE, VALUE_VARIANCE
from keepsight.multi.plugins import Moment, Pairs, Plugin

FAR = 13.2767  # the squared Mahalanobis distance that holds 99% of true pairs
TRUST, YOUNG_FOR = 0.9, 7  # a track's confidence is this for each tick that it is younger, or unseen
TWINS_ABOVE = 0.3  # the overlap at which only the better of two unlikely detections is raised


@dataclass(frozen=True)
class BoostedScores(Plugin):
    """Raises weak detections that lie where a track should be, and those that are far from every track."""

    confident: float
    likely: float = 0.65

    def predicted(self, moment: Moment) -> None:
        weak, count = np.flatnonzero(moment.scores < self.confident), len(moment.tracks)
        if not (len(weak) and count):
            return
        xyxy = moment.xyxy[weak]
        scores = np.maximum(
            moment.scores[weak], self.likely * _all_overlaps(xyxy, moment.tracks["xyxy"]).max(1)
        )
        unlikely = np.flatnonzero(_distances(moment.tracks["filters"], xyxy[:, None]).min(axis=1) > FAR)
        if len(unlikely):
            rivals = (_all_overlaps(xyxy[unlikely], xyxy[unlikely]) > TWINS_ABOVE) * scores[unlikely]
            best = unlikely[scores[unlikely] >= rivals.max(axis=1)]
            scores[best] = np.maximum(scores[best], self.confident)
        moment.scores[weak] = scores


@dataclass(frozen=True)
class BoostedSimilarity:
    """Rewards for overlap and a like shape, as far as both sides are trusted, and for being the nearest."""

    overlap: float = 0.5
    nearness: float = 0.25
    shape: float = 0.25

    def __call__(self, pairs: Pairs) -> Array:
        tracks, engine = pairs.moment.tracks, pairs.moment.engine
        age = (engine["time"] - tracks["born_at"]) * TICKS_PER_SECOND
        unseen = (engine["time"] - engine["elapsed"] - tracks["seen_at"]) * TICKS_PER_SECOND
        trust = (TRUST ** np.where(age < YOUNG_FOR, YOUNG_FOR - age, unseen))[pairs.tracks] * pairs.scores

        xyxy, predicted = pairs.xyxy, pairs.predicted_xyxy
        sizes, predicted_sizes = xyxy[:, 2:] - xyxy[:, :2], predicted[:, 2:] - predicted[:, :2]
        shape = np.exp(-(np.abs(sizes - predicted_sizes) / np.maximum(sizes, predicted_sizes)).sum(axis=1))

        distances = _distances(tracks["filters"][pairs.tracks], xyxy)
        odds = np.exp(FAR - np.minimum(distances, FAR)) * (distances < FAR)
        nearness = odds / np.maximum(np.bincount(pairs.rows, odds)[pairs.rows], 1)
        return -trust * (self.overlap * pairs.overlap + self.shape * shape) - self.nearness * nearness


def _distances(filters: Array, xyxy: Array) -> Array:
    sizes = xyxy[..., 2:] - xyxy[..., :2]
    measured = np.concatenate(
        [xyxy[..., :2] + sizes / 2, sizes[..., :1] / sizes[..., 1:], sizes[..., 1:]], -1
    )
    return ((measured - filters[..., VALUE]) ** 2 / filters[..., VALUE_VARIANCE]).sum(axis=-1)


def _all_overlaps(a: Array, b: Array) -> Array:
    return overlaps(np.repeat(a, len(b), axis=0), np.tile(b, (len(a), 1))).reshape(len(a), len(b))
