"""What a series' zeros mean: the time before its launch, rare demand, a stock-out or its end.

Closed days and off seasons, which recur, are in `closures.py`.
"""

from typing import NamedTuple

import numpy as np
from scipy import special

from yoin._base import Bools, Floats, Ints
from yoin._base.ragged import last_true
from yoin.forecasting.preprocessing.decomposition import slots_of
from yoin.forecasting.preprocessing.evidence import smoothstep
from yoin.forecasting.preprocessing.spells import OUTAGE_PRIOR, Spells, chance_of_being_whole, chance_of_lasting
from yoin.forecasting.preprocessing.windows import Windows

# Each pair is where a weight starts to grow, and where it is full.
_RARE = (0.08, 0.3)  # the share of zeros. Poisson demand of 2.5 a row has the first, and of 1.2 the second
_OFTEN_OUT = (0.05, 0.2)  # the share of zeros outside a run, from which runs are what the series does
_OUTLASTS = (1.0, 2.0)  # a last run over the longest one before it
_RETURNS = (0.05, 0.2)  # negative values, as a share of the positive ones: a series with more is no demand
_CLEAR = (0.3, 0.6)  # a low sale over the median one: a series that keeps so high is never zero by chance
_UNSEEN_PAUSES, _SMALL_LOT = 20.0, 100.0  # heuristics: after one sale of a few units, so many rows are no long pause
_SURE_SALES = (2, 20)  # fewer than these cannot show that a series keeps clear of zero
_OUTAGE_ODDS = 0.002  # that an outage starts at any one row
_MOST_SALES = 8.0  # demand comes in spells, so however many sales there were, they fix its rate no better than these
_SLIP, _BULK, _MOST_SLIPS = 100.0, 10.0, 3  # times the next largest value, in any series and in rare demand
_FEW_SALES = 5.0


class Zeros(NamedTuple):
    rarity: Floats  # for each window, from 0 to 1: how far it is rare demand
    is_outage: Bools  # at each row: a zero that says nothing about demand
    ending: Floats  # (windows, horizon): the chance that an outage at the window's end still holds at each step


def rows_before_launch(windows: Windows, values: Floats, groups: Ints) -> Ints:
    """The zeros before the first sale, but for as many as could be a pause like its later ones. Gaps are NaN.

    Windows of the same group must keep the same rows, and so start with the first launch among them.
    """
    is_sale = np.abs(values) > 0
    first_sale = windows.min(np.where(is_sale, windows.positions, np.inf))
    has_launch = np.isfinite(first_sale) & (first_sale > 0) & (windows.sum(values == 0) > 0)
    if not has_launch.any():
        return np.zeros_like(windows.lengths)
    since_sale = np.arange(len(values)) - last_true(is_sale)
    longest_pause = windows.max(since_sale * (windows.positions > windows.each(first_sale)))
    # A few sales do not show how long an item can pause for, and one that sells in small lots pauses often.
    sales, is_count = np.maximum(windows.sum(is_sale), 1), windows.sum(is_sale & (values % 1 != 0)) == 0
    small_lots = np.exp(-windows.sum(np.where(is_sale, np.abs(values), 0) / _SMALL_LOT) / sales)
    pause = np.rint(longest_pause * (1 + _UNSEEN_PAUSES / sales) + is_count * small_lots * _UNSEEN_PAUSES / sales**2)
    own = np.where(has_launch, first_sale - pause, 0).clip(min=0)
    places, earliest = np.unique(groups, return_inverse=True)[1], np.full(len(windows), np.inf)
    np.minimum.at(earliest, places, own)
    return earliest[places].astype(np.int64)


