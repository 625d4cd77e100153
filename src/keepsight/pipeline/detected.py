"""Steps whose detections come from a detector, on every frame or on some; and saving them."""

from collections.abc import Callable, Iterable, Iterator
from itertools import count
from typing import TextIO

from keepsight.core.arrays import Array, to_xywh
from keepsight.core.detections import CLASS, SCORE, Detections, as_table
from keepsight.core.frame import Frame
from keepsight.io.detection_file import DetectionFile
from keepsight.io.results import text_cell
from keepsight.io.video import Video
from keepsight.pipeline.outputs import Result
from keepsight.pipeline.track import Labeller, Step

Detect = Callable[[Frame | Array], Detections]


def detector_steps(video: Video, detector: Detect) -> Iterator[Step]:
    for number, frame in enumerate(video):
        yield Step(number, frame.time or 0.0, detector(frame), frame)


def replayed(file: DetectionFile, every: int) -> Detect:
    """A detector that answers with every so many frames of a file."""
    numbers = count(0, every)

    def detect(_: Frame | Array) -> Detections:
        rows = as_table(file.in_frame(next(numbers))).reshape(-1, CLASS + 1)
        return Detections(rows[:, :4], scores=rows[:, SCORE], classes=rows[:, CLASS])

    return detect


def saved(steps: Iterable[Step], file: TextIO, label: Labeller, every: int) -> Iterator[Step]:
    """The same steps. What the detector itself found is written as a detection file, with every digit."""
    file.write("frame,time,x,y,w,h,score,class\n")
    for step in steps:
        rows = as_table(step.detections if step.number % every == 0 else None)
        for xywh, (score, *class_id) in zip(
            to_xywh(rows[:, :4]).tolist(), rows[:, SCORE:].tolist(), strict=True
        ):
            cells = step.number, step.time, *xywh, score, text_cell(label(int(sum(class_id))))
            file.write(",".join(map(str, cells)) + "\n")
        yield step


def marked(results: Iterable[Result | None], every: int) -> Iterator[Result | None]:
    """No detector saw the objects of the frames in between."""
    for result in results:
        if result and result.number % every:
            rows = [
                row._replace(status="predicted") if row.status == "observed" else row for row in result.rows
            ]
            result = result._replace(rows=rows)
        yield result
