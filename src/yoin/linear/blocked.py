"""Ridge regression in single precision, cross-validated by blocks of rows: one Gram matrix a block serves every fit."""

from itertools import pairwise

import numpy as np
from scipy.linalg import lapack

from yoin._base import Singles

_ROUNDING = 1e-6  # of the Gram matrix's trace: a smaller ridge would be lost in its sums


def even_blocks(rows: int, count: int) -> list[slice]:
    return [slice(*ends) for ends in pairwise(np.linspace(0, rows, count + 1).astype(int))]


class BlockedRidge:
    """Minimises sum_i row_weight_i (target_i - w' x_i)^2 + ridge |w|^2, where `design` is (features, rows)."""

    def __init__(self, design: Singles, targets: Singles, row_weights: Singles, blocks: list[slice]) -> None:
        self.targets, self._design, self._blocks = targets, design, blocks
        self._grams, self._moments = [], []
        for block in blocks:
            weighted = design[:, block] * np.sqrt(row_weights[block])
            self._grams.append(weighted @ weighted.T)
            self._moments.append(design[:, block] @ (row_weights[block] * targets[block]))
        self._gram, self._moment = np.sum(self._grams, axis=0), np.sum(self._moments, axis=0)
        self._least_ridge = _ROUNDING * float(np.trace(self._gram))

    def weights(self, ridge: float) -> Singles:
        """From all the rows."""
        return self._solved(self._gram.copy(), self._moment, ridge)

    def held_out(self, ridge: float) -> Singles:
        """Each row's prediction, by the fit to all the blocks but its own."""
        predictions = [
            self._solved(self._gram - gram, self._moment - moment, ridge) @ self._design[:, block]
            for block, gram, moment in zip(self._blocks, self._grams, self._moments, strict=True)
        ]
        return np.concatenate(predictions)

    def _solved(self, gram: Singles, moment: Singles, ridge: float) -> Singles:
        """By Cholesky's method, which overwrites `gram`. NaN if rounding defeats it."""
        gram.flat[:: len(gram) + 1] += max(ridge, self._least_ridge)
        _, weights, failed = lapack.sposv(gram.T, moment, lower=True, overwrite_a=True)
        return np.full_like(weights, np.nan) if failed else weights
