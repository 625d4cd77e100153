"""Following one object through LiDAR scans, by registering each scan to the shape seen so far."""

import math
from collections.abc import Callable
from typing import NamedTuple

import cv2
import numpy as np

from keepsight.core.arrays import Array
from keepsight.core.estimate import Status
from keepsight.features.shape import Shape
from keepsight.geometry.clouds import ground_under, near
from keepsight.motion.pose import PoseFilter

Merit = Callable[[Array], Array]  # a logarithm of odds for each pose

# Lengths are in metres.
CLEARANCE = 0.12  # what is lower is ground
SURELY_CLEAR = 0.35  # above the box's floor. Far away, the lowest points in sight are the target's own
CELL, COARSER = 0.06, 2.5  # of the shape of a box of one square metre; and that of the first search
THINNING = 1.5  # cells
LEAST_REACH, MOST_REACH = 0.3, 5.0
SCENE_SIZE, SCENE_CELL, SCENE_SPREAD = np.array([14.0, 14, 4]), 0.35, 0.25
GAIN = 15.0  # odds for each point that fits, over the root of their usual number
PLENTY = 1.5  # times the usual fit: more is no better, as it is likely a larger neighbour's
SURE, LOST_BELOW = 0.5, 0.15  # of the usual fit
JUMP_PROOF, RETURN_PROOF, MOST_PROOF, FEW_POINTS = 0.3, 0.2, 0.8, 8  # more score; the first for each metre
USUAL_RATE = 0.2
FADING, FADING_SCANS = 0.9, 5  # of the usual fit once the target is lost, as it may return with fewer points
STEPS = np.vstack([np.zeros(4), np.eye(4), -np.eye(4)])
MOST_STEPS = 30
AT_REST = 0.6  # the odds that a new target stands still
MOST_ODDS = 25.0  # of a usual fit, between places: a like neighbour fits as well, however many its points
CANDIDATES = 2  # places from the coarse search that are refined, beside the expected one
COARSE_FIT = 0.6  # what a point's fit to the coarse shape is worth


class Ray(NamedTuple):
    origin: Array
    direction: Array  # of length 1
    spread: float  # metres by which it may miss the target's middle

    def offsets(self, poses: Array) -> Array:
        along = poses[:, :3] - self.origin
        return along - np.outer(along @ self.direction, self.direction)


