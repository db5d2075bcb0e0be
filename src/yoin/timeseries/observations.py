"""The rows that a user gave, parsed but otherwise untouched. A saved forecaster keeps them for ever."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from yoin._base import Bools, Floats, Ints
from yoin._base.checks import as_list
from yoin.io.cells import as_it_looks

UNREADABLE = np.inf  # stands in a cell that held no number, until a later row corrects it
NO_DETAIL = 0  # stands for the digest of a cell in a column that the row's file did not have
_ARRAYS = ("numbers", "times", "utc_offsets", "values", "inputs", "texts", "details")


@dataclass(frozen=True)
class Rows:
    numbers: Ints  # in their file, for messages
    times: Any  # microseconds on the wall clock, floats for plain numbers, or None
    utc_offsets: Ints | None
    values: Floats  # (rows, targets)
    inputs: Floats  # (rows, inputs)
    zone: str | None = None  # its name, where the offsets came from one
    texts: Any = None  # laid out as `cells`: what stood in a dash, a code or an unreadable cell, and else ""
    details: Any = None  # (rows, the table's other columns): digests of the cells, which tell transactions apart

    def __len__(self) -> int:
        return len(self.numbers)

    @cached_property
    def instants(self) -> Any:
        """The times, comparable across a change of offset."""
        return self.times if self.utc_offsets is None else self.times - self.utc_offsets

    @property
    def has_value(self) -> Bools:
        return np.asarray(~np.isnan(self.values).all(axis=1))

    @property
    def cells(self) -> Floats:
        """A copy of the values and the inputs, side by side."""
        return np.hstack([self.values, self.inputs])

    @property
    def cell_texts(self) -> Any:
        """A copy of `texts`, which are None for rows that have none."""
        shape = len(self), self.values.shape[1] + self.inputs.shape[1]
        return np.full(shape, "", dtype=object) if self.texts is None else self.texts.copy()

    def with_cells(self, cells: Floats, texts: Any) -> "Rows":
        values, inputs = map(np.ascontiguousarray, np.split(cells, [self.values.shape[1]], axis=1))
        return replace(self, values=values, inputs=inputs, texts=texts)

    def take(self, which: Ints | Bools | slice) -> "Rows":
        present = (name for name in _ARRAYS if getattr(self, name) is not None)
        return replace(self, **{name: getattr(self, name)[which] for name in present})


def concatenated(parts: list[Rows]) -> Rows:
    if any(part.texts is not None for part in parts):
        parts = [replace(part, texts=part.cell_texts) for part in parts]
    names = [name for name in _ARRAYS if getattr(parts[0], name) is not None]
    arrays: dict[str, Any] = {name: np.concatenate([getattr(part, name) for part in parts]) for name in names}
    return replace(parts[0], **arrays)


def as_written(id: Any) -> Any:
    """What two ids must share to be one: an id is 7 in a data frame and "7" in a file."""
    return tuple(map(as_written, id)) if isinstance(id, tuple) else as_it_looks(str(id))


def message_about(id: Any, message: str) -> str:
    """With the id before it, if the table has ids."""
    return message if id is None else f"{'/'.join(map(str, as_list(id)))}: {message}"


def labels_of(ids: list[Any]) -> set[str]:
    """The cells that these ids are made of."""
    return {as_written(label) for id in ids for label in (id if isinstance(id, tuple) else [id])}


class Fault(NamedTuple):
    """What is wrong with the rows that an id last received."""

    place: int  # among the ids
    target: int | None  # None if it spoils every target
    cause: str
    is_row_kept: bool = True  # then the row itself goes on failing its series, until it is corrected


class Untimed(NamedTuple):
    """Rows whose times could not be read. Each fails its series until it is corrected."""

    owners: Ints  # each one's place among the ids
    rows: Rows  # with no times
    cells: Any  # what stood for each one's time, as an array of objects
    spans: Any  # (rows, 2): the first and the last instant of the table that each came in

    def take(self, which: Ints | Bools) -> "Untimed":
        return Untimed(self.owners[which], self.rows.take(which), self.cells[which], self.spans[which])


@dataclass(frozen=True)
class Observations:
    """The rows of `ids[i]` are those from `offsets[i]` to `offsets[i + 1]`.

    Without an id column the id is None, and with several it is a tuple of their cells.
    """

    ids: list[Any]
    offsets: Ints
    rows: Rows
    faults: list[Fault]
    absent_are_gaps: bool = False  # even in counts that are never zero
    untimed: Untimed | None = None
    detail_names: tuple[str, ...] = ()  # of the columns of `rows.details`, folded
    tables: tuple[int, ...] = ()  # the digest of each table that was merged; none while the rows are one table
    unlisted_until: float | None = None  # the last instant of rows from a format that kept no `tables`
    percentages: tuple[int, ...] = ()  # the places of the targets that are written with %
    has_local_times: bool = False  # whether the offsets were inferred from a zone, and not stated; never saved

    @property
    def owners(self) -> Ints:
        """Each row's place among the ids."""
        return np.repeat(np.arange(len(self.ids)), np.diff(self.offsets))

    def of(self, place: int) -> Rows:
        return self.rows.take(slice(self.offsets[place], self.offsets[place + 1]))
