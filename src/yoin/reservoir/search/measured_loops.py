"""Make a closed loop that was learned from measured data fit for conditions that it has not seen.

Long loops reward a readout for using the last digits of nearly linear states. That is right for a noise-free
simulation. On measurements such a readout goes wild as soon as the series drifts or stops, and is lost in float32.
"""

import math
from typing import Any

import numpy as np

from yoin._base.scaling import centre_and_scale
from yoin._base.threads import serial_blas
from yoin.reservoir.search.family import Family
from yoin.reservoir.search.hyperparameters import Choice, Hyperparameters, Linear, tidy
from yoin.reservoir.search.loop_scoring import LoopScorer
from yoin.reservoir.search.task import Task

_LAGS = (2, 8, 20, 48, 128)  # from one sine to most seasons
_FOR_TWICE_THE_LAGS = 0.07  # a price, as a share of the error: a longer model is slower to follow a change
_MEASURED = 1e-4  # noise, in deviations, that a clean simulation stays below and a sensor does not
_DIFFERENCES = 16  # of this order, a smooth series with ten rows or more to a cycle leaves almost nothing
_MEDIAN_OF_NORMAL = 0.6745  # of its absolute value
_ROUNDING_SHARE = 0.2  # of the median error, that rounding to float32 may add
_LARGER_RIDGES = tuple(10.0**power for power in range(0, 21, 2))  # as factors, from the least ridge to an ample one


@serial_blas()
def made_robust(
    best: Hyperparameters, family: Family, task: Task, fixed: dict[str, Any], may_be_linear: bool
) -> Choice:
    """From the search's `best`. A reservoir that won by being linear gives way to an autoregression."""
    task = task.sample()
    scorer = LoopScorer(task)
    own, *larger = scorer.one_step(family.stack(best), best.noise, best.ridge, _LARGER_RIDGES)
    linear, linear_error = _best_autoregression(family, scorer, fixed)
    errors = {"reservoir": own.error} | ({} if linear is None else {"linear": linear_error})
    if min(own.median_error, _noise_floor(task)) < _MEASURED:
        return Choice(best, errors)
    if may_be_linear and linear is not None and not best.bias_scale:
        return Choice(linear, errors)
    if "ridge" in fixed or own.rounding <= _ROUNDING_SHARE * own.median_error:
        return Choice(best, errors)
    safe = next((each for each in larger if each.rounding <= _ROUNDING_SHARE * own.median_error), larger[-1])
    return Choice(best._replace(ridge=tidy(safe.ridge)), errors | {"reservoir": safe.error})


def _best_autoregression(family: Family, scorer: LoopScorer, fixed: dict[str, Any]) -> tuple[Linear | None, float]:
    """It, and its one-step error."""
    models = [model._replace(**fixed) for model in family.linear_models(_LAGS, feedback=False)]
    errors = {model: scorer.one_step(family.stack(model), model.noise, model.ridge)[0].error for model in models}
    if not errors:
        return None, np.inf
    best = min(errors, key=lambda model: errors[model] * (1 + _FOR_TWICE_THE_LAGS) ** math.log2(model.lags))
    return best, errors[best]


def _noise_floor(task: Task) -> float:
    """At least the white noise in the noisiest column that is fed back, as a share of its deviation.

    Differences of order k remove a smooth signal, and multiply the deviation of white noise by sqrt(C(2k, k)).
    """
    rows = max(task.inputs, key=len)[:, task.sources >= 0]
    if len(rows) <= _DIFFERENCES:
        return np.inf
    differences = np.diff(rows / centre_and_scale(rows)[1], _DIFFERENCES, axis=0)
    gain = _MEDIAN_OF_NORMAL * math.sqrt(math.comb(2 * _DIFFERENCES, _DIFFERENCES))
    return float(np.median(np.abs(differences), axis=0).max() / gain)
