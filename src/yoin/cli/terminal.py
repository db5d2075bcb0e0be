"""What every command prints on standard output, and says on standard error."""

import errno
import os
import sys
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from typing import Any

from yoin.io.text import printable


def say(*lines: str) -> None:
    """A summary that cannot be given is no reason to lose the result."""
    with suppress(OSError), _writing(sys.stderr, "standard error") as stream:
        stream.writelines(f"{printable(line)}\n" for line in lines)


def print_result(content: bytes) -> None:
    """A reader that has left, as `head` does, wants no more, and that is no error."""
    if not content:
        return
    try:
        with _writing(sys.stdout, "standard output") as stream:
            if stream.isatty():
                content = "\n".join(map(printable, content.decode().split("\n"))).encode()
            while content:  # an unbuffered stream may take only a part
                content = content[stream.buffer.write(content) :]
    except OSError as error:
        if error.errno not in (errno.EPIPE, errno.EINVAL):  # the second is what Windows reports
            raise


@contextmanager
def _writing(stream: Any, name: str) -> Iterator[Any]:
    if stream is None:
        raise OSError(errno.EBADF, "it is closed", name)
    try:
        yield stream
        stream.flush()
    except OSError as error:
        # Python would try the rest again as it exits, and complain.
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
        error.filename = name
        raise


def announcing_compilation() -> AbstractContextManager[Any]:
    """Explain the wait, the first time that a kernel is not in Numba's cache."""
    from yoin._simd.compiler import on_first_compilation

    return on_first_compilation(lambda: say("Compiling for this processor. This happens once."))
