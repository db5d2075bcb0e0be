"""The whole table, read once: the rows that the windows are cut from, and the outcomes that they are scored on."""

from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from yoin._base import Bools, Ints
from yoin.forecasting.settings import MAX_HORIZON
from yoin.forecasting.source import Source
from yoin.timeseries.observations import Observations


class WholeTable:
    """`panel` has the table's regular series, and after them any totals."""

    def __init__(self, source: Source) -> None:
        series, self.failures = source.series()
        self.source, self.history = source, source.history(series)
        self.panel, self.lengths, self.columns = self.history.panel, self.history.lengths, source.columns
        self.in_periods, self.is_dated = source.freq is not None, self.panel.timelines[0].is_dated

    @cached_property
    def names(self) -> list[Any]:
        """Of each id's series for each target, whether or not it failed."""
        return self.columns.series_names(self.source.observations.ids)

    @cached_property
    def observations(self) -> Observations:
        """Without the values of the series that failed, which would else be in a window's totals and not in these."""
        given = self.source.observations
        if not self.failures:
            return given
        has_failed = np.array([name in self.failures for name in self.names]).reshape(len(given.ids), -1)
        values = np.where(np.repeat(has_failed, np.diff(given.offsets), axis=0), np.nan, given.rows.values)
        return replace(given, rows=replace(given.rows, values=values), faults=[])

    @cached_property
    def horizons(self) -> Ints:
        """For each series: the one given, or as many steps as the inputs are known ahead, or its calendar's."""
        panel, future = self.panel, self.panel.future_lengths
        if self.source.settings.horizon:
            return np.full(len(panel), self.source.settings.horizon)
        if future.any():
            return np.full(len(panel), min(int(np.median(future[future > 0])), MAX_HORIZON))
        return np.array([timeline.calendar.default_horizon for timeline in panel.timelines])[panel.timeline_places]

    def rows_at(self, series: Ints, times: Any, utc_offsets: Ints | None) -> tuple[Ints, Bools]:
        """For a time of each of these series: its row, counted from the series' first, and whether it has one."""
        rows, is_on_calendar = np.zeros(len(series), dtype=np.int64), np.zeros(len(series), dtype=np.bool_)
        for timeline, own in self.panel.by_timeline(series):
            offsets = None if utc_offsets is None else utc_offsets[own]
            rows[own], is_on_calendar[own] = timeline.rows(times[own], offsets, self.in_periods)
        return rows - self.panel.starts[series], is_on_calendar
