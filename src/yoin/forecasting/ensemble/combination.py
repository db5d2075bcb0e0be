"""From the candidates' forecasts to one distribution. Arrays are (series, origins, horizon, ...).

blend     = the trimmed mean of the candidates, with weights v_k ~ exp(-penalty_k - 3 prior_k)
median    = blend + share (gate - blend) + the table's correction
quantiles = median + the gate's offsets, calibrated by the backtest and widened by what that cannot show
mean      = the integral of those

Rare demand's own distribution is then averaged in by its weight, and the other readings of the data are mixed in.
Last the direct learner's distribution is averaged in, quantile by quantile (Vincent's method).
"""

from typing import NamedTuple

import numpy as np

from yoin._base import Floats, Ints
from yoin._base.ragged import taken
from yoin.forecasting.ensemble.adaptation import Adaptation
from yoin.forecasting.ensemble.candidates import NAMES, CandidateForecasts
from yoin.forecasting.ensemble.distribution import LEVELS, MASSES, MEDIAN, SCORES, Distribution
from yoin.forecasting.ensemble.knots import WEIGHT_KNOTS
from yoin.forecasting.ensemble.readings import mixed
from yoin.forecasting.ensemble.weighting import RollingWeighting, SettledWeighting
from yoin.forecasting.models import closed_loops, joint_closed_loops

_TRIM = 0.15  # of the weight, at each end: enough to drop a few candidates that have run away
_IS_CLOSED_LOOP = 1.0 * np.isin(NAMES, [*closed_loops.NAMES, *joint_closed_loops.NAMES])
_PRIOR_POWER = 3.0  # of the error that the gate expects of a candidate; it leads until the backtest has seen more


class Combined(NamedTuple):
    distribution: Distribution
    median: Floats  # of the candidates' own reading
    gate_shares: Floats
    direct_shares: Floats
    weights: Floats  # within the blend, of the candidates `in_use`
    in_use: Ints

    def mean_weights(self) -> Floats:
        """(series, origins, 2 + NAMES): the gate's, the direct learner's and each candidate's, over all the steps."""
        weights = np.zeros((*self.median.shape[:2], 2 + len(NAMES)))
        gate_shares = self.gate_shares * (1 - self.direct_shares)
        blend_shares = 1 - gate_shares - self.direct_shares
        weights[..., 0], weights[..., 1] = gate_shares.mean(axis=2), self.direct_shares.mean(axis=2)
        weights[..., 2 + self.in_use] = (self.weights * blend_shares[..., None]).mean(axis=2)
        return weights


def combine(
    candidates: CandidateForecasts, weighting: RollingWeighting | SettledWeighting, adaptation: Adaptation
) -> Combined:
    """`weighting` is shown each stage's forecasts in turn, and says how far to trust them."""
    horizon, (low, high, _, _) = candidates.paths.shape[2], candidates.bounds
    in_use = np.flatnonzero(~np.isnan(candidates.paths[:, :, 0]).all(axis=(0, 1)))
    paths = candidates.paths[..., in_use].clip(low[..., None], high[..., None])
    weights = _candidate_weights(weighting.penalties(paths, in_use), candidates.priors[..., in_use], paths)
    blend, gate = trimmed_mean(paths, weights), candidates.gate.median.clip(low, high)

    shares = WEIGHT_KNOTS.at_steps(weighting.gate_shares(gate, blend), horizon)
    # Those shares were learned on ordinary days. On a holiday only the blend has a candidate that knows its shape.
    shares = shares * (1 - candidates.unusualness)
    median = blend + shares * (gate - blend) + adaptation.correction(candidates.gate, shares)
    median = np.where(np.isnan(candidates.exact), median, candidates.exact).clip(low, high)

    within_bounds = candidates.gate.offsets.clip((low - median)[..., None], (high - median)[..., None])
    calibration = weighting.calibration(median, within_bounds)
    offsets = calibration.applied(candidates.gate.offsets)
    # The gate's skew is that of a series' noise. A closed loop errs by its dynamics, so its path is its mean too.
    of_loops = (weights @ _IS_CLOSED_LOOP[in_use]) * (1 - shares)
    candidates = candidates._replace(tail_trust=candidates.tail_trust * (1 - of_loops))
    distribution = _distribution(candidates, median, offsets, adaptation.rate_factors(horizon))
    distribution, direct_shares = _with_direct(distribution, candidates, weighting)
    return Combined(distribution, median, shares, direct_shares, weights, in_use)


def _with_direct(
    others: Distribution, candidates: CandidateForecasts, weighting: RollingWeighting | SettledWeighting
) -> tuple[Distribution, Floats]:
    """With the direct learner's distribution averaged in, and its shares."""
    quantiles, trust = candidates.direct
    if not trust.any():
        return others, np.zeros_like(others.mean)
    median = quantiles[..., MEDIAN]
    grid = candidates.bounds.kept(median[..., None] + _widened(quantiles - median[..., None], candidates.unseen))
    trust = trust * np.isnan(candidates.exact)
    shares = trust * WEIGHT_KNOTS.at_steps(weighting.direct_shares(grid, others.grid), median.shape[2])
    mean = others.mean + shares * np.nan_to_num(grid @ MASSES - others.mean)
    grid = others.grid + shares[..., None] * np.nan_to_num(grid - others.grid)
    # Shares change with the step, so a running total must be kept from falling once more.
    kept = candidates.bounds.kept
    return others._replace(mean=kept(mean[..., None])[..., 0], grid=kept(grid)), shares


def _widened(offsets: Floats, deviation: Floats) -> Floats:
    """The offsets from the median to the grid's quantiles, after an independent error of that deviation is added."""
    # In units of the wider, so that no square overflows.
    unit = np.maximum(offsets[..., -1] - offsets[..., 0], deviation)[..., None] + 1e-300
    return np.sqrt((offsets / unit) ** 2 + (deviation[..., None] / unit * SCORES) ** 2) * (np.sign(SCORES) * unit)


def _distribution(
    candidates: CandidateForecasts, median: Floats, offsets: Floats, rate_factors: Floats
) -> Distribution:
    bounds, demand = candidates.bounds, candidates.demand
    grid = bounds.kept(median[..., None] + _widened(offsets, candidates.unseen) * ~candidates.is_certain[..., None])
    mean = median + (grid @ MASSES - median) * candidates.tail_trust * np.isnan(candidates.exact)

    if (is_rare := demand.weights.any(axis=-1) & np.isnan(candidates.exact[..., 0])).any():
        own = taken(demand, is_rare)
        rates = own.rates * rate_factors
        mean[is_rare] += own.weights * (rates - mean[is_rare])
        grid[is_rare] += own.weights[..., None] * (own.quantiles(rates, LEVELS) - grid[is_rare])

    whole = mixed(Distribution(mean, grid, bounds.low, bounds.high, demand.is_count[..., None]), candidates.readings)
    return whole._replace(mean=bounds.kept(whole.mean[..., None])[..., 0] + 0.0, grid=bounds.kept(whole.grid))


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
