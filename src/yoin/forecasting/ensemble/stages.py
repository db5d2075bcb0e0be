"""The stages for one batch: origins -> candidates -> distribution.

A backtest and a forecast differ only in where their origins lie, and in where their weights come from.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from yoin._base import Floats, Ints
from yoin._base.ragged import mapped, taken
from yoin._base.threads import serial_blas
from yoin.forecasting.ensemble.adaptation import Adaptation, PanelSums, panel_sums
from yoin.forecasting.ensemble.backtest import Backtest, empty_backtest, outcomes, record
from yoin.forecasting.ensemble.candidates import CandidateForecasts, candidate_forecasts
from yoin.forecasting.ensemble.combination import combine
from yoin.forecasting.ensemble.cutoffs import cutoffs_of
from yoin.forecasting.ensemble.distribution import Distribution
from yoin.forecasting.ensemble.findings import Findings, findings_of
from yoin.forecasting.ensemble.weighting import RollingWeighting, SettledWeighting, Weighting
from yoin.forecasting.models.plan import Plan, plan_of, with_helpers
from yoin.forecasting.preprocessing.batch import Batch
from yoin.forecasting.preprocessing.origins import Origins
from yoin.forecasting.preprocessing.preparation import prepare
from yoin.forecasting.preprocessing.sharing import shared_sums
from yoin.forecasting.preprocessing.zeros import rows_before_launch


class Prediction(NamedTuple):
    """For series that share a horizon, along the first axis."""

    distribution: Distribution
    weights: Floats  # (series, 2 + candidates): as `Combined.mean_weights` gives them
    findings: Findings


@serial_blas()
def backtest_batch(batch: Batch, for_panel: bool) -> tuple[Backtest, PanelSums | None]:
    """Forecast from rolling origins. `for_panel` also asks for what these series can teach the others."""
    unlaunched = rows_before_launch(batch.layout, batch.values, batch.groups)
    all_cutoffs = cutoffs_of(batch, unlaunched)
    backtest, tested = empty_backtest(all_cutoffs, batch.horizon), np.flatnonzero(all_cutoffs[: batch.targets, -1])
    if not len(tested):
        return taken(backtest, slice(batch.targets)), None
    origins, plan, by_origin = _candidates_at(batch, all_cutoffs, None)
    cutoffs, places = all_cutoffs[tested], _places(all_cutoffs)[tested]
    candidates = _by_series(by_origin, places)
    spans = np.column_stack([batch.layout.offsets[tested], batch.layout.offsets[tested + 1]])
    actual = outcomes(spans, batch.values, cutoffs, batch.horizon)

    weighting = RollingWeighting(cutoffs, batch.layout.lengths[tested], unlaunched[tested], actual, candidates)
    combined = combine(candidates, weighting, Adaptation())
    seasons = origins.traits.shown_seasons[places, 0]
    record(backtest, tested, cutoffs, combined.distribution, actual, seasons, weighting, taken(plan, tested))
    sums = None
    if for_panel:
        largest = batch.layout.max(np.abs(batch.values))[tested]
        shared = shared_sums(origins, places[:, -1])
        sums = panel_sums(candidates, combined.gate_shares, combined.median, weighting.actual, largest, shared)
    return taken(backtest, slice(batch.targets)), sums


@serial_blas()
def forecast_batch(batch: Batch, weighting: Weighting, adaptation: Adaptation) -> Prediction:
    """Forecast from the end of each series, with the weights that its backtest settled."""
    batch, ends = replace(batch, shared=adaptation.shared), batch.layout.lengths[:, None]
    origins, _, by_origin = _candidates_at(batch, ends, with_helpers(batch, weighting.plan))
    candidates = _by_series(by_origin, _places(ends)[: batch.targets])
    combined = combine(candidates, SettledWeighting(weighting), adaptation)
    findings = taken(findings_of(origins, by_origin), slice(batch.targets))
    return Prediction(taken(combined.distribution, np.s_[:, 0]), combined.mean_weights()[:, 0], findings)


def _candidates_at(batch: Batch, cutoffs: Ints, plan: Plan | None) -> tuple[Origins, Plan, CandidateForecasts]:
    """At each cutoff that is not zero. Unless the plan is given, each series' first origin makes it."""
    origins = prepare(batch, np.nonzero(cutoffs)[0], cutoffs[cutoffs > 0])
    plan = plan_of(origins) if plan is None else plan
    return origins, plan, candidate_forecasts(origins, plan)


def _places(cutoffs: Ints) -> Ints:
    """Of each cutoff's origin. Where a series has fewer, another stands in, and with no outcomes counts for nothing."""
    return np.maximum((cutoffs > 0).cumsum().reshape(cutoffs.shape) - 1, 0)


def _by_series(by_origin: CandidateForecasts, places: Ints) -> CandidateForecasts:
    """From (origins, ...) to (series, origins, ...), with no copy where every origin has its own place."""
    is_in_order = np.array_equal(places.ravel(), np.arange(len(by_origin.paths)))
    if not is_in_order:
        return taken(by_origin, places)
    return mapped(lambda array: array.reshape(*places.shape, *array.shape[1:]), by_origin)
