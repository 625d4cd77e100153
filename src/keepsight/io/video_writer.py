"""H.264 video that a browser plays."""

from collections.abc import Iterator
from contextlib import contextmanager
from fractions import Fraction
from pathlib import Path

import av
from av.video.reformatter import ColorRange, Colorspace, VideoReformatter

from keepsight.core.arrays import Array
from keepsight.core.errors import InputError

FORMATS = {".mp4": "mp4", ".m4v": "mp4", ".mov": "mov", ".mkv": "matroska"}
TICK = Fraction(1, 90_000)
BT709 = 1  # in each of FFmpeg's three colour tags


def video_format(path: Path) -> str:
    if path.suffix.lower() not in FORMATS:
        raise InputError(f"{path}: a video's name must end in one of {', '.join(FORMATS)}")
    return FORMATS[path.suffix.lower()]


class VideoWriter:
    """Writes 8-bit RGB images at their own times, counted from the first, which sets the size."""

    def __init__(self, path: Path, fps: float) -> None:
        self._path, kind = path, video_format(path)
        options = {} if kind == "matroska" else {"movflags": "faststart"}
        self._container = av.open(str(path.absolute()), "w", format=kind, options=options)
        rate = Fraction(fps).limit_denominator(10_000)
        stream = self._container.add_stream("libx264", rate, {"preset": "superfast", "crf": "22"})
        assert isinstance(stream, av.VideoStream)
        stream.pix_fmt, stream.thread_type = "yuv420p", "AUTO"
        codec = stream.codec_context
        codec.time_base = stream.time_base = TICK
        codec.colorspace = codec.color_primaries = codec.color_trc = BT709
        codec.max_b_frames = 0  # with uneven times, reordering gives MP4 a wrong duration
        self._stream, self._reformatter = stream, VideoReformatter()
        self._first_time: float | None = None
        self._last_tick = -1

    def write(self, image: Array, time: float) -> None:
        if self._first_time is None:
            self._first_time = time
            self._stream.height, self._stream.width = (
                side + side % 2 for side in image.shape[:2]
            )  # for 4:2:0
        picture = self._reformatter.reformat(
            av.VideoFrame.from_numpy_buffer(image, "rgb24"),
            self._stream.width,
            self._stream.height,
            "yuv420p",
            dst_colorspace=Colorspace.ITU709,
            dst_color_range=ColorRange.MPEG,
        )
        self._last_tick = max(round(abs(time - self._first_time) / TICK), self._last_tick + 1)
        picture.pts, picture.time_base = self._last_tick, TICK
        with self._or_nothing():
            self._container.mux(self._stream.encode(picture))

    def close(self) -> None:
        with self._or_nothing(), self._container:
            if self._first_time is not None:
                self._container.mux(self._stream.encode())

    @contextmanager
    def _or_nothing(self) -> Iterator[None]:
        """No player opens a file that was cut off by a full disk."""
        try:
            yield
        except av.FFmpegError as error:
            self._path.unlink(missing_ok=True)
            raise InputError(f"the video cannot be written: {error.strerror}") from None
