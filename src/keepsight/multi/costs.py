"""What it costs to give a detection to a track."""

import math

import numpy as np

from keepsight.core.arrays import Array, Record
from keepsight.core.detections import CLASS
from keepsight.geometry.boxes import Box, around, centre, corners, grown, overlap, scale, shared_size, size
from keepsight.motion import adaptive, box_motion
from keepsight.motion.kalman import TICKS_PER_SECOND, VALUE, VALUE_VARIANCE
from keepsight.multi.state import LOST, REMEMBERED, TENTATIVE
from keepsight.runtime.jit import helper

FORBIDDEN = np.inf
# A detector may misname an object for a frame. Only a box that plainly carries a track on may do that.
OTHER_CLASS_OVERLAP = 0.6
OTHER_CLASS_COST = 0.2
JUMP_SHAPE_OVERLAP = 0.6  # of the two boxes, laid on one centre

# Of `Surprise`, in natural logarithms. The bottom edge tells most: it is where the object stands.
EDGE_WEIGHTS = (0.3, 1.0, 0.3, 0.4)
LOW_SCORE_SURPRISE, TENTATIVE_SURPRISE = 8.0, 2.0
ABSENCE_TIME = 0.2  # seconds unseen that halve the chance of a return
SURPRISE_REACH, SURPRISE_REACH_TIME = 0.75, 0.5  # sizes a second, and the most seconds


@helper
def class_of(detection: Array) -> float:
    return detection[CLASS] if len(detection) > CLASS else 0.0


@helper
def anchor(stage: Record, track: Record) -> Box:
    return corners(track.sightings[0]) if stage.from_last_sighting else corners(track.xyxy)


@helper
def search_region(engine: Record, stage: Record, track: Record, xyxy: Box) -> Box:
    """A detection that does not touch this region cannot match."""
    reach = stage.reach + stage.jump_reach + 3 * stage.overlap_buffer
    if stage.surprise_weight:
        reach += SURPRISE_REACH * min(engine.time - track.seen_at, SURPRISE_REACH_TIME)
    margin = reach * scale(xyxy) if reach else 0.0
    if stage.mahalanobis_weight:
        margin += math.sqrt(
            stage.mahalanobis_gate * box_motion.spread(engine.motion, track.filters, size(xyxy), 0)
        )
    return xyxy[0] - margin, xyxy[1] - margin, xyxy[2] + margin, xyxy[3] + margin


@helper
def track_cost(engine: Record, stage: Record, track: Record) -> float:
    """The part of the cost that is the same for every detection."""
    if not stage.surprise_weight:
        return 0.0
    cost = TENTATIVE_SURPRISE if track.state & TENTATIVE else 0.0
    if track.state & LOST:
        cost = math.log1p((engine.time - track.seen_at - engine.elapsed) / ABSENCE_TIME)
    return stage.surprise_weight * (cost - engine.scene.allowance)


@helper
def pair_cost(
    engine: Record, stage: Record, track: Record, xyxy: Box, detection: Array, score: float
) -> float:
    shared = _overlap(stage, xyxy, corners(detection))
    if shared < stage.overlap_at_least:
        return FORBIDDEN
    cost = stage.overlap_weight * (1 - shared * (score if stage.overlap_times_score else 1.0))
    if class_of(detection) != track.class_id:
        if overlap(xyxy, detection) < OTHER_CLASS_OVERLAP or track.state & LOST:
            return FORBIDDEN
        cost += OTHER_CLASS_COST * (stage.limit - cost)
    if stage.surprise_weight:
        cost += stage.surprise_weight * _surprise(engine, track, detection, score)
    if stage.direction_weight:
        cost += stage.direction_weight * score * _turns(track, detection, stage.direction_of_corners)
    if stage.confidence_weight:
        latest, earlier = track.last_scores[0], track.last_scores[1]
        expected = 2 * latest - earlier if stage.confidence_linear else track.score_filter[VALUE]
        cost += stage.confidence_weight * abs(
            score - min(max(expected, stage.score_low), stage.score_high, 1.0)
        )
    if stage.mahalanobis_weight:
        distance = box_motion.mahalanobis(engine.motion, track.filters, size(xyxy), detection)
        cost += stage.mahalanobis_weight * distance if distance <= stage.mahalanobis_gate else FORBIDDEN
    if stage.jump_weight:
        cost += stage.jump_weight * _jump(xyxy, detection) / stage.jump_reach
    return cost


