"""How well a candidate continues a series by itself, in closed loops on rows that its readout has not seen."""

from copy import copy
from typing import NamedTuple

import numpy as np

from yoin._base import Bools, Floats, Ints
from yoin._base.checks import is_auto
from yoin._base.ragged import offsets_of, ranges
from yoin._base.scaling import centre_and_scale
from yoin._base.sequences import split_like
from yoin._simd.lanes import LANES
from yoin.linear.ridge import Readout, StreamingRidge
from yoin.reservoir.kernels.lane_loops import Loop, run_loops
from yoin.reservoir.kernels.stack import Stack
from yoin.reservoir.kernels.washout import LONGEST_SHARE, forgetting_time
from yoin.reservoir.search.hyperparameters import tidy
from yoin.reservoir.search.noise import noise_scales, with_noise
from yoin.reservoir.search.task import Task

_HORIZON, _LONG_HORIZON = 400, 1000  # steps: several Lyapunov times at usual rates of sampling
# Cross-validation takes the rows for independent and knows nothing of feedback, so larger ridges are tried too.
_RIDGE_FACTORS = (1.0, 1e4)
_EXACT = 1e-9  # errors below this are a tie
_FAR = 8  # standard deviations of error, at which a loop has left the data
_FAR_COST = 0.8  # the share of its worth that a loop then loses
# On noisy data, a loop's cost is mostly luck. So the one-step error counts too, once it nears this size.
_NOISY, _ONE_STEP_WEIGHT = 0.05, 0.3
_MEASURED = 0.1  # a one-step error, in standard deviations, that no clean simulation has
_SAFER_FACTORS = tuple(10.0**power for power in range(13))  # on the ridge of cross-validation
_FLOAT32 = float(np.finfo(np.float32).eps)


class OneStep(NamedTuple):
    """Of a readout on the held-out rows, in the targets' standard deviations."""

    ridge: float
    error: float  # the root mean square
    median_error: float
    rounding: float  # what float32 would add: eps sqrt(sum of w^2 mean r^2), over the units


class UnderDrift(NamedTuple):
    """A readout's root mean square errors on the held-out rows, in the targets' standard deviations."""

    steady: float  # one step ahead
    drifting: float  # one step ahead, on the drifting copy
    in_loops: float  # the geometric mean over the steps ahead


