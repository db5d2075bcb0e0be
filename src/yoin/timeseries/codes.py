"""Cells whose meaning depends on an option: codes for "no value", such as -999, and dashes.

The rows keep the text of each, so a saved model can change those options and still equal a fresh fit.
"""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from yoin.errors import InputError, setting
from yoin.io.cells import DASH
from yoin.io.numbers import missing_code
from yoin.timeseries.inputs import Words
from yoin.timeseries.notation import ParseOptions
from yoin.timeseries.observations import UNREADABLE, Observations, Rows

# With fewer dashes than this, taking zeros for gaps raises a forecast by under a twentieth.
_MANY_DASHES, _MANY_DASHES_SHARE = 3, 0.05


def recoded(given: Observations, options: ParseOptions, words: Words) -> Observations:
    """The rows as these options read them, whichever they were first read with."""
    codes = {missing_code(value) for value in options.missing}
    untimed = given.untimed
    if untimed is not None:
        untimed = untimed.take(np.array([missing_code(cell) not in codes for cell in untimed.cells], dtype=np.bool_))
        untimed = untimed._replace(rows=_recoded_rows(untimed.rows, codes, options.dash, words))
    return replace(given, rows=_recoded_rows(given.rows, codes, options.dash, words), untimed=untimed)


def _recoded_rows(rows: Rows, codes: set[float | str], dash: str | None, words: Words) -> Rows:
    numeric_codes = [code for code in codes if isinstance(code, float)]
    if rows.texts is None and not numeric_codes:
        return rows
    cells, texts = rows.cells, rows.cell_texts
    has_text = texts != ""
    places, distinct = pd.factorize(texts[has_text])
    meanings = np.array([_meaning(text, codes, dash) for text in distinct], dtype=np.float64)[places]
    # A cell that could not be read, as 1.5 cannot among decimal commas, does not become a number here.
    stays_unreadable = np.isinf(cells[has_text]) & ~np.isnan(meanings)
    cells[has_text] = np.where(stays_unreadable, UNREADABLE, meanings)

    holds_numbers = np.ones(cells.shape[1], dtype=np.bool_)
    holds_numbers[rows.values.shape[1] + np.flatnonzero([bool(own) for own in words])] = False
    for code in numeric_codes:
        is_code = (cells == code) & holds_numbers
        cells[is_code], texts[is_code] = np.nan, repr(code)
    return rows.with_cells(cells, texts if (texts != "").any() else None)


def _meaning(text: str, codes: set[float | str], dash: str | None) -> float:
    code = missing_code(text)
    if code in codes:
        return np.nan
    if text == DASH:
        return 0.0 if dash == "zero" else np.nan
    return code if isinstance(code, float) else UNREADABLE


def refuse_doubtful_dashes(given: Observations, targets: list[Any], options: ParseOptions) -> None:
    """Accountants write a dash for zero, and statisticians for no value. A column that has no 0 could mean either."""
    if given.rows.texts is None or options.dash or DASH in map(missing_code, options.missing):
        return
    owners = given.owners
    for name, values, texts in zip(targets, given.rows.values.T, given.rows.texts.T, strict=False):
        is_dash, has_value = texts == DASH, ~np.isnan(values)
        if not is_dash.any() or (values == 0).any():
            continue
        # Dashes before a series' first value and after its last are no gaps, so nothing is filled in for them.
        so_far = pd.Series(has_value).groupby(owners).cumsum().to_numpy()
        counts = np.bincount(owners, has_value, len(given.ids))
        is_inner = is_dash & (so_far > 0) & (so_far < counts[owners])
        dashes = np.bincount(owners, is_inner, len(given.ids))
        if ((dashes >= _MANY_DASHES) & (dashes >= _MANY_DASHES_SHARE * (dashes + counts))).any():
            raise InputError(
                f"{name} has a dash in {is_dash.sum():,} rows, and is never 0: give {setting('dash', 'zero')} if a "
                f"dash means none, or {setting('dash', 'missing')} if it means that the value is unknown."
            )
