"""Tell whether y is X's next row, as in `fit(x[:-1], x[1:])`, so that the model can run in closed loop."""

import numpy as np

from yoin._base import Floats, Ints

_SAMPLE = 2000  # rows, which are plenty to tell a copy
# Mean differences, in standard deviations of the target: that of rounding, and under half that of unrelated columns.
_SAME, _NOISY_COPY = 1e-6, 0.5


def find_sources(inputs: Floats, targets: Floats) -> Ints:
    """For each input column, the target column that is its next value. Unless each has one, all are -1."""
    features, outputs = inputs.shape[1], targets.shape[1]
    in_order, none = np.arange(features), np.full(features, -1)
    rows = np.flatnonzero(~np.isnan(targets[:-1]).any(axis=1))[:_SAMPLE]
    later, targets = inputs[rows + 1], targets[rows]
    if not len(later):
        return in_order if features == outputs else none
    size = np.maximum(np.abs(targets).max(axis=0), np.finfo(float).tiny)
    scale = np.maximum((targets / size).std(axis=0), _SAME) * size

    sources = none.copy()
    for output in range(outputs):
        distance = np.abs(later - targets[:, [output]]).mean(axis=0)
        matches = np.flatnonzero((distance <= _SAME * scale[output]) & (sources < 0))
        sources[matches[:1]] = output
    only_constants_match = not np.ptp(later, axis=0).any() and np.ptp(targets, axis=0).any()
    if (sources >= 0).all() and not only_constants_match:
        return sources
    is_noisy_copy = features == outputs and (np.abs(later - targets).mean(axis=0) <= _NOISY_COPY * scale).all()
    return in_order if is_noisy_copy else none


def is_one_step_ahead(inputs: Floats, targets: Floats) -> bool:
    """Whether the targets are nearer to the inputs' next rows than to the present ones or those after the next.

    On a smooth series, `find_sources` also accepts a filter's targets, and those of a few steps ahead.
    """
    rows = np.flatnonzero(~np.isnan(targets[:-2]).any(axis=1))[:_SAMPLE]
    present, following, later = (np.abs(inputs[rows + ahead] - targets[rows]).sum() for ahead in range(3))
    return bool(following < min(present, later))
