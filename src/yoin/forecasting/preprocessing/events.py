"""Find calendar events in a series of a row a day or more: days that stand out, by a rule, each time they come."""

from typing import NamedTuple

import numpy as np
from scipy import ndimage

from yoin._base import Bools, Floats, Ints
from yoin._base.time_units import DAY
from yoin._simd.compiler import inline, kernel
from yoin.forecasting.preprocessing.effects import Effect
from yoin.forecasting.preprocessing.imputation import interpolated
from yoin.forecasting.preprocessing.windows import Windows
from yoin.timeseries.calendars.day_rules import event_codes, event_name, event_priors
from yoin.timeseries.calendars.inputs import holidays_between

MIN_DAYS, MAX_EVENTS = 85, 40
_HALF_WIDTH = 10  # days on each side, in the running median
_SCORE = 5.2  # the least t statistic of an event
_FEW, _CHANCE = 8, 3e-5  # so few days must also be unlikely to be the series' usual spikes, falling together
_FULL_DAY, _LEAST_SCALE = 0.8, 0.003  # the second is a share of the series' deviation
# A public holiday needs less evidence that its effect differs from the others', and one occurrence will do.
_HOLIDAY_PRIOR, _HOLIDAY_SCORE, _HOLIDAY_CHANCE = 2.0, 3.5, 0.02
_LAST_DAY = 3_000_000


class Events(NamedTuple):
    effect: Effect
    codes: Ints  # (windows, MAX_EVENTS), and then zeros
    sizes: Floats  # each one's effect


