"""One target's box in each frame: a bare row a frame, as the benchmarks have it, or `follow`'s output."""

from typing import NamedTuple

import numpy as np

from keepsight.core.arrays import Array, to_xywh
from keepsight.core.errors import InputError
from keepsight.io.columns import find_columns, read_boxes
from keepsight.io.table import Table

BARE_HEADERS = (["x", "y", "w", "h"], ["x", "y", "width", "height"], ["left", "top", "width", "height"])
BOX, POLYGON = 4, 8


class Trajectory(NamedTuple):
    xywh: Array  # NaN where the target is absent, or lost
    scores: Array
    is_bare: bool  # a bare file counts pixels as its benchmark does; ours count from 0

    @property
    def given(self) -> Array:
        return has_area(self.xywh)

    def held(self) -> Array:
        """The boxes by OTB's rule: where a tracker gives none, its last one stands."""
        return self.xywh[np.maximum.accumulate(np.where(self.given, np.arange(len(self.xywh)), 0))]


def has_area(xywh: Array) -> Array:
    return (xywh[:, 2] > 0) & (xywh[:, 3] > 0)


def is_trajectory(table: Table) -> bool:
    if table.names is None:
        return table.width == BOX
    return table.names in BARE_HEADERS or "id" not in find_columns(table)


def read_trajectory(table: Table) -> Trajectory:
    if table.names is not None and table.names not in BARE_HEADERS:
        return _followed(table)
    if len(table) and table.width not in (BOX, POLYGON):
        raise table.error(0, "one target needs rows of x,y,w,h, or of four corners, or follow's CSV")
    xywh = table.numbers(range(max(table.width, BOX)))
    if table.width == POLYGON:
        corners = xywh.reshape(-1, 4, 2)
        xywh = np.hstack([corners.min(axis=1), np.ptp(corners, axis=1)])
    xywh[np.isnan(xywh).any(axis=1)] = np.nan
    return Trajectory(xywh, np.ones(len(xywh)), is_bare=True)


def _followed(table: Table) -> Trajectory:
    values = read_boxes(table, ("id", "score"), blanks=True)
    if "id" in values and len(np.unique(values["id"])) > 1:
        raise InputError(f"{table.origin}: it has several identities, and the truth has one target")
    order = np.argsort(values["frame"], kind="stable")
    for place in np.flatnonzero(np.diff(values["frame"][order]) != 1):
        raise table.error(int(order[place + 1]), "the frame before this is missing, or this one is repeated")
    xyxy = values["xyxy"][order]
    scores = np.nan_to_num(values.get("score", np.ones(len(xyxy))))[order]
    return Trajectory(to_xywh(xyxy), scores, is_bare=False)
