"""What a table's series have in common: the terms of their average, which each of them takes as its prior.

A stepwise search may take another turn for one more row, and here that would move every series at once. So the terms
are the mean of several searches, each a row shorter than the last, of which a new row replaces only one.
"""

from typing import NamedTuple

import numpy as np

from yoin._base import Bools, Floats, Ints
from yoin._base.ragged import taken
from yoin.forecasting.preprocessing.calendar.almanac import Almanac
from yoin.forecasting.preprocessing.calendar.scales import Scaled
from yoin.forecasting.preprocessing.calendar.search import FORCED, Search
from yoin.forecasting.preprocessing.calendar.terms import MAX_TERMS, Sample, Terms
from yoin.forecasting.preprocessing.windows import Windows

MIN_SERIES = 3
_BETWEEN_SERIES = 0.5  # of a term's size: how far a series may be expected to differ from the others
_ROUNDS = 3
_SEARCHES = 8  # more are little steadier


class Common(NamedTuple):
    """The arrays have a place for each term."""

    events: Ints
    shapes: Ints
    sizes: Floats
    variances: Floats
    lag: int


def common_terms(almanac: Almanac, windows: Windows, scale: Scaled, periods: Ints) -> Common | None:
    """The average is the periods' part in a two-way table, so it does not jump when a series begins or ends."""
    counted = scale.is_seen & windows.each(scale.multiplies)
    if (windows.sum(counted) > 0).sum() < MIN_SERIES:
        return None
    first = int(periods.min())
    places = periods - first
    counts, levels = np.bincount(places, counted), np.zeros(len(windows))
    for _ in range(_ROUNDS):
        average: Floats = np.bincount(places, (scale.values - windows.each(levels)) * counted) / np.maximum(counts, 1)
        levels = windows.sum((scale.values - average[places]) * counted) / np.maximum(windows.sum(counted), 1)
    terms, lags = _searches(almanac, average, counts > 0, first)
    lag = int(np.bincount(lags).argmax())
    if not terms.counts[lags == lag].any():
        return None
    stops = (first + len(average) - np.arange(_SEARCHES)).clip(min=first)
    return _pooled(almanac, taken(terms, lags == lag), lag, first, stops[lags == lag])


def _searches(almanac: Almanac, average: Floats, is_seen: Bools, first_period: int) -> tuple[Terms, Ints]:
    """The terms and the lag of each search. Search k has not seen the last k periods."""
    periods = len(average)
    is_seen = is_seen & (np.arange(periods) < periods - np.arange(_SEARCHES)[:, None])
    sample = Sample(
        offsets=periods * np.arange(_SEARCHES + 1),
        values=(average * is_seen).ravel(),
        is_seen=is_seen.ravel(),
        first_periods=np.full(_SEARCHES, first_period),
        lags=np.full(_SEARCHES, almanac.usual_lag),
        own_events=np.zeros((_SEARCHES, 2), np.int64),
    )
    terms = Terms.none(_SEARCHES)
    Search(almanac, sample, terms).run(np.arange(_SEARCHES), almanac.spans.lag > 0, np.zeros(is_seen.size, np.bool_))
    return terms, sample.lags


def _pooled(almanac: Almanac, terms: Terms, lag: int, first_period: int, stops: Ints) -> Common:
    """Each term's mean over the searches that had met its event, where one that did not take it counts as 0."""
    is_used = np.arange(MAX_TERMS) < terms.counts[:, None]
    pairs = np.stack([terms.events[is_used], terms.shapes[is_used]])
    (events, shapes), places, times = np.unique(pairs, axis=1, return_inverse=True, return_counts=True)
    edges = almanac.periods.edges[np.append(first_period, stops)] - lag
    passed = np.array([np.searchsorted(almanac.days_of(event), edges) for event in events])
    searches = np.maximum((passed[:, 1:] > passed[:, :1]).sum(axis=1), times)
    sizes, variances = (np.bincount(places.ravel(), part[is_used]) for part in (terms.sizes, terms.variances))
    kept = np.argsort(-times / searches, kind="stable")[:MAX_TERMS]
    return Common(events[kept], shapes[kept], (sizes / searches)[kept], (variances * times / searches**2)[kept], lag)


def starting_terms(common: Common, takes_part: Bools) -> Terms:
    """For each window, the common terms with their priors if it takes part."""
    terms, used = Terms.none(len(takes_part)), np.s_[takes_part, : len(common.events)]
    terms.counts[takes_part], terms.thresholds[used] = len(common.events), FORCED
    terms.events[used], terms.shapes[used] = common.events, common.shapes
    terms.prior_sizes[used] = common.sizes
    terms.prior_precisions[used] = 1 / ((_BETWEEN_SERIES * common.sizes) ** 2 + common.variances)
    return terms
