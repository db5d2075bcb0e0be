"""Innate training: a chaotic network learns to repeat its own trajectory, and so keeps time."""

import math
from dataclasses import replace
from typing import Literal, Self

import numpy as np
from sklearn.utils.validation import check_is_fitted

from yoin._base import Floats
from yoin._base.checks import is_auto, positive_number, real_number, whole_number
from yoin._base.fitting import starts_afresh
from yoin._base.progress import progress
from yoin._base.seeds import random_streams
from yoin.errors import InputError, RunError
from yoin.force.autotune import best_attempt
from yoin.force.base import INPUT_HEIGHT, MAX_UNITS, SignalGenerator
from yoin.force.engine import NO_UNITS
from yoin.force.rate_loop import (
    INNATE,
    READOUT,
    TAUS_PER_OSCILLATION,
    RateEngine,
    rate_weights,
    steps_a_sample,
    trained_engine,
)
from yoin.force.records import RateState, joined
from yoin.force.training import MAX_NRMSE, TrainingResult, check_trials, train_on_each
from yoin.force.training_data import TrainingData, Trials
from yoin.force.weights import random_weights

MAX_INNATE_VALUES = 250_000_000  # recorded rates: 2 GB
_MIN_TAUS, _MAX_TAUS = 50, 220  # in a trial after its pulse: the paper's lasts 215, and longer ones fail
_PULSE_HEIGHT, _PULSE_TAUS = 5.0, 5.0  # Laje and Buonomano's
_FIRST_TRIALS, _MORE_TRIALS = 20, 5  # before the first check, since 10 seldom do, and between checks
_READOUT_TRIALS, _CHECKED_TRIALS = 4, 8  # several of each, since a trajectory may hold from one start and not another
_SPEED_UPS = (1.0, 0.8, 0.65)  # each attempt has a longer tau, since a trial of fewer taus is easier to make stable
_TRAINED, _GOOD = 0.08, 0.15  # the NRMSE at which to stop training, and to stop drawing networks


class _InnateEngine(RateEngine):
    """Every trial starts from a new random state."""

    starts: np.random.Generator

    def reset(self) -> None:
        self.state = _random_state(self.starts, self.units, self.outputs)


