"""What a forecast holds: its table, its sample paths, what explains it, and how far to trust it."""

from collections.abc import Collection, Iterator, Sequence
from copy import copy
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from yoin._base import Floats, Ints
from yoin._base.checks import whole_number
from yoin._base.ragged import taken
from yoin.errors import InputError, option
from yoin.forecasting.pipeline import Fit, Forecasts
from yoin.forecasting.results.explanation.anomalies import Anomalies, anomalies_of
from yoin.forecasting.results.explanation.components import components_table, parts_of
from yoin.forecasting.results.explanation.effects import EffectSize, effects_of, effects_table
from yoin.forecasting.results.explanation.news import News, news_of, rows_seen
from yoin.forecasting.results.future.adjustments import Adjustment
from yoin.forecasting.results.future.future import Future
from yoin.forecasting.results.future.periods import PeriodSums, period_sums
from yoin.forecasting.results.history import History
from yoin.forecasting.results.intervals import Request
from yoin.forecasting.results.past.assessment import Assessment
from yoin.forecasting.results.past.backtest import past_of
from yoin.forecasting.results.past.verdict import Verdict
from yoin.forecasting.results.series import SeriesResult
from yoin.forecasting.results.tables import as_html, long_table

_MAX_SAMPLED = 500_000_000  # values, which are 4 GB
_MEDIANS = "Medians do not add up, so totals, sums over time and components are those of the means."


