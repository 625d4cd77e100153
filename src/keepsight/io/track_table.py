"""Tracks of many objects, true or found: MOTChallenge, named columns, KITTI or MOTS."""

from dataclasses import dataclass, field, replace
from typing import Any, Literal, NamedTuple, Self

import numpy as np

from keepsight.core.arrays import Array
from keepsight.core.limits import MOST_VALUE
from keepsight.io.columns import (
    could_count_either_way,
    find_columns,
    frame_numbers,
    read_boxes,
    read_classes,
    refuse,
    whole_identities,
)
from keepsight.io.kitti import from_kitti
from keepsight.io.table import Table

Kind = Literal["boxes", "kitti", "mots"]

KITTI_WIDTHS, MOTS_WIDTH = (17, 18), 6
KITTI_NO_3D = -1000
MOTS_CLASSES = {1: "car", 2: "pedestrian", 10: "dontcare"}


class Numbering(NamedTuple):
    first_frame: int  # in the table as it was written
    is_guess: bool


@dataclass
class TrackTable:
    """Columns, sorted by frame. Frames count from 0."""

    kind: Kind
    frames: Array
    ids: Array
    xyxy: Array
    scores: Array  # in MOTChallenge truth, the flag that says whether a row counts
    classes: Array  # numbers, or names in lower case
    has_classes: bool = True
    extras: dict[str, Array] = field(default_factory=dict)  # box3d, mask, mot_class, occlusion, truncation
    numbering: Numbering = Numbering(0, is_guess=False)  # noqa: RUF009

    def __len__(self) -> int:
        return len(self.frames)

    def __getitem__(self, rows: Array) -> Self:
        if rows.dtype == bool and rows.all():
            return self
        columns = {name: getattr(self, name)[rows] for name in ("frames", "ids", "xyxy", "scores", "classes")}
        return replace(self, **columns, extras={name: each[rows] for name, each in self.extras.items()})


def kind_of(table: Table) -> Kind:
    if table.names is None and len(table):
        if table.width in KITTI_WIDTHS and table.texts(2, limit=1)[0][:1].isalpha():
            return "kitti"
        if (
            table.width == MOTS_WIDTH
            and not table.texts(5, limit=1)[0].replace(".", "").replace(",", "").isdigit()
        ):
            return "mots"
    return "boxes"


def read_track_table(table: Table) -> TrackTable:
    kind = kind_of(table)
    tracks = _kitti(table) if kind == "kitti" else _mots(table) if kind == "mots" else _boxes(table)
    present: Any = (
        ~np.isnan(tracks.xyxy).all(axis=1) if table.names else np.ones(len(tracks), bool)
    )  # else lost
    numbers = np.abs(tracks.xyxy).max(axis=1, initial=0) + np.abs(tracks.scores)
    refuse(
        table,
        present & ~(numbers <= MOST_VALUE),
        f"a value is missing, NaN, infinite or over {MOST_VALUE:.0e}",
    )
    tracks.xyxy[:, 2:] = np.maximum(tracks.xyxy[:, 2:], tracks.xyxy[:, :2])  # inside out: it overlaps nothing
    is_region = tracks.classes == "dontcare" if kind != "boxes" else np.zeros(len(tracks), bool)
    if kind == "kitti":
        present &= is_region | ~(tracks.ids < 0)  # KITTI's own mark for a row to leave out
    tracks.ids = whole_identities(table, tracks.ids, may_be_negative=is_region | ~present)
    classes = tracks.classes if tracks.has_classes else None
    refuse_repeats(table, tracks.frames, tracks.ids, classes, np.flatnonzero(present & ~is_region))
    tracks = tracks[present]
    return tracks if (np.diff(tracks.frames) >= 0).all() else tracks[np.argsort(tracks.frames, kind="stable")]


