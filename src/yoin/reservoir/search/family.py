"""One stack of layers under each of the hyperparameters that a search tries, and the linear models beside it."""

from collections.abc import Iterable
from copy import copy
from typing import Any

import numpy as np
from sklearn.base import clone

from yoin._base import Floats
from yoin._base.seeds import fixed_seed
from yoin.reservoir.kernels.stack import Stack
from yoin.reservoir.layers.cells import ExcitatoryInhibitory
from yoin.reservoir.layers.layer import Layer
from yoin.reservoir.layers.nvar import NVAR
from yoin.reservoir.layers.reservoir import Reservoir
from yoin.reservoir.layers.stacking import fitted_layers, stack_of
from yoin.reservoir.search.hyperparameters import Candidate, Hyperparameters, Linear

_MAX_LINEAR_TERMS = 300  # so that a linear model never costs more to score than the default reservoir


class Family:
    """A reservoir's own matrices, if the user gave them, stay as they are.

    The last `fed_back` channels of the `inputs` are outputs, which only a candidate with feedback takes. `sizes` are
    those of the other channels' values and of these, where they are not standardised.
    """

    def __init__(
        self,
        layers: list[Layer],
        inputs: list[Floats],
        *,
        fed_back: int = 0,
        always_feeds_back: bool = False,
        passthrough: bool = False,
        sizes: tuple[float, float] = (1.0, 1.0),
    ) -> None:
        self._given, self._fed_back = inputs[0].shape[1] - fed_back, fed_back
        self._inputs = {True: inputs, False: [sequence[:, : self._given] for sequence in inputs]}
        self._passthrough, self._sizes = passthrough, sizes
        self._layers = [clone(layer) for layer in layers]
        changes: list[dict[str, Any]] = [{} for _ in layers]
        for layer, change in zip(self._layers, changes, strict=True):
            if isinstance(layer, Reservoir):
                layer.random_state = fixed_seed(None) if layer.random_state is None else layer.random_state
                change.update(plasticity=None, spectral_radius=1.0 if layer.weights is None else layer.spectral_radius)
        # The recurrent weights take the longest to draw, so all candidates share them.
        drawn = fitted_layers(list(map(_changed, self._layers, changes)), self._inputs[always_feeds_back])
        self._drawn = {index: layer for index, layer in enumerate(drawn) if isinstance(layer, Reservoir)}
        self.size = stack_of(drawn).size
        cells = [layer.cell for layer in self._drawn.values() if isinstance(layer.cell, ExcitatoryInhibitory)]
        self.cell = cells[0] if cells else None  # whose inhibition can be tuned

    @property
    def has_settings(self) -> bool:
        return bool(self._drawn)

    def linear_models(self, lags: Iterable[int], feedback: bool) -> list[Linear]:
        """With those lags, or as many as the channels leave room for."""
        most = _MAX_LINEAR_TERMS // self._inputs[feedback][0].shape[1]
        return [Linear(min(count, most), feedback) for count in lags if most]

    def layers(self, candidate: Candidate) -> list[Layer]:
        """Unfitted."""
        if isinstance(candidate, Linear):
            return [NVAR(delays=candidate.lags, degree=1)]
        layers = list(self._layers)
        for index, drawn in self._drawn.items():
            chosen = candidate.parameters(len(drawn.bias_), self._given)
            chosen["input_scale"] = self._input_scales(chosen["input_scale"], candidate)
            if drawn.weights is not None:
                del chosen["spectral_radius"]
            if drawn.input_weights is not None or index > 0:
                del chosen["input_scale"]
            if drawn.bias is not None:
                del chosen["bias_scale"]
            if candidate.inhibition and isinstance(drawn.cell, ExcitatoryInhibitory):
                a_inh, b_inh = candidate.inhibition
                chosen["cell"] = clone(drawn.cell).set_params(a_inh=a_inh, b_inh=b_inh)
            layers[index] = _changed(layers[index], chosen)
        return layers

    def stack(self, candidate: Candidate) -> Stack:
        layers, inputs = self.layers(candidate), self._inputs[candidate.feedback]
        if isinstance(candidate, Linear):
            return stack_of(fitted_layers(layers, inputs))
        for index, drawn in self._drawn.items():
            weights = drawn.weights_ * (candidate.spectral_radius if drawn.weights is None else 1.0)
            weights.eliminate_zeros()
            layers[index] = _changed(layers[index], {"weights": weights, "spectral_radius": None, "topology": "random"})
        return stack_of(fitted_layers(layers, inputs), inputs[0].shape[1] if self._passthrough else 0)

    def _input_scales(self, scale: float, candidate: Hyperparameters) -> float | Floats:
        if not candidate.feedback:
            return scale / self._sizes[0]
        scales = np.array([scale, candidate.feedback_scale / np.sqrt(self._fed_back)]) / self._sizes
        return np.repeat(scales, [self._given, self._fed_back])


def _changed(layer: Layer, parameters: dict[str, Any]) -> Layer:
    changed = copy(layer)
    changed.__dict__.update(parameters)
    return changed
