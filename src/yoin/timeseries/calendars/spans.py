"""The days that a calendar's rows span. Rows shorter than a day are gathered into days."""

from dataclasses import dataclass

import numpy as np

from yoin._base import Ints
from yoin._base.time_units import DAY
from yoin.timeseries.calendars.grids import Calendar, Clock, MonthParts, Months, month_numbers, month_starts

_LATE_IN_MONTH = 25  # a row that is dated after this day of a month is named by its end


@dataclass(frozen=True)
class Spans:
    """Period i runs from the day `edges[i]` to the day before `edges[i + 1]`. Days count from 1970."""

    edges: Ints
    months: int = 0  # in each period, if they are whole months
    lag: int = 0  # so many days earlier than its edges a period lies, if its date is its last day and not its first

    def __len__(self) -> int:
        return len(self.edges) - 1

    @property
    def usual_days(self) -> int:
        return round(self.months * 30.4) if self.months else round((self.edges[-1] - self.edges[0]) / len(self))


def spans_of(calendar: Calendar, first_row: int, stop_row: int, in_periods: bool) -> Spans:
    """Of those rows of a calendar that has dates."""
    if isinstance(calendar, Clock) and calendar.step <= DAY:
        first, last = calendar.times(np.array([first_row, stop_row])) // DAY
        return Spans(np.arange(first - 1, last + 3))  # a day to spare at each end, for any offset from UTC
    edges = first_days(calendar, np.arange(first_row, stop_row + 1), in_periods)
    if isinstance(calendar, Clock):
        return Spans(edges, lag=calendar.step // DAY - 1)
    return Spans(edges, months=calendar.step if isinstance(calendar, Months) else 0)


def first_days(calendar: Calendar, rows: Ints, in_periods: bool) -> Ints:
    """Where each row starts. Quarters that are dated in March, June and so on end with those months.

    Rows that were put `in_periods` are always named by their start.
    """
    if isinstance(calendar, Months):
        is_in_last_month = calendar.day > _LATE_IN_MONTH or calendar.origin % calendar.step == calendar.step - 1
        earlier = calendar.step - 1 if is_in_last_month and not in_periods else 0
        return month_starts(calendar.origin + rows * calendar.step - earlier) // DAY
    if isinstance(calendar, MonthParts) and calendar.days[-1] > _LATE_IN_MONTH:
        return calendar.times(rows - 1) // DAY + 1
    return calendar.times(rows) // DAY


def years_of(days: Ints) -> Ints:
    return month_numbers(days * DAY) // 12 + 1970
