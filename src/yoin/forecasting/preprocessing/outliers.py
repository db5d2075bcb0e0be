"""Find excursions: runs of rows that begin with a jump which no season explains, and end back at the old level.

A spike is an excursion of one row, and a slump one of many. A jump that never comes back is a new level, and one
that the series' end cuts short may be either. Each counts by a weight from 0 to 1, which grows with its size.
"""

from typing import NamedTuple

import numpy as np

from yoin._base import Floats, Ints
from yoin._simd.compiler import inline, kernel
from yoin.forecasting.preprocessing.evidence import smoothstep
from yoin.forecasting.preprocessing.spells import JUMP_PRIOR, Spells, chance_of_lasting
from yoin.forecasting.preprocessing.windows import Windows

_MIN_ROWS = 8  # fewer have no ordinary change to compare a jump with
# Each pair is where a weight starts to grow, and where it is full.
_JUMP = (3.0, 5.0)  # times a large surprise: normal noise passes the first once in a million rows
_DEPTH = (0.6, 1.0)  # times a large change of any kind: what is small beside the season is not worth setting aside
_RECURS = (0.25, 0.55)  # a jump of this share of its height, one season away, makes both part of the season
_SEVERAL = (1.0, 4.0)  # so many excursions are no accident, and will come again
_FREQUENT = (0.03, 0.08)  # in this share of the rows, they are left in for the candidates to see
_ABRUPT = 0.5  # a smooth swell, however steep, is no jump: the change before one is less than this share of it
_DWARFS = 3.0  # times the depth so far: such a jump is no part of a slight excursion, and starts its own
_WEEK = 7  # a holiday week sinks by steps, so a last excursion of so few rows counts by its depth, not its first jump
_RETURNED = 0.3  # of its depth: so near to the old level, an excursion is over
_SETTLED = 0.9  # a last jump that is this likely to last another row is left to the candidates to follow


class Excursions(NamedTuple):
    weights: Floats  # at each row: how far it is set aside
    open_rows: Ints  # for each window: those of an excursion that its end cuts short
    lasting: Floats  # (windows, horizon): the chance that this one still holds at each step
    recurrence: Floats  # from 0 to 1: whether there have been enough of them to expect more


def large_change(windows: Windows, changes: Floats) -> Floats:
    """The 90th percentile of their sizes. The largest two are skipped, lest a spike in a short series hide itself."""
    ranks = np.clip((0.9 * windows.lengths).astype(np.int64), 0, np.maximum(windows.lengths - 3, 0))
    return windows.order_statistic(np.abs(changes), ranks)


