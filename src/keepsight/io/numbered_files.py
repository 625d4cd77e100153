"""A folder with a file for each frame, and the times that their names may tell."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from pathlib import Path
from statistics import median

from keepsight.core.errors import InputError

# Seconds with a fraction, or the milli-, micro- or nanoseconds since 1970, at the end of a name.
_STAMP = re.compile(r"(?:^|.*[_-])(\d+\.\d+|\d{13}|\d{16}|\d{19})(?:\.pcd)?")
SECOND_DIGITS = 10


class NumberedFiles:
    def __init__(
        self, folder: Path, noun: str, suffixes: Sequence[str], fps: float | None, usual_fps: float
    ) -> None:
        self.path, self.paths = folder, files_in(folder, suffixes)
        if not self.paths:
            raise InputError(f"{folder}: no {noun} ({', '.join(suffixes)}) are in this folder")
        stamps = [] if fps else _stamps(self.paths)
        self.fps = fps or (1 / median(b - a for a, b in pairwise(stamps)) if stamps else usual_fps)
        self.clock = ("names", stamps[0]) if stamps else None
        self._times = [each - stamps[0] for each in stamps] or [
            number / self.fps for number in range(len(self.paths))
        ]
        self.frame_count: int | None = len(self.paths)

    def files_from(self, start: int) -> Iterator[tuple[Path, float]]:
        if start >= len(self.paths):
            raise InputError(f"{self.path}: there is no frame {start}; the last is {len(self.paths) - 1}")
        return zip(self.paths[start:], self._times[start:], strict=True)


def files_in(folder: Path, suffixes: Sequence[str]) -> list[Path]:
    files = (p for p in folder.iterdir() if p.suffix.lower() in suffixes and not p.name.startswith("."))
    return sorted(files, key=_natural_order)


def _stamps(paths: list[Path]) -> list[float]:
    """Empty unless each name has one, and they rise."""
    texts = [found[1] for path in paths if (found := _STAMP.fullmatch(path.stem))]
    stamps = [float(each) if "." in each else int(each) / 10 ** (len(each) - SECOND_DIGITS) for each in texts]
    return stamps if len(stamps) == len(paths) > 1 and all(a < b for a, b in pairwise(stamps)) else []


def _natural_order(path: Path) -> tuple[list[int | str], str]:
    """Puts 2.jpg before 10.jpg, and 1.25.png before 1.5.png, as timestamps need."""
    if re.fullmatch(r"\d+\.\d+", path.stem):
        whole, fraction = path.stem.split(".")
        return ["", int(whole), "." + fraction], path.name
    parts = re.split(r"(\d+)", path.stem.casefold())
    return [int(part) if index % 2 else part for index, part in enumerate(parts)], path.name
