"""The rows that many origins have seen, end to end in one array, and arithmetic on each one's part."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from yoin._base import Bools, Floats, Ints
from yoin._base.ragged import offsets_of, ranges
from yoin._simd.compiler import kernel


@dataclass(frozen=True)
class Windows:
    """The layout of a flat array, whose part for window i is from `offsets[i]` to `offsets[i + 1]`. None is empty."""

    lengths: Ints
    first_steps: Floats | None = None  # each first row's time, in steps since 1970, if it keeps a regular clock

    def __len__(self) -> int:
        return len(self.lengths)

    @cached_property
    def offsets(self) -> Ints:
        return offsets_of(self.lengths)

    @cached_property
    def positions(self) -> Ints:
        """Each row's place in its window."""
        return ranges(np.zeros_like(self.lengths), self.lengths)

    def part(self, flat: Any, window: int) -> Any:
        return flat[self.offsets[window] : self.offsets[window + 1]]

    def select(self, windows: Ints) -> tuple["Windows", Ints]:
        """The layout of those windows alone, and their rows in this one."""
        first_steps = None if self.first_steps is None else self.first_steps[windows]
        return Windows(self.lengths[windows], first_steps), ranges(self.offsets[windows], self.lengths[windows])

    def phases(self, period: float) -> Floats:
        """How many rows into such a cycle each window begins, so that a year of 52.18 weeks goes by the date.

        A whole period repeats exactly wherever it is taken to begin.
        """
        return (
            np.zeros(len(self))
            if self.first_steps is None or period % 1 == 0
            else np.nan_to_num(self.first_steps) % period
        )

    def each(self, per_window: Any) -> Any:
        """A window's value at each of its rows."""
        return np.repeat(per_window, self.lengths, axis=0)

    def sum(self, flat: Any) -> Floats:
        return np.add.reduceat(flat, self.offsets[:-1], axis=0, dtype=np.float64)

    def mean(self, flat: Any) -> Floats:
        return (self.sum(flat).T / self.lengths).T

    def std(self, flat: Floats) -> Floats:
        return np.sqrt(self.mean((flat - self.each(self.mean(flat))) ** 2))

    def min(self, flat: Floats) -> Floats:
        return np.fmin.reduceat(flat, self.offsets[:-1], axis=0)

    def max(self, flat: Any) -> Floats:
        return np.fmax.reduceat(flat, self.offsets[:-1], axis=0)

    def changes(self, flat: Floats) -> Floats:
        """From the row before, and zero at a window's first."""
        changes = np.diff(flat, axis=0, prepend=flat[:1])
        changes[self.offsets[:-1]] = 0.0
        return changes

    def at(self, flat: Any, back: Ints) -> Any:
        """The rows so far from each window's end, where 1 is the last. Its first stands for any before."""
        column = (slice(None),) + (None,) * (back.ndim - 1)
        return flat[self.offsets[1:][column] - np.minimum(back, self.lengths[column])]

    def last(self, flat: Any, count: int) -> tuple[Any, Bools]:
        """(windows, count): each window's last rows in order, and which of them exist."""
        back = np.arange(count, 0, -1)[None]
        return self.at(flat, back), back <= self.lengths[:, None]

    def order_statistic(self, flat: Floats, ranks: Ints) -> Floats:
        """The value that has `ranks[i]` others below it in window i."""
        found = np.empty(len(self))
        _select(flat.copy(), self.offsets, ranks, found)
        return found


@kernel
def _select(values: Floats, offsets: Ints, ranks: Ints, found: Floats) -> None:
    """Hoare's quickselect, which reorders the values."""
    for window in range(len(found)):
        low, high, wanted = offsets[window], offsets[window + 1] - 1, offsets[window] + ranks[window]
        while low < high:
            pivot, left, right = values[(low + high) // 2], low, high
            while left <= right:
                while values[left] < pivot:
                    left += 1
                while pivot < values[right]:
                    right -= 1
                if left <= right:
                    values[left], values[right] = values[right], values[left]
                    left, right = left + 1, right - 1
            if right < wanted:
                low = left
            if wanted < left:
                high = right
        found[window] = values[wanted]
