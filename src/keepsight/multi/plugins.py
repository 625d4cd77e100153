"""Python that runs while the compiled step pauses: cost terms, and plug-ins with state for each track."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from keepsight.core.arrays import Array, Record, as_numbers
from keepsight.core.detections import Detections
from keepsight.core.errors import InputError
from keepsight.geometry.boxes import overlaps
from keepsight.multi.step import Scratch
from keepsight.solvers.assignment import NONE


@dataclass
class Moment:
    """The frame that is being tracked. Its arrays are the engine's own, so a plug-in may change them."""

    engine: Record
    tracks: Array
    xyxy: Array  # of the detections
    scores: Array  # from 0 to 1
    given: Detections | None
    warp: Array | None

    def seen(self) -> tuple[Array, Array]:
        """The tracks that have a detection, and its row."""
        tracks = np.flatnonzero(self.tracks["row"] != NONE)
        return tracks, self.tracks["row"][tracks]

    def carried(self, state: Array) -> Array:
        """A row for each track before the update, rearranged for those after. New rows are 0."""
        was = self.tracks["was"]
        if len(was) == len(state) and (not len(was) or was[-1] == len(was) - 1):
            return state
        kept = was[was != NONE]
        return np.concatenate([state[kept], np.zeros((len(was) - len(kept), *state.shape[1:]), state.dtype)])


class Plugin:
    def predicted(self, moment: Moment) -> None:
        """The tracks have moved to this frame, and are about to be matched."""

    def updated(self, moment: Moment) -> None:
        """Tracks have been corrected, ended and begun. Those without an identity are about to get one."""


@dataclass
class Pairs:
    """The pairs of a track and a detection that a stage may match, as columns with a row for each pair."""

    moment: Moment
    tracks: Array  # places in `moment.tracks`, rising
    rows: Array  # of the detections
    cost: Array  # so far
    limit: float  # that a pair must cost less than

    @property
    def ids(self) -> Array:
        """Of the tracks; 0 for one that is not yet confirmed."""
        return self.moment.tracks["id"][self.tracks]

    @property
    def predicted_xyxy(self) -> Array:
        return self.moment.tracks["xyxy"][self.tracks]

    @property
    def xyxy(self) -> Array:
        return self.moment.xyxy[self.rows]

    @property
    def scores(self) -> Array:
        return self.moment.scores[self.rows]

    @property
    def unseen_for(self) -> Array:
        return self.moment.engine["time"] - self.moment.tracks["seen_at"][self.tracks]

    @cached_property
    def overlap(self) -> Array:
        return overlaps(self.predicted_xyxy, self.xyxy)

    def __len__(self) -> int:
        return len(self.rows)


def add_costs(
    terms: Sequence[Callable[[Pairs], Any]], moment: Moment, scratch: Scratch, limit: float
) -> None:
    rows = scratch.rows[: len(moment.tracks)]
    priced = scratch.pairs[: rows["end"][-1]]
    tracks = np.repeat(np.arange(len(rows)), rows["end"] - rows["first"])
    pairs = Pairs(moment, tracks, priced["column"].copy(), limit - priced["gain"], limit)
    for term in terms:
        cost = as_numbers(term(pairs), "a cost")
        if cost.shape not in ((1,), (len(pairs),)) or not cost.min() > -np.inf:
            raise InputError(
                f"a cost must give a number or inf for each of the {len(pairs)} pairs, not {cost}"
            )
        pairs.cost = pairs.cost + cost
    priced["gain"] = limit - pairs.cost


class OwnMotion(Plugin):
    """A user's motion model: an object for each track, made from its first box."""

    def __init__(self, make: Callable[[Array], Any]) -> None:
        self._make, self._models = make, np.empty(0, object)

    def predicted(self, moment: Moment) -> None:
        for model, xyxy in zip(self._models, moment.tracks["xyxy"], strict=True):
            if moment.warp is not None:
                if not hasattr(model, "warp"):
                    raise InputError("the camera moves, so the motion model needs a method warp(matrix)")
                model.warp(moment.warp)
            box = as_numbers(model.predict(float(moment.engine["elapsed"])), "a motion model's prediction")
            if box.shape != (4,) or not (np.isfinite(box).all() and (box[2:] > box[:2]).all()):
                raise InputError(f"a motion model must predict x1, y1, x2, y2 of a box, not {box}")
            xyxy[:] = box

    def updated(self, moment: Moment) -> None:
        self._models = moment.carried(self._models)
        for track, row in zip(*moment.seen(), strict=True):
            xyxy = moment.tracks["xyxy"][track] = moment.xyxy[row].copy()
            if moment.tracks["was"][track] == NONE:
                self._models[track] = self._make(xyxy)
            else:
                self._models[track].correct(xyxy)
