"""Read another tool's forecasts, and find the series and the row of each."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from yoin._base import Ints
from yoin.errors import InputError, option
from yoin.forecasting.evaluation.history import History
from yoin.forecasting.evaluation.scores import Method
from yoin.forecasting.evaluation.windows import spelled_row
from yoin.forecasting.forecaster import Data
from yoin.forecasting.results import interval_ends
from yoin.io.columns import column_kind, folded, is_row_counter, listed, matching_columns
from yoin.io.tables import Table
from yoin.io.text import inert
from yoin.timeseries.layout.columns import Columns
from yoin.timeseries.layout.frames import as_frame, as_pandas
from yoin.timeseries.notation import parse_options
from yoin.timeseries.observations import Observations, as_written
from yoin.timeseries.parsing import parse_table
from yoin.timeseries.times.names import INDEX

KEYS = ["series", "seen", "row"]
_COMPARED = "compared"  # the method's name, for a column that is only called forecast
_RESERVED_NAMES = r"yoin|cutoff|series|time|step|actual|naive|seasonal_naive|seen|row|horizon|scale"
_INTERVALS = (
    r"(?P<method>.+)[-_ ](?P<side>lo|hi)[-_ ](?P<level>\d+(\.\d+)?)",  # Nixtla's
    r"((?P<method>.+)[ _])?(?P<side>lower|upper)([ _](?P<level>\d+(\.\d+)?))?",
)
_QUANTILE = r"((?P<method>.+)[ _])?q(?P<probability>0\.\d+)"


class Comparison(NamedTuple):
    table: pd.DataFrame  # the KEYS, and the methods' columns
    methods: list[Method]
    levels: list[float]
    notes: list[str]


def read_comparison(data: Data, history: History, usual_levels: list[float]) -> Comparison:
    """An interval of yoin's own that states no level is taken to have the first of `usual_levels`."""
    data = as_pandas(data)
    if isinstance(data, pd.DataFrame):
        data = Table(as_frame(data.reset_index() if any(data.index.names) else data), [])
    if not isinstance(data, Table):
        raise InputError(f"{option('compare')} needs a data frame of forecasts, not a {type(data).__name__}.")
    with naming_comparison():
        return _read(data, history, usual_levels[0])


@contextmanager
def naming_comparison() -> Iterator[None]:
    """Within the block, a message says which of the two tables it is about."""
    try:
        yield
    except InputError as error:
        raise InputError(f"In {option('compare')}: {error}") from None


def _read(given: Table, history: History, usual_level: float) -> Comparison:
    frame, own = given.frame, history.columns
    ids = _first_present(frame, [["unique_id"], ["series"], own.ids])
    cutoff = _first_present(frame, [["cutoff"], ["origin"]])
    kinds = {name: column_kind(frame[name]) for name in frame if name not in ids + cutoff}
    dates = [name for name in kinds if kinds[name] == "date"]
    time = _first_present(frame, [["ds"], ["time"], own.time, dates if len(dates) == 1 else []])
    if not time:
        raise InputError(f"No column holds the forecasts' times: call it time. There are: {listed(frame.columns)}.")
    others = {folded(name) for name in [*time, *own.inputs, *own.observed, INDEX, "step", "horizon", "index"]}
    numbers = [
        name
        for name, kind in kinds.items()
        if kind == "number" and folded(name) not in others and not is_row_counter(frame[name])
    ]
    # A plan may have the same heading as the values that it is for.
    is_plan = len(numbers) == 1 and not cutoff
    actual = [] if is_plan else _first_present(frame[numbers], [["y"], ["actual"], own.targets[:1]])
    forecasts = [name for name in numbers if name not in (*actual, "naive", "seasonal_naive")]
    methods, columns, levels = _methods(forecasts, usual_level)
    if not methods:
        raise InputError(f"No column holds forecasts. There are: {listed(frame.columns)}.")

    columns |= dict.fromkeys(actual, "actual")
    parsed, cutoffs = _parsed(given, history, Columns(time, list(columns), ids, []), cutoff)
    series, notes = _series(history, parsed, ids)
    is_known, table = series >= 0, pd.DataFrame(parsed.rows.values, columns=list(columns.values()))
    table = table[is_known].assign(series=series[is_known], row=_rows(history, parsed, series))
    table["seen"] = _rows(history, cutoffs, series) + 1 if cutoffs else _implied_seen(table, history.settings.horizon)
    table = table[table["row"] >= table["seen"]].drop_duplicates()
    if not len(table):
        raise InputError("No forecast is for a time after its cutoff, which is the last time seen: check the columns.")
    _refuse_duplicates(history, table, has_cutoffs=bool(cutoff))
    if actual:
        notes += _check_actuals(history, table, table.pop("actual").to_numpy(), actual[0])
    return Comparison(table, methods, levels, notes)


