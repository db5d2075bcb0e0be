"""The spectral radius of a sparse matrix."""

from typing import Any

import numpy as np
from scipy.sparse.csgraph import connected_components
from scipy.sparse.linalg import LinearOperator, eigs

from yoin._base import Floats
from yoin._base.threads import serial_blas

_DENSE_LIMIT = 150  # units up to which dense matrices are the quicker way
_POWER = 24  # of the matrix that ARPACK sees: it parts eigenvalues whose moduli differ by a few percent
_SQUARED, _APPLIED = 64, 16  # subspace iteration applies this power so many times
_SUBSPACE, _CONVERGED = 6, 1e-13  # room for three complex pairs, and a residual near rounding


@serial_blas()
def random_matrix_radius(weights: Any) -> float:
    """The spectral radius of a random matrix. For a small one, subspace iteration is several times as quick."""
    units = weights.shape[0]
    if not _SUBSPACE < units <= _DENSE_LIMIT or weights.nnz < 3 * units:
        return spectral_radius(weights)
    dense = weights.toarray()
    power, vectors = np.linalg.matrix_power(dense / _rough_radius(weights), _SQUARED), dense[:_SUBSPACE].T
    for _ in range(_APPLIED):
        vectors = power @ vectors
    basis = np.linalg.qr(vectors)[0]
    image = dense @ basis
    values, vectors = np.linalg.eig(basis.T @ image)
    largest = np.abs(values).argmax()
    residual = np.linalg.norm((image - values[largest] * basis) @ vectors[:, largest])
    return float(abs(values[largest])) if residual < _CONVERGED * abs(values[largest]) else spectral_radius(weights)


@serial_blas()
def spectral_radius(weights: Any) -> float:
    """The largest modulus among a sparse matrix's eigenvalues."""
    # The spectrum is that of the strongly connected parts; the chains between them only trouble ARPACK.
    _, labels = connected_components(weights, connection="strong")
    sizes = np.bincount(labels)
    radii = [np.abs(weights.diagonal()[sizes[labels] == 1]).max(initial=0.0)]
    for label in np.flatnonzero(sizes > 1):
        members = np.flatnonzero(labels == label)
        radii.append(_connected_radius(weights[members][:, members]))
    return float(max(radii))


def _connected_radius(weights: Any) -> float:
    units = weights.shape[0]
    if weights.nnz == units:  # a ring: every eigenvalue has the same modulus
        return float(np.exp(np.log(np.abs(weights.data)).mean()))
    if units <= _DENSE_LIMIT:
        return float(np.abs(np.linalg.eigvals(weights.toarray())).max())

    # A random matrix's eigenvalues crowd the rim of a disc, where ARPACK can settle on the wrong
    # one. Those of a high power are far apart.
    rough_radius = _rough_radius(weights)
    scaled = weights / rough_radius

    def apply_power(vector: Floats) -> Floats:
        for _ in range(_POWER):
            vector = scaled @ vector
        return vector

    power = LinearOperator(weights.shape, apply_power, dtype=float)
    start = np.random.default_rng(0).standard_normal(units)
    largest = eigs(power, k=6, ncv=40, v0=start, tol=1e-10, return_eigenvectors=False)
    return float(rough_radius * np.abs(largest).max() ** (1 / _POWER))


def _rough_radius(weights: Any) -> float:
    """By the circular law."""
    return float(np.sqrt(np.sum(weights.data**2) / weights.shape[0]))
