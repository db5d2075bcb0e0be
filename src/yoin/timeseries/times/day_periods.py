"""Hours, and numbered periods of a day, beside a column of dates."""

from dataclasses import replace

import numpy as np
import pandas as pd

from yoin._base import Floats
from yoin._base.time_units import DAY, HOUR, MINUTE
from yoin.timeseries.calendars.grids import month_numbers, weekdays
from yoin.timeseries.notation import ParseState
from yoin.timeseries.times.timestamps import Timestamps
from yoin.timeseries.times.zones import instants_in

_HHMM = (0, 2400)  # the span of numbers such as 130 for 01:30
_PERIODS_A_DAY = (2, 3, 4, 6, 8, 12, 24, 48, 96, 144, 288, 1440)


def at_hours(dates: Timestamps, hours: Floats, state: ParseState) -> Timestamps | None:
    """Hours are those of the clock, so hour 1 is 01:00. They may also be written as 130 for 01:30."""
    if np.isnan(hours).all():
        return None
    top = np.nanmax(hours)
    if state.notation.day_numbers == _HHMM or (100 <= top <= 2400 and np.nanmax(hours % 100) < 60):
        state.learn(day_numbers=_HHMM)
        return dates.later(np.where(hours % 100 < 60, hours // 100 * HOUR + hours % 100 * MINUTE, np.nan))
    counts = _day_tops(dates, hours, state)
    if state.notation.day_numbers or np.nanmedian(counts) > 25:
        return at_periods(dates, hours, "the hours", state)
    if np.nanmin(hours) >= 1 and top >= 24 and not (counts == 24).all():
        return _after_midnight(dates, (hours - 1) * HOUR, counts * HOUR, state).later(np.full(len(hours), HOUR))
    return dates.later(np.where(hours <= 24, hours * HOUR, np.nan))


def at_periods(dates: Timestamps, periods: Floats, name: str, state: ParseState) -> Timestamps | None:
    """Periods are dated by their start, so the first is at midnight. None if they make up no whole day."""
    if np.isnan(periods).all():
        return None
    tops = _day_tops(dates, periods, state)
    first, last = state.notation.day_numbers or (int(np.nanmin(periods)), int(pd.Series(tops).mode().max()))
    count = last - first + 1
    if count not in _PERIODS_A_DAY or first > 1:
        return None
    state.learn(day_numbers=(first, last))
    state.note(f"Read {name} as {count} periods a day, of which the first starts at midnight.")
    elapsed = (periods - first) * (DAY // count)
    elapsed[(elapsed < 0) | (elapsed + DAY // count > DAY + HOUR)] = np.nan
    return _after_midnight(dates, elapsed, (tops - first + 1) * (DAY // count), state)


def at_periods_of_hours(dates: Timestamps, hours: Floats, periods: Floats, state: ParseState) -> Timestamps | None:
    """Hours from 1 to 24 are numbered as their periods are, so they too are dated by their start."""
    if np.isnan(hours + periods).all():
        return None
    shown = int(np.nanmin(hours) > 0), int(np.nanmax(periods) + (np.nanmin(periods) == 0))
    first_hour, count = state.notation.day_numbers or shown
    if 60 % count:
        return None
    state.learn(day_numbers=(first_hour, count))
    return dates.later((hours - first_hour) * HOUR + (periods - (np.nanmin(periods) > 0)) * (HOUR // count))


def _day_tops(dates: Timestamps, numbers: Floats, state: ParseState) -> Floats:
    """For each row, the highest number that its series has on its day."""
    return np.asarray(pd.Series(numbers).groupby([state.series, dates.values]).transform("max"))


def _after_midnight(dates: Timestamps, elapsed: Floats, day_lengths: Floats, state: ParseState) -> Timestamps:
    """The day on which the clocks change is an hour longer, or shorter. With no zone, they change at 02:00."""
    if zone := state.options.timezone:
        skips_number = pd.Series(elapsed).groupby([state.series, dates.values]).transform("max") >= DAY - HOUR
        midnights, ends = (instants_in(dates.values + later * dates.is_timed, zone, state.series) for later in (0, DAY))
        if not (skips_number.to_numpy() & dates.is_timed & (ends - midnights < DAY)).any():
            return replace(dates.later(elapsed), offsets=dates.values - midnights)
    may_change = (weekdays(dates.values) == 6) & np.isin(month_numbers(dates.values) % 12 + 1, (3, 4, 9, 10))
    change = (may_change & (day_lengths == DAY - HOUR)).astype(np.int64) - (day_lengths > DAY)
    return dates.later(elapsed + HOUR * change * (elapsed >= 2 * HOUR))
