"""The learning cycle of a Boltzmann machine with any connections, by either procedure."""

import math
from abc import ABC, abstractmethod

import numpy as np
from scipy import sparse

from yoin._base import Bools, Floats, Ints
from yoin._simd.lanes import LANES
from yoin.generec import Array
from yoin.generec.boltzmann.base import first_weights, independent_biases
from yoin.generec.boltzmann.gibbs import CENTRE_RATE, anneal_each, empty_histories, follow_mixing
from yoin.generec.boltzmann.partition import Energy

# The paper cools through 20, 15, 12 and 10, and counts at 10. Here that last temperature is 1.
_COOLING, _COUNTED = 10 / np.repeat([20, 15, 12, 10], [2, 2, 2, 4]), 10
_BRIEF_COOLING, _BRIEFLY_COUNTED = np.array([0.5, 1, 1]), 2  # the two counted sweeps also show how well chains mix


class LearningCycles(ABC):
    """Weights and biases start at 0, and `learn` changes them in place."""

    def __init__(self, connections: Bools, mean: Floats, rng: np.random.Generator) -> None:
        self.connections, self.visible, self.rng = connections, len(mean), rng
        self.weights, self.biases = np.zeros(connections.shape), np.zeros(len(connections))
        self.machine = Energy(sparse.csr_array(connections), self.biases, np.zeros(len(connections))).compiled()

    @abstractmethod
    def learn(self, rows: Floats, rate: float) -> None: ...

    @abstractmethod
    def _probes(self, free: Ints, sweeps: int) -> Ints:
        """The order in which the free units are updated."""

    def _random_states(self, runs: int) -> Array:
        shape = math.ceil(runs / LANES), len(self.biases), LANES
        return (self.rng.random(shape) < 0.5).astype(np.float32)

    def _plus_phase(self, rows: Floats, cooling: Floats, counted: int) -> Array:
        states = self._random_states(len(rows))
        runs = np.arange(len(rows))
        states[runs // LANES, : self.visible, runs % LANES] = self.rng.random(rows.shape) < rows
        return self._run(states, len(rows), np.arange(len(self.biases)) >= self.visible, cooling, counted)

    def _run(self, states: Array, runs: int, is_free: Bools, cooling: Floats, counted: int) -> Array:
        """Return the counted states of the first `runs` chains, as rows."""
        sets, units, _ = states.shape
        self.machine.weights[:], self.machine.biases[:] = self.weights[self.connections], self.biases
        betas, histories = np.concatenate([[0], cooling, np.ones(counted)]), empty_histories(sets, counted, units)
        draws = self.rng.random((sets, len(betas) - 1, units, LANES), np.float32)
        probes = self._probes(np.flatnonzero(is_free), len(betas) - 1)
        anneal_each(self.machine, is_free[None], betas, probes, draws, states, np.zeros((sets, LANES)), histories)
        return histories.transpose(0, 3, 1, 2).reshape(-1, units)[: runs * counted]


class AnnealedCycles(LearningCycles):
    """Ackley, Hinton and Sejnowski's: both phases are annealed from random states, and steps have a fixed size."""

    def learn(self, rows: Floats, rate: float) -> None:
        """dW = rate sign(<s s'>+ - <s s'>-)."""
        plus = self._plus_phase(rows, _COOLING, _COUNTED)
        minus = self._run(
            self._random_states(len(rows)), len(rows), np.ones(len(self.biases), bool), _COOLING, _COUNTED
        )
        self.weights += rate * np.sign(plus.T @ plus - minus.T @ minus) * self.connections
        self.biases += rate * np.sign(plus.sum(axis=0) - minus.sum(axis=0))

    def _probes(self, free: Ints, sweeps: int) -> Ints:
        return self.rng.choice(free, (sweeps, len(free)))


class PersistentCycles(LearningCycles):
    """The minus phase's chains are never restarted, and steps follow the centred gradient."""

    def __init__(self, connections: Bools, mean: Floats, rng: np.random.Generator, chains: int) -> None:
        super().__init__(connections, mean, rng)
        self.weights[len(mean) :, : len(mean)] = first_weights(len(connections) - len(mean), len(mean), rng)
        self.weights[:] = (self.weights + self.weights.T) * connections
        self.centre = np.concatenate([mean, np.full(len(connections) - len(mean), 0.5)], dtype=np.float32)
        self.biases[: len(mean)] = independent_biases(mean)
        self.biases -= self.weights @ self.centre
        self.chains, self.states = chains, self._random_states(chains)
        self.mixing, self.independent_flips = np.ones(1), float(2 * mean @ (1 - mean))

    def learn(self, rows: Floats, rate: float) -> None:
        """With c the centres: dW = rate (<(s - c)(s - c)'>+ - the same-), and db = rate (<s>+ - <s>-) - dW c."""
        plus = self._plus_phase(rows, _BRIEF_COOLING, _BRIEFLY_COUNTED)
        minus = self._run(self.states, self.chains, np.ones(len(self.biases), bool), np.empty(0), _BRIEFLY_COUNTED)
        flips = np.abs(minus[::2] - minus[1::2])[:, : self.visible].sum() / self.chains
        rate *= follow_mixing(self.mixing, float(flips), self.independent_flips)
        plus_mean, minus_mean = plus.mean(axis=0), minus.mean(axis=0)
        self.centre[self.visible :] += CENTRE_RATE * (plus_mean - self.centre)[self.visible :]
        plus, minus = plus - self.centre, minus - self.centre
        change = rate * (plus.T @ plus / len(plus) - minus.T @ minus / len(minus)) * self.connections
        self.weights += change
        self.biases += rate * (plus_mean - minus_mean) - change @ self.centre

    def _probes(self, free: Ints, sweeps: int) -> Ints:
        return free[None]
