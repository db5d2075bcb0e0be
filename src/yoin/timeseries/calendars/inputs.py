"""Inputs that the calendar itself supplies: public holidays, and the trading days of a month."""

from functools import lru_cache

import numpy as np

from yoin._base import Floats, Ints
from yoin._base.time_units import DAY
from yoin.errors import InputError, setting
from yoin.timeseries.calendars.day_rules import easter_sundays
from yoin.timeseries.calendars.grids import Calendar, Clock, Months, month_numbers, month_starts

HOLIDAY_COLUMNS, TRADING_COLUMNS = 3, 3


def check_holidays(code: object) -> None:
    try:
        _holidays(code, 2020, 2020)
    except (NotImplementedError, AttributeError, TypeError):
        raise InputError(
            f"{setting('holidays', code)} is unknown: give a country, such as US, or a region, such as ES-MD."
        ) from None


@lru_cache(maxsize=64)
def _holidays(code: str, first_year: int, last_year: int) -> dict[int, str]:
    """Each one's day from 1970, in order, with its name."""
    import holidays

    country, _, region = code.strip().partition("-")
    years = range(max(first_year, 1), min(last_year, 9998) + 1)
    days = holidays.country_holidays(
        country.upper(), subdiv=(region.upper() if len(region) <= 3 else region) or None, years=years
    )
    return {int(np.datetime64(day, "D").astype(np.int64)): name for day, name in sorted(days.items())}


def holidays_between(code: str, first_day: int, last_day: int) -> dict[int, str]:
    first_year, last_year = (month_numbers(np.array([first_day, last_day]) * DAY) // 12 + 1970).tolist()
    return _holidays(code, first_year - 1, last_year + 1)


def holiday_inputs(code: str, calendar: Calendar, times: Ints) -> Floats:
    """For a row a day or more: whether it is a holiday, the day before one, or the day after. For longer rows, counts.

    A week may be named by its first day or by its last, so both readings get a column.
    """
    days = times // DAY
    holidays = np.array(list(holidays_between(code, days[0], days[-1])), dtype=np.int64)

    def count(first: Ints, stop: Ints) -> Ints:
        return np.searchsorted(holidays, stop) - np.searchsorted(holidays, first)

    if isinstance(calendar, Clock) and calendar.step <= DAY:
        is_holiday = count(days, days + 1) > 0
        around = [(count(days + shift, days + shift + 1) > 0) & ~is_holiday for shift in (1, -1)]
        return np.column_stack([is_holiday, *around]).astype(np.float64)
    if isinstance(calendar, Months):
        return np.column_stack([count(*_spans(calendar, times)), np.zeros((len(days), 2))])
    lengths = np.diff(days, append=2 * days[-1] - days[-2])
    return np.column_stack([count(days, days + lengths), count(days - lengths + 1, days + 1), np.zeros(len(days))])


def trading_inputs(calendar: Calendar, times: Ints) -> Floats:
    """For months: the excess of weekdays, that of the days from Thursday to Saturday, and the share of Easter week."""
    if not has_trading_days(calendar):
        return np.zeros((len(times), TRADING_COLUMNS))
    assert isinstance(calendar, Months)
    first, stop = _spans(calendar, times)
    dates = first.astype("M8[D]"), stop.astype("M8[D]")
    excesses = [np.busday_count(*dates, mask) - mask.count("1") / 7 * (stop - first) for mask in ("1111100", "0001110")]
    sundays = easter_sundays(month_numbers(times) // 12 + 1970)
    easter = (np.minimum(stop, sundays + 2) - np.maximum(first, sundays - 6)).clip(min=0) / 8
    # What a month gets on average belongs to the season.
    usual = np.select([month_numbers(times) % 12 == 2, month_numbers(times) % 12 == 3], [0.35, 0.65])
    return np.column_stack([*excesses, easter - usual])


def has_trading_days(calendar: Calendar) -> bool:
    return isinstance(calendar, Months) and calendar.step == 1


def _spans(calendar: Months, times: Ints) -> tuple[Ints, Ints]:
    """Each row's first day, and the one after its last. A row dated late in a month ends there."""
    months = month_numbers(times) - (calendar.step - 1) * (calendar.day > 25)
    return month_starts(months) // DAY, month_starts(months + calendar.step) // DAY
