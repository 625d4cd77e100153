"""What each track looks like, and what it costs to give it a detection that looks otherwise.

`looks` has a block of unit vectors for each slot. A track keeps its slot for life. Until it is learned from,
a detection's embedding lies in the block of the same number as its row.
"""

import math
from dataclasses import dataclass

import numpy as np

from keepsight.core.arrays import Array, Record
from keepsight.geometry.boxes import overlap
from keepsight.multi import likeness
from keepsight.multi.state import MEMORY
from keepsight.runtime.jit import helper, pixel_helper
from keepsight.solvers.assignment import NONE

SEEN, MEAN, LATEST = range(3)  # places in a block


@dataclass(frozen=True)
class Memory:
    """How a track keeps its embeddings."""

    kept: float = 0.9  # the share of the running mean that outlasts a sighting
    above: float = 0.6  # the score under which a sighting does not count
    by_score: bool = False  # from there, a sighting counts as far as its score has risen (Deep OC-SORT)
    last: int = 0  # compare with the nearest of this many sightings, not with the mean (Deep SORT)

    def as_record(self) -> Array:
        return np.array(tuple(getattr(self, name) for name in MEMORY.names or ()), MEMORY)


@pixel_helper
def _dot(a: Array, b: Array) -> float:
    total = np.float32(0)
    for i in range(len(a)):
        total += a[i] * b[i]
    return float(total)


@pixel_helper
def _mix(vector: Array, own_share: float, other: Array, other_share: float) -> None:
    own, added = np.float32(own_share), np.float32(other_share)
    for i in range(len(vector)):
        vector[i] = own * vector[i] + added * other[i]


@helper
def normalise(vector: Array) -> bool:
    """Scale it to unit length, unless it is all zeros, which stands for no embedding."""
    length = math.sqrt(_dot(vector, vector))
    _mix(vector, 1 / length if length else 0.0, vector, 0.0)
    return length > 0


@helper
def price_looks(
    engine: Record,
    stage: Record,
    tracks: Array,
    detections: Array,
    facts: Array,
    looks: Array,
    rows: Array,
    pairs: Array,
) -> None:
    """Add the stage's appearance terms to the pairs that are listed."""
    for row in range(len(facts)):
        facts[row].best = facts[row].second = 0.0
    for index in range(len(tracks)):
        for pair in pairs[rows[index].first : rows[index].end]:
            if tracks[index].looks and facts[pair.column].has_looks:
                pair.note = _similarity(engine, tracks[index], looks, pair.column)
                fact = facts[pair.column]
                fact.best, fact.second = _top_two(fact.best, fact.second, pair.note)
            else:
                pair.note = np.nan

    for index in range(len(tracks)):
        own, best, second = pairs[rows[index].first : rows[index].end], 0.0, 0.0
        for pair in own:
            best, second = _top_two(best, second, pair.note)
        for pair in own:
            if math.isnan(pair.note):
                continue
            fact, distance, most = facts[pair.column], 1 - pair.note, stage.similarity_stand_out
            lead = (min(best - second, most) + min(fact.best - fact.second, most)) / 2
            pair.gain += (stage.similarity_weight + lead) * pair.note - stage.distance_weight * distance
            if stage.evidence_weight:
                pair.gain -= (
                    stage.evidence_weight * fact.score * likeness.evidence_against(engine.likeness, distance)
                )
            is_near = stage.nearer_within > 0 and distance / 2 < stage.nearer_within
            if is_near and overlap(tracks[index].xyxy, detections[pair.column]) > stage.nearer_overlap_above:
                pair.gain = max(pair.gain, stage.limit - distance / 2)


@helper
def learn_looks(engine: Record, tracks: Array, facts: Array, looks: Array) -> None:
    memory, other = engine.memory, NONE
    for index in range(len(tracks)):
        track = tracks[index]
        if track.row == NONE or not facts[track.row].has_looks:
            continue
        score, seen, mean = facts[track.row].score, looks[track.row, SEEN], looks[track.slot, MEAN]
        if track.looks and score < memory.above:
            continue
        newness = 1 - memory.kept if track.looks else 1.0
        if track.looks:
            likeness.add(engine.likeness.same, 1 - _dot(mean, seen))
            if other != NONE:
                likeness.add(engine.likeness.different, 1 - _dot(mean, looks[other, SEEN]))
            other = track.row
            if memory.by_score:
                newness *= (score - memory.above) / max(1 - memory.above, 1e-9)
        _mix(mean, 1 - newness, seen, newness)
        normalise(mean)
        if memory.last:
            _mix(looks[track.slot, LATEST + track.looks % memory.last], 0.0, seen, 1.0)
        track.looks += 1


@helper
def _similarity(engine: Record, track: Record, looks: Array, row: int) -> float:
    if not engine.memory.last:
        return _dot(looks[track.slot, MEAN], looks[row, SEEN])
    best = -1.0
    for place in range(LATEST, LATEST + min(track.looks, engine.memory.last)):
        best = max(best, _dot(looks[track.slot, place], looks[row, SEEN]))
    return best


@helper
def _top_two(best: float, second: float, value: float) -> tuple[float, float]:
    if value > best:
        return value, best
    return best, value if value > second else second
