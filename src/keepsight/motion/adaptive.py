"""A motion model that learns its noise from the scene's own tracks.

It filters a box's middle, bottom, width and top, since an occluder or a raised arm moves one edge and
not the others. For each of them it measures, in box sizes:

- jitter, the second difference of sightings, which is the detector's noise;
- agility, the error of a forecast over `HORIZON`, which is how freely the objects move;
- persistence, the share of that forecast's motion that came true.
"""

import math
from typing import Any

import numpy as np

from keepsight.core.arrays import Array, Record
from keepsight.geometry.boxes import Box, scale
from keepsight.motion import kalman
from keepsight.motion.kalman import RATE, TICKS_PER_SECOND, VALUE
from keepsight.runtime.jit import helper

MIDDLE, BOTTOM, WIDTH, TOP = range(4)
HORIZON = 0.4  # seconds
COURSE_TIME = 0.15  # seconds over which a velocity is averaged into a course
FADE_TIME = (2.5, 1.0, 1.0, 1.0)  # seconds in which a velocity fades to the share of its course that lasts
FIRST_SPEED = (2.0, 1.0, 0.6, 1.0)  # sizes a second
LEAST_NOISE, NOISE_PER_JITTER = 0.013, 0.75
LEAST_AGILITY, DRIFT_PER_AGILITY, TURN_PER_AGILITY, LEAST_TURN_SHARE = 0.01, 0.6, 3.0, 0.15
NOISE_PER_DOUBT = 10.0  # as a detection's score falls from 1 to 0, its noise grows by this multiple
USUAL_SCORE = 0.9
# What is assumed of a new scene counts as this many samples, and what is learned as at most this many.
FIRST_STEPS, MOST_STEPS, FIRST_FORECASTS, MOST_FORECASTS = 20, 500, 10, 200

SCENE = np.dtype(
    [
        ("steps", "f8"),
        ("jitter", "f8", 4),
        ("forecasts", "f8"),
        ("agility", "f8", 4),
        ("came_true", "f8", 4),  # the mean product of forecast and real motion
        ("foretold", "f8", 4),  # the mean square of forecast motion
        # The rest follows from those, once a frame. Variances are in squared sizes, and per tick.
        ("noise", "f8", 4),
        ("drift", "f8", 4),
        ("turn", "f8", 4),
        ("persistence", "f8", 4),
        ("fade", "f8", 4),
        ("allowance", "f8"),  # the surprise that a true match usually has because the step is long
    ]
)
PATH = np.dtype(
    [
        ("size", "f8"),
        ("course", "f8", 4),
        ("last", "f8", 4),  # sighting
        ("last_rate", "f8", 4),  # between the last two sightings
        ("forecast_age", "f8"),
        ("forecast_from", "f8", 4),
        ("forecast_course", "f8", 4),
    ]
)


def new_scene() -> Array:
    scene = np.zeros((), SCENE)
    scene["steps"], scene["forecasts"] = FIRST_STEPS, FIRST_FORECASTS
    scene["jitter"], scene["agility"] = 0.02, (0.1, 0.05, 0.1, 0.05)
    scene["came_true"] = scene["foretold"] = 0.05
    return scene


@helper
def measure(xyxy: Box) -> Box:
    return (xyxy[0] + xyxy[2]) / 2, xyxy[3], xyxy[2] - xyxy[0], xyxy[1]


@helper
def doubt(score: Any) -> Any:
    """The multiple of the usual variance that a detection with this score has."""
    return ((1 + NOISE_PER_DOUBT * (1 - score)) / (1 + NOISE_PER_DOUBT * (1 - USUAL_SCORE))) ** 2


@helper
def prepare(scene: Record, ticks: float) -> None:
    """Work out this frame's noises."""
    length = math.log(max(ticks, 1.0))
    scene.allowance = length * (1.2 + 0.55 * length)
    sideways, upwards = freedom(scene, MIDDLE), min(freedom(scene, BOTTOM), freedom(scene, TOP))
    for i in range(4):
        scene.noise[i] = LEAST_NOISE**2 + (NOISE_PER_JITTER * scene.jitter[i]) ** 2
        scene.drift[i] = (DRIFT_PER_AGILITY * freedom(scene, i)) ** 2 / TICKS_PER_SECOND
        scene.persistence[i] = min(max(scene.came_true[i] / scene.foretold[i], 0.0), 1.0)
        scene.fade[i] = 1 / (1 + ticks / (FADE_TIME[i] * TICKS_PER_SECOND))
    # Seen from the side, objects bob but do not travel up or down. Seen from above, they do.
    travel = min(max(upwards / sideways, LEAST_TURN_SHARE), 1.0) ** 2
    turns = sideways, upwards * travel, freedom(scene, WIDTH) * LEAST_TURN_SHARE, upwards * travel
    for i in range(4):
        scene.turn[i] = (TURN_PER_AGILITY * turns[i]) ** 2 / TICKS_PER_SECOND**3


