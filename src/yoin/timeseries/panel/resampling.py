"""Turn transactions into one row for each period."""

import datetime
import re
import warnings
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from pandas.tseries import offsets
from pandas.tseries.frequencies import to_offset

from yoin._base import Bools, Floats, Ints
from yoin._base.time_units import DAY, WEEK
from yoin.errors import InputError, setting
from yoin.timeseries.calendars.frequency import find_calendar, regularity
from yoin.timeseries.calendars.grids import Calendar, Clock, MonthParts, Months, Steps, periods_of, weekdays
from yoin.timeseries.panel.batch import Log, SeriesRows, run_starts

# Words, and the letters that pandas has given up.
_ALIASES = {"s": "s|secs?|seconds?", "min": "t|mins?|minutes?", "h": "h|hrs?|hours?|hourly", "D": "d|days?|daily"}
_ALIASES |= {"B": "b|business", "W": "w|weeks?|weekly", "MS": "m|me|mo|months?|monthly"}
_ALIASES |= {"QE": "q|qe|quarters?|quarterly", "QS": "qs", "YE": "y|ye|a|years?|yearly|annual", "YS": "ys|as"}
_MONDAY = 4 * DAY  # 5 January 1970
_WEEKDAYS = ["MON", "TUE", "WED", "THU", "FRI", "SAT", "SUN"]
_SAMPLE = 20_000  # the latest times, by which readings are told from transactions


