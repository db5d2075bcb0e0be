"""The calendar's effects on many windows, each from its own rows alone."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from yoin._base import Bools, Floats, Ints
from yoin._base.ragged import taken
from yoin.forecasting.preprocessing.calendar.almanac import Almanac
from yoin.forecasting.preprocessing.calendar.common import Common, starting_terms
from yoin.forecasting.preprocessing.calendar.found import Found, FoundEvents
from yoin.forecasting.preprocessing.calendar.month_lengths import leap_effects
from yoin.forecasting.preprocessing.calendar.scales import Scaled, bases_of, scaled, unscaled
from yoin.forecasting.preprocessing.calendar.search import Search
from yoin.forecasting.preprocessing.calendar.terms import Sample, Terms
from yoin.forecasting.preprocessing.effects import Effect
from yoin.forecasting.preprocessing.windows import Windows

MIN_PERIODS = 48  # to search in, unless the user or the table's other series point to something
_FULL_DAY = 0.8  # of the most rows that a day has: a day with fewer has no mean
_CLOSED = 0.25  # a factor: a zero under a smaller one says nothing of the level


class Calendars(NamedTuple):
    """A batch's series on their calendars."""

    almanacs: dict[int, Almanac]
    commons: dict[int, Common]  # what each one's series have in common; never given to a backtest
    keys: Ints  # for each series; it may have no almanac
    own_events: Ints  # (series, 2): the range of the user's events that only some series have
    periods: Ints  # the almanac's period for each row, laid out as all else that is known ahead


class _Part(NamedTuple):
    """The windows that were searched on one almanac."""

    almanac: Almanac
    windows: Ints
    terms: Terms
    bases: Floats
    multiplies: Bools
    units: Floats  # what 1 is worth on the regression's scale, where its effects add


class _ByPeriod(NamedTuple):
    of_days_off: Floats
    of_events: Floats
    variances: Floats


class Events(NamedTuple):
    days_off: Effect  # what public holidays have in common, in rows of a day or less
    effect: Effect  # all the rest
    variance_ahead: Floats  # (windows, horizon): of the effect, in its own scale
    is_spent: Bools  # the rows that an event explains whole, and which say nothing of the level
    parts: list[_Part]

    def found(self, units: Floats) -> list[Iterable[Found]]:
        """For each window, whose values are in those units."""
        found: list[Iterable[Found]] = [() for _ in units]
        for almanac, windows, terms, bases, multiplies, own_units in self.parts:
            for place in np.flatnonzero(terms.counts).tolist():
                window = windows[place]
                scale = bases[place], bool(multiplies[place]), units[window] * own_units[place]
                found[window] = FoundEvents(almanac, taken(terms, place), *scale)
        return found


class Gathered(NamedTuple):
    """Windows of rows as windows of periods."""

    windows: Windows
    periods: Ints
    scale: Scaled
    starts: Ints  # what to add to a period's number to get its place, for each window


def find_events(
    windows: Windows,
    values: Floats,
    observed: Bools,
    calendars: Calendars,
    series: Ints,
    rows: Ints,
    rows_ahead: Ints,
) -> Events:
    """`rows` and `rows_ahead` are places in `calendars.periods`."""
    effect = Effect(np.zeros(len(values)), np.zeros(rows_ahead.shape), np.ones(len(windows), dtype=np.bool_))
    days_off = Effect(effect.past.copy(), effect.ahead.copy(), effect.multiplies)
    variance_ahead, is_spent, parts = np.zeros(rows_ahead.shape), np.zeros(len(values), dtype=np.bool_), []
    for key, almanac in calendars.almanacs.items():
        chosen = np.flatnonzero(calendars.keys[series] == key)
        if not len(chosen):
            continue
        some, own = windows.select(chosen)
        periods, periods_ahead = calendars.periods[rows[own]], calendars.periods[rows_ahead[chosen]]
        days = gathered(some, values[own], observed[own], periods, periods_ahead.max(axis=1, initial=0))
        part, found = _fitted(almanac, chosen, days, calendars.own_events[series[chosen]], calendars.commons.get(key))
        places, places_ahead = periods + some.each(days.starts), periods_ahead + days.starts[:, None]
        for whole, by_period in ((days_off, found.of_days_off), (effect, found.of_events)):
            whole.past[own], whole.ahead[chosen] = by_period[places], by_period[places_ahead]
        effect.multiplies[chosen], variance_ahead[chosen] = part.multiplies, found.variances[places_ahead]
        # In a series that sells only at its events, what those leave over would hide the zeros around them.
        is_spent[own] = some.each(days.scale.multiplies & ~part.multiplies) & (effect.past[own] != 0)
        parts.append(part)
    is_spent |= (values <= 0) & windows.each(effect.multiplies) & (effect.past + days_off.past < np.log(_CLOSED))
    return Events(days_off, effect, variance_ahead, is_spent, parts)


