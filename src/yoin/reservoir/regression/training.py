"""Add rows to a readout's running sums."""

from collections.abc import Iterator
from copy import copy, deepcopy
from typing import NamedTuple

import numpy as np

from yoin._base import Floats, Ints
from yoin.errors import InputError
from yoin.linear.ridge import Readout, StreamingRidge
from yoin.linear.rls import RecursiveRidge
from yoin.reservoir.kernels.blocks import BlockPart, row_places
from yoin.reservoir.kernels.washout import LONGEST
from yoin.reservoir.network import FittedNetwork
from yoin.reservoir.regression.columns import TrainingRows
from yoin.reservoir.regression.feedback import held_over_gaps, teacher_forced
from yoin.reservoir.search.noise import with_noise
from yoin.reservoir.search.task import clear_of_gaps

Sums = StreamingRidge | RecursiveRidge

_CLEAN_ROWS = 4 * LONGEST  # after training with noise, so many rows bring the state back to that of the clean input
_MAX_GAP_PASSES = 8  # each costs a plain fit, and with half the targets missing the gain is spent by then


class Lesson(NamedTuple):
    """What the rows of one call have taught."""

    sums: Sums
    readout: Readout
    state: Floats  # after the last row
    scaled_inputs: list[Floats]  # with the outputs that were fed back


class ReadoutTrainer(NamedTuple):
    network: FittedNetwork  # before these rows; its readout is zero in the first call
    sums: Sums  # left as they are
    noise_scales: Floats
    noise_seed: int
    is_first: bool

    def learn(self, rows: TrainingRows, starts: Floats, washouts: Ints) -> Lesson:
        """From unscaled rows, whose sequences go on from the states `starts`."""
        network = self.network
        if not network.fed_back:
            return self._learn(rows.inputs, rows.targets, starts, washouts)
        if not any(np.isnan(targets).any() for targets in rows.targets):
            return self._learn_with_feedback(rows, rows.targets, starts, washouts)
        if self.is_first:
            return self._learn_over_gaps(rows, starts, washouts)
        return self._learn_with_feedback(rows, _filled(network, rows, starts), starts, washouts)

    def _learn_over_gaps(self, rows: TrainingRows, starts: Floats, washouts: Ints) -> Lesson:
        """A gap feeds back the prediction, for which the first call has no readout yet.

        So the first pass holds the last measurement, and each further one fills the gaps from the readout before it.
        Where most rows are gaps that need not converge, so a pass is kept only if it simulates the rows better.
        """
        held = list(map(held_over_gaps, rows.targets, starts[:, self.network.stack.size :]))
        clear = [np.where(clear_of_gaps(targets)[:, None], targets, np.nan) for targets in rows.targets]
        best = self._learn_with_feedback(TrainingRows(rows.inputs, clear), held, starts, washouts)
        network = _with_readout(self.network, best.readout)
        least_error = _simulation_error(network, rows, starts, washouts)
        for _ in range(_MAX_GAP_PASSES):
            lesson = self._learn_with_feedback(rows, _filled(network, rows, starts), starts, washouts)
            network = _with_readout(network, lesson.readout)
            error = _simulation_error(network, rows, starts, washouts)
            if not error < least_error:
                break
            best, least_error = lesson, error
        return best

    def _learn_with_feedback(self, rows: TrainingRows, outputs: list[Floats], starts: Floats, washouts: Ints) -> Lesson:
        layer_states, befores = np.split(starts, [self.network.stack.size], axis=1)
        inputs = list(map(teacher_forced, rows.inputs, outputs, befores))
        lesson = self._learn(inputs, rows.targets, layer_states, washouts)
        return lesson._replace(state=np.append(lesson.state, outputs[-1][-1]))

    def _learn(self, inputs: list[Floats], targets: list[Floats], starts: Floats, washouts: Ints) -> Lesson:
        network = self.network
        sums = copy(self.sums) if isinstance(self.sums, StreamingRidge) else deepcopy(self.sums)
        scaled = [(sequence - network.centre) / network.scale for sequence in inputs]
        states, noisy = starts.copy(), with_noise(scaled, self.noise_scales, self.noise_seed)
        if not _add_rows(sums, network.stack.blocks(noisy, states), targets, washouts) and self.is_first:
            raise InputError("y has a NaN in every row after the washout: give some rows with a whole target.")
        if noisy is not scaled:
            states = starts[-1:].copy()
            network.stack.run_on(scaled[-1][-_CLEAN_ROWS:], states)
        return Lesson(sums, sums.solve(), states[-1].copy(), scaled)


def _with_readout(network: FittedNetwork, readout: Readout) -> FittedNetwork:
    return network._replace(weights=np.ascontiguousarray(readout.weights.T), intercept=readout.intercept)


def _filled(network: FittedNetwork, rows: TrainingRows, starts: Floats) -> list[Floats]:
    """The targets, with each gap taking the network's own output."""
    predictions = map(network.simulate, rows.inputs, starts[:, None].copy(), rows.targets)
    return [np.where(np.isnan(given), own, given) for given, own in zip(rows.targets, predictions, strict=True)]


def _simulation_error(network: FittedNetwork, rows: TrainingRows, starts: Floats, washouts: Ints) -> float:
    """The sum of squared errors of a run from the inputs alone, after the washouts, in the fed-back channels' units."""
    paths = map(network.simulate, rows.inputs, starts[:, None].copy())
    misses = [(path - given)[washout:] for path, given, washout in zip(paths, rows.targets, washouts, strict=True)]
    return float(np.nansum(np.square(np.concatenate(misses) / network.scale[network.features :])))


def with_range_of(network: FittedNetwork, targets: list[Floats]) -> FittedNetwork:
    """The range of its training targets, widened to hold these."""
    lowest = np.fmin.reduce([network.lowest, *(np.fmin.reduce(rows) for rows in targets)])
    highest = np.fmax.reduce([network.highest, *(np.fmax.reduce(rows) for rows in targets)])
    return network._replace(lowest=lowest, highest=highest)


def _add_rows(
    sums: Sums, blocks: Iterator[tuple[list[BlockPart], Floats]], targets: list[Floats], washouts: Ints
) -> int:
    """Add the states that are past their washout and have a target, and return their number."""
    added = 0
    for parts, block in blocks:
        wanted = np.concatenate([targets[part.sequence][part.start : part.stop] for part in parts])
        kept = np.flatnonzero((row_places(parts, -washouts) >= 0) & ~np.isnan(wanted).any(axis=1))
        if len(kept):
            is_unbroken = kept[-1] - kept[0] < len(kept)  # a slice spares a copy of the block
            rows = slice(kept[0], kept[-1] + 1) if is_unbroken else kept
            sums.add(block[rows], wanted[rows])
            added += len(kept)
    return added
