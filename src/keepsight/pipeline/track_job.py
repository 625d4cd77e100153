"""All that `keepsight track` is asked to do, as one value; and the run that does it."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from keepsight.catalog import DEFAULT_MULTI, find_recipe, multi_tracker
from keepsight.core.errors import InputError
from keepsight.core.frame import ASSUMED_FPS
from keepsight.io.camera_file import read_warps
from keepsight.io.detection_file import DetectionFile, read_detections, sequence_folder
from keepsight.io.results import FORMATS
from keepsight.io.results3d import formats_3d
from keepsight.io.rig_files import read_rig
from keepsight.io.staging import refuse_overwriting
from keepsight.io.stream import is_live
from keepsight.io.video import GIVE_UP_AFTER, Video, read_video
from keepsight.pipeline import detected, track
from keepsight.pipeline.outputs import Outputs, Run
from keepsight.runtime.fingerprint import fingerprint

Say = Callable[[str], None]


@dataclass(frozen=True)
class TrackJob:
    """The fields are the command's options."""

    video: str | None = None
    detections: Path | None = None
    detector: str | None = None
    text: str | None = None
    classes: str | None = None
    size: int | None = None
    tile: int | None = None
    embed: bool = False
    detect_every: int = 1
    save_detections: Path | None = None
    device: str = "cpu"
    tracker: str = ""
    settings: dict[str, Any] = field(default_factory=dict)
    camera: Path | None = None
    points: Path | None = None
    calibration: Path | None = None
    poses: Path | None = None
    camera_detections: Path | None = None
    samples: Path | None = None
    offline: bool = False
    linker: str | None = None
    output: Path | None = None
    render: Path | None = None
    masks: Path | None = None
    resume: bool = False
    give_up_after: float = GIVE_UP_AFTER

    def __post_init__(self) -> None:
        if self.detections and (self.detector or self.is_trained):
            raise InputError("give --detections or --detector or --text, not both")
        if not (self.video or self.detections):
            raise InputError("give a VIDEO, --detections FILE, or both")
        if not self.is_trained and (self.classes or self.size or self.tile or self.embed):
            raise InputError("--classes, --size, --tile and --embed need a trained --detector, or --text")
        if self.detect_every != 1 and not (self.video and (self.is_trained or self.detections)):
            raise InputError("--detect-every needs a video, and a trained --detector, --text or --detections")
        if self.linker and not self.offline:
            raise InputError("--linker needs --offline")
        if self.is_live and (self.detections or (self.offline and (self.render or self.masks))):
            raise InputError(
                "a live source cannot be read again: it takes no --detections, nor --offline with a picture"
            )

    @property
    def is_trained(self) -> bool:
        return self.text is not None or (self.detector or "motion").lower() != "motion"

    @property
    def is_live(self) -> bool:
        return self.video is not None and is_live(self.video)

    @property
    def has_rig(self) -> bool:
        return bool(self.calibration or self.poses or self.camera_detections)

    @property
    def inputs(self) -> list[Path]:
        sources = (
            self.detections,
            self.camera,
            self.points,
            self.calibration,
            self.poses,
            self.camera_detections,
            self.samples,
        )
        return [Path(each) for each in (None if self.is_live else self.video, *sources) if each]

    def key(self) -> str:
        """Changes with whatever changes the rows."""
        named = self.detector, self.tracker, self.linker, *self.settings.values()
        return fingerprint(replace(self, resume=False, output=None), [*self.inputs, *named])


