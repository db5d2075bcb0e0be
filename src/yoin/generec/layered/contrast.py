"""From a layered network's two phases to the change of its weights."""

import numpy as np

from yoin._base import Floats, Ints
from yoin._simd.compiler import kernel
from yoin._simd.lanes import LANES, broadcast, load, store
from yoin._simd.products import add_product, set_product
from yoin._simd.views import matrix, vector
from yoin.generec import Array
from yoin.generec.layered.settling import Layers


@kernel
def contrast(
    layers: Layers,
    rule: Floats,
    scale: float,
    top_down: float,
    row_weights: Floats,
    minus: Array,
    plus: Array,
    signal: Array,
    update: Array,
) -> None:
    """Fill `update`, which is laid out as the parameters, with a rule's sums over the rows, times `scale`.

    The weights from the input are left to the caller: their update is the input's transpose times `signal`.
    `rule` is the rule's coefficients, and `plus` is overwritten by the change between the phases.
    """
    rows, stride, change = len(row_weights), minus.shape[1], plus
    for run in range(rows * stride // LANES):
        store(change, run, load(plus, run) - load(minus, run))
    for index in range(len(layers) - 1, -1, -1):
        layer = layers[index]
        received = matrix(signal, 0, rows, layer.units, signal.shape[1])
        directions = 0 if index == 0 else 1 if layer.backward == layer.weights else 2
        # Each direction has a term for the sender's minus phase and one for its change. The biases come last.
        for term in range(2 * directions + 1):
            if term == 2 * directions:
                of_minus, of_change = 0.0, 1.0
            elif term < 2:
                of_minus, of_change = rule[term, 0], rule[term, 1]
            else:  # for a backward weight, the sender and the receiver change places
                of_minus, of_change = rule[0, term - 2], rule[1, term - 2]
            for run in range(layer.width // LANES):
                sums = broadcast(minus.dtype.type(0))
                for row in range(rows):
                    place = (row * stride + layer.column) // LANES + run
                    mix = scale * row_weights[row] * (of_minus * load(minus, place) + of_change * load(change, place))
                    store(signal, row * signal.shape[1] // LANES + run, mix)
                    sums += mix
                store(signal, rows * signal.shape[1] // LANES + run, sums)
            if term < 2 * directions:
                start = layer.weights if term < 2 else layer.backward
                sums_of_products = matrix(update, start, layer.senders, layer.units, layer.units)
                below = layers[index - 1].column
                if term % 2:
                    add_product(sums_of_products, matrix(change, below, rows, layer.senders, stride).T, received)
                else:
                    set_product(sums_of_products, matrix(minus, below, rows, layer.senders, stride).T, received)
        for unit in range(layer.units):
            update[layer.biases + unit] = signal[rows, unit]
        scale /= top_down  # the difference between the phases fades by that much in each layer that it descends


@kernel
def adam(values: Array, update: Array, moments: Array, step: int, rate: float, decay: float, decaying: int) -> None:
    """The `step`-th step of Adam (Kingma and Ba, 2015), in which the first `decaying` values decay.

    It has the paper's constants, beta1 = 0.9, beta2 = 0.999 and epsilon = 1e-8.
    They take the values' own type, so that float32 is never widened.
    """
    real, count = values.dtype.type, len(values)
    first, second, floor = real(0.1), real(0.001), real(1e-8)
    size = real(rate * np.sqrt(1 - 0.999 ** float(step)) / (1 - 0.9 ** float(step)))
    means, squares = vector(moments, 0, count), vector(moments, count, count)
    for index in range(count):
        descent = update[index] - (real(decay) if index < decaying else real(0)) * values[index]
        mean = means[index] + first * (descent - means[index])
        squares[index] += second * (descent * descent + floor * floor - squares[index])
        moved = values[index] + size * mean / (np.sqrt(squares[index]) + floor)
        # Decay alone would take an idle weight, and its moments, into slow subnormal numbers.
        values[index] = real(0) if abs(moved) < floor * floor else moved
        means[index] = real(0) if abs(mean) < floor * floor else mean


@kernel
def standardise(X: Array, rows: Ints, centre: Array, scale: Array, out: Array) -> None:
    for place in range(len(rows)):
        given, standard = X[rows[place]], out[place]
        for feature in range(len(centre)):
            standard[feature] = given[feature] - centre[feature]
        for feature in range(len(centre)):  # a loop of its own, so that it is vectorised whatever X's strides
            standard[feature] /= scale[feature]
