"""Settle a layered network that has connections both ways.

    hidden:  a[l] = logistic(u[l-1] W[l] + b[l] + top_down u[l+1] B[l+1]')
    output:  a[L] = (1 - clamp) f(u[L-1] W[L] + b[L]) + clamp target

u is a layer's activity less its centre, and B is W where weights are tied. Layer 0 is the first one above the input.
A state has a row for each sample, which holds u for all layers side by side, each padded to a multiple of LANES.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from yoin._base import Ints
from yoin._simd.compiler import kernel
from yoin._simd.lanes import LANES, absolute, broadcast, load, store, total, where_less
from yoin._simd.products import add_product
from yoin._simd.views import matrix, vector
from yoin.generec import Array
from yoin.generec.activations import SILENT, activate

BLOCK = 24  # samples that settle together, so that their state stays in the fastest cache

LAYER = np.dtype(
    [
        ("senders", np.int64),  # the units in the layer below
        ("units", np.int64),
        ("column", np.int64),  # where it starts in a state
        ("width", np.int64),  # with its padding
        ("weights", np.int64),  # where W starts among the parameters
        ("backward", np.int64),  # the same for B
        ("biases", np.int64),
        ("kind", np.int64),  # of activation
        ("centre", np.float64),
        ("inhibition", np.float64),  # the mean activity, if the kind is INHIBITED
    ]
)
Layers = NDArray[Any]  # of LAYER


@kernel
def refresh(layers: Layers, parameters: Array, top_down: float, biases: Array, returning: Array) -> None:
    """Lay the biases out as a state, and each layer's top_down B' end to end, from the second layer on."""
    for layer in layers:
        for unit in range(layer.width):
            biases[layer.column + unit] = parameters[layer.biases + unit] if unit < layer.units else SILENT
    start = 0
    for index in range(1, len(layers)):
        layer = layers[index]
        backward = matrix(parameters, layer.backward, layer.senders, layer.units, layer.units)
        for unit in range(layer.units):
            sent = vector(returning, start + unit * layer.senders, layer.senders)
            for sender in range(layer.senders):
                sent[sender] = top_down * backward[sender, unit]
        start += layer.senders * layer.units


@kernel
def settle(
    layers: Layers,
    parameters: Array,
    biases: Array,
    returning: Array,
    order: Ints,
    tolerance: float,
    max_sweeps: int,
    drive: Array,
    target: Array,
    clamp: float,
    state: Array,
    output_net: Array,
    scratch: Array,
) -> bool:
    """Update the layers in this order, each from its neighbours' newest values, and return whether they settled.

    The order is repeated until no activity changes by more than `tolerance`. `drive` is the input's share of the
    first layer's net input, and `output_net` receives the output layer's.
    """
    last, stride, settled = len(layers) - 1, state.shape[1], True
    zero = broadcast(state.dtype.type(0))
    for first in range(0, len(drive), BLOCK):
        rows, corner, moving = min(BLOCK, len(drive) - first), first * stride, zero
        for _ in range(max_sweeps):
            moving = zero
            for index in order:
                layer, pull = layers[index], clamp if index == last else 0.0
                runs, width = layer.width // LANES, layer.width
                if pull != 1:
                    # The net input, from the bias, from below and from above.
                    bias, net = vector(biases, layer.column, width), matrix(scratch, 0, rows, layer.units, width)
                    for row in range(rows):
                        for run in range(runs):
                            from_input = zero if index else load(drive, (first + row) * runs + run)
                            store(scratch, row * runs + run, load(bias, run) + from_input)
                    if index:
                        below = matrix(state, corner + layers[index - 1].column, rows, layer.senders, stride)
                        weights = matrix(parameters, layer.weights, layer.senders, layer.units, layer.units)
                        add_product(net, below, weights)
                    if index < last:
                        upper = layers[index + 1]
                        above = matrix(state, corner + upper.column, rows, upper.units, stride)
                        start = upper.weights - layers[1].weights
                        add_product(net, above, matrix(returning, start, upper.units, layer.units, layer.units))
                    else:
                        for run in range(rows * runs):
                            store(output_net, first * runs + run, load(scratch, run))
                    activate(layer.kind, layer.inhibition, layer.units, width, vector(scratch, 0, rows * width))

                # What the layer sends.
                for row in range(rows):
                    sent = vector(state, corner + row * stride + layer.column, width)
                    for run in range(runs):
                        activity = zero if pull == 1 else load(scratch, row * runs + run)
                        if pull:
                            activity = (1 - pull) * activity + pull * load(target, (first + row) * runs + run)
                        activity -= layer.centre
                        if tolerance < np.inf:
                            moving += where_less(tolerance, absolute(activity - load(sent, run)), 1, zero)
                        store(sent, run, activity)
            if not total(moving):
                break
        settled &= not total(moving)
    return settled
