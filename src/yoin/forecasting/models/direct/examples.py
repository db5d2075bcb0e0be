"""Pairs of an origin and a step, and what a table shows to each without looking past its origin."""

from typing import NamedTuple

import numpy as np

from yoin._base import Ints, Singles
from yoin.forecasting.models.direct.pools import Pool

# The budget of examples: so many for each row, up to a number that suits one series, and then slowly more.
_MOST_A_ROW, _USUAL, _LEAST_A_ROW, _MOST = 8, 6000, 0.25, 24_000
_RECENCY = 1.5  # an example's age is a uniform number to this power, so more of them are recent
_NEARNESS = 1.5  # and so is its step, since the early steps differ most from each other


class Filter(NamedTuple):
    """A table (series, columns), and where an example reads it."""

    table: Singles
    period: int = 0  # at the origin; or else at the target's phase, in the latest cycle that the origin has seen
    lead: int = 0  # so many columns past that phase, which centres a moving mean on it


class Examples:
    def __init__(self, series: Ints, origins: Ints, steps: Ints) -> None:
        """`origins` are the last columns seen, and the first step is 1."""
        self.series, self.origins, self.steps, self.targets = series, origins, steps, origins + steps
        self._places: dict[tuple[int, int, int], Ints] = {}

    def __len__(self) -> int:
        return len(self.series)

    def at_target(self, table: Singles) -> Singles:
        return table.take(self.series * table.shape[1] + self.targets)

    def read(self, table: Singles, period: int = 0, lead: int = 0) -> Singles:
        """As a `Filter` says. NaN where that is before the series' start."""
        key = table.shape[1], period, lead
        if key not in self._places:
            # The latest column of the wanted phase is (-step - lead) mod period before the origin.
            back = (-self.steps - lead) % period if period else 0
            self._places[key] = self.series * table.shape[1] + np.maximum(self.origins - back, 0)
        return table.take(self._places[key])


def drawn_examples(pool: Pool, last: int, warm_up: int, random: np.random.Generator) -> Examples:
    """With outcomes up to column `last`, the oldest first, and origins at least `warm_up` rows into their series."""
    firsts = np.isnan(pool.values).argmin(axis=1) + warm_up
    rows = int((last - firsts).clip(min=0).sum())
    count = int(min(_MOST_A_ROW * rows, max(_USUAL, _LEAST_A_ROW * rows), _MOST))
    ages = np.linspace(1, 0, count) ** _RECENCY * (last - firsts.min())
    targets = last - ages.astype(np.int64)
    steps = 1 + (pool.reach * random.random(count) ** _NEARNESS).astype(np.int64)
    series, origins = np.arange(count) % len(firsts), (targets - steps).clip(min=0)
    is_seen = ~np.isnan(pool.outcomes[series, origins] + pool.outcomes[series, targets])
    kept = is_seen & (origins >= firsts[series])
    return Examples(series[kept], origins[kept], steps[kept])