@contextmanager
def tracking(job: TrackJob, say: Say) -> Iterator[Run]:
    """Everything is checked and opened before the first result is asked for."""
    wants_3d = "lidar" in find_recipe(job.tracker, "multi").sensors if job.tracker else None
    (rig, poses), fps, file = read_rig(job.calibration, job.poses), job.settings.get("fps"), None
    if job.detections:
        to_camera = rig.lidar_to_camera if rig else None
        file = read_detections(job.detections, job.offline, to_camera, job.samples, wants_3d is False)
        if file.solids is not None and job.video and Path(job.video).is_dir():
            fps = fps or file.fps  # the images go at the LiDAR's rate

    with ExitStack() as stack:

        def open_video(start: int = 0) -> Video:
            options: dict[str, Any] = {"fps": fps, "points": job.points, "give_up_after": job.give_up_after}
            return stack.enter_context(read_video(str(job.video), start=start, **options))

        frames = open_video() if job.video else None
        in_3d = _is_3d(job, file, frames, wants_3d)
        job, warps = (job, {}) if in_3d else _with_camera_motion(job, say)
        formats = formats_3d(rig, file.samples if file else None) if in_3d else FORMATS
        outputs = Outputs(job.output, job.render, frames, job.inputs, say, job.masks, formats)
        state = outputs.keep_checkpoint(job.key(), {"file": file}, job.resume, job.save_detections)
        engine, hindsight, detect = state = state or _fresh_state(job, file, in_3d, open_video)
        if frames and outputs.first_frame:
            frames.close()
            next(frames := open_video(outputs.first_frame - 1))  # the one after it may not exist

        outputs.label = file.label if file else getattr(detect, "label", lambda _: None)
        total = frames.frame_count if frames else int(file.frames.max(initial=0)) + 1 if file else None
        if frames:
            steps = detected.detector_steps(frames, detect) if detect else track.video_steps(frames, file)  # type: ignore[arg-type]
        elif file:
            rate = _rate(fps or file.fps, file.times is not None, say)
            steps = track.file_steps(file, rate, hindsight or engine, outputs.first_frame)
        if job.has_rig:
            witness = read_detections(job.camera_detections, in_image=True) if job.camera_detections else None
            steps = track.on_a_rig(steps, rig, poses, witness)
        if job.save_detections:
            refuse_overwriting(job.inputs, job.save_detections, "detections")
            steps = detected.saved(steps, outputs.also(job.save_detections), outputs.label, job.detect_every)
        steps, total = outputs.guarding(steps, state), total and total - outputs.first_frame

        results: Iterator[Any] = track.online(steps, engine, warps)
        if hindsight:
            results = track.offline(steps, hindsight, warps, open_video() if job.render or job.masks else ())
            total = total and 2 * total
        if job.detect_every != 1:
            results = detected.marked(results, job.detect_every)
        if job.masks:
            from keepsight.pipeline.masks import with_masks

            results = with_masks(results, job.device)
        yield Run(results, outputs, total)


def _is_3d(job: TrackJob, file: DetectionFile | None, frames: Video | None, wants_3d: bool | None) -> bool:
    has_scans = frames is not None and "points" in frames.sensors
    in_3d = file.solids is not None if file else has_scans and not job.is_trained
    if file and not len(file.rows):  # it says nothing of its kind
        in_3d |= bool(wants_3d or job.has_rig or has_scans)
    if wants_3d not in (None, in_3d):
        given, other = (
            ("3D", "3d, ab3dmot, centerpoint or simpletrack") if in_3d else ("image", DEFAULT_MULTI)
        )
        raise InputError(
            f"{job.tracker} does not track {given} boxes, which is what the input gives; {other} does"
        )
    if in_3d and (job.detect_every != 1 or job.camera):
        raise InputError("--detect-every and --camera are for image boxes, not for 3D ones")
    if (job.has_rig or has_scans) and not in_3d:
        raise InputError(
            "--points, --calibration, --poses and --camera-detections need 3D detections or scans"
        )
    return in_3d


def _fresh_state(
    job: TrackJob, file: DetectionFile | None, in_3d: bool, open_video: Callable[[], Video]
) -> tuple[Any, Any, Any]:
    """The tracker, its wrapper with hindsight, and the detector: all that a frame changes."""
    is_by_motion = not (file or job.is_trained or in_3d)  # which finds nothing while the camera moves
    settings = ({"camera_motion": False} if is_by_motion else {}) | job.settings
    engine, hindsight = multi_tracker(job.tracker or ("3d" if in_3d else DEFAULT_MULTI), **settings), None
    if job.offline:
        from keepsight.offline.tracker import SHIPPED_LINKER, with_hindsight

        linker = job.linker or SHIPPED_LINKER
        hindsight = with_hindsight(engine, None if linker.lower() == "none" else linker)
    detect: Any = None
    if file:
        track.check_scale(engine, file)
        detect = detected.Replay(file, job.detect_every) if job.detect_every != 1 else None
    elif in_3d:
        from keepsight.perception.clusters import ClusterDetector

        detect = ClusterDetector()
    elif job.is_trained:
        from keepsight.perception.detector import Detector

        options: dict[str, Any] = {
            name: getattr(job, name) for name in ("text", "size", "tile", "embed", "device")
        }
        detect = Detector(job.detector, classes=job.classes or (), **options)
    else:
        from keepsight.perception.motion_detector import MotionDetector

        detect = MotionDetector()
        if not job.is_live:
            with open_video() as opening:
                detect.preview(opening)
    if job.detect_every != 1:
        from keepsight.single.carrier import Carrier

        detect = Carrier(detect, job.detect_every)
    return engine, hindsight, detect


def _with_camera_motion(job: TrackJob, say: Say) -> tuple[TrackJob, dict[int, Any]]:
    folder = sequence_folder(job.detections) if job.detections else None
    if not job.camera and folder and (folder / "camera.txt").exists():
        job = replace(job, camera=folder / "camera.txt")
        say(f"Taking the camera's motion from {job.camera}")
    return job, read_warps(job.camera) if job.camera else {}


def _rate(fps: float | None, has_times: bool, say: Say) -> float | None:
    if fps or has_times:
        return fps
    say(f"Assuming {ASSUMED_FPS:g} frames a second; --fps sets another rate.")
    return ASSUMED_FPS
