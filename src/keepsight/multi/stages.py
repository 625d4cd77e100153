"""A stage of matching, as data: which tracks, which detections, which cost terms, which threshold."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields
from typing import Any, get_args

import numpy as np

from keepsight.core.arrays import Array


@dataclass(frozen=True)
class Overlap:
    """One minus the intersection over union. Pairs under `at_least` may not match."""

    weight: float = 1.0
    at_least: float = 0.0
    times_score: bool = False
    times_height: bool = False  # the overlap of the two heights alone
    buffer: float = 0.0  # both boxes first grow by this share of their size on each side


@dataclass(frozen=True)
class Direction:
    """OC-SORT's momentum: from -0.5 to 0.5 as the detection lies ahead of the track or behind it."""

    weight: float = 0.2
    of_corners: bool = False  # summed over the four corners, each with its own heading


@dataclass(frozen=True)
class Confidence:
    """The difference between the detection's score and the one that the track expects."""

    weight: float = 1.0
    linear: bool = False  # expected from the last two scores, not from a filter


@dataclass(frozen=True)
class Mahalanobis:
    """The squared distance from the prediction, in standard deviations. Pairs over `gate` may not match."""

    weight: float
    gate: float = 9.4877  # holds 95% of true pairs


@dataclass(frozen=True)
class Surprise:
    """How unlikely the detection's edges and score are under the adaptive motion model."""

    weight: float = 1.0


@dataclass(frozen=True)
class Jump:
    """The distance to a detection of about the same size, as a share of `reach` box sizes."""

    weight: float = 1.0
    reach: float = 4.0


# These compare embeddings, and add nothing where a side has none.


@dataclass(frozen=True)
class Distance:
    """The cosine distance."""

    weight: float = 1.0


@dataclass(frozen=True)
class Similarity:
    """A reward for looking alike, with up to `stand_out` more weight if no rival is close (Deep OC-SORT)."""

    weight: float
    stand_out: float = 0.0


@dataclass(frozen=True)
class Nearer:
    """Half the distance replaces the cost so far, if it is less and the pair is close (BoT-SORT)."""

    within: float = 0.25
    overlap_above: float = 0.5


@dataclass(frozen=True)
class Evidence:
    """The logarithm of the odds against one object, times the score: a weak detection is mostly hidden."""

    weight: float = 1.0


BoxTerm = Overlap | Direction | Confidence | Mahalanobis | Surprise | Jump
LooksTerm = Distance | Similarity | Nearer | Evidence
CompiledTerm = BoxTerm | LooksTerm
Term = CompiledTerm | Callable[[Any], Any]  # a function gets the stage's `Pairs`, and gives a cost for each


def _field(term: type, name: str) -> str:
    return f"{term.__name__.lower()}_{name}"


STAGE = np.dtype(
    [
        ("states", "i8"),
        ("score_low", "f8"),
        ("score_high", "f8"),
        ("limit", "f8"),
        ("from_last_sighting", "i8"),
        ("by_age", "i8"),
        ("reach", "f8"),
        ("compares_looks", "i8"),
        *((_field(term, each.name), "f8") for term in get_args(CompiledTerm) for each in fields(term)),
    ]
)


@dataclass(frozen=True)
class Stage:
    """Match the unmatched tracks in `states` to the unmatched detections with `low <= score < high`.

    A `high` of 1 includes 1. The terms of `cost` add up, and a pair must cost less than `limit`.
    """

    states: int
    scores: tuple[float, float]
    cost: Term | Sequence[Term]
    limit: float = 1.0
    from_last_sighting: bool = False  # compare with where the track was seen, not where it is predicted
    by_age: bool = False  # tracks that were seen more lately choose first
    reach: float = 0.0  # in box sizes: how far past the track's box to look, if the terms do not say

    @property
    def terms(self) -> Sequence[Term]:
        return self.cost if isinstance(self.cost, Sequence) else [self.cost]

    def as_record(self) -> Array:
        stage = np.zeros((), STAGE)
        low, high = self.scores
        stage["score_low"], stage["score_high"] = low, np.inf if high >= 1 else high
        for name in ("states", "limit", "from_last_sighting", "by_age", "reach"):
            stage[name] = getattr(self, name)
        stage["compares_looks"] = any(isinstance(term, LooksTerm) for term in self.terms)
        for term in self.terms:
            for name, value in vars(term).items() if isinstance(term, CompiledTerm) else ():
                stage[_field(type(term), name)] = value
        return stage
