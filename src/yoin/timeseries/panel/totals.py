"""Add the sums over the id columns to a panel, as series of their own."""

from dataclasses import replace
from itertools import product
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from yoin._base import Floats, Ints
from yoin._base.ragged import last_true, offsets_of, ranges
from yoin.errors import InputError, option
from yoin.io.columns import listed
from yoin.timeseries.layout.columns import Columns
from yoin.timeseries.panel.panel import Panel
from yoin.timeseries.panel.placing import aggregation_options

ALL = "*"
MAX_ID_COLUMNS = 5  # each doubles the number of kinds of total
LATE = 2  # periods: a series that is no further behind the table has yet to report, and any other has ended
_USUAL_ROWS = 28  # four weeks of days: long enough to outvote a promotion, and short enough to follow a price


class Hierarchy(NamedTuple):
    panel: Panel  # the series, and then their totals
    members: Any  # a sparse (totals, series) of ones


def with_totals(panel: Panel, ids: list[Any], columns: Columns, horizon: int | None = None) -> Hierarchy:
    """`horizon` is the one that will be forecast, if it is not the length of the longest plan."""
    if not 1 <= len(columns.ids) <= MAX_ID_COLUMNS:
        raise InputError(f"Totals are sums over the id columns: name from 1 to {MAX_ID_COLUMNS} with {option('id')}.")
    panel = _with_common_plans(_to_common_end(_on_one_timeline(panel)), horizon)
    names, members, lacking = _totals(panel, ids, columns)
    if taken := set(names) & set(panel.names):
        raise InputError(f"A series is already named {min(taken)}, as a total would be: rename it, or leave it out.")

    first, end = int(panel.starts.min()), int(panel.starts[0] + panel.lengths[0])
    starts = np.minimum.reduceat(panel.starts[members.indices], members.indptr[:-1])
    future, sizes = int(panel.future_lengths.min()), _early_sizes(panel)

    def summed(values: Floats, offsets: Ints, ahead: int) -> Floats:
        """From the series' ragged values to the totals', which run `ahead` rows past the table's end."""
        rows = ranges(panel.starts - first, np.diff(offsets))
        shape, lengths = (len(panel), max(rows.max() + 1, end + ahead - first)), end + ahead - starts
        sums = (members @ sparse.csr_array((values, rows, offsets), shape=shape)).toarray()
        return sums[np.repeat(np.arange(len(starts)), lengths), ranges(starts - first, lengths)]

    def averaged(table: Floats, offsets: Ints, ahead: int) -> Floats:
        weights = np.repeat(sizes, np.diff(offsets))
        whole = summed(weights, offsets, ahead)
        columns = [summed(weights * _forward_filled(column), offsets, ahead) / whole for column in table.T]
        return np.column_stack(columns or [np.zeros((len(whole), 0))])

    total = replace(
        panel,
        names=panel.names + names,
        values=np.append(panel.values, summed(_forward_filled(panel.values), panel.offsets, 0)),
        offsets=offsets_of(np.append(panel.lengths, end - starts)),
        inputs=np.vstack([panel.inputs, averaged(panel.inputs, panel.input_offsets, future)]),
        input_offsets=offsets_of(np.append(np.diff(panel.input_offsets), end + future - starts)),
        observed=np.vstack([panel.observed, averaged(np.nan_to_num(panel.observed), panel.offsets, 0)]),
        sources=np.append(panel.sources, len(ids) + np.arange(len(names))),
        timeline_places=np.zeros(len(panel) + len(names), dtype=np.int64),
        starts=np.append(panel.starts, starts),
        ceilings=np.append(panel.ceilings, np.full(len(names), np.inf)),
        notes=panel.notes + [_notes_on_lacking(lacking.get(name, [])) for name in names],
    )
    return Hierarchy(total, members)


def _totals(panel: Panel, ids: list[Any], columns: Columns) -> tuple[list[str], Any, dict[str, list[Any]]]:
    """Each total's name and members, the finest first; and for those that lack series which failed, their names."""
    count, targets = len(columns.ids), len(columns.targets)
    every = {name: divmod(place, targets) for place, name in enumerate(columns.series_names(ids))}
    levels = sorted(product((False, True), repeat=count), key=sum)[1:]  # for each id column, whether it is summed over

    def total_of(name: Any, level: tuple[bool, ...]) -> tuple[tuple[Any, ...], int]:
        source, target = every[name]
        id = ids[source] if count > 1 else (ids[source],)
        return tuple(ALL if is_summed else part for part, is_summed in zip(id, level, strict=True)), target

    numbers: dict[tuple[Any, int], int] = {}
    owners = [numbers.setdefault(total_of(name, level), len(numbers)) for level in levels for name in panel.names]
    series = np.tile(np.arange(len(panel)), len(levels))
    members = sparse.csr_array((np.ones(len(owners)), (owners, series)), shape=(len(numbers), len(panel)))

    places = {key: place for place, key in enumerate(dict.fromkeys(key for key, _ in numbers))}
    all_names = columns.series_names([key if count > 1 else key[0] for key in places])
    names = [all_names[places[key] * targets + target] for key, target in numbers]

    lacking: dict[str, list[Any]] = {}
    sound = set(panel.names)
    for name, level in product([name for name in every if name not in sound], levels):
        if total_of(name, level) in numbers:
            lacking.setdefault(names[numbers[total_of(name, level)]], []).append(name)
    return names, members, lacking


