"""keepsight track"""

from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from keepsight.catalog import DEFAULT_MULTI, multi_tracker
from keepsight.cli import console, options
from keepsight.core.errors import InputError

if TYPE_CHECKING:
    from keepsight.io.video import Video
    from keepsight.pipeline.outputs import Result

ASSUMED_FPS = 30.0


def _of_detectors(metavar: str, text: str) -> Any:
    return typer.Option(metavar=metavar, help=text, rich_help_panel="Detecting")


def track(
    video: Annotated[
        str | None, typer.Argument(metavar="[VIDEO]", help="A video file or a folder of images.")
    ] = None,
    detections: Annotated[
        Path | None, _of_detectors("FILE", "MOTChallenge text, or a CSV with named columns.")
    ] = None,
    detector: Annotated[
        str | None,
        _of_detectors(
            "NAME", "motion (the default), a YOLO .onnx file, or a model on the hub or in a folder."
        ),
    ] = None,
    text: Annotated[
        str | None, _of_detectors("WORDS", "Track all that fit these words; commas separate classes.")
    ] = None,
    classes: Annotated[
        str | None, _of_detectors("NAMES", "Only these of the detector's classes, as person,car.")
    ] = None,
    size: Annotated[
        int | None, _of_detectors("PIXELS", "The image size at which the detector works.")
    ] = None,
    tile: Annotated[
        int | None, _of_detectors("PIXELS", "Also detect in tiles of this size, for small objects.")
    ] = None,
    embed: Annotated[
        bool,
        typer.Option(
            "--embed", help="Describe detections with a small network.", rich_help_panel="Detecting"
        ),
    ] = False,
    detect_every: Annotated[int, _of_detectors("N", "Detect in every Nth frame, and follow in between.")] = 1,
    save_detections: Annotated[
        Path | None, _of_detectors("FILE", "Write a CSV that --detections replays.")
    ] = None,
    device: Annotated[
        str, _of_detectors("NAME", "Where networks run: cpu, or a PyTorch device such as cuda.")
    ] = "cpu",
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
    masks: options.Masks = None,
) -> None:
    """Track every object in a video, in a file of detections, or in both."""
    is_trained = text is not None or (detector or "motion").lower() != "motion"
    if detections and (detector or is_trained):
        raise InputError("give --detections or --detector or --text, not both")
    if not (video or detections):
        raise InputError("give a VIDEO, --detections FILE, or both")
    if not is_trained and (classes or size or tile or embed):
        raise InputError("--classes, --size, --tile and --embed need a trained --detector, or --text")
    if detect_every != 1 and not (video and (is_trained or detections)):
        raise InputError("--detect-every needs a video, and a trained --detector, --text or --detections")

    from keepsight.io.detection_file import read_detections
    from keepsight.io.staging import refuse_overwriting
    from keepsight.io.video import read_video
    from keepsight.pipeline import detected
    from keepsight.pipeline import track as pipeline
    from keepsight.pipeline.outputs import Outputs

    tracker, values = options.choose_tracker(tracker, DEFAULT_MULTI, settings, settings_file, fps)
    if not (detections or is_trained):
        values = {"camera_motion": False} | values  # the motion detector finds nothing while the camera moves
    engine, fps = multi_tracker(tracker, **values), values.get("fps")
    file = read_detections(detections, with_ids=offline) if detections else None
    camera, warps = _camera_motion(camera, detections)
    hindsight = None
    if offline:
        from keepsight.offline.tracker import OfflineTracker

        hindsight = OfflineTracker(engine)

    with ExitStack() as stack:

        def open_video() -> "Video":
            return stack.enter_context(read_video(str(video), fps=fps))

        frames = open_video() if video else None
        inputs = [Path(source) for source in (video, detections, camera) if source]
        outputs = Outputs(output, render, frames, inputs, console.say, masks)
        label: pipeline.Labeller = file.label if file else lambda _: None
        total = frames.frame_count if frames else None
        if file:
            pipeline.check_scale(engine, file)
        if file and not frames:
            steps = pipeline.file_steps(
                file, _rate(fps or file.fps, file.times is not None), hindsight or engine
            )
            total = int(file.frames.max(initial=0)) + 1
        elif file and frames and detect_every == 1:
            steps = pipeline.video_steps(frames, file)
        elif frames:
            if file:
                detect = detected.replayed(file, detect_every)
            elif is_trained:
                from keepsight.perception.detector import Detector

                detect = trained = Detector(
                    detector,
                    text=text,
                    classes=classes or (),
                    size=size,
                    tile=tile,
                    embed=embed,
                    device=device,
                )
                label = trained.label
            else:
                detect = _motion_detector(str(video), fps)
            if detect_every != 1:
                from keepsight.single.carrier import Carrier

                detect = Carrier(detect, detect_every)
            steps = detected.detector_steps(frames, detect)
        if save_detections:
            refuse_overwriting(inputs, save_detections, "detections")
            steps = detected.saved(steps, outputs.also(save_detections), label, detect_every)

        results: Iterator[Result | None] = pipeline.online(steps, engine, label, warps)
        if hindsight:
            results = pipeline.offline(
                steps, hindsight, label, warps, open_video() if render or masks else ()
            )
            total = total and 2 * total
        results = detected.marked(results, detect_every)
        if masks:
            from keepsight.pipeline.masks import with_masks

            results = with_masks(results, device)
        console.run(results, outputs, total, rows_on_stdout=output is None)


def _camera_motion(camera: Path | None, detections: Path | None) -> tuple[Path | None, dict[int, Any]]:
    from keepsight.io.camera_file import read_warps
    from keepsight.io.detection_file import sequence_folder

    folder = sequence_folder(detections) if detections else None
    if not camera and folder and (folder / "camera.txt").exists():
        camera = folder / "camera.txt"
        console.say(f"Taking the camera's motion from {camera}")
    return camera, read_warps(camera) if camera else {}


def _rate(fps: float | None, has_times: bool) -> float | None:
    if fps or has_times:
        return fps
    console.say(f"Assuming {ASSUMED_FPS:g} frames a second; --fps sets another rate.")
    return ASSUMED_FPS


def _motion_detector(video: str, fps: float | None) -> Any:
    from keepsight.io.video import read_video
    from keepsight.perception.motion_detector import MotionDetector

    detector = MotionDetector()
    with read_video(video, fps=fps) as opening:
        detector.preview(opening)
    return detector
