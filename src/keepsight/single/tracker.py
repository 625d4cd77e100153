"""The Python face of every single-object tracker."""

from dataclasses import replace
from typing import TYPE_CHECKING, Annotated, Protocol

import cv2
import numpy as np
from numpy.typing import ArrayLike

from keepsight.core.about import About, Fps
from keepsight.core.arrays import Array
from keepsight.core.calibration import AHEAD_TO_CAMERA
from keepsight.core.errors import InputError
from keepsight.core.estimate import Estimate
from keepsight.core.frame import Frame, calibration_of, time_of
from keepsight.features.senses import Senses, Views
from keepsight.geometry.plain import centre_of
from keepsight.geometry.projection import unproject
from keepsight.networks.sam2 import Sam2
from keepsight.perception.grounding import Sentence
from keepsight.perception.hub import OPEN_VOCABULARY
from keepsight.runtime.saved import Saved
from keepsight.single.clicks import clicked
from keepsight.single.described import Described
from keepsight.single.prompts import Prompt, checked_box, checked_mask, checked_points, of_mask
from keepsight.single.segmenter import Segmenter

if TYPE_CHECKING:
    from keepsight.single.duet import Duet
    from keepsight.single.pursuit import Pursuit

LanguageModel = Annotated[str, About("for text: a model like OWL-ViT, on the hub or in a folder")]
FusionLevel = Annotated[
    str, About("with several cameras, join pixels (early), features (middle) or answers (late)")
]


class Follower(Protocol):
    def start(self, views: Views, prompt: Prompt) -> Estimate: ...

    def step(self, views: Views, seconds: float) -> Estimate: ...


class SingleTracker(Saved):
    """Follows one object: `init` on a frame, then `update` on each one after it (or each one before it)."""

    def __init__(
        self,
        follower: "Pursuit | Duet",
        *,
        fps: Fps = 30.0,
        fusion: FusionLevel = "late",
        language_model: LanguageModel = OPEN_VOCABULARY,
        for_clicks: Sam2 | None = None,
    ) -> None:
        if (fusion := fusion.lower()) not in ("early", "middle", "late"):
            raise InputError(f"fusion must be early, middle or late, not {fusion!r}")
        follower.pursuit.fusion.level = fusion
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
        if box3d is not None:
            raise InputError("this tracker cannot start from box3d=: use lidar, or a prompt in the image")
        senses, time = Senses(frame), time_of(frame, time)
        views = senses(frame)
        prompts = {"xywh": xywh, "xyxy": xyxy, "mask": mask, "point": point}
        given = {name: value for name, value in prompts.items() if value is not None}
        if len(given) > 1 or not (given or text is not None):
            raise InputError(
                f"give one of xywh=, xyxy=, mask=, point= and text=, not {' and '.join(given) or 'none'}"
            )
        prompt = self._prompt(views, *given.popitem()) if given else None
        if text is None:
            assert prompt
            active: Follower
            active, estimate = self._follower, self._follower.start(views, prompt)
        else:
            described = Described(
                self._follower, Sentence(text, self._language_model, self._for_clicks.device)
            )
            active, estimate = described, described.start(views, prompt)
        self._active, self._time, self._senses = active, time, senses
        return self._placed(estimate, frame)

    def update(self, frame: Frame | Array, time: float | None = None) -> Estimate:
        """Find the target. Without `time` (seconds), the frame's own is used, or one step of `fps`."""
        if self._active is None:
            raise InputError("call init with the target's box before update")
        time, views = time_of(frame, time), self._senses(frame)
        seconds = seconds_between(self._time, time)
        self._time, estimate = time, self._active.step(views, seconds or self._interval)
        if self._senses.latest_shape == views.shape:
            return self._placed(estimate, frame)
        size = self._senses.latest_shape[::-1]
        mask = None if estimate.mask is None else cv2.resize(estimate.mask.view(np.uint8), size) > 0
        xywh = estimate.xywh * np.tile(np.divide(size, views.shape[::-1]), 2)
        return self._placed(replace(estimate, xywh=xywh, mask=mask), frame)

    def resize(self, size: Array) -> None:
        """Take another sensor's word for the box's width and height."""
        self._follower.pursuit.size = size

    def _placed(self, estimate: Estimate, frame: Frame | Array) -> Estimate:
        """With depth and intrinsics, the box also stands in space, around the surface that shows."""
        intrinsics = calibration_of(frame).intrinsics
        if intrinsics is None or not (ranging := self._follower.pursuit.fusion.ranging):
            return estimate
        centre = unproject(intrinsics, centre_of(estimate.xyxy), ranging.distance) @ AHEAD_TO_CAMERA[:3, :3]
        width, height = estimate.xywh[2:] * ranging.distance / intrinsics.diagonal()[:2]
        return replace(estimate, box3d=np.array([*centre, width, width, height, 0]))

    def _prompt(self, views: Views, name: str, value: ArrayLike) -> Prompt:
        size = np.array(views.shape[::-1], float)
        if name == "point":
            return of_mask(
                clicked(Segmenter(self._for_clicks, 0), views.picture, checked_points(value, size)).mask(
                    views.shape
                )
            )
        return checked_mask(value, size) if name == "mask" else checked_box(name, value, size)


def seconds_between(earlier: float | None, later: float | None) -> float:
    """0 if either is unknown. Frames may come in reverse."""
    return 0.0 if earlier is None or later is None else abs(later - earlier)
