"""The `keepsight` command. Each subcommand imports its machinery when it runs, so that --help is quick."""

import gc
import io
import logging
import os
import sys
import warnings
from typing import Annotated

import typer

import keepsight
from keepsight.cli import analytics, batch, convert, demo, follow, listing, review, scoring, track, train
from keepsight.cli.console import say
from keepsight.core.errors import InputError

COLLECT_AFTER = 200_000  # new objects

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
app.command()(follow.follow)
app.command()(track.track)
app.command()(review.review)
app.command()(analytics.count)
app.command()(analytics.measure)
app.command()(batch.batch)
app.command()(convert.convert)
app.command("eval")(scoring.evaluate)
app.command()(scoring.bench)
app.command()(scoring.tune)
app.command()(train.train)
app.command()(demo.demo)
app.command("list")(listing.list_trackers)


def _print_version(wanted: bool) -> None:
    if wanted:
        print(keepsight.__version__)
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", help="Print the version.", callback=_print_version)
    ] = False,
) -> None:
    """Follow one object in a video, or track many. To see it work: keepsight demo"""


def run() -> None:
    """The whole process. Most of its objects belong to modules, so collecting them often finds nothing."""
    gc.set_threshold(COLLECT_AFTER)
    try:
        main()
    finally:
        gc.freeze()


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", newline="")  # the same bytes as -o writes
    logging.basicConfig(format="%(message)s")
    warnings.showwarning = lambda message, *_: say(f"Warning: {message}")
    # Nothing here multiplies large matrices, and OpenBLAS's idle threads would spin on the decoder's cores.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    try:
        app(prog_name="keepsight")
    except InputError as error:
        sys.exit(f"Error: {error}")
    except MemoryError:
        sys.exit("Error: there is not enough memory for this input")
    except OSError as error:
        sys.exit(f"Error: {f'{error.filename}: ' if error.filename else ''}{error.strerror or error}")
