"""Offline tracking of 3D boxes: tracklets are joined over gaps, and then filled and smoothed."""

from typing import Any, NamedTuple

import numpy as np
from scipy.linalg import solveh_banded

from keepsight.core import tracks as columns
from keepsight.core.arrays import Array
from keepsight.core.boxes3d import LENGTH, YAW
from keepsight.core.calibration import as_rigid
from keepsight.core.detections import as_table_3d
from keepsight.core.tracks import Tracks
from keepsight.geometry.projection import Lens, lens_of
from keepsight.offline.chains import chain_numbers, majority
from keepsight.offline.smoothing import SHORTEST_STEP, roughness
from keepsight.solid.tracker import SolidTracker
from keepsight.solvers.assignment import NONE

LONGEST_GAP = 1.5  # seconds
SETTLED = 3  # sightings that show a tracklet's velocity
ERROR, ERROR_GROWTH = 0.5, 1.5  # metres by which two tracklets may miss each other, and more for each second
SIZE_ERROR = 0.5  # of the logarithm of the length
STIFFNESS = 3e-3  # s³: the weight of acceleration, against that of a sure detection
LEAST_SIGHTINGS = 3
BOX3D = slice(columns.BOX3D, columns.VELOCITY)


class Seen(NamedTuple):
    number: int
    time: float
    pose: Array
    lens: Lens | None
    rows: Array  # as `Tracks` has them, for the observed ones, with the detector's own places


class OfflineSolidTracker:
    """It answers only at the end. It takes the arguments of `OfflineTracker`, and has no use for `ids`."""

    def __init__(self, forward: SolidTracker) -> None:
        self.forward = forward
        self._seen: list[Seen] = []
        self._busy_at = -np.inf

    @property
    def is_idle(self) -> bool:
        return self.forward.is_idle and self.forward.time - self._busy_at > LONGEST_GAP

    def update(
        self,
        number: int,
        detections: Any,
        time: float | None = None,
        frame: Any = None,
        camera: Any = None,
        ids: Any = None,
        **more: Any,
    ) -> list[Any]:
        tracks = self.forward.update(detections, time, frame, camera, **more)
        is_seen = tracks.rows != NONE
        rows = tracks._table[is_seen]
        rows[:, BOX3D][:, :YAW] = as_table_3d(detections)[tracks.rows[is_seen], :YAW]
        pose = self._seen[-1].pose if self._seen else np.eye(4)
        pose = pose if frame is None or frame.pose is None else as_rigid(frame.pose, "the pose")
        self._busy_at = self.forward.time if len(rows) else self._busy_at
        self._seen.append(Seen(number, self.forward.time, pose, frame and lens_of(frame), rows))
        return []

    def finish(self) -> list[tuple[int, float, Tracks]]:
        self.forward.check_scores()
        seen, self._seen = self._seen, []
        if not any(len(each.rows) for each in seen):
            return [(each.number, each.time, Tracks(each.rows)) for each in seen]
        times, poses = np.array([each.time for each in seen]), np.array([each.pose for each in seen])
        frames = np.repeat(np.arange(len(seen)), [len(each.rows) for each in seen])
        rows = _moved(np.vstack([each.rows for each in seen]), poses[frames])
        tracklets = np.unique(rows[:, columns.ID], return_inverse=True)[1]
        tracks = _joined(rows, times[frames], tracklets)[tracklets]
        rows[:, columns.CLASS] = majority(tracks, rows[:, columns.CLASS])[tracks]
        chains = [each for each in _grouped(tracks) if len(each) >= min(LEAST_SIGHTINGS, len(seen))]
        parts = [
            _smoothed(rows[each], frames[each], times, self.forward.scaled(rows[each, columns.SCORE]), number)
            for number, each in enumerate(chains, 1)
        ]
        frames = np.concatenate([frames[:0], *(each[0] for each in parts)])
        rows = _moved(np.vstack([rows[:0], *(each[1] for each in parts)]), np.linalg.inv(poses)[frames])
        finished = []
        for each, chosen in zip(seen, _grouped(frames, len(seen)), strict=True):
            table = rows[chosen]
            if each.lens and (filled := table[:, columns.ROW] < 0).any():
                table[filled, :4] = each.lens.bounds(table[filled, BOX3D])
            finished.append((each.number, each.time, Tracks(table)))
        return finished


