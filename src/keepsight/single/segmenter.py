"""SAM 2 on a crop of a frame, with a bounded memory of one object."""

import math
from collections import deque
from typing import NamedTuple

import cv2
import numpy as np

from keepsight.core.arrays import Array, sigmoid
from keepsight.geometry.plain import centre_of, size_of
from keepsight.networks.sam2 import Sam2

INSIDE, FIRST_CORNER, SECOND_CORNER, NO_POINT = range(1, 5)
PROMPTED = 6  # the age that marks a prompted frame's memory
POINTERS = 15
BOX_BONUS = 0.05  # of quality, for the mask that was trained to answer a box
CONTEXT, LARGE = 2.1, 400.0  # sizes around a small target; and the pixels at which that is halved
SCRAP = 0.1  # of the largest piece's area: a smaller piece of a mask does not stretch its box


class View(NamedTuple):
    """A crop, and what the network saw in it."""

    xyxy: Array  # in whole pixels of the frame
    features: list[Array]


class Guess(NamedTuple):
    """One of the masks that the network offers."""

    view: View
    logits: Array  # over the view
    xyxy: Array | None  # in the frame; None if the mask is empty
    quality: float  # the overlap with the object that the network expects
    presence: float  # the logit that the object is in view
    pointer: Array

    def mask(self, shape: tuple[int, ...], shift: Array | None = None) -> Array:
        xyxy = self.view.xyxy + (0 if shift is None else np.tile(shift.round().astype(int), 2))
        inside = cv2.resize(self.logits, size_of(xyxy).tolist(), interpolation=cv2.INTER_CUBIC) > 0
        mask, (x1, y1, x2, y2) = np.zeros(shape[:2], bool), xyxy.clip(0, np.tile(shape[1::-1], 2))
        mask[y1:y2, x1:x2] = inside[y1 - xyxy[1] :, x1 - xyxy[0] :][: y2 - y1, : x2 - x1]
        return mask

    def mask_within(self, shape: tuple[int, ...], xyxy: Array) -> Array:
        """The part of the mask in and just around a box; or, if that is empty, the box itself."""
        inside, slack = np.zeros(shape[:2], bool), size_of(xyxy) / 10
        (x1, y1), (x2, y2) = (
            np.floor(xyxy[:2] - slack).astype(int).clip(0),
            np.ceil(xyxy[2:] + slack).astype(int).clip(0),
        )
        inside[y1:y2, x1:x2] = True
        mask = self.mask(shape) & inside
        return mask if mask.any() else inside

    def touches_border(self, shape: tuple[int, ...]) -> bool:
        return self.xyxy is not None and bool(
            (self.xyxy[:2] < 2).any() or (self.xyxy[2:] + 2 > shape[1::-1]).any()
        )


def extent_around(size: Array) -> Array:
    """Of the crop for a target. A large one moves less for its size, and needs the pixels for its outline."""
    mean = math.sqrt(size.prod())
    return 1.3 * size + CONTEXT * mean / (1 + mean / LARGE)


