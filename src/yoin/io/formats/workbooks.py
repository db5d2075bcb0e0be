"""Read a sheet of an xlsx workbook."""

import io
import re
import warnings
import zipfile
from collections.abc import Iterator
from itertools import islice
from typing import Any

import numpy as np
import openpyxl
import pandas as pd
from openpyxl.cell.read_only import EMPTY_CELL

from yoin.errors import InputError
from yoin.io import limits
from yoin.io.columns import listed
from yoin.io.grids.grid import HEAD_ROWS, Body, Row, joined_body
from yoin.io.totals import TOTAL

_LAST_ROW = 1_048_576  # of any sheet


class Sheet:
    """The named sheet, or else the only one with a table, or else the `usual` one."""

    def __init__(self, content: bytes, name: str | None, usual: str | None) -> None:
        try:
            limits.check_bytes(sum(member.file_size for member in zipfile.ZipFile(io.BytesIO(content)).infolist()))
            with warnings.catch_warnings(action="ignore", category=UserWarning):  # of styles and extensions
                book = _opened(content, data_only=True)
                page = _chosen(book.worksheets, name, usual)
                self.values, unfilled = _values(page)
                if unfilled:
                    _refuse_formulas(_opened(content, data_only=False)[page.title], unfilled)
        except (InputError, MemoryError):
            raise
        except Exception as error:  # a damaged workbook surfaces as almost any kind of error
            raise InputError(f"The input is a damaged xlsx workbook ({error}): save it again, or as CSV.") from error
        self.name, self.day_zero = page.title, book.epoch.date().isoformat()
        self.rows = [Row(number, list(map(_as_text, row))) for number, row in self.values.items()]
        self.head = self.rows[:HEAD_ROWS]

    def body(self, first: int, width: int) -> Body:
        return joined_body(np.zeros(0, dtype=np.int64), [], self.rows, first, width)

    def typed(self, frame: pd.DataFrame) -> pd.DataFrame:
        """The table of text, whose columns are named by their places, with its number cells as numbers again."""
        rows = [self.values[number] for number in frame.index]
        columns = dict(frame.items())
        for place, text in frame.items():
            cells = [row[place] if place < len(row) else None for row in rows]
            if any(type(cell) in (int, float) for cell in cells):
                cells = [
                    cell if type(cell) in (int, float) else written or None
                    for cell, written in zip(cells, text, strict=True)
                ]
                columns[place] = pd.Series(cells, frame.index, dtype=object)
        return pd.DataFrame(columns)


def _opened(content: bytes, data_only: bool) -> Any:
    return openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=data_only)


def _as_text(value: Any) -> str:
    return "" if value is None else str(value).strip().removesuffix(" 00:00:00")


def _rows(page: Any) -> Iterator[tuple[int, Any]]:
    page.reset_dimensions()  # some programs record a wrong size, which would cut the table short
    for number, cells in enumerate(page.iter_rows(), start=1):
        if number > _LAST_ROW:
            raise InputError(f"The sheet {page.title} names a row past the limit of {_LAST_ROW:,}: save it again.")
        limits.check_shape(number, len(cells))
        yield number, cells


def _values(page: Any) -> tuple[dict[int, list[Any]], set[str]]:
    """The rows that hold anything, by number, and the cells that are written down with no value, but for totals."""
    rows, unfilled = {}, set[str]()
    for number, cells in _rows(page):
        values = [cell.value for cell in cells]
        if None in values and not any(re.search(TOTAL, _as_text(value)) for value in values[:2]):
            unfilled.update(
                cell.coordinate
                for cell in cells
                if cell is not EMPTY_CELL and cell.value is None and cell.data_type == "n"
            )
        while values and not _as_text(values[-1]):
            values.pop()
        if values:
            rows[number] = values
    return rows, unfilled


def _refuse_formulas(page: Any, unfilled: set[str]) -> None:
    for _, cells in _rows(page):
        for cell in cells:
            if cell.data_type == "f" and cell.coordinate in unfilled:
                raise InputError(
                    f"Cell {cell.coordinate} has a formula with no stored value: "
                    "open the workbook in a spreadsheet program, and save it again."
                )


def _chosen(pages: list[Any], name: str | None, usual: str | None) -> Any:
    def has_table(page: Any) -> bool:
        cells = (cell.value for _, row in islice(_rows(page), 200) for cell in row)
        numbers = (cell for cell in cells if re.fullmatch(r"[-\d.,: ]*\d", _as_text(cell)))
        return page.sheet_state == "visible" and len(list(islice(numbers, 5))) == 5

    if name:
        chosen = [page for page in pages if page.title == name]
    else:
        chosen = pages if len(pages) == 1 else list(filter(has_table, pages)) or pages
        chosen = [page for page in chosen if page.title == usual] or chosen
    if len(chosen) != 1:
        raise InputError(f"Choose a sheet with --sheet: {listed(page.title for page in chosen or pages)}.")
    return chosen[0]