@helper
def _overlap(stage: Record, a: Box, b: Box) -> float:
    if stage.overlap_buffer:
        a, b = grown(a, stage.overlap_buffer), grown(b, stage.overlap_buffer)
    shared = overlap(a, b)
    if stage.overlap_times_height and shared:
        shared *= shared_size(a, b)[1] / (max(a[3], b[3]) - min(a[1], b[1]))
    return shared


@helper
def _surprise(engine: Record, track: Record, detection: Array, score: float) -> float:
    """Student's t with two degrees of freedom, whose heavy tails forgive one wild edge.

    A wide forecast costs twice what it would in a density, so that a sharp one wins a contested detection.
    """
    scene, area = engine.scene, track.path.size**2
    measured, noise = adaptive.measure(detection), adaptive.doubt(score) * area
    misfit = spread = usual_spread = 1.0  # products over the edges, so that one logarithm serves
    for i in range(4):
        variance = track.filters[i, VALUE_VARIANCE] + scene.noise[i] * noise
        misfit *= variance + EDGE_WEIGHTS[i] * (measured[i] - track.filters[i, VALUE]) ** 2
        spread *= variance
        usual_spread *= 2 * area * (scene.noise[i] + scene.drift[i] * engine.elapsed * TICKS_PER_SECOND)
    score_variance = track.score_filter[VALUE_VARIANCE] + engine.motion.score_noise
    score_misfit = 1 + (score - track.score_filter[VALUE]) ** 2 / (2 * score_variance)
    odds = ((misfit / spread) ** 2 * score_misfit) ** 3 * (spread / usual_spread) ** 4
    return math.log(odds) / 4 + LOW_SCORE_SURPRISE * (1 - score)


@helper
def _turns(track: Record, detection: Array, of_corners: float) -> float:
    oldest, older, latest = (
        track.sightings[REMEMBERED - 1],
        track.sightings[REMEMBERED - 2],
        track.sightings[0],
    )
    if not of_corners:
        return _turn(centre(oldest), centre(latest), centre(older), centre(detection))
    total = 0.0
    for corner in range(4):
        x, y = corner & 2, 1 + 2 * (corner & 1)
        total += _turn(
            (oldest[x], oldest[y]), (latest[x], latest[y]), (older[x], older[y]), (detection[x], detection[y])
        )
    return total


@helper
def _turn(came_from: Box, came_to: Box, goes_from: Box, goes_to: Box) -> float:
    """The angle between two steps, from -0.5 to 0.5."""
    dx, dy = came_to[0] - came_from[0], came_to[1] - came_from[1]
    step_x, step_y = goes_to[0] - goes_from[0], goes_to[1] - goes_from[1]
    lengths = math.sqrt((dx * dx + dy * dy) * (step_x * step_x + step_y * step_y))
    if lengths == 0:
        return 0.0
    return math.acos(min(max((dx * step_x + dy * step_y) / lengths, -1.0), 1.0)) / math.pi - 0.5


@helper
def _jump(xyxy: Box, detection: Array) -> float:
    (x, y), (to_x, to_y), (width, height) = centre(xyxy), centre(detection), size(detection)
    if overlap(xyxy, around(x, y, width, height)) < JUMP_SHAPE_OVERLAP:
        return FORBIDDEN
    return math.sqrt((to_x - x) ** 2 + (to_y - y) ** 2) / scale(xyxy)
