"""Calendar periods, such as months, and which rows of a series fall in each."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from yoin._base import Floats, Ints
from yoin._base.ragged import last_true
from yoin.errors import InputError, option, setting
from yoin.forecasting.results.future.future import Future
from yoin.forecasting.results.history import History
from yoin.forecasting.results.labels import period_name
from yoin.forecasting.results.wording import when
from yoin.timeseries.calendars.grids import Calendar, Clock, MonthParts, Months, periods_of
from yoin.timeseries.panel.batch import groups_of
from yoin.timeseries.panel.resampling import period_calendar
from yoin.timeseries.panel.timeline import Timeline


class PeriodSums(NamedTuple):
    """For series whose histories end together."""

    series: Ints
    timeline: Timeline  # whose rows are the periods
    rows: Ints
    numbers: Floats  # (series, periods, the table's numbers)
    notes: list[str]


class _Periods(NamedTuple):
    """Those that the horizon finishes."""

    timeline: Timeline
    rows: Ints
    starts: Floats  # in steps of the horizon, where 2.5 is half way through the third; below 0 if it has begun
    ends: Floats
    unfinished: int | None  # the row of a period that the horizon reaches into, but does not finish


def checked_period(by: Any) -> Calendar:
    try:
        calendar = period_calendar(by)
    except InputError:
        calendar = None
    if not (isinstance(calendar, Months | MonthParts) or (isinstance(calendar, Clock) and calendar.open_slots is None)):
        raise InputError(f"{setting('by', by)} is not allowed: give a period such as D, W, M, Q or Y.")
    return calendar


def period_sums(future: Future, by: Calendar) -> Iterator[PeriodSums]:
    """A period that has begun includes its actual rows."""
    history, panel = future.history, future.history.panel
    ends = np.column_stack([panel.timeline_places, panel.starts + history.lengths])[future.series]
    for places in groups_of(np.unique(ends, axis=0, return_inverse=True)[1].ravel()):
        series = future.series[places]
        longest = int(series[history.lengths[series].argmax()])
        periods = _periods_ahead(history, longest, future.horizon, by)
        starts = np.zeros(1) if future.request.cumulative else periods.starts.clip(min=0)
        numbers = future.sums(places, starts, periods.ends)
        so_far, gaps = _sums_so_far(history, series, periods.starts.min(initial=0))
        numbers[:, : None if future.request.cumulative else 1] += so_far[:, None, None]
        yield PeriodSums(series, periods.timeline, periods.rows, numbers, _notes(history, longest, periods, gaps))


def _periods_ahead(history: History, series: int, horizon: int, by: Calendar) -> _Periods:
    """A row that straddles two periods is split by its time."""
    timeline, length = history.panel.timeline_of(series), int(history.lengths[series])
    if not timeline.is_dated:
        raise InputError(f"{option('by')} needs a column of dates: name it with {option('time')}.")
    steps = np.arange(-length, horizon + 1)
    starts, ends = history.row_spans(timeline, history.panel.starts[series] + length + steps)
    first, last = periods_of(np.array([starts[length], ends[-2] - 1]), by)
    rows = np.arange(first, last + 1)
    edges = by.times(np.append(rows, last + 1))
    if np.diff(edges).min() * 1.5 <= ends[length] - starts[length]:
        unit = period_name(timeline)
        raise InputError(f"The periods of {option('by')} are shorter than a row, which is a {unit}: give longer ones.")

    moments = np.maximum.accumulate(np.column_stack([starts, ends]).ravel())  # the clocks may go back
    positions = np.interp(edges - starts[length], moments - starts[length], np.column_stack([steps, steps + 1]).ravel())
    is_finished = positions[1:] <= horizon
    kept = np.flatnonzero(is_finished & (np.diff(positions) > 0))
    unfinished = None if is_finished[-1] else int(last)
    own = Timeline(by, timeline.zone, timeline.offset)
    return _Periods(own, rows[kept], positions[kept], positions[kept + 1], unfinished)


def _sums_so_far(history: History, series: Ints, start: float) -> tuple[Floats, int]:
    """Each series' sum over its last rows, from that position before the horizon, and the gaps among those.

    A gap takes the value before it, as it does in a total.
    """
    steps = np.arange(np.floor(start), 0).astype(np.int64)
    rows, shares = history.lengths[series, None] + steps, (steps + 1 - start).clip(max=1)
    values, places = history.panel.values, history.panel.offsets[series, None] + rows.clip(min=0)
    given = np.where(rows >= 0, values[places], 0.0)
    if not (gaps := np.isnan(given)).any():
        return given @ shares, 0
    return np.where(gaps, values[last_true(~np.isnan(values))[places]], given) @ shares, int(gaps.sum())


def _notes(history: History, series: int, periods: _Periods, gaps: int) -> list[str]:
    """Told of one series, for all."""
    timeline, unit = history.panel.timeline_of(series), period_name(periods.timeline)

    def named(row: int) -> str:
        time = when(periods.timeline, row)
        return time if unit in ("day", "month", "year") else f"The {unit} from {time}"

    notes = []
    if len(periods.rows) and periods.starts[0] < 0:
        filled = f" Of those, {gaps:,} are empty, and take the value before them." if gaps else ""
        notes.append(f"{named(periods.rows[0])} has begun, so it includes its actual rows.{filled}")
    if periods.unfinished is not None:
        notes.append(f"{named(periods.unfinished)} is left out, since the horizon does not finish it.")
    if (periods.ends % 1).any() or (periods.starts % 1).any():
        side, row = "last" if history.names_last_day(timeline) else "first", period_name(timeline)
        named_by = f" Each is taken to be named by its {side} day." if isinstance(timeline.calendar, Clock) else ""
        notes.append(f"A {row} that lies in two {unit}s is split by its days.{named_by}")
    if not history.is_amount[series]:
        notes.append(
            f"Each {unit} is the sum of its rows. If they are levels, such as temperatures, divide it by their number."
        )
    return notes
