"""Writing an output without putting an earlier one at risk."""

import io
import itertools
import shutil
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from keepsight.core.errors import InputError

LONGEST_ROW = 1 << 20  # bytes


class StagedFile:
    """A file that is written as `draft`, beside `target`, and takes its place only when it is done."""

    def __init__(self, target: Path) -> None:
        if target.is_dir():
            raise InputError(f"{target}: this is a folder, not a file to write")
        self.target = target.resolve() if target.is_symlink() else target
        self.draft = self.target.with_name(f"{self.target.stem}.{uuid.uuid4().hex[:8]}.draft{target.suffix}")
        try:
            self.target.parent.mkdir(parents=True, exist_ok=True)
            self.draft.touch(exist_ok=False)
        except OSError as error:
            raise InputError(f"{target}: cannot write here: {error.strerror}") from None
        if self.target.exists():
            shutil.copymode(self.target, self.draft)

    def finish(self) -> Path:
        return self.draft.replace(self.target)

    def keep_unfinished(self, suffix: str = "") -> Path:
        """Keep a partial file under the first name that is free: the target's, or one marked "partial"."""
        stem, suffix = self.target.stem, suffix or self.target.suffix
        marks = itertools.chain(["", ".partial"], (f".partial{number}" for number in itertools.count(2)))
        names = (self.target.with_name(f"{stem}{mark}{suffix}") for mark in marks)
        return self.draft.replace(next(name for name in names if not name.exists()))

    def discard(self) -> None:
        self.draft.unlink(missing_ok=True)


@contextmanager
def drafting(target: Path) -> Iterator[StagedFile]:
    """A file that is finished if the block succeeds, and discarded if not."""
    staged = StagedFile(target)
    try:
        yield staged
        staged.finish()
    finally:
        staged.discard()


def write_file(target: Path, content: bytes) -> Path:
    with drafting(target) as staged:
        staged.draft.write_bytes(content)
    return staged.target


def cut_half_row(path: Path) -> int:
    """What a kill or a full disk left after the last whole line. It returns the new size."""
    with path.open("r+b") as file:
        start = file.seek(max(file.seek(0, io.SEEK_END) - LONGEST_ROW, 0))
        return file.truncate(start + file.read().rfind(b"\n") + 1)


def refuse_overwriting(inputs: Iterable[Path], output: Path, kind: str) -> None:
    if output.exists() and any(output.samefile(source) for source in inputs):
        raise InputError(f"{output}: this is an input; write the {kind} under another name")
