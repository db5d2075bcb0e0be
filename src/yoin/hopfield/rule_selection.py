"""Find the simplest storage rule that recalls the user's own patterns."""

from collections.abc import Callable

import numpy as np

from yoin._base import Floats
from yoin.hopfield.memory import Dynamics, StoredMemory

_TESTED_BITS = 100_000  # in all the trial cues, which keeps the choice quick beside the storing
_SHORTFALL = 0.005  # the share of them that a rule may miss beyond nearest neighbour: two at most
_LIGHT_NOISE, _HEAVY_NOISE = 0.1, 0.3  # shares of bits flipped; most cues are heavy, since those tell rules apart
_BATCH = 25  # cues: a rule that fails is dropped after the first few
# For each rule, the load beyond which it fails even on random patterns, and the most multiplications worth trying.
_LIMITS = {"hebb": (0.5, 1e11), "storkey": (0.5, 4e9), "pseudo_inverse": (0.6, 1e11), "margin": (0.6, 1e8)}
_MAX_UNITS_TO_TRY_WEIGHTS, _MAX_POLYNOMIAL_WORK = 5000, 1e9  # 200 MB of weights; about a second


def simplest_memory(patterns: Floats, build: Callable[[str], StoredMemory], dynamics: Dynamics) -> StoredMemory:
    """A rule serves if every pattern is stable, and damaged ones come back as often as by nearest neighbour."""
    count, units = patterns.shape
    rules = _affordable_rules(count, units)
    if not rules:
        return build("softmax")
    rng = np.random.default_rng(dynamics.seed)
    wanted = patterns[np.resize(rng.permutation(count), np.clip(_TESTED_BITS // units, 100, 400))]
    noise = np.where(np.arange(len(wanted)) % 4 == 0, _LIGHT_NOISE, _HEAVY_NOISE)
    cues = np.where(rng.random(wanted.shape) < noise[:, None], -wanted, wanted)
    allowed = _misses(patterns[(cues @ patterns.T).argmax(axis=1)], wanted) + _SHORTFALL * len(cues)

    def recalls_enough(memory: StoredMemory) -> bool:
        missed = 0
        for first in range(0, len(cues), _BATCH):
            batch = slice(first, first + _BATCH)
            missed += _misses(memory.settle(cues[batch], None, dynamics).states, wanted[batch])
            if missed > allowed:
                return False
        return True

    for rule in rules:
        memory = build(rule)
        if memory.converged and memory.holds_its_patterns(dynamics) and recalls_enough(memory):
            return memory
    return build("softmax")


def _affordable_rules(count: int, units: int) -> list[str]:
    rules = []
    if units <= _MAX_UNITS_TO_TRY_WEIGHTS:
        rules = [rule for rule, (load, work) in _LIMITS.items() if count <= load * units and count * units**2 <= work]
    if count**2 * units <= _MAX_POLYNOMIAL_WORK:
        rules.append("polynomial")
    return rules


def _misses(states: Floats, wanted: Floats) -> int:
    return int((states != wanted).any(axis=1).sum())
