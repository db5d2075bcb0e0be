"""Read another tool's forecasts, and find the series and the row of each."""

import re
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from yoin._base import Ints
from yoin.errors import InputError
from yoin.forecasting.evaluation.whole_table import WholeTable
from yoin.forecasting.evaluation.windows import spelled_row
from yoin.forecasting.results.intervals import interval_ends
from yoin.forecasting.side_tables import first_present, naming_table, places_among, side_table
from yoin.io.columns import column_kind, folded, is_row_counter, listed
from yoin.io.tables import Table
from yoin.timeseries.layout.columns import Columns
from yoin.timeseries.notation import parse_options
from yoin.timeseries.observations import Observations
from yoin.timeseries.parsing import parse_table
from yoin.timeseries.times.names import INDEX

KEYS = ["series", "seen", "row"]
_COMPARED = "compared"  # the method's name, for a column that is only called forecast
_RESERVED_NAMES = r"yoin|cutoff|series|time|step|actual|naive|seasonal_naive|mean|seen|row|horizon|scale"
_INTERVALS = (
    r"(?P<method>.+)[-_ ](?P<side>lo|hi)[-_ ](?P<level>\d+(\.\d+)?)",  # Nixtla's
    r"((?P<method>.+)[ _])?(?P<side>lower|upper)([ _](?P<level>\d+(\.\d+)?))?",
)
_QUANTILE = r"((?P<method>.+)[ _])?q(?P<probability>0\.\d+)"


class MethodColumns(NamedTuple):
    """A way of forecasting, and its columns among the rows."""

    name: str
    point: str
    mean: str  # the point again, unless that is the median of one of yoin's own tables
    quantiles: dict[float, str]  # by probability; the ends of the intervals are among them

    @property
    def points(self) -> list[str]:
        return list(dict.fromkeys([self.point, self.mean]))


class Comparison(NamedTuple):
    table: pd.DataFrame  # the KEYS, and the methods' columns
    methods: list[MethodColumns]
    levels: list[float]
    notes: list[str]


def read_comparison(data: Any, whole: WholeTable, usual_levels: list[float]) -> Comparison:
    """An interval of yoin's own that states no level is taken to have the first of `usual_levels`."""
    table = side_table("compare", data)
    with naming_table("compare"):
        return _read(table, whole, usual_levels[0])


def _read(given: Table, whole: WholeTable, usual_level: float) -> Comparison:
    frame, own = given.frame, whole.columns
    ids = first_present(frame, [["unique_id"], ["series"], own.ids])
    cutoff = first_present(frame, [["cutoff"], ["origin"]])
    kinds = {name: column_kind(frame[name]) for name in frame if name not in ids + cutoff}
    dates = [name for name in kinds if kinds[name] == "date"]
    time = first_present(frame, [["ds"], ["time"], own.time, dates if len(dates) == 1 else []])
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
    actual = [] if is_plan else first_present(frame[numbers], [["y"], ["actual"], own.targets[:1]])
    forecasts = [name for name in numbers if name not in (*actual, "naive", "seasonal_naive")]
    methods, columns, levels = _methods(forecasts, usual_level)
    if not methods:
        raise InputError(f"No column holds forecasts. There are: {listed(frame.columns)}.")

    columns |= dict.fromkeys(actual, "actual")
    parsed, cutoffs = _parsed(given, whole, Columns(time, list(columns), ids, []), cutoff)
    series, notes = _series(whole, parsed, ids)
    is_known, table = series >= 0, pd.DataFrame(parsed.rows.values, columns=list(columns.values()))
    table = table[is_known].assign(series=series[is_known], row=_rows(whole, parsed, series))
    table["seen"] = (
        _rows(whole, cutoffs, series) + 1 if cutoffs else _implied_seen(table, whole.source.settings.horizon)
    )
    table = table[table["row"] >= table["seen"]].drop_duplicates()
    if not len(table):
        raise InputError("No forecast is for a time after its cutoff, which is the last time seen: check the columns.")
    _refuse_duplicates(whole, table, has_cutoffs=bool(cutoff))
    if actual:
        notes += _check_actuals(whole, table, table.pop("actual").to_numpy(), actual[0])
    return Comparison(table, methods, levels, notes)


def _refuse_duplicates(whole: WholeTable, table: pd.DataFrame, has_cutoffs: bool) -> None:
    repeats = table[table.duplicated(KEYS)]
    if len(repeats):
        series, row = repeats["series"].iloc[0], repeats["row"].iloc[0]
        remedy = (
            "keep one for each cutoff" if has_cutoffs else "add a column cutoff, with the last time that each had seen"
        )
        raise InputError(
            f"{whole.panel.names[series]} has different forecasts for {_when(whole, series, row)}: {remedy}."
        )


def _when(whole: WholeTable, series: int, row: int) -> str:
    return spelled_row(whole.panel.timeline_of(series), whole.panel.starts[series] + row)


