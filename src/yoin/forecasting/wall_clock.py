"""People keep to the wall clock. So a series of hours is forecast on that clock's rows, and then put back on its own.

The pipeline does both at its edge, and no stage knows that clocks change.
"""

from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from typing import NamedTuple

import numpy as np

from yoin._base import Floats, Ints
from yoin._base.ragged import last_true, offsets_of, ranges
from yoin._base.time_units import HOUR
from yoin.forecasting.ensemble.backtest import Backtest
from yoin.forecasting.ensemble.components import Components
from yoin.forecasting.ensemble.stages import Prediction
from yoin.forecasting.preprocessing.windows import Windows
from yoin.timeseries.calendars.grids import Clock
from yoin.timeseries.panel.panel import Panel
from yoin.timeseries.panel.timeline import Timeline


class WallClock(NamedTuple):
    """Of one series whose clocks change."""

    rows: Ints  # for each of the series' rows and those that follow it, its row on the wall clock
    length: int  # of the series

    def on_wall(self, values: Floats) -> Floats:
        """The hour that the clocks skip is NaN, and of one that they repeat, the first counts."""
        rows, firsts = np.unique(self.rows[: len(values)], return_index=True)
        moved = np.full((rows[-1] + 1, *values.shape[1:]), np.nan)
        moved[rows] = values[firsts]
        return moved

    def own_rows(self, wall_rows: Ints) -> Ints:
        return np.searchsorted(np.maximum.accumulate(self.rows), wall_rows)

    def steps(self, wall_cutoff: int | Ints, cutoff: int | Ints, horizon: int) -> Ints:
        """The wall clock's step for each of the series' own after a cutoff."""
        ahead = self.rows[np.asarray(cutoff)[..., None] + np.arange(horizon)]
        return np.maximum(ahead - np.asarray(wall_cutoff)[..., None], 0)


class WallClocks:
    """`panel` is on the wall clock's rows. Each method takes some of its series, and results that follow them."""

    def __init__(self, panel: Panel, horizon: int) -> None:
        self._own_lengths, self._clocks = panel.lengths, _clocks_of(panel, horizon + 1)
        self.panel = _on_wall(panel, self._clocks) if self._clocks else panel
        self._wall_lengths = self.panel.lengths

    def wall_horizon(self, series: Ints, horizon: int) -> int:
        """Enough of the wall clock's steps to hold so many of each series' own."""
        return max(horizon, int(self._steps(series, horizon).max()) + 1)

    def wall_forecasts(self, series: Ints, forecasts: Floats) -> Floats:
        horizon = forecasts.shape[1]
        on_wall = np.pad(forecasts, [(0, 0), (0, self.wall_horizon(series, horizon) - horizon)], mode="edge")
        np.put_along_axis(on_wall, self._steps(series, horizon), forecasts, axis=1)
        return on_wall

    def own_backtest(self, series: Ints, backtest: Backtest) -> Backtest:
        """It is changed in place."""
        origins, horizon = backtest.mean.shape[1:]
        for place, clock in self._among(series):
            wall_cutoffs = backtest.cutoffs[place].copy()
            backtest.cutoffs[place] = np.where(wall_cutoffs > 0, clock.own_rows(wall_cutoffs - 1) + 1, 0)
            steps = clock.steps(wall_cutoffs, backtest.cutoffs[place], horizon)
            for table in (backtest.mean[place], backtest.median[place], backtest.scores[place]):
                table[:] = table[np.arange(origins)[:, None], steps.clip(max=horizon - 1)]
                table[steps >= horizon] = np.nan
        return backtest

    def own_prediction(self, series: Ints, prediction: Prediction, horizon: int) -> Prediction:
        if not self._clocks:
            return prediction
        outliers = prediction.findings.outliers
        for place, clock in self._among(series):
            outliers[place] = clock.own_rows(outliers[place])
        return prediction._replace(distribution=prediction.distribution.at_steps(self._steps(series, horizon)))

    def own_components(self, series: Ints, components: Components, horizon: int) -> Components:
        if not self._clocks:
            return components
        first_rows = components.first_rows.copy()
        for place, clock in self._among(series):
            first_rows[place] = clock.own_rows(first_rows[place])
        layout = Windows(self._own_lengths[series] + horizon - first_rows)
        wall_rows = ranges(first_rows, layout.lengths)
        for place, clock in self._among(series):
            own = layout.part(wall_rows, place)
            own[:] = clock.rows[own]
        sources = wall_rows + layout.each(components.layout.offsets[:-1] - components.first_rows)
        return components.at_rows(sources, layout, first_rows)

    def _steps(self, series: Ints, horizon: int) -> Ints:
        """(series, horizon): the wall clock's step for each of the forecast's."""
        steps = np.tile(np.arange(horizon), (len(series), 1))
        for place, clock in self._among(series):
            steps[place] = clock.steps(self._wall_lengths[series[place]], clock.length, horizon)
        return steps

    def _among(self, series: Ints) -> Iterator[tuple[int, WallClock]]:
        """Those whose clocks change, by their place."""
        return ((place, self._clocks[own]) for place, own in enumerate(series.tolist()) if own in self._clocks)


def _clocks_of(panel: Panel, ahead: int) -> dict[int, WallClock]:
    if not any(timeline.in_utc for timeline in panel.timelines):
        return {}
    find = cache(lambda place, start, length: _clock_of(panel.timelines[place], start, length, ahead))
    spans = zip(panel.timeline_places.tolist(), panel.starts.tolist(), panel.lengths.tolist(), strict=True)
    return {series: clock for series, span in enumerate(spans) if (clock := find(*span))}


def _clock_of(timeline: Timeline, start: int, length: int, ahead: int) -> WallClock | None:
    """None if the clocks do not change."""
    calendar = timeline.calendar
    if not (timeline.in_utc and isinstance(calendar, Clock) and calendar.open_slots is None and calendar.step <= HOUR):
        return None
    rows = np.arange(length + ahead)
    offsets = timeline.utc_offsets(calendar.times(start + rows))
    shifts = (offsets - offsets[0]) // calendar.step
    return WallClock(np.maximum(rows + shifts, 0), length) if shifts.any() else None


def _on_wall(panel: Panel, clocks: dict[int, WallClock]) -> Panel:
    values, observed, inputs = (
        np.split(table, offsets[1:-1])
        for table, offsets in (
            (panel.values, panel.offsets),
            (panel.observed, panel.offsets),
            (panel.inputs, panel.input_offsets),
        )
    )
    for series, clock in clocks.items():
        values[series], observed[series] = clock.on_wall(values[series]), clock.on_wall(observed[series])
        moved = clock.on_wall(inputs[series][: len(clock.rows)])
        inputs[series] = moved[last_true(np.isnan(moved).sum(axis=1) == 0)]
    return replace(
        panel,
        values=np.concatenate(values),
        observed=np.concatenate(observed),
        offsets=offsets_of([len(own) for own in values]),
        inputs=np.concatenate(inputs),
        input_offsets=offsets_of([len(own) for own in inputs]),
    )
