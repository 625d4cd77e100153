"""Small grey views of a frame, and corners spread evenly over them."""

import cv2
import numpy as np

from keepsight.core.arrays import Array

MIN_CORNER = 3e-4  # OpenCV's smaller eigenvalue: above sensor noise


def small_view(rgb: Array, width: int, least_height: int) -> Array:
    size = (2 * width, 2 * max(width * rgb.shape[0] // rgb.shape[1], least_height))
    view = cv2.pyrDown(cv2.resize(cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY), size))
    return cv2.convertScaleAbs(view, alpha=128 / max(cv2.mean(view)[0], 32))  # exposure is not motion


def spread_corners(view: Array, cells: int, left_out: Array | None = None) -> Array:
    """The best corner, if there is one, in each of `cells` by `cells` cells, outside some `xyxy` boxes."""
    height, width = view.shape[0] // cells, view.shape[1] // cells
    strength = cv2.cornerMinEigenVal(view, 5)[: cells * height, : cells * width]
    for x1, y1, x2, y2 in () if left_out is None else left_out.clip(0).astype(int).tolist():
        strength[y1 : y2 + 1, x1 : x2 + 1] = 0
    by_cell = strength.reshape(cells, height, cells, width).swapaxes(1, 2).reshape(cells, cells, -1)
    row, column = np.nonzero(by_cell.max(axis=2) > MIN_CORNER)
    y, x = np.divmod(by_cell.argmax(axis=2)[row, column], width)
    return np.column_stack([column * width + x, row * height + y]).astype(np.float32)
