"""What the regressor and the classifier share: a private copy of the reservoir, and its input's scaling."""

from typing import Any, Self

from sklearn.base import BaseEstimator

from yoin._base import Floats
from yoin.errors import InputError
from yoin.reservoir.layers.layer import Layer
from yoin.reservoir.layers.reservoir import Reservoir, Seed
from yoin.reservoir.layers.stacking import Layers, as_layers


class EchoStateNetwork(BaseEstimator):
    reservoir: Layers | None
    random_state: Seed
    reservoir_: Any
    centre_: Floats
    scale_: Floats

    def set_params(self, **params: Any) -> Self:
        """Set parameters. A nested one, such as `reservoir__units`, turns no reservoir into a given one."""
        if params.get("reservoir", self.reservoir) is None and any("reservoir__" in key for key in params):
            params["reservoir"] = default_reservoir(params.get("random_state", self.random_state))
        return super().set_params(**params)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "coef_")

    def _given_layers(self) -> list[Layer]:
        layers = as_layers(default_reservoir(self.random_state) if self.reservoir is None else self.reservoir)
        if not layers or not all(isinstance(layer, Layer) for layer in layers):
            raise InputError(
                f"reservoir={self.reservoir!r} is unknown: give None, a Reservoir, an NVAR or a list of those."
            )
        return layers

    def _keep_layers(self, layers: list[Layer]) -> None:
        self.reservoir_ = layers if isinstance(self.reservoir, list | tuple) else layers[0]


def default_reservoir(random_state: Seed) -> Reservoir:
    return Reservoir(input_scale="auto", random_state=random_state)
