"""A check on any engine, from a thumbnail of the box alone.

A filter also answers to the scene around a target that has gone, and to its shape in another colour.
"""

import cv2
import numpy as np

from keepsight.core.arrays import Array
from keepsight.features.colour import OPPONENTS
from keepsight.features.crop import Picture, crop
from keepsight.single.engine import Sighting

SIDE = 8  # cells of the thumbnail
MARGIN = 1.1  # boxes, so that a plain object shows its outline
PICTURE_RATE, AGREEMENT_RATE, CONTRAST_RATE = 0.03, 0.05, 0.1
CHROMA = 2.0  # its weight beside lightness
FLAT = 2.0  # the length of a thumbnail that holds only noise


class SecondOpinion:
    """Says how well the thumbnail of a sighting agrees with the target's."""

    def __init__(self, image: Picture, centre: Array, size: Array) -> None:
        self._picture = _thumbnail(image, centre, size)
        self.contrast = FLAT / float(self._picture[-1])  # of the target, lately
        self._usual = 0.8 * self._agreement(self._picture)

    def judged(self, image: Picture, sighting: Sighting) -> tuple[Sighting, Array]:
        """The sighting with its agreement, and its thumbnail."""
        thumbnail = _thumbnail(image, sighting.centre, sighting.size)
        return Sighting(*sighting[:4], self._agreement(thumbnail) / self._usual), thumbnail

    def learn(self, thumbnail: Array, weight: float) -> None:
        self._usual += AGREEMENT_RATE * weight * (self._agreement(thumbnail) - self._usual)
        self.contrast += CONTRAST_RATE * weight * (FLAT / float(thumbnail[-1]) - self.contrast)
        self._picture += PICTURE_RATE * weight * (thumbnail - self._picture)

    def _agreement(self, thumbnail: Array) -> float:
        return float(thumbnail @ self._picture / np.sqrt(self._picture @ self._picture))


def _thumbnail(image: Picture, centre: Array, size: Array) -> Array:
    """Contrast and colour as a unit vector. Its last item is large only for a flat patch."""
    patch = crop(image, centre, size * MARGIN, (2 * SIDE, 2 * SIDE))
    colours = cv2.resize(patch, (SIDE, SIDE), interpolation=cv2.INTER_AREA).reshape(-1, 3) @ OPPONENTS.T
    colours[:, 0] -= colours[:, 0].mean()
    colours[:, 1:] *= CHROMA
    vector = np.append(colours, FLAT)
    return vector / np.sqrt(vector @ vector)
