"""How well a candidate maps inputs to outputs that it has not seen, by cross-validation over stretches of time.

Each fold is predicted as `predict` would: from the inputs alone, with any feedback coming from the model itself.
The inputs are slightly perturbed and the reservoir runs in float32, so a model that needs every digit scores badly.
"""

from typing import NamedTuple

import numpy as np

from yoin._base import Floats, Ints
from yoin._base.ragged import ranges
from yoin._base.scaling import centre_and_scale
from yoin._base.sequences import split_like
from yoin._simd.lanes import LANES
from yoin.linear.folds import left_out_ridges
from yoin.reservoir.kernels.lane_loops import Loop, run_loops
from yoin.reservoir.kernels.stack import Stack
from yoin.reservoir.kernels.washout import LONGEST_SHARE
from yoin.reservoir.network import FittedNetwork, feedback_limits
from yoin.reservoir.search.noise import noise_scales
from yoin.reservoir.search.task import Task, clear_of_gaps

PERTURBATION = 5e-3  # of each input's deviation: the rounding of a converter of 8 or 9 bits
# Of a ridge for each row, as a share of the states' mean square. Float32 rounds a state by a twentieth of this one's
# root, so the readout cannot come to depend on digits that a chip lacks.
LEAST_SHARE = 1e-13
_WASHOUT = 200  # rows that no candidate learns from or is scored on, so that all are scored alike
_HELD_STILL = 50  # steps of a constant row, which bring a simulation's start to rest
_START_WEIGHT = 1e-4  # of the squared errors while a simulation recovers from that start: only wild ones count


class Score(NamedTuple):
    """For each ridge that was tried."""

    errors: Floats  # the root mean square, in the targets' standard deviations
    shares: Floats  # the ridge for each row, over the states' mean square
    ridges: Floats  # the ridge for all the task's rows


class _Stretch(NamedTuple):
    """Consecutive rows of one fold, which are simulated from `start`, and scored from `first`."""

    fold: int
    start: int
    first: int
    stop: int


