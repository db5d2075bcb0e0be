"""Put a series' rows on a regular calendar, and say what that took."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from yoin.forecasting.aggregation import aggregated, period_calendar, periods_of
from yoin.forecasting.cadence import find_calendar
from yoin.forecasting.calendars import Calendar, Clock, Steps, month_numbers, weekdays
from yoin.forecasting.observations import Observations
from yoin.forecasting.timeline import Timeline, spelled
from yoin.io.dates import DAY, HOUR
from yoin.numerics import Floats, Ints

MOST_ROWS = 10_000_000
FEWEST_VALUES = 3
_FULLEST = 0.2  # the least share of a calendar that must have rows
_AGGREGATE = "--freq and --aggregate"


@dataclass
class Series:
    """Row 0 is the timeline's. `values` has NaN in its gaps; the last rows may hold only future inputs."""

    timeline: Timeline
    values: Floats  # (rows, targets)
    inputs: Floats  # (rows, inputs), NaN after the last row that has them all
    notes: list[str]


def regular_series(
    given: Observations, freq: str | None, aggregate: str | None, timeline: Timeline | None = None
) -> Series:
    """With `timeline`, the rows must keep that calendar; otherwise it is `freq`'s, or found from the times."""
    notes: list[str] = []
    if (count := int((~np.isnan(given.values)).any(axis=1).sum())) < FEWEST_VALUES:
        raise ValueError(f"There are only {count} values, and a forecast needs at least {FEWEST_VALUES}.")
    if freq and (given.times is None or given.times.dtype.kind == "f"):
        raise ValueError("--freq needs a column of dates: name it with --time.")
    if given.times is None:
        return Series(Timeline(Steps(1.0, 1.0)), given.values, _bridged(given.inputs, notes), notes)

    in_utc = timeline.in_utc if timeline else _needs_utc(given, freq)
    if in_utc and given.offsets is not None:
        given = replace(given, times=given.times - given.offsets)
    if (np.diff(given.times) < 0).any():
        given = given.take(np.argsort(given.times, kind="stable"))
        notes.append("Sorted the rows by time.")
    offset = None if given.offsets is None else int(given.offsets[-1])
    distinct = given.times[np.append(True, np.diff(given.times) > 0)]
    if len(distinct) < FEWEST_VALUES:
        raise ValueError(f"The rows have only {len(distinct)} different time(s): name the time column with --time.")
    _refuse_stray_year(given)

    calendar: Any = timeline.calendar if timeline else None
    if freq:
        # The periods of a zone that is not a whole number of them from UTC still start on its own clock.
        calendar = calendar or _shifted(
            period_calendar(freq, int(distinct[0]) + in_utc * (offset or 0)), in_utc * (offset or 0)
        )
        if not aggregate:
            _refuse_shared_periods(given, calendar, freq)
        given = aggregated(given, calendar, aggregate or "mean", notes if aggregate else [])
    calendar = calendar or find_calendar(distinct)
    rows = _rows_on(calendar, given, sparse_is_fine=aggregate == "sum", notes=notes)
    given, rows = _without_repeats(given, rows, calendar, notes)

    values = np.full((rows[-1] + 1, given.values.shape[1]), 0.0 if aggregate == "sum" else np.nan)
    inputs = np.full((len(values), given.inputs.shape[1]), np.nan)
    values[rows], inputs[rows] = given.values, given.inputs
    if aggregate == "sum" and (valued := rows[~np.isnan(given.values).all(axis=1)]).size:
        values[valued[-1] + 1 :] = np.nan
        if absent := int(valued[-1] + 1 - np.sum(rows <= valued[-1])):
            notes.append(f"Counted {absent:,} period(s) with no rows as zero.")
    return Series(Timeline(calendar, given.zone, offset, in_utc), values, _bridged(inputs, notes), notes)


def _needs_utc(given: Observations, freq: str | None) -> bool:
    if given.offsets is None:
        return False
    if freq:
        periods = period_calendar(freq, 0)
        return isinstance(periods, Clock) and periods.step <= HOUR
    # Times that keep to the wall clock across a clock change, as days do, stay on it.
    local, universal = (np.unique(np.diff(np.unique(times))) for times in (given.times, given.times - given.offsets))
    return bool(len(local) and (local[0] <= HOUR or len(universal) < len(local)) and len(universal) <= len(local) + 1)


def _shifted(calendar: Any, offset: int) -> Any:
    return replace(calendar, origin=calendar.origin - offset) if offset else calendar


def _refuse_shared_periods(given: Observations, calendar: Any, freq: str) -> None:
    shared = np.flatnonzero(np.diff(periods_of(given.times, calendar)) == 0)
    if len(shared):
        first, second = given.rows[shared[0] : shared[0] + 2]
        raise ValueError(f"Rows {first} and {second} fall in one period of {freq}: add --aggregate sum or mean.")


