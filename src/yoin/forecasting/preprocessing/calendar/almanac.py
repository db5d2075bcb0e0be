"""Every event that may move the series of one calendar, with its dates and the evidence that it needs.

Evidence is twice a log-likelihood ratio, or about a squared t statistic. A threshold is near 2 log(events of its kind
that are tried / the chance of a false one), so that the many rules together are wrong as seldom as the few holidays.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from yoin._base import Bools, Floats, Ints
from yoin._base.ragged import offsets_of
from yoin._base.time_units import DAY
from yoin.forecasting.preprocessing.calendar.shapes import LONG_ROW, WIDTH, Shapes, shapes_for
from yoin.timeseries.calendars.day_rules import RuleDays, rule_days, rule_name, well_known_days
from yoin.timeseries.calendars.grids import month_numbers, month_starts, weekdays
from yoin.timeseries.calendars.public_holidays import Holiday, public_holidays
from yoin.timeseries.calendars.spans import Spans, years_of
from yoin.timeseries.calendars.user_events import Dates

_USERS, _USERS_SHAPE = 1.0, 16.0  # the user says that it matters, but not that the days around it do
_ANY_HOLIDAY, _AROUND_HOLIDAYS, _TRADING = 4.0, 6.0, 6.0
_HOLIDAY, _HOLIDAY_SHAPE = 10.0, 20.0
_WELL_KNOWN, _WELL_KNOWN_SHAPE = 12.0, 18.0
_FEASTS = ("Easter", "Black Friday", "Christmas Day")  # the well-known days whose shapes cover their neighbours too
_MONTHLY_RULE, _YEARLY_RULE, _RULE_SHAPE = 19.0, 25.0, 3.0  # the last is added for a shape
_CHRISTMAS_WEEK = 7.0  # the likeliest of all, so that one year may show it
_EASTER_IN_MONTHS = 8.0  # its shapes are nearly one regressor there
_HARMONICS = 2  # of the year: more would take the shape of a long event that comes at the same time each year
_ON_DAYS_OFF = 3  # the first events: any public holiday, one on a Saturday, and one on a Sunday
_YEAR = 365.2425
_MOVES = 10  # days of the year: a holiday that varies less is part of its month's season
_ROUNDING = 512  # days: calendars that nearly agree share their rules' dates


class Kind(IntEnum):
    USERS = 0
    DAYS_OFF = 1  # what all public holidays have in common
    HOLIDAY = 2
    RULE = 3
    TRADING = 4


class Periods(NamedTuple):
    """The rows of the regression. Days count from the first period's first."""

    edges: Ints
    of_day: Ints
    shares: Floats  # of each period, that one day is
    background: Floats  # (periods, regressors): a constant, and then the seasons, of which the broadest come first


class EventTable(NamedTuple):
    """Event i falls on `days[offsets[i] : offsets[i + 1]]`."""

    offsets: Ints
    days: Ints
    weights: Floats
    thresholds: Floats  # for an effect on those days alone
    shape_thresholds: Floats  # for one with any other shape
    shape_counts: Ints  # it may take so many of the first shapes
    families: Ints  # the first of the events that have its name


class _Event(NamedTuple):
    name: str
    kind: Kind
    days: Ints
    threshold: float
    shape_threshold: float = np.inf
    weights: Floats | float = 1.0


@dataclass(frozen=True)
class Almanac:
    """The named events come first, with the user's last among them, and then the rules."""

    spans: Spans
    periods: Periods
    shapes: Shapes
    events: EventTable
    names: list[str]
    kinds: Ints
    users: Ints  # where the events of each of the user's lists begin, and last where the rules do
    days_off: Ints

    @property
    def is_informed(self) -> bool:
        """Whether the user has named holidays or events."""
        return bool(len(self.days_off) or self.users[-1] > self.users[0])

    @property
    def usual_lag(self) -> int:
        """Until the data say otherwise, a week is named by its last day if that is a Friday, Saturday or Sunday."""
        return self.spans.lag if weekdays(self.spans.edges[:1] * DAY)[0] >= 4 else 0

    @property
    def day_off_flags(self) -> Bools:
        """(days, events): the days of the first events, which any public holiday has. Empty for longer periods."""
        count = _ON_DAYS_OFF * (len(self.days_off) > 0 and self.spans.usual_days == 1)
        return np.array([np.isin(self.periods.edges[:-1], self.days_of(event)) for event in range(count)]).T

    def name(self, event: int) -> str:
        return self.names[event] if event < len(self.names) else rule_name(event - len(self.names))

    def days_of(self, event: int) -> Ints:
        return self.events.days[self.events.offsets[event] : self.events.offsets[event + 1]]


