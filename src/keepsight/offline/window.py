"""A stretch of a recording as columns, with the opinions of a forward and a backward pass."""

from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from keepsight.catalog import multi_tracker
from keepsight.core.arrays import Array
from keepsight.core.detections import CLASS, SCORE, Detections
from keepsight.geometry.plain import warped
from keepsight.offline.chains import chains_of


class Seen(NamedTuple):
    """One frame, after the forward pass."""

    number: int
    time: float
    rows: Array  # x1, y1, x2, y2, score, class
    ids: Array  # for each row, or 0
    warp: Array | None
    embeddings: Array | None


class Window:
    """A row for each detection, in order of frame. Boxes are in the first frame's view."""

    def __init__(self, seen: Sequence[Seen], score_range: tuple[float, float] | None) -> None:
        counts = [len(each.rows) for each in seen]
        self.frame_times = np.array([each.time for each in seen])
        self.frame_starts = np.concatenate([[0], np.cumsum(counts)])
        self.frames = np.repeat(np.arange(len(seen)), counts)
        self.times, self.frame_interval = self.frame_times[self.frames], _usual_step(self.frame_times)
        self.rows = np.concatenate([each.rows for each in seen])
        self.classes, self.ids = self.rows[:, CLASS], np.concatenate([each.ids for each in seen])

        steps = [None if each.warp is None else np.vstack([each.warp, [0, 0, 1]]) for each in seen]
        views = accumulate(
            steps[1:], lambda view, step: view if step is None else step @ view, initial=np.eye(3)
        )
        self._views = np.array(list(views)) if any(step is not None for step in steps) else None
        self.xyxy = self.rows[:, :4]
        if self._views is not None:
            self.xyxy = warped(np.linalg.inv(self._views)[self.frames], self.xyxy)

        tracker, backward = multi_tracker(score_range=score_range, remember_for=0), np.zeros_like(self.ids)
        self.embeddings: Array | None = None
        for frame in reversed(range(len(seen))):
            rows, embeddings, first = seen[frame].rows, seen[frame].embeddings, self.frame_starts[frame]
            step = steps[frame + 1] if frame + 1 < len(seen) else None
            detections: Detections | Array = rows
            if embeddings is not None:
                detections = Detections(
                    rows[:, :4], scores=rows[:, SCORE], classes=rows[:, CLASS], embeddings=embeddings
                )
                if self.embeddings is None:
                    self.embeddings = np.zeros((len(self.rows), embeddings.shape[1]), np.float32)
                self.embeddings[first : first + len(rows)] = embeddings
            tracks = tracker.update(
                detections, -seen[frame].time, camera=None if step is None else np.linalg.inv(step)[:2]
            )
            backward[first + tracks.rows] = tracks.ids
        self.forward, self.backward = chains_of(self.ids), chains_of(backward)
        self.is_tracked = (self.ids != 0) | (backward != 0)
        self.scores, (self.scene, self.likeness) = tracker.scaled(self.rows[:, SCORE]), tracker.learned

    def as_seen(self, frames: Array, xyxy: Array) -> Array:
        """Boxes in the first frame's view, put back in their own frames'."""
        return xyxy if self._views is None else warped(self._views[frames], xyxy)


def _usual_step(times: Array) -> float:
    return max(float(np.median(np.diff(times))), 1e-3) if len(times) > 1 else 1.0
