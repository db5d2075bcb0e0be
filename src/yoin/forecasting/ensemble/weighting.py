"""What a series' past errors say: each candidate's weight, the gate's and the direct learner's shares, and the width.

Arrays are (series, origins, horizon, ...). What is learned is held at a few knots along the horizon.
"""

from typing import NamedTuple

import numpy as np
from scipy import special

from yoin._base import Floats, Ints
from yoin._base.ragged import taken
from yoin.forecasting.ensemble.calibration import Calibration, error_terms, rolling_calibration
from yoin.forecasting.ensemble.candidates import NAMES, CandidateForecasts
from yoin.forecasting.ensemble.distribution import LEVELS, MASSES
from yoin.forecasting.ensemble.knots import SCALE_KNOTS, WEIGHT_KNOTS
from yoin.forecasting.models.plan import Plan, empty_plan
from yoin.forecasting.preprocessing.evidence import rolloff

_UNTESTED_GATE_SHARE = 0.7  # with no backtest the blend has only the gate's ranking to go on, and is the weaker
_TIE = 0.002  # of the median error: it keeps one lucky step, or one exact tie, from settling everything
_POWER_A_HORIZON, _LEAST_POWER, _MOST_POWER = 0.35, 1.5, 12.0
_SHORTEST_HORIZON = 6  # errors of nearby rows are alike, so a shorter horizon gives no more evidence than this
_DIRECT_POWER = 0.75  # of that power: the learner errs unlike the others, so a mix pays even where it is the weaker
_FORECAST_READING = 0.5  # the least chance of the reading that the candidates forecast
_POOLED = WEIGHT_KNOTS._replace(least=24)  # ranking forty candidates takes the errors of many steps
_DISTINCT = 0.8  # a log ratio of errors: a dozen origins seldom give so large a one at a few steps by chance
_OPTIMISM = 1.25  # weights look about so much better on the very errors that chose them
_TINY = 1e-290


class Weighting(NamedTuple):
    """What the backtest settled for the next forecast."""

    penalties: Floats  # (series, knots, candidates): minus the log of each one's weight
    gate_shares: Floats  # (series, knots)
    calibration: Calibration  # of the gate's quantiles
    direct_shares: Floats  # (series, knots)
    plan: Plan


def untested_weighting(count: int, horizon: int) -> Weighting:
    weight_knots, scale_knots = (len(knots.reaches(horizon)) for knots in (WEIGHT_KNOTS, SCALE_KNOTS))
    return Weighting(
        penalties=np.zeros((count, weight_knots, len(NAMES))),
        gate_shares=np.full((count, weight_knots), _UNTESTED_GATE_SHARE),
        calibration=Calibration(np.zeros((count, scale_knots)), np.zeros(count), np.zeros(count)),
        direct_shares=np.zeros((count, weight_knots)),
        plan=empty_plan(count),
    )


class SettledWeighting:
    """For the one origin at the end of each series: what its backtest settled."""

    def __init__(self, weighting: Weighting) -> None:
        self._weighting = weighting

    def penalties(self, paths: Floats, in_use: Ints) -> Floats:
        return self._weighting.penalties[:, None][..., in_use]

    def gate_shares(self, gate: Floats, blend: Floats) -> Floats:
        return self._weighting.gate_shares[:, None]

    def calibration(self, median: Floats, offsets: Floats) -> Calibration:
        return taken(self._weighting.calibration, np.s_[:, None])

    def direct_shares(self, direct: Floats, others: Floats) -> Floats:
        return self._weighting.direct_shares[:, None]


