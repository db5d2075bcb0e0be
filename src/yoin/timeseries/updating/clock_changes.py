"""Place local times in the hour that comes twice, where its two passes arrive in different tables."""

from dataclasses import replace

import numpy as np

from yoin._base import Ints
from yoin.timeseries.observations import Rows
from yoin.timeseries.times.zones import both_instants, wall_clock
from yoin.timeseries.updating.matching import Entries, is_repeated


def in_second_pass(stored: Entries, new: Entries, are_transactions: bool) -> Entries:
    """A table that begins within that hour was read as its first pass. It is the second if the first is complete.

    A reading that is only sent again is taken for the second pass too, since the two hours may well be equal, and the
    real one then replaces it. Transactions would be counted twice, so those that repeat stored ones stay.
    """
    if new.rows.zone is None:
        return new
    first_pass, second_pass = both_instants(new.rows.times, new.rows.zone)
    comes_twice, instants = first_pass != second_pass, new.rows.instants.copy()
    for owner in np.unique(new.owners[comes_twice]).tolist():
        is_own = new.owners == owner
        twice = np.flatnonzero(is_own & comes_twice)
        shows_its_order = instants[is_own].min() < instants[twice].min() or (instants != first_pass)[twice].any()
        if shows_its_order:
            continue
        own = stored.take((stored.owners == owner) & stored.rows.has_value)
        if not _reaches_second_pass(own.rows, first_pass[twice], second_pass[twice]):
            continue
        has_second_pass = own.rows.instants.max() >= second_pass[twice].min()
        if (are_transactions or has_second_pass) and is_repeated(own, new.take(twice)).sum() == len(twice):
            continue
        instants[twice] = second_pass[twice]
    return Entries(new.owners, replace(new.rows, utc_offsets=new.rows.times - instants))


def _reaches_second_pass(stored: Rows, first_pass: Ints, second_pass: Ints) -> bool:
    """Whether the clocks have gone back by the time that is due after the stored ones."""
    latest = np.unique(stored.instants)[-2:]
    if len(latest) < 2 or latest[1] < first_pass.min():
        return False
    due = np.minimum(2 * latest[1:] - latest[0], second_pass.min())
    offsets = wall_clock(np.append(due, second_pass.min()), str(stored.zone)) - np.append(due, second_pass.min())
    return bool(offsets[0] == offsets[1])
