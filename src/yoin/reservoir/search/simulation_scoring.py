"""How well a candidate maps inputs to outputs that it has not seen, by cross-validation over stretches of time.

Each fold is predicted as `predict` would: from the inputs alone, with any feedback coming from the model itself.
The inputs are slightly perturbed and the reservoir runs in float32, so a model that needs every digit scores badly.
"""

from typing import NamedTuple

import numpy as np

from yoin._base import Bools, Floats, Ints
from yoin._base.ragged import ranges
from yoin._base.scaling import centre_and_scale
from yoin._base.sequences import split_like
from yoin.linear.folds import left_out_ridges
from yoin.reservoir.kernels.stack import Stack
from yoin.reservoir.kernels.washout import LONGEST_SHARE, forgetting_time
from yoin.reservoir.search.free_runs import FreeRun, free_runs
from yoin.reservoir.search.noise import noise_scales
from yoin.reservoir.search.task import Task, clear_of_gaps

PERTURBATION = 5e-3  # of each input's deviation: the rounding of a converter of 8 or 9 bits
# Of a ridge for each row, as a share of the states' mean square. Float32 rounds a state by a tenth of this one's root,
# so the readout cannot come to depend on digits that a chip lacks.
LEAST_SHARE = 1e-13
_WASHOUT = 200  # rows on which no candidate is scored, so that all are scored alike
_SETTLED = 1e-4  # a candidate learns from those rows too, once its start has faded to this
_HELD_STILL = 50  # steps of a constant row, which bring a simulation's start to rest
_START_WEIGHT = 1e-4  # of the squared errors while a simulation recovers from that start: only wild ones count
_PIECES, _PIECE_ROWS, _LARGER = 6, 80, 1.2  # of the unfamiliar inputs: as many rows as cost a third of the folds