class InnateNetwork(SignalGenerator):
    r"""A chaotic rate network that answers a pulse with a timed signal, by innate training.

    $$\tau \dot x = -x + J r + B u, \qquad r = \tanh x, \qquad z = W r$$

    Nothing is fed back. The trajectory that a pulse sets off in the untrained network is recorded once. Each plastic
    unit then learns, by an RLS over its own senders, to repeat its recorded rate from any starting state, which makes
    that trajectory stable. W is fitted to the target afterwards.

    Parameters
    ----------
    units : int, default=800
        The number of units, which is the length of x.
    gain : float, default=1.8
        The entries of J that are not zero have variance `gain**2 / (density * units)`.
    density : float, default=0.1
        The chance that an entry of J is not zero. No unit is connected to itself.
    plastic : float, default=0.6
        The share of the units that learn.
    ridge : float, default=1.0
        Every RLS starts from P = I / ridge.
    tau : float or "auto", default="auto"
        The time constant, in samples. "auto" follows the target, but keeps a trial between 50 and 220 tau long.
    noise : float, default=0.001
        The standard deviation that white noise alone would give x.
    max_trials : int, default=40
        The most times that J is trained on each trial. It stops sooner once new trials are good.
    random_state : int, Generator or None, default=0
        Seeds the weights, the starting states and the noise.

    Attributes
    ----------
    weights_, input_weights_, readout_ : ndarray
        J, B and W, which may be edited.
    tau_ : float
        The time constant in use, in samples.
    score_ : float
        The NRMSE of new trials, after their pulses.
    state_, training_, follows_, input_names_
        As for `ForceNetwork`. The record is of the trials on which W was fitted.

    References
    ----------
    Laje and Buonomano (2013). Robust timing and motor patterns by taming chaos in recurrent neural networks.
    Nature Neuroscience 16, 925-933.

    Examples
    --------
    >>> import numpy as np
    >>> import yoin
    >>> time = np.arange(600)
    >>> pulse, peak = time < 50, np.exp(-(((time - 450) / 30) ** 2))
    >>> net = yoin.InnateNetwork(units=400).fit(peak, pulse)
    >>> output = net.generate(600, pulse, state=net.new_trial(1))
    >>> bool(abs(output[50:].argmax() + 50 - 450) < 5)
    True
    """

    _holds_levels = False

    def __init__(
        self,
        *,
        units: int = 800,
        gain: float = 1.8,
        density: float = 0.1,
        plastic: float = 0.6,
        ridge: float = 1.0,
        tau: float | Literal["auto"] = "auto",
        noise: float = 0.001,
        max_trials: int = 40,
        random_state: int | np.random.Generator | None = 0,
    ) -> None:
        self.units = units
        self.gain = gain
        self.density = density
        self.plastic = plastic
        self.ridge = ridge
        self.tau = tau
        self.noise = noise
        self.max_trials = max_trials
        self.random_state = random_state

    @starts_afresh
    def fit(self, target: Trials, inputs: Trials, *, mask: Trials | None = None) -> Self:
        """Learn to answer each trial's pulse with its target.

        Parameters
        ----------
        target : array-like of shape (time,) or (time, outputs), or a list of such trials
            The wanted output.
        inputs : array-like or list
            Laid out like the target: at rest, but for a pulse near the start. Trials with different targets need
            pulses in different columns.
        mask : array-like of bool or list, optional
            Where it is false the readout is not fitted or scored, and the target may be NaN.

        Returns
        -------
        self
            The fitted model.

        Raises
        ------
        RunError
            If none of three networks repeats the target on new trials.
        """
        if inputs is None:
            raise InputError("Innate training needs a pulse to start from: give inputs.")
        self.reset_, data = True, self._prepared(target, inputs, None, mask, scale=True)
        longest = max(len(trial.target) - _pulse(trial).stop for trial in data.trials())
        tau = np.clip(data.time_scale / TAUS_PER_OSCILLATION, longest / _MAX_TAUS, longest / _MIN_TAUS)
        self.pulse_samples_ = min(len(_pulse(trial)) for trial in data.trials())
        best = best_attempt(self._untrained, lambda engine: self._train(engine, data), float(tau), _SPEED_UPS)
        if not best.result.score <= MAX_NRMSE:
            raise RunError(
                f"The network did not learn the target: new trials had an NRMSE of {best.result.score:.2f}, where at "
                f"most {MAX_NRMSE} is needed. Give more units or a smoother target, and each condition its own input."
            )
        self._finish(best.engine, best.result.training, best)
        return self

    def new_trial(self, random_state: int | np.random.Generator | None = None) -> RateState:
        """Draw a starting state, with its own noise, to pass as `state=`.

        Parameters
        ----------
        random_state : int or Generator, optional
            By default every call gives another.

        Returns
        -------
        RateState
            With x uniform from -1 to 1, as in training.
        """
        check_is_fitted(self, "state_")
        return _random_state(random_streams(random_state, 1)[0], len(self.state_.x), len(self.centre_))

    def _untrained(self, attempt: int, time_scale: float | None) -> _InnateEngine:
        """Here the time scale is the tau that "auto" stands for."""
        units, outputs = whole_number("units", self.units, least=2, most=MAX_UNITS), len(self.centre_)
        density = positive_number("density", self.density, most=1)
        tau = positive_number("tau", time_scale if is_auto(self.tau) else self.tau)
        recurrent, fed_in, starts = self._streams(attempt, 3)
        weights = random_weights(recurrent, (units, units), density, real_number("gain", self.gain))
        np.fill_diagonal(weights, 0.0)
        # The start is forgotten while the units are saturated, so a brief pulse must be high enough to outlast itself.
        height = _PULSE_HEIGHT * max(1.0, _PULSE_TAUS * tau / self.pulse_samples_) ** 2 / INPUT_HEIGHT
        inputs = height * fed_in.standard_normal((units, len(self.input_centre_)))
        wires = rate_weights(weights, np.zeros((units, outputs)), inputs, np.zeros((units, 0)), always_sparse=True)
        state, noise = _random_state(starts, units, outputs), real_number("noise", self.noise)
        engine = _InnateEngine(wires, np.zeros((outputs, units)), state, tau, steps_a_sample(tau), noise)
        engine.starts = starts
        return engine

    def _train(self, engine: _InnateEngine, data: TrainingData) -> TrainingResult:
        """Train J for a few trials at a time, until a readout that is fitted to it does well on new ones."""
        ridge, max_trials = positive_number("ridge", self.ridge), whole_number("max_trials", self.max_trials, least=0)
        trials, learner = data.trials(), self._recurrent_learner(engine, ridge)
        distinct = {trial.inputs.tobytes(): trial for trial in trials}.values()
        trajectories = _innate_trajectories(engine, list(distinct))
        fitted = trials * math.ceil(_READOUT_TRIALS * len(distinct) / len(trials))
        checked = [_after_pulse(trial) for trial in trials] * math.ceil(_CHECKED_TRIALS / len(trials))
        done = 0
        with progress("Learning", max_trials) as advance:
            for count in [*range(_FIRST_TRIALS, max_trials, _MORE_TRIALS), max_trials]:
                for _ in range(count - done):
                    for trajectory in trajectories:
                        learner.reset()
                        learner.learn(trajectory, 0, len(trajectory.target), NO_UNITS, len(trajectory.target))
                    advance(1)
                done, engine.samples_done, engine.readout[:] = count, 0, 0
                engine.start_learning(READOUT, ridge, _steps_in(0.5, engine))
                runs = train_on_each(engine, fitted, sum(len(trial.target) for trial in fitted))
                score, follows = check_trials(engine, checked, data.deviation)
                if score < _TRAINED:
                    break
        return TrainingResult(joined(runs), score, follows, score / _GOOD)

    def _recurrent_learner(self, engine: _InnateEngine, ridge: float) -> _InnateEngine:
        """An engine that trains the same J. Its samples are single steps, since a trajectory has a rate for each."""
        learner = _InnateEngine(
            engine.wires, np.zeros((1, engine.units)), engine.state, engine.tau * engine.substeps, 1, engine.noise
        )
        learner.starts, learner.mode, learner.update_every = engine.starts, INNATE, _steps_in(0.5, engine)
        senders = np.diff(engine.wires.row_starts).astype(np.int64)
        senders[round(positive_number("plastic", self.plastic, most=1) * engine.units) :] = 0
        learner.make_plastic(senders, ridge)
        return learner

    def _keep(self, engine: _InnateEngine) -> None:
        self.weights_, self.readout_ = engine.sparse_weights(), engine.readout[:, : engine.units].copy()
        self.input_weights_ = engine.wires.inputs[:, : engine.units].T.copy()
        self.feedback_weights_ = np.zeros((engine.units, engine.outputs))
        self.tau_, self.substeps_ = engine.tau, engine.substeps

    def _trained(self, state: RateState) -> RateEngine:
        return trained_engine(self._edited_weights(len(state.x)), state, self.tau_, self.substeps_, self.noise)


