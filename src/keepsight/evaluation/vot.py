"""VOT's protocols: running a tracker by them, and scoring results in the toolkit's layout."""

import re
from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from keepsight.core.arrays import Array
from keepsight.core.errors import InputError
from keepsight.datasets.sequence import Sequence
from keepsight.evaluation.one import OneProtocol, check_lengths
from keepsight.geometry.regions import region_overlap
from keepsight.io.regions import FAILURE, START, UNKNOWN, Region, bounding_xywh, read_regions
from keepsight.io.text import read_text
from keepsight.io.video import read_video
from keepsight.metrics import one_pass, vot
from keepsight.metrics.tally import Tally

RESTART_AFTER = 5  # frames from a failure
RESET_LENGTHS = {"VOT2016": (108, 371), "VOT2018": (100, 356), "VOT2019": (46, 291)}  # that EAO averages over
SAME_LENGTHS = {"2015": "VOT2016", "2016": "VOT2016", "2019": "VOT2019"}
ANCHOR_LENGTHS = (115, 755)


def protocol_for(sequence: Sequence, results: Any) -> str:
    """A VOT sequence is scored by whichever experiment its results come from."""
    if not (isinstance(results, Path) and results.is_dir()):
        return "long-term"
    if _runs(results, 8):
        return "VOT-anchors"
    if any(results.glob("*_confidence.value")) and (results.parent.name != "baseline"):
        return "VOT-LT"
    year = re.findall(r"vot\D{0,5}(20\d\d)", str(sequence.truth).lower())
    return SAME_LENGTHS.get(year[-1] if year else "", "VOT2018")


def experiment_for(
    sequence: Sequence,
) -> Callable[[Sequence, Any], Iterator[tuple[str, list[Region]]]] | None:
    """What `bench` runs on a VOT sequence. None means one pass, for a long-term one."""
    if sequence.truth.with_name("anchor.value").exists():
        return run_from_anchors
    return None if _has_absences(sequence) else run_with_resets


def run_with_resets(sequence: Sequence, tracker: Any) -> Iterator[tuple[str, list[Region]]]:
    """A tracker that misses the target altogether starts again a few frames later."""
    truth, start = read_regions(sequence.truth), 0
    found: list[Region] = []
    with read_video(str(sequence.frames)) as video:
        for number, (true, frame) in enumerate(zip(truth, video, strict=False)):
            if number == start:
                tracker.init(frame, xywh=bounding_xywh(true))
            if number <= start:
                found.append(START if number == start else UNKNOWN)
                continue
            xywh = tracker.update(frame).xywh
            failed = _overlaps([true], [xywh], video.size)[0] == 0
            found.append(FAILURE if failed else xywh)
            start = number + RESTART_AFTER if failed else start
    yield f"{sequence.name}_001.txt", found


def run_from_anchors(sequence: Sequence, tracker: Any) -> Iterator[tuple[str, list[Region]]]:
    truth = read_regions(sequence.truth)
    for anchor, frames in _anchors(sequence, len(truth)):
        with read_video(str(sequence.frames), start=anchor, backwards=frames.step < 0) as video:
            tracker.init(next(video), xywh=bounding_xywh(truth[anchor]))
            found = [tracker.update(frame).xywh for frame in islice(video, len(frames) - 1)]
        yield f"{sequence.name}_{anchor:08}.txt", [START, *found]


def _has_absences(sequence: Sequence) -> bool:
    return any(isinstance(region, int) for region in read_regions(sequence.truth))


def _anchors(sequence: Sequence, length: int) -> list[tuple[int, range]]:
    """Each anchor, and the frames that its run covers."""
    ways = _values(sequence.truth.with_name("anchor.value"), length)
    return [
        (i, range(i, length) if way > 0 else range(i, -1, -1)) for i, way in enumerate(ways.tolist()) if way
    ]


