"""Read the table in a file of any kind that yoin knows."""

import re
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from yoin.errors import InputError
from yoin.io.cells import MISSING
from yoin.io.formats import containers
from yoin.io.formats.arrow import Chooser, read_parquet
from yoin.io.formats.delimited import Delimited, find_separator, named_separator
from yoin.io.formats.records import looks_like_json, read_records
from yoin.io.grids.headers import column_names
from yoin.io.grids.layout import ExtraCellsError, find_table
from yoin.io.grids.rows import Vocabulary
from yoin.io.totals import without_totals

_UNSUPPORTED = {
    b"\xd0\xcf\x11\xe0": "an xls or password-protected",
    b"%PDF": "a PDF",
    b"\xfd7zXZ": "an xz",
    b"BZh9": "a bzip2",
}
_PREAMBLE = 100_000  # characters, within which a file declares its kind


@dataclass(frozen=True)
class Dialect:
    """How a file was saved. An earlier file's settles what a later one leaves open."""

    encoding: str | None = None  # if it is not Unicode
    separator: str | None = None
    sheet: str | None = None


class Table(NamedTuple):
    """`frame` holds text, but for the cells that their file has typed. Its index is each row's number in the file."""

    frame: pd.DataFrame
    notes: list[str]
    dialect: Dialect = Dialect()
    day_zero: str = "1899-12-30"  # from which a spreadsheet's day numbers count


def read_table(
    path: Path,
    *,
    encoding: str | None = None,
    separator: str | None = None,
    sheet: str | None = None,
    missing: Sequence[str] = (),
    usual: Dialect | None = None,
    known: Collection[str] = (),
    labels: Collection[str] = (),
    keeps_totals: bool = False,
    choose: Chooser | None = None,
) -> Table:
    """Read delimited text, JSON, xlsx or Parquet, perhaps in a gzip or zip file. They are told apart by content.

    The path "-" is standard input. `usual`, `known` and `labels` are the dialect, the column names and the series'
    names of earlier files from the same source. `choose` picks the columns of a Parquet file that are worth loading.
    """
    usual = usual or Dialect()
    content = containers.unpacked(containers.read_bytes(path), sheet)
    vocabulary = Vocabulary(MISSING | {value.strip().lower() for value in missing}, known, labels)
    for start, kind in _UNSUPPORTED.items():
        if content.startswith(start):
            raise InputError(f"The input is {kind} file, which yoin does not read: save it as CSV or xlsx.")
    if content.startswith(b"PAR1"):
        table = Table(_numbered(read_parquet(content, choose)), [])
    elif content.startswith(containers.ZIP):
        table = _sheet_table(content, sheet, usual, vocabulary)
    else:
        table = _text_table(content, encoding, separator, usual, vocabulary)
    if keeps_totals:
        return table
    frame, notes = without_totals(table.frame, table.dialect.separator, labels)
    return table._replace(frame=frame, notes=table.notes + notes)


def _numbered(frame: pd.DataFrame) -> pd.DataFrame:
    return frame.set_axis(range(1, len(frame) + 1))


def _sheet_table(content: bytes, name: str | None, usual: Dialect, vocabulary: Vocabulary) -> Table:
    from yoin.io.formats.workbooks import Sheet

    sheet = Sheet(content, name, usual.sheet)
    frame, header, notes = find_table(sheet, vocabulary)
    return Table(_named(sheet.typed(frame), header), notes, Dialect(sheet=sheet.name), sheet.day_zero)


def _text_table(
    content: bytes,
    encoding: str | None,
    stated_separator: str | None,
    usual: Dialect,
    vocabulary: Vocabulary,
) -> Table:
    found = encoding or containers.find_encoding(content, usual.encoding)
    text = containers.decoded(content, found)
    legacy = None if found.lower().startswith(("utf", "ascii")) else found
    guess = [f"Guessed that the text is in {legacy}; if names look garbled, give --encoding."]
    notes = guess if legacy and not (encoding or usual.encoding) else []
    preamble = text[:_PREAMBLE]
    if re.search(r"(?im)^@(relation|problemname)\b", preamble) and re.search(r"(?im)^@data\b", preamble):
        raise InputError(
            "The input is a tsf, ts or ARFF file, which yoin does not read: "
            "save it as CSV, with a column each for the series' name, the time and the value."
        )
    if looks_like_json(text):
        return Table(_numbered(read_records(text)), notes, Dialect(legacy))

    def split(separator: str | None) -> Table:
        frame, header, skipped = find_table(Delimited(text, separator), vocabulary)
        return Table(_named(frame, header), notes + skipped, Dialect(legacy, separator))

    if stated_separator:
        return split(named_separator(stated_separator))
    separator = find_separator(text, usual.separator)
    try:
        return split(separator)
    except ExtraCellsError:
        # In a table of one column, commas and spaces belong to the numbers.
        with suppress(InputError):
            whole = split(None)
            if separator in (",", " ") and "," not in whole.frame.columns[0]:
                return whole
        raise


def _named(frame: pd.DataFrame, header: list[str]) -> pd.DataFrame:
    """Without the columns that have neither a name nor a cell."""
    empty = [place for place, name in enumerate(header) if not name and (frame[place].fillna("") == "").all()]
    names = column_names(header)
    return frame.set_axis(names, axis=1).drop(columns=[names[place] for place in empty])
