"""One stage of matching: price the pairs that are near each other, then solve."""

import numpy as np

from keepsight.core.arrays import Array, Record
from keepsight.core.limits import MOST_PAIRS
from keepsight.geometry.grid import Grid, find_touching
from keepsight.motion.kalman import TICKS_PER_SECOND
from keepsight.multi.costs import anchor, pair_cost, search_region, track_cost
from keepsight.multi.state import PRICED
from keepsight.runtime.jit import helper
from keepsight.solvers.assignment import NONE, assign


@helper
def has_offers(stage: Record, facts: Array) -> bool:
    for row in range(len(facts)):  # noqa: SIM110 (Numba has no any over a generator)
        if _is_offered(stage, facts[row]):
            return True
    return False


@helper
def price_pairs(
    engine: Record,
    stage: Record,
    tracks: Array,
    detections: Array,
    facts: Array,
    grid: Grid,
    cells: Array,
    nearby: Array,
    rows: Array,
    pairs: Array,
) -> int:
    """List each track's allowed detections, and return the number of pairs: retry if they did not fit."""
    count, least_gain = 0, 0.0
    if (engine.has_looks and stage.compares_looks) or engine.pauses & PRICED:  # a cost may yet fall
        least_gain = -np.inf
    for index in range(len(tracks)):
        track = tracks[index]
        rows[index].first = count
        if track.state & stage.states and track.row == NONE and count <= MOST_PAIRS:
            xyxy = anchor(stage, track)
            region, limit = search_region(engine, stage, track, xyxy), stage.limit
            limit -= track_cost(engine, stage, track)
            for place in range(find_touching(grid, cells, detections, region, nearby)):
                row = nearby[place]
                if _is_offered(stage, facts[row]):
                    gain = limit - pair_cost(engine, stage, track, xyxy, detections[row], facts[row].score)
                    if gain > least_gain:
                        if count < len(pairs):
                            pairs[count].column, pairs[count].gain = row, gain
                        count += 1
        rows[index].end = count
    return count


@helper
def match_pairs(
    engine: Record, stage: Record, tracks: Array, facts: Array, rows: Array, pairs: Array, columns: Array
) -> None:
    for index in range(len(tracks) if stage.by_age else 0):
        time_left = engine.life.keep_for - (engine.time - tracks[index].seen_at)
        for place in range(rows[index].first, rows[index].end):
            if pairs[place].gain > 0:
                pairs[place].gain += stage.limit * max(time_left * TICKS_PER_SECOND, 0.0)
    assign(rows, pairs, columns)
    for index in range(len(tracks)):
        row = rows[index].column
        if row != NONE:
            tracks[index].row, tracks[index].jumped, facts[row].is_taken = row, stage.jump_weight > 0, 1


@helper
def _is_offered(stage: Record, fact: Record) -> bool:
    return not fact.is_taken and stage.score_low <= fact.score < stage.score_high
