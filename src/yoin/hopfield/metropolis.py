"""Metropolis sweeps over an Ising problem, with sixteen reads side by side in vector lanes.

Each spin's local field f = W s + h is kept, and changed only when a neighbour flips. A flip costs 2 s f.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from yoin._base import Floats
from yoin._simd.compiler import inline, kernel
from yoin._simd.lanes import LANES, Lanes, load, multiply_add, sign, store, total
from yoin._simd.vectors import aligned_zeros, sparse_dot

TIE = 1e-12  # a smaller change of energy is rounding
_NOISE_BITS = 12  # the table of noise then fits the fastest cache
_SINGLE_BITS = 22  # float32 adds multiples of 2^-22 exactly, as long as the sums stay under 4


class Problem(NamedTuple):
    """W, without its diagonal and as a CSR matrix, and h. Both are divided by `scale`, so no field passes 1."""

    row_starts: NDArray[np.uint64]
    columns: NDArray[np.uint32]
    couplings: NDArray[Any]  # float32 or float64, as is all that a sweep reads
    bias: NDArray[Any]
    scale: float


def scaled_problem(weights: sparse.csr_array, bias: Floats) -> Problem:
    """In float32 where that is exact, as it is for small whole numbers, since a sweep is bound by cache traffic."""
    rows = np.repeat(np.arange(len(bias)), np.diff(weights.indptr))
    is_link = rows != weights.indices
    rows, couplings = rows[is_link], weights.data[is_link]
    largest_field = (np.bincount(rows, np.abs(couplings), len(bias)) + np.abs(bias)).max()
    scale = float(np.ldexp(1.0, np.frexp(largest_field)[1]))
    couplings, bias = couplings / scale, bias / scale
    steps = np.append(couplings, bias) * 2**_SINGLE_BITS
    dtype = np.float32 if np.array_equal(steps, np.rint(steps)) else np.float64
    row_starts = np.searchsorted(rows, np.arange(len(bias) + 1)).astype(np.uint64)
    columns = weights.indices[is_link].astype(np.uint32)
    return Problem(row_starts, columns, couplings.astype(dtype), bias.astype(dtype), scale)


def noise_table(problem: Problem, rng: np.random.Generator) -> NDArray[np.floating]:
    """Metropolis accepts a rise below T times an exponential number. These are looked up, not computed."""
    size = 2**_NOISE_BITS + LANES
    return rng.permutation(-np.log((np.arange(size) + 0.5) / size)).astype(problem.bias.dtype)


def sweep(
    problem: Problem,
    states: NDArray[np.int8],
    temperatures: Floats,
    noise: NDArray[np.floating],
    seed: NDArray[np.uint64],
    descend: bool,
) -> NDArray[np.floating]:
    """Move `states` (LANES, spins) by a sweep at each temperature, and then with `descend` to local minima.

    Return their local fields, in the same shape.
    """
    spins, fields = (aligned_zeros(states.shape[1], LANES, problem.bias.dtype) for _ in range(2))
    spins[:] = states.T
    _sweep(problem, spins, fields, temperatures, noise, seed, descend)
    states[:] = spins.T
    return fields.T


@inline
def _visit(problem: Problem, spins: Floats, fields: Floats, spin: int, allowance: Lanes) -> bool:
    """Flip the spin in the reads where half the cost is below `allowance`, and return whether there was one."""
    old = load(spins, spin)
    new = sign(load(fields, spin) - allowance * old)
    if total(old * new) == LANES:
        return False
    store(spins, spin, new)
    columns, couplings, change = problem.columns, problem.couplings, new - old
    for entry in range(problem.row_starts[spin], problem.row_starts[spin + 1]):
        neighbour = columns[entry]
        store(fields, neighbour, multiply_add(couplings[entry], change, load(fields, neighbour)))
    return True


@kernel
def _sweep(
    problem: Problem,
    spins: Floats,
    fields: Floats,
    temperatures: Floats,
    noise: NDArray[np.floating],
    seed: NDArray[np.uint64],
    descend: bool,
) -> None:
    for spin in range(len(spins)):
        coupled = sparse_dot(problem.row_starts, problem.columns, problem.couplings, spin, spins)
        store(fields, spin, coupled + problem.bias[spin])
    random = seed[0]
    for temperature in temperatures:
        for spin in range(len(spins)):
            random = random * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)  # Knuth's MMIX generator
            exponential = load(noise[random >> np.uint64(64 - _NOISE_BITS) :], 0)
            _visit(problem, spins, fields, spin, temperature / 2 * exponential)
    seed[0] = random
    is_moving = descend
    while is_moving:
        is_moving = False
        for spin in range(len(spins)):
            is_moving |= _visit(problem, spins, fields, spin, -TIE)
