"""Check a regressor's targets, in which NaN marks a row that has none."""

from typing import Any

import numpy as np

from yoin._base import Floats
from yoin._base.checks import finite
from yoin._base.names import in_column_order
from yoin._base.sequences import as_floats
from yoin.errors import InputError


def target_sequences(y: Any, inputs: list[Floats], several: bool, names: list[str] | None) -> list[Floats]:
    """One (time, outputs) for each of X's sequences."""
    if several and (len(y) != len(inputs) or np.ndim(y[0]) == 0):
        raise InputError(
            f"X is a list of {len(inputs)} sequences, so y must be a list of as many. "
            "If X's members are the rows of one sequence, pass numpy.array(X)."
        )
    targets: list[Floats] = []
    for index, (rows, given) in enumerate(zip(inputs, y if several else [y], strict=True)):
        name, where = (f"y[{index}]", f" in sequence {index}") if several else ("y", "")
        target = in_column_order(name, given, names)
        if not (type(target) is np.ndarray and target.dtype == np.float64 and target.size and target.ndim in (1, 2)):
            target = as_floats(name, target)
        target = target.reshape(len(target), -1)
        if np.isinf(target).any():
            finite(name, np.where(np.isnan(target), 0.0, target), names)
        if len(rows) != len(target):
            raise InputError(f"X has {len(rows)} rows but y has {len(target)}{where}: give one for each.")
        if targets and target.shape[1] != targets[0].shape[1]:
            raise InputError(
                f"{name} has {target.shape[1]} columns, but y[0] has {targets[0].shape[1]}: make them agree."
            )
        targets.append(target)
    return targets
