"""Cameras that see different places: an object keeps its identity by its looks."""

from collections.abc import Sequence
from typing import Any

from numpy.typing import ArrayLike

from keepsight.cameras.views import checked_tables, one_each
from keepsight.catalog import DEFAULT_MULTI, multi_tracker
from keepsight.core.arrays import Array
from keepsight.core.detections import Detections
from keepsight.core.errors import InputError
from keepsight.core.frame import Frame
from keepsight.core.tracks import Tracks
from keepsight.runtime.saved import Saved


class SeparateCameras(Saved):
    """A tracker for each camera, with one gallery and one series of identities between them."""

    def __init__(self, cameras: int, tracker: str = DEFAULT_MULTI, **settings: Any) -> None:
        if cameras < 1:
            raise InputError(f"there must be a camera or more, not {cameras}")
        settings = {"appearance": True, "recognise_by_colour": True} | settings
        self._trackers = [multi_tracker(tracker, **settings) for _ in range(cameras)]

    def update(
        self,
        detections: Sequence[Detections | ArrayLike | None],
        time: float | None = None,
        frames: Sequence[Frame | Array | None] | None = None,
    ) -> list[Tracks]:
        """Track one moment. Each list has an item for each camera, and so has the answer."""
        trackers, views = self._trackers, []
        checked_tables(detections, len(trackers))
        frames = [None] * len(trackers) if frames is None else one_each(frames, len(trackers), "frames")
        for camera, tracker in enumerate(trackers):
            tracker.take_over_from(trackers[camera - 1])
            views.append(tracker.update(detections[camera], time, frames[camera]))
        return views
