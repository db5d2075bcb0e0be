"""The days that a calendar's rows span. Rows shorter than a day are gathered into days."""

from dataclasses import dataclass

import numpy as np

from yoin._base import Ints
from yoin._base.time_units import DAY
from yoin.timeseries.calendars.grids import Calendar, Clock, Months, month_numbers, month_starts

_LATE_IN_MONTH = 25  # a quarter that is dated after this day of a month ends with that month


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


def spans_of(calendar: Calendar, first_row: int, stop_row: int) -> Spans:
    """Of those rows of a calendar that has dates."""
    if isinstance(calendar, Clock) and calendar.step <= DAY:
        first, last = calendar.times(np.array([first_row, stop_row])) // DAY
        return Spans(np.arange(first - 1, last + 2))  # a day to spare for any offset from UTC
    rows = np.arange(first_row, stop_row + 1)
    if isinstance(calendar, Months):
        months = calendar.origin + rows * calendar.step - (calendar.step - 1) * (calendar.day > _LATE_IN_MONTH)
        return Spans(month_starts(months) // DAY, months=calendar.step)
    lag = calendar.step // DAY - 1 if isinstance(calendar, Clock) else 0
    return Spans(calendar.times(rows) // DAY, lag=lag)


def years_of(days: Ints) -> Ints:
    return month_numbers(days * DAY) // 12 + 1970
