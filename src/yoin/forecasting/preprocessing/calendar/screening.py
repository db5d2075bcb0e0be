"""Propose the terms that would explain most of what a regression has left, without fitting any of them.

A term x would gain about (x'W'e)^2 / (|Wx|^2 scale^2), for the innovations e. The numerator of a box or a ramp is a
difference of running sums over the days around the event, and the denominator comes from the shapes' table. A term must
also gain enough on the clipped innovations, which one wild row cannot bring about, and must have shown more than once,
unless it is a named event's own days.
"""

from typing import NamedTuple

import numpy as np

from yoin._base import Floats, Ints
from yoin._simd.compiler import inline, kernel
from yoin.forecasting.preprocessing.calendar.almanac import Almanac, EventTable, Periods
from yoin.forecasting.preprocessing.calendar.shapes import BEFORE, WIDTH, Shapes
from yoin.forecasting.preprocessing.calendar.terms import MAX_TERMS, Noise, Sample, Terms
from yoin.timeseries.calendars.day_rules import DATES

FURTHER_SHAPE = 12.0  # the threshold of a shape, once its event is known to matter
ALWAYS_TRIED = 6.0  # events with no higher a threshold are few, and their days too dense for the table's energies
MAX_PROPOSALS, MAX_RULES = 20, 6
HEAD_START = 1e6  # over any other proposal, for a user's event that seems to have an effect
SLACK = 0.7  # of its threshold: the gains are rough, and the regression has the last word
RECURS = 0.35  # of the product that reaches its threshold must come from other times than its best; two alike give 0.5
ALIKE = 0.3  # of the best time's product: what the others must add up to
RULE_SLACK = 0.5  # one day shows only a part of a longer event
_MARGIN = 2 * WIDTH  # days on either side of an almanac, which hold all its rules' dates and any shape
_CLIPPED_GAIN, _CLIPPED_MEAN = 4.0, 0.92  # a squared normal variable that is clipped at the first has the second mean


class _Best(NamedTuple):
    """The highest scores so far, falling, and for each its event, shape and threshold."""

    scores: Floats
    entries: Floats


class _Days(NamedTuple):
    """A window's rows at each of their days, and zeros at all others. Day 0 of the almanac is at `_MARGIN`."""

    pulls: Floats  # (2, days): plain and clipped, times the day's share of its row
    clipped: Floats  # the whole row's
    seen: Ints


class _Scratch(NamedTuple):
    days: _Days
    sums: Floats  # (4, WIDTH + 1): running sums of the pulls and of the clipped pulls, and of each times the day
    energies: Floats
    rule_gains: Floats
    rules: _Best
    shapes: _Best
    proposals: _Best


def propose(almanac: Almanac, sample: Sample, noise: Noise, pulls: Floats, terms: Terms, chosen: Ints) -> None:
    """Add to the chosen windows' terms."""
    # The longer the rows, the rougher the gains, and the cheaper it is to try more of an event's shapes.
    tries = 6 if almanac.spans.months else 4
    days = len(almanac.periods.of_day) + 2 * _MARGIN
    scratch = _Scratch(
        _Days(np.zeros((2, days)), np.zeros(days), np.zeros(days, np.int64)),
        np.zeros((4, WIDTH + 1)),
        np.zeros(len(almanac.shapes.costs)),
        np.zeros(len(almanac.kinds)),
        *(_Best(np.zeros(count), np.zeros((count, 3))) for count in (MAX_RULES, tries, MAX_PROPOSALS)),
    )
    ranges = int(almanac.users[0]), int(almanac.users[1]), int(almanac.users[-1])
    _propose(almanac.periods, almanac.events, almanac.shapes, *ranges, sample, noise, pulls, terms, chosen, scratch)


