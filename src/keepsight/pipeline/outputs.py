"""Where a run's results go: a table, and perhaps a rendered video."""

import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from time import monotonic
from typing import TYPE_CHECKING, Any, NamedTuple, Self, TextIO, cast

from keepsight.core.arrays import Array
from keepsight.core.errors import InputError
from keepsight.core.frame import Frame
from keepsight.core.log import Labeller, TrackLog
from keepsight.core.tracks import Tracks
from keepsight.io.mask_files import check_mask_name, is_mots, write_masks
from keepsight.io.results import FORMATS, Format, result_format
from keepsight.io.staging import StagedFile, cut_half_row, refuse_overwriting
from keepsight.io.video import Video
from keepsight.io.video_writer import VideoWriter, video_format
from keepsight.pipeline.appending import Earlier, earlier_rows
from keepsight.pipeline.checkpoint import Checkpoint, Item

if TYPE_CHECKING:
    from keepsight.pipeline.panes import Panes

FLUSH_EVERY = 0.2  # seconds: whoever reads the rows as they come never waits longer


class Result(NamedTuple):
    number: int
    time: float
    tracks: Tracks
    frame: Frame | None
    masks: Sequence[Array | None] = ()  # of each track


class Run(NamedTuple):
    results: Iterator[Result | None]  # a None is only a sign of life
    outputs: "Outputs"
    total: int | None  # of those


