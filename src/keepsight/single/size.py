"""Measuring a change of size: a correlation filter along a row of stretched patches (DSST's scale filter)."""

import math
from dataclasses import dataclass

import cv2
import numpy as np
from scipy import fft

from keepsight.core.arrays import Array
from keepsight.features.crop import Picture, crop
from keepsight.features.hog import CELL, hog
from keepsight.single.filters import RidgeFilter

SCALE, ASPECT = (1, 1), (1, -1)  # the powers by which one step stretches width and height
OVERSAMPLING = 2  # of the one crop that all the patches are taken from
INTERPOLATION = 16  # points of the response for each step
RIDGE = 0.01


@dataclass(frozen=True)
class SizeSearch:
    axis: tuple[int, int]
    step: float
    count: int  # odd
    peak_width: float  # in steps
    cells: int  # in each patch
    rate: float = 0.025
    margin: float = 1.0  # the patch's extent, in boxes
    first_share: float = 0.0  # that the first sample keeps for good, which holds drift back


class SizeFilter:
    def __init__(self, search: SizeSearch, image: Picture, centre: Array, size: Array) -> None:
        self._search = search
        steps = np.arange(search.count) - search.count // 2
        stretch = search.step ** np.outer(steps, search.axis)
        aspect = math.sqrt(np.clip(size[0] / size[1], 1 / 4, 4))
        self._shape = CELL * np.maximum(
            np.round(math.sqrt(search.cells) * np.array([aspect, 1 / aspect])), 3
        ).astype(int)
        self._crop_shape = np.ceil(OVERSAMPLING * self._shape * stretch.max()).astype(int)
        from_middle = np.moveaxis(np.indices(self._shape[::-1])[::-1], 0, -1) - (self._shape - 1) / 2
        places = OVERSAMPLING * from_middle * stretch[:, None, None] + (self._crop_shape - 1) / 2
        self._places = tuple(places[..., i].reshape(search.count, -1).astype(np.float32) for i in (0, 1))
        self._taper = np.hanning(search.count + 2)[1:-1, None].astype(np.float32)
        self._turns = (2j * np.pi * fft.rfftfreq(search.count)).astype(np.complex64)

        self._first = self._sample(image, centre, size)
        label = np.exp(-((fft.ifftshift(steps) / search.peak_width) ** 2) / 2).astype(np.float32)
        self._filter = RidgeFilter(search.rate, RIDGE)
        self._filter.start_with_label(fft.rfft(label), self._first)

    def update(self, image: Picture, centre: Array, size: Array, weight: float) -> Array:
        """Measure the size and learn from it, both as far as `weight` trusts the sighting."""
        search, sample = self._search, self._sample(image, centre, size)
        points = INTERPOLATION * search.count
        peak = int(fft.irfft(self._filter.respond(sample), points).argmax())
        steps = ((peak + points // 2) % points - points // 2) / INTERPOLATION * weight
        self._filter.learn(sample * np.exp(self._turns * steps), weight)
        if search.first_share:
            self._filter.learn(self._first, weight * search.first_share)
        return size * search.step ** np.multiply(steps, search.axis)

    def _sample(self, image: Picture, centre: Array, size: Array) -> Array:
        width, height = self._shape.tolist()
        extent = size * self._search.margin * self._crop_shape / (OVERSAMPLING * self._shape)
        source = crop(image, centre, extent, tuple(self._crop_shape.tolist()))
        if size[0] * size[1] > 2 * width * height:  # the patches are coarser than the image, and would alias
            source = cv2.blur(source, (3, 3))
        patches = cv2.remap(
            source, self._places[0], self._places[1], cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE
        )
        features = hog(patches.reshape(-1, height, width, 3)).swapaxes(0, 1).reshape(len(self._taper), -1)
        return np.ascontiguousarray(fft.rfft(features * self._taper, axis=0).T)
