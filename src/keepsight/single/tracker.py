"""The Python face of every single-object tracker."""

from dataclasses import replace
from typing import Annotated, Protocol

import cv2
import numpy as np
from numpy.typing import ArrayLike

from keepsight.core.about import About, Fps
from keepsight.core.arrays import Array
from keepsight.core.errors import InputError
from keepsight.core.estimate import Estimate
from keepsight.core.frame import Frame, image_of, time_of
from keepsight.features.exposure import Exposure
from keepsight.networks.sam2 import Sam2
from keepsight.perception.grounding import Sentence
from keepsight.perception.hub import OPEN_VOCABULARY
from keepsight.runtime.saved import Saved
from keepsight.single.clicks import clicked
from keepsight.single.described import Described
from keepsight.single.prompts import Prompt, checked_box, checked_mask, checked_points, of_mask
from keepsight.single.segmenter import Segmenter

LanguageModel = Annotated[str, About("for text: a model like OWL-ViT, on the hub or in a folder")]


class Follower(Protocol):
    """Images are 8-bit RGB, and all of one size."""

    def start(self, image: Array, prompt: Prompt) -> Estimate: ...

    def step(self, image: Array, seconds: float) -> Estimate: ...


class SingleTracker(Saved):
    """Follows one object: `init` on a frame, then `update` on each one after it (or each one before it)."""

    def __init__(
        self,
        follower: Follower,
        *,
        fps: Fps = 30.0,
        language_model: LanguageModel = OPEN_VOCABULARY,
        for_clicks: Sam2 | None = None,
    ) -> None:
        self._language_model = language_model
        self._follower, self._interval, self._for_clicks = follower, 1 / fps, for_clicks or Sam2()
        self._active: Follower | None = None

    def init(
        self,
        frame: Frame | Array,
        *,
        xywh: ArrayLike | None = None,
        xyxy: ArrayLike | None = None,
        mask: ArrayLike | None = None,
        point: ArrayLike | None = None,
        text: str | None = None,
        box3d: ArrayLike | None = None,
        time: float | None = None,
    ) -> Estimate:
        """Start on the target in this frame. Call it again at any frame to correct the tracker."""
        exposure, time = Exposure(), time_of(frame, time)
        image = exposure(image_of(frame))
        if box3d is not None:
            raise InputError(
                "this tracker cannot start from box3d=: give xywh=, xyxy=, mask=, point= or text="
            )
        prompts = {"xywh": xywh, "xyxy": xyxy, "mask": mask, "point": point}
        given = {name: value for name, value in prompts.items() if value is not None}
        if len(given) > 1 or not (given or text is not None):
            raise InputError(
                f"give one of xywh=, xyxy=, mask=, point= and text=, not {' and '.join(given) or 'none'}"
            )
        prompt = self._prompt(image, *given.popitem()) if given else None
        if text is None:
            assert prompt
            active, estimate = self._follower, self._follower.start(image, prompt)
        else:
            described = Described(
                self._follower, Sentence(text, self._language_model, self._for_clicks.device)
            )
            active, estimate = described, described.start(image, prompt)
        self._active, self._shape, self._time, self._exposure = active, image.shape[:2], time, exposure
        return estimate

    def update(self, frame: Frame | Array, time: float | None = None) -> Estimate:
        """Find the target. Without `time` (seconds), the frame's own is used, or one step of `fps`."""
        if self._active is None:
            raise InputError("call init with the target's box before update")
        image, time = self._exposure(image_of(frame)), time_of(frame, time)
        seconds = self._interval if time is None or self._time is None else abs(time - self._time)
        self._time, seconds, size = time, seconds or self._interval, image.shape[1::-1]
        if image.shape[:2] == self._shape:
            return self._active.step(image, seconds)
        # A stream that changes size still shows the same view.
        estimate = self._active.step(
            cv2.resize(image, self._shape[::-1], interpolation=cv2.INTER_AREA), seconds
        )
        mask = None if estimate.mask is None else cv2.resize(estimate.mask.view(np.uint8), size) > 0
        return replace(
            estimate, xywh=estimate.xywh * np.tile(np.divide(size, self._shape[::-1]), 2), mask=mask
        )

    def _prompt(self, image: Array, name: str, value: ArrayLike) -> Prompt:
        size = np.array(image.shape[1::-1], float)
        if name == "point":
            return of_mask(
                clicked(Segmenter(self._for_clicks, 0), image, checked_points(value, size)).mask(image.shape)
            )
        return checked_mask(value, size) if name == "mask" else checked_box(name, value, size)
