"""Masks of each frame: MOTS text, or a folder of images in which a pixel's value is its identity."""

from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np

from keepsight.core.arrays import Array
from keepsight.core.errors import InputError
from keepsight.core.row import Row

MOTS_CLASSES = {"car": 1, "pedestrian": 2, "person": 2}


def painted(rows: Sequence[Row], shape: tuple[int, ...]) -> Array:
    """Each pixel's identity, or 0. Where masks overlap, the object that stands lower is in front."""
    identities = np.zeros(shape[:2], np.int32)
    for _, place in sorted(
        (row.xywh[1] + row.xywh[3], n) for n, row in enumerate(rows) if row.xywh and row.mask is not None
    ):
        identities[rows[place].mask] = rows[place].id
    return identities


def mots_lines(frame: int, rows: Sequence[Row], identities: Array) -> str:
    from pycocotools import mask as run_lengths

    lines = []
    for row in rows:
        if (mask := identities == row.id).any():
            code = run_lengths.encode(np.asfortranarray(mask.view(np.uint8)))["counts"].decode()
            class_id = MOTS_CLASSES.get(
                str(row.label).lower(), row.label if isinstance(row.label, int) else 0
            )
            lines.append(f"{frame} {row.id} {class_id} {mask.shape[0]} {mask.shape[1]} {code}\n")
    return "".join(lines)


def write_png(folder: Path, frame: int, identities: Array) -> None:
    if identities.max() > np.iinfo(np.uint16).max:
        raise InputError("a PNG holds identities up to 65,535: write the masks as MOTS text, to a .txt file")
    folder.mkdir(parents=True, exist_ok=True)
    (folder / f"{frame:06}.png").write_bytes(cv2.imencode(".png", identities.astype(np.uint16))[1].tobytes())
