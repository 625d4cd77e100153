"""Compiling with Numba: kernels are what Python calls, and helpers are what kernels call."""

import hashlib
import logging
import re
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core.caching import FunctionCache, NullCache
from numba.extending import register_jitable

Function = TypeVar("Function", bound=Callable[..., Any])

_SOURCE_ROOT = Path(__file__).parents[2]
_OWN_IMPORT = re.compile(r"^from (keepsight[\w.]*) import (\([^)]*|.*)", re.MULTILINE)
# Reordering sums lets LLVM vectorise them. NaN and infinity keep their meaning.
_REORDERED_ARITHMETIC = {"reassoc", "contract", "arcp", "nsz"}


def kernel(function: Function) -> Function:
    """Compile `function` on its first call, with exact arithmetic, and keep it on disk."""
    return _compile(function)


def pixel_kernel(function: Function) -> Function:
    """A `kernel` whose sums may be reordered: for features, never for gates, solvers or metrics."""
    return _compile(function, fastmath=_REORDERED_ARITHMETIC)


def lean_kernel(function: Function) -> Function:
    """A `kernel` that, like a `helper`, neither allocates nor returns an array, and so is quicker to call."""
    return _compile(function, _nrt=False)


def unchecked(compiled: Function, *example: Any) -> Function:
    """A kernel's machine code for arguments like these, without the type check that each call otherwise gets.

    The caller answers for the types and layouts. That pays only where a call takes about a microsecond.
    """
    return cast(Function, cast(Any, compiled).compile(tuple(map(numba.typeof, example))))


def helper(function: Function) -> Function:
    """Let kernels call `function`, with no reference counting: it must not allocate, or return an array."""
    return cast(Function, register_jitable(_nrt=False, error_model="numpy", forceinline=True)(function))


def pixel_helper(function: Function) -> Function:
    """A `helper` whose sums may be reordered."""
    options = {"_nrt": False, "error_model": "numpy", "fastmath": _REORDERED_ARITHMETIC}
    return cast(Function, register_jitable(**options)(function))


def _compile(function: Function, **options: Any) -> Function:
    compiled = numba.njit(nogil=True, error_model="numpy", no_cfunc_wrapper=True, **options)(function)
    try:
        compiled._cache = _SourceKeyedCache(function)
    except RuntimeError:  # Numba found no writable folder
        compiled._cache = _NoCache()
    return cast(Function, compiled)


class _SourceKeyedCache(FunctionCache):  # type: ignore[misc]
    """Numba's cache watches only the kernel's own file, and so would keep a stale copy of a callee."""

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        sources = _fingerprint(Path(function.__code__.co_filename))
        self._cache_file._source_stamp = (sources, numba.config.BOUNDSCHECK)

    def load_overload(self, *args: Any) -> Any:
        compiled = super().load_overload(*args)
        if compiled is None:
            _say_once("Compiling for this machine. It takes some seconds, the first time only.")
        return compiled

    def save_overload(self, *args: Any) -> None:
        with suppress(OSError):  # a full disk costs the next run a compile; it need not end this one
            super().save_overload(*args)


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
