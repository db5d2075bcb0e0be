"""Find a table's columns by name, and judge what they hold."""

import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterable
from functools import lru_cache
from typing import Any, Literal

import numpy as np
import pandas as pd

from yoin.errors import InputError
from yoin.io.cells import as_it_looks, sample_cells
from yoin.io.dates import looks_like_clock, looks_like_time, parse_label
from yoin.io.numbers import looks_like_number, unit_of

COUNTER_NAME = re.compile(r"(?i)^(t|n|i|#|no\.?|id|idx|index|row|step|sample|hour|unnamed: 0)$|^(time|t)[ _(\[]|second")
Kind = Literal["number", "date", "yearless", "clock", "text", "empty"]  # "yearless" is such as Jan or Q1


def folded(name: Any) -> str:
    """In lower case and with single spaces, for comparing names."""
    return re.sub(r"[\s_]+", " ", as_it_looks(str(name))).strip().casefold()


def without_slips(name: Any) -> str:
    """Folded, and the same whether it was typed in full-width letters or with a full stop after it."""
    return folded(unicodedata.normalize("NFKC", str(name))).rstrip(".")


def matching_columns(columns: Collection[Any], name: Any) -> list[Any]:
    """Among a frame's columns, or a list of names: that name, or those that differ only in letter case and spacing."""
    return [name] if name in columns else [column for column in columns if folded(column) == folded(name)]


def find_column(frame: pd.DataFrame, name: Any) -> Any:
    matches = matching_columns(frame, name)
    if len(matches) != 1:
        raise InputError(f"There is no column named {name!r}. The columns are: {listed(frame.columns)}.")
    return matches[0]


def listed(names: Iterable[Any]) -> str:
    """Whole, and in quotes where a comma would make two of one, so that each can be pasted back."""
    shown = [f'"{name}"' if "," in str(name) else str(name) for name in names]
    return ", ".join(shown[:25]) + (f" and {len(shown) - 25:,} more" if len(shown) > 25 else "")


def column_kind(column: pd.Series) -> Kind:
    if column.dtype.kind == "M" or isinstance(column.dtype, pd.PeriodDtype):
        return "date"
    if column.dtype.kind in "iufm":
        return "number" if column.notna().any() else "empty"
    cells = sample_cells(column)
    kinds = Counter(map(_cell_kind, cells))
    if kinds["date"]:  # the year of the others is written once
        kinds["date"] += kinds.pop("yearless", 0)
    if 2 * len(set(map(unit_of, cells))) <= len(cells) + 1:  # the units recur, so they are no names
        kinds["number"] += kinds.pop("unit", 0)
    usual: Any = next((kind for kind, count in kinds.items() if 2 * count > len(cells) and kind != "unit"), "text")
    if usual == "yearless" and any(re.fullmatch(r"(19|20)\d\d", cell) for cell in cells):
        return "date"
    return usual if cells else "empty"


@lru_cache(maxsize=4096)
def _cell_kind(cell: str) -> str:
    if looks_like_number(cell):
        return "number"
    is_dotted_date = re.fullmatch(r"\d\d?\.(0[1-9]|1[0-2])\.(?!00)\d\d|(0[1-9]|1[0-2])\.(?!00)\d\d\.\d\d", cell)
    if looks_like_clock(cell) and not is_dotted_date:
        return "clock"
    if looks_like_time(cell):
        label = parse_label(cell)
        return "yearless" if label and not label.year else "date"
    return "unit" if unit_of(cell) else "text"


def is_row_counter(column: pd.Series) -> bool:
    name = str(column.name)
    if not (COUNTER_NAME.search(name) or re.search(r"^column \d|(I[dD]|[ _]id)$", name)):
        return False
    values = pd.to_numeric(column, errors="coerce").to_numpy(float, na_value=np.nan)
    return bool((np.abs(np.diff(values)) == 1).all())
