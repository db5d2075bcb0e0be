"""Ways to train one network on a target and to check it, by the kind of target."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from yoin._base import Floats, Ints
from yoin.force.engine import Engine
from yoin.force.periodicity import Periodicity
from yoin.force.records import Run, joined
from yoin.force.training_data import TrainingData

MAX_NRMSE = 0.5  # above it, a network has not learned its target
_MAX_ON_NEW_TRIALS = 0.7  # their inputs' noise may allow no better, so explaining half of the variance will do
RECORDED_UNITS, RECORDED_SAMPLES = 20, 20_000  # enough for a picture, in 3 MB
_REPEATS = 20  # periods of learning before the check; with four or fewer, learning is unreliable
_MORE_REPEATS = 8  # after it, to move from the early cycle to the whole signal's
_CHECKED = 4  # periods of free running, in which an unstable cycle drifts off
_MAX_FOLLOWING_ERROR = 0.4  # the error, in standard deviations, up to which a free run follows its target
_GOOD_RESPONSE, _GOOD_APERIODIC = 0.1, 0.15  # the NRMSE at which no other network is drawn
_CHECKPOINTS = 12  # starts of free runs, enough for a steady median
_MIN_OSCILLATIONS = 60  # that a response is trained on, by going over short data again
_MAX_PASSES = 10  # RLS weighs all passes alike, so later ones change little
_PATIENCE = 2  # passes without a better score; one may be bad luck
_MIN_TRIALS_TO_HOLD_OUT = 20  # with fewer, each is likely to be a condition of its own


class TrainingResult(NamedTuple):
    training: Run
    score: float  # NRMSE of free runs on the held-out part
    follows: float  # samples for which they stayed close
    loss: float  # below 1 is good enough to stop, and the least is kept
    limit: float = MAX_NRMSE  # of the score


def train(engine: Engine, data: TrainingData, start: int, stop: int, total: float) -> Run:
    """Learn, with a record that stays small however many samples (`total`) the whole training takes."""
    units = np.arange(min(RECORDED_UNITS, engine.units))
    return engine.learn(data, start, stop, units, int(total // RECORDED_SAMPLES) + 1)


def train_on_each(engine: Engine, trials: list[TrainingData], total: float) -> list[Run]:
    """One pass over trials that start from a reset. It leaves the network reset too."""
    runs = []
    for trial in trials:
        engine.reset()
        runs.append(train(engine, trial, 0, len(trial.target), total))
    engine.reset()
    return runs


def train_on_cycle(engine: Engine, data: TrainingData, periodicity: Periodicity, tolerance: float) -> TrainingResult:
    """Learn repeats of the early cycle, check on the held-out part, and then finish on the whole signal's cycle."""
    cycle, early, split, _ = periodicity
    rows, period = len(data.target), cycle.period
    total, ahead = (_REPEATS + _MORE_REPEATS + 1) * period, np.arange(round(_CHECKED * period))

    def errors_from(start: int, samples: int) -> Floats:
        output = engine.free_run(samples, data.inputs).output
        return _errors(output, cycle(start + ahead[:samples]), cycle.deviation)

    runs = [train(engine, data.with_cycle(early), split - round(_REPEATS * period), split, total)]
    errors = errors_from(split, min(rows - split, len(ahead)))

    # Going back by whole periods keeps the phase, to within the nearest sample.
    skipped = (rows - split) % period + np.arange(_MORE_REPEATS, _MORE_REPEATS + 4) * period
    length = round(skipped[np.abs(skipped - np.rint(skipped)).argmin()])
    runs.append(train(engine, data.with_cycle(cycle), rows - length, rows, total))
    return TrainingResult(
        joined(runs), _rms(errors), _followed(errors), _rms(errors_from(rows, len(ahead))) / tolerance
    )