def almanac_of(spans: Spans, country: str | None, users: Sequence[dict[str, Dates]]) -> Almanac:
    """`users` are lists of the user's events: first that of every series, and then those that only some have."""
    first, stop, row_days = int(spans.edges[0]), int(spans.edges[-1]), spans.usual_days
    first_year, last_year = years_of(np.array([first - WIDTH, stop + WIDTH])).tolist()
    years, shapes = np.arange(first_year, last_year + 1), shapes_for(row_days)
    holidays = public_holidays(country, first_year, last_year) if country else {}
    days_off = np.unique(np.concatenate([np.zeros(0, np.int64), *(each.days_off for each in holidays.values())]))

    named = [
        *_days_off(days_off, row_days),
        *_holidays(holidays, row_days),
    ]
    named += [event for event in _well_known(years, spans, bool(country)) if event.name not in holidays]
    if spans.months == 1:
        named += _trading_days(spans)
    lists = [list(_users(own)) for own in users]
    starts = len(named) + offsets_of([len(own) for own in lists])
    named += [event for own in lists for event in own]

    rules = RuleDays(np.zeros(1, np.int64), np.zeros(0, np.int64), np.zeros(0, np.bool_), np.zeros(0))
    if row_days <= 7:
        rules = rule_days(
            (first - WIDTH) // _ROUNDING * _ROUNDING, -(-(stop + WIDTH) // _ROUNDING) * _ROUNDING, row_days > 1
        )
    lengths = np.diff(spans.edges)
    periods = Periods(spans.edges - first, np.repeat(np.arange(len(spans)), lengths), 1 / lengths, _background(spans))
    kinds = np.array([event.kind for event in named] + [Kind.RULE] * len(rules.oddness), dtype=np.int64)
    events = _table(named, rules, shapes, first, starts)
    return Almanac(spans, periods, shapes, events, [event.name for event in named], kinds, starts, days_off)


def _days_off(days: Ints, row_days: int) -> Iterator[_Event]:
    if not len(days):
        return
    yield _Event("public holidays", Kind.DAYS_OFF, days, _ANY_HOLIDAY)
    if row_days < LONG_ROW:
        # A holiday takes less from a day on which little happens anyway.
        weekday = weekdays(days * DAY)
        for name, chosen in (("on a Saturday", weekday == 5), ("on a Sunday", weekday == 6)):
            yield _Event(f"public holidays {name}", Kind.DAYS_OFF, days[chosen], _AROUND_HOLIDAYS)
        for name, shift in (("the day before", -1), ("the day after", 1)):
            yield _Event(f"{name} a public holiday", Kind.DAYS_OFF, np.setdiff1d(days + shift, days), _AROUND_HOLIDAYS)
    if row_days == 1:
        bridges = np.concatenate([days[weekday == 1] - 1, days[weekday == 3] + 1])
        name = "a day between a public holiday and a weekend"
        yield _Event(name, Kind.DAYS_OFF, np.setdiff1d(bridges, days), _AROUND_HOLIDAYS)


def _holidays(holidays: dict[str, Holiday], row_days: int) -> Iterator[_Event]:
    for name, (days_off, first_days) in holidays.items():
        if row_days >= LONG_ROW and not _moves(first_days):
            continue
        if not np.array_equal(days_off, first_days):
            yield _Event(name, Kind.HOLIDAY, days_off, _HOLIDAY)
        # Until a day off has been moved, the two are one regressor, and the days off are the better guess.
        yield _Event(
            name, Kind.HOLIDAY, first_days, _HOLIDAY + 1, _WELL_KNOWN_SHAPE if name in _FEASTS else _HOLIDAY_SHAPE
        )


