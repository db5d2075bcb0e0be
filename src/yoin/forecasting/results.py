"""What a forecast holds: its table, its sample paths, its components, and each series' report."""

import zlib
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from yoin._base import Floats, Ints
from yoin._base.checks import whole_number
from yoin._base.ragged import taken
from yoin._base.threads import serial_blas
from yoin.errors import InputError
from yoin.forecasting.ensemble.paths import fitted_copula, sample_paths
from yoin.forecasting.notebooks import as_html
from yoin.forecasting.pipeline import Fit, Forecasts, backtest_outcomes
from yoin.forecasting.series_result import SeriesResult
from yoin.forecasting.tables import components_table, long_table
from yoin.timeseries.panel.panel import Panel

_CUMULATIVE_PATHS, _MAX_SAMPLED = 1000, 500_000_000
_SERIES_AT_ONCE = 2000
_SLIGHT = 0.2  # of the central 68% of a running total: so much of its skew may be the paths' own
_SIDES = ("lower", "upper")


def level_suffixes(levels: list[float]) -> dict[float, str]:
    """Columns name their level only if there are several."""
    return {level: f"_{level:g}" if len(levels) > 1 else "" for level in levels}


def interval_ends(level: float) -> tuple[float, float]:
    """As probabilities, rounded so that those of the 80% interval are just 0.1 and 0.9."""
    return round(0.5 - level / 200, 15), round(0.5 + level / 200, 15)


def quantile_columns(levels: list[float], quantiles: list[float]) -> dict[float, str]:
    """For each probability, the table's column."""
    return {
        end: side + suffix
        for level, suffix in level_suffixes(levels).items()
        for side, end in zip(_SIDES, interval_ends(level), strict=True)
    } | {quantile: _quantile_name(quantile) for quantile in quantiles}


def _quantile_name(probability: float) -> str:
    return f"q{probability:g}"


