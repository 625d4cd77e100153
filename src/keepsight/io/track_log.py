"""Reading a run's tracks, from any format."""

import math
import os
import re
import warnings
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from keepsight.core.arrays import Array, to_xywh
from keepsight.core.errors import InputError, KeepsightWarning
from keepsight.core.frame import ASSUMED_FPS
from keepsight.core.limits import MOST_VALUE
from keepsight.core.log import COLUMNS_3D, IGNORED, Label, TrackLog
from keepsight.core.tracks import Tracks
from keepsight.io.any_table import open_table
from keepsight.io.columns import check_times, find_columns, read_boxes, read_classes, refuse, whole_identities
from keepsight.io.parquet import GUARDED
from keepsight.io.sequence_info import sequence_info
from keepsight.io.table import Table
from keepsight.io.track_table import kind_of, read_track_table, refuse_repeats

KITTI_FPS = 10.0
MOT_TRUTH_WIDTH = 9


def read_tracks(source: Any, fps: float | None = None) -> TrackLog:
    """From a file in any format that `keepsight convert` reads, a data frame, or each frame's `Tracks`.

    `fps` times a format that has no times, and replaces those of one that has.

    >>> import keepsight as ks
    >>> tracker = ks.multi_tracker()
    >>> ks.read_tracks([tracker.update([[10, 20, 50, 120, 0.9]])], fps=25).to_polars().shape
    (1, 10)
    """
    if fps is not None and not 0 < fps < math.inf:
        raise InputError(f"fps must be a positive number, not {fps}")
    if isinstance(source, TrackLog):
        return replace(source, times=source.frames / fps, is_timed=True) if fps else source
    source = list(source) if isinstance(source, Iterator) else source
    if isinstance(source, list) and source and all(isinstance(each, Tracks) for each in source):
        return read_tracks(TrackLog.of(source, range(len(source))), fps)
    table = open_table(source, "the tracks")
    log = _of_boxes(table) if kind_of(table) == "boxes" else _of_benchmark(table)
    if not (fps or log.is_timed) and isinstance(source, str | os.PathLike):
        fps = sequence_info(Path(source).absolute().parent.parent, "frameRate")
    return read_tracks(log, fps)


def timed_tracks(source: Any, fps: float | None) -> TrackLog:
    """The rows that count, with a warning if their times are only assumed."""
    log = read_tracks(source, fps).counted()
    if not log.is_timed and len(log):
        message = f"the tracks have no times: assuming {ASSUMED_FPS:g} frames a second"
        warnings.warn(message, KeepsightWarning, stacklevel=3)
    return log


def _of_boxes(table: Table) -> TrackLog:
    values, names = read_boxes(table, ("id", "score", "time"), blanks=bool(table.names)), table.names or []
    if "id" not in values:
        raise InputError(
            f"{table.origin}: tracks need an id column; for detections, run keepsight track first"
        )
    frames, xywh = values["frame"], to_xywh(values["xyxy"])
    times, scores = values.get("time", frames / ASSUMED_FPS), values.get("score", np.ones(len(frames)))
    x, y, width, height = xywh.T
    is_usable = (abs(x) + abs(y) + width + height <= MOST_VALUE) & (width >= 0) & (height >= 0)
    is_lost = np.isnan(x) & np.isnan(y) & np.isnan(width) & np.isnan(height)
    refuse(table, ~(is_usable | is_lost), "the box is incomplete, inverted or out of range")
    ids = whole_identities(table, values["id"])
    order = refuse_repeats(table, frames, ids)
    check_times(table, times, order)
    statuses = (scores == 0) * (not names and table.width == MOT_TRUTH_WIDTH)
    status_names = ["observed", IGNORED][: 1 + int(statuses.any())]
    if "status" in names:
        statuses, status_names = table.categories(names.index("status"))
        status_names = [_unguarded(each).lower() or "observed" for each in status_names]
    has_solids = set(COLUMNS_3D) <= set(names)
    box3d = table.numbers([names.index(each) for each in COLUMNS_3D], blanks=True) if has_solids else None
    columns = frames, times, ids, xywh, np.where(np.isnan(scores), 1, scores), *_labels(table)
    log = TrackLog(*columns, statuses.astype(int), status_names, box3d, "time" in values)
    return log if (np.diff(order) > 0).all() else log[order]


def _unguarded(text: str) -> str:
    return re.sub(GUARDED, r"\1", text)


def _labels(table: Table) -> tuple[Array, list[Label]]:
    classes, names = read_classes(table)
    if names is not None:
        return classes, [_unguarded(each) or None for each in names]
    numbers, classes = np.unique(classes, return_inverse=True)
    is_given = "class" in find_columns(table)
    return classes, [int(each) if is_given and math.isfinite(each) else None for each in numbers.tolist()]


def _of_benchmark(table: Table) -> TrackLog:
    """KITTI or MOTS."""
    tracks = read_track_table(table)
    tracks, spellings = tracks[tracks.classes != "dontcare"], table.categories(2)[1]
    names, classes = np.unique(tracks.classes, return_inverse=True)
    if not np.diff(np.sort(tracks.frames + 1j * tracks.ids, kind="stable")).all():
        tracks.ids = tracks.ids * len(names) + classes  # each class was numbered on its own
    labels = [next((each for each in spellings if each.lower() == name), name) for name in names.tolist()]
    box3d, xywh = tracks.extras.get("box3d"), to_xywh(tracks.xyxy)
    xywh[(xywh[:, 2:] == 0).all(axis=1)] = np.nan
    columns = tracks.frames, tracks.frames / KITTI_FPS, tracks.ids, xywh, tracks.scores, classes, labels
    return TrackLog(
        *columns, 0 * classes, ["observed"], None if box3d is None or np.isnan(box3d).all() else box3d
    )
