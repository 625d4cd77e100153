"""A track's life: born, predicted, seen or missed, reported, ended."""

from dataclasses import dataclass

import numpy as np

from keepsight.core import tracks as report_columns
from keepsight.core.arrays import Array, Record
from keepsight.core.detections import SCORE
from keepsight.geometry.boxes import blend, centre, corners, store
from keepsight.motion.kalman import TICKS_PER_SECOND
from keepsight.multi import estimates
from keepsight.multi.costs import class_of
from keepsight.multi.state import CONFIRMED, DEAD, LIFE, LOST, NEWBORN, REMEMBERED, TENTATIVE
from keepsight.runtime.jit import helper
from keepsight.solvers.assignment import NONE

ROUNDING = 1e-6  # seconds: thirty steps of 1/30 must not count as more than one


@dataclass(frozen=True)
class LifeCycle:
    start_above: float  # the score that starts a track
    keep_for: float  # seconds for which an unseen track may return
    confirm_after: int = 2  # sightings in a row; the first frame's tracks need only one
    start_apart: float = 1.0  # a detection that overlaps a taken one by more starts no track
    replay_gaps: bool = False  # OC-SORT's re-update
    report_detections: float = 0.0  # the detection's share in the reported box, beside the filter's
    relative_scores: bool = False  # scale scores by the detector's usual best

    def as_record(self) -> Array:
        return np.array(tuple(getattr(self, name) for name in LIFE.names or ()), LIFE)


@helper
def begin(engine: Record, track: Record, detection: Array, score: float, row: int) -> None:
    estimates.start(engine, track, corners(detection), score, 0.0, 0.0)
    for age in range(REMEMBERED):
        store(detection, track.sightings[age])
    track.id, track.hits, track.row, track.was, track.jumped, track.state = 0, 1, row, NONE, 0, TENTATIVE
    track.born_at = track.seen_at = engine.time
    track.looks = 0
    track.last_scores[0] = track.last_scores[1] = score
    track.score, track.class_id, track.class_lead = detection[SCORE], class_of(detection), 1
    _confirm_if_due(engine, track)
    track.state |= NEWBORN


@helper
def advance(engine: Record, track: Record) -> None:
    """Move a track to the present frame."""
    track.row = NONE
    if track.state == DEAD:
        return
    if track.state & LOST and _unseen_for(engine, track) > engine.life.keep_for:
        track.state = DEAD
    else:
        estimates.predict(engine, track)


@helper
def see(engine: Record, track: Record, detection: Array, score: float) -> None:
    ticks = (engine.time - track.seen_at) * TICKS_PER_SECOND
    if track.jumped and ticks > 0:
        # A filter that began at rest would fall behind again. The jump is only a guess, so it is no hit.
        (x0, y0), (x1, y1) = centre(track.sightings[0]), centre(detection)
        estimates.start(engine, track, corners(detection), score, (x1 - x0) / ticks, (y1 - y0) / ticks)
    else:
        estimates.correct(engine, track, corners(detection), score)
        track.hits += 1
    for age in range(REMEMBERED - 1, 0, -1):
        store(track.sightings[age - 1], track.sightings[age])
    store(detection, track.sightings[0])
    track.last_scores[0], track.last_scores[1] = score, track.last_scores[0]
    track.seen_at, track.score = engine.time, detection[SCORE]
    vote(track, class_of(detection))
    _confirm_if_due(engine, track)


@helper
def miss(engine: Record, track: Record) -> None:
    kept = track.state & (CONFIRMED | LOST) and _unseen_for(engine, track) <= engine.life.keep_for
    track.state = LOST if kept else DEAD


@helper
def report(engine: Record, track: Record, line: Array) -> bool:
    """Write the track's line of output, if it has one in this frame."""
    if not track.state & (CONFIRMED | LOST):
        return False
    if track.row == NONE and engine.time - track.seen_at >= engine.predict_for + ROUNDING:
        return False
    if not track.id:
        engine.last_id += 1
        track.id = engine.last_id
    share = engine.life.report_detections if track.row != NONE else 0.0
    store(blend(corners(track.xyxy), corners(track.sightings[0]), share), line)
    line[report_columns.SCORE], line[report_columns.CLASS] = track.score, track.class_id
    line[report_columns.ID], line[report_columns.ROW] = track.id, track.row
    return True


@helper
def _unseen_for(engine: Record, track: Record) -> float:
    return engine.time - track.seen_at - ROUNDING


@helper
def _confirm_if_due(engine: Record, track: Record) -> None:
    due = track.id or track.hits >= engine.life.confirm_after or engine.frames == 0
    track.state = CONFIRMED if due else TENTATIVE


@helper
def vote(track: Record, class_id: float) -> None:
    if class_id == track.class_id:
        track.class_lead += 1
    elif track.class_lead > 0:
        track.class_lead -= 1
    else:
        track.class_id, track.class_lead = class_id, 1