def _grouped(numbers: Array, count: int = 0) -> list[Array]:
    return np.split(np.argsort(numbers, kind="stable"), np.cumsum(np.bincount(numbers, minlength=count))[:-1])


def _moved(rows: Array, poses: Array) -> Array:
    box3d, velocities = rows[:, BOX3D], rows[:, columns.VELOCITY :]
    yaws = np.arctan2(poses[:, 1, 0], poses[:, 0, 0])
    box3d[:, :3] = np.einsum("nij,nj->ni", poses[:, :3, :3], box3d[:, :3]) + poses[:, :3, 3]
    box3d[:, YAW] = (box3d[:, YAW] + yaws + np.pi) % (2 * np.pi) - np.pi
    velocities[:] = np.einsum("nij,nj->ni", poses[:, :2, :2], velocities)
    return rows


def _joined(rows: Array, times: Array, tracklets: Array) -> Array:
    """A track's number for each tracklet. An end is joined to the start that it misses least."""
    groups = _grouped(tracklets)
    first, second, last = (
        np.array([each[min(place, len(each) - 1)] for each in groups]) for place in (0, SETTLED, -1)
    )
    places, counts = rows[:, columns.BOX3D : columns.BOX3D + 2], np.bincount(tracklets)
    leaving, classes = rows[last, columns.VELOCITY :], rows[first, columns.CLASS]
    arriving = (places[second] - places[first]) / (times[second] - times[first]).clip(SHORTEST_STEP)[:, None]
    lengths = np.log(np.bincount(tracklets, rows[:, columns.BOX3D + LENGTH]) / counts)
    settled, offers = np.flatnonzero(counts >= SETTLED), []
    order = settled[np.argsort(times[first[settled]], kind="stable")]
    spans = np.searchsorted(times[first[order]], times[last[settled], None] + [0, LONGEST_GAP], "right")
    for end, (low, high) in zip(settled, spans, strict=True):
        starts = order[low:high]
        gaps = times[first[starts]] - times[last[end]]
        expected = places[last[end]] + gaps[:, None] * (leaving[end] + arriving[starts]) / 2
        costs = np.linalg.norm(places[first[starts]] - expected, axis=1) / (ERROR + ERROR_GROWTH * gaps)
        costs += ((lengths[starts] - lengths[end]) / SIZE_ERROR) ** 2
        may_join = (costs < 1) & (classes[starts] == classes[end])
        offers += [(cost, end, start) for cost, start in zip(costs[may_join], starts[may_join], strict=True)]
    following, is_taken = np.full(len(groups), NONE), np.zeros(len(groups), bool)
    for _, end, start in sorted(offers):
        if following[end] == NONE and not is_taken[start]:
            following[end], is_taken[start] = start, True
    return chain_numbers(following)


def _smoothed(
    rows: Array, frames: Array, frame_times: Array, scores: Array, identity: int
) -> tuple[Array, Array]:
    """One track's frames from its first to its last, and a row for each."""
    span, places = np.arange(frames[0], frames[-1] + 1), frames - frames[0]
    filled, times = rows[np.searchsorted(frames, span, "right") - 1], frame_times[span]
    filled[:, columns.ID], box3d, is_seen = identity, filled[:, BOX3D], np.isin(span, frames)
    filled[~is_seen, columns.ROW] = columns.FILLED_IN
    for column in range(4):
        filled[:, column] = np.interp(times, times[places], rows[:, column])
    weights = np.zeros(len(span))
    weights[places] = scores + 0.1
    box3d[:, LENGTH:YAW] = np.average(box3d[:, LENGTH:YAW], axis=0, weights=weights)
    if len(span) > 2:
        system = roughness(
            np.maximum(np.diff(times), SHORTEST_STEP), np.ones(len(span) - 1, bool), STIFFNESS, 0
        )
        system[0] += weights
        yaws = np.unwrap(box3d[::-1, YAW], period=np.pi)[::-1]  # the last heading has had the most votes
        values = np.column_stack([box3d[:, :3], yaws])
        box3d[:, [0, 1, 2, YAW]] = solveh_banded(system, values * weights[:, None], lower=True)
        filled[:, columns.VELOCITY :] = np.gradient(box3d[:, :2], times + np.arange(len(span)) * 1e-9, axis=0)
    return span, filled
