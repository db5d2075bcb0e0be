"""Run tasks on a Dask cluster, and never wait in silence for one that cannot do them."""

import pickle
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager
from functools import partial
from typing import Any

from yoin._base.fingerprint import source_fingerprint
from yoin._version import __version__
from yoin.errors import RunError

try:
    import distributed
except ImportError:
    raise RunError("A scheduler needs Dask: install yoin with its extra, as in pip install '.[dask]'.") from None

CONNECT_SECONDS = 10
WORKERLESS_SECONDS = 20  # time for a worker to start, or for a lost one to be replaced
_POLL_SECONDS = 1
_TASKS_PER_THREAD = 4  # sent ahead, so that no worker idles and the results do not pile up


@contextmanager
def cluster(address: str) -> Iterator[Callable[..., Iterator[Any]]]:
    try:
        client = distributed.Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise RunError(f"No Dask scheduler answers at {address}: start it, or check the address.") from error
    with client:
        yield partial(_run, client, address)


def _run(client: Any, address: str, function: Callable[..., Any], tasks: Iterable[tuple[Any, ...]]) -> Iterator[Any]:
    guarded = _guarded_call()
    pending: deque[Any] = deque()
    try:
        # Every worker is checked now, and one that joins later is checked by its tasks.
        for outcome in client.run(guarded, pickle.dumps((int, ()))).values():
            _unwrapped(outcome)
        ahead = _TASKS_PER_THREAD * max(1, sum(client.nthreads().values()))
        for task in tasks:
            pending.append(client.submit(guarded, pickle.dumps((function, task)), pure=False))
            if len(pending) > ahead:
                yield _result(client, address, pending.popleft())
        while pending:
            yield _result(client, address, pending.popleft())
    except distributed.KilledWorker as error:
        raise RunError("A Dask worker died each time that a task was tried: give the workers more memory.") from error
    except Exception as error:
        # Dask has no one error for a lost scheduler, so ask its client.
        if client.status == "running" and not isinstance(error, CancelledError | OSError):
            raise
        raise RunError(f"The Dask scheduler at {address} went away: start it again.") from error


def _guarded_call() -> Callable[[bytes], tuple[str | None, Any]]:
    """A closure travels by value, so it also runs on a worker that has another yoin, or none."""
    expected = __version__, source_fingerprint()

    def call(task: bytes) -> tuple[str | None, Any]:
        version = "none"
        try:
            version = __import__("yoin").__version__
            from yoin._base.fingerprint import source_fingerprint
        except ImportError:
            return version, None
        if (version, source_fingerprint()) != expected:
            return version, None
        function, arguments = pickle.loads(task)
        return None, function(*arguments)

    return call


def _unwrapped(outcome: tuple[str | None, Any]) -> Any:
    other_version, result = outcome
    if other_version is not None:
        raise RunError(
            f"A Dask worker has another yoin ({other_version}) than this one ({__version__}): "
            "install the same build on every worker."
        )
    return result


def _result(client: Any, address: str, future: Any) -> Any:
    """The scheduler runs a lost worker's tasks again elsewhere, so only a cluster with no worker is a failure."""
    staffed_at = time.monotonic()
    while True:
        try:
            return _unwrapped(future.result(timeout=_POLL_SECONDS))
        except TimeoutError:
            if client.nthreads():
                staffed_at = time.monotonic()
            elif time.monotonic() - staffed_at > WORKERLESS_SECONDS:
                raise RunError(
                    f"The Dask scheduler at {address} has had no workers for {WORKERLESS_SECONDS} seconds: "
                    f"start some, as in dask worker {address}."
                ) from None
