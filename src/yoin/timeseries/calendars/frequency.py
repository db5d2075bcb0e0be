"""Work out which calendar a set of times keeps."""

from typing import Any

import numpy as np

from yoin._base import Ints
from yoin._base.time_units import DAY, HOUR, MINUTE, SECOND
from yoin.timeseries.calendars.grids import (
    WEEK,
    Calendar,
    Clock,
    MonthParts,
    Months,
    Steps,
    month_numbers,
    month_starts,
    weekdays,
)

_MOSTLY = 0.9  # of the times, that must keep a rule for it to be their calendar; the rest may be slips
_ROUND_STEPS = np.array(
    [count * unit for unit in (SECOND, MINUTE) for count in (1, 2, 3, 5, 10, 15, 20, 30)]
    + [count * HOUR for count in (1, 2, 3, 4, 6, 8, 12, 24, 168)]
)


def find_calendar(times: Any) -> Calendar:
    """For at least two sorted, distinct times: floats are plain numbers, and integers are microseconds.

    The first time is row 0. Stray times may be off the calendar; the caller checks.
    """
    gaps = np.diff(times)
    if times.dtype.kind == "f":
        usual = float(np.sort(gaps)[(len(gaps) - 1) // 3])
        # The whole span gives the step more exactly than one rounded gap does.
        return Steps(float(times[0]), float(f"{(times[-1] - times[0]) / np.rint(gaps / usual).sum():.10g}"))
    usual = gaps[0] if (gaps == gaps[0]).all() else np.median(gaps)
    if usual >= 27 * DAY and (months := _months(times, gaps)):
        return months
    if 9 * DAY <= usual <= 18 * DAY and (parts := _month_parts(times, gaps)):
        return parts
    step = _commonest(gaps)
    if (gaps == step).all() and times[-1] - times[0] >= WEEK:
        return Clock(int(times[0]), step)
    if np.mean(gaps == step) < 0.5:  # a logger's times wobble around a round step
        nearest = int(_ROUND_STEPS[np.abs(np.log(_ROUND_STEPS / usual)).argmin()])
        step = nearest if np.mean(np.abs(gaps - nearest) < nearest / 4) > 0.5 else step
    clock = _clock(times, step)
    if clock.rows(times)[1].mean() < _MOSTLY:
        finer = _clock(times, int(np.gcd.reduce(gaps)))
        return finer if finer.step * 8 > step else clock
    return clock


def sorted_distinct(times: Any) -> Any:
    return np.unique_counts(times).values  # by sorting, which is far quicker on ordered times than `unique`'s hashing


def regularity(times: Any) -> float:
    """The share of their calendar's rows that these times fill."""
    times = sorted_distinct(times)
    if len(times) < 2:
        return 0.0
    calendar = find_calendar(times)
    rows, near = calendar.rows(times)
    # Closed days cost a little, so that a calendar without them wins a tie.
    return float(len(sorted_distinct(rows[near])) / (rows[-1] + 1) * near.mean() - 0.01 * _has_closures(calendar))


def _has_closures(calendar: Calendar) -> bool:
    return isinstance(calendar, Clock) and calendar.open_slots is not None


def _commonest(values: Ints) -> int:
    if 2 * np.count_nonzero(values == values[0]) > len(values):
        return int(values[0])
    distinct, counts = np.unique(values, return_counts=True)
    return int(distinct[counts.argmax()])


def _days_in_month(times: Ints) -> tuple[Ints, Any]:
    """From 1, and whether each is its month's last."""
    months = month_numbers(times)
    return (times - month_starts(months)) // DAY + 1, month_numbers(times + DAY) > months


def _month_parts(times: Ints, gaps: Ints) -> MonthParts | None:
    if not (gaps % gaps.min()).any() or not (gaps % WEEK).any():
        return None  # such as every 10 or 14 days
    days, is_last = _days_in_month(times)
    options = []
    for marked in (np.where(is_last, 31, days), days):
        commonest = np.argsort(-np.bincount(marked), kind="stable")[: 2 if np.median(gaps) > 12 * DAY else 3]
        options.append(
            MonthParts(int(month_numbers(times[:1])[0]), sorted(commonest.tolist()), _commonest(times % DAY))
        )
    best = max(options, key=lambda option: np.sum(option.times(option.rows(times)[0]) == times))
    rows, near = best.rows(times)
    is_spread = np.diff(best.times(np.arange(4))).min() >= 7 * DAY
    return best if is_spread and near.mean() > _MOSTLY and np.mean(best.times(rows) == times) > 0.5 else None


def _months(times: Ints, gaps: Ints) -> Months | None:
    months, (days, is_last) = month_numbers(times), _days_in_month(times)
    if np.mean(gaps == _commonest(gaps)) > _MOSTLY and np.ptp(days) > 0 and not is_last.all():
        return None  # such as every 28 or 30 days
    apart = np.diff(months)
    if np.mean(apart > 0) < _MOSTLY:
        return None
    step, of_day = _commonest(apart[apart > 0]), _commonest(times % DAY)
    rules = [(_commonest(days), None), (31, None), (31, "backward"), (1, "forward")]
    options = [Months(int(months[0]), step, day, roll, of_day) for day, roll in rules]
    return max(options, key=lambda option: np.sum(option.times(option.rows(times)[0]) // DAY == times // DAY))


def _clock(times: Ints, step: int) -> Clock:
    shifts = (times - times[0] + step // 2) % step - step // 2
    shift = _commonest(shifts)
    if np.mean(shifts == shift) < 0.3:
        middle = int(times[0] + np.median(shifts))
        tidy = (middle + step // 2) // step * step
        shift = (tidy if abs(tidy - middle) < step / 8 else middle) - int(times[0])
    origin = int(times[0]) + shift
    if WEEK % step or not MINUTE <= step <= DAY:
        return Clock(origin, step)

    # A weekday or a time of day that never occurs, over enough of them, is closed rather than missing.
    on_grid = origin + (times - origin + step // 2) // step * step
    week, span = origin + np.arange(WEEK // step) * step, times[-1] - times[0]
    is_open = np.ones(len(week), dtype=np.bool_)
    days = sorted_distinct(on_grid // DAY)
    days_seen = np.unique(weekdays(days * DAY))
    if span >= 3 * WEEK or (span >= WEEK and days_seen.tolist() == [0, 1, 2, 3, 4]):
        is_open &= np.isin(weekdays(week), days_seen)
    if step < DAY and len(days) >= 3:
        in_hours = np.isin(week % DAY, on_grid % DAY)
        if in_hours.mean() < _MOSTLY or span >= 2 * WEEK:
            is_open &= in_hours
    return Clock(origin, step, None if is_open.all() else np.flatnonzero(is_open))
