"""Calibrated cameras that see one ground: objects are tracked there, and named in every view."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from keepsight.cameras.fusion import Sightings, fused, group
from keepsight.cameras.views import checked_tables
from keepsight.catalog.many import WEAK, Confident, KeepFor
from keepsight.catalog.recipe import recipe
from keepsight.core.about import Fps
from keepsight.core.arrays import Array
from keepsight.core.detections import CLASS, SCORE, Detections
from keepsight.core.errors import InputError
from keepsight.core.tracks import Tracks
from keepsight.geometry.ground import as_homography, footing
from keepsight.motion.box_motion import ConstantVelocity
from keepsight.multi.life import LifeCycle
from keepsight.multi.on_ground import Acceleration, OnPlane
from keepsight.multi.plugins import Moment
from keepsight.multi.stages import Stage
from keepsight.multi.state import ANY
from keepsight.multi.tracker import OnlineTracker
from keepsight.runtime.saved import Saved

CALIBRATION_NOISE = 0.15  # metres: also the difference between the near side of an object and its middle
FARTHEST_NOISE = 10.0  # metres. A box that stands near the horizon says nothing of its place
REACH = 4.0  # metres from its predicted place at which an object may be found
LIMIT = 12.0  # of a match, in the unit of `fusion.APART`


class Ground(NamedTuple):
    """The objects of one moment: their identities, their places in metres, and their boxes in each view."""

    ids: Array
    xy: Array
    views: list[Tracks]


class _Fused(OnPlane):
    given: tuple[Array, Array]

    def measure(self, moment: Moment) -> tuple[Array, Array]:
        return self.given


@recipe(paper=None)
def overlapping_cameras(
    *, confident: Confident = 0.6, keep_for: KeepFor = 2.0, acceleration: Acceleration = 0.3, fps: Fps = 30.0
) -> tuple[OnlineTracker, _Fused]:
    """The engine sees each object as a square of one metre, which only serves to find its neighbours."""
    plane = _Fused(acceleration, speed=1.5)
    stages = [Stage(ANY, scores=(WEAK, 1), cost=plane, limit=LIMIT, reach=REACH)]
    life = LifeCycle(confident, keep_for)
    return OnlineTracker(
        motion=ConstantVelocity("xywh"), plugins=[plane], stages=stages, life=life, fps=fps
    ), plane


class OverlappingCameras(Saved):
    """`homographies` map each camera's pixels to metres on the ground."""

    def __init__(self, homographies: Sequence[ArrayLike], **settings: Any) -> None:
        if not len(homographies):
            raise InputError("there must be a camera or more, not 0")
        self._homographies = [as_homography(each, f"homography {n}") for n, each in enumerate(homographies)]
        self._tracker, self._plane = overlapping_cameras(**settings)

    def update(
        self, detections: Sequence[Detections | ArrayLike | None], time: float | None = None
    ) -> Ground:
        """Track one moment, from the detections of each camera."""
        tables = checked_tables(detections, len(self._homographies))
        cameras = np.repeat(np.arange(len(tables)), [len(each) for each in tables])
        rows = np.concatenate([np.pad(each, [(0, 0), (0, CLASS + 1 - each.shape[1])]) for each in tables])
        if not ((rows[:, SCORE] >= 0) & (rows[:, SCORE] <= 1)).all():
            raise InputError(
                f"scores must be from 0 to 1, not {rows[:, SCORE].min():g} to {rows[:, SCORE].max():g}"
            )
        places, covariances = map(
            np.concatenate,
            zip(*map(footing, self._homographies, (each[:, :4] for each in tables)), strict=True),
        )
        placed = np.flatnonzero(np.trace(covariances, axis1=1, axis2=2) < FARTHEST_NOISE**2)
        covariances = covariances[placed] + CALIBRATION_NOISE**2 * np.eye(2)
        groups = group(Sightings(cameras[placed], places[placed], covariances, rows[placed, CLASS]))
        centres, _ = self._plane.given = fused(groups, places[placed], covariances)

        doubts, classes = np.ones((2, len(centres)))
        np.multiply.at(doubts, groups, 1 - rows[placed, SCORE])
        classes[groups] = rows[placed, CLASS]
        tracks = self._tracker.update(
            np.column_stack([centres - 0.5, centres + 0.5, 1 - doubts, classes]), time
        )

        group_ids, ids = np.zeros(len(centres)), np.zeros(len(rows))
        group_ids[tracks.rows] = tracks.ids
        ids[placed] = group_ids[groups]
        table = np.column_stack([rows, ids, np.arange(len(rows)) - np.searchsorted(cameras, cameras)])
        views = [Tracks(table[(cameras == camera) & (ids > 0)]) for camera in range(len(tables))]
        return Ground(tracks.ids, (tracks.xyxy[:, :2] + tracks.xyxy[:, 2:]) / 2, views)
