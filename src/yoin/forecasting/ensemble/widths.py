"""The rules for an interval's width: the gate's quantiles, scaled to the errors that the backtest has shown."""

import numpy as np

from yoin._base import Floats
from yoin.forecasting.ensemble.candidates import CandidateForecasts
from yoin.forecasting.ensemble.distribution import MEDIAN, SCORES, Distribution
from yoin.forecasting.ensemble.knots import SCALE_KNOTS
from yoin.forecasting.gate.network import LEVELS

_MASSES = np.diff([0, *(LEVELS[1:] + LEVELS[:-1]) / 2, 1])
_WIDENING = ((100, 300), (1.07, 1.0))  # by rows: a short past is a little more like itself than the future is
_KEPT = 0.2  # of an offset, however little room the series' range leaves
_PRIOR_HORIZONS, _STEP_PRIOR_HORIZONS = 10.0, 20.0  # the gate's scale counts as so many separate horizons of errors
_USUALLY_SHARED = 0.15  # of the errors' variance, by all the steps from one origin
_MAX_SHRINKAGE = 0.5  # of a log ratio: a series far from the corpus is believed


def ordered(offsets: Floats, sigma: Floats) -> Floats:
    """Each level at least a little further from the median than the one before."""
    gaps = np.diff(np.insert(offsets, MEDIAN, 0, axis=-1), axis=-1)
    ends = np.maximum(gaps, 0.01 * sigma[..., None] * np.diff(SCORES)).cumsum(axis=-1)
    grid = np.insert(ends, 0, 0, axis=-1)
    return grid - grid[..., [MEDIAN]]


def expected_errors(candidates: CandidateForecasts, median: Floats) -> Floats:
    """The mean absolute error that the gate's quantiles imply."""
    reach = np.maximum(candidates.gate.offsets, (candidates.floor[..., None] - median)[..., None])
    return np.abs(reach) @ _MASSES + 0.02 * candidates.gate.sigma


def log_scales(errors: Floats, expected: Floats, seen: Floats, horizons: Floats) -> Floats:
    """(series, cutoffs, knots): the log of the errors seen over those expected, shrunk where `horizons` are few."""
    is_known = ~np.isnan(errors)
    horizons = horizons * _independence(np.nan_to_num(errors), seen)
    both = np.stack([np.where(is_known, np.abs(errors), 0), np.where(is_known, expected, 0)], axis=3)
    sums = SCALE_KNOTS.gathered(seen @ both.swapaxes(1, 2))
    ratios = np.log((sums[..., 0] + 1e-9 * sums[..., 1] + 1e-300) / (sums[..., 1] + 1e-300))
    weights = sums[..., 1] > 0
    common = (ratios * weights).sum(axis=2, keepdims=True) / np.maximum(weights.sum(axis=2, keepdims=True), 1)
    departures = (ratios - common) * weights
    return _shrunk(common, horizons, _PRIOR_HORIZONS) + _shrunk(departures, horizons, _STEP_PRIOR_HORIZONS)


def _independence(errors: Floats, seen: Floats) -> Floats:
    """(series, cutoffs): the worth of one horizon. Errors that cancel over its steps are many separate ones."""
    known = seen * errors.swapaxes(1, 2)[:, :, None]
    shared = (known.sum(axis=1) ** 2 / np.maximum(seen.sum(axis=1), 1)).sum(axis=2)
    return np.clip(_USUALLY_SHARED * (known**2).sum(axis=(1, 3)) / (shared + 1e-300), 1, 3) ** 2


def _shrunk(ratios: Floats, horizons: Floats, prior: float) -> Floats:
    doubt = (prior / (prior + horizons))[..., None]
    limit = _MAX_SHRINKAGE * np.maximum(1, 4 / np.maximum(horizons, 0.5))[..., None]
    return ratios - np.clip(ratios * doubt, -limit, limit)


def distribution_of(
    candidates: CandidateForecasts,
    median: Floats,
    scales: Floats,
    rate_factors: Floats | float,
    bounds: tuple[float, float],
) -> Distribution:
    """`scales` (..., horizon) multiply the gate's offsets."""
    widening = np.interp(candidates.spread.rows, *_WIDENING)[..., None]
    offsets = ordered(candidates.gate.offsets, candidates.gate.sigma) * (widening * scales)[..., None]
    room = candidates.spread.reach - median[..., None]
    offsets = offsets.clip(np.minimum(room[..., :1], _KEPT * offsets), np.maximum(room[..., 1:], _KEPT * offsets))
    least = candidates.spread.least_width[..., None] * SCORES
    offsets = np.where(np.abs(offsets) > np.abs(least), offsets, least)
    # Where the last rows may or may not be a new level, the outer quantiles make room for the other reading.
    offsets += candidates.spread.doubt @ np.array([SCORES < -1, SCORES > 1], dtype=np.float64)
    offsets *= ~candidates.is_certain[..., None]

    # Well above zero, the median is the better estimate of the mean too.
    share = np.exp(-np.minimum((median / candidates.gate.sigma).clip(0, 40) ** 2 / 8, 200))
    is_rate = ~np.isnan(candidates.demand.rates) & np.isnan(candidates.exact)
    mean = np.where(is_rate, median + share * (rate_factors * candidates.demand.rates - median), median)
    low = np.maximum(candidates.floor, bounds[0])[..., None]
    high = np.full_like(low, bounds[1])
    return Distribution(
        np.clip(mean, low, high) + 0.0, median[..., None] + offsets, low, high, candidates.demand.is_count[..., None]
    )
