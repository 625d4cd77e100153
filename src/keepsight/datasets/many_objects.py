"""The layouts of multi-object data sets. Each yields the sequences in a folder that it recognises."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from keepsight.core.errors import InputError
from keepsight.datasets.sequence import Sequence
from keepsight.io.sequence_info import sequence_info
from keepsight.io.text import read_json

WILDTRACK_FPS = 2


def mot_challenge(folder: Path) -> Iterator[Sequence]:
    """Also DanceTrack and SportsMOT."""
    truth, detections = (
        file if file.exists() else None for file in (folder / "gt/gt.txt", folder / "det/det.txt")
    )
    if truth or detections:
        length, fps = (sequence_info(folder, key) for key in ("seqLength", "frameRate"))
        yield Sequence(
            folder.name,
            truth,
            frames=folder,
            fps=fps,
            length=int(length) if length else None,
            detections=detections,
        )


def kitti(folder: Path) -> Iterator[Sequence]:
    """Also MOTS."""
    for truth in sorted([*folder.glob("label_02/*.txt"), *folder.glob("instances_txt/*.txt")]):
        yield Sequence(truth.stem, truth, frames=folder / "image_02" / truth.stem, fps=10)


def wildtrack(folder: Path) -> Iterator[Sequence]:
    """A sequence for each camera, C1 to C7. Its frames are the labelled ones."""
    rows = []
    for frame, file in enumerate(sorted(folder.glob("annotations_positions/*.json"))):
        people = read_json(file)
        try:
            for person in people:
                for view in person["views"]:
                    corners = [view[name] for name in ("xmin", "ymin", "xmax", "ymax")]
                    rows += [[view["viewNum"], frame, person["personID"], *corners]] * (corners != [-1] * 4)
        except (ValueError, KeyError, TypeError) as error:
            raise InputError(f"{file}: these are not WILDTRACK's annotations: {error!r}") from None
    table = np.array(rows, int).reshape(-1, 7)
    for camera in np.unique(table[:, 0]):
        truth = dict(
            zip(("frame", "id", "x1", "y1", "x2", "y2"), table[table[:, 0] == camera, 1:].T, strict=True)
        )
        name = f"C{camera + 1}"
        yield Sequence(name, truth, frames=folder / "Image_subsets" / name, fps=WILDTRACK_FPS)
