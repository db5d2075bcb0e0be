"""Everything that the candidates and the gate say at some origins, before any backtest has weighed it."""

from typing import NamedTuple

import numpy as np

from yoin._base import Bools, Floats, Ints
from yoin.forecasting.gate.network import evidence_of, pretrained_gate
from yoin.forecasting.models import bank, specialists
from yoin.forecasting.models.rate import expected_rates
from yoin.forecasting.models.regular import continued_exactly
from yoin.forecasting.preprocessing.origins import Origins

NAMES = (*bank.NAMES[: bank.WEIGHED], *specialists.NAMES)  # of the candidates that the backtest weighs
_MARGIN = 1.1  # a jump is measured from one noisy row to another
_OPTIMISM = 1.3
_EVENT_DOUBT = 0.1  # of its size, where a series is zero around it
_STEADY_ROWS = 200
_MAX_EXCESS = 1.5  # in logs
_STICKY = 0.5  # a series of which more rows than this repeat the one before moves by rare jumps


class GateForecast(NamedTuple):
    median: Floats  # (origins, horizon)
    sigma: Floats  # a rough size for its error
    offsets: Floats  # (origins, horizon, LEVELS): from the median to each quantile
    directions: Floats  # (origins, horizon, directions), in units of sigma
    components: Floats  # (origins, few): the gates that a panel adjusts


class Spread(NamedTuple):
    """What the rules for an interval's width need to know."""

    least_width: Floats  # (origins, horizon), however well the backtest went
    reach: Floats  # (origins, horizon, 2): how low and high a series that keeps to one range can go
    doubt: Floats  # (origins, horizon, 2): how far down and up other fair readings of the data would move the forecast
    rows: Ints  # that each origin has seen


class RareDemand(NamedTuple):
    rates: Floats  # (origins, horizon): the expected value, or NaN where demand is not rare
    is_count: Bools  # rare, and in whole numbers


class CandidateForecasts(NamedTuple):
    """The first axis is the origins. Values are in the user's units."""

    paths: Floats  # (origins, horizon, NAMES)
    priors: Floats  # (origins, NAMES): the log of the error that the gate expects of each
    gate: GateForecast
    exact: Floats  # the continuation of an exactly regular series, or zero where closed; else NaN
    is_certain: Bools  # (origins, horizon)
    floor: Floats  # (origins,)
    spread: Spread
    demand: RareDemand


