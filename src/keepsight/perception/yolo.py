"""A user's YOLO detector, exported as ONNX."""

import ast
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

import cv2
import numpy as np

from keepsight.core.arrays import Array
from keepsight.core.errors import InputError
from keepsight.perception.suppression import suppressed

USUAL_SIDE, PADDING = 640, 114
MOST_FINAL_ROWS = 1000  # a model that has chosen its boxes gives fewer; one that has not, many more
TWINS_ABOVE = 0.7


@dataclass(frozen=True)
class Yolo:
    path: str
    side: int | None = None  # if the file leaves it open

    @property
    def class_names(self) -> Sequence[str]:
        """Empty if the file names none."""
        written = _load(self.path).get_modelmeta().custom_metadata_map.get("names", "[]")
        try:
            names = ast.literal_eval(written)
            return [str(names[number]) for number in range(len(names))]
        except (ValueError, SyntaxError, TypeError, KeyError):
            raise InputError(f"{self.path}: its class names are not a list, nor numbered from 0") from None

    def __call__(self, rgb: Array, least_score: float) -> Array:
        session = _load(self.path)
        (given,) = session.get_inputs()
        height, width = (
            side if isinstance(side, int) else self.side or USUAL_SIDE for side in given.shape[2:]
        )
        scale = min(width / rgb.shape[1], height / rgb.shape[0])
        small = cv2.resize(rgb, (max(round(rgb.shape[1] * scale), 1), max(round(rgb.shape[0] * scale), 1)))
        padded, (y, x) = (
            np.full((height, width, 3), PADDING, np.uint8),
            (np.subtract((height, width), small.shape[:2]) // 2),
        )
        padded[y : y + small.shape[0], x : x + small.shape[1]] = small
        pixels = (padded.transpose(2, 0, 1)[None] / np.float32(255)).astype(
            np.float16 if "16" in given.type else np.float32
        )
        rows = self._read(session.run(None, {given.name: pixels})[0].astype(float), least_score)
        rows[:, :4] = (rows[:, :4] - (x, y, x, y)) / scale
        return rows

    def _read(self, output: Array, least_score: float) -> Array:
        table, classes = output[0] if output.ndim == 3 else np.empty((0, 0)), len(self.class_names)
        if table.shape[1] == 6 and len(table) <= MOST_FINAL_ROWS:  # YOLOv10 and later
            return table[table[:, 4] >= least_score]
        has_objectness = len(table) > table.shape[1]  # YOLOv5 and v7; v8 to v12 have a row for each value
        table = table if has_objectness else table.T
        scores = table[:, 5:] * table[:, 4:5] if has_objectness else table[:, 4:]
        if not scores.size or classes not in (0, scores.shape[1]):
            raise InputError(f"{self.path}: an output of the shape {output.shape} is not a YOLO detector's")
        table, scores = (each[scores.max(axis=1) >= least_score] for each in (table, scores))
        halves = table[:, 2:4] / 2
        rows = np.column_stack(
            [table[:, :2] - halves, table[:, :2] + halves, scores.max(axis=1), scores.argmax(axis=1)]
        )
        return suppressed(rows, TWINS_ABOVE)


@cache
def _load(path: str) -> Any:
    from keepsight.networks.on_onnx import open_model, session_options

    try:
        session = open_model(path, session_options(threads=0))
    except Exception as error:  # ONNX Runtime's errors share no base class
        raise InputError(f"{path}: this is not an ONNX model that can be run: {error}") from None
    shapes = [each.shape for each in session.get_inputs()]
    if (
        len(shapes) != 1
        or len(shapes[0]) != 4
        or shapes[0][1] != 3
        or (isinstance(shapes[0][0], int) and shapes[0][0] != 1)
    ):
        raise InputError(
            f"{path}: a YOLO detector takes one image of the shape (1, 3, H, W), and this takes {shapes}"
        )
    return session
