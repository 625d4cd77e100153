"""What the sensors saw at one moment."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from keepsight.core.arrays import Array
from keepsight.core.calibration import Calibration
from keepsight.core.errors import InputError

ASSUMED_FPS = 30.0  # where nothing gives a rate
CAMERAS = ("rgb", "thermal", "depth")
UNCALIBRATED = Calibration()


@dataclass(frozen=True, slots=True, eq=False)
class Frame:
    """One moment of a recording. Every field is optional.

    `rgb` is `(H, W, 3)`, or `(H, W)` from a grey camera; `time` is in seconds. `depth` is 0 where it
    has no reading. `points` has rows that start with x, y and z, and `pose` takes them to the world.
    `np.asarray(frame)` gives `frame.image`.
    """

    rgb: Array | None = None
    thermal: Array | None = None
    depth: Array | None = None
    points: Array | None = None
    time: float | None = None
    calibration: Calibration | None = None
    pose: Array | None = None

    @property
    def image(self) -> Array:
        """The picture to track in: the colour one, or else the thermal one."""
        image = self.thermal if self.rgb is None else self.rgb
        if image is None:
            raise InputError("this frame has neither an rgb nor a thermal image")
        return image

    @property
    def has_image(self) -> bool:
        return not (self.rgb is None and self.thermal is None)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        return np.array(self.image, dtype=dtype, copy=copy)


def image_of(frame: Frame | Array) -> Array:
    """A frame's picture as `(H, W, 3)` or `(H, W)`, at its own bit depth."""
    image = np.asarray(frame)
    if image.ndim == 3 and image.shape[2] in (1, 4):
        image = image[..., 0] if image.shape[2] == 1 else image[..., :3]
    if (
        image.shape[2:] not in ((), (3,))
        or image.ndim < 2
        or not image.size
        or image.dtype.kind not in "buif"
    ):
        found = f"{image.dtype} of shape {image.shape}" if image.ndim else type(frame).__name__
        raise InputError(f"a frame must be a ks.Frame, or an image of shape (H, W, 3) or (H, W), not {found}")
    return image


def images_of(frame: Frame | Array, may_be_empty: bool = False) -> dict[str, Array]:
    """By camera."""
    if not isinstance(frame, Frame):
        return {"rgb": image_of(frame)}
    images = {name: image_of(image) for name in CAMERAS if (image := getattr(frame, name)) is not None}
    if not (images or may_be_empty):
        raise InputError("this frame has no rgb, thermal or depth image")
    if "depth" in images and images["depth"].ndim != 2:
        raise InputError("a depth image must hold distances in one channel, and this one has three")
    return images


def calibration_of(frame: Frame | Array | None) -> Calibration:
    calibration = frame.calibration if isinstance(frame, Frame) else None
    if not isinstance(calibration, Calibration | None):
        raise InputError(f"a frame's calibration must be a ks.Calibration, not {type(calibration).__name__}")
    return calibration or UNCALIBRATED


def checked_time(time: float) -> float:
    if not math.isfinite(time):
        raise InputError(f"time must be a finite number of seconds, not {time}")
    return float(time)


def time_of(frame: Frame | Array | None, time: float | None) -> float | None:
    """The time that the caller gave, or else the frame's own."""
    time = frame.time if time is None and isinstance(frame, Frame) else time
    return None if time is None else checked_time(time)
