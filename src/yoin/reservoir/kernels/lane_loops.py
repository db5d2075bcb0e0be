"""Many closed loops on one reservoir, side by side in vector lanes: ensembles and backtest origins."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from yoin._base import Floats
from yoin._simd.compiler import kernel
from yoin._simd.lanes import LANES, clip, load, multiply_add, store
from yoin.reservoir.kernels.step import Network, step_lanes


class Loop(NamedTuple):
    """A readout whose outputs are channels of the next row of input: y = clip(weights [1, r], low, high)."""

    state: Floats
    known: Floats  # (steps, channels - outputs): the channels that are not fed back
    weights: Floats  # (1 + units, outputs), with the intercepts first
    low: Floats
    high: Floats


def run_loops(network: Network, loops: Sequence[Loop], first_fed: int = 0) -> Floats:
    """The next (loops, steps, outputs), which feed the channels from `first_fed` on. All loops have the same shapes."""
    groups = [loops[first : first + LANES] for first in range(0, len(loops), LANES)]
    return np.concatenate([_run(network, group, first_fed) for group in groups])


def _run(network: Network, loops: Sequence[Loop], first_fed: int) -> Floats:
    units, channels = network.input_weights.shape
    steps, outputs = len(loops[0].known), len(loops[0].low)
    fed = slice(first_fed, first_fed + outputs)
    given = np.delete(np.arange(channels), fed)
    dtype = network.weights.dtype
    rows, weights = np.zeros((steps, channels, LANES), dtype), np.zeros((outputs, units, LANES), dtype)
    intercepts, low, high = np.zeros((3, outputs, LANES), dtype)
    _, state, following = network.scratch_in_lanes()
    for lane, loop in enumerate(loops):
        rows[:, given, lane] = loop.known
        intercepts[:, lane], weights[..., lane] = loop.weights[0], loop.weights[1:].T
        state[:, lane], low[:, lane], high[:, lane] = loop.state, loop.low, loop.high
    _generate(network, weights, intercepts, low, high, state, following, rows, first_fed)
    return rows[:, fed, : len(loops)].transpose(2, 0, 1)


@kernel
def _generate(
    network: Network,
    weights: Floats,
    intercepts: Floats,
    low: Floats,
    high: Floats,
    state: Floats,
    following: Floats,
    rows: Floats,
    first_fed: int,
) -> None:
    """Fill in the channels of `rows` that are fed back. The last axis of every array is the lanes."""
    units, channels = len(state), rows.shape[1]
    for step in range(len(rows)):
        for output in range(len(intercepts)):
            value = load(intercepts, output)
            for unit in range(units):
                value = multiply_add(load(weights, output * units + unit), load(state, unit), value)
            store(rows, step * channels + first_fed + output, clip(value, load(low, output), load(high, output)))
        step_lanes(network, rows[step], state, following)
        state, following = following, state
