"""What a text file and a sheet have in common: rows of cells, which have yet to be made a table."""

import re
from typing import Any, NamedTuple, Protocol

import numpy as np
import pandas as pd
import pyarrow as pa

from yoin._base import Bools, Ints
from yoin.io.cells import TEXT, is_empty

HEAD_ROWS = 500  # split in Python to find the layout: the most titles that are allowed, and a sample of the data
# Words that are too long to be a unit, and that do not multiply the number before them.
_REMARK = re.compile(r"(?i)(?!.*(thousand|illion))(?=.*[^\W\d]{4})\D+")


class Row(NamedTuple):
    number: int
    cells: list[str]


class Body(NamedTuple):
    frame: pd.DataFrame  # of text, indexed by the rows' numbers; its columns are named by their places
    overlong: dict[int, int]  # for rows with more cells than the frame has room for, how many
    remarks: dict[int, str]  # for those of them whose further cells are only words, such as "Provisional", those


class Grid(Protocol):
    head: list[Row]  # the first rows that hold anything

    def body(self, first: int, width: int) -> Body:
        """The rows that hold anything, from the one of that number on."""


def joined_body(numbers: Ints, columns: list[Any], uneven: list[Row], first: int, width: int) -> Body:
    """From the rows of those `numbers`, which come as Arrow columns, and the `uneven` others."""
    uneven = [row for row in uneven if row.number >= first]
    overlong = {row.number: len(row.cells) for row in uneven if any(row.cells[width:])}
    beyond = {row.number: row.cells[width:] for row in uneven if row.number in overlong}
    for count, column in enumerate(columns[width:], start=width + 1):
        places = np.flatnonzero(~is_empty(column) & (numbers >= first))
        for number, cell in zip(numbers[places].tolist(), column.take(places).to_pylist(), strict=True):
            overlong[number], beyond[number] = count, [*beyond.get(number, []), cell]
    remarks = {number: " ".join(filter(None, cells)) for number, cells in beyond.items()}
    remarks = {number: text for number, text in remarks.items() if _REMARK.fullmatch(text)}
    empty = pa.repeat(pa.scalar("", pa.large_string()), len(numbers) if len(columns) < width else 0)
    table = pa.table((columns + [empty] * width)[:width], names=list(map(str, range(width))))
    if uneven:
        padded = zip(*((row.cells + [""] * width)[:width] for row in uneven), strict=True)
        numbers = np.append(numbers, [row.number for row in uneven])
        order = np.argsort(numbers, kind="stable")
        table = pa.concat_tables([table, pa.table(list(map(list, padded)), schema=table.schema)]).take(order)
        numbers = numbers[order]
    start = int(np.searchsorted(numbers, first))
    table, numbers = table[start:], numbers[start:]
    if width > 1 and (blank := _are_blank(table)).any():
        table, numbers = table.filter(pa.array(~blank)), numbers[~blank]
    frame = table.to_pandas(types_mapper={pa.large_string(): TEXT}.get)
    return Body(frame.set_axis(numbers).set_axis(range(width), axis=1), overlong, remarks)


def _are_blank(table: pa.Table) -> Bools:
    blank = np.ones(len(table), dtype=np.bool_)
    for column in table.columns:
        if blank.any():
            blank &= is_empty(column)
    return blank
