"""A copy of a series whose level, size and pace drift slowly, as those of a measured one may after its training.

Nothing in a steady record tells a readout what to do then. A little weight on this copy does, at little cost on the
record itself.
"""

import numpy as np

from yoin._base.scaling import centre_and_scale
from yoin._base.sequences import split_like
from yoin.reservoir.search.task import Task

_LEVEL, _PACE = 2.0, 0.2  # the most that they move: in deviations, and as a share
# Over all rows, and coprime so that they mix. A quicker level would be learned as one more cycle of the series.
_LEVEL_CYCLES, _SIZE_CYCLES, _PACE_CYCLES = 1, 5, 3


def drifting(task: Task) -> Task:
    """The size falls to nothing, as when a machine stops. The columns that are not fed back only keep pace."""
    is_fed = task.sources >= 0
    centre, scale = centre_and_scale(np.concatenate(task.inputs)[:, is_fed])
    phases = np.linspace(0, 2 * np.pi, sum(map(len, task.inputs)))[:, None]
    level_cycles = _LEVEL_CYCLES + np.arange(len(scale)) / 2  # so that no column's level follows from the others'
    # The offsets, in radians, keep the three out of step.
    paces = 1 + _PACE * np.sin(_PACE_CYCLES * phases)
    sizes = np.minimum(1, 1 + np.sin(_SIZE_CYCLES * phases + 1))
    levels = centre + _LEVEL * scale * np.sin(level_cycles * phases + 2)

    inputs, targets = [], []
    drifts = (split_like(values, task.inputs) for values in (paces, sizes, levels))
    for rows, pace, size, level in zip(task.inputs, *drifts, strict=True):
        times = np.cumsum(pace) - pace[0]
        moved = np.column_stack([np.interp(times, np.arange(len(rows)), column) for column in rows.T])
        moved[:, is_fed] = level + size * (moved[:, is_fed] - centre)
        has_next = np.append(times[1:] <= len(rows) - 1, False)
        inputs.append(moved)
        targets.append(np.where(has_next[:, None], np.roll(moved[:, is_fed], -1, axis=0), np.nan))
    return task._replace(inputs=inputs, targets=targets, washout=None)  # a given one might leave no rows
