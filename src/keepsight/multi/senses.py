"""What a frame adds to its detections: how they look, and how the camera has moved."""

from typing import Any

from keepsight.core.arrays import Array, as_rows
from keepsight.core.detections import check_rows
from keepsight.core.frame import Frame, image_of


class Senses:
    def __init__(self, appearance: bool, camera_motion: bool) -> None:
        self._appearance, self._camera_motion = appearance, camera_motion
        self._exposure: Any = None
        self.view: Any = None  # of the previous frame

    def sense(
        self, frame: Frame | Array, rows: Array, warp: Array | None, embeddings: Array | None
    ) -> tuple[Array | None, Array | None, Any]:
        """The warp and embeddings, where the user gave none; and the view to keep if the frame is tracked."""
        describes = self._appearance and embeddings is None and len(rows) > 0
        follows = self._camera_motion and warp is None
        is_blank = isinstance(frame, Frame) and frame.rgb is None and frame.thermal is None
        if is_blank or not (describes or follows):
            return warp, embeddings, None

        # OpenCV takes long to load, and those who give only boxes never need it.
        from keepsight.features.exposure import Exposure
        from keepsight.features.looks import describe
        from keepsight.motion.camera import view_of, warp_between

        check_rows(rows := as_rows(rows, "detections", 5, 6))
        self._exposure = self._exposure or Exposure()
        rgb, view = self._exposure(image_of(frame)), None
        if follows:
            view = view_of(rgb, rows[:, :4])
            warp = warp_between(self.view, view) if self.view else None
        return warp, describe(rgb, rows[:, :4]) if describes else embeddings, view
