"""Gibbs sampling of binary units with any symmetric connections, in LANES chains at once."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from yoin._base import Bools, Floats, Ints
from yoin._simd.compiler import kernel
from yoin._simd.lanes import LANES, broadcast, load, store, where_less
from yoin._simd.vectors import sparse_dot
from yoin.generec import Array
from yoin.generec.activations import logistic

CENTRE_RATE = 0.05  # hidden centres follow the mean of about 20 batches: slow beside their noise, fast beside learning


class SparseMachine(NamedTuple):
    """In float32. The weights are a CSR matrix with unsigned indices."""

    row_starts: NDArray[Any]
    columns: NDArray[Any]
    weights: Array
    biases: Array
    base: Array  # the biases of the independent units that annealing starts from


@kernel
def anneal(
    machine: SparseMachine,
    is_free: Bools,
    betas: Floats,
    probes: Ints,
    draws: Array,
    state: Array,
    log_weights: Floats,
    history: Array,
) -> None:
    """One sweep of the free units at each of `betas` but the first, which is where the chains now are.

    At beta, a state's log-probability is (1 - beta) times the base's plus beta times the machine's. Before each sweep
    `log_weights` gains the step in beta times the difference of those two, as annealed importance sampling needs.
    `probes` has the order of the units for each sweep, or one for all. `state` is (units, LANES), and `draws` has one
    such array of uniform numbers for each sweep. `history` receives the states after as many of the last sweeps as it
    has room for.
    """
    starts, columns, weights, units = machine.row_starts, machine.columns, machine.weights, len(state)
    gap = broadcast(0.0)  # the machine's log-probability less the base's, both unnormalised
    for unit in range(units):
        own = machine.biases[unit] - (machine.base[unit] if is_free[unit] else 0.0)
        gap += load(state, unit) * (own + 0.5 * sparse_dot(starts, columns, weights, unit, state))
    for sweep in range(len(betas) - 1):
        beta = betas[sweep + 1]
        store(log_weights, 0, load(log_weights, 0) + (beta - betas[sweep]) * gap)
        for place, unit in enumerate(probes[sweep % len(probes)]):
            if is_free[unit]:
                excess = sparse_dot(starts, columns, weights, unit, state) + (machine.biases[unit] - machine.base[unit])
                chance = logistic(machine.base[unit] + beta * excess)
                is_on = where_less(load(draws, sweep * units + place), chance, 1, 0)
                gap += (is_on - load(state, unit)) * excess
                store(state, unit, is_on)
        kept = sweep - (len(betas) - 1 - len(history))
        if kept >= 0:
            for unit in range(units):
                store(history, kept * units + unit, load(state, unit))


@kernel
def anneal_each(
    machine: SparseMachine,
    is_free: Bools,
    betas: Floats,
    probes: Ints,
    draws: Array,
    states: Array,
    log_weights: Floats,
    histories: Array,
) -> None:
    """`anneal` for each of several sets of chains. `is_free` and `draws` have a row for each, or one for all."""
    for index in range(len(states)):
        own_free, own_draws = is_free[index % len(is_free)], draws[index % len(draws)]
        anneal(machine, own_free, betas, probes, own_draws, states[index], log_weights[index], histories[index])


@kernel
def follow_mixing(mixing: Floats, flips: float, independent_flips: float) -> float:
    """Return the share of the learning rate that persistent chains can keep up with.

    `mixing[0]` follows the visible units that flip in a sweep, as a share of those that differ between two rows of
    independent units. Chains that hardly move would otherwise drive the weights of their own modes without bound.
    """
    mixing[0] += 0.05 * ((flips + 1e-3) / (independent_flips + 1e-3) - mixing[0])
    return min(1.0, 2 * mixing[0])


def empty_histories(sets: int, sweeps: int, units: int) -> Array:
    return np.empty((sets, sweeps, units, LANES), np.float32)
