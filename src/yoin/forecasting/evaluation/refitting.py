"""Fit each window afresh on the rows up to its cutoff, and forecast its horizon."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from yoin._base import Floats, Ints
from yoin._base.progress import progress
from yoin._base.ragged import ranges
from yoin._base.workers import workers
from yoin.errors import InputError
from yoin.forecasting.evaluation.whole_table import WholeTable
from yoin.forecasting.evaluation.windows import Window
from yoin.forecasting.results.intervals import Request
from yoin.forecasting.source import Source
from yoin.timeseries.inputs import Words
from yoin.timeseries.observations import Rows

_MANY_SERIES = 500  # from here on, the workers share the series of each window, and else they take a window each


class WindowForecast(NamedTuple):
    names: list[Any]
    seasons: Floats  # for each name, the first one found, or 0
    series: Ints  # for each row, its place among the names
    times: Any  # on the wall clock
    utc_offsets: Ints
    numbers: dict[str, Floats]
    failures: dict[Any, str]


def window_forecasts(
    whole: WholeTable, windows: list[Window], request: Request, are_separate: bool
) -> Iterator[WindowForecast | str]:
    """For each window, its forecast or why it has none. Windows that `are_separate` see only their own series."""
    by_window = len(windows) > 1 and (are_separate or len(whole.panel) < _MANY_SERIES)

    def tasks() -> Iterator[tuple[Any, ...]]:
        for window in windows:
            if are_separate:
                ids = np.unique(whole.panel.sources[window.series])
            else:
                ids = np.arange(len(whole.observations.ids))
            own, names = _truncated(whole, window, ids)
            yield replace(own, jobs=None, scheduler=None) if by_window else own, names, request

    jobs, scheduler = (whole.source.jobs, whole.source.scheduler) if by_window else (1, None)
    with progress("Evaluating", len(windows)) as advance, workers(jobs, scheduler) as run:
        for forecast in run(_forecast, tasks()):
            yield forecast
            advance(1)


def _truncated(whole: WholeTable, window: Window, ids: Ints) -> tuple[Source, dict[Any, Any]]:
    """The table as if it ended at the cutoff, but for the known inputs; and each series' name in the whole."""
    source, every, known = whole.source, whole.observations, len(whole.columns.inputs)
    lengths = every.offsets[ids + 1] - every.offsets[ids]
    places, owners = ranges(every.offsets[ids], lengths), np.repeat(ids, lengths)
    given = every.rows.take(places)
    if given.times is None:
        steps = places - every.offsets[owners] - window.row
    else:
        steps = window.timeline.rows(given.times, given.utc_offsets, whole.in_periods)[0] - window.row
    given.values[steps > 0], given.inputs[steps > 0, known:] = np.nan, np.nan

    started = np.unique(owners[given.has_value])
    is_kept = (steps <= (window.horizon if known else 0)) & np.isin(owners, started)
    rows, words = _with_own_words(given.take(is_kept), source.options.usual.words)
    offsets = np.append(np.searchsorted(owners[is_kept], started), len(rows))
    truncated = replace(
        source,
        observations=replace(
            every, ids=[every.ids[id] for id in started], offsets=offsets, rows=rows, faults=[], untimed=None
        ),
        options=replace(source.options, usual=replace(source.options.usual, words=words)),
        settings=replace(source.settings, horizon=window.horizon),
    )

    targets = len(whole.columns.targets)
    names = [whole.names[id * targets + target] for id in started.tolist() for target in range(targets)]
    return truncated, dict(zip(whole.columns.series_names(truncated.observations.ids), names, strict=False))


def _with_own_words(rows: Rows, words: Words) -> tuple[Rows, Words]:
    """An input's words that only come later are unknown to this fit."""
    inputs, kept = rows.inputs.copy(), []
    for column, own in zip(inputs.T, words, strict=False):
        is_word = ~np.isnan(column) & bool(own)
        codes, column[is_word] = np.unique(column[is_word], return_inverse=True)
        kept.append(tuple(own[int(code)] for code in codes))
    return replace(rows, inputs=inputs), tuple(kept)


def _forecast(source: Source, names: dict[Any, Any], request: Request) -> WindowForecast | str:
    if not source.observations.ids:
        return "No series has a value by then."
    try:
        fitted = source.fitted()
        if fitted.panel.inputs.shape[1]:  # so that a series which ends within the horizon is still tested until then
            lengths = fitted.panel.lengths + (source.settings.horizon or 0)
            fitted = replace(fitted, panel=fitted.panel.with_inputs_held(lengths))
        results = source.results(fitted, request)
    except InputError as error:
        return str(error)
    panel, (series, rows, numbers) = results.history.panel, results.columns()
    if request.point_shown == "median":
        numbers["mean"] = np.concatenate([future.means.ravel() for future in results.futures])
    seasons = np.zeros(len(panel))
    for part, prediction in results.forecasts:
        seasons[part.series] = prediction.findings.seasons[:, 0]
    times = np.empty(len(series), dtype=np.int64 if panel.timelines[0].is_dated else np.float64)
    utc_offsets = np.zeros(len(series), dtype=np.int64)
    for timeline, own in panel.by_timeline(series):
        own_rows = panel.starts[series[own]] + rows[own]
        times[own] = timeline.wall_times(own_rows)
        utc_offsets[own] = times[own] - timeline.calendar.times(own_rows)
    return WindowForecast(
        [names.get(name, name) for name in panel.names],
        seasons,
        series,
        times,
        utc_offsets,
        numbers,
        {names.get(name, name): cause for name, cause in results.failures.items()},
    )
