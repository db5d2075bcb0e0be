"""What every command says on standard error."""

import sys
from contextlib import AbstractContextManager
from typing import Any

from yoin.io.text import printable


def say(*lines: str) -> None:
    for line in lines:
        print(printable(line), file=sys.stderr)


def announcing_compilation() -> AbstractContextManager[Any]:
    """Explain the wait, the first time that a kernel is not in Numba's cache."""
    from numba.core import event

    class Announcer(event.Listener):
        announced = False

        def on_start(self, _: Any) -> None:
            if not self.announced:
                self.announced = True
                say("Compiling for this processor. This happens once, and takes up to half a minute.")

        def on_end(self, _: Any) -> None:
            pass

    return event.install_listener("numba:compile", Announcer())
