"""Checking what the user points at."""

from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import ArrayLike

from keepsight.core.arrays import Array, as_numbers, as_rows
from keepsight.core.errors import InputError

MIN_SIDE = 0.5  # pixels. Anything smaller was given as a share of the frame, or by mistake
MAX_FRAMES_ACROSS = 10
MIN_METRES, MAX_METRES = 0.05, 50


class Prompt(NamedTuple):
    xywh: Array
    mask: Array | None = None


def checked_mask(value: ArrayLike, frame_size: Array) -> Prompt:
    numbers, (width, height) = as_numbers(value, "mask"), frame_size.astype(int)
    if numbers.shape != (height, width):
        raise InputError(f"the mask has the shape {numbers.shape}, and the frame ({height}, {width})")
    if not numbers.any():
        raise InputError("the mask is empty")
    return of_mask(numbers != 0)


def of_mask(mask: Array) -> Prompt:
    return Prompt(np.array(cv2.boundingRect(mask.view(np.uint8)), float), mask)


def checked_points(value: ArrayLike, frame_size: Array) -> Array:
    points = as_rows(np.atleast_2d(as_numbers(value, "point")), "point", 2)
    if not (len(points) and (points >= 0).all() and (points < frame_size).all()):
        raise InputError(
            f"a point must lie in the {frame_size[0]:g}x{frame_size[1]:g} frame, not at {points.tolist()}"
        )
    return points


def checked_box3d(value: ArrayLike) -> Array:
    numbers = as_numbers(value, "box3d").ravel().copy()
    described = f"box3d=({', '.join(f'{number:g}' for number in numbers[:9])})"
    if len(numbers) != 7 or not (np.abs(numbers) < 1e9).all():
        raise InputError(f"{described} must be seven finite numbers: x, y, z, length, width, height, yaw")
    if not ((numbers[3:6] >= MIN_METRES) & (numbers[3:6] <= MAX_METRES)).all():
        raise InputError(f"{described} must have sides of {MIN_METRES} to {MAX_METRES} metres")
    return numbers


def checked_box(name: str, value: ArrayLike, frame_size: Array) -> Prompt:
    """`name` is xywh or xyxy."""
    numbers, (width, height) = as_numbers(value, name).ravel(), frame_size.astype(int)
    described = f"the box {name}=({', '.join(f'{number:g}' for number in numbers[:8])})"
    if len(numbers) != 4 or not np.isfinite(numbers).all():
        raise InputError(f"{described} must be four finite numbers")
    corner, size = numbers[:2], numbers[2:] - (numbers[:2] if name == "xyxy" else 0)
    if (size < MIN_SIDE).any():
        raise InputError(f"{described} is empty or inverted: its sides must be at least {MIN_SIDE} pixels")
    if (corner >= frame_size).any() or (corner + size <= 0).any():
        raise InputError(f"{described} lies wholly outside the {width}x{height} frame")
    if (size > MAX_FRAMES_ACROSS * frame_size).any():
        raise InputError(f"{described} is far larger than the {width}x{height} frame")
    return Prompt(np.concatenate([corner, size]))
