"""Where new rows without times belong among the stored ones, judged by the values that they repeat."""

import numpy as np

from yoin._base import Floats, Ints

_CONVINCING = 14.0  # nats: chance repeats so telling a run less than once in a million times
_DOUBTFUL = 7.0  # and this, once in a thousand times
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
    before, after = _kinds(stored, new)
    if len(after) < len(before):
        return _repeated_end(before, after)
    again = after[: len(before)]
    equal_rows = int(np.sum(before == again))
    agreement = equal_rows / len(before)
    chance = np.bincount(before, minlength=again.max() + 1)[again].sum() / len(before) ** 2
    kappa = 1.0 if agreement == 1 else (agreement - chance) / (1 - chance)
    if kappa > _SAME_SERIES:
        return 0
    is_nearly_constant = agreement > 0.9  # chance alone makes the rows agree, so kappa cannot tell
    is_suspicious = is_nearly_constant or (kappa > _SUSPICIOUS and equal_rows >= _SUSPICIOUS_ROWS)
    return None if is_suspicious else _repeated_end(before, after)


def is_sent_again(pairs: list[tuple[Floats, Floats]]) -> bool | None:
    """Whether a table only repeats the end of each series, judged by all its (stored, new) values. None if in doubt.

    By chance, a value is one that has come before as often as such values have been (Good, 1953), and then each of
    those as often as it has come.
    """
    nats = 0.0
    for stored, new in pairs:
        before, after = _kinds(stored, new)
        if not 0 < len(after) < len(before) or not np.array_equal(before[-len(after) :], after):
            return False
        counts = np.bincount(before)[before]
        repeats = (np.sum(counts > 1) + 1) / (len(before) + 1)
        if after.tobytes() not in before[:-1].tobytes():  # else it may be a cycle, or a value that sticks
            nats -= np.log(repeats * counts[-len(after) :] / len(before)).sum()
    return None if _DOUBTFUL < nats <= _CONVINCING else bool(nats > _CONVINCING)


def _kinds(stored: Floats, new: Floats) -> tuple[Ints, Ints]:
    """A number for each row, which equal rows share."""
    cells = np.nan_to_num(np.vstack([stored, new]), nan=-np.inf, posinf=np.inf)
    kinds = np.unique(cells, axis=0, return_inverse=True)[1].ravel()
    return kinds[: len(stored)], kinds[len(stored) :]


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
