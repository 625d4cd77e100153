"""Between the world and a camera's image. A `projection` is 3x4, and gives pixels times their depth."""

from itertools import product
from typing import NamedTuple

import numpy as np

from keepsight.core.arrays import Array
from keepsight.core.frame import Frame, calibration_of

NEAREST = 0.1  # metres: what is closer, or behind the camera, is put there
CORNERS = np.array(list(product((-0.5, 0.5), repeat=3)))


def project(projection: Array, points: Array) -> tuple[Array, Array]:
    """Pixels, and depths along the camera's axis."""
    scaled = points[..., :3] @ projection[:, :3].T + projection[:, 3]
    return scaled[..., :2] / np.maximum(scaled[..., 2:], NEAREST), scaled[..., 2]


def unproject(projection: Array, pixel: Array, depth: float) -> Array:
    return np.linalg.solve(projection[:, :3], np.append(pixel, 1) * depth - projection[:, 3])


def corners_of(box3d: Array) -> Array:
    """`(N, 8, 3)`"""
    x, y, z = np.moveaxis(CORNERS * box3d[:, None, 3:6], 2, 0)
    cos, sin = np.cos(box3d[:, 6:7]), np.sin(box3d[:, 6:7])
    return np.stack([x * cos - y * sin, x * sin + y * cos, z], axis=2) + box3d[:, None, :3]


def image_bounds(projection: Array, box3d: Array, size: tuple[int, ...] | None = None) -> Array:
    """The `xyxy` of each box, cut to an image of this size; NaN for one that is not in it."""
    pixels, depths = project(projection, corners_of(box3d))
    xyxy = np.hstack([pixels.min(axis=1), pixels.max(axis=1)]).reshape(-1, 4)
    xyxy = xyxy.clip(0, np.tile(size or np.inf, 2 if size else 4))
    xyxy[(depths.mean(axis=1) < NEAREST) | (xyxy[:, 2:] <= xyxy[:, :2]).any(axis=1)] = np.nan
    return xyxy


class Lens(NamedTuple):
    """A frame's camera, as its LiDAR's boxes need it."""

    projection: Array
    size: tuple[int, ...] | None  # of the image, if the frame has one

    def bounds(self, box3d: Array) -> Array:
        return image_bounds(self.projection, box3d, self.size)


def lens_of(frame: Frame) -> Lens | None:
    if (projection := calibration_of(frame).lidar_to_pixels) is None:
        return None
    return Lens(projection, frame.image.shape[1::-1] if frame.has_image else None)


def depth_image(projection: Array, points: Array, size: tuple[int, int]) -> Array:
    """The nearest point in each pixel, in metres, and 0 where there is none."""
    pixels, depths = project(projection, points)
    shown = np.flatnonzero((depths > NEAREST) & (pixels >= 0).all(axis=1) & (pixels < size).all(axis=1))
    shown = shown[np.argsort(-depths[shown])]
    image = np.zeros(size[::-1], np.float32)
    image[tuple(pixels[shown, ::-1].astype(int).T)] = depths[shown]
    return image
