"""Several sensors' streams as one: each frame of the first gets the nearest in time of every other."""

import math
from collections.abc import Generator, Iterator
from contextlib import ExitStack, closing
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Any, Protocol

from keepsight.core.arrays import Array
from keepsight.core.calibration import Calibration
from keepsight.core.errors import InputError
from keepsight.core.frame import Frame

PATIENCE = 1.01  # of a stream's own frame interval: a reading that is further away in time has dropped out
SPARE_FRAMES, SPARE_SHARE = 2, 0.1  # by which the lengths of streams without times may differ
LEAD_IN = 2.0  # seconds before a start at which a further stream is opened


class Source(Protocol):
    path: Path
    fps: float
    size: tuple[int, int]
    frame_count: int | None
    clock: (
        tuple[str, float] | None
    )  # its kind, and its reading at the first frame; None if frames have only numbers

    def frames(self, start: int) -> Generator[Frame]: ...


class Rig:
    """`others` are by the field of `Frame` that they fill."""

    def __init__(
        self, first: Source, others: dict[str, Source], calibration: Calibration | None, poses: Array | None
    ) -> None:
        self.path, self.fps, self.size, self.frame_count, self.clock = (
            first.path,
            first.fps,
            first.size,
            first.frame_count,
            first.clock,
        )
        self._first, self._others, self._calibration, self._poses = first, others, calibration, poses
        for other in others.values():
            _check_pairing(first, other)

    def frames(self, start: int) -> Generator[Frame]:
        with ExitStack() as stack:
            frames = stack.enter_context(closing(self._first.frames(start)))
            streams: dict[str, _Stream] = {}
            for number, frame in enumerate(frames, start):
                readings: dict[str, Any] = {}
                for name, source in self._others.items():
                    if name not in streams:
                        streams[name] = _Stream(self._first, source, number, frame.time or 0.0, stack)
                    readings[name] = streams[name].nearest(number, frame.time or 0.0)
                yield replace(
                    frame, calibration=self._calibration, pose=pose_at(self._poses, number), **readings
                )


def pose_at(poses: Array | None, number: int) -> Array | None:
    if poses is not None and number >= len(poses):
        raise InputError(f"there are {len(poses):,} poses, and none for frame {number}")
    return None if poses is None else poses[number]


class _Stream:
    """Goes by time if both streams have a clock, and otherwise by number."""

    def __init__(self, first: Source, source: Source, number: int, time: float, stack: ExitStack) -> None:
        self._by_number, self._offset = not (first.clock and source.clock), _offset(first, source)
        self._patience = 0 if self._by_number else PATIENCE / source.fps
        wanted = number if self._by_number else math.floor((time - self._offset - LEAD_IN) * source.fps)
        for start in dict.fromkeys([max(min(wanted, (source.frame_count or 0) - 1), 0), 0]):
            self._readings = self._stamped(stack.enter_context(closing(source.frames(start))), start)
            self._now = self._next = next(self._readings)
            if self._by_number or self._now[0] <= time:  # or else its rate is uneven, and that start too late
                break

    def nearest(self, number: int, time: float) -> Array | None:
        moment = number if self._by_number else time
        while abs(self._next[0] - moment) <= abs(self._now[0] - moment):
            self._now, self._next = self._next, next(self._readings)
        return self._now[1] if abs(self._now[0] - moment) <= self._patience else None

    def _stamped(self, frames: Iterator[Frame], start: int) -> Iterator[tuple[float, Array | None]]:
        stamped = (
            (
                number if self._by_number else (frame.time or 0.0) + self._offset,
                frame.points if frame.rgb is None else frame.rgb,
            )
            for number, frame in enumerate(frames, start)
        )
        return chain(stamped, [(math.inf, None)])


def _offset(first: Source, other: Source) -> float:
    """Streams with different kinds of clock are taken to start together."""
    return (
        other.clock[1] - first.clock[1]
        if first.clock and other.clock and first.clock[0] == other.clock[0]
        else 0.0
    )


def _check_pairing(first: Source, other: Source) -> None:
    counts = first.frame_count, other.frame_count
    if first.clock and other.clock:
        offset, (length, other_length) = (
            _offset(first, other),
            ((each.frame_count or math.inf) / each.fps for each in (first, other)),
        )
        if offset > length or -offset > other_length:
            raise InputError(
                f"{other.path} and {first.path} never overlap in time: "
                f"the first starts {abs(offset):,.1f} s {'after' if offset > 0 else 'before'} the second"
            )
    elif counts[0] and counts[1] and abs(counts[0] - counts[1]) > SPARE_FRAMES + SPARE_SHARE * counts[0]:
        raise InputError(
            f"{other.path} has {counts[1]:,} frames and {first.path} has {counts[0]:,}, and no "
            "times to pair them by: name each file of a folder by its time in seconds, as 12.345.png"
        )
