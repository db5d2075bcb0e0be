"""Calendars: regular grids that give each time a row number, and each row number a time."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from yoin._base import Ints
from yoin._base.time_units import DAY, HOUR, MINUTE, SECOND, WEEK

_YEAR = 365.25 * DAY
_SLACK = 0.25  # of a step: how far a time may be from its place on the grid
MAX_SEASON = 30_000  # rows: a year of half-hours fits, and one of quarter-hours does not


def month_numbers(times: Ints) -> Ints:
    return _by_table(lambda days: days.astype("M8[D]").astype("M8[M]").astype(np.int64), times // DAY)


def month_starts(months: Ints) -> Ints:
    return _by_table(lambda each: each.astype("M8[M]").astype("M8[us]").astype(np.int64), months)


def _by_table(convert: Callable[[Ints], Ints], numbers: Ints) -> Ints:
    """Converting between days and months is slow, and a table's rows have few different ones."""
    if numbers.size < 1000 or 2 * (int(numbers.max()) - (low := int(numbers.min()))) > numbers.size:
        return convert(numbers)
    return convert(np.arange(low, numbers.max() + 1))[numbers - low]


def weekdays(times: Ints) -> Ints:
    """Monday is 0."""
    return (times // DAY + 3) % 7


@dataclass
class Steps:
    """Plain numbers, evenly spaced."""

    origin: float
    step: float
    seasons = ()
    default_horizon = 12
    name = "by step number"

    def rows(self, times: Any) -> tuple[Ints, Any]:
        """Each time's nearest row, and whether it is near enough."""
        exact = ((times - self.origin) / self.step).clip(-1e15, 1e15)
        return np.rint(exact).astype(np.int64), np.abs(exact - np.rint(exact)) <= _SLACK

    def times(self, rows: Ints) -> Any:
        if self.origin % 1 == 0 and self.step % 1 == 0:
            return int(self.origin) + rows * int(self.step)
        return np.round(self.origin + rows * self.step, 9 - int(np.floor(np.log10(self.step))))


@dataclass
class Months:
    """Every `step` months, on a day of the month (31 is its last), perhaps moved off the weekend."""

    origin: int
    step: int
    day: int = 1
    roll: str | None = None
    time_of_day: int = 0

    @property
    def seasons(self) -> tuple[float, ...]:
        return (12 / self.step,) if self.step <= 6 else ()

    @property
    def default_horizon(self) -> int:
        return {1: 12, 2: 12, 3: 8}.get(self.step, 5)

    @property
    def name(self) -> str:
        return {1: "monthly", 3: "quarterly", 12: "yearly"}.get(self.step, f"every {self.step} months")

    def rows(self, times: Ints) -> tuple[Ints, Any]:
        rows, rest = np.divmod(month_numbers(times) - self.origin, self.step)
        return rows, rest == 0

    def times(self, rows: Ints) -> Ints:
        days = _days_of(self.origin + rows * self.step, self.day)
        if self.roll:
            roll: Any = self.roll
            days = np.busday_offset(days.astype("M8[D]"), 0, roll=roll).astype(np.int64)
        return days * DAY + self.time_of_day


@dataclass
class MonthParts:
    """On two or three days of each month, of which 31 is its last. Row 0 is in the month `origin`."""

    origin: int
    days: list[int]
    time_of_day: int = 0

    @property
    def seasons(self) -> tuple[float, ...]:
        return float(len(self.days)), 12.0 * len(self.days)

    @property
    def default_horizon(self) -> int:
        return 6 * len(self.days)

    @property
    def name(self) -> str:
        return "twice a month" if len(self.days) == 2 else "three times a month"

    def rows(self, times: Ints) -> tuple[Ints, Any]:
        earlier = self.periods(times)
        rows = earlier + (self.times(earlier + 1) - times < times - self.times(earlier))
        return rows, np.abs(self.times(rows) - times) <= 3 * DAY  # as when a weekend moves a payday

    def periods(self, times: Ints) -> Ints:
        firsts = (month_numbers(times) - self.origin) * len(self.days)
        return firsts - 1 + np.sum([self.times(firsts + part) <= times for part in range(len(self.days))], axis=0)

    def times(self, rows: Ints) -> Ints:
        months, parts = np.divmod(rows, len(self.days))
        return _days_of(self.origin + months, np.take(self.days, parts)) * DAY + self.time_of_day


def _days_of(months: Ints, day: Any) -> Ints:
    """That day of each month, or its last, from 1970."""
    return np.minimum(month_starts(months) // DAY + day, month_starts(months + 1) // DAY) - 1


@dataclass
class Clock:
    """Every `step` microseconds. `open_slots` lists the steps that occur in each week from `origin`, if not all."""

    origin: int
    step: int
    open_slots: Ints | None = None

    @property
    def seasons(self) -> tuple[float, ...]:
        week = WEEK / self.step if self.open_slots is None else len(self.open_slots)
        periods = [self.rows_a_day, week, week * _YEAR / WEEK]
        if self.step < MINUTE:
            periods.insert(0, HOUR / self.step)
        return tuple(float(period) for period in dict.fromkeys(periods) if 2 <= period <= MAX_SEASON)

    @property
    def default_horizon(self) -> int:
        if self.step >= WEEK:
            return 13
        if self.step >= DAY:
            return 14 if self.open_slots is None else 2 * len(self.open_slots)
        if self.step >= 5 * MINUTE:
            days = 2 if self.step >= HOUR else 1
            return max(2, round(days * self.rows_a_day))
        return 60

    @property
    def name(self) -> str:
        units = {"week": WEEK, "day": DAY, "hour": HOUR, "minute": MINUTE, "second": SECOND}
        unit = next((unit for unit, length in units.items() if self.step % length == 0), "second")
        count = self.step / units[unit]
        name = {"week": "weekly", "day": "daily", "hour": "hourly"}.get(unit, f"every {unit}")
        name = name if count == 1 else f"every {count:g} {unit}s"
        return name if self.open_slots is None else f"{name}, {len(self.open_slots)} rows a week"

    @property
    def rows_a_day(self) -> float:
        if self.open_slots is None:
            return DAY / self.step
        return len(self.open_slots) / len(np.unique(weekdays(self.origin + self.open_slots * self.step)))

    def rows(self, times: Ints) -> tuple[Ints, Any]:
        slots = (times - self.origin + self.step // 2) // self.step
        near = np.abs(times - self.origin - slots * self.step) <= _SLACK * self.step
        if self.open_slots is None:
            return slots, near
        weeks, within = np.divmod(slots, WEEK // self.step)
        rows = weeks * len(self.open_slots) + np.searchsorted(self.open_slots, within)
        return rows, near & np.isin(within, self.open_slots)

    def times(self, rows: Ints) -> Ints:
        if self.open_slots is None:
            return self.origin + rows * self.step
        weeks, within = np.divmod(rows, len(self.open_slots))
        return self.origin + weeks * WEEK + self.open_slots[within] * self.step


Calendar = Steps | Months | MonthParts | Clock


def periods_of(times: Any, calendar: Calendar) -> Ints:
    """The row of the period that holds each time. A weekend belongs to the Friday of business days."""
    if isinstance(calendar, Steps):
        return np.floor(((times - calendar.origin) / calendar.step).clip(-1e15, 1e15) + 1e-6).astype(np.int64)
    if isinstance(calendar, MonthParts):
        return calendar.periods(times)
    if isinstance(calendar, Months):
        return calendar.rows(times)[0]
    rows, is_open = calendar.rows(times - (times - calendar.origin) % calendar.step)
    return np.where(is_open, rows, rows - 1)
