"""The one set of compiler options that every kernel uses."""

from collections.abc import Callable
from contextlib import suppress
from typing import TypeVar

import numba

Function = TypeVar("Function", bound=Callable[..., object])


def kernel(function: Function) -> Function:
    """Compile on first use and cache on disk. No fast-math: sums keep their order, and NaN stays NaN."""
    compiled = numba.njit(function, nogil=True, error_model="numpy")
    with suppress(RuntimeError):  # nowhere to write a cache, so each process compiles for itself
        compiled.enable_caching()
    return compiled


def inline(function: Function) -> Function:
    """Compile into the kernels that call it; it cannot be called from Python."""
    return numba.njit(function, forceinline=True, error_model="numpy", no_cpython_wrapper=True, no_cfunc_wrapper=True)
