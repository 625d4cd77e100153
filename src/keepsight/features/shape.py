"""A target's accumulated shape: for each place in and around its box, how well a point there fits it."""

import math

import numpy as np
from numpy import float32

from keepsight.core.arrays import Array
from keepsight.runtime.jit import helper, kernel

MARGIN = 4  # cells around the box
TALL = 1.5  # of a cell, as a scan's rings are further apart than the points in them
FIRST_SHARE, RATE = 0.4, 0.25  # the first scan is the one that is surely right, and keeps a share for good
INSIDE, OUTSIDE = 0.2, 0.45  # for any point in the box, and against one just beside it
SLACK = 0.1  # metres outside the box from which points are still learned


class Shape:
    """A likelihood field, in the box's own axes. A pose is `x, y, z, yaw`."""

    def __init__(self, size: Array, cell: float, points: Array, pose: Array, is_box: bool = True) -> None:
        self._half, self.cell = size / 2, np.array([cell, cell, TALL * cell])
        self.radius = math.hypot(*self._half[:2])
        sides = np.ceil(size / self.cell).astype(int) + 2 * MARGIN
        places = (np.indices(sides).T - (sides - 1) / 2) * self.cell
        beyond = np.linalg.norm((np.abs(places) - self._half).clip(0) / self.cell, axis=3).T
        box = np.interp(beyond, [0, 0.7, 2, MARGIN - 1], [INSIDE, INSIDE / 2, -OUTSIDE, 0])
        self._recent = self._splat(np.zeros(sides, float32), points, pose)
        self._fixed = np.ascontiguousarray(is_box * box + FIRST_SHARE * self._recent, float32)
        self.field = self._fixed + float32(1 - FIRST_SHARE) * self._recent

    def learn(self, points: Array, pose: Array, weight: float) -> None:
        self._recent += float32(RATE * weight) * (
            self._splat(np.zeros_like(self._recent), points, pose) - self._recent
        )
        self.field = self._fixed + float32(1 - FIRST_SHARE) * self._recent

    def fits(self, points: Array, poses: Array) -> Array:
        """For each pose: the sum of the field over the points, and the number of points in the box."""
        totals = np.empty((2, len(poses)))
        _sum_field(self.field, self.cell, self._half + SLACK, points, poses, totals)
        return totals

    def _splat(self, field: Array, points: Array, pose: Array) -> Array:
        _splat(field, self.cell, self._half + SLACK, points, pose)
        return field


@helper
def _local(point: Array, pose: Array, cos: float, sin: float) -> tuple[float, float, float]:
    x, y = point[0] - pose[0], point[1] - pose[1]
    return x * cos + y * sin, y * cos - x * sin, point[2] - pose[2]


@helper
def _in_cells(field: Array, cell: Array, x: float, y: float, z: float) -> tuple[float, float, float]:
    rows, columns, layers = field.shape
    return x / cell[0] + (rows - 1) / 2, y / cell[1] + (columns - 1) / 2, z / cell[2] + (layers - 1) / 2


@kernel
def _splat(field: Array, cell: Array, half: Array, points: Array, pose: Array) -> None:
    """A bump around each point in the box. The highest counts, so that density does not."""
    cos, sin = math.cos(pose[3]), math.sin(pose[3])
    for point in points:
        x, y, z = _local(point, pose, cos, sin)
        if abs(x) < half[0] and abs(y) < half[1] and abs(z) < half[2]:
            x, y, z = _in_cells(field, cell, x, y, z)
            for i in range(max(int(x) - 1, 0), min(int(x) + 3, field.shape[0])):
                for j in range(max(int(y) - 1, 0), min(int(y) + 3, field.shape[1])):
                    for k in range(max(int(z) - 1, 0), min(int(z) + 3, field.shape[2])):
                        bump = max(1 - ((i - x) ** 2 + (j - y) ** 2 + (k - z) ** 2) / 4, 0.0) ** 2
                        field[i, j, k] = max(field[i, j, k], bump)


@kernel
def _sum_field(field: Array, cell: Array, half: Array, points: Array, poses: Array, totals: Array) -> None:
    for index in range(len(poses)):
        pose, total, count = poses[index], 0.0, 0
        cos, sin = math.cos(pose[3]), math.sin(pose[3])
        for row in range(len(points)):
            x, y, z = _local(points[row], pose, cos, sin)
            count += abs(x) < half[0] and abs(y) < half[1] and abs(z) < half[2]
            x, y, z = _in_cells(field, cell, x, y, z)
            if 0 <= x < field.shape[0] - 1 and 0 <= y < field.shape[1] - 1 and 0 <= z < field.shape[2] - 1:
                i, j, k = int(x), int(y), int(z)
                near = _mix(_upright(field, i, j, k, z - k), _upright(field, i, j + 1, k, z - k), y - j)
                far = _mix(
                    _upright(field, i + 1, j, k, z - k), _upright(field, i + 1, j + 1, k, z - k), y - j
                )
                total += _mix(near, far, x - i)
        totals[0, index], totals[1, index] = total, count


@helper
def _upright(field: Array, i: int, j: int, k: int, share: float) -> float:
    return _mix(field[i, j, k], field[i, j, k + 1], share)


@helper
def _mix(a: float, b: float, share: float) -> float:
    return a + share * (b - a)
