"""How many of a sequence's first states still depend on the arbitrary start."""

import numpy as np

from yoin._base import Floats
from yoin.reservoir.kernels.stack import Stack

LONGEST_SHARE = 4  # an automatic washout takes at most this fraction of a sequence
LONGEST = 500  # steps, for a reservoir that forgets more slowly or never
# Differences of state that are near rounding, since a readout may magnify them by as much.
_FORGOTTEN, _FORGOTTEN_IN_FLOAT32 = 1e-12, 1e-6


def forgetting_time(stack: Stack, inputs: Floats, tolerance: float = 0.0) -> int:
    """The steps until two runs on `inputs`, from different starts, agree to the tolerance or to rounding."""
    inputs = inputs[: min(LONGEST, len(inputs) // LONGEST_SHARE)]
    starts = np.zeros((2, stack.size))
    starts[1] = 0.5
    tolerance = max(tolerance, _FORGOTTEN_IN_FLOAT32 if stack.is_float32 else _FORGOTTEN)
    steps, stride = 0, 32
    while steps < len(inputs):
        first, second = np.split(stack.states([inputs[steps : steps + stride]] * 2, starts), 2)
        agree = np.abs(first - second).max(axis=1) < tolerance
        if agree.any():
            return steps + int(agree.argmax())
        steps, stride = steps + len(agree), min(2 * stride, 64)
    return steps