class ScanFollower:
    def __init__(self, points: Array, box3d: Array) -> None:
        self.size, self.motion = box3d[3:6], PoseFilter(box3d[[0, 1, 2, 6]])
        self._cell, self._radius = CELL * self.size[:2].prod() ** 0.25, math.hypot(*self.size[:2]) / 2
        pose, (fine, coarse) = self.motion.pose, self._standing(points, 0.0)
        self._fine = Shape(self.size, self._cell, fine, pose)
        self._coarse = Shape(self.size, COARSER * self._cell, coarse, pose)
        fit, count = self._fine.fits(fine, pose[None]).ravel().tolist()
        self.usual, self._purity = 0.8 * fit, 0.8 * (fit + 1) / (count + 1)
        self._is_new, self._misses = True, 0
        self._scene: Shape | None = Shape(
            SCENE_SIZE, SCENE_CELL, self._surroundings(points, 0.0), pose, is_box=False
        )

    @property
    def box3d(self) -> Array:
        return np.concatenate([self.motion.pose[:3], self.size, self.motion.pose[3:]])

    def predict(self, seconds: float, change: Array | None) -> None:
        """`change` takes the sensor's last axes to its new ones."""
        if change is not None:
            self.motion.move(change)
            self._scene = None
        self.motion.predict(seconds)

    def register(self, points: Array, ray: Ray | None = None) -> tuple[float, Status]:
        # With no velocity yet, the best guess is that the target has moved as its surroundings have.
        at_rest = self._with_the_scene(self._scene, points) if self._scene else None
        reach = np.minimum(3 * self.motion.spread[:2] + LEAST_REACH + MOST_REACH * self._is_new, MOST_REACH)
        fine, coarse = self._standing(points, math.hypot(*reach))
        pose = self._search(fine, coarse, reach, at_rest, ray)
        fit, count = self._fine.fits(fine, pose[None]).ravel().tolist()
        purity = max(fit + 1, 0) / (count + 1)
        score = min(max(fit / max(self.usual, 1.0), 0.0), 1.0) * min(purity / self._purity, 1.0) ** 2
        jump = 0.0 if self._is_new else math.dist(pose[:2], self.motion.pose[:2])
        self._scene, self._is_new = None, False
        # A target that jumps or returns must prove itself, as far as it has the points to do so.
        proof = min(JUMP_PROOF * jump + RETURN_PROOF * bool(self._misses), MOST_PROOF)
        if score < LOST_BELOW + proof * self.usual / (self.usual + FEW_POINTS):
            self._misses += 1
            self.usual *= FADING if self._misses <= FADING_SCANS else 1
            if at_rest is not None:
                self.motion.correct(at_rest, 1.0)
            self._lean_to(ray)
            return score, Status.LOST
        weight = min(score / SURE, 1.0)
        self.motion.correct(pose, fit * weight)
        self._lean_to(ray)
        self._fine.learn(fine, self.motion.pose, weight)
        self._coarse.learn(coarse, self.motion.pose, weight)
        self.usual += USUAL_RATE * (fit - self.usual)
        self._purity, self._misses = self._purity + USUAL_RATE * weight * (purity - self._purity), 0
        return score, Status.TRACKED if score >= SURE else Status.UNCERTAIN

    def _lean_to(self, ray: Ray | None) -> None:
        """A ray says nothing of the distance along it. It counts only where points are few."""
        if ray:
            pose = self.motion.pose
            offset = ray.offsets(pose[None])[0]
            variances = (ray.spread**2 + offset @ offset) / (1 - ray.direction**2 + 1e-6) ** 2
            self.motion.blend(pose - np.append(offset, 0), np.append(variances, 1e6))

    def _search(
        self, fine: Array, coarse: Array, reach: Array, at_rest: Array | None, ray: Ray | None
    ) -> Array:
        usual, expected, spread = max(self.usual, 0), self.motion.pose, self.motion.spread
        gain, plenty = GAIN / math.sqrt(usual + 4), PLENTY * usual + 2

        def merit(shape: Shape, points: Array, scale: float, gain: float = gain) -> Merit:
            def odds(poses: Array) -> Array:
                prior = _heavy_tailed((poses - expected) / spread)
                if at_rest is not None:
                    prior = np.maximum(
                        prior, AT_REST + _heavy_tailed((poses - at_rest) / np.minimum(spread, SCENE_SPREAD))
                    )
                if ray:
                    prior += 2 * _heavy_tailed(ray.offsets(poses) / ray.spread)
                # Clutter fits too, but leaves many points in the box that do not.
                fits, counts = scale * shape.fits(points, poses)
                return prior + gain * np.minimum(fits, plenty) * fits.clip(0) / (counts + 1)

            return odds

        rough = merit(self._coarse, coarse, COARSE_FIT * len(fine) / max(len(coarse), 1))
        found = []
        for pose in [
            expected if at_rest is None else at_rest,
            *_peaks_on_grid(rough, expected, reach, self._coarse)[:CANDIDATES],
        ]:
            pose = self._climb(rough, pose, self._coarse, 2)
            close = near(fine, pose, self._radius + 0.6, self._cell / 10)
            pose = self._climb(merit(self._fine, close, 1.0), pose, self._fine, 3)
            found.append(
                (merit(self._fine, close, 1.0, min(gain, MOST_ODDS / (usual + 1)))(pose[None])[0], pose)
            )
        return max(found, key=lambda each: each[0])[1]

    def _with_the_scene(self, scene: Shape, points: Array) -> Array:
        around, expected = self._surroundings(points, MOST_REACH), self.motion.pose

        def merit(poses: Array) -> Array:
            return scene.fits(around, poses)[0] - np.abs(poses - expected).sum(axis=1)

        return self._climb(merit, _peaks_on_grid(merit, expected, np.full(2, MOST_REACH), scene)[0], scene, 3)

    def _climb(self, merit: Merit, pose: Array, shape: Shape, halvings: int) -> Array:
        """Along the box's own axes, as its faces run."""
        cos, sin = math.cos(pose[3]), math.sin(pose[3])
        axes = np.array([[cos, sin, 0, 0], [-sin, cos, 0, 0], [0, 0, 1, 0], [0, 0, 0, 1 / shape.radius]])
        steps = STEPS @ axes * shape.cell[0]
        for _ in range(MOST_STEPS):
            best = int(merit(pose + steps).argmax())
            pose = pose + steps[best]
            if not best:
                steps, halvings = steps / 2, halvings - 1
            if not halvings:
                break
        return pose

    def _standing(self, points: Array, reach: float) -> tuple[Array, Array]:
        """The points near the target that are not ground, thinned for the fine shape and for the coarse."""
        pose, height = self.motion.pose, self.size[2]
        points = near(points, pose, self._radius + reach + 1, THINNING * self._cell)
        floor = np.minimum(ground_under(points) + CLEARANCE, pose[2] - height / 2 + SURELY_CLEAR)
        points = points[(points[:, 2] > floor) & (np.abs(points[:, 2] - pose[2]) < height / 2 + 1)]
        return points, near(points, pose, np.inf, THINNING * COARSER * self._cell)

    def _surroundings(self, points: Array, reach: float) -> Array:
        points = near(points, self.motion.pose, 0.7 * SCENE_SIZE[0] + reach, THINNING * SCENE_CELL)
        return points[points[:, 2] > ground_under(points) + SURELY_CLEAR]


def _peaks_on_grid(merit: Merit, middle: Array, reach: Array, shape: Shape) -> Array:
    step = THINNING * shape.cell[0]
    x, y = (step * np.arange(-math.ceil(each / step), math.ceil(each / step) + 1) for each in reach)
    poses = np.tile(middle, (len(x), len(y), 1))
    poses[..., 0] += x[:, None]
    poses[..., 1] += y
    merits = merit(poses.reshape(-1, 4)).reshape(len(x), len(y))
    is_peak = merits == cv2.dilate(merits, np.ones((3, 3), np.uint8))
    return poses[is_peak][np.argsort(-merits[is_peak])]


def _heavy_tailed(deviations: Array) -> Array:
    return -2.5 * np.log1p((deviations**2).sum(axis=1) / 4)
