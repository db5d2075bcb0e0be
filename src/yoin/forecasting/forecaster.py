"""The automatic forecaster."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import replace
from numbers import Integral
from typing import Any, Literal, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from yoin._base import Floats
from yoin._base.checks import is_auto, one_of, true_or_false, warn, whole_number
from yoin._base.fitting import all_or_nothing, starts_afresh
from yoin._base.seeds import fixed_seed
from yoin._base.threads import serial_blas
from yoin.errors import InputError, option, setting
from yoin.forecasting.events_table import events_frame
from yoin.forecasting.ignoring import checked_stretches
from yoin.forecasting.results.forecast import Results
from yoin.forecasting.results.future.adjustments import adjustment_of
from yoin.forecasting.results.future.adjustments_table import read_changes
from yoin.forecasting.results.future.periods import checked_period
from yoin.forecasting.results.intervals import Point, Request, checked_point
from yoin.forecasting.results.past.backtest import backtest_table
from yoin.forecasting.settings import (
    MAX_HORIZON,
    Settings,
    checked_bounds,
    checked_levels,
    checked_periods,
    checked_quantiles,
)
from yoin.forecasting.source import FittedTable, Source
from yoin.timeseries.calendars.public_holidays import check_holidays
from yoin.timeseries.future_inputs import with_future_inputs
from yoin.timeseries.intake import first_rows, with_later_rows
from yoin.timeseries.notation import Notation, ParseOptions, parse_options
from yoin.timeseries.observations import Observations
from yoin.timeseries.panel.resampling import period_calendar
from yoin.timeseries.updating.merging import How

Data = Any  # an array, or a series or data frame of any library that Narwhals knows
Names = Hashable | Sequence[Hashable] | None
Numbers = float | Sequence[float]

_REFITTED = "The model was saved by a release with another method, so it was fitted again from its own rows."


class Forecaster(BaseEstimator):
    """Forecasts of one or many series, with intervals and a backtest, and with nothing to tune.

    A pretrained reservoir steers a bank of simple forecasts, the series' own backtest checks it, and the series of a
    table learn from each other.

    Parameters
    ----------
    horizon : int or "auto", default="auto"
        The steps to forecast. "auto" suits the calendar, or is the number of future rows of the known inputs.
    season : float, sequence of float, "auto" or None, default="auto"
        The periods in rows, such as (24, 168). "auto" finds them.
    level : float or sequence of float, default=90
        The intervals' coverage, in percent.
    point : {"mean", "median"}, default="mean"
        What the column `forecast` holds. Totals, sums over time and components are those of the means either way.
    bounds : (low, high), "auto" or None, default="auto"
        "auto" keeps a series that was never negative so. Either limit may be None.
    holidays : str, optional
        A country, or a country and a region, such as "US" or "ES-MD".
    events : data frame, optional
        Your own events, past and future: the columns name and date, and if wanted end and the id columns.
    ignore : sequence of (first, last), optional
        Stretches not to learn from, such as ``[("2020-03", "2020-06")]``.
    totals : bool, default=False
        Also forecast the sums over the id columns, and make all levels add up.
    freq : str, optional
        A period, such as "D" or "15min", to put the rows in.
    aggregate : {"sum", "mean"}, optional
        How to combine the rows of one period.
    missing : object or sequence, optional
        Values that stand for "no value", such as -200.
    dash : {"zero", "missing"}, optional
        What a cell that holds only a dash stands for, in a column that leaves it open.
    where : dict, optional
        Keeps the rows that have a value, or one of several, in each of these columns: ``{"status": "valid"}``.
    decimal : {".", ","}, optional
        The decimal mark, for text that leaves it open.
    date_order : {"dmy", "mdy", "ymd"}, optional
        The same for dates.
    timezone : str, optional
        The zone, such as "Asia/Kolkata", of times that give none, and to which the others are moved.
    reservoir : bool, default=True
        False leaves out every reservoir, the gate's included.
    n_jobs : int, optional
        joblib's workers, for many series.
    scheduler : str, optional
        The address of a Dask cluster to fit on instead.
    random_state : int or None, default=0
        Seeds the closed-loop and the driven reservoirs, and the sample paths.

    Attributes
    ----------
    backtest_ : DataFrame
        The columns series (if there are several), origin, time, step, actual, forecast, its median q0.5, mean (if
        the forecast is the median), naive and seasonal_naive.
    failures_ : dict
        For each series that could not be fitted, the cause.

    Examples
    --------
    >>> import yoin
    >>> model = yoin.Forecaster(horizon=3).fit(yoin.datasets.mauna_loa_co2())
    >>> model.forecast().round({"forecast": 0})[["time", "forecast"]]
            time  forecast
    0 2002-01-01     372.0
    1 2002-02-01     373.0
    2 2002-03-01     374.0
    """

    observations_: Observations
    fitted_: FittedTable

    def __init__(
        self,
        *,
        horizon: int | Literal["auto"] = "auto",
        season: Numbers | Literal["auto"] | None = "auto",
        level: Numbers = 90,
        point: Point = "mean",
        bounds: Sequence[float | None] | Literal["auto"] | None = "auto",
        holidays: str | None = None,
        events: Data | None = None,
        ignore: Sequence[tuple[object, object]] | None = None,
        totals: bool = False,
        freq: str | None = None,
        aggregate: Literal["sum", "mean"] | None = None,
        missing: object = None,
        dash: Literal["zero", "missing"] | None = None,
        where: Mapping[Hashable, object] | None = None,
        decimal: Literal[".", ","] | None = None,
        date_order: Literal["dmy", "mdy", "ymd"] | None = None,
        timezone: str | None = None,
        reservoir: bool = True,
        n_jobs: int | None = None,
        scheduler: str | None = None,
        random_state: int | np.random.Generator | None = 0,
    ) -> None:
        self.horizon = horizon
        self.season = season
        self.level = level
        self.point = point
        self.bounds = bounds
        self.holidays = holidays
        self.events = events
        self.ignore = ignore
        self.totals = totals
        self.freq = freq
        self.aggregate = aggregate
        self.missing = missing
        self.dash = dash
        self.where = where
        self.decimal = decimal
        self.date_order = date_order
        self.timezone = timezone
        self.reservoir = reservoir
        self.n_jobs = n_jobs
        self.scheduler = scheduler
        self.random_state = random_state

    @starts_afresh
    def fit(
        self,
        y: Data,
        X: Data | None = None,
        *,
        time: Names = None,
        target: Names = None,
        id: Names = None,
        inputs: Names = None,
        observed: Names = None,
    ) -> Self:
        """Read the series, and backtest the method on them.

        Parameters
        ----------
        y : array-like, series or data frame
            NaN is a missing value. The columns of a 2-D array, or of a numeric frame indexed by time, are all targets.
        X : array-like or data frame, optional
            Known inputs, a row for each of y's.
        time, target, id : column name or sequence of them, optional
            Where they are not plain from the table. ``time="none"`` counts the rows as steps.
        inputs : column name or sequence of them, optional
            Numbers or words that are known ahead. Their future is in the last rows, where the target is empty.
        observed : column name or sequence of them, optional
            Numbers that are known only for the past, and that may lead the target.

        Returns
        -------
        self
            The fitted model.
        """
        names = {"time": time, "target": target, "id": id, "inputs": inputs, "observed": observed}
        source = source_of(self, y, X, names)
        self.columns_, self.observations_, self.notation_ = source.columns, source.observations, source.options.usual
        self.seed_, self.notes_, self.refitted_ = source.settings.seed, source.notes, False
        self.fitted_ = source.fitted()
        return self

    @all_or_nothing
    def update(
        self, new_rows: Data | None = None, X: Data | None = None, *, how: How = None, events: Data | None = None
    ) -> Self:
        """Take in more rows, and become what a fresh fit on all the rows would be.

        Parameters
        ----------
        new_rows, X : array-like, series or data frame
            Laid out as in `fit`. A row for a time already seen replaces the old one, but an empty cell erases
            nothing. Transactions are added, but for those that repeat stored ones in every column.
        how : {"append", "replace"}, optional
            Settles rows that could be either additions or corrections.
        events : data frame, optional
            More events, which are added to the model's. With these, `new_rows` may be left out.

        Returns
        -------
        self
            The model, which has learned from these too.
        """
        check_is_fitted(self, "fitted_")
        settings = self._settings(self.seed_)
        if how is not None:
            one_of("how", how, ("append", "replace"))
        options, failed_before = self._parse_options(self.notation_), self.failures_.keys()
        self.notes_ = []
        if new_rows is not None or events is None:
            self.observations_, self.notation_, self.notes_ = with_later_rows(
                self.observations_, self.columns_, new_rows, X, options, how
            )
        source = self._source(settings).with_events([self.events, events])
        self.notes_, self.fitted_ = [note for note in source.notes if note != _REFITTED], source.fitted()
        if events is not None:
            self.events = self._events_table()
        if self.failures_.keys() - failed_before and self.columns_.time and not self.observations_.faults:
            self.notes_.append(
                "The rows of a series that failed are kept. To remove a wrong one, "
                f"send its time again with no value and {setting('how', 'replace')}."
            )
        return self

    def forecast(
        self,
        horizon: int | None = None,
        X: Data | None = None,
        level: Numbers | None = None,
        *,
        quantiles: Numbers | None = None,
        cumulative: bool = False,
        by: str | None = None,
        adjust: Data | None = None,
    ) -> pd.DataFrame:
        """The forecast, as a table. It warns if some series have none.

        Parameters
        ----------
        horizon : int, optional
            In place of the one that was fitted for.
        X : array-like or data frame, optional
            The known inputs' future rows, unless `fit` or `update` had them. Rows with times are matched by those.
        level : float or sequence of float, optional
            In place of the model's.
        quantiles : float or sequence of float, optional
            Each adds a column, such as q0.1.
        cumulative : bool, default=False
            Forecast the running total over the horizon.
        by : str, optional
            A calendar period, such as "W", "M", "Q" or "Y", to sum the forecast over. Each is named by its start. One
            that has begun includes its actual rows, and one that the horizon does not finish is left out.
        adjust : data frame, optional
            What only you know: the columns series (if there are several), from, to, and factor or value. A value is for
            each row, and `to` counts whole. A total's change is spread over its parts. Nothing is learned or saved.

        Returns
        -------
        DataFrame
            The columns series (if there are several), time, forecast, lower and upper. `forecast` is the mean, unless
            `point` asks for the median.
        """
        results = self.results(horizon, X, level, quantiles=quantiles, cumulative=cumulative, by=by, adjust=adjust)
        if results.failures:
            name, cause = next(iter(results.failures.items()))
            warn(f"{len(results.failures)} series could not be forecast. The first is {name!r}: {cause}")
        return results.table()

    @serial_blas()
    def results(
        self,
        horizon: int | None = None,
        X: Data | None = None,
        level: Numbers | None = None,
        *,
        quantiles: Numbers | None = None,
        cumulative: bool = False,
        by: str | None = None,
        adjust: Data | None = None,
    ) -> Results:
        """The same forecast as `forecast`, with all that its summary, its report and its pictures show."""
        check_is_fitted(self, "fitted_")
        request = Request(
            checked_levels(self.level if level is None else level),
            checked_quantiles(quantiles),
            checked_point(self.point),
            true_or_false("cumulative", cumulative),
            None if by is None else checked_period(by),
        )
        horizon = None if horizon is None else whole_number("horizon", horizon, most=MAX_HORIZON)
        fitted, source = self.fitted_, self._source(self.fitted_.fit.settings)
        if X is not None:
            ids, in_periods = self.observations_.ids, self.freq is not None
            fitted = replace(
                fitted, panel=with_future_inputs(fitted.panel, X, ids, self.columns_, source.options, in_periods)
            )
        results = source.results(fitted, request, horizon)
        if adjust is None:
            return results
        changes, notes = read_changes(adjust, results.history, results.failures, source.options)
        return replace(
            results,
            table_notes=results.table_notes + notes,
            adjustment=adjustment_of(results.history, results.forecasts, changes),
        )

    def sample(self, paths: int = 1000, horizon: int | None = None, X: Data | None = None) -> Floats:
        """Possible futures, as (series, paths, horizon). See `Results.sample`."""
        return self.results(horizon, X).sample(paths)

    def components(self, horizon: int | None = None, X: Data | None = None) -> pd.DataFrame:
        """Trend, seasons, holidays, each input and the rest, over all times. See `Results.components`."""
        return self.results(horizon, X).components()

    def anomalies(self) -> pd.DataFrame:
        """The rows of the history that lie far from what was expected of them. See `Results.anomalies`."""
        return self._results_on_the_past().anomalies()

    def effects(self) -> pd.DataFrame:
        """What each input and each event is worth, with an interval. See `Results.effects`."""
        return self._results_on_the_past().effects()

    @property
    def backtest_(self) -> pd.DataFrame:
        check_is_fitted(self, "fitted_")
        history = self._source(self.fitted_.fit.settings).history(self.fitted_.panel)
        return backtest_table(history, self.fitted_.fit.parts, checked_point(self.point))

    @property
    def failures_(self) -> dict[Any, str]:
        check_is_fitted(self, "fitted_")
        return self.fitted_.failures

    @all_or_nothing
    def _after_loading(self) -> None:
        """A file whose fitted part came from another method is fitted again, with no worker and no cluster."""
        if hasattr(self, "observations_"):
            self.notes_, self.refitted_ = [], self.fitted_ is None
            if self.refitted_:
                self.fitted_ = replace(self._fresh_source(), jobs=None, scheduler=None).fitted()

    @serial_blas()
    def _refit(self) -> None:
        """On the same rows, after a change of setting."""
        self.fitted_ = self._fresh_source().fitted()

    def _results_on_the_past(self) -> Results:
        """What they say of the history needs no future inputs, so the last ones stand in for any that are lacking."""
        check_is_fitted(self, "fitted_")
        panel, fit = self.fitted_.panel, self.fitted_.fit
        ahead = np.maximum(panel.future_lengths, max(part.horizon for part in fit.parts))
        fitted = replace(self.fitted_, panel=panel.with_inputs_held(panel.lengths + ahead))
        return self._source(fit.settings).results(fitted, Request(checked_levels(self.level), [], "mean"))

    def _events_table(self) -> pd.DataFrame | None:
        """The events that it was fitted with, however they were given."""
        return events_frame(self.fitted_.fit.settings.events, self.columns_)

    def _fresh_source(self) -> Source:
        """With the settings as they are now, and not as they were fitted."""
        return self._source(self._settings(self.seed_)).with_events(self.events)

    def _source(self, settings: Settings) -> Source:
        notes, options = [_REFITTED] * self.refitted_ + self.notes_, self._parse_options(self.notation_)
        return Source(
            self.observations_,
            self.columns_,
            options,
            notes,
            self.freq,
            self.aggregate,
            settings,
            self.n_jobs,
            self.scheduler,
        )

    def _parse_options(self, usual: Notation | None) -> ParseOptions:
        return parse_options(
            self.missing,
            self.decimal,
            self.date_order,
            usual,
            timezone=self.timezone,
            aggregates=self.aggregate is not None,
            dash=self.dash,
            where=self.where,
        )

    def _settings(self, seed: int) -> Settings:
        checked_levels(self.level)
        checked_point(self.point)
        if self.aggregate is not None:
            one_of("aggregate", self.aggregate, ("sum", "mean"))
            if self.freq is None:
                raise InputError(
                    f"{setting('aggregate', self.aggregate)} needs a period: give {option('freq')} too, such as D."
                )
        if self.freq is not None:
            period_calendar(self.freq, 0)
        if self.holidays is not None:
            check_holidays(self.holidays)
        if self.n_jobs is not None and (not isinstance(self.n_jobs, Integral) or not self.n_jobs):
            raise InputError(
                f"{setting('n_jobs', self.n_jobs)} is not allowed: give a number of workers, or -1 for all cores."
            )
        settings = Settings(
            None if is_auto(self.horizon) else whole_number("horizon", self.horizon, most=MAX_HORIZON),
            checked_periods(self.season),
            checked_bounds(self.bounds),
            seed,
            true_or_false("reservoir", self.reservoir),
            self.holidays,
            checked_stretches(self.ignore),
            true_or_false("totals", self.totals),
        )
        if settings.totals and np.isfinite(settings.limits[1]):
            raise InputError(
                f"An upper limit in {option('bounds')} would hold for the totals too: leave one of them out."
            )
        return settings


@serial_blas()
def source_of(model: Forecaster, y: Data, X: Data | None, names: dict[str, Names]) -> Source:
    """The table as `model.fit` reads it. `names` has the columns that the user named, by role."""
    settings, options = model._settings(fixed_seed(model.random_state, below=2**31)), model._parse_options(None)
    columns, (observations, notation, notes) = first_rows(y, X, names, options)
    options = replace(options, usual=notation)
    return Source(
        observations, columns, options, notes, model.freq, model.aggregate, settings, model.n_jobs, model.scheduler
    ).with_events(model.events)
