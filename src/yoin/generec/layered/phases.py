"""Run a layered network's phases on a batch of rows, and contrast them."""

from itertools import groupby

import numpy as np

from yoin._base import Floats, Ints
from yoin._simd.lanes import LANES
from yoin._simd.vectors import aligned_zeros
from yoin.generec import Array
from yoin.generec.activations import KINDS, SILENT, activate
from yoin.generec.layered.contrast import contrast
from yoin.generec.layered.inputs import Minibatch, StandardisedInputs
from yoin.generec.layered.network import LayeredNetwork
from yoin.generec.layered.rules import RULES, coefficients
from yoin.generec.layered.settling import BLOCK, LAYER, Layers, refresh, settle
from yoin.generec.training import pieces

_CONTRAST_SWEEPS = 2  # of each phase on the fixed budget, after the network's free sweeps
_ANSWERED_AT_ONCE, _SPARSE_AT_ONCE = 10 * BLOCK, 100 * BLOCK  # rows: slicing a sparse matrix costs more a call


class Settler:
    """Settles a network on up to `rows` samples at a time."""

    def __init__(self, network: LayeredNetwork, rows: int) -> None:
        self.network, self.layers, dtype = network, _layers(network), network.parameters.dtype
        self.parameters = np.require(network.parameters, requirements="W")  # joblib's workers get read-only arrays
        self.upward, self.is_fixed = list(range(len(self.layers))), network.tolerance is None
        self.limits = (np.inf, 1)  # the tolerance, and the sweeps allowed for reaching it
        if network.tolerance is not None:
            self.limits = (max(network.tolerance, 20 * float(np.finfo(dtype).eps)), network.max_sweeps)
        budget = self.upward * network.free_sweeps + self.upward[::-1] * (_CONTRAST_SWEEPS - 1) + self.upward[-1:]
        self.answering_order = _order(budget if self.is_fixed else self.upward)
        self.unsettled = 0  # phases
        widths, starts = self.layers["width"].tolist(), network.starts()[0]
        self.first_weights = self.parameters[: starts[1]].reshape(network.sizes[:2])
        self.biases, self.rest = aligned_zeros(2, sum(widths), dtype)
        if network.inhibition:
            self.rest[: -widths[-1]] = network.inhibition - network.centres[0]
        self.returning = np.empty(starts[-1] - starts[1], dtype)
        self.scratch = aligned_zeros(min(BLOCK, rows), max(widths), dtype)
        self.state = aligned_zeros(rows, sum(widths), dtype)
        self.drives = aligned_zeros(rows, widths[0], dtype)
        self.output_net = aligned_zeros(rows, widths[-1], dtype)
        self.refresh()

    def refresh(self) -> None:
        """To be called once the parameters have changed."""
        refresh(self.layers, self.parameters, self.network.top_down, self.biases, self.returning)

    def start(self, batch: Minibatch) -> None:
        """Find the input's drive, which never changes, and put every layer at rest."""
        self.drive = self.drives[: len(batch)]
        batch.times(self.first_weights, self.drive[:, : self.network.sizes[1]])
        self.state[:] = self.rest

    def run(self, order: Ints, state: Array, target: Array, clamp: float, output_net: Array) -> bool:
        prepared = self.layers, self.parameters, self.biases, self.returning
        settled = settle(*prepared, order, *self.limits, self.drive, target, clamp, state, output_net, self.scratch)
        self.unsettled += not settled
        return settled

    def minus_phase(self, batch: Minibatch, output_net: Array) -> None:
        """Only as far as the output's last update."""
        self.start(batch)
        self.run(self.answering_order, self.state, output_net, 0.0, output_net)

    def activities(self) -> list[Array]:
        """Each layer's, as they are now."""
        places = self.layers[["column", "units", "centre"]].tolist()
        return [self.state[:, column : column + units] + centre for column, units, centre in places]


