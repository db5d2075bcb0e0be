"""What every FORCE network shares: fitting, running freely, and the scaling of its data."""

from abc import ABC, abstractmethod
from dataclasses import replace
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from yoin._base import Floats, Ints
from yoin._base.checks import is_finite_array, shaped, true_or_false, whole_number
from yoin._base.fitting import starts_afresh
from yoin._base.names import in_column_order
from yoin._base.scaling import centre_and_scale
from yoin._base.seeds import fixed_seed
from yoin._base.sequences import as_columns, is_several
from yoin._base.threads import serial_blas
from yoin.errors import InputError, setting
from yoin.force.autotune import Attempt, autotune
from yoin.force.cycles import find_cycle
from yoin.force.engine import Engine
from yoin.force.periodicity import REGULAR
from yoin.force.records import Phases, RateState, Run, SpikingState, joined
from yoin.force.training import RECORDED_UNITS, train, train_on_each
from yoin.force.training_data import TrainingData, Trials, checked_data

MAX_UNITS = 10_000  # J then takes 800 MB, and RLS half as much again
MAX_STEPS = 10_000_000  # samples in one free run: a longer one goes on from the state that it ends in
_TARGET_SCALE = 0.7  # a unit sine's deviation: feedback of that size quells the chaos without saturating the units
INPUT_HEIGHT = 2.0  # enough to flip a unit's tanh from one side to the other
_MAX_RECORDED = 20_000_000  # values: 160 MB

State = RateState | SpikingState


