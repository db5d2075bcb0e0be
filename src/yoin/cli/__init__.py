"""The `yoin` command: run it, and turn whatever ends it into a short message and an exit status.

`commands` lists the commands, and each has a module of its own that parses, calls and prints. Those import NumPy and
the rest inside their functions, so that `--help` answers at once.
"""

import atexit
import gc
import os
import signal
import sys
import threading
from typing import NoReturn


def main(arguments: list[str] | None = None) -> None:
    # Importing the libraries makes many lasting objects, and rescanning them for garbage slows a short run.
    gc.set_threshold(700, 1000)
    atexit.register(gc.freeze)
    received = []

    def stop(number: int, _: object) -> None:
        received.append(number)
        raise KeyboardInterrupt  # on its way up, it stops the workers and removes the drafts of files

    handlers = {
        number: signal.signal(number, stop)
        for number in (signal.SIGINT, signal.SIGTERM)
        if threading.current_thread() is threading.main_thread() and signal.getsignal(number) != signal.SIG_IGN
    }
    try:
        from yoin.cli.commands import app

        app(arguments, prog_name="yoin", windows_expand_args=False)  # it would turn --missing "***" into file names
    except BaseException as error:
        if received:  # whatever a library has made of the interruption
            _exit_at_once(128 + received[0])
        if not isinstance(error, OSError | MemoryError | ValueError | RuntimeError):
            raise
        from yoin.cli.terminal import say

        say(f"Error: {_message(error)}")
        sys.exit(1)
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)


def _exit_at_once(status: int) -> NoReturn:
    if any(thread.name.startswith("yoin") for thread in threading.enumerate()):
        os._exit(status)  # Python would wait for a long call that was left to finish
    sys.exit(status)


def _message(error: Exception) -> str:
    if isinstance(error, MemoryError):
        return "the memory ran out: use fewer rows, series, units or jobs."
    if isinstance(error, OSError):
        return f"{error.filename}: {error.strerror}." if error.filename else f"{error}."
    return str(error)
