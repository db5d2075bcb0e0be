"""One or two rows far from all the others are a slip of the pen, and would move the forecast or empty its calendar."""

from typing import Any

import numpy as np

from yoin._base.time_units import DAY
from yoin.timeseries.calendars.frequency import sorted_distinct
from yoin.timeseries.panel.batch import Log, SeriesRows, run_starts
from yoin.timeseries.panel.timeline import spelled

_MIN_TIMES = 7  # with fewer, the other gaps are too few to judge one by
_LONG = 300 * DAY  # a slip in the year moves a row further than this
_OVER_WIDEST, _OVER_USUAL = 4, 10  # a stray's gap is so many times the next widest, and the median; a holiday's is not
_EARLY_SHARE = 0.25  # of the span of a series' other rows


def fail_strays(batch: SeriesRows, may_pause: bool, log: Log) -> None:
    """`batch` is sorted by time. A series that `may_pause`, as sales do, is measured against the whole table."""
    times, numbers = batch.rows.instants, batch.rows.numbers
    is_numbered = times.dtype.kind == "f"

    def fail(series: int, place: int, nearest: Any) -> None:
        shift = batch.rows.times[place] - times[place]
        cause = (
            f"Row {numbers[place]} is at {spelled(batch.rows.times[place])}, far from the nearest other time, "
            f"{spelled(nearest + shift)}: correct or remove it."
        )
        log.fail_one(series, cause)

    firsts, lasts = batch.firsts, batch.lasts
    for own in _suspects(batch):
        own_times, own_numbers = (part[firsts[own] : lasts[own] + 1] for part in (times, numbers))
        if found := _stray(own_times):
            place, nearest = found
            # The rows above and below it in the file are neighbours in time.
            around = np.flatnonzero(np.abs(own_numbers - own_numbers[place]) == 1)
            is_misplaced = len(around) == 2 and around[1] - around[0] == 1
            is_far = is_numbered or abs(own_times[place] - own_times[nearest]) > _LONG
            if is_misplaced or (is_far and not may_pause and not _is_early_start(own_times, place, nearest)):
                fail(batch.series[firsts[own]], firsts[own] + place, own_times[nearest])

    every = sorted_distinct(times) if len(firsts) > 1 else times[run_starts(times)]
    if found := _stray(every):
        stray, nearest = every[list(found)]
        is_far = is_numbered or abs(stray - nearest) > _LONG or stray - nearest > (nearest - every[0]) / 2
        if is_far and not _is_early_start(every, *found):
            for place in np.flatnonzero(times >= stray if stray > nearest else times <= stray).tolist():
                fail(batch.series[place], place, nearest)


def _is_early_start(times: Any, stray: int, nearest: int) -> bool:
    """Long records often begin with a lone value. It moves no forecast, and a short gap leaves the calendar full."""
    return bool(stray < nearest and times[nearest] - times[stray] <= _EARLY_SHARE * (times[-1] - times[nearest]))


def _suspects(batch: SeriesRows) -> Any:
    """The series whose widest gap, by far, is among their first two or their last two."""
    gaps, long = batch.gaps(batch.rows.instants), np.flatnonzero(batch.lengths >= _MIN_TIMES)
    outer = np.array([batch.firsts[long], batch.firsts[long] + 1, batch.lasts[long] - 2, batch.lasts[long] - 1])
    widest = gaps[outer].max(axis=0)
    gaps[outer] = 0
    return long[widest > _OVER_WIDEST * np.maximum.reduceat(gaps, batch.firsts)[long]].tolist()


def _stray(times: Any) -> tuple[int, int] | None:
    """The places on either side of such a gap: the stray time's, and then the other's."""
    gaps = np.diff(times)
    if len(times) < _MIN_TIMES:
        return None
    widest = int(gaps.argmax())
    parted_rows, rest = min(widest + 1, len(gaps) - widest), np.delete(gaps, widest)
    if parted_rows > 2 or not rest.any():
        return None
    if gaps[widest] <= _OVER_WIDEST * rest.max() or gaps[widest] <= _OVER_USUAL * np.median(rest[rest > 0]):
        return None
    return (widest, widest + 1) if widest < len(gaps) / 2 else (widest + 1, widest)
