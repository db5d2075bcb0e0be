"""Quantile regression on every product of the gates and some features: see `yoin.linear.bilinear`."""

import numpy as np

from yoin._base import Floats
from yoin.linear.bilinear import transposed


def bilinear(gates: Floats, features: Floats, weights: Floats) -> Floats:
    return (features @ (gates @ weights.astype(gates.dtype))[..., None])[..., 0]


class QuantileRidge:
    """For a large W: iteratively reweighted least squares, by conjugate gradients with a Kronecker preconditioner."""

    def __init__(self, gates: Floats, features: Floats, ridge: float) -> None:
        self.gates, self.features, self.ridge = gates, features, ridge
        rows = features.reshape(-1, features.shape[2])
        left, self.left_axes = np.linalg.eigh((gates.T @ gates).astype(np.float64))
        right, self.right_axes = np.linalg.eigh((rows.T @ rows).astype(np.float64) / len(gates))
        self.spectrum = np.outer(left, right).clip(min=0)

    def fit(self, targets: Floats, level: float, rounding: float, rounds: int, steps: int) -> Floats:
        """Minimise sum(|r| + (2 level - 1) r) + ridge |W|^2 / 2, with |r| rounded off within `rounding`."""
        weights, residuals = np.zeros(self.spectrum.shape), targets
        for round_ in range(rounds):
            row_weights = 1 / np.maximum(np.abs(residuals), rounding if round_ else 1.0)
            gradient = transposed(self.gates, self.features, row_weights * residuals + (2 * level - 1))
            weights += self._conjugate_gradients(row_weights, gradient - self.ridge * weights, steps)
            residuals = targets - bilinear(self.gates, self.features, weights)
        return weights

    def _conjugate_gradients(self, row_weights: Floats, residual: Floats, steps: int) -> Floats:
        divisors = float(row_weights.mean()) * self.spectrum + self.ridge
        solution, direction, previous = np.zeros_like(residual), np.zeros_like(residual), np.inf
        for _ in range(steps):
            preconditioned = (
                self.left_axes @ (self.left_axes.T @ residual @ self.right_axes / divisors) @ self.right_axes.T
            )
            size = np.vdot(residual, preconditioned)
            direction, previous = preconditioned + size / previous * direction, size
            outputs = row_weights * bilinear(self.gates, self.features, direction)
            image = transposed(self.gates, self.features, outputs) + self.ridge * direction
            length = size / np.vdot(direction, image)
            solution, residual = solution + length * direction, residual - length * image
        return solution
