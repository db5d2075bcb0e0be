"""Tell the rows that add up a table from those that belong to it."""

from collections.abc import Collection
from functools import partial

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import compute

from yoin._base import Bools, Floats, Ints
from yoin.io.cells import arrow_text, as_it_looks, for_each_cell, has_words, is_empty, matches
from yoin.io.columns import column_kind
from yoin.io.numbers import parse_numbers

_WORDS = (
    "(sub-?|grand )?tota(ls?|le|les|al|lt|ux)|sum|summe|summa|suma|(ins)?gesamt(ergebnis|summe)?|ergebnis|razem"
    "|average|avg|mean|annual|итого|всего|[合小総年]?計|[合总小]计|平均|합계"
)
TOTAL = rf"(?i)(^|[ (:])({_WORDS})([ ):.*]|$)"
_LABEL_COLUMNS = 3  # the word for a total stands in one of the first
_EXAMINED_COLUMNS = 30  # of a wide table: enough to outvote a sum that comes about by chance
_MIN_SUMMED = 10  # values, below which the last of a bare column may equal their sum by chance
_ROUNDING = 0.001  # of the sum of the sizes: how far a total may be off, since the cells are rounded


def without_totals(
    frame: pd.DataFrame, separator: str | None = None, labels: Collection[str] = ()
) -> tuple[pd.DataFrame, list[str]]:
    """Drop each row that is called a total and lacks a label or a time, or that holds the sum of those before it.

    `labels` are known to name series, whatever they sound like.
    """
    texts = [place for place, kind in enumerate(frame.dtypes[:_LABEL_COLUMNS]) if kind.kind in "OU"]
    if len(frame) < 3 or not texts:
        return frame, []
    is_total, doubtful = np.zeros((2, len(frame)), dtype=np.bool_)
    for place in texts:
        text = arrow_text(frame.iloc[:, place])
        if place == texts[0] and frame.shape[1] > 1 and 3 * (blank := is_empty(text)).sum() < len(frame):
            doubtful |= np.logical_and.reduce([blank, *_blank_labels(frame).values()]) if blank.any() else blank
        if not has_words(text):
            continue
        called = for_each_cell(text, partial(_are_called_totals, labels=labels))
        if called.any() and column_kind(frame.iloc[:, place]) != "text":
            is_total |= called
        elif called.any():
            # A name that also heads whole rows is that of a series or a category.
            names, lacking = frame.iloc[called, place], _lacks_label(frame, place)[called]
            is_total[called] |= ~names.isin(names[~lacking]).to_numpy(dtype=np.bool_)
            doubtful[called] |= ~names.duplicated(keep=False).to_numpy()

    if (doubtful & ~is_total).any():
        is_total |= doubtful & _add_up(_numbers(frame, separator), doubtful | is_total)
    elif frame.shape[1] == 1 and len(frame) > _MIN_SUMMED and not is_total.any():
        is_total[-1] = any(map(_ends_in_its_sum, _numbers(frame, separator)))
    if not is_total.any():
        return frame, []
    note = f"Skipped {is_total.sum():,} row(s) of totals, the first being row {frame.index[is_total.argmax()]}."
    return frame[~is_total], [note]


def _blank_labels(frame: pd.DataFrame) -> dict[int, Bools]:
    """For each column of labels or dates, by its place, the rows that leave it empty."""
    columns = enumerate(column for _, column in frame.iloc[:, :_EXAMINED_COLUMNS].items())
    return {place: is_empty(arrow_text(column)) for place, column in columns if column_kind(column) != "number"}


def _lacks_label(frame: pd.DataFrame, but: int) -> Bools:
    """For each row, whether it leaves empty a column of labels or dates that most rows fill."""
    blanks = [blank for place, blank in _blank_labels(frame).items() if place != but and blank.mean() < 0.4]
    return np.logical_or.reduce([np.zeros(len(frame), dtype=np.bool_), *blanks])


def _numbers(frame: pd.DataFrame, separator: str | None) -> list[Floats]:
    columns = (column for _, column in frame.iloc[:, -_EXAMINED_COLUMNS:].items() if column_kind(column) == "number")
    return [parse_numbers(column, usual_decimal="," if separator == ";" else ".").values for column in columns]


def _are_called_totals(text: pa.Array, labels: Collection[str]) -> Bools:
    called = matches(text, TOTAL).copy()
    called[called] = [as_it_looks(cell) not in labels for cell in compute.filter(text, called).to_pylist()]
    return called


def _add_up(columns: list[Floats], doubtful: Bools) -> Bools:
    """Whether most of each row's numbers are sums: of all the sure rows, or of those since the last doubtful one."""
    votes = np.zeros(len(doubtful), dtype=np.int64)
    blocks: Ints = np.cumsum(doubtful) - doubtful
    for values in columns:
        sure = np.where(doubtful, 0.0, np.nan_to_num(values))
        is_sum = np.zeros(len(values), dtype=np.bool_)
        for groups in (blocks, np.zeros_like(blocks)):
            sums, sizes, counts = (np.bincount(groups, part)[groups] for part in (sure, np.abs(sure), sure != 0))
            is_sum |= (np.abs(values - sums) <= _ROUNDING * sizes) & (counts > 1)
        votes += np.where(is_sum, 1, -1) * (np.nan_to_num(values) != 0)
    return votes > 0


def _ends_in_its_sum(values: Floats) -> bool:
    """With nothing to label it, a total must also dwarf the values."""
    others = np.nan_to_num(values[:-1])
    is_sum = abs(values[-1] - others.sum()) <= _ROUNDING * np.abs(others).sum()
    return bool(is_sum and abs(values[-1]) > 3 * np.abs(others).max() and np.count_nonzero(others) >= _MIN_SUMMED)
