"""Point clouds: cutting them, thinning them, and telling the ground from what stands on it."""

import math

import cv2
import numpy as np

from keepsight.core.arrays import Array
from keepsight.core.errors import InputError
from keepsight.core.frame import Frame
from keepsight.runtime.jit import kernel

GROUND_CELL, GROUND_REACH = 0.5, 4.0  # metres
STEEPEST, UNEVEN = 0.12, 0.02  # slopes: of ground, and of its fall below one plane
PLANE_STEPS, PLANE_WITHIN, PIT = 3, 0.4, 0.3  # the last two in metres
NEIGHBOURS = np.ones((3, 3), np.uint8)
UNSEEN = np.float32(1e6)


def points_of(frame: Frame | Array) -> Array:
    """Rows that start with x, y and z, as contiguous float32."""
    value = frame.points if isinstance(frame, Frame) else frame
    points = np.asarray(value)
    if points.ndim != 2 or points.dtype.kind not in "fiu" or not 3 <= points.shape[1] <= 32:
        found = "none" if value is None else f"{points.dtype} of shape {points.shape}"
        raise InputError(f"a frame's points must be rows that start with x, y and z, and it has {found}")
    return np.require(points, np.float32, ["C", "W"])


def near(points: Array, centre: Array, radius: float, cell: float) -> Array:
    """The points within `radius` of a place on the ground, thinned to one for each cube of side `cell`."""
    kept = np.empty((len(points), 3), np.float32)
    table = np.full(2 ** max(len(points), 1).bit_length(), -1, np.int64)
    return kept[: _thin(points, centre[0], centre[1], radius, cell, table, kept)]


@kernel
def _thin(points: Array, x: float, y: float, radius: float, cell: float, table: Array, kept: Array) -> int:
    """A cube is known by a hash of its place. Where two collide, one of them may keep a further point."""
    count = 0
    for row in range(len(points)):
        ahead, left, up = points[row, 0] - x, points[row, 1] - y, points[row, 2]
        if ahead * ahead + left * left < radius * radius and abs(up) < UNSEEN:
            cube = (
                math.floor(ahead / cell) * 73856093
                ^ math.floor(left / cell) * 19349663
                ^ math.floor(up / cell) * 83492791
            )
            if table[cube & (len(table) - 1)] != cube:
                table[cube & (len(table) - 1)] = cube
                kept[count, 0], kept[count, 1], kept[count, 2] = points[row, 0], points[row, 1], up
                count += 1
    return count


def ground_under(points: Array) -> Array:
    """The ground's height under each point: that of the lowest points nearby, allowing for a slope."""
    if not len(points):
        return np.empty(0)
    cells = ((points[:, :2] - points[:, :2].min(axis=0)) / GROUND_CELL).astype(int)
    lowest = np.full(cells.max(axis=0) + 1, UNSEEN)
    places = cells @ (lowest.shape[1], 1)
    np.minimum.at(lowest.ravel(), places, points[:, 2])
    _fill_pits(lowest)
    for _ in range(round(GROUND_REACH / GROUND_CELL)):
        lowest = np.minimum(lowest, cv2.erode(lowest, NEIGHBOURS) + np.float32(STEEPEST * GROUND_CELL))
    return lowest.ravel()[places]


def _fill_pits(lowest: Array) -> None:
    """Beams that a window or a puddle reflects end far under the plane that most cells lie in."""
    rows, columns = np.nonzero(lowest < UNSEEN)
    heights, terms = (
        lowest[rows, columns],
        np.column_stack([rows - rows.mean(), columns - columns.mean(), np.ones(len(rows))]),
    )
    above = heights - np.sort(heights)[len(heights) // 4]
    for _ in range(PLANE_STEPS):
        weighted = terms.T / (1 + (above / PLANE_WITHIN) ** 2) ** 2
        above = heights - terms @ np.linalg.solve(
            weighted @ terms + np.diag([1, 1, 1e-6]), weighted @ heights
        )
    is_pit = above < -PIT - UNEVEN * GROUND_CELL * np.hypot(terms[:, 0], terms[:, 1])
    lowest[rows[is_pit], columns[is_pit]] = (heights - above)[is_pit]
