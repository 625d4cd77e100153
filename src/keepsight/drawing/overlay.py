"""Boxes, identities and trails on a frame."""

import colorsys
from collections import deque
from collections.abc import Sequence

import cv2
import numpy as np

from keepsight.core.arrays import Array
from keepsight.core.log import Row
from keepsight.core.shapes import region_of

TRAIL_SECONDS = 1.5
GOLDEN_RATIO = 0.618034  # steps of it around the hue circle keep neighbouring identities apart
FONT = cv2.FONT_HERSHEY_SIMPLEX
FAR = 1e6  # pixels: OpenCV draws with 32-bit coordinates
PLAIN_STATUSES = ("observed", "tracked")

Colour = tuple[int, ...]


class Overlay:
    """Draws each frame's rows in turn, and remembers only the trails that still show."""

    def __init__(self) -> None:
        self._trails: dict[int, deque[tuple[float, int, int]]] = {}

    def draw(self, rgb: Array, time: float, rows: Sequence[Row], masks: Sequence[Array | None] = ()) -> None:
        """Draw on an 8-bit RGB image, in place. `masks` go with the rows."""
        weight = max(round(min(rgb.shape[:2]) / 400), 1)
        boxes = {row.id: _corners(row.xywh) for row in rows if row.xywh}
        self._extend_trails(time, boxes)
        for identity, trail in self._trails.items():
            points = np.array([point[1:] for point in trail], np.int32)
            cv2.polylines(rgb, [points], False, colour_of(identity), weight, cv2.LINE_AA)
        for row, mask in zip(rows, masks, strict=False):
            if mask is not None:
                _tint(rgb, mask, colour_of(row.id))
        notice_line = 0
        for row in rows:
            text, colour = caption(row), colour_of(row.id)
            if row.id in boxes:
                x1, y1, x2, y2 = boxes[row.id]
                cv2.rectangle(rgb, (x1, y1), (x2, y2), colour, weight + (row.status in PLAIN_STATUSES))
                tag(rgb, text, x1, y1, colour, weight)
            elif not row.box3d:
                notice_line += 1
                tag(rgb, text, 4, notice_line * 20 * weight, colour, weight)

    def _extend_trails(self, time: float, boxes: dict[int, list[int]]) -> None:
        for identity, (x1, y1, x2, y2) in boxes.items():
            self._trails.setdefault(identity, deque()).append((time, (x1 + x2) // 2, (y1 + y2) // 2))
        for identity, trail in list(self._trails.items()):
            while trail and abs(time - trail[0][0]) > TRAIL_SECONDS:
                trail.popleft()
            if not trail:
                del self._trails[identity]


def caption(row: Row) -> str:
    words = [row.id, row.label, None if row.status in PLAIN_STATUSES else row.status]
    return " ".join(str(word) for word in words if word is not None)


def colour_of(identity: int) -> Colour:
    return tuple(round(255 * level) for level in colorsys.hsv_to_rgb(identity * GOLDEN_RATIO % 1, 0.65, 1))


def _tint(rgb: Array, mask: Array, colour: Colour) -> None:
    region = region_of(mask)
    np.copyto(rgb[region], rgb[region] // 2 + np.array(colour, np.uint8) // 2, where=mask[region][..., None])


def _corners(xywh: Sequence[float]) -> list[int]:
    x, y, width, height = xywh
    return [round(min(max(value, -FAR), FAR)) for value in (x, y, x + width, y + height)]


def tag(rgb: Array, text: str, x: int, y: int, colour: Colour, weight: int) -> None:
    scale, margin = 0.4 * weight, 2 * weight
    (width, height), _ = cv2.getTextSize(text, FONT, scale, weight)
    x, y = max(x, 0), max(y, height + 2 * margin)
    cv2.rectangle(rgb, (x, y - height - 2 * margin), (x + width + 2 * margin, y), colour, cv2.FILLED)
    cv2.putText(rgb, text, (x + margin, y - margin), FONT, scale, (0, 0, 0), weight, cv2.LINE_AA)
