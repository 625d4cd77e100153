"""A box's motion: one Kalman filter for each of its four coordinates."""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np

from keepsight.core.arrays import Array, Record
from keepsight.geometry.boxes import Box, around, centre, size, turn, warp_box
from keepsight.motion import kalman
from keepsight.motion.kalman import RATE, VALUE, VALUE_VARIANCE
from keepsight.runtime.jit import helper

Sides = tuple[float, float]  # the width and height of the filters' box, which scale their noise

COORDINATES = 4  # the centre's x and y, then two of size
FILTERS = (COORDINATES, kalman.SIZE)
ASPECT_HEIGHT, AREA_ASPECT, WIDTH_HEIGHT = range(3)
# A step of more ticks than this adds no more noise: at low frame rates the filter would stop smoothing.
LONGEST_NOISY_STEP = 2.0

# A model's variances: for each kind of noise and each coordinate, a constant plus a multiple of size².
MEASUREMENT, VALUE_DRIFT, RATE_DRIFT, FIRST_VALUE, FIRST_RATE = range(5)
MODEL = np.dtype(
    [
        ("adapts", "i8"),  # then `motion.adaptive` does the work, and only the score's noises count here
        ("layout", "i8"),
        ("constant", "f8", (5, COORDINATES)),
        ("by_size", "f8", (5, COORDINATES)),
        ("noise_by_score", "i8"),
        ("score_noise", "f8"),  # 0 where the score is not filtered
        ("score_drift", "f8"),
        ("score_turn", "f8"),
    ]
)


@dataclass(frozen=True)
class ConstantVelocity:
    """The motion model of a paper's recipe.

    | State | Beside the centre | Noise |
    |---|---|---|
    | xyah | Aspect and height | In proportion to the height (Deep SORT, ByteTrack) |
    | xywh | Width and height | In proportion to each (BoT-SORT) |
    | xysr | Area and a constant aspect | Fixed (SORT) |
    | xyhr | Aspect and height | Fixed (BoostTrack) |
    """

    state: Literal["xyah", "xywh", "xysr", "xyhr"]
    noise_by_score: bool = False  # StrongSORT's NSA filter
    filter_score: bool = False  # Hybrid-SORT's

    def as_record(self) -> Array:
        model, shares = np.zeros((), MODEL), [1 / 20, 1 / 20, 1 / 160, 1 / 10, 1 / 16]
        model["layout"] = {"xywh": WIDTH_HEIGHT, "xysr": AREA_ASPECT}.get(self.state, ASPECT_HEIGHT)
        if self.state == "xyah":
            model["by_size"] = np.outer(shares, [1, 1, 0, 1]) ** 2
            model["constant"] = np.outer([1e-1, 1e-2, 1e-5, 1e-2, 1e-5], [0, 0, 1, 0]) ** 2
        elif self.state == "xywh":
            model["by_size"] = np.outer(shares, [1, 1, 1, 1]) ** 2
        elif self.state == "xysr":
            model["constant"] = [[1, 1, 10, 10], [1] * 4, [1e-2, 1e-2, 1e-4, 0], [10] * 4, [1e4, 1e4, 1e4, 0]]
        else:
            model["constant"] = [[1, 1, 1e-2, 10], [1] * 4, [1e-2] * 4, [10] * 4, [1e4] * 4]
        model["noise_by_score"] = self.noise_by_score
        if self.filter_score:
            model["score_noise"], model["score_drift"], model["score_turn"] = 10, 1, 1e-4
        return model


@dataclass(frozen=True)
class Adaptive:
    """The model of `motion.adaptive`, and a score that drifts."""

    def as_record(self) -> Array:
        model = np.zeros((), MODEL)
        model["adapts"], model["score_noise"] = True, 0.012**2
        model["score_drift"] = 0.15**2 / kalman.TICKS_PER_SECOND
        return model


@helper
def start(model: Record, filters: Array, xyxy: Box) -> None:
    measured, sides = _measure(model, xyxy), size(xyxy)
    for i in range(COORDINATES):
        value_variance = _variance(model, FIRST_VALUE, i, sides)
        kalman.start(filters[i], measured[i], 0.0, value_variance, _variance(model, FIRST_RATE, i, sides))


@helper
def predict(model: Record, filters: Array, sides: Sides, ticks: float, hold_size: bool) -> None:
    calm = LONGEST_NOISY_STEP / ticks if ticks > LONGEST_NOISY_STEP else 1.0
    for i in range(COORDINATES):
        state = filters[i]
        # A size that would halve in one step stops shrinking instead, so it can never reach zero.
        if i >= 2 and (hold_size or state[RATE] * ticks < -state[VALUE] / 2):
            state[RATE] = 0.0
        value_noise = _variance(model, VALUE_DRIFT, i, sides) * calm
        kalman.predict(state, ticks, value_noise, _variance(model, RATE_DRIFT, i, sides) * calm * calm * calm)


@helper
def correct(model: Record, filters: Array, sides: Sides, xyxy: Box, score: float) -> None:
    measured = _measure(model, xyxy)
    doubt = max(1 - score, 0.01) if model.noise_by_score else 1.0
    for i in range(COORDINATES):
        kalman.correct(filters[i], measured[i], doubt * _variance(model, MEASUREMENT, i, sides))


@helper
def spread(model: Record, filters: Array, sides: Sides, i: int) -> float:
    """The variance of a coordinate's next measurement."""
    return filters[i, VALUE_VARIANCE] + _variance(model, MEASUREMENT, i, sides)


@helper
def mahalanobis(model: Record, filters: Array, sides: Sides, xyxy: Box) -> float:
    """The squared distance of a box from the prediction, in standard deviations."""
    measured, total = _measure(model, xyxy), 0.0
    for i in range(COORDINATES):
        total += (measured[i] - filters[i, VALUE]) ** 2 / spread(model, filters, sides, i)
    return total


@helper
def box_of(model: Record, filters: Array) -> Box:
    x, y, third, fourth = filters[0, VALUE], filters[1, VALUE], filters[2, VALUE], filters[3, VALUE]
    if model.layout == ASPECT_HEIGHT:
        return around(x, y, third * fourth, fourth)
    if model.layout == WIDTH_HEIGHT:
        return around(x, y, third, fourth)
    width = math.sqrt(third * fourth)
    return around(x, y, width, third / width)


@helper
def set_velocity(filters: Array, x_rate: float, y_rate: float) -> None:
    filters[0, RATE], filters[1, RATE] = x_rate, y_rate


@helper
def copy(source: Array, destination: Array) -> None:
    for i in range(COORDINATES):
        for j in range(kalman.SIZE):
            destination[i, j] = source[i, j]


@helper
def warp_filters(model: Record, filters: Array, warp: Array) -> None:
    measured = _measure(model, warp_box(warp, box_of(model, filters)))
    for i in range(COORDINATES):
        filters[i, VALUE] = measured[i]
    filters[0, RATE], filters[1, RATE] = turn(warp, filters[0, RATE], filters[1, RATE])


@helper
def _measure(model: Record, xyxy: Box) -> Box:
    (x, y), (width, height) = centre(xyxy), size(xyxy)
    if model.layout == ASPECT_HEIGHT:
        return x, y, width / height, height
    if model.layout == WIDTH_HEIGHT:
        return x, y, width, height
    return x, y, width * height, width / height


@helper
def _variance(model: Record, kind: int, coordinate: int, sides: Sides) -> float:
    side = sides[0] if model.layout == WIDTH_HEIGHT and coordinate % 2 == 0 else sides[1]
    return model.constant[kind, coordinate] + model.by_size[kind, coordinate] * side * side
