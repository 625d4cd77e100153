"""Writing tracks in any of their formats."""

from collections.abc import Callable, Iterator, Sequence
from itertools import chain
from pathlib import Path

from keepsight.core.errors import InputError
from keepsight.core.log import TrackLog
from keepsight.io.coco_video import coco_text
from keepsight.io.cvat import cvat_text
from keepsight.io.parquet import write_parquet
from keepsight.io.results import FORMATS
from keepsight.io.results3d import TABLES_3D, formats_3d
from keepsight.io.staging import drafting, refuse_overwriting

SUFFIXES = {
    "csv": ".csv",
    "mot": ".txt",
    "parquet": ".parquet",
    "jsonl": ".jsonl",
    "cvat": ".xml",
    "kitti": ".txt",
    "coco": ".json",
}


def format_for(target: Path, name: str | None) -> str:
    """By the extension, unless it is named."""
    fitting = [each for each, suffix in SUFFIXES.items() if suffix == target.suffix.lower()]
    if name and name.lower() not in SUFFIXES:
        raise InputError(f"there is no format {name!r}; choose from {', '.join(SUFFIXES)}")
    if not fitting or (name and name.lower() not in fitting):
        wanted = SUFFIXES[name.lower()] if name else f"one of {', '.join(sorted(set(SUFFIXES.values())))}"
        raise InputError(f"{target}: the name must end in {wanted}")
    return (name or fitting[0]).lower()


def write_tracks(
    log: TrackLog,
    target: Path,
    name: str | None = None,
    size: tuple[int, int] | None = None,
    inputs: Sequence[Path] = (),
    say: Callable[[str], None] = lambda _: None,
) -> None:
    """`size` is the frames' width and height, which only COCO's format holds."""
    name = format_for(target, name)
    refuse_overwriting(inputs, target, "result")
    with drafting(target) as staged:
        if name == "parquet":
            write_parquet(log.to_polars(), staged.draft)
        else:
            with staged.draft.open("w", encoding="utf-8", newline="") as file:
                file.writelines(_texts(log, name, target.stem, size))
    say(f"Wrote {staged.target}")


def _texts(log: TrackLog, name: str, title: str, size: tuple[int, int] | None) -> Iterator[str]:
    if name in ("cvat", "coco"):
        return cvat_text(log) if name == "cvat" else coco_text(log, title, size)
    formats = formats_3d(None) if name == "kitti" else FORMATS if log.box3d is None else FORMATS | TABLES_3D
    form = formats[SUFFIXES[name]]
    return chain([form.header], (form.lines(part, ()) for part in log.in_parts()))
