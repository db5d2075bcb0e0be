"""One stack of layers under each of the settings that a search tries."""

from copy import copy
from typing import Any

from sklearn.base import clone

from yoin._base import Floats
from yoin._base.seeds import fixed_seed
from yoin.reservoir.kernels.stack import Stack
from yoin.reservoir.layers.layer import Layer
from yoin.reservoir.layers.reservoir import Reservoir
from yoin.reservoir.layers.stacking import fitted_layers, stack_of
from yoin.reservoir.search.hyperparameters import Hyperparameters


class Family:
    """A stack of layers, with any settings. A reservoir's own matrices, if the user gave them, stay as they are."""

    def __init__(self, layers: list[Layer], inputs: list[Floats], passed: int = 0, size: float = 1.0) -> None:
        """`size` is that of the inputs' values, where they are not standardised."""
        self._inputs, self._passed, self._size = inputs, passed, size
        self._layers = [clone(layer) for layer in layers]
        changes: list[dict[str, Any]] = [{} for _ in layers]
        for layer, change in zip(self._layers, changes, strict=True):
            if isinstance(layer, Reservoir):
                layer.random_state = fixed_seed(None) if layer.random_state is None else layer.random_state
                change.update(plasticity=None, spectral_radius=1.0 if layer.weights is None else layer.spectral_radius)
        # The recurrent weights take the longest to draw, so all settings share them.
        drawn = fitted_layers(list(map(_changed, self._layers, changes)), inputs)
        self._drawn = {index: layer for index, layer in enumerate(drawn) if isinstance(layer, Reservoir)}

    @property
    def has_settings(self) -> bool:
        return bool(self._drawn)

    def layers(self, settings: Hyperparameters) -> list[Layer]:
        """Unfitted."""
        layers = list(self._layers)
        for index, drawn in self._drawn.items():
            chosen = settings.parameters(len(drawn.bias_), drawn.n_features_in_)
            chosen["input_scale"] /= self._size
            if drawn.weights is not None:
                del chosen["spectral_radius"]
            if drawn.input_weights is not None or index > 0:
                del chosen["input_scale"]
            if drawn.bias is not None:
                del chosen["bias_scale"]
            layers[index] = _changed(layers[index], chosen)
        return layers

    def stack(self, settings: Hyperparameters) -> Stack:
        layers = self.layers(settings)
        for index, drawn in self._drawn.items():
            weights = drawn.weights_ * (settings.spectral_radius if drawn.weights is None else 1.0)
            weights.eliminate_zeros()
            layers[index] = _changed(layers[index], {"weights": weights, "spectral_radius": None, "topology": "random"})
        return stack_of(fitted_layers(layers, self._inputs), self._passed)


def _changed(layer: Layer, parameters: dict[str, Any]) -> Layer:
    return copy(layer).set_params(**parameters)
