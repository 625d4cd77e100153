"""A named tracker: the function that builds it, and its record."""

import inspect
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial, update_wrapper
from typing import Any

from keepsight.catalog.settings import Setting, settings_of
from keepsight.core.errors import InputError


@dataclass(frozen=True)
class Recipe:
    build: Callable[..., Any]
    name: str
    paper: str | None  # None for a method of our own
    departures: Sequence[str] = ()
    sensors: Sequence[str] = ()
    weights: str | None = None  # with their licence
    engine: Callable[..., Any] | None = None  # whose own settings the function passes on

    @property
    def summary(self) -> str:
        return inspect.getdoc(self.build) or ""

    @cached_property
    def settings(self) -> dict[str, Setting]:
        own, shared = settings_of(self.build), settings_of(self.engine) if self.engine else {}
        return own | {name: each for name, each in shared.items() if name not in own}

    def with_defaults(self, **values: Any) -> "Recipe":
        return replace(self, build=update_wrapper(partial(self.build, **values), self.build))

    def __call__(self, **values: Any) -> Any:
        settings = self.settings
        for name in values.keys() - settings.keys():
            raise InputError(f"{self.name} has no setting {name!r}; it has {', '.join(settings)}")
        return self.build(**{name: settings[name].checked(value) for name, value in values.items()})


def recipe(name: str = "", **record: Any) -> Callable[[Callable[..., Any]], Recipe]:
    return lambda build: Recipe(build, name or build.__name__.replace("_", "-"), **record)
