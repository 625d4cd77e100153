"""The columns of a table of 3D detections, and their checks."""

import numpy as np

from keepsight.core.arrays import Array
from keepsight.core.errors import InputError
from keepsight.core.limits import MOST_VALUE

X, Y, Z, LENGTH, WIDTH, HEIGHT, YAW, SCORE, CLASS = range(9)
BOX = 7  # columns
VELOCITY, XYXY, COLUMNS = 9, 11, 15  # these are NaN where a detector gives none

FAULTS = (
    f"a value is NaN, infinite or over {MOST_VALUE:.0e}",
    "the length, width and height must be above 0",
    "the class is not a whole number",
)


def first_fault(rows: Array) -> tuple[int, str] | None:
    """The first unusable row, and what is wrong with it."""
    classes = rows[:, CLASS : CLASS + 1]
    faults = (
        ~(np.abs(rows[:, : CLASS + 1]) <= MOST_VALUE),
        rows[:, LENGTH:YAW] <= 0,
        np.floor(classes) != classes,
    )
    found = np.argwhere(np.column_stack([each.any(axis=1) for each in faults]))
    return (int(found[0, 0]), FAULTS[found[0, 1]]) if len(found) else None


def check_rows(rows: Array) -> None:
    if fault := first_fault(rows):
        values = ", ".join(f"{value:g}" for value in rows[fault[0], : CLASS + 1])
        raise InputError(
            f"detection row {fault[0]}: {fault[1]} (x, y, z, length, width, height, yaw, ... = {values})"
        )