def train_on_response(engine: Engine, data: TrainingData) -> TrainingResult:
    """Learn a response to inputs, and check by running on the held-out inputs alone."""
    rows = len(data.target)
    passes = int(min(_MAX_PASSES, 1 + _MIN_OSCILLATIONS * data.time_scale // rows))
    split, total = _split(data), passes * rows
    runs = [train(engine, data, 0, split, total) for _ in range(passes)]
    output = engine.free_run(rows - split, data.inputs[split:]).output
    errors = _counted_errors(output, data, np.arange(split, rows), data.deviation)
    runs.append(train(engine, data, split, rows, total))
    return TrainingResult(joined(runs), _rms(errors), _followed(errors), _rms(errors) / _GOOD_RESPONSE)


def train_on_aperiodic(engine: Engine, data: TrainingData) -> TrainingResult:
    """A signal with no period can be followed for a while only, so check short runs from several points."""
    rows, split, time_scale, deviation = len(data.target), _split(data), data.time_scale, data.deviation
    runs = [train(engine, data, 0, split, rows)]  # once: the jump at the start of a second pass would mislead it
    near, early, naive, follows = max(2, round(time_scale / 4)), [], [], []
    for start, stop in pairwise(np.unique(np.linspace(split, rows, _CHECKPOINTS + 1).astype(int))):
        ahead = np.arange(start, min(rows, start + round(10 * time_scale)))
        errors = _counted_errors(engine.free_run(len(ahead), data.inputs).output, data, ahead, deviation)
        early.append(_rms(errors[:near]))
        naive.append(_rms(_counted_errors(data.target[start - 1], data, ahead[:near], deviation)))
        follows.append(_followed(errors))
        runs.append(train(engine, data, start, stop, rows))
    # The naive forecast, which stands still, must not pass for learning.
    score = float(np.median(early) / min(1.0, np.median(naive) + 1e-12))
    return TrainingResult(joined(runs), score, float(np.median(follows)), score / _GOOD_APERIODIC)


def train_on_trials(engine: Engine, data: TrainingData) -> TrainingResult:
    """Go over trials that start from a reset until free runs are good: on every fifth, held out, or else on all.

    It also stops once the held-out trials no longer improve, since further passes only learn the others' noise.
    """
    learned = checked = trials = data.trials()
    if len(trials) >= _MIN_TRIALS_TO_HOLD_OUT:
        learned, checked = [trial for number, trial in enumerate(trials) if number % 5 != 4], trials[4::5]
    rounds = max(1, _MIN_TRIALS_TO_HOLD_OUT // 2 // len(trials))  # passes between checks
    runs, total = [], _MAX_PASSES * rounds * len(data.target) / 2
    scores: list[float] = []
    while len(scores) < _MAX_PASSES:
        runs += train_on_each(engine, learned * rounds, total)
        score, follows = check_trials(engine, checked, data.deviation)
        scores.append(score)
        has_stalled = checked is not trials and min(scores) not in scores[-_PATIENCE:]
        if score < _GOOD_RESPONSE / 2 or has_stalled:
            break
    if checked is trials:
        return TrainingResult(joined(runs), score, follows, score / _GOOD_RESPONSE)
    runs += train_on_each(engine, checked, total)
    return TrainingResult(joined(runs), score, follows, score / _GOOD_RESPONSE, _MAX_ON_NEW_TRIALS)


def check_trials(engine: Engine, trials: list[TrainingData], deviation: float) -> tuple[float, float]:
    """The NRMSE of free runs, each from a reset, and the median number of samples that they follow."""
    errors = []
    for trial in trials:
        engine.reset()
        output = engine.free_run(len(trial.target), trial.inputs).output
        errors.append(_counted_errors(output, trial, np.arange(len(output)), deviation))
    return _rms(np.concatenate(errors)), float(np.median([_followed(each) for each in errors]))


def _split(data: TrainingData) -> int:
    """Where the last fifth of what counts begins."""
    counted = np.flatnonzero(data.counted)
    return int(counted[len(counted) * 4 // 5])


def _errors(output: Floats, target: Floats, deviation: float) -> Floats:
    """At each sample, in standard deviations."""
    return np.sqrt(np.mean((output - target) ** 2, axis=1)) / deviation


def _counted_errors(output: Floats, data: TrainingData, samples: Ints, deviation: float) -> Floats:
    """NaN where a sample does not count."""
    return np.where(data.counted[samples], _errors(output, data.target[samples], deviation), np.nan)


def _rms(errors: Floats) -> float:
    counted = errors[~np.isnan(errors)]
    return float(np.sqrt(np.mean(counted**2))) if counted.size else 0.0


def _followed(errors: Floats) -> float:
    return float(np.append(errors > _MAX_FOLLOWING_ERROR, True).argmax())
