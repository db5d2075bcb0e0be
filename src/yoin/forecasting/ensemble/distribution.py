"""A forecast's distribution at each step, held as its mean and a grid of its quantiles."""

from typing import NamedTuple

import numpy as np
from scipy import special

from yoin._base import Bools, Floats, Ints

SCORES = np.linspace(-3, 3, 19)  # the normal scores of the grid's quantiles
LEVELS = special.ndtr(SCORES)
MEDIAN = len(SCORES) // 2
# The trapezoid rule for the integral of Q(z) times the normal density. The ends take what lies beyond them.
MASSES = np.exp(-(SCORES**2) / 2) * (SCORES[1] - SCORES[0]) / np.sqrt(2 * np.pi)
MASSES[[0, -1]] += (1 - MASSES.sum()) / 2
_BEND = 0.25  # beyond the outermost quantiles, the tails bend outwards about as Student's t with 5 degrees does


class Distribution(NamedTuple):
    """The first axes are any, and end with the horizon."""

    mean: Floats
    grid: Floats  # (..., SCORES), within the bounds
    low: Floats  # each of these three has one step
    high: Floats
    is_count: Bools

    @property
    def median(self) -> Floats:
        return self._as_values(self.grid[..., [MEDIAN]])[..., 0]

    @property
    def deviation(self) -> Floats:
        departures = self.grid - (self.grid @ MASSES)[..., None]
        unit = np.abs(departures).max(axis=-1) + 1e-300
        return unit * np.sqrt((departures / unit[..., None]) ** 2 @ MASSES)

    def at_steps(self, steps: Ints) -> "Distribution":
        """`steps` is (series, any number)."""
        chosen = np.arange(len(steps))[:, None], steps
        return self._replace(mean=self.mean[chosen], grid=self.grid[chosen])

    def quantiles(self, levels: Floats) -> Floats:
        """(..., levels)."""
        below, share = between(SCORES, special.ndtri(levels))
        lower, upper = self.grid[..., below], self.grid[..., below + 1]
        return self._as_values(lower + share * (upper - lower))

    def at_scores(self, scores: Floats) -> Floats:
        """The quantiles at (..., any number) of normal scores."""
        below, share = between(SCORES, scores)
        lower, upper = (np.take_along_axis(self.grid, place, axis=-1) for place in (below, below + 1))
        return self._as_values(lower + share * (upper - lower))

    def scores_of(self, actual: Floats) -> Floats:
        """The normal score at which each outcome lies. Of many quantiles that equal it, the most central counts."""
        slack = np.where(self.is_count, 0.5, 1e-12 * np.abs(actual))
        is_high = actual > self.grid[..., MEDIAN]
        nearest = np.where(is_high, actual - slack, actual + slack)
        places = np.where(is_high[..., None], self.grid < nearest[..., None], self.grid <= nearest[..., None])
        below = np.clip(places.sum(axis=-1, keepdims=True) - 1, 0, len(SCORES) - 2)
        lower, upper = (np.take_along_axis(self.grid, place, axis=-1)[..., 0] for place in (below, below + 1))
        share = np.divide(nearest - lower, upper - lower, out=np.where(is_high, 99.0, -99.0), where=upper > lower)
        scores = np.clip(SCORES[below[..., 0]] + share * (SCORES[1] - SCORES[0]), -6, 6)
        scores = np.where(np.abs(actual - self.grid[..., MEDIAN]) <= slack, 0.0, scores)
        return np.where(np.isnan(actual), np.nan, scores)

    def _as_values(self, quantiles: Floats) -> Floats:
        whole = np.where(self.is_count[..., None], np.rint(quantiles), quantiles)
        return np.clip(whole, self.low[..., None], self.high[..., None]) + 0.0


def between(nodes: Floats, scores: Floats) -> tuple[Ints, Floats]:
    """To interpolate quantiles in normal scores: the node below each score, and its share of the next node."""
    below = np.clip(np.searchsorted(nodes, scores) - 1, 0, len(nodes) - 2)
    excess = scores - np.clip(scores, nodes[0], nodes[-1])
    return below, (scores + _BEND * excess * np.abs(excess) - nodes[below]) / np.diff(nodes)[below]


def to_grid(levels: Floats) -> Floats:
    """(levels, SCORES): the matrix that takes quantiles at those levels to the grid's."""
    below, share = between(special.ndtri(levels), SCORES)
    matrix, columns = np.zeros((len(levels), len(SCORES))), np.arange(len(SCORES))
    matrix[below, columns], matrix[below + 1, columns] = 1 - share, share
    return matrix
