"""Result rows with 3D boxes: further columns in CSV and JSON Lines, KITTI's text, or nuScenes' JSON."""

import json
from collections.abc import Sequence
from functools import partial

import numpy as np

from keepsight.core.arrays import Array
from keepsight.core.calibration import Calibration
from keepsight.core.log import COLUMNS_3D, Label, TrackLog
from keepsight.io.kitti import to_kitti
from keepsight.io.nuscenes import Samples, samples_text
from keepsight.io.parquet import csv_to_parquet
from keepsight.io.results import COLUMNS, Format, box_texts, csv_lines, filled, json_lines

NO_IMAGE_BOX, NO_SOLID, NO_ANGLE = (-1, -1, -1, -1), (-1, -1, -1, -1000, -1000, -1000, -10), -10


def _solids(log: TrackLog) -> Array:
    return np.full((len(log), len(COLUMNS_3D)), np.nan) if log.box3d is None else log.box3d


def _csv_lines(log: TrackLog, numbers: Sequence[int]) -> str:
    return csv_lines(log, numbers, box_texts(",".join(["{:.4f}"] * len(COLUMNS_3D)), _solids(log), ""))


def _json_lines(log: TrackLog, numbers: Sequence[int]) -> str:
    fields = ", ".join(f'"{name}": {{}}' for name in COLUMNS_3D)
    return json_lines(log, numbers, box_texts(fields, _solids(log).round(4), "null"))


def _kitti_lines(calibration: Calibration, log: TrackLog, _: Sequence[int]) -> str:
    """KITTI labels only what its camera sees, so a box that is known to be out of view has no line."""
    may_show = ~np.isnan(_solids(log)[:, 0]) & (calibration.lidar_to_pixels is None)
    log = log[may_show | ~np.isnan(log.xywh[:, 0])]
    xyxy = np.hstack([log.xywh[:, :2], log.xywh[:, :2] + log.xywh[:, 2:]])
    solids = to_kitti(_solids(log), calibration.lidar_to_camera)
    alphas = (solids[:, 6] - np.arctan2(solids[:, 3], solids[:, 5]) + np.pi) % (2 * np.pi) - np.pi
    values = np.column_stack([alphas, xyxy, solids, log.scores])
    values = np.where(np.isnan(values), [NO_ANGLE, *NO_IMAGE_BOX, *NO_SOLID, 1], values)
    template = "{} {} {} 0 0" + " {:.6f}" * values.shape[1] + "\n"
    return "".join(filled(template, log.frames, log.ids, log.row_labels(_kitti_class), *values.T))


def _kitti_class(label: Label) -> str:
    return "_".join(label.split()) if isinstance(label, str) and label[:1].isalpha() else "Misc"


CSV_3D = Format(",".join((*COLUMNS, *COLUMNS_3D)) + "\n", _csv_lines)
TABLES_3D = {
    ".csv": CSV_3D,
    ".jsonl": Format("", _json_lines),
    ".parquet": CSV_3D._replace(finish=csv_to_parquet),
}


def formats_3d(calibration: Calibration | None, samples: Samples | None = None) -> dict[str, Format]:
    formats = TABLES_3D | {".txt": Format("", partial(_kitti_lines, calibration or Calibration()))}
    if samples:
        formats[".json"] = Format(
            f'{{"meta": {json.dumps(samples.meta)}, "results": {{', partial(samples_text, samples), "\n}}\n"
        )
    return formats
