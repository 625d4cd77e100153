"""A weight-free description of what is in a box: colour and texture in four bands, from top to bottom."""

import math

import numpy as np

from keepsight.core.arrays import Array
from keepsight.runtime.jit import helper, pixel_kernel

ACROSS, DOWN, BANDS = 12, 32, 4  # samples, and bands
HUES, SHADES, TEXTURES = 5, 8, 6  # bins: for each of two colour axes; of brightness; of its change
BAND_SIZE = HUES * HUES + SHADES + TEXTURES
VIVID = 0.25  # a colour this far from grey, as a share of its brightness, is in the outermost bin
TEXTURE_WEIGHT = 0.25
# A greyish band of middling shade. Every histogram is much like it, so most of it is taken away: distances
# then spread as those of a trained network do, for which the papers set their thresholds.
_GREYISH = [0, 0.15, 0.7, 0.15, 0]
_PLAIN = np.concatenate(
    [
        np.outer(_GREYISH, _GREYISH).ravel(),
        np.array([0.3, 1, 1.5, 1.5, 1.5, 1, 0.7, 0.5]) / 8,
        np.array([0.2, 0.35, 0.25, 0.1, 0.07, 0.03]) * TEXTURE_WEIGHT,
    ]
)
COMMON = 0.8 * np.sqrt(_PLAIN / _PLAIN.sum())


def describe(rgb: Array, xyxy: Array) -> Array:
    """A row for each box. Histograms are under a square root, as in Bhattacharyya's measure."""
    counts = np.zeros((len(xyxy), BANDS, BAND_SIZE))
    _count(rgb, np.ascontiguousarray(xyxy), counts)
    return (np.sqrt(counts) - COMMON * np.sqrt(counts.sum(axis=2, keepdims=True))).reshape(
        len(xyxy), BANDS * BAND_SIZE
    )


def unit_description(rgb: Array, xyxy: Array) -> Array:
    """Of one box, so that a product of two is their cosine."""
    looks = describe(rgb, xyxy[None])[0]
    return looks / (np.linalg.norm(looks) + 1e-9)


@pixel_kernel
def _count(rgb: Array, boxes: Array, counts: Array) -> None:
    height, width = rgb.shape[:2]
    for index in range(len(boxes)):
        x1, y1, x2, y2 = boxes[index, 0], boxes[index, 1], boxes[index, 2], boxes[index, 3]
        for row in range(DOWN):
            band, y = counts[index, row * BANDS // DOWN], y1 + (row + 0.5) / DOWN * (y2 - y1)
            previous = -1.0
            for column in range(ACROSS):
                across = (column + 0.5) / ACROSS
                x = x1 + (0.1 + 0.8 * across) * (x2 - x1)
                if 0 <= x < width and 0 <= y < height:
                    pixel = rgb[int(y), int(x)]
                    weight = (4 * across * (1 - across)) ** 2  # the sides are mostly background
                    previous = _add(band, float(pixel[0]), float(pixel[1]), float(pixel[2]), previous, weight)


@helper
def _add(band: Array, red: float, green: float, blue: float, previous: float, weight: float) -> float:
    """Count one sample, and return its shade, from 0 to 1."""
    total = red + green + blue
    reach = 2 * VIVID * (total / 3 + 30)  # the colour of a dark pixel is mostly noise
    first, first_share = _between((red - green) / reach / 2 + 0.5, HUES)
    second, second_share = _between(((red + green) / 2 - blue) / reach / 2 + 0.5, HUES)
    _share(band, first * HUES + second, second_share, weight * (1 - first_share))
    _share(band, (first + 1) * HUES + second, second_share, weight * first_share)
    shade = math.sqrt(total / (3 * 255))
    place, share = _between(shade, SHADES)
    _share(band, HUES * HUES + place, share, weight)
    if previous >= 0:
        place, share = _between(2 * math.sqrt(abs(shade - previous)), TEXTURES)
        _share(band, HUES * HUES + SHADES + place, share, weight * TEXTURE_WEIGHT)
    return shade


@helper
def _between(value: float, bins: int) -> tuple[int, float]:
    """The lower of the two bins around a value from 0 to 1, and the upper one's share."""
    place = min(max(value, 0.0), 0.999) * (bins - 1)
    return int(place), place - int(place)


@helper
def _share(band: Array, place: int, share: float, weight: float) -> None:
    band[place] += weight * (1 - share)
    band[place + 1] += weight * share
