"""What drives the driven reservoirs: the known inputs, scaled, and the calendar."""

from typing import NamedTuple

import numpy as np

from yoin._base import Bools, Floats, Ints
from yoin._base.time_units import DAY
from yoin.forecasting.preprocessing.batch import Known
from yoin.timeseries.calendars import grids

_YEAR = 365.25 * DAY
_MONDAY, _FRIDAY, _SATURDAY, _SUNDAY = 0, 4, 5, 6
_FLAG_SCALE = 2.0  # a flag that is set drives as hard as a number two deviations out
_NEAR = 0.25  # of its past range: an input counts as no further outside that
_DAYS_FOR_A_YEAR = 180  # with fewer, the year's wave cannot be told from a trend
_YEAR_HATS = 36  # about ten days each, which is fine enough for the days around Christmas
_RARE_DAYS_OFF, _LIKE_A_SUNDAY = 0.15, 0.4  # at most this share of rows, and at least this share of Sunday's difference


class Drive(NamedTuple):
    channels: Floats  # (rows, channels), for the reservoir
    year: Floats  # (rows, any): the year's shape, for the readout alone


def drives_of(known: Known, series: int, rows: Ints, past_targets: Floats, seasons: Floats) -> list[Drive]:
    """At those `rows` of `known`: the plain one, and if a flag marks days off, one that takes them for Sundays."""
    given = known.inputs_and_days_off(rows)
    past, rows_a_day, nothing = given[: len(past_targets)], known.rows_a_day[series], np.empty((len(rows), 0))
    is_flag, margin = ((past == 0) | (past == 1)).all(axis=0), _NEAR * np.ptp(past, axis=0)
    limited = np.clip(given, past.min(axis=0) - margin, past.max(axis=0) + margin)
    standard = (limited - past.mean(axis=0)) / (past.std(axis=0) + 1e-300)
    inputs = np.where(is_flag, _FLAG_SCALE * given.clip(0, 1), standard) * (margin > 0)
    if known.times is None or not rows_a_day:
        angles = 2 * np.pi * np.arange(len(rows))[:, None] / seasons[seasons > 0]
        return [Drive(np.hstack([inputs, np.sin(angles), np.cos(angles)]), nothing)]

    times = known.times[rows]
    weekdays, waves = grids.weekdays(times), _waves(times, len(past) / rows_a_day, rows_a_day)
    drives = [Drive(np.hstack([inputs, _weekday_flags(weekdays), waves]), nothing)]
    if (is_off := _days_off(given[:, is_flag] > 0, weekdays, past_targets, rows_a_day)) is not None:
        day = round(rows_a_day)
        before_and_after = [np.pad(is_off, day)[shift : shift + len(is_off)] for shift in (0, 2 * day)]
        as_sundays = _weekday_flags(np.where(is_off, _SUNDAY, weekdays))
        drives.append(Drive(np.column_stack([inputs, as_sundays, waves, *before_and_after]), _year_hats(times)))
    return drives


def _weekday_flags(weekdays: Ints) -> Floats:
    """The days from Tuesday to Thursday are taken to be alike."""
    return _FLAG_SCALE * (weekdays[:, None] == [_MONDAY, _FRIDAY, _SATURDAY, _SUNDAY])


def _waves(times: Ints, past_days: float, rows_a_day: float) -> Floats:
    """The year's first harmonic and the day's first two, as far as the series shows them."""
    turns = [times / _YEAR] if past_days > _DAYS_FOR_A_YEAR else []
    if rows_a_day > 1:
        turns += [times % DAY / DAY, 2 * (times % DAY) / DAY]
    waves = [wave(2 * np.pi * turn) for turn in turns for wave in (np.sin, np.cos)]
    return np.reshape(waves, (-1, len(times))).T


def _year_hats(times: Ints) -> Floats:
    """Periodic B-splines of degree one."""
    offsets = (times / _YEAR * _YEAR_HATS)[:, None] - np.arange(_YEAR_HATS)
    distances = np.abs((offsets + _YEAR_HATS / 2) % _YEAR_HATS - _YEAR_HATS / 2)
    return np.maximum(1 - distances, 0)


def _days_off(flags: Bools, weekdays: Ints, targets: Floats, rows_a_day: float) -> Bools | None:
    """The rows of whichever rare flag makes a weekday most like a Sunday, if any does."""
    is_weekday, is_sunday = weekdays[: len(targets)] < _SATURDAY, weekdays[: len(targets)] == _SUNDAY
    if not is_sunday.any() or not is_weekday.any():
        return None
    usual = targets[is_weekday].mean()
    sunday_difference, best, most = targets[is_sunday].mean() - usual + 1e-300, None, _LIKE_A_SUNDAY
    for flag in flags.T:
        chosen = flag[: len(targets)] & is_weekday
        if 2 * rows_a_day <= chosen.sum() < _RARE_DAYS_OFF * len(targets):
            likeness = (targets[chosen].mean() - usual) / sunday_difference
            if likeness > most:
                best, most = flag, likeness
    return best
