"""Finding the one object that a sentence describes.

Open-vocabulary detectors know what things look like, but hardly where they are. So words of position are
taken out of the sentence, and choose among the good matches for the rest.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from keepsight.core.arrays import Array
from keepsight.core.detections import SCORE
from keepsight.core.errors import InputError
from keepsight.geometry.boxes import overlaps
from keepsight.geometry.plain import centre_of, size_of
from keepsight.perception.hub import HubModel
from keepsight.perception.suppression import suppressed

LEAST_SCORE = 0.04
RIVAL_SHARE = 0.5  # of the best score: a match with this much may be chosen by its position
# Matches that are weak, or close rivals, are looked at again: so many, in crops of so many times their size.
ZOOM_BELOW, MOST_ZOOMS, ZOOM = 0.2, 3, 3.0
POSITION_WEIGHT = 2.0  # beside the logarithm of the score
# Each position is a function of boxes, given as shares of the frame, that is greatest for the one meant.
POSITIONS: dict[str, Callable[[Array], Array]] = {
    "left": lambda xyxy: -xyxy[:, 0] - xyxy[:, 2],
    "right": lambda xyxy: xyxy[:, 0] + xyxy[:, 2],
    "top|upper": lambda xyxy: -xyxy[:, 1] - xyxy[:, 3],
    "bottom|lower": lambda xyxy: xyxy[:, 1] + xyxy[:, 3],
    "middle|centre|center": lambda xyxy: -np.hypot(*(xyxy[:, :2] + xyxy[:, 2:] - 1).T),
    "front|foreground|nearest|closest": lambda xyxy: xyxy[:, 3],
    "back|background|farthest|furthest": lambda xyxy: -xyxy[:, 3],
}
_WORD = "|".join(POSITIONS)
_WORDS = rf"(?:far )?(?:{_WORD})(?:[ -]?most)?(?:[ -](?:{_WORD}))?"
# "on the top left" at the end, or "the left ..." at the start. Not "the red top", nor "in front of the car".
_POSITION = re.compile(
    rf" (?:on|in|at|to)(?: the)? ({_WORDS})(?:[ -]hand)?(?: side| corner)?"
    r"(?: of the (?:image|frame|picture|video|screen))?$"
    rf"|^(?:the |an? )?({_WORDS}) "
)
# What follows the main noun: a preposition, a clause, or a verb with its object.
_QUALIFIER = re.compile(
    r" (?:in|on|at|with|next|near|by|behind|beside|under|above|that|who|which|\w+ing (?:an?|the))\b.*"
)


@dataclass(frozen=True)
class Sentence:
    text: str
    model: str
    device: str = "cpu"

    def __post_init__(self) -> None:
        if not (isinstance(self.text, str) and re.search(r"\w", self.text)):
            raise InputError(f"text must be some words that describe the target, not {self.text!r}")

    def matches(self, rgb: Array) -> Array:
        """Rows of `x1, y1, x2, y2, score, class` that fit the words, wherever they are; the best first."""
        rows = self._detect(rgb)
        rivals = rows[rows[:, SCORE] >= RIVAL_SHARE * rows[0, SCORE]]
        if rows[0, SCORE] < ZOOM_BELOW or 1 < len(rivals) <= MOST_ZOOMS:
            rows = suppressed(np.array([self._closer(rgb, row) for row in rivals[:MOST_ZOOMS]]))
        if rows[0, SCORE] < LEAST_SCORE:  # the model hardly knows a thing that is upside down
            rows = self._closer(rgb, rivals[0], upside_down=True)[None]
        return rows[rows[:, SCORE] >= max(LEAST_SCORE, RIVAL_SHARE * rows[:, SCORE].max(initial=0))]

    def find(self, rgb: Array) -> Array | None:
        """The `xyxy` of the object that is meant, if it is there."""
        rows = self.matches(rgb)
        if not len(rows):
            return None
        position, shares = _split(self.text)[1], rows[:, :4] / np.tile(rgb.shape[1::-1], 2)
        merits = [merit(shares) for words, merit in POSITIONS.items() if re.search(words, position)]
        return rows[np.argmax(np.log(rows[:, SCORE]) + POSITION_WEIGHT * sum(merits)), :4]

    def _detect(self, rgb: Array) -> Array:
        """The geometric mean over some wordings is steadier than any one of them."""
        phrase = _split(self.text)[0]
        wordings = phrase, f"a photo of {phrase}", f"a photo of {_QUALIFIER.sub('', phrase)}"
        xyxy, scores = HubModel(self.model, wordings, device=self.device).scores(rgb)
        rows = np.column_stack([xyxy, scores.prod(axis=1) ** (1 / len(wordings)), np.zeros(len(xyxy))])
        return suppressed(rows[rows[:, SCORE] >= rows[:, SCORE].max() / 10])

    def _closer(self, rgb: Array, row: Array, upside_down: bool = False) -> Array:
        """A small object scores low, and gets a loose box. Both views count towards the score."""
        frame_size = np.array(rgb.shape[1::-1])
        extent = np.minimum(ZOOM * size_of(row).max() + 16, frame_size).astype(int)
        x, y = np.clip(centre_of(row) - extent / 2, 0, frame_size - extent).astype(int)
        patch = rgb[y : y + extent[1], x : x + extent[0]]
        seen = self._detect(patch[::-1].copy() if upside_down else patch)
        if upside_down:
            seen[:, [1, 3]] = extent[1] - seen[:, [3, 1]]
        seen[:, :4] += x, y, x, y
        same = seen[overlaps(seen[:, :4], np.tile(row[:4], (len(seen), 1))) > 0.2]
        return np.r_[same[0, :4], np.sqrt(same[0, SCORE] * row[SCORE]), 0] if len(same) else row


def _split(text: str) -> tuple[str, str]:
    """The description, and the words of position."""
    text = " ".join(text.lower().split()).rstrip(".!")
    found = _POSITION.search(text)
    return (text, "") if found is None else (_POSITION.sub("", text, count=1), found[1] or found[2])
