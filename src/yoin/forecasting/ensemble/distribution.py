"""A forecast's distribution at each step, held as a grid of its quantiles."""

from typing import NamedTuple

import numpy as np
from scipy import special

from yoin._base import Bools, Floats, Ints
from yoin.forecasting.gate.network import LEVELS

GRID = np.insert(LEVELS, len(LEVELS) // 2, 0.5)
MEDIAN = len(LEVELS) // 2
SCORES = special.ndtri(GRID)
_TAIL = 0.25  # beyond the outermost levels, the quantiles bend outwards as Student's t does


class Distribution(NamedTuple):
    """The first axes are any, and end with the horizon."""

    mean: Floats  # the point forecast: the expected value of intermittent demand, and else the median
    grid: Floats  # (..., GRID), before any bounds
    low: Floats  # each of these three has one step
    high: Floats
    is_count: Bools

    @property
    def median(self) -> Floats:
        return self.quantiles(np.array([0.5]))[..., 0]

    def at_steps(self, steps: Ints) -> "Distribution":
        """`steps` is (series, any number)."""
        chosen = np.arange(len(steps))[:, None], steps
        return self._replace(mean=self.mean[chosen], grid=self.grid[chosen])

    def quantiles(self, levels: Floats) -> Floats:
        """(..., levels), interpolated in normal scores."""
        return self.at_scores(np.broadcast_to(special.ndtri(levels), (*self.mean.shape, len(levels))))

    def at_scores(self, scores: Floats) -> Floats:
        below = np.clip(np.searchsorted(SCORES, scores) - 1, 0, len(GRID) - 2)
        excess = scores - np.clip(scores, SCORES[0], SCORES[-1])
        share = (scores + _TAIL * excess * np.abs(excess) - SCORES[below]) / np.diff(SCORES)[below]
        lower, upper = (np.take_along_axis(self.grid, place, axis=-1) for place in (below, below + 1))
        values = lower + share * (upper - lower)
        values = np.where(self.is_count[..., None], np.rint(values), values)
        return np.clip(values, self.low[..., None], self.high[..., None]) + 0.0

    def scores_of(self, actual: Floats) -> Floats:
        """The normal score at which each outcome lies."""
        below = np.clip((self.grid < actual[..., None]).sum(axis=-1, keepdims=True) - 1, 0, len(GRID) - 2)
        lower, upper = (np.take_along_axis(self.grid, place, axis=-1)[..., 0] for place in (below, below + 1))
        share = np.divide(actual - lower, upper - lower, out=np.sign(actual - lower) * 9, where=upper > lower)
        scores = np.clip(SCORES[below[..., 0]] + share * np.diff(SCORES)[below[..., 0]], -6, 6)
        # An outcome that is the median, as a zero often is, lies within every interval.
        return np.where(np.abs(actual - self.median) <= 1e-12 * np.abs(actual), 0.0, scores)
