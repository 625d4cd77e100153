"""The VOT toolkit's trajectories: a code, a box, a polygon or a mask for each frame, as text or binary."""

import struct
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple, TypeAlias

import numpy as np

from keepsight.core.arrays import Array
from keepsight.core.errors import InputError
from keepsight.io.text import read_text

UNKNOWN, START, FAILURE = 0, 1, 2
MAX_MASK_PIXELS = 10**8


class Mask(NamedTuple):
    left: int
    top: int
    pixels: Array


Region: TypeAlias = int | Array | Mask  # an array is `xywh`, or corners as (N, 2)


def read_regions(path: Path) -> list[Region]:
    regions: list[Region] = []
    source = _binary(path.read_bytes()) if path.suffix == ".bin" else map(_parsed, read_text(path).split())
    try:
        regions.extend(source)
    except (ValueError, struct.error) as error:
        raise InputError(f"{path}: region {len(regions) + 1} cannot be read: {error}") from None
    return regions


def regions_text(regions: Sequence[int | Array]) -> str:
    lines = (str(each) if isinstance(each, int) else ",".join(map("{:.4f}".format, each)) for each in regions)
    return "".join(f"{line}\n" for line in lines)


def bounding_xywh(region: Region) -> Array:
    if isinstance(region, Mask):
        corners = np.argwhere(region.pixels)[:, ::-1] + np.array([region.left, region.top])
        return (
            np.r_[corners.min(axis=0), np.ptp(corners, axis=0) + 1.0] if len(corners) else np.full(4, np.nan)
        )
    if isinstance(region, int):
        return np.full(4, np.nan)
    return (
        region.astype(float)
        if region.ndim == 1
        else np.r_[region.min(axis=0), np.ptp(region, axis=0)].astype(float)
    )


def _parsed(line: str) -> Region:
    values = np.array(line.removeprefix("m").split(","), float)
    return _mask(values) if line.startswith("m") else _shape(values)


def _shape(values: Array) -> Region:
    if np.isnan(values).any():
        return UNKNOWN
    if np.abs(values).max() > MAX_MASK_PIXELS or len(values) in (2, 3):
        raise ValueError(f"{values.tolist()} is no box or polygon")
    return (
        int(values[0])
        if len(values) == 1
        else values.astype(np.float32).reshape(-1 if len(values) == 4 else (-1, 2))
    )


def _mask(values: Array) -> Mask:
    if not (np.abs(values) <= MAX_MASK_PIXELS).all():
        raise ValueError("the mask has a number that is NaN or too large")
    values = values.astype(int)
    left, top, width, height = values[:4].tolist()
    if not values[4:].sum() <= width * height <= MAX_MASK_PIXELS:
        raise ValueError("the mask's runs do not fit its size")
    pixels = np.repeat(np.arange(len(values) - 4) % 2 == 1, values[4:])
    return Mask(left, top, np.pad(pixels, (0, width * height - len(pixels))).reshape(height, width))


def _binary(data: bytes) -> Iterator[Region]:
    position = 0

    def take(layout: str) -> Array:
        nonlocal position
        values = struct.unpack_from("<" + layout, data, position)
        position += struct.calcsize("<" + layout)
        return np.array(values)

    _, count = take("hI")
    for _ in range(count):
        (kind,) = take("B")
        if kind == 3:
            head = take("hhHHH")
            yield _mask(np.r_[head[:4], take(f"{head[4]}H")])
        else:
            yield _shape(take("I" if kind == 0 else "4f" if kind == 1 else f"{2 * take('H')[0]}f"))
