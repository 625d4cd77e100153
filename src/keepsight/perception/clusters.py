"""A LiDAR detector without weights: whatever stands on the ground, and is a road user's size."""

import math
from typing import NamedTuple

import cv2
import numpy as np

from keepsight.core.arrays import Array
from keepsight.core.boxes3d import CLASS, SCORE
from keepsight.core.detections import Detections
from keepsight.core.frame import Frame
from keepsight.geometry.clouds import ground_under, near, points_of

# Lengths are in metres.
RANGE, THINNING = 70.0, 0.12
CLEARANCE, OVERHEAD = 0.3, 3.2  # between which a point is part of an object
CELL = 0.2  # of the map on which points that are a cell apart, or less, join
LEAST_POINTS, ENOUGH_POINTS = 6, 25
ANGLES = np.radians(np.arange(0, 90, 3))
AXES = np.array([np.cos(ANGLES), np.sin(ANGLES)]), np.array([-np.sin(ANGLES), np.cos(ANGLES)])
ON_EDGE = 0.08
SPREAD = 0.22  # of the logarithm of a size, around its class's


class Kind(NamedTuple):
    name: str
    length: float
    width: float
    height: float
    rarity: float = 0.0  # added to its misfit


KINDS = (
    Kind("Car", 4.0, 1.7, 1.55),
    Kind("Pedestrian", 0.8, 0.65, 1.72),
    Kind("Cyclist", 1.75, 0.65, 1.72, 2.0),
    Kind("Van", 5.1, 1.95, 2.2),
)


class ClusterDetector:
    """Call it on a frame or a scan for its `Detections`. The sensor must be at the origin, with z up."""

    class_names = tuple(kind.name for kind in KINDS)

    def __call__(self, frame: Frame | Array) -> Detections:
        if isinstance(frame, Frame) and frame.points is None and frame.has_image:  # the LiDAR has dropped out
            return Detections(box3d=[])
        rows = find_objects(near(points_of(frame), np.zeros(2), RANGE, THINNING))
        rows = rows[rows[:, SCORE] > 0.1]
        return Detections(box3d=rows[:, :SCORE], scores=rows[:, SCORE], classes=rows[:, CLASS])

    def label(self, class_id: int) -> str:
        return self.class_names[class_id]


def find_objects(points: Array) -> Array:
    """Rows of a box, a score and a class for each cluster."""
    ground = ground_under(points)
    is_standing = (points[:, 2] > ground + CLEARANCE) & (points[:, 2] < ground + OVERHEAD)
    points, ground = points[is_standing], ground[is_standing]
    if not len(points):
        return np.empty((0, CLASS + 1))
    cells = ((points[:, :2] - points[:, :2].min(axis=0)) / CELL).astype(int)
    taken = np.zeros(cells.max(axis=0) + 1, np.uint8)
    taken[tuple(cells.T)] = 1
    labels = cv2.connectedComponents(cv2.dilate(taken, np.ones((2, 2))))[1][tuple(cells.T)]
    clusters = np.split(np.argsort(labels), np.cumsum(np.bincount(labels))[:-1])
    rows = [
        _fitted(points[each], float(np.mean(ground[each]))) for each in clusters if len(each) >= LEAST_POINTS
    ]
    return np.reshape(rows, (-1, CLASS + 1))


def _fitted(points: Array, floor: float) -> list[float]:
    """The rectangle whose edges the points lie closest to (Zhang et al., 2017), grown to its class's size."""
    spans = np.array([points[:, :2] @ each for each in AXES])
    low, high = spans.min(axis=1), spans.max(axis=1)
    to_edge = np.minimum(spans - low[:, None], high[:, None] - spans).min(axis=0)
    best = int((1 / np.maximum(to_edge, ON_EDGE)).sum(axis=0).argmax())
    low, high, height = low[:, best], high[:, best], float(points[:, 2].max()) - floor
    sides, bearing = (high - low).tolist(), (low + high).tolist()
    misfit, class_id, long_axis = min(
        (
            _misfit(
                kind, sides[axis], sides[1 - axis], height, abs(bearing[axis]) / (math.hypot(*bearing) + 1e-9)
            ),
            number,
            axis,
        )
        for number, kind in enumerate(KINDS)
        for axis in (0, 1)
    )
    kind = KINDS[class_id]
    size = np.maximum(sides, [kind.length, kind.width][:: 1 - 2 * long_axis])
    # A vehicle hides its far side. A person is seen nearly whole.
    middle = (low + high) / 2 + np.sign(bearing) * (low * high > 0) * (size - sides) / 2 * (kind.width > 1)
    x, y = middle @ [each[:, best] for each in AXES]
    height, score = (
        max(height, 0.9 * kind.height),
        math.exp(-misfit / 4) * len(points) / (len(points) + ENOUGH_POINTS / 4),
    )
    yaw = ANGLES[best] - long_axis * math.pi / 2
    return [x, y, floor + height / 2, size[long_axis], size[1 - long_axis], height, yaw, score, class_id]


def _misfit(kind: Kind, length: float, width: float, height: float, end_on: float) -> float:
    """A side may be too short as far as it runs away from the sensor."""
    misfit = kind.rarity + (math.log(height / kind.height) / (0.6 * SPREAD)) ** 2
    for seen, usual, hidden in ((length, kind.length, end_on**2), (width, kind.width, 1 - end_on**2)):
        excess = math.log(max(seen, 0.2) / usual)
        misfit += (
            (excess / SPREAD) ** 2 if excess > 0 else min((excess / (2 * SPREAD)) ** 2, 1 + 12 * (1 - hidden))
        )
    return misfit
