"""A progress bar that appears only on a terminal, and only once the work has proved long."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager

_PATIENCE = 1.0  # seconds


@contextmanager
def progress(description: str, total: int) -> Iterator[Callable[[int], None]]:
    """Yield a function to call with each further amount of work done."""
    started, done, bar = time.monotonic(), 0, None

    def advance(amount: int) -> None:
        nonlocal done, bar
        done += amount
        if bar is None:
            if done >= total or time.monotonic() - started < _PATIENCE or not _on_terminal():
                return
            from rich.console import Console
            from rich.progress import Progress

            bar = Progress(console=Console(stderr=True), transient=True, redirect_stdout=False)
            stack.enter_context(bar).add_task(description, total=total)
        bar.update(bar.task_ids[0], completed=done)

    with ExitStack() as stack:
        yield advance


def _on_terminal() -> bool:
    return sys.stderr is not None and sys.stderr.isatty()
