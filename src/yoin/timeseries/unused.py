"""What the columns that are not forecast tell about those that are. Some make a plain reading of them wrong."""

import re
from typing import Any

import numpy as np
import pandas as pd

from yoin._base import Bools, Floats, Ints
from yoin.errors import InputError, option, setting
from yoin.io.cells import arrow_text, digests, distinct, sample_cells
from yoin.io.columns import column_kind, folded, listed
from yoin.timeseries.layout.columns import Columns
from yoin.timeseries.layout.qualifiers import is_count_or_converted, is_measure, marks_invalid
from yoin.timeseries.observations import NO_DETAIL, Observations, Rows
from yoin.timeseries.panel.placing import aggregation_options
from yoin.timeseries.times.names import TIME_NAME, names_any_part

_SHARED_SHARE = 0.2  # of the rows: with fewer that share a time, those are slips, which fail their own series
_PLACEHOLDER_SHARE = 0.8  # of the rows marked invalid: if so many hold one number, that number was never measured


def refuse_mixed_measures(unused: pd.DataFrame, series: Ints, rows: Rows, columns: Columns) -> None:
    """A series must not be in several currencies or units, which another column names row by row."""
    for name, column in unused.items():
        if not is_measure(column):
            continue
        targets = [place for place, target in enumerate(columns.targets) if not is_count_or_converted(target, column)]
        places, words = _words(column)
        has_word = np.array([bool(word) for word in words])[places]
        is_counted = has_word & ~np.isnan(rows.values[:, targets]).all(axis=1)
        pairs = pd.DataFrame({"series": series, "word": places})[is_counted].drop_duplicates()
        mixed = pairs[pairs["series"].duplicated(keep=False)]
        if len(mixed):
            found = [words[place] for place in mixed["word"].unique()]
            raise InputError(
                f"{columns.targets[targets[0]]} mixes amounts that differ in {name} ({listed(found)}): forecast each "
                f"by itself with {_option_for_each('id', [*columns.ids, name])}, "
                f"or keep one with {_where(name, found[0])}."
            )


def refuse_changed_measures(every: Observations, table: pd.DataFrame, columns: Columns) -> None:
    """The same across tables, each of which may have one currency. Only transactions keep their other columns."""
    for name, column in table.items():
        if folded(name) not in every.detail_names or not is_measure(column):
            continue
        if all(is_count_or_converted(target, column) for target in columns.targets):
            continue
        details = every.rows.details[:, every.detail_names.index(folded(name))]
        is_counted = every.rows.has_value & ~np.isin(details, [NO_DETAIL, *digests(pd.Series([""]))])
        if pd.Series(details[is_counted]).groupby(every.owners[is_counted]).nunique().max() > 1:
            raise InputError(
                f"The new rows differ in {name} ({listed(filter(None, _words(column)[1]))}) from the stored ones of "
                f"their series: leave them out, or fit afresh with {_option_for_each('id', [*columns.ids, name])}."
            )


def refuse_placeholders(unused: pd.DataFrame, rows: Rows, columns: Columns) -> None:
    """A meter that fails may write 0, and say in another column that it is no reading."""
    for name, column in unused.items():
        if not any(marks_invalid(name, word) for word in _few_words(column)):
            continue
        places, words = _words(column)
        is_invalid = np.array([marks_invalid(name, word) for word in words])[places]
        for target, values in zip(columns.targets, rows.values.T, strict=True):
            number = _placeholder(values, is_invalid)
            if number is not None:
                marked = is_invalid & (values == number)
                valid = "valid" if is_invalid.all() else words[np.bincount(places[~is_invalid]).argmax()]
                raise InputError(
                    f"{target} is {number:g} in {marked.sum():,} row(s) whose {name} is {words[places[marked][0]]}, "
                    f"the first being row {rows.numbers[marked][0]}: leave them out with {_where(name, valid)}."
                )


def _few_words(column: pd.Series) -> list[str]:
    """Its distinct cells, if it is a column of flags, in which they recur."""
    sample = sample_cells(column)
    return distinct(arrow_text(column))[1] if len(set(sample)) <= max(2, len(sample) // 5) else []


def _words(column: pd.Series) -> tuple[Ints, list[str]]:
    """Each cell's place among the distinct ones, in any letter case, and those."""
    places, cells = distinct(arrow_text(column))
    same = pd.factorize(np.array([folded(cell) for cell in cells], dtype=object))[0]
    return same[places], [cells[first].strip() for first in np.unique(same, return_index=True)[1]]


def _placeholder(values: Floats, is_invalid: Bools) -> float | None:
    """The number that the invalid rows hold, and the others mostly do not."""
    marked, others = (values[np.isfinite(values) & which] for which in (is_invalid, ~is_invalid))
    if not len(marked):
        return None
    if not len(others):  # as in a job's file of one row
        return 0.0 if not marked.any() else None
    numbers, counts = np.unique(marked, return_counts=True)
    number = float(numbers[counts.argmax()])
    is_outside = not others.min() <= number <= others.max()
    is_usual = counts.max() >= _PLACEHOLDER_SHARE * len(marked) and np.mean(others == number) < 0.5
    return number if is_usual and (number == 0 or (is_outside and len(marked) > 1)) else None


def _where(name: Any, value: str) -> str:
    if option("where").endswith("="):
        return setting("where", {name: value})
    return setting("where", _for_a_shell(f"{name}={value}"))


def refuse_shared_times(unused: pd.DataFrame, series: Ints, rows: Rows, columns: Columns) -> None:
    """Where many rows share a time, and other columns tell them apart, those are ids or further parts of the time."""
    keys = pd.DataFrame({"series": series, "time": rows.instants})
    repeats = first = keys.duplicated().sum()
    if repeats < _SHARED_SHARE * len(keys) or keys.assign(value=rows.values[:, 0]).duplicated().sum() == repeats:
        return
    # Columns are added to the keys, text first, if their cells recur and they part a tenth of the repeats.
    kinds = {name: column_kind(column) for name, column in unused.items()}
    apart: list[Any] = []
    for name in sorted(unused, key=lambda name: kinds[name] != "text"):
        wider = keys.assign(**{f"column {len(apart)}": pd.factorize(unused[name])[0]})
        if repeats and 2 * unused[name].nunique() <= len(keys) and (left := wider.duplicated().sum()) < 0.9 * repeats:
            keys, repeats, apart = wider, left, [*apart, name]
    if repeats > 0.02 * first:
        return
    advice = f"name the series with {_option_for_each('id', [*columns.ids, *apart])}"
    if kinds[apart[-1]] != "text" or TIME_NAME.search(str(apart[-1])) or names_any_part(apart[-1]):
        advice += (
            f", or if {apart[-1]} is part of the time, give {_option_for_each('time', [*columns.time, apart[-1]])}"
        )
    else:
        advice += f", or combine them with {aggregation_options()}"
    raise InputError(f"Many rows give different values for one time, and differ in {listed(apart)}: {advice}.")


def _option_for_each(parameter: str, names: list[Any]) -> str:
    """The option once for each name, or the parameter with all of them."""
    if option(parameter).endswith("="):
        return setting(parameter, names if len(names) > 1 else names[0])
    return " ".join(setting(parameter, _for_a_shell(name)) for name in names)


def _for_a_shell(text: Any) -> str:
    return str(text) if re.fullmatch(r"[\w=]+", str(text)) else f'"{text}"'
