"""Cameras and network streams. A thread reads on, so whoever is slow gets the newest frame."""

import re
import threading
import warnings
from collections.abc import Callable, Generator
from contextlib import closing
from functools import partial
from pathlib import Path
from time import monotonic
from typing import NamedTuple

import av
import cv2

from keepsight.core.arrays import Array
from keepsight.core.errors import InputError, KeepsightWarning
from keepsight.core.frame import Frame
from keepsight.io.pictures import Developer
from keepsight.io.video_file import DEFAULT_FPS

SCHEMES = ("rtsp", "rtsps", "rtmp", "rtmps", "http", "https", "srt", "udp", "tcp")
TIMEOUT, FIRST_WAIT, LONGEST_WAIT = 10.0, 0.25, 5.0  # seconds: for an answer, and between two tries
UNTIMED = ("mpjpeg", "mjpeg", "h264", "hevc")  # formats whose stamps FFmpeg makes up
LONGEST_STEP = 5.0  # seconds by which stamps may part from the clock, before the clock is believed


class Arrival(NamedTuple):
    develop: Callable[[], Array]  # done only for the frames that are used
    stamp: float | None
    fps: float
    is_recording: bool  # a whole file at an address, of which no frame may be dropped


def is_live(source: object) -> bool:
    """A camera's number, or an address."""
    return (
        isinstance(source, int)
        or "://" in str(source)
        or (str(source).isdecimal() and not Path(str(source)).exists())
    )


