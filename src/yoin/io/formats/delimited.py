"""Split text into cells. A row's number is the one that a spreadsheet would show."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import islice

import numpy as np
import pyarrow as pa
import pyarrow.csv
from pyarrow import compute

from yoin.errors import InputError
from yoin.io import limits
from yoin.io.grids.grid import HEAD_ROWS, Body, Row, joined_body
from yoin.io.numbers import unit_of

_SEPARATORS = ["\t", ";", "|", ",", " "]  # a comma or a space may also sit inside a number or a date
_SEPARATOR_NAMES = {"tab": "\t", "\\t": "\t", "space": " ", "comma": ",", "semicolon": ";", "none": None}
_NO_SEPARATOR = "\x1f"
_SAMPLE_LINES, _SAMPLE_CHARACTERS = 400, 400_000  # by which the separator is found; they reach well past any titles
_MAX_CELL_LINES = 50  # a cell with more is the rest of the file, after a quotation mark that was never closed


def named_separator(name: str) -> str | None:
    separator = _SEPARATOR_NAMES.get(name.lower(), name)
    if separator and (len(separator.encode()) != 1 or separator in '"\r\n'):
        raise InputError(f"--separator {name} is not allowed: give one character, or tab, space or none.")
    return separator


def find_separator(text: str, usual: str | None = None) -> str | None:
    """The separator of the lines that hold the table, away from titles and notes; None for one column."""
    start = re.sub(r'"[^"]*"', "0", text[:_SAMPLE_CHARACTERS]).replace("'", "")
    lines = [line.strip(" ") for line in start.splitlines()[: 2 * _SAMPLE_LINES] if re.search(r"\w", line)]
    uncommented = [line for line in lines if not line.startswith("#")]
    lines = (uncommented or lines)[:_SAMPLE_LINES]
    numeric = [line for line in lines if re.search(r"\d", line)]
    lines = numeric if 4 * len(numeric) > len(lines) else lines
    middle = [re.sub(" +", " ", line) for line in lines[len(lines) // 3 : len(lines) - len(lines) // 4]]
    if usual and usual not in ", " and all(usual in line for line in middle):
        return usual
    # Spaces are offered only where nothing else occurs, since even rows with other separators have them.
    offered = [mark for mark in _SEPARATORS[:-1] if 2 * sum(mark in line for line in middle) > len(middle)]
    if len(offered) == 1:
        return offered[0]
    if not offered and middle and _are_quantities(middle, start):
        return None  # as for 1.2 M and 5 kg
    sniffer = csv.Sniffer()
    sniffer.preferred = _SEPARATORS
    try:
        return sniffer.sniff("\n".join(middle[-60:]), "".join(offered) or " ").delimiter
    except csv.Error:
        return offered[0] if offered else None


def _are_quantities(middle: list[str], start: str) -> bool:
    """Whether the lines are numbers with their units, and not two columns with a name for each."""
    header = next((line for line in start.splitlines() if line.strip() and not line.startswith("#")), "")
    units = set(map(unit_of, middle))
    return "" not in units and (len(units) == 1 or len(header.split()) != 2 or bool(unit_of(header)))


class Delimited:
    """The first rows are split by Python, to find the layout, and then all of them by Arrow."""

    def __init__(self, text: str, separator: str | None) -> None:
        self.delimiter = separator or _NO_SEPARATOR
        ending = "\n" if "\n" in text else "\r"
        self.lines = text.count(ending) + (text[-1:] != ending)
        limits.check_shape(self.lines - HEAD_ROWS, 1)
        if separator == " ":
            text = re.sub(r"(?m)^ | (?=\r|$)", "", re.sub(r"[ \t]+", " ", text))
        elif '"' in text and ' "' in text:  # a quotation mark counts only at the very start of a cell
            text = re.sub(rf'(?m)(^|{re.escape(self.delimiter)}) +"(?!")', r'\1"', text)
        limits.check_shape(1, text[:_SAMPLE_CHARACTERS].partition(ending)[0].count(self.delimiter))
        self.content = text.encode()
        rows = enumerate(self._split(io.TextIOWrapper(io.BytesIO(self.content), "utf-8", newline="")), start=1)
        # A lone quoted "" is how a table of one column spells a missing value.
        filled = (Row(number, cells) for number, cells in rows if any(cells) or (cells and separator is None))
        self.head = list(islice(filled, HEAD_ROWS))

    def _split(self, lines: Iterable[str], number: int = 1) -> Iterator[list[str]]:
        try:
            for cells in csv.reader(lines, delimiter=self.delimiter):
                limits.check_shape(1, len(cells))
                if any(cell.count("\n") > _MAX_CELL_LINES for cell in cells):
                    raise csv.Error
                yield [cell.strip() for cell in cells]
                number += 1
        except csv.Error:
            raise _unclosed(number) from None

    def body(self, first: int, width: int) -> Body:
        usual = Counter(len(row.cells) for row in self.head if row.number >= first).most_common(1)[0][0]
        limits.check_shape(self.lines - first + 1, max(width, usual))
        table, uneven = self._parsed(usual)
        numbers = np.delete(np.arange(1, len(table) + len(uneven) + 1), [row.number - 1 for row in uneven])
        columns = [compute.utf8_trim_whitespace(column) for column in table.columns]
        if b'"' in self.content and self.lines > len(table) + len(uneven):
            _refuse_unclosed(columns, numbers)
        if self.delimiter == _NO_SEPARATOR:
            numbers, columns = numbers[columns[0].is_valid().to_numpy()], [columns[0].drop_null()]
        return joined_body(numbers, [column.fill_null("") for column in columns], uneven, first, width)

    def _parsed(self, width: int) -> tuple[pa.Table, list[Row]]:
        """The rows that have `width` cells, and the others."""
        names, others = [str(place) for place in range(width)], []

        def set_aside(row: pyarrow.csv.InvalidRow) -> str:
            others.append((row.number, row.text))
            return "skip"

        table = pyarrow.csv.read_csv(
            pa.BufferReader(self.content),
            pyarrow.csv.ReadOptions(use_threads=False, block_size=len(self.content) + 1, column_names=names),
            pyarrow.csv.ParseOptions(
                delimiter=self.delimiter,
                newlines_in_values=True,
                ignore_empty_lines=False,
                invalid_row_handler=set_aside,
            ),
            pyarrow.csv.ConvertOptions(
                column_types=dict.fromkeys(names, pa.large_string()),
                null_values=[""],
                strings_can_be_null=True,
                quoted_strings_can_be_null=False,
            ),
        )
        return table, [Row(number, next(self._split([text], number))) for number, text in others]


def _refuse_unclosed(columns: list[pa.ChunkedArray], numbers: np.ndarray) -> None:
    for column in columns:
        breaks = compute.count_substring(column, "\n").fill_null(0).to_numpy()
        if breaks.max(initial=0) > _MAX_CELL_LINES:
            raise _unclosed(numbers[breaks.argmax()])


def _unclosed(number: int) -> InputError:
    return InputError(f"Row {number} has a cell that never ends: look for an unclosed quotation mark.")
