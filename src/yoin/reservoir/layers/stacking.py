"""From the user's layers to fitted copies of them, and to the `Stack` that the kernels take."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from yoin._base import Floats
from yoin._base.sequences import split_like
from yoin.reservoir.kernels.stack import Stack
from yoin.reservoir.layers.layer import Layer
from yoin.reservoir.layers.plasticity import STEPS
from yoin.reservoir.layers.reservoir import Reservoir

Layers = Layer | Sequence[Layer]  # a list is a stack


def as_layers(reservoir: Any) -> list[Any]:
    return list(reservoir) if isinstance(reservoir, list | tuple) else [reservoir]


def stack_of(reservoir: Layers, passed: int = 0) -> Stack:
    return Stack([layer.network() for layer in as_layers(reservoir)], passed)


def fitted_layers(layers: list[Layer], sequences: list[Floats]) -> list[Layer]:
    """A fitted copy of each layer of a stack whose input is the scaled sequences."""
    is_plastic = any(getattr(layer, "plasticity", None) is not None for layer in layers)
    inputs = _first_rows(sequences, STEPS) if is_plastic else [sequences[0][:1]]
    fitted: list[Layer] = []
    for layer in layers:
        changes = {}
        if fitted:
            inputs = split_like(stack_of(fitted[-1]).states(inputs), inputs)
            if isinstance(layer, Reservoir) and layer.input_scale is None and layer.input_weights is None:
                changes["input_scale"] = float(1 / np.sqrt(inputs[0].shape[1]))
        fitted.append(layer.fitted_copy(inputs, **changes))
    return fitted


def _first_rows(sequences: list[Floats], rows: int) -> list[Floats]:
    count = 1 + int(np.searchsorted(np.cumsum([len(sequence) for sequence in sequences]), rows))
    return [sequence[:rows] for sequence in sequences[:count]]