def _notes_on_lacking(failed: list[Any]) -> list[str]:
    return [f"It lacks {listed(failed)}, which could not be forecast."] if failed else []


def _on_one_timeline(panel: Panel) -> Panel:
    longest = int(panel.lengths.argmax())
    common, starts = panel.timeline_of(longest), panel.starts.copy()
    for series in np.flatnonzero(panel.timeline_places != panel.timeline_places[longest]).tolist():
        times = panel.timeline_of(series).calendar.times(starts[series] + np.arange(panel.lengths[series]))
        rows, is_near = common.calendar.rows(times)
        if not is_near.all() or (np.diff(rows) != 1).any():
            raise InputError(
                f"{panel.names[series]} keeps another calendar than {panel.names[longest]}, so they have no total: "
                f"bring them to one with {aggregation_options()}."
            )
        starts[series] = rows[0]
    return replace(panel, timelines=[common], timeline_places=np.zeros_like(starts), starts=starts)


def _to_common_end(panel: Panel) -> Panel:
    """A series that has ended is zero from then on, and one that is late has a gap."""
    ends = panel.starts + panel.lengths
    behind = ends.max() - ends
    if not behind.any():
        return panel
    lengths, has_ended = panel.lengths + behind, behind > LATE
    offsets = offsets_of(lengths)
    values = np.repeat(np.where(has_ended, 0.0, np.nan), lengths)
    observed = np.full((offsets[-1], panel.observed.shape[1]), np.nan)
    given = ranges(offsets[:-1], panel.lengths)
    values[given], observed[given] = panel.values, panel.observed
    notes = [
        f"For the totals, {kind}: {listed(panel.names[series] for series in np.flatnonzero(which))}."
        for kind, which in (
            ("these count as zero since they ended", has_ended),
            ("these keep their last value until the table's end", (behind > 0) & ~has_ended),
        )
        if which.any()
    ]
    return replace(
        _with_usual_inputs(panel, lengths),
        values=values,
        offsets=offsets,
        observed=observed,
        table_notes=[*panel.table_notes, *notes],
        ended=tuple(np.flatnonzero(has_ended).tolist()),
    )


def _with_common_plans(panel: Panel, horizon: int | None) -> Panel:
    """A total needs all its series' inputs equally far ahead, and one short plan must not cut the others' horizon."""
    longest = int(panel.future_lengths.max())
    if panel.future_lengths.min() == longest:
        return panel
    is_short = panel.future_lengths < min(longest, horizon or longest)
    is_short[list(panel.ended)] = False
    notes, table_notes = list(panel.notes), list(panel.table_notes)
    for series in np.flatnonzero(is_short).tolist():
        known = panel.future_lengths[series]
        note = f"Its inputs are known for {known:,} future row(s), and then take their usual values."
        notes[series] = [*notes[series], note]
    if is_short.any():
        names = listed(panel.names[series] for series in np.flatnonzero(is_short))
        table_notes.append(
            f"The known inputs of these end before the others', so they take their usual values: {names}."
        )
    return replace(_with_usual_inputs(panel, panel.lengths + longest), notes=notes, table_notes=table_notes)


def _with_usual_inputs(panel: Panel, lengths: Ints) -> Panel:
    """With at least so many rows of inputs for each series. Those that it lacks are the medians of its latest."""
    known = np.diff(panel.input_offsets)
    offsets = offsets_of(np.maximum(known, lengths))
    inputs = np.empty((offsets[-1], panel.inputs.shape[1]))
    inputs[ranges(offsets[:-1], known)] = panel.inputs
    for series in np.flatnonzero((known < lengths) & (inputs.shape[1] > 0)).tolist():
        latest = panel.inputs_of(series)[: panel.lengths[series]][-_USUAL_ROWS:]
        inputs[offsets[series] + known[series] : offsets[series + 1]] = np.quantile(latest, 0.5, axis=0, method="lower")
    return replace(panel, inputs=inputs, input_offsets=offsets)


def _early_sizes(panel: Panel) -> Floats:
    """Each series' weight in its totals' inputs. It comes from its first half, which no backtest is scored on."""
    halves = (panel.lengths + 1) // 2
    early = np.abs(np.nan_to_num(panel.values[ranges(panel.offsets[:-1], halves)]))
    sizes = np.add.reduceat(early / (early.max() + 1e-300), offsets_of(halves)[:-1]) / halves
    return sizes + 1e-6


def _forward_filled(values: Floats) -> Floats:
    """Each gap takes the value before it. Interpolating would let a later row into an earlier total."""
    return values[last_true(~np.isnan(values))]
