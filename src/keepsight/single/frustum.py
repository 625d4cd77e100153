"""A camera beside a LiDAR. It tells the target's direction, and is told its outline and size."""

import numpy as np

from keepsight.core.arrays import Array
from keepsight.core.boxes3d import BOX, SCORE
from keepsight.core.errors import InputError
from keepsight.core.estimate import Estimate, Status
from keepsight.core.frame import Frame, calibration_of
from keepsight.geometry.boxes import overlap, overlaps
from keepsight.geometry.clouds import near, points_of
from keepsight.geometry.plain import centre_of, size_of
from keepsight.geometry.projection import NEAREST, image_bounds, lens_of, project, unproject
from keepsight.perception.clusters import RANGE, THINNING, find_objects
from keepsight.single.scan_follower import Ray, ScanFollower
from keepsight.single.tracker import SingleTracker

LEAST_PIXELS, MOST_POINTS = 8, 20_000
ACROSS = 0.15  # the error of a ray, in target sizes
APART = 0.4  # the overlap under which the image tracker starts again
WELL_SEEN = 30.0  # points, with which the 3D box and the image tracker have an equal say
LEAST_SHOWN = 0.01  # of a scan's points, in the image
PULL = 0.5  # of the image box's size towards the 3D one's
HIDDEN = 0.4  # the share of a frustum's points before the target, past which the camera sees those instead
WIDEN = 0.6  # box widths from its middle


class Frustum:
    def __init__(self, tracker: SingleTracker) -> None:
        self._tracker = tracker
        self._seen: Estimate | None = None
        self._offset = np.zeros(2)  # of the image tracker's box from the 3D one's, in its sizes

    def adopt(self, frame: Frame, box3d: Array, seen: Estimate) -> None:
        """The image tracker has started by itself."""
        self._seen = seen
        self._offset = (
            np.nan_to_num(centre_of(seen.xyxy) - centre_of(bounds_in(frame, box3d))) / seen.xywh[2:]
        )

    def ray(self, frame: Frame, time: float | None, follower: ScanFollower) -> Ray | None:
        """Through the middle of the target, if the image tracker is sure of it."""
        projection = _projection(frame)
        if self._seen is None:
            return None
        seen = self._seen = self._tracker.update(frame, time)
        xyxy, (pixel, depth) = bounds_in(frame, follower.box3d), project(projection, follower.motion.pose)
        if seen.status is not Status.TRACKED or not _is_whole(xyxy, frame) or not _is_whole(seen.xyxy, frame):
            return None
        if _is_hidden(frame, xyxy, follower):
            return None
        pixel = pixel + centre_of(seen.xyxy) - self._offset * seen.xywh[2:] - centre_of(xyxy)
        origin, place = (unproject(projection, pixel, each) for each in (0.0, float(depth)))
        return Ray(origin, (place - origin) / np.linalg.norm(place - origin), ACROSS * follower.size.mean())

    def correct(self, frame: Frame, time: float | None, follower: ScanFollower) -> None:
        """After a registration that can be trusted."""
        xyxy, trust = bounds_in(frame, follower.box3d), follower.usual / (follower.usual + WELL_SEEN)
        if not _is_whole(xyxy, frame):
            return
        if self._seen is None or (trust > 0.5 and overlap(self._seen.xyxy, xyxy) < APART):
            if not _is_hidden(frame, xyxy, follower):
                self._seen, self._offset = self._tracker.init(frame, xyxy=xyxy, time=time), np.zeros(2)
        elif self._seen.status is not Status.LOST:
            seen = self._seen
            self._offset += trust * ((centre_of(seen.xyxy) - centre_of(xyxy)) / seen.xywh[2:] - self._offset)
            self._tracker.resize(seen.xywh[2:] * (size_of(xyxy) / seen.xywh[2:]) ** PULL)


def check_view(frame: Frame, points: Array) -> None:
    projection, shape = _projection(frame), frame.image.shape
    pixels, depths = project(projection, points)
    shown = (depths > NEAREST) & (pixels >= 0).all(axis=1) & (pixels < shape[1::-1]).all(axis=1)
    if shown.mean() < LEAST_SHOWN:
        raise InputError(
            f"the calibration is wrong: it puts {shown.sum():,} of {len(points):,} points in the image"
        )


def box_in_frustum(frame: Frame, points: Array, xyxy: Array) -> Array:
    """Of the clusters behind an image box, the one that fills it best."""
    projection, shape, points = (
        _projection(frame),
        frame.image.shape,
        near(points, np.zeros(2), RANGE, THINNING),
    )
    pixels, depths = project(projection, points)
    # The ground around the target is needed to find what stands on it.
    rows = find_objects(
        points[(depths > NEAREST) & (np.abs(pixels[:, 0] - centre_of(xyxy)[0]) < WIDEN * size_of(xyxy)[0])]
    )
    bounds = np.nan_to_num(image_bounds(projection, rows[:, :BOX], shape[1::-1]))
    shared = overlaps(bounds, np.tile(xyxy, (len(rows), 1)))
    if not shared.max(initial=0) > 0.1:
        raise InputError("the scan shows no object behind that box: check the calibration, or give box3d=")
    return rows[np.argmax(shared + 0.2 * rows[:, SCORE] * (shared > 0.1)), :BOX]


def bounds_in(frame: Frame, box3d: Array) -> Array:
    """NaN without a calibration, or out of view."""
    lens = lens_of(frame)
    return lens.bounds(box3d[None])[0] if lens else np.full(4, np.nan)


def _projection(frame: Frame) -> Array:
    if (projection := calibration_of(frame).lidar_to_pixels) is None:
        raise InputError("to use images with scans, give a calibration with intrinsics and lidar_to_camera")
    return projection


def _is_hidden(frame: Frame, xyxy: Array, follower: ScanFollower) -> bool:
    if frame.points is None:
        return False
    points, projection = points_of(frame), _projection(frame)
    nearest = project(projection, follower.motion.pose)[1] - follower.size.max() / 2
    pixels, depths = project(projection.astype(np.float32), points[:: len(points) // MOST_POINTS + 1])
    x, y = np.abs(pixels - centre_of(xyxy)).T
    depths = depths[(x < size_of(xyxy)[0] / 2) & (y < size_of(xyxy)[1] / 2) & (depths > NEAREST)]
    return bool(np.count_nonzero(depths < nearest - 1) > HIDDEN * len(depths) + 1)


def _is_whole(xyxy: Array, frame: Frame) -> bool:
    """A box that the border cuts does not move with its object."""
    return bool(
        (xyxy[:2] > 0).all()
        and (xyxy[2:] < frame.image.shape[1::-1]).all()
        and size_of(xyxy).min() > LEAST_PIXELS
    )