class SimulationScorer:
    """The task's last channels may be the targets of the row before, which only a candidate with feedback takes."""

    def __init__(self, whole: Task) -> None:
        self._all_rows, self._task = int(whole.trusted().sum()), whole.sample()
        task = self._task
        lengths = np.array([len(sequence) for sequence in task.inputs])
        washouts = np.minimum(_WASHOUT, lengths // LONGEST_SHARE) if task.washout is None else task.washout
        self._ages, self._washouts = ranges(np.zeros_like(lengths), lengths), np.repeat(washouts + 0 * lengths, lengths)
        self._inputs, self._targets = np.concatenate(task.inputs), np.concatenate(task.targets)
        self._given = int(np.sum(task.sources < 0))
        self.trusted = task.trusted()
        self._folds = task.folds(self._ages >= self._washouts)
        self._is_scored = self.trusted & (self._folds >= 0)
        self._is_clear = np.concatenate(list(map(clear_of_gaps, task.targets)))

        known = self._targets[self.trusted] if self.trusted.any() else np.zeros_like(self._targets)
        self._scale, self._lowest, self._highest = centre_and_scale(known)[1], known.min(axis=0), known.max(axis=0)
        deviations = noise_scales(1.0, task.inputs, np.full(len(task.sources), -1))
        self._noise, perturbation = deviations * np.random.default_rng(task.seed).standard_normal(
            (2, *self._inputs.shape)
        )
        self._perturbed = (self._inputs + PERTURBATION * perturbation)[:, : self._given]

    @property
    def has_folds(self) -> bool:
        return len(np.unique(self._folds[self._is_scored])) > 1

    def score(
        self, stack: Stack, has_feedback: bool, noise: float, shares: Floats, ridge: float | None = None
    ) -> Score:
        """At each of the `shares`, or else at the one `ridge`."""
        stack = stack.in_float32()
        inputs = (self._inputs + noise * self._noise)[:, : None if has_feedback else self._given]
        states = stack.states(split_like(inputs, self._task.inputs))
        size = max(float(np.mean(np.square(states[::16], dtype=np.float64))), 1e-100)
        if ridge is not None:
            shares = np.array([max(ridge / (size * self._all_rows), LEAST_SHARE)])
        is_learned = self._is_scored & self._is_clear if has_feedback else self._is_scored
        squares = np.full(len(shares), np.inf)
        if len(np.unique(self._folds[is_learned])) == self._folds.max() + 1:
            readouts = left_out_ridges(states, self._targets, np.where(is_learned, self._folds, -1), size * shares)
            with np.errstate(all="ignore"):
                squares = (
                    self._with_feedback(stack, states, readouts) if has_feedback else self._without(stack, readouts)
                )
        errors = np.sqrt(np.nan_to_num(squares, nan=np.inf, posinf=np.inf) / self._is_scored.sum())
        return Score(errors, shares, shares * size * self._all_rows)

    def _without(self, stack: Stack, readouts: Floats) -> Floats:
        """The sum of squared errors for each ridge."""
        states, squares = stack.states(split_like(self._perturbed, self._task.inputs)), np.zeros(readouts.shape[1])
        for fold, own in enumerate(readouts):
            rows = np.flatnonzero(self._is_scored & (self._folds == fold))
            weights = np.hstack(list(own))
            outputs = (states[rows] @ weights[1:] + weights[0]).reshape(len(rows), len(own), len(self._scale))
            squares += self._squared_errors(outputs.swapaxes(0, 1), rows).sum(axis=1)
        return squares

    def _with_feedback(self, stack: Stack, states: Floats, readouts: Floats) -> Floats:
        """The same in free simulation. Each stretch starts at rest at its measured output, and some rows early."""
        stretches = self._stretches()
        starts = np.array([stretch.start for stretch in stretches])
        resting = states[starts].astype(np.float64)
        still = min(_HELD_STILL, int(self._washouts.max()) + 1)
        stack.states([np.tile(row, (still, 1)) for row in self._inputs[starts]], resting)

        squares, together = np.zeros(readouts.shape[1]), max(1, LANES // readouts.shape[1])
        simulate = self._in_turn if stack.lone_network is None else self._in_lanes
        for place in range(0, len(stretches), together):
            group = stretches[place : place + together]
            paths = simulate(stack, group, resting[place : place + together], readouts)
            for (_, start, first, stop), path in zip(group, paths, strict=True):
                rows = np.arange(start, stop)
                weights = np.where(rows < first, _START_WEIGHT, 1.0)
                is_known = self.trusted[rows]
                squares += self._squared_errors(path[:, : len(rows)][:, is_known], rows[is_known]) @ weights[is_known]
        return squares

    def _stretches(self) -> list[_Stretch]:
        """The longest first."""
        firsts = np.flatnonzero((np.diff(self._folds, prepend=-2) != 0) | (self._ages == 0))
        stretches = [
            _Stretch(self._folds[first], first - self._washouts[first], first, stop)
            for first, stop in zip(firsts, [*firsts[1:], len(self._folds)], strict=True)
            if self._folds[first] >= 0
        ]
        return sorted(stretches, key=lambda stretch: stretch.start - stretch.stop)

    def _in_lanes(self, stack: Stack, stretches: list[_Stretch], states: Floats, readouts: Floats) -> list[Floats]:
        """For each stretch, (ridges, steps, outputs), from the state after its first row."""
        assert stack.lone_network is not None
        steps, limits = stretches[0].stop - stretches[0].start, feedback_limits(self._lowest, self._highest)
        loops = []
        for stretch, state in zip(stretches, states, strict=True):
            following = self._perturbed[np.minimum(stretch.start + 1 + np.arange(steps), stretch.stop - 1)]
            loops += [Loop(state, following, weights, *limits) for weights in readouts[stretch.fold]]
        return np.split(run_loops(stack.lone_network, loops, first_fed=self._given), len(stretches))

    def _in_turn(self, stack: Stack, stretches: list[_Stretch], states: Floats, readouts: Floats) -> list[Floats]:
        """The same for layers that the lanes cannot take."""
        channels, outputs = self._inputs.shape[1], len(self._scale)
        unscaled, no_readout = (
            (np.zeros(channels), np.ones(channels)),
            (np.zeros((outputs, stack.size)), np.zeros(outputs)),
        )
        network = FittedNetwork(
            stack, *unscaled, *no_readout, self._lowest, self._highest, np.zeros(stack.size + outputs)
        )
        stepper, paths = network.stepper(), []
        for (fold, start, _, stop), state in zip(stretches, states, strict=True):
            paths.append(np.empty((readouts.shape[1], stop - start, outputs)))
            following = np.ascontiguousarray(self._perturbed[start + 1 : stop])
            for readout, path in zip(readouts[fold], paths[-1], strict=True):
                weights, intercept = np.ascontiguousarray(readout[1:].T), readout[0]
                path[0] = np.clip(weights @ state + intercept, *network.limits)
                if not stepper.respond(
                    weights, intercept, following, np.append(state, path[0])[None], path, stepper.new_work()
                ):
                    path[:] = np.nan
        return paths

    def _squared_errors(self, outputs: Floats, rows: Ints) -> Floats:
        """(ridges, rows), from (ridges, rows, outputs)."""
        return np.mean(np.square((outputs - self._targets[rows]) / self._scale), axis=-1)
