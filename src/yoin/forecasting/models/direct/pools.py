"""The series that learn together, side by side, with their origins in the same columns."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from yoin._base import Floats, Ints, Singles
from yoin.forecasting.models.stitching import Stitching, stitching
from yoin.forecasting.preprocessing.origins import Origins

_MAX_ROWS = 20_000  # before the first origin: over two years of hours, and more did not help
_LENGTH_RATIO = 4  # series pool only within a class of lengths so wide, which bounds the padding
_MIN_CYCLES = 1.3  # a season needs one cycle to look back on, and some of another to learn from
_SLIP = 3.0  # times the range of the ordinary values and zero, beyond its ends
_NEAR = 0.25  # of its past range: an input counts as no further outside that, and one that never varied as nothing
_WILD = 1e6  # deviations of the first origin's rows; beyond it, squares would overflow in single precision


class Pool(NamedTuple):
    """Tables are (series, columns), and NaN before a series starts, as every one is in column 0."""

    origins: Ints  # (series, origins): their places among all origins
    columns: Ints  # (origins,): the last that each has seen
    values: Singles  # standardised, with gaps bridged
    outcomes: Singles  # the same, with NaN in the gaps
    inputs: Singles  # (inputs, series, columns + horizon), standardised
    centres: Floats  # (series,), in the units of each one's first origin
    scales: Floats
    periods: tuple[int, ...]
    reach: int  # the furthest step to learn


def pools_of(origins: Origins, reaches: Ints) -> Iterator[Pool]:
    """Of the series with a reach. They pool if their origins fall at the same times, so none sees another's future."""
    alike: dict[tuple[tuple[int, ...], int, int, object], list[Ints]] = {}
    batch = origins.batch
    for series in np.intersect1d(np.flatnonzero(reaches), origins.series):
        own = np.arange(*np.searchsorted(origins.series, [series, series + 1]))
        rows = min(int(origins.windows.lengths[own[0]]), _MAX_ROWS)
        periods = _periods(batch.periods[series], origins.traits.seasons[own[0]], rows)
        cohort = 0 if batch.cohorts is None else batch.cohorts[series]
        times = cohort, *(batch.layout.lengths[series] - origins.ends[own])
        length_class = int(np.log(rows) / np.log(_LENGTH_RATIO))
        alike.setdefault((periods, int(reaches[series]), length_class, times), []).append(own)

    values, outcomes = _rows(origins)
    for (periods, reach, _, _), members in alike.items():
        yield _pool(origins, np.array(members), values, outcomes, periods, reach)


def _rows(origins: Origins) -> tuple[Floats, Floats]:
    """The rows less their effects: with gaps bridged, and with NaN in them.

    Spikes stay, since a long series shows for itself how they go on. A slip far out of range is a gap, and so is a
    stock-out, which is set aside only where those are too few to learn from.
    """
    windows, past, values = origins.windows, origins.past, origins.past.given
    for effect in origins.effects.by_name.values():
        values = effect.removed(windows, values)
    low, high = np.minimum(windows.min(past.values), 0), np.maximum(windows.max(past.values), 0)
    is_slip = (values < windows.each(low - _SLIP * (high - low))) | (values > windows.each(high + _SLIP * (high - low)))
    is_gap = past.is_outlier & (is_slip | (past.given == 0))
    values = np.where(is_gap, past.values, values)
    return values, np.where((past.trusted | past.is_outlier | past.was_closed) & ~is_gap, values, np.nan)


def _periods(calendar: Floats, found: Floats, rows: int) -> tuple[int, ...]:
    """The calendar's, which the regression may leave unused, unless the series has shown others.

    Each is a whole multiple of the first, so that a year of days is 52 weeks and keeps the weekday.
    """
    periods = calendar if np.isin(found[found > 0], calendar).all() else found
    periods = periods[(periods >= 2) & (_MIN_CYCLES * periods <= rows)]
    if not len(periods):
        return ()
    first = round(periods[0])
    multiples = periods / first
    is_near_multiple = np.abs(multiples - multiples.round()) < 0.01 * multiples
    return tuple(
        sorted(set(np.where(is_near_multiple, multiples.round() * first, periods.round()).astype(int).tolist()))
    )


def _pool(
    origins: Origins, members: Ints, values: Floats, outcomes: Floats, periods: tuple[int, ...], reach: int
) -> Pool:
    histories = [stitching(origins, own, _MAX_ROWS) for own in members]
    width = 1 + max(len(history.rows) for history in histories)
    columns = width - 1 - (histories[0].ends[-1] - histories[0].ends)

    tables = np.full((2, len(members), width), np.nan)
    for place, history in enumerate(histories):
        for table, flat in zip(tables, (values, outcomes), strict=True):
            table[place, -len(history.rows) :] = flat[history.rows] * history.units
    centres, scales = _centres_and_scales(tables[0, :, : columns[0] + 1])
    standard = ((tables - centres) / scales).clip(-_WILD, _WILD).astype(np.float32)
    inputs = _inputs(origins, origins.series[members[:, 0]], histories, width, columns[0])
    return Pool(members, columns, standard[0], standard[1], inputs, centres[:, 0], scales[:, 0], periods, reach)


def _inputs(origins: Origins, series: Ints, histories: list[Stitching], width: int, first_origin: int) -> Singles:
    known = origins.batch.known
    count = 0 if known is None else known.inputs.shape[1] + (known.days_off is not None)
    tables = np.full((count, len(series), width + origins.horizon), np.nan)
    if known is None or not count:
        return tables.astype(np.float32)
    for place, (own, history) in enumerate(zip(series, histories, strict=True)):
        rows = known.layout.offsets[own] + history.start + np.arange(len(history.rows) + origins.horizon)
        tables[:, place, -len(rows) :] = known.inputs_and_days_off(rows).T
    past = tables[..., : first_origin + 1]
    low, high = np.nanmin(past, axis=2, keepdims=True), np.nanmax(past, axis=2, keepdims=True)
    tables = tables.clip(low - _NEAR * (high - low), high + _NEAR * (high - low))
    centres, scales = _centres_and_scales(past)
    return ((tables - centres) / scales).astype(np.float32)


def _centres_and_scales(tables: Floats) -> tuple[Floats, Floats]:
    """Along the last axis. The scale is the mean absolute deviation, but never down at the level of rounding."""
    centres = np.nanmean(tables, axis=-1, keepdims=True)
    deviations = np.nanmean(np.abs(tables - centres), axis=-1, keepdims=True)
    return centres, np.sqrt(np.pi / 2) * deviations + 1e-12 * np.abs(centres) + 1e-300