class SignalGenerator(BaseEstimator, ABC):
    """A trained network that runs by itself, in the units of the target that it learned."""

    random_state: int | np.random.Generator | None
    state_: Any
    weights_: Floats
    period_: float | None
    residual_: float | None
    score_: float | None
    follows_: float | None
    time_scale_: float | None
    reset_: bool
    _holds_levels = True  # whether inputs can leave it at a fixed point

    @abstractmethod
    def _untrained(self, attempt: int, time_scale: float | None) -> Engine:
        """Draw a network, ready to learn a signal of that time scale, in samples."""

    @abstractmethod
    def _keep(self, engine: Any) -> None:
        """Take the learned weights."""

    @abstractmethod
    def _trained(self, state: Any) -> Engine:
        """An engine on the present weights, edits included."""

    def generate(self, steps: int, inputs: ArrayLike | None = None, *, state: State | None = None) -> Floats:
        """Run freely, and return the output. The network is left as it was.

        Parameters
        ----------
        steps : int
            The number of samples.
        inputs : array-like of shape (steps,) or (steps, inputs), optional
            Needed if the network learned with inputs. A table's columns are matched by name.
        state : RateState or SpikingState, optional
            Where to start. By default, the end of training or, for trials that start from a reset, that reset.

        Returns
        -------
        ndarray of shape (steps,) or (steps, outputs)
            In the target's units.
        """
        return self.simulate(steps, inputs, state=state, units=[]).output

    @serial_blas()
    def simulate(
        self, steps: int, inputs: ArrayLike | None = None, *, state: State | None = None, units: ArrayLike | None = None
    ) -> Run:
        """Run freely, and record what the units do.

        Parameters
        ----------
        steps, inputs, state
            As for `generate`.
        units : array-like of int, optional
            The units whose rates and spikes are recorded. By default, as many as fit in 160 MB.

        Returns
        -------
        Run
            The output, the rates, and the state at the end.
        """
        check_is_fitted(self, "state_")
        steps = whole_number("steps", steps, least=0, most=MAX_STEPS)
        if state is not None and (type(state) is not type(self.state_) or _shapes(state) != _shapes(self.state_)):
            raise InputError("state does not fit this network: pass the .state of one of its own runs.")
        engine = self._trained(state or self.state_)
        recorded = _recorded_units(units, engine.units, steps)
        return self._restored(engine.free_run(steps, self._scaled_inputs(inputs, steps), recorded))

    @serial_blas()
    def phases(self, steps: int, inputs: ArrayLike | None = None, target: ArrayLike | None = None) -> Phases:
        """Free runs before and after learning, around the record of the learning itself.

        Parameters
        ----------
        steps : int
            The samples in each free run.
        inputs : array-like, optional
            As for `generate`.
        target : array-like of shape (steps,) or (steps, outputs), optional
            What the run after learning should give. By default, a periodic target is continued.

        Returns
        -------
        Phases
            For `yoin.plot.phases`.
        """
        after = self.simulate(steps, inputs, units=self.training_.units)
        if target is not None:
            after.target = shaped("target", target, after.output.shape)
        elif not len(self.input_centre_) and not self.reset_:
            after.target = self._continued_target(steps).reshape(after.output.shape)
        engine = self._untrained(self.attempt_, self.time_scale_)
        weights = np.random.default_rng(self.seed_).standard_normal((engine.outputs, engine.units))
        engine.readout[: engine.outputs, : engine.units] = engine.small_readout * weights
        rest = np.zeros((steps, len(self.input_centre_)))
        engine.state = engine.free_run(steps, rest).state
        before = engine.free_run(steps, rest, np.arange(min(RECORDED_UNITS, engine.units)))
        return Phases(self._restored(before), self.training_, after)

    def _continued_target(self, steps: int) -> Floats:
        """The cycle in the last of the training record, or NaN if it shows none."""
        time, unknown = self.training_.time, np.full((steps, len(self.centre_)), np.nan)
        stride = time[1] - time[0]
        if self.period_ is None and (self.score_ is not None or stride > 1):  # a stride could alias an unknown period
            return unknown
        if self.period_ is not None:
            time = time[time > time[-1] - 6 * self.period_]
        values = self.training_.target[-len(time) :].reshape(len(time), -1)
        cycle = find_cycle(values, np.ones(len(time), dtype=np.bool_))
        if cycle is None or cycle.residual > REGULAR:
            return unknown
        return cycle(len(time) - 1 + np.arange(1, steps + 1) / stride)

    def _prepared(
        self, target: Any, inputs: Trials | None, hints: Trials | None, mask: Trials | None, scale: bool
    ) -> TrainingData:
        """Check the data, note what running will need of it, and with `scale` bring it to the network's units."""
        data, self.input_names_ = checked_data(target, inputs, hints, mask)
        self.flat_target_ = np.ndim(target[0] if is_several(target) else target) == 1
        self.seed_, self.samples_, self.n_hints_ = fixed_seed(self.random_state), len(data.target), data.hints.shape[1]
        holds_levels = self._holds_levels and data.inputs.shape[1] > 0
        self.centre_, self.scale_ = _target_scaling(data, holds_levels) if scale else _no_scaling(data.target)
        pulse_scaling = _pulse_scaling if scale else _no_scaling
        self.input_centre_, self.input_scale_ = pulse_scaling(data.inputs)
        hint_centre, hint_scale = pulse_scaling(data.hints)
        return replace(
            data,
            target=(data.target - self.centre_) / self.scale_,
            inputs=(data.inputs - self.input_centre_) / self.input_scale_,
            hints=(data.hints - hint_centre) / hint_scale,
        )

    def _finish(self, engine: Engine, training: Run, attempt: Attempt | None) -> None:
        """`attempt` is None where nothing was tuned or checked."""
        self.attempt_ = attempt.number if attempt else 0
        self.time_scale_ = attempt.time_scale if attempt else None
        self.score_, self.follows_ = (attempt.result.score, attempt.result.follows) if attempt else (None, None)
        cycle = attempt.cycle if attempt else None
        self.period_, self.residual_ = (cycle.period, cycle.residual) if cycle else (None, None)
        self._keep(engine)
        self.training_, self.state_ = replace(self._restored(training), state=None), engine.state

    def _scaled_inputs(self, inputs: ArrayLike | None, steps: int) -> Floats:
        given = np.zeros((steps, 0))
        if inputs is not None:
            given = as_columns("inputs", in_column_order("inputs", inputs, self.input_names_))
        if len(given) < steps or given.shape[1] != len(self.input_centre_):
            raise InputError(f"inputs must have {steps} rows of {len(self.input_centre_)} column(s), as in training.")
        return (given - self.input_centre_) / self.input_scale_

    def _edited_weights(self, units: int) -> list[Floats]:
        """The kernels trust their shapes, so what a user may have changed is checked."""
        outputs, inputs = len(self.centre_), len(self.input_centre_)
        shapes = {
            "weights_": (units, units),
            "feedback_weights_": (units, outputs),
            "input_weights_": (units, inputs),
            "readout_": (outputs, units),
        }

        def checked(name: str) -> Floats:
            weights = getattr(self, name)
            if is_finite_array(weights) and weights.shape == shapes[name]:
                return weights
            return shaped(name, weights, shapes[name])

        return [checked(name) for name in shapes]

    def _streams(self, attempt: int, count: int) -> list[np.random.Generator]:
        return np.random.default_rng([self.seed_, attempt]).spawn(count)

    def _restored(self, run: Run) -> Run:
        output, target = (self.centre_ + self.scale_ * part for part in (run.output, run.target))
        column = 0 if self.flat_target_ else slice(None)
        return replace(run, output=output[:, column], target=target[:, column])


