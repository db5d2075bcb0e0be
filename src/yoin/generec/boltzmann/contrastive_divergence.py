"""Centred persistent contrastive divergence, in float32. Rows are padded to a multiple of LANES."""

from typing import NamedTuple

from yoin._base import Floats
from yoin._simd.compiler import inline, kernel
from yoin._simd.lanes import LANES, absolute, broadcast, load, store, total, where_less
from yoin._simd.products import add_product, set_product
from yoin._simd.vectors import add_scaled, dot
from yoin._simd.views import matrix
from yoin.generec import Array
from yoin.generec.activations import logistic
from yoin.generec.boltzmann.gibbs import CENTRE_RATE, follow_mixing


class RestrictedMachine(NamedTuple):
    weights: Array  # (hidden, padded visible)
    transposed: Array  # the same, as (visible, padded hidden)
    visible_bias: Array
    hidden_bias: Array
    visible_centre: Array  # the data's mean
    hidden_centre: Array  # it follows the hidden units' mean
    chains: Array  # the hidden states of the persistent chains
    last_visible: Array  # their visible states
    mixing: Floats


@inline
def _respond(out: Array, senders: Array, rows: int, weights: Array, bias: Array) -> None:
    """The probabilities that a layer's units are on."""
    width, runs = out.shape[1], out.shape[1] // LANES
    set_product(matrix(out, 0, rows, width, width), senders, weights)
    for row in range(rows):
        for run in range(runs):
            store(out, row * runs + run, logistic(load(out, row * runs + run) + load(bias, run)))


@inline
def _sample(out: Array, chances: Array, draws: Array, start: int) -> None:
    for run in range(out.size // LANES):
        store(out, run, where_less(load(draws, start + run), load(chances, run), 1, 0))


@inline
def _centre(rows: Array, centre: Array, shares: Array, mean: Array, is_weighted: bool) -> None:
    """Take the centre off each row, and put their sum with these shares in `mean`."""
    runs = len(centre) // LANES
    for run in range(runs):
        sums = broadcast(rows.dtype.type(0))
        for row in range(len(shares)):
            centred = load(rows, row * runs + run) - load(centre, run)
            sums += shares[row] * centred
            store(rows, row * runs + run, shares[row] * centred if is_weighted else centred)
        store(mean, run, sums)


@kernel
def learn_batches(
    machine: RestrictedMachine,
    data: Array,
    size: int,
    rates: Floats,
    draws: Array,
    visible: Array,
    hidden: Array,
    sums: Array,
) -> None:
    """One step for each rate, on the next `size` rows of `data`.

    `draws` has a row of uniform numbers for each step. `visible` and `hidden` are scratch with a row for each chain
    and then one for each row of a batch, and `sums` is scratch of three rows that are as long as any of those.
    """
    chains, visible_runs, hidden_runs = len(machine.chains), visible.shape[1] // LANES, hidden.shape[1] // LANES
    visible_change, hidden_change, shares = sums[0, : visible.shape[1]], sums[1, : hidden.shape[1]], sums[2]
    independent_flips = 0.0
    for mean in machine.visible_centre:
        independent_flips += 2 * mean * (1 - mean)
    for step in range(len(rates)):
        rows = min(size, len(data) - step * size)

        # The minus phase: one step of Gibbs sampling for the chains. The plus phase: the data.
        _respond(visible, machine.chains, chains, machine.weights, machine.visible_bias)
        _sample(visible[:chains], visible, draws[step], 0)
        flips = broadcast(0.0)
        for run in range(chains * visible_runs):
            flips += absolute(load(visible, run) - load(machine.last_visible, run))
            store(machine.last_visible, run, load(visible, run))
        rate = rates[step] * follow_mixing(machine.mixing, total(flips) / chains, independent_flips)
        for run in range(rows * visible_runs):
            store(visible, chains * visible_runs + run, load(data, step * size * visible_runs + run))
        _respond(hidden, visible, chains + rows, machine.transposed, machine.hidden_bias)
        _sample(machine.chains, hidden, draws[step], chains * visible_runs)

        for run in range(hidden_runs):
            centre, average = load(machine.hidden_centre, run), broadcast(hidden.dtype.type(0))
            for row in range(chains, chains + rows):
                average += load(hidden, row * hidden_runs + run) * (1 / rows)
            store(machine.hidden_centre, run, centre + CENTRE_RATE * (average - centre))

        # dW = <(v - mu)(h - lambda)> over the data, less the same over the chains.
        for row in range(chains + rows):
            shares[row] = rate * (-1 / chains if row < chains else 1 / rows)
        _centre(visible, machine.visible_centre, shares[: chains + rows], visible_change, False)
        _centre(hidden, machine.hidden_centre, shares[: chains + rows], hidden_change, True)
        add_product(machine.weights, hidden.T, visible[: chains + rows])
        add_product(machine.transposed, visible.T, hidden[: chains + rows])

        # The biases follow their units' means, less what dW already does at the centres.
        add_scaled(machine.visible_bias, 1.0, visible_change)
        add_scaled(machine.hidden_bias, 1.0, hidden_change)
        for row in range(chains + rows):
            add_scaled(machine.visible_bias, -dot(hidden[row], machine.hidden_centre), visible[row])
            add_scaled(machine.hidden_bias, -dot(visible[row], machine.visible_centre), hidden[row])
