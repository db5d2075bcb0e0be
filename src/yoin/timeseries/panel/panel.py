"""Regular series of any lengths, as a few ragged arrays. Forecasting starts from here."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from yoin._base import Floats, Ints
from yoin._base.ragged import offsets_of, ranges
from yoin.errors import InputError, option
from yoin.io.columns import listed, without_slips
from yoin.timeseries.calendars.user_events import NO_EVENTS, PanelEvents
from yoin.timeseries.inputs import InputColumn, Words, as_numbers, input_columns, with_planned_inputs
from yoin.timeseries.layout.columns import Columns
from yoin.timeseries.observations import Observations
from yoin.timeseries.panel.batch import Log, SeriesRows, groups_of, run_starts
from yoin.timeseries.panel.placing import MIN_VALUES, Placed, fewest_values, placed, refuse_unwritten_zeros
from yoin.timeseries.panel.regular import Regular, regular_series
from yoin.timeseries.panel.timeline import Timeline, spelled

MAX_OBSERVED = 10  # each is forecast as a further series, for every series of the table


@dataclass(frozen=True)
class Panel:
    """Series i is `values[offsets[i] : offsets[i + 1]]`, from its first value to its last, with NaN in its gaps."""

    names: list[Any]
    values: Floats
    offsets: Ints
    inputs: Floats  # (rows, inputs), ragged too: a series' own rows, then the future ones for which all are known
    input_offsets: Ints
    observed: Floats  # (rows, columns), laid out as `values`: inputs that are known only for the past
    input_columns: list[InputColumn]  # what the columns of `inputs`, and then of `observed`, stand for
    sources: Ints  # each series' place among the table's ids; those that share one shared their rows
    timelines: list[Timeline]  # the distinct ones
    timeline_places: Ints
    starts: Ints  # the timeline's row of each series' first value, which may be negative
    notes: list[list[str]]  # what it took to make each series regular
    ceilings: Floats  # 100 for a series of percentages that never passed it, and else inf
    in_periods: bool = False  # whether each row stands for the whole period from its time to the next
    table_notes: list[str] = field(default_factory=list)  # on the series together
    ended: tuple[int, ...] = ()  # the series that were filled with zeros to match their totals; never saved
    events: PanelEvents = NO_EVENTS  # the user's; never saved, since the settings hold them

    def __len__(self) -> int:
        return len(self.names)

    @property
    def lengths(self) -> Ints:
        return np.diff(self.offsets)

    @property
    def future_lengths(self) -> Ints:
        """For how many rows beyond each series its inputs are known."""
        return np.diff(self.input_offsets) - self.lengths

    def values_of(self, series: int) -> Floats:
        return self.values[self.offsets[series] : self.offsets[series + 1]]

    def inputs_of(self, series: int) -> Floats:
        return self.inputs[self.input_offsets[series] : self.input_offsets[series + 1]]

    def timeline_of(self, series: int) -> Timeline:
        return self.timelines[self.timeline_places[series]]

    def by_timeline(self, series: Ints) -> Iterator[tuple[Timeline, Ints]]:
        """Each timeline that these series keep, with the places among them of those that do."""
        for places in groups_of(self.timeline_places[series]):
            yield self.timeline_of(series[places[0]]), places

    def times_of(self, series: int, rows: Ints) -> Any:
        """The times of rows counted from the series' first value."""
        return self.timeline_of(series).times(self.starts[series] + rows)

    def times_at(self, series: Ints, rows: Ints) -> Any:
        """The same for a row of each of many series."""
        if not len(series):
            return self.timelines[0].times(rows)
        rows, groups = self.starts[series] + rows, list(self.by_timeline(series))
        first, *others = (timeline.times(rows[places]) for timeline, places in groups)
        if not others:
            return first
        joined = np.concatenate([first, *others]) if isinstance(first, np.ndarray) else first.append(others)
        return joined[np.argsort(np.concatenate([places for _, places in groups]))]

    def with_inputs_held(self, lengths: Ints) -> "Panel":
        """With so many rows of inputs for each series. One that has fewer repeats its last."""
        rows = np.minimum(ranges(self.input_offsets[:-1], lengths), np.repeat(self.input_offsets[1:] - 1, lengths))
        return replace(self, inputs=self.inputs[rows], input_offsets=offsets_of(lengths))


