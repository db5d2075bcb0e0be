"""Join a new table's observations to the stored ones."""

from collections import Counter
from dataclasses import replace
from typing import Any, Literal

import numpy as np

from yoin._base import Floats, Ints
from yoin._base.ragged import offsets_of
from yoin.errors import InputError, setting
from yoin.timeseries.observations import NO_DETAIL, Observations, Rows, Untimed, as_written, concatenated, message_about
from yoin.timeseries.times.zones import wall_clock
from yoin.timeseries.updating.clock_changes import in_second_pass
from yoin.timeseries.updating.matching import Entries, Matches, came_again, shares_a_time, table_digest
from yoin.timeseries.updating.overlap import is_sent_again, overlap_start
from yoin.timeseries.updating.readings import filled, is_plan, merged_readings, replaced
from yoin.timeseries.updating.transactions import appended, merged_transactions

How = Literal["append", "replace"] | None

_NOTES = {
    "repeated": "{:,} new row(s) repeat stored ones, and count once.",
    "alike": "{:,} new row(s) are just like stored ones, and were added too.",
    "replaced": "Replaced {:,} earlier row(s) with the new ones for the same times.",
    "corrected": "Took {:,} new row(s) as the corrections of earlier ones that could not be read.",
    "removed": "Removed {:,} earlier row(s), whose times came again with no value.",
}


def merged(old: Observations, new: Observations, are_transactions: bool, how: How) -> tuple[Observations, list[str]]:
    """All the rows, and notes on those that met. New ids follow the old ones."""
    ids, places = _joined_ids(old.ids, new.ids)
    detail_names = tuple(dict.fromkeys([*old.detail_names, *new.detail_names]))
    old, new = _with_details(old, detail_names), _with_details(new, detail_names)
    stored, old = Entries(old.owners, old.rows), replace(old, ids=ids)
    arrived = Entries(places[new.owners], _timed_like(old.rows, new.rows))

    counts: Counter[str] = Counter()
    if old.rows.times is None:
        every = _by_position(old, stored, arrived, how, counts)
    else:
        if new.has_local_times:
            arrived = in_second_pass(stored, arrived, are_transactions)
        every, untimed = _by_time(old, stored, arrived, are_transactions, how, counts)
        if new.untimed is not None:
            untimed = _joined_untimed(untimed, new.untimed._replace(owners=places[new.untimed.owners]))
        tables = (*(old.tables or [table_digest(stored)]), table_digest(arrived))
        old = replace(old, untimed=untimed, tables=tuple(dict.fromkeys(tables)))

    renewed = set(places.tolist())
    faults = [fault for fault in old.faults if not fault.is_row_kept and fault.place not in renewed]
    faults += [fault._replace(place=int(places[fault.place])) for fault in new.faults]
    notes = [note.format(counts[kind]) for kind, note in _NOTES.items() if counts[kind]]
    offsets = offsets_of(np.bincount(every.owners, minlength=len(ids)))
    rows = replace(every.rows, zone=arrived.rows.zone).take(_order(every))
    percentages = tuple(sorted({*old.percentages, *new.percentages}))
    return replace(old, offsets=offsets, rows=rows, faults=faults, percentages=percentages), notes


def _joined_ids(old: list[Any], new: list[Any]) -> tuple[list[Any], Ints]:
    """All the ids, and the place among them of each new one."""
    known = {as_written(id): place for place, id in enumerate(old)}
    ids = old + [id for id in new if as_written(id) not in known]
    known = {as_written(id): place for place, id in enumerate(ids)}
    return ids, np.array([known[as_written(id)] for id in new], dtype=np.int64)


def _with_details(given: Observations, names: tuple[str, ...]) -> Observations:
    """With a column of details for each of these names, which include its own."""

    def widened(rows: Rows) -> Rows:
        details = np.full((len(rows), len(names)), NO_DETAIL, dtype=np.int32)
        if rows.details is not None:
            details[:, [names.index(name) for name in given.detail_names]] = rows.details
        return replace(rows, details=details)

    if names == given.detail_names:
        return given
    untimed = None if given.untimed is None else given.untimed._replace(rows=widened(given.untimed.rows))
    return replace(given, rows=widened(given.rows), untimed=untimed, detail_names=names)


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


def _order(entries: Entries) -> Ints:
    """By id, and then by time. Most new rows follow the stored ones, and need only the first sort."""
    order = np.argsort(entries.owners, kind="stable")
    if entries.rows.times is None:
        return order
    goes_back = (np.diff(entries.rows.instants[order]) < 0) & (np.diff(entries.owners[order]) == 0)
    return np.lexsort((entries.rows.instants, entries.owners)) if goes_back.any() else order


