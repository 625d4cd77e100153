"""keepsight convert"""

from pathlib import Path
from typing import Annotated

import typer

from keepsight.cli import console, options


def convert(
    source: Annotated[Path, typer.Argument(metavar="SOURCE", help="Tracks, in any of the formats.")],
    target: Annotated[
        Path,
        typer.Argument(metavar="TARGET", help="A .csv, .txt (MOT), .parquet, .jsonl, .xml or .json file."),
    ],
    to: Annotated[
        str | None, typer.Option(metavar="FORMAT", help="csv, mot, parquet, jsonl, cvat, kitti or coco.")
    ] = None,
    fps: options.Fps = None,
    video: Annotated[
        Path | None, typer.Option(metavar="FILE", help="The video, for its rate and its frames' size.")
    ] = None,
) -> None:
    """Convert tracks between CSV, MOTChallenge, Parquet, JSON Lines, CVAT, KITTI and COCO."""
    from keepsight.core.frame import ASSUMED_FPS
    from keepsight.io.track_log import read_tracks
    from keepsight.io.video import read_video
    from keepsight.pipeline.convert import format_for, write_tracks

    name, log, size = format_for(target, to), read_tracks(source, fps), None
    if video:
        with read_video(video) as frames:
            size, log = frames.size, log if log.is_timed else read_tracks(log, frames.fps)
    if not log.is_timed and name not in ("mot", "kitti", "cvat"):
        console.say(f"Assuming {ASSUMED_FPS:g} frames a second; --fps or --video sets another rate.")
    write_tracks(log, target, name, size, [source], console.say)
