"""Pair new rows with the stored ones that they repeat, or that they correct."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from yoin._base import Bools, Floats, Ints
from yoin.io.cells import digests
from yoin.timeseries.observations import NO_DETAIL, Rows, Untimed, concatenated

_ANY = np.iinfo(np.int64).min  # a key that equals every other. Its bits are those of -0.0, which `_bits` never gives
_NO_PARTNER = -1


@dataclass(frozen=True)
class Entries:
    """Rows of any ids, in any order."""

    owners: Ints  # each one's place among the ids
    rows: Rows

    def __len__(self) -> int:
        return len(self.owners)

    def __add__(self, other: "Entries") -> "Entries":
        return Entries(np.append(self.owners, other.owners), concatenated([self.rows, other.rows]))

    def take(self, which: Ints | Bools) -> "Entries":
        return Entries(self.owners[which], self.rows.take(which))


def slots(*parts: Entries) -> list[Ints]:
    """For the rows of each part, a number that is the same for those of one id and time."""
    owners = np.concatenate([part.owners for part in parts])
    instants = np.concatenate([part.rows.instants for part in parts])
    return np.split(_row_codes([instants, owners]), np.cumsum([len(part) for part in parts[:-1]]))


def shares_a_time(stored: Entries, new: Entries) -> Bools:
    """For each stored row, whether a new one has its id and time."""
    shares = np.isin(stored.rows.instants, new.rows.instants)
    stored_slots, new_slots = slots(stored.take(shares), new)
    shares[shares] = np.isin(stored_slots, new_slots)
    return shares


def is_repeated(stored: Entries, new: Entries) -> Bools:
    """For each stored row, whether a new one of its own is the same in every column that both have."""
    return _partners(_keys(stored), _keys(new)) != _NO_PARTNER


def table_digest(table: Entries) -> int:
    """The same for the same rows in any order. Their other columns do not count, since a later export may add one."""
    cells = np.where(np.isinf(table.rows.cells), np.nan, table.rows.cells)  # an unreadable cell may be named later
    keys = np.column_stack([table.owners, _bits(table.rows.instants), _bits(cells)])
    return int(pd.util.hash_pandas_object(pd.DataFrame(keys), index=False).to_numpy().sum())


class Matches:
    """How a new table's rows relate to the stored ones.

    A bad row, with an unreadable number or time, has a `candidate`: a new row that agrees with it in all else. Since
    an ordinary new row may do so by chance, a candidate needs further evidence to be taken for its correction.
    """

    def __init__(self, stored: Entries, meeting: Entries, untimed: Untimed | None, new: Entries) -> None:
        """`meeting` are those of the `stored` rows that share an id and a time with a new one."""
        self.stored, self.meeting, self.untimed, self.new = stored, meeting, untimed, new
        self._new_keys, self._is_free = _keys(new), np.ones(len(new), dtype=np.bool_)
        keys = _keys(meeting)
        self.is_repeated = self._paired(keys) != _NO_PARTNER
        self.is_repeat = ~self._is_free

        is_bad = ~self.is_repeated & np.isinf(meeting.rows.cells).any(axis=1)
        self.candidates = np.full(len(meeting), _NO_PARTNER)
        self.candidates[is_bad] = self._paired(_keys(meeting.take(is_bad), any_if_unreadable=True))
        self.untimed_candidates = np.zeros(0, np.int64) if untimed is None else self._paired(self._untimed_keys)

    @property
    def has_only_old_rows(self) -> bool:
        """Whether every new row repeats a stored one, or is the candidate of a bad one."""
        return not self._is_free.any()

    @property
    def is_corrected_copy(self) -> bool:
        """Whether the table is an earlier one, with nothing changed but its bad cells."""
        return bool(self.has_only_old_rows and self.is_repeat.any() and not self.is_repeat.all())

    def is_identified(self, rows: Rows) -> Bools:
        """Whether these share with the new rows a column, such as an order number, that tells most rows apart."""
        found = np.zeros(len(rows), dtype=np.bool_)
        if rows.details is None or not len(rows) or not len(self.new):
            return found
        for column in np.flatnonzero(self.new.rows.details[0] != NO_DETAIL).tolist():
            details = self.stored.rows.details[:, column]
            is_known = details != NO_DETAIL
            kinds = _row_codes([self.stored.owners[is_known], details[is_known]]).max(initial=-1) + 1
            found |= (2 * kinds > is_known.sum()) & (rows.details[:, column] != NO_DETAIL)
        return found

    def corrected_untimed(self, are_corrections: bool = False, are_additions: bool = False) -> Bools:
        """For each of the untimed rows, whether a new one corrects it."""
        assert self.untimed is not None
        has_candidate = self.untimed_candidates != _NO_PARTNER
        is_plain = self.is_corrected_copy or (are_corrections and self.has_only_old_rows)
        corrected = has_candidate & (is_plain | self.is_identified(self.untimed.rows))
        if are_additions:
            return np.asarray(corrected)
        # The rest need a row among the times of their own table. It may be one that was stored already.
        for first, last in np.unique(self.untimed.spans[~corrected], axis=0):
            waiting = np.flatnonzero(~corrected & (self.untimed.spans == (first, last)).all(axis=1))
            is_within = (first <= self.new.rows.instants) & (self.new.rows.instants <= last)
            corrected[waiting] = _partners(self._untimed_keys[waiting], self._new_keys[is_within]) != _NO_PARTNER
        return np.asarray(corrected)

    @cached_property
    def _untimed_keys(self) -> Ints:
        assert self.untimed is not None
        return _keys(Entries(self.untimed.owners, self.untimed.rows), any_if_unreadable=True)

    def _paired(self, keys: Ints) -> Ints:
        """Each one's partner among the new rows that have none yet."""
        free = np.flatnonzero(self._is_free)
        partners = np.append(free, _NO_PARTNER)[_partners(keys, self._new_keys[free])]
        self._is_free[partners[partners != _NO_PARTNER]] = False
        return partners


