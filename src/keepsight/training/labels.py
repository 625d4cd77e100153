"""A data set's truth as the objects that show clearly in each frame."""

from collections.abc import Callable
from typing import NamedTuple

import cv2
import numpy as np

from keepsight.core.arrays import Array
from keepsight.datasets.sequence import Sequence, true_boxes
from keepsight.geometry.plain import xyxy_of
from keepsight.io.any_table import open_table
from keepsight.io.image_folder import image_paths, read_labels
from keepsight.io.track_table import TrackTable, read_track_table

MASK_SIDE = 64
MOST_COVERED = 0.35


class Label(NamedTuple):
    xyxy: Array
    mask: Array | None = None  # of the box alone, from 0 to 255


def label_of(mask: Array) -> Label:
    x, y, width, height = cv2.boundingRect(mask.view(np.uint8))
    inside = mask[y : y + height, x : x + width] * np.uint8(255)
    return Label(
        np.array([x, y, x + width, y + height], float),
        cv2.resize(inside, (MASK_SIDE, MASK_SIDE), interpolation=cv2.INTER_AREA),
    )


def labels_of(sequence: Sequence) -> Callable[[int], dict[int, Label]]:
    """For a frame's number, the labels by identity."""
    if sequence.truth is None:
        return lambda _: {}
    if sequence.protocol == "DAVIS":
        paths = image_paths(sequence.truth)
        return lambda frame: _of_masks(read_labels(paths[frame])) if frame < len(paths) else {}
    if sequence.protocol is None:
        tracks = counted_tracks(sequence)
        return lambda frame: _uncovered(tracks[tracks.frames == frame])
    xywh = true_boxes(sequence)
    shows: Array = np.asarray(np.isfinite(xywh).all(axis=1)) & (
        True if sequence.absent is None else ~sequence.absent
    )
    return lambda frame: {1: Label(xyxy_of(xywh[frame]))} if frame < len(xywh) and shows[frame] else {}


def counted_tracks(sequence: Sequence) -> TrackTable:
    """Without the rows that a benchmark ignores."""
    tracks = read_track_table(open_table(sequence.truth, "the truth"))
    return tracks[(tracks.scores != 0) & (tracks.ids >= 0)]


def _of_masks(colours: Array) -> dict[int, Label]:
    return {each: label_of(colours == each) for each in np.unique(colours[colours > 0]).tolist()}


def _uncovered(tracks: TrackTable) -> dict[int, Label]:
    """A box that stands lower is in front."""
    a, b = tracks.xyxy[:, None], tracks.xyxy
    shared = (np.minimum(a[..., 2:], b[:, 2:]) - np.maximum(a[..., :2], b[:, :2])).clip(0).prod(-1)
    is_clear = (shared * (b[:, 3] > a[..., 3])).sum(1) <= MOST_COVERED * shared.diagonal()
    return {int(each): Label(xyxy) for each, xyxy in zip(tracks.ids[is_clear], b[is_clear], strict=True)}
