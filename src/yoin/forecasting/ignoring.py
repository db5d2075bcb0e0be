"""Stretches that the user says not to learn from."""

from collections.abc import Iterator
from itertools import compress
from typing import Any

import numpy as np

from yoin._base import Bools, Floats
from yoin._base.checks import as_list
from yoin.errors import InputError, option, setting
from yoin.forecasting.spans import dated_span, microseconds, numbered_span
from yoin.io.columns import listed
from yoin.timeseries.panel.panel import Panel
from yoin.timeseries.panel.placing import MIN_VALUES

_RECENT_ROWS = 10_000  # a fit looks no further back, so it needs its values among these


def checked_stretches(ignore: Any) -> list[tuple[str, str]]:
    stretches = as_list(ignore)
    if len(stretches) == 2 and not any(isinstance(end, tuple | list) for end in stretches):
        stretches = [stretches]
    if not all(isinstance(pair, tuple | list) and len(pair) == 2 for pair in stretches):
        raise InputError(
            f"{setting('ignore', ignore)} is not allowed: give the first and the last time of each stretch."
        )
    return [(str(first), str(last)) for first, last in stretches]


def without_stretches(panel: Panel, stretches: list[tuple[str, str]]) -> Floats:
    """The panel's values with gaps there. Both ends count, and a month or a year counts whole."""
    if not stretches:
        return panel.values
    values = panel.values.copy()
    for series, is_within in enumerate(_rows_within(panel, stretches)):
        own, is_ignored = values[panel.offsets[series] : panel.offsets[series + 1]], is_within.any(axis=0)
        if _leaves_enough(own, is_ignored):
            own[is_ignored] = np.nan
    return values


def notes_on_stretches(panel: Panel, stretches: list[tuple[str, str]]) -> list[str]:
    """On those that hold no row, and on the series that have nothing else."""
    is_used, spared = np.zeros(len(stretches), dtype=np.bool_), []
    for series, is_within in enumerate(_rows_within(panel, stretches) if stretches else []):
        is_used |= is_within.any(axis=1)
        if not _leaves_enough(panel.values_of(series), is_within.any(axis=0)):
            spared.append(panel.names[series])
    if len(spared) == len(panel):
        raise InputError(f"{option('ignore')} leaves nothing to learn from: name a shorter stretch.")
    notes = [
        f"No row lies from {' to '.join(ends)}, so nothing was ignored there." for ends in compress(stretches, ~is_used)
    ]
    if spared:
        notes.append(f"These have too few other rows, so nothing was ignored in them: {listed(spared)}.")
    return notes


def _rows_within(panel: Panel, stretches: list[tuple[str, str]]) -> Iterator[Any]:
    """For each series, (stretches, rows). A sum or a mean over a period is spoilt by any part of it."""
    spans = [_span(first, last, panel.timelines[0].is_dated) for first, last in stretches]
    for series, length in enumerate(panel.lengths.tolist()):
        edges = panel.timeline_of(series).wall_times(panel.starts[series] + np.arange(length + 1))
        times, following = edges[:-1], edges[1:]
        yield np.array(
            [((first <= times) | (panel.in_periods & (first < following))) & (times <= last) for first, last in spans]
        )


def _leaves_enough(values: Floats, is_ignored: Bools) -> bool:
    is_kept = ~(np.isnan(values) | is_ignored)
    return not is_ignored.any() or int(is_kept[-_RECENT_ROWS:].sum()) >= MIN_VALUES


def _span(first: str, last: str, is_dated: bool) -> tuple[float, float]:
    span: tuple[float, float] | None = None
    if is_dated and (opening := dated_span(first)) and (closing := dated_span(last)):
        span = microseconds(opening[0]), microseconds(closing[1])
    elif not is_dated and (low := numbered_span(first)) and (high := numbered_span(last)):
        span = low[0], high[1]
    if span is None or span[0] > span[1]:
        example = "2020-03:2020-06-15" if is_dated else "30:45"
        raise InputError(
            f"{setting('ignore', f'{first}:{last}')} is not allowed: give a time and a later one, as in {example}."
        )
    return span
