"""The Python face of the multi-object engine."""

import math
import warnings
from collections.abc import Callable, Sequence
from functools import cache
from threading import RLock
from typing import Annotated, Any

import numpy as np
from numpy import ndarray
from numpy.typing import ArrayLike

from keepsight.core.about import About, Fps
from keepsight.core.arrays import Array, as_warp
from keepsight.core.detections import SCORE, Detections, as_table, check_rows
from keepsight.core.errors import InputError, KeepsightWarning
from keepsight.core.frame import Frame, checked_time, time_of
from keepsight.core.limits import MOST_OBJECTS, MOST_PAIRS
from keepsight.core.tracks import Tracks
from keepsight.motion.adaptive import new_scene
from keepsight.motion.box_motion import Adaptive, ConstantVelocity
from keepsight.multi.gallery import Gallery
from keepsight.multi.guide import Guide
from keepsight.multi.life import LifeCycle
from keepsight.multi.looks import LATEST, SEEN, Memory
from keepsight.multi.plugins import OwnMotion, Plugin
from keepsight.multi.senses import Senses
from keepsight.multi.stages import Stage
from keepsight.multi.state import ENGINE, NEWS, TRACK, UPDATED
from keepsight.multi.step import (
    BAD_SCORE,
    BAD_TIME,
    NO_ROOM,
    NO_ROOM_FOR_PAIRS,
    PAUSED,
    TOO_MANY,
    Scratch,
    step,
)
from keepsight.runtime.jit import unchecked
from keepsight.runtime.saved import Saved

FLOAT = np.dtype(np.float64)
_new = object.__new__
NEXT_FRAME = math.nan
FIRST_CAPACITY = 64
TIMID_AFTER = 20  # detections, of which none could start a track

Appearance = Annotated[
    bool, About("describe detections by their colours, if there is a frame and no embeddings")
]
CameraMotion = Annotated[bool, About("estimate the camera's motion, if there is a frame and no warp")]
PredictFor = Annotated[float, About("seconds for which an unseen object is reported, as predicted", 0)]
RememberFor = Annotated[float, About("seconds within which an object's embedding wins back its identity", 0)]
ByColour = Annotated[bool, About("let the built-in description of colours win back an identity too")]
ScoreRange = Annotated[tuple[float, float] | None, About("the detector's scores that stand for 0 and 1")]
OwnCost = Annotated[Callable[..., Any] | None, About("in Python, a function that adds to the cost of pairs")]
OwnModel = Annotated[Callable[..., Any] | None, About("in Python, a class that predicts one track's box")]


