"""Run one task for each series: here, on joblib's workers, or on a Dask cluster."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor
from typing import Any

import joblib

from yoin.numerics.interrupts import starting_workers
from yoin.numerics.progress import progress

_BATCH = 16  # tasks sent to a worker at a time
_CONNECT_SECONDS = 10


def run_all(
    function: Callable[..., Any], tasks: Sequence[tuple[Any, ...]], label: str, jobs: int | None, scheduler: str | None
) -> list[Any]:
    """`function(*task)` for each task, in order. One that fails on its data gives its exception instead."""
    size = max(1, min(_BATCH, len(tasks) // 32))
    batches = [tasks[first : first + size] for first in range(0, len(tasks), size)]
    if scheduler:
        outcomes = _on_cluster(function, batches, scheduler)
    elif len(batches) == 1 or joblib.effective_n_jobs(jobs) == 1:
        outcomes = (_attempt(function, batch) for batch in batches)
    else:
        outcomes = _on_workers(function, batches, jobs)
    results = []
    with progress(label, len(tasks)) as advance:
        for outcome in outcomes:
            results += outcome
            advance(len(outcome))
    return results


def _attempt(function: Callable[..., Any], batch: Sequence[tuple[Any, ...]]) -> list[Any]:
    results = []
    for task in batch:
        try:
            results.append(function(*task))
        except (ValueError, RuntimeError) as error:
            results.append(error)
    return results


def _on_workers(function: Callable[..., Any], batches: list[Any], jobs: int | None) -> Iterator[list[Any]]:
    with joblib.Parallel(n_jobs=jobs, return_as="generator", max_nbytes=None) as parallel:
        with starting_workers():
            outcomes = parallel(joblib.delayed(_attempt)(function, batch) for batch in batches)
        try:
            yield from outcomes
        except BrokenExecutor as error:
            raise RuntimeError("A worker was killed, most likely for want of memory: use fewer jobs.") from error


def _on_cluster(function: Callable[..., Any], batches: list[Any], address: str) -> Iterator[list[Any]]:
    try:
        import distributed
    except ImportError:
        raise RuntimeError(
            "A scheduler needs Dask: install yoin with its extra, as in pip install '.[dask]'."
        ) from None
    try:
        client = distributed.Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except OSError as error:
        raise RuntimeError(f"No Dask scheduler answers at {address}: start it, or check the address.") from error
    with client:
        # The scheduler runs a lost worker's batches again elsewhere.
        futures = [client.submit(_attempt, function, batch, pure=False) for batch in batches]
        for batch, future in zip(batches, futures, strict=True):
            try:
                yield future.result()
            except distributed.KilledWorker:
                yield [
                    RuntimeError("Its Dask worker died each time it was tried: give the workers more memory.")
                ] * len(batch)
            future.release()