def find_excursions(windows: Windows, values: Floats, seasons: Floats, possible: Floats, horizon: int) -> Excursions:
    """`seasons` are the periods that each window shows, and `possible` those that its calendar suggests."""
    changes, rounding = windows.changes(values), 1e-9 * (windows.max(values) - windows.min(values)) + 1e-300
    surprises, large_surprise = _surprises(windows, changes, seasons)
    jump_units = np.where(windows.lengths < _MIN_ROWS, np.inf, large_surprise + rounding)
    depth_units = large_change(windows, changes) + rounding
    # A slump may take two cycles or two weeks, but no more than a fifth of the series.
    longest = np.minimum(windows.lengths // 5, np.maximum(2 * seasons[:, 0], 14)).clip(min=3).astype(np.int64)
    periods = np.rint(np.hstack([seasons, possible])).astype(np.int64)
    weights, counts, open_rows = np.zeros(len(values)), np.zeros((3, len(windows))), np.zeros_like(windows.lengths)
    _excursions(surprises, windows.offsets, jump_units, depth_units, longest, periods, weights, counts, open_rows)

    earlier, lasting = Spells(*counts), np.zeros((len(windows), horizon))
    is_open = windows.positions >= windows.each(windows.lengths - open_rows)
    share = np.maximum(earlier.ended, (earlier.ended + earlier.further_rows) / 2) / windows.lengths
    recurrence = smoothstep(earlier.ended, *_SEVERAL)
    usual = recurrence * smoothstep(share, *_FREQUENT)
    if len(chosen := np.flatnonzero(open_rows)):
        steps = np.arange(1.0, horizon + 1)
        own = Spells(*counts[:, chosen])
        chances = chance_of_lasting(JUMP_PRIOR, own, windows.lengths[chosen], open_rows[chosen], steps)
        is_doubted = chances[:, 0] < _SETTLED
        lasting[chosen], open_rows[chosen] = chances * is_doubted[:, None], open_rows[chosen] * is_doubted
    weights *= windows.each(1 - usual) * (~is_open | windows.each(open_rows > 0))
    return Excursions(weights, open_rows, lasting, recurrence)


def _surprises(windows: Windows, changes: Floats, seasons: Floats) -> tuple[Floats, Floats]:
    """The changes less their drift, or less those of whichever whole season explains them best; and a large one."""
    surprises = changes - windows.each(windows.order_statistic(changes, windows.lengths // 2))
    large = large_change(windows, surprises)
    for lags in np.where((seasons % 1 == 0) & (windows.lengths[:, None] > 4 * seasons), seasons, 0).astype(np.int64).T:
        if lags.any():
            seasonal = surprises.copy()
            _unexpected_changes(changes, windows.offsets, lags.copy(), seasonal)
            seasonal_large = large_change(windows, seasonal)
            surprises = np.where(windows.each(seasonal_large < large), seasonal, surprises)
            large = np.minimum(large, seasonal_large)
    return surprises, large


@kernel
def _unexpected_changes(changes: Floats, offsets: Ints, lags: Ints, out: Floats) -> None:
    """Each change less the trimmed mean of those in the four nearest other cycles. A lag of 0 skips a window."""
    for window in range(len(lags)):
        start, stop, lag = offsets[window], offsets[window + 1], lags[window]
        if not lag:
            continue
        for row in range(start + 1, stop):
            first = row - 2 * lag
            while first + 4 * lag >= stop:
                first -= lag
            while first <= start:
                first += lag
            total, count, low, high = 0.0, 0, np.inf, -np.inf
            for other in range(first, min(first + 5 * lag, stop), lag):
                if other != row:
                    total, count = total + changes[other], count + 1
                    low, high = min(low, changes[other]), max(high, changes[other])
            out[row] = changes[row] - (total - low - high) / (count - 2)


@kernel
def _excursions(
    surprises: Floats,
    offsets: Ints,
    jump_units: Floats,
    depth_units: Floats,
    longest: Ints,
    periods: Ints,
    weights: Floats,
    counts: Floats,
    open_rows: Ints,
) -> None:
    """Follow each jump until the series returns. `counts` gets each window's `Spells`, by their weights."""
    for window in range(len(open_rows)):
        start, stop, least = offsets[window], offsets[window + 1], _JUMP[0] * jump_units[window]
        row, largest_shift = start + 1, 0.0
        while row < stop:
            jump = surprises[row]
            if not (abs(jump) > least and surprises[row - 1] / jump < _ABRUPT):
                row += 1
                continue
            echo = 0.0
            for period in periods[window]:
                for other in (row - period, row + period):
                    if period and start < other < stop:
                        echo = max(echo, surprises[other] / jump)

            end, departure, depth = row + 1, jump, abs(jump)
            while end < stop and end - row <= longest[window] and abs(surprises[end]) <= _DWARFS * depth:
                departure += surprises[end]
                depth = max(depth, abs(departure))
                # A slump recovers by steps, and is followed right back. A spike is over once it is mostly undone.
                is_near, is_undone = abs(departure) < least, abs(departure) < _RETURNED * depth
                is_back = is_near and (is_undone or departure * jump < 0)
                if is_back or (is_undone and end == row + 1):
                    break
                end += 1
            if end < stop and abs(surprises[end]) > _DWARFS * depth:
                row = end
                continue
            size = depth if end == stop and end - row <= _WEEK else abs(jump)
            weight = _rising(abs(jump) / jump_units[window], _JUMP) * _rising(size / depth_units[window], _DEPTH)
            weight *= 1 - _rising(echo, _RECURS)

            if end - row > longest[window]:
                if row == start + 1:  # it was the first row that lay off the level
                    weights[start] = weight
                else:
                    counts[2, window] += weight
                    largest_shift = max(largest_shift, abs(jump) if weight else 0.0)
                row += 1
                continue
            if not weight:
                # The way back from a seasonal peak is no jump either.
                row = end + 1 if echo >= _RECURS[1] else row + 1
                continue
            for within in range(row, end):
                weights[within] = weight
            if end == stop:
                open_rows[window] = end - row
                # Small changes of level are little sign that a far larger jump is one.
                counts[2, window] *= min(largest_shift / depth, 1.0) ** 2
            else:
                counts[0, window] += weight
                counts[1, window] += weight * (end - row - 1)
            row = end + 1


@inline
def _rising(evidence: float, ends: tuple[float, float]) -> float:
    """From 0 at the first end to 1 at the second, in a straight line."""
    return min(max((evidence - ends[0]) / (ends[1] - ends[0]), 0.0), 1.0)
