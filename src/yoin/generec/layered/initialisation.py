"""Check an estimator's settings for its network, and draw the first weights."""

from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from yoin._base import Floats
from yoin._base.checks import one_of, positive_number, true_or_false, whole_number
from yoin._simd.vectors import padded
from yoin.errors import InputError
from yoin.generec.layered.network import LayeredNetwork
from yoin.generec.layered.plan import detail
from yoin.generec.training import stack_sizes

_WEAK_TOP_DOWN = 0.1  # up to which a single hidden layer settles a sweep sooner


def drawn_network(model: Any, features: int, outputs: int, output: str, dtype: DTypeLike) -> LayeredNetwork:
    sizes = stack_sizes(features, model.hidden_layer_sizes, outputs)
    shapes, hidden_layers = list(pairwise(sizes)), len(sizes) - 2
    forward_rng, backward_rng, missing_rng, bias_rng = np.random.default_rng(model.seed_).spawn(4)
    size = positive_number("init_scale", model.init_scale)

    def glorot(rng: np.random.Generator, shape: tuple[int, int], fan_out: int) -> Floats:
        """Uniform within size sqrt(6 / (fan_in + fan_out)) (Glorot and Bengio, 2010)."""
        return size * np.sqrt(6 / (shape[0] + fan_out)) * rng.uniform(-1, 1, shape).ravel()

    weights = [glorot(forward_rng, shape, shape[1]) for shape in shapes[1:]]
    if hidden_layers:  # a quieter start leaves less noise in the function that is learned
        weights[-1] /= 2
    biases = np.zeros(sum(sizes[1:]))
    # With few inputs, Glorot's range leaves the first hidden units nearly linear, which suits only regression.
    fan_out = 0 if hidden_layers and output != "identity" else sizes[1]
    # Units are slow to steepen by learning, so they start steep where standardised rows can show fine detail.
    steepness = (detail(sizes, model.rows_seen_) - 1) / 3 if model.scale else 0.0
    first = glorot(forward_rng, shapes[0], fan_out) * max(1, steepness * np.sqrt(1 + fan_out / features))
    if hidden_layers:  # without biases the network starts as an odd function, and is slow to learn parity
        biases[: sizes[1]] = size * max(1, steepness) * np.sqrt(3) * bias_rng.uniform(-1, 1, sizes[1])

    backward, present = np.empty(0), None
    density = positive_number("backward_density", model.backward_density, most=1)
    if one_of("backward", model.backward, ("tied", "equal", "random")) != "tied":
        drawn = weights if model.backward == "equal" else [glorot(backward_rng, each, each[1]) for each in shapes[1:]]
        present = missing_rng.random(sum(map(len, drawn))) < density
        backward = np.concatenate([backward, *drawn]) * present
    elif density < 1:
        raise InputError(f"backward_density={density} needs separate weights: set backward='equal' or 'random'.")

    mean = None if model.inhibition is None else positive_number("inhibition", model.inhibition, most=0.99)
    centres = [mean or 0.5] * hidden_layers + [{"softmax": 1 / outputs, "logistic": 0.5, "identity": 0.0}[output]]
    parameters = np.concatenate([first, *weights, backward, biases])
    return LayeredNetwork(
        sizes,
        padded(parameters, dtype)[: len(parameters)],
        present,
        centres if true_or_false("centre", model.centre) else [0.0] * len(centres),
        output,
        positive_number("top_down", model.top_down),
        2 if hidden_layers == 1 and model.top_down <= _WEAK_TOP_DOWN else 3,
        mean,
        None if model.settle_tol is None else positive_number("settle_tol", model.settle_tol),
        whole_number("max_sweeps", model.max_sweeps),
    )
