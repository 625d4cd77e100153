"""From a frame to its views: each camera's image, developed and laid over the first one's."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from keepsight.core.arrays import Array
from keepsight.core.calibration import Calibration
from keepsight.core.errors import InputError
from keepsight.core.frame import CAMERAS, Frame, calibration_of, images_of
from keepsight.features.crop import Picture, Source, View, crop
from keepsight.features.depth import depth_view
from keepsight.features.exposure import Exposure, sample_of
from keepsight.features.thermal import Thermal
from keepsight.geometry.alignment import estimate_homography, on_centres, stretch

SAME = np.eye(3)
BLANK = 4  # grey levels: an image that spans no more shows nothing
LEAST_SHARED = 0.05  # of the smaller of two views that a homography must lay over the other


@dataclass(frozen=True)
class Views:
    """What the cameras that work show. `shape` and `main` are those of the camera that boxes refer to."""

    each: dict[str, Picture]
    main: str
    shape: tuple[int, int]

    @property
    def has_picture(self) -> bool:
        return self.main in self.each and self.main != "depth"

    @cached_property
    def picture(self) -> Array:
        """The main camera's whole image, as 8-bit RGB. It is black while that camera is out."""
        return self.whole(self.main) if self.has_picture else np.zeros((*self.shape, 3), np.uint8)

    def whole(self, name: str) -> Array:
        view, size = self.each[name], np.array(self.shape[::-1])
        return crop(view, size / 2, size, self.shape[::-1]) if isinstance(view, Source) else view


class Senses:
    """Develops the frames of one recording in turn. The first one settles the main camera and its size."""

    def __init__(self, first: Frame | Array) -> None:
        self._main, image = next(iter(images_of(first).items()))
        self.shape = self.latest_shape = image.shape[0], image.shape[1]
        self._exposure, self._thermal = Exposure(), {name: Thermal() for name in CAMERAS}
        self._estimated: dict[str, tuple[Array, tuple[int, ...]]] = {}  # with the shape that it is for
        self._latest: dict[str, tuple[object, Array | None]] = {}  # homographies, and what they came from
        self._knows_several = False

    def __call__(self, frame: Frame | Array) -> Views:
        images, calibration = images_of(frame, may_be_empty=self._knows_several), calibration_of(frame)
        if not self._knows_several and not isinstance(frame, Frame):
            images = {self._main: images["rgb"]}
        self._knows_several |= len(images) > 1
        if self._main in images:
            self.latest_shape = images[self._main].shape[:2]
            if self.latest_shape != self.shape:  # a stream that changes size still shows the same view
                flags = cv2.INTER_NEAREST if self._main == "depth" else cv2.INTER_AREA
                images[self._main] = cv2.resize(images[self._main], self.shape[::-1], interpolation=flags)
        views = Views({}, self._main, self.shape)
        for name, image in images.items():
            if not (self._knows_several and _is_blank(name, image)):
                views.each[name] = self._develop(name, image, calibration, views)
        return views

    def _develop(self, name: str, image: Array, calibration: Calibration, views: Views) -> Picture:
        from_frame = None if name == self._main else self._from_frame(name, image, calibration, views)
        if name == "depth":
            return depth_view(image, from_frame, calibration.depth_unit)
        if name == "thermal" or image.ndim == 2:
            return self._thermal[name](image, from_frame)
        return self._exposure(image) if name == self._main else View(self._exposure(image), from_frame)

    def _from_frame(self, name: str, image: Array, calibration: Calibration, views: Views) -> Array | None:
        to_rgb = {"rgb": SAME, "thermal": calibration.thermal_to_rgb, "depth": calibration.depth_to_rgb}
        own, main = to_rgb[name], to_rgb[self._main]
        is_given = own is not None and main is not None
        # The makers of depth cameras register them, and their edges are too few to do better by.
        if not (is_given or name in self._estimated or name == "depth") and views.has_picture:
            self._estimated[name] = estimate_homography(Exposure()(image), views.picture), image.shape
        key = is_given and (own.tobytes(), main.tobytes()), name in self._estimated, image.shape
        if name not in self._latest or self._latest[name][0] != key:
            homography, shape = self._estimated.get(name, (SAME, self.shape))
            to_frame = np.linalg.solve(main, own) if is_given else homography @ stretch(image.shape, shape)
            _check_overlap(name, to_frame, image.shape, self.shape)
            self._latest[name] = (
                key,
                None if (to_frame == SAME).all() else on_centres(np.linalg.inv(to_frame)),
            )
        return self._latest[name][1]


def _is_blank(name: str, image: Array) -> bool:
    """A few pixels usually settle it."""
    if name == "depth":
        return not any((each > 0).any() for each in (sample_of(image, 100), image))
    least = BLANK * (image.dtype == np.uint8)
    return not any(
        np.fmax.reduce(each, None) > least + float(np.fmin.reduce(each, None))
        for each in (sample_of(image, 100), image)
    )


def _check_overlap(name: str, homography: Array, shape: tuple[int, ...], onto: tuple[int, ...]) -> None:
    own, other = (np.array([[0, 0], [w, 0], [w, h], [0, h]], np.float32) for h, w, *_ in (shape, onto))
    own = cv2.perspectiveTransform(own[None], homography)[0]
    if not cv2.intersectConvexConvex(own, other)[0] > LEAST_SHARED * min(map(cv2.contourArea, (own, other))):
        raise InputError(
            f"the calibration is wrong: it puts the {name} image's corners at {own.round().tolist()}, "
            f"outside the {onto[1]}x{onto[0]} frame"
        )
