"""Telling whether a camera is standing still."""

import math

import cv2
import numpy as np

from keepsight.core.arrays import Array
from keepsight.motion.corners import small_view, spread_corners

WIDTH = 320  # pixels, at which all of this is measured
GRID = 12  # cells along each side, each giving its best corner
MIN_TEXTURED = 0.3  # of the cells. With fewer, the corners may all be on moving objects
STILL_WITHIN = 1.0  # pixels
MIN_STILL = 0.15  # of the corners. Low, so that a crowd passing is not taken for the camera
SETTLE = 1.5  # seconds for which a camera that has moved must keep still
RENEW_EVERY = 10.0  # seconds. Comparing with an old view catches slow drift too


class Steadiness:
    """A camera has moved when hardly any corner of an earlier view is still in its place."""

    def __init__(self) -> None:
        self._view: Array | None = None
        self._corners = np.empty((0, 2), np.float32)
        self._view_time, self._moved_at = 0.0, -math.inf

    def is_moving(self, rgb: Array, time: float) -> bool:
        view = small_view(rgb, WIDTH, GRID)
        moved = False
        if self._view is not None and len(self._corners) >= MIN_TEXTURED * GRID**2:
            found, tracked, _ = cv2.calcOpticalFlowPyrLK(
                self._view, view, self._corners, self._corners.copy(), winSize=(11, 11), maxLevel=1
            )
            still = (np.hypot(*(found - self._corners).T) < STILL_WITHIN) & (tracked.ravel() > 0)
            moved = still.mean() < MIN_STILL
            self._moved_at = time if moved else self._moved_at
        if self._view is None or moved or abs(time - self._view_time) > RENEW_EVERY:
            self._view, self._corners, self._view_time = view, spread_corners(view, GRID), time
        return abs(time - self._moved_at) < SETTLE