@helper
def start(scene: Record, filters: Array, path: Record, xyxy: Box, x_rate: float, y_rate: float) -> None:
    measured, rates = measure(xyxy), (x_rate, y_rate, 0.0, y_rate)
    path.size, path.forecast_age = scale(xyxy), 0.0
    for i in range(4):
        speed = FIRST_SPEED[i] * path.size / TICKS_PER_SECOND
        kalman.start(filters[i], measured[i], rates[i], 2 * scene.noise[i] * path.size**2, speed**2)
        path.last[i] = path.forecast_from[i] = measured[i]
        path.course[i] = path.forecast_course[i] = path.last_rate[i] = rates[i]


@helper
def predict(scene: Record, filters: Array, path: Record, ticks: float) -> None:
    area = path.size**2
    for i in range(4):
        kalman.predict(filters[i], ticks, scene.drift[i] * area, scene.turn[i] * area)
        kalman.fade(filters[i], scene.fade[i], scene.persistence[i] * path.course[i])
    # An unseen box may shrink to half of what was last seen, and so never to nothing.
    filters[WIDTH, VALUE] = max(filters[WIDTH, VALUE], path.last[WIDTH] / 2)
    _keep_height(filters, path)


@helper
def correct(
    scene: Record, filters: Array, path: Record, xyxy: Box, score: float, ticks: float, hits: int
) -> None:
    """`ticks` have passed since the last of the track's `hits`."""
    measured, area = measure(xyxy), path.size**2 * doubt(score)
    newness = max(ticks / (ticks + COURSE_TIME * TICKS_PER_SECOND), 1 / max(hits, 1))
    for i in range(4):
        kalman.correct(filters[i], measured[i], scene.noise[i] * area)
        path.course[i] += newness * (filters[i, RATE] - path.course[i])
        path.last_rate[i] = (measured[i] - path.last[i]) / ticks if ticks > 0 else 0.0
        path.last[i] = measured[i]
    _keep_height(filters, path)
    path.size += 0.2 * (scale(xyxy) - path.size)


@helper
def learn_jitter(scene: Record, path: Record, xyxy: Box, ticks: float) -> None:
    measured, per_size = measure(xyxy), 1 / path.size
    scene.steps = min(scene.steps + 1, MOST_STEPS)
    newness = 1 / scene.steps
    for i in range(4):
        jolt = abs(measured[i] - path.last[i] - path.last_rate[i] * ticks) * per_size
        scene.jitter[i] += newness * (min(jolt, 4 * scene.jitter[i] + 0.003) - scene.jitter[i])


@helper
def learn_agility(scene: Record, path: Record, xyxy: Box, ticks: float, is_settled: bool) -> None:
    """Once the track's forecast is due, score it and make the next."""
    path.forecast_age += ticks
    horizons = path.forecast_age / (HORIZON * TICKS_PER_SECOND)
    if horizons < 1 - 1e-6:
        return
    measured = measure(xyxy)
    if is_settled and (horizons < 2 or ticks == path.forecast_age < 2 * TICKS_PER_SECOND):
        scene.forecasts = min(scene.forecasts + 1, MOST_FORECASTS)
        for i in range(4):
            moved = (measured[i] - path.forecast_from[i]) / path.size
            foretold = path.forecast_course[i] * path.forecast_age / path.size
            error = abs(moved - scene.persistence[i] * foretold) / horizons * (0.5 / HORIZON)
            scene.agility[i] += (max(error, LEAST_AGILITY) - scene.agility[i]) / scene.forecasts
            scene.came_true[i] += (moved * foretold - scene.came_true[i]) / scene.forecasts
            scene.foretold[i] += (foretold * foretold + 1e-9 - scene.foretold[i]) / scene.forecasts
    path.forecast_age = 0.0
    for i in range(4):
        path.forecast_from[i], path.forecast_course[i] = measured[i], path.course[i]


@helper
def move(filters: Array, path: Record, xyxy: Box, zoom: float) -> None:
    """Put the track at this box, by no motion of its own."""
    measured = measure(xyxy)
    path.size *= zoom
    for i in range(4):
        shift = measured[i] - filters[i, VALUE]
        filters[i, VALUE] = measured[i]
        path.forecast_from[i] += shift
        path.last[i] = path.last[i] * zoom if i == WIDTH else path.last[i] + shift


@helper
def box_of(filters: Array) -> Box:
    middle, half = filters[MIDDLE, VALUE], filters[WIDTH, VALUE] / 2
    return middle - half, filters[TOP, VALUE], middle + half, filters[BOTTOM, VALUE]


@helper
def _keep_height(filters: Array, path: Record) -> None:
    least = abs(path.last[BOTTOM] - path.last[TOP]) / 2
    filters[TOP, VALUE] = min(filters[TOP, VALUE], filters[BOTTOM, VALUE] - least)


@helper
def freedom(scene: Record, i: int) -> float:
    """Agility without the part that jitter explains."""
    return math.sqrt(max(scene.agility[i] ** 2 - scene.jitter[i] ** 2, 0.1 * scene.agility[i] ** 2))
