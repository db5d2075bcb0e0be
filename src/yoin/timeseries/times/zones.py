"""Give times their offsets from UTC: those that they state, or those of the zone that the user named."""

from typing import Any

import numpy as np
import pandas as pd

from yoin._base import Bools, Ints
from yoin._base.ragged import last_true
from yoin._base.time_units import DAY, HOUR, NO_TIME
from yoin.errors import InputError, option, setting
from yoin.io.dates import TimeOfDay
from yoin.timeseries.notation import ParseState

_EXAMPLES = {"cst": "America/Chicago or Asia/Shanghai", "ist": "Asia/Kolkata, Europe/Dublin or Asia/Jerusalem"}


def stated_offsets(clocks: list[TimeOfDay], name: Any, state: ParseState) -> Ints:
    """For each clock time, or NO_TIME. A zone's name that could mean several needs the user's word."""
    offsets = np.array([clock.offset for clock in clocks], dtype=np.int64)
    state.learn(zone_names=tuple(sorted({*state.notation.zone_names, *(clock.zone for clock in clocks)} - {""})))
    for place, clock in enumerate(clocks):
        if not clock.zone or clock.offset != NO_TIME or state.options.timezone:
            continue
        if clock.zone != "cst" or "cdt" not in state.notation.zone_names:
            advice = _EXAMPLES.get(clock.zone)
            raise InputError(
                f"The zone {clock.zone.upper()} in {name} is unknown, or could be one of several: name it with "
                + (f"{option('timezone')}, such as {advice}." if advice else f"{setting('timezone', 'Area/City')}.")
            )
        offsets[place] = -6 * HOUR
    return offsets


def filled_offsets(offsets: Ints) -> Ints:
    """A cell with no offset among others takes that of its neighbour."""
    known = offsets != NO_TIME
    return offsets[last_true(known, before_first=int(known.argmax()))]


def wall_clock(instants: Ints, zone: str) -> Ints:
    utc = pd.DatetimeIndex(instants.view("M8[us]")).tz_localize("UTC")
    return np.asarray(utc.tz_convert(zone).tz_localize(None).as_unit("us").asi8)


def both_instants(local: Ints, zone: str) -> tuple[Ints, Ints]:
    """The earlier and the later reading of each time. They differ only in the hour that comes twice."""
    index = pd.DatetimeIndex(local.view("M8[us]"))
    earlier, later = (
        index.tz_localize(zone, ambiguous=np.full(len(local), is_summer), nonexistent="NaT").as_unit("us").asi8
        for is_summer in (True, False)
    )
    return np.minimum(earlier, later), np.maximum(earlier, later)


def instants_in(local: Ints, zone: str, series: Ints) -> Ints:
    """NO_TIME for a time that the clocks skip. For one that comes twice, the order of the rows tells which."""
    earlier, later = both_instants(local, zone)
    twice = np.flatnonzero(earlier != later)
    if len(twice):
        steps = np.diff(local[local != NO_TIME])
        direction = -1 if (steps < 0).sum() > max(1, (steps > 0).sum()) else 1  # one step back is the clocks' own
        twice = twice[::direction]
        second = twice[_after_going_back(local[twice], series[twice])]
        earlier[second] = later[second]
    skipped_midnights = (earlier == NO_TIME) & (local != NO_TIME) & (local % DAY == 0)
    if skipped_midnights.any():  # they stand for their dates
        earlier[skipped_midnights] = instants_in(local[skipped_midnights] + HOUR, zone, series[skipped_midnights])
    return np.asarray(earlier)


def _after_going_back(local: Ints, series: Ints) -> Bools:
    rows = pd.DataFrame({"series": series, "day": local // DAY, "time": local})
    rows["is_back"] = rows.groupby(["series", "day"])["time"].diff() <= 0
    is_sorted = rows.duplicated(["series", "time"]).to_numpy()  # as in 2:00, 2:00, 2:30, 2:30
    has_gone_back = rows.groupby(["series", "day"])["is_back"].cummax().to_numpy()
    is_twice = rows.duplicated(["series", "time"], keep=False).to_numpy()
    return np.where(is_twice, is_sorted, has_gone_back)
