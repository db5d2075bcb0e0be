"""Sums over the states of a Boltzmann machine: exact by enumeration, or by annealed importance sampling."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.special import expit, logsumexp

from yoin._base import Bools, Floats, Ints
from yoin._base.threads import map_on_threads
from yoin._simd.lanes import LANES
from yoin.generec import Array
from yoin.generec.boltzmann.gibbs import SparseMachine, anneal_each, empty_histories
from yoin.generec.training import WORK_AT_ONCE, pieces

_VALUES_AT_ONCE = 2**16  # temporaries of this size stay in the cache
_DRAWS_AT_ONCE = 2**20  # uniform numbers: 4 MB


class Energy(NamedTuple):
    """A state s of 0s and 1s has the probability exp(s W s / 2 + b s) / Z. The visible units come first."""

    weights: sparse.csr_array
    biases: Floats
    base: Floats  # the biases of independent units that resemble the machine, for annealing to start from

    def compiled(self) -> SparseMachine:
        starts, columns = self.weights.indptr.astype(np.uint64), self.weights.indices.astype(np.uint32)
        return SparseMachine(starts, columns, *(np.array(part, np.float32) for part in (self.weights.data, *self[1:])))


def softplus(x: Floats) -> Floats:
    """log(1 + exp(x)), without overflow."""
    return np.maximum(x, 0) + np.log1p(np.exp(-np.abs(x)))


class Enumeration:
    """Units that have no connection among themselves are summed in closed form, and the others' states are listed."""

    def __init__(self, weights: sparse.csr_array) -> None:
        is_summed, is_barred = np.zeros((2, weights.shape[0]), bool)
        for unit in np.argsort(np.diff(weights.indptr), kind="stable"):  # those with the fewest neighbours first
            if not is_barred[unit]:
                is_summed[unit] = True
                is_barred[weights.indices[weights.indptr[unit] : weights.indptr[unit + 1]]] = True
        self.weights, self.listed, self.summed = weights, np.flatnonzero(~is_summed), np.flatnonzero(is_summed)

    @property
    def work(self) -> int:
        """The terms in one sum."""
        return 2 ** len(self.listed) * self.weights.shape[0]

    def log_sums(self, biases: Floats) -> Floats:
        """log Z for each row of biases."""
        totals = np.full(len(biases), -np.inf)
        for part, terms in self._log_terms(biases):
            totals[part] = np.logaddexp(totals[part], logsumexp(terms, axis=1))
        return totals

    def sample(self, biases: Floats, count: int, rng: np.random.Generator) -> Floats:
        terms = np.concatenate([terms[0] for _, terms in self._log_terms(biases[None])])
        states = np.empty((count, len(biases)))
        states[:, self.listed] = self._states(rng.choice(len(terms), count, p=np.exp(terms - logsumexp(terms))))
        chances = expit(biases[self.summed] + states[:, self.listed] @ self._block(self.summed))
        states[:, self.summed] = rng.random(chances.shape) < chances
        return states

    def _states(self, numbers: Ints) -> Floats:
        return (numbers[:, None] >> np.arange(len(self.listed)) & 1).astype(np.float64)

    def _block(self, receivers: Ints) -> Floats:
        return self.weights[self.listed][:, receivers].toarray()

    def _log_terms(self, biases: Floats) -> Iterator[tuple[slice, Floats]]:
        """Some rows, and the unnormalised log-probability of some listed states under each.

        For listed states s, that is s W s / 2 + b s + the sum of softplus(b_j + W_j s) over the summed units j.
        """
        among, across, width = self._block(self.listed), self._block(self.summed), len(self.summed) + 1
        own, others = biases[:, self.listed], biases[:, None, self.summed]
        for numbers in pieces(2 ** len(self.listed), _VALUES_AT_ONCE / width):
            states = self._states(np.arange(numbers.start, numbers.stop))
            pairs, net_input = (states @ among * states).sum(axis=1) / 2, states @ across
            for part in pieces(len(biases), _VALUES_AT_ONCE / (width * len(states))):
                yield part, pairs + own[part] @ states.T + softplus(others[part] + net_input).sum(axis=2)


class Chains(NamedTuple):
    """Sets of LANES annealed chains."""

    states: Array  # (sets, units, LANES), at the end
    means: Array  # the same shape: over the sweeps at full strength
    log_weights: Floats  # (sets, LANES): each is the log of an unbiased estimate of the sum over the free units

    def log_sums(self) -> Floats:
        return logsumexp(self.log_weights, axis=1) - np.log(LANES)

    def expected(self) -> Floats:
        """Each unit's mean in each set."""
        shares = np.exp(self.log_weights - logsumexp(self.log_weights, axis=1, keepdims=True))
        return np.einsum("sul,sl->su", self.means, shares).clip(0, 1)


def annealed(machine: SparseMachine, given: Floats, steps: int, held: int, rng: np.random.Generator) -> Chains:
    """A set of chains for each row of `given`, whose NaNs are the free units. All the sets take the same draws.

    They go from the base to the machine in `steps` sweeps (Neal, 2001), and then stay there for `held` more.
    """
    is_free: Bools = np.isnan(given)
    sets, units = given.shape
    first = rng.random((units, LANES)) < expit(machine.base)[:, None]
    states = np.where(is_free[..., None], first, given[..., None]).astype(np.float32, order="C")
    log_weights = np.repeat((is_free * softplus(machine.base.astype(np.float64))).sum(axis=1)[:, None], LANES, axis=1)
    means, work = np.zeros_like(states), LANES * (len(machine.weights) + 20 * units)
    in_turn = np.arange(units, dtype=np.int64)[None]

    def run(betas: Floats, is_counted: bool) -> None:
        draws = rng.random((1, len(betas) - 1, units, LANES), np.float32)

        def task(part: slice) -> None:
            histories = empty_histories(part.stop - part.start, draws.shape[1] if is_counted else 0, units)
            anneal_each(machine, is_free[part], betas, in_turn, draws, states[part], log_weights[part], histories)
            means[part] += histories.sum(axis=1) / max(held, 1)

        map_on_threads(task, list(pieces(sets, WORK_AT_ONCE / 4 / (work * len(betas)))))

    at_once = min(_DRAWS_AT_ONCE / (units * LANES), WORK_AT_ONCE / work)
    for part in pieces(steps, at_once):
        run(np.arange(part.start, part.stop + 1) / steps, is_counted=False)
    for part in pieces(held, at_once):
        run(np.ones(part.stop - part.start + 1), is_counted=True)
    return Chains(states, means, log_weights)
