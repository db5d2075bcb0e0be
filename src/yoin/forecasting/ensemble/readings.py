"""Where the data can be read in two ways, the forecast is a mixture of both, by their chances.

The candidates forecast one reading. The other is that forecast times a factor, plus an offset:

    F(y) = (1 - chance) F_1(y) + chance F_1((y - offset) / factor)
"""

from typing import NamedTuple

import numpy as np

from yoin._base import Bools, Floats, Ints
from yoin._base.ragged import taken
from yoin._simd.compiler import inline, kernel
from yoin.forecasting.ensemble.distribution import LEVELS, Distribution
from yoin.forecasting.preprocessing.evidence import rolloff
from yoin.forecasting.preprocessing.origins import Origins

SPIKE, LAST_CYCLE, JUMP, ZERO = range(4)  # the readings' places
_PLAUSIBLE = 5.0  # times the largest ordinary value: one row so high is as likely a slip as a jump
_RECURS, _SURE_CYCLES = 0.4, 4  # the chance that what came once comes again; after so many cycles the season knows
_ACCIDENT = 0.08  # the chance that a peak, seen once among other swings, was not of the season
_NEARBY = 3  # rows on each side, whose median is the level around a row
_NOTABLE = 3.0  # times the error of one step: a departure of this size counts by half
_SEEN_OFTEN = 20  # rows, after which any size is plausible
_MOVE_DOUBT = 0.3  # of another reading's move: its own spread
_NEGLIGIBLE = 1e-9


class Readings(NamedTuple):
    """(origins, horizon, readings), in the user's units. They are mixed in one after another."""

    chances: Floats
    factors: Floats
    offsets: Floats

    @property
    def chance_of_none(self) -> Floats:
        return np.prod(1 - self.chances, axis=-1)

    def moves(self, median: Floats) -> Floats:
        return (self.factors - 1) * median[..., None] + self.offsets

    def share_of_none(self, median: Floats, errors: Floats, sigma: Floats) -> Floats:
        """The chance, by Bayes' rule with Laplace errors, that an outcome came of the candidates' own reading."""
        shares, chosen = np.ones_like(errors), self.chances.any(axis=-1) & ~np.isnan(errors)
        own, errors = taken(self, chosen), (errors / sigma)[chosen, None].clip(-1e6, 1e6)
        moves = (own.moves(median[chosen]) / sigma[chosen, None]).clip(-1e6, 1e6)
        spreads = np.hypot(1, _MOVE_DOUBT * moves)
        ratios = np.exp(np.minimum(np.abs(errors) - np.abs(errors - moves) / spreads, 200)) / spreads
        shares[chosen] = own.chance_of_none / (own.chance_of_none + np.vecdot(own.chances, ratios) + 1e-300)
        return shares


def readings_of(origins: Origins, scale: Floats, noise: Floats) -> Readings:
    """`scale` (origins, horizon) takes an amount to the user's units, and `noise` is the error of one step."""
    doubts, series_in_logs = origins.doubts, origins.traits.in_logs[:, None]
    chances, factors, offsets = (np.zeros((len(origins), origins.horizon, 4)) for _ in range(3))
    recurring, departures = _last_cycle(origins, noise)
    for place, chance, rise, in_logs, rows in (
        (SPIKE, doubts.spikes[:, None], doubts.spike[:, None], series_in_logs, np.full((1, 1), _SEEN_OFTEN)),
        (LAST_CYCLE, recurring, departures, series_in_logs, np.ones((1, 1), dtype=np.int64)),
        (JUMP, doubts.jump_lasts, doubts.jump[:, None], doubts.jump_in_logs[:, None], doubts.jump_rows[:, None]),
    ):
        chances[..., place] = chance * _plausibility(origins, rise, in_logs, rows)
        factors[..., place] = np.exp((rise * in_logs).clip(-50, 50))
        offsets[..., place] = rise * ~in_logs * scale
    chances[..., ZERO] = 1 - (1 - doubts.closed) * (1 - doubts.out_of_stock)
    return Readings(chances, factors, offsets)


def mixed(distribution: Distribution, readings: Readings) -> Distribution:
    """Its arrays are changed in place."""
    low, high = (np.broadcast_to(end, distribution.mean.shape).ravel() for end in (distribution.low, distribution.high))
    chances, factors, offsets = (np.ascontiguousarray(part).reshape(len(low), -1) for part in readings)
    mean, grid = distribution.mean.reshape(-1), distribution.grid.reshape(len(low), -1)
    _mix(mean, grid, chances, factors, offsets, np.array(low), np.array(high), LEVELS, np.empty((3, 2 * len(LEVELS))))
    return distribution._replace(mean=mean.reshape(distribution.mean.shape), grid=grid.reshape(distribution.grid.shape))


