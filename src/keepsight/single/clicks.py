"""From clicks to the object that was meant, whose size is not known."""

import numpy as np

from keepsight.core.arrays import Array
from keepsight.core.errors import InputError
from keepsight.single.segmenter import INSIDE, Guess, Segmenter

ZOOMS = (1.0, 0.5, 0.25, 0.125)  # crops, as shares of the frame's longer side
WHOLENESS = (
    0.03  # the quality that a mask may lose for each time that it doubles in area: a person, not a shirt
)
LARGEST = 0.5  # of the frame: more is the background


def clicked(segmenter: Segmenter, image: Array, points: Array) -> Guess:
    """The best mask that holds the points and is not cut off by its crop, over several sizes of crop."""
    frame_size, guesses = np.array(image.shape[1::-1]), []
    centre, least = (points.min(axis=0) + points.max(axis=0)) / 2, 1.2 * np.ptp(points, axis=0)
    for zoom in ZOOMS:
        view = segmenter.view(image, centre, np.maximum(zoom * frame_size.max(), least))
        is_border = np.concatenate([view.xyxy[:2] == 0, view.xyxy[2:] == frame_size])
        for guess in segmenter.prompted(view, points, [INSIDE] * len(points)):
            if guess.xyxy is not None:
                mask, is_clear = guess.mask(image.shape), np.abs(guess.xyxy - view.xyxy) > 1
                if (is_border | is_clear).all() and mask[tuple(points.astype(int).T[::-1])].all():
                    merit = guess.quality + WHOLENESS * np.log2(mask.sum()) - (mask.mean() > LARGEST)
                    guesses.append((merit, guess))
    if not guesses:
        raise InputError(
            f"no object was found at {points.tolist()}: click nearer its middle, or give its box"
        )
    return max(guesses, key=lambda each: each[0])[1]
