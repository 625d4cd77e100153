"""How the sensors of a rig lie to each other."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from keepsight.core.arrays import Array, as_numbers
from keepsight.core.errors import InputError
from keepsight.core.limits import MOST_VALUE

RIGID_WITHIN = 0.02  # calibration files round their rotations
WORST_CONDITION = 1e10
# From the axes of a 3D box (ahead, left, up) to a camera's (right, down, ahead).
AHEAD_TO_CAMERA = np.array([[0, -1, 0, 0], [0, 0, -1, 0], [1, 0, 0, 0], [0, 0, 0, 1.0]])


@dataclass(frozen=True, eq=False)
class Calibration:
    """Every field is optional, and is checked on construction.

    `intrinsics` is the colour camera's 3x3 matrix, or its 3x4 projection. `lidar_to_camera` is a rigid 3x4 or
    4x4 transform into that camera's axes: x right, y down, z ahead. The two homographies take a pixel
    of their sensor to the colour image. Without `depth_unit`, integers are millimetres and floats metres.
    """

    intrinsics: Any = None
    lidar_to_camera: Any = None
    thermal_to_rgb: Any = None
    depth_to_rgb: Any = None
    depth_unit: float | None = None

    def __post_init__(self) -> None:
        checks = {
            "intrinsics": _as_projection,
            "lidar_to_camera": as_rigid,
            "thermal_to_rgb": _as_homography,
            "depth_to_rgb": _as_homography,
            "depth_unit": _as_unit,
        }
        for name, check in checks.items():
            if (value := getattr(self, name)) is not None:
                object.__setattr__(self, name, check(value, f"the calibration's {name}"))

    @property
    def lidar_to_pixels(self) -> Array | None:
        """A 3x4 projection."""
        is_known = self.intrinsics is not None and self.lidar_to_camera is not None
        return self.intrinsics @ self.lidar_to_camera if is_known else None


def as_rigid(value: Any, name: str) -> Array:
    """A rotation and a shift, as a 4x4 matrix."""
    matrix = _as_matrix(value, name, (3, 4), (4, 4))
    # In plain Python, which is quicker on so few numbers: a tracker checks a pose in every frame.
    (a, b, c, _), (d, e, f, _), (g, h, i, _), *last = rows = matrix.tolist()
    determinant = a * (e * i - f * h) - b * (d * i - f * g) + c * (d * h - e * g)
    # With a volume of 1, the axes are this short together only if they are square to each other.
    is_turn = abs(determinant - 1) + abs(math.hypot(a, b, c, d, e, f, g, h, i) ** 2 - 3) < RIGID_WITHIN
    if not (is_turn and last in ([], [[0, 0, 0, 1]])):
        raise InputError(f"{name} must be a rotation, with a shift in its last column, not {matrix.tolist()}")
    return matrix if last else np.array([*rows, [0, 0, 0, 1]])


def _as_matrix(value: Any, name: str, *shapes: tuple[int, int]) -> Array:
    matrix = as_numbers(value, name)
    for shape in shapes:
        if matrix.shape in (shape, (shape[0] * shape[1],)) and np.abs(matrix).max() <= MOST_VALUE:
            return matrix.reshape(shape).copy()
    wanted = " or ".join(f"{rows}x{columns}" for rows, columns in shapes)
    raise InputError(f"{name} must be a finite {wanted} matrix, not {matrix.tolist()}")


def _as_projection(value: Any, name: str) -> Array:
    matrix = _as_matrix(value, name, (3, 3), (3, 4))
    if not (matrix[0, 0] > 0 and matrix[1, 1] > 0 and np.allclose(matrix[2, :3], [0, 0, 1])):
        raise InputError(f"{name} must be [[fx, 0, cx], [0, fy, cy], [0, 0, 1]], not {matrix.tolist()}")
    return np.hstack([matrix, np.zeros((3, 4 - matrix.shape[1]))])


def _as_homography(value: Any, name: str) -> Array:
    matrix = _as_matrix(value, name, (3, 3), (2, 3))
    matrix = np.vstack([matrix, [0, 0, 1]])[:3]
    if not np.linalg.cond(matrix) < WORST_CONDITION:
        raise InputError(f"{name} cannot be inverted: {matrix.tolist()}")
    return matrix


def _as_unit(value: Any, name: str) -> float:
    unit = as_numbers(value, name)
    if unit.size != 1 or not 0 < unit.item() < np.inf:
        raise InputError(f"{name} must be a positive number of metres, not {value!r}")
    return unit.item()
