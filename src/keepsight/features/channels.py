"""Arithmetic on stacks of feature channels."""

import numpy as np
from numpy import float32
from numpy.typing import ArrayLike

from keepsight.core.arrays import Array
from keepsight.runtime.jit import pixel_kernel


def bell(sides: ArrayLike, reach: ArrayLike) -> Array:
    """Gaussian weights around the middle of a grid. Both arguments are in cells, across and then down."""
    x, y = ((np.arange(side) + 0.5 - side / 2) / each for side, each in np.broadcast(sides, reach))
    return np.exp(-(x**2 + y[:, None] ** 2) / 2)


def principal_axes(channels: Array, weights: Array, count: int) -> Array:
    """A row for each of the `count` strongest components, with a weight for each cell."""
    weighted = ((channels - channels.mean(axis=(1, 2), keepdims=True)) * weights).reshape(len(channels), -1)
    _, axes = np.linalg.eigh(weighted @ weighted.T)
    return np.ascontiguousarray(axes.T[-count:], float32)


@pixel_kernel
def project(axes: Array, channels: Array, projected: Array) -> None:
    """A matrix product, kept from BLAS, whose threads would cost more than the sum."""
    for axis in range(len(axes)):
        for channel in range(len(channels)):
            weight, source, total = axes[axis, channel], channels[channel], projected[axis]
            for i in range(len(total)):
                total[i] += weight * source[i]


@pixel_kernel
def standardise(channels: Array, weight: float, floor: float) -> None:
    """Remove each channel's mean, and scale them together to an energy of `weight` squared a cell."""
    count, cells = channels.shape
    energy = float32(0)
    for channel in range(count):
        values, total = channels[channel], float32(0)
        for i in range(cells):
            total += values[i]
        for i in range(cells):
            values[i] -= total / float32(cells)
            energy += values[i] * values[i]
    gain = float32(weight / np.sqrt(energy / cells + floor))
    for channel in range(count):
        for i in range(cells):
            channels[channel, i] *= gain
