"""One stage of matching: price the pairs that are near each other, then solve."""

import numpy as np

from keepsight.core.arrays import Array, Record
from keepsight.geometry.grid import Grid, find_touching
from keepsight.motion.kalman import TICKS_PER_SECOND
from keepsight.multi.costs import anchor, pair_cost, search_region, track_cost
from keepsight.multi.state import PRICED
from keepsight.runtime.jit import helper
from keepsight.solvers.assignment import NONE, assign

TAKEN = -1.0  # the score of a detection that a track has taken, which is in no stage's band


@helper
def has_offers(stage: Record, offers: Array) -> bool:
    for score in offers:  # noqa: SIM110 (Numba has no any over a generator)
        if stage.score_low <= score < stage.score_high:
            return True
    return False


@helper
def price_pairs(
    engine: Record,
    stage: Record,
    tracks: Array,
    detections: Array,
    offers: Array,
    grid: Grid,
    cells: Array,
    nearby: Array,
    rows: Array,
    pairs: Array,
) -> int:
    """List each track's allowed detections, and return the number of pairs: retry if they did not fit."""
    count, least_gain = 0, -np.inf if engine.pauses & PRICED else 0.0  # a plug-in may yet lower a cost
    for index in range(len(tracks)):
        track = tracks[index]
        rows[index].first = count
        if track.state & stage.states and track.row == NONE:
            xyxy = anchor(stage, track)
            region, limit = search_region(engine, stage, track, xyxy), stage.limit
            limit -= track_cost(engine, stage, track)
            for place in range(find_touching(grid, cells, detections, region, nearby)):
                row = nearby[place]
                if stage.score_low <= offers[row] < stage.score_high:
                    gain = limit - pair_cost(engine, stage, track, xyxy, detections[row], offers[row])
                    if gain > least_gain:
                        if count < len(pairs):
                            pairs[count].column, pairs[count].gain = row, gain
                        count += 1
        rows[index].end = count
    return count


@helper
def match_pairs(
    engine: Record, stage: Record, tracks: Array, offers: Array, rows: Array, pairs: Array, columns: Array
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
            tracks[index].row, tracks[index].jumped, offers[row] = row, stage.jump_weight > 0, TAKEN
