"""Stretches that the user says not to learn from."""

from collections.abc import Iterator
from itertools import compress
from typing import Any

import numpy as np
import pandas as pd

from yoin._base import Bools, Floats
from yoin._base.checks import as_list
from yoin.errors import InputError, option, setting
from yoin.io.columns import listed
from yoin.timeseries.panel.panel import Panel

_RECENT_ROWS = 10_000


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
    """For each series, (stretches, rows)."""
    spans = [_span(first, last, panel.timelines[0].is_dated) for first, last in stretches]
    for series, length in enumerate(panel.lengths.tolist()):
        times = panel.timeline_of(series).wall_times(panel.starts[series] + np.arange(length))
        yield np.array([(first <= times) & (times <= last) for first, last in spans])


def _leaves_enough(values: Floats, is_ignored: Bools) -> bool:
    is_kept = ~(np.isnan(values) | is_ignored)
    return not is_ignored.any() or int(is_kept[-_RECENT_ROWS:].sum()) >= 3


def _span(first: str, last: str, is_dated: bool) -> tuple[float, float]:
    try:
        if is_dated:
            start, end = pd.Period(first).start_time, pd.Period(last).end_time
            span = tuple(time.to_datetime64().astype("M8[us]").astype(np.int64) for time in (start, end))
        else:
            span = float(first), float(last)
    except (ValueError, AttributeError):
        span = 1, 0
    is_iso = not is_dated or all(end[:4].isdigit() for end in (first, last))
    if span[0] > span[1] or not is_iso:
        example = "2020-03:2020-06-15" if is_dated else "30:45"
        raise InputError(
            f"{setting('ignore', f'{first}:{last}')} is not allowed: give a time and a later one, as in {example}."
        )
    return span[0], span[1]
