"""What follows the history, for series that share a horizon: the numbers of each step, paths, and sums over steps."""

import zlib
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from yoin._base import Floats, Ints
from yoin._base.ragged import taken
from yoin._base.threads import serial_blas
from yoin.forecasting.ensemble import paths
from yoin.forecasting.ensemble.distribution import Distribution
from yoin.forecasting.pipeline import Forecasts
from yoin.forecasting.results.future.adjustments import Adjustment
from yoin.forecasting.results.history import History
from yoin.forecasting.results.intervals import Request, published, table_numbers
from yoin.forecasting.results.past.backtest import backtest_errors

_VALUES_AT_ONCE = 250_000  # so that a block's arrays stay in the processor's cache
_SHARE_AT_ONCE = 0.1  # of a sample: drawing a block takes some five times its size


@dataclass(eq=False)
class Future:
    """Its numbers are (series, steps or sums, numbers): the point, each interval's ends, and then the quantiles."""

    history: History
    forecasts: Forecasts
    request: Request
    adjustment: Adjustment | None = None  # for these series and steps

    @property
    def series(self) -> Ints:
        return self.forecasts.part.series

    @property
    def horizon(self) -> int:
        return self.forecasts.horizon

    @property
    def distribution(self) -> Distribution:
        """Before any adjustment."""
        return self.forecasts.prediction.distribution

    @property
    def means(self) -> Floats:
        return self.distribution.mean if self.adjustment is None else self.adjustment.means

    @cached_property
    def numbers(self) -> Floats:
        """For each step, or for each running total."""
        if not self.request.cumulative:
            return self.steps
        return self.sums(np.arange(len(self.series)), np.zeros(1), np.arange(1.0, self.horizon + 1))

    @cached_property
    @serial_blas()
    def steps(self) -> Floats:
        probabilities = np.append(self._probabilities, 0.5)
        blocks = self._blocks(np.arange(len(self.series)), len(probabilities))
        quantiles = np.concatenate(
            [self._adjusted(block, taken(self.distribution, block).quantiles(probabilities)) for block in blocks]
        )
        shows_mean = self.history.is_total[self.series, None]
        if self.adjustment is not None:  # a value that the user gave is shown as it was given
            shows_mean = shows_mean | self.adjustment.is_given
        forecast = published(self.request.point, self.means, quantiles[..., -1], shows_mean)
        return table_numbers(forecast, quantiles[..., :-1], len(self.request.levels), self.distribution.is_count)

    @cached_property
    def unadjusted(self) -> Floats:
        return self.steps if self.adjustment is None else replace(self, adjustment=None).steps

    @serial_blas()
    def sums(self, places: Ints, starts: Floats, ends: Floats) -> Floats:
        """Of the steps from each of `starts` to its end, where 2.5 is half way through the third step.

        The point is the sum of the means, and the quantiles are those of the sample paths' sums.
        """
        # Each of the sorted paths stands for an equal share of the probability.
        ranks, quantiles = (self._probabilities * paths.SPREAD_PATHS).astype(np.int64), []
        for block in self._blocks(places, paths.SPREAD_PATHS):
            sums = _sums_between(self._paths(block, self._marginals(block), self._spread_noise), starts, ends)
            sums.sort(axis=2)
            quantiles.append(sums[..., ranks])
        means = _sums_between(self.means[places, :, None].copy(), starts, ends)[..., 0]
        return table_numbers(
            means, np.concatenate(quantiles), len(self.request.levels), self.distribution.is_count[places]
        )

    @serial_blas()
    def sample(self, into: Floats, rows: Ints) -> None:
        """Fill those `rows` of (series, paths, steps). Each series draws from a seed of its own."""
        count, names = into.shape[1], self.history.panel.names
        at_once = min(_VALUES_AT_ONCE, int(_SHARE_AT_ONCE * into.size))
        paths_at_once, width = max(at_once // self.horizon, 1), paths.noise_rows(self.horizon)
        for block in self._blocks(np.arange(len(self.series)), max(count, len(paths.NODES)), at_once):
            marginals = self._marginals(block)
            seeds = [[self.history.settings.seed, zlib.crc32(ascii(names[own]).encode())] for own in self.series[block]]
            generators = [np.random.default_rng(seed) for seed in seeds]
            for first in range(0, count, paths_at_once):
                size = min(paths_at_once, count - first)
                noise = np.array([each.standard_normal((size, width)).T for each in generators], order="C")
                into[rows[block], first : first + size, : self.horizon] = self._paths(block, marginals, noise).mT

    @cached_property
    def _probabilities(self) -> Floats:
        return np.array(list(self.request.columns.values()))

    @cached_property
    def _spread_noise(self) -> Floats:
        """No sum is over several series, so they can all share it."""
        return paths.spread_noise(self.horizon, self.history.settings.seed)

    @cached_property
    def _copula(self) -> paths.Copula:
        part, prediction = self.forecasts
        copula = paths.fitted_copula(backtest_errors(self.history, part), part.backtest.horizons, self.distribution)
        # A new level or an item's end, if it is one, holds at every step.
        shared = prediction.findings.readings.shared_variance
        return copula._replace(common=shared + (1 - shared) * copula.common, fading=(1 - shared) * copula.fading)

    def _blocks(self, places: Ints, width: int, at_once: int = _VALUES_AT_ONCE) -> Iterator[Ints]:
        size = max(1, at_once // (self.horizon * width))
        return (places[first : first + size] for first in range(0, len(places), size))

    def _marginals(self, places: Ints) -> paths.Marginals:
        is_intermittent = self.forecasts.prediction.findings.is_intermittent[places]
        return paths.tabulated(taken(self.distribution, places), is_intermittent)

    def _paths(self, places: Ints, marginals: paths.Marginals, noise: Floats) -> Floats:
        return self._adjusted(places, paths.sample_paths(marginals, taken(self._copula, places), noise))

    def _adjusted(self, places: Ints, values: Floats) -> Floats:
        if self.adjustment is None:
            return values
        return taken(self.adjustment, places).applied(values, taken(self.distribution, places))


def _sums_between(values: Floats, starts: Floats, ends: Floats) -> Floats:
    """Along the second axis of `values`, which it uses up."""
    for step in range(1, values.shape[1]):  # several times quicker than cumsum along a middle axis
        values[:, step] += values[:, step - 1]

    def running_total(positions: Floats) -> Floats:
        steps = np.ceil(positions).astype(np.int64) - 1
        totals, unreached = values[:, steps], steps + 1 - positions
        if (steps < 0).any() or unreached.any():
            before = values[:, steps - 1] * (steps > 0)[:, None] if values.shape[1] > 1 else 0.0
            totals = (totals - unreached[:, None] * (totals - before)) * (steps >= 0)[:, None]
        return totals

    return running_total(ends) - running_total(starts) if starts.any() else running_total(ends)
