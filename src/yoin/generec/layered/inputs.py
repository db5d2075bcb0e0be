"""Raw rows, dense or sparse, as a network's standardised input. No second copy of all the rows is ever made."""

from typing import Protocol, TypeAlias

import numpy as np
from scipy import sparse

from yoin._base import Ints
from yoin._base.checks import finite
from yoin._simd.products import multiply
from yoin.errors import InputError
from yoin.generec import Array
from yoin.generec.layered.contrast import standardise

Matrix: TypeAlias = Array | sparse.csr_array


def finite_matrix(X: Array | sparse.csr_array | sparse.csr_matrix) -> Matrix:
    """X, checked for NaN and infinity. If it is sparse, each of its places is given at most once."""
    if isinstance(X, np.ndarray):
        return finite("X", X)
    rows = sparse.csr_array(X, copy=not X.has_canonical_format)
    rows.sum_duplicates()
    if not (is_finite := np.isfinite(rows.data)).all():
        row = np.searchsorted(rows.indptr, is_finite.argmin(), side="right") - 1
        raise InputError(f"X has NaN or infinity at row {row}: fill it in or leave that part out.")
    return rows


class Minibatch(Protocol):
    """Some standardised rows Z, and the two products that a network takes of them."""

    def __len__(self) -> int: ...

    def times(self, weights: Array, out: Array) -> None:
        """out = Z weights"""

    def transposed_times(self, signal: Array, out: Array) -> None:
        """out = Z' signal"""


class StandardisedInputs:
    def __init__(self, X: Matrix, centre: Array, scale: Array) -> None:
        """`centre` and `scale` are in the type that the network works in."""
        self.X, self.centre, self.scale = X, centre, scale
        self.is_sparse = sparse.issparse(X)

    def __len__(self) -> int:
        return self.X.shape[0]

    def batch(self, rows: Ints) -> Minibatch:
        if self.is_sparse:
            return _SparseMinibatch(self.X[rows], self.centre, self.scale)
        return DenseMinibatch(self.dense(rows))

    def dense(self, rows: Ints) -> Array:
        values = np.empty((len(rows), len(self.centre)), self.centre.dtype)
        if isinstance(self.X, np.ndarray):
            standardise(self.X, rows, self.centre, self.scale, values)
        else:
            standardise(self.X[rows].toarray(), np.arange(len(rows)), self.centre, self.scale, values)
        return values


class DenseMinibatch:
    def __init__(self, values: Array) -> None:
        self.values = values

    def __len__(self) -> int:
        return len(self.values)

    def times(self, weights: Array, out: Array) -> None:
        multiply(out, self.values, weights)

    def transposed_times(self, signal: Array, out: Array) -> None:
        multiply(out, self.values.T, signal)


class _SparseMinibatch:
    """Z is a sparse matrix less one offset in every row, and is never formed."""

    def __init__(self, rows: sparse.csr_array, centre: Array, scale: Array) -> None:
        values = (rows.data / scale[rows.indices]).astype(scale.dtype)
        self.scaled = sparse.csr_array((values, rows.indices, rows.indptr), rows.shape)
        self.offset = centre / scale

    def __len__(self) -> int:
        return self.scaled.shape[0]

    def times(self, weights: Array, out: Array) -> None:
        np.subtract(self.scaled @ weights, np.einsum("f,fu->u", self.offset, weights), out=out)

    def transposed_times(self, signal: Array, out: Array) -> None:
        multiply(out, self.offset[:, None], -signal.sum(axis=0, keepdims=True))
        out += self.scaled.T @ signal
