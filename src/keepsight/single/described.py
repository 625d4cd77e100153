"""Following what a sentence describes: waiting until it shows, and asking again when it is lost."""

from typing import TYPE_CHECKING

import numpy as np

from keepsight.core.arrays import Array, to_xywh
from keepsight.core.estimate import Estimate, Status
from keepsight.features.looks import unit_description
from keepsight.features.senses import Views
from keepsight.perception.grounding import Sentence
from keepsight.single.mask_finder import UNLIKE
from keepsight.single.prompts import Prompt

if TYPE_CHECKING:
    from keepsight.single.tracker import Follower

ASK_EVERY = 0.5  # seconds of video


class Described:
    def __init__(self, follower: "Follower", sentence: Sentence) -> None:
        self._follower, self._sentence = follower, sentence
        self._looks: Array | None = None  # of the target, once it has been seen
        self._unasked_for = 0.0

    def start(self, views: Views, prompt: Prompt | None) -> Estimate:
        if prompt is None:
            if (xyxy := self._sentence.find(views.picture)) is None:
                return _nowhere(views)
            prompt = Prompt(to_xywh(xyxy[None])[0])
        estimate = self._follower.start(views, prompt)
        self._looks = unit_description(views.picture, estimate.xyxy)
        return estimate

    def step(self, views: Views, seconds: float) -> Estimate:
        estimate = _nowhere(views) if self._looks is None else self._follower.step(views, seconds)
        self._unasked_for = self._unasked_for + seconds if estimate.status is Status.LOST else 0.0
        if self._unasked_for < ASK_EVERY:
            return estimate
        self._unasked_for = 0.0
        if self._looks is None:
            return self.start(views, None)
        # Its position has changed by now, so its colours tell it from the others that fit the words.
        matches = self._sentence.matches(views.picture)[:, :4]
        distances = [1 - unit_description(views.picture, xyxy) @ self._looks for xyxy in matches]
        if min(distances, default=1) >= UNLIKE:
            return estimate
        return self._follower.start(views, Prompt(to_xywh(matches)[np.argmin(distances)]))


def _nowhere(views: Views) -> Estimate:
    return Estimate(np.array([0, 0, *views.shape[1::-1]], float), 0.0, Status.LOST)
