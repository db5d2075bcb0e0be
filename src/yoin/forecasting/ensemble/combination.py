"""From the candidates' forecasts to one distribution. Arrays are (series, origins, horizon, ...).

blend  = the trimmed mean of the candidates, with weights v_k ~ exp(-penalty_k - 3 prior_k)
median = blend + share (gate - blend) + the table's correction
"""

from typing import NamedTuple

import numpy as np

from yoin._base import Floats, Ints
from yoin.forecasting.ensemble.adaptation import Adaptation
from yoin.forecasting.ensemble.candidates import NAMES, CandidateForecasts
from yoin.forecasting.ensemble.distribution import Distribution
from yoin.forecasting.ensemble.knots import SCALE_KNOTS, WEIGHT_KNOTS
from yoin.forecasting.ensemble.weighting import RollingWeighting, SettledWeighting
from yoin.forecasting.ensemble.widths import distribution_of

_TRIM = 0.15  # of the weight, at each end: enough to drop a few candidates that have run away
_PRIOR_POWER = 3.0  # of the error that the gate expects of a candidate; it leads until the backtest has seen more


class Combined(NamedTuple):
    distribution: Distribution
    median: Floats  # before any bounds
    gate_shares: Floats
    weights: Floats  # within the blend, of the candidates `in_use`
    in_use: Ints

    def mean_weights(self) -> Floats:
        """(series, origins, 1 + NAMES): the gate's and then each candidate's, averaged over the steps."""
        weights = np.zeros((*self.median.shape[:2], 1 + len(NAMES)))
        weights[..., 0] = self.gate_shares.mean(axis=2)
        weights[..., 1 + self.in_use] = (self.weights * (1 - self.gate_shares[..., None])).mean(axis=2)
        return weights


def combine(
    candidates: CandidateForecasts,
    weighting: RollingWeighting | SettledWeighting,
    adaptation: Adaptation,
    limits: tuple[float, float],
) -> Combined:
    """`weighting` is shown each stage's forecasts in turn, and says how far to trust them."""
    horizon = candidates.paths.shape[2]
    in_use = np.flatnonzero(~np.isnan(candidates.paths[:, :, 0]).all(axis=(0, 1)))
    paths = candidates.paths[..., in_use].clip(*limits)
    weights = _candidate_weights(weighting.penalties(paths, in_use), candidates.priors[..., in_use], paths)
    blend, gate = trimmed_mean(paths, weights), candidates.gate.median.clip(*limits)

    shares = WEIGHT_KNOTS.at_steps(weighting.gate_shares(gate, blend), horizon)
    median = blend + shares * (gate - blend) + adaptation.correction(candidates.gate, shares)
    median = np.where(np.isnan(candidates.exact), np.maximum(median, candidates.floor[..., None]), candidates.exact)

    scales = np.exp(SCALE_KNOTS.at_steps(weighting.log_scales(median), horizon))
    distribution = distribution_of(candidates, median, scales, adaptation.rate_factors(horizon), limits)
    return Combined(distribution, median, shares, weights, in_use)


def _candidate_weights(penalties: Floats, priors: Floats, paths: Floats) -> Floats:
    """(..., horizon, candidates), from penalties at the knots. They sum to one over those with a forecast."""
    scores = np.where(np.isnan(paths[..., :1, :]), 1e300, penalties + _PRIOR_POWER * priors[..., None, :])
    weights = np.exp(scores.min(axis=-1, keepdims=True) - scores)
    weights /= weights.sum(axis=-1, keepdims=True)
    return WEIGHT_KNOTS.interpolation(penalties.shape[-2], paths.shape[-2]) @ weights


def trimmed_mean(paths: Floats, weights: Floats) -> Floats:
    """The weighted mean along the last axis, without the highest and the lowest forecasts."""
    starts = paths.shape[-1] * np.arange(paths[..., 0].size).reshape(*paths.shape[:-1], 1)
    order = starts + np.argsort(paths, axis=-1)
    kept_so_far = weights.ravel()[order].cumsum(axis=-1).clip(_TRIM, 1 - _TRIM)
    shares = np.diff(kept_so_far, prepend=_TRIM)
    values = np.where(shares > 0, paths.ravel()[order], 0)
    return np.vecdot(values, shares) / (1 - 2 * _TRIM)
