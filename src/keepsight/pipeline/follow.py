"""Following chosen targets through a video."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from keepsight.core import tracks as columns
from keepsight.core.errors import InputError
from keepsight.core.estimate import Estimate, Status
from keepsight.core.tracks import STATUSES, Tracks
from keepsight.io.video import Video
from keepsight.pipeline.outputs import Result
from keepsight.single.tracker import SingleTracker

STATUS_ROWS = {name: -place for place, name in enumerate(STATUSES.tolist())}


@dataclass(frozen=True)
class Target:
    frame: int  # in which the prompt holds
    prompt: dict[str, Any]  # the keywords of `init`


def follow(
    video: Video,
    targets: Sequence[Target],
    make_tracker: Callable[[], SingleTracker],
    trackers: dict[int, SingleTracker] | None = None,
) -> Iterator[Result]:
    """The targets get the identities 1, 2, ... in the order given. `trackers` holds those that have begun."""
    trackers, number = {} if trackers is None else trackers, video.numbers[0]
    for identity, target in enumerate(targets, 1):
        if identity not in trackers and target.frame not in video.numbers:
            raise InputError(f"frame {target.frame} is not read: the run starts at frame {video.numbers[0]}")
    for number, frame in video.numbered():
        estimates = {}
        for identity, target in enumerate(targets, 1):
            if identity in trackers:
                estimates[identity] = trackers[identity].update(frame)
            elif target.frame == number:
                trackers[identity] = make_tracker()
                estimates[identity] = trackers[identity].init(frame, **target.prompt)
        masks = [each.mask for each in estimates.values()]
        yield Result(number, frame.time or 0.0, _as_tracks(estimates), frame, masks)
    for identity, target in enumerate(targets, 1):
        if identity not in trackers:
            raise InputError(f"target {identity} starts at frame {target.frame}, but the last is {number}")


def _as_tracks(estimates: dict[int, Estimate]) -> Tracks:
    table = np.full((len(estimates), columns.COLUMNS_3D), np.nan)
    for row, (identity, estimate) in zip(table, estimates.items(), strict=True):
        row[columns.SCORE : columns.COLUMNS] = estimate.score, 0, identity, STATUS_ROWS[estimate.status]
        if estimate.status is not Status.LOST:
            row[:4] = estimate.xyxy
            row[columns.BOX3D : columns.VELOCITY] = np.nan if estimate.box3d is None else estimate.box3d
    return Tracks(table)
