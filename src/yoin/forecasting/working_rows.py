"""The rows that a series is forecast on, which are not always its own. No stage of the pipeline knows of this edge.

- People keep to the wall clock, so a series of hours is moved to that clock's rows.
- A gap at a series' end is no data, so the forecast starts before the gap and runs across it.
- A series of one or two rows gets gaps before them, to fill the shortest window.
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
from yoin.forecasting.preprocessing.batch import MIN_ROWS
from yoin.forecasting.preprocessing.windows import Windows
from yoin.timeseries.calendars.grids import Clock
from yoin.timeseries.panel.panel import Panel
from yoin.timeseries.panel.timeline import Timeline


class RowMap(NamedTuple):
    """Of one series whose working rows are not its own."""

    rows: Ints  # for each of the series' rows and those that follow it, its working row
    length: int  # of the series
    kept: int  # its rows up to the last value

    def moved(self, values: Floats) -> Floats:
        """The hour that the clocks skip is NaN, and of one that they repeat, the first counts."""
        rows, firsts = np.unique(self.rows[: len(values)], return_index=True)
        moved = np.full((rows[-1] + 1, *values.shape[1:]), np.nan)
        moved[rows] = values[firsts]
        return moved

    def own_rows(self, working_rows: Ints) -> Ints:
        return np.searchsorted(np.maximum.accumulate(self.rows), working_rows)

    def steps(self, working_cutoff: int | Ints, cutoff: int | Ints, horizon: int) -> Ints:
        """The working step for each of the series' own after a cutoff."""
        ahead = self.rows[np.asarray(cutoff)[..., None] + np.arange(horizon)]
        return np.maximum(ahead - np.asarray(working_cutoff)[..., None], 0)


class WorkingRows:
    """`panel` is on the working rows. Each method takes some of its series, and results that follow them."""

    def __init__(self, panel: Panel, horizon: int) -> None:
        self._own_lengths, self._maps = panel.lengths, _row_maps(panel, horizon + 1)
        self.panel = _on_working_rows(panel, self._maps) if self._maps else panel
        self._working_lengths = self.panel.lengths

    def working_horizon(self, series: Ints, horizon: int) -> int:
        """Enough of the working steps to hold so many of each series' own."""
        return max(horizon, int(self._steps(series, horizon).max()) + 1)

    def working_forecasts(self, series: Ints, forecasts: Floats) -> Floats:
        horizon = forecasts.shape[1]
        padded = np.pad(forecasts, [(0, 0), (0, self.working_horizon(series, horizon) - horizon)], mode="edge")
        np.put_along_axis(padded, self._steps(series, horizon), forecasts, axis=1)
        return padded

    def own_backtest(self, series: Ints, backtest: Backtest) -> Backtest:
        """It is changed in place."""
        origins, horizon = backtest.mean.shape[1:]
        for place, row_map in self._among(series):
            working_cutoffs = backtest.cutoffs[place].copy()
            backtest.cutoffs[place] = np.where(working_cutoffs > 0, row_map.own_rows(working_cutoffs - 1) + 1, 0)
            steps = row_map.steps(working_cutoffs, backtest.cutoffs[place], horizon)
            for table in (backtest.mean[place], backtest.median[place], backtest.scores[place]):
                table[:] = table[np.arange(origins)[:, None], steps.clip(max=horizon - 1)]
                table[steps >= horizon] = np.nan
        return backtest

    def own_prediction(self, series: Ints, prediction: Prediction, horizon: int) -> Prediction:
        if not self._maps:
            return prediction
        outliers = prediction.findings.outliers
        for place, row_map in self._among(series):
            outliers[place] = row_map.own_rows(outliers[place])
        return prediction._replace(distribution=prediction.distribution.at_steps(self._steps(series, horizon)))

    def own_components(self, series: Ints, components: Components, horizon: int) -> Components:
        if not self._maps:
            return components
        first_rows = components.first_rows.copy()
        for place, row_map in self._among(series):
            first_rows[place] = row_map.own_rows(first_rows[place])
        layout = Windows(self._own_lengths[series] + horizon - first_rows)
        working_rows = ranges(first_rows, layout.lengths)
        for place, row_map in self._among(series):
            own = layout.part(working_rows, place)
            own[:] = row_map.rows[own]
        sources = working_rows + layout.each(components.layout.offsets[:-1] - components.first_rows)
        return components.at_rows(sources, layout, first_rows)

    def _steps(self, series: Ints, horizon: int) -> Ints:
        """(series, horizon): the working step for each of the forecast's."""
        steps = np.tile(np.arange(horizon), (len(series), 1))
        for place, row_map in self._among(series):
            steps[place] = row_map.steps(self._working_lengths[series[place]], row_map.length, horizon)
        return steps

    def _among(self, series: Ints) -> Iterator[tuple[int, RowMap]]:
        """Those that have a map, by their place."""
        return ((place, self._maps[own]) for place, own in enumerate(series.tolist()) if own in self._maps)


def _row_maps(panel: Panel, ahead: int) -> dict[int, RowMap]:
    """For the series that need one."""
    lengths, layout = panel.lengths, Windows(panel.lengths)
    ends_in_gap, kept = np.isnan(panel.values[panel.offsets[1:] - 1]), lengths
    if ends_in_gap.any():
        kept = layout.max(np.where(np.isnan(panel.values), 0, layout.positions + 1)).astype(np.int64)
    in_utc = np.array([timeline.in_utc for timeline in panel.timelines])[panel.timeline_places]
    on_wall = cache(lambda place, start, count: _wall_rows(panel.timelines[place], start, count))
    maps = {}
    for series in np.flatnonzero(in_utc | ends_in_gap | (kept < MIN_ROWS)).tolist():
        length, padding = int(lengths[series]), max(MIN_ROWS - int(kept[series]), 0)
        rows = on_wall(int(panel.timeline_places[series]), int(panel.starts[series]), length + ahead) + padding
        if ends_in_gap[series] or (rows != np.arange(len(rows))).any():
            maps[series] = RowMap(rows, length, int(kept[series]))
    return maps


def _wall_rows(timeline: Timeline, start: int, count: int) -> Ints:
    calendar, rows = timeline.calendar, np.arange(count)
    if not (timeline.in_utc and isinstance(calendar, Clock) and calendar.open_slots is None and calendar.step <= HOUR):
        return rows
    offsets = timeline.utc_offsets(calendar.times(start + rows))
    return np.maximum(rows + (offsets - offsets[0]) // calendar.step, 0)


def _on_working_rows(panel: Panel, maps: dict[int, RowMap]) -> Panel:
    values, observed, inputs = (
        np.split(table, offsets[1:-1])
        for table, offsets in (
            (panel.values, panel.offsets),
            (panel.observed, panel.offsets),
            (panel.inputs, panel.input_offsets),
        )
    )
    starts = panel.starts.copy()
    for series, row_map in maps.items():
        values[series], observed[series] = (
            row_map.moved(values[series][: row_map.kept]),
            row_map.moved(observed[series][: row_map.kept]),
        )
        moved = row_map.moved(inputs[series][: len(row_map.rows)])
        inputs[series] = moved[last_true(np.isnan(moved).sum(axis=1) == 0, before_first=row_map.rows[0])]
        starts[series] -= row_map.rows[0]
    return replace(
        panel,
        starts=starts,
        values=np.concatenate(values),
        observed=np.concatenate(observed),
        offsets=offsets_of([len(own) for own in values]),
        inputs=np.concatenate(inputs),
        input_offsets=offsets_of([len(own) for own in inputs]),
    )
