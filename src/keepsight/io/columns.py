"""The columns of a table of boxes: MOTChallenge's by position, or anyone's by name."""

import re
from contextlib import suppress
from typing import Any

import numpy as np

from keepsight.core.arrays import Array
from keepsight.core.errors import InputError
from keepsight.core.limits import MOST_FRAMES, MOST_IDENTITY
from keepsight.io.table import Table

SPELLINGS = {
    "frame": ("frame", "frameid", "frameindex", "frameidx", "framenumber", "frameno"),
    "id": ("id", "trackid", "trackerid", "objectid", "identity", "track"),
    "time": ("time", "times", "timestamp", "seconds"),
    "x": ("x", "x1", "xmin", "left", "bbleft", "bboxx", "bboxleft"),
    "y": ("y", "y1", "ymin", "top", "bbtop", "bboxy", "bboxtop"),
    "cx": ("cx", "xc", "xcenter", "xcentre", "centerx", "centrex"),
    "cy": ("cy", "yc", "ycenter", "ycentre", "centery", "centrey"),
    "w": ("w", "width", "bbwidth", "bboxw", "bboxwidth"),
    "h": ("h", "height", "bbheight", "bboxh", "bboxheight"),
    "x2": ("x2", "xmax", "right"),
    "y2": ("y2", "ymax", "bottom"),
    "radius": ("radius",),
    "angle": ("angle", "theta", "rotation"),
    "score": ("score", "conf", "confidence", "scores", "prob", "probability", "flag"),
    "class": ("class", "classname", "label", "name", "category", "classid", "cls", "categoryid"),
}

KNOWN_NAMES = {spelling for spellings in SPELLINGS.values() for spelling in spellings}
LAYOUTS = (
    ("x", "y", "x2", "y2"),
    ("cx", "cy", "w", "h"),
    ("x", "y", "w", "h"),
    ("x", "y", "radius"),
    ("cx", "cy", "radius"),
)
MOT_COLUMNS = {"frame": 0, "id": 1, "x": 2, "y": 3, "w": 4, "h": 5, "score": 6, "mot_class": 7}
NO_HEADER = "a file with no header must have rows of frame,id,x,y,w,h,score"


def read_boxes(table: Table, wanted: tuple[str, ...], blanks: bool = False) -> dict[str, Any]:
    """`frame` from 0, `xyxy`, any of the `wanted` columns, and the `first_frame` that the table counts from.

    MOTChallenge text counts frames from 1, and named columns from 0, except as `could_count_either_way` says.
    """
    columns = find_columns(table)
    layout = next(layout for layout in LAYOUTS if set(layout) <= columns.keys())
    names = [name for name in ("frame", *layout, *wanted) if name in columns]
    values = dict(zip(names, table.numbers([columns[name] for name in names], blanks).T, strict=True))
    first_frame = int(table.names is None or (could_count_either_way(table) and values["frame"].all()))
    found = {
        "frame": frame_numbers(table, values["frame"], first_frame),
        "xyxy": np.column_stack(_corners(values)),
    }
    return (
        found
        | {name: values[name].copy() for name in wanted if name in values}
        | {"first_frame": first_frame}
    )


def could_count_either_way(table: Table) -> bool:
    """A header with an id and no time may have been put on MOTChallenge text: then only a frame 0 tells."""
    if table.counts_from_0 or "frameindex" in (table.names or ()):
        return False
    return table.names is not None and "id" in (columns := find_columns(table)) and "time" not in columns


def _in_mot_order(names: list[str]) -> bool:
    order = list(MOT_COLUMNS)[:6]
    return len(names) >= len(order) and all(
        name in SPELLINGS[column] for name, column in zip(names, order, strict=False)
    )


def frame_numbers(table: Table, written: Array, first_frame: int) -> Array:
    frames = written - first_frame
    valid = (frames >= 0) & (frames <= MOST_FRAMES) & (frames == np.floor(frames))
    refuse(table, ~valid, f"the frame must be a whole number from {first_frame} to {MOST_FRAMES:,}")
    return frames.astype(np.int64)


def whole_identities(table: Table, ids: Array, may_be_negative: Array | bool = False) -> Array:
    is_whole = (ids == np.floor(ids)) & (np.abs(ids) < MOST_IDENTITY)
    refuse(table, ~is_whole, f"the identity must be a whole number under {MOST_IDENTITY:.0e}")
    cause = "the identity is negative: these are detections, not tracks; run keepsight track first"
    refuse(table, (ids < 0) & np.logical_not(may_be_negative), cause)
    return ids.astype(np.int64)


def check_times(table: Table, times: Array, order: Array) -> None:
    """`order` sorts the rows by frame."""
    times = times[order]
    for row in order[~np.isfinite(times) | (times < np.maximum.accumulate(times))]:
        raise table.error(int(row), "the time must be finite, and not go back")


def refuse(table: Table, faulty: Array, cause: str) -> None:
    if faulty.any():
        raise table.error(int(faulty.argmax()), cause)


def find_columns(table: Table) -> dict[str, int]:
    names = table.names
    if names is None:
        if len(table) and table.width < 6:
            raise table.error(0, NO_HEADER)
        for row, identity in enumerate(table.texts(1, limit=100) if len(table) else ()):
            if re.fullmatch(r"-?\d+[.,]0*[1-9]\d*", identity):  # a coordinate: the columns are other ones
                raise table.error(row, NO_HEADER)
        return {name: place for name, place in MOT_COLUMNS.items() if place < max(table.width, 6)}
    if _in_mot_order(names):
        names = [
            *names[:6],
            *("" if name in ("x", "y") else name for name in names[6:]),
        ]  # a place in the world
    columns = {}
    for column, spellings in SPELLINGS.items():
        present = [name for name in spellings if name in names]
        if present and names.count(present[0]) > 1:
            raise InputError(f"{table.origin}: the header has the column {present[0]} twice")
        if present:
            columns[column] = names.index(present[0])
    if "frame" not in columns or not any(set(layout) <= columns.keys() for layout in LAYOUTS):
        raise InputError(
            f"{table.origin}: the header needs frame, and x,y,w,h or x1,y1,x2,y2 or cx,cy,w,h or x,y,radius; "
            f"it has {', '.join(names)}"
        )
    if _in_mot_order(names) and len(names) == 9 and names[8].startswith("vis"):  # MOT17's truth
        columns.pop("class", None)
        columns |= {name: MOT_COLUMNS[name] for name in ("score", "mot_class")}
    return columns


def _corners(values: dict[str, Array]) -> tuple[Array, Array, Array, Array]:
    if "x2" in values:
        return values["x"], values["y"], values["x2"], values["y2"]
    with np.errstate(invalid="ignore", over="ignore"):
        if "radius" in values:
            x, y, radius = (
                values.get("x", values.get("cx")),
                values.get("y", values.get("cy")),
                values["radius"],
            )
            return x - radius, y - radius, x + radius, y + radius
        width, height = values["w"], values["h"]
        x = values["cx"] - width / 2 if "cx" in values else values["x"]
        y = values["cy"] - height / 2 if "cy" in values else values["y"]
        return x, y, x + width, y + height


def read_classes(table: Table) -> tuple[Array, list[str] | None]:
    """A number for each row's class, and the names of the numbers if the table gave names."""
    column = find_columns(table).get("class")
    if column is None:
        return np.zeros(len(table)), None
    with suppress(InputError):
        numbers = table.numbers([column])[:, 0]
        if not np.isnan(numbers).any() or all(table.texts(column)):  # an empty cell is a class with no name
            return numbers, None
    return table.categories(column)
