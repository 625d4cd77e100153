"""What is drawn on a scene: lines, zones, and how its pixels relate to the ground."""

import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from keepsight.core.arrays import as_numbers
from keepsight.core.errors import InputError
from keepsight.core.limits import MOST_VALUE
from keepsight.io.text import read_json

FORMAT = 1
MOST_PLACES, MOST_CORNERS = 200, 1000


@dataclass
class Layout:
    """Checked on construction. Lines and zones may be given as lists, and then get numbers for names."""

    lines: dict[str, list[float]] = field(default_factory=dict)  # x1, y1, x2, y2
    zones: dict[str, list[list[float]]] = field(default_factory=dict)  # corners
    scale: list[float] | None = None  # x1, y1, x2, y2, and the length between them
    ground: list[list[float]] | None = None  # for four points or more: x, y, and X, Y on the ground

    def __post_init__(self) -> None:
        self.lines = {name: _line(each, f"the line {name!r}") for name, each in _named(self.lines, "line")}
        self.zones = {name: _zone(each, f"the zone {name!r}") for name, each in _named(self.zones, "zone")}
        for name in self.lines.keys() & self.zones.keys():
            raise InputError(f"a line and a zone are both named {name!r}")
        if len(self.lines) + len(self.zones) > MOST_PLACES:
            raise InputError(f"there are more than {MOST_PLACES} lines and zones")
        if self.scale is not None:
            *ends, length = _numbers(self.scale, "the scale", "X1,Y1,X2,Y2,LENGTH", 5, 1, 1)[0]
            if length <= 0:
                raise InputError(f"the scale's length must be positive, not {length:g}")
            self.scale = [*_line(ends, "the scale"), length]
        if self.ground is not None:
            self.ground = _numbers(
                self.ground, "the ground", "four points or more, each x,y,X,Y", 4, 4, MOST_CORNERS
            )

    def text(self) -> str:
        return json.dumps({"format": FORMAT, **asdict(self)}, indent=1) + "\n"


def read_layout(path: Path) -> Layout:
    stored = read_json(path)
    try:
        fields = dict(stored)
        if fields.pop("format", FORMAT) > FORMAT:
            raise InputError("it is from a newer Keepsight: upgrade")
        return Layout(**fields)
    except (ValueError, TypeError) as error:
        raise InputError(
            f"{path}: this is not a layout of lines, zones, a scale and a ground: {error}"
        ) from None


def _named(shapes: Any, kind: str) -> list[tuple[str, Any]]:
    if isinstance(shapes, Mapping):
        return [(str(name), each) for name, each in shapes.items()]
    return [(f"{kind} {number}", each) for number, each in enumerate(shapes, 1)]


def _numbers(value: Any, what: str, form: str, width: int, least: int, most: int) -> list[list[float]]:
    numbers = as_numbers(value, what).ravel()
    if (
        len(numbers) % width
        or not least <= len(numbers) // width <= most
        or not (np.abs(numbers) <= MOST_VALUE).all()
    ):
        raise InputError(f"{what} must be {form}, not {', '.join(f'{each:g}' for each in numbers[:20])}")
    return numbers.reshape(-1, width).tolist()


def _line(value: Any, what: str) -> list[float]:
    (line,) = _numbers(value, what, "X1,Y1,X2,Y2", 4, 1, 1)
    if line[:2] == line[2:]:
        raise InputError(f"{what} has no length: both ends are at {line[0]:g},{line[1]:g}")
    return line


def _zone(value: Any, what: str) -> list[list[float]]:
    corners = _numbers(value, what, "three corners or more, each X,Y", 2, 3, MOST_CORNERS)
    if np.linalg.matrix_rank(np.subtract(corners, corners[0])) < 2:
        raise InputError(f"{what} has no area: its corners lie on one line")
    return corners
