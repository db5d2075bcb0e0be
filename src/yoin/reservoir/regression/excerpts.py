"""A bounded sample of the training rows, in whole stretches, from which the start-up readouts are fitted.

Each sequence is cut into stretches, which are numbered as they arrive. A stretch's number fixes its rank, and the
best ranks are kept. So the sample is spread over all the data, and is the same however the data came in pieces.
"""

from typing import NamedTuple

import numpy as np

from yoin._base import Floats, Ints
from yoin._base.ragged import ranges
from yoin._base.sequences import split_like

_STRETCH = 512  # rows: just over the longest washout
_ENOUGH_STARTS = 32  # sequences, for a start-up readout to learn from their own starts alone
# Rows that are kept: as many as fit in 4 MB, within these limits.
_MIN_ROWS, _MAX_ROWS, _MAX_VALUES = 2 * _STRETCH, 8 * _STRETCH, 2**19
_GOLDEN = (5**0.5 - 1) / 2


class Excerpts(NamedTuple):
    inputs: Floats  # scaled
    targets: Floats
    stretches: Ints  # for each row, the number of its stretch
    ages: Ints  # and its place in its sequence
    last_stretch: int = -1
    next_age: int = 0
    cutoff: float = 1.0  # ranks below this are kept

    @classmethod
    def empty(cls, features: int, outputs: int) -> "Excerpts":
        return cls(np.zeros((0, features)), np.zeros((0, outputs)), np.zeros(0, np.int64), np.zeros(0, np.int64))

    def extended(self, inputs: list[Floats], targets: list[Floats], continues: bool) -> "Excerpts":
        lengths = np.array([len(sequence) for sequence in inputs])
        ages = np.concatenate([self.ages, ranges(np.full(len(inputs), self.next_age if continues else 0), lengths)])
        numbers = self.last_stretch + np.cumsum(ages[len(self.ages) :] % _STRETCH == 0)
        stretches = np.concatenate([self.stretches, numbers])

        ranks, cutoff = _spread(stretches), self.cutoff
        most = min(_MAX_ROWS, max(_MIN_ROWS, _MAX_VALUES // (self.inputs.shape[1] + self.targets.shape[1])))
        if len(ranks) > most:
            cutoff = min(cutoff, float(np.partition(ranks, most)[most]))
        kept = ranks < cutoff
        masks = split_like(kept, [self.inputs, *inputs])

        def sample(sequences: list[Floats]) -> Floats:
            return np.concatenate([rows.compress(mask, axis=0) for rows, mask in zip(sequences, masks, strict=True)])

        rows = sample([self.inputs, *inputs]), sample([self.targets, *targets]), stretches[kept], ages[kept]
        return Excerpts(*rows, int(stretches[-1]), int(ages[-1]) + 1, cutoff)

    def breaks(self) -> Ints:
        """The rows that do not follow on from the one before."""
        return np.flatnonzero((np.diff(self.ages) != 1) | (np.diff(self.stretches) > 1)) + 1

    def restarts(self) -> tuple[Ints, Ints]:
        """Places to start from, and the rows that follow there without a break.

        The sequences' own starts come first. If there are enough, there are no others: a sequence may begin in a way
        of its own, such as from rest. However many are taken, they are spread evenly.
        """
        places, breaks = np.arange(len(self.ages)), self.breaks()
        ends = np.append(breaks, len(places))[np.searchsorted(breaks, places, side="right")]
        order = np.lexsort([_spread(places), self.ages > 0])
        if (own := np.count_nonzero(self.ages == 0)) >= _ENOUGH_STARTS:
            order = order[:own]
        return order, (ends - places)[order]


def _spread(numbers: Ints) -> Floats:
    """The fractional parts of the golden ratio's multiples, which fill 0 to 1 evenly however many are taken."""
    multiples = numbers * _GOLDEN
    return multiples - np.floor(multiples)
