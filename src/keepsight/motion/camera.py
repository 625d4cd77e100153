"""The camera's motion between two frames, from the flow of corners in the background."""

from typing import NamedTuple

import cv2
import numpy as np

from keepsight.core.arrays import Array
from keepsight.motion.corners import small_view, spread_corners

WIDTH = 384  # pixels, at which it is measured
CELLS = 12
AGREE_WITHIN = 1.0  # pixels
# With fewer corners in agreement, they may all be on objects that the detector missed, or there was a cut.
MIN_AGREEING, MIN_AGREEING_SHARE = 30, 0.3
STILL_WITHIN = 0.05  # pixels


class View(NamedTuple):
    grey: Array
    corners: Array
    scale: Array  # of the frame's pixels to one of the view's, in x and y


def view_of(rgb: Array, xyxy: Array) -> View:
    """`xyxy` are the objects, which move by themselves."""
    grey = small_view(rgb, WIDTH, CELLS)
    scale = np.divide(rgb.shape[1::-1], grey.shape[::-1])
    return View(grey, spread_corners(grey, CELLS, xyxy / np.tile(scale, 2)), scale)


def warp_between(earlier: View, later: View) -> Array | None:
    """The 2x3 turn, zoom and shift; None if the camera is still, or if its motion cannot be told."""
    if len(earlier.corners) < MIN_AGREEING or earlier.grey.shape != later.grey.shape:
        return None
    found, followed, _ = cv2.calcOpticalFlowPyrLK(
        earlier.grey, later.grey, earlier.corners, earlier.corners.copy(), winSize=(11, 11), maxLevel=3
    )
    before, after = (each[followed.ravel() > 0] for each in (earlier.corners, found))
    if len(before) < MIN_AGREEING or np.median(np.abs(after - before).max(axis=1)) < STILL_WITHIN:
        return None
    warp, agreeing = cv2.estimateAffinePartial2D(
        (before + 0.5) * earlier.scale,
        (after + 0.5) * later.scale,
        ransacReprojThreshold=AGREE_WITHIN * later.scale[0],
    )
    return warp if agreeing.sum() >= max(MIN_AGREEING, MIN_AGREEING_SHARE * len(earlier.corners)) else None
