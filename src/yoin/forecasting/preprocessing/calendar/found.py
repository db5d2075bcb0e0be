"""Turn a window's terms into what a planner reads: each event with its days and its size."""

from collections.abc import Container, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import count, groupby
from typing import NamedTuple

import numpy as np

from yoin._base import Floats, Ints
from yoin.forecasting.preprocessing.calendar.almanac import Almanac
from yoin.forecasting.preprocessing.calendar.catalogue import Kind
from yoin.forecasting.preprocessing.calendar.scales import unscaled
from yoin.forecasting.preprocessing.calendar.shapes import BEFORE, WIDTH
from yoin.forecasting.preprocessing.calendar.terms import Terms

_CLEAR, _BELIEVED = 16.0, 0.4  # an event is named if a term has that evidence and kept so much of its size
_BESIDE_CLEAR = 12.0  # the evidence that will do for a series' further events
_FAINT = 0.1  # of an event's largest effect: fainter days are left out of its window
_MAX_LENGTH = 366


class Found(NamedTuple):
    """A stretch of days over which an event moves a series one way."""

    name: str  # unique within the series
    window: str  # in words; empty for the event's own days
    size: float  # its mean over those days, or for longer rows its effect on a row; a log if it multiplies
    error: float  # the standard error of that
    multiplies: bool

    @property
    def in_words(self) -> str:
        size = f"{np.expm1(self.size):+.0%}" if self.multiplies else f"{self.size:+.4g}"
        return f"{size} {self.window}".strip()


@dataclass(frozen=True)
class FoundEvents:
    """One window's. They are put into words only when they are first listed."""

    almanac: Almanac
    terms: Terms  # without their first axis
    base: float  # of its scale
    multiplies: bool
    unit: float  # what 1 is worth, if its effects add

    def __iter__(self) -> Iterator[Found]:
        return iter(self._listed)

    @cached_property
    def _listed(self) -> list[Found]:
        almanac, terms = self.almanac, self.terms
        events = terms.events[: terms.counts]
        kinds, families = almanac.kinds[events], almanac.events.families[events]
        least = _CLEAR if terms.evidence.max() < _CLEAR else _BESIDE_CLEAR
        is_clear = ((terms.evidence >= least) & (terms.beliefs > _BELIEVED))[: terms.counts]
        is_named = (is_clear & (kinds != Kind.TRADING)) | (kinds == Kind.USERS)
        by_name: dict[str, Found] = {}
        for family in dict.fromkeys(families[is_named].tolist()):
            for found, is_before in self._of_family(family, np.flatnonzero(families == family)):
                name = _unused_name(found.name, is_before, by_name)
                by_name[name] = found._replace(name=name)
        return list(by_name.values())

    def _of_family(self, family: int, members: Ints) -> Iterator[tuple[Found, bool]]:
        """Each stretch of one event, and whether it begins before the event does."""
        almanac, terms, length = self.almanac, self.terms, _usual_length(self.almanac, family)
        profiles = np.array([_profile(almanac, terms.events[term], terms.shapes[term], length) for term in members])
        profile = terms.sizes[members] @ profiles
        if almanac.kinds[family] == Kind.HOLIDAY:  # its days also have the effect of any holiday, which is event 0
            profile[BEFORE : BEFORE + length] += terms.sizes[terms.events == 0].sum()
        unit = 1.0 if self.multiplies else self.unit
        for first, stop in _stretches(profile):
            share = min((stop - first) / almanac.spans.usual_days, 1.0)  # of a row, that its days fill at most
            heights = share * profiles[:, first:stop].mean(axis=1)
            size, variance = share * profile[first:stop].mean(), terms.variances[members] @ heights**2
            size, variance = unscaled(size, variance, np.array(self.base))
            window = _window(first - BEFORE, stop - 1 - BEFORE, length, almanac.spans.usual_days)
            error = float(np.sqrt(variance)) * unit
            yield Found(almanac.name(family), window, float(size) * unit, error, self.multiplies), first < BEFORE


def _usual_length(almanac: Almanac, family: int) -> int:
    """The days for which the event itself lasts."""
    if almanac.kinds[family] == Kind.DAYS_OFF or family >= len(almanac.names):
        return 1
    days = almanac.days_of(family)
    lengths = np.sort(np.diff(np.flatnonzero(np.diff(days, prepend=-np.inf, append=np.inf) > 1)))
    return min(int(lengths[(len(lengths) - 1) // 2]), _MAX_LENGTH)


def _profile(almanac: Almanac, event: int, shape: int, length: int) -> Floats:
    """A term's height on each day, from BEFORE days before the event's first."""
    profile, place = np.zeros(WIDTH + length - 1), event - almanac.events.families[event]
    if almanac.events.shape_counts[event] == 1:
        profile[BEFORE : BEFORE + length] = 1.0
    else:
        shift = length - 1 if almanac.kinds[event] == Kind.USERS and place == 2 else 0  # it hangs on the last day
        profile[shift : shift + WIDTH] = almanac.shapes.profile(shape)
    return profile


def _stretches(profile: Floats) -> Iterator[tuple[int, int]]:
    """The runs of one sign, the one that holds the event's day first, and then the weightiest."""
    signs, runs, first = np.sign(profile) * (np.abs(profile) > _FAINT * np.abs(profile).max()), [], 0
    for sign, run in groupby(signs.tolist()):
        stop = first + len(list(run))
        if sign:
            runs.append((not first <= BEFORE < stop, -abs(profile[first:stop].sum()), first, stop))
        first = stop
    return ((first, stop) for *_, first, stop in sorted(runs))


def _unused_name(name: str, is_before: bool, taken: Container[str]) -> str:
    if name in taken:
        name = f"{'before' if is_before else 'after'} {name}"
    numbered = (f"{name} ({number})" for number in count(2))
    return name if name not in taken else next(each for each in numbered if each not in taken)


def _window(first: int, last: int, length: int, row_days: int) -> str:
    """`first` and `last` count from the event's first day, and it lasts `length` days."""

    def day(offset: int) -> str:
        distance, side = (-offset, "before") if offset < 0 else (offset - length + 1, "after")
        if distance > 0:
            return f"the day {side}" if distance == 1 else f"{distance} days {side}"
        if length == 1:
            return "the day itself"
        return "its first day" if offset == 0 else "its last day" if offset == length - 1 else f"its day {offset + 1}"

    row = {7: "week", 30: "month"}.get(row_days, "row")
    if (first, last) == (0, length - 1):
        return f"in its {row}" if length < row_days else ""
    days = day(first) if first == last else f"from {day(first)} to {day(last)}"
    if last - first + 1 < row_days:
        return f"in a {row} that holds {'the days ' * (first < last)}{days}"
    return f"only {days}" if first == last else days
