"""Ridge regressions from a Gram matrix, by Cholesky's method: quick, for a ridge that is well above rounding."""

import numpy as np
from scipy.linalg import lapack

from yoin._base import Floats, Ints

_AT_ONCE = 512  # rows, whose weighted copy stays in the cache


def ridge_weights(gram: Floats, features: int, outputs: int, ridge: float) -> Floats:
    """(features, outputs): the regression of the last columns on the first ones. NaN if rounding defeats it."""
    penalised = gram[:features, :features] + ridge * np.eye(features)
    _, weights, failed = lapack.dposv(penalised, gram[:features, -outputs:])
    return np.full_like(weights, np.nan) if failed else weights


class ColumnBlocks:
    """A table that is kept as blocks of columns, since joining those would take as long as the regression."""

    def __init__(self, blocks: list[Floats]) -> None:
        self.blocks = blocks

    def __getitem__(self, rows: slice | Ints) -> "ColumnBlocks":
        return ColumnBlocks([block[rows] for block in self.blocks])

    def __matmul__(self, weights: Floats) -> Floats:
        parts = np.split(weights, np.cumsum([block.shape[1] for block in self.blocks[:-1]]))
        return np.sum([block @ part for block, part in zip(self.blocks, parts, strict=True)], axis=0)

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.blocks[0]), sum(block.shape[1] for block in self.blocks)


class DiscountedRidge:
    """Of one target, from rows that come in order of time. A row's weight falls by `decay` with each later one."""

    def __init__(self, features: int, ridge: float, decay: float) -> None:
        self._ridge, self._decay, self._gram = ridge, decay, np.zeros((features + 1, features + 1))

    def add(self, features: ColumnBlocks, targets: Floats, row_weights: Floats) -> Floats:
        """Take in the next rows, and return the weights."""
        self._features, self._targets = features, targets
        self._row_weights = row_weights * self._decay ** np.arange(len(targets) - 1, -1, -1)
        self._gram *= self._decay ** len(targets)
        self._gram += self._gram_of(np.arange(len(targets)), self._row_weights)
        return self._solved()

    def reweight(self, weights: Floats, limit: float) -> Floats:
        """Huber's rule, once: each of the latest rows whose error e is over `limit` keeps limit / e of its weight."""
        errors = np.abs(self._targets - self._features @ weights)
        far = np.flatnonzero(errors > limit)
        self._gram -= self._gram_of(far, self._row_weights[far] * (1 - limit / errors[far]))
        return self._solved()

    def _gram_of(self, rows: Ints, row_weights: Floats) -> Floats:
        """Of those among the latest rows, with the target as the last column."""
        gram = np.zeros_like(self._gram)
        for first in range(0, len(rows), _AT_ONCE):
            some = rows[first : first + _AT_ONCE]
            table = np.column_stack([*self._features[some].blocks, self._targets[some]])
            table *= np.sqrt(row_weights[first : first + _AT_ONCE, None])
            gram += table.T @ table
        return gram

    def _solved(self) -> Floats:
        return ridge_weights(self._gram, len(self._gram) - 1, 1, self._ridge)[:, 0]
