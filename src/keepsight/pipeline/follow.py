"""Following chosen targets through a video."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from keepsight.core.errors import InputError
from keepsight.core.estimate import Status
from keepsight.core.row import Row
from keepsight.io.video import Video
from keepsight.pipeline.outputs import Result
from keepsight.single.tracker import SingleTracker


@dataclass(frozen=True)
class Target:
    frame: int  # in which the prompt holds
    prompt: dict[str, Any]  # the keywords of `init`


def follow(
    video: Video, targets: Sequence[Target], make_tracker: Callable[[], SingleTracker]
) -> Iterator[Result]:
    """The targets get the identities 1, 2, ... in the order given."""
    for target in targets:
        if target.frame not in video.numbers:
            raise InputError(f"frame {target.frame} is not read: the run starts at frame {video.numbers[0]}")
    trackers: dict[int, SingleTracker] = {}
    for number, frame in zip(video.numbers, video, strict=False):
        rows = []
        for identity, target in enumerate(targets, 1):
            if identity in trackers:
                estimate = trackers[identity].update(frame)
            elif target.frame == number:
                trackers[identity] = make_tracker()
                estimate = trackers[identity].init(frame, **target.prompt)
            else:
                continue
            xywh = None if estimate.status is Status.LOST else estimate.xywh.tolist()
            rows.append(Row(identity, xywh, estimate.score, None, estimate.status, estimate.mask))
        yield Result(number, frame.time or 0.0, rows, frame)
    for identity, target in enumerate(targets, 1):
        if identity not in trackers:
            raise InputError(f"target {identity} starts at frame {target.frame}, but the last is {number}")
