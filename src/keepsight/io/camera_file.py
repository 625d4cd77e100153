"""A camera's motion: rows of `frame a11 a12 tx a21 a22 ty`, each the warp from the frame before."""

from pathlib import Path

from keepsight.core.arrays import Array, as_warp
from keepsight.core.errors import InputError
from keepsight.io.columns import frame_numbers
from keepsight.io.table import read_table

COLUMNS = ("frame", "a11", "a12", "tx", "a21", "a22", "ty")


def read_warps(path: Path) -> dict[int, Array]:
    """By frame, from 0."""
    table = read_table(path, (*COLUMNS, "index"))
    names = ["frame" if name == "index" else name for name in table.names or COLUMNS]
    if (
        not len(table)
        or not set(COLUMNS) <= set(names)
        or (table.names is None and table.width != len(COLUMNS))
    ):
        raise InputError(f"{path}: a camera file needs rows of {' '.join(COLUMNS)}")
    values, warps = table.numbers([names.index(name) for name in COLUMNS]), {}
    for row, frame in enumerate(frame_numbers(table, values[:, 0], 0).tolist()):
        if frame in warps:
            raise table.error(row, f"frame {frame} has two warps")
        try:
            warps[frame] = as_warp(values[row, 1:].reshape(2, 3))
        except InputError as error:
            raise table.error(row, str(error)) from None
    return warps
