"""Find the table in a grid: below any titles, above any notes, and without the comments among its rows."""

import numpy as np
import pandas as pd
from pyarrow import compute

from yoin.errors import InputError
from yoin.io.cells import arrow_text, as_mask, ends_in_digit, is_among, matches
from yoin.io.grids.grid import Grid
from yoin.io.grids.headers import BODY_RUN, find_header, stacked
from yoin.io.grids.rows import CLASSIFIED_COLUMNS, RowClassifier, Vocabulary

_MAX_NOTES = 200  # lines below the table: official statistics may have a footnote for each country
_MAX_STACKED = 3  # further rows of a header, above it and below it, as for a group, a name and a unit
_NO_DATA = "The input has no rows of data: give a table with a column of values."


class ExtraCellsError(InputError):
    """A row has more cells than the header, perhaps because the separator was mistaken."""


class LoneLineError(InputError):
    """The input is one line of words, which may be the header of a table that has no rows."""

    def __init__(self, cells: list[str]) -> None:
        super().__init__(_NO_DATA)
        self.cells = cells


def find_table(grid: Grid, vocabulary: Vocabulary) -> tuple[pd.DataFrame, list[str], list[str]]:
    """The rows of data, each column's heading, and notes. A row with a name from an earlier file is the header."""
    sample = [row.cells for row in grid.head]
    if not any(map(any, sample)):
        raise InputError("The input is empty: give a table with a column of values.")
    classifier = RowClassifier(sample, vocabulary)
    if not classifier.valued and len(sample) < 2:
        raise LoneLineError(sample[0])
    if not classifier.valued and len(classifier.used) < 2:
        raise InputError(_NO_DATA)
    place, first = find_header(sample, classifier, vocabulary.names)
    only_header = InputError("The input has a header but no rows of data.")
    if first == len(sample):
        raise only_header
    header = [""] * max(map(len, sample[first:]))
    if place is not None:
        header = stacked(sample[:place][-_MAX_STACKED:], sample[place], sample[place + 1 : first][:_MAX_STACKED])
    frame, overlong, remarks = grid.body(grid.head[first].number, len(header))
    frame = _without_interruptions(frame, classifier, [] if place is None else sample[place])

    tail = _as_rows(frame.iloc[-_MAX_NOTES:])
    below = next((back for back, row in enumerate(reversed(tail)) if not classifier.is_note(row)), len(tail))
    if below == len(frame):
        raise only_header
    frame = frame.iloc[: len(frame) - below]
    too_long = frame.index.intersection(list(overlong)).tolist()
    # If most rows have more cells, the header lacks a name. After a number, a few words are only a remark on it.
    are_remarks = 2 * len(too_long) < len(frame) and len(header) - 1 in classifier.valued
    if too_long := [number for number in too_long if not (are_remarks and number in remarks)]:
        raise ExtraCellsError(
            f"Row {min(too_long)} has {overlong[min(too_long)]} fields, but the header names {len(header)}: "
            "give each column a name, and quote any value that contains the separator."
        )

    notes = []
    if above := (first if place is None else first - 1):
        notes.append(f"Skipped {above} line(s) of titles above the data, which starts at row {frame.index[0]}.")
    if remarked := [number for number in sorted(remarks) if number in frame.index]:
        example = f"{remarks[remarked[0]]!r:.40} in row {remarked[0]}"
        notes.append(f"Passed over the remarks at the end of {len(remarked):,} row(s), such as {example}.")
    if below:
        notes.append(f"Skipped {below} line(s) of notes or totals after row {frame.index[-1]}.")
    if len(header) == 1 and (empty := frame.index[-1] - frame.index[0] + 1 - len(frame)):
        notes.append(f"Skipped {empty:,} line(s) with no value; write NA for a value that is missing.")
    if header == ["0"]:
        notes.append("Took the 0 in the first row for a header, as pandas writes it.")
    return frame, header, notes


def _as_rows(frame: pd.DataFrame) -> list[list[str]]:
    columns = [arrow_text(frame[place]).to_pylist() for place in frame.columns[:CLASSIFIED_COLUMNS]]
    return list(map(list, zip(*columns, strict=True)))


def _without_interruptions(frame: pd.DataFrame, classifier: RowClassifier, header: list[str]) -> pd.DataFrame:
    """Drop comments, and the header where it comes again. The header of another table stops the run."""
    first = arrow_text(frame[0])
    suspect = as_mask(compute.or_(compute.starts_with(first, "#"), compute.equal(first, (header or ["#"])[0])))
    if classifier.valued and classifier.valued[-1] < frame.shape[1]:
        values = arrow_text(frame[classifier.valued[-1]])
        non_numeric = np.flatnonzero(~ends_in_digit(values))
        others, suspect = values.take(non_numeric), suspect.copy()
        suspect[non_numeric] |= ~(is_among(others, classifier.blanks) | matches(others, r"\d"))
    places, dropped = np.flatnonzero(suspect), set()
    for place, row in zip(places, _as_rows(frame.iloc[places]) if len(places) else [], strict=True):
        # A series may be named "# 12".
        is_comment = row[0][:2] in ("# ", "#") and not (classifier.is_data(row) and classifier.valued[0] > 0)
        is_header = bool(header) and row[: len(header)] == header[: len(row)]
        if (
            is_header
            and place > 0
            and place - 1 not in dropped
            and _is_title(frame.iloc[place - 1 : place], classifier)
        ):
            raise _second_table(frame.index[place - 1], _as_rows(frame.iloc[place - 1 : place])[0])
        if is_comment or is_header:
            dropped.add(place)
        elif set(classifier.kinds(row)) == {"text"} and len(classifier.used) > 1 and 0 < place < len(frame) - BODY_RUN:
            after_break = frame.index[place] - frame.index[place - 1] > 1 or place - 1 in dropped
            following = frame.iloc[place + 1 : place + 1 + BODY_RUN]
            if (after_break or len(classifier.valued) > 1) and all(map(classifier.is_data, _as_rows(following))):
                raise _second_table(frame.index[place], row)
    return frame.drop(index=frame.index[sorted(dropped)]) if dropped else frame


def _is_title(one_row: pd.DataFrame, classifier: RowClassifier) -> bool:
    [row] = _as_rows(one_row)
    is_alone = len(classifier.used) > 1 and not any(row[1:])
    return is_alone and classifier.kind(row, 0) == "text"


def _second_table(number: int, row: list[str]) -> InputError:
    return InputError(
        f"Row {number} starts a second table ({', '.join(filter(None, row)):.60}): keep one table in the file."
    )