def period_calendar(freq: Any, first: int = 0, *, keeps_weekday: bool = False) -> Calendar:
    """The periods of a frequency as pandas names it, such as D or QS-APR, or of a number of steps, by their starts.

    W-FRI ends on Friday, and so starts on Saturday, unless it `keeps_weekday`. Row 0 is near `first`.
    """
    text = (
        to_offset(freq).freqstr if isinstance(freq, pd.offsets.BaseOffset | datetime.timedelta) else str(freq).strip()
    )
    if re.fullmatch(r"[0-9]*\.?[0-9]+", text) and float(text):
        return Steps(0.0, float(text))
    offset = _offset(text)
    if isinstance(offset, offsets.Week) and offset.weekday is not None:
        first_weekday = offset.weekday if keeps_weekday and "-" in text else offset.weekday + 1
        start = _MONDAY + first_weekday % 7 * DAY
        return Clock(start + (first - start) // (offset.n * WEEK) * offset.n * WEEK, offset.n * WEEK)
    if isinstance(offset, offsets.Tick | offsets.Day) and (step := offset.nanos // 1000):
        return Clock(_MONDAY + (first - _MONDAY) // step * step, step)
    if type(offset) is offsets.BusinessDay and offset.n == 1:
        return Clock(_MONDAY, DAY, np.arange(5))
    if isinstance(offset, offsets.SemiMonthBegin) and offset.n == 1:
        return MonthParts(0, [1, offset.day_of_month])
    for kinds, months, anchor in (
        ((offsets.MonthBegin, offsets.MonthEnd), 1, None),
        ((offsets.QuarterBegin, offsets.QuarterEnd), 3, "startingMonth"),
        ((offsets.YearBegin, offsets.YearEnd), 12, "month"),
    ):
        if isinstance(offset, kinds):
            start = getattr(offset, anchor) - isinstance(offset, kinds[0]) if anchor else 0
            return Months(start % months, months * offset.n)
    raise InputError(f"{setting('freq', freq)} is unknown: give one such as 15min, h, D, B, W, M, Q or Y.")


def _offset(text: str) -> Any:
    found = re.fullmatch(r"([0-9]*) ?([A-Za-z]+)(-[A-Za-z]+)?", text)
    if found and found[1] and found[2] == "m":
        raise InputError(f"{setting('freq', text)} could be minutes or months: give {found[1]}min or {found[1]}M.")
    if found:
        alias = next((name for name, words in _ALIASES.items() if re.fullmatch(words, found[2].lower())), found[2])
        text = found[1] + alias + (found[3] or "").upper()
    try:
        with warnings.catch_warnings(action="ignore"):  # of spellings that pandas is giving up
            offset = to_offset(text)
    except (ValueError, OverflowError):
        return None
    return offset if offset is not None and 0 < offset.n < 100_000 else None


def frequency_name(calendar: Calendar) -> str | None:
    """The `freq` whose periods each hold one of the calendar's times."""
    if isinstance(calendar, Steps):
        return f"{calendar.step:g}"
    if isinstance(calendar, Months):
        return {1: "M", 3: "Q", 12: "Y"}.get(calendar.step, f"{calendar.step}M")
    if isinstance(calendar, MonthParts):
        return "SMS" if len(calendar.days) == 2 and calendar.days[0] < 15 <= calendar.days[1] else None
    if calendar.step == WEEK:
        return f"W-{_WEEKDAYS[weekdays(np.array(calendar.origin)) - 1]}".removesuffix("-SUN")
    if calendar.step == DAY:
        return "B" if set(weekdays(calendar.times(np.arange(7))).tolist()) == {0, 1, 2, 3, 4} else "D"
    return str(to_offset(pd.Timedelta(microseconds=calendar.step)).freqstr)


def aggregated(batch: SeriesRows, periods: Ints, how: str, log: Log) -> tuple[SeriesRows, Ints]:
    """One row for each of the `periods` of each series. Inputs are always averaged."""
    starts = run_starts(batch.series, periods)

    def reduced(values: Floats, how: str) -> Floats:
        counts = np.add.reduceat(~np.isnan(values), starts, axis=0, dtype=np.int64)
        sums = np.add.reduceat(np.nan_to_num(values), starts, axis=0)
        return np.where(counts > 0, sums / (np.maximum(counts, 1) if how == "mean" else 1), np.nan)

    merged = batch.take(starts)
    sizes = np.column_stack([merged.series[merged.firsts], batch.lengths, merged.lengths])
    for series, rows, count in sizes.tolist():
        log.notes[series].append(f"Took the {how} in each period: {rows:,} rows became {count:,}.")
    rows = replace(merged.rows, values=reduced(batch.rows.values, how), inputs=reduced(batch.rows.inputs, "mean"))
    return SeriesRows(merged.series, rows), periods[starts]


def incomplete_ends(times: Any, calendar: Calendar) -> Bools:
    """Whether the table's sorted, distinct times cover only a part of their first period, and of their last."""
    periods = periods_of(times, calendar)
    firsts = run_starts(periods)
    if len(firsts) <= 3:  # too few periods to measure the ends by, or to spare them
        return np.zeros(2, dtype=np.bool_)
    if regularity(times[-_SAMPLE:]) > 0.8:
        # Readings show their own calendar, and how many of them in a row are often absent, as for a holiday.
        own = find_calendar(times[-_SAMPLE:])
        leeway = int(np.quantile(np.diff(own.rows(times[-_SAMPLE:])[0]), 0.98, method="lower"))
        beyond = own.times(own.rows(times[[0, -1]])[0] + np.array([-1, 1]) * max(leeway, 1))
        return np.asarray(periods_of(beyond, calendar) == periods[[0, -1]])
    # Transactions leave each period idle for a while at either end, so those of the other periods are the measure.
    lasts = np.append(firsts[1:], len(times)) - 1
    opening = times[firsts] - calendar.times(periods[firsts])
    closing = calendar.times(periods[lasts] + 1) - times[lasts]
    gaps = np.diff(times)
    slack = 3 * np.ptp(np.quantile(gaps, [0.25, 0.75]))
    usual = np.array([np.quantile(others, 0.9, method="lower") for others in (opening[1:], closing[:-1])])
    return np.asarray(np.array([opening[0], closing[-1]]) > np.minimum(usual + slack, gaps.max()))
