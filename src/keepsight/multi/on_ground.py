"""UCMCTrack's motion model and cost (Yi et al., 2024): a filter on the ground, not in the image."""

import numpy as np

from keepsight.core.arrays import Array
from keepsight.geometry.ground import footing, mapped, squared_distances
from keepsight.motion import plane
from keepsight.multi.plugins import Moment, Pairs, Plugin
from keepsight.solvers.assignment import NONE

USUAL_HEIGHT = 1.7  # metres


class OnGround(Plugin):
    """A plug-in, and the cost term that is the paper's mapped Mahalanobis distance."""

    def __init__(self, homography: Array | None, acceleration: float, speed: float) -> None:
        self._homography, self._acceleration, self._speed = homography, acceleration, speed
        self._states = np.zeros(0, plane.STATE)

    def predicted(self, moment: Moment) -> None:
        if self._homography is None:
            if not len(moment.xyxy):
                self._places, self._covariances = np.empty((0, 2)), np.empty((0, 2, 2))
                return
            metres = USUAL_HEIGHT / np.median(moment.xyxy[:, 3] - moment.xyxy[:, 1])
            self._homography = np.diag([metres, metres, 1])
        if moment.warp is not None:
            on_ground = (
                self._homography @ np.vstack([moment.warp, [0, 0, 1]]) @ np.linalg.inv(self._homography)
            )
            self._states["mean"][:, :2] = mapped(on_ground, self._states["mean"][:, :2])[0]
        self._earlier = self._states["mean"][:, :2].copy()
        plane.predict(self._states, moment.engine["elapsed"], self._acceleration)
        self._places, self._covariances = footing(self._homography, moment.xyxy)

    def __call__(self, pairs: Pairs) -> Array:
        distances, determinants = squared_distances(
            self._places[pairs.rows] - self._states["mean"][pairs.tracks, :2],
            self._covariances[pairs.rows] + self._states["covariance"][pairs.tracks, :2, :2],
        )
        return distances + np.log(determinants)

    def updated(self, moment: Moment) -> None:
        self._states, (tracks, rows) = moment.carried(self._states), moment.seen()
        was, jumped = moment.tracks["was"][tracks], moment.tracks["jumped"][tracks] > 0
        places, covariances, afresh = self._places[rows], self._covariances[rows], jumped | (was == NONE)
        states = plane.corrected(self._states[tracks], places, covariances)
        if afresh.any():
            states[afresh] = plane.started(places[afresh], covariances[afresh], self._speed)
        if jumped.any() and moment.engine["elapsed"] > 0:
            states["mean"][jumped, 2:] = (places[jumped] - self._earlier[was[jumped]]) / moment.engine[
                "elapsed"
            ]
        self._states[tracks] = states
