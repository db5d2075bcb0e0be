"""Add newly arrived rows to the stored ones. No stored value goes unless a new row for its own time replaces it."""

from collections import Counter
from dataclasses import replace
from typing import Any, Literal

import numpy as np
import pandas as pd

from yoin._base import Bools, Ints
from yoin._base.checks import as_list
from yoin._base.ragged import offsets_of
from yoin.errors import InputError, setting
from yoin.timeseries.observations import Observations, Rows, as_written, concatenated
from yoin.timeseries.overlap import overlap_start
from yoin.timeseries.panel.timeline import spelled
from yoin.timeseries.times.zones import wall_clock

How = Literal["append", "replace"] | None

_NOTES = {
    "repeated": "{:,} new row(s) repeat stored ones, and count once.",
    "replaced": "Replaced {:,} earlier row(s) with the new ones for the same times.",
    "removed": "Removed {:,} earlier row(s), whose times came again with no value.",
}


def merged(old: Observations, new: Observations, are_transactions: bool, how: How) -> tuple[Observations, list[str]]:
    """All the rows, and notes on those that met. New ids follow the old ones."""
    new = replace(new, rows=_timed_like(old.rows, new.rows))
    ids, known = list(old.ids), {as_written(id): place for place, id in enumerate(old.ids)}
    ids += [id for id in new.ids if as_written(id) not in known]
    known = {as_written(id): place for place, id in enumerate(ids)}
    places = np.array([known[as_written(id)] for id in new.ids], dtype=np.int64)

    # The rows of most ids only follow the stored ones, and are joined to them all at once.
    meeting = np.flatnonzero(_may_meet(old, new, places))
    parts, owners = [], []
    counts: Counter[str] = Counter()
    for given, own_places in ((old, np.arange(len(old.ids))), (new, places)):
        owner = np.repeat(own_places, np.diff(given.offsets))
        is_apart = ~np.isin(owner, places[meeting])
        parts.append(given.rows.take(is_apart))
        owners.append(owner[is_apart])
    for source in meeting.tolist():
        try:
            parts.append(_merged_rows(old.of(places[source]), new.of(source), are_transactions, how, counts))
        except InputError as error:
            name = "/".join(map(str, as_list(new.ids[source])))
            raise InputError(f"{name}: {error}" if name else str(error)) from None
        owners.append(np.full(len(parts[-1]), places[source]))
    owner = np.concatenate(owners)
    rows = replace(concatenated(parts), zone=new.rows.zone).take(np.argsort(owner, kind="stable"))

    renewed = set(places.tolist())
    faults = [fault for fault in old.faults if fault.place not in renewed]
    faults += [fault._replace(place=int(places[fault.place])) for fault in new.faults]
    notes = [note.format(counts[kind]) for kind, note in _NOTES.items() if counts[kind]]
    offsets = offsets_of(np.bincount(owner, minlength=len(ids)))
    return replace(old, ids=ids, offsets=offsets, rows=rows, faults=faults), notes


def _may_meet(old: Observations, new: Observations, places: Ints) -> Bools:
    """For each of the new ids, whether it has stored rows that its new ones do not simply follow."""
    is_stored = (places < len(old.ids)) & (np.diff(new.offsets) > 0)
    if old.rows.times is None:
        return np.asarray(is_stored)
    latest, earliest = (
        pd.Series(given.rows.instants).groupby(np.repeat(own, np.diff(given.offsets))).agg(extreme).reindex(places)
        for given, own, extreme in ((old, np.arange(len(old.ids)), "max"), (new, places, "min"))
    )
    return np.asarray(is_stored & (earliest.to_numpy() <= latest.to_numpy()))


def _timed_like(old: Rows, new: Rows) -> Rows:
    if old.times is None:
        return replace(new, times=None, utc_offsets=None, zone=None)
    if new.times is None:
        raise InputError("The model's rows have times, but the new ones do not: give them with their times.")
    if new.times.dtype != old.times.dtype or (new.utc_offsets is None) != (old.utc_offsets is None):
        raise InputError("The new rows' times are of another kind than the model's: write them alike, zone included.")
    if old.zone is None or old.zone == new.zone:
        return new
    local = wall_clock(new.instants, old.zone)
    return replace(new, times=local, utc_offsets=local - new.instants, zone=old.zone)


def _merged_rows(old: Rows, new: Rows, are_transactions: bool, how: How, counts: Counter[str]) -> Rows:
    if old.times is None:
        return _by_position(old, new, how, counts)
    met = np.isin(old.instants, new.instants)
    if met.any():
        if how == "replace":
            kept, new = _replaced(old.take(met), new, counts)
        elif are_transactions:
            kept, new = _transactions(old.take(met), new, how, counts)
        else:
            kept, new = _readings(old.take(met), new, counts)
        old = concatenated([old.take(~met), kept])
    both = concatenated([old, new])
    return both.take(np.argsort(both.instants, kind="stable"))


