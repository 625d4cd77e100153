"""Where a run's results go: a table, and perhaps a rendered video."""

import sys
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path
from time import monotonic
from typing import TYPE_CHECKING, NamedTuple, Self, TextIO

from keepsight.core.errors import InputError
from keepsight.core.frame import Frame
from keepsight.core.row import Row
from keepsight.io.mask_files import mots_lines, painted, write_png
from keepsight.io.results import FORMATS, Format, result_format
from keepsight.io.staging import StagedFile, refuse_overwriting
from keepsight.io.video import Video
from keepsight.io.video_writer import VideoWriter, video_format

if TYPE_CHECKING:
    from keepsight.pipeline.panes import Panes

FLUSH_EVERY = 0.2  # seconds: whoever reads the rows as they come never waits longer


class Result(NamedTuple):
    number: int
    time: float
    rows: Sequence[Row]
    frame: Frame | None


class Outputs:
    """A context in which to `write` each frame's result.

    Files take their names when the context ends. If it ends by an exception, what was written is kept,
    but never in the place of an earlier file, and `say` is told where.
    """

    def __init__(
        self,
        table: Path | None,
        render: Path | None,
        video: Video | None,
        inputs: Sequence[Path],
        say: Callable[[str], None],
        masks: Path | None = None,
        formats: Mapping[str, Format] = FORMATS,
    ) -> None:
        self._masks_are_text = masks is not None and masks.suffix.lower() == ".txt"
        if masks and (video is None or "rgb" not in video.sensors):
            raise InputError("--masks needs a video")
        if masks and not self._masks_are_text and (masks.suffix or masks.is_file() or any(masks.glob("*"))):
            raise InputError(f"{masks}: masks go to a .txt file (MOTS), or to a new or empty folder")
        self._masks_path, self._stack = masks, ExitStack()
        self._format = result_format(table, formats)
        if render:
            video_format(render)
            if video is None:
                raise InputError("--render needs a video to draw on")
        for output in filter(None, (table, render, masks)):
            refuse_overwriting(inputs, output, "result")
        self._table_path, self._render_path, self._video, self._say = table, render, video, say
        self._panes: Panes | None = None
        self._writer: VideoWriter | None = None
        self._flushed_at = -FLUSH_EVERY
        self._taken: set[Path] = set()
        self.frames = 0

    def __enter__(self) -> Self:
        with self._stack as stack:
            self._table = self.also(self._table_path) if self._table_path else sys.stdout
            stack.callback(lambda: self._table.write(self._format.footer * bool(self.frames)))
            self._mots = self.also(self._masks_path) if self._masks_path and self._masks_are_text else None
            if self._render_path and self._video:
                from keepsight.pipeline.panes import Panes

                self._panes = Panes(self._video.sensors)
                self._writer = VideoWriter(self._stage(stack, self._render_path), self._video.fps)
                stack.callback(self._writer.close)
            self._stack = stack.pop_all()
        return self

    def also(self, path: Path) -> TextIO:
        """A text file that is kept or dropped along with the results."""
        if path.absolute() in self._taken:
            raise InputError(f"{path}: two outputs have this name")
        self._taken.add(path.absolute())
        return self._stack.enter_context(
            self._stage(self._stack, path).open("w", encoding="utf-8", newline="")
        )

    def write(self, result: Result) -> None:
        header = "" if self.frames else self._format.header
        self._table.write(header + self._format.lines(result.number, result.time, result.rows))
        self.frames += 1
        if monotonic() - self._flushed_at > FLUSH_EVERY:
            self._table.flush()
            self._flushed_at = monotonic()
        if self._masks_path and result.frame is not None:
            identities = painted(result.rows, result.frame.image.shape)
            if self._mots:
                self._mots.write(mots_lines(result.number, result.rows, identities))
            else:
                write_png(self._masks_path, result.number, identities)
        if self._writer and self._panes and result.frame is not None:
            self._writer.write(self._panes.draw(result.frame, result.time, result.rows), result.time)

    def __exit__(self, *exception: object) -> None:
        self._stack.__exit__(*exception)  # type: ignore[arg-type]

    def _stage(self, stack: ExitStack, path: Path) -> Path:
        staged = StagedFile(path)

        def settle(failure: object, *_: object) -> None:
            if failure is None:
                self._say(f"Wrote {staged.finish()}")
            elif self.frames:
                self._say(f"The {self.frames:,} frames done so far are in {staged.keep_unfinished()}")
            else:
                staged.discard()

        stack.push(settle)
        return staged.draft
