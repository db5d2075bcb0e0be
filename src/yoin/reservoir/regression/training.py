"""Add rows to a readout's running sums."""

from collections.abc import Iterator
from copy import copy, deepcopy
from typing import NamedTuple

import numpy as np

from yoin._base import Floats, Ints
from yoin.errors import InputError
from yoin.linear.ridge import Readout, StreamingRidge
from yoin.linear.rls import RecursiveRidge
from yoin.reservoir.kernels.blocks import Part, row_places
from yoin.reservoir.kernels.washout import LONGEST
from yoin.reservoir.network import FittedNetwork
from yoin.reservoir.regression.columns import Rows
from yoin.reservoir.regression.feedback import held_over_gaps, teacher_forced
from yoin.reservoir.search.noise import with_noise
from yoin.reservoir.search.task import clear_of_gaps

Sums = StreamingRidge | RecursiveRidge

_CLEAN_ROWS = 4 * LONGEST  # after training with noise, so many rows bring the state back to that of the clean input
_GAP_PASSES = 3  # each fills the targets' gaps from the readout of the pass before, and they soon agree


class Lesson(NamedTuple):
    """What the rows of one call have taught."""

    sums: Sums
    readout: Readout
    state: Floats  # after the last row
    scaled_inputs: list[Floats]  # with the outputs that were fed back


class Trainer(NamedTuple):
    network: FittedNetwork  # before these rows; its readout is zero in the first call
    sums: Sums  # left as they are
    noise_scales: Floats
    noise_seed: int
    is_first: bool

    def learn(self, rows: Rows, starts: Floats, washouts: Ints) -> Lesson:
        """From unscaled rows, whose sequences go on from the states `starts`."""
        network = self.network
        if not network.fed_back:
            return self._learn(rows.inputs, rows.targets, starts, washouts)
        befores = starts[:, network.stack.size :]
        if not any(np.isnan(targets).any() for targets in rows.targets):
            return self._learn_with_feedback(rows, rows.targets, starts, washouts)
        # A gap feeds back the prediction, for which the first call has no readout yet.
        if self.is_first:
            outputs = list(map(held_over_gaps, rows.targets, befores))
            clear = [np.where(clear_of_gaps(targets)[:, None], targets, np.nan) for targets in rows.targets]
            first_pass = self._learn_with_feedback(Rows(rows.inputs, clear), outputs, starts, washouts)
            network = with_readout(network, first_pass.readout)
        for _ in range(_GAP_PASSES if self.is_first else 1):
            predictions = map(network.simulate, rows.inputs, starts[:, None].copy(), rows.targets)
            outputs = [
                np.where(np.isnan(given), own, given) for given, own in zip(rows.targets, predictions, strict=True)
            ]
            lesson = self._learn_with_feedback(rows, outputs, starts, washouts)
            network = with_readout(network, lesson.readout)
        return lesson

    def _learn_with_feedback(self, rows: Rows, outputs: list[Floats], starts: Floats, washouts: Ints) -> Lesson:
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


def with_readout(network: FittedNetwork, readout: Readout) -> FittedNetwork:
    return network._replace(weights=np.ascontiguousarray(readout.weights.T), intercept=readout.intercept)


def with_range_of(network: FittedNetwork, targets: list[Floats]) -> FittedNetwork:
    """The range of its training targets, widened to hold these."""
    lowest = np.fmin.reduce([network.lowest, *(np.fmin.reduce(rows) for rows in targets)])
    highest = np.fmax.reduce([network.highest, *(np.fmax.reduce(rows) for rows in targets)])
    return network._replace(lowest=lowest, highest=highest)


def _add_rows(sums: Sums, blocks: Iterator[tuple[list[Part], Floats]], targets: list[Floats], washouts: Ints) -> int:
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
