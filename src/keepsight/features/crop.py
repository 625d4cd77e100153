"""Cutting a patch out of a sensor's image."""

from dataclasses import dataclass

import cv2
import numpy as np

from keepsight.core.arrays import Array


class Source:
    """An image that is made into 8-bit RGB only where it is cut, which is far less work."""

    def patch(self, to_frame: Array, shape: tuple[int, int]) -> Array:
        """`to_frame` is a 2x3 warp from the patch."""
        raise NotImplementedError


Picture = Array | Source


@dataclass(frozen=True)
class Stack(Source):
    """Early fusion: each further picture takes a channel from the first. One that is missing is black."""

    pictures: list[Picture | None]

    def patch(self, to_frame: Array, shape: tuple[int, int]) -> Array:
        stack = np.zeros((shape[1], shape[0], 3), np.uint8)
        for channels, picture in zip((slice(3), slice(2, 3), slice(1)), self.pictures, strict=False):
            stack[..., channels] = 0 if picture is None else _patch(picture, to_frame, shape)[..., channels]
        return stack


@dataclass(frozen=True)
class View(Source):
    image: Array
    from_frame: Array | None  # a homography between pixel centres; None if the image is the frame's own

    def cut(self, to_frame: Array, shape: tuple[int, int], flags: int = cv2.INTER_LINEAR) -> Array:
        """The image's own values."""
        if self.from_frame is None:
            return _warp(self.image, to_frame, shape, flags)
        matrix = self.from_frame[:, :2] @ to_frame
        matrix[:, 2] += self.from_frame[:, 2]
        if not (matrix[2, 0] or matrix[2, 1]):
            return _warp(self.image, matrix[:2] / matrix[2, 2], shape, flags)
        return cv2.warpPerspective(
            self.image, matrix, shape, flags=flags | cv2.WARP_INVERSE_MAP, borderMode=cv2.BORDER_REPLICATE
        )

    def patch(self, to_frame: Array, shape: tuple[int, int]) -> Array:
        return self.cut(to_frame, shape)


def crop(image: Picture, centre: Array, extent: Array, shape: tuple[int, int], angle: float = 0.0) -> Array:
    """The region of this centre and extent, resampled to `shape` (width, height). Edges repeat outwards."""
    to_frame = placing(centre, extent, shape)
    if angle:  # radians, about the centre
        turn = cv2.getRotationMatrix2D((centre - 0.5).tolist(), np.degrees(angle), 1)
        to_frame = turn @ np.vstack([to_frame, [0, 0, 1]])
    return _patch(image, to_frame, shape)


def placing(centre: Array, extent: Array, shape: tuple[int, int]) -> Array:
    """The warp from a patch to the frame."""
    (x, y), (width, height) = centre.tolist(), extent.tolist()
    step_x, step_y = width / shape[0], height / shape[1]
    # OpenCV puts a pixel's centre at a whole number, and we put its corner there.
    return np.array([[step_x, 0, x - (width - step_x + 1) / 2], [0, step_y, y - (height - step_y + 1) / 2]])


def _patch(image: Picture, to_frame: Array, shape: tuple[int, int]) -> Array:
    return image.patch(to_frame, shape) if isinstance(image, Source) else _warp(image, to_frame, shape)


def _warp(image: Array, to_image: Array, shape: tuple[int, int], flags: int = cv2.INTER_LINEAR) -> Array:
    flags |= cv2.WARP_INVERSE_MAP
    return cv2.warpAffine(image, to_image, shape, flags=flags, borderMode=cv2.BORDER_REPLICATE)