class Segmenter:
    def __init__(self, network: Sam2, memories: int) -> None:
        self._network, self._capacity = network, memories

    def view(self, image: Array, centre: Array, extent: Array) -> View:
        """The crop is moved and cut to lie inside the frame, where its few pixels are of use."""
        frame_size = np.array(image.shape[1::-1])
        extent = np.minimum(np.maximum(extent, 8).round().astype(int), frame_size)
        corner = np.clip((centre - extent / 2).round().astype(int), 0, frame_size - extent)
        xyxy = np.concatenate([corner, corner + extent])
        return View(xyxy, self._network.encode(image=self._resampled(image, xyxy)))

    def prompted(self, view: View, points: Array, labels: list[int]) -> list[Guess]:
        """With no regard to memory."""
        shares = (points - view.xyxy[:2]) / (view.xyxy[2:] - view.xyxy[:2])
        return self._decode(
            view, view.features[0], np.vstack([shares, [0, 0]]), [*labels, NO_POINT], is_first=True
        )

    def boxed(self, image: Array, xyxy: Array) -> Guess:
        view = self.view(image, centre_of(xyxy), extent_around(size_of(xyxy)))
        guesses = self.prompted(view, xyxy.reshape(2, 2), [FIRST_CORNER, SECOND_CORNER])
        return max(guesses, key=lambda each: each.quality + BOX_BONUS * (each is guesses[0]))

    def recalled(self, view: View) -> list[Guess]:
        held, ages = min(self._remembered, self._capacity) + 1, self._remembered - 1 - self._numbers
        ages[0] = PROMPTED
        (features,) = self._network.recall(
            features=view.features[0],
            keys=self._keys[:, :held],
            values=self._values[:held],
            ages=ages[:held],
            pointers=np.array([*self._pointers, self._first_pointer]),
            pointer_ages=np.arange(1, len(self._pointers) + 2, dtype=np.float32),
        )
        return self._decode(view, features, np.zeros((2, 2)), [NO_POINT] * 2, is_first=False)[1:]

    def begin(self, guess: Guess, mask: Array) -> None:
        """Forget all else, and keep this mask of the whole frame for good."""
        chances = self._resampled(mask.astype(np.float32), guess.view.xyxy).clip(0, 1)
        keys, values = self._network.memorise(features=guess.view.features[0], mask=chances)
        self._keys = np.repeat(keys[:, None], self._capacity + 1, axis=1)
        self._values = np.repeat(values[None], self._capacity + 1, axis=0)
        self._numbers, self._remembered = np.zeros(self._capacity + 1, np.int64), 0
        self._first_pointer, self._pointers = guess.pointer, deque[Array](maxlen=POINTERS)

    def remember(self, guess: Guess) -> None:
        """In the place of the oldest, apart from the prompted one."""
        logits = cv2.resize(guess.logits, (self._network.side,) * 2)
        slot = 1 + self._remembered % self._capacity
        self._keys[:, slot], self._values[slot] = self._network.memorise(
            features=guess.view.features[0], mask=sigmoid(logits)
        )
        self._numbers[slot], self._remembered = self._remembered, self._remembered + 1
        self._pointers.appendleft(guess.pointer)

    def _resampled(self, image: Array, xyxy: Array) -> Array:
        patch, side = image[xyxy[1] : xyxy[3], xyxy[0] : xyxy[2]], self._network.side
        shrinks = patch.shape[0] * patch.shape[1] > side * side
        return cv2.resize(patch, (side, side), interpolation=cv2.INTER_AREA if shrinks else cv2.INTER_CUBIC)

    def _decode(
        self, view: View, features: Array, points: Array, labels: list[int], is_first: bool
    ) -> list[Guess]:
        logits, qualities, pointers, presence = self._network.decode(
            features=features,
            middle=view.features[1],
            fine=view.features[2],
            points=points.astype(np.float32),
            labels=np.array(labels, np.int64),
            is_first=np.array([is_first], np.float32),
        )
        return [
            Guess(view, each, _bounds(each, view.xyxy), float(quality), presence.item(), pointer)
            for each, quality, pointer in zip(logits, qualities, pointers, strict=True)
        ]


def _bounds(logits: Array, view_xyxy: Array) -> Array | None:
    inside = cv2.resize(logits, None, fx=4, fy=4) > 0
    pieces = cv2.connectedComponentsWithStats(inside.view(np.uint8))[2][1:]
    if not len(pieces):
        return None
    pieces = pieces[pieces[:, cv2.CC_STAT_AREA] >= SCRAP * pieces[:, cv2.CC_STAT_AREA].max()]
    corners = np.array([pieces[:, :2].min(axis=0), (pieces[:, :2] + pieces[:, 2:4]).max(axis=0)])
    return (view_xyxy[:2] + corners / len(inside) * (view_xyxy[2:] - view_xyxy[:2])).ravel()
