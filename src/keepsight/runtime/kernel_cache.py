"""Keeping compiled kernels on disk."""

import hashlib
import logging
import pickle
import re
import sys
import uuid
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import numba
from numba.core.caching import FunctionCache, NullCache
from numba.core.runtime import rtsys
from numba.core.serialize import dumps

_SOURCE_ROOT = Path(__file__).parents[2]
_OWN_IMPORT = re.compile(r"^from (keepsight[\w.]*) import (\([^)]*|.*)", re.MULTILINE)


def cache_for(function: Callable[..., Any]) -> Any:
    try:
        return _Cache(function)
    except RuntimeError:  # Numba found no writable folder
        return _NoCache()


class _Cache(FunctionCache):  # type: ignore[misc]
    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        sources = _fingerprint(Path(function.__code__.co_filename)).hex()[:16]
        name = f"{function.__module__.removeprefix('keepsight.')}.{function.__name__}"
        self._cache_file = _Entries(Path(self.cache_path), name, sources)

    def load_overload(self, signature: Any, context: Any) -> Any:
        """Numba would first load all its compiler, which is a third of a command's start-up."""
        rtsys.initialize(context)
        return self._load_overload(signature, context)


class _Entries:
    """A file for each signature of a kernel, named by all that its code depends on.

    Numba's own files watch only the kernel's module, and so would keep a stale copy of a callee. They are
    numbered in a shared index, so two first runs at once could file one signature's code under another.
    """

    def __init__(self, folder: Path, name: str, sources: str) -> None:
        self._folder, self._name, self._sources = folder, name, sources

    def load(self, key: object) -> Any:
        try:
            return pickle.loads(self._path(key).read_bytes())
        except (OSError, EOFError, pickle.UnpicklingError):  # a power cut may have left it empty
            _say_once("Compiling for this machine. It takes some seconds, the first time only.")
            return None

    def save(self, key: object, compiled: Any) -> None:
        draft = self._folder / uuid.uuid4().hex
        with suppress(OSError):  # a full disk costs the next run a compile; it need not end this one
            try:
                draft.write_bytes(dumps(compiled))
                draft.replace(self._path(key))
            finally:
                draft.unlink(missing_ok=True)
            for other in self._folder.glob(f"{self._name}-*.nbc"):
                if self._sources not in other.name:
                    other.unlink()

    def _path(self, key: object) -> Path:
        facts = repr((key, numba.__version__, numba.config.BOUNDSCHECK, sys.version))
        return (
            self._folder
            / f"{self._name}-{self._sources}-{hashlib.sha256(facts.encode()).hexdigest()[:16]}.nbc"
        )


class _NoCache(NullCache):  # type: ignore[misc]
    def load_overload(self, *args: Any) -> None:
        _say_once("Compiling. To do it only once, set NUMBA_CACHE_DIR to a folder that can be written.")


@cache
def _say_once(message: str) -> None:
    logging.getLogger("keepsight").warning(message)


@cache
def _fingerprint(path: Path) -> bytes:
    """A hash of a module and of every Keepsight module that it imports, however indirectly."""
    source = path.read_bytes()
    digest = hashlib.sha256(source)
    for origin, names in _OWN_IMPORT.findall(source.decode()):
        place = _SOURCE_ROOT.joinpath(*origin.split("."))
        for module in [place / name for name in re.findall(r"\w+", names)] if place.is_dir() else [place]:
            if module.with_suffix(".py").exists():
                digest.update(_fingerprint(module.with_suffix(".py")))
    return digest.digest()
