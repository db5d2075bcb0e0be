"""The learning rules (O'Reilly, Neural Computation 8:895, 1996; Scellier and Bengio, 2017).

Each gives the change of the weights from a sender x to a receiver y, summed over samples.
"""

from typing import NamedTuple

from yoin.generec.activations import Array
from yoin.generec.network import LayeredNetwork, State


class Pair(NamedTuple):
    minus: Array
    plus: Array


def generec(x: Pair, y: Pair) -> Array:
    return x.minus.mT @ (y.plus - y.minus)


def midpoint(x: Pair, y: Pair) -> Array:
    return ((x.minus + x.plus) / 2).mT @ (y.plus - y.minus)


def symmetric(x: Pair, y: Pair) -> Array:
    return generec(x, y) + generec(y, x).mT


def chl(x: Pair, y: Pair) -> Array:
    return x.plus.mT @ y.plus - x.minus.mT @ y.minus


# Equilibrium propagation is CHL with a weak clamp. Its centred form contrasts the clamps -beta and +beta.
RULES = {"generec": generec, "midpoint": midpoint, "symmetric": symmetric, "chl": chl, "ep": chl, "ep_centred": chl}


class Update(NamedTuple):
    """Steps down the loss, for a sample on average."""

    weights: list[Array]
    biases: list[Array]
    backward: list[Array]
    minus: State
    settled: bool


def contrast(network: LayeredNetwork, rule: str, clamp: float, inputs: Array, target: Array) -> Update:
    clamps = (-clamp, clamp) if rule == "ep_centred" else (clamp,)
    phases, settled = network.phases(inputs, target, clamps)
    layers = [Pair(*pair) for pair in zip(network.sent(phases[-2]), network.sent(phases[-1]), strict=True)]
    update = Update([], [], [], phases[0], settled)
    for layer, y in enumerate(layers):
        # The signal fades by `top_down` in each layer that it descends.
        scale = network.top_down ** (layer + 1 - len(layers)) / (clamp * len(clamps) * inputs.shape[-2])
        change = scale * (y.plus - y.minus)
        update.biases.append(change.sum(axis=-2, keepdims=True))
        # The input is the same in both phases, so there all the rules coincide.
        update.weights.append(scale * RULES[rule](layers[layer - 1], y) if layer else inputs.mT @ change)
        if layer and network.backward is not None:
            back = scale * RULES[rule](y, layers[layer - 1]).mT
            update.backward.append(back if network.present is None else back * network.present[layer - 1])
    return update
