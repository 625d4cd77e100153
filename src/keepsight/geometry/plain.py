"""One box as a NumPy array, outside kernels."""

import numpy as np

from keepsight.core.arrays import Array


def centre_of(xyxy: Array) -> Array:
    return (xyxy[:2] + xyxy[2:4]) / 2


def size_of(xyxy: Array) -> Array:
    return xyxy[2:4] - xyxy[:2]


def xyxy_of(xywh: Array) -> Array:
    return np.concatenate([xywh[:2], xywh[:2] + xywh[2:]])


def xywh_around(centre: Array, size: Array) -> Array:
    return np.concatenate([centre - size / 2, size])


def warped(warps: Array, xyxy: Array) -> Array:
    """Boxes moved and scaled by one affine warp, or by one each. They stay upright."""
    turns, low, high = warps[..., :2, :2], xyxy[..., :2], xyxy[..., 2:]
    centres = np.einsum("...ij,...j->...i", turns, (low + high) / 2) + warps[..., :2, 2]
    halves = (high - low) / 2 * np.sqrt(np.abs(np.linalg.det(turns)))[..., None]
    return np.concatenate([centres - halves, centres + halves], -1)