class OnlineTracker(Saved):
    """Gives identities to detections, frame by frame.

    >>> import keepsight as ks
    >>> ks.multi_tracker().update([[10, 20, 50, 120, 0.9]]).ids
    array([1])
    """

    _scratch: Scratch

    def __init__(
        self,
        *,
        motion: ConstantVelocity | Adaptive,
        stages: Sequence[Stage],
        life: LifeCycle,
        memory: Memory = Memory(),  # noqa: B008 (frozen)
        plugins: Sequence[Plugin] = (),
        appearance: Appearance = False,
        camera_motion: CameraMotion = False,
        predict_for: PredictFor = 0.0,
        remember_for: RememberFor = 300.0,
        recognise_by_colour: ByColour = False,
        score_range: ScoreRange = None,
        fps: Fps = 30.0,
        cost: OwnCost = None,
        motion_model: OwnModel = None,
    ) -> None:
        low, high = score_range or (0.0, 1.0)
        if not low < high:
            raise InputError(f"score_range must rise from low to high, not {low:g},{high:g}")
        engine = self._engine = np.zeros(1, ENGINE)
        engine["motion"], engine["scene"], engine["life"] = motion.as_record(), new_scene(), life.as_record()
        engine["frame_interval"], engine["predict_for"], engine["score_gain"] = 1 / fps, predict_for, 1
        engine["score_low"], engine["score_span"], engine["clip_scores"] = low, high - low, bool(score_range)
        engine["stages"][0, : len(stages)] = [stage.as_record() for stage in stages]
        engine["stage_count"] = len(stages)
        engine["memory"] = memory.as_record()
        self._tracks = np.zeros(FIRST_CAPACITY, TRACK)
        self._tracks["slot"] = np.arange(FIRST_CAPACITY)
        self._looks = np.zeros((FIRST_CAPACITY, LATEST + memory.last, 0), np.float32)
        self._senses, self._gallery = (
            Senses(appearance, camera_motion),
            Gallery(remember_for, recognise_by_colour),
        )
        self.sensed: tuple[Array | None, Array | None] = None, None  # the latest warp and embeddings
        plugins = [*plugins, *([OwnMotion(motion_model)] if motion_model else [])]
        self._guide = Guide(stages, cost, plugins)
        engine["pauses"] = self._guide.pauses
        self._watching_scores = True
        self._turn = RLock()  # kernels check no bounds, so two threads in one tracker could crash
        self.score_range = score_range
        self._prepare()

    def update(
        self,
        detections: Detections | ArrayLike | None,
        time: float | None = None,
        frame: Frame | Array | None = None,
        camera: ArrayLike | None = None,
    ) -> Tracks:
        """Track one frame. Call it for every frame, also those with no detections.

        `detections` has rows of `x1, y1, x2, y2, score[, class]`. `time` is in seconds; without it, the
        time of `frame` is used, or else one step of `fps`. `camera` is the 2x3 warp from the previous
        frame to this one. Bad input raises `InputError` and leaves the tracker as it was.
        """
        # A frame takes a few microseconds, so the usual array goes straight in. `_step` trusts this.
        if type(detections) is ndarray and detections.dtype is FLOAT and detections.ndim == 2:
            rows, given = detections if detections.flags.carray else detections.copy(), None
        else:
            rows, given = as_table(detections), detections if isinstance(detections, Detections) else None
        if frame is not None:
            time = time_of(frame, time)
        seconds = NEXT_FRAME if time is None else checked_time(time)
        warp = None if camera is None else as_warp(camera)
        with self._turn:
            if frame is not None or given is not None:
                warp, view = self._take_in(rows, given, frame, warp)
            if warp is not None:
                self._warp[:], self._has_warp[0] = warp, 1

            count = self._step(self._engine, self._tracks, self._looks, rows, seconds, False, self._scratch)
            while count < 0:
                if count == PAUSED:
                    self._attend(rows, given, warp)
                else:
                    self._answer_refusal(count, rows, seconds)
                resume = count != NO_ROOM
                count = self._step(
                    self._engine, self._tracks, self._looks, rows, seconds, resume, self._scratch
                )
            if frame is not None:
                self._senses.view = view
            if self._watching_scores:
                self.check_scores(TIMID_AFTER)
            tracks = _new(Tracks)  # calling the class would add a twentieth to the frame's time
            tracks._table = self._scratch.report[:count].copy()
        return tracks

    @property
    def is_idle(self) -> bool:
        """Whether it holds no track, seen or unseen, so that an empty frame would change nothing."""
        return not self._engine["count"][0]

    @property
    def time(self) -> float:
        """Of the latest frame."""
        return self._engine["time"].item()

    @property
    def learned(self) -> tuple[Array, Array]:
        """How the scene moves, and what a distance between its embeddings means."""
        return self._engine["scene"].reshape(()).copy(), self._engine["likeness"].reshape(()).copy()

    def scaled(self, scores: Array) -> Array:
        """Scores from 0 to 1, on the scale that the tracker has now."""
        engine = self._engine[0]
        return ((scores - engine["score_low"]) / engine["score_span"] * engine["score_gain"]).clip(0, 1)

    def take_over_from(self, other: "OnlineTracker") -> None:
        """Share another tracker's gallery, and number new objects after its own."""
        self._gallery, shared = other._gallery, ["last_id", "likeness"]
        self._engine[shared] = other._engine[shared]
        self._engine["pauses"] |= UPDATED  # so that a track is filed as soon as it is lost

    def check_scores(self, after: int = 1) -> None:
        """Warn, once, if `after` detections have come and none scored enough to start a track."""
        engine = self._engine[0]
        best, needed = engine["best_score"], engine["life"]["start_above"] / engine["score_gain"]
        if best >= needed:
            self._watching_scores = False
        elif self._watching_scores and engine["detections_seen"] >= after:
            self._watching_scores = False
            best, needed = engine["score_low"] + engine["score_span"] * np.array([best, needed])
            message = (
                f"no track has started: the best score so far is {best:.2g}, and {needed:.2g} is needed. "
                f"If this detector's scores run low, give their range: {_RANGE_HINT}"
            )
            warnings.warn(message, KeepsightWarning, stacklevel=3)

    def _take_in(
        self, rows: Array, given: Detections | None, frame: Frame | Array | None, warp: Array | None
    ) -> tuple[Array | None, Any]:
        """Hand the engine what comes beside the boxes. Return the warp, and the view of this frame."""
        own = embeddings = None if given is None else given.embeddings
        view = None
        if frame is not None:
            warp, embeddings, view = self._senses.sense(frame, rows, warp, own)
        if embeddings is not None and len(rows):
            if embeddings.shape[1] != self._looks.shape[2]:
                self._start_looks(embeddings.shape[1], are_own=own is not None)
            if len(rows) > len(self._looks):
                self._grow(len(rows))
            self._looks[: len(rows), SEEN], self._has_looks[0] = embeddings, 1
        if given is not None and given.has_shapes and not self._guide.has_shapes:
            self._guide.add_shapes(self._engine["count"][0])
            self._engine["pauses"] |= self._guide.pauses
        self.sensed = warp, embeddings
        return warp, view

    def _start_looks(self, width: int, are_own: bool) -> None:
        if self._looks.shape[2]:
            raise InputError(
                f"the embeddings have {width} numbers, and earlier ones {self._looks.shape[2]}. "
                "If only some frames have your own, set appearance=False"
            )
        self._looks = np.zeros((*self._looks.shape[:2], width), np.float32)
        self._engine["pauses"] |= NEWS * self._gallery.takes(are_own)

    def _attend(self, rows: Array, given: Detections | None, warp: Array | None) -> None:
        engine = self._engine[0]
        tracks, pauses, point = self._tracks[: engine["count"]], engine["pauses"], engine["reached"]
        if pauses & point:
            self._guide.act(engine, tracks, self._scratch, rows, given, warp)
        if pauses & NEWS and point == UPDATED:
            self._gallery.attend(engine, tracks, self._looks)

    def _grow(self, more: int) -> None:
        count, added = len(self._tracks), len(self._tracks) + 2 * more
        self._tracks = np.concatenate([self._tracks, np.zeros(added, TRACK)])
        self._tracks["slot"][count:] = count + np.arange(added)
        self._looks = np.concatenate([self._looks, np.zeros((added, *self._looks.shape[1:]), np.float32)])
        self._prepare()

    def _answer_refusal(self, refusal: int, rows: Array, time: float) -> None:
        """Make room, or raise the error."""
        if refusal == NO_ROOM_FOR_PAIRS:
            needed = self._scratch.rows["end"][self._engine["count"][0] - 1]
            if needed > MOST_PAIRS:
                raise InputError(
                    f"over {MOST_PAIRS:,} pairs of a track and a detection could match in one frame: "
                    "suppress the detector's overlapping boxes"
                )
            self._scratch = self._scratch._replace(pairs=np.zeros(2 * needed, self._scratch.pairs.dtype))
            return
        if refusal == NO_ROOM:
            self._grow(len(rows))
            return
        self._has_warp[0] = self._has_looks[0] = 0
        check_rows(as_table(rows))
        if refusal == TOO_MANY:
            raise InputError(f"a frame has {len(rows):,} detections, and the most is {MOST_OBJECTS:,}")
        if refusal == BAD_SCORE:
            row = np.flatnonzero((rows[:, SCORE] < 0) | (rows[:, SCORE] > 1))[0]
            raise InputError(
                f"detection row {row}: the score {rows[row, SCORE]:g} is not from 0 to 1. "
                f"For logits or percentages, give the detector's range: {_RANGE_HINT}"
            )
        assert refusal == BAD_TIME
        raise InputError(f"time must not go back: {time:g} s after {self._engine['time'][0]:g} s")

    def _prepare(self) -> None:
        self._scratch, self._step = Scratch.with_room_for(len(self._tracks)), _unchecked_step()
        # Looking a field up takes longer than setting it.
        self._warp, self._has_warp, self._has_looks = (
            self._engine[name] for name in ("warp", "has_warp", "has_looks")
        )

    def __getstate__(self) -> tuple[int, dict[str, Any]]:
        version, fields = super().__getstate__()
        return version, {name: value for name, value in fields.items() if name not in _REBUILT}

    def __setstate__(self, state: tuple[int, dict[str, Any]]) -> None:
        super().__setstate__(state)
        self._turn = RLock()
        self._prepare()


@cache
def _unchecked_step() -> Callable[..., int]:
    state = np.zeros(1, ENGINE), np.zeros(1, TRACK), np.zeros((1, 1, 1), np.float32)
    return unchecked(step, *state, np.empty((0, 5)), 0.0, False, Scratch.with_room_for(1))


_REBUILT = ("_turn", "_scratch", "_step", "_warp", "_has_warp", "_has_looks")
_RANGE_HINT = "score_range=(LOW, HIGH), or --set score_range=LOW,HIGH on the command line"
