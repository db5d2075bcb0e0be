"""Stored patterns under one rule, and recall from them, all on rows of +-1 or, for softmax, of real values."""

from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from yoin._base import Bools, Floats, Ints
from yoin._base.progress import progress
from yoin._base.seeds import random_streams
from yoin._simd.vectors import padded
from yoin.hopfield.dynamics import Landscape, heat_bath, settle
from yoin.hopfield.rules import WEIGHT_RULES
from yoin.hopfield.softmax import settle_softly

_ORDERS = 8  # random orders of the units, which asynchronous sweeps take in turn
_BATCH_VALUES, _BATCH_WORK = 2**20, 2**31  # 8 MB of states, and a second between looks at Ctrl-C
# Annealed recall, in units of the field at a stored pattern. The pull keeps a state near its cue. Mixtures of patterns
# melt in this range of temperatures, and the patterns themselves do not.
_PULL, _TEMPERATURES = 0.3, np.append(np.geomspace(0.38, 0.18, 300), [0.12, 0.08, 0.04, 0, 0])


class Dynamics(NamedTuple):
    synchronous: bool
    max_iter: int
    tolerance: float
    seed: int


class Settled(NamedTuple):
    """A row for each cue."""

    states: Floats
    energies: Floats  # before each iteration and after the last
    outcomes: Ints
    iterations: Ints


@dataclass
class StoredMemory:
    rule: str
    patterns: Floats
    thresholds: Floats
    sharpness: float  # the degree of a polynomial memory, or a softmax one's beta
    weights: Floats | None = None
    factor: Floats | None = None  # A, where the weights are A'A off the diagonal
    converged: bool = True

    def store(self) -> "StoredMemory":
        if self.rule in WEIGHT_RULES:
            self.weights, self.factor, self.converged = WEIGHT_RULES[self.rule](self.patterns)
        return self

    def holds_its_patterns(self, dynamics: Dynamics) -> bool:
        """Whether each is a fixed point."""
        return not self.settle(self.patterns, None, dynamics._replace(max_iter=1)).iterations.any()

    def settle(self, cues: Floats, held: Bools | None, dynamics: Dynamics, anneal: bool = False) -> Settled:
        """Entries that are `held` keep their values. In a cue with such entries, the unknown ones are 0."""
        units = cues.shape[1]
        states, free = cues.copy(), np.ones(cues.shape, dtype=np.bool_) if held is None else ~held
        energies, endings = np.zeros((len(cues), dynamics.max_iter + 1)), np.zeros((len(cues), 2), dtype=np.int64)
        landscape = None if self.rule == "softmax" else self._landscape()
        width = max(units, len(self.patterns))
        size = max(1, min(_BATCH_VALUES // width, _BATCH_WORK // (units * width * (30 if anneal else 1))))
        with progress("Recalling", len(cues)) as advance:
            for first in range(0, len(cues), size):
                batch = slice(first, first + size)
                moving, records = states[batch], (energies[batch], endings[batch])
                if landscape is None:
                    settle_softly(self.patterns, self.sharpness, moving, free[batch], *records)
                else:
                    if held is not None:
                        moving[:] = np.where(moving != 0, moving, self._first_guess(moving))
                    if anneal:
                        self._anneal(landscape, moving, free[batch], dynamics.seed)
                    self._descend(landscape, moving, free[batch], dynamics, *records)
                advance(size)
        outcomes, iterations = endings.T
        steps = np.minimum(np.arange(iterations.max() + 1), iterations[:, None])
        return Settled(states, energies[np.arange(len(cues))[:, None], steps], outcomes, iterations)

    def _anneal(self, landscape: Landscape, states: Floats, free: Bools, seed: int) -> None:
        scale = float(np.abs(self._sums(self.patterns)).mean())
        logistic = random_streams(seed, 2)[1].logistic(size=(len(_TEMPERATURES), states.shape[1]))
        pull, noise = _PULL * scale * states - self.thresholds, scale * (_TEMPERATURES[:, None] / 2 * logistic)
        heat_bath(landscape, states, padded(self._sums(states)), free, pull, noise)

    def _descend(
        self, landscape: Landscape, states: Floats, free: Bools, dynamics: Dynamics, energies: Floats, endings: Ints
    ) -> None:
        units, sums = states.shape[1], padded(self._sums(states))
        settings = _orders(dynamics.seed, units), dynamics.synchronous, dynamics.tolerance
        scratch = np.zeros(sums.shape[1]), np.arange(units)[None].repeat(3, axis=0)
        settle(landscape, states, sums, free, *settings, energies, endings, *scratch)

    def _sums(self, states: Floats) -> Floats:
        """Each state's fields W s or, in a dense memory, its overlaps with the patterns."""
        if self.weights is None:
            return states @ self.patterns.T
        if self.factor is None or 2 * len(self.factor) > len(self.weights):
            return states @ self.weights
        return states @ self.factor.T @ self.factor - states * (self.factor**2).sum(axis=0)

    def _first_guess(self, partial: Floats) -> Floats:
        fields = self._sums(partial)
        if self.weights is None:
            fields = np.maximum(fields / partial.shape[1], 0) ** (self.sharpness - 1) @ self.patterns
        return np.where(fields >= self.thresholds, 1.0, -1.0)

    def _landscape(self) -> Landscape:
        count, units = self.patterns.shape
        if self.weights is not None:
            return Landscape(self.weights, self.thresholds, np.zeros(0), 0, 1e-9)
        # Scaled by the units, so that a high degree cannot overflow and a stored pattern's fields are near 1.
        table = units / self.sharpness * np.maximum(np.arange(-units - 2, units + 3) / units, 0) ** self.sharpness
        return Landscape(padded(self.patterns.T), self.thresholds, table, count, 1e-11)


@lru_cache(maxsize=2)
def _orders(seed: int, units: int) -> Ints:
    """Drawing them takes longer than recalling one cue."""
    rng = random_streams(seed, 2)[0]
    return np.array([rng.permutation(units) for _ in range(_ORDERS)])
