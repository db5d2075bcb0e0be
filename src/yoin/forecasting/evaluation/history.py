"""The whole table, read once: the rows that the windows are cut from, and the outcomes that they are scored on."""

from copy import copy
from dataclasses import replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from sklearn.base import clone

from yoin._base import Bools, Floats, Ints
from yoin._base.threads import serial_blas
from yoin.forecasting.forecaster import Data, Forecaster, Names
from yoin.forecasting.ignoring import without_stretches
from yoin.forecasting.settings import MAX_HORIZON, Settings
from yoin.timeseries.observations import Observations
from yoin.timeseries.panel.panel import build_panel


class DeferredForecaster(Forecaster):
    """Its `fit` only reads the table, and `completed` does the rest, so that some rows can be taken away between."""

    def _fit(self, settings: Settings, jobs: int | None, scheduler: str | None) -> None:
        pass

    @serial_blas()
    def completed(self) -> Self:
        model = copy(self)
        Forecaster._fit(model, model._settings(), model.n_jobs, model.scheduler)
        return model


class History:
    """`panel` has the table's regular series, and after them any totals."""

    def __init__(self, model: Forecaster, y: Data, X: Data | None, names: dict[str, Names]) -> None:
        self.model = read = DeferredForecaster(**clone(model).get_params()).fit(y, X, **names)
        self.settings, self.columns, self.in_periods = read._settings(), read.columns_, read.freq is not None
        series, self.failures = build_panel(
            read.observations_, read.columns_, read.notation_.words, read.freq, read.aggregate
        )
        self.panel = read._hierarchy(series, self.settings).panel
        self.lengths, self.totals = self.panel.lengths, len(self.panel) - len(series)
        self.is_dated = self.panel.timelines[0].is_dated

    @cached_property
    def names(self) -> list[Any]:
        """Of each id's series for each target, whether or not it failed."""
        return self.columns.series_names(self.model.observations_.ids)

    @cached_property
    def places(self) -> dict[Any, int]:
        return {name: place for place, name in enumerate(self.panel.names)}

    @cached_property
    def observations(self) -> Observations:
        """Without the values of the series that failed, which would else be in a window's totals and not in these."""
        given = self.model.observations_
        if not self.failures:
            return given
        has_failed = np.array([name in self.failures for name in self.names]).reshape(len(given.ids), -1)
        values = np.where(np.repeat(has_failed, np.diff(given.offsets), axis=0), np.nan, given.rows.values)
        return replace(given, rows=replace(given.rows, values=values), faults=[])

    @cached_property
    def outcomes(self) -> Floats:
        """The panel's values, but for those in the stretches to ignore."""
        return without_stretches(self.panel, self.settings.ignore)

    @cached_property
    def horizons(self) -> Ints:
        """For each series: the one given, or as many steps as the inputs are known ahead, or its calendar's."""
        panel, future = self.panel, self.panel.future_lengths
        if self.settings.horizon:
            return np.full(len(panel), self.settings.horizon)
        if future.any():
            return np.full(len(panel), min(int(np.median(future[future > 0])), MAX_HORIZON))
        return np.array([timeline.calendar.default_horizon for timeline in panel.timelines])[panel.timeline_places]

    def is_total(self, series: Ints) -> Bools:
        return series >= len(self.panel) - self.totals

    def rows_at(self, series: Ints, times: Any, utc_offsets: Ints | None) -> tuple[Ints, Bools]:
        """For a time of each of these series: its row, counted from the series' first, and whether it has one."""
        rows, is_on_calendar = np.zeros(len(series), dtype=np.int64), np.zeros(len(series), dtype=np.bool_)
        for timeline, own in self.panel.by_timeline(series):
            offsets = None if utc_offsets is None else utc_offsets[own]
            rows[own], is_on_calendar[own] = timeline.rows(times[own], offsets, self.in_periods)
        return rows - self.panel.starts[series], is_on_calendar

    def at(self, values: Floats, series: Ints, rows: Ints) -> Floats:
        """Of values that are laid out as the panel's, with NaN for a row outside its series."""
        is_inside = (rows >= 0) & (rows < self.lengths[series])
        return np.where(is_inside, values[self.panel.offsets[series] + np.where(is_inside, rows, 0)], np.nan)
