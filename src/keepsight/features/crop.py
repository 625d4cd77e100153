"""Cutting a patch out of an image."""

import cv2
import numpy as np

from keepsight.core.arrays import Array


def crop(image: Array, centre: Array, extent: Array, shape: tuple[int, int], angle: float = 0.0) -> Array:
    """The region of this centre and extent, resampled to `shape` (width, height). Edges repeat outwards."""
    (x, y), (width, height) = centre.tolist(), extent.tolist()
    step_x, step_y = width / shape[0], height / shape[1]
    # OpenCV puts a pixel's centre at a whole number, and we put its corner there.
    to_image = np.array(
        [[step_x, 0, x - (width - step_x + 1) / 2], [0, step_y, y - (height - step_y + 1) / 2]]
    )
    if angle:  # radians, about the centre
        to_image = cv2.getRotationMatrix2D((x - 0.5, y - 0.5), np.degrees(angle), 1) @ np.vstack(
            [to_image, [0, 0, 1]]
        )
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return cv2.warpAffine(image, to_image, shape, flags=flags, borderMode=cv2.BORDER_REPLICATE)