def _values(path: Path, length: int) -> Array:
    """A number for each frame; an empty line is 0."""
    try:
        values = np.array([float(line.strip() or 0) for line in read_text(path).splitlines()])
    except ValueError as error:
        raise InputError(f"{path}: {error}") from None
    check_lengths(length, len(values), path.name)
    return values


def _runs(folder: Any, digits: int) -> dict[int, Path]:
    if not (isinstance(folder, Path) and folder.is_dir()):
        raise InputError("this protocol takes the VOT toolkit's results: a folder for each sequence")
    numbered = (
        (re.fullmatch(rf".*_(\d{{{digits}}})\.(txt|bin)", path.name), path)
        for path in sorted(folder.iterdir())
    )
    return {int(match[1]): path for match, path in numbered if match}


def _compared(truth: list[Region], path: Path, size: tuple[int, int]) -> tuple[Array, Array]:
    """The overlaps, and each frame's code, which is -1 where there is a region."""
    found = read_regions(path)
    check_lengths(len(truth), len(found), path.name)
    codes = np.array([each if isinstance(each, int) else -1 for each in found])
    if codes[0] != START:
        raise InputError(f"{path}: the first line must be 1, which marks the start")
    return _overlaps(truth, found, size), codes


def _overlaps(truth: list[Region], found: list[Region], size: tuple[int, int]) -> Array:
    pairs = zip(truth, found, strict=True)
    return np.array(
        [0.0 if isinstance(a, int) or isinstance(b, int) else region_overlap(a, b, size) for a, b in pairs]
    )


def _opened(
    sequence: Sequence, results: Any, digits: int
) -> tuple[list[Region], dict[int, Path], tuple[int, int]]:
    if not (runs := _runs(results, digits)):
        raise InputError(f"{results}: no file here is named like {sequence.name}_{1:0{digits}}.txt")
    with read_video(str(sequence.frames)) as video:
        return read_regions(sequence.truth), runs, video.size


def _with_resets(sequence: Sequence, _: Any, results: Any, longest: int) -> Tally:
    truth, runs, size = _opened(sequence, results, 3)
    compared = [_compared(truth, path, size) for path in runs.values()]
    tally = vot.reset_tally(
        [(overlaps, codes == START, codes == FAILURE, codes < 0) for overlaps, codes in compared], longest
    )
    return tally | {"troubled_frames": [np.flatnonzero(compared[0][1] == FAILURE)]}


def _from_anchors(sequence: Sequence, _: Any, results: Any) -> Tally:
    truth, runs, size = _opened(sequence, results, 8)
    visible, compared = np.array([not np.isnan(bounding_xywh(each)[0]) for each in truth]), []
    for anchor, frames in _anchors(sequence, len(truth)):
        if anchor not in runs:
            raise InputError(f"there is no result from the anchor at frame {anchor}")
        compared.append((_compared([truth[i] for i in frames], runs[anchor], size)[0], visible[frames]))
    return vot.anchor_tally(compared, len(truth), ANCHOR_LENGTHS[1])


def _long_term(sequence: Sequence, _: Any, results: Any) -> Tally:
    truth, runs, size = _opened(sequence, results, 3)
    path = runs[min(runs)]
    confidences = _values(path.with_name(f"{path.stem}_confidence.value"), len(truth))
    visible = np.array([not isinstance(each, int) for each in truth])
    return one_pass.long_term_tally(_compared(truth, path, size)[0], confidences, visible)


PROTOCOLS = (
    *(
        OneProtocol(
            name, partial(_with_resets, longest=lengths[1]), partial(vot.reset_scores, lengths=lengths)
        )
        for name, lengths in RESET_LENGTHS.items()
    ),
    OneProtocol("VOT-anchors", _from_anchors, partial(vot.anchor_scores, lengths=ANCHOR_LENGTHS)),
    OneProtocol("VOT-LT", _long_term, one_pass.long_term_scores),
)
