"""Read a sheet of an xlsx workbook."""

import datetime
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
from openpyxl.utils import range_boundaries

from yoin.errors import InputError
from yoin.io import limits
from yoin.io.columns import listed
from yoin.io.grids.grid import HEAD_ROWS, Body, Row, joined_body
from yoin.io.totals import TOTAL

_LAST_ROW = 1_048_576  # of any sheet
_FIRST_DAYS = datetime.date(1900, 1, 1), datetime.date(1904, 1, 2)  # day 1, by the calendars of Windows and of old Macs


class Sheet:
    """The named sheet, or else the only one with a table, or else the `usual` one."""

    def __init__(self, content: bytes, name: str | None, usual: str | None) -> None:
        try:
            archive = zipfile.ZipFile(io.BytesIO(content))
            limits.check_bytes(sum(member.file_size for member in archive.infolist()))
            with warnings.catch_warnings(action="ignore", category=UserWarning):  # of styles and extensions
                book = _opened(content, data_only=True)
                page = _chosen(book.worksheets, name, usual)
                markup = archive.read(page._worksheet_path)  # a sheet that is read row by row tells no more of itself
                self.values, unfilled = _values(page, zeros_too=_was_never_calculated(archive, markup))
                if unfilled:
                    _refuse_formulas(_opened(content, data_only=False)[page.title], unfilled)
                _fill_merged(self.values, markup)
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


def _was_never_calculated(archive: zipfile.ZipFile, markup: bytes) -> bool:
    """Libraries that cannot calculate store 0 for every formula, and ask the next program to calculate them all."""
    stored = re.findall(rb"(?:</f>|<f\b[^>]*/>)<v>([^<]*)</v>", markup)
    return set(stored) == {b"0"} and bool(re.search(rb'fullCalcOnLoad="(1|true)"', archive.read("xl/workbook.xml")))


def _fill_merged(rows: dict[int, list[Any]], markup: bytes) -> None:
    """A label that is merged down a column stands in each of its rows.

    A merged number would then be counted several times, so it is taken for a label only among the first columns.
    """
    ranges = [range_boundaries(ref.decode()) for ref in re.findall(rb'<mergeCell ref="([A-Z]+\d+:[A-Z]+\d+)"', markup)]
    downward = [(left - 1, top, bottom) for left, top, right, bottom in ranges if left == right and top in rows]
    merged_columns = {column for column, _, _ in downward}
    for column, top, bottom in downward:
        label = rows[top][column] if column < len(rows[top]) else None
        if label is None or (type(label) in (int, float) and not merged_columns.issuperset(range(column))):
            continue
        for number in range(top + 1, bottom + 1):
            row = rows.get(number, [])
            if column >= len(row) or row[column] is not None:
                break
            row[column] = label


def _values(page: Any, zeros_too: bool) -> tuple[dict[int, list[Any]], set[str]]:
    """The rows that hold anything, by number, and the cells that are written down with no value, but for totals."""
    rows, unfilled = {}, set[str]()
    for number, cells in _rows(page):
        values = [_value(cell) for cell in cells]
        if (zeros_too or None in values) and not any(re.search(TOTAL, _as_text(value)) for value in values[:2]):
            unfilled.update(
                cell.coordinate
                for cell in cells
                if cell is not EMPTY_CELL
                and cell.data_type == "n"
                and (cell.value is None or (zeros_too and cell.value == 0))
            )
        while values and not _as_text(values[-1]):
            values.pop()
        if values:
            rows[number] = values
    return rows, unfilled


def _value(cell: Any) -> Any:
    """A time of day from 24:00 on comes as a duration, or as the first day of the spreadsheet's calendar."""
    value = cell.value
    if (
        type(value) is datetime.datetime
        and value.date() in _FIRST_DAYS
        and not re.search("(?i)[dy]", cell.number_format)
    ):
        value = value - datetime.datetime.combine(value, datetime.time()) + datetime.timedelta(days=1)
    if type(value) is not datetime.timedelta:
        return value
    minutes, seconds = divmod(round(value.total_seconds()), 60)
    return f"{minutes // 60:02}:{minutes % 60:02}:{seconds:02}"


def _refuse_formulas(page: Any, unfilled: set[str]) -> None:
    for _, cells in _rows(page):
        for cell in cells:
            if cell.data_type == "f" and cell.coordinate in unfilled:
                raise InputError(
                    f"Cell {cell.coordinate} has a formula with no stored value, as it was never calculated: "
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
