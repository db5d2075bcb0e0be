"""The random weights of a rate network."""

import math
from typing import NamedTuple

import numpy as np

from yoin._base import Floats
from yoin.force.records import RateState


class InitialNetwork(NamedTuple):
    """A network before it learns: J, U, B, the weights of a teacher's hints, and the first state."""

    weights: Floats
    feedback: Floats
    inputs: Floats
    hints: Floats
    state: RateState


def random_weights(rng: np.random.Generator, shape: tuple[int, int], density: float, gain: float) -> Floats:
    """Each is non-zero with probability `density`, and then Gaussian with variance gain^2 / (density senders)."""
    present, weights = rng.random(shape) < density, np.zeros(shape)
    weights[present] = rng.normal(0, gain / math.sqrt(density * shape[1]), present.sum())
    return weights


def feedback_units(outputs: int) -> int:
    """One group of lanes at least, and a few units to answer for each output."""
    return max(16, 4 * outputs)


def with_feedback_network(drawn: InitialNetwork, rng: np.random.Generator) -> InitialNetwork:
    """Add a small second population, joined to the first both ways (Sussillo and Abbott, figure 1B)."""
    units, extra = len(drawn.weights), feedback_units(len(drawn.state.z))
    back = random_weights(rng, (units, extra), density=0.25, gain=1.0)
    # These are the ones that learn. At the paper's gain of 1 they drown the learned signal in a network this small.
    forward = random_weights(rng, (extra, units), density=0.5, gain=0.1)
    within = random_weights(rng, (extra, extra), density=0.25, gain=1.2)
    below = ((0, extra), (0, 0))
    return InitialNetwork(
        np.block([[drawn.weights, back], [forward, within]]),
        np.pad(drawn.feedback, below),
        np.pad(drawn.inputs, below),
        np.pad(drawn.hints, below),
        RateState(np.pad(drawn.state.x, (0, extra)), drawn.state.z, drawn.state.noise),
    )
