"""Matching by oriented boxes and masks, where their upright bounds would be too coarse."""

from typing import Any

import numpy as np

from keepsight.core.arrays import Array
from keepsight.core.detections import Detections
from keepsight.geometry.boxes3d import overlaps_3d
from keepsight.multi.plugins import Moment, Pairs, Plugin

SLACK = 0.05  # keeps a pair that does not overlap, and so matches by its motion, as it was


class Shapes(Plugin):
    """A plug-in and a cost term. A pair keeps its gain as far as its shapes overlap as well as its boxes."""

    def __init__(self, tracks: int) -> None:
        self._shapes = np.zeros(tracks, object)  # the last seen of each track, or 0

    def updated(self, moment: Moment) -> None:
        self._shapes = moment.carried(self._shapes)
        for track, row in zip(*moment.seen(), strict=True):
            self._shapes[track] = _shape(moment.given, row) if moment.given and moment.given.has_shapes else 0

    def __call__(self, pairs: Pairs) -> Array:
        given, gain, shared = pairs.moment.given, pairs.limit - pairs.cost, pairs.overlap.copy()
        if not (given and given.has_shapes):
            return np.zeros(len(pairs))
        kind = tuple if given.cxcywha is not None else np.ndarray
        own = self._shapes[pairs.tracks]
        chosen = np.flatnonzero((gain > 0) & (shared > 0) & [isinstance(each, kind) for each in own])
        predicted = pairs.predicted_xyxy[chosen]
        centres = (predicted[:, :2] + predicted[:, 2:]) / 2
        if given.cxcywha is not None:
            expected = np.hstack([centres, np.reshape(own[chosen].tolist(), (-1, 3))])
            shared[chosen] = overlaps_3d(_as_slabs(expected), _as_slabs(given.cxcywha[pairs.rows[chosen]]))
        elif given.masks is not None:
            for pair, centre in zip(chosen, centres, strict=True):
                shared[pair] = _mask_overlap(own[pair], centre, given, pairs.rows[pair])
        return gain.clip(0) * (1 - (shared + SLACK) / (pairs.overlap + SLACK)).clip(0)


def _shape(given: Detections, row: int) -> Any:
    """A width, height and angle; or a mask cut to its box."""
    return tuple(given.cxcywha[row, 2:]) if given.cxcywha is not None else _cut_out(given, row).copy()


def _cut_out(given: Detections, row: int) -> Array:
    assert given.xyxy is not None and given.masks is not None
    x1, y1, x2, y2 = given.xyxy[row].clip(0).round().astype(int)
    return given.masks[row, y1:y2, x1:x2]


def _as_slabs(cxcywha: Array) -> Array:
    return np.insert(cxcywha, [2, 4], [0, 1], axis=1)


def _mask_overlap(own: Array, centre: Array, given: Detections, row: int) -> float:
    assert given.masks is not None
    x, y = (centre - np.array(own.shape[::-1]) / 2).round().astype(int)
    under = given.masks[row, max(y, 0) : max(y + own.shape[0], 0), max(x, 0) : max(x + own.shape[1], 0)]
    shared = np.count_nonzero(under & own[max(-y, 0) :, max(-x, 0) :][: under.shape[0], : under.shape[1]])
    return float(shared / max(own.sum() + _cut_out(given, row).sum() - shared, 1))
