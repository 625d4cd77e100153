"""Axis-aligned boxes inside kernels. A box is anything with four items; one that is returned is a tuple."""

import math
from typing import Any, TypeAlias

import numpy as np

from keepsight.core.arrays import Array
from keepsight.runtime.jit import helper, lean_kernel

Box: TypeAlias = Any


@helper
def centre(xyxy: Box) -> tuple[float, float]:
    return (xyxy[0] + xyxy[2]) / 2, (xyxy[1] + xyxy[3]) / 2


@helper
def size(xyxy: Box) -> tuple[float, float]:
    return xyxy[2] - xyxy[0], xyxy[3] - xyxy[1]


@helper
def scale(xyxy: Box) -> float:
    """The side of a square of the same area: what "a box size" means as a unit of length."""
    width, height = size(xyxy)
    return math.sqrt(width * height)


@helper
def around(x: float, y: float, width: float, height: float) -> Box:
    """The corners of the box with this centre and size."""
    return x - width / 2, y - height / 2, x + width / 2, y + height / 2


@helper
def corners(xyxy: Box) -> Box:
    """The first four items as a tuple, which a kernel keeps in registers."""
    return xyxy[0], xyxy[1], xyxy[2], xyxy[3]


@helper
def store(xyxy: Box, destination: Box) -> None:
    destination[0], destination[1], destination[2], destination[3] = corners(xyxy)


@helper
def grown(xyxy: Box, share: float) -> Box:
    width, height = size(xyxy)
    return (
        xyxy[0] - share * width,
        xyxy[1] - share * height,
        xyxy[2] + share * width,
        xyxy[3] + share * height,
    )


@helper
def blend(a: Box, b: Box, share: float) -> Box:
    keep = 1 - share
    return (
        a[0] * keep + b[0] * share,
        a[1] * keep + b[1] * share,
        a[2] * keep + b[2] * share,
        a[3] * keep + b[3] * share,
    )


@helper
def warp_box(warp: Array, xyxy: Box) -> Box:
    """Where a box is after the camera's motion, a 2x3 warp. It keeps its aspect."""
    (x, y), (width, height), zoom = centre(xyxy), size(xyxy), zoom_of(warp)
    x, y = turn(warp, x, y)
    return around(x + warp[0, 2], y + warp[1, 2], width * zoom, height * zoom)


@helper
def turn(warp: Array, x: float, y: float) -> tuple[float, float]:
    return warp[0, 0] * x + warp[0, 1] * y, warp[1, 0] * x + warp[1, 1] * y


@helper
def zoom_of(warp: Array) -> float:
    return math.sqrt(warp[0, 0] * warp[1, 1] - warp[0, 1] * warp[1, 0])


@helper
def shared_size(a: Box, b: Box) -> tuple[float, float]:
    """The width and height of the intersection; negative where there is a gap."""
    return min(a[2], b[2]) - max(a[0], b[0]), min(a[3], b[3]) - max(a[1], b[1])


@helper
def overlap(a: Box, b: Box) -> float:
    """Intersection over union."""
    width, height = shared_size(a, b)
    if width <= 0 or height <= 0:
        return 0.0
    shared = width * height
    return shared / ((a[2] - a[0]) * (a[3] - a[1]) + (b[2] - b[0]) * (b[3] - b[1]) - shared)


def overlaps(a: Array, b: Array) -> Array:
    """The `overlap` of two tables of boxes, row by row."""
    shared = np.empty(len(a))
    _overlaps(np.ascontiguousarray(a), np.ascontiguousarray(b), shared)
    return shared


@lean_kernel
def _overlaps(a: Array, b: Array, shared: Array) -> None:
    for row in range(len(a)):
        shared[row] = overlap(a[row], b[row])