def _well_known(years: Ints, spans: Spans, has_country: bool) -> Iterator[_Event]:
    known = well_known_days(years.clip(1, 9999))
    if spans.usual_days >= LONG_ROW:
        yield _Event("Easter", Kind.RULE, known["Easter"], _EASTER_IN_MONTHS + 1, _EASTER_IN_MONTHS)
        return
    if spans.usual_days > 1:
        del known["Cyber Monday"]  # its week is only the one after Black Friday's
        # Shopping peaks in the week that holds most of these days, and that need not be the one with the eve.
        week = np.add.outer(known.pop("24 December"), np.arange(-6, 1)).ravel()
        yield _Event("the week before Christmas", Kind.RULE, week, _CHRISTMAS_WEEK)
    threshold = _HOLIDAY - 0.1 if has_country else _WELL_KNOWN  # so that Black Friday names Thanksgiving's week
    for name, days in known.items():
        yield _Event(name, Kind.RULE, days, threshold, _WELL_KNOWN_SHAPE if name in _FEASTS else np.inf)


def _trading_days(spans: Spans) -> Iterator[_Event]:
    """A month's first 28 days hold each weekday four times, so only the others make it differ."""
    days = np.add.outer(spans.edges[:-1], np.arange(28, 31))
    days = days[days < spans.edges[1:, None]]
    weekday = weekdays(days * DAY)
    yield _Event("working days", Kind.TRADING, days, _TRADING, weights=(weekday < 5) - 5 / 7)
    yield _Event("shopping days", Kind.TRADING, days, _TRADING, weights=np.isin(weekday, (3, 4, 5)) - 3 / 7)
    yield _Event("29 February", Kind.TRADING, spans.edges[1:][np.diff(spans.edges) == 29] - 1, _TRADING)


def _users(events: dict[str, Dates]) -> Iterator[_Event]:
    """A run-up leads to a stretch's first day. Where stretches differ in length, an aftermath follows the last."""
    for name, (days, weights) in events.items():
        yield _Event(name, Kind.USERS, days, _USERS, weights=weights)
        is_first, is_last = ~np.isin(days - 1, days), ~np.isin(days + 1, days)
        yield _Event(name, Kind.USERS, days[is_first], _USERS_SHAPE, _USERS_SHAPE, weights[is_first])
        if len(np.unique(days[is_last] - days[is_first])) > 1:
            yield _Event(name, Kind.USERS, days[is_last], _USERS_SHAPE + 1, _USERS_SHAPE + 1, weights[is_last])


def _moves(days: Ints) -> bool:
    into_year = days - month_starts((years_of(days) - 1970) * 12) // DAY
    return bool(np.ptp(into_year) > _MOVES)


def _table(named: list[_Event], rules: RuleDays, shapes: Shapes, first_day: int, user_starts: Ints) -> EventTable:
    rule_thresholds = np.where(rules.is_yearly, _YEARLY_RULE, _MONTHLY_RULE) + rules.oddness
    counts = [len(shapes.costs) if np.isfinite(event.shape_threshold) else 1 for event in named]
    lists, firsts = np.searchsorted(user_starts, np.arange(len(named)), side="right").tolist(), {}
    families = [
        firsts.setdefault((own, event.name), place) for place, (own, event) in enumerate(zip(lists, named, strict=True))
    ]
    return EventTable(
        offsets=offsets_of(np.append([len(event.days) for event in named], np.diff(rules.offsets))),
        days=np.concatenate([*(event.days for event in named), rules.days]) - first_day,
        weights=np.concatenate(
            [*(np.broadcast_to(event.weights, len(event.days)) for event in named), np.ones(len(rules.days))]
        ),
        thresholds=np.append([event.threshold for event in named], rule_thresholds),
        shape_thresholds=np.append([event.shape_threshold for event in named], rule_thresholds + _RULE_SHAPE),
        shape_counts=np.append(counts, np.where(rules.is_yearly, len(shapes.costs), shapes.near)),
        families=np.append(families, len(named) + np.arange(len(rule_thresholds))),
    )


def _background(spans: Spans) -> Floats:
    """What no event may get the credit for. The regression adds a trend."""
    columns = [np.ones(len(spans))]
    if spans.months:
        turns, harmonics = month_numbers(spans.edges[:-1] * DAY) / 12, 6 // spans.months
    else:
        turns = (spans.edges[:-1] + spans.edges[1:]) / 2 / _YEAR
        harmonics = _HARMONICS
    if spans.usual_days == 1:
        columns += [1.0 * (weekdays(spans.edges[:-1] * DAY) == weekday) for weekday in range(1, 7)]
    for order in range(1, harmonics + 1):
        columns += [np.cos(2 * np.pi * order * turns), np.sin(2 * np.pi * order * turns)]
    return np.column_stack(columns)
