"""The rows of many series in one set of arrays, so that each step of making them regular treats all at once."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from yoin._base import Bools, Ints
from yoin.timeseries.observations import Rows


def run_starts(*keys: Any) -> Ints:
    """Where each run of equal keys starts."""
    differs = np.logical_or.reduce([key[1:] != key[:-1] for key in keys])
    return np.flatnonzero(np.append(True, differs)[: len(keys[0])])


def groups_of(keys: Ints) -> list[Ints]:
    """For each distinct key, in ascending order, the places that have it."""
    order = np.argsort(keys, kind="stable")
    return np.split(order, run_starts(keys[order]))[1:]


@dataclass(frozen=True)
class SeriesRows:
    series: Ints  # each row's, in ascending order
    rows: Rows  # with one column of values

    def __len__(self) -> int:
        return len(self.series)

    def take(self, which: Ints | Bools | slice) -> "SeriesRows":
        return SeriesRows(self.series[which], self.rows.take(which))

    @cached_property
    def firsts(self) -> Ints:
        """The place of each series' first row. This, `lasts` and `lengths` leave out the series with no rows."""
        return run_starts(self.series)

    @property
    def lengths(self) -> Ints:
        return np.diff(self.firsts, append=len(self))

    @property
    def lasts(self) -> Ints:
        return self.firsts + self.lengths - 1

    def gaps(self, numbers: Any) -> Any:
        """From each row's number to the next one's, and 0 after a series' last."""
        gaps = np.diff(numbers, append=numbers[-1:])
        gaps[self.lasts] = 0
        return gaps


class Log:
    """What was done to each series, and why some cannot be used. The first cause stands."""

    def __init__(self, count: int) -> None:
        self.notes: defaultdict[int, list[str]] = defaultdict(list)
        self.failures: dict[int, str] = {}
        self.has_failed = np.zeros(count, dtype=np.bool_)

    def fail(self, series: Ints, bad: Bools, cause: Callable[[int], str]) -> None:
        """`series` and `bad` go by place, and `cause` is asked about each series' first bad one."""
        places = np.flatnonzero(bad)
        for place in places[run_starts(series[places])].tolist():
            self.fail_one(series[place], cause(place))

    def fail_one(self, series: int, cause: str) -> None:
        self.failures.setdefault(int(series), cause)
        self.has_failed[series] = True

    def note(self, series: Ints, text: str, counts: Any = None) -> None:
        """For each series whose `counts` add up to more than 0, the text with that sum put in."""
        sums = np.bincount(series, counts).astype(np.int64)
        for place in np.flatnonzero(sums > 0).tolist():
            self.notes[place].append(text.format(sums[place]))

    def sound(self, batch: SeriesRows) -> SeriesRows:
        """Without the rows of the series that have failed."""
        return batch.take(~self.has_failed[batch.series]) if self.failures else batch
