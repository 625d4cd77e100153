"""Tracking many videos into one folder. Beside the results is a record of what made each."""

import json
from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from keepsight.core.errors import InputError
from keepsight.io.staging import write_file
from keepsight.io.video_folders import videos_in
from keepsight.pipeline.checkpoint import StaleCheckpointError
from keepsight.pipeline.track_job import TrackJob, tracking
from keepsight.runtime.fingerprint import fingerprint, own_code

RECORD_FORMAT = 1
DETECTION_SUFFIXES = (".csv", ".txt", ".parquet", ".jsonl")


def plan(
    sources: Iterable[Path], folder: Path, suffix: str, template: TrackJob, render: bool
) -> list[TrackJob]:
    """A result has its video's place under the folder that was named. `template.detections` is a folder."""
    names: dict[Path, Path] = {}
    for source in sources:
        if not source.exists():
            raise InputError(f"{source}: no such file or folder")
        top = source.resolve()
        for video in videos_in(top) if top.is_dir() else [source.absolute()]:
            if video.parent == top.parent or not top.is_dir():
                names[video] = Path(video.name)
            elif not (video.name.endswith(".tracks.mp4") and video.is_relative_to(folder.resolve())):
                names[video] = video.relative_to(top)
    if not names:
        raise InputError("found no videos, or folders of images, to track")
    jobs, stems = [], Counter(str(each.with_suffix("")).casefold() for each in names.values())
    for video, name in names.items():
        stem = (
            name
            if video.is_dir() or stems[str(name.with_suffix("")).casefold()] > 1
            else name.with_suffix("")
        )
        found = None
        if template.detections:
            places = [template.detections.absolute() / f"{stem}{each}" for each in DETECTION_SUFFIXES]
            found = next(filter(Path.exists, places), places[0])
        output, picture = (folder.absolute() / f"{stem}{each}" for each in (suffix, ".tracks.mp4"))
        jobs.append(
            replace(
                template,
                video=str(video),
                detections=found,
                output=output,
                render=picture if render else None,
            )
        )
    for clash, count in Counter(str(each.output).casefold() for each in jobs).most_common(1):
        if count > 1:
            raise InputError(
                f"{count} videos would be written to {clash}: name the folder that holds them all"
            )
    return jobs


def is_done(job: TrackJob) -> bool:
    try:
        key = json.loads(_record_of(job).read_bytes())["key"]
    except (OSError, ValueError, LookupError, TypeError):
        return False
    return key == _key(job) and all(each.exists() for each in (job.output, job.render) if each)


def run_job(job: TrackJob) -> tuple[int, int]:
    """Its frames and objects. It carries on from wherever a worker that died had got to."""
    _record_of(job).unlink(missing_ok=True)
    try:
        counts = _run(replace(job, resume=not job.render))
    except StaleCheckpointError:
        counts = _run(job)
    write_file(_record_of(job), json.dumps({"format": RECORD_FORMAT, "key": _key(job)}).encode())
    return counts


def _run(job: TrackJob) -> tuple[int, int]:
    with tracking(job, lambda _: None) as (results, outputs, _), outputs:
        for result in filter(None, results):
            outputs.write(result)
    return outputs.frames, outputs.objects


def _key(job: TrackJob) -> str:
    """So that one version of Keepsight makes all of a folder's results."""
    return fingerprint((job.key(), own_code()))


def _record_of(job: TrackJob) -> Path:
    assert job.output
    return job.output.parent / ".keepsight" / f"{job.output.name}.json"
