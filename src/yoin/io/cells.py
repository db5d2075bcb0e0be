"""A column's cells as Arrow text, which is searched and converted in bulk."""

import unicodedata
from collections.abc import Callable, Collection
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import compute

from yoin._base import Bools, Ints

TEXT = pd.StringDtype("pyarrow")
MISSING = frozenset(
    ["", "na", "n/a", "n.a.", "n.a", "#n/a", "#na", "<na>", "nan", "-nan", "nat", "null", "none", "missing", "\\n"]
    + ["?", ":", "/", "n/e", "n.d.", "(na)", "no data", "\N{EN DASH}", "\N{EM DASH}", "\N{HORIZONTAL ELLIPSIS}"]
    + [mark * count for mark in "-.*" for count in range(1, 7)]
)
DASH = "-"
DASHES = frozenset(["-", "--", "---", "\N{EN DASH}", "\N{EM DASH}"])  # among MISSING, though each may stand for zero
_SAMPLE = 200  # cells: enough to tell what most of a column holds, and few enough to judge one by one in Python
_FIRST_CELLS = 5000  # among so many, some cell recurs in a column of up to a million distinct ones


def arrow_text(column: pd.Series) -> pa.Array:
    """Each cell as it would be written, and "" for a null."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        codes = column.cat.codes.to_numpy()
        return arrow_text(pd.Series(column.cat.categories)).take(pa.array(codes, mask=codes < 0)).fill_null("")
    text = pa.array(column.astype(TEXT).array, pa.large_string())
    if isinstance(text, pa.ChunkedArray):
        text = text.chunk(0) if text.num_chunks == 1 else text.combine_chunks()
    return text.fill_null("") if text.null_count else text


def matches(text: pa.Array, pattern: str) -> Bools:
    """Where the pattern, in RE2's syntax, is found."""
    return as_mask(compute.match_substring_regex(text, pattern))


def is_among(text: pa.Array, words: Collection[str]) -> Bools:
    """In any letter case. `words` are in lower case."""
    found = np.ones(len(text), dtype=np.bool_) if any(word[-1:].isdigit() for word in words) else ~ends_in_digit(text)
    found[found] = as_mask(
        compute.is_in(compute.utf8_lower(compute.filter(text, found)), pa.array(list(words), text.type))
    )
    return found


def _bytes_of(text: pa.Array) -> tuple[Any, Ints]:
    """Those of all the cells, and where each cell starts among them. Looking at them is far quicker than a search."""
    _, offsets, content = text.buffers()
    starts = np.frombuffer(offsets, np.int64)[text.offset :][: len(text) + 1] if len(text) else np.zeros(1, np.int64)
    return np.frombuffer(content or b"", np.uint8)[starts[0] : starts[-1]], starts - starts[0]


def ends_in_digit(text: pa.Array) -> Bools:
    content, starts = _bytes_of(text)
    last = content[starts[1:] - 1] if len(content) else np.zeros(len(text), np.uint8)
    return np.asarray((starts[1:] > starts[:-1]) & (last >= ord("0")) & (last <= ord("9")))


def has_words(text: pa.Array) -> bool:
    """Whether any cell has a letter, other than the T and the Z of ISO times."""
    content = _bytes_of(text)[0]
    return bool(
        content.max(initial=0) >= ord("A")
        and ((content >= ord("A")) & (content != ord("T")) & (content != ord("Z"))).any()
    )


def is_empty(text: pa.Array) -> Bools:
    return as_mask(compute.equal(text, ""))


def as_mask(flags: Any) -> Bools:
    return np.asarray(flags, dtype=np.bool_)


def distinct(text: pa.Array) -> tuple[Ints, list[str]]:
    """Each cell's place among the distinct ones, and those."""
    encoded = text.dictionary_encode()
    return np.asarray(encoded.indices, dtype=np.int64), encoded.dictionary.to_pylist()


def for_each_cell(text: pa.Array, function: Callable[[pa.Array], Any]) -> Any:
    """What `function` gives for each cell. Cells that recur are worked out once.

    Finding the distinct cells costs more than it saves in a column such as order numbers, whose first cells all differ.
    """
    if len(text[:_FIRST_CELLS].unique()) == len(text[:_FIRST_CELLS]):
        return function(text)
    encoded = text.dictionary_encode()
    return function(encoded.dictionary)[encoded.indices]


def without_idle_zeros(text: pa.Array) -> pa.Array:
    """With 7 for 7.0, 1.5 for 1.50, and a date alone for its midnight, since programs differ in writing those."""
    content = _bytes_of(text)[0]
    if not ((content == ord(".")) | (content == ord(":"))).any():
        return text
    text = compute.replace_substring_regex(text, r"^(-?\d+)(?:\.0+|(\.\d*[1-9])0+)$", r"\1\2")
    return compute.replace_substring_regex(text, r"[ T]00:00:00(\.0+)?$", "")


def digests(column: pd.Series) -> Any:
    """For each cell, a number of 32 bits that is never 0, and the same whether the cell is typed or is text."""
    return for_each_cell(arrow_text(column), _digests)


def _digests(text: pa.Array) -> Any:
    cells = compute.utf8_normalize(text, "NFKD")
    cells = without_idle_zeros(compute.replace_substring(cells, ",", "."))  # either decimal mark
    cells = compute.if_else(is_among(cells, MISSING), "", compute.utf8_lower(cells))
    hashes = pd.util.hash_array(cells.to_numpy(zero_copy_only=False), categorize=False)
    return hashes.astype(np.int32) | 1


def as_it_looks(text: str) -> str:
    """Without the differences that cannot be seen: how accents are composed, and no-break spaces."""
    return text if text.isascii() else unicodedata.normalize("NFC", text).replace("\N{NO-BREAK SPACE}", " ")


def sample_cells(column: pd.Series) -> list[str]:
    """A few hundred of the cells that are not missing, as text, from all through the column."""
    rows = len(column)
    if rows <= 10 * _SAMPLE:
        places = np.arange(rows)
    else:
        places = np.sort(np.random.default_rng(0).integers(0, rows, 10 * _SAMPLE))
    text = compute.utf8_trim_whitespace(arrow_text(column.iloc[places]))
    cells = compute.filter(text, ~is_among(text, MISSING)).to_pylist()
    if not cells and rows > len(places):  # a column that is nearly all empty
        text = arrow_text(column)
        cells = compute.filter(text, ~is_among(text, MISSING))[:_SAMPLE].to_pylist()
    return [cells[place] for place in np.linspace(0, len(cells) - 1, min(len(cells), _SAMPLE)).astype(int)]