class ForceModel(SignalGenerator):
    """A network that learns from its output's error as it runs."""

    autotune: bool
    _tolerance: float  # the NRMSE that this kind of network should reach on a cycle

    @starts_afresh
    def fit(
        self,
        target: Trials,
        inputs: Trials | None = None,
        *,
        mask: Trials | None = None,
        hints: Trials | None = None,
        reset: bool = False,
    ) -> Self:
        """Learn to produce a target.

        Parameters
        ----------
        target : array-like of shape (time,) or (time, outputs), or a list of such trials
            The wanted output.
        inputs : array-like or list, optional
            The signals that drive the network, laid out like the target.
        mask : array-like of bool or list, optional
            Where it is false nothing is learned or scored, and the target may be NaN.
        hints : array-like or list, optional
            Further inputs, for full-FORCE's teacher alone.
        reset : bool, default=False
            Start every trial, and every later run, from the network's first state. Otherwise trials follow one
            another without a break, and a run goes on from the end of the last.

        Returns
        -------
        self
            The fitted model.

        Raises
        ------
        RunError
            If, with autotune, no network that was drawn learned the target.
        """
        self.reset_ = true_or_false("reset", reset)
        data = self._prepared(target, inputs, hints, mask, scale=true_or_false("autotune", self.autotune))
        if self.autotune:
            best = autotune(self._untrained, data, self.scale_, self.reset_, self._tolerance)
            self._finish(best.engine, best.result.training, best)
            return self
        engine, rows = self._untrained(0, None), len(data.target)
        training = joined(train_on_each(engine, data.trials(), rows)) if reset else train(engine, data, 0, rows, rows)
        self._finish(engine, training, None)
        return self


def _target_scaling(data: TrainingData, holds_levels: bool) -> tuple[Floats, Floats]:
    counted = data.target[data.counted]
    if not np.ptp(counted, axis=0).any():
        raise InputError(f"The target is constant ({counted[0, 0]:g}), so there is no signal to learn.")
    centre, scale = centre_and_scale(counted)
    if holds_levels:  # the network has no bias, so levels to be held must lie evenly around zero
        centre = counted.min(axis=0) + np.ptp(counted, axis=0) / 2
    return centre, scale / _TARGET_SCALE


def _pulse_scaling(columns: Floats) -> tuple[Floats, Floats]:
    """Rest becomes 0, and the largest departure from it a pulse of standard height."""
    rest = np.median(columns, axis=0)
    height = np.abs(columns - rest).max(axis=0)
    return rest, np.where(height > 0, height, 1.0) / INPUT_HEIGHT


def _no_scaling(columns: Floats) -> tuple[Floats, Floats]:
    return np.zeros(columns.shape[1]), np.ones(columns.shape[1])


def _recorded_units(units: ArrayLike | None, count: int, steps: int) -> Ints:
    if units is None:
        return np.arange(min(count, _MAX_RECORDED // max(steps, 1)))
    chosen = np.array(units, dtype=np.int64).ravel()
    if ((chosen < 0) | (chosen >= count)).any():
        raise InputError(f"{setting('units', units)} is not allowed: give numbers from 0 to {count - 1}.")
    return chosen


def _shapes(state: State) -> list[tuple[int, ...]]:
    return [np.shape(part) for part in vars(state).values()]
