"""A file of detections: MOTChallenge text, a CSV with named columns, or any of the 3D formats."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from keepsight.core.arrays import Array
from keepsight.core.boxes3d import BOX, VELOCITY, XYXY
from keepsight.core.detections import CLASS, SCORE, Detections, first_fault
from keepsight.core.errors import InputError
from keepsight.core.log import COLUMNS_3D
from keepsight.io.any_table import open_table
from keepsight.io.columns import (
    KNOWN_NAMES,
    NO_HEADER,
    check_times,
    find_columns,
    read_boxes,
    read_classes,
    refuse,
)
from keepsight.io.detection_file3d import NAMES_3D, Solids, is_3d, read_nuscenes_solids, read_solids
from keepsight.io.nuscenes import Samples
from keepsight.io.sequence_info import sequence_info
from keepsight.io.table import Table

LIDAR_FPS = 10.0


@dataclass
class DetectionFile:
    """Rows of `x1, y1, x2, y2, score, class`, sorted by frame."""

    path: Path
    frames: Array
    rows: Array
    times: Array | None  # of each row
    class_names: list[str] | None  # by class number, where the file names its classes
    has_classes: bool
    fps: float | None  # from the seqinfo.ini of a MOTChallenge sequence
    ids: Array | None  # where they were asked for, and the file is a tracker's output
    cxcywha: Array | None
    solids: Array | None = None  # 3D detections, with the columns of `core.boxes3d`
    samples: Samples | None = None  # of nuScenes

    def in_frame(self, number: int) -> Array | Detections:
        span = self._span(number)
        rows = self.rows[span]
        if self.solids is not None:
            return Detections(
                rows[:, :4],
                box3d=self.solids[span, :BOX],
                scores=rows[:, SCORE],
                classes=rows[:, CLASS],
                velocities=self.solids[span, VELOCITY:XYXY],
            )
        if self.cxcywha is None:
            return rows
        return Detections(cxcywha=self.cxcywha[span], scores=rows[:, SCORE], classes=rows[:, CLASS])

    def ids_in_frame(self, number: int) -> Array | None:
        return None if self.ids is None else self.ids[self._span(number)]

    def _span(self, number: int) -> slice:
        return slice(self.frames.searchsorted(number), self.frames.searchsorted(number + 1))

    def label(self, class_id: int) -> int | str | None:
        if self.class_names:
            return self.class_names[class_id]
        return class_id if self.has_classes else None


def read_detections(
    path: Path,
    with_ids: bool = False,
    lidar_to_camera: Array | None = None,
    samples: Path | None = None,
    in_image: bool = False,
) -> DetectionFile:
    """KITTI's boxes come in the LiDAR's axes if those are known. `samples` is nuScenes' sample.json."""
    if path.suffix.lower() == ".json":
        return _of_solids(path, read_nuscenes_solids(path, samples))
    table = open_table(path, "", KNOWN_NAMES | NAMES_3D)
    if is_3d(table) and not (in_image and COLUMNS_3D[0] in (table.names or ())):
        return _of_solids(path, read_solids(table, lidar_to_camera, in_image and not table.names))
    if len(table) and table.names is None and "score" not in find_columns(table):
        raise table.error(0, NO_HEADER)
    values, (classes, class_names) = read_boxes(table, ("score", "time", "angle")), read_classes(table)
    rows = np.column_stack([values["xyxy"], values.get("score", np.ones(len(table))), classes])
    if fault := first_fault(rows):
        raise table.error(*fault)
    oriented = _oriented(table, values) if "angle" in values and "cx" in find_columns(table) else None

    order = np.argsort(values["frame"], kind="stable")
    times = values["time"][order] if "time" in values else None
    if times is not None:
        check_times(table, values["time"], order)
    has_classes = "class" in find_columns(table)
    folder, frames = sequence_folder(path), values["frame"][order]
    fps = sequence_info(folder, "frameRate") if folder else None
    ids = _identities(table, frames, order) if with_ids else None
    return DetectionFile(
        path,
        frames,
        rows[order],
        times,
        class_names,
        has_classes,
        fps,
        ids,
        None if oriented is None else oriented[order],
    )


def _of_solids(path: Path, solids: Solids) -> DetectionFile:
    order = np.argsort(solids.frames, kind="stable")
    table, names, times = (
        solids.rows[order],
        solids.class_names,
        None if solids.times is None else solids.times[order],
    )
    rows = np.column_stack([table[:, XYXY:], table[:, BOX:VELOCITY]])
    fps = LIDAR_FPS if times is None else None
    return DetectionFile(
        path,
        solids.frames[order],
        rows,
        times,
        names,
        bool(names),
        fps,
        None,
        None,
        None if solids.in_image else table,
        solids.samples,
    )


def _oriented(table: Table, values: dict[str, Array]) -> Array:
    xyxy, angles = values["xyxy"], values["angle"]
    refuse(table, ~(np.abs(angles) <= 2 * np.pi + 0.01), "the angle must be a number of radians, not degrees")
    return np.column_stack([(xyxy[:, :2] + xyxy[:, 2:]) / 2, xyxy[:, 2:] - xyxy[:, :2], angles])


def sequence_folder(path: Path) -> Path | None:
    """The MOTChallenge sequence that a detection file belongs to."""
    return path.absolute().parents[1] if path.absolute().parent.name == "det" else None


def _identities(table: Table, frames: Array, order: Array) -> Array | None:
    """Detectors fill the column with -1, a constant or a count. Identities recur, but not in one frame."""
    column = find_columns(table).get("id")
    if column is None or not len(table):
        return None
    try:
        ids = table.numbers([column])[order, 0]
    except InputError:
        names, ids = np.unique(table.texts(column), return_inverse=True)
        ids = np.where(names[ids] == "", -1, ids)[order]
    given = ids >= 0
    names, numbers = np.unique(ids[given], return_inverse=True)
    if len(names) == len(numbers) or len(np.unique(frames[given] * len(names) + numbers)) < len(numbers):
        return None
    ids = np.full(len(ids), -1)
    ids[given] = numbers
    return ids
