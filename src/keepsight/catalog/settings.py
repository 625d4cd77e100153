"""A recipe's settings: its typed keywords, read and checked."""

import inspect
import os
from collections.abc import Callable
from dataclasses import dataclass
from numbers import Real
from typing import Annotated, Any, get_args, get_origin

import numpy as np

from keepsight.core.about import About
from keepsight.core.errors import InputError

LARGEST: Any = 1e300  # a whole number may be too large for a float


@dataclass(frozen=True)
class Setting:
    name: str
    kind: Any  # bool, int, float or str; or an optional tuple of floats, or callable
    default: Any
    about: About

    def checked(self, value: Any) -> Any:
        if self.kind is bool:
            wanted, valid = "true or false", isinstance(value, bool)
        elif self.kind in (int, float):
            wanted = f"a {'whole ' * (self.kind is int)}number from {self.about.low:g} to {self.about.high:g}"
            valid = self._in_range(value) and self.kind(value) == value
        elif self.kind is str:
            value = os.fspath(value) if isinstance(value, os.PathLike) else value
            wanted, valid = "text", isinstance(value, str)
        elif value is None:
            return None
        elif get_origin(inner := get_args(self.kind)[0]) is tuple:
            numbers, count = tuple(np.array(value, object).ravel()), len(get_args(inner))
            wanted = f"{'two' if count == 2 else count} numbers"
            if valid := len(numbers) == count and all(map(self._in_range, numbers)):
                return numbers
        else:
            wanted, valid = "a Python function or class", callable(value)
        if not valid:
            raise InputError(f"the setting {self.name} must be {wanted}, not {value!r}")
        return self.kind(value) if self.kind in (int, float) else value

    def _in_range(self, value: Any) -> bool:
        is_number = isinstance(value, Real) and not isinstance(value, bool) and -LARGEST < value < LARGEST
        return is_number and self.about.low <= value <= self.about.high


def settings_of(build: Callable[..., Any]) -> dict[str, Setting]:
    settings = {}
    for name, parameter in inspect.signature(build).parameters.items():
        if get_origin(parameter.annotation) is Annotated:
            kind, about = get_args(parameter.annotation)
            settings[name] = Setting(name, kind, parameter.default, about)
    return settings
