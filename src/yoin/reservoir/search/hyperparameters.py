"""The settings that a search chooses among, and the lists that it starts from."""

from typing import Any, NamedTuple

import numpy as np

from yoin.reservoir.layers.reservoir import Reservoir


class Hyperparameters(NamedTuple):
    """What a search chose."""

    spectral_radius: float
    input_scale: float  # over the root of the number of columns, for standardised input
    leak: tuple[float, float]  # the units' leaks are spread geometrically from the first to the second
    bias_scale: float
    noise: float = 0.0
    ridge: float | str = "auto"

    def parameters(self, units: int, features: int) -> dict[str, Any]:
        """For a `Reservoir`."""
        slowest, fastest = self.leak
        return {
            "spectral_radius": self.spectral_radius,
            "input_scale": float(self.input_scale / np.sqrt(features)),
            "leak": slowest if slowest == fastest else np.geomspace(slowest, fastest, units),
            "bias_scale": self.bias_scale,
        }

    def reservoir(self, units: int, features: int, seed: int) -> Reservoir:
        return Reservoir(units=units, random_state=seed, **self.parameters(units, features))


def tidy(value: float) -> float:
    """To two digits, so that the choice is easy to read and to type."""
    return float(f"{value:.1e}")


USUAL = Hyperparameters(0.9, 0.5, (1.0, 1.0), 1.0)

# The most useful first, so that a cheaper search can stop early.
CLOSED_LOOP = [
    Hyperparameters(
        0.0, 0.4, (1.0, 1.0), 1.0
    ),  # no memory: if the whole state is seen, memory only adds ways to go wrong
    Hyperparameters(0.2, 0.8, (0.1, 1.0), 1.3, 1e-4),
    Hyperparameters(0.9, 1.5, (0.1, 1.0), 1.0, 3e-2),
    Hyperparameters(0.9, 1e-6, (1.0, 1.0), 0.0),  # linear
    Hyperparameters(0.7, 0.6, (0.1, 1.0), 1.3, 2e-3),
    Hyperparameters(0.5, 0.3, (0.3, 0.3), 1.3, 1e-5),
    Hyperparameters(0.01, 0.5, (0.3, 0.3), 1.0),
    Hyperparameters(0.2, 0.8, (0.1, 1.0), 1.3, 1e-2),
    Hyperparameters(0.95, 0.05, (0.2, 1.0), 0.2),
    Hyperparameters(0.01, 0.15, (1.0, 1.0), 1.0),
    Hyperparameters(1.1, 1.0, (0.5, 0.5), 1.0, 1e-3),
    Hyperparameters(0.2, 0.8, (0.15, 0.15), 1.3, 3e-4),
    USUAL,
    Hyperparameters(0.3, 1.5, (1.0, 1.0), 1.0, 1e-3),
]
OPEN_LOOP = [
    USUAL,
    Hyperparameters(0.9, 1e-3, (1.0, 1.0), 0.3),  # nearly quadratic, with a long memory
    Hyperparameters(0.7, 0.6, (0.1, 1.0), 1.3),
    Hyperparameters(0.95, 1e-6, (1.0, 1.0), 0.0),  # linear
    Hyperparameters(0.0, 0.5, (1.0, 1.0), 1.0),
    Hyperparameters(0.95, 0.05, (1.0, 1.0), 0.2),
    Hyperparameters(0.3, 0.2, (1.0, 1.0), 1.0),
    Hyperparameters(0.5, 2.0, (1.0, 1.0), 1.0),
    Hyperparameters(0.9, 0.1, (0.01, 1.0), 0.5),
    Hyperparameters(0.9, 1.5, (0.01, 0.3), 1.0),
    Hyperparameters(0.5, 0.3, (0.3, 0.3), 1.0),
    Hyperparameters(0.95, 0.01, (0.002, 0.1), 0.3),
    Hyperparameters(1.2, 1.0, (0.5, 0.5), 0.5),
]
NOISES = [0.0, 1e-7, 1e-6, 1e-5, 1e-4, 3e-4, 1e-3, 3e-3, 1e-2, 3e-2]  # for layers with no settings of their own
