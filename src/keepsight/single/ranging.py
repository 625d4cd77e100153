"""What depth adds: where the target can be, whether it is hidden, and how large it must look."""

import math
from dataclasses import replace

import cv2
import numpy as np

from keepsight.core.arrays import Array
from keepsight.features.channels import bell
from keepsight.features.crop import Picture
from keepsight.features.depth import DepthView
from keepsight.features.senses import Views
from keepsight.single.window import Window

SIDE = 16  # readings across the box
CENTRAL = bell([SIDE, SIDE], SIDE / 4).ravel()
LEAST_READINGS = 0.1  # of a box: fewer say nothing
# Depths are compared by the logarithms of their ratios.
LEAST_DEPTH = 0.06  # of a target, on either side of its distance
DRIFT, MOST_DOUBT = 0.5, 0.7  # that it may move in a second unseen, and at most
ENOUGH = 0.6  # of the share of the box that the target usually fills: with this much, it is in full view
HIDDEN = 0.15  # the share of the box that something nearer must take, beyond what is usual
COASTING = 0.3  # seconds for which an unseen target keeps coming or going
RATE, SIZE_RATE, SPEED_RATE = 0.05, 0.1, 0.3


class Ranging:
    """The target is the depth that is most common near the middle of its first box."""

    def __init__(self, depths: Array, centre: Array, size: Array) -> None:
        logs = np.log(depths[depths > 0])
        votes = (np.abs(logs[:, None] - logs) < LEAST_DEPTH) @ CENTRAL[depths > 0]
        own = logs[np.abs(logs - logs[votes.argmax()]) < 3 * LEAST_DEPTH]
        self.distance = math.exp(np.median(own))  # metres, to the surface that shows
        self._depth = max(LEAST_DEPTH, 2 * float(own.std()))
        self._speed = self._unseen_for = self._hidden_by = 0.0
        self._centre, self._size = centre, size
        own, nearer = self._sorted(depths)
        self._fills, self._covered = len(own) / len(logs), len(nearer) / len(logs)

    def advance(self, views: Views, seconds: float) -> None:
        # What hides the target is not the target, however long that stays away.
        if (
            self._unseen_for
            and not self._hidden_by
            and (depths := readings(views, self._centre, self._size)) is not None
        ):
            nearer = self._sorted(depths)[1]
            if len(nearer) / np.count_nonzero(depths) > self._covered + HIDDEN:
                self._hidden_by = _median(nearer)
        self._unseen_for += seconds

    def focused(self, image: Picture) -> Picture:
        return replace(image, distance=self._expected()) if isinstance(image, DepthView) else image

    def in_view(self, views: Views, centre: Array, size: Array, window: Window) -> Array | None:
        """For each cell, from 0 to 1: whether enough of a box there lies at the target's distance."""
        if not isinstance(view := views.each.get("depth"), DepthView):
            return None
        depths = view.metres(centre, size * window.extent, (window.columns, window.rows))
        box = [max(round(side), 1) for side in window.target.tolist()]
        own, valid = (cv2.blur(each.astype(np.float32), box) for each in (self._is_own(depths), depths > 0))
        return np.where(valid < LEAST_READINGS, 1, np.minimum(own / (ENOUGH * self._fills * valid + 1e-6), 1))

    def learn(self, views: Views, centre: Array, size: Array, weight: float) -> Array:
        """Return the size that the target must have at its distance, moved a little towards `size`."""
        self._centre = centre
        if (depths := readings(views, centre, size)) is None:
            self._size = size
            return size
        (own, nearer), count = self._sorted(depths), np.count_nonzero(depths)
        if len(own) / count < ENOUGH / 2 * self._fills:
            return self._size
        distance, is_hidden = _median(own), len(nearer) / count > self._covered + HIDDEN
        self._speed += SPEED_RATE * (
            math.log(distance / self.distance) / max(self._unseen_for, 1e-3) - self._speed
        )
        by_distance = self._size * self.distance / distance
        self.distance, self._unseen_for, self._hidden_by = (
            distance,
            0.0,
            _median(nearer) if is_hidden else 0.0,
        )
        weight *= 0.1 if is_hidden else 1  # what shows is smaller than the target
        self._fills += RATE * weight * (len(own) / count - self._fills)
        self._covered += RATE * weight * (len(nearer) / count - self._covered)
        # Depth says nothing of the aspect, so that is taken at once.
        growth = math.sqrt(size.prod() / by_distance.prod())
        self._size = by_distance * (size / by_distance / growth ** (1 - SIZE_RATE)) ** weight
        return self._size

    def _expected(self) -> float:
        return self.distance * math.exp(self._speed * min(self._unseen_for, COASTING))

    def _bounds(self) -> tuple[float, float]:
        expected, ratio = self._expected(), math.exp(min(self._depth + DRIFT * self._unseen_for, MOST_DOUBT))
        return max(expected / ratio, math.sqrt(expected * self._hidden_by)), expected * ratio

    def _is_own(self, depths: Array) -> Array:
        near, far = self._bounds()
        return (depths > near) & (depths < far)

    def _sorted(self, depths: Array) -> tuple[Array, Array]:
        """The readings that are the target's, and those before it."""
        return depths[self._is_own(depths)], depths[(depths > 0) & (depths <= self._bounds()[0])]


def readings(views: Views, centre: Array, size: Array) -> Array | None:
    """The depths in a box, if there are enough."""
    if not isinstance(view := views.each.get("depth"), DepthView):
        return None
    depths = view.metres(centre, size, (SIDE, SIDE)).ravel()
    return depths if np.count_nonzero(depths) >= LEAST_READINGS * len(depths) else None


def _median(values: Array) -> float:
    return float(np.sort(values)[len(values) // 2])  # np.median takes several times as long on so few
