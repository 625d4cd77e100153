"""What each track looks like, and the cost terms that compare it with detections."""

from dataclasses import dataclass

import numpy as np

from keepsight.core.arrays import Array
from keepsight.core.errors import InputError
from keepsight.multi.gallery import Gallery
from keepsight.multi.plugins import Moment, Pairs, Plugin
from keepsight.multi.state import CONFIRMED, DEAD, LOST


@dataclass(frozen=True)
class Memory:
    """How a track keeps its embeddings."""

    kept: float = 0.9  # the share of the running mean that outlasts a sighting
    above: float = 0.6  # the score under which a sighting does not count
    by_score: bool = False  # from there, a sighting counts as far as its score has risen (Deep OC-SORT)
    last: int = 0  # compare with the nearest of this many sightings, not with the mean (Deep SORT)


class Looks(Plugin):
    def __init__(self, memory: Memory, gallery: Gallery, are_own: bool, width: int, tracks: int) -> None:
        self._memory, self.likeness = memory, gallery.likeness
        self._gallery = gallery if gallery.takes(are_own) else None
        self.means = np.zeros((tracks, width), np.float32)  # of unit length, or 0 for a track without any
        self._latest = np.zeros((tracks, memory.last, width), np.float32)

    def check(self, embeddings: Array) -> None:
        if embeddings.shape[1] != self.means.shape[1]:
            raise InputError(
                f"the embeddings have {embeddings.shape[1]} numbers, and earlier ones {self.means.shape[1]}. "
                "If only some frames have your own, set appearance=False"
            )

    def distances(self, pairs: Pairs) -> Array:
        """Cosine distances; NaN where a side has no embedding."""
        assert pairs.moment.embeddings is not None
        seen = pairs.moment.embeddings[pairs.rows]
        if self._memory.last:
            likeness = (self._latest[pairs.tracks] @ seen[:, :, None]).max(axis=(1, 2))
        else:
            likeness = np.vecdot(self.means[pairs.tracks], seen)
        known = _is_known(self.means)[pairs.tracks] & _is_known(seen)
        return np.where(known, 1 - likeness, np.nan)

    def predicted(self, moment: Moment) -> None:
        tracks = moment.tracks
        self._before = tracks["id"].copy(), tracks["class_id"].copy(), tracks["state"] & CONFIRMED > 0

    def updated(self, moment: Moment) -> None:
        if self._gallery:
            self._file_absences(self._gallery, moment)
        self.means, self._latest = moment.carried(self.means), moment.carried(self._latest)
        if moment.embeddings is not None:
            self._learn(moment, moment.embeddings)
        if self._gallery:
            self._recognise(self._gallery, moment)

    def _learn(self, moment: Moment, embeddings: Array) -> None:
        memory, (tracks, rows) = self._memory, moment.seen()
        is_known = _is_known(self.means)[tracks]
        counts = ((moment.scores[rows] >= memory.above) | ~is_known) & _is_known(embeddings)[rows]
        tracks, rows, is_known = tracks[counts], rows[counts], is_known[counts]
        means, seen = self.means[tracks], embeddings[rows]
        self.likeness.learn(means[is_known], seen[is_known])
        newness = np.full(len(rows), 1 - memory.kept)
        if memory.by_score:
            newness *= ((moment.scores[rows] - memory.above) / max(1 - memory.above, 1e-9)).clip(1e-3, 1)
        self.means[tracks] = unit_length(means + newness[:, None] * (seen - means))
        if memory.last:
            self._latest[tracks, moment.tracks["hits"][tracks] % memory.last] = seen

    def _file_absences(self, gallery: Gallery, moment: Moment) -> None:
        """File the tracks that have just gone out of sight, and take out those that are back."""
        ids, classes, was_in_view = self._before
        in_view = np.zeros(len(ids) + 1, bool)  # the last place takes the new tracks
        in_view[moment.tracks["was"]] = moment.tracks["state"] & CONFIRMED
        for track in np.flatnonzero((in_view[:-1] != was_in_view) & (ids > 0)):
            if in_view[track]:
                gallery.forget(ids[track])
            else:
                gallery.remember(ids[track], self.means[track], classes[track], moment.engine["time"])

    def _recognise(self, gallery: Gallery, moment: Moment) -> None:
        tracks, ids = moment.tracks, moment.tracks["id"]
        newcomers = np.flatnonzero((tracks["state"] & CONFIRMED > 0) & (ids == 0))
        if len(newcomers):
            for identity in ids[tracks["state"] & CONFIRMED > 0]:  # another camera may have filed it
                gallery.forget(identity)
            claimed = gallery.claim(
                self.means[newcomers], tracks["class_id"][newcomers], moment.engine["time"]
            )
            tracks["state"][(tracks["state"] & LOST > 0) & np.isin(ids, claimed)] = DEAD
            ids[newcomers] = claimed


def _is_known(embeddings: Array) -> Array:
    return np.vecdot(embeddings, embeddings) > 0


def unit_length(rows: Array) -> Array:
    """A row of zeros stays one."""
    return (rows / np.maximum(np.sqrt(np.vecdot(rows, rows)), 1e-30)[:, None]).astype(np.float32)


class AppearanceTerm:
    """A cost term that is left out of a frame without embeddings."""

    def __call__(self, pairs: Pairs) -> Array:
        distances = pairs.moment.plugin(Looks).distances(pairs)
        return np.where(np.isnan(distances), 0.0, self.cost(pairs, distances))

    def cost(self, pairs: Pairs, distances: Array) -> Array:
        raise NotImplementedError


@dataclass(frozen=True)
class Distance(AppearanceTerm):
    weight: float = 1.0

    def cost(self, pairs: Pairs, distances: Array) -> Array:
        return self.weight * distances


@dataclass(frozen=True)
class Similarity(AppearanceTerm):
    """A reward for looking alike, with up to `stand_out` more weight if no rival is close (Deep OC-SORT)."""

    weight: float
    stand_out: float = 0.0

    def cost(self, pairs: Pairs, distances: Array) -> Array:
        similarity = np.nan_to_num(1 - distances)
        if not self.stand_out:
            return -self.weight * similarity
        leads = (_lead(side, similarity).clip(max=self.stand_out) for side in (pairs.tracks, pairs.rows))
        return -(self.weight + sum(leads) / 2) * similarity


def _lead(groups: Array, values: Array) -> Array:
    """For each value, how far the best of its group is ahead of the second."""
    best, second = np.zeros((2, groups.max() + 1))
    np.maximum.at(best, groups, values)
    np.maximum.at(second, groups, np.where(values < best[groups], values, 0))
    return (best - second)[groups]


@dataclass(frozen=True)
class Nearer(AppearanceTerm):
    """Half the distance replaces the cost so far, if it is less and the pair is close (BoT-SORT)."""

    within: float = 0.25
    overlap_above: float = 0.5

    def cost(self, pairs: Pairs, distances: Array) -> Array:
        is_close = (distances / 2 < self.within) & (pairs.overlap > self.overlap_above)
        return np.where(is_close, np.minimum(distances / 2 - pairs.cost, 0), 0)


@dataclass(frozen=True)
class Evidence(AppearanceTerm):
    """The logarithm of the odds against one object, times the score: a weak detection is mostly hidden."""

    weight: float = 1.0

    def cost(self, pairs: Pairs, distances: Array) -> Array:
        against = pairs.moment.plugin(Looks).likeness.evidence_against(distances)
        return self.weight * pairs.scores * against
