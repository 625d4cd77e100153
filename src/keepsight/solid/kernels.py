"""The 3D work at each of the engine's pauses. The engine itself sees only squares on the ground."""

import math

from keepsight.core import tracks as reported
from keepsight.core.arrays import Array, Record
from keepsight.core.boxes3d import (
    BOX,
    CLASS,
    HEIGHT,
    LENGTH,
    SCORE,
    VELOCITY,
    WIDTH,
    XYXY,
    YAW,
    X,
    Y,
    Z,
)
from keepsight.core.limits import MOST_VALUE
from keepsight.geometry.boxes import store
from keepsight.geometry.boxes3d import generalised_overlap, overlap_3d
from keepsight.geometry.grid import build_grid, find_touching
from keepsight.motion import kalman
from keepsight.motion.kalman import RATE, VALUE, VALUE_VARIANCE
from keepsight.multi.costs import OTHER_CLASS_COST
from keepsight.multi.life import vote
from keepsight.multi.state import LOST, PREDICTED, PRICED
from keepsight.multi.step import Scratch
from keepsight.runtime.jit import helper, lean_kernel
from keepsight.solid.model import TICKS_PER_SECOND, Affinity
from keepsight.solvers.assignment import NONE

OTHER_CLASS_OVERLAP = 0.5  # of volumes, with which a detection of another class may carry a track on
SPREADS, MOST_SPREAD = 4.0, 2.0  # of a search, and in metres
SIZE_WEIGHT = 8.0
SETTLED = 3  # sightings, after which a track's velocity is known
VIEW_MARGIN = 0.05  # radians


@lean_kernel
def take_in(models: Array, table: Array, keep_scores: bool, rows: Array) -> bool:
    """Write the detections' rows for the engine, and return whether all are fit for use."""
    model = models[0]
    for each in table:
        total = 0.0
        for value in each[: CLASS + 1]:
            total += abs(value)
        if not (
            total <= MOST_VALUE and min(each[LENGTH], each[WIDTH], each[HEIGHT]) > 0 and each[CLASS] % 1 == 0
        ):
            return False
    for each in table:
        model.has_logits |= not (keep_scores or 0 <= each[SCORE] <= 1)
    for row, each in enumerate(table):
        radius = each[LENGTH] / 2 + 0.01
        store((each[X] - radius, each[Y] - radius, each[X] + radius, each[Y] + radius), rows[row])
        rows[row, 4] = 1 / (1 + math.exp(-each[SCORE])) if model.has_logits else each[SCORE]
    return True


@lean_kernel
def move(models: Array, solids: Array, tracks: Array, pose: Array) -> None:
    """Take the tracks from the sensor's last axes through the world to its new ones."""
    model = models[0]
    for index in range(len(tracks) * model.has_pose):
        solid = solids[tracks[index].slot]
        filters, yaw = solid.filters, solid.filters[YAW, VALUE]
        solid.seen[X], solid.seen[Y], _ = _moved(
            model.pose, pose, solid.seen[X], solid.seen[Y], filters[Z, VALUE], 1
        )
        for part in (VALUE, RATE):
            moved = _moved(model.pose, pose, filters[X, part], filters[Y, part], filters[Z, part], 1 - part)
            filters[X, part], filters[Y, part], filters[Z, part] = moved
        x, y, _ = _moved(model.pose, pose, math.cos(yaw), math.sin(yaw), 0.0, 0)
        filters[YAW, VALUE] = math.atan2(y, x)
    for row in range(4):
        store(pose[row], model.pose[row])
    model.has_pose = 1


@helper
def _moved(old: Array, new: Array, x: float, y: float, z: float, shifts: int) -> tuple[float, float, float]:
    ahead = left = up = 0.0
    for axis in range(3):
        world = (
            old[axis, 0] * x + old[axis, 1] * y + old[axis, 2] * z + shifts * (old[axis, 3] - new[axis, 3])
        )
        ahead, left, up = ahead + new[axis, 0] * world, left + new[axis, 1] * world, up + new[axis, 2] * world
    return ahead, left, up


