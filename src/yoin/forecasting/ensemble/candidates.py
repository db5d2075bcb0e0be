"""Everything that the candidates and the gate forecast at some origins, before any backtest has weighed it."""

from typing import NamedTuple

import numpy as np

from yoin._base import Bools, Floats
from yoin.forecasting.ensemble.bounds import Bounds, bounds_of
from yoin.forecasting.ensemble.distribution import SCORES, to_grid
from yoin.forecasting.ensemble.readings import Readings, readings_of
from yoin.forecasting.ensemble.uncertainty import effect_on_noise, unseen_deviation
from yoin.forecasting.gate.network import LEVELS, evidence_of, pretrained_gate
from yoin.forecasting.models import bank, driven, specialists
from yoin.forecasting.models.direct.learner import DirectForecast, direct_forecast
from yoin.forecasting.models.plan import Plan
from yoin.forecasting.models.rare_demand import RareDemand, rare_demand
from yoin.forecasting.models.regular import continued_exactly
from yoin.forecasting.preprocessing.evidence import smoothstep
from yoin.forecasting.preprocessing.origins import Origins

NAMES = (*bank.NAMES[: bank.WEIGHED], *specialists.NAMES)  # of the candidates that the backtest weighs
_MIDDLE = len(LEVELS) // 2
_TO_GRID = to_grid(np.insert(LEVELS, _MIDDLE, 0.5))
_TAIL_ROWS = (3, 30)  # a few rows say nothing of the tails, which decide the mean
_LEAST_GAP = 0.005  # between neighbouring quantiles, in units of sigma: their separate readouts may cross


class GateForecast(NamedTuple):
    median: Floats  # (origins, horizon)
    sigma: Floats  # a rough size for its error
    offsets: Floats  # (origins, horizon, SCORES): from the median to each quantile of the grid
    directions: Floats  # (origins, horizon, directions), in units of sigma
    components: Floats  # (origins, few): the gates that a panel adjusts


class CandidateForecasts(NamedTuple):
    """The first axis is the origins. Values are in the user's units."""

    paths: Floats  # (origins, horizon, NAMES)
    priors: Floats  # (origins, NAMES): the log of the error that the gate expects of each
    gate: GateForecast
    direct: DirectForecast
    demand: RareDemand
    exact: Floats  # (origins, horizon): the continuation of an exactly regular series, or NaN
    is_certain: Bools  # whether that has held without exception
    unseen: Floats  # the deviation of what the backtest cannot show
    unusualness: Floats  # (origins, horizon): of the steps that a driven reservoir has inputs for, and else 0
    tail_trust: Floats  # (origins, 1): from 0 to 1, how far the mean may follow the quantiles away from the median
    readings: Readings
    bounds: Bounds


def candidate_forecasts(origins: Origins, plan: Plan) -> CandidateForecasts:
    gate = pretrained_gate(origins.batch.reservoir)
    evidence = evidence_of(origins, bank.run_bank(origins))
    proposals, gates = evidence.proposals, gate.gates(gate.features(evidence.rows, evidence.statistics))
    corrections = gate.corrections(gates, proposals)
    steered = np.maximum(corrections.base + corrections.sigma * gate.correction(gates, corrections), proposals.floor)

    others = specialists.run_specialists(origins, plan.specialists, plan.loop_settings)
    paths = np.concatenate([proposals.paths[..., : bank.WEIGHED], others.mT], axis=2)
    priors = gates @ gate.ranking[:, : bank.WEIGHED]
    priors = np.hstack([priors, priors.min(axis=1, keepdims=True) - specialists.HEAD_STARTS])

    units, floor = origins.units[:, None], origins.traits.floor[:, None]
    factor, offset = (part * units for part in origins.factor_and_offset())
    median = np.maximum(steered * factor + offset, floor)
    sigma = corrections.sigma * units * effect_on_noise(origins, evidence.power, steered)
    exact, is_certain = continued_exactly(origins)
    return CandidateForecasts(
        paths=np.maximum(paths * factor[..., None] + offset[..., None], floor[..., None]),
        priors=priors,
        gate=GateForecast(
            median=median,
            sigma=sigma,
            offsets=sigma[..., None] * (_ordered(gate.quantile_offsets(gates, corrections)) @ _TO_GRID),
            directions=corrections.directions,
            components=gates @ gate.components,
        ),
        direct=direct_forecast(origins, plan.reaches, plan.suitabilities, SCORES),
        demand=rare_demand(origins, median / sigma, factor, offset),
        exact=np.maximum(exact * factor + offset, floor),
        is_certain=is_certain[:, None] & (factor == units) & (offset == 0),
        unseen=unseen_deviation(origins, median, factor, proposals.errors[:, 0]),
        unusualness=origins.unusualness * ~np.isnan(paths[..., NAMES.index(driven.NAMES[0])]),
        tail_trust=smoothstep(origins.windows.lengths, *_TAIL_ROWS)[:, None],
        readings=readings_of(origins, factor, proposals.errors[:, 0]),
        bounds=bounds_of(origins),
    )


def _ordered(offsets: Floats) -> Floats:
    """With the median's zero among them, and each further from that than the one before."""
    gaps = np.maximum(np.diff(np.insert(offsets, _MIDDLE, 0, axis=-1), axis=-1), _LEAST_GAP)
    ends = np.insert(gaps.cumsum(axis=-1), 0, 0, axis=-1)
    return ends - ends[..., [_MIDDLE]]
