"""A fitted network as plain arrays, which is all that prediction, streams, closed loops and the search need."""

from typing import Any, NamedTuple

import numpy as np

from yoin._base import Floats, Ints
from yoin._base.progress import progress
from yoin._base.sequences import initial_states
from yoin.errors import RunError
from yoin.reservoir.kernels.blocks import OVERFLOW, block_rows
from yoin.reservoir.kernels.serial import Stepper
from yoin.reservoir.kernels.stack import Stack

# An output that is fed back may pass the targets' range by this share of it. That leaves room for twice the amplitude
# of training, and no more, so that the loop cannot run away.
HEADROOM = 0.5


class FittedNetwork(NamedTuple):
    """Layers with a linear readout. For each row of input u, with the layers' state r:

        r <- stack(r, (u - centre) / scale)
        y <- weights r + intercept

    With output feedback, the last outputs are further input channels, after u's, and are a part of the state:

        r <- stack(r, ([u, y] - centre) / scale)
        y <- clip(weights r + intercept, *limits)

    The state is then [r, y], and starts as `rest`. Without feedback it is r, and starts from zero.
    """

    stack: Stack
    centre: Floats  # for each channel
    scale: Floats
    weights: Floats  # (outputs, stack.size)
    intercept: Floats
    lowest: Floats  # of each output's training targets
    highest: Floats
    rest: Floats | None = None  # None without feedback

    @classmethod
    def without_readout(cls, stack: Stack, features: int) -> "FittedNetwork":
        """Layers alone, which take their input unscaled."""
        nothing = np.zeros(0)
        return cls(stack, np.zeros(features), np.ones(features), np.zeros((0, stack.size)), nothing, nothing, nothing)

    @property
    def fed_back(self) -> int:
        """The number of outputs that are fed back: all, or none."""
        return 0 if self.rest is None else len(self.intercept)

    @property
    def features(self) -> int:
        """The length of u."""
        return len(self.centre) - self.fed_back

    @property
    def state_size(self) -> int:
        return self.stack.size + self.fed_back

    @property
    def limits(self) -> Floats:
        """(2, fed_back): the least and the greatest value of each output that is fed back."""
        return feedback_limits(self.lowest, self.highest)[:, : self.fed_back]

    def first_states(self, state: Any, count: int) -> Floats:
        """A (count, state_size) copy of the user's state. None, or a state of zeros, is the network's own start."""
        states = initial_states(state, count, self.state_size)
        if self.rest is not None:
            states[~states.any(axis=1)] = self.rest
        return states

    def stepper(self, sources: Ints | None = None) -> Stepper:
        """The compiled form, for rows one after another. `sources` closes a loop from the outputs to u."""
        return self.stack.stepper(self.centre, self.scale, sources, self.limits)

    def read_out(self, states: Floats) -> Floats:
        """The outputs from (rows, state_size)."""
        if self.fed_back:
            return states[:, self.stack.size :].copy()
        return states @ self.weights.T + self.intercept

    def run_on(self, inputs: Floats, state: Floats) -> None:
        """Move a (1, state_size) `state` on in place, over the unscaled `inputs`."""
        if self.fed_back:
            self.simulate(inputs, state)
        else:
            self.stack.run_on((inputs - self.centre) / self.scale, state)

    def simulate(self, inputs: Floats, state: Floats, measured: Floats | None = None) -> Floats:
        """The output after each of the unscaled `inputs`, one after another. A (1, state_size) `state` moves in place.

        Where `measured` (time, outputs) has a number, that is fed back in the place of the output (teacher forcing).
        """
        stepper, outputs = self.stepper(), np.zeros((1 + len(inputs), len(self.intercept)))
        inputs, work = np.array(inputs, np.float64, order="C"), stepper.new_work()
        measured = np.zeros((0, 0)) if measured is None else np.array(measured, np.float64, order="C")
        chunk, no_states = block_rows(len(inputs), 1, self.stack.products), np.zeros((0, 0))
        with progress("Running the reservoir", len(inputs)) as advance:
            for first in range(0, len(inputs), chunk):
                rows, out = slice(first, first + chunk), outputs[first : first + chunk + 1]
                if not stepper.run(
                    self.weights, self.intercept, inputs[rows], measured[rows], state, no_states, out, work
                ):
                    raise RunError(OVERFLOW)
                advance(len(out) - 1)
        return outputs[1:]


def feedback_limits(lowest: Floats, highest: Floats) -> Floats:
    """(2, outputs), for targets of that range."""
    headroom = HEADROOM * (highest - lowest)
    return np.array([lowest - headroom, highest + headroom])
