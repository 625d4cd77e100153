"""A place at which an engine has seen something like the target."""

import math
from typing import Any, NamedTuple

from keepsight.core.arrays import Array

FIRST_USUAL = 0.4  # of the first frame's strength, which the engine has learned by heart


class Sighting(NamedTuple):
    centre: Array
    size: Array
    strength: float  # on any scale on which 0 is no likeness and the first frame is about 1
    sample: Any  # the engine's own, for `learn`
    agreement: float = 1.0  # of a second opinion, where 1 is usual

    def vetted(self, enough: float = 0.8) -> float:
        """The strength, lowered as far as the agreement falls short of `enough`."""
        return self.strength * min(max(self.agreement / enough, 0.0), 1.0)


def distance(a: Array, b: Array, size: Array) -> float:
    """Between two centres, in target sizes."""
    return math.dist(a, b) / math.sqrt(size[0] * size[1])