def _refuse_stray_year(given: Observations) -> None:
    """One or two rows far from all the others are a slip of the pen, and would make an empty calendar."""
    gaps = np.diff(given.times)
    widest = int(gaps.argmax())
    rest = np.delete(gaps, widest)
    early = widest < len(gaps) / 2
    if min(widest + 1, len(gaps) - widest) > 2 or len(gaps) < 6:
        return
    if gaps[widest] > 10 * np.median(rest[rest > 0]) and gaps[widest] > 4 * rest.max():
        place = widest if early else widest + 1
        if given.times.dtype.kind == "f" or gaps[widest] > 300 * DAY:
            raise ValueError(
                f"Row {given.rows[place]} is at {spelled(given.times[place])}, far from the nearest other time, "
                f"{spelled(given.times[2 * widest + 1 - place])}: correct or remove it."
            )


def _rows_on(calendar: Calendar, given: Observations, sparse_is_fine: bool, notes: list[str]) -> Ints:
    rows, near = calendar.rows(given.times)
    if not near.all():
        place = int(near.argmin())
        raise ValueError(
            f"Row {given.rows[place]} is at {spelled(given.times[place])}, off the calendar ({calendar.name}): "
            f"correct it, or for irregular times use {_AGGREGATE}."
        )
    if rows[-1] >= MOST_ROWS or (not sparse_is_fine and len(rows) < _FULLEST * rows[-1]):
        place = int(np.diff(rows).argmax())
        size = f"over the limit of {MOST_ROWS:,}" if rows[-1] >= MOST_ROWS else f"for only {len(rows):,} given"
        raise ValueError(
            f"The calendar ({calendar.name}) would have {rows[-1] + 1:,} rows, {size}. Check the widest gap, "
            f"between rows {given.rows[place]} and {given.rows[place + 1]}, or choose longer periods with {_AGGREGATE}."
        )
    if not isinstance(calendar, Steps) and (moved := int(np.sum(calendar.times(rows) != given.times))):
        notes.append(f"Moved {moved:,} time(s) to the nearest point of the calendar.")
    return rows


def _without_repeats(
    given: Observations, rows: Ints, calendar: Calendar, notes: list[str]
) -> tuple[Observations, Ints]:
    starts = np.flatnonzero(np.append(True, np.diff(rows) > 0))
    if len(starts) == len(rows):
        return given, rows
    cells = np.hstack([given.values, given.inputs])
    lowest, highest = np.fmin.reduceat(cells, starts), np.fmax.reduceat(cells, starts)
    conflicts = np.flatnonzero((lowest < highest).any(axis=1))
    counts = np.diff(starts, append=len(rows))
    excused = (counts[conflicts] == 2) & _in_clock_change(given.times[starts[conflicts]], calendar)
    if not excused.all():
        place = starts[conflicts[excused.argmin()]]
        raise ValueError(
            f"Rows {given.rows[place]} and {given.rows[place + 1]} give different values for "
            f"{spelled(given.times[place])}: remove one, name the series' column with --id, or use {_AGGREGATE}."
        )
    if len(conflicts):
        notes.append(f"Averaged {len(conflicts)} time(s) that occur twice as the clocks go back.")
    if repeats := len(rows) - len(starts) - len(conflicts):
        notes.append(f"Dropped {repeats:,} repeated row(s).")
    values, inputs = np.split(lowest + (highest - lowest) / 2, [given.values.shape[1]], axis=1)
    return replace(given.take(starts), values=values, inputs=inputs), rows[starts]


def _in_clock_change(times: Any, calendar: Calendar) -> Any:
    """Whether each time is in the small hours of a Sunday on which clocks go back somewhere, one hour of it."""
    if not isinstance(calendar, Clock) or calendar.step > HOUR:
        return np.zeros(len(times), dtype=np.bool_)
    late = times + HOUR  # a few places repeat the last hour of Saturday
    month, week_on, week_back = (month_numbers(late + days * DAY) % 12 + 1 for days in (0, 7, -7))
    last_sunday, first_sunday = month != week_on, month != week_back
    on_the_day = (weekdays(late) == 6) & (
        (last_sunday & np.isin(month, (3, 9, 10))) | (first_sunday & np.isin(month, (4, 11)))
    )
    first_of_day = times[np.searchsorted(late // DAY, late // DAY)]
    return on_the_day & (late % DAY <= 5 * HOUR) & (times - first_of_day < HOUR)


def _bridged(inputs: Floats, notes: list[str]) -> Floats:
    """Carry each input over its gaps. A flag that is only ever set or empty is zero where empty."""
    inputs = inputs.copy()
    for column in inputs.T:
        present = ~np.isnan(column)
        if present.all() or not present.any():
            continue
        if (column[present] == 1).all():
            column[~present] = 0.0
            continue
        end = len(column) - int(present[::-1].argmax())
        column[:end] = column[np.maximum.accumulate(np.where(present, np.arange(len(column)), present.argmax()))][:end]
        if gaps := int(np.sum(~present[:end])):
            notes.append(f"Carried an input's last value over {gaps:,} empty row(s).")
    return inputs
