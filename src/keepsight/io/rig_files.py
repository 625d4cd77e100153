"""A rig's calibration, and its pose in each frame."""

import re
from dataclasses import fields
from pathlib import Path
from typing import Any

import numpy as np

from keepsight.core.arrays import Array
from keepsight.core.calibration import Calibration, as_rigid
from keepsight.core.errors import InputError
from keepsight.io.columns import refuse
from keepsight.io.table import plain_name, read_table
from keepsight.io.text import read_json, read_text

FORMAT = 1
KITTI_SPELLINGS = {
    "r0rect": "rrect",
    "trvelotocam": "trvelocam",
    "trimutovelo": "trimuvelo",
    "tr": "trvelocam",
}
OXTS_WIDTH, EARTH_RADIUS = 30, 6_378_137.0


def read_rig(calibration: Any, poses: Any) -> tuple[Calibration | None, Array | None]:
    """Each may be a path or None, and the first a `Calibration` too."""
    file = None if isinstance(calibration, Calibration | None) else Path(calibration)
    for path in filter(None, (file, poses)):
        if not Path(path).is_file():
            raise InputError(f"{path}: no such file")
    return read_calibration(file) if file else calibration, read_poses(Path(poses), file) if poses else None


def read_calibration(path: Path) -> Calibration:
    """JSON with the fields of `Calibration`, or KITTI's text."""
    text = read_text(path)
    values = read_json(path) if text.lstrip().startswith("{") else None
    try:
        return _from_kitti(_kitti_entries(text)) if values is None else _from_json(values)
    except ValueError as error:
        raise InputError(f"{path}: {error}") from None


def read_poses(path: Path, calibration: Path | None = None) -> Array:
    """From the LiDAR to the world, `(N, 4, 4)`. A row is a 3x4 or 4x4 matrix, or KITTI's oxts."""
    table = read_table(path, ())
    if not len(table) or table.width not in (12, 16, OXTS_WIDTH):
        raise InputError(
            f"{path}: a row of poses must be a 3x4 or 4x4 matrix, or KITTI's {OXTS_WIDTH} values"
        )
    values = table.numbers(range(table.width))
    refuse(table, np.isnan(values.sum(axis=1)), "a value is NaN")
    if table.width == OXTS_WIDTH:
        refuse(table, np.abs(values[:, 0]) >= 90, "the latitude must be between -90 and 90")
        entries = _kitti_entries(read_text(calibration)) if calibration else {}
        imu_to_lidar = as_rigid(entries.get("trimuvelo", np.eye(4)), f"{calibration}: Tr_imu_to_velo")
        return _from_oxts(values) @ np.linalg.inv(imu_to_lidar)
    poses = np.empty((len(values), 4, 4))
    for row, each in enumerate(values):
        try:
            poses[row] = as_rigid(each, "the pose")
        except InputError:
            raise table.error(row, "the pose is not a rotation and a shift") from None
    return poses


def _from_json(values: dict[str, Any]) -> Calibration:
    names = [each.name for each in fields(Calibration)]
    if (version := values.pop("format", FORMAT)) != FORMAT:
        raise ValueError(f"this calibration has format {version!r}, and this release reads {FORMAT}")
    for name in values.keys() - set(names):
        raise ValueError(f"a calibration has no {name!r}; it has {', '.join(names)}")
    return Calibration(**values)


def _kitti_entries(text: str) -> dict[str, list[str]]:
    rows = (re.split(r"[\s:,;]+", line.strip(" \t,;")) for line in text.splitlines())
    return {KITTI_SPELLINGS.get(plain_name(name), plain_name(name)): values for name, *values in rows}


def _from_kitti(entries: dict[str, list[str]]) -> Calibration:
    if not {"p2", "trvelocam"} <= entries.keys():
        raise ValueError("a calibration must be JSON, or KITTI's text with P2 and Tr_velo_to_cam")
    turn = np.array(entries.get("rrect", np.eye(3)), float).reshape(3, 3)
    rectifying = as_rigid(np.pad(turn, [(0, 0), (0, 1)]), "R0_rect")
    return Calibration(entries["p2"], rectifying @ as_rigid(entries["trvelocam"], "Tr_velo_to_cam"))


def _from_oxts(values: Array) -> Array:
    """By Mercator's projection, at the scale of the first row and with its origin there."""
    from scipy.spatial.transform import Rotation

    latitude, longitude = np.radians(values[:, :2].T)
    scale = EARTH_RADIUS * np.cos(latitude[0])
    places = np.column_stack(
        [scale * longitude, scale * np.log(np.tan(np.pi / 4 + latitude / 2)), values[:, 2]]
    )
    poses = np.tile(np.eye(4), (len(values), 1, 1))
    poses[:, :3, :3], poses[:, :3, 3] = (
        Rotation.from_euler("xyz", values[:, 3:6]).as_matrix(),
        places - places[0],
    )
    return poses
