"""Known inputs as people have them: words as well as numbers, and empty cells that may mean "none"."""

import re
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from yoin._base import Floats
from yoin._base.ragged import offsets_of
from yoin.errors import InputError, option
from yoin.io.cells import MISSING
from yoin.timeseries.observations import Observations, Rows

MAX_WORDS = 30  # an input's commonest, which get a flag each; rarer ones have too few rows to show an effect
MAX_COLUMNS = 200  # of all the inputs, since the cost of their regression grows with the square of that
_MAX_DISTINCT_WORDS = 5000  # with more, a column names its rows rather than describes them
_OFTEN_EMPTY = 0.3  # of the cells: from here on, empty is one of the states of an input, and no accident
_FEW_VALUES = 20  # distinct ones: a list of prices or discounts has no more, and a measurement has many
_NONE_IF_EMPTY = re.compile(
    r"(?i)disc|promo|deal|offer|coupon|rabat|remise|descuento|markdown|spend|holiday|event|割引"
)

Words = tuple[tuple[str, ...], ...]  # for each input, those that its codes stand for


class InputColumn(NamedTuple):
    """A column of numbers that the forecaster takes: an input itself, or a flag for one of its words."""

    source: int  # among the model's inputs, and then its observed columns
    name: Any  # of that input
    word: str | None = None
    empty_is_zero: bool = False


def word_codes(column: pd.Series, known: tuple[str, ...], missing: list[Any]) -> tuple[Floats, tuple[str, ...]]:
    """Each cell's place among the words, or NaN; and those words, which begin with the `known` ones."""
    codes, cells = pd.factorize(column)
    blanks = (MISSING - {"none"}) | {str(value).strip().casefold() for value in missing}
    places = {word: place for place, word in enumerate(known)}
    texts = (" ".join(str(cell).casefold().split()) for cell in cells)
    numbers = [np.nan if text in blanks else places.setdefault(text, len(places)) for text in texts]
    return np.array([*numbers, np.nan])[codes], tuple(places)


def with_planned_inputs(given: Observations) -> Observations:
    """Where a time has both a plan and its outcomes, the plan only fills in the inputs that those leave empty."""
    rows = given.rows
    if not rows.inputs.shape[1] or rows.times is None or (has_value := rows.has_value).all():
        return given
    owners = given.owners
    near = np.flatnonzero(np.isin(rows.instants, rows.instants[~has_value]))
    keys, is_outcome = [owners[near], rows.instants[near]], has_value[near]
    is_spent = ~is_outcome & pd.Series(is_outcome).groupby(keys).transform("any").to_numpy()
    if not is_spent.any():
        return given
    plans = pd.DataFrame(np.where(is_spent[:, None], rows.inputs[near], np.nan)).groupby(keys).transform("last")
    inputs, kept = rows.inputs.copy(), np.delete(np.arange(len(rows)), near[is_spent])
    inputs[near] = np.where(np.isnan(inputs[near]), plans.to_numpy(), inputs[near])
    offsets = offsets_of(np.bincount(owners[kept], minlength=len(given.ids)))
    return replace(given, offsets=offsets, rows=replace(rows, inputs=inputs).take(kept))


def input_columns(rows: Rows, names: list[Any], words: Words) -> list[InputColumn]:
    """Judged from the rows that have a value. An input's commonest word is its usual state, and gets no flag."""
    columns = []
    for source, (name, cells) in enumerate(zip(names, rows.inputs[rows.has_value].T, strict=True)):
        present = cells[np.isfinite(cells)]
        is_often_empty = len(present) < (1 - _OFTEN_EMPTY) * len(cells)
        if own := (words[source] if words else ()):
            counts = np.bincount(present.astype(np.int64), minlength=len(own))
            ranked = (
                sorted(own, key=lambda word: (-counts[own.index(word)], word))
                if len(own) <= _MAX_DISTINCT_WORDS
                else []
            )
            has_usual_word = not is_often_empty and len(own) > 1
            flagged = (ranked[1:] if has_usual_word else ranked)[:MAX_WORDS]
            if not flagged:
                raise InputError(
                    f"{name} has {len(own):,} different words, which is too many: leave it out of {option('inputs')}."
                )
            columns += [InputColumn(source, name, word, is_often_empty) for word in sorted(flagged)]
        else:
            empty_is_zero = len(present) < len(cells) and _means_none(name, cells, is_often_empty)
            columns.append(InputColumn(source, name, None, empty_is_zero))
    if len(columns) > MAX_COLUMNS:
        raise InputError(f"The inputs make {len(columns):,} columns, over the limit of {MAX_COLUMNS}: name fewer.")
    return columns


def _means_none(name: Any, cells: Floats, is_often_empty: bool) -> bool:
    """Whether an empty cell is zero, rather than a gap over which the last value holds."""
    present = cells[np.isfinite(cells)]
    if not len(present) or (present == 0).any():
        return False
    if (present == 1).all() or _NONE_IF_EMPTY.search(str(name)):
        return True
    if not is_often_empty:
        return False
    # A log of changes never repeats itself, and a sensor's readings are all different and come in long runs.
    has_few_values = len(np.unique(present)) <= _FEW_VALUES
    if has_few_values and (cells[1:] == cells[:-1]).any() and np.isnan(cells).mean() > 0.5:
        return True
    if not has_few_values and np.isnan(cells).mean() < 0.5:
        return False
    raise InputError(
        f"{name} is empty in {np.isnan(cells).mean():.0%} of the rows, and never 0, so an empty cell could mean "
        "none or no change: fill the cells in, or write 0 in one of them if they mean no change."
    )


def as_numbers(rows: Rows, columns: list[InputColumn], words: Words) -> Rows:
    if (
        all(column.word is None and not column.empty_is_zero for column in columns)
        and len(columns) == rows.inputs.shape[1]
    ):
        return rows
    inputs = rows.inputs[:, [column.source for column in columns]]
    for cells, column in zip(inputs.T, columns, strict=True):
        if column.word is not None:
            cells[:] = np.where(np.isnan(cells), np.nan, cells == words[column.source].index(column.word))
        if column.empty_is_zero:
            cells[np.isnan(cells)] = 0.0
    return replace(rows, inputs=inputs)
