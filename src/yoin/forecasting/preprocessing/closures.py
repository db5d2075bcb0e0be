"""Structural zeros: the times at which a series is always zero, such as Sundays, nights or an off season.

The rows are grouped into slots, by their place in a cycle or by the state of a flag. Either no slot is closed, or each
is with some chance. Bayes' rule weighs those two by all the slots together, and then gives each slot its own chance.
"""

from typing import NamedTuple

import numpy as np
from scipy import special

from yoin._base import Bools, Floats, Ints
from yoin.forecasting.preprocessing.decomposition import slots_of
from yoin.forecasting.preprocessing.windows import Windows

_USUAL_PERIODS = (7, 12, 24)  # for a series with no calendar
_MAX_PERIOD = 700  # a week of quarter hours
_RECENT_CYCLES = 10  # opening hours change, so the latest cycles are tried by themselves too
_SHARES_CLOSED = np.array([0.1, 0.3, 0.5, 0.7])  # of the slots, each as likely as the others
_PRIOR_ODDS = 0.1  # that a series which is seldom zero by chance has closed slots
_AMONG_ZEROS = 8  # those odds fall by this power of its share of sales: of thousands of slow movers, some seem closed
_SURE = 0.995


class Flag(NamedTuple):
    past: Bools
    ahead: Bools  # (windows, horizon)
    closes: Floats  # for each of its two states, the share of the table's series that it closes; zeros if unknown


class Closures(NamedTuple):
    was_closed: Bools  # at each row
    chances: Floats  # (windows, horizon)


def find_closures(windows: Windows, values: Floats, periods: Floats, horizon: int, flags: list[Flag]) -> Closures:
    found = Closures(np.zeros(len(values), dtype=np.bool_), np.zeros((len(windows), horizon)))
    is_zero, is_open = values == 0, np.abs(values) > 0
    if not is_zero.any() and not any(flag.closes.any() for flag in flags):
        return found
    owners, back = windows.each(np.arange(len(windows))), windows.each(windows.lengths) - windows.positions

    def counts(slots: Ints, count: int, counted: Bools) -> list[Ints]:
        """(windows, slots): the zeros that nothing has explained yet, and the other values."""
        cells = owners * count + slots
        return [
            np.bincount(cells[counted & which], minlength=len(windows) * count).reshape(-1, count)
            for which in (is_zero & ~found.was_closed, is_open)
        ]

    def take(chances: Floats, slots: Ints, slots_ahead: Ints) -> None:
        chances = np.where(chances > _SURE, 1.0, chances)
        found.was_closed[is_zero & (chances[owners, slots] > 0.5)] = True
        np.maximum(found.chances, np.take_along_axis(chances, slots_ahead, axis=1), out=found.chances)

    tried = np.where(periods[:, :1] > 0, periods[:, : len(_USUAL_PERIODS)], _USUAL_PERIODS)
    # Days that are closed once a year are the calendar's events, but the weeks of an off season belong here.
    is_tried = (tried > 0) & (tried <= _MAX_PERIOD) & ((tried % 1 == 0) | (np.arange(tried.shape[1]) == 0))
    for period in np.unique(tried[is_tried]) if is_zero.any() else []:
        has_period = windows.each((tried == period).any(axis=1))
        phases = windows.phases(period)
        slots = slots_of(windows.positions + windows.each(phases), period)
        slots_ahead = slots_of((windows.lengths + phases)[:, None] + np.arange(horizon), period)
        for counted in (has_period, has_period & (back <= _RECENT_CYCLES * period)):
            # Any run of zeros fills some slots once. Only its return is evidence.
            zeros, others = counts(slots, round(period), counted)
            take(_chances(zeros, others, first_counts=False), slots, slots_ahead)
    for flag in flags:
        states = flag.past.astype(np.int64)
        zeros, others = counts(states, 2, np.ones_like(is_zero))
        chances = np.maximum(_chances(zeros, others, first_counts=True), flag.closes * (others == 0))
        take(chances, states, flag.ahead.astype(np.int64))
    return found


def closing_states(windows: Windows, values: Floats, flags: Bools) -> Floats:
    """(2, flags, states): how many of the windows sold nothing in that state, and how many have had it."""
    in_state = np.stack([~flags, flags], axis=2)
    zeros, others = (windows.sum(in_state & which[:, None, None]) for which in (values == 0, np.abs(values) > 0))
    has_seen = (zeros + others > 0) & (others[..., ::-1] > zeros[..., ::-1])
    return np.array([(has_seen & (others == 0)).sum(axis=0), has_seen.sum(axis=0)], dtype=np.float64)


def _chances(zeros: Ints, others: Ints, first_counts: bool) -> Floats:
    """(windows, slots). An open slot is zero in all its z rows with the chance e^z, where the open ones give e."""
    chances = np.zeros(zeros.shape)
    chosen = np.flatnonzero(((zeros > 0) & (others == 0)).any(axis=1) & others.any(axis=1))
    zeros, is_open = zeros[chosen], others[chosen] > 0
    by_chance = (zeros * is_open).sum(axis=1, keepdims=True)
    zero_rate = (by_chance + 0.5) / (by_chance + others[chosen].sum(axis=1, keepdims=True) + 1)
    shares = _SHARES_CLOSED[:, None, None]

    evidence = np.maximum(zeros - (not first_counts), 0) * -np.log(zero_rate)
    log_ratios = np.logaddexp(np.log1p(-shares), np.where(is_open, -np.inf, np.log(shares) + evidence)).sum(axis=2)
    log_odds = log_ratios + np.log(_PRIOR_ODDS / len(shares)) + _AMONG_ZEROS * np.log1p(-zero_rate[:, 0])
    posterior = np.exp(log_odds - np.logaddexp(0, special.logsumexp(log_odds, axis=0)))
    given_share = special.expit(special.logit(shares) - zeros * np.log(zero_rate))
    chances[chosen] = (posterior[..., None] * given_share).sum(axis=0) * ~is_open * (zeros > 0)
    return chances
