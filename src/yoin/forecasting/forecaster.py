"""The automatic forecaster."""

import math
from dataclasses import replace
from numbers import Integral, Real
from typing import Any, Self

import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from yoin.forecasting.aggregation import period_calendar
from yoin.forecasting.calendars import LONGEST_SEASON
from yoin.forecasting.columns import Columns
from yoin.forecasting.groups import MOST_HORIZON, Group, Request, fit_group, joint_sets
from yoin.forecasting.later_rows import future_inputs, later_table
from yoin.forecasting.observations import Split, as_table, checked_spelling, split_table
from yoin.forecasting.results import Results, backtest_table
from yoin.forecasting.workers import run_all
from yoin.numerics.checks import is_auto, one_of, true_or_false, warn, whole_number
from yoin.numerics.fitting import all_or_nothing, starts_afresh
from yoin.numerics.seeds import fixed_seed


class Forecaster(BaseEstimator):
    """Forecasts of one or many series, with intervals, from an ensemble that a backtest weighs.

    Parameters
    ----------
    horizon : the steps to forecast. "auto" suits the calendar, or is the number of future input rows.
    season : "auto" finds the seasons. Else a period in rows, several such as (24, 168), or None.
    level : the intervals' coverage in percent, or several.
    bounds : "auto" keeps a series that was never negative so. Else None, or (low, high) with None for open.
    freq, aggregate : a period such as "D" or "15min", and "sum" or "mean", to turn transactions into a series.
    missing : a value, or several, that stand for "no value", such as -200.
    decimal, date_order : "." or ",", and "dmy", "mdy" or "ymd", for text that leaves them open.
    reservoir : False leaves out the reservoir candidates, to show what they add.
    n_jobs : joblib workers for many series. `scheduler`, a Dask address, fits them on a cluster instead.
    random_state : seeds the reservoirs.

    Attributes
    ----------
    backtest_ : a DataFrame of the scored backtest.
    failures_ : for each series that could not be fitted or updated, the cause.
    """

    groups_: list[Group]
    failures_: dict[Any, str]

    def __init__(
        self,
        *,
        horizon: int | str = "auto",
        season: Any = "auto",
        level: Any = 90,
        bounds: Any = "auto",
        freq: str | None = None,
        aggregate: str | None = None,
        missing: Any = None,
        decimal: str | None = None,
        date_order: str | None = None,
        reservoir: bool = True,
        n_jobs: int | None = None,
        scheduler: str | None = None,
        random_state: Any = 0,
    ) -> None:
        self.horizon = horizon
        self.season = season
        self.level = level
        self.bounds = bounds
        self.freq = freq
        self.aggregate = aggregate
        self.missing = missing
        self.decimal = decimal
        self.date_order = date_order
        self.reservoir = reservoir
        self.n_jobs = n_jobs
        self.scheduler = scheduler
        self.random_state = random_state

    @starts_afresh
    def fit(
        self, y: Any, X: Any = None, *, time: Any = None, target: Any = None, id: Any = None, inputs: Any = None
    ) -> Self:
        """Backtest the candidates on y: an array, a Series with or without dates, or a table.

        `time`, `target`, `id` and `inputs` name a table's columns, where they are not plain from it.
        X holds known inputs, one row for each of y's. NaN is a missing value.
        """
        _levels(self.level)
        request, spelling = self._request(), checked_spelling(_listed(self.missing), self.decimal, self.date_order)
        table, columns = as_table(y, X, {"time": time, "target": target, "id": id, "inputs": inputs})
        split = split_table(table, columns, spelling)
        failures, tasks = _faults(split, columns), []
        for series_id, given in split.series.items():
            names = [_name(columns, series_id, place) for place in range(len(columns.targets))]
            sound = [place for place, name in enumerate(names) if name not in failures]
            for places in joint_sets(given.values, sound):
                own = replace(given, values=given.values[:, places])
                tasks.append((series_id, places, [names[place] for place in places], own, request))
        outcomes = run_all(fit_group, tasks, "Backtesting", self.n_jobs, self.scheduler)
        groups = _survivors(outcomes, [task[2] for task in tasks], failures)
        self.request_, self.spelling_, self.columns_, self.notes_ = request, spelling, columns, split.notes
        self.groups_, self.failures_ = groups, failures
        return self

    @all_or_nothing
    def update(self, new_rows: Any, X: Any = None) -> Self:
        """Take in later rows, laid out as in `fit`. Rows for times already seen replace the old ones.

        There is no new backtest: the seasons, the candidates' weights and the intervals' widths stay.
        """
        check_is_fitted(self, "groups_")
        table, columns = later_table(new_rows, X, self.columns_)
        split = split_table(table, columns, self.spelling_)
        failures, groups = _faults(split, self.columns_), list(self.groups_)
        for series_id in split.series.keys() - {group.id for group in groups}:
            failures[_name(self.columns_, series_id, 0)] = "The model has no such series: fit it again to include it."
        places = [
            place
            for place, group in enumerate(groups)
            if group.id in split.series and not failures.keys() & group.names
        ]
        tasks = [(groups[place], split.series[groups[place].id], self.request_) for place in places]
        outcomes = run_all(Group.updated, tasks, "Updating", 1, None)
        _survivors(outcomes, [groups[place].names for place in places], failures)
        for place, outcome in zip(places, outcomes, strict=True):
            groups[place] = outcome if isinstance(outcome, Group) else groups[place]
        self.groups_, self.failures_, self.notes_ = groups, failures, split.notes
        return self

    def forecast(self, horizon: int | None = None, X: Any = None, level: Any = None) -> pd.DataFrame:
        """The columns series (if there are several), time, forecast, lower and upper.

        X holds the known inputs' future rows, unless `fit` or `update` had them as rows with no target.
        """
        results = self.results(horizon, X, level)
        if results.failures:
            name, cause = next(iter(results.failures.items()))
            message = f"{len(results.failures)} series could not be forecast. The first is {name!r}: {cause}"
            warn(message)
        return results.table()

    def results(self, horizon: int | None = None, X: Any = None, level: Any = None) -> Results:
        """The forecast with all that its report and its picture show."""
        check_is_fitted(self, "groups_")
        levels = _levels(self.level if level is None else level)
        horizon = None if horizon is None else whole_number("horizon", horizon, most=MOST_HORIZON)
        futures = {} if X is None else future_inputs(X, self.columns_, self.spelling_, self.groups_)
        failures = dict(self.failures_)
        groups = [group for group in self.groups_ if not failures.keys() & group.names]
        tasks = [(group, horizon, futures.get(group.id), levels) for group in groups]
        outcomes = run_all(Group.results, tasks, "Forecasting", self.n_jobs, None)
        series = [
            result for part in _survivors(outcomes, [group.names for group in groups], failures) for result in part
        ]
        return Results(series, levels, self._has_names, failures, self.notes_)

    @property
    def backtest_(self) -> pd.DataFrame:
        check_is_fitted(self, "groups_")
        parts = [
            (name, group.series.timeline, group.start + group.ensemble.origins, choice.backtest)
            for group in self.groups_
            for name, choice in zip(group.names, group.ensemble.choices, strict=True)
        ]
        return backtest_table(parts, self._has_names)

    @property
    def _has_names(self) -> bool:
        return self.columns_.id is not None or len(self.columns_.targets) > 1

    def _request(self) -> Request:
        if self.aggregate is not None:
            one_of("aggregate", self.aggregate, ("sum", "mean"))
            if self.freq is None:
                raise ValueError(f"aggregate={self.aggregate!r} needs a period: give freq too, such as D.")
        if self.freq is not None:
            period_calendar(self.freq, 0)
        if self.n_jobs is not None and (not isinstance(self.n_jobs, Integral) or not self.n_jobs):
            raise ValueError(f"n_jobs={self.n_jobs!r} is not allowed: give a number of workers, or -1 for all cores.")
        return Request(
            None if is_auto(self.horizon) else whole_number("horizon", self.horizon, most=MOST_HORIZON),
            _periods(self.season),
            _bounds(self.bounds),
            self.freq,
            self.aggregate,
            fixed_seed(self.random_state, below=2**31),
            true_or_false("reservoir", self.reservoir),
        )


