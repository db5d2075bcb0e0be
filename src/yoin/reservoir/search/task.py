"""The rows on which settings are tried: a bounded sample of them, and the part that is held out."""

from typing import NamedTuple

import numpy as np

from yoin._base import Bools, Floats, Ints
from yoin._base.ragged import last_true
from yoin._base.sequences import split_like

MAX_ROWS = 6000  # twenty for each of the default reservoir's weights
_ENOUGH_TARGETS, _MAX_ROWS_IF_FEW = 1000, 30_000  # where few rows have a target, the sample is longer
_WINDOW = 2000  # rows of a long sequence that are taken together
_HELD_OUT = 5  # for a closed loop: one part in so many
FOLDS = 4  # with four ridges each, they fill the lanes
_GAP_SHADOW = 10  # rows after a gap in the targets, whose states it may still disturb through the feedback
_LONG_SEQUENCE = 500  # rows; of shorter sequences, whole ones are held out if there are enough


class Task(NamedTuple):
    """Rows to learn from. In a closed loop, the targets are the next values of the input columns that are fed back."""

    inputs: list[Floats]
    targets: list[Floats]  # NaN in rows that are not to be trusted
    sources: Ints  # for each input column, the target column that feeds it, or -1
    seed: int  # of the training noise
    washout: int | None = None  # None for each reservoir's forgetting time

    def trusted(self) -> Bools:
        return np.concatenate([~np.isnan(rows).any(axis=1) for rows in self.targets])

    def held_out(self) -> Bools:
        """The end of each sequence, or some whole ones: if they are short, or a parameter tells them apart."""
        lengths = np.array([len(sequence) for sequence in self.inputs])
        if self._is_split_by_sequence():
            return np.repeat(self._shuffled() % _HELD_OUT == 0, lengths)
        parts = split_like(self.trusted(), self.inputs)
        return np.concatenate([np.cumsum(trusted) > trusted.sum() * (1 - 1 / _HELD_OUT) for trusted in parts])

    def folds(self, is_scored: Bools) -> Ints:
        """Each row's fold: a quarter of each sequence's scored rows, or as above some whole sequences."""
        counted = split_like(is_scored & self.trusted(), self.inputs)
        if self._is_split_by_sequence():
            folds = np.repeat(self._shuffled() % FOLDS, [len(rows) for rows in counted])
        else:
            folds = np.concatenate(
                [np.maximum(np.cumsum(rows) - 1, 0) * FOLDS // max(1, rows.sum()) for rows in counted]
            )
        # They are numbered without a break, and one with no scored target is -1.
        present = np.unique(folds[np.concatenate(counted)])
        return np.where(np.isin(folds, present), np.searchsorted(present, folds), -1)

    def sample(self) -> "Task":
        """If there are over MAX_ROWS, the latest window of rows and some others at random."""
        if sum(map(len, self.inputs)) <= MAX_ROWS:
            return self
        length = _WINDOW + (self.washout or 0)
        windows = [
            (index, slice(max(0, stop - length), stop))
            for index, targets in enumerate(self.targets)
            for stop in reversed(range(len(targets), min(length // 2, len(targets) - 1), -length))
            if not np.isnan(targets[max(0, stop - length) : stop]).any(axis=1).all()
        ]
        if not windows:
            return self
        order = [len(windows) - 1, *np.random.default_rng(0).permutation(len(windows) - 1)]
        parts = [self.targets[index][window] for index, window in (windows[place] for place in order)]
        sizes = np.cumsum([len(rows) for rows in parts])
        with_target = np.cumsum([np.sum(~np.isnan(rows).any(axis=1)) for rows in parts])
        is_too_little = (sizes < MAX_ROWS) | ((with_target < _ENOUGH_TARGETS) & (sizes < _MAX_ROWS_IF_FEW))
        taken = [windows[place] for place in sorted(order[: 1 + is_too_little.sum()])]
        inputs, targets = ([rows[index][window] for index, window in taken] for rows in (self.inputs, self.targets))
        return self._replace(inputs=inputs, targets=targets)

    def _is_split_by_sequence(self) -> bool:
        are_short = len(self.inputs) >= _HELD_OUT and np.mean([len(rows) for rows in self.inputs]) < _LONG_SEQUENCE
        return bool(are_short or self._has_parameter())

    def _shuffled(self) -> Ints:
        """The sequences' numbers at random, since classes often come in turn."""
        return np.random.default_rng(0).permutation(len(self.inputs))

    def _has_parameter(self) -> bool:
        """Whether a known column is constant within each sequence, and has at least three values over them."""
        is_constant = np.logical_and.reduce([np.ptp(rows, axis=0) == 0 for rows in self.inputs]) & (self.sources < 0)
        firsts = np.array([rows[0] for rows in self.inputs])
        return any(len(np.unique(column)) >= 3 for column in firsts.T[is_constant])


def clear_of_gaps(targets: Floats) -> Bools:
    """The rows of one sequence from which to learn with feedback, while there is no prediction to fill its gaps.

    They are those well after a gap or, if there are few, the third that lie farthest after one.
    """
    is_gap = np.asarray(np.isnan(targets).any(axis=1))
    distances = np.arange(len(targets)) - last_true(is_gap, before_first=-_GAP_SHADOW)
    if is_gap.all():
        return ~is_gap
    return distances >= min(_GAP_SHADOW, int(np.quantile(distances[~is_gap], 2 / 3)))
