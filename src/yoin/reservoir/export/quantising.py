"""Bring a reservoir's weights to 16 bits, and correct its readout for that."""

import numpy as np

from yoin._base import Floats
from yoin.linear.ridge import StreamingRidge
from yoin.reservoir.kernels.step import Network
from yoin.reservoir.network import FittedNetwork

_LARGEST_SHORT = 32767
# For each row. float32 blurs a state by about 1e-7, so the correction must not rest on anything finer than that.
_RIDGE = 1e-14


def steps_of(columns: Floats) -> Floats:
    """Symmetric linear quantisation: each column's step is such that its largest entry is the largest short."""
    largest = np.abs(columns).max(axis=0, initial=0.0)
    return np.where(largest > 0, largest / _LARGEST_SHORT, 1.0)


def quantised(network: FittedNetwork, scaled_rows: Floats, washout: int) -> FittedNetwork:
    """The nearest network whose recurrent and input weights are whole numbers of steps.

    Its states r' differ a little from the first one's r, and a large readout W magnifies that. So W gains the ridge
    regression of W (r - r') on r', over these rows.
    """
    layers = [_on_steps(layer) if isinstance(layer, Network) else layer for layer in network.stack.layers]
    stack = network.stack._replace(layers=layers)
    before, after = (each.states([scaled_rows])[washout:] for each in (network.stack, stack))
    sums = StreamingRidge(_RIDGE * len(after), stack.size, len(network.intercept))
    sums.add(after, (before - after) @ network.weights.T)
    correction = sums.solve()
    weights = np.ascontiguousarray(network.weights + correction.weights.T)
    return network._replace(stack=stack, weights=weights, intercept=network.intercept + correction.intercept)


def _on_steps(layer: Network) -> Network:
    def rounded(weights: Floats) -> Floats:
        steps = steps_of(weights)
        return (np.rint(weights / steps) * steps).astype(weights.dtype)

    weights, input_weights = rounded(layer.weights), rounded(layer.input_weights)
    return layer._replace(weights=weights, input_weights=input_weights, weight_panels=None, input_panels=None)
