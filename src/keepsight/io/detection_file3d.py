"""3D detections: KITTI's text, the lists that AB3DMOT published, named columns, or nuScenes' JSON."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from keepsight.core import boxes3d
from keepsight.core.arrays import Array
from keepsight.core.boxes3d import BOX, CLASS, LENGTH, SCORE, VELOCITY, XYXY
from keepsight.core.detections import first_fault
from keepsight.core.errors import InputError
from keepsight.core.log import COLUMNS_3D
from keepsight.io.columns import SPELLINGS, check_times, frame_numbers
from keepsight.io.kitti import from_kitti
from keepsight.io.nuscenes import Samples, read_nuscenes
from keepsight.io.table import Table, numbered_texts
from keepsight.io.track_table import KITTI_WIDTHS, kind_of

LIST_WIDTH, LIST_CLASSES = 15, {1: "Pedestrian", 2: "Car", 3: "Cyclist"}
PLAIN_NAMES = (("x",), ("y",), ("z",), ("length", "l"), ("width", "w"), ("height", "h"), ("yaw", "heading"))
NAMES_3D = {*COLUMNS_3D, *(name for names in PLAIN_NAMES for name in names)}


class Solids(NamedTuple):
    frames: Array
    rows: Array  # with the columns of `core.boxes3d`
    class_names: list[str] | None
    times: Array | None = None
    samples: Samples | None = None
    in_image: bool = False


def is_3d(table: Table) -> bool:
    if table.names is not None:
        return _box_columns(table) is not None
    if table.width == LIST_WIDTH and len(table):
        return table.texts(1, limit=1)[0].partition(".")[0] in map(str, LIST_CLASSES)
    return kind_of(table) == "kitti"


def read_solids(table: Table, lidar_to_camera: Array | None, in_image: bool) -> Solids:
    """`in_image` wants only the image boxes, which is all that KITTI's 2D results have."""
    rows, times = np.full((len(table), boxes3d.COLUMNS), np.nan), None
    rows[:, SCORE], rows[:, CLASS], is_object = 1, 0, np.ones(len(table), bool)
    if table.names is not None:
        frames, names, times = _fill_by_names(table, table.names, rows)
    elif table.width == LIST_WIDTH:
        frames, names = _fill_from_list(table, lidar_to_camera, rows)
    else:
        frames, names, is_object = _fill_from_kitti(table, lidar_to_camera, rows)
        in_image |= bool((rows[:, LENGTH] <= 0).all())
    # A box that was cut to the image has no area if its object is out of view.
    is_outside = (rows[:, XYXY + 2 :] <= rows[:, XYXY : XYXY + 2]).any(axis=1)
    is_object &= ~(is_outside & in_image)
    flat = np.column_stack([rows[:, XYXY:], rows[:, SCORE:VELOCITY]])
    if fault := first_fault(flat[is_object]) if in_image else boxes3d.first_fault(rows[is_object]):
        raise table.error(int(np.flatnonzero(is_object)[fault[0]]), fault[1])
    rows[is_outside, XYXY:] = np.nan
    if times is not None:
        check_times(table, times, np.argsort(frames, kind="stable"))
    return Solids(
        frame_numbers(table, frames, 0)[is_object], rows[is_object], names, times, in_image=in_image
    )


def _fill_by_names(
    table: Table, header: list[str], rows: Array
) -> tuple[Array, list[str] | None, Array | None]:
    """Returns the frames, the names of the classes, and the times."""
    column = {key: _place(header, each) for key, each in SPELLINGS.items()}
    if column["frame"] < 0:
        raise InputError(f"{table.origin}: the header needs a column frame")
    frames, names = table.numbers([column["frame"]])[:, 0], None
    rows[:, :BOX] = table.numbers(_box_columns(table) or ())
    if column["score"] >= 0:
        rows[:, SCORE] = table.numbers([column["score"]])[:, 0]
    if column["class"] >= 0:
        rows[:, CLASS], names = table.categories(column["class"])
    if {"vx", "vy"} <= set(header):
        rows[:, VELOCITY:XYXY] = table.numbers([header.index("vx"), header.index("vy")], blanks=True)
    return frames, names, table.numbers([column["time"]])[:, 0] if column["time"] >= 0 else None


def _fill_from_list(
    table: Table, lidar_to_camera: Array | None, rows: Array
) -> tuple[Array, list[str] | None]:
    values = table.numbers(range(LIST_WIDTH))
    rows[:, XYXY:], rows[:, SCORE] = values[:, 2:6], values[:, 6]
    rows[:, :BOX] = from_kitti(values[:, 7:14], lidar_to_camera)
    rows[:, CLASS], names = numbered_texts([LIST_CLASSES.get(each, "Misc") for each in values[:, 1].tolist()])
    return values[:, 0], names


def _fill_from_kitti(
    table: Table, lidar_to_camera: Array | None, rows: Array
) -> tuple[Array, list[str] | None, Array]:
    """Also returns which rows are objects."""
    values, texts = table.numbers([0, *range(6, table.width)]), table.texts(2)
    rows[:, XYXY:], rows[:, :BOX] = values[:, 1:5], from_kitti(values[:, 5:12], lidar_to_camera)
    rows[:, SCORE] = values[:, 12] if table.width == KITTI_WIDTHS[1] else 1
    rows[:, CLASS], names = numbered_texts(texts)
    return values[:, 0], names, np.char.lower(texts) != "dontcare"


def read_nuscenes_solids(path: Path, samples_path: Path | None) -> Solids:
    samples, labels, values = read_nuscenes(path, samples_path)
    rows, frames = (
        np.full((len(values), boxes3d.COLUMNS), np.nan),
        np.array([frame for frame, _ in labels], np.int64),
    )
    rows[:, :CLASS], rows[:, VELOCITY:XYXY] = values[:, :CLASS], values[:, CLASS:]
    rows[:, CLASS], names = numbered_texts([name for _, name in labels])
    if fault := boxes3d.first_fault(rows):
        raise InputError(f"{path}, sample {samples.tokens[frames[fault[0]]]}: {fault[1]}")
    return Solids(frames, rows, names, samples.times[frames], samples)


def _box_columns(table: Table) -> list[int] | None:
    """Beside an image box, the columns are named as Keepsight writes them."""
    for spellings in ([(each,) for each in COLUMNS_3D], PLAIN_NAMES):
        columns = [_place(table.names or [], each) for each in spellings]
        if min(columns) >= 0:
            return columns
    return None


def _place(header: list[str], spellings: tuple[str, ...]) -> int:
    return next((header.index(name) for name in spellings if name in header), -1)
