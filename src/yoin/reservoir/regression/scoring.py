"""A regressor's score on sequences that each start afresh."""

from typing import Any

import numpy as np
from sklearn.metrics import r2_score

from yoin._base import Floats, Ints
from yoin._base.ragged import ranges
from yoin.errors import InputError
from yoin.reservoir.regression.columns import ColumnRoles
from yoin.reservoir.regression.predictor import Predictor
from yoin.reservoir.regression.start_up import LazyStartUp


def scored_targets(columns: ColumnRoles, series: list[Floats], y: Any, several: bool) -> list[Floats]:
    """y or, for a model that was fitted without one, each next row of the series."""
    if y is not None:
        return columns.targets(y, series, several)
    if not columns.learns_next_row:
        raise InputError("The model was fitted with y: give y here too.")
    return [np.vstack([sequence[1:], np.full_like(sequence[:1], np.nan)]) for sequence in series]


def r_squared(
    predictor: Predictor, inputs: list[Floats], targets: list[Floats], washouts: Ints, weights: list[Floats] | None
) -> float:
    """Over the rows that are past their washout and have a target."""
    lengths, wanted = np.array([len(sequence) for sequence in inputs]), np.concatenate(targets)
    if washouts.min() >= predictor.reach:  # no start-up readout would count, so none need be fitted
        predictor = Predictor(predictor.network, LazyStartUp(None, reach=0))
    outputs = predictor.outputs(inputs, predictor.network.first_states(None, len(inputs)), np.zeros_like(lengths))
    kept = (ranges(-washouts, lengths) >= 0) & ~np.isnan(wanted).any(axis=1)
    kept_weights = None if weights is None else np.concatenate(weights)[kept, 0]
    return float(r2_score(wanted[kept], outputs[kept], sample_weight=kept_weights))
