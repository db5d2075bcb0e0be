"""Merge rows of which a time may have many, such as orders. New ones are added, unless they are known to be repeats."""

from collections import Counter
from itertools import compress

import numpy as np

from yoin._base import Bools
from yoin.errors import InputError, setting
from yoin.io.columns import listed
from yoin.timeseries.observations import NO_DETAIL, Observations, Rows, message_about
from yoin.timeseries.panel.timeline import spelled
from yoin.timeseries.updating.matching import Entries, Matches, slots


def appended(found: Matches, came_before: bool, counts: Counter[str]) -> Entries:
    """What takes the place of the stored rows that meet new ones, which the user has called additions.

    Two orders may well be alike, so a repeat is left out only if its whole table `came_before`.
    """
    is_again = found.is_corrected_copy or (came_before and found.is_repeat.all())
    is_corrected = _corrected(found, np.full(len(found.meeting), is_again))
    counts.update(
        {"corrected": int(is_corrected.sum()), "repeated" if is_again else "alike": int(found.is_repeat.sum())}
    )
    return found.meeting.take(~is_corrected) + found.new.take(~(found.is_repeat & is_again))


def merged_transactions(found: Matches, stored: Observations, counts: Counter[str]) -> Entries:
    """The same with no word from the user. A table that has all of a time's stored rows may add to them."""
    stored_slots, new_slots = slots(found.meeting, found.new)
    is_absent = ~found.is_repeated & (found.candidates < 0)
    has_whole_time = ~np.isin(stored_slots, stored_slots[is_absent])
    is_corrected = _corrected(found, has_whole_time & found.is_repeat.any())

    is_fresh = ~found.is_repeat
    is_fresh[found.candidates[is_corrected]] = False
    if found.untimed is not None:  # a row that gives one of those its time is no news either
        is_fresh[found.untimed_candidates[found.corrected_untimed() & (found.untimed_candidates >= 0)]] = False
    is_left = ~found.is_repeated & ~is_corrected
    if (is_doubtful := is_fresh & np.isin(new_slots, stored_slots[is_left])).any():
        place = int(is_doubtful.argmax())
        others = found.meeting.take(is_left & (stored_slots == new_slots[place]))
        doubt = _doubt(found.new.rows.take(slice(place, place + 1)), others.rows, stored.detail_names)
        raise InputError(message_about(stored.ids[found.new.owners[place]], doubt))
    counts.update(corrected=int(is_corrected.sum()), repeated=int(found.is_repeat.sum()))
    return found.meeting.take(~is_corrected) + found.new.take(~found.is_repeat)


def _corrected(found: Matches, is_plain: Bools) -> Bools:
    """The bad rows that their candidates correct: where that `is_plain`, or an order number or the like shows it."""
    is_corrected = found.candidates >= 0
    is_corrected[is_corrected] = is_plain[is_corrected] | found.is_identified(found.meeting.rows.take(is_corrected))
    return is_corrected


def _doubt(row: Rows, others: Rows, detail_names: tuple[str, ...]) -> str:
    remark = _remark(row, others, detail_names)
    return (
        f"Row {row.numbers[0]} is for {spelled(row.times[0])}, which already "
        f"has other rows{remark}: choose {setting('how', 'append')} to add the new rows, "
        f"or {setting('how', 'replace')} if they correct those."
    )


def _remark(row: Rows, others: Rows, detail_names: tuple[str, ...]) -> str:
    """On the stored row that the new one may be meant to correct, if there is such a row."""
    unreadable = others.cell_texts[np.isinf(others.cells)]
    if any(unreadable[:1]):
        return f", one with {unreadable[0][:40]!r} for a number"
    is_alike = np.isclose(others.cells, row.cells, rtol=0, atol=0, equal_nan=True).all(axis=1)
    if row.details is None or not is_alike.any():
        return ""
    details = others.details[is_alike]
    differs = (details != row.details) & (details != NO_DETAIL) & (row.details != NO_DETAIL)
    nearest = differs[differs.sum(axis=1).argmin()]
    return f", one that differs only in {listed(compress(detail_names, nearest))}" if nearest.any() else ""
