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
MAX_ID_COLUMNS = 5
_LATE = 2  # periods: a series that is no further behind the table has yet to report, and any other has ended


class Hierarchy(NamedTuple):
    panel: Panel  # the series, and then their totals
    members: Any  # a sparse (totals, series) of ones


def with_totals(panel: Panel, ids: list[Any], columns: Columns) -> Hierarchy:
    if not 1 <= len(columns.ids) <= MAX_ID_COLUMNS:
        raise InputError(f"Totals are sums over the id columns: name from 1 to {MAX_ID_COLUMNS} with {option('id')}.")
    panel = _to_common_end(_on_one_timeline(panel))
    names, members = _totals(panel, ids, columns)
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
        notes=panel.notes + [[] for _ in names],
    )
    return Hierarchy(total, members)


def _totals(panel: Panel, ids: list[Any], columns: Columns) -> tuple[list[str], Any]:
    """Each total's name and members, the finest first."""
    count, targets = len(columns.ids), len(columns.targets)
    parts = [ids[source] if count > 1 else (ids[source],) for source in panel.sources.tolist()]
    target_places = {name: place % targets for place, name in enumerate(columns.series_names(ids))}
    numbers: dict[tuple[Any, int], int] = {}
    owners = []
    for summed in sorted(product((False, True), repeat=count), key=sum)[1:]:
        for name, id in zip(panel.names, parts, strict=True):
            key = tuple(ALL if is_summed else part for part, is_summed in zip(id, summed, strict=True))
            owners.append(numbers.setdefault((key, target_places[name]), len(numbers)))
    keys = list(dict.fromkeys(key for key, _ in numbers))
    all_names = columns.series_names(keys if count > 1 else [key[0] for key in keys])
    places = {key: place for place, key in enumerate(keys)}
    series = np.tile(np.arange(len(panel)), 2**count - 1)
    members = sparse.csr_array((np.ones(len(owners)), (owners, series)), shape=(len(numbers), len(panel)))
    return [all_names[places[key] * targets + target] for key, target in numbers], members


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
    lengths, has_ended = panel.lengths + behind, behind > _LATE
    offsets = offsets_of(lengths)
    values = np.repeat(np.where(has_ended, 0.0, np.nan), lengths)
    observed = np.full((offsets[-1], panel.observed.shape[1]), np.nan)
    given = ranges(offsets[:-1], panel.lengths)
    values[given], observed[given] = panel.values, panel.observed
    known = np.diff(panel.input_offsets)
    needed = np.where(behind > 0, np.maximum(known, lengths + panel.future_lengths[behind == 0].min()), known)
    notes = [
        f"For the totals, {kind}: {listed(panel.names[series] for series in np.flatnonzero(which))}."
        for kind, which in (
            ("these count as zero since they ended", has_ended),
            ("these keep their last value until the table's end", (behind > 0) & ~has_ended),
        )
        if which.any()
    ]
    return replace(
        panel.with_inputs_held(needed),
        values=values,
        offsets=offsets,
        observed=observed,
        table_notes=[*panel.table_notes, *notes],
        ended=tuple(np.flatnonzero(has_ended).tolist()),
    )


def _early_sizes(panel: Panel) -> Floats:
    """Each series' weight in its totals' inputs. It comes from its first half, which no backtest is scored on."""
    halves = (panel.lengths + 1) // 2
    early = np.abs(np.nan_to_num(panel.values[ranges(panel.offsets[:-1], halves)]))
    sizes = np.add.reduceat(early / (early.max() + 1e-300), offsets_of(halves)[:-1]) / halves
    return sizes + 1e-6


def _forward_filled(values: Floats) -> Floats:
    """Each gap takes the value before it. Interpolating would let a later row into an earlier total."""
    return values[last_true(~np.isnan(values))]
