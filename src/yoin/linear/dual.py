"""Ridge regression on fewer rows than features, by way of their inner products, with exact leave-one-out errors."""

from typing import NamedTuple

import numpy as np

from yoin._base import Floats
from yoin._base.threads import interruptible, serial_blas
from yoin.linear.ridge import Readout

_CANDIDATES = np.logspace(2, -4, 13)  # in units of a row's mean squared norm; largest first, for ties


class DualFit(NamedTuple):
    readout: Readout
    left_out: Floats  # each row's prediction from all the others
    error: float  # their mean squared error, summed over the outputs


@serial_blas()
def dual_ridge(features: Floats, targets: Floats, ridge: float | None, weights: Floats | None = None) -> DualFit:
    """With no ridge given, one is picked for all outputs. A row's squared error counts by its positive weight."""
    rows, roots = len(features), np.ones((len(features), 1)) if weights is None else np.sqrt(weights)[:, None]
    shares = (roots[:, 0] ** 2 / np.sum(roots**2)).astype(features.dtype)
    means, target_means = shares @ features, np.average(targets, axis=0, weights=weights)
    centred = features - means
    centred *= roots
    products = interruptible(np.matmul, centred, centred.T)
    size = max(float(products.diagonal().mean()), 1e-100)
    # The intercept is not penalised, so its direction is left out. Made the largest, it is known by place.
    values, vectors = interruptible(np.linalg.eigh, products + 2 * size * (roots @ roots.T) / np.mean(roots**2))
    values, vectors = np.maximum(values[:-1], 0.0), vectors[:, :-1]
    along, squares = vectors.T @ (roots * (targets - target_means)), vectors**2

    def fit(ridge: float) -> tuple[float, Floats, Floats]:
        inverse = 1 / (values + max(ridge, 1e-12 * size))
        duals = vectors @ (inverse[:, None] * along)
        residuals = duals / (squares @ inverse)[:, None] if rows > 1 else np.zeros_like(targets)
        return float(np.sum(residuals**2) / rows), duals, residuals

    if ridge is None:
        ridge = float(min(size * _CANDIDATES, key=lambda candidate: fit(candidate)[0]))
    error, duals, residuals = fit(ridge)
    solution = centred.T @ duals
    readout = Readout(solution, target_means - means @ solution, np.full(targets.shape[1], ridge))
    return DualFit(readout, targets - residuals / roots, error)