@kernel
def _propose(
    periods: Periods,
    events: EventTable,
    shapes: Shapes,
    first_users: int,
    shared_events: int,
    first_rule: int,
    sample: Sample,
    noise: Noise,
    pulls: Floats,
    terms: Terms,
    chosen: Ints,
    scratch: _Scratch,
) -> None:
    proposals, rules = scratch.proposals, scratch.rules
    for window in chosen:
        _empty(proposals)
        _empty(rules)
        _spread_over_days(periods, sample, pulls, window, scratch.days)
        _rule_gains(events, shapes, first_rule, sample.lags[window], noise, window, scratch)
        inflation = _inflation(scratch.rule_gains[first_rule : first_rule + DATES])
        for rule in range(first_rule, len(events.thresholds)):
            margin = scratch.rule_gains[rule] - RULE_SLACK * inflation * events.thresholds[rule]
            if margin > 0:
                _offer(rules, margin, rule, 0, 0.0)

        own_first, own_stop = sample.own_events[window, 0], sample.own_events[window, 1]
        named, own, held = shared_events, own_stop - own_first, terms.counts[window]
        # The named events, the series' own, the rules that are in the regression, and the best of the others.
        for place in range(named + own + held + MAX_RULES):
            if place < named + own:
                event = place if place < named else own_first + place - named
            elif place < named + own + held:
                event = terms.events[window, place - named - own]
                if event < first_rule or _has_event(terms, window, place - named - own, event):
                    continue
            else:
                rank = place - named - own - held
                event = int(rules.entries[rank, 0])
                if rules.scores[rank] == -np.inf or _has_event(terms, window, held, event):
                    continue
            if events.thresholds[event] <= ALWAYS_TRIED:
                if _has_event(terms, window, held, event):
                    continue
                score = np.inf
                if event >= first_users:  # there may be more of those than places, and the idle ones must not take them
                    _fold(periods, events, shapes, sample, noise, window, event, scratch)
                    unit = scratch.energies[0] * noise.scales[window] ** 2
                    margin = _product(scratch.sums, 0, shapes, 0) ** 2 / unit - events.thresholds[event]
                    score = margin + HEAD_START * (margin > 0) if unit > 0 else -np.inf
                _offer(proposals, score, event, 0, events.thresholds[event])
                continue
            _fold(periods, events, shapes, sample, noise, window, event, scratch)
            # Named days are few, and likelier to cause a rough season than to stand out by it.
            inflations = np.sqrt(inflation) if event < first_rule else inflation, inflation
            _best_shapes(events, shapes, terms, window, event, noise.scales[window], inflations, scratch)
            for rank in range(len(scratch.shapes.scores)):  # one event's runners-up must not crowd out the others
                score, entry = scratch.shapes.scores[rank] / (1 + 2 * rank), scratch.shapes.entries[rank]
                shape, threshold = int(entry[1]), entry[2]
                if score == -np.inf:
                    break
                least = RECURS * noise.scales[window] * np.sqrt(threshold * scratch.energies[shape])
                is_named_day = event < first_rule and shape == 0
                if (
                    is_named_day
                    or _without_best_time(periods, events, shapes, sample, scratch.days, window, event, shape) > least
                ):
                    _offer(proposals, score, event, shape, threshold)

        for rank in range(min(MAX_PROPOSALS, MAX_TERMS - held)):
            if proposals.scores[rank] > -np.inf:
                term, entry = terms.counts[window], proposals.entries[rank]
                terms.events[window, term], terms.shapes[window, term] = int(entry[0]), int(entry[1])
                terms.thresholds[window, term] = entry[2]
                terms.counts[window] += 1


@inline
def _days_of(periods: Periods, sample: Sample, window: int) -> tuple[int, int]:
    """The window's first day, and the one after its last."""
    first, rows = sample.first_periods[window], sample.offsets[window + 1] - sample.offsets[window]
    return periods.edges[first], periods.edges[first + rows]


@inline
def _spread_over_days(periods: Periods, sample: Sample, pulls: Floats, window: int, days: _Days) -> None:
    for day in range(len(days.seen)):
        days.pulls[0, day], days.pulls[1, day], days.clipped[day], days.seen[day] = 0.0, 0.0, 0.0, 0
    for row in range(sample.offsets[window], sample.offsets[window + 1]):
        period = sample.first_periods[window] + row - sample.offsets[window]
        share = periods.shares[period]
        for day in range(np.uintp(periods.edges[period] + _MARGIN), np.uintp(periods.edges[period + 1] + _MARGIN)):
            days.pulls[0, day], days.pulls[1, day] = share * pulls[0, row], share * pulls[1, row]
            days.clipped[day], days.seen[day] = pulls[1, row], sample.is_seen[row]


@inline
def _rule_gains(
    events: EventTable, shapes: Shapes, first_rule: int, lag: int, noise: Noise, window: int, scratch: _Scratch
) -> None:
    """Of each rule's days alone, on the clipped innovations; NaN for a rule that was not seen."""
    unit = shapes.energies[noise.models[window], 0, 0] * (shapes.energies.shape[1] * noise.scales[window]) ** 2
    offsets, gains = events.offsets[first_rule:], scratch.rule_gains[first_rule:]
    for rule in range(len(gains)):
        total, count = 0.0, 0
        for date in range(np.uintp(offsets[rule]), np.uintp(offsets[rule + 1])):
            day = np.uintp(events.days[date] + lag + _MARGIN)
            total, count = total + scratch.days.clipped[day], count + scratch.days.seen[day]
        gains[rule] = total * total / (count * unit)


@inline
def _inflation(gains: Floats) -> float:
    """How much more than chance the year's ordinary dates gain, as in genomic control.

    A yearly season that is too rough for the background lifts them all, and makes no event of any.
    """
    inflation = 1.0
    for _ in range(3):
        total, count = 0.0, 0
        for gain in gains:
            if gain >= 0:
                total, count = total + min(gain, _CLIPPED_GAIN * inflation), count + 1
        inflation = max(total / max(count, 1) / _CLIPPED_MEAN, 1.0)
    return inflation


