"""Lay out each series' placed rows on every row of its calendar."""

from typing import NamedTuple

import numpy as np

from yoin._base import Bools, Floats, Ints
from yoin._base.ragged import last_true, offsets_of
from yoin.errors import InputError
from yoin.timeseries.panel.batch import Log
from yoin.timeseries.panel.placing import MIN_VALUES, Placed, aggregation_options
from yoin.timeseries.panel.sharing import MIN_SHARE

MAX_ROWS = 10_000_000  # of one calendar, as for a file
MAX_VALUES = 200_000_000  # of all the calendars: 1.6 GB of floats


class Regular(NamedTuple):
    """Ragged arrays. `values` has NaN in its gaps, and the last rows may hold only future inputs."""

    series: Ints
    starts: Ints  # the timeline's row of each one's first
    offsets: Ints
    values: Floats
    inputs: Floats  # (rows, inputs), NaN after the last row that has them all

    def first_and_last(self, flags: Bools) -> tuple[Ints, Ints]:
        """The places of each series' first and last flag. With none, they are its end and just before its start."""
        places, firsts, ends = np.arange(len(flags)), self.offsets[:-1], self.offsets[1:]
        first = np.minimum.reduceat(np.where(flags, places, len(flags)), firsts)
        last = np.maximum.reduceat(np.where(flags, places, -1), firsts)
        return np.minimum(first, ends), np.maximum(last, firsts - 1)


def regular_series(given: Placed, log: Log) -> Regular:
    """Those series that are still sound."""
    starts, ends = _extents(given)
    _fail_sparse(given, ends - starts, log)
    sound = ~log.has_failed[given.batch.series]
    if not sound.all():
        given = given._replace(batch=given.batch.take(sound), rows=given.rows[sound])
        starts, ends = _extents(given)
    batch, offsets = given.batch, offsets_of(ends - starts)
    if offsets[-1] > MAX_VALUES:
        raise InputError(
            f"The series' calendars would have {offsets[-1]:,} rows in all, over the limit of {MAX_VALUES:,}: "
            f"choose longer periods with {aggregation_options()}."
        )

    series, places = batch.series[batch.firsts], given.rows + np.repeat(offsets[:-1] - starts, batch.lengths)
    values, inputs = np.full(offsets[-1], np.nan), np.full((offsets[-1], batch.rows.inputs.shape[1]), np.nan)
    values[places], inputs[places] = batch.rows.values[:, 0], batch.rows.inputs
    regular, is_zero = Regular(series, starts, offsets, values, inputs), np.zeros(len(values), dtype=np.bool_)
    if given.covered:
        rows = np.arange(len(values)) + np.repeat(starts - offsets[:-1], ends - starts)
        is_zero = (given.covered[0] <= rows) & (rows <= given.covered[1])
        values[~is_zero], is_zero[places] = np.nan, False
        values[is_zero] = 0.0
        log.note(np.repeat(series, ends - starts)[is_zero], "Counted {:,} period(s) with no rows as zero.")
    for column in inputs.T:
        _fill_forward(column, regular, is_zero, log)
    return regular


def _extents(given: Placed) -> tuple[Ints, Ints]:
    """Each series' first row, and the one after its last. Sums run to the table's end, from a few rows before it."""
    starts, ends = given.rows[given.batch.firsts], given.rows[given.batch.lasts] + 1
    if given.covered is None:
        return starts, ends
    first, last = given.covered
    return np.minimum(starts, max(first, last + 1 - MIN_VALUES)), np.maximum(ends, last + 1)


def _fail_sparse(given: Placed, sizes: Ints, log: Log) -> None:
    batch, lengths = given.batch, given.batch.lengths
    series, gaps = batch.series[batch.firsts], batch.gaps(given.rows)

    def cause(own: int) -> str:
        place = batch.firsts[own] + gaps[batch.firsts[own] :][: lengths[own]].argmax()
        numbers = batch.rows.numbers[place : place + min(2, lengths[own])]
        calendar = given.timelines[given.timeline_places[series[own]]].calendar
        size = f"over the limit of {MAX_ROWS:,}" if sizes[own] > MAX_ROWS else f"for only {lengths[own]:,} given"
        return (
            f"The calendar ({calendar.name}) would have {sizes[own]:,} rows, {size}. Check the widest gap, "
            f"between rows {numbers[0]} and {numbers[-1]}, or choose longer periods with {aggregation_options()}."
        )

    is_sparse = (lengths < MIN_SHARE * (sizes - 1)) & (given.covered is None)
    log.fail(series, (sizes > MAX_ROWS) | is_sparse, cause)


def _fill_forward(column: Floats, regular: Regular, is_zero: Bools, log: Log) -> None:
    """Carry an input over its gaps. A flag that a series only ever sets is zero where it is absent."""
    present = ~np.isnan(column)
    if present.all():
        return
    lengths, places = np.diff(regular.offsets), np.arange(len(column))
    first, last = regular.first_and_last(present)
    has_any = first <= last
    is_flag = has_any & np.logical_and.reduceat(~present | (column == 1), regular.offsets[:-1])
    column[~present & np.repeat(is_flag, lengths)] = 0.0
    last = np.maximum(last, regular.first_and_last(is_zero)[1])
    gaps = ~present & np.repeat(has_any & ~is_flag, lengths) & (places <= np.repeat(last, lengths))
    sources = np.maximum(last_true(present), np.repeat(first, lengths))
    column[gaps] = column[sources[gaps]]
    log.note(np.repeat(regular.series, lengths)[gaps], "Carried an input's last value over {:,} empty row(s).")
