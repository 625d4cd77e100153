"""Frames from a video file or an image folder, decoded beside whatever uses them."""

import math
import os
from collections.abc import Generator, Iterator
from contextlib import closing
from itertools import islice
from pathlib import Path
from typing import Self

from keepsight.core.calibration import Calibration
from keepsight.core.errors import InputError
from keepsight.core.frame import ASSUMED_FPS, Frame
from keepsight.io.folders import inner_folder
from keepsight.io.image_folder import USUAL_SUBFOLDERS, ImageFolder, image_paths
from keepsight.io.numbered_files import files_in
from keepsight.io.rig import Rig, Source
from keepsight.io.stream import Stream, is_live
from keepsight.io.video_file import VideoFile
from keepsight.runtime.prefetch import prefetch

BACKWARD_PIXELS = 200_000_000  # held at a time when reading backwards: 600 MB of colour
SCAN_FPS = 10.0
SCAN_PIXELS = 2_000_000  # that take as much memory as a large scan
LONGEST_RUN = 250  # frames: key frames are seldom further apart
GIVE_UP_AFTER = 300.0  # seconds
SCAN_SUFFIXES = (".bin", ".npy", ".pcd", ".ply")


Place = str | os.PathLike[str]


class Video:
    """An iterator of frames.

    `size` is width and height, and `fps` the average rate. `frame_count` is what the file's header
    says, or None. `numbers` are the frame numbers that it yields, for as long as frames last. `sensors`
    are the fields that its frames can have.
    """

    def __init__(
        self,
        source: Source,
        start: int,
        backwards: bool,
        sensors: list[str],
        calibration: Calibration | None = None,
    ) -> None:
        self.sensors, self.calibration = sensors, calibration
        self.fps, self.size, self.frame_count = source.fps, source.size, source.frame_count
        self.numbers = range(start, -1, -1) if backwards else range(start, 2**62)
        self._stream, self.given = source if isinstance(source, Stream) else None, 0
        self.is_live = self._stream is not None
        frames = _backwards(source, start) if backwards else source.frames(start)
        self._frames = frames if self.is_live else prefetch(frames)  # which would hold old frames

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> Frame:
        frame = next(self._frames)
        self.given += 1
        return frame

    def numbered(self) -> Iterator[tuple[int, Frame]]:
        """The frames that are left, with their numbers."""
        return zip(self.numbers[self.given :], self, strict=False)

    def close(self) -> None:
        self._frames.close()
        if self._stream:
            self._stream.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


def read_video(
    source: Place | int,
    *,
    start: int = 0,
    backwards: bool = False,
    fps: float | None = None,
    thermal: Place | None = None,
    depth: Place | None = None,
    points: Place | None = None,
    calibration: Calibration | Place | None = None,
    poses: Place | None = None,
    give_up_after: float = GIVE_UP_AFTER,
) -> Video:
    """The frames of a video file, or a folder of images or scans, from `start` to the end or back to frame 0.

    Frames are upright, have the size of the first, and carry their time in seconds. `fps` times a folder
    (30 if not given; 10 with scans), and replaces the timestamps of a file. A file that is cut off raises
    `InputError` after its last good frame. The other keywords fill the frames' other fields.

    A camera's number or a stream's address is live: each frame is the newest. If it drops, it is connected
    again for `give_up_after` seconds.
    """
    if start < 0:
        raise InputError(f"start must be a frame number from 0, not {start}")
    if fps is not None and not 0 < fps < math.inf:
        raise InputError(f"fps must be a positive number, not {fps}")
    if isinstance(source, int) or is_live(source):
        if start or backwards or thermal or depth or points or calibration or poses:
            raise InputError("a live source runs forwards from now, and takes no further sensors")
        return Video(
            Stream(source if isinstance(source, int) else str(source), fps, give_up_after), 0, False, ["rgb"]
        )
    first = open_source(source, fps, usual_fps=SCAN_FPS if points else ASSUMED_FPS)
    places = {"thermal": thermal, "depth": depth, "points": points}
    others = {name: open_source(place, None, name) for name, place in places.items() if place is not None}
    own = "points" if first.size == (0, 0) else "rgb"
    if own == "points" and others:
        raise InputError(f"{source} holds scans: give the images first, and the scans as points")
    if not (others or calibration or poses):
        return Video(first, start, backwards, [own])
    from keepsight.io.rig_files import read_rig

    rig, all_poses = read_rig(calibration, poses)
    return Video(Rig(first, others, rig, all_poses), start, backwards, [own, *others], rig)


def open_source(
    source: Place, fps: float | None = None, sensor: str | None = None, usual_fps: float = ASSUMED_FPS
) -> Source:
    if "://" in str(source):
        raise InputError(
            f"{f'the {sensor} stream' if sensor else 'the video'} must be a file or a folder, not an address"
        )
    path = Path(source)
    if not path.exists():
        raise InputError(f"{path}: no such file or folder" + f", for the {sensor} stream" * bool(sensor))
    if sensor == "points" or (sensor is None and path.is_dir() and _holds_scans(path)):
        from keepsight.io.scan_folder import ScanFolder

        return ScanFolder(path, fps, SCAN_FPS)
    return ImageFolder(path, fps, usual_fps, sensor == "depth") if path.is_dir() else VideoFile(path, fps)


def _holds_scans(folder: Path) -> bool:
    scans = len(files_in(folder, SCAN_SUFFIXES))
    return scans > 0 and scans > len(image_paths(inner_folder(folder, USUAL_SUBFOLDERS)))


def _backwards(source: Source, start: int) -> Generator[Frame]:
    """Codecs only run forwards, so read short runs, the last one first."""
    run = min(max(BACKWARD_PIXELS // (math.prod(source.size) or SCAN_PIXELS), 1), LONGEST_RUN)
    for end in range(start + 1, 0, -run):
        first = max(end - run, 0)
        with closing(source.frames(first)) as frames:
            held = list(islice(frames, end - first))
        if end > start and len(held) < end - first:
            raise InputError(f"{source.path}: there is no frame {start}; the last is {first + len(held) - 1}")
        while held:
            yield held.pop()