class LoopScorer:
    """Its scores are costs: lower is better."""

    def __init__(self, task: Task) -> None:
        self.task = task
        lengths = np.array([len(sequence) for sequence in task.inputs])
        self._inputs, self._targets = np.concatenate(task.inputs), np.concatenate(task.targets)
        self._ages, self._lengths = ranges(np.zeros_like(lengths), lengths), np.repeat(lengths, lengths)
        self._ends = np.repeat(offsets_of(lengths)[1:], lengths)
        self.trusted = task.trusted()
        self._centre, self._scale = centre_and_scale(self._targets[self.trusted])
        self._held_out = task.held_out()

    def on_held_out_rows(self, stack: Stack, noise: float, ridge: float | str) -> tuple[float, float | str]:
        """The least cost, and the ridge that has it: the one given, or one of those tried for "auto"."""
        settled = self._settled(stack)
        tested = np.flatnonzero(settled & self._held_out)
        states = self._states(stack, noise, ~self._held_out)
        sums = self._sums(states, settled & ~self._held_out, ridge)
        if not (sums.rows and len(tested)):
            return np.inf, ridge
        factors = () if not is_auto(ridge) else _RIDGE_FACTORS
        readouts = sums.solve_along(factors)
        ridges = [ridge, *(tidy(readout.ridge[0]) for readout in readouts[1:])]
        if factors:  # a loop's ridge must be the very one that was tried
            readouts, ridges = readouts[1:], ridges[1:]

        one_step = self._one_step_errors(readouts, states, tested)
        loops = self._loop_costs(stack, readouts, states, tested, _HORIZON)
        costs = loops + _ONE_STEP_WEIGHT * np.log(np.hypot(1, one_step / _NOISY))
        best = int(np.nan_to_num(costs, nan=np.inf).argmin())
        return float(np.nan_to_num(costs[best], nan=np.inf)), ridges[best]

    def in_long_loops(self, stack: Stack, noise: float, ridge: float | str) -> float:
        """The cost of the readout from all rows, in loops that start all over them."""
        settled, everywhere = self._settled(stack), np.ones(len(self._ages), bool)
        states = self._states(stack, 0.0, everywhere)
        readouts = self._sums(self._states(stack, noise, everywhere) if noise else states, settled, ridge).solve_along()
        return float(self._loop_costs(stack, readouts, states, np.flatnonzero(settled), _LONG_HORIZON)[0])

    def safest_ridge(self, stack: Stack, noise: float, ridge: float) -> float:
        """On measured data, at least the ridge that does best one step ahead on the held-out rows.

        A smaller one may suit the loops, but its huge weights go wild in conditions that it has not seen.
        """
        settled = self._settled(stack)
        states = self._states(stack, noise, ~self._held_out)
        readouts = self._sums(states, settled & ~self._held_out, "auto").solve_along(_SAFER_FACTORS)[1:]
        errors = self._one_step_errors(readouts, states, np.flatnonzero(settled & self._held_out))
        return max(ridge, tidy(readouts[errors.argmin()].ridge[0])) if errors.min() > _MEASURED else ridge

    def one_step(
        self, stack: Stack, noise: float, ridge: float | str, factors: tuple[float, ...] = ()
    ) -> list[OneStep]:
        """At the ridge, and then at each of `factors` times it."""
        settled, states = self._settled(stack), self._states(stack, noise, ~self._held_out)
        sums, tested = self._sums(states, settled & ~self._held_out, ridge), np.flatnonzero(settled & self._held_out)
        if not (sums.rows and len(tested)):
            return [OneStep(0.0, np.inf, 0.0, 0.0)]
        seen, found = states[tested], []
        sizes = np.mean(np.square(seen, dtype=np.float64), axis=0)
        for readout in sums.solve_along(factors):
            misses = np.abs(seen @ readout.weights + readout.intercept - self._targets[tested]) / self._scale
            rounding = _FLOAT32 * np.sqrt(np.mean(sizes @ np.square(readout.weights / self._scale)))
            measures = readout.ridge[0], np.sqrt(np.mean(misses**2)), np.median(misses), rounding
            found.append(OneStep(*map(float, measures)))
        return found

    def under_drift(
        self, stack: Stack, noise: float, ridge: float | str, drifted: "LoopScorer", weights: tuple[float, ...]
    ) -> list[UnderDrift]:
        """For a readout that also learns, at each of the `weights`, from the drifting copy that `drifted` scores."""
        settled, states = self._settled(stack), self._states(stack, noise, ~self._held_out)
        own = StreamingRidge(ridge, states.shape[1], len(self._scale))
        own.add(states[settled & ~self._held_out], self._targets[settled & ~self._held_out])
        usable, moved = drifted._settled(stack), drifted._states(stack, noise, ~drifted._held_out)
        learned = np.flatnonzero(usable & ~drifted._held_out)
        readouts = []
        for weight in weights:
            sums = copy(own)
            if weight:
                sums.add(moved[learned], drifted._targets[learned], np.full(len(learned), weight))
            readouts.append(sums.solve())
        tested = np.flatnonzero(settled & self._held_out)
        steady = self._one_step_errors(readouts, states, tested)
        drifting = drifted._one_step_errors(readouts, moved, np.flatnonzero(usable & drifted._held_out))
        in_loops = [self._error_in_loops(stack, readout, states, tested) for readout in readouts]
        return list(map(UnderDrift, steady, drifting, in_loops))

    def _error_in_loops(self, stack: Stack, readout: Readout, states: Floats, rows: Ints) -> float:
        """Unlike a loop's cost, which follows its worst step, this averages the noise away."""
        [errors] = self._loop_errors(stack, [readout], states, rows, _HORIZON)
        by_step = np.sqrt(np.mean(np.minimum(errors, _FAR) ** 2, axis=0))
        return float(np.exp(np.mean(np.log(by_step + _EXACT))))

    def _one_step_errors(self, readouts: list[Readout], states: Floats, rows: Ints) -> Floats:
        seen, wanted = states[rows], self._targets[rows]
        misses = [(seen @ readout.weights + readout.intercept - wanted) / self._scale for readout in readouts]
        return np.asarray(np.maximum(np.sqrt(np.mean(np.square(misses), axis=1)).mean(axis=1), _EXACT))

    def _settled(self, stack: Stack) -> Bools:
        if self.task.washout is not None:
            return self.trusted & (self._ages >= self.task.washout)
        washout = forgetting_time(stack, max(self.task.inputs, key=len))
        return self.trusted & (self._ages >= np.minimum(washout, self._lengths // LONGEST_SHARE))

    def _states(self, stack: Stack, noise: float, noisy: Bools) -> Floats:
        inputs = self._inputs
        if noise:
            [perturbed] = with_noise([inputs], noise_scales(noise, [inputs], self.task.sources), self.task.seed)
            inputs = np.where(noisy[:, None], perturbed, inputs)
        return stack.states(split_like(inputs, self.task.inputs))

    def _sums(self, states: Floats, rows: Bools, ridge: float | str) -> StreamingRidge:
        sums = StreamingRidge(ridge, states.shape[1], len(self._scale), pooled=True)
        sums.add(states[rows], self._targets[rows])
        return sums

    def _loop_costs(self, stack: Stack, readouts: list[Readout], states: Floats, rows: Ints, horizon: int) -> Floats:
        """For each readout, the mean over loops and steps of the fourth root of the worst error so far.

        That falls as loops stay valid for longer, and still tells them apart if all stay valid to the end.
        """
        worst = np.maximum.accumulate(self._loop_errors(stack, readouts, states, rows, horizon), axis=-1)
        worth = 1 - np.mean(np.minimum(worst, 1.0) ** 0.25, axis=(1, 2))
        return 1 - worth * (1 - _FAR_COST * np.mean(worst[..., -1] > _FAR, axis=1))

    def _loop_errors(self, stack: Stack, readouts: list[Readout], states: Floats, rows: Ints, horizon: int) -> Floats:
        """(readouts, loops, steps), of loops that start among the `rows`. They are zero where there is no target."""
        room = self._ends[rows] - rows
        steps = int(min(horizon, np.median(room)))
        possible = rows[room >= steps]
        starts = possible[np.linspace(0, len(possible) - 1, LANES // len(readouts)).astype(np.int64)]
        ahead = starts[:, None] + np.arange(steps)
        inputs = self._inputs[np.minimum(ahead + 1, len(self._inputs) - 1)]
        run = self._loops_in_lanes if self._suits_lanes(stack) else self._loops_in_turn
        paths = run(stack, readouts, states[starts].astype(np.float64), inputs).reshape(len(readouts), *ahead.shape, -1)
        with np.errstate(all="ignore"):
            errors = np.sqrt(np.mean(((paths - self._targets[ahead]) / self._scale) ** 2, axis=-1))
        return np.where(self.trusted[ahead], np.nan_to_num(errors, nan=np.inf), 0.0)

    def _suits_lanes(self, stack: Stack) -> bool:
        return stack.lone_network is not None and not stack.is_float32

    def _loops_in_lanes(self, stack: Stack, readouts: list[Readout], states: Floats, inputs: Floats) -> Floats:
        assert stack.lone_network is not None
        is_given = self.task.sources < 0
        limits = self._centre - 4 * _FAR * self._scale, self._centre + 4 * _FAR * self._scale
        loops = [
            Loop(state, rows[:, is_given], np.vstack([readout.intercept, readout.weights]), *limits)
            for readout in readouts
            for state, rows in zip(states, inputs, strict=True)
        ]
        return run_loops(stack.lone_network, loops, first_fed=int(is_given.argmin()))

    def _loops_in_turn(self, stack: Stack, readouts: list[Readout], states: Floats, inputs: Floats) -> Floats:
        features = inputs.shape[2]
        stepper = stack.stepper(np.zeros(features), np.ones(features), self.task.sources)
        paths, work = np.empty((len(readouts), *inputs.shape[:2], len(self._scale))), stepper.new_work()
        for readout, own_paths in zip(readouts, paths, strict=True):
            weights = np.ascontiguousarray(readout.weights.T)
            for state, rows, path in zip(states, inputs, own_paths, strict=True):
                path[0] = weights @ state + readout.intercept
                stepper.respond(weights, readout.intercept, rows[:-1], np.array([state]), path, work)
        return paths