@lean_kernel
def attend(
    engines: Array,
    all_tracks: Array,
    models: Array,
    solids: Array,
    table: Array,
    squares: Array,
    scratch: Scratch,
    polygons: Array,
) -> None:
    engine, model = engines[0], models[0]
    tracks = all_tracks[: engine.count]
    if engine.reached == PREDICTED:
        for index in range(len(tracks)):
            _predict(engine, model, tracks[index], solids[tracks[index].slot])
        _suppress(model, table, squares, scratch, polygons)
    elif engine.reached == PRICED:
        limit = engine.stages[engine.stage].limit
        for index in range(len(tracks)):
            for place in range(scratch.rows[index].first, scratch.rows[index].end):
                pair, track = scratch.pairs[place], tracks[index]
                solid, row = solids[track.slot], table[pair.column]
                pair.gain = limit - _cost(
                    engine, model, track, solid, row, scratch.facts[pair.column].score, polygons
                )
                if row[CLASS] != solid.class_id:
                    may_flicker = (
                        not track.state & LOST and overlap_3d(solid.box, row, polygons) > OTHER_CLASS_OVERLAP
                    )
                    pair.gain *= (1 - OTHER_CLASS_COST) * may_flicker
    else:
        _update(engine, model, tracks, solids, table, scratch.facts)


@helper
def _predict(engine: Record, model: Record, track: Record, solid: Record) -> None:
    for axis in range(BOX):
        kalman.predict(
            solid.filters[axis], engine.elapsed * TICKS_PER_SECOND, model.drift[axis], model.turn[axis]
        )
        solid.box[axis] = solid.filters[axis, VALUE]
    x, y = solid.box[X], solid.box[Y]
    reach = solid.box[LENGTH] + SPREADS * min(math.sqrt(solid.filters[X, VALUE_VARIANCE]), MOST_SPREAD)
    store((x - reach, y - reach, x + reach, y + reach), track.xyxy)


@helper
def _suppress(model: Record, table: Array, squares: Array, scratch: Scratch, polygons: Array) -> None:
    """Of two that overlap, the stronger stays, or else the earlier."""
    nearby, cells = scratch.integers[: len(table)], scratch.integers[len(table) :]
    grid = build_grid(squares, cells)
    for row in range(len(table) * (model.suppress_above < 1)):
        a = table[row]
        around = a[X] - a[LENGTH], a[Y] - a[LENGTH], a[X] + a[LENGTH], a[Y] + a[LENGTH]
        for place in range(find_touching(grid, cells, squares, around, nearby)):
            b = table[nearby[place]]
            yields = a[CLASS] == b[CLASS] and (a[SCORE], nearby[place]) < (b[SCORE], row)
            if yields and overlap_3d(a, b, polygons) > model.suppress_above:
                scratch.facts[row].is_taken = 1
                break


@helper
def _cost(
    engine: Record, model: Record, track: Record, solid: Record, row: Array, score: float, polygons: Array
) -> float:
    if model.affinity == Affinity.GENERALISED.value:
        return 1 - generalised_overlap(solid.box, row, polygons)
    x, y, unseen_for = row[X] - solid.box[X], row[Y] - solid.box[Y], engine.time - track.seen_at
    if model.affinity == Affinity.DISTANCE.value:
        if model.goes_by_velocity and not math.isnan(row[VELOCITY]):
            x = row[X] - unseen_for * row[VELOCITY] - solid.seen[X]
            y = row[Y] - unseen_for * row[VELOCITY + 1] - solid.seen[Y]
        return math.hypot(x, y) / max(row[LENGTH], 1.0)
    variance = solid.filters[X, VALUE_VARIANCE] + _noise(model, X, score)
    misfit = (x * x + y * y) / variance + (row[Z] - solid.box[Z]) ** 2 / (
        solid.filters[Z, VALUE_VARIANCE] + _noise(model, Z, score)
    )
    sizes = math.log(row[LENGTH] / solid.box[LENGTH]) ** 2 + math.log(row[HEIGHT] / solid.box[HEIGHT]) ** 2
    # A wide forecast costs more, but not for being so only because the frames are far apart.
    vagueness = math.log(variance / model.noise[X] / max(engine.elapsed * TICKS_PER_SECOND, 1.0) ** 2)
    return 3 * math.log1p(misfit / 3) + max(vagueness, 0.0) + SIZE_WEIGHT * sizes


@helper
def _noise(model: Record, axis: int, score: float) -> float:
    return model.noise[axis] * (1 + model.doubt * (1 - score))


