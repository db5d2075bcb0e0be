"""What the series of one table learn from each other. It comes from sums, which add across workers.

It draws on every series' whole backtest, so only the forecast uses it, and no backtest does.
"""

from typing import NamedTuple

import numpy as np

from yoin._base import Floats
from yoin._base.ragged import taken
from yoin.forecasting.ensemble.candidates import CandidateForecasts, GateForecast
from yoin.forecasting.ensemble.knots import Knots
from yoin.forecasting.gate.corrections import with_lateness
from yoin.forecasting.gate.network import steered
from yoin.forecasting.preprocessing.batch import Shared
from yoin.forecasting.preprocessing.sharing import SharedSums
from yoin.linear.bilinear import BilinearSums, bilinear_sums

_RIDGE = 4e4  # so that a table needs some hundreds of series to move the gate far
_ROWS_AN_ORIGIN = 6  # the steps of one forecast are worth about so many separate errors
_MAX_STEPS = 24  # of each origin; further ones would repeat these
_ROUNDING, _LIMIT = 0.5, 30.0  # in units of sigma: smaller errors count as squares, and larger ones as the limit
_CONSTANT = 10.0  # what all the series share is this much less penalised
_DEMAND_KNOTS, _DEMAND_REACH = Knots(2, 2.0), 64  # later steps keep the last factor
_PRIOR_DEMAND = 300.0  # no change counts as so much demand, in units of a series' largest sale


class PanelSums(NamedTuple):
    readout: BilinearSums
    demand: Floats  # (2, knots): of intermittent series, the sums of the outcomes and of the expected rates
    shared: SharedSums

    def plus(self, other: "PanelSums") -> "PanelSums":
        return PanelSums(
            self.readout.plus(other.readout),
            self.demand + other.demand,
            self.shared.plus(other.shared),
        )


class Adaptation(NamedTuple):
    readout: Floats | None = None  # a change to the gate's readout, along its leading components
    demand: Floats | None = None  # at each knot, how intermittent demand has run against its expected rate
    shared: Shared | None = None

    def rate_factors(self, horizon: int) -> Floats:
        return np.ones(horizon) if self.demand is None else _DEMAND_KNOTS.at_steps(self.demand, horizon)

    def correction(self, gate: GateForecast, shares: Floats) -> Floats | float:
        if self.readout is None:
            return 0.0
        weights = _gates(gate.components) @ self.readout
        return gate.sigma * _reach(shares) * steered(gate.directions, weights[..., None, :])[..., 0]


def panel_sums(
    candidates: CandidateForecasts,
    shares: Floats,
    median: Floats,
    actual: Floats,
    largest: Floats,
    shared: SharedSums,
) -> PanelSums:
    """Arrays are (series, origins, horizon), and `actual` is NaN where an outcome does not count.

    `largest` is each series' largest value at any time, so that one that has hardly begun does not count for more.
    """
    # Neighbouring origins share most of their outcomes, so every other one teaches nearly as much.
    readout = _readout_sums(*(taken(part, np.s_[:, ::2]) for part in (candidates.gate, shares, actual - median)))
    demand, steps = candidates.demand, min(actual.shape[2], _DEMAND_REACH)
    outcomes = (
        np.where(np.isnan(actual), 0, [actual, demand.rates]) * demand.weights / (largest[:, None, None] + 1e-300)
    )
    by_step = outcomes[..., :steps].sum(axis=(1, 2))
    return PanelSums(readout, by_step @ _DEMAND_KNOTS.evidence(_DEMAND_REACH)[:, :steps].T, shared)


def _readout_sums(gate: GateForecast, shares: Floats, errors: Floats) -> BilinearSums:
    """For a ridge regression of the errors on the gate's directions, times its leading components."""
    steps = np.unique(np.linspace(0, errors.shape[2] - 1, _MAX_STEPS).round().astype(np.int64))
    targets = (errors / gate.sigma)[..., steps].clip(-_LIMIT, _LIMIT)
    # One round of reweighting makes least squares act much as least absolute errors does.
    weights = np.nan_to_num(min(1, _ROWS_AN_ORIGIN / len(steps)) / np.maximum(np.abs(targets), _ROUNDING))
    # Single precision is ample beside the ridge, and halves the work.
    directions = np.multiply(gate.directions[:, :, steps], _reach(shares)[:, :, steps, None], dtype=np.float32)
    parts = _gates(gate.components), with_lateness(directions, steps), np.nan_to_num(targets), weights
    return bilinear_sums(*(part.reshape(-1, *part.shape[2:]) for part in parts))


def adaptation_from(sums: PanelSums | None) -> Adaptation:
    if sums is None:
        return Adaptation()
    # Each knot is drawn towards the one before it, and the first towards no change.
    factors = [1.0]
    for actual, expected in sums.demand.T:
        factors.append((actual + _PRIOR_DEMAND * factors[-1]) / (expected + _PRIOR_DEMAND))
    return Adaptation(sums.readout.solve(_RIDGE), np.array(factors[1:]), sums.shared.shared())


def _gates(components: Floats) -> Floats:
    return np.concatenate([np.full_like(components[..., :1], _CONSTANT), components[..., 1:]], axis=-1)


def _reach(shares: Floats) -> Floats:
    """A series whose backtest has turned the gate down is not like the others either."""
    return np.minimum(2 * shares, 1)
