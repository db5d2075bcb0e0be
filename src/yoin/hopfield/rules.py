"""Storage rules: each turns patterns X (count, units) of +-1 into symmetric weights with a zero diagonal."""

from typing import NamedTuple

import numpy as np

from yoin._base import Floats
from yoin._base.progress import progress
from yoin._base.threads import interruptible
from yoin._simd.compiler import kernel

_EPOCHS = 300  # of the margin rule; a load that needs more leaves basins too small to recall from


class Stored(NamedTuple):
    weights: Floats
    factor: Floats | None = None  # A, where the weights are A'A off the diagonal
    converged: bool = True


def _from_factor(factor: Floats) -> Stored:
    weights = interruptible(np.matmul, factor.T, factor)
    np.fill_diagonal(weights, 0.0)
    return Stored(weights, factor)


def hebb(patterns: Floats) -> Stored:
    """W = X'X / N."""
    return _from_factor(patterns / np.sqrt(patterns.shape[1]))


def pseudo_inverse(patterns: Floats) -> Stored:
    """W projects on the span of the patterns (Personnaz, Guyon and Dreyfus, 1985)."""
    _, singular, directions = interruptible(np.linalg.svd, patterns, full_matrices=False)
    return _from_factor(directions[singular > 1e-10 * singular[0]])


def storkey(patterns: Floats) -> Stored:
    """For each pattern in turn, with h = W x: W <- (1 + 2/N) W + (x x' - x h' - h x') / N (Storkey, 1997)."""
    weights = np.zeros((patterns.shape[1],) * 2)
    with progress("Storing", len(patterns)) as advance:
        for pattern in patterns:
            _add_storkey(weights, pattern, weights @ pattern)
            advance(1)
    return Stored(weights)


@kernel
def _add_storkey(weights: Floats, x: Floats, h: Floats) -> None:
    share = 1 / len(x)
    for i in range(len(x)):
        for j in range(len(x)):
            weights[i, j] += share * (2 * weights[i, j] + x[i] * x[j] - (x[i] * h[j] + h[i] * x[j]))
        weights[i, i] = 0.0


def margin(patterns: Floats) -> Stored:
    """Accelerated descent on the squared shortfall of x_i h_i below 1, until all reach 1/2 (after Gardner, 1988)."""
    step = 0.5 / interruptible(np.linalg.norm, patterns, 2) ** 2
    weights = previous = np.zeros((patterns.shape[1],) * 2)
    with progress("Storing", _EPOCHS) as advance:
        for epoch in range(_EPOCHS):
            ahead = weights + epoch / (epoch + 3) * (weights - previous)
            margins = patterns * interruptible(np.matmul, patterns, ahead)
            if margins.min() >= 0.5:
                return Stored(ahead)
            gradient = interruptible(np.matmul, (np.maximum(1 - margins, 0) * patterns).T, patterns)
            previous, weights = weights, ahead + step * (gradient + gradient.T)
            np.fill_diagonal(weights, 0.0)
            advance(1)
    return Stored(weights, converged=False)


WEIGHT_RULES = {"hebb": hebb, "storkey": storkey, "pseudo_inverse": pseudo_inverse, "margin": margin}
