"""What a table's series have in common: the terms of their average, which each of them takes as its prior."""

from typing import NamedTuple

import numpy as np

from yoin._base import Bools, Floats, Ints
from yoin._base.ragged import taken
from yoin.forecasting.preprocessing.calendar.almanac import Almanac
from yoin.forecasting.preprocessing.calendar.scales import Scaled
from yoin.forecasting.preprocessing.calendar.search import FORCED, Search
from yoin.forecasting.preprocessing.calendar.terms import Sample, Terms
from yoin.forecasting.preprocessing.windows import Windows

MIN_SERIES = 3
_BETWEEN_SERIES = 0.5  # of a term's size: how far a series may be expected to differ from the others
_ROUNDS = 3


class Common(NamedTuple):
    terms: Terms  # of one window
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
    sample = Sample(
        np.array([0, len(average)]),
        average,
        counts > 0,
        np.array([first]),
        np.array([almanac.usual_lag]),
        np.zeros((1, 2), np.int64),
    )
    terms = Terms.none(1)
    Search(almanac, sample, terms).run(np.arange(1), almanac.spans.lag > 0, np.zeros(len(average), np.bool_))
    return Common(terms, int(sample.lags[0])) if terms.counts[0] else None


def starting_terms(common: Common, takes_part: Bools) -> Terms:
    """For each window, the common terms with their priors if it takes part."""
    terms, own = Terms.none(len(takes_part)), taken(common.terms, 0)
    used = np.s_[takes_part, : own.counts]
    sizes, variances = own.sizes[: own.counts], own.variances[: own.counts]
    terms.counts[takes_part], terms.thresholds[used] = own.counts, FORCED
    terms.events[used], terms.shapes[used] = own.events[: own.counts], own.shapes[: own.counts]
    terms.prior_sizes[used], terms.prior_precisions[used] = sizes, 1 / ((_BETWEEN_SERIES * sizes) ** 2 + variances)
    return terms
