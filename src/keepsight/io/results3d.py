"""Result rows with 3D boxes: further columns in CSV and JSON Lines, KITTI's text, or nuScenes' JSON."""

import json
import math
from collections.abc import Sequence
from functools import partial

import numpy as np

from keepsight.core.calibration import Calibration
from keepsight.core.row import Row
from keepsight.io.columns import COLUMNS_3D
from keepsight.io.kitti import to_kitti
from keepsight.io.nuscenes import Samples, sample_text
from keepsight.io.results import COLUMNS, CSV, Format, as_object

NO_IMAGE_BOX = (-1, -1, 0, 0)


def _csv_lines(frame: int, time: float, rows: Sequence[Row]) -> str:
    cells = ([f"{value:.4f}" for value in row.box3d] if row.box3d else [""] * 7 for row in rows)
    return "".join(
        f"{CSV.lines(frame, time, [row])[:-1]},{','.join(more)}\n"
        for row, more in zip(rows, cells, strict=True)
    )


def _json_lines(frame: int, time: float, rows: Sequence[Row]) -> str:
    boxes = ([round(value, 4) for value in row.box3d] if row.box3d else [None] * 7 for row in rows)
    objects = (
        as_object(frame, time, row) | dict(zip(COLUMNS_3D, box, strict=True))
        for row, box in zip(rows, boxes, strict=True)
    )
    return "".join(json.dumps(each) + "\n" for each in objects)


def _kitti_lines(calibration: Calibration, frame: int, time: float, rows: Sequence[Row]) -> str:
    """KITTI labels only what its camera sees, so a box that is known to be out of view has no line."""
    rows = [row for row in rows if row.box3d and (row.xywh or calibration.lidar_to_pixels is None)]
    lines = []
    for row, values in zip(
        rows,
        to_kitti(np.reshape([row.box3d or () for row in rows], (-1, 7)), calibration.lidar_to_camera),
        strict=True,
    ):
        x, y, width, height = row.xywh or NO_IMAGE_BOX
        alpha = math.remainder(values[6] - math.atan2(values[3], values[5]), math.tau)
        numbers = " ".join(f"{each:.6f}" for each in (alpha, x, y, x + width, y + height, *values, row.score))
        name = (
            "_".join(row.label.split()) if isinstance(row.label, str) and row.label[:1].isalpha() else "Misc"
        )
        lines.append(f"{frame} {row.id} {name} 0 0 {numbers}\n")
    return "".join(lines)


TABLES_3D = {
    ".csv": Format(",".join((*COLUMNS, *COLUMNS_3D)) + "\n", _csv_lines),
    ".jsonl": Format("", _json_lines),
}


def formats_3d(calibration: Calibration | None, samples: Samples | None = None) -> dict[str, Format]:
    formats = TABLES_3D | {".txt": Format("", partial(_kitti_lines, calibration or Calibration()))}
    if samples:
        formats[".json"] = Format(
            f'{{"meta": {json.dumps(samples.meta)}, "results": {{', partial(sample_text, samples), "\n}}\n"
        )
    return formats