@helper
def _update(engine: Record, model: Record, tracks: Array, solids: Array, table: Array, facts: Array) -> None:
    x_rate = y_rate = 0.0
    settled = 1  # as if one track stood still
    for index in range(len(tracks)):
        track = tracks[index]
        if track.row != NONE and track.was != NONE:
            solid = solids[track.slot]
            if facts[track.row].score >= model.trust_above:
                _correct(model, solid, table[track.row], facts[track.row].score)
            if model.learns_scene and track.hits >= SETTLED:
                x_rate, y_rate, settled = (
                    x_rate + solid.filters[X, RATE],
                    y_rate + solid.filters[Y, RATE],
                    settled + 1,
                )
    for index in range(len(tracks)):
        track = tracks[index]
        if track.row != NONE:
            solid, row = solids[track.slot], table[track.row]
            if track.was == NONE:
                _begin(model, solid, row, x_rate / settled, y_rate / settled)
            _note(model, solid, row)


@helper
def _begin(model: Record, solid: Record, row: Array, x_rate: float, y_rate: float) -> None:
    for axis in range(BOX):
        kalman.start(solid.filters[axis], row[axis], 0.0, model.first[axis], model.first_rate[axis])
    solid.filters[X, RATE], solid.filters[Y, RATE] = x_rate, y_rate
    solid.class_id, solid.class_lead, solid.facing = row[CLASS], 0, 1


@helper
def _correct(model: Record, solid: Record, row: Array, score: float) -> None:
    for axis in range(YAW):
        kalman.correct(solid.filters[axis], row[axis], _noise(model, axis, score))
    # Detectors often take the front for the back, so the heading is voted.
    yaw = solid.filters[YAW]
    half_turns = round((row[YAW] - yaw[VALUE]) / math.pi)
    kalman.correct(yaw, row[YAW] - half_turns * math.pi, _noise(model, YAW, score))
    solid.facing += -1 if half_turns % 2 else 1
    if solid.facing < 0:
        yaw[VALUE], solid.facing = yaw[VALUE] + math.pi, 1


@helper
def _note(model: Record, solid: Record, row: Array) -> None:
    if (model.goes_by_velocity or model.learns_scene) and not math.isnan(row[VELOCITY]):
        solid.filters[X, RATE], solid.filters[Y, RATE] = (
            row[VELOCITY] / TICKS_PER_SECOND,
            row[VELOCITY + 1] / TICKS_PER_SECOND,
        )
    for axis in range(BOX):
        solid.box[axis] = solid.filters[axis, VALUE]
    solid.seen[X], solid.seen[Y], solid.score = row[X], row[Y], row[SCORE]
    store(row[XYXY:], solid.xyxy)
    vote(solid, row[CLASS])
    bearing = math.atan2(row[Y], row[X])
    model.bearings[0], model.bearings[1] = min(model.bearings[0], bearing), max(model.bearings[1], bearing)


@lean_kernel
def report(tracks: Array, models: Array, solids: Array, lines: Array, table: Array) -> int:
    """Widen the engine's lines, which are in the order of the tracks. Return the number of rows."""
    model, index, count = models[0], 0, 0
    for line in lines:
        while tracks[index].id != line[reported.ID]:
            index += 1
        solid, row, is_seen = solids[tracks[index].slot], table[count], line[reported.ROW] != NONE
        bearing = math.atan2(solid.box[Y], solid.box[X])
        is_in_view = model.bearings[0] + VIEW_MARGIN < bearing < model.bearings[1] - VIEW_MARGIN
        store(solid.xyxy, row)
        row[reported.SCORE] = solid.score * (1.0 if is_seen else model.predicted_score)
        row[reported.CLASS], row[reported.ID], row[reported.ROW] = (
            solid.class_id,
            line[reported.ID],
            line[reported.ROW],
        )
        for axis in range(YAW):
            row[reported.BOX3D + axis] = solid.box[axis]
        row[reported.BOX3D + YAW] = (solid.box[YAW] + math.pi) % (2 * math.pi) - math.pi
        for axis in (X, Y):
            row[reported.VELOCITY + axis] = solid.filters[axis, RATE] * TICKS_PER_SECOND
        count += is_seen or not model.learns_scene or (is_in_view and tracks[index].hits >= SETTLED)
    return count