def refuse_repeats(
    table: Table, frames: Array, ids: Array, classes: Array | None = None, rows: Array | None = None
) -> Array:
    """Of some rows, or of all. It gives them in order of frame and then of identity."""
    rows = np.arange(len(ids)) if rows is None else rows
    # Complex numbers sort by both parts, and a stable sort is quick on rows that are nearly in order.
    keys = frames[rows] + 1j * ids[rows]
    order = np.argsort(keys, kind="stable")
    repeated = np.diff(keys[order]) == 0
    if classes is not None and repeated.any():  # each class may be numbered on its own
        order = np.lexsort((classes[rows], keys))
        repeated = (np.diff(keys[order]) == 0) & (classes[rows[order[1:]]] == classes[rows[order[:-1]]])
    for row in rows[order[1:][repeated]]:
        raise table.error(int(row), f"identity {ids[row]} is in this frame twice")
    return rows[order]


def _boxes(table: Table) -> TrackTable:
    values = read_boxes(table, ("id", "score", "mot_class"), blanks=bool(table.names))
    if "id" not in values:
        raise table.error(0, "tracks need an id column")
    classes, names = read_classes(table)
    has_classes = any(names) if names else "class" in find_columns(table) and not np.isnan(classes).all()
    if names:
        classes = np.array([name.casefold() for name in names])[classes]
    elif has_classes:
        numbers, places = np.unique(classes, return_inverse=True)
        classes = np.char.mod("%g", numbers)[places]
    scores = np.nan_to_num(values.get("score", np.ones(len(table))), nan=1.0, posinf=np.inf)
    extras = {"mot_class": values["mot_class"]} if "mot_class" in values else {}
    numbering = Numbering(values["first_frame"], could_count_either_way(table))
    return TrackTable(
        "boxes",
        values["frame"],
        values["id"],
        values["xyxy"],
        scores,
        classes,
        has_classes,
        extras,
        numbering,
    )


def _kitti(table: Table) -> TrackTable:
    values = table.numbers([0, 1, *range(3, table.width)])
    refuse(table, ~np.isfinite(np.abs(values[:, 9:16]).max(axis=1)), "a value is NaN or infinite")
    box3d = from_kitti(values[:, 9:16])
    box3d[(values[:, 12] == KITTI_NO_3D) | (box3d[:, 3:6] <= 0).any(axis=1)] = np.nan
    extras = {"truncation": np.trunc(values[:, 2]), "occlusion": np.trunc(values[:, 3]), "box3d": box3d}
    scores = values[:, 16] if table.width == KITTI_WIDTHS[1] else np.ones(len(table))
    places, names = table.categories(2)
    classes = np.char.lower(names)[places]
    return TrackTable(
        "kitti",
        frame_numbers(table, values[:, 0], 0),
        values[:, 1],
        values[:, 5:9],
        scores,
        classes,
        extras=extras,
    )


def _mots(table: Table) -> TrackTable:
    from pycocotools import mask as run_lengths

    frames, ids, numbers, heights, widths = table.numbers(range(5)).T
    refuse(table, ~np.isin(numbers, list(MOTS_CLASSES)), "the class must be 1 (car), 2 (pedestrian) or 10")
    refuse(table, np.isnan(heights + widths), "the mask's size is NaN")
    masks = np.empty(len(table), object)
    for row, (height, width, counts) in enumerate(zip(heights, widths, table.texts(5), strict=True)):
        # pycocotools would read past its arrays.
        if not (height >= 1 and _run_total(counts) == int(height) * int(width) < 2**31):
            raise table.error(row, "the mask's runs do not add up to its height times its width")
        masks[row] = {"size": [int(height), int(width)], "counts": counts.encode()}
    xyxy = run_lengths.toBbox(masks.tolist())
    xyxy[:, 2:] += xyxy[:, :2]
    classes = np.array([MOTS_CLASSES[int(number)] for number in numbers])
    return TrackTable(
        "mots",
        frame_numbers(table, frames, 0),
        ids,
        xyxy,
        np.ones(len(table)),
        classes,
        extras={"mask": masks},
    )


def _run_total(counts: str) -> int:
    """The pixels in a COCO run-length string: 5 bits a character, each run added to the last but one."""
    runs: list[int] = []
    value = shift = 0
    for code in counts.encode():
        value, shift = value | ((code - 48) & 0x1F) << shift, shift + 5
        if not (code - 48) & 0x20:
            value -= (1 << shift) * bool((code - 48) & 0x10)
            runs.append(value + (runs[-2] if len(runs) > 2 else 0))
            value = shift = 0
    return sum(runs) if runs and not shift and min(runs) >= 0 else -1
