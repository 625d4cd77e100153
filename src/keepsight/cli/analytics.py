"""keepsight count and measure"""

import json
import sys
from collections.abc import Iterable, Sequence
from contextlib import ExitStack, closing, suppress
from pathlib import Path
from typing import Annotated, Any

import typer

from keepsight.cli import console, options
from keepsight.core.errors import InputError
from keepsight.io.staging import drafting, refuse_overwriting, write_file

Tracks = Annotated[Path, typer.Argument(metavar="TRACKS", help="A file in any format that convert reads.")]
Layout = Annotated[Path | None, typer.Option(metavar="FILE", help="What was drawn in `keepsight review`.")]
Json = Annotated[bool, typer.Option("--json", help="Give JSON, not CSV.")]
Output = Annotated[Path | None, typer.Option("--output", "-o", metavar="FILE", help="Not standard output.")]
EVENT_COLUMNS = "time", "frame", "id", "class", "place", "event", "detail", "seconds"


def count(
    tracks: Annotated[
        Path, typer.Argument(metavar="TRACKS", help="A file of tracks; or -, for CSV that is piped in live.")
    ],
    line: Annotated[
        list[str] | None, typer.Option(metavar="[NAME=]X1,Y1,X2,Y2", help="Count crossings. Repeat for more.")
    ] = None,
    zone: Annotated[
        list[str] | None, typer.Option(metavar="[NAME=]X,Y,X,Y,X,Y...", help="Count entries to a polygon.")
    ] = None,
    layout: Layout = None,
    every: Annotated[str | None, typer.Option(metavar="TIME", help="A time bin, as 900, 15m or 1h.")] = None,
    anchor: Annotated[str, typer.Option(metavar="NAME", help="The box's centre, bottom or top.")] = "centre",
    fps: options.Fps = None,
    as_json: Json = False,
    output: Output = None,
    events: Annotated[Path | None, typer.Option(metavar="FILE", help="Write each event, as CSV.")] = None,
    video: Annotated[Path | None, typer.Option(metavar="FILE", help="The video, for --render.")] = None,
    render: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Draw the counts into this .mp4.")
    ] = None,
) -> None:
    """Count the objects that cross lines, and that enter, stay in and move between zones."""
    is_live = str(tracks) == "-"
    if bool(video) != bool(render) or (is_live and render):
        raise InputError("--render and --video go together, with a file of tracks")
    _check_outputs([tracks, layout, video], [output, events, render])
    from keepsight.analytics import counter
    from keepsight.analytics.counts import TABLE
    from keepsight.io.track_log import read_tracks

    shapes = _shapes(line, "line"), _shapes(zone, "zone")
    settings: dict[str, Any] = {
        "layout": layout,
        "every": every and options.parse_seconds(every),
        "anchor": anchor,
    }
    live = counter.Counter(*shapes, **settings)  # checks them before a long file is read
    if is_live:
        counts = _count_live(live, fps, events)
    else:
        log = read_tracks(tracks, fps)
        counts = counter.count(log, *shapes, **settings)
        if events:
            console.say(f"Wrote {write_file(events, _csv([EVENT_COLUMNS, *counts.events]).encode())}")
    summary = counts.as_dict()
    _publish(summary, [TABLE, *(list(row.values()) for row in summary["table"])], as_json, output)
    console.say(f"Counted {counts.total:,} in all")
    if video and render:
        from keepsight.analytics.audit import render_audit
        from keepsight.io.video import read_video

        with read_video(video) as frames, console.progress(frames.frame_count, "frames") as advance:
            with closing(render_audit(frames, log.counted(), counts, render)) as steps:
                for _ in steps:
                    advance()
            console.say(f"Wrote {render}")