@dataclass(repr=False, eq=False)
class Results:
    """A forecast, with all that its report and its pictures show. `Forecaster.results` makes one.

    Attributes
    ----------
    series : list of SeriesResult
        In the order of the table, with any totals last.
    levels : list of float
        The intervals' coverage, in percent.
    failures : dict
        For each series that has no forecast, the cause.
    notes : list of str
        On the table as a whole.

    Examples
    --------
    >>> import yoin
    >>> yoin.Forecaster(horizon=6).fit(yoin.datasets.mauna_loa_co2()).results()
    <Results: 1 series; horizon 6>
    """

    fit: Fit
    panel: Panel
    forecasts: list[Forecasts]
    levels: list[float]
    has_names: bool  # whether tables have a `series` column
    failures: dict[Any, str]
    notes: list[str]
    totals: int = 0  # how many of the panel's last series are those
    quantiles: list[float] = field(default_factory=list)
    cumulative: bool = False

    def __repr__(self) -> str:
        return f"<Results: {self._size()}>"

    def _repr_html_(self) -> str:
        notes = self.notes + (self.series[0].notes if len(self.panel) == 1 else [])
        heading = f"{'Running totals' if self.cumulative else 'Forecast'} of {self._size()}"
        return as_html(heading, self.table(), notes, self.failures)

    @cached_property
    def series(self) -> list[SeriesResult]:
        places = [(group, place) for group, each in enumerate(self.forecasts) for place in range(len(each.part.series))]
        order = np.argsort(np.concatenate([each.part.series for each in self.forecasts]))
        return [SeriesResult(self, *places[number]) for number in order.tolist()]

    @property
    def total_names(self) -> list[Any]:
        """Those of the sums over the id columns, with the grand total last."""
        return list(self.panel.names[len(self.panel) - self.totals :])

    def table(self) -> pd.DataFrame:
        """The columns series (if there are several), time, forecast, each interval's bounds, and each quantile."""
        series, rows, numbers = self.columns()
        return long_table(self.panel, self.has_names, series, {"time": rows}, numbers)

    def columns(self) -> tuple[Ints, Ints, dict[str, Floats]]:
        """The table, unsorted: each row's place in the panel, its row in that series, and the numbers by name."""
        names = [
            "forecast",
            *(side + suffix for suffix in level_suffixes(self.levels).values() for side in _SIDES),
            *map(_quantile_name, self.quantiles),
        ]
        series = np.concatenate([np.repeat(each.part.series, each.horizon) for each in self.forecasts])
        steps = np.concatenate([np.tile(np.arange(each.horizon), len(each.part.series)) for each in self.forecasts])
        values = np.concatenate([bands.reshape(-1, len(names)) for bands in self.bands])
        return series, self.panel.lengths[series] + steps, dict(zip(names, values.T, strict=True))

    def first_seasons(self) -> Floats:
        """For each series of the panel, the first season that was found, or 0."""
        seasons = np.zeros(len(self.panel))
        for each in self.forecasts:
            seasons[each.part.series] = each.prediction.findings.seasons[:, 0]
        return seasons

    def only(self, names: Collection[Any]) -> "Results":
        """The same forecast, of these series alone."""
        wanted = set(names)
        is_wanted, kept = np.array([name in wanted for name in self.panel.names]), []
        for part, prediction in self.forecasts:
            if len(places := np.flatnonzero(is_wanted[part.series])):
                own = part._replace(series=part.series[places], backtest=taken(part.backtest, places))
                kept.append(Forecasts(own, taken(prediction, places)))
        if not kept:
            raise InputError(f"None of the series {list(names)!r:.80} has a forecast.")
        return replace(self, forecasts=kept)

    def sample(self, paths: int = 1000) -> Floats:
        """Possible futures, whose errors are correlated across the steps as the backtest's are.

        Parameters
        ----------
        paths : int, default=1000

        Returns
        -------
        ndarray of shape (series, paths, horizon)
            Each series is drawn by itself. One with a shorter horizon than the others ends in NaN.
        """
        series, horizon = (
            np.sort(np.concatenate([each.part.series for each in self.forecasts])),
            max(each.horizon for each in self.forecasts),
        )
        paths = whole_number("paths", paths, most=max(1, _MAX_SAMPLED // (len(series) * horizon)))
        sampled = np.full((len(series), paths, horizon), np.nan)
        for group, each in enumerate(self.forecasts):
            for places, drawn in self._paths(group, paths):
                sampled[np.searchsorted(series, each.part.series[places]), :, : each.horizon] = drawn.mT
        return sampled

    def components(self, names: Sequence[Any] | None = None) -> pd.DataFrame:
        """The parts of each series, over its history and then its horizon.

        Parameters
        ----------
        names : sequence, optional
            Only these series.

        Returns
        -------
        DataFrame
            The columns series (if there are several), time, trend, one such as season_7 for each season, holidays (with
            the calendar's other events), one for each input, closed (if it ever is), and rest. The numbers add up to
            the history, with its gaps filled, and then to the forecast.
        """
        return components_table(self.fit, self.panel, self.forecasts, self.has_names, names)

    @cached_property
    @serial_blas()
    def bands(self) -> list[Floats]:
        """For each of `forecasts`, (series, horizon, the table's numbers)."""
        tails = [end for level in self.levels for end in interval_ends(level)]
        levels, found = np.array([*tails, *self.quantiles]), []
        for group, each in enumerate(self.forecasts):
            distribution = each.prediction.distribution
            if self.cumulative:
                mean, quantiles = self._running_totals(group, levels)
            else:
                blocks = (
                    taken(distribution, slice(first, first + _SERIES_AT_ONCE))
                    for first in range(0, len(distribution.mean), _SERIES_AT_ONCE)
                )
                mean, quantiles = distribution.mean, np.concatenate([block.quantiles(levels) for block in blocks])
            # An expected value can lie outside the quantiles of a series that is mostly zero.
            lower, upper = quantiles[..., 0 : len(tails) : 2], quantiles[..., 1 : len(tails) : 2]
            np.minimum(lower, np.where(distribution.is_count, np.floor(mean), mean)[..., None], out=lower)
            np.maximum(upper, np.where(distribution.is_count, np.ceil(mean), mean)[..., None], out=upper)
            found.append(np.concatenate([mean[..., None], quantiles], axis=2))
        return found

    @cached_property
    def outcomes(self) -> list[Floats]:
        """For each of `forecasts`, what happened after each origin of its backtest."""
        return [backtest_outcomes(self.panel, self.fit.settings, each.part) for each in self.forecasts]

    def _size(self) -> str:
        count = sum(len(each.part.series) for each in self.forecasts)
        failed = f", {len(self.failures):,} failed" if self.failures else ""
        return f"{count:,} series{failed}; horizon {', '.join(str(each.horizon) for each in self.forecasts[:5])}"

    def _running_totals(self, group: int, levels: Floats) -> tuple[Floats, Floats]:
        """The forecast, and its quantiles."""
        prediction, wanted = self.forecasts[group].prediction, [*levels, 0.16, 0.5, 0.84]
        sums = [np.quantile(drawn.cumsum(axis=1), wanted, axis=2) for _, drawn in self._paths(group, _CUMULATIVE_PATHS)]
        *quantiles, low, median, high = np.concatenate(sums, axis=1)
        # Skewed medians sum to less than the median of their sum. Expected values do add up, as totals must too.
        summed = prediction.distribution.mean.cumsum(axis=1)
        gap, slight = median - summed, _SLIGHT * (high - low)
        moves = ~prediction.findings.is_intermittent[:, None] & (not self.totals)
        return summed + moves * (gap - gap.clip(-slight, slight)), np.stack(quantiles, axis=2)

    def _paths(self, group: int, count: int) -> Iterator[tuple[Ints, Floats]]:
        (series, _, backtest), prediction = self.forecasts[group]
        errors = self.outcomes[group] - backtest.mean
        copula = fitted_copula(errors, backtest.horizons, prediction.distribution)
        # A new level, if it is one, holds at every step.
        is_doubted = prediction.findings.doubt != 0
        copula.common[is_doubted], copula.fading[is_doubted] = 0.8, 0.0
        seeds = [[self.fit.settings.seed, zlib.crc32(ascii(self.panel.names[own]).encode())] for own in series.tolist()]
        first = 0
        for drawn in sample_paths(prediction.distribution, copula, prediction.findings.is_intermittent, count, seeds):
            yield np.arange(first, first + len(drawn)), drawn
            first += len(drawn)
