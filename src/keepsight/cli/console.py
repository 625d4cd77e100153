"""Messages, progress and Ctrl-C. All of it goes to standard error."""

import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from time import monotonic
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from keepsight.pipeline.outputs import Outputs, Result


def say(message: str) -> None:
    print(message, file=sys.stderr)


def run(
    results: Iterator["Result | None"], outputs: "Outputs", total: int | None, rows_on_stdout: bool
) -> None:
    """Write every result, with a progress bar. Ctrl-C stops between frames, so that each file is whole."""
    started = monotonic()
    with stop_requests() as requests, outputs:
        with progress(total, "frames", hidden=rows_on_stdout and sys.stdout.isatty()) as advance:
            for result in results:
                if result:
                    outputs.write(result)
                advance()
                if requests:
                    raise KeyboardInterrupt
        outputs.flush()
        seconds, noun = monotonic() - started, "object" if outputs.objects == 1 else "objects"
        say(f"Tracked {outputs.objects:,} {noun} over {outputs.frames:,} frames in {seconds:.1f} s")


@contextmanager
def stop_requests() -> Iterator[list[int]]:
    """Note the first Ctrl-C or termination, for the caller to act on. A second one interrupts at once."""
    requests: list[int] = []

    def note(number: int, _: object) -> None:
        if requests:
            raise KeyboardInterrupt
        requests.append(number)

    earlier = {number: signal.signal(number, note) for number in (signal.SIGINT, signal.SIGTERM)}
    try:
        yield requests
    finally:
        for number, handler in earlier.items():
            signal.signal(number, handler)


@contextmanager
def progress(total: int | None, unit: str, hidden: bool = False) -> Iterator[Callable[[], None]]:
    if hidden or not sys.stderr.isatty():
        yield lambda: None
        return
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeRemainingColumn

    columns = BarColumn(), MofNCompleteColumn(), unit, TimeRemainingColumn()
    with Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        task = bar.add_task("", total=total)
        yield lambda: bar.advance(task)