def _refuse_duplicates(history: History, table: pd.DataFrame, has_cutoffs: bool) -> None:
    repeats = table[table.duplicated(KEYS)]
    if len(repeats):
        series, row = repeats["series"].iloc[0], repeats["row"].iloc[0]
        remedy = (
            "keep one for each cutoff" if has_cutoffs else "add a column cutoff, with the last time that each had seen"
        )
        raise InputError(
            f"{history.panel.names[series]} has different forecasts for {_when(history, series, row)}: {remedy}."
        )


def _when(history: History, series: int, row: int) -> str:
    return spelled_row(history.panel.timeline_of(series), history.panel.starts[series] + row)


def _first_present(frame: pd.DataFrame, choices: list[list[Any]]) -> list[Any]:
    for names in choices:
        found = [matching_columns(frame, name) for name in names]
        if names and all(found):
            return [matches[0] for matches in found]
    return []


def _methods(names: list[Any], usual_level: float) -> tuple[list[Method], dict[Any, str], list[float]]:
    """The methods, the name that each column in use gets in the evaluation's table, and the intervals' levels."""
    parts = {name: _quantile_of(str(name), usual_level) for name in names}
    points = [name for name in names if parts[name] is None]
    columns: dict[Any, str] = {}
    methods, levels = [], set()
    for point in points:
        label = _COMPARED if folded(point) == "forecast" else str(point)
        while re.fullmatch(_RESERVED_NAMES, label) or label in columns.values():
            label += " (other)"
        columns[point], quantiles = label, {}
        for name, part in parts.items():
            is_own = part and (part.method == str(point) if part.method else folded(point) == "forecast")
            if part and is_own and part.probability:
                quantiles[part.probability] = columns[name] = label + part.suffix
                levels |= {part.level} if part.level else set()
        methods.append(Method(label, label, quantiles))
    return methods, columns, sorted(levels)


class _Quantile(NamedTuple):
    method: str | None
    probability: float | None  # None for an interval of unknown level
    level: float | None
    suffix: str


def _quantile_of(name: str, usual_level: float) -> _Quantile | None:
    """None for a column of point forecasts."""
    if found := re.fullmatch(_QUANTILE, name):
        return _Quantile(found["method"], float(found["probability"]), None, f"_q{found['probability']}")
    found = re.fullmatch(_INTERVALS[0], name, re.IGNORECASE) or re.fullmatch(_INTERVALS[1], name, re.IGNORECASE)
    if not found:
        return None
    level = float(found["level"] or (0 if found["method"] else usual_level))
    if not 1 <= level < 100:
        return _Quantile(found["method"], None, None, "")
    lower, upper = interval_ends(level)
    is_upper = found["side"].lower() in ("hi", "upper")
    suffix = f"-{'hi' if is_upper else 'lo'}-{level:g}"
    return _Quantile(found["method"], upper if is_upper else lower, level, suffix)


