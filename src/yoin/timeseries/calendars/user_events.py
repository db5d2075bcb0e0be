"""The user's own events: the rows as they were given, and the days that each series of a panel gets from them."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from yoin._base import Floats, Ints


@dataclass(frozen=True)
class UserEvent:
    """One time that an event falls. Days count from 1970."""

    name: str
    first: int
    last: int
    series: str | None = None  # the name of the only series that it is for
    labels: tuple[str | None, ...] = ()  # for each id column, the label that it is for, or None for any

    @property
    def is_for_all(self) -> bool:
        return self.series is None and not any(self.labels)


class Dates(NamedTuple):
    """Days from 1970, in order, and how much each counts."""

    days: Ints
    weights: Floats


@dataclass(frozen=True)
class PanelEvents:
    """Lists of events by name. Every series has the first, and may have one of the others."""

    lists: list[dict[str, Dates]]
    own_lists: Ints | None = None  # for each series, that one's place, if any series has one

    def of(self, series: int) -> dict[str, Dates]:
        return self.lists[0] | self.lists[0 if self.own_lists is None else self.own_lists[series]]


NO_EVENTS = PanelEvents([{}])


def panel_events(events: list[UserEvent], rows_by_series: list[list[int]], members: Any) -> PanelEvents:
    """`rows_by_series` has the places of the events that are only for some series. `members` are the totals', if any.

    In a total, a day counts by the share of its parts that have the event then.
    """
    partial = {event.name for event in events if not event.is_for_all}
    for_all = [event for event in events if event.is_for_all]
    shared = _dates([event for event in for_all if event.name not in partial])
    if not partial:
        return PanelEvents([shared])
    inherited = [event for event in for_all if event.name in partial]
    places: dict[tuple[int, ...], int] = {}
    own_lists = [places.setdefault(tuple(rows), 1 + len(places)) for rows in rows_by_series]
    lists = [shared, *(_dates(inherited + [events[row] for row in rows]) for rows in places)]
    for parts in [] if members is None else np.split(members.indices, members.indptr[1:-1]):
        counts = Counter(own_lists[part] for part in parts.tolist())
        own_lists.append(len(lists))
        lists.append(_summed([(lists[place], count) for place, count in counts.items()]))
    return PanelEvents(lists, np.array(own_lists))


def _dates(events: list[UserEvent]) -> dict[str, Dates]:
    stretches: dict[str, list[Ints]] = defaultdict(list)
    for event in events:
        stretches[event.name].append(np.arange(event.first, event.last + 1))
    days = {name: np.unique(np.concatenate(stretches[name])) for name in sorted(stretches)}
    return {name: Dates(own, np.ones(len(own))) for name, own in days.items()}


def _summed(lists: list[tuple[dict[str, Dates], int]]) -> dict[str, Dates]:
    """Each list comes with the number of series that have it. An event's fullest day counts as 1."""
    days: dict[str, list[Ints]] = defaultdict(list)
    counts: dict[str, list[Floats]] = defaultdict(list)
    for events, count in lists:
        for name, dates in events.items():
            days[name].append(dates.days)
            counts[name].append(count * dates.weights)
    summed = {}
    for name in sorted(days):
        distinct, places = np.unique(np.concatenate(days[name]), return_inverse=True)
        weights = np.bincount(places, np.concatenate(counts[name]))
        summed[name] = Dates(distinct, weights / weights.max())
    return summed
