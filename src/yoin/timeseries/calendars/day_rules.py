"""The rules by which a day can recur, such as "24 December" or "the day after the fourth Thursday of November"."""

from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from dateutil.easter import easter

from yoin._base import Bools, Floats, Ints
from yoin._base.ragged import offsets_of
from yoin._base.time_units import DAY
from yoin.timeseries.calendars.grids import month_starts, weekdays

MONTH_NAMES = "January February March April May June July August September October November December".split()  # noqa: SIM905
_WEEKDAYS = "Monday Tuesday Wednesday Thursday Friday Saturday Sunday".split()  # noqa: SIM905
_RANKS = ["first", "second", "third", "fourth", "last"]
_BEFORE_EASTER, _AFTER_EASTER = 50, 61  # from carnival to Corpus Christi
_LAST_DAYS, _DAYS_AFTER = 5, 4
DATES = 12 * 31
_ROUNDING = 512  # days: calendars that nearly agree share the work of finding their rules' dates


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
    is_yearly: bool = True
    oddness: float = 0.0  # where two rules fit the past alike, the less odd one is taken
    later: int = 0  # it holds for the day so many days before


class RuleDays(NamedTuple):
    """Event i falls on `days[offsets[i] : offsets[i + 1]]`, from 1970. The first DATES events are the year's dates."""

    offsets: Ints
    days: Ints
    is_yearly: Bools
    oddness: Floats


def easter_sundays(years: Ints) -> Ints:
    distinct, places = np.unique(years.clip(1, 9999), return_inverse=True)
    return np.array([easter(year) for year in distinct.tolist()], dtype="M8[D]").astype(np.int64)[places]


def _from_easter(days: _Days) -> Ints:
    return days.numbers - easter_sundays(days.year) + _BEFORE_EASTER


def _easter_name(case: int) -> str:
    days = case - _BEFORE_EASTER
    return f"{abs(days)} day(s) {'after' if days > 0 else 'before'} Easter"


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
            oddness=1.0 if later == 0 else 3.0,
            later=later,
        ),
        _Rule(
            12 * 7,
            lambda days: np.where(days.to_end < 7, days.month * 7 + days.weekday, -1),
            lambda case: f"{after}the last {_WEEKDAYS[case % 7]} of {MONTH_NAMES[case // 7]}",
            oddness=1.5 if later == 0 else 3.5,
            later=later,
        ),
    ]


_MONTHLY_RULES = [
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
]
# Weekly rows cannot tell a day from its neighbours, and need only these.
_COARSE_RULES = [
    _Rule(DATES, lambda days: days.month * 31 + days.day, lambda case: f"{case % 31 + 1} {MONTH_NAMES[case // 31]}"),
    *(rule._replace(is_yearly=False) for rule in _MONTHLY_RULES),
    *_weekday_rules(0),
]
_RULES = [
    *_COARSE_RULES,
    _Rule(_BEFORE_EASTER + _AFTER_EASTER, _from_easter, _easter_name, oddness=0.5),
    *(rule for later in range(1, _DAYS_AFTER + 1) for rule in _weekday_rules(later)),
]
_FIRST_EVENTS = offsets_of([rule.size for rule in _RULES])


def rule_days(first: int, stop: int, is_coarse: bool) -> RuleDays:
    """Every case of every rule, between those days."""
    rules = _rule_days(first // _ROUNDING * _ROUNDING, (stop // _ROUNDING + 1) * _ROUNDING, is_coarse)
    is_inside = (rules.days >= first) & (rules.days < stop)
    return rules._replace(offsets=np.append(0, is_inside.cumsum())[rules.offsets], days=rules.days[is_inside])


@lru_cache(maxsize=8)
def _rule_days(first: int, stop: int, is_coarse: bool) -> RuleDays:
    rules, numbers = _COARSE_RULES if is_coarse else _RULES, np.arange(first, stop)
    shifted = {later: _Days(numbers - later) for later in {rule.later for rule in rules}}
    counts, days = [], []
    for rule in rules:
        cases = rule.case(shifted[rule.later])
        applies = (cases >= 0) & (cases < rule.size)
        counts.append(np.bincount(cases[applies], minlength=rule.size))
        days.append(numbers[applies][np.argsort(cases[applies].astype(np.int16), kind="stable")])
    sizes = [rule.size for rule in rules]
    return RuleDays(
        offsets_of(np.concatenate(counts)),
        np.concatenate(days),
        np.repeat([rule.is_yearly for rule in rules], sizes),
        np.repeat([rule.oddness for rule in rules], sizes),
    )


def rule_name(event: int) -> str:
    place = int(np.searchsorted(_FIRST_EVENTS, event, side="right")) - 1
    return _RULES[place].name(int(event - _FIRST_EVENTS[place]))


def well_known_days(years: Ints) -> dict[str, Ints]:
    """The days that move trade in much of the world, whether or not they are holidays there."""
    januaries = (years - 1970) * 12
    easter, christmas = easter_sundays(years), month_starts(januaries + 11) // DAY + 24
    novembers = (month_starts(januaries + 10) // DAY).astype("M8[D]")
    thanksgiving = np.busday_offset(novembers, 3, roll="forward", weekmask="Thu").astype(np.int64)
    return {
        "Easter": easter,
        "Good Friday": easter - 2,
        "Black Friday": thanksgiving + 1,
        "Cyber Monday": thanksgiving + 4,
        "24 December": christmas - 1,
        "Christmas Day": christmas,
        "New Year's Day": month_starts(januaries) // DAY,
    }
