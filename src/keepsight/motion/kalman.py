"""A constant-velocity Kalman filter for one coordinate.

With diagonal noise, the usual 8 by 8 filter over a box is exactly four of these side by side.
Time is in ticks of 1/30 s, the step for which the papers state their noise.
"""

from keepsight.core.arrays import Array
from keepsight.runtime.jit import helper

TICKS_PER_SECOND = 30.0

# A filter is a row of five numbers.
VALUE, RATE, VALUE_VARIANCE, COVARIANCE, RATE_VARIANCE = range(5)
SIZE = 5


@helper
def start(state: Array, value: float, rate: float, value_variance: float, rate_variance: float) -> None:
    state[VALUE], state[RATE] = value, rate
    state[VALUE_VARIANCE], state[COVARIANCE], state[RATE_VARIANCE] = value_variance, 0.0, rate_variance


@helper
def predict(state: Array, ticks: float, value_noise: float, rate_noise: float) -> None:
    """Advance by any time. The noises are variances per tick, integrated so that steps add up exactly."""
    covariance, rate_variance = state[COVARIANCE], state[RATE_VARIANCE]
    state[VALUE] += ticks * state[RATE]
    state[VALUE_VARIANCE] += ticks * (
        value_noise + 2 * covariance + ticks * (rate_variance + ticks * rate_noise * (1 / 3))
    )
    state[COVARIANCE] += ticks * (rate_variance + ticks * rate_noise / 2)
    state[RATE_VARIANCE] += ticks * rate_noise


@helper
def correct(state: Array, measured: float, noise: float) -> None:
    value_variance, covariance = state[VALUE_VARIANCE], state[COVARIANCE]
    precision = 1 / (value_variance + noise)
    surprise = (measured - state[VALUE]) * precision
    state[VALUE] += value_variance * surprise
    state[RATE] += covariance * surprise
    state[VALUE_VARIANCE] = value_variance * noise * precision
    state[COVARIANCE] = covariance * noise * precision
    state[RATE_VARIANCE] -= covariance * covariance * precision


@helper
def fade(state: Array, kept: float, towards: float) -> None:
    """Keep only this share of the rate's difference from `towards`."""
    state[RATE] = towards + kept * (state[RATE] - towards)
    state[COVARIANCE] *= kept
    state[RATE_VARIANCE] *= kept * kept