def _by_position(old: Rows, new: Rows, how: How, counts: Counter[str]) -> Rows:
    """Rows with no value at the end of the stored ones only held future inputs, so new rows take their places."""
    valued = np.flatnonzero(old.has_value)
    seen = int(valued[-1]) + 1 if len(valued) else 0
    start = {"append": seen, "replace": 0}[how] if how else overlap_start(old.values[:seen], new.values)
    if start is None:
        raise InputError(
            "The new rows have no times, and partly repeat the stored ones: choose "
            f"{setting('how', 'append')} if they follow them, or {setting('how', 'replace')} if they are the whole."
        )
    stored, again = old.values[start:seen][: len(new)], new.values[: seen - start]
    same = int(((stored == again) | (np.isnan(stored) & np.isnan(again))).all(axis=1).sum())
    counts.update(repeated=same, replaced=seen - start - same)
    return concatenated([old.take(slice(start)), new, old.take(slice(max(seen, start + len(new)), None))])


def _readings(old: Rows, new: Rows, counts: Counter[str]) -> tuple[Rows, Rows]:
    """The stored rows that stay, and the new ones that join them, where a time has one value."""
    # An empty cell erases nothing.
    order = np.argsort(old.instants, kind="stable")
    earlier = old.take(order[np.searchsorted(old.instants[order], new.instants).clip(max=len(old) - 1)])
    met = (earlier.instants == new.instants)[:, None]
    inherits = met & np.isnan(new.values) & np.isfinite(earlier.values)
    inherits_input = met & ~new.has_value[:, None] & np.isnan(new.inputs) & np.isfinite(earlier.inputs)
    new = replace(
        new,
        values=np.where(inherits, earlier.values, new.values),
        inputs=np.where(inherits_input, earlier.inputs, new.inputs),
    )
    repeated = _has_duplicate(old, new)
    counts.update(repeated=int((repeated & old.has_value).sum()), replaced=int((~repeated & old.has_value).sum()))
    return old.take(slice(0)), new


def _transactions(old: Rows, new: Rows, how: How, counts: Counter[str]) -> tuple[Rows, Rows]:
    """The same, where a time may have many rows. `old` holds only times that `new` has too."""
    repeated = _has_duplicate(old, new)
    # Rows that held future inputs, or a cell that could not be read, were waiting for these.
    is_sound = old.has_value & ~np.isinf(old.values).any(axis=1) & ~np.isinf(old.inputs).any(axis=1)
    fresh = new.take(~_has_duplicate(new, old))
    stays = repeated | is_sound | ~np.isin(old.instants, fresh.instants)
    unsure = fresh.has_value & np.isin(fresh.instants, old.instants[is_sound & ~repeated])
    if how is None and unsure.any():
        place = int(unsure.argmax())
        raise InputError(
            f"Row {fresh.numbers[place]} is for {spelled(fresh.times[place])}, which already has other rows: choose "
            f"{setting('how', 'append')} to add the new rows, or {setting('how', 'replace')} if they correct those."
        )
    counts.update(repeated=int((repeated & is_sound).sum()))
    return old.take(stays), fresh.take(fresh.has_value | ~np.isin(fresh.instants, old.instants[is_sound]))


def _replaced(old: Rows, new: Rows, counts: Counter[str]) -> tuple[Rows, Rows]:
    """Each time's new rows take the place of its stored ones. An empty row only removes them."""
    repeated = _has_duplicate(old, new)
    is_empty = ~new.has_value & np.isnan(new.inputs).all(axis=1)
    new = new.take(~(is_empty & np.isin(new.instants, old.instants)))
    removed, valued = ~np.isin(old.instants, new.instants), old.has_value
    kinds = {"repeated": repeated & ~removed, "replaced": ~repeated & ~removed, "removed": removed}
    counts.update({kind: int((which & valued).sum()) for kind, which in kinds.items()})
    return old.take(slice(0)), new


def _has_duplicate(rows: Rows, others: Rows) -> Bools:
    """Match identical rows one for one: of three alike, against two among the others, the third has no duplicate."""
    both = concatenated([rows, others])
    cells = np.nan_to_num(np.hstack([both.values, both.inputs]), nan=-np.inf, posinf=np.inf)
    codes = _row_codes([*cells.T, both.instants])
    own, available = codes[: len(rows)], np.bincount(codes[len(rows) :], minlength=len(both))
    order = np.argsort(own, kind="stable")
    rank = np.empty(len(rows), dtype=np.int64)
    rank[order] = np.arange(len(rows)) - np.searchsorted(own[order], own[order])
    return rank < available[own]


def _row_codes(columns: list[Any]) -> Ints:
    """A number for each row, the same for rows that are equal in every column."""
    order = np.lexsort(columns)
    differs = np.logical_or.reduce([column[order[1:]] != column[order[:-1]] for column in columns])
    codes = np.empty(len(order), dtype=np.int64)
    codes[order] = np.append(0, differs.cumsum())
    return codes
