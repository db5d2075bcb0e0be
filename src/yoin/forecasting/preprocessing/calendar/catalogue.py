"""The named events, with their dates and the evidence that each needs.

Evidence is twice a log-likelihood ratio, or about a squared t statistic. A threshold is near 2 log(events of its kind
that are tried / the chance of a false one), so that the many rules together are wrong as seldom as the few holidays.
"""

from collections.abc import Iterator
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from yoin._base import Floats, Ints
from yoin._base.time_units import DAY
from yoin.forecasting.preprocessing.calendar.shapes import LONG_ROW
from yoin.timeseries.calendars.day_rules import well_known_days
from yoin.timeseries.calendars.grids import month_starts, weekdays
from yoin.timeseries.calendars.public_holidays import Holiday
from yoin.timeseries.calendars.spans import Spans, years_of
from yoin.timeseries.calendars.user_events import Dates

_USERS, _USERS_SHAPE = 1.0, 16.0  # the user says that it matters, but not that the days around it do
_ANY_HOLIDAY, _AROUND_HOLIDAYS, _TRADING = 4.0, 6.0, 6.0
_HOLIDAY, _HOLIDAY_SHAPE = 10.0, 20.0
_WELL_KNOWN, _WELL_KNOWN_SHAPE = 12.0, 18.0
_FEASTS = ("Easter", "Black Friday", "Christmas Day")  # the well-known days whose shapes cover their neighbours too
MONTHLY_RULE, YEARLY_RULE, RULE_SHAPE = 19.0, 25.0, 3.0  # the last is added for a shape
_CHRISTMAS_WEEK = 7.0  # the likeliest of all, so that one year may show it
_EASTER_IN_MONTHS = 8.0  # its shapes are nearly one regressor there
_MOVES = 10  # days of the year: a holiday that varies less is part of its month's season
_YEARLY = 300  # days between its times: a name that comes sooner, such as "Day off", is no one festival
ON_DAYS_OFF = 3  # the first events: any public holiday, one on a Saturday, and one on a Sunday


class Kind(IntEnum):
    USERS = 0
    DAYS_OFF = 1  # what all public holidays have in common
    HOLIDAY = 2
    RULE = 3
    TRADING = 4


class Event(NamedTuple):
    name: str
    kind: Kind
    days: Ints
    threshold: float
    shape_threshold: float = np.inf
    weights: Floats | float = 1.0


def general_events(spans: Spans, years: Ints, holidays: dict[str, Holiday], days_off: Ints) -> Iterator[Event]:
    """Those that any series may have, whatever the user lists."""
    yield from _days_off(days_off, spans.usual_days)
    yield from _holidays(holidays, days_off, spans.usual_days)
    yield from (event for event in _well_known(years, spans, bool(holidays)) if event.name not in holidays)
    if spans.months == 1:
        yield from _trading_days(spans)


def _days_off(days: Ints, row_days: int) -> Iterator[Event]:
    if not len(days):
        return
    yield Event("public holidays", Kind.DAYS_OFF, days, _ANY_HOLIDAY)
    if row_days < LONG_ROW:
        # A holiday takes less from a day on which little happens anyway.
        weekday = weekdays(days * DAY)
        for name, chosen in (("on a Saturday", weekday == 5), ("on a Sunday", weekday == 6)):
            yield Event(f"public holidays {name}", Kind.DAYS_OFF, days[chosen], _AROUND_HOLIDAYS)
        for name, shift in (("the day before", -1), ("the day after", 1)):
            yield Event(f"{name} a public holiday", Kind.DAYS_OFF, np.setdiff1d(days + shift, days), _AROUND_HOLIDAYS)
    if row_days == 1:
        bridges = np.concatenate([days[weekday == 1] - 1, days[weekday == 3] + 1])
        name = "a day between a public holiday and a weekend"
        yield Event(name, Kind.DAYS_OFF, np.setdiff1d(bridges, days), _AROUND_HOLIDAYS)


