"""Merge rows of which a time has one. A new row replaces the stored one, but an empty cell erases nothing."""

from collections import Counter

import numpy as np

from yoin._base import Bools, Ints
from yoin.timeseries.observations import Rows
from yoin.timeseries.updating.matching import Entries, is_repeated, slots


def merged_readings(stored: Entries, new: Entries, counts: Counter[str]) -> Entries:
    """What takes the place of `stored`, each of whose times `new` has too."""
    new = _filled_from(stored, new, values_too=True)
    repeated, has_value = is_repeated(stored, new), stored.rows.has_value
    counts.update(repeated=int((repeated & has_value).sum()), replaced=int((~repeated & has_value).sum()))
    return new


def _filled_from(stored: Entries, new: Entries, values_too: bool) -> Entries:
    """The new rows, with each empty cell taken from the stored row of the same id and time."""
    stored_slots, new_slots = slots(stored, new)
    sources = np.full(len(stored) + len(new), -1)
    sources[stored_slots] = np.arange(len(stored))
    return Entries(new.owners, filled(new.rows, stored.rows, sources[new_slots], values_too))


def filled(new: Rows, stored: Rows, sources: Ints, values_too: bool) -> Rows:
    """The same, where `sources` has each new row's place among the stored ones, or -1."""
    places = np.flatnonzero(sources >= 0)
    if not len(places):
        return new
    earlier, cells, texts = stored.take(sources[places]), new.cells, new.cell_texts
    # A code for "no value" erases no number either, but it does settle a cell that could not be read.
    is_empty = np.isnan(cells[places]) & ((texts[places] == "") | np.isfinite(earlier.cells))
    is_empty[:, : new.values.shape[1]] &= values_too
    cells[places] = np.where(is_empty, earlier.cells, cells[places])
    texts[places] = np.where(is_empty, earlier.cell_texts, texts[places])
    return new.with_cells(cells, None if new.texts is None and earlier.texts is None else texts)


def replaced(stored: Entries, new: Entries, are_transactions: bool, counts: Counter[str]) -> Entries:
    """The same for corrections: each time's new rows take the place of its stored ones. An empty row removes them."""
    stored_slots, new_slots = slots(stored, new)
    is_empty = np.isnan(new.rows.cells).all(axis=1) & np.isin(new_slots, stored_slots)
    is_removed, new = ~np.isin(stored_slots, new_slots[~is_empty]), new.take(~is_empty)
    if are_transactions:
        has_new_plan = np.isin(stored_slots, new_slots[~is_empty][is_plan(new.rows)])
        kept = stored.take(is_plan(stored.rows) & ~is_removed & ~has_new_plan) + new
    else:
        kept = new = _filled_from(stored, new, values_too=False)
    repeated = is_repeated(stored, new)
    kinds = {"repeated": repeated, "replaced": ~repeated & ~is_removed, "removed": is_removed}
    counts.update({kind: int((which & stored.rows.has_value).sum()) for kind, which in kinds.items()})
    return kept


def is_plan(rows: Rows) -> Bools:
    """Whether each row leaves its targets empty, and so only gives the inputs for its time."""
    has_code = rows.texts is not None and (rows.texts[:, : rows.values.shape[1]] != "").any(axis=1)
    return np.asarray(~(rows.has_value | has_code))