def candidate_forecasts(origins: Origins, chosen_specialists: Bools) -> CandidateForecasts:
    gate, forecasts = pretrained_gate(origins.batch.reservoir), bank.run_bank(origins)
    proposals, rows, statistics = evidence_of(origins, forecasts)
    gates = gate.gates(gate.features(rows, statistics))
    corrections = gate.corrections(gates, proposals)
    steered = np.maximum(corrections.base + corrections.sigma * gate.correction(gates, corrections), proposals.floor)

    others = specialists.run_specialists(origins, chosen_specialists)
    paths = np.concatenate([proposals.paths[..., : bank.WEIGHED], others.mT], axis=2)
    priors = gates @ gate.ranking[:, : bank.WEIGHED]
    priors = np.hstack([priors, priors.min(axis=1, keepdims=True) - specialists.HEAD_STARTS])

    rates, is_count = np.full(steered.shape, np.nan), np.zeros(len(origins), dtype=np.bool_)
    if len(intermittent := np.flatnonzero(origins.traits.is_intermittent)):
        some = origins.select(intermittent)
        rates[intermittent] = expected_rates(some)
        is_count[intermittent] = (
            some.windows.sum(some.past.trusted & (some.past.given * some.windows.each(some.units) % 1 != 0)) == 0
        )
    exact, is_certain = continued_exactly(origins)
    factor, offset = (part * origins.units[:, None] for part in origins.factor_and_offset())

    # After a long run of zeros, two sales look like explosive growth.
    record = np.where(
        origins.traits.is_intermittent,
        origins.windows.max(origins.past.given * ~origins.past.is_outlier) * origins.units,
        np.inf,
    )[:, None]

    def restored(values: Floats) -> Floats:
        return np.clip(values * factor + offset, origins.traits.floor[:, None], record)

    sigma, median = corrections.sigma * factor, restored(steered)
    # A season that has not come twice is partly fitted to the noise, which then looks smaller than it is.
    optimism = np.where(origins.windows.lengths < 2 * origins.traits.seasons[:, 0], _OPTIMISM, 1.0)[:, None]
    # After a jump at the very end, the last level may hold, or the other one may.
    kept = (forecasts.paths[:, bank.NAMES.index("level at alpha 1")] - steered) * (origins.traits.doubt != 0)[:, None]
    readings = np.array(
        [kept * factor, (kept + _MARGIN * origins.traits.doubt[:, None]) * factor, _beyond_the_past(origins, median)]
    )
    return CandidateForecasts(
        paths=np.clip(
            paths * factor[..., None] + offset[..., None], origins.traits.floor[:, None, None], record[..., None]
        ),
        priors=priors,
        gate=GateForecast(
            median=median,
            sigma=sigma,
            offsets=(sigma * optimism)[..., None] * gate.quantile_offsets(gates, corrections),
            directions=corrections.directions,
            components=gates @ gate.components,
        ),
        exact=np.where(
            origins.traits.is_closed, 0.0, np.maximum(exact * factor + offset, origins.traits.floor[:, None])
        ),
        is_certain=origins.traits.is_closed
        | (is_certain[:, None] & (factor == origins.units[:, None]) & (offset == 0)),
        floor=origins.traits.floor,
        spread=Spread(
            least_width=np.maximum(
                _least_width(origins) * factor, _EVENT_DOUBT * np.abs(offset) * origins.traits.is_intermittent[:, None]
            ),
            reach=np.stack([end[:, None] * factor + offset for end in _reach(origins)], axis=2),
            doubt=np.stack([np.minimum(readings.min(axis=0), 0), np.maximum(readings.max(axis=0), 0)], axis=2),
            rows=origins.ends,
        ),
        demand=RareDemand(restored(rates), is_count),
    )


def _beyond_the_past(origins: Origins, median: Floats) -> Floats:
    """How much further the forecast would go if the inputs' effects ran on, where they are far outside their past."""
    if origins.effects.inputs is None:
        return np.zeros_like(median)
    excess, multiplies = origins.effects.inputs.excess.sum(axis=2), origins.effects.inputs.effect.multiplies[:, None]
    return np.where(
        multiplies, median * np.expm1(excess.clip(-_MAX_EXCESS, _MAX_EXCESS)), excess * origins.units[:, None]
    )


def _reach(origins: Origins) -> Floats:
    """(2, origins): the lowest and the highest value, and three times as far again as they moved between quarters."""
    windows = origins.windows
    starts = (windows.offsets[:-1, None] + windows.lengths[:, None] * np.arange(4) // 4).ravel()
    lows, highs = (end.reduceat(origins.past.values, starts).reshape(-1, 4) for end in (np.minimum, np.maximum))
    margin = np.where(windows.lengths < _STEADY_ROWS, np.inf, 0.05 * (highs.max(axis=1) - lows.min(axis=1)))
    return np.array(
        [lows.min(axis=1) - 3 * np.ptp(lows, axis=1) - margin, highs.max(axis=1) + 3 * np.ptp(highs, axis=1) + margin]
    )


def _least_width(origins: Origins) -> Floats:
    """A standard deviation. A price that has held for months can still move, as it did before."""
    windows, changes = origins.windows, origins.windows.changes(origins.past.values)
    is_sticky = (
        (windows.mean(changes == 0) > _STICKY) & ~origins.traits.is_intermittent & (origins.traits.seasons[:, 0] == 0)
    )
    is_short = windows.lengths < 8
    random_walk = np.sqrt(windows.mean(changes**2)[:, None] * np.arange(1, origins.horizon + 1))
    rare = 0.02 * windows.mean(np.abs(origins.past.with_outliers - origins.past.values)) + 1e-9 * origins.linear.scale
    return np.maximum(random_walk * np.select([is_sticky, is_short], [0.6, 0.5])[:, None], rare[:, None])
