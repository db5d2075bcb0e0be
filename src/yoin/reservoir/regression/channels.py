"""What a regressor's first layer takes: X and the known inputs, scaled, and perhaps the outputs of the row before."""

from typing import NamedTuple

import numpy as np

from yoin._base import Floats, Ints
from yoin._base.scaling import scaling_of
from yoin.reservoir.regression.columns import ColumnRoles, TrainingRows
from yoin.reservoir.regression.feedback import held_over_gaps, resting_row, teacher_forced

# A known column that changes less often than once in so many rows is a parameter, and is divided by this as well.
_ROWS_FOR_EACH_CHANGE, _PARAMETER_DIVISOR = 200, 1000.0


class Channels(NamedTuple):
    centre: Floats
    scale: Floats
    sequences: list[Floats]  # scaled
    sources: Ints  # for each channel, the output that is its next value, or -1
    resting: Floats | None = None  # with output feedback, the unscaled row before a sequence's first

    def next_values(self, targets: list[Floats]) -> list[Floats]:
        """The targets as the scaled next values of the channels that have a source."""
        fed = self.sources >= 0
        return [(rows[:, self.sources[fed]] - self.centre[fed]) / self.scale[fed] for rows in targets]

    def as_targets(self, next_values: list[Floats]) -> list[Floats]:
        """The inverse of `next_values`, where each output is a channel's source."""
        fed = self.sources >= 0
        order = np.argsort(self.sources[fed])
        return [(rows * self.scale[fed] + self.centre[fed])[:, order] for rows in next_values]


def input_channels(columns: ColumnRoles, rows: TrainingRows, standardise: bool) -> Channels:
    centre, scale = scaling_of(np.concatenate(rows.inputs), standardise)
    if standardise and columns.known:
        scale[columns.features :] *= _parameter_divisors([inputs[:, columns.features :] for inputs in rows.inputs])
    return Channels(centre, scale, [(inputs - centre) / scale for inputs in rows.inputs], columns.sources)


def with_feedback(channels: Channels, rows: TrainingRows, standardise: bool) -> Channels:
    """The measured outputs of the row before, as further channels."""
    before = resting_row(rows.targets)
    outputs = [held_over_gaps(targets, before) for targets in rows.targets]
    centre, scale = scaling_of(np.concatenate(outputs), standardise)
    sequences = [
        teacher_forced(inputs, (measured - centre) / scale, (before - centre) / scale)
        for inputs, measured in zip(channels.sequences, outputs, strict=True)
    ]
    return Channels(
        np.append(channels.centre, centre),
        np.append(channels.scale, scale),
        sequences,
        np.append(np.full(len(channels.centre), -1), np.arange(len(centre))),
        np.append(resting_row(rows.inputs), before),
    )


def _parameter_divisors(known: list[Floats]) -> Floats:
    """A further divisor for each known column, once it is standardised: large for a parameter, and else 1.

    A column that hardly ever changes is seen at a few values only. As a faint input it acts almost linearly, so the
    model still holds between those values and beyond them.
    """
    changes = sum(np.count_nonzero(np.diff(rows, axis=0), axis=0) for rows in known)
    return np.where(changes * _ROWS_FOR_EACH_CHANGE < sum(map(len, known)), _PARAMETER_DIVISOR, 1.0)
