"""Ridge regressions from a Gram matrix, by Cholesky's method: quick, for a ridge that is well above rounding."""

import numpy as np
from scipy.linalg import lapack

from yoin._base import Floats


def ridge_weights(gram: Floats, features: int, outputs: int, ridge: float) -> Floats:
    """(features, outputs): the regression of the last columns on the first ones. NaN if rounding defeats it."""
    penalised = gram[:features, :features] + ridge * np.eye(features)
    _, weights, failed = lapack.dposv(penalised, gram[:features, -outputs:])
    return np.full_like(weights, np.nan) if failed else weights


class DiscountedRidge:
    """Of one target, from rows that come in order of time. A row's weight falls by `decay` with each later one."""

    def __init__(self, features: int, ridge: float, decay: float) -> None:
        self._ridge, self._decay, self._gram = ridge, decay, np.zeros((features + 1, features + 1))

    def add(self, features: Floats, targets: Floats, row_weights: Floats) -> Floats:
        """Take in the next rows, and return the weights."""
        self._roots = np.sqrt(row_weights * self._decay ** np.arange(len(targets) - 1, -1, -1))
        self._latest = np.column_stack([features, targets]) * self._roots[:, None]
        self._gram = self._gram * self._decay ** len(targets) + self._latest.T @ self._latest
        return self._solved()

    def reweight(self, weights: Floats, limit: float) -> Floats:
        """Huber's rule, once: each of the latest rows whose error e is over `limit` keeps limit / e of its weight."""
        errors = np.abs(self._latest @ np.append(weights, -1)) / (self._roots + 1e-300)
        is_far = errors > limit
        given_back = self._latest[is_far] * np.sqrt(1 - limit / errors[is_far])[:, None]
        self._gram -= given_back.T @ given_back
        return self._solved()

    def _solved(self) -> Floats:
        return ridge_weights(self._gram, len(self._gram) - 1, 1, self._ridge)[:, 0]
