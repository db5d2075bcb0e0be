"""The rows, in all the history, that lie far from what was expected of them."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from yoin._base import Floats, Ints
from yoin._base.ragged import joined, offsets_of, ranges, taken
from yoin.forecasting.pipeline import Fit
from yoin.forecasting.preprocessing.windows import Windows
from yoin.forecasting.results.explanation.components import Parts, parts_of
from yoin.forecasting.results.explanation.surprise import ExplainedRows, surprises_of
from yoin.forecasting.results.future.future import Future
from yoin.forecasting.results.history import History
from yoin.forecasting.results.labels import season_period
from yoin.forecasting.results.tables import long_table

# The level's window reaches so many cycles to each side, of the longest season that a series has many of.
_CYCLES, _MANY_CYCLES = 2, 8
_ROOTS = 1.5  # or else so many times the root of its rows


class Anomalies(NamedTuple):
    """The worst first."""

    series: Ints
    rows: Ints
    actual: Floats
    expected: Floats
    lower: Floats
    upper: Floats
    surprise: Floats

    def table(self, history: History) -> pd.DataFrame:
        numbers = dict(zip(self._fields[2:], self[2:], strict=True))
        has_names = history.columns.names_series
        return long_table(history.panel, has_names, self.series, {"time": self.rows}, numbers, by_series=False)


def anomalies_of(fit: Fit, futures: list[Future]) -> Anomalies:
    found = joined([each for future in futures for each in _by_batch(fit, future)])
    # The rows of a stretch share its score, and the farthest leads.
    distances = np.abs(found.actual - found.expected) / (found.upper - found.lower + 1e-300)
    return taken(found, np.lexsort((found.rows, found.series, -distances, -np.abs(found.surprise))))


def _by_batch(fit: Fit, future: Future) -> Iterator[Anomalies]:
    """Components cover the latest window of a very long series, so it is taken apart again as it was before that."""
    history, places = future.history, np.arange(len(future.series))
    windows = np.zeros_like(history.lengths)  # 0 for a series that was learned from whole
    windows[future.series] = future.forecasts.prediction.findings.window
    untested = history.lengths  # for each series, so many first rows
    while len(places):
        for parts in parts_of(fit, future, places):
            found = _in_parts(future.history, parts)
            yield taken(found, np.flatnonzero(found.rows < untested[found.series]))
        untested = np.where(windows > 0, future.history.lengths - windows, 0)
        places = np.flatnonzero(untested[future.series] > 0)
        if len(places):
            lengths = np.where(untested > 0, np.maximum(untested, windows), future.history.lengths)
            future = replace(future, history=_shortened(history, lengths), adjustment=None)


def _shortened(history: History, lengths: Ints) -> History:
    panel = history.panel
    rows = ranges(panel.offsets[:-1], lengths)
    return replace(
        history,
        panel=replace(panel, values=panel.values[rows], offsets=offsets_of(lengths), observed=panel.observed[rows]),
    )


def _in_parts(history: History, parts: Parts) -> Anomalies:
    whole = Windows(np.diff(parts.offsets))
    is_past = parts.rows < whole.each(history.lengths[parts.series])
    layout, rows = Windows(whole.sum(is_past).astype(np.int64)), parts.rows[is_past]
    columns = {name: values[is_past] for name, values in parts.columns.items()}
    series, rest = layout.each(parts.series), columns.pop("rest")
    fitted, outcomes = np.sum(list(columns.values()), axis=0), history.at(history.outcomes, series, rows)

    half_widths = _ROOTS * np.sqrt(layout.lengths)
    for name, values in columns.items():
        if period := season_period(name):
            has_many = (layout.sum(values != 0) > 0) & (layout.lengths >= _MANY_CYCLES * period)
            half_widths = np.maximum(half_widths, _CYCLES * period * has_many)
    counts = ~np.isnan(outcomes) & (columns["closed"] == 0) & (rows < history.own_lengths[series])
    actual = np.where(np.isnan(outcomes), fitted + rest, outcomes)
    reach = np.ceil(half_widths).astype(np.int64)
    is_whole = history.is_whole[parts.series]
    found = surprises_of(ExplainedRows(layout, actual, fitted, columns["trend"], counts, reach, is_whole))
    odd = np.flatnonzero(found.scores)
    return taken(Anomalies(series, rows, actual, found.expected, found.lower, found.upper, found.scores), odd)
