"""Each column's mean and standard deviation: of dense or sparse rows, with weights, and piece by piece."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from yoin._base import Floats
from yoin.generec import Array

_VALUES_AT_ONCE = 2**16  # temporaries of this size stay in the cache


class Moments(NamedTuple):
    weight: float  # of all the rows
    mean: Floats
    deviation: Floats

    @classmethod
    def neutral(cls, columns: int) -> "Moments":
        """Those that leave data as it is, also once merged."""
        return cls(1.0, np.zeros(columns), np.zeros(columns))

    @property
    def scale(self) -> Floats:
        """The deviation, or a constant column's own size."""
        size = np.abs(self.mean)
        return np.where(self.deviation > 1e-13 * size, self.deviation, np.where(size > 0, size, 1.0))

    def merged(self, other: "Moments") -> "Moments":
        """The pooled variance is the parts' mean variance, plus the variance of their means."""
        share, gap = other.weight / (self.weight + other.weight), other.mean - self.mean
        within = np.hypot(np.sqrt(1 - share) * self.deviation, np.sqrt(share) * other.deviation)
        deviation = np.hypot(within, np.sqrt(share * (1 - share)) * gap)
        return Moments(self.weight + other.weight, self.mean + share * gap, deviation)


def moments_of(X: Array | sparse.csr_array, row_weights: Floats) -> Moments:
    """Columns are divided by their size before they are squared, so any magnitude will do."""
    shares = row_weights / row_weights.sum()
    size, mean, variance = _dense(X, shares) if isinstance(X, np.ndarray) else _sparse(X, shares)
    return Moments(float(row_weights.sum()), size * mean, size * np.sqrt(np.maximum(variance, 0)))


def _dense(X: Array, shares: Floats) -> tuple[Floats, Floats, Floats]:
    size = np.maximum(-X.min(axis=0), X.max(axis=0), dtype=np.float64)
    size[size == 0] = 1
    # Sums are taken about one of the rows, so that an offset cannot swamp them.
    origin, first, second = X[shares.argmax()] / size, np.zeros(len(size)), np.zeros(len(size))
    step = max(1, _VALUES_AT_ONCE // len(size))
    for start in range(0, len(X), step):
        block = np.divide(X[start : start + step], size, order="C")
        block -= origin
        first += shares[start : start + step] @ block
        block *= block
        second += shares[start : start + step] @ block
    return size, origin + first, second - first**2


def _sparse(X: sparse.csr_array, shares: Floats) -> tuple[Floats, Floats, Floats]:
    def by_column(terms: Floats) -> Floats:
        return np.bincount(X.indices, terms, minlength=X.shape[1]).astype(np.float64)

    size = abs(X).max(axis=0).toarray().ravel().astype(np.float64)
    size[size == 0] = 1
    values, weights = X.data / size[X.indices], np.repeat(shares, np.diff(X.indptr))
    mean = by_column(weights * values)
    is_full = by_column(np.ones(X.nnz)) == X.shape[0]
    absent = np.where(is_full, 0, 1 - by_column(weights))
    return size, mean, by_column(weights * (values - mean[X.indices]) ** 2) + absent * mean**2
