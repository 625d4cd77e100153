"""The Python face of the LiDAR tracker."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from keepsight.core.about import Fps
from keepsight.core.arrays import Array, to_xywh
from keepsight.core.calibration import as_rigid
from keepsight.core.errors import InputError
from keepsight.core.estimate import Estimate, Status
from keepsight.core.frame import Frame, time_of
from keepsight.geometry.clouds import points_of
from keepsight.runtime.saved import Saved
from keepsight.single.frustum import Frustum, bounds_in, box_in_frustum, check_view
from keepsight.single.prompts import checked_box3d
from keepsight.single.scan_follower import ScanFollower
from keepsight.single.tracker import SingleTracker, seconds_between


class LidarTracker(Saved):
    """Follows one object through scans. If they come with calibrated images, `in_image` helps."""

    def __init__(self, in_image: SingleTracker, *, fps: Fps = 10.0) -> None:
        self._in_image, self._interval = in_image, 1 / fps
        self._follower: ScanFollower | None = None

    def init(
        self,
        frame: Frame | Array,
        *,
        box3d: ArrayLike | None = None,
        time: float | None = None,
        **prompt: Any,
    ) -> Estimate:
        """Start from `box3d` or, in a calibrated frame with an image, from any prompt for that."""
        frame = _as_frame(frame)
        prompt = {name: value for name, value in prompt.items() if value is not None}
        if (box3d is None) == (not prompt):
            raise InputError("give box3d=, or one of xywh=, xyxy=, mask=, point= and text=")
        box = None if box3d is None else checked_box3d(box3d)
        points, time, pose = points_of(frame), time_of(frame, time), _pose_of(frame)
        if not len(points):
            raise InputError("the first scan is empty")
        frustum = Frustum(self._in_image)
        if frame.has_image:
            check_view(frame, points)
        if box is None:
            if not frame.has_image:
                raise InputError(
                    "to start from the image, the frame needs one, and a calibration; or give box3d="
                )
            seen = self._in_image.init(frame, time=time, **prompt)
            if seen.status is Status.LOST:
                raise InputError("nothing in the first image fits the text")
            box = box_in_frustum(frame, points, seen.xyxy)
            frustum.adopt(frame, box, seen)
        self._follower, self._frustum, self._time, self._pose = ScanFollower(points, box), frustum, time, pose
        return self._estimate(frame, time, 1.0, Status.TRACKED)

    def update(self, frame: Frame | Array, time: float | None = None) -> Estimate:
        """Find the target. Without `time` (seconds), the frame's own is used, or one step of `fps`."""
        follower, frame = self._follower, _as_frame(frame)
        if follower is None:
            raise InputError("call init with the target's box before update")
        is_out = frame.has_image and frame.points is None
        points, time, pose = (
            np.empty((0, 3), np.float32) if is_out else points_of(frame),
            time_of(frame, time),
            _pose_of(frame),
        )
        seconds = seconds_between(self._time, time) or self._interval
        follower.predict(
            seconds, None if pose is None or self._pose is None else np.linalg.solve(pose, self._pose)
        )
        self._time, self._pose = time, self._pose if pose is None else pose
        ray = self._frustum.ray(frame, time, follower) if frame.has_image else None
        score, status = follower.register(points, ray)
        if ray and status is Status.LOST:
            status = Status.UNCERTAIN
        return self._estimate(frame, time, score, status)

    def _estimate(self, frame: Frame, time: float | None, score: float, status: Status) -> Estimate:
        assert self._follower
        box = self._follower.box3d
        if frame.has_image and status is Status.TRACKED:
            self._frustum.correct(frame, time, self._follower)
        return Estimate(to_xywh(bounds_in(frame, box)[None])[0], score, status, box3d=box)


def _as_frame(frame: Frame | Array) -> Frame:
    return frame if isinstance(frame, Frame) else Frame(points=frame)


def _pose_of(frame: Frame) -> Array | None:
    return None if frame.pose is None else as_rigid(frame.pose, "the pose")
