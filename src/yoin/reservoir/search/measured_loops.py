"""Make a closed loop that was learned from measured data fit for conditions that it has not seen.

Long loops reward a readout for using the last digits of nearly linear states. That is right for a noise-free
simulation. On measurements such a readout goes wild as soon as the series drifts or stops, and is lost in float32.
"""

import math
from typing import Any

import numpy as np

from yoin._base.scaling import centre_and_scale
from yoin._base.threads import serial_blas
from yoin.reservoir.search.drift import drifting
from yoin.reservoir.search.family import Family
from yoin.reservoir.search.hyperparameters import MIN_ROWS, Candidate, Choice, Hyperparameters, tidy
from yoin.reservoir.search.loop_scoring import LoopScorer, OneStep, UnderDrift
from yoin.reservoir.search.task import Task

_LAGS = (2, 8, 20, 48, 128)  # from one sine to most seasons
_DRIFT_WEIGHTS = (0.0, 1e-3, 0.02, 0.07, 0.25)  # the less noise a series has, the less it can afford
_DRIFT_POWER = 0.2  # a heuristic: to halve the error under drift is worth a seventh more error while steady
_CLOSE = 0.03  # in deviations: loops that stay nearer than this are as good as each other
_CLEARLY_LESS = 0.9  # a ratio of two held-out errors that luck seldom gives
_MEASURED = 1e-4  # noise, in deviations, that a clean simulation stays below and a sensor does not
_DIFFERENCES = 16  # of this order, a smooth series with ten rows or more to a cycle leaves almost nothing
_MEDIAN_OF_NORMAL = 0.6745  # of its absolute value
_ROUNDING_SHARE = 0.2  # of the median error, that rounding to float32 may add
_LARGER_RIDGES = tuple(10.0**power for power in range(0, 21, 2))  # as factors, from the least ridge to an ample one


@serial_blas()
def made_robust(
    best: Hyperparameters, family: Family, task: Task, fixed: dict[str, Any], may_be_linear: bool, may_drift: bool
) -> Choice:
    """From the search's `best`. A reservoir that won by being linear gives way to an autoregression.

    If `may_drift`, the readout also learns from a drifting copy of the rows, unless the series is clearly nonlinear:
    its dynamics then depend on its level and size, and the copy would teach wrong ones.
    """
    task = task.sample()
    scorer = LoopScorer(task)
    own, *larger = scorer.one_step(family.stack(best), best.noise, best.ridge, _LARGER_RIDGES)
    models = [model._replace(**fixed) for model in family.linear_models(_LAGS, feedback=False)]
    linear = {model: scorer.one_step(family.stack(model), model.noise, model.ridge)[0].error for model in models}
    errors = {"reservoir": own.error} | ({"linear": min(linear.values())} if linear else {})
    if min(own.median_error, _noise_floor(task)) < _MEASURED:
        return Choice(best, errors)

    least = errors.get("linear", np.inf)
    candidates: list[Candidate]
    if may_be_linear and least < np.inf and not best.bias_scale:
        kind, candidates = "linear", [model for model in models if _CLEARLY_LESS * linear[model] <= least]
    else:
        if "ridge" not in fixed and not _survives_float32(own, own):
            own = next((each for each in larger if _survives_float32(each, own)), larger[-1])
            best = best._replace(ridge=tidy(own.ridge))
        if not may_drift or own.error < _CLEARLY_LESS * least:
            return Choice(best, errors | {"reservoir": own.error})
        kind, candidates = "reservoir", [best]
    winner, weight, error = _best_under_drift(candidates, _DRIFT_WEIGHTS if may_drift else (0.0,), family, scorer)
    return Choice(winner, errors | {kind: error}, weight)


def _survives_float32(readout: OneStep, chosen: OneStep) -> bool:
    return readout.rounding <= _ROUNDING_SHARE * chosen.median_error


def _best_under_drift(
    candidates: list[Candidate], weights: tuple[float, ...], family: Family, scorer: LoopScorer
) -> tuple[Candidate, float, float]:
    """The candidate, the drifting copy's weight, and their one-step error on the steady rows.

    Of those whose error there is not clearly beaten, they have the least sqrt(steady in_loops) drifting^p.
    """
    copy = drifting(scorer.task)
    drifted, weights = (LoopScorer(copy), weights) if copy.trusted().sum() >= MIN_ROWS else (scorer, (0.0,))
    scores: dict[tuple[Candidate, float], UnderDrift] = {}
    for each in candidates:
        found = scorer.under_drift(family.stack(each), each.noise, each.ridge, drifted, weights)
        scores |= {(each, weight): score for weight, score in zip(weights, found, strict=True)}
    least = min(score.steady for score in scores.values())
    costs = {
        trial: math.sqrt(score.steady * math.hypot(score.in_loops, _CLOSE)) * score.drifting**_DRIFT_POWER
        for trial, score in scores.items()
        if _CLEARLY_LESS * score.steady <= least
    }
    winner = min(costs, key=costs.__getitem__)
    return *winner, float(scores[winner].steady)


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
