"""The periods of one calendar and every event that may move its series, as the tables that the kernels read."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from yoin._base import Bools, Floats, Ints
from yoin._base.ragged import offsets_of
from yoin._base.time_units import DAY
from yoin.forecasting.preprocessing.calendar.catalogue import (
    MONTHLY_RULE,
    ON_DAYS_OFF,
    RULE_SHAPE,
    YEARLY_RULE,
    Event,
    Kind,
    general_events,
    user_events,
)
from yoin.forecasting.preprocessing.calendar.shapes import WIDTH, Shapes, shapes_for
from yoin.timeseries.calendars.day_rules import RuleDays, rule_days, rule_name
from yoin.timeseries.calendars.grids import month_numbers, weekdays
from yoin.timeseries.calendars.public_holidays import public_holidays
from yoin.timeseries.calendars.spans import Spans, years_of
from yoin.timeseries.calendars.user_events import Dates

_HARMONICS = 2  # of the year: more would take the shape of a long event that comes at the same time each year
_YEAR = 365.2425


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
    def day_off_flags(self) -> list[Bools]:
        """For each of the first events, which any public holiday has, its days. There are none for longer periods."""
        count = ON_DAYS_OFF * (len(self.days_off) > 0 and self.spans.usual_days == 1)
        return [np.isin(self.periods.edges[:-1], self.days_of(event)) for event in range(count)]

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

    named, lists = list(general_events(spans, years, holidays, days_off)), [list(user_events(own)) for own in users]
    starts = len(named) + offsets_of([len(own) for own in lists])
    named += [event for own in lists for event in own]

    rules = RuleDays(np.zeros(1, np.int64), np.zeros(0, np.int64), np.zeros(0, np.bool_), np.zeros(0))
    if row_days <= 7:
        rules = rule_days(first - WIDTH, stop + WIDTH, row_days > 1)
    lengths = np.diff(spans.edges)
    periods = Periods(spans.edges - first, np.repeat(np.arange(len(spans)), lengths), 1 / lengths, _background(spans))
    kinds = np.array([event.kind for event in named] + [Kind.RULE] * len(rules.oddness), dtype=np.int64)
    events = _table(named, rules, shapes, first, starts)
    return Almanac(spans, periods, shapes, events, [event.name for event in named], kinds, starts, days_off)


def _table(named: list[Event], rules: RuleDays, shapes: Shapes, first_day: int, user_starts: Ints) -> EventTable:
    rule_thresholds = np.where(rules.is_yearly, YEARLY_RULE, MONTHLY_RULE) + rules.oddness
    counts = [len(shapes.costs) if np.isfinite(event.shape_threshold) else 1 for event in named]
    lists = np.searchsorted(user_starts, np.arange(len(named)), side="right").tolist()
    firsts: dict[tuple[int, str], int] = {}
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
        shape_thresholds=np.append([event.shape_threshold for event in named], rule_thresholds + RULE_SHAPE),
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
