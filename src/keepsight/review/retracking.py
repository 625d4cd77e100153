"""Tracking one target in the background, into the project, from a frame that the user has vouched for."""

from collections.abc import Callable
from threading import Event, Thread
from time import monotonic
from typing import Any

from keepsight.core.log import TrackLog
from keepsight.io.video import read_video
from keepsight.pipeline.follow import Target, follow
from keepsight.review.pictures import Pictures
from keepsight.review.project import CORRECTED, Project
from keepsight.single.tracker import SingleTracker

NO_BOX = (None,) * 4
SAVE_EVERY = 0.15  # seconds
GONE_AFTER = 3.0  # seconds lost, past the track's old end


class Retracking:
    """It runs until the next correction, the video's end, or `stop`. Its rows join the last edit."""

    def __init__(
        self,
        project: Project,
        video: Pictures,
        make_tracker: Callable[[], SingleTracker],
        identity: int,
        target: Target,
        backwards: bool,
    ) -> None:
        self.identity, self.frame, self.error = identity, target.frame, ""
        self._project, self._stopped = project, Event()
        self._thread = Thread(target=self._run, args=(video, make_tracker, target, backwards), daemon=True)
        self._thread.start()

    @property
    def is_running(self) -> bool:
        return self._thread.is_alive()

    def stop(self) -> None:
        self._stopped.set()
        self._thread.join()

    def _run(
        self, video: Pictures, make_tracker: Callable[[], SingleTracker], target: Target, backwards: bool
    ) -> None:
        old = {box[0]: box for box in self._project.track(self.identity)}
        label, end = (
            old[target.frame][8] if old else None,
            (min if backwards else max)(old, default=target.frame),
        )
        sure, doubtful = list[tuple[Any, ...]](), list[tuple[Any, ...]]()
        try:
            with read_video(
                video.path, fps=video.given_fps, start=target.frame, backwards=backwards
            ) as frames:
                saved_at = monotonic()
                for number, time, tracks, *_ in follow(frames, [target], make_tracker):
                    (row,) = TrackLog.of([tracks], [number]).rows()
                    if number != target.frame and (
                        self._stopped.is_set() or old.get(number, [None])[-1] == CORRECTED
                    ):
                        sure += doubtful
                        break
                    if number != target.frame or not old:
                        status = CORRECTED if number == target.frame else row.status
                        doubtful.append(
                            (number, time, self.identity, *(row.xywh or NO_BOX), row.score, label, status)
                        )
                    if row.xywh or (number >= end if backwards else number <= end):
                        sure, doubtful = sure + doubtful, []
                    elif abs(time - doubtful[0][1]) > GONE_AFTER:
                        break
                    if monotonic() - saved_at > SAVE_EVERY:
                        self._save(sure)
                        saved_at = monotonic()
        except Exception as error:  # whatever it is, the page must hear of it
            self.error = str(error) or repr(error)
        finally:
            self._save(sure)

    def _save(self, boxes: list[tuple[Any, ...]]) -> None:
        if boxes:
            with self._project.edit(None):
                self._project.put(boxes)
            self.frame = boxes[-1][0]
            boxes.clear()
