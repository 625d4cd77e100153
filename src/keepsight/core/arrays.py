"""Array types, and the conversion of what users pass."""

import math
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from keepsight.core.errors import InputError

Array: TypeAlias = NDArray[Any]
Record: TypeAlias = Any  # one element of a structured array; inside a kernel its fields are attributes


def as_numbers(value: ArrayLike, name: str) -> Array:
    """`value` as a contiguous float64 array."""
    try:
        return np.ascontiguousarray(value, dtype=np.float64)
    except (TypeError, ValueError, OverflowError) as error:
        raise InputError(f"{name} must be numbers: {error}") from None


def as_rows(value: ArrayLike, name: str, *widths: int) -> Array:
    """`value` as a table with one of the given widths. Anything empty is a table of no rows."""
    rows = as_numbers(value, name)
    if len(rows) == 0:
        return np.empty((0, widths[0]))
    if rows.ndim != 2 or rows.shape[1] not in widths:
        wanted = " or ".join(f"(N, {width})" for width in widths)
        raise InputError(f"{name} must have the shape {wanted}, not {rows.shape}")
    return rows


def to_xywh(xyxy: Array) -> Array:
    return np.hstack([xyxy[:, :2], xyxy[:, 2:] - xyxy[:, :2]])


def as_warp(camera: ArrayLike) -> Array:
    warp = as_numbers(camera, "camera")
    if warp.shape != (2, 3):
        raise InputError(f"camera must be a 2x3 warp, not of shape {warp.shape}")
    (a, b, x), (c, d, y) = warp.tolist()
    if not (math.isfinite(a + b + c + d + x + y) and a * d > b * c):
        raise InputError(f"camera must be finite, and neither flatten nor mirror the image: {warp.tolist()}")
    return warp


def sigmoid(logits: Array) -> Array:
    return 0.5 + 0.5 * np.tanh(logits / 2)  # which cannot overflow
