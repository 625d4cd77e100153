"""The picture of a rendered frame: each sensor's pane, with the results on it."""

from collections.abc import Sequence

import cv2
import numpy as np

from keepsight.core.arrays import Array
from keepsight.core.frame import CAMERAS, Frame
from keepsight.core.log import Row
from keepsight.drawing.from_above import FromAbove
from keepsight.drawing.overlay import Overlay
from keepsight.features.depth import DepthView
from keepsight.features.exposure import Exposure
from keepsight.features.senses import Senses, Views

WIDE = 2.0  # panes of this aspect are stacked, not put side by side
SCAN_SIZE, LEAST_SCAN_SIDE = (900, 720), 560
DEPTH_COLOURS = cv2.applyColorMap(np.arange(256, dtype=np.uint8)[None], cv2.COLORMAP_TURBO)[0, ::-1, ::-1]


class Panes:
    """`sensors` are fields of `Frame`. Images are shown as the trackers have aligned them."""

    def __init__(self, sensors: Sequence[str]) -> None:
        self._overlays = {name: Overlay() for name in sensors if name in CAMERAS}
        self._has_scans, self._exposure = "points" in sensors, Exposure()
        self._senses: Senses | None = None
        self._above: FromAbove | None = None
        self._depths: Array | None = None

    def draw(
        self, frame: Frame, time: float, rows: Sequence[Row], masks: Sequence[Array | None] = ()
    ) -> Array:
        panes = self._images(frame)
        for pane, overlay in zip(panes, self._overlays.values(), strict=True):
            overlay.draw(pane, time, rows, masks)
        height, width = panes[0].shape[:2] if panes else (0, 0)
        is_wide = width > WIDE * height
        if self._has_scans:
            size = (
                (width, LEAST_SCAN_SIDE)
                if is_wide
                else (max(height, LEAST_SCAN_SIDE), height)
                if panes
                else SCAN_SIZE
            )
            if self._above is None and frame.points is not None:
                self._above = FromAbove(frame.points, size)
            panes.append(
                self._above.draw(frame.points, rows) if self._above else np.zeros((*size[::-1], 3), np.uint8)
            )
        return panes[0] if len(panes) == 1 else np.concatenate(panes, axis=int(not is_wide))

    def _images(self, frame: Frame) -> list[Array]:
        if len(self._overlays) < 2:
            return [self._exposure(frame.image) for _ in self._overlays]
        self._senses = self._senses or Senses(frame)
        views = self._senses(frame)
        return [self._image(views, name) for name in self._overlays]

    def _image(self, views: Views, name: str) -> Array:
        if name not in views.each:
            return np.zeros((*views.shape, 3), np.uint8)
        if not isinstance(view := views.each[name], DepthView):
            return views.whole(name)
        size = np.array(views.shape[::-1])
        metres = view.metres(size / 2, size, views.shape[::-1])
        if self._depths is None and metres.any():
            self._depths = np.log(np.percentile(metres[metres > 0], [1, 99]) * [0.9, 1.1])
        levels = np.interp(np.log(metres + 1e-9), [0, 1] if self._depths is None else self._depths, (0, 255))
        return DEPTH_COLOURS[levels.astype(np.uint8)] * (metres > 0)[..., None]
