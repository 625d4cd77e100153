"""What a frame adds to its detections: how they look, and how the camera has moved."""

from typing import Any, NamedTuple

from keepsight.core.arrays import Array, as_rows
from keepsight.core.detections import Detections, check_rows
from keepsight.core.frame import Frame, image_of
from keepsight.multi.looks import unit_length


class Sensed(NamedTuple):
    given: Detections | None
    warp: Array | None
    embeddings: Array | None
    are_own: bool  # the embeddings are the user's
    view: Any = None


class Senses:
    def __init__(self, appearance: bool, camera_motion: bool) -> None:
        self._appearance, self._camera_motion = appearance, camera_motion
        self._view: Any = None
        self._exposure: Any = None
        self.latest: tuple[Array | None, Array | None] = None, None  # warp and embeddings

    def sense(
        self, rows: Array, given: Detections | None, frame: Frame | Array | None, warp: Array | None
    ) -> Sensed:
        """What the user gave wins. Nothing is kept until `move_on`, since the frame may yet be refused."""
        own = given.embeddings if given else None
        embeddings = None if own is None else unit_length(own)
        describes = self._appearance and own is None and len(rows) > 0
        follows = self._camera_motion and warp is None
        has_image = frame.rgb is not None or frame.thermal is not None if isinstance(frame, Frame) else True
        if frame is None or not has_image or not (describes or follows):
            return Sensed(given, warp, embeddings, own is not None)

        # OpenCV takes long to load, and those who give only boxes never need it.
        from keepsight.features.exposure import Exposure
        from keepsight.features.looks import describe
        from keepsight.motion.camera import view_of, warp_between

        check_rows(rows := as_rows(rows, "detections", 5, 6))
        self._exposure = self._exposure or Exposure()
        rgb, view = self._exposure(image_of(frame)), None
        if describes:
            embeddings = unit_length(describe(rgb, rows[:, :4]))
        if follows:
            view = view_of(rgb, rows[:, :4])
            warp = warp_between(self._view, view) if self._view else None
        return Sensed(given, warp, embeddings, own is not None, view)

    def move_on(self, sensed: Sensed) -> None:
        self._view, self.latest = sensed.view, (sensed.warp, sensed.embeddings)