def _parsed(
    given: Table, history: History, columns: Columns, cutoff: list[Any]
) -> tuple[Observations, Observations | None]:
    """The rows with their times, and the same rows with their cutoffs for times."""
    # Another tool has its own spelling, so the user's options only settle what this table leaves open.
    model, zone = history.model, history.panel.timelines[0].zone
    decimal = None if given.dialect.separator == "," else model.decimal
    order = model.date_order or model.notation_.date_order
    usual = replace(model.notation_, decimal=decimal, date_order=order, units=(), words=())
    readings, found = [columns], []
    if cutoff:
        readings.append(replace(columns, time=cutoff, targets=columns.targets[:1]))
    for own in readings:
        options = parse_options(model.missing, None, None, usual, timezone=zone, aggregates=True)
        parsed, usual, _ = parse_table(given, own, options)
        if parsed.faults:
            raise InputError(parsed.faults[0].cause)
        if (parsed.rows.times.dtype.kind == "f") == history.is_dated:
            kinds = ("numbers", "dates") if history.is_dated else ("dates", "step numbers")
            raise InputError(f"{own.time[0]} holds {kinds[0]}, but the series have {kinds[1]}: give those.")
        found.append(parsed)
    if len(found[0].rows) != len(found[-1].rows):
        raise InputError("Some rows have no time or no cutoff: fill them in, or remove the rows.")
    return found[0], found[1] if cutoff else None


def _series(history: History, parsed: Observations, ids: list[Any]) -> tuple[Ints, list[str]]:
    """Each row's place in the panel, or -1, and a note on those."""
    names, lengths = history.panel.names, np.diff(parsed.offsets)
    if len(history.names) == len(parsed.ids) == 1:
        return np.zeros(len(parsed.rows), dtype=np.int64), []
    if not ids:
        raise InputError("No column names each row's series: add one called series, or the table's id columns.")
    places: dict[str, int] = {}
    # A name may have been joined by underscores, or have an apostrophe before it from one of yoin's own files.
    for spelling in (lambda name: str(name).replace("/", "_"), inert, str):
        places |= {as_written(spelling(name)): place for place, name in enumerate(names)}
    given = ["/".join(map(str, id)) if isinstance(id, tuple) else id for id in parsed.ids]
    found = np.array([places.get(as_written(name), -1) for name in given])
    unknown = [name for name, place in zip(given, found, strict=True) if place < 0]
    if len(unknown) == len(given):
        raise InputError(f"No series is one of the table's: it has names such as {given[0]}, and not as {names[0]}.")
    note = f"Did not score {len(unknown):,} compared series that the table lacks, or that failed: {listed(unknown)}."
    return np.repeat(found, lengths), [note] if unknown else []


def _rows(history: History, parsed: Observations, series: Ints) -> Ints:
    given, series = parsed.rows.take(series >= 0), series[series >= 0]
    rows, is_on_calendar = history.rows_at(series, given.times, given.utc_offsets)
    if not is_on_calendar.all():
        place = is_on_calendar.argmin()
        calendar = history.panel.timeline_of(series[place]).calendar.name
        raise InputError(f"Row {given.numbers[place]} is off the series' calendar ({calendar}): give the same times.")
    return rows


def _implied_seen(table: pd.DataFrame, horizon: int | None) -> pd.Series:
    """With no cutoffs, a series' forecasts were made just before the first, and anew after each horizon."""
    first = table.groupby("series")["row"].transform("min")
    return first + (table["row"] - first) // horizon * horizon if horizon else first


def _check_actuals(history: History, table: pd.DataFrame, theirs: np.ndarray, name: Any) -> list[str]:
    """Other outcomes betray other units, or times that are shifted."""
    ours = history.at(history.panel.values, table["series"].to_numpy(), table["row"].to_numpy())
    is_known = ~np.isnan(ours + theirs) & ((ours != 0) | (theirs != 0))
    differs = is_known & ~np.isclose(theirs, ours, rtol=0.01, atol=0)
    if not differs.any():
        return []
    place = differs.argmax()
    series, row = table["series"].iloc[place], table["row"].iloc[place]
    when = _when(history, series, row)
    example = f"{history.panel.names[series]} at {when} has {theirs[place]:g}, not {ours[place]:g}"
    if differs.sum() > is_known.sum() / 2:
        raise InputError(f"Most of {name} is not what the table has ({example}): compare forecasts of the same data.")
    return [f"The compared {name} differs from the table in {differs.sum():,} row(s), and the table counts: {example}."]
