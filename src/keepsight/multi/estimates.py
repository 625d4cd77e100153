"""A track's box and score under the recipe's motion model, with fixed noise or adaptive."""

from keepsight.core.arrays import Array, Record
from keepsight.geometry.boxes import Box, blend, centre, corners, size, store, warp_box, zoom_of
from keepsight.motion import adaptive, box_motion, kalman
from keepsight.motion.kalman import TICKS_PER_SECOND, VALUE
from keepsight.multi.state import CONFIRMED, LOST, REMEMBERED
from keepsight.runtime.jit import helper
from keepsight.solvers.assignment import NONE

MAX_REPLAY_STEPS = 100
CLEAR_SIGHTING = 0.6  # the score from which a box shows the detector's usual noise
SETTLED_AFTER = 0.6  # seconds
# The share of the tracks' mean error that is put down to the camera, and the most that one track adds.
SHARED_ERROR, SHARED_ERROR_LIMIT = 0.5, 0.2


@helper
def start(engine: Record, track: Record, xyxy: Box, score: float, x_rate: float, y_rate: float) -> None:
    model = engine.motion
    if model.adapts:
        adaptive.start(engine.scene, track.filters, track.path, xyxy, x_rate, y_rate)
    else:
        box_motion.start(model, track.filters, xyxy)
        box_motion.set_velocity(track.filters, x_rate, y_rate)
        box_motion.copy(track.filters, track.filters_when_seen)
    kalman.start(track.score_filter, score, 0.0, 2 * model.score_noise, model.score_turn)
    store(xyxy, track.xyxy)


@helper
def predict(engine: Record, track: Record) -> None:
    model, ticks = engine.motion, engine.elapsed * TICKS_PER_SECOND
    if engine.has_warp:
        _warp(engine, track)
    if model.adapts:
        adaptive.predict(engine.scene, track.filters, track.path, ticks)
    else:
        box_motion.predict(model, track.filters, size(track.xyxy), ticks, track.state & LOST != 0)
    if model.score_noise:
        kalman.predict(track.score_filter, ticks, model.score_drift, model.score_turn)
    store(_box(engine, track), track.xyxy)


@helper
def correct(engine: Record, track: Record, xyxy: Box, score: float) -> None:
    model, ticks = engine.motion, (engine.time - track.seen_at) * TICKS_PER_SECOND
    if model.adapts:
        if track.state & CONFIRMED and track.hits >= 2 and score > CLEAR_SIGHTING:
            adaptive.learn_jitter(engine.scene, track.path, xyxy, ticks)
        is_settled = track.hits >= 2 and track.hits * engine.elapsed > SETTLED_AFTER
        adaptive.learn_agility(engine.scene, track.path, xyxy, ticks, is_settled)
        adaptive.correct(engine.scene, track.filters, track.path, xyxy, score, ticks, track.hits)
    else:
        if engine.life.replay_gaps and track.state & LOST and engine.elapsed > 0:
            _replay_gap(engine, track, xyxy, ticks)
        box_motion.correct(model, track.filters, size(track.xyxy), xyxy, score)
        if engine.life.replay_gaps:
            box_motion.copy(track.filters, track.filters_when_seen)
    if model.score_noise:
        kalman.correct(track.score_filter, score, model.score_noise)
    store(_box(engine, track), track.xyxy)


@helper
def take_out_shared_error(tracks: Array, detections: Array) -> None:
    """An error that all matched tracks share is the camera's shake, and moves the unmatched ones too."""
    x_sum = y_sum = 0.0
    count = 3  # as if some tracks had no error, so that one alone moves little
    for index in range(len(tracks)):
        track = tracks[index]
        if track.row != NONE and track.state & CONFIRMED:
            (x, y), (to_x, to_y) = centre(track.xyxy), centre(detections[track.row])
            limit = SHARED_ERROR_LIMIT * track.path.size
            x_sum += min(max(to_x - x, -limit), limit)
            y_sum += min(max(to_y - y, -limit), limit)
            count += 1
    x, y = SHARED_ERROR * x_sum / count, SHARED_ERROR * y_sum / count
    for index in range(len(tracks)):
        filters = tracks[index].filters
        filters[adaptive.MIDDLE, VALUE] += x
        filters[adaptive.BOTTOM, VALUE] += y
        filters[adaptive.TOP, VALUE] += y


@helper
def _box(engine: Record, track: Record) -> Box:
    if engine.motion.adapts:
        return adaptive.box_of(track.filters)
    return box_motion.box_of(engine.motion, track.filters)


@helper
def _warp(engine: Record, track: Record) -> None:
    if engine.motion.adapts:
        moved = warp_box(engine.warp, adaptive.box_of(track.filters))
        adaptive.move(track.filters, track.path, moved, zoom_of(engine.warp))
    else:
        box_motion.warp_filters(engine.motion, track.filters, engine.warp)
        box_motion.warp_filters(engine.motion, track.filters_when_seen, engine.warp)
    for age in range(REMEMBERED):
        store(warp_box(engine.warp, track.sightings[age]), track.sightings[age])


@helper
def _replay_gap(engine: Record, track: Record, xyxy: Box, ticks: float) -> None:
    """Filter the gap again as if the object had been seen all along a straight line (OC-SORT, eq. 3)."""
    steps = max(int(min(ticks / (engine.elapsed * TICKS_PER_SECOND), MAX_REPLAY_STEPS) + 0.5), 1)
    box_motion.copy(track.filters_when_seen, track.filters)
    for step in range(1, steps + 1):
        box_motion.predict(engine.motion, track.filters, size(xyxy), ticks / steps, hold_size=False)
        if step < steps:
            between = blend(corners(track.sightings[0]), xyxy, step / steps)
            box_motion.correct(engine.motion, track.filters, size(xyxy), between, 0.0)
