"""Any frame of a video as a JPEG, quickly."""

from collections.abc import Generator
from contextlib import suppress
from functools import lru_cache
from itertools import islice
from pathlib import Path
from threading import Lock

import cv2

from keepsight.core.errors import InputError
from keepsight.core.frame import Frame
from keepsight.features.exposure import Exposure
from keepsight.io.video import open_source
from keepsight.io.video_file import VideoFile

READ_ON = 20  # frames: to decode so many is quicker than to seek
KEPT, QUALITY = 200, 88


class Pictures:
    def __init__(self, path: Path, fps: float | None = None) -> None:
        self.path, self.given_fps, self._source = path, fps, open_source(path, fps)
        self.fps, self.size = self._source.fps, self._source.size
        if self.size == (0, 0):
            raise InputError(f"{path} holds scans, and review shows images")
        self.count = (
            self._source.count_frames()
            if isinstance(self._source, VideoFile)
            else self._source.frame_count or 0
        )
        self._lock, self._exposure, self._next = Lock(), Exposure(), 0
        self._frames: Generator[Frame] | None = None
        self._kept, self._last_asked = lru_cache(KEPT)(self._read), 0

    def at(self, number: int) -> tuple[bytes, float]:
        """With its time."""
        if not 0 <= number < self.count:
            raise InputError(f"there is no frame {number}; the last is {self.count - 1}")
        if number == self._last_asked - 1 and isinstance(self._source, VideoFile):
            for earlier in range(number - number % READ_ON, number):  # or each step back would be a seek
                with suppress(InputError):
                    self._kept(earlier)
        self._last_asked = number
        return self._kept(number)

    def _read(self, number: int) -> tuple[bytes, float]:
        with self._lock:
            frames, self._frames = self._frames, None  # one that fails is not read again
            if frames is None or not 0 <= number - self._next <= READ_ON:
                frames, self._next = self._source.frames(number), number
            if (frame := next(islice(frames, number - self._next, None), None)) is None:
                raise InputError(f"frame {number} cannot be decoded")
            self._frames, self._next = frames, number + 1
            bgr = cv2.cvtColor(self._exposure(frame.image), cv2.COLOR_RGB2BGR)
        return cv2.imencode(".jpg", bgr, [cv2.IMWRITE_JPEG_QUALITY, QUALITY])[1].tobytes(), frame.time or 0.0