def _by_time(
    old: Observations, stored: Entries, new: Entries, are_transactions: bool, how: How, counts: Counter[str]
) -> tuple[Entries, Untimed | None]:
    """All the rows that have times, and those of the old untimed ones that are still not corrected."""
    meets = shares_a_time(stored, new)
    meeting, untimed = stored.take(meets), old.untimed
    if untimed is not None:
        found = Matches(stored, meeting, untimed, new)
        is_corrected = found.corrected_untimed(how == "replace", are_additions=are_transactions and how == "append")
        counts.update(corrected=int(is_corrected.sum()))
        untimed = None if is_corrected.all() else untimed.take(~is_corrected)

    if how == "replace":
        kept = replaced(meeting, new, are_transactions, counts)
    elif are_transactions:
        kept = _with_transactions(old, stored, meeting, new, how, counts)
    else:
        kept = merged_readings(meeting, new, counts)
    return stored.take(~meets) + kept, untimed


def _with_transactions(
    old: Observations, stored: Entries, meeting: Entries, new: Entries, how: How, counts: Counter[str]
) -> Entries:
    """A time's plan is a reading, which stays beside its transactions."""
    old_plans, new_plans = meeting.take(is_plan(meeting.rows)), new.take(is_plan(new.rows))
    is_replanned = shares_a_time(old_plans, new_plans)
    plans = old_plans.take(~is_replanned) + merged_readings(old_plans.take(is_replanned), new_plans, counts)

    found = Matches(stored, meeting.take(~is_plan(meeting.rows)), old.untimed, new.take(~is_plan(new.rows)))
    if how is None:
        return plans + merged_transactions(found, old, counts)
    is_unlisted = old.unlisted_until is not None and bool((found.new.rows.instants <= old.unlisted_until).all())
    came_before = is_unlisted or table_digest(new) in (old.tables or [table_digest(stored)])
    return plans + appended(found, came_before, counts)


def _joined_untimed(old: Untimed | None, new: Untimed) -> Untimed:
    if old is None:
        return new
    old = old.take(~came_again(old, new))
    return Untimed(
        np.append(old.owners, new.owners),
        concatenated([old.rows, new.rows]),
        np.append(old.cells, new.cells),
        np.vstack([old.spans, new.spans]),
    )


def _by_position(old: Observations, stored: Entries, new: Entries, how: How, counts: Counter[str]) -> Entries:
    """For rows that have no times, id by id."""
    meeting = np.intersect1d(stored.owners, new.owners)
    parts = [part.take(~np.isin(part.owners, meeting)) for part in (stored, new)]
    order = np.argsort(new.owners, kind="stable")
    starts, ends = (np.searchsorted(new.owners[order], meeting, side) for side in ("left", "right"))
    pairs = [
        (old.of(owner), new.rows.take(order[start:end]))
        for owner, start, end in zip(meeting.tolist(), starts, ends, strict=True)
    ]
    is_again = not how and is_sent_again([(_valued(own), _valued(later)) for own, later in pairs])
    if is_again is None:
        raise InputError(
            "The new rows have no times, and are just like the last stored ones. If they were sent before, leave them "
            f"out; if they follow those, give {setting('how', 'append')}."
        )
    for owner, (own, later) in zip(meeting.tolist(), pairs, strict=True):
        rows = _continued(own, later, old.ids[owner], how, is_again, counts)
        parts.append(Entries(np.full(len(rows), owner), rows))
    return Entries(np.concatenate([part.owners for part in parts]), concatenated([part.rows for part in parts]))


def _valued(rows: Rows) -> Floats:
    """Up to the last value. Any later rows only hold future inputs."""
    return rows.values[: np.flatnonzero(rows.has_value).max(initial=-1) + 1]


def _continued(old: Rows, new: Rows, id: Any, how: How, is_again: bool, counts: Counter[str]) -> Rows:
    """New rows take the places of the stored ones that only held future inputs."""
    seen = len(_valued(old))
    start: int | None = seen - len(_valued(new))
    if not is_again:
        start = {"append": seen, "replace": 0}[how] if how else overlap_start(old.values[:seen], new.values)
    if start is None:
        doubt = (
            "The new rows have no times, and partly repeat the stored ones: choose "
            f"{setting('how', 'append')} if they follow them, or {setting('how', 'replace')} if they are the whole."
        )
        raise InputError(message_about(id, doubt))
    if how != "replace":
        sources = np.arange(start, start + len(new))
        new = filled(new, old, np.where(sources < len(old), sources, -1), values_too=True)
    stored, again = old.values[start:seen][: len(new)], new.values[: seen - start]
    same = int(((stored == again) | (np.isnan(stored) & np.isnan(again))).all(axis=1).sum())
    counts.update(repeated=same, replaced=seen - start - same)
    return concatenated([old.take(slice(start)), new, old.take(slice(max(seen, start + len(new)), None))])
