"""Feed a model its own output."""

from typing import NamedTuple

import numpy as np

from yoin._base import Floats, Ints
from yoin._base.progress import progress
from yoin.errors import RunError
from yoin.reservoir.regression.predictor import Predictor

RUNAWAY = 10  # an output this many times the targets' range outside that range has diverged
_CHUNK_PRODUCTS = 2**26  # the work between checks for divergence and Ctrl-C
_CHUNK_VALUES = 2**20  # of known inputs, which are copied a chunk at a time


class DivergenceError(RunError):
    """A closed loop left the range of its training data.

    Attributes
    ----------
    generated : ndarray
        The rows before it did.
    """

    def __init__(self, message: str, generated: Floats | None = None) -> None:
        super().__init__(message)
        self.generated = generated


class Start(NamedTuple):
    """Where a closed loop begins."""

    state: Floats
    age: int  # the rows that it has taken in
    output: Floats  # what is fed back first
    is_generated: bool  # whether that is the loop's own first row, rather than the last row of data


class ClosedLoop(NamedTuple):
    """Input channel i is output `sources[i]` of the step before, or `known[step, i]` where that is -1."""

    predictor: Predictor
    sources: Ints
    known: Floats
    start: Start

    def outputs(self, steps: int) -> Floats:
        """The first `steps` outputs, or as many of them as come before the loop diverges."""
        first = 0 if self.start.is_generated else 1
        return self._from_start(max(0, first + steps - 1))[first : first + steps]

    def _from_start(self, steps: int) -> Floats:
        """`start.output`, and up to `steps` outputs after it."""
        predictor, sources, known, start = self
        network = predictor.network
        stepper, span = network.stepper(sources), network.highest - network.lowest
        slack = RUNAWAY * np.where(span > 0, span, np.abs(network.highest) + 1e-300)
        chunk = _CHUNK_PRODUCTS // (network.stack.products + network.weights.size)
        chunk = max(1, min(chunk, _CHUNK_VALUES // len(sources)))
        out, state, work = np.empty((1 + steps, len(start.output))), np.array([start.state]), stepper.new_work()
        out[0], done = start.output, 0
        with progress("Generating", steps) as advance:
            while True:
                is_young = done < steps and predictor.is_young(start.age + done)
                rows = out[done : done + 1 + (1 if is_young else chunk)]
                given = np.ascontiguousarray(known[done : done + len(rows) - 1])
                stepper.respond(network.weights, network.intercept, given, state, rows, work)
                if is_young:
                    predictor.start_up().correct(rows[1:], state, np.array([start.age + done]))
                sane = ((rows >= network.lowest - slack) & (rows <= network.highest + slack)).all(axis=1)
                sane[0] |= not start.is_generated
                if not sane.all():
                    return out[: done + int(sane.argmin())]
                done += len(given)
                advance(len(given))
                if done == steps:
                    return out
