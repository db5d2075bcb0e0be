"""A network with the numbers that its header holds, and a run of it in the header's own arithmetic."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from yoin._base import Floats, Singles
from yoin._simd.formulas import Formula
from yoin.reservoir.export.quantising import steps_of
from yoin.reservoir.kernels.monomials import Monomials
from yoin.reservoir.kernels.step import Network
from yoin.reservoir.layers.tracing import value_of
from yoin.reservoir.network import FittedNetwork
from yoin.reservoir.regression.start_up import StartUp


class RoundedReservoir(NamedTuple):
    """In 16 bits, a weight is a whole number times a step: one for all of A, and one for each column of W_in."""

    weights: sparse.csr_array  # float32 or int16, as are the input weights
    weight_step: np.float32
    input_weights: NDArray[Any]
    input_steps: Singles
    bias: Singles
    leak: Singles
    cell: Formula

    @property
    def size(self) -> int:
        return len(self.bias)

    @property
    def features(self) -> int:
        return self.input_weights.shape[1]

    def following(self, state: Singles, inputs: Singles) -> Singles:
        """r + leak (cell(A r, W_in u + bias, r) - r), in which a small leak loses fewer digits than in 1 - leak."""
        recurrent = self.weight_step * (self.weights @ state)
        drive = _sum_in_order(self.bias, self.input_weights * self.input_steps * inputs)
        response = single(value_of(self.cell, recurrent, drive, state))
        return response if (self.leak == 1).all() else state + self.leak * (response - state)


class RoundedNetwork(NamedTuple):
    """A `FittedNetwork` and its start-up readouts, in float32."""

    layers: list[RoundedReservoir | Monomials]
    passed: int
    centre: Singles
    scale: Singles
    weights: Singles
    intercept: Singles
    limits: Singles  # (2, outputs): of outputs that are fed back, or else of those from a start-up readout
    rest: Singles | None
    start_up: StartUp | None

    @property
    def size(self) -> int:
        return self.weights.shape[1]

    def simulate(self, inputs: Floats) -> Singles:
        """The output after each row of unscaled input, from a reset."""
        outputs = np.empty((len(inputs), len(self.intercept)), np.float32)
        first = np.zeros(self.size, np.float32) if self.rest is None else self.rest
        state, fed_back = np.split(first, [self.size])
        for age, row in enumerate(single(inputs)):
            channels: Any = (np.concatenate([row, fed_back]) - self.centre) / self.scale
            state = self._following(state, channels)
            outputs[age] = self._read_out(state, age)
            fed_back = outputs[age, : len(fed_back)]
        return outputs

    def _following(self, state: Singles, channels: Singles) -> Singles:
        parts, inputs, start = [], channels, 0
        for layer in self.layers:
            own, start = state[start : start + layer.size], start + layer.size
            if isinstance(layer, Monomials):
                following = own.copy()
                layer.advance(inputs, following, following)  # type: ignore[arg-type]
            else:
                following = layer.following(own, inputs)
            parts.append(inputs := following)
        return np.concatenate([*parts, channels[: self.passed]])

    def _read_out(self, state: Singles, age: int) -> Singles:
        if self.start_up is not None and age < self.start_up.length:
            readout = self.start_up.weights[np.searchsorted(self.start_up.edges, age, side="right") - 1]
            return np.clip(_sum_in_order(readout[0], readout[1:].T * state[self.start_up.columns]), *self.limits)
        outputs = _sum_in_order(self.intercept, self.weights * state)
        return outputs if self.rest is None else np.clip(outputs, *self.limits)


def rounded(network: FittedNetwork, start_up: StartUp | None, bits: int) -> RoundedNetwork:
    layers = [_reservoir(layer, bits) if isinstance(layer, Network) else layer for layer in network.stack.layers]
    return RoundedNetwork(
        layers=layers,
        passed=network.stack.passed,
        centre=single(network.centre),
        scale=single(network.scale),
        weights=single(network.weights),
        intercept=single(network.intercept),
        limits=single(network.limits if start_up is None else [start_up.low, start_up.high]),
        rest=None if network.rest is None else single(network.rest),
        start_up=None if start_up is None else start_up._replace(weights=single(start_up.weights)),
    )


def single(values: Any) -> Any:
    return np.asarray(values, np.float32)


def _reservoir(layer: Network, bits: int) -> RoundedReservoir:
    values, (weight_step,) = _in_steps(layer.weights[:, None], bits)
    places = layer.columns.astype(np.int64), layer.row_starts.astype(np.int64)
    weights = sparse.csr_array((values[:, 0], *places), shape=(layer.size, layer.size))
    input_weights, input_steps = _in_steps(layer.input_weights, bits)
    bias, leak = single(layer.bias), single(layer.leak[: layer.size])
    return RoundedReservoir(weights, weight_step, input_weights, input_steps, bias, leak, layer.cell)


def _in_steps(columns: Floats, bits: int) -> tuple[NDArray[Any], Singles]:
    """The values to store, and the step of each column, which in 32 bits is 1."""
    if bits == 32:
        return single(columns), np.ones(columns.shape[1], np.float32)
    steps = steps_of(columns)
    return np.rint(columns / steps).astype(np.int16), single(steps)


def _sum_in_order(first: Any, terms: Any) -> Singles:
    """`first` plus each row's terms, one by one as C adds them. NumPy's own sum goes in pairs, and rounds less."""
    return np.cumsum(np.column_stack([first, terms]), axis=1)[:, -1]