class Score(NamedTuple):
    """For each ridge that was tried. Errors are root mean squares, in the targets' standard deviations."""

    errors: Floats
    spreads: Floats  # among the folds' outputs for unfamiliar inputs
    shares: Floats  # the ridge for each row, over the states' mean square
    ridges: Floats  # the ridge for all the task's rows
    uncertainty: float  # of the least error: that over the root of the effective number of rows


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
        washouts = np.minimum(_WASHOUT, lengths // LONGEST_SHARE)
        if task.washout is not None:
            washouts[:] = task.washout
        self._ages, self._washouts = ranges(np.zeros_like(lengths), lengths), np.repeat(washouts, lengths)
        self._inputs, self._targets = np.concatenate(task.inputs), np.concatenate(task.targets)
        self._given = int(np.sum(task.sources < 0))
        self.trusted = task.trusted()
        self._folds = task.folds(self._ages >= self._washouts)
        self._is_scored = self.trusted & (self._folds >= 0) & (self._ages >= self._washouts)
        self._is_clear = np.concatenate(list(map(clear_of_gaps, task.targets)))

        known = self._targets[self.trusted] if self.trusted.any() else np.zeros_like(self._targets)
        self._scale, self._range = centre_and_scale(known)[1], (known.min(axis=0), known.max(axis=0))
        deviations = noise_scales(1.0, task.inputs, np.full(len(task.sources), -1))
        draws = np.random.default_rng(task.seed).standard_normal((2, *self._inputs.shape))
        self._noise = deviations * draws[0]
        self._perturbed = (self._inputs + PERTURBATION * deviations * draws[1])[:, : self._given]
        changes = np.concatenate([np.diff(rows[:, : self._given], axis=0) for rows in task.inputs])
        # The largest change of an input between two rows, in its deviations.
        sizes = np.where(deviations > 0, deviations, 1.0)[: self._given]
        self.largest_change = float(np.max(np.abs(changes) / sizes, initial=0.0))
        self._unfamiliar = _spliced(self._inputs[:, : self._given])

    @property
    def has_folds(self) -> bool:
        return bool(self._folds.max() > 0)

    def score(
        self, stack: Stack, has_feedback: bool, noise: float, shares: Floats, ridge: float | None
    ) -> Score | None:
        """At each of the `shares`, or else at the one `ridge`. None if the candidate cannot be fitted."""
        stack, inputs = stack.in_float32(), self._inputs + noise * self._noise
        sequences = split_like(inputs if has_feedback else inputs[:, : self._given], self._task.inputs)
        washouts = self._washouts
        if self._task.washout is None:
            longest = max(sequences, key=len)[: LONGEST_SHARE * washouts.max()]
            washouts = np.minimum(washouts, forgetting_time(stack, longest, _SETTLED) + has_feedback)
        is_learned = (
            self.trusted & (self._folds >= 0) & (self._ages >= washouts) & (self._is_clear | (not has_feedback))
        )
        if len(np.unique(self._folds[is_learned])) <= self._folds.max():
            return None
        states = stack.states(sequences)
        size = max(float(np.mean(np.square(states[::16], dtype=np.float64))), 1e-100)
        if ridge is not None:
            shares = np.array([max(ridge / (size * self._all_rows), LEAST_SHARE)])
        readouts = left_out_ridges(states, self._targets, np.where(is_learned, self._folds, -1), size * shares)
        with np.errstate(all="ignore"):
            if has_feedback:
                misses, on_the_way = self._simulated(stack, states, readouts)
            else:
                misses, on_the_way = self._predicted(stack, readouts), np.zeros(len(shares))
            errors = np.sqrt(np.mean(misses**2, axis=(1, 2)) + _START_WEIGHT * on_the_way / misses.shape[1])
            spreads = self._spreads(stack, has_feedback, states[self._is_scored.argmax()], readouts)
        kept = np.isfinite(errors) & np.isfinite(spreads)
        if not kept.any():
            return None
        uncertainty = errors[kept].min() / np.sqrt(_effective_rows(misses[kept][errors[kept].argmin()]))
        return Score(errors[kept], spreads[kept], shares[kept], shares[kept] * size * self._all_rows, uncertainty)

    def _predicted(self, stack: Stack, readouts: Floats) -> Floats:
        """(ridges, scored rows, outputs): the errors, in the targets' deviations."""
        states = stack.states(split_like(self._perturbed, self._task.inputs))
        outputs = np.zeros((readouts.shape[1], *self._targets.shape))
        for fold, own in enumerate(readouts):
            rows, weights = np.flatnonzero(self._folds == fold), np.hstack(list(own))
            outputs[:, rows] = np.split(states[rows] @ weights[1:] + weights[0], len(own), axis=1)
        return self._misses(outputs[:, self._is_scored], self._is_scored)

    def _simulated(self, stack: Stack, states: Floats, readouts: Floats) -> tuple[Floats, Floats]:
        """The same with feedback, and for each ridge the sum of squared errors on the way to the scored rows.

        Each stretch is simulated from some rows earlier, where it starts at rest at its measured output.
        """
        stretches = self._stretches()
        starts = np.array([stretch.start for stretch in stretches])
        resting, still = states[starts].astype(np.float64), min(_HELD_STILL, int(self._washouts.max()) + 1)
        stack.states([np.tile(row, (still, 1)) for row in self._inputs[starts]], resting)
        runs = [
            FreeRun(state, self._perturbed[stretch.start + 1 : stretch.stop], readouts[stretch.fold])
            for stretch, state in zip(stretches, resting, strict=True)
        ]
        ridges = readouts.shape[1]
        outputs, on_the_way = np.zeros((ridges, *self._targets.shape)), np.zeros(ridges)
        for (_, start, first, stop), path in zip(stretches, free_runs(stack, runs, *self._range), strict=True):
            outputs[:, first:stop] = path[:, first - start :]
            early = np.flatnonzero(self.trusted[start:first])
            on_the_way += np.sum(self._misses(path[:, early], start + early) ** 2, axis=(1, 2)) / len(self._scale)
        return self._misses(outputs[:, self._is_scored], self._is_scored), on_the_way

    def _spreads(self, stack: Stack, has_feedback: bool, state: Floats, readouts: Floats) -> Floats:
        """How far the folds' readouts disagree on unfamiliar inputs: the deviation among their outputs.

        It needs no targets, and is large for a readout that only happens to be right where the data lies.
        """
        folds, each, state = len(readouts), np.concatenate(list(readouts)), state.astype(np.float64)
        if has_feedback:
            [outputs] = free_runs(stack, [FreeRun(state, self._unfamiliar, each)], *self._range)
        else:
            outputs = stack.states([self._unfamiliar], state[None]).astype(np.float64) @ each[:, 1:] + each[:, :1]
        variances = np.var(outputs.reshape(folds, -1, *outputs.shape[1:]) / self._scale, axis=0)
        return np.sqrt(variances.mean(axis=(1, 2)))

    def _stretches(self) -> list[_Stretch]:
        """The longest first."""
        # None starts at a sequence's first row if it need not, since that row's fed-back output is only a guess.
        folds = np.where(self._ages >= self._washouts, self._folds, -1)
        firsts = np.flatnonzero((np.diff(folds, prepend=-2) != 0) | (self._ages == 0)).tolist()
        stretches = [
            _Stretch(folds[first], first - max(self._washouts[first] - 1, 0), first, stop)
            for first, stop in zip(firsts, [*firsts[1:], len(folds)], strict=True)
            if folds[first] >= 0
        ]
        return sorted(stretches, key=lambda stretch: stretch.start - stretch.stop)

    def _misses(self, outputs: Floats, rows: Ints | Bools) -> Floats:
        return (outputs - self._targets[rows]) / self._scale


def _effective_rows(misses: Floats) -> float:
    """As many independent rows as would tell as much: n / (1 + 2 sum of the squared autocorrelations), by Bartlett."""
    spectrum = np.sum(np.abs(np.fft.rfft(misses, axis=0)) ** 2, axis=1)
    covariances = np.fft.irfft(spectrum, len(misses))[: min(_WASHOUT, len(misses) // LONGEST_SHARE) + 1]
    return len(misses) / (1 + 2 * np.sum(np.square(covariances[1:] / max(covariances[0], 1e-300))))


def _spliced(inputs: Floats) -> Floats:
    """Inputs like these, but unfamiliar: random pieces of them, joined by jumps, and a little larger."""
    length = min(_PIECE_ROWS, len(inputs))
    starts = np.random.default_rng(0).integers(len(inputs) - length + 1, size=_PIECES)
    centre = inputs.mean(axis=0)
    return centre + _LARGER * (inputs[ranges(starts, np.full(_PIECES, length))] - centre)
