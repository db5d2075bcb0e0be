"""Choose the backtest's rolling origins."""

import numpy as np

from yoin._base import Bools, Ints
from yoin.forecasting.preprocessing.batch import Batch
from yoin.forecasting.preprocessing.windows import Windows

WARM_UP = 3  # origins that only start the weights, and are not scored
_MIN_SCORED = 4  # fewer origins would give scores that mean nothing
_MIN_ROWS = 8  # observed before the first origin
_MAX_SPAN = 40_000  # rows; a longer series' origins lie no further apart


def origin_count(horizon: int) -> int:
    """A short horizon gives few errors at each origin, and costs little, so it gets more origins."""
    return 24 if horizon <= 3 else 12


def cutoffs_of(batch: Batch, unlaunched: Ints) -> Ints:
    """The series of a group need the same origins, so a gap in one counts as a gap in all.

    None lies in the first `unlaunched` rows of a series.
    """
    _, firsts, groups = np.unique(batch.groups, return_index=True, return_inverse=True)
    leader_rows = batch.layout.select(firsts[groups])[1]
    is_observed = np.bincount(leader_rows, np.isnan(batch.values))[leader_rows] == 0
    is_observed &= batch.layout.positions >= batch.layout.each(unlaunched)
    return _rolling_cutoffs(batch.layout, batch.layout.lengths - unlaunched, is_observed, batch.horizon)


def _rolling_cutoffs(layout: Windows, lengths: Ints, observed: Bools, horizon: int) -> Ints:
    """(series, origins): the rows that each origin has seen, rising, after zeros where a series has too few.

    They lie in the later half of a series, each just after an observed row and with another within its horizon.
    """
    count, rows = origin_count(horizon), np.minimum(lengths, _MAX_SPAN)
    spacing = np.maximum(np.minimum(np.maximum((horizon + 1) // 2, rows // 200), rows // (2 * count)), 1)
    # With no small factor, the origins fall on different days of the week and hours of the day.
    while (is_round := (spacing > 5) & (np.gcd(spacing, 2 * 3 * 5 * 7) > 1)).any():
        spacing -= is_round

    seen = np.flatnonzero(observed)
    usable = np.append(-1, seen[:-1][np.diff(seen) <= horizon]) + 1
    earliest = (
        np.append(seen, len(observed))[
            np.minimum(np.searchsorted(seen, layout.offsets[:-1]) + _MIN_ROWS - 1, len(seen))
        ]
        + 1
    )
    cutoffs, latest = np.zeros((len(layout), count), dtype=np.int64), layout.offsets[1:]
    for place in reversed(range(count)):
        latest = usable[np.maximum(np.searchsorted(usable, latest - spacing, side="right") - 1, 0)]
        cutoffs[:, place] = np.where(latest >= earliest, latest - layout.offsets[:-1], 0)
    return cutoffs * (cutoffs[:, [-WARM_UP - _MIN_SCORED]] > 0)
