"""One time step of a reservoir, for one state or for LANES states side by side.

    r <- (1 - leak) r + leak cell(A r, W_in u + bias, r)

The helpers take a network's panels as arguments of their own: where those are None, Numba drops the dense
branch before compiling it.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from yoin._base import Floats
from yoin._simd.compiler import inline
from yoin._simd.formulas import Formula, evaluate
from yoin._simd.lanes import LANES, broadcast, load, multiply_add, store
from yoin._simd.tiles import add_crossed, new_tile
from yoin._simd.vectors import aligned_zeros, panel_dot, scalar_sparse_dot, sparse_dot


class Network(NamedTuple):
    """A reservoir's weights as the kernels take them. Unsigned indices spare a check for negative ones.

    The floats are all float64 or all float32, and the states are too.
    """

    row_starts: NDArray[np.uint64]
    columns: NDArray[np.uint32]
    weights: Floats
    input_weights: Floats  # (units, features)
    bias: Floats
    leak: Floats  # padded to a multiple of LANES
    cell: Formula
    weight_panels: Floats | None = None  # the weights again, where a dense product is the quicker one
    input_panels: Floats | None = None  # and the input weights

    @property
    def size(self) -> int:
        return len(self.bias)

    @property
    def features(self) -> int:
        return self.input_weights.shape[1]

    @property
    def products(self) -> int:
        """The work of one step, in sparse multiplications. A dense one takes a quarter as long."""
        recurrent = len(self.weights) if self.weight_panels is None else self.weight_panels.size // 4
        return recurrent + (self.input_weights.size if self.input_panels is None else self.input_panels.size // 4)

    def in_float32(self) -> "Network":
        names = "weights", "input_weights", "bias", "leak", "weight_panels", "input_panels"
        arrays = {name: values for name in names if (values := getattr(self, name)) is not None}
        return self._replace(**{name: values.astype(np.float32) for name, values in arrays.items()})

    def scratch_alone(self) -> Floats:
        """Room for `step_alone`'s three vectors."""
        return aligned_zeros(3, len(self.leak), self.weights.dtype)

    def scratch_in_lanes(self) -> list[Floats]:
        """Room for `step_lanes`' input and its two states."""
        units, features = self.input_weights.shape
        return [aligned_zeros(rows, LANES, self.weights.dtype) for rows in (features, units, units)]

    def advance(self, inputs: Floats, state: Floats, work: Floats) -> None:
        """One step of a layer in a stack, for compiled code."""
        padded = work[0]
        for unit in range(len(state)):
            padded[unit] = state[unit]
        step_alone(self, inputs, padded, work[1], work[2])
        for unit in range(len(state)):
            state[unit] = padded[unit]


@inline
def step_lanes(network: Network, inputs: Floats, state: Floats, following: Floats) -> None:
    """Write the step after `state` (units, LANES), given `inputs` (features, LANES), to `following`."""
    _step_lanes(network, network.weight_panels, network.input_panels, inputs, state, following)


@inline
def _step_lanes(
    network: Network,
    weight_panels: Floats | None,
    input_panels: Floats | None,
    inputs: Floats,
    state: Floats,
    following: Floats,
) -> None:
    row_starts, columns, weights, input_weights, bias, leak, cell, _, _ = network
    units = len(bias)
    if weight_panels is None:
        for unit in range(units):
            store(following, unit, sparse_dot(row_starts, columns, weights, unit, state))
    for group in range(len(leak) // LANES):
        recurrent_tile, input_tile = new_tile(state), new_tile(state)
        if weight_panels is not None:
            add_crossed(recurrent_tile, (0, 0), weight_panels, (group * units, 0), state, (0, 0), units)
        if input_panels is not None:
            add_crossed(input_tile, (0, 0), input_panels, (group * len(inputs), 0), inputs, (0, 0), len(inputs))
        for unit in range(group * LANES, min(units, (group + 1) * LANES)):
            recurrent = load(following, unit) if weight_panels is None else load(recurrent_tile, unit % LANES)
            drive, old = broadcast(bias[unit]), load(state, unit)
            if input_panels is None:
                for feature in range(len(inputs)):
                    drive = multiply_add(input_weights[unit, feature], load(inputs, feature), drive)
            else:
                drive += load(input_tile, unit % LANES)
            response = evaluate(cell, recurrent, drive, old)
            store(following, unit, multiply_add(leak[unit], response, (1.0 - leak[unit]) * old))


@inline
def step_alone(network: Network, inputs: Floats, state: Floats, recurrent: Floats, drive: Floats) -> None:
    """Advance one `state` in place. It and the two scratch vectors are padded as `network.leak` is."""
    gather(network, network.weight_panels, network.input_panels, inputs, state, recurrent, drive)
    for run in range(len(network.leak) // LANES):
        leak, old = load(network.leak, run), load(state, run)
        response = evaluate(network.cell, load(recurrent, run), load(drive, run), old)
        store(state, run, multiply_add(leak, response, (1.0 - leak) * old))


@inline
def gather(
    network: Network,
    weight_panels: Floats | None,
    input_panels: Floats | None,
    inputs: Floats,
    state: Floats,
    recurrent: Floats,
    drive: Floats,
) -> None:
    """Fill in each unit's recurrent input A r, and its drive W_in u + bias."""
    row_starts, columns, weights, input_weights, bias, leak, _, _, _ = network
    units = len(bias)
    if weight_panels is None:
        for unit in range(units):
            recurrent[unit] = scalar_sparse_dot(row_starts, columns, weights, unit, state)
    else:
        for group in range(len(leak) // LANES):
            store(recurrent, group, panel_dot(weight_panels, group, state, units))
    for unit in range(units):
        drive[unit] = bias[unit]
    if input_panels is None:
        for feature in range(len(inputs)):
            value = inputs[feature]
            for unit in range(units):
                drive[unit] += input_weights[unit, feature] * value
    else:
        for group in range(len(leak) // LANES):
            store(drive, group, load(drive, group) + panel_dot(input_panels, group, inputs, len(inputs)))
