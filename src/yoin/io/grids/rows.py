"""Tell whether a row of a grid holds data, by how it compares with the rows that surely do."""

import re
from collections import Counter
from collections.abc import Collection
from typing import Literal, NamedTuple

from yoin.io.cells import as_it_looks
from yoin.io.dates import looks_like_time
from yoin.io.numbers import looks_like_number, unit_of
from yoin.io.totals import TOTAL

CLASSIFIED_COLUMNS = 100  # a wide table shows what a row is well before its last column
YEAR = r"(1[89]|20)\d\d"
CellKind = Literal["blank", "number", "time", "text"]


class Vocabulary(NamedTuple):
    """The cells whose meaning is known before the table is read."""

    blanks: frozenset[str]  # in lower case
    names: Collection[str] = ()  # of the columns of earlier files
    labels: Collection[str] = ()  # of their series


def cell_at(row: list[str], column: int) -> str:
    """Empty beyond the end of a short row."""
    return row[column] if column < len(row) else ""


class RowClassifier:
    """It learns from the later rows of a sample, which are past any titles, what each column holds.

    `used` are the places of the columns that are mostly filled, `valued` of those that hold numbers or times, and
    `dated` of those that hold times.
    """

    def __init__(self, sample: list[list[str]], vocabulary: Vocabulary) -> None:
        self.blanks, self.labels, self._known_kinds = vocabulary.blanks, vocabulary.labels, dict[str, CellKind]()
        body = [row[:CLASSIFIED_COLUMNS] for row in sample[len(sample) // 3 :][-60:]]
        units = Counter(unit_of(cell) for row in body for cell in row)
        self.units = {unit for unit, count in units.items() if unit and count >= min(3, len(body))}
        self.used, self.valued, self.dated = [], [], []
        for column in range(max(map(len, body))):
            kinds = Counter(self.kind(row, column) for row in body)
            years = sum(bool(re.fullmatch(YEAR, cell_at(row, column))) for row in body)
            if 2 * kinds["blank"] < len(body):
                self.used.append(column)
            if kinds["number"] + kinds["time"] >= max(kinds["text"], 1 if len(body) < 10 else 2):
                self.valued.append(column)
            if 2 * (kinds["time"] + years) > kinds["time"] + kinds["number"] and column in self.valued:
                self.dated.append(column)

    def kind(self, row: list[str], column: int) -> CellKind:
        cell = cell_at(row, column)
        if cell not in self._known_kinds:
            self._known_kinds[cell] = self._kind_of(cell)
        return self._known_kinds[cell]

    def _kind_of(self, cell: str) -> CellKind:
        if cell.lower() in self.blanks or cell.startswith(": "):
            return "blank"
        if looks_like_number(cell):
            return "number"
        if looks_like_time(cell):
            return "time"
        return "number" if unit_of(cell) in self.units else "text"

    def kinds(self, row: list[str]) -> list[str]:
        """For each valued column: data, text or blank."""
        kinds = (self.kind(row, column) for column in self.valued)
        return ["data" if kind in ("number", "time") else kind for kind in kinds]

    def is_data(self, row: list[str]) -> bool:
        kinds = self.kinds(row)
        if "data" not in kinds or 2 * kinds.count("text") >= len(kinds) + (kinds[0] == "text"):
            return False
        if kinds[0] != "text":
            return True
        # A name may stand among ids that are numbers, but not among dates.
        has_date = any(self.kind(row, column) == "time" for column in self.dated)
        return self.valued[0] not in self.dated and (has_date or kinds.count("data") > 1)

    def is_of_known_series(self, row: list[str]) -> bool:
        """Such a row is data, however badly it is written."""
        return sum(cell != "" for cell in row) > 1 and any(as_it_looks(cell) in self.labels for cell in row if cell)

    def is_note(self, row: list[str]) -> bool:
        """Whether a row below the table is a remark or a total."""
        kinds, given = self.kinds(row), sum(cell != "" for cell in row)
        is_total = any(re.search(TOTAL, cell) and as_it_looks(cell) not in self.labels for cell in row[:2])
        if self.is_of_known_series(row) and not is_total:
            return False
        if not kinds:
            return given == 1
        if given >= max(3, len(self.used) - 1) and len(self.valued) < len(self.used) and not is_total:
            return False  # a full row of a table that has columns of text
        if kinds[0] == "text":  # unless it is a number or a date with a slip in it
            label = row[self.valued[0]]
            has_year = bool(re.search(YEAR + r"|^\S+[./-]\S+[./-]\d\d$", label)) and set(kinds[1:]) == {"data"}
            is_slip = has_year or re.fullmatch(r"[-+]?\d\S*( [\d:]+| [^\W\d]{1,4})?", label)
            return is_total or not (is_slip or self.is_data(row))
        if given == 1 and len(self.used) > 1 and self.valued[0] > 0 and row[0]:
            return True
        return ("data" not in kinds and len(kinds) > 1) or (is_total and kinds[0] != "data")
