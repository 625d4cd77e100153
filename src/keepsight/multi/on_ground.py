"""Filtering and matching on the ground, not in the image, as in UCMCTrack (Yi et al., 2024)."""

from typing import Annotated

import numpy as np

from keepsight.core.about import About
from keepsight.core.arrays import Array
from keepsight.geometry.ground import footing, mapped, squared_distances
from keepsight.motion import plane
from keepsight.multi.plugins import Moment, Pairs, Plugin
from keepsight.solvers.assignment import NONE

USUAL_HEIGHT = 1.7  # metres

Acceleration = Annotated[float, About("the variance, in m²/s², that a speed gains in a second", 0)]


class OnPlane(Plugin):
    """A plug-in with a filter for each track, and the cost term that is the distance from it."""

    def __init__(self, acceleration: float, speed: float) -> None:
        self._acceleration, self._speed, self.states = acceleration, speed, np.zeros(0, plane.STATE)

    def measure(self, moment: Moment) -> tuple[Array, Array]:
        """The place of each detection, and its covariance."""
        raise NotImplementedError

    def predicted(self, moment: Moment) -> None:
        self._places, self._covariances = self.measure(moment)
        self._earlier = self.states["mean"][:, :2].copy()
        plane.predict(self.states, moment.engine["elapsed"], self._acceleration)

    def __call__(self, pairs: Pairs) -> Array:
        distances, determinants = squared_distances(
            self._places[pairs.rows] - self.states["mean"][pairs.tracks, :2],
            self._covariances[pairs.rows] + self.states["covariance"][pairs.tracks, :2, :2],
        )
        return distances + np.log(determinants)

    def updated(self, moment: Moment) -> None:
        self.states, (tracks, rows) = moment.carried(self.states), moment.seen()
        was, jumped = moment.tracks["was"][tracks], moment.tracks["jumped"][tracks] > 0
        places, covariances, afresh = self._places[rows], self._covariances[rows], jumped | (was == NONE)
        states = plane.corrected(self.states[tracks], places, covariances)
        if afresh.any():
            states[afresh] = plane.started(places[afresh], covariances[afresh], self._speed)
        if jumped.any() and moment.engine["elapsed"] > 0:
            states["mean"][jumped, 2:] = (places[jumped] - self._earlier[was[jumped]]) / moment.engine[
                "elapsed"
            ]
        self.states[tracks] = states


class OnGround(OnPlane):
    """Detections stand where a homography puts the middle of their bottom edge."""

    def __init__(self, homography: Array | None, acceleration: float, speed: float) -> None:
        super().__init__(acceleration, speed)
        self._homography = homography

    def measure(self, moment: Moment) -> tuple[Array, Array]:
        if self._homography is None and len(moment.xyxy):
            metres = USUAL_HEIGHT / np.median(moment.xyxy[:, 3] - moment.xyxy[:, 1])
            self._homography = np.diag([metres, metres, 1])
        return footing(np.eye(3) if self._homography is None else self._homography, moment.xyxy)

    def predicted(self, moment: Moment) -> None:
        if moment.warp is not None and self._homography is not None:
            on_ground = (
                self._homography @ np.vstack([moment.warp, [0, 0, 1]]) @ np.linalg.inv(self._homography)
            )
            self.states["mean"][:, :2] = mapped(on_ground, self.states["mean"][:, :2])[0]
        super().predicted(moment)
