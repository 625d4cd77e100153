"""What makes a typed keyword a setting that users may give."""

import math
from dataclasses import dataclass
from typing import Annotated


@dataclass(frozen=True)
class About:
    """Annotates a keyword with its meaning, and the range of its numbers."""

    text: str
    low: float = -math.inf
    high: float = math.inf


Fps = Annotated[float, About("frames a second, for frames that come without a time", 1e-6, 1e6)]
