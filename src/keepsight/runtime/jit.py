"""Compiling with Numba: kernels are what Python calls, and helpers are what kernels call."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from numba.extending import register_jitable

from keepsight.runtime.kernel_cache import cache_for

Function = TypeVar("Function", bound=Callable[..., Any])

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
    compiled._cache = cache_for(function)
    return cast(Function, compiled)