def build_panel(
    observations: Observations,
    columns: Columns,
    words: Words,
    freq: str | None,
    aggregate: str | None,
) -> tuple[Panel, dict[Any, str]]:
    """A series for each id and target, and for each one that cannot be made, the cause."""
    names, targets = columns.series_names(observations.ids), len(columns.targets)
    log = Log(len(names))
    _fail_bad_rows(observations, targets, log)
    observations = with_planned_inputs(replace(observations, rows=replace(observations.rows, texts=None, details=None)))
    input_list = input_columns(observations.rows, columns.inputs + columns.observed, words)
    known = sum(column.source < len(columns.inputs) for column in input_list)
    if len(input_list) - known > MAX_OBSERVED:
        raise InputError(
            f"The columns in {option('observed')} are over the limit of {MAX_OBSERVED}, counting each word: name fewer."
        )
    observations = replace(observations, rows=as_numbers(observations.rows, input_list, words))
    batch = _by_series(observations, targets)
    _fail_short(batch, aggregate == "sum" and len(names) > 1, log)
    batch = log.sound(batch)
    rows = placed(batch, freq, aggregate, log) if len(batch) else None
    if rows and not freq and not observations.absent_are_gaps:
        refuse_unwritten_zeros(rows, names, targets)
    panel = _trimmed(regular_series(rows, log), rows, names, targets, input_list, known, log) if rows else None
    failures = {names[series]: log.failures[series] for series in sorted(log.failures)}
    if not panel:
        raise InputError(summary_of(failures))
    assert rows
    notes = [*_notes_on_like_names(names), *_notes_on_empty_periods(rows)]
    if observations.percentages and aggregate != "sum":
        percentages = {name for place, name in enumerate(names) if place % targets in observations.percentages}
        panel = _with_ceilings(panel, percentages)
    return _with_early_ends(replace(panel, in_periods=freq is not None, table_notes=notes)), failures


def _with_ceilings(panel: Panel, percentages: set[Any]) -> Panel:
    """A percentage that has never passed 100 is taken for a share of a whole."""
    is_share = np.array([name in percentages for name in panel.names])
    is_share &= np.fmax.reduceat(panel.values, panel.offsets[:-1]) <= 100
    return replace(panel, ceilings=np.where(is_share, 100.0, np.inf))


def _notes_on_like_names(names: list[Any]) -> list[str]:
    """Ids are kept exactly, though one typed in another case or spacing may be a slip."""
    firsts: dict[str, str] = {}
    for name in names:
        if isinstance(name, str) and (first := firsts.setdefault(without_slips(name), name)) != name:
            return [f"{first} and {name} are spelled a little differently, so they are two series: if not, mend one."]
    return []


def _notes_on_empty_periods(given: Placed) -> list[str]:
    """A period with no row in any of several series may be an export that never came."""
    if given.covered is None or len(given.batch.firsts) < 2:
        return []
    empty = np.setdiff1d(np.arange(given.covered[0], given.covered[1] + 1), given.rows)
    if not len(empty):
        return []
    latest = spelled(given.timelines[0].calendar.times(empty[-1:])[0])
    return [
        f"No series has a row in {len(empty):,} period(s), the latest {latest}, so they count as zero. "
        f"If their rows are missing, add them or name them with {option('ignore')}."
    ]


def summary_of(failures: dict[Any, str]) -> str:
    """The message for a table of which no series is left."""
    name, cause = next(iter(failures.items()), (None, "There is no series to forecast."))
    return cause if len(failures) <= 1 else f"None of the {len(failures)} series is usable. {name}: {cause}"


def _by_series(observations: Observations, targets: int) -> SeriesRows:
    """Series are numbered by id, and within an id by target."""
    lengths = np.repeat(np.diff(observations.offsets), targets)
    series = np.repeat(np.arange(len(lengths)), lengths)
    if targets == 1:
        return SeriesRows(series, observations.rows)
    places, given = ranges(np.repeat(observations.offsets[:-1], targets), lengths), observations.rows
    rows = replace(given, values=given.values[:, :0]).take(places)
    return SeriesRows(series, replace(rows, values=given.values[places, series % targets, None]))


def _fail_bad_rows(given: Observations, targets: int, log: Log) -> None:
    """A row that could not be read fails its series in every run, until it is corrected."""

    def fail(owner: int, target: int | None, cause: str) -> None:
        for affected in range(targets) if target is None else [target]:
            log.fail_one(owner * targets + affected, cause)

    for fault in given.faults:
        fail(fault.place, fault.target, fault.cause)
    remedy = f"send it again, corrected, or name that cell with {option('missing')}"
    if (untimed := given.untimed) is not None:
        for place in np.unique(untimed.owners, return_index=True)[1].tolist():
            number, cell = untimed.rows.numbers[place], untimed.cells[place][:40]
            fail(untimed.owners[place], None, f"Row {number} of an earlier table had {cell!r} for its time: {remedy}.")

    rows = given.rows
    if not (np.isinf(rows.values).any() or np.isinf(rows.inputs).any()):
        return
    places, columns = np.nonzero(np.isinf(rows.cells))
    owners = given.owners[places]
    for first in np.unique(np.column_stack([owners, columns]), axis=0, return_index=True)[1].tolist():
        place, column, owner = places[first], columns[first], owners[first]
        when = f"step {place - given.offsets[owner] + 1}" if rows.times is None else spelled(rows.times[place])
        text = "" if rows.texts is None else rows.texts[place, column][:40]
        cause = (
            f"An earlier row, for {when}, had {f'{text!r}, which' if text else 'a cell that'} is no number: {remedy}."
        )
        fail(owner, column if column < targets else None, cause)