def came_again(stored: Untimed, new: Untimed) -> Bools:
    """For each stored row whose time could not be read, whether a new one is the same, slip included."""

    def keys(untimed: Untimed) -> Ints:
        return _keys(Entries(untimed.owners, replace(untimed.rows, times=digests(pd.Series(untimed.cells)))))

    return _partners(keys(stored), keys(new)) != _NO_PARTNER


def _keys(entries: Entries, any_if_unreadable: bool = False) -> Ints:
    """(rows, columns): the id, the time, the cells and the details, with _ANY for what a row does not tell."""
    rows = entries.rows
    times = np.full(len(rows), _ANY) if rows.times is None else _bits(rows.instants)
    cells = np.where(np.isinf(rows.cells) & any_if_unreadable, _ANY, _bits(rows.cells))
    details = [] if rows.details is None else [np.where(rows.details == NO_DETAIL, _ANY, rows.details.astype(np.int64))]
    return np.column_stack([entries.owners, times, cells, *details])


def _bits(numbers: Floats | Ints) -> Any:
    """Whole numbers that are equal where these are, with one for every NaN."""
    if numbers.dtype.kind != "f":
        return numbers.astype(np.int64)
    return np.where(np.isnan(numbers), -np.inf, numbers + 0.0).view(np.int64)


def _partners(stored: Ints, new: Ints) -> Ints:
    """Match rows of keys one for one: for each stored row, the place of an equal new one, or _NO_PARTNER.

    Of three stored rows that are alike, against two new ones, the third has no partner. The new rows come from one
    table, so they all tell the same columns. The stored rows that tell the most choose first.
    """
    partners, is_free = np.full(len(stored), _NO_PARTNER), np.ones(len(new), dtype=np.bool_)
    if not len(stored) or not len(new):
        return partners
    is_told = (stored != _ANY) & (new[0] != _ANY)
    kinds = _row_codes([*is_told.T, -is_told.sum(axis=1)])
    for kind in range(kinds.max() + 1):
        own, free = np.flatnonzero(kinds == kind), np.flatnonzero(is_free)
        codes = _row_codes(list(np.vstack([stored[own], new[free]])[:, is_told[own[0]]].T))
        own_codes, free_codes = codes[: len(own)], codes[len(own) :]
        # The nth stored row of a code takes the nth new row of that code.
        order = np.argsort(free_codes, kind="stable")
        first, end = (np.searchsorted(free_codes[order], own_codes, side) for side in ("left", "right"))
        chosen = first + pd.Series(own_codes).groupby(own_codes).cumcount().to_numpy()
        found = free[order[chosen[chosen < end]]]
        partners[own[chosen < end]], is_free[found] = found, False
    return partners


def _row_codes(columns: list[Any]) -> Ints:
    """A number for each row, the same for rows that are equal in every column. They rise with the last column."""
    order = np.lexsort(columns)
    differs = np.logical_or.reduce([column[order[1:]] != column[order[:-1]] for column in columns])
    codes = np.zeros(len(order), dtype=np.int64)
    codes[order[1:]] = differs.cumsum()
    return codes
