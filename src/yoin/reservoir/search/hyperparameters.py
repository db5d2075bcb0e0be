"""The candidates that a search chooses among, and the lists that it starts from."""

from typing import Any, NamedTuple

import numpy as np

from yoin.reservoir.layers.reservoir import Reservoir

MIN_ROWS = 40  # with a target: on fewer, a search would only choose by chance


class Hyperparameters(NamedTuple):
    """A reservoir's, with its training noise and its ridge."""

    spectral_radius: float
    input_scale: float  # over the root of the number of columns, for standardised input
    leak: tuple[float, float]  # the units' leaks are spread geometrically from the first to the second
    bias_scale: float
    noise: float = 0.0
    ridge: float | str = "auto"
    feedback_scale: float = 0.0  # as `input_scale`, for the outputs that are fed back; 0 for no feedback
    inhibition: tuple[float, float] | None = None  # a two-tanh cell's a_inh and b_inh, if not those that were given

    @property
    def feedback(self) -> bool:
        return self.feedback_scale > 0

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


class Linear(NamedTuple):
    """A linear model on the latest rows: a finite impulse response, or with feedback an ARX model."""

    lags: int
    feedback: bool
    noise: float = 0.0
    ridge: float | str = "auto"


Candidate = Hyperparameters | Linear


class Choice(NamedTuple):
    best: Candidate
    errors: dict[str, float]  # on held-out rows, of the best "reservoir" and the best "linear" model
    drift_weight: float = 0.0  # of a drifting copy of the rows, from which the readout is to learn as well


def tidy(value: float) -> float:
    """To two digits, so that the choice is easy to read and to type."""
    return float(f"{value:.1e}")


USUAL = Hyperparameters(0.9, 0.5, (1.0, 1.0), 1.0)  # the textbook's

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
# These two were picked greedily from random ones, each for what it added on two dozen simulated plants.
OPEN_LOOP = [
    Hyperparameters(0.7, 0.6, (0.1, 1.0), 0.5, 1e-2),
    Hyperparameters(0.96, 3e-3, (1.0, 1.0), 0.12, 1e-2),  # nearly quadratic, with a long memory
    Hyperparameters(0.3, 0.7, (0.3, 1.0), 1.0, 1e-2),
    Hyperparameters(0.9, 0.2, (0.02, 0.2), 1.0, 3e-2),
    Hyperparameters(0.97, 0.05, (0.3, 0.3), 0.3, 3e-2),
    Hyperparameters(0.7, 0.9, (0.02, 0.2), 0.3, 3e-3),
    Hyperparameters(0.95, 0.2, (1.0, 1.0), 0.3, 3e-3),
    Hyperparameters(0.5, 2.0, (1.0, 1.0), 1.0, 3e-3),
]
WITH_FEEDBACK = [
    Hyperparameters(0.1, 0.02, (0.3, 1.0), 1.0, 3e-3, feedback_scale=0.08),  # a few lags, and a mild curve
    Hyperparameters(0.2, 0.5, (0.02, 1.0), 1.0, 1e-2, feedback_scale=0.6),
    Hyperparameters(0.9, 0.1, (1.0, 1.0), 0.6, 2e-2, feedback_scale=0.02),
    Hyperparameters(0.1, 0.05, (0.02, 0.2), 1.0, 3e-2, feedback_scale=0.2),
    Hyperparameters(0.1, 0.1, (1.0, 1.0), 0.6, 1e-2, feedback_scale=0.7),
    Hyperparameters(0.5, 0.02, (0.3, 1.0), 1.0, 1e-2, feedback_scale=0.1),
    Hyperparameters(0.2, 0.4, (0.3, 1.0), 1.0, 5e-3, feedback_scale=0.04),
    Hyperparameters(0.1, 0.03, (0.02, 1.0), 0.6, 1e-2, feedback_scale=0.03),
    Hyperparameters(0.5, 0.1, (0.1, 1.0), 1.0, 3e-2, feedback_scale=0.1),
    Hyperparameters(0.2, 0.5, (0.02, 1.0), 1.0, 0.2, feedback_scale=0.6),
]
NOISES = [0.0, 1e-7, 1e-6, 1e-5, 1e-4, 3e-4, 1e-3, 3e-3, 1e-2, 3e-2]  # for layers with no settings of their own