def _fail_short(batch: SeriesRows, has_zeros: bool, log: Log) -> None:
    """Series that `has_zeros` in the periods without rows need only one."""
    counts = np.bincount(batch.series[batch.rows.has_value], minlength=len(log.has_failed))
    log.fail(
        np.arange(len(counts)),
        counts < (1 if has_zeros else fewest_values(counts[~log.has_failed])),
        lambda series: (
            f"There are only {counts[series]} values, and a forecast needs at least {MIN_VALUES}."
            if counts[series]
            else "It has no value yet, and so nothing to forecast from."
        ),
    )


def _trimmed(
    regular: Regular,
    given: Placed,
    names: list[Any],
    targets: int,
    input_list: list[InputColumn],
    known_count: int,
    log: Log,
) -> Panel | None:
    """Each series from its first value to its last. The first `known_count` inputs are known ahead."""
    if not len(regular.series):
        return None
    present = ~np.isnan(regular.values)
    counts = np.add.reduceat(present, regular.offsets[:-1], dtype=np.int64)
    first, last = regular.first_and_last(present)
    end = known = last + 1  # the places after each series' last value, and after its last row with all the inputs
    log.fail(
        regular.series,
        counts < fewest_values(counts),
        lambda own: f"There are only {counts[own]} periods with a value, and a forecast needs at least {MIN_VALUES}.",
    )
    if known_count:
        known = regular.first_and_last(np.asarray(np.isnan(regular.inputs[:, :known_count]).any(axis=1)))[0]
        empty = end - np.maximum(known, first)
        log.fail(
            regular.series,
            known < end,
            lambda own: f"An input is empty in the last {empty[own]} row(s) that have a value: fill it in.",
        )
    else:
        note = "The last {:,} row(s) have no value, so the forecast starts with them."
        log.note(regular.series, note, regular.offsets[1:] - end)

    sound = ~log.has_failed[regular.series]
    starts = regular.starts + first - regular.offsets[:-1]
    series, starts, first, end, known = (part[sound] for part in (regular.series, starts, first, end, known))
    return Panel(
        [names[own] for own in series.tolist()],
        regular.values[ranges(first, end - first)],
        offsets_of(end - first),
        regular.inputs[ranges(first, known - first), :known_count],
        offsets_of(known - first),
        regular.inputs[ranges(first, end - first), known_count:],
        input_list,
        series // targets,
        *_timelines(given, series),
        starts,
        [log.notes.get(own, []) for own in series.tolist()],
        np.full(len(series), np.inf),
    )


def _timelines(given: Placed, series: Ints) -> tuple[list[Timeline], Ints]:
    """The distinct ones, and each series' place among them. A series shows its times with its own last offset."""
    batch, offsets = given.batch, np.zeros(len(series), dtype=np.int64)
    if batch.rows.utc_offsets is not None:
        offsets = batch.rows.utc_offsets[np.searchsorted(batch.series, series, side="right") - 1]
    keys, places = np.unique(np.column_stack([given.timeline_places[series], offsets]), axis=0, return_inverse=True)
    timelines = [given.timelines[place] for place in keys[:, 0]]
    places = places.ravel()
    if batch.rows.utc_offsets is None:
        return timelines, places
    timelines = [replace(each, offset=int(offset)) for each, offset in zip(timelines, keys[:, 1], strict=True)]
    if batch.rows.zone is None:
        timelines = [
            replace(timeline, offset_changes=_offset_changes(batch, series[places == place]))
            for place, timeline in enumerate(timelines)
        ]
    return timelines, places


def _offset_changes(batch: SeriesRows, series: Ints) -> tuple[tuple[int, int], ...]:
    """In the longest of these series: each instant from which an offset from UTC holds, and that offset."""
    longest = series[np.bincount(batch.series)[series].argmax()]
    rows = batch.rows.take(batch.series == longest)
    assert rows.utc_offsets is not None
    changes = run_starts(rows.utc_offsets)
    return tuple(zip(rows.instants[changes].tolist(), rows.utc_offsets[changes].tolist(), strict=True))


def _with_early_ends(panel: Panel) -> Panel:
    """Name the series whose forecasts start at least two of their periods before the table's latest value."""
    if len(panel) == 1 or not panel.timelines[0].is_dated:
        return panel
    last_rows = panel.starts + panel.lengths - 1
    ends, overdue = np.empty((2, len(panel)), dtype=np.int64)
    for timeline, members in panel.by_timeline(np.arange(len(panel))):
        shift = (timeline.offset or 0) if timeline.in_utc else 0
        ends[members], overdue[members] = (timeline.calendar.times(last_rows[members] + n) + shift for n in (0, 2))
    early, latest = np.flatnonzero(overdue <= ends.max()).tolist(), spelled(ends.max())
    if not early:
        return panel
    notes = list(panel.notes)
    for series in early:
        notes[series] = [*notes[series], f"It ends at {spelled(ends[series])}, while the table goes on to {latest}."]
    note = (
        f"{len(early):,} series ended before the table's last time, {latest}: "
        f"{listed(panel.names[series] for series in early)}. Without totals, their forecasts start in the past."
    )
    return replace(panel, notes=notes, table_notes=[*panel.table_notes, note])
