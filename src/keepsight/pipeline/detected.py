"""Steps whose detections come from a detector, on every frame or on some; and saving them."""

from collections.abc import Callable, Iterable, Iterator
from typing import TextIO

import numpy as np

from keepsight.core.arrays import Array, to_xywh
from keepsight.core.boxes3d import BOX, VELOCITY
from keepsight.core.detections import CLASS, SCORE, Detections, as_table, as_table_3d
from keepsight.core.frame import Frame
from keepsight.core.log import COLUMNS_3D, Labeller
from keepsight.core.tracks import NO_ROW, ROW, Tracks
from keepsight.io.detection_file import DetectionFile
from keepsight.io.results import text_cell
from keepsight.io.video import Video
from keepsight.pipeline.outputs import Result
from keepsight.pipeline.track import Step

Detect = Callable[[Frame | Array], Detections]


def detector_steps(video: Video, detector: Detect) -> Iterator[Step]:
    for number, frame in video.numbered():
        yield Step(number, frame.time or 0.0, detector(frame), frame)


class Replay:
    """A detector that answers with every so many frames of a file."""

    def __init__(self, file: DetectionFile, every: int) -> None:
        self._file, self._every, self._number = file, every, -every

    def __call__(self, _: Frame | Array) -> Detections:
        self._number += self._every
        rows = as_table(self._file.in_frame(self._number)).reshape(-1, CLASS + 1)
        return Detections(rows[:, :4], scores=rows[:, SCORE], classes=rows[:, CLASS])


def saved(steps: Iterable[Step], file: TextIO, label: Labeller, every: int) -> Iterator[Step]:
    """The same steps. What the detector itself found is written as a detection file, with every digit."""
    for step in steps:
        box3d = step.detections.box3d if isinstance(step.detections, Detections) else None
        if not step.number:
            file.write(f"frame,time,{'x,y,w,h' if box3d is None else ','.join(COLUMNS_3D)},score,class\n")
        if box3d is None:
            rows = as_table(step.detections if step.number % every == 0 else None)
            boxes, facts = to_xywh(rows[:, :4]), rows[:, SCORE:]
        else:
            boxes, facts = box3d, as_table_3d(step.detections)[:, BOX:VELOCITY]
        for box, (score, *class_id) in zip(boxes.tolist(), facts.tolist(), strict=True):
            cells = step.number, step.time, *box, score, text_cell(label(int(sum(class_id))))
            file.write(",".join(map(str, cells)) + "\n")
        yield step


def marked(results: Iterable[Result | None], every: int) -> Iterator[Result | None]:
    """No detector saw the objects of the frames in between."""
    for result in results:
        if result and result.number % every:
            table = result.tracks._table.copy()
            table[:, ROW] = np.minimum(table[:, ROW], NO_ROW)
            result = result._replace(tracks=Tracks(table))
        yield result
