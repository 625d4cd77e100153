"""Upright 3D boxes: rows of `x, y, z, length, width, height, yaw`."""

import math

import numpy as np

from keepsight.core.arrays import Array
from keepsight.core.boxes3d import HEIGHT, LENGTH, WIDTH, YAW, X, Y, Z
from keepsight.runtime.jit import helper, kernel

MAX_CORNERS = 16  # two rectangles share at most 8; rounding may repeat some
POLYGONS = (2, MAX_CORNERS, 2)  # the shape of the memory that the helpers work in


def footprint_bounds(box3d: Array) -> Array:
    """An `xyxy` on the ground that holds each box."""
    radius = np.hypot(box3d[:, 3:4], box3d[:, 4:5]) / 2
    return np.hstack([box3d[:, :2] - radius, box3d[:, :2] + radius])


def overlaps_3d(a: Array, b: Array) -> Array:
    """Intersection over union of volumes, row by row."""
    overlaps = np.empty(len(a))
    _overlaps(np.array(a, float, order="C"), np.array(b, float, order="C"), np.empty(POLYGONS), overlaps)
    return overlaps


@kernel
def _overlaps(a: Array, b: Array, polygons: Array, overlaps: Array) -> None:
    for row in range(len(a)):
        overlaps[row] = overlap_3d(a[row], b[row], polygons)


@helper
def overlap_3d(a: Array, b: Array, polygons: Array) -> float:
    shared = _shared_volume(a, b, polygons)
    return shared / (_volume(a) + _volume(b) - shared)


@helper
def generalised_overlap(a: Array, b: Array, polygons: Array) -> float:
    """From -1 to 1: the overlap, less the share of the two boxes' upright hull that neither fills."""
    shared = _shared_volume(a, b, polygons)
    union, corners = _volume(a) + _volume(b) - shared, polygons[0]
    _put_corners(a, b, corners, 0)
    _put_corners(b, b, corners, 4)
    height = max(a[HEIGHT], b[HEIGHT], abs(a[Z] - b[Z]) + (a[HEIGHT] + b[HEIGHT]) / 2)
    return shared / union - 1 + union / (_hull_area(corners, 8) * height)


@helper
def turned(x: float, y: float, angle: float) -> tuple[float, float]:
    return x * math.cos(angle) - y * math.sin(angle), x * math.sin(angle) + y * math.cos(angle)


@helper
def _volume(box: Array) -> float:
    return box[LENGTH] * box[WIDTH] * box[HEIGHT]


@helper
def _put_corners(box: Array, axes: Array, polygon: Array, first: int) -> None:
    """Of a footprint, in the axes of another box."""
    x, y = turned(box[X] - axes[X], box[Y] - axes[Y], -axes[YAW])
    cos, sin = math.cos(box[YAW] - axes[YAW]), math.sin(box[YAW] - axes[YAW])
    for corner in range(4):
        along, across = box[LENGTH] / (2 if corner < 2 else -2), box[WIDTH] / (2 if corner in (1, 2) else -2)
        polygon[first + corner, 0] = x + along * cos - across * sin
        polygon[first + corner, 1] = y + along * sin + across * cos


@helper
def _shared_volume(a: Array, b: Array, polygons: Array) -> float:
    """Clip one footprint by the four sides of the other."""
    polygon, spare, count = polygons[0], polygons[1], 4
    _put_corners(a, b, polygon, 0)
    for axis in range(2):
        count = _clip(polygon, count, axis, 1.0, b[LENGTH + axis] / 2, spare)
        count = _clip(spare, count, axis, -1.0, b[LENGTH + axis] / 2, polygon)
    twice = 0.0
    for i in range(count):
        twice += polygon[i, 0] * polygon[(i + 1) % count, 1] - polygon[i, 1] * polygon[(i + 1) % count, 0]
    top, bottom = (
        min(a[Z] + a[HEIGHT] / 2, b[Z] + b[HEIGHT] / 2),
        max(a[Z] - a[HEIGHT] / 2, b[Z] - b[HEIGHT] / 2),
    )
    return abs(twice) / 2 * max(top - bottom, 0.0)


@helper
def _hull_area(points: Array, count: int) -> float:
    """By gift wrapping."""
    first = 0
    for i in range(count):
        first = i if (points[i, 0], points[i, 1]) < (points[first, 0], points[first, 1]) else first
    here, twice = first, 0.0
    for _ in range(count):
        ahead, (x, y) = here, (points[here, 0], points[here, 1])
        for i in range(count):
            ax, ay, bx, by = points[ahead, 0] - x, points[ahead, 1] - y, points[i, 0] - x, points[i, 1] - y
            side = ax * by - ay * bx
            if side < -1e-9 or (side < 1e-9 and bx * bx + by * by > ax * ax + ay * ay):
                ahead = i
        twice, here = twice + x * points[ahead, 1] - y * points[ahead, 0], ahead
        if abs(points[here, 0] - points[first, 0]) + abs(points[here, 1] - points[first, 1]) < 1e-6:
            break
    return twice / 2


@helper
def _clip(polygon: Array, count: int, axis: int, side: float, limit: float, kept: Array) -> int:
    """Keep the part where `side * coordinate <= limit` (Sutherland and Hodgman)."""
    size = 0
    for i in range(count):
        here, ahead = polygon[i], polygon[(i + 1) % count]
        room, room_ahead = limit - side * here[axis], limit - side * ahead[axis]
        if room >= 0 and size < MAX_CORNERS:
            kept[size, 0], kept[size, 1], size = here[0], here[1], size + 1
        if room * room_ahead < 0 and size < MAX_CORNERS:
            share = room / (room - room_ahead)
            kept[size, 0], kept[size, 1] = (
                here[0] + share * (ahead[0] - here[0]),
                here[1] + share * (ahead[1] - here[1]),
            )
            size += 1
    return size
