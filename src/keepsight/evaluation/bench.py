"""Running trackers over a data set, in parallel, and never twice for the same result."""

import json
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from keepsight.catalog import Kind
from keepsight.core.errors import InputError
from keepsight.core.frame import ASSUMED_FPS, Frame
from keepsight.datasets.sequence import Sequence, true_boxes
from keepsight.evaluation import vot
from keepsight.evaluation.contenders import Contender
from keepsight.evaluation.evaluate import score
from keepsight.evaluation.report import Report
from keepsight.io.detection_file import read_detections
from keepsight.io.regions import regions_text
from keepsight.io.staging import write_file
from keepsight.io.video import read_video
from keepsight.pipeline.follow import Target, follow
from keepsight.pipeline.outputs import Outputs, Result
from keepsight.pipeline.track import check_scale, file_steps, online
from keepsight.pipeline.workers import Workers
from keepsight.runtime.fingerprint import fingerprint

RECORD_FORMAT = 1


@dataclass(frozen=True)
class Job:
    """One tracker on one sequence. Beside its result is a record of what made it, and how long it took."""

    contender: Contender
    sequence: Sequence
    folder: Path
    key: str
    experiment: Callable[..., Any] | None  # one of VOT's, whose result is a folder in the toolkit's layout

    @property
    def result(self) -> Path:
        return self.folder / (self.sequence.name + ("" if self.experiment else ".csv"))

    @property
    def record_path(self) -> Path:
        return self.folder / f"{self.sequence.name}.json"

    @property
    def record(self) -> dict[str, Any] | None:
        """None unless the result on disk is this job's."""
        try:
            record = json.loads(self.record_path.read_text(encoding="utf-8"))
        except (OSError, ValueError):
            return None
        return record if record.get("key") == self.key and self.result.exists() else None


def kind_of(sequences: list[Sequence]) -> Kind:
    for sequence in sequences:
        if sequence.protocol == "DAVIS":
            raise InputError(
                f"{sequence.name}: its truth is masks, and bench scores boxes; use follow --masks and eval"
            )
        if not (sequence.detections or (sequence.protocol and sequence.frames)):
            raise InputError(
                f"{sequence.name}: to run a tracker, it needs frames (one object) or det/det.txt (many)"
            )
    return "multi" if sequences[0].detections else "single"


def plan(contender: Contender, sequences: list[Sequence], folder: Path) -> list[Job]:
    contender.make(kind_of(sequences))  # checks the name and settings, and compiles before workers start
    code = contender.fingerprint()
    home = folder.absolute() / "-".join([re.sub(r"[^\w.]", "_", contender.name), code[:8]])
    experiments = [vot.experiment_for(each) if each.protocol == "VOT" else None for each in sequences]
    if not all(experiments):  # a long-term set has some sequences in which the target never leaves
        experiments = [None] * len(sequences)
    return [
        Job(contender, each, home, _key(code, each), how)
        for each, how in zip(sequences, experiments, strict=True)
    ]


def run(jobs: list[Job], mapper: Workers, advance: Callable[[], None] = lambda: None) -> None:
    waiting = [job for job in jobs if job.record is None]
    for _ in range(len(jobs) - len(waiting)):
        advance()
    for _, outcome in mapper(_run_job, waiting):
        if isinstance(outcome, Exception):
            raise outcome
        advance()


def report_of(jobs: list[Job], protocol: str | None = None) -> Report:
    report = score([job.sequence for job in jobs], [job.result for job in jobs], protocol)
    report.speeds = {
        job.sequence.name: (record["frames"], record["seconds"]) for job in jobs if (record := job.record)
    }
    return report


def _key(code: str, sequence: Sequence) -> str:
    """Changes with the tracker, and with the sequence's files."""
    files = sequence.truth, sequence.frames, sequence.detections, *sequence.others.values()
    return fingerprint((code, sequence.first_frame, sequence.fps), files)


def _run_job(job: Job) -> None:
    sequence, contender = job.sequence, job.contender
    job.record_path.unlink(missing_ok=True)
    tracker: Any = contender.make("multi" if sequence.detections else "single")
    if contender.is_ours and not sequence.detections:
        _warm_up(contender.name)
    try:
        if job.experiment:
            for name, regions in job.experiment(sequence, tracker):
                write_file(job.result / name, regions_text(regions).encode())
        else:
            job.result.unlink(missing_ok=True)
            with Outputs(job.result, None, None, [], say=lambda _: None) as outputs:
                results = (
                    _track(sequence, tracker, outputs) if sequence.detections else _follow(sequence, tracker)
                )
                for result in results:
                    outputs.write(result)
    except InputError as error:
        raise InputError(f"{contender.name} on {sequence.name}: {error}") from None
    record = {
        "format": RECORD_FORMAT,
        "key": job.key,
        "tracker": contender.name,
        "settings": contender.settings,
    }
    record |= {"frames": tracker.frames, "seconds": tracker.seconds}
    write_file(job.record_path, json.dumps(record).encode())


def _track(sequence: Sequence, tracker: Any, outputs: Outputs) -> Iterator[Result]:
    file = read_detections(Path(str(sequence.detections)))
    check_scale(tracker, file)
    outputs.label = file.label
    return online(file_steps(file, sequence.fps or ASSUMED_FPS, tracker), tracker, {})


def _follow(sequence: Sequence, tracker: Any) -> Iterator[Result]:
    truth = true_boxes(sequence)
    others: dict[str, Any] = sequence.others
    with read_video(str(sequence.frames), start=sequence.first_frame, fps=sequence.fps, **others) as video:
        results = follow(video, [Target(sequence.first_frame, {"xywh": truth[0].tolist()})], lambda: tracker)
        yield from islice(results, len(truth) if len(truth) > 1 else None)  # a test split has one row


@cache
def _warm_up(name: str) -> None:
    """Load the kernels before the clock runs."""
    tracker, image = (
        Contender(name).make("single"),
        np.random.default_rng(0).integers(0, 256, (64, 64, 3), np.uint8),
    )
    tracker.init(Frame(rgb=image), (20, 20, 16, 16))
    tracker.update(image)
