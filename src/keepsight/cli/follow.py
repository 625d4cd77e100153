"""keepsight follow"""

from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from keepsight.catalog import DEFAULT_SINGLE, single_tracker
from keepsight.cli import console, options
from keepsight.core.errors import InputError


def follow(
    video: Annotated[str, typer.Argument(metavar="VIDEO", help="A video file or a folder of images.")],
    box: Annotated[
        list[str] | None,
        typer.Option(
            metavar="X,Y,W,H",
            help="A target's top left corner and size. Repeat for more; add @FRAME for one that comes later.",
        ),
    ] = None,
    mask: Annotated[
        list[Path] | None, typer.Option(metavar="FILE", help="An image that is black outside a target.")
    ] = None,
    point: Annotated[
        list[str] | None,
        typer.Option(metavar="X,Y", help="A click on a target, or several: X,Y,X,Y. Takes @FRAME too."),
    ] = None,
    text: Annotated[
        list[str] | None,
        typer.Option(metavar="WORDS", help="A target's description. With a box, it helps to find it again."),
    ] = None,
    start: Annotated[int, typer.Option(min=0, metavar="FRAME", help="The frame to start at, from 0.")] = 0,
    backwards: Annotated[
        bool, typer.Option("--backwards", help="Follow from --start back to frame 0.")
    ] = False,
    tracker: options.Tracker = None,
    settings: options.Settings = None,
    settings_file: options.SettingsFile = None,
    fps: options.Fps = None,
    output: options.Output = None,
    render: options.Render = None,
    masks: options.Masks = None,
) -> None:
    """Follow chosen objects through a video."""
    if not (box or mask or point or text):
        raise InputError("say what to follow, with --box X,Y,W,H, --point X,Y, --mask FILE or --text WORDS")
    boxes = [_parse_numbers("--box", "X,Y,W,H", each, start) for each in box or ()]
    points = [_parse_numbers("--point", "X,Y", each, start) for each in point or ()]

    from keepsight.io.image_folder import read_mask
    from keepsight.io.video import read_video
    from keepsight.pipeline.follow import Target, follow
    from keepsight.pipeline.masks import with_masks
    from keepsight.pipeline.outputs import Outputs

    targets = [Target(frame, {"xywh": xywh}) for frame, xywh in boxes]
    targets += [Target(start, {"mask": read_mask(path)}) for path in mask or ()]
    targets += [Target(frame, {"point": list(zip(xy[::2], xy[1::2], strict=True))}) for frame, xy in points]
    for place, words in enumerate(
        text or ()
    ):  # in order, each describes a target that is given, or a new one
        if place == len(targets):
            targets.append(Target(start, {}))
        targets[place].prompt["text"] = words
    tracker, values = options.choose_tracker(tracker, DEFAULT_SINGLE, settings, settings_file, fps)
    make_tracker = partial(single_tracker, tracker, **values)
    make_tracker()  # checks the name and the settings
    with read_video(video, start=start, backwards=backwards, fps=values.get("fps")) as frames:
        outputs = Outputs(output, render, frames, [Path(video), *(mask or ())], console.say, masks)
        total = start + 1 if backwards else frames.frame_count and frames.frame_count - start
        results = follow(frames, targets, make_tracker)
        console.run(
            with_masks(results, values.get("device", "cpu")) if masks else results,
            outputs,
            total,
            rows_on_stdout=output is None,
        )


def _parse_numbers(option: str, form: str, text: str, start: int) -> tuple[int, list[float]]:
    written, at, frame = text.partition("@")
    with suppress(ValueError):
        numbers = options.parse_numbers(written)
        if len(numbers) == 4 or (form == "X,Y" and len(numbers) % 2 == 0):
            return int(frame) if at else start, numbers
    raise InputError(f"{option} takes {form} or {form}@FRAME, not {text!r}")
