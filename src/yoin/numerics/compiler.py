"""The one set of compiler options that every kernel uses, and the cache of what they compile to."""

import hashlib
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

import numba
from numba.core.caching import FunctionCache

from yoin.numerics.interrupts import uninterrupted

Function = TypeVar("Function", bound=Callable[..., object])

# No fast-math: sums keep their order, and NaN stays NaN. No reference counts, which are slow to compile.
_OPTIONS = {"error_model": "numpy", "no_cfunc_wrapper": True, "_nrt": False}


def kernel(function: Function) -> Function:
    """Compile on first use and cache on disk. It fills the arrays that it is given, and can make none."""
    compiled = numba.njit(function, nogil=True, **_OPTIONS)
    compiled._compile_for_args = uninterrupted()(compiled._compile_for_args)
    with suppress(RuntimeError):  # nowhere to write a cache, so each process compiles for itself
        compiled._cache = _Cache(function)
    return compiled


def inline(function: Function) -> Function:
    """Compile into the kernels that call it; it cannot be called from Python."""
    return numba.njit(function, forceinline=True, no_cpython_wrapper=True, **_OPTIONS)


class _Cache(FunctionCache):
    """Numba's cache, made so that whatever is wrong with it costs only a compilation."""

    def load_overload(self, signature: Any, context: Any) -> Any:
        try:
            found = super().load_overload(signature, context)
        except Exception:  # damaged bytes surface as almost any kind of error
            with suppress(OSError):
                self.flush()
            return None
        # Two processes that save at once can file one's code under the other's argument types.
        return found if found is not None and tuple(found.signature.args) == tuple(signature) else None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with suppress(OSError):  # such as a full disk
            super().save_overload(signature, compiled)

    def _index_key(self, signature: Any, codegen: Any) -> Any:
        """Numba watches a kernel's own file only, and would miss a change in what the kernel calls."""
        return super()._index_key(signature, codegen), _kernel_sources()


@cache
def _kernel_sources() -> str:
    texts = (path.read_bytes() for path in sorted(Path(__file__).parent.parent.rglob("*.py")))
    return hashlib.sha256(
        b"".join(text for text in texts if b"numba" in text or b"compiler import" in text)
    ).hexdigest()
