"""What the search keeps for each window: its rows, its noise, and the terms of its regression."""

from typing import NamedTuple

import numpy as np

from yoin._base import Bools, Floats, Ints
from yoin._simd.lanes import LANES

COLUMNS = 4 * LANES
MAX_TERMS = COLUMNS - 15  # the series, a trend and a season of twelve months take the others


class Sample(NamedTuple):
    """Windows over an almanac's periods. Each runs on through its horizon, where nothing is seen."""

    offsets: Ints
    values: Floats
    is_seen: Bools
    first_periods: Ints
    lags: Ints  # 0, or the spans' lag if a period is named by its last day
    own_events: Ints  # (windows, 2): the range of the user's events that it has beside those of all series


class Noise(NamedTuple):
    models: Ints
    scales: Floats  # the deviation of the innovations


class Terms(NamedTuple):
    """(windows, MAX_TERMS), of which each window uses the first `counts`."""

    counts: Ints
    events: Ints
    shapes: Ints
    thresholds: Floats  # the evidence with which a term enters and stays
    prior_sizes: Floats
    prior_precisions: Floats  # 0 for no prior
    spreads: Floats  # the variance of its size from one time to the next
    sizes: Floats  # 0 for a term that did not enter
    variances: Floats  # of the size's estimate
    evidence: Floats
    beliefs: Floats  # the share of its size that it was left

    @classmethod
    def none(cls, windows: int) -> "Terms":
        shape = (windows, MAX_TERMS)
        return cls(np.zeros(windows, np.int64), *np.zeros((2, *shape), np.int64), *np.zeros((8, *shape)))

    def keep(self, chosen: Ints, is_kept: Bools) -> None:
        """Of the chosen windows' terms, only these stay, in their order."""
        places, sources = np.nonzero(is_kept)
        windows, targets = chosen[places], is_kept.cumsum(axis=1)[places, sources] - 1
        self.counts[chosen] = is_kept.sum(axis=1)
        for table in self[1:]:
            kept = table[windows, sources]
            table[chosen] = 0
            table[windows, targets] = kept