def _methods(names: list[Any], usual_level: float) -> tuple[list[MethodColumns], dict[Any, str], list[float]]:
    """The methods, the name that each column in use gets in the evaluation's table, and the intervals' levels."""
    parts = {name: _quantile_of(str(name), usual_level) for name in names}
    points = [name for name in names if parts[name] is None]
    means = [name for name in points if name == "mean" and "forecast" in points]
    points = [name for name in points if name not in means]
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
        mean = label
        if means and point == "forecast":
            mean = columns["mean"] = f"{label}_mean"
        methods.append(MethodColumns(label, label, mean, quantiles))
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
    given: Table, whole: WholeTable, columns: Columns, cutoff: list[Any]
) -> tuple[Observations, Observations | None]:
    """The rows with their times, and the same rows with their cutoffs for times."""
    # Another tool has its own spelling, so the user's options only settle what this table leaves open.
    stated, zone = whole.source.options, whole.panel.timelines[0].zone
    decimal = None if given.dialect.separator == "," else stated.decimal
    order = stated.date_order or stated.usual.date_order
    usual = replace(stated.usual, decimal=decimal, date_order=order, units=(), words=())
    readings, found = [columns], []
    if cutoff:
        readings.append(replace(columns, time=cutoff, targets=columns.targets[:1]))
    for own in readings:
        options = parse_options(stated.missing, None, None, usual, timezone=zone, aggregates=True)
        parsed, usual, _ = parse_table(given, own, options)
        if parsed.faults:
            raise InputError(parsed.faults[0].cause)
        if (parsed.rows.times.dtype.kind == "f") == whole.is_dated:
            kinds = ("numbers", "dates") if whole.is_dated else ("dates", "step numbers")
            raise InputError(f"{own.time[0]} holds {kinds[0]}, but the series have {kinds[1]}: give those.")
        found.append(parsed)
    if len(found[0].rows) != len(found[-1].rows):
        raise InputError("Some rows have no time or no cutoff: fill them in, or remove the rows.")
    return found[0], found[1] if cutoff else None


def _series(whole: WholeTable, parsed: Observations, ids: list[Any]) -> tuple[Ints, list[str]]:
    """Each row's place in the panel, or -1, and a note on those."""
    names, lengths = whole.panel.names, np.diff(parsed.offsets)
    if len(whole.names) == len(parsed.ids) == 1:
        return np.zeros(len(parsed.rows), dtype=np.int64), []
    if not ids:
        raise InputError("No column names each row's series: add one called series, or the table's id columns.")
    given = ["/".join(map(str, id)) if isinstance(id, tuple) else id for id in parsed.ids]
    found = places_among(names, given)
    unknown = [name for name, place in zip(given, found, strict=True) if place < 0]
    if len(unknown) == len(given):
        raise InputError(f"No series is one of the table's: it has names such as {given[0]}, and not as {names[0]}.")
    note = f"Did not score {len(unknown):,} compared series that the table lacks, or that failed: {listed(unknown)}."
    return np.repeat(found, lengths), [note] if unknown else []


def _rows(whole: WholeTable, parsed: Observations, series: Ints) -> Ints:
    given, series = parsed.rows.take(series >= 0), series[series >= 0]
    rows, is_on_calendar = whole.rows_at(series, given.times, given.utc_offsets)
    if not is_on_calendar.all():
        place = is_on_calendar.argmin()
        calendar = whole.panel.timeline_of(series[place]).calendar.name
        raise InputError(f"Row {given.numbers[place]} is off the series' calendar ({calendar}): give the same times.")
    return rows


def _implied_seen(table: pd.DataFrame, horizon: int | None) -> pd.Series:
    """With no cutoffs, a series' forecasts were made just before the first, and anew after each horizon."""
    first = table.groupby("series")["row"].transform("min")
    return first + (table["row"] - first) // horizon * horizon if horizon else first


def _check_actuals(whole: WholeTable, table: pd.DataFrame, theirs: np.ndarray, name: Any) -> list[str]:
    """Other outcomes betray other units, or times that are shifted."""
    ours = whole.history.at(whole.panel.values, table["series"].to_numpy(), table["row"].to_numpy())
    is_known = ~np.isnan(ours + theirs) & ((ours != 0) | (theirs != 0))
    differs = is_known & ~np.isclose(theirs, ours, rtol=0.01, atol=0)
    if not differs.any():
        return []
    place = differs.argmax()
    series, row = table["series"].iloc[place], table["row"].iloc[place]
    when = _when(whole, series, row)
    example = f"{whole.panel.names[series]} at {when} has {theirs[place]:g}, not {ours[place]:g}"
    if differs.sum() > is_known.sum() / 2:
        raise InputError(f"Most of {name} is not what the table has ({example}): compare forecasts of the same data.")
    return [f"The compared {name} differs from the table in {differs.sum():,} row(s), and the table counts: {example}."]