class Stream:
    """After a drop it connects again for `give_up_after` seconds. Times run on through the gap."""

    frame_count: int | None = None
    clock: tuple[str, float] | None = None

    def __init__(self, source: int | str, fps: float | None, give_up_after: float) -> None:
        self._source, self._give_up_after = str(source), give_up_after
        self.name = f"camera {source}" if self._source.isdecimal() else _without_secrets(self._source)
        self.path, self._turn, self._stopped = Path(self.name), threading.Condition(), False
        self._newest: tuple[Arrival, float] | None = None
        self._news: list[str] = []
        self._end: InputError | StopIteration | None = None
        self._developer: Developer | None = None
        self._arrived_at: float | None = None  # by the clock, of the latest frame
        self._time, self._wait, self._is_recording = 0.0, 0.0, False  # the wait is 0 unless it has dropped
        self._thread = threading.Thread(target=self._read, name="keepsight-stream", daemon=True)
        self._thread.start()
        first = self._next(take=False)
        assert first
        self.fps, self.size = fps or first[0].fps, first[0].develop().shape[1::-1]

    def frames(self, start: int) -> Generator[Frame]:
        origin = None
        with closing(self):  # also when the reader just lets go of it
            while newest := self._next(take=True):
                origin = newest[1] if origin is None else origin
                yield Frame(rgb=newest[0].develop(), time=newest[1] - origin)

    def close(self) -> None:
        with self._turn:
            self._stopped = True
            self._turn.notify_all()
        self._thread.join(1)

    def _next(self, take: bool) -> tuple[Arrival, float] | None:
        while True:
            with self._turn:
                self._turn.wait_for(lambda: self._newest or self._end or self._news or self._stopped, 0.5)
                newest, news, end, self._news = self._newest, self._news, self._end, []
                self._newest = None if take else newest
                self._turn.notify_all()
            for message in news:  # here, so that they reach the reader's own filters
                warnings.warn(f"{self.name}: {message}", KeepsightWarning, stacklevel=1)
            if isinstance(end, InputError) and not newest:
                raise end
            if newest or end or self._stopped:
                return newest

    def _read(self) -> None:
        end: InputError | StopIteration = InputError(f"{self.name}: reading it has failed")
        try:
            end = self._read_through_drops()
        finally:
            with self._turn:
                self._end = end
                self._turn.notify_all()

    def _read_through_drops(self) -> InputError | StopIteration:
        while not self._stopped:
            try:
                self._read_connection()
                if self._is_recording or self._stopped:
                    break
                cause = "it has ended"
            except (av.FFmpegError, OSError) as error:
                cause = error.strerror or str(error)  # the whole message has the address, and its password
            if self._arrived_at is None:
                return InputError(f"{self.name}: it cannot be opened: {cause}")
            if self._is_recording or monotonic() - self._arrived_at > self._give_up_after:
                return InputError(f"{self.name}: no frame has come since {self._time:.1f} s: {cause}")
            with self._turn:
                if not self._wait:
                    self._news.append(f"it has dropped at {self._time:.1f} s ({cause}); connecting again")
                self._wait = min(2 * self._wait or FIRST_WAIT, LONGEST_WAIT)
                self._turn.notify_all()
                self._turn.wait_for(lambda: self._stopped, self._wait)
        return StopIteration()

    def _read_connection(self) -> None:
        stamp, self._is_recording = None, False
        with closing(self._connect()) as arrivals:
            for arrival in arrivals:
                now, self._is_recording = monotonic(), arrival.is_recording
                waited = now - (self._arrived_at or now)
                step = waited if stamp is None or arrival.stamp is None else arrival.stamp - stamp
                is_believed = step > 0 and (arrival.is_recording or step < waited + LONGEST_STEP)
                self._time += step if is_believed else waited
                self._hand_over(
                    arrival, self._time, f"it is back, after a gap of {waited:.1f} s" * bool(self._wait)
                )
                stamp, self._arrived_at, self._wait = arrival.stamp, now, 0.0
                if self._stopped:
                    return

    def _hand_over(self, arrival: Arrival, time: float, news: str) -> None:
        with self._turn:
            self._turn.wait_for(lambda: not (arrival.is_recording and self._newest) or self._stopped)
            self._newest, self._news = (arrival, time), self._news + [news] * bool(news)
            self._turn.notify_all()

    def _connect(self) -> Generator[Arrival]:
        return _camera(int(self._source)) if self._source.isdecimal() else self._network()

    def _network(self) -> Generator[Arrival]:
        options = {"rtsp_flags": "prefer_tcp", "analyzeduration": "1000000"}
        with av.open(self._source, options=options, timeout=TIMEOUT, metadata_errors="ignore") as container:
            if not container.streams.video:
                raise OSError("it has no video")
            stream = container.streams.video[0]
            if stream.codec_context is None:  # PyAV would crash the process
                raise OSError("there is no decoder for its video")
            fps, is_timed = (
                float(stream.average_rate or stream.guessed_rate or DEFAULT_FPS),
                container.format.name not in UNTIMED,
            )
            for packet in container.demux(stream):
                try:
                    pictures = stream.decode(packet)
                except av.InvalidDataError:  # a lost packet spoils a frame, not the stream
                    continue
                for picture in pictures:
                    self._developer = self._developer or Developer(picture)
                    develop = partial(self._developer.develop, picture)
                    yield Arrival(develop, picture.time if is_timed else None, fps, bool(container.duration))


def _camera(number: int) -> Generator[Arrival]:
    """Through OpenCV, which numbers cameras in the same way on every system."""
    camera = cv2.VideoCapture(number)
    try:
        while (shot := camera.read())[0]:
            fps = camera.get(cv2.CAP_PROP_FPS)
            yield Arrival(
                partial(cv2.cvtColor, shot[1], cv2.COLOR_BGR2RGB),
                None,
                fps if fps > 0 else DEFAULT_FPS,
                False,
            )
        raise OSError("there is no such camera, or another program has it")
    finally:
        camera.release()


def _without_secrets(address: str) -> str:
    """Only the scheme, host and port: cameras take passwords in the path and the query too."""
    scheme, _, rest = address.partition("://")
    if scheme.lower() not in SCHEMES:
        raise InputError(f"an address must start with one of {', '.join(f'{each}://' for each in SCHEMES)}")
    host = re.match(r"[\w.\-\[\]:]*", rest.rpartition("@")[2])
    # An @ after a slash is in a password or in the path, so what follows it may be no host.
    return f"{scheme}://{host[0] if host and not re.search('[/?].*@', rest) else '...'}"
