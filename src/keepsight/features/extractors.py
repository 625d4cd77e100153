"""What a correlation filter sees of a patch: channels on a grid of cells."""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np
from numpy import float32

from keepsight.core.arrays import Array
from keepsight.features.channels import standardise
from keepsight.features.colour import basic_colour_table, cell_means, colour_codes
from keepsight.features.hog import CELL, CHANNELS, hog

FLAT = 2e-3  # the energy of a cell that holds only noise, which must not be scaled up into detail


class Description(NamedTuple):
    channels: Array  # (C, rows, columns)
    evidence: Array | None = None  # (rows, columns): from 0 to 1, that the target's centre is in this cell
    codes: Array | None = None  # the patch's colours, for `learn`


class Extractor:
    cell = CELL  # pixels

    def start(self, patch: Array, target: Array) -> None:
        """Prepare for a target of this size in cells, which is in the middle of `patch`."""

    def describe(self, patch: Array) -> Description:
        raise NotImplementedError

    def learn(self, description: Description, offset: Array, weight: float) -> None:
        """Adapt to a patch in which the target was `offset` cells from the middle."""


class LogGrey(Extractor):
    """The logarithm of brightness, with no mean and unit energy (MOSSE)."""

    cell = 1

    def describe(self, patch: Array) -> Description:
        values = cv2.log(cv2.cvtColor(patch, cv2.COLOR_RGB2GRAY) + float32(1))
        values -= values.mean()
        return Description(values[None] / (cv2.norm(values) + 1e-3))


class Hog(Extractor):
    """The first 18 channels are signed directions, the next 9 unsigned ones, and the last 4 texture."""

    def __init__(self, channels: int = CHANNELS) -> None:
        self._channels = channels

    def describe(self, patch: Array) -> Description:
        return Description(hog(patch[None])[: self._channels, 0])


class Grey(Extractor):
    def describe(self, patch: Array) -> Description:
        grey = cv2.cvtColor(patch, cv2.COLOR_RGB2GRAY)
        means = cv2.resize(grey, None, fx=1 / CELL, fy=1 / CELL, interpolation=cv2.INTER_AREA)
        return Description(means[None] / float32(255) - float32(0.5))


class BasicColours(Extractor):
    def describe(self, patch: Array) -> Description:
        return Description(cell_means(colour_codes(patch), basic_colour_table()))


class Joined(Extractor):
    """The channels of several extractors that learn nothing.

    With `energies`, each one's channels lose their means, and are scaled to its mean energy for a cell.
    """

    def __init__(self, *parts: Extractor, energies: Sequence[float] = ()) -> None:
        self._parts, self._energies = parts, energies

    def describe(self, patch: Array) -> Description:
        groups = [np.ascontiguousarray(each.describe(patch).channels) for each in self._parts]
        for group, energy in zip(groups, self._energies, strict=False):
            standardise(group.reshape(len(group), -1), energy**0.5, FLAT)
        return Description(np.concatenate(groups))