@dataclass(repr=False, eq=False)
class Results:
    """A forecast, with all that its summary, its pictures and its report show. `Forecaster.results` makes one.

    Attributes
    ----------
    series : list of SeriesResult
        In the order of the table, with any totals last.
    verdict : Verdict
        How the backtest went.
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

    history: History
    fit: Fit
    forecasts: list[Forecasts]
    request: Request
    failures: dict[Any, str]
    table_notes: list[str]
    adjustment: Adjustment | None = None  # for the whole panel
    news: News | None = None

    def __repr__(self) -> str:
        return f"<Results: {self._size()}>"

    def _repr_html_(self) -> str:
        notes = self.notes + (self.series[0].notes if len(self.history.panel) == 1 else [])
        heading = f"{'Running totals' if self.request.cumulative else 'Forecast'} of {self._size()}"
        return as_html(heading, self.table(), notes, self.failures)

    @property
    def levels(self) -> list[float]:
        return self.request.levels

    @cached_property
    def notes(self) -> list[str]:
        notes = list(self.table_notes)
        if self.request.point == "median":
            notes.append(_MEDIANS)
        if self.adjustment is not None:
            changed = (self.adjustment.is_changed.any(axis=1) & ~self.history.is_total).sum()
            notes.append(f"Adjusted the forecast of {changed:,} series. The tests on the past know nothing of that.")
        return notes + (self.periods[0].notes if self.periods else [])

    @cached_property
    def futures(self) -> list[Future]:
        """One for each horizon."""
        return [
            Future(self.history, each, self.request, self.adjustment and self.adjustment.of(each))
            for each in self.forecasts
        ]

    @cached_property
    def series(self) -> list[SeriesResult]:
        found = [
            SeriesResult(each, place, self.assessment) for each in self.futures for place in range(len(each.series))
        ]
        return sorted(found, key=lambda result: result.number)

    @cached_property
    def assessment(self) -> Assessment:
        past = past_of(self.history, [each.part for each in self.forecasts], self.levels, self.request.point)
        return Assessment(past, np.isin(np.arange(len(self.history.panel)), self._numbers))

    @property
    def verdict(self) -> Verdict:
        return self.assessment.verdict

    @cached_property
    def periods(self) -> list[PeriodSums]:
        """If they were asked for. The first is of the series that end last."""
        if self.request.by is None:
            return []
        found = [sums for future in self.futures for sums in period_sums(future, self.request.by)]
        if not any(len(sums.rows) for sums in found):
            raise InputError(f"The horizon finishes no period of {option('by')}: give a longer {option('horizon')}.")
        return sorted(found, key=lambda sums: self.history.periods_behind[sums.series[0]])

    def table(self) -> pd.DataFrame:
        """The columns series (if there are several), time, forecast, each interval's bounds, and each quantile."""
        panel, has_names = self.history.panel, self.history.columns.names_series
        if not self.periods:
            series, rows, numbers = self.columns()
            return long_table(panel, has_names, series, {"time": rows}, numbers)
        timelines, places = [sums.timeline for sums in self.periods], np.zeros(len(panel), dtype=np.int64)
        for place, sums in enumerate(self.periods):
            places[sums.series] = place
        by_period = replace(panel, timelines=timelines, timeline_places=places, starts=np.zeros_like(places))
        series, rows, numbers = self._stacked([(sums.series, sums.rows, sums.numbers) for sums in self.periods])
        return long_table(by_period, has_names, series, {"time": rows}, numbers)

    def columns(self) -> tuple[Ints, Ints, dict[str, Floats]]:
        """The steps, unsorted: each one's place in the panel, its row in that series, and the numbers by name."""
        series, steps, numbers = self._stacked(
            [(each.series, np.arange(each.horizon), each.numbers) for each in self.futures]
        )
        return series, self.history.lengths[series] + steps, numbers

    def only(self, names: Collection[Any]) -> "Results":
        """The same forecast, of these series alone."""
        wanted = set(names)
        is_wanted, kept = np.array([name in wanted for name in self.history.panel.names]), []
        for part, prediction in self.forecasts:
            if len(places := np.flatnonzero(is_wanted[part.series])):
                own = part._replace(series=part.series[places], backtest=taken(part.backtest, places))
                kept.append(Forecasts(own, taken(prediction, places)))
        if not kept:
            raise InputError(f"None of the series {list(names)!r:.80} has a forecast.")
        return replace(self, forecasts=kept, news=None)

    def sample(self, paths: int = 1000) -> Floats:
        """Possible futures, whose errors are correlated across the steps as the backtest's are.

        Parameters
        ----------
        paths : int, default=1000
            How many futures to draw for each series.

        Returns
        -------
        ndarray of shape (series, paths, horizon)
            Each series is drawn by itself. One with a shorter horizon than the others ends in NaN.
        """
        numbers, horizon = self._numbers, max(each.horizon for each in self.futures)
        paths = whole_number("paths", paths, most=max(1, _MAX_SAMPLED // (len(numbers) * horizon)))
        sampled = np.full((len(numbers), paths, horizon), np.nan)
        for future in self.futures:
            future.sample(sampled, np.searchsorted(numbers, future.series))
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
            the calendar's other events), one for each input, closed (if it ever is), adjustment (if there is one), and
            rest. The numbers add up to the history, with its gaps filled, and then to the forecast's mean.
        """
        return components_table(self.fit, (self if names is None else self.only(names)).futures)

    def anomalies(self) -> pd.DataFrame:
        """The rows of the history that lie far from what was expected of them, the worst first.

        A row's season, its holidays and its known inputs are expected. A stretch of rows that are odd together counts
        as well as a spike.

        Returns
        -------
        DataFrame
            The columns series (if there are several), time, actual, expected, lower, upper and surprise. A row between
            lower and upper would not have been listed. The surprise is a normal score, below zero for a low row; the
            rows of a stretch share that of the stretch.
        """
        return self._anomalies.table(self.history)

    def effects(self) -> pd.DataFrame:
        """What each known input and each event of the calendar is worth, as the forecast has learned it.

        Returns
        -------
        DataFrame
            The columns series (if there are several), name, kind ("input" or "event"), effect, each interval's bounds,
            and unit. An "uplift" of 0.6 is +60%, for a flag, an event or 1 more of an input. An "elasticity" of -2 is
            2% less for 1% more of a positive input. An "amount" is in the series' own unit. A flag also has a row such
            as "after promo", for the row that follows its end. What the history cannot show is NaN.
        """
        return effects_table(self.history, self.found_effects, self.request)

    @cached_property
    def found_effects(self) -> list[EffectSize]:
        return effects_of(self.futures)

    def since(self, earlier: "Results") -> "Results":
        """The same forecast, whose summary and report lead with what has changed since an earlier one.

        Parameters
        ----------
        earlier : Results
            From before an update.

        Returns
        -------
        Results
            Its `news.tables()` has the new rows that surprised, and how far each forecast has moved.
        """
        news, later = news_of(self.futures, earlier.history, earlier.futures, self._anomalies), copy(self)
        later.news = news
        return later

    def rows_since(self, earlier: "Results") -> int:
        """The most rows that any series has gained."""
        return int((self.history.lengths - rows_seen(self.history, earlier.history)[1]).max())

    def parts(self, numbers: Sequence[int]) -> Iterator[tuple[int, dict[Any, Floats]]]:
        """The components of the series at those places in the panel, as arrays, in any order."""
        for future in self.futures:
            for parts in parts_of(self.fit, future, np.flatnonzero(np.isin(future.series, numbers))):
                yield from parts.by_series()

    @cached_property
    def _anomalies(self) -> Anomalies:
        return anomalies_of(self.fit, self.futures)

    @property
    def _numbers(self) -> Ints:
        return np.sort(np.concatenate([each.part.series for each in self.forecasts]))

    def _stacked(self, parts: list[tuple[Ints, Ints, Floats]]) -> tuple[Ints, Ints, dict[str, Floats]]:
        """From some series, some rows, and their (series, rows, numbers), to columns."""
        names = ["forecast", *self.request.columns]
        series = np.concatenate([np.repeat(series, len(rows)) for series, rows, _ in parts])
        rows = np.concatenate([np.tile(rows, len(series)) for series, rows, _ in parts])
        values = np.concatenate([numbers.reshape(-1, len(names)) for _, _, numbers in parts])
        return series, rows, dict(zip(names, values.T, strict=True))

    def _size(self) -> str:
        failed = f", {len(self.failures):,} failed" if self.failures else ""
        horizons = ", ".join(str(each.horizon) for each in self.forecasts[:5])
        return f"{len(self._numbers):,} series{failed}; horizon {horizons}"
