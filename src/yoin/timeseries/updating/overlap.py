"""Where new rows without times belong among the stored ones, judged by the values that they repeat."""

import numpy as np

from yoin._base import Floats, Ints

_CONVINCING = 14.0  # nats: chance repeats so telling a run less than once in a million times
_MAX_OVERLAPS_TRIED = 50  # a first value that occurs more often is too common to show where the rows belong
# Of Cohen's kappa, the agreement beyond chance, between the stored rows and as many new ones:
_SAME_SERIES = 0.5  # above this, the new rows are the stored ones again, with some corrections
_SUSPICIOUS, _SUSPICIOUS_ROWS = 0.2, 10  # above this, with so many equal rows, they may be


def overlap_start(stored: Floats, new: Floats) -> int | None:
    """The stored row that the first new one stands for, or None if the values, (rows, targets), leave it open.

    It is 0 for the whole series again, and `len(stored)` for rows that follow it.
    """
    if not len(stored):
        return 0
    cells = np.nan_to_num(np.vstack([stored, new]), nan=-np.inf, posinf=np.inf)
    kinds = np.unique(cells, axis=0, return_inverse=True)[1].ravel()
    before, after = kinds[: len(stored)], kinds[len(stored) :]
    if len(after) < len(before):
        return _repeated_end(before, after)
    again = after[: len(before)]
    equal_rows = int(np.sum(before == again))
    agreement = equal_rows / len(before)
    chance = np.bincount(before, minlength=len(kinds)) @ np.bincount(again, minlength=len(kinds)) / len(before) ** 2
    kappa = 1.0 if agreement == 1 else (agreement - chance) / (1 - chance)
    if kappa > _SAME_SERIES:
        return 0
    is_nearly_constant = agreement > 0.9  # chance alone makes the rows agree, so kappa cannot tell
    is_suspicious = is_nearly_constant or (kappa > _SUSPICIOUS and equal_rows >= _SUSPICIOUS_ROWS)
    return None if is_suspicious else _repeated_end(before, after)


def _repeated_end(before: Ints, after: Ints) -> int:
    """Where the new rows repeat the last stored ones, in a run that neither chance nor a season explains."""
    surprise = -np.log(np.bincount(before)[before] / len(before))
    starts = np.flatnonzero(before == after[0])
    for start in starts[starts >= len(before) - len(after)][:_MAX_OVERLAPS_TRIED]:
        run = before[start:]
        if surprise[start:].sum() > _CONVINCING and np.array_equal(run, after[: len(run)]):
            is_seasonal = run.tobytes() in before[:-1].tobytes()
            return len(before) if is_seasonal else int(start)
    return len(before)
