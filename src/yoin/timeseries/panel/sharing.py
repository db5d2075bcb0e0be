"""Find the timelines that a table's series keep. Most share one, and a short or patchy series borrows one."""

from typing import Any

import numpy as np

from yoin._base import Bools, Floats, Ints
from yoin._base.ragged import ranges
from yoin._base.time_units import DAY, HOUR, WEEK
from yoin.timeseries.calendars.frequency import find_calendar, sorted_distinct
from yoin.timeseries.calendars.grids import Clock, Steps
from yoin.timeseries.observations import Rows
from yoin.timeseries.panel.batch import SeriesRows, run_starts
from yoin.timeseries.panel.timeline import Timeline

MIN_SHARE = 0.2  # of a calendar's rows, that a series must fill
_NEARLY_FULL = 0.9  # a series that fills this share of a calendar keeps it, and looks for no other
_SHORT = 5  # times: so few may show a wrong calendar by chance, so they go on to try those of other series
_FEWEST_TIMES = 3  # that show a calendar: two show only a gap
_MAX_PASSES = 20  # over the table's rows; after those, each series that is left is judged alone


def shared_timelines(batch: SeriesRows) -> tuple[list[Timeline], Ints]:
    """The timelines, and the place among them of each series that has rows. `batch` is sorted by time.

    The longest series that has none yet gets a timeline of its own, and offers it to the others. A series of one or two
    times can only borrow, and gets -1 if none fits.
    """
    changes = run_starts(batch.series, batch.rows.instants)
    distinct = batch if len(changes) == len(batch) else batch.take(changes)
    firsts, lengths, instants = distinct.firsts, distinct.lengths, distinct.rows.instants
    places, shares = np.full(len(firsts), -1), np.zeros(len(firsts))
    timelines: list[Timeline] = []
    budget = _MAX_PASSES * len(distinct)
    for model in np.lexsort((instants[distinct.lasts] - instants[firsts], -lengths)).tolist():
        if places[model] >= 0 or lengths[model] < _FEWEST_TIMES:
            continue
        rows = distinct.rows.take(slice(firsts[model], firsts[model] + lengths[model]))
        timeline = _own_timeline(rows)
        places[model], shares[model] = len(timelines), 1.0
        timelines.append(timeline)
        if budget <= 0:
            continue
        others = np.flatnonzero((places < 0) | ((lengths <= _SHORT) & (shares < _NEARLY_FULL)))
        budget -= lengths[others].sum() + len(firsts)
        if len(others):
            has_jitter = not on_timeline(timeline, rows)[2].all()
            offered = _shares(timeline, distinct.take(ranges(firsts[others], lengths[others])), has_jitter)
            better = offered > shares[others]
            places[others[better]], shares[others[better]] = places[model], offered[better]
    return timelines, places


def _own_timeline(rows: Rows) -> Timeline:
    if rows.utc_offsets is None:
        return Timeline(find_calendar(rows.times))
    # Times that keep to the wall clock across a clock change, as days do, stay on it.
    local, universal = (sorted_distinct(np.diff(sorted_distinct(times))) for times in (rows.times, rows.instants))
    in_utc = len(local) < 1 or ((local[0] <= HOUR or len(universal) < len(local)) and len(universal) <= len(local) + 1)
    calendar = find_calendar(rows.instants if in_utc else sorted_distinct(rows.times))
    return Timeline(calendar, rows.zone, int(rows.utc_offsets[-1]), bool(in_utc))


def on_timeline(timeline: Timeline, given: Rows) -> tuple[Ints, Bools, Bools]:
    """Each time's row, whether it is near enough to that, and whether it is just on it."""
    calendar, times = timeline.calendar, timeline.own_times(given)
    rows, near = calendar.rows(times)
    slack = 1e-3 * calendar.step if isinstance(calendar, Steps) else 0
    return rows, near, near & (np.abs(calendar.times(rows) - times) <= slack)


def _shares(timeline: Timeline, batch: SeriesRows, has_jitter: bool) -> Floats:
    """The share of the timeline's rows that each series fills, or 0 if it does not fit or keeps a coarser calendar."""
    rows, near, exact = on_timeline(timeline, batch.rows)
    firsts, lengths, gaps = batch.firsts, batch.lengths, batch.gaps(rows)
    gaps[batch.lasts] = np.where(lengths > 1, gaps[batch.lasts - 1], 1)
    fits = np.logical_and.reduceat((near if has_jitter else exact) & (gaps > 0), firsts)
    shares = lengths / np.maximum(rows[batch.lasts] - rows[firsts] + 1, 1)
    if (shares[fits] >= _NEARLY_FULL).all():
        return np.where(fits, shares, 0.0)

    def mean(flags: Any) -> Floats:
        return np.asarray(np.add.reduceat(flags, firsts, dtype=np.int64) / lengths)

    # A series has a coarser calendar of its own if most of its gaps are about its smallest, as months are among days.
    smallest = np.minimum.reduceat(gaps, firsts)
    has_own = (smallest > 1) & (mean(gaps <= 1.15 * np.repeat(smallest, lengths)) >= 0.5)
    # A series that is closed at the same times of each day or week lacks its next row far more often than those.
    keys = np.cumsum(np.abs(gaps)) - np.abs(gaps)
    for lag in _cycles(timeline.calendar):
        is_due = rows + lag <= np.repeat(rows[batch.lasts], lengths)
        is_absent = is_due & (keys[np.searchsorted(keys, keys + lag).clip(max=len(keys) - 1)] != keys + lag)
        has_own |= (mean(is_due) > 0.4) & (mean(is_absent) < 0.4 * mean(gaps > 1) * mean(is_due))
    has_own &= (lengths > _SHORT) & (shares < _NEARLY_FULL)
    is_too_thin = (shares < MIN_SHARE) & ((smallest > 2) | (lengths <= _SHORT))
    return np.where(fits & ~has_own & ~is_too_thin, shares, 0.0)


def _cycles(calendar: Any) -> list[int]:
    """The rows in a day and in a week, where those are several."""
    if not isinstance(calendar, Clock) or WEEK % calendar.step:
        return []
    if calendar.open_slots is not None:
        return [len(calendar.open_slots)]
    return [length // calendar.step for length in (DAY, WEEK) if length > calendar.step]
