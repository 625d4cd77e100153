"""KITTI's 3D boxes: `height, width, length, x, y, z, rotation_y`, placed by their floor, in camera axes."""

import math

import numpy as np

from keepsight.core.arrays import Array
from keepsight.core.calibration import AHEAD_TO_CAMERA


def from_kitti(values: Array, lidar_to_camera: Array | None = None) -> Array:
    """As `box3d` in the LiDAR's axes or, with no calibration, around the camera with x ahead and z up."""
    to_camera = AHEAD_TO_CAMERA if lidar_to_camera is None else lidar_to_camera
    height, width, length, right, down, ahead, turn = values.T
    centres = np.linalg.solve(to_camera, [right, down - height / 2, ahead, np.ones(len(values))])[:3]
    return np.column_stack([*centres, length, width, height, _other_angle(turn, to_camera)])


def to_kitti(box3d: Array, lidar_to_camera: Array | None = None) -> Array:
    to_camera = AHEAD_TO_CAMERA if lidar_to_camera is None else lidar_to_camera
    *centres, length, width, height, yaw = box3d.T
    right, down, ahead, _ = to_camera @ [*centres, np.ones(len(box3d))]
    return np.column_stack(
        [height, width, length, right, down + height / 2, ahead, _other_angle(yaw, to_camera)]
    )


def _other_angle(angle: Array, to_camera: Array) -> Array:
    """The two kinds of angle turn opposite ways, so one function converts either to the other."""
    cameras_yaw = math.atan2(to_camera[2, 1], to_camera[2, 0])
    return (cameras_yaw - angle + np.pi / 2) % (2 * np.pi) - np.pi
