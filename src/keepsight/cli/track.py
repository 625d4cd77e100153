"""keepsight track"""

from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from keepsight.catalog import DEFAULT_MULTI, multi_tracker
from keepsight.cli import console, options
from keepsight.core.errors import InputError

if TYPE_CHECKING:
    from keepsight.io.video import Video

ASSUMED_FPS = 30.0


def track(
    video: Annotated[
        str | None, typer.Argument(metavar="[VIDEO]", help="A video file or a folder of images.")
    ] = None,
    detections: Annotated[
        Path | None, typer.Option(metavar="FILE", help="MOTChallenge text, or a CSV with named columns.")
    ] = None,
    detector: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="motion (the default): what moves before a fixed camera."),
    ] = None,
    tracker: options.Tracker = None,
    settings: options.Settings = None,
    settings_file: options.SettingsFile = None,
    fps: options.Fps = None,
    camera: Annotated[
        Path | None, typer.Option(metavar="FILE", help="The camera's motion, as a 2x3 warp for each frame.")
    ] = None,
    offline: Annotated[
        bool, typer.Option("--offline", help="Use the frames to come too: relink, fill gaps and smooth.")
    ] = False,
    output: options.Output = None,
    render: options.Render = None,
) -> None:
    """Track every object in a video, in a file of detections, or in both."""
    if detections and detector:
        raise InputError("give --detections or --detector, not both")
    if (detector or "motion").lower() != "motion":
        raise InputError(f"there is no detector named {detector!r}; choose motion, or give --detections FILE")

    from keepsight.io.camera_file import read_warps
    from keepsight.io.detection_file import read_detections, sequence_folder
    from keepsight.io.video import read_video
    from keepsight.perception.motion_detector import MotionDetector
    from keepsight.pipeline import track as pipeline
    from keepsight.pipeline.outputs import Outputs

    tracker, values = options.choose_tracker(tracker, DEFAULT_MULTI, settings, settings_file, fps)
    if not detections:
        values = {"camera_motion": False} | values  # the motion detector finds nothing while the camera moves
    engine, fps = multi_tracker(tracker, **values), values.get("fps")
    file = read_detections(detections, with_ids=offline) if detections else None
    folder = sequence_folder(detections) if detections else None
    if not camera and folder and (folder / "camera.txt").exists():
        camera = folder / "camera.txt"
        console.say(f"Taking the camera's motion from {camera}")
    warps = read_warps(camera) if camera else {}
    hindsight = None
    if offline:
        from keepsight.offline.tracker import OfflineTracker

        hindsight = OfflineTracker(engine)
    if file:
        pipeline.check_scale(engine, file)

    with ExitStack() as stack:

        def open_video() -> "Video":
            return stack.enter_context(read_video(str(video), fps=fps))

        frames = open_video() if video else None
        if frames and file:
            steps, total = pipeline.video_steps(frames, file), frames.frame_count
        elif frames:
            motion = MotionDetector()
            with read_video(str(video), fps=fps) as opening:
                motion.preview(opening)
            steps, total = pipeline.motion_steps(frames, motion), frames.frame_count
        elif file:
            fps = fps or file.fps
            if not fps and file.times is None:
                fps = ASSUMED_FPS
                console.say(f"Assuming {fps:g} frames a second; --fps sets another rate.")
            steps, total = (
                pipeline.file_steps(file, fps, hindsight or engine),
                int(file.frames.max(initial=0)) + 1,
            )
        else:
            raise InputError("give a VIDEO, --detections FILE, or both")
        inputs = [Path(source) for source in (video, detections, camera) if source]
        outputs = Outputs(output, render, frames, inputs, console.say)
        label = file.label if file else lambda _: None
        if hindsight:
            results = pipeline.offline(steps, hindsight, label, warps, open_video() if render else ())
            console.run(results, outputs, total and 2 * total, rows_on_stdout=output is None)
        else:
            console.run(
                pipeline.online(steps, engine, label, warps), outputs, total, rows_on_stdout=output is None
            )
