"""The gate itself.

    forecast(h) = base(h) + sigma(h) e(h)' W' g

e holds the corrections, and g the gates: a reservoir's states, some statistics, and fixed random functions of both.
Only the readout W is learned, and the forecast is linear in it.
"""

from dataclasses import dataclass
from functools import cache, cached_property
from importlib.resources import files
from typing import NamedTuple

import numpy as np

from yoin._base import Floats
from yoin.forecasting.gate.corrections import Corrections, Proposals, corrections_of, lateness
from yoin.forecasting.gate.errors import errors_at_level, smoothing_errors
from yoin.forecasting.gate.history import CHANNELS, STEPS, recent_rows, statistics
from yoin.forecasting.models.bank import NAMES, Bank
from yoin.forecasting.preprocessing.origins import Origins
from yoin.reservoir.kernels.blocks import all_states
from yoin.reservoir.kernels.step import Network
from yoin.reservoir.layers.reservoir import Reservoir

LEVELS = np.array([0.01, 0.05, 0.15, 0.3, 0.7, 0.85, 0.95, 0.99])  # of the quantiles that have a readout
_POOLING = 0.96 ** np.arange(STEPS - 1.0, -1, -1)  # of the states, for their mean: it looks back about 25 rows
_LIMIT = 5.0  # deviations of the corpus: a series unlike any there is taken for the nearest that is
_FITS = (0.02, 2)  # a candidate's in-sample error counts as no smaller and no larger a share of the smoother's
_AT_ONCE = 64  # origins whose states stay in the cache


class Evidence(NamedTuple):
    proposals: Proposals
    rows: Floats
    statistics: Floats
    power: Floats  # of the level that errors grow with


def evidence_of(origins: Origins, bank: Bank) -> Evidence:
    """All that the gate reads. Each candidate's fit is measured against the theta method's, on both scales."""
    linear, log = (smoothing_errors(origins, view) for view in (origins.linear, origins.log))
    errors, power = errors_at_level(origins, linear, log, bank.paths[:, NAMES.index("theta (log)")])
    least = 1e-9 * origins.linear.scale[:, None] + 1e-30
    fits = bank.fits + least
    theta_fit = np.sqrt(fits[:, [NAMES.index("theta (log)")]] * fits[:, :1])
    fits = np.nan_to_num(fits / theta_fit, nan=1.0).clip(*_FITS)
    proposals = Proposals(np.ascontiguousarray(bank.paths.mT), errors + least, fits, origins.adjusted_floor[:, None])
    return Evidence(proposals, recent_rows(origins, log), statistics(origins, log, proposals), power)


@dataclass(frozen=True)
class Gate:
    """With no reservoir, its three arrays are empty."""

    recurrent_weights: Floats
    input_weights: Floats  # (units, CHANNELS + 2): then each unit's bias and its leak
    centre: Floats  # of the features in the corpus
    scale: Floats
    hidden_weights: Floats  # (features + 1, hidden units)
    ranking: Floats  # (gates, candidates): the readout for the log of each one's error
    readout: Floats  # (gates, 2 * directions)
    quantile_readout: Floats  # (gates, levels, 2 * features)
    components: Floats  # (gates, few): the constant and the leading principal components, for a panel to adjust

    @cached_property
    def network(self) -> Network:
        inputs, (bias, leak) = self.input_weights[:, :CHANNELS], self.input_weights[:, CHANNELS:].T
        reservoir = Reservoir(weights=self.recurrent_weights, input_weights=inputs, bias=bias, leak=leak)
        return reservoir.fit(np.zeros((1, CHANNELS))).network()

    def features(self, rows: Floats, statistics: Floats) -> Floats:
        """The statistics, the reservoir's last state, and its mean state."""
        if not len(self.input_weights):
            return statistics
        summaries = []
        for first in range(0, len(rows), _AT_ONCE):
            sequences = list(rows[first : first + _AT_ONCE])
            states = all_states(self.network, sequences).reshape(len(sequences), STEPS, -1)
            summaries.append(np.hstack([states[:, -1], _POOLING @ states / _POOLING.sum()]))
        return np.hstack([statistics, np.vstack(summaries)])

    def gates(self, features: Floats) -> Floats:
        """g = [s, tanh(V s)], where s is a constant and the standardised features."""
        standard = np.column_stack(
            [np.ones(len(features)), ((features - self.centre) / self.scale).clip(-_LIMIT, _LIMIT)]
        )
        return np.hstack([standard, np.tanh(standard @ self.hidden_weights)])

    def corrections(self, gates: Floats, proposals: Proposals) -> Corrections:
        return corrections_of(proposals, gates @ self.ranking)

    def correction(self, gates: Floats, corrections: Corrections) -> Floats:
        """(origins, horizon), in units of sigma."""
        return steered(corrections.directions, (gates @ self.readout)[:, None])[..., 0]

    def quantile_offsets(self, gates: Floats, corrections: Corrections) -> Floats:
        """(origins, horizon, LEVELS): from the median, in units of sigma."""
        weights = (gates @ self.quantile_readout.reshape(len(self.readout), -1)).reshape(len(gates), len(LEVELS), -1)
        return steered(corrections.quantile_features, weights)


def steered(features: Floats, weights: Floats) -> Floats:
    """features (w_steady + lateness w_late), as (origins, horizon, outputs).

    `features` is (origins, horizon, features), and `weights` (origins, outputs, 2 * features).
    """
    steady, late = (features @ half.mT for half in np.split(weights, 2, axis=-1))
    return steady + lateness(np.arange(features.shape[-2]))[:, None] * late


def weights_file(reservoir: bool) -> str:
    return "gate.npz" if reservoir else "gate_without_reservoir.npz"


@cache
def pretrained_gate(reservoir: bool) -> Gate:
    with (files("yoin") / "data" / weights_file(reservoir)).open("rb") as file, np.load(file) as arrays:
        return Gate(**{name: arrays[name].astype(np.float64) for name in Gate.__dataclass_fields__})
