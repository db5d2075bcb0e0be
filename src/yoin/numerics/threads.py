"""Use several cores without letting their number change a single bit of the result.

BLAS splits its sums by its thread count. So it is held to one thread, and yoin's own threads take
tasks whose size depends on the data alone.
"""

import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache
from typing import Any, ClassVar, TypeVar

import numba
import scipy.linalg  # noqa: F401  (loads SciPy's BLAS, so that the controller finds it)
from joblib import cpu_count
from threadpoolctl import ThreadpoolController

Task = TypeVar("Task")
Result = TypeVar("Result")

_cores = cache(cpu_count)  # it knows a container's share of the processor too


@cache
def _blas() -> Any:
    return ThreadpoolController().select(user_api="blas")


class _Process:
    """The limit on BLAS is one for the process: the first caller sets it and the last one lifts it."""

    lock = threading.Lock()
    holds: ClassVar[list[int]] = []  # the thread of each call to `serial_blas` that is under way
    allowed = 1  # threads, by the user's settings
    helpers = 0  # threads that work beside the callers
    limit: Any = None


_this_thread = threading.local()


@contextmanager
def serial_blas() -> Iterator[None]:
    """Hold BLAS to one thread."""
    if getattr(_this_thread, "is_pooled", False):  # the hold of the pool's caller covers it
        yield
        return
    with _Process.lock:
        if not _Process.holds:
            limits = [library.num_threads for library in _blas().lib_controllers]
            _Process.allowed = min([_cores(), numba.config.NUMBA_NUM_THREADS, *limits])
            _Process.limit = _blas().limit(limits=1)
        _Process.holds.append(threading.get_ident())
    try:
        yield
    finally:
        with _Process.lock:
            _Process.holds.remove(threading.get_ident())
            if not _Process.holds:
                _Process.limit.restore_original_limits()


def map_on_threads(function: Callable[[Task], Result], tasks: Sequence[Task]) -> list[Result]:
    """`function` of each task, in order. It gains only where the function releases the GIL.

    All calls in a process share the allowed threads, so nested and simultaneous ones never oversubscribe.
    """
    with serial_blas(), _spare_threads(len(tasks) - 1) as spare:
        if not spare:
            return [function(task) for task in tasks]
        with ThreadPoolExecutor(1 + spare, initializer=setattr, initargs=(_this_thread, "is_pooled", True)) as pool:
            return list(pool.map(function, tasks))


@contextmanager
def _spare_threads(wanted: int) -> Iterator[int]:
    with _Process.lock:
        spare = max(0, min(wanted, _Process.allowed - len(set(_Process.holds)) - _Process.helpers))
        _Process.helpers += spare
    try:
        yield spare
    finally:
        with _Process.lock:
            _Process.helpers -= spare
