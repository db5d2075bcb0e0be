"""The rules by which a day can recur, such as "24 December" or "the day after the fourth Thursday of November"."""

from collections.abc import Callable
from functools import cache, lru_cache
from typing import NamedTuple

import numpy as np
from dateutil.easter import easter

from yoin._base import Floats, Ints
from yoin._base.ragged import offsets_of
from yoin._base.time_units import DAY
from yoin.timeseries.calendars.grids import weekdays

MONTH_NAMES = "January February March April May June July August September October November December".split()  # noqa: SIM905
_WEEKDAYS = "Monday Tuesday Wednesday Thursday Friday Saturday Sunday".split()  # noqa: SIM905
_RANKS = ["first", "second", "third", "fourth", "last"]
_BEFORE_EASTER, _AFTER_EASTER = 50, 61  # from carnival to Corpus Christi
_LAST_DAYS, _DAYS_AFTER = 5, 4
_THANKSGIVING = (10 * 4 + 3) * 7 + 3  # the case for November, its fourth week, and Thursday


class _Days:
    """Days from 1970, with their parts counted from 0."""

    def __init__(self, numbers: Ints) -> None:
        months = numbers.astype("M8[D]").astype("M8[M]")
        self.numbers, self.weekday = numbers, weekdays(numbers * DAY)
        self.year, self.month = np.divmod(months.astype(np.int64) + 1970 * 12, 12)
        self.day = numbers - months.astype("M8[D]").astype(np.int64)
        self.to_end = (months + 1).astype("M8[D]").astype(np.int64) - 1 - numbers


class _Rule(NamedTuple):
    """A family of events, such as the 31 days of the month. Each of its cases is one event."""

    size: int  # the number of cases
    case: Callable[[_Days], Ints]  # outside 0 to `size` where it does not apply
    name: Callable[[int], str]
    prior: float = 1.0  # where two rules fit the past alike, the likelier one wins
    later: int = 0  # it holds for the day so many days before


def easter_sundays(years: Ints) -> Ints:
    distinct, places = np.unique(years.clip(1, 9999), return_inverse=True)
    return np.array([easter(year) for year in distinct.tolist()], dtype="M8[D]").astype(np.int64)[places]


def _from_easter(days: _Days) -> Ints:
    return days.numbers - easter_sundays(days.year) + _BEFORE_EASTER


def _easter_name(case: int) -> str:
    days = case - _BEFORE_EASTER
    named = {-2: "Good Friday", 0: "Easter Sunday", 1: "Easter Monday"}
    return named.get(days, f"{abs(days)} day(s) {'after' if days > 0 else 'before'} Easter")


def _last_working_day(days: _Days) -> Ints:
    is_last = (days.weekday < 5) & ((days.to_end == 0) | ((days.weekday == 4) & (days.to_end <= 2)))
    return np.where(is_last, 0, -1)


def _weekday_rules(later: int) -> list[_Rule]:
    after = {0: "", 1: "the day after "}.get(later, f"{later} days after ")
    return [
        _Rule(
            12 * 4 * 7,
            lambda days: np.where(days.day < 28, (days.month * 4 + days.day // 7) * 7 + days.weekday, -1),
            lambda case: f"{after}the {_RANKS[case // 7 % 4]} {_WEEKDAYS[case % 7]} of {MONTH_NAMES[case // 28]}",
            0.98 if later == 0 else 0.95,
            later,
        ),
        _Rule(
            12 * 7,
            lambda days: np.where(days.to_end < 7, days.month * 7 + days.weekday, -1),
            lambda case: f"{after}the last {_WEEKDAYS[case % 7]} of {MONTH_NAMES[case // 7]}",
            0.97 if later == 0 else 0.94,
            later,
        ),
    ]


_RULES = [
    _Rule(12 * 31, lambda days: days.month * 31 + days.day, lambda case: f"{case % 31 + 1} {MONTH_NAMES[case // 31]}"),
    _Rule(31, lambda days: days.day, lambda case: f"day {case + 1} of each month"),
    _Rule(
        _LAST_DAYS,
        lambda days: days.to_end,
        lambda case: f"{case} day(s) before each month's last" if case else "the last day of each month",
    ),
    _Rule(1, _last_working_day, lambda _: "the last working day of each month"),
    _Rule(
        4 * 7,
        lambda days: days.day // 7 * 7 + days.weekday,
        lambda case: f"the {_RANKS[case // 7]} {_WEEKDAYS[case % 7]} of each month",
    ),
    _Rule(
        7,
        lambda days: np.where(days.to_end < 7, days.weekday, -1),
        lambda case: f"the last {_WEEKDAYS[case]} of each month",
    ),
    _Rule(_BEFORE_EASTER + _AFTER_EASTER, _from_easter, _easter_name),
    *(rule for later in range(_DAYS_AFTER + 1) for rule in _weekday_rules(later)),
]
_FIRST_CODES = 1 + offsets_of([rule.size for rule in _RULES])


@lru_cache(maxsize=8)
def event_codes(first: int, last: int) -> Ints:
    """(days, rules): the number of the event that each day is under each rule, or 0 for none. Days count from 1970."""
    shifted = {later: _Days(np.arange(first, last + 1) - later) for later in range(_DAYS_AFTER + 1)}
    cases = (rule.case(shifted[rule.later]) for rule in _RULES)
    return np.column_stack(
        [
            np.where((case >= 0) & (case < rule.size), start + case, 0)
            for case, rule, start in zip(cases, _RULES, _FIRST_CODES, strict=False)
        ]
    )


@cache
def event_priors() -> Floats:
    """For each code."""
    priors = np.append(0.0, np.repeat([rule.prior for rule in _RULES], [rule.size for rule in _RULES]))
    for rule, start in zip(_RULES, _FIRST_CODES, strict=False):
        if rule.size > _THANKSGIVING and rule.later:  # Black Friday and Cyber Monday are no accident
            priors[start + _THANKSGIVING] = 1.0
    return priors


def event_name(code: int) -> str:
    place = int(np.searchsorted(_FIRST_CODES, code, side="right")) - 1
    return _RULES[place].name(int(code - _FIRST_CODES[place]))
