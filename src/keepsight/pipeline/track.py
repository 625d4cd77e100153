"""Tracking everything that a detector finds: where each frame's detections come from, and who gets them."""

import warnings
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from keepsight.core.arrays import Array
from keepsight.core.calibration import Calibration
from keepsight.core.detections import SCORE, Detections
from keepsight.core.errors import InputError, KeepsightWarning
from keepsight.core.frame import Frame
from keepsight.core.tracks import Tracks
from keepsight.io.detection_file import DetectionFile
from keepsight.io.rig import pose_at
from keepsight.io.video import Video
from keepsight.multi.tracker import OnlineTracker
from keepsight.pipeline.outputs import Result

if TYPE_CHECKING:
    from keepsight.offline.tracker import Hindsight


class Step(NamedTuple):
    number: int
    time: float
    detections: Detections | Array
    frame: Frame | None = None
    ids: Array | None = None  # that another tracker gave the detections
    more: Mapping[str, Any] = {}  # keywords for a 3D tracker


def video_steps(video: Video, file: DetectionFile) -> Iterator[Step]:
    number = video.numbers[0]
    for number, frame in video.numbered():
        yield Step(number, frame.time or 0.0, file.in_frame(number), frame, file.ids_in_frame(number))
    if late := np.count_nonzero(file.frames > number):
        message = (
            f"{file.path}: {late:,} detections come after the video's last frame, and were not tracked. "
            "Is it the right video? A CSV counts frames from 0, and MOTChallenge text from 1"
        )
        warnings.warn(message, KeepsightWarning, stacklevel=1)


def file_steps(
    file: DetectionFile, fps: float | None, tracker: "OnlineTracker | Hindsight", start: int = 0
) -> Iterator[Step]:
    """With no video. Frames are timed by `fps` or, if that is None, by the file's own times."""
    if file.samples:  # each must have its answer, even if that is empty
        yield from (
            Step(number, time, file.in_frame(number))
            for number, time in enumerate(file.samples.times.tolist())
            if number >= start
        )
        return
    frames, first_rows = np.unique(file.frames, return_index=True)
    times = None if fps or file.times is None or not len(frames) else file.times[first_rows]
    places = frames.astype(float)  # once: np.interp would convert them all again for each frame

    def time_at(numbers: Any) -> Any:
        return numbers / (fps or 1) if times is None else np.interp(numbers, places, times)

    number, busy_frames = start, frames[frames >= start] if len(frames) or start else np.zeros(1, int)
    for busy, time in zip(busy_frames.tolist(), time_at(busy_frames).tolist(), strict=True):
        while number < busy and not (number and tracker.is_idle):  # a long, empty stretch takes no time
            yield Step(number, float(time_at(number)), file.in_frame(number), None, file.ids_in_frame(number))
            number += 1
        yield Step(busy, time, file.in_frame(busy), None, file.ids_in_frame(busy))
        number = busy + 1


def on_a_rig(
    steps: Iterable[Step], calibration: Calibration | None, poses: Array | None, camera: DetectionFile | None
) -> Iterator[Step]:
    """The same steps, with what else a 3D tracker can use."""
    for step in steps:
        frame = replace(step.frame or Frame(), calibration=calibration, pose=pose_at(poses, step.number))
        yield step._replace(
            frame=frame, more={"camera_detections": camera.in_frame(step.number)} if camera else {}
        )


def online(steps: Iterable[Step], tracker: OnlineTracker, warps: Mapping[int, Array]) -> Iterator[Result]:
    for number, time, detections, frame, _, more in steps:
        yield Result(number, time, tracker.update(detections, time, frame, warps.get(number), **more), frame)
    tracker.check_scores()


def offline(
    steps: Iterable[Step], tracker: "Hindsight", warps: Mapping[int, Array], frames_again: Iterable[Frame]
) -> Iterator[Result | None]:
    """Results come a window late, so each step also yields a None, as a sign of life."""
    frames = iter(frames_again)

    def results(finished: Iterable[tuple[int, float, Tracks]]) -> Iterator[Result]:
        return (Result(number, time, tracks, next(frames, None)) for number, time, tracks in finished)

    for number, time, detections, frame, ids, more in steps:
        yield None
        yield from results(tracker.update(number, detections, time, frame, warps.get(number), ids, **more))
    yield from results(tracker.finish())


def check_scale(tracker: OnlineTracker, file: DetectionFile) -> None:
    """Refuse scores on another scale before any work is done, and say what their scale is."""
    scores = file.rows[:, SCORE]
    if not len(scores):
        warnings.warn(f"{file.path}: the file has no detections", KeepsightWarning, stacklevel=1)
    elif file.solids is None and tracker.score_range is None and not 0 <= scores.min() <= scores.max() <= 1:
        raise InputError(
            f"{file.path}: the scores run from {scores.min():g} to {scores.max():g}, not from 0 to 1. "
            "Say which scores stand for 0 and 1, with --set score_range=LOW,HIGH"
        )
