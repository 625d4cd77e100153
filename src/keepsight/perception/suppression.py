"""Keeping one box for each object."""

import cv2
import numpy as np

from keepsight.core.arrays import Array, to_xywh
from keepsight.core.detections import CLASS, SCORE


def suppressed(rows: Array, overlap: float = 0.5) -> Array:
    """Without each row that a better one of its class overlaps by more than this; the best first."""
    kept = cv2.dnn.NMSBoxesBatched(
        to_xywh(rows[:, :4]).tolist(),
        rows[:, SCORE].tolist(),
        rows[:, CLASS].astype(int).tolist(),
        0,
        overlap,
    )
    return rows[np.array(kept, int)]
