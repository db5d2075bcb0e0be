"""Ridge regression on every product of two sets of features, without ever forming those products.

    output[i, j] = features[i, j]' W' gates[i]

`gates` is (groups, gates) and `features` is (groups, rows, features), so W is (gates, features).
"""

from typing import Any, NamedTuple

import numpy as np
from scipy.sparse.linalg import cg

from yoin._base import Floats

_BLOCK = 16
_TOLERANCE = 1e-7  # the products' own rounding


def transposed(gates: Floats, features: Floats, values: Floats) -> Floats:
    """(gates, features): the sum of each row's products times its value."""
    return (gates.T @ (values[:, None] @ features)[:, 0]).astype(np.float64)


class BilinearSums(NamedTuple):
    """For a small W: the normal equations, which add across any number of parts."""

    gram: Floats  # (pairs of gates, pairs of features), each pair once
    moments: Floats  # (gates, features)

    def plus(self, other: "BilinearSums") -> "BilinearSums":
        return BilinearSums(np.add(self.gram, other.gram, dtype=np.float64), self.moments + other.moments)

    def solve(self, ridge: float) -> Floats:
        """By conjugate gradients: under a strong ridge a few dozen steps do, which is quicker than a factorisation."""
        gates, features = (_pair_numbers(size) for size in self.moments.shape)
        entries = self.gram.astype(np.float64)[gates[:, None, :, None], features[None, :, None, :]]
        gram = entries.reshape(self.moments.size, -1)
        gram[np.diag_indices(len(gram))] += ridge
        return cg(gram, self.moments.ravel(), rtol=_TOLERANCE)[0].reshape(self.moments.shape)


def bilinear_sums(gates: Floats, features: Floats, targets: Floats, row_weights: Floats) -> BilinearSums:
    """The products are summed in single precision."""
    (first, second), (left, right) = np.triu_indices(gates.shape[1]), np.triu_indices(features.shape[2])
    rooted = np.multiply(features, np.sqrt(row_weights)[..., None], dtype=np.float32)
    upper = left * features.shape[2] + right  # the upper triangle's places in a flattened Gram matrix
    pairs = np.empty((len(gates), len(left)), dtype=np.float32)
    for block in (slice(start, start + _BLOCK) for start in range(0, len(gates), _BLOCK)):
        own_grams = np.ascontiguousarray(rooted[block].mT) @ rooted[block]
        np.take(own_grams.reshape(len(own_grams), -1), upper, axis=1, out=pairs[block], mode="clip")
    gram: Any = (gates[:, first] * gates[:, second]).astype(np.float32).T @ pairs
    return BilinearSums(gram, transposed(gates, features, (row_weights * targets).astype(features.dtype)))


def _pair_numbers(size: int) -> np.ndarray:
    numbers = np.zeros((size, size), dtype=np.int64)
    numbers[np.triu_indices(size)] = np.arange(size * (size + 1) // 2)
    return np.maximum(numbers, numbers.T)