def _last_cycle(origins: Origins, noise: Floats) -> tuple[Floats, Floats]:
    """A season or an accident: the chance of the other reading of what stood out one cycle before, and its move.

    A peak that the season left out may come again, and one that it took in from a single cycle may not. Moves are in
    logs where the series is.
    """
    windows, periods = origins.windows, origins.batch.periods[origins.series, 0]
    chances, moves = np.zeros((2, len(origins), origins.horizon))
    chosen = np.flatnonzero((periods > 0) & (windows.lengths > periods) & (windows.lengths < _SURE_CYCLES * periods))
    if not len(chosen):
        return chances, moves
    some, period = origins.select(chosen), periods[chosen, None]
    windows, in_logs = some.windows, some.windows.each(some.traits.in_logs)
    seen, cleaned = (
        np.log(part, out=part.copy(), where=in_logs) for part in (some.past.with_outliers, some.past.values)
    )
    season = np.where(
        in_logs, *(view.seasons.past.sum(axis=0) * windows.each(view.scale) for view in (some.log, some.linear))
    )
    back = np.rint(period - np.arange(origins.horizon) % period).astype(np.int64).clip(min=1)
    around = np.abs(back[..., None] + np.arange(-_NEARBY, _NEARBY + 1) - 1) + 1  # mirrored at the last row

    def above_neighbours(own: Floats, others: Floats) -> Floats:
        return windows.at(own, back) - np.sort(windows.at(others, around), axis=2)[..., _NEARBY]

    left_out, taken_in = above_neighbours(seen - season, cleaned - season), above_neighbours(season, season)
    times_seen = (windows.lengths[:, None] - back) // period + 1
    was_taken_in = (np.abs(taken_in) > np.abs(left_out)) & (times_seen == 1)
    recurs = _RECURS * (np.maximum(_SURE_CYCLES - times_seen, 0) / (_SURE_CYCLES - 1)) ** 2
    moves[chosen] = np.where(was_taken_in, -taken_in, left_out)
    unit = _NOTABLE * noise[chosen] / np.where(some.traits.in_logs, windows.last(some.past.values, 1)[0][:, 0], 1.0)
    notable = (1 - rolloff(moves[chosen] / (np.abs(unit[:, None]) + 1e-100))) * (1 - some.traits.rarity[:, None])
    chances[chosen] = notable * np.where(was_taken_in, _ACCIDENT, recurs)
    return chances, moves


def _plausibility(origins: Origins, rises: Floats, in_logs: Bools, rows: Ints) -> Floats:
    """It falls faster than a jump grows, so that a slip of the finger adds nothing to the mean."""
    windows, values = origins.windows, origins.past.values
    last, largest = windows.last(values, 1)[0], windows.max(np.abs(values))[:, None] + 1e-100
    sizes = np.where(in_logs, last * np.expm1(rises.clip(-50, 50)), rises)
    return rolloff(sizes / largest / _PLAUSIBLE ** np.minimum(rows, _SEEN_OFTEN))


@kernel
def _mix(
    means: Floats,
    grids: Floats,
    chances: Floats,
    factors: Floats,
    offsets: Floats,
    lows: Floats,
    highs: Floats,
    levels: Floats,
    scratch: Floats,
) -> None:
    """Merge both readings' quantiles in order, with the mixture's probability at each, and read the grid off those."""
    count, other, values, probabilities = len(levels), scratch[0], scratch[1], scratch[2]
    for cell in range(len(means)):
        own, low, high = grids[cell], lows[cell], highs[cell]
        for reading in range(chances.shape[1]):
            chance, factor, offset = chances[cell, reading], factors[cell, reading], offsets[cell, reading]
            if not chance > _NEGLIGIBLE:
                continue
            means[cell] += chance * (min(max(factor * means[cell] + offset, low), high) - means[cell])
            for place in range(count):
                other[place] = min(max(factor * own[place] + offset, low), high)

            first = second = 0
            for place in range(2 * count):
                if second == count or (first < count and own[first] <= other[second]):
                    value, of_own, of_other = own[first], levels[first], _below(other, levels, second, own[first])
                    first += 1
                else:
                    value, of_own, of_other = other[second], _below(own, levels, first, other[second]), levels[second]
                    second += 1
                values[place], probabilities[place] = value, of_own + chance * (of_other - of_own)

            upper = 1
            for place in range(count):
                while upper < 2 * count - 1 and probabilities[upper] < levels[place]:
                    upper += 1
                rise = probabilities[upper] - probabilities[upper - 1] + 1e-300
                share = min(max((levels[place] - probabilities[upper - 1]) / rise, 0.0), 1.0)
                own[place] = values[upper - 1] + share * (values[upper] - values[upper - 1])


@inline
def _below(quantiles: Floats, levels: Floats, passed: int, value: float) -> float:
    """The probability below a value that lies after the first `passed` quantiles. The outermost hold their tails."""
    if passed == 0 or passed == len(levels):
        return passed / len(levels)
    share = (value - quantiles[passed - 1]) / (quantiles[passed] - quantiles[passed - 1] + 1e-300)
    return levels[passed - 1] + share * (levels[passed] - levels[passed - 1])