def find_events(
    windows: Windows,
    values: Floats,
    observed: Bools,
    times: Ints,
    times_ahead: Ints,
    rows_a_day: Floats,
    holidays: str | None,
) -> Events:
    """A window with no `rows_a_day` is passed over."""
    in_logs = windows.min(values) > 0
    events = Events(
        Effect(np.zeros(len(values)), np.zeros(times_ahead.shape), in_logs),
        np.zeros((len(windows), MAX_EVENTS), dtype=np.int64),
        np.zeros((len(windows), MAX_EVENTS)),
    )
    chosen = np.flatnonzero((rows_a_day > 0) & (windows.sum(observed) >= MIN_DAYS * rows_a_day * 5 / 7))
    if not len(chosen):
        return events
    some, rows = windows.select(chosen)
    dates, dates_ahead = times[rows] // DAY, times_ahead[chosen] // DAY
    first_dates = dates[some.offsets[:-1]]
    days = Windows(np.maximum(dates_ahead.max(axis=1, initial=0), dates[some.offsets[1:] - 1]) - first_dates + 1)
    starts = days.offsets[:-1] - first_dates
    places = dates + some.each(starts)

    scaled = np.log(values[rows], out=values[rows], where=some.each(in_logs[chosen]))
    counts, sums = (np.bincount(places, part * observed[rows], days.offsets[-1]) for part in (1.0, scaled))
    is_seen = counts >= _FULL_DAY * days.each(days.max(1.0 * counts))
    residuals, scales = _residuals(days, sums / np.maximum(counts, 1), is_seen, first_dates)

    earliest = int(first_dates.min()) // 512 * 512
    codes = event_codes(earliest, int((first_dates + days.lengths).max()) // 512 * 512 + 512)
    priors, named = event_priors(), np.zeros(1, dtype=np.int64)
    if holidays:
        kinds, named = _holiday_kinds(holidays, earliest, len(codes))
        codes = np.column_stack([codes, np.where(kinds > 0, kinds + len(priors) - 1, 0)])
        priors = np.append(priors, np.full(len(named) - 1, _HOLIDAY_PRIOR))
    found, sizes, effects = events.codes[chosen], events.sizes[chosen], np.zeros(len(residuals))
    scratch = np.empty((4, len(priors)))
    _search(residuals, is_seen, days.offsets, codes, first_dates - earliest, priors, scratch, found, sizes, effects)
    found = np.where(priors[found] == _HOLIDAY_PRIOR, named[(found - len(event_priors()) + 1).clip(min=0)], found)
    effects *= days.each(scales)
    events.codes[chosen], events.sizes[chosen] = found, sizes * scales[:, None]
    events.effect.past[rows], events.effect.ahead[chosen] = effects[places], effects[dates_ahead + starts[:, None]]
    return events


def name_of(code: int, holidays: str | None) -> str:
    if code > 0 or holidays is None:
        return event_name(code)
    day = code + _LAST_DAY
    return f"{holidays_between(holidays, day, day)[day]}, beyond a usual holiday"


def _holiday_kinds(holidays: str, first_day: int, count: int) -> tuple[Ints, Ints]:
    """For each day, its holiday's number from 1, or 0. For each number, a negative code that holds one of its days."""
    kinds, codes = np.zeros(count, dtype=np.int64), [0]
    numbers: dict[str, int] = {}
    for day, name in holidays_between(holidays, first_day, first_day + count).items():
        if 0 <= day - first_day < count:
            if name not in numbers:
                numbers[name] = len(codes)
                codes.append(day - _LAST_DAY)
            kinds[day - first_day] = numbers[name]
    return kinds, np.array(codes)


def _residuals(days: Windows, means: Floats, is_seen: Bools, first_dates: Ints) -> tuple[Floats, Floats]:
    """Each day's departure from a running median and from its weekday, in robust deviations; and those."""
    cells = days.each(7 * np.arange(len(days))) + (days.positions + days.each(first_dates)) % 7
    ends = days.max(np.where(is_seen, days.positions, 0)).astype(np.int64)
    # Each window is mirrored at its ends, so that no median sees another window.
    padded = Windows(days.lengths + 2 * _HALF_WIDTH)
    last = padded.each(ends)
    mirrored = np.abs(last - np.abs(last - np.abs(padded.positions - _HALF_WIDTH))).clip(max=last)
    sources, targets = (
        mirrored + padded.each(days.offsets[:-1]),
        days.positions + days.each(padded.offsets[:-1]) + _HALF_WIDTH,
    )
    counts = np.maximum(np.bincount(cells, is_seen, 7 * len(days)), 1)
    ranks = days.lengths - 1 - (days.sum(is_seen) // 4).astype(np.int64)
    weekdays = (np.bincount(cells, means * is_seen, len(counts)) / counts)[cells]
    for _ in range(3):
        adjusted = interpolated(days, means - weekdays, is_seen)
        residuals = (adjusted - ndimage.median_filter(adjusted[sources], 2 * _HALF_WIDTH + 1)[targets]) * is_seen
        scales = days.order_statistic(np.abs(residuals), ranks) / 1.15 + 0.02 * days.mean(np.abs(residuals)) + 1e-9
        scales = np.maximum(scales, _LEAST_SCALE * days.std(adjusted))
        limits = 2 * days.each(scales)
        weekdays += (np.bincount(cells, residuals.clip(-limits, limits), len(counts)) / counts)[cells]
    return residuals / days.each(scales), scales


@kernel
def _search(
    residuals: Floats,
    is_seen: Bools,
    offsets: Ints,
    all_codes: Ints,
    first_days: Ints,
    priors: Floats,
    scratch: Floats,
    found: Ints,
    sizes: Floats,
    effects: Floats,
) -> None:
    """Accept the significant event that explains most, take it out of the residuals, and repeat."""
    counts, sums, squares, is_open = scratch[0], scratch[1], scratch[2], scratch[3]
    for window in range(len(found)):
        start, stop = offsets[window], offsets[window + 1]
        own, seen, codes = residuals[start:stop], is_seen[start:stop], all_codes[first_days[window] :]
        for code in range(len(priors)):
            counts[code], sums[code], squares[code], is_open[code] = 0.0, 0.0, 0.0, 1.0
        for day in range(len(own)):
            if seen[day]:
                for code in codes[day]:
                    counts[code], sums[code], squares[code] = (
                        counts[code] + 1,
                        sums[code] + own[day],
                        squares[code] + own[day] ** 2,
                    )

        accepted = 0
        while accepted < MAX_EVENTS:
            best, most = 0, 0.0
            for code in range(1, len(priors)):
                is_holiday = priors[code] == _HOLIDAY_PRIOR
                if counts[code] >= (1 if is_holiday else 2):
                    explained = sums[code] ** 2 / counts[code]
                    if explained * priors[code] * is_open[code] > most:
                        variance = max(1.0, (squares[code] - explained) / max(counts[code] - 1, 1.0))
                        if explained > (_HOLIDAY_SCORE if is_holiday else _SCORE) ** 2 * variance:
                            best, most = code, explained * priors[code]
            if not best:
                break
            is_open[best], size, rule = 0.0, sums[best] / counts[best], _rule_of(codes, best)
            level = _CHANCE if priors[best] != _HOLIDAY_PRIOR else _HOLIDAY_CHANCE / (10 if size > 0 else 1)
            if counts[best] <= _FEW and _chance(own, seen, codes[:, rule], best, size) > level:
                continue
            found[window, accepted], sizes[window, accepted] = best, size
            accepted += 1
            for day in range(len(own)):
                if codes[day, rule] == best:
                    effects[start + day] += size
                    if seen[day]:
                        for code in codes[day]:
                            sums[code], squares[code] = sums[code] - size, squares[code] + size * (size - 2 * own[day])
                        own[day] -= size


@inline
def _rule_of(codes: Ints, code: int) -> int:
    for day in range(len(codes)):
        for rule in range(codes.shape[1]):
            if codes[day, rule] == code:
                return rule
    return 0


@inline
def _chance(residuals: Floats, is_seen: Bools, codes: Ints, code: int, size: float) -> float:
    hits, others, days = 0, 0.3, 0
    for day in range(len(residuals)):
        if is_seen[day]:
            days += 1
            if residuals[day] / size > 0.6:
                hits, others = hits + (codes[day] == code), others + (codes[day] != code)
    return (others / days) ** hits
