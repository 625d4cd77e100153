"""Masks of each frame: MOTS text, or a folder of images in which a pixel's value is its identity."""

from collections.abc import Sequence
from pathlib import Path
from typing import TextIO

import cv2
import numpy as np

from keepsight.core.arrays import Array
from keepsight.core.errors import InputError
from keepsight.core.log import Row
from keepsight.core.shapes import region_of
from keepsight.io.staging import write_file

MOTS_CLASSES = {"car": 1, "pedestrian": 2, "person": 2}


def check_mask_name(path: Path) -> None:
    if not is_mots(path) and (path.suffix or path.is_file() or any(path.glob("*"))):
        raise InputError(f"{path}: masks go to a .txt file (MOTS), or to a new or empty folder")


def is_mots(path: Path) -> bool:
    return path.suffix.lower() == ".txt"


def write_masks(
    target: TextIO | Path,
    frame: int,
    rows: Sequence[Row],
    masks: Sequence[Array | None],
    shape: tuple[int, ...],
) -> None:
    """To an open file of MOTS text, or to a folder. Of two objects, the lower is in front."""
    shown = [
        (row.xywh[1] + row.xywh[3], row, mask, region_of(mask))
        for row, mask in zip(rows, masks, strict=False)
        if row.xywh and mask is not None
    ]
    is_folder = isinstance(target, Path)
    if is_folder and any(row.id > np.iinfo(np.uint16).max for row in rows):
        raise InputError("a PNG holds identities up to 65,535: write the masks as MOTS text, to a .txt file")
    identities = np.zeros(shape[:2], np.uint16 if is_folder else np.int64)
    for _, row, mask, region in sorted(shown, key=lambda each: each[0]):
        identities[region][mask[region]] = row.id
    if isinstance(target, Path):
        write_file(target / f"{frame:06}.png", cv2.imencode(".png", identities)[1].tobytes())
    else:
        target.writelines(_mots_line(frame, row, identities, region) for _, row, _, region in shown)


def _mots_line(frame: int, row: Row, identities: Array, region: tuple[slice, slice]) -> str:
    from pycocotools import mask as run_lengths

    mask = np.zeros(identities.shape, np.uint8, order="F")
    mask[region] = identities[region] == row.id
    if not mask[region].any():
        return ""
    class_id = MOTS_CLASSES.get(str(row.label).lower(), row.label if isinstance(row.label, int) else 0)
    code = run_lengths.encode(mask)["counts"].decode()
    return f"{frame} {row.id} {class_id} {identities.shape[0]} {identities.shape[1]} {code}\n"
