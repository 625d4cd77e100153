"""What writers and drawing take from any tracker."""

from collections.abc import Sequence
from typing import NamedTuple

from keepsight.core.arrays import Array


class Row(NamedTuple):
    """One object in one frame."""

    id: int
    xywh: Sequence[float] | None  # None while a target is lost
    score: float
    label: int | str | None
    status: str
    mask: Array | None = None
    box3d: Sequence[float] | None = None
    velocity: Sequence[float] | None = None