@inline
def _fold(
    periods: Periods,
    events: EventTable,
    shapes: Shapes,
    sample: Sample,
    noise: Noise,
    window: int,
    event: int,
    scratch: _Scratch,
) -> None:
    """Add up the pulls on each day around the event, and its shapes' energies, over all the times that it fell."""
    sums, energies, count = scratch.sums, scratch.energies, events.shape_counts[event]
    days = scratch.days
    first_day, stop_day = _days_of(periods, sample, window)
    low, high = (BEFORE, BEFORE + 1) if count == 1 else (0, WIDTH)
    for place in range(WIDTH + 1):
        sums[0, place], sums[1, place] = 0.0, 0.0
    for shape in range(count):
        energies[shape] = 0.0
    for date in range(events.offsets[event], events.offsets[event + 1]):
        anchor, weight = events.days[date] + sample.lags[window], events.weights[date]
        if not first_day <= anchor < stop_day:
            continue
        for kind in range(2):
            around, into = days.pulls[kind, anchor + _MARGIN - BEFORE + low :], sums[kind, 1 + low :]
            for place in range(high - low):
                into[place] += weight * around[place]
        seen, after = 0, days.seen[anchor + _MARGIN :]
        for place in range(high - BEFORE):
            seen += after[place]
        if seen:
            phase = min(anchor - periods.edges[periods.of_day[anchor]], shapes.energies.shape[1] - 1)
            own = shapes.energies[noise.models[window], phase]
            for shape in range(count):
                energies[shape] += weight * weight * own[shape]
    for kind in range(2):
        flat, sloped = 0.0, 0.0
        for place in range(high):
            flat, sloped = flat + sums[kind, place + 1], sloped + (place - BEFORE) * sums[kind, place + 1]
            sums[kind, place + 1], sums[2 + kind, place + 1] = flat, sloped


@inline
def _best_shapes(
    events: EventTable,
    shapes: Shapes,
    terms: Terms,
    window: int,
    event: int,
    scale: float,
    inflations: tuple[float, float],
    scratch: _Scratch,
) -> None:
    """The `inflations` multiply the thresholds of the event's own days, and of its other shapes."""
    _empty(scratch.shapes)
    shape_threshold = events.shape_thresholds[event]
    for term in range(terms.counts[window]):
        if events.families[terms.events[window, term]] == events.families[event]:
            shape_threshold = min(shape_threshold, FURTHER_SHAPE)
    for shape in range(events.shape_counts[event] if scratch.energies[0] > 0 else 0):
        threshold = inflations[1] * (shape_threshold + shapes.costs[shape])
        threshold = threshold if shape else inflations[0] * events.thresholds[event]
        unit = scratch.energies[shape] * scale * scale
        if _product(scratch.sums, 1, shapes, shape) ** 2 > SLACK * threshold * unit:
            gain = _product(scratch.sums, 0, shapes, shape) ** 2 / unit
            _offer(scratch.shapes, gain - threshold, event, shape, threshold)


@inline
def _without_best_time(
    periods: Periods,
    events: EventTable,
    shapes: Shapes,
    sample: Sample,
    days: _Days,
    window: int,
    event: int,
    shape: int,
) -> float:
    """The size of a term's product with the pulls, without its best time; or 0 if that one dwarfs the others."""
    first_day, stop_day = _days_of(periods, sample, window)
    total, highest, lowest = 0.0, 0.0, 0.0
    for date in range(events.offsets[event], events.offsets[event + 1]):
        anchor, product = events.days[date] + sample.lags[window], 0.0
        if anchor + shapes.firsts[shape] < first_day or anchor + shapes.stops[shape] > stop_day:
            continue  # a part of it says little of the rest
        for day in range(anchor + shapes.firsts[shape], anchor + shapes.stops[shape]):
            height = events.weights[date] * (shapes.intercepts[shape] + shapes.slopes[shape] * (day - anchor))
            product += height * days.pulls[0, np.uintp(day + _MARGIN)]
        total, highest, lowest = total + product, max(highest, product), min(lowest, product)
    best = highest if total > 0 else -lowest
    others = abs(total) - best
    return others if others > ALIKE * best else 0.0


@inline
def _product(sums: Floats, kind: int, shapes: Shapes, shape: int) -> float:
    # Unsigned, so that Numba does not allow for an index that counts from the end.
    first, stop = np.uintp(shapes.firsts[shape] + BEFORE), np.uintp(shapes.stops[shape] + BEFORE)
    flat, sloped = sums[kind, stop] - sums[kind, first], sums[2 + kind, stop] - sums[2 + kind, first]
    return float(shapes.intercepts[shape] * flat + shapes.slopes[shape] * sloped)


@inline
def _has_event(terms: Terms, window: int, count: int, event: int) -> bool:
    """Among the window's first `count` terms."""
    found = False
    for term in range(count):
        found |= terms.events[window, term] == event
    return found


@inline
def _empty(best: _Best) -> None:
    for rank in range(len(best.scores)):
        best.scores[rank] = -np.inf


@inline
def _offer(best: _Best, score: float, event: int, shape: int, threshold: float) -> None:
    rank = len(best.scores) - 1
    if not score > best.scores[rank]:
        return
    while rank and score > best.scores[rank - 1]:
        best.scores[rank] = best.scores[rank - 1]
        for field in range(3):
            best.entries[rank, field] = best.entries[rank - 1, field]
        rank -= 1
    best.scores[rank] = score
    best.entries[rank, 0], best.entries[rank, 1], best.entries[rank, 2] = event, shape, threshold