class RollingWeighting:
    """For the origins of a backtest: each learns from the outcomes that it has seen of the earlier ones.

    The end of the series learns in the same way, as one more cutoff, and `settled` gives that once the other
    methods have been asked.
    """

    def __init__(
        self, cutoffs: Ints, lengths: Ints, unlaunched: Ints, actual: Floats, candidates: CandidateForecasts
    ) -> None:
        horizon, all_cutoffs = actual.shape[2], np.column_stack([cutoffs, lengths])
        self._candidates, self._outcomes = candidates, actual
        # An outcome that was certain says nothing about any candidate, nor does one that they were not forecasting.
        self.actual = np.where(
            candidates.is_certain | (candidates.readings.chance_of_none < _FORECAST_READING), np.nan, actual
        )
        is_past = cutoffs[:, None, None, :] + np.arange(horizon)[:, None, None] < all_cutoffs[:, None, :, None]
        # (series, horizon, cutoffs, origins): 1 where that cutoff has seen the outcome of that origin's step.
        self._seen = (is_past & ~np.isnan(self.actual).swapaxes(1, 2)[:, :, None]).astype(np.float64)
        self._is_past = is_past
        self._power = _power(all_cutoffs - unlaunched[:, None], horizon)
        self._direct_shares = np.zeros_like(self._power)
        # Forecasts that overlap share their errors: so many rows hold about rows / sqrt(horizon) separate ones.
        earliest = np.where(cutoffs > 0, cutoffs, lengths[:, None]).min(axis=1, keepdims=True)
        room = np.maximum(all_cutoffs - earliest, 0) / np.sqrt(horizon)
        self.horizons = np.minimum(self._seen[:, 0].sum(axis=2), room)

    def penalties(self, paths: Floats, in_use: Ints) -> Floats:
        """p log(E_k / E), for a candidate's mean absolute error E_k and that E of the median candidate.

        Steps count alike however large their errors, so being right early on is not drowned out by the last steps.
        """
        errors = np.abs(paths - self.actual[..., None])
        is_absent = np.isnan(errors)
        middle = (errors.shape[3] - is_absent.sum(axis=3, keepdims=True)) // 2
        median = np.nan_to_num(np.take_along_axis(np.sort(errors, axis=3), middle, axis=3))
        sums, median_sums = self._sums(np.where(is_absent, median, errors)), self._sums(median)
        tie, counts = _TIE * median_sums + _TINY, self._seen.sum(axis=3, keepdims=True)
        ratios = np.log(sums + tie) - np.log(median_sums + tie)
        penalties = self._power[..., None] * _mean_over_steps(ratios, counts)
        # The end of the series is taken to have the candidates of the last origin.
        is_missing = np.isnan(np.concatenate([paths[:, :, :1], paths[:, -1:, :1]], axis=1))
        weights = special.softmax(-np.where(is_missing, 1e300, penalties), axis=3)
        weights = WEIGHT_KNOTS.interpolation(penalties.shape[2], paths.shape[2]) @ weights
        self._hindsight = np.vecdot(weights.swapaxes(1, 2), sums)
        self._last_penalties = np.zeros((len(paths), penalties.shape[2], len(NAMES)))
        self._last_penalties[..., in_use] = penalties[:, -1]
        return penalties[:, :-1]

    def gate_shares(self, gate: Floats, blend: Floats) -> Floats:
        """1 / (1 + (E_gate / E_blend)^p). With no errors seen, it is a half."""
        errors = np.nan_to_num(np.abs(np.stack([gate, blend], axis=3) - self.actual[..., None]))
        of_gate, of_blend = np.moveaxis(self._sums(errors), 3, 0)
        sums = self._sums(errors / self._candidates.gate.sigma[..., None])
        sums[..., 1] *= self._remaining(of_blend)
        own, pooled = (np.diff(np.log(knots.gathered(sums) + _TINY))[..., 0] for knots in (WEIGHT_KNOTS, _POOLED))
        self._shares = special.expit(self._power * _shrunk_to(pooled, own))
        self._hindsight += WEIGHT_KNOTS.at_steps(self._shares, gate.shape[2]).mT * (of_gate - self._hindsight)
        return self._shares[:, :-1]

    def calibration(self, median: Floats, offsets: Floats) -> Calibration:
        errors, sigma = self.actual - median, self._candidates.gate.sigma
        terms = error_terms(errors, offsets, sigma, self._candidates.readings.share_of_none(median, errors, sigma))
        self._still_made = self._remaining(self._sums(np.nan_to_num(np.abs(errors))[..., None])[..., 0])
        self._calibration = rolling_calibration(terms, self._seen, self.horizons, self._still_made)
        return taken(self._calibration, np.s_[:, :-1])

    def direct_shares(self, direct: Floats, others: Floats) -> Floats:
        """1 / (1 + (S_direct / S_others)^p), for the two grids' continuous ranked probability scores."""
        misses = (self._outcomes[..., None] - grid for grid in (direct, others))
        losses = np.stack([np.maximum(LEVELS * miss, (LEVELS - 1) * miss) @ MASSES for miss in misses], axis=3)
        counted = self._candidates.direct.trust * ~np.isnan(losses[..., 0])
        seen = self._is_past * counted.swapaxes(1, 2)[:, :, None]
        sums = seen @ np.nan_to_num(losses).swapaxes(1, 2)
        sums[..., 1] *= self._still_made
        logs = np.log(sums + _TIE * sums.mean(axis=3, keepdims=True) + _TINY)
        lead = _mean_over_steps(np.diff(logs), seen.sum(axis=3, keepdims=True))[..., 0]
        self._direct_shares = special.expit(_DIRECT_POWER * self._power * lead)
        return self._direct_shares[:, :-1]

    def settled(self, plan: Plan) -> Weighting:
        calibration = taken(self._calibration, np.s_[:, -1])
        return Weighting(self._last_penalties, self._shares[:, -1], calibration, self._direct_shares[:, -1], plan)

    def _remaining(self, sums: Floats) -> Floats:
        """(series, horizon, cutoffs): the share of those sums of errors that a cutoff's own weights would have left.

        The first origins had no weights yet, and on chaos their errors are a thousand times the later ones. A weighted
        mean errs by no more than the weighted mean of its parts' errors, and `_hindsight` holds that bound.
        """
        return np.minimum((_OPTIMISM * self._hindsight + _TINY) / (sums + _TINY), 1)

    def _sums(self, columns: Floats) -> Floats:
        """From (series, origins, horizon, columns) to (series, horizon, cutoffs, columns), over the origins seen."""
        return self._seen @ columns.swapaxes(1, 2)


def _mean_over_steps(ratios: Floats, counts: Floats) -> Floats:
    """From log ratios of errors (series, horizon, cutoffs, columns), each of so many origins, to the knots."""
    own, pooled = (
        knots.gathered(ratios * counts) / np.maximum(knots.gathered(counts), 1) for knots in (WEIGHT_KNOTS, _POOLED)
    )
    return _shrunk_to(pooled, own)


def _shrunk_to(pooled: Floats, own: Floats) -> Floats:
    """The first steps are judged with the later ones, but as far as they clearly differ, as where an input leads."""
    return pooled + (own - pooled) * (1 - rolloff((own - pooled) / _DISTINCT))


def _power(cutoffs: Ints, horizon: int) -> Floats:
    """(series, cutoffs, knots). A heuristic: the more horizons a series has room for, the better its errors rank."""
    reaches = np.clip(WEIGHT_KNOTS.reaches(horizon), _POOLED.least, max(horizon, _SHORTEST_HORIZON))
    return np.clip(_POWER_A_HORIZON * cutoffs[..., None] / reaches, _LEAST_POWER, _MOST_POWER)