def _holidays(holidays: dict[str, Holiday], all_days_off: Ints, row_days: int) -> Iterator[Event]:
    occasional = _occasional_days(holidays, all_days_off)
    for name, (days_off, first_days) in holidays.items():
        if row_days >= LONG_ROW and not _moves(first_days):
            continue
        if not np.array_equal(days_off, first_days):
            yield Event(name, Kind.HOLIDAY, days_off, _HOLIDAY)
        shape_threshold = _WELL_KNOWN_SHAPE if name in _FEASTS else np.inf if name in occasional else _HOLIDAY_SHAPE
        # Until a day off has been moved, the two are one regressor, and the days off are the better guess.
        yield Event(name, Kind.HOLIDAY, first_days, _HOLIDAY + 1, shape_threshold)


def _occasional_days(holidays: dict[str, Holiday], days_off: Ints) -> set[str]:
    """The holidays that only lengthen another's break, and not every time, as the fifth day of Tet does.

    A shape around one would take the whole break's effect, and lose it in a year that lacks that day.
    """
    starts = days_off[~np.isin(days_off - 1, days_off)]
    breaks = {name: set(np.searchsorted(starts, own.first_days, side="right")) for name, own in holidays.items()}
    yearly = [breaks[name] for name, own in holidays.items() if (np.diff(own.first_days) > _YEARLY).all()]
    return {name for name, own in breaks.items() if any(own < other for other in yearly)}


def _well_known(years: Ints, spans: Spans, has_country: bool) -> Iterator[Event]:
    known = well_known_days(years.clip(1, 9999))
    if spans.usual_days >= LONG_ROW:
        yield Event("Easter", Kind.RULE, known["Easter"], _EASTER_IN_MONTHS + 1, _EASTER_IN_MONTHS)
        return
    if spans.usual_days > 1:
        del known["Cyber Monday"]  # its week is only the one after Black Friday's
        # Shopping peaks in the week that holds most of these days, and that need not be the one with the eve.
        week = np.add.outer(known.pop("24 December"), np.arange(-6, 1)).ravel()
        yield Event("the week before Christmas", Kind.RULE, week, _CHRISTMAS_WEEK)
    threshold = _HOLIDAY - 0.1 if has_country else _WELL_KNOWN  # so that Black Friday names Thanksgiving's week
    for name, days in known.items():
        yield Event(name, Kind.RULE, days, threshold, _WELL_KNOWN_SHAPE if name in _FEASTS else np.inf)


def _trading_days(spans: Spans) -> Iterator[Event]:
    """A month's first 28 days hold each weekday four times, so only the others make it differ."""
    days = np.add.outer(spans.edges[:-1], np.arange(28, 31))
    days = days[days < spans.edges[1:, None]]
    weekday = weekdays(days * DAY)
    yield Event("working days", Kind.TRADING, days, _TRADING, weights=np.where(weekday < 5, 2 / 7, -5 / 7))
    yield Event(
        "shopping days", Kind.TRADING, days, _TRADING, weights=np.where(np.isin(weekday, (3, 4, 5)), 4 / 7, -3 / 7)
    )
    yield Event("29 February", Kind.TRADING, spans.edges[1:][np.diff(spans.edges) == 29] - 1, _TRADING)


def user_events(events: dict[str, Dates]) -> Iterator[Event]:
    """A run-up leads to a stretch's first day. Where stretches differ in length, an aftermath follows the last."""
    for name, (days, weights) in events.items():
        yield Event(name, Kind.USERS, days, _USERS, weights=weights)
        is_first, is_last = ~np.isin(days - 1, days), ~np.isin(days + 1, days)
        yield Event(name, Kind.USERS, days[is_first], _USERS_SHAPE, _USERS_SHAPE, weights[is_first])
        if len(np.unique(days[is_last] - days[is_first])) > 1:
            yield Event(name, Kind.USERS, days[is_last], _USERS_SHAPE + 1, _USERS_SHAPE + 1, weights[is_last])


def _moves(days: Ints) -> bool:
    into_year = days - month_starts((years_of(days) - 1970) * 12) // DAY
    return bool(np.ptp(into_year) > _MOVES)