def read_zeros(windows: Windows, values: Floats, periods: Floats, horizon: int) -> Zeros:
    """Weigh each run of zeros as an outage against the chance of so long a pause in demand. Gaps are NaN."""
    is_zero, is_sale = values == 0, values > 0
    found = Zeros(np.zeros(len(windows)), np.zeros_like(is_zero), np.zeros((len(windows), horizon)))
    if not is_zero.any():
        return found
    zeros, sales = windows.sum(is_zero), windows.sum(is_sale)
    is_demand = (1 - smoothstep(windows.sum(values < 0) / np.maximum(sales, 1), *_RETURNS)) * (sales > 0)

    # Gaps and closed rows do not break a run.
    rows, breaks = np.flatnonzero(is_zero), np.cumsum((np.abs(values) > 0) | (windows.positions == 0))
    is_first = np.diff(breaks[rows], prepend=-1) != 0
    runs, owners = np.cumsum(is_first) - 1, np.searchsorted(windows.offsets, rows[is_first], side="right") - 1
    lengths, is_last = np.bincount(runs), breaks[rows[is_first]] == breaks[windows.offsets[owners + 1] - 1]

    # How often the series is zero by chance, judged without the run itself.
    nearness = 1 - (smoothstep(_clearance(windows, values, sales), *_CLEAR) * smoothstep(sales, *_SURE_SALES))[owners]
    share = (zeros[owners] - lengths + nearness) / (zeros[owners] - lengths + sales[owners] + 1)
    rarity = smoothstep(share, *_RARE)
    chance = np.clip(share * np.maximum(rarity, nearness), 0.01 / (sales[owners] + 1), 0.999)
    missed = np.bincount(runs, _expected_sales(windows, values, periods)[rows]).astype(np.float64)
    outage = is_demand[owners] * _chance_of_outage(chance, np.minimum(sales[owners], _MOST_SALES), missed)

    # Rare demand keeps its pauses, which are part of its rate, and so does a series that is often out.
    usual = smoothstep(share, *_OFTEN_OUT)
    is_set_aside = outage * (1 - usual) > 0.5
    found.is_outage[rows] = is_set_aside[runs]
    ordinary = zeros - np.bincount(owners, lengths * is_set_aside, len(windows))
    found.rarity[:] = np.where(sales > 0, is_demand * smoothstep(ordinary / np.maximum(ordinary + sales, 1), *_RARE), 0)

    last, earlier = owners[is_last], is_set_aside & ~is_last
    ended, rows_out = (
        np.bincount(owners, earlier * count, len(windows)).astype(np.float64)[last] for count in (1, lengths)
    )
    own = Spells(ended, further_rows=rows_out - ended, permanent=0.0)
    lasting = chance_of_lasting(OUTAGE_PRIOR, own, windows.lengths[last], lengths[is_last], np.arange(1.0, horizon + 1))
    # The candidates of such a series know its pauses, so only one that outlasts them all is news.
    longest = np.ones(len(windows))
    np.maximum.at(longest, owners[~is_last], lengths[~is_last])
    is_news = 1 - usual * (1 - smoothstep(lengths / longest[owners], *_OUTLASTS))
    found.ending[last] = (outage * is_news * chance_of_being_whole(lengths, 1.0))[is_last, None] * lasting
    return found


def slips(windows: Windows, values: Floats, rarity: Floats) -> Bools:
    """The few values that dwarf all others, such as a barcode among sales, or a bulk order in rare demand.

    To be set aside together, k values must exceed the next by the k-th power of the ratio that one needs.
    """
    sizes, is_slip = np.nan_to_num(np.abs(values)), np.zeros(len(values), dtype=np.bool_)
    sales = windows.sum(sizes > 0)
    ratio = _SLIP * (_BULK / _SLIP) ** rarity * (1 + (_FEW_SALES / np.maximum(sales, 1)) ** 2)
    # Where one value is so far above the rest, it is far above their mean too, which is quicker to find.
    largest, total = windows.max(sizes), windows.sum(sizes)
    chosen = np.flatnonzero((sales > _MOST_SLIPS) & (largest * (_MOST_SLIPS + sales / ratio) > total))
    if len(chosen):
        some, rows = windows.select(chosen)
        top = [some.order_statistic(sizes[rows], some.lengths - 1 - rank) for rank in range(_MOST_SLIPS + 1)]
        for count in range(1, _MOST_SLIPS + 1):
            stands_apart = top[count - 1] > top[count] * ratio[chosen] ** count
            is_slip[rows] |= some.each(stands_apart) & (sizes[rows] > some.each(top[count]))
    return is_slip


def _chance_of_outage(chance: Floats, sales: Floats, missed: Floats) -> Floats:
    """By Bayes' rule. A pause is beta-geometric, and the prior odds of an outage fall with its length."""
    sales = np.maximum(sales, 1)
    zeros = sales * chance / (1 - chance)
    log_pause = special.betaln(zeros + missed, sales) - special.betaln(zeros, sales)
    return special.expit(np.log(_OUTAGE_ODDS) - OUTAGE_PRIOR.ended * np.log(np.maximum(missed, 1)) - log_pause)


def _clearance(windows: Windows, values: Floats, sales: Floats) -> Floats:
    """The 5th percentile of the sales over their median."""
    others, only_sales = windows.lengths - sales.astype(np.int64), np.where(values > 0, values, 0.0)
    low, median = (
        windows.order_statistic(only_sales, np.minimum(others + (share * sales).astype(np.int64), windows.lengths - 1))
        for share in (0.05, 0.5)
    )
    return low / (median + 1e-300)


def _expected_sales(windows: Windows, values: Floats, periods: Floats) -> Floats:
    """At each row, up to 1: the mean sale at its place in the first season, over the mean sale. Nights count little."""
    is_sale, slots = values > 0, np.zeros_like(windows.positions)
    amounts = np.where(is_sale, values, 0.0)
    for period in np.unique(periods[periods[:, 0] > 0, 0]):
        rows = windows.each(periods[:, 0] == period)
        slots[rows] = slots_of(windows.positions[rows], period)
    cells = windows.each(windows.offsets[:-1]) + slots
    sums, counts = (np.bincount(cells, part, len(values) + 1)[cells] for part in (amounts, is_sale))
    usual = windows.each(windows.sum(amounts) / np.maximum(windows.sum(is_sale), 1)) + 1e-300
    return np.where(counts > 0, np.minimum(sums / np.maximum(counts, 1) / usual, 1), 1.0)
