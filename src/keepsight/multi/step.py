"""One frame of multi-object tracking, in one compiled call: predict, match in stages, update."""

import math
from typing import NamedTuple, Self

import numpy as np

from keepsight.core.arrays import Array, Record
from keepsight.core.detections import SCORE, faults
from keepsight.core.limits import MOST_OBJECTS
from keepsight.core.tracks import COLUMNS
from keepsight.geometry.boxes import corners, overlap
from keepsight.geometry.grid import Grid, build_grid, find_touching, grid_space
from keepsight.motion import adaptive
from keepsight.motion.kalman import TICKS_PER_SECOND
from keepsight.multi import estimates, life
from keepsight.multi.looks import SEEN, learn_looks, normalise, price_looks
from keepsight.multi.matching import has_offers, match_pairs, price_pairs
from keepsight.multi.scores import scale_scores
from keepsight.multi.state import CONFIRMED, DEAD, FACT, NEWS, PREDICTED, PRICED, UPDATED
from keepsight.runtime.jit import helper, lean_kernel
from keepsight.solvers.assignment import COLUMN, NONE, PAIR, ROW

# Why `step` may refuse a frame. It has then changed nothing.
BAD_ROW, BAD_SCORE, BAD_TIME, TOO_MANY, NO_ROOM = -1, -2, -3, -4, -5
# Why it may stop within a frame. It carries on from there if it is called with `resume`.
NO_ROOM_FOR_PAIRS, PAUSED = -6, -7
PAIRS_PER_TRACK = 4  # room to begin with

_faults = helper(faults)


class Scratch(NamedTuple):
    """The memory that `step` works in. Nothing in it outlives a frame."""

    integers: Array
    facts: Array
    rows: Array
    columns: Array
    pairs: Array
    report: Array

    @classmethod
    def with_room_for(cls, count: int) -> Self:
        """For this many tracks and detections together."""
        return cls(
            np.zeros(count + grid_space(count), np.int64),
            np.zeros(count, FACT),
            np.zeros(count, ROW),
            np.zeros(count, COLUMN),
            np.zeros(PAIRS_PER_TRACK * count, PAIR),
            np.zeros((count, COLUMNS)),
        )


@lean_kernel
def step(
    engines: Array, table: Array, looks: Array, detections: Array, time: float, resume: bool, scratch: Scratch
) -> int:
    """Track one frame, and return the number of rows in `scratch.report`. A NaN time is one frame on."""
    engine, count = engines[0], len(detections)
    nearby, cells, facts = scratch.integers[:count], scratch.integers[count:], scratch.facts[:count]
    tracks, rows, columns = table[: engine.count], scratch.rows[: engine.count], scratch.columns[:count]
    if not resume:
        if math.isnan(time):
            time = engine.time + engine.frame_interval if engine.frames else 0.0
        refusal = _refusal(engine, detections, time, len(table))
        if refusal:
            return refusal
        _begin_frame(engine, tracks, time)
        scale_scores(engine, detections, facts)
        for row in range(count):
            facts[row].is_taken, facts[row].has_looks = 0, engine.has_looks and normalise(looks[row, SEEN])
        if _pauses_at(engine, PREDICTED):
            return PAUSED

    if engine.reached != UPDATED:
        grid = build_grid(detections, cells)
        while engine.stage < engine.stage_count:
            stage, is_priced = engine.stages[engine.stage], engine.reached == PRICED
            if not is_priced and has_offers(stage, facts):
                needed = price_pairs(
                    engine, stage, tracks, detections, facts, grid, cells, nearby, rows, scratch.pairs
                )
                if needed > len(scratch.pairs):
                    return NO_ROOM_FOR_PAIRS
                if engine.has_looks and stage.compares_looks:
                    price_looks(engine, stage, tracks, detections, facts, looks, rows, scratch.pairs)
                is_priced = needed > 0
                if is_priced and _pauses_at(engine, PRICED):
                    return PAUSED
            if is_priced:
                match_pairs(engine, stage, tracks, facts, rows, scratch.pairs, columns)
            engine.stage, engine.reached = engine.stage + 1, 0

        _update_tracks(engine, table, detections, facts)
        for row in range(count):
            may_start = not facts[row].is_taken and facts[row].score >= engine.life.start_above
            if may_start and not _is_twin(engine, row, detections, facts, grid, cells, nearby):
                life.begin(engine, table[engine.count], detections[row], facts[row].score, row)
                engine.count += 1
        if engine.has_looks:
            learn_looks(engine, table[: engine.count], facts, looks)
        engine.frames, engine.has_looks = engine.frames + 1, 0
        if _pauses_at(engine, UPDATED) or (engine.pauses & NEWS and _has_news(table[: engine.count])):
            return PAUSED

    reported = 0
    for index in range(engine.count):
        reported += life.report(engine, table[index], scratch.report[reported])
    return reported


@helper
def _pauses_at(engine: Record, point: int) -> bool:
    engine.reached = point
    return engine.pauses & point != 0


@helper
def _has_news(tracks: Array) -> bool:
    news = False
    for index in range(len(tracks)):
        news |= tracks[index].state == DEAD if tracks[index].id else tracks[index].state & CONFIRMED > 0
    return news


@helper
def _begin_frame(engine: Record, tracks: Array, time: float) -> None:
    engine.elapsed, engine.time, engine.stage = time - engine.time if engine.frames else 0.0, time, 0
    if engine.motion.adapts:
        adaptive.prepare(engine.scene, engine.elapsed * TICKS_PER_SECOND)
    for index in range(len(tracks)):
        life.advance(engine, tracks[index])
    engine.has_warp = 0


@helper
def _refusal(engine: Record, detections: Array, time: float, capacity: int) -> int:
    if len(detections) and not 5 <= detections.shape[1] <= 6:
        return BAD_ROW
    for row in range(len(detections)):
        unbounded, empty, fractional_class = _faults(detections[row])
        if unbounded or empty or fractional_class:
            return BAD_ROW
        if not (engine.clip_scores or 0 <= detections[row, SCORE] <= 1):
            return BAD_SCORE
    if engine.frames and time < engine.time:
        return BAD_TIME
    if len(detections) > MOST_OBJECTS:
        return TOO_MANY
    return NO_ROOM if engine.count + len(detections) > capacity else 0


@helper
def _update_tracks(engine: Record, table: Array, detections: Array, facts: Array) -> None:
    if engine.motion.adapts:
        estimates.take_out_shared_error(table[: engine.count], detections)
    kept = 0
    for index in range(engine.count):
        track = table[index]
        track.was = index
        if track.row == NONE:
            life.miss(engine, track)
        else:
            life.see(engine, track, detections[track.row], facts[track.row].score)
        if track.state != DEAD or (track.id and engine.pauses & NEWS):  # it stays until the gallery has it
            if kept < index:
                free_slot = table[kept].slot
                table[kept] = track
                track.slot = free_slot
            kept += 1
    engine.count = kept


@helper
def _is_twin(
    engine: Record, row: int, detections: Array, facts: Array, grid: Grid, cells: Array, nearby: Array
) -> bool:
    """Whether a detection is likely a second box on an object that a track has taken."""
    if engine.life.start_apart < 1:
        xyxy = corners(detections[row])
        for other in nearby[: find_touching(grid, cells, detections, xyxy, nearby)]:
            if facts[other].is_taken and overlap(xyxy, detections[other]) > engine.life.start_apart:
                return True
    return False