def measure(
    tracks: Tracks,
    scale: Annotated[
        str | None, typer.Option(metavar="X1,Y1,X2,Y2,LENGTH", help="Two pixels, and how far apart they are.")
    ] = None,
    ground: Annotated[
        list[str] | None,
        typer.Option(metavar="x,y,X,Y", help="A pixel and its place on the ground. Give four or more."),
    ] = None,
    layout: Layout = None,
    unit: Annotated[
        str | None, typer.Option(metavar="NAME", help="m, cm, mm or km: given and reported.")
    ] = None,
    anchor: Annotated[
        str | None, typer.Option(metavar="NAME", help="The box's centre, bottom or top.")
    ] = None,
    smooth: Annotated[
        float | None, typer.Option(metavar="SECONDS", help="0.08 if not given; 0 for none.")
    ] = None,
    fps: options.Fps = None,
    as_json: Json = False,
    output: Output = None,
    rows: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write each frame's place and speed.")
    ] = None,
    plot: Annotated[Path | None, typer.Option(metavar="FILE", help="Draw a .png, .svg or .pdf.")] = None,
) -> None:
    """Measure each object's path, speed and heading: in pixels, or from a scale or ground points."""
    _check_outputs([tracks, layout], [output, rows, plot])
    from keepsight.analytics.measuring import measure

    given: dict[str, Any] = {"layout": layout, "unit": unit, "anchor": anchor, "fps": fps}
    given |= {} if smooth is None else {"smooth": smooth}
    points = [number for each in ground for number in _numbers(each, "--ground")] if ground else None
    found = measure(tracks, scale=scale and _numbers(scale, "--scale"), ground=points, **given)
    if plot:
        found.plot(plot)
        console.say(f"Wrote {plot}")

    def titled(names: Iterable[str]) -> list[str]:
        units = dict.fromkeys(["x", "y", "distance", "length", "displacement"], found.unit) | {
            "heading": "degrees"
        }
        units |= dict.fromkeys(["speed", "mean_speed", "max_speed"], f"{found.unit}/s")
        return [f"{name} ({units[name]})" if name in units else name for name in names]

    if rows:
        import polars

        with drafting(rows) as staged:
            polars.DataFrame(dict(zip(titled(found.rows), found.rows.values(), strict=True))).write_csv(
                staged.draft, float_precision=6
            )
        console.say(f"Wrote {rows}")
    table = [titled(each) for each in found.objects[:1]] + [list(each.values()) for each in found.objects]
    _publish(found.as_dict(), table, as_json, output)


def _count_live(counter: Any, fps: float | None, events: Path | None) -> Any:
    """Until the pipe ends. Ctrl-C stops the program that feeds it, so the last rows still count."""
    from keepsight.io.piped import piped_logs

    with ExitStack() as stack:
        if events and events.exists():
            raise InputError(f"{events} exists, and live events are written straight to their file")
        file = stack.enter_context(events.open("x", encoding="utf-8", newline="")) if events else sys.stderr

        def note(rows: Sequence[Sequence[Any]]) -> None:
            print(_csv(rows), end="", file=file, flush=True)

        note([EVENT_COLUMNS])
        with console.stop_requests(), suppress(KeyboardInterrupt):
            for log in piped_logs(sys.stdin.buffer, fps):  # type: ignore[arg-type]
                note(counter.add(log))
        note(counter.finish())
    return counter.counts


def _shapes(texts: list[str] | None, kind: str) -> dict[str, list[float]]:
    shapes: dict[str, list[float]] = {}
    for number, text in enumerate(texts or (), 1):
        name, _, numbers = text.rpartition("=")
        if (name := name.strip() or f"{kind} {number}") in shapes:
            raise InputError(f"two {kind}s are named {name!r}")
        shapes[name] = _numbers(numbers, f"--{kind}")
    return shapes


def _numbers(text: str, option: str) -> list[float]:
    try:
        return options.parse_numbers(text)
    except ValueError:
        raise InputError(f"{option} takes numbers between commas, not {text!r}") from None


def _check_outputs(inputs: list[Path | None], outputs: list[Path | None]) -> None:
    named = list(filter(None, outputs))
    for output in named:
        refuse_overwriting([each for each in inputs if each and each.exists()], output, "result")
        if sum(each.absolute() == output.absolute() for each in named) > 1:
            raise InputError(f"{output}: two outputs have this name")


def _csv(rows: Iterable[Sequence[Any]]) -> str:
    from keepsight.io.results import text_cell

    def cell(value: Any) -> str:
        return f"{value:.6f}".rstrip("0").rstrip(".") if isinstance(value, float) else text_cell(value)

    return "".join(",".join(map(cell, row)) + "\n" for row in rows)


def _publish(
    summary: dict[str, Any], table: Iterable[Sequence[Any]], as_json: bool, output: Path | None
) -> None:
    text = (
        json.dumps(summary) + "\n"
        if as_json or (output and output.suffix.lower() == ".json")
        else _csv(table)
    )
    if output:
        console.say(f"Wrote {write_file(output, text.encode())}")
    else:
        print(text, end="")
