"""Turn a table's columns, text and empty cells included, into numbers and labels."""

import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from yoin._base import Floats, Ints
from yoin.errors import InputError
from yoin.io.cells import arrow_text, as_it_looks, distinct, sample_cells
from yoin.io.columns import find_column, is_row_counter
from yoin.io.numbers import looks_like_number, parse_numbers, unit_of
from yoin.io.tables import Table

MAX_LEVELS = 100  # a column's commonest words, each of which becomes a feature
MAX_CLASSES = 1000  # with more, the column is a number or a name rather than a label
MAX_VALUES = 200_000_000  # 1.6 GB of floats
_NO_LABEL = ("", "?", "#N/A")
_DOUBTFUL = ("na", "n/a", "#n/a", "nan", "null", "?")  # each may be a word, or stand for none

Words = NDArray[np.object_]  # of str


@dataclass
class FeatureEncoder:
    """For each column, the number that fills its gaps and whether gaps get a flag, or else its known words."""

    target: str
    fills: dict[str, tuple[float, bool]]
    words: dict[str, list[str]]
    missing: list[str]

    def encode(self, table: Table, decimal: str | None) -> Floats:
        """Columns are matched by name. A word that training did not see sets no column."""
        frame, parts = table.frame, []
        width = 2 * len(self.fills) + sum(map(len, self.words.values()))
        if width * len(frame) > MAX_VALUES:
            raise InputError(f"The table would make over {MAX_VALUES:,} numbers: use fewer rows or columns.")
        for name, (fill, flagged) in self.fills.items():
            values = _numbers(table, find_column(frame, name), self.missing, decimal)
            parts.append(np.where(np.isnan(values), fill, values))
            if flagged:
                parts.append(np.isnan(values))
        for name, words in self.words.items():
            codes = pd.Index(words).get_indexer(_as_known(_words(frame[find_column(frame, name)]), words))
            parts.append(codes[:, None] == np.arange(len(words)))
        return np.column_stack(parts).astype(np.float64)


def find_features(
    table: Table, rows: Ints, target: str, missing: Sequence[str], decimal: str | None
) -> tuple[FeatureEncoder, list[str]]:
    """Words and fills come from `rows` alone. Also return notes on what was done."""
    features, unused = FeatureEncoder(target, {}, {}, list(missing)), []
    for name, column in sorted(table.frame.drop(columns=target).items(), key=lambda item: item[0].casefold()):
        cells = [cell for cell in sample_cells(column) if cell not in missing]
        if _are_numbers(cells):
            values = _numbers(table, name, missing, decimal)[rows]
            if np.isnan(values).all() or is_row_counter(column):
                unused.append(name)
            else:
                features.fills[name] = float(np.nanmedian(values)), bool(np.isnan(values).any())
            continue
        counts = pd.Series(_words(column.iloc[rows])).value_counts()
        # Words that hardly recur, such as names and dates, identify a row rather than describe it.
        if len(counts) < 2 or len(counts) > max(10, len(rows) / 2):
            unused.append(name)
        else:
            features.words[name] = sorted(
                counts.sort_index().sort_values(ascending=False, kind="stable").index[:MAX_LEVELS]
            )
    if not features.fills and not features.words:
        raise InputError(f"No column is left to predict {target} from.")
    notes = [f"Left out {', '.join(unused)}: empty, constant, or different in nearly every row."] if unused else []
    if gapped := [name for name, (_, flagged) in features.fills.items() if flagged]:
        notes.append(f"Filled empty cells with the median, and flagged them, in {', '.join(gapped)}.")
    return features, notes


def _are_numbers(cells: list[str]) -> bool:
    """Nearly all of them, perhaps with one unit."""
    units = Counter(unit_of(cell) for cell in cells if not looks_like_number(cell))
    with_usual_unit = sum(count for unit, count in units.items() if unit and 2 * count > len(cells))
    return units.total() - with_usual_unit < 0.05 * len(cells)


def read_labels(column: pd.Series, missing: Sequence[str], classes: Sequence[str] = ()) -> tuple[Words, list[str]]:
    """Each label as it is written, or "" for none, and notes on those that may not be meant so."""
    labels = _words(column)
    labels[pd.Series(labels).isin([*_NO_LABEL, *missing]).to_numpy()] = ""
    labels = _as_known(labels, classes)
    variants: dict[str, list[str]] = {}
    for label in pd.unique(labels[labels != ""]):
        variants.setdefault(_normalised(label), []).append(label)
    notes = [f"Took {label} for a label; if it means none, give --missing {label}." for label in variants.pop("", [])]
    if alike := next((same for same in variants.values() if len(same) > 1), None):
        notes.append(f"Took {alike[0]} and {alike[1]} for different labels; if they are one, write them alike.")
    return labels, notes


def _words(column: pd.Series) -> Words:
    places, cells = distinct(arrow_text(column))
    if column.dtype.kind == "f":  # whole numbers beside a null
        cells = [cell.removesuffix(".0") for cell in cells]
    return np.array([as_it_looks(cell).strip() for cell in cells], dtype=object)[places]


def _as_known(words: Words, known: Sequence[str]) -> Words:
    """A word that is not known as it is written takes the spelling of the only known one that it resembles."""
    alike = Counter(map(_normalised, known))
    variants = {_normalised(word): word for word in known if alike[_normalised(word)] == 1}
    exact = {"", *known}
    matched = {word: word if word in exact else variants.get(_normalised(word), word) for word in set(words)}
    return np.array([matched[word] for word in words], dtype=object)


def _normalised(word: str) -> str:
    text = " ".join(unicodedata.normalize("NFKC", word).casefold().split())
    return "" if text in _DOUBTFUL else text.removesuffix(".") or text


def _numbers(table: Table, name: str, missing: Sequence[str], decimal: str | None) -> Floats:
    column = table.frame[name]
    separator = table.dialect.separator
    values, unreadable, *_ = parse_numbers(column, missing=missing, decimal=decimal, separator=separator)
    if unreadable.any():
        place = unreadable.argmax()
        raise InputError(
            f"Row {column.index[place]} has {str(column.iloc[place])[:40]!r} in {name}, which is not a finite number: "
            "correct it, or name it with --missing."
        )
    return values
