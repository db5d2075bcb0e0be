"""Use several cores without letting their number change a single bit of the result.

BLAS splits its sums by its thread count. So it is held to one thread, and yoin's own threads take
tasks whose size depends on the data alone.
"""

import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache
from typing import Any, TypeVar

import numba
import scipy.linalg  # noqa: F401  (loads SciPy's BLAS, so that the controller finds it)
from threadpoolctl import ThreadpoolController

Task = TypeVar("Task")
Result = TypeVar("Result")


@cache
def _blas() -> Any:
    return ThreadpoolController().select(user_api="blas")


class _Hold:
    """The limit on BLAS is one for the process: the first caller sets it and the last one lifts it."""

    lock = threading.Lock()
    holders = 0
    threads = 1
    limit: Any = None


@contextmanager
def serial_blas() -> Iterator[int]:
    """Hold BLAS to one thread, and yield the number of threads that the user's settings allow."""
    with _Hold.lock:
        if not _Hold.holders:
            allowed = [library.num_threads for library in _blas().lib_controllers]
            _Hold.threads = min([numba.config.NUMBA_NUM_THREADS, *allowed])
            _Hold.limit = _blas().limit(limits=1)
        _Hold.holders += 1
    try:
        yield _Hold.threads
    finally:
        with _Hold.lock:
            _Hold.holders -= 1
            if not _Hold.holders:
                _Hold.limit.restore_original_limits()


def map_on_threads(function: Callable[[Task], Result], tasks: Sequence[Task]) -> list[Result]:
    """`function` of each task, in order. It gains only where the function releases the GIL."""
    with serial_blas() as threads:
        if min(threads, len(tasks)) <= 1:
            return [function(task) for task in tasks]
        with ThreadPoolExecutor(threads) as pool:
            return list(pool.map(function, tasks))
