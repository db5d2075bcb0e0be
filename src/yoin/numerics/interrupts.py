"""Ctrl-C in the places where Python alone gets it wrong."""

import signal
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager
from multiprocessing import resource_tracker
from typing import Any, TypeVar

Result = TypeVar("Result")


def interruptible(function: Callable[..., Result], *arguments: Any, **settings: Any) -> Result:
    """Make one long call into BLAS or LAPACK, which must release the GIL. Ctrl-C leaves it to finish unheeded."""
    if threading.current_thread() is not threading.main_thread():
        return function(*arguments, **settings)
    pool = ThreadPoolExecutor(1, "yoin")
    future = pool.submit(function, *arguments, **settings)
    pool.shutdown(wait=False)
    while not future.done():
        wait([future], timeout=0.2)  # on Windows, an endless wait is deaf too
    return future.result()


@contextmanager
def uninterrupted() -> Iterator[None]:
    """Put off Ctrl-C and termination until the block has ended. The compiler would swallow them, and then fail."""
    received: list[int] = []
    is_main = threading.current_thread() is threading.main_thread()
    handlers = {
        number: signal.signal(number, lambda number, _: received.append(number))
        for number in (signal.SIGINT, signal.SIGTERM)
        if is_main and callable(signal.getsignal(number))
    }
    try:
        yield
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
        if received:
            signal.raise_signal(received[0])


@contextmanager
def starting_workers() -> Iterator[None]:
    """Processes started in this block never hear Ctrl-C. Their parent stops them, and they print no traceback."""
    if not hasattr(signal, "pthread_sigmask"):
        yield
        return
    resource_tracker.ensure_running()  # starting it would lift the mask
    before = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)
