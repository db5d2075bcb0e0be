"""Make a closed loop that was learned from measured data fit for conditions that it has not seen.

Long loops reward a readout for using the last digits of nearly linear states. That is right for a noise-free
simulation. On measurements such a readout goes wild as soon as the series drifts or stops, and is lost in float32.
"""

from typing import Any

import numpy as np

from yoin._base.threads import serial_blas
from yoin.reservoir.search.family import Family
from yoin.reservoir.search.hyperparameters import Choice, Hyperparameters, Linear, tidy
from yoin.reservoir.search.loop_scoring import LoopScorer, OneStep
from yoin.reservoir.search.task import Task

_LAGS = (2, 8, 20, 48, 128)
_FOR_TWICE_THE_LAGS = 0.07  # a price, as a share of the error: a longer model is slower to follow a change
_MEASURED = (
    1e-4  # the best median one-step error, in deviations, that a clean simulation stays below and a sensor does not
)
_ROUNDING_SHARE = 0.2  # of the median error, that rounding to float32 may add
_LARGER_RIDGES = tuple(10.0**power for power in range(0, 21, 2))


@serial_blas()
def made_robust(
    best: Hyperparameters, family: Family, task: Task, fixed: dict[str, Any], may_be_linear: bool
) -> Choice:
    """From the search's `best`. A reservoir that won by being linear gives way to an autoregression."""
    scorer = LoopScorer(task.sample())

    def one_step(candidate: Hyperparameters | Linear) -> OneStep:
        return scorer.one_step(family.stack(candidate), candidate.noise, candidate.ridge)[0]

    models = {
        model: one_step(model) for model in (each._replace(**fixed) for each in family.linear_models(_LAGS, False))
    }
    linear = min(
        models, key=lambda each: models[each].error * each.lags ** np.log2(1 + _FOR_TWICE_THE_LAGS), default=None
    )
    own, *larger = scorer.one_step(family.stack(best), best.noise, best.ridge, _LARGER_RIDGES)
    errors = {"reservoir": own.error} | ({} if linear is None else {"linear": models[linear].error})
    if min(each.median_error for each in (own, *models.values())) < _MEASURED:
        return Choice(best, errors)
    if may_be_linear and linear is not None and not best.bias_scale:
        return Choice(linear, errors)
    if "ridge" in fixed or own.rounding <= _ROUNDING_SHARE * own.median_error:
        return Choice(best, errors)
    safe = next((each for each in larger if each.rounding <= _ROUNDING_SHARE * own.median_error), larger[-1])
    return Choice(best._replace(ridge=tidy(safe.ridge)), errors | {"reservoir": safe.error})