def _name(columns: Columns, series_id: Any, target: int) -> Any:
    if columns.id is None:
        return columns.targets[target]
    return series_id if len(columns.targets) == 1 else f"{series_id}/{columns.targets[target]}"


def _faults(split: Split, columns: Columns) -> dict[Any, str]:
    return {
        _name(columns, series_id, place): cause
        for (series_id, target), cause in split.faults.items()
        for place in (range(len(columns.targets)) if target is None else [target])
    }


def _survivors(outcomes: list[Any], names: list[list[Any]], failures: dict[Any, str]) -> list[Any]:
    """Record the exceptions among the outcomes in `failures`, and return the rest. It raises if none is left."""
    errors = [outcome for outcome in outcomes if isinstance(outcome, Exception)]
    for outcome, own in zip(outcomes, names, strict=True):
        if isinstance(outcome, Exception):
            failures.update(dict.fromkeys(own, str(outcome)))
    if len(errors) == len(outcomes):
        name, cause = next(iter(failures.items()), (None, "There is no series to forecast."))
        kind = RuntimeError if errors and isinstance(errors[0], RuntimeError) else ValueError
        raise kind(cause if len(failures) <= 1 else f"None of the {len(failures)} series is usable. {name}: {cause}")
    return [outcome for outcome in outcomes if not isinstance(outcome, Exception)]


def _listed(value: Any) -> list[Any]:
    return [] if value is None else list(value) if pd.api.types.is_list_like(value) else [value]


def _levels(level: Any) -> list[float]:
    levels = _listed(level)
    if not levels or not all(isinstance(value, Real) and 1 <= float(value) < 100 for value in levels):
        raise ValueError(f"level={level!r} is not allowed: give a percentage from 1 to below 100, such as 90.")
    return sorted({float(value) for value in levels})


def _periods(season: Any) -> tuple[float, ...] | None:
    if is_auto(season):
        return None
    periods = [period for period in _listed(season) if period != 1]
    if len(periods) > 4 or not all(isinstance(p, Real) and 2 <= float(p) <= LONGEST_SEASON for p in periods):
        raise ValueError(
            f"season={season!r} is not allowed: give 'auto', 1, or up to four periods from 2 to {LONGEST_SEASON:,}."
        )
    return tuple(sorted({float(period) for period in periods}))


def _bounds(bounds: Any) -> tuple[float, float] | None:
    if is_auto(bounds):
        return None
    pair = [None, None] if bounds is None or (isinstance(bounds, str) and bounds == "none") else _listed(bounds)
    if len(pair) == 2 and all(isinstance(limit, Real | None) for limit in pair):
        low, high = (
            (-math.inf if pair[0] is None else float(pair[0])),
            (math.inf if pair[1] is None else float(pair[1])),
        )
        if low < high:
            return low, high
    raise ValueError(f"bounds={bounds!r} is not allowed: give 'auto', None, or a low and a higher limit.")