class Contraster(Settler):
    """Also runs the plus phase, in which the target acts from the top down, and finds a rule's update.

    On the fixed budget the minus phase takes the same last sweeps as the plus phase. Otherwise its leftover drift
    would be mistaken for the error signal.
    """

    def __init__(self, network: LayeredNetwork, rows: int, rule: str, clamp: float) -> None:
        super().__init__(network, rows)
        self.rule, self.clamps = coefficients(RULES[rule]), (-clamp if rule == "ep_centred" else 0.0, clamp)
        downward = self.upward[::-1] * (_CONTRAST_SWEEPS if self.is_fixed else 1)
        self.free_order = _order(self.upward * (network.free_sweeps if self.is_fixed else 1))
        # One layer between two that are clamped settles at once, and a free output has just been updated.
        self.plus_order = _order(downward[:2] if clamp == 1 and len(self.upward) == 2 else downward)
        self.minus_order = _order(downward if self.clamps[0] else downward[1:] if self.is_fixed else [])
        dtype = self.parameters.dtype
        self.plus = aligned_zeros(rows, self.state.shape[1], dtype)
        self.signal = aligned_zeros(rows + 1, self.scratch.shape[1], dtype)
        self.update = aligned_zeros(1, len(self.parameters), dtype)[0]  # steps down the loss, for a sample on average
        self.first_update = self.update[: self.first_weights.size].reshape(self.first_weights.shape)

    def contrast(self, batch: Minibatch, target: Array, row_weights: Floats, output_net: Array) -> None:
        """Fill `update`, and `output_net` from the free phase. `target` is padded."""
        (minus_clamp, clamp), minus, plus, rows = self.clamps, self.state, self.plus, len(batch)
        self.start(batch)
        self.run(self.free_order, minus, target, 0.0, output_net)
        plus[:] = minus
        self.run(self.minus_order, minus, target, minus_clamp, self.output_net if minus_clamp else output_net)
        self.run(self.plus_order, plus, target, clamp, self.output_net)
        scale, top_down = 1 / ((clamp - minus_clamp) * rows), self.network.top_down
        contrast(self.layers, self.rule, scale, top_down, row_weights, minus, plus, self.signal, self.update)
        # The input is the same in both phases, so for its weights all the rules coincide.
        batch.transposed_times(self.signal[:rows, : self.network.sizes[1]], self.first_update)


def output_net_input(network: LayeredNetwork, inputs: StandardisedInputs, rows: Ints) -> tuple[Array, int]:
    """At the end of the minus phase. Also return the number of batches that did not settle."""
    size = min(len(rows), _SPARSE_AT_ONCE if inputs.is_sparse else _ANSWERED_AT_ONCE)
    settler = Settler(network, size)
    net = np.empty((len(rows), settler.output_net.shape[1]), network.parameters.dtype)
    for part in pieces(len(rows), size):
        settler.minus_phase(inputs.batch(rows[part]), net[part])
    return net[:, : network.sizes[-1]], settler.unsettled


def output_activity(network: LayeredNetwork, net: Array) -> Array:
    units = net.shape[1]
    rows = np.full((len(net), units + -units % LANES), SILENT, network.parameters.dtype)
    rows[:, :units] = net
    activate(KINDS.index(network.output), 0.0, units, rows.shape[1], rows.reshape(-1))
    return np.ascontiguousarray(rows[:, :units])


def _layers(network: LayeredNetwork) -> Layers:
    sizes, column, rows = network.sizes, 0, []
    for index, (kind, *starts) in enumerate(zip(network.kinds, *network.starts(), strict=False)):
        width = sizes[index + 1] + -sizes[index + 1] % LANES
        activation = KINDS.index(kind), network.centres[index], network.inhibition or 0.0
        rows.append((sizes[index], sizes[index + 1], column, width, *starts, *activation))
        column += width
    return np.array(rows, LAYER)


def _order(updates: list[int]) -> Ints:
    """A layer that is updated twice running would not change the second time."""
    return np.array([layer for layer, _ in groupby(updates)], np.int64)