def gathered(windows: Windows, values: Floats, observed: Bools, periods: Ints, last_ahead: Ints) -> Gathered:
    """Each period's mean, from a window's first period to its `last_ahead`, if that is later than its last."""
    firsts = periods[windows.offsets[:-1]]
    layout = Windows(np.maximum(periods[windows.offsets[1:] - 1], last_ahead) - firsts + 1)
    starts = layout.offsets[:-1] - firsts
    places = periods + windows.each(starts)
    counts, sums = (np.bincount(places, part, layout.offsets[-1]) for part in (observed, np.where(observed, values, 0)))
    is_seen = counts >= layout.each(np.maximum(_FULL_DAY * layout.max(counts), 1))
    scale = scaled(layout, sums / np.maximum(counts, 1), is_seen)
    return Gathered(layout, layout.positions + layout.each(firsts), scale, starts)


def _fitted(
    almanac: Almanac, chosen: Ints, days: Gathered, own_events: Ints, common: Common | None
) -> tuple[_Part, _ByPeriod]:
    windows, scale, spans = days.windows, days.scale, almanac.spans
    leaps = np.zeros(len(scale.values))
    if spans.months == 1:
        is_logged = scale.is_seen & ~scale.is_zero & windows.each(scale.in_logs)
        leaps = leap_effects(windows, scale.values, is_logged, spans, days.periods)
    terms = starting_terms(common, scale.multiplies) if common else Terms.none(len(windows))
    lags = np.full(len(windows), common.lag if common else almanac.usual_lag)
    first_periods = days.periods[windows.offsets[:-1]]
    sample = Sample(windows.offsets, scale.values - leaps, scale.is_seen.copy(), first_periods, lags, own_events)
    search = Search(almanac, sample, terms)
    # Among many zeros, chance makes too many events.
    may_find = (search.seen >= MIN_PERIODS) & (scale.in_logs | (spans.usual_days == 1) | ~scale.multiplies)
    searched = np.flatnonzero(may_find | almanac.is_informed | (terms.counts > 0))
    search.run(searched, tries_lags=spans.lag > 0 and not common, is_zero=scale.is_zero)

    bases = bases_of(windows, scale, search.fitted.effects)
    multiplies = scale.in_logs | ~np.isnan(bases)
    part = _Part(almanac, chosen, terms, bases, multiplies, np.where(multiplies, 1.0, scale.units))
    bases, units = windows.each(bases), windows.each(part.units)
    effects, variances = unscaled(search.fitted.effects, search.fitted.variances, bases)
    of_days_off = unscaled(_of_days_off(almanac, days, terms), variances, bases)[0]
    return part, _ByPeriod(of_days_off * units, (effects - of_days_off) * units + leaps, variances * units**2)


def _of_days_off(almanac: Almanac, days: Gathered, terms: Terms) -> Floats:
    """Each period's effect from the first events alone, which all public holidays share."""
    effects = np.zeros(len(days.periods))
    for event, is_set in enumerate(almanac.day_off_flags):
        effects += is_set[days.periods] * days.windows.each((terms.sizes * (terms.events == event)).sum(axis=1))
    return effects
