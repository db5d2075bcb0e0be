"""The verbs that rate and spiking FORCE networks share."""

from abc import ABC, abstractmethod
from copy import deepcopy
from dataclasses import replace
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from yoin.force.autotune import RECORDED_UNITS, autotune, teach
from yoin.force.engine import NO_UNITS, Engine
from yoin.force.lessons import Lesson, checked_lesson
from yoin.force.records import Phases, Run
from yoin.numerics import Floats
from yoin.numerics.checks import shaped, true_or_false, whole_number
from yoin.numerics.fitting import starts_afresh
from yoin.numerics.scaling import centre_and_spread
from yoin.numerics.seeds import fixed_seed
from yoin.numerics.sequences import as_columns, is_several
from yoin.numerics.threads import serial_blas

MOST_UNITS, MOST_STEPS = 10_000, 10_000_000
_TARGET_SPREAD, _INPUT_HEIGHT = 0.7, 2.0
_MOST_RECORDED = 20_000_000  # values


class ForceModel(BaseEstimator, ABC):
    autotune: bool
    random_state: Any
    state_: Any
    weights_: Floats
    _tolerance: float  # the NRMSE that this kind of network should reach on a cycle

    @abstractmethod
    def _untrained(self, attempt: int, swing: float | None) -> Engine:
        """Draw a network, ready to learn a signal that swings once in so many samples."""

    @abstractmethod
    def _keep(self, engine: Any) -> None:
        """Take the learned weights."""

    @abstractmethod
    def _trained(self, state: Any) -> Engine:
        """An engine on the present weights, edits included."""

    @starts_afresh
    def fit(self, target: Any, inputs: Any = None, *, mask: Any = None, hints: Any = None) -> Self:
        """Learn `target`, (time,) or (time, outputs), or a list of trials that follow without a break.

        `inputs`, `hints` (heard by full-FORCE's teacher alone) and `mask` are laid out like it. Where
        the mask is false nothing is learned or scored, and the target may be NaN.
        """
        true_or_false("autotune", self.autotune)
        lesson = self._scaled(checked_lesson(target, inputs, hints, mask))
        self.flat_target_ = np.ndim(target[0] if is_several(target) else target) == 1
        self.seed_ = fixed_seed(self.random_state)
        self.score_ = self.follows_ = self.period_ = self.swing_ = None
        self.attempt_, self.samples_ = 0, len(lesson.target)
        if self.autotune:
            best = autotune(self._untrained, lesson, self._tolerance)
            engine, training = best.engine, best.training
            self.attempt_, self.score_, self.follows_, self.period_ = best.number, best.score, best.follows, best.period
            self.swing_ = best.swing
        else:
            engine = self._untrained(0, None)
            training = teach(engine, lesson, 0, len(lesson.target), len(lesson.target))
        self._keep(engine)
        self.training_, self.state_ = replace(self._restored(training), state=None), engine.state
        return self

    def generate(self, steps: int, inputs: Any = None, *, state: Any = None) -> Floats:
        """The `steps` samples that follow the end of training, or `state`, in the target's units."""
        return self.simulate(steps, inputs, state=state, units=[]).output

    @serial_blas()
    def simulate(self, steps: int, inputs: Any = None, *, state: Any = None, units: Any = None) -> Run:
        """As `generate`, with the rates (and spikes) of `units`: by default, as many as fit in 160 MB."""
        check_is_fitted(self, "state_")
        steps = whole_number("steps", steps, least=0, most=MOST_STEPS)
        given = np.zeros((steps, 0)) if inputs is None else as_columns("inputs", inputs)
        if len(given) < steps or given.shape[1] != len(self.input_centre_):
            raise ValueError(f"inputs must have {steps} rows of {len(self.input_centre_)} column(s), as in training.")
        if state is not None and (type(state) is not type(self.state_) or _shapes(state) != _shapes(self.state_)):
            raise ValueError("state does not fit this network: pass the .state of one of its own runs.")
        everyone = np.arange(len(self.weights_))
        chosen = (
            everyone[: _MOST_RECORDED // max(steps, 1)] if units is None else np.array(units, dtype=np.int64).ravel()
        )
        if not np.isin(chosen, everyone).all():
            raise ValueError(f"units={units!r} is not allowed: give numbers from 0 to {len(everyone) - 1}.")
        engine = self._trained(deepcopy(state or self.state_))
        return self._restored(engine.free_run(steps, (given - self.input_centre_) / self.input_scale_, chosen))

    @serial_blas()
    def phases(self, steps: int, inputs: Any = None) -> Phases:
        """`steps` samples before and after learning, around the record of the learning itself."""
        after = self.simulate(steps, inputs, units=self.training_.units)
        engine = self._untrained(self.attempt_, self.swing_)
        weights = np.random.default_rng(self.seed_).standard_normal((engine.outputs, engine.units))
        engine.readout[: engine.outputs, : engine.units] = engine.small_readout * weights
        rest = np.zeros((steps, len(self.input_centre_)))
        engine.state = engine.free_run(steps, rest, NO_UNITS).state
        before = engine.free_run(steps, rest, np.arange(min(RECORDED_UNITS, engine.units)))
        return Phases(self._restored(before), self.training_, after)

    def _edited_weights(self, units: int) -> list[Floats]:
        """The kernels trust their shapes, so what a user may have changed is checked."""
        outputs, inputs = len(self.centre_), len(self.input_centre_)
        shapes = {
            "weights_": (units, units),
            "feedback_weights_": (units, outputs),
            "input_weights_": (units, inputs),
            "readout_": (outputs, units),
        }
        return [shaped(name, getattr(self, name), shape) for name, shape in shapes.items()]

    def _streams(self, attempt: int, count: int) -> list[np.random.Generator]:
        return np.random.default_rng([self.seed_, attempt]).spawn(count)

    def _scaled(self, lesson: Lesson) -> Lesson:
        def pulse_scale(columns: Floats) -> tuple[Floats, Floats]:
            if not self.autotune:
                return np.zeros(columns.shape[1]), np.ones(columns.shape[1])
            rest = np.median(columns, axis=0)
            height = np.abs(columns - rest).max(axis=0)
            return rest, np.where(height > 0, height, 1.0) / _INPUT_HEIGHT

        counted = lesson.target[lesson.counted]
        self.centre_, self.scale_ = np.zeros(counted.shape[1]), np.ones(counted.shape[1])
        if self.autotune:
            if not np.ptp(counted, axis=0).any():
                raise ValueError(f"The target is constant ({counted[0, 0]:g}), so there is no signal to learn.")
            self.centre_, spread = centre_and_spread(counted)
            self.scale_ = spread / _TARGET_SPREAD
            if lesson.inputs.shape[1]:  # the network has no bias, so levels to be held must lie evenly around zero
                self.centre_ = counted.min(axis=0) + np.ptp(counted, axis=0) / 2
        self.input_centre_, self.input_scale_ = pulse_scale(lesson.inputs)
        rest, height = pulse_scale(lesson.hints)
        self.n_hints_ = lesson.hints.shape[1]
        return Lesson(
            (lesson.target - self.centre_) / self.scale_,
            (lesson.inputs - self.input_centre_) / self.input_scale_,
            (lesson.hints - rest) / height,
            lesson.counted,
        )

    def _restored(self, run: Run) -> Run:
        output, target = (self.centre_ + self.scale_ * part for part in (run.output, run.target))
        column = 0 if self.flat_target_ else slice(None)
        return replace(run, output=output[:, column], target=target[:, column])


def _shapes(state: Any) -> list[tuple[int, ...]]:
    return [np.shape(part) for part in vars(state).values()]
