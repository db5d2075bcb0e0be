"""Recurrent weights in each topology, as CSR matrices with a spectral radius of 1."""

from collections.abc import Callable
from typing import Any, Literal

import numpy as np
from scipy import sparse

from yoin._base import Ints
from yoin._base.threads import interruptible
from yoin.reservoir.layers.spectrum import random_matrix_radius

Topology = Literal["random", "ring", "delay_line", "orthogonal", "small_world"]

_REWIRED = 0.1  # the share of a small world's connections that are shortcuts
_FEW = 32  # connections up to which all rows are drawn at once


def random_weights(units: int, connections: int, rng: np.random.Generator) -> Any:
    """Gaussian entries, at `connections` random places in each row."""
    return _gaussian(_distinct_columns(units, connections, rng), rng)


def ring(units: int, connections: int, rng: np.random.Generator) -> Any:
    """Each unit is driven by the one before it, and the first by the last."""
    return sparse.csr_array((np.ones(units), np.roll(np.arange(units), 1), np.arange(units + 1)), shape=(units, units))


def delay_line(units: int, connections: int, rng: np.random.Generator) -> Any:
    """A ring that is cut open. All its eigenvalues are 0, so it is its weights that are 1."""
    return sparse.eye_array(units, k=-1, format="csr")


def orthogonal(units: int, connections: int, rng: np.random.Generator) -> Any:
    """A dense matrix, uniform over the orthogonal group."""
    basis, factor = interruptible(np.linalg.qr, rng.standard_normal((units, units)))
    return sparse.csr_array(basis * np.sign(factor.diagonal()))


def small_world(units: int, connections: int, rng: np.random.Generator) -> Any:
    """Watts and Strogatz's graph: each unit is linked to its nearest neighbours on a ring, but for a few shortcuts."""
    ranks = np.arange(connections)
    offsets = np.where(ranks % 2, -1, 1) * (ranks // 2 + 1)
    columns = (np.arange(units)[:, None] + offsets) % units
    shortcuts = rng.random(columns.shape) < _REWIRED
    columns[shortcuts] = rng.integers(units, size=np.count_nonzero(shortcuts))
    return _gaussian(columns, rng)


TOPOLOGIES: dict[str, Callable[[int, int, np.random.Generator], Any]] = {
    "random": random_weights,
    "ring": ring,
    "delay_line": delay_line,
    "orthogonal": orthogonal,
    "small_world": small_world,
}


def _gaussian(columns: Ints, rng: np.random.Generator) -> Any:
    units, connections = columns.shape
    entries = rng.standard_normal(columns.size), np.sort(columns).ravel(), np.arange(units + 1) * connections
    weights = sparse.csr_array(entries, shape=(units, units))
    weights.sum_duplicates()
    weights.data /= random_matrix_radius(weights)
    return weights


def _distinct_columns(units: int, connections: int, rng: np.random.Generator) -> Ints:
    """`rng.choice(units, connections, replace=False)` for each row, in any order."""
    if connections > _FEW:
        return np.array([rng.choice(units, connections, replace=False) for _ in range(units)])
    # Floyd's sampling. The draws with which `choice` then shuffles are made too, so a seed gives the same sets.
    highest = np.arange(units - connections, units)
    limits = np.concatenate([highest, np.arange(connections - 1, 0, -1)])
    columns = rng.integers(0, limits, (units, len(limits)), endpoint=True)[:, :connections]
    for place in range(1, connections):
        columns[(columns[:, :place] == columns[:, [place]]).any(axis=1), place] = highest[place]
    return columns