class Outputs:
    """A context in which to `write` each frame's result.

    Files take their names when the context ends. If it ends by an exception, what was written is kept,
    but never in the place of an earlier file, and `say` is told where. A live source's rows go straight to
    their file if its name is free, to be read as they come.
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
        if masks:
            if video is None or "rgb" not in video.sensors:
                raise InputError("--masks needs a video")
            check_mask_name(masks)
        self._masks_path, self._stack = masks, ExitStack()
        self._format = result_format(table, formats)
        if render:
            video_format(render)
            if video is None:
                raise InputError("--render needs a video to draw on")
        for output in filter(None, (table, render, masks)):
            refuse_overwriting(inputs, output, "result")
        self._table_path, self._render_path, self._video, self._say = table, render, video, say
        self._picture: tuple[Panes, VideoWriter] | None = None
        self._masks: TextIO | Path | None = None
        self._waiting: list[tuple[Tracks, int, float]] = []
        self._due = 0.0
        self.label: Labeller = lambda _: None
        self._taken: set[Path] = set()
        self._checkpoint: Checkpoint | None = None
        self._is_live, self._earlier = bool(video and video.is_live), Earlier()
        self.frames = self.objects = self.first_frame = 0

    def keep_checkpoint(
        self, job: str, outside: Mapping[str, Any], resume: bool, other: Path | None = None
    ) -> Any:
        """Call it before entering. With `resume`, it gives the state to carry on with, if there is one.

        `job` and `outside` are a `Checkpoint`'s. `other` is a further output.
        """
        if not self._table_path or self._render_path or self._masks_path or other:
            if resume:
                raise InputError("--resume needs -o, and no --render, --masks or --save-detections")
        elif self._is_live:  # what was missed is gone, so there is only the numbering to carry on
            self._earlier = earlier_rows(self._table_path, self._format) if resume else self._earlier
        else:
            self._checkpoint = Checkpoint(self._table_path, job, outside)
            state = self._checkpoint.load(self._say) if resume else None
            if progress := self._checkpoint.progress:
                self.first_frame, self.frames, self.objects = (
                    progress.last + 1,
                    progress.frames,
                    progress.objects,
                )
                return state
        return None

    def guarding(self, items: Iterator[Item], state: Any) -> Iterator[Item]:
        """The same items, with `state` saved now and then between two of them."""

        def written() -> tuple[Path, int, int]:
            self.flush()
            return Path(self._table.name), self.frames, self.objects

        return self._checkpoint.guarding(items, state, written) if self._checkpoint else items

    def __enter__(self) -> Self:
        with self._stack as stack:
            stack.push(self._settle_checkpoint)
            self._table = self._open_table(self._table_path) if self._table_path else sys.stdout
            stack.callback(lambda: self._table.write(self._format.footer * bool(self.frames)))
            stack.callback(self.flush)
            if path := self._masks_path:
                self._masks = self.also(path) if is_mots(path) else path
            if self._render_path and self._video:
                from keepsight.pipeline.panes import Panes

                writer = VideoWriter(self._stage(self._render_path), self._video.fps)
                self._picture = Panes(self._video.sensors), stack.enter_context(closing(writer))
            self._stack = stack.pop_all()
        return self

    def also(self, path: Path, finish: Callable[[Path], None] | None = None) -> TextIO:
        """A text file that is kept or dropped along with the results."""
        if path.absolute() in self._taken:
            raise InputError(f"{path}: two outputs have this name")
        self._taken.add(path.absolute())
        return self._stack.enter_context(_whole_rows(self._stage(path, finish), "w"))

    def write(self, result: Result) -> None:
        number, time, tracks, frame, masks = result
        self._waiting.append((tracks, number, time))
        self.frames += 1
        if self._is_live or monotonic() > self._due:
            self.flush()
        if frame is not None and (self._masks or self._picture):
            rows = TrackLog.of([tracks], [number], label=self.label).rows()
            if self._masks:
                write_masks(self._masks, number, rows, masks, frame.image.shape)
            if self._picture:
                panes, writer = self._picture
                writer.write(panes.draw(frame, time, rows, masks), time)

    def flush(self) -> None:
        """Rows are made into text many frames at a time, which is several times as quick."""
        if self._waiting:
            tracks, numbers, times = zip(*self._waiting, strict=True)
            self._waiting, log = [], TrackLog.of(tracks, numbers, times, self.label)
            header = "" if self.frames > len(numbers) or self._earlier.size else self._format.header
            self._table.write(header + self._format.lines(self._earlier.followed_by(log), numbers))
            self.objects = int(log.ids.max(initial=self.objects))  # identities have no holes
        self._table.flush()
        self._due = monotonic() + FLUSH_EVERY

    def __exit__(self, *exception: object) -> None:
        self._stack.__exit__(*exception)  # type: ignore[arg-type]

    def _open_table(self, path: Path) -> TextIO:
        if self._is_live and not self._format.finish and (self._earlier.is_resumed or not path.exists()):
            path.parent.mkdir(parents=True, exist_ok=True)
            return self._stack.enter_context(_whole_rows(path, "a"))
        table = self.also(path, self._format.finish)
        if self._is_live:
            self._say(f"Until the run ends, its rows are in {table.name}")
        if self._checkpoint and self._checkpoint.progress:
            self._checkpoint.restore_rows(table.buffer)
        return table

    def _settle_checkpoint(self, failure: object, *_: object) -> None:
        if self._checkpoint and failure is None:
            self._checkpoint.remove()
        elif self._checkpoint and self._checkpoint.progress:
            self._say(f"With --resume, the same command carries on from {self._checkpoint.folder}")

    def _stage(self, path: Path, finish: Callable[[Path], None] | None = None) -> Path:
        staged = StagedFile(path)

        def settle(failure: object, *_: object) -> None:
            if finish and self.frames:
                try:
                    finish(staged.draft)
                except (InputError, OSError):
                    self._say(f"The rows are in {staged.keep_unfinished('.csv')}")
                    raise
            if failure is None:
                self._say(f"Wrote {staged.finish()}")
            elif self.frames and staged.draft.exists() and staged.draft.stat().st_size:
                self._say(f"What was done so far is in {staged.keep_unfinished()}")
            else:
                staged.discard()

        self._stack.push(settle)
        return staged.draft


@contextmanager
def _whole_rows(path: Path, mode: str) -> Iterator[TextIO]:
    try:
        with path.open(mode, encoding="utf-8", newline="") as file:
            yield cast(TextIO, file)
    except OSError:
        cut_half_row(path)
        raise