def _random_state(rng: np.random.Generator, units: int, outputs: int) -> RateState:
    return RateState(rng.uniform(-1, 1, units), np.zeros(outputs), dict(rng.spawn(1)[0].bit_generator.state))


def _steps_in(taus: float, engine: RateEngine) -> int:
    return max(1, round(taus * engine.tau * engine.substeps))


def _pulse(trial: TrainingData) -> range:
    """The first stretch of samples in which some input is at half its greatest height, or more."""
    height = np.abs(trial.inputs).max(axis=1)
    is_high = height > height.max() / 2
    first = int(is_high.argmax())
    stop = first + int(np.append(is_high[first:], False).argmin())
    if stop == first or not trial.counted[stop:].any():
        raise InputError("A trial has no pulse, or no target after it: give inputs that rest but for an early pulse.")
    return range(first, stop)


def _after_pulse(trial: TrainingData) -> TrainingData:
    """Until then the network is still where it happened to start, and cannot know the time."""
    return replace(trial, counted=trial.counted & (np.arange(len(trial.counted)) >= _pulse(trial).stop))


def _innate_trajectories(engine: RateEngine, trials: list[TrainingData]) -> list[TrainingData]:
    """Every unit's rate at every step, without noise. Each run starts at rest, so equal pulses have equal answers."""
    steps = engine.substeps * sum(len(trial.target) for trial in trials)
    if steps * engine.units > MAX_INNATE_VALUES:
        raise InputError(
            f"The trials take {steps:,} steps of {engine.units:,} units, over the limit of {MAX_INNATE_VALUES:,} "
            "recorded rates: give fewer or shorter trials, or fewer samples a second."
        )
    rest = replace(engine.state, x=np.zeros(engine.units), z=np.zeros(1))
    recorder = RateEngine(engine.wires, np.zeros((1, engine.units)), rest, engine.tau * engine.substeps, 1, 0.0)
    trajectories = []
    for trial in trials:
        inputs: Floats = np.repeat(trial.inputs, engine.substeps, axis=0)
        rates = recorder.free_run(len(inputs), inputs, np.arange(engine.units)).rates
        counted = np.arange(len(inputs)) >= engine.substeps * _pulse(trial).stop
        trajectories.append(TrainingData(rates, inputs, np.zeros((len(inputs), 0)), counted, [len(inputs)]))
    return trajectories
