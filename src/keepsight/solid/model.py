"""What a 3D recipe chooses: how boxes move, what a match costs, and what is reported."""

from dataclasses import dataclass, fields
from enum import IntEnum

import numpy as np

from keepsight.core.arrays import Array
from keepsight.core.boxes3d import BOX
from keepsight.motion import kalman

TICKS_PER_SECOND = 10.0  # the rate of a LiDAR, for which the papers state their noise
Seven = tuple[float, float, float, float, float, float, float]  # for each of a box's numbers


class Affinity(IntEnum):
    GENERALISED = 1  # one minus the generalised intersection over union
    DISTANCE = 2  # on the ground, in box lengths
    SURPRISE = 3  # how unlikely the place and size are under the filter


def per_axis(ground: float, up: float, size: float, yaw: float) -> Seven:
    return ground, ground, up, size, size, size, yaw


@dataclass(frozen=True)
class Model:
    """A Kalman filter for each of a box's numbers. All noises are variances, in metres, radians and ticks."""

    affinity: Affinity
    noise: Seven  # of a detection
    drift: Seven
    turn: Seven  # of the rate
    first: Seven
    first_rate: Seven
    doubt: float = 0.0  # how much noisier a detection is at a score of 0
    trust_above: float = 0.0  # a weaker detection keeps its track alive, but does not move it
    suppress_above: float = 1.0  # of two detections that overlap by more, the weaker is dropped
    predicted_score: float = 1.0  # the share of its last score that an unseen track reports
    goes_by_velocity: bool = (
        False  # a detection is taken back by its own velocity, to where the track was seen
    )
    learns_scene: bool = (
        False  # a new track moves as the others do, and none is predicted out of the sensor's view
    )

    def as_record(self) -> Array:
        record = np.zeros(1, MODEL)
        for each in fields(self):
            record[each.name] = getattr(self, each.name)
        record["bearings"] = np.pi, -np.pi
        return record


MODEL = np.dtype(
    [
        *((each.name, "f8", (BOX,) * (each.type == Seven)) for each in fields(Model)),
        ("bearings", "f8", 2),  # the least and the greatest of any detection so far
        ("has_logits", "i8"),
        ("pose", "f8", (4, 4)),  # from the sensor to the world, in the latest frame that had one
        ("has_pose", "i8"),
    ]
)

# What a track has beside the engine's own record.
SOLID = np.dtype(
    [
        ("filters", "f8", (BOX, kalman.SIZE)),
        ("box", "f8", BOX),
        ("seen", "f8", 2),  # its last detection's place on the ground
        ("xyxy", "f8", 4),
        ("score", "f8"),
        ("class_id", "f8"),
        ("class_lead", "i8"),
        ("facing", "i8"),  # by how many sightings its heading leads the opposite one
    ]
)
