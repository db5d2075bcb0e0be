"""Find a table's header among the first rows of its grid, and name the columns by it."""

import re
from collections.abc import Collection
from itertools import pairwise

import numpy as np

from yoin.io.columns import folded
from yoin.io.grids.rows import YEAR, RowClassifier, cell_at
from yoin.io.numbers import looks_like_number
from yoin.io.totals import TOTAL

BODY_RUN = 3  # so many rows of data in a row mark the table's body
_MAX_TITLES = 300  # lines: an instrument's log may list all its settings above the table
_COMPARED = 30  # rows below a doubtful header, that show what its columns hold
_USUAL_NAME = re.compile(r"(?i)#?(date|time|year|yy|month|period|title)")


def find_header(sample: list[list[str]], classifier: RowClassifier, known: Collection[str]) -> tuple[int | None, int]:
    """The places of the header, if any, and of the first row of data. A `known` name marks the header."""
    if not classifier.valued:  # all is text, so the header is the first row with as many cells as the rest
        full = (place for place, row in enumerate(sample) if sum(cell != "" for cell in row) >= len(classifier.used))
        place = next(full, 0)
        return place, place + 1
    candidates, body = _above_the_body(sample, classifier, known)

    def names(place: int) -> list[str]:
        return [sample[place][column] for column in classifier.used if cell_at(sample[place], column)]

    def likeness_to_header(place: int) -> tuple[int, ...]:
        """The signs of a header, strongest first. Of rows that are alike in all of them, the lowest wins."""
        row = sample[place]
        has_units = any(re.match(r"[(\[°%]", cell) for cell in row)
        is_usual = _has_name(row, known) or bool(_USUAL_NAME.fullmatch(row[0]))
        return (
            len(names(place)),
            len(set(names(place))),
            "data" not in classifier.kinds(row),
            is_usual,
            not has_units,
            place,
        )

    if len(classifier.used) == 1:  # a word among the first values is a slip, and no header
        candidates = [place for place in candidates if not any(map(classifier.is_data, sample[:place]))] or candidates
    best = max(candidates, key=likeness_to_header, default=None)
    # Above dated rows, a line with too few names is a title. Above bare numbers, it is a header that does not fit.
    if best is not None and not all(looks_like_number(cell) for cell in sample[body] if cell):
        row = sample[best]
        corner = next((column for column in classifier.used if cell_at(row, column)), 0)  # often left empty
        min_names = max(len(classifier.used) - 1, min(len(classifier.used), 2))
        best = best if len(names(best)) + sum(column < corner for column in classifier.used) >= min_names else None
    if best is None:
        return None, body
    first = best + 1
    while first < body and _is_heading(sample[first], classifier):
        first += 1
    is_total_above = any(re.search(TOTAL, cell) for cell in sample[first][len(sample[best]) :])
    return best, first + 1 if is_total_above else first


def _above_the_body(
    sample: list[list[str]], classifier: RowClassifier, known: Collection[str]
) -> tuple[list[int], int]:
    """The rows that could be the header, and the first of those that surely hold data."""

    def first_data(start: int, run: int, otherwise: int) -> int:
        places = range(start, min(len(sample), _MAX_TITLES))
        return next((place for place in places if all(map(classifier.is_data, sample[place : place + run]))), otherwise)

    body = first_data(0, BODY_RUN, first_data(0, 1, 0))
    above = [place for place in range(body) if "text" in classifier.kinds(sample[place])]
    # Times across the columns look like data. They may take a few rows, as years above quarters do.
    for place in reversed(range(max(0, body - BODY_RUN), min(body + BODY_RUN, len(sample) - 1))):
        below = sample[max(place + 1, body) :][:_COMPARED]
        has_years = place <= body and _has_years_across(sample[place], below, classifier)
        if has_years or (
            classifier.is_data(sample[place]) and _has_times_above_numbers(sample[place], below, classifier)
        ):
            return [place], first_data(place + 1, 1, place + 1)
    row, below = sample[body], sample[body + 1 :][:_COMPARED]
    is_header = below and not above and (_has_name(row, known) or _counts_columns(row, below, classifier))
    return ([body], body + 1) if is_header else (above, body)


def _has_name(row: list[str], known: Collection[str]) -> bool:
    names = [*row, *column_names(row)[:1]]
    return not set(map(folded, known)).isdisjoint(map(folded, names))


def _is_heading(row: list[str], classifier: RowClassifier) -> bool:
    """Whether a row between the header and the body, such as one of units, belongs to the header."""
    kinds = classifier.kinds(row)
    if classifier.is_of_known_series(row):
        return False
    if "data" in kinds:
        return (
            kinds[0] == "text"
            and classifier.valued[0] in classifier.dated
            and not re.search(r"\d", row[classifier.valued[0]])
        )
    return "text" in kinds or (len(row) > 1 and set(row[1:]) <= {"", "-"})


def _has_times_above_numbers(row: list[str], below: list[list[str]], classifier: RowClassifier) -> bool:
    kinds_below = {column: {classifier.kind(other, column) for other in below} for column in classifier.valued}
    kinds = [
        classifier.kind(row, column) for column, own in kinds_below.items() if "number" in own and "time" not in own
    ]
    return kinds.count("time") > kinds.count("number")


def _labels_and_numbers(row: list[str], classifier: RowClassifier) -> tuple[list[str], list[str]]:
    """The kinds of a row's first cells, and the numbers after those."""
    start = next((column for column in classifier.valued if classifier.kind(row, column) == "number"), len(row))
    return [classifier.kind(row, column) for column in range(start)], list(filter(looks_like_number, row[start:]))


def _has_years_across(row: list[str], below: list[list[str]], classifier: RowClassifier) -> bool:
    """Or codes that start with a year. Values that only resemble those are uneven, or like the ones below them."""
    labels, cells = _labels_and_numbers(row, classifier)
    if (
        len(cells) < (2 if labels else 3)
        or "time" in labels
        or not all(re.fullmatch(YEAR + r"(\d\d|\d{4}|\.\d\d?)?", x) for x in cells)
    ):
        return False
    steps = {round(second - first, 2) for first, second in pairwise(map(float, cells))}
    others = [float(cell) for cell in below[0][len(labels) :] if re.fullmatch(r"[0-9]+", cell)]
    is_like_below = len(cells) < 5 and others and all(abs(other / float(cells[0]) - 1) < 0.1 for other in others)
    return (min(steps) > 0 or max(steps) < 0) and len(steps) <= 2 + len(cells) // 8 and not is_like_below


def _counts_columns(row: list[str], below: list[list[str]], classifier: RowClassifier) -> bool:
    """Whether a row is 0, 1, 2 and so on, as pandas names columns, or counts from 1 after a label."""
    labels, cells = _labels_and_numbers(row, classifier)
    if not cells or "time" in labels:
        return False
    if cells != list(map(str, range(len(cells)))):
        return bool(labels) and len(cells) >= 4 and cells == list(map(str, range(1, len(cells) + 1)))
    if len(cells) > 2 or set(labels) == {"blank"}:
        return True
    columns = ([other[column] for other in below if column < len(other)] for column in classifier.valued)
    return not labels and all(_is_out_of_keeping(name, column) for name, column in enumerate(columns))


def _is_out_of_keeping(first: int, cells: list[str]) -> bool:
    """Whether a whole number is unlike the values below it, in its size or in its spelling."""
    try:
        values = np.array([cell.replace(",", ".") for cell in cells if cell], dtype=np.float64)
    except ValueError:
        return False
    if len(values) < 3 or not np.isfinite(values).all():
        return False
    steps = np.abs(np.diff(values))
    runs_on = abs(2 * values[0] - values[1] - first) < steps[0] / 4  # as a sampled sine does from its first 0
    all_have_marks = all(re.search(r"[.,]|^$", cell) for cell in cells)
    return bool(abs(values[0] - first) > 2 * steps.max() or (all_have_marks and not runs_on))


def stacked(above: list[list[str]], header: list[str], below: list[list[str]]) -> list[str]:
    """One heading for each column. The header's other rows tell apart those that it repeats, and fill its corner."""
    width = max(len(row) for row in [header, *below])
    names, *others = ((row + [""] * width)[:width] for row in [header, *below, *reversed(above)])
    corner = next((place for place, name in enumerate(names) if name), 0)
    for number, row in enumerate(others):
        is_below, filled = number < len(below), [name for name in names if name]
        if is_below and width > 2 and not any(row[1:]) and re.fullmatch(r"\D+", row[0]):
            names[0] = row[0]  # pandas writes the name of its index on a row of its own
        elif len(set(filled)) < len(filled):
            pairs = (
                zip(names, _filled_rightwards(row), strict=True)
                if is_below
                else zip(_filled_rightwards(row), names, strict=True)
            )
            joined = [" ".join(dict.fromkeys(filter(None, pair))) for pair in pairs]
            if len(set(joined)) > len(set(names)):
                names = [names[0] or row[0], *joined[1:]]
        elif number <= len(below) and any(row[corner:]):
            names[:corner] = [name or cell for name, cell in zip(names[:corner], row, strict=False)]
    return names


def _filled_rightwards(row: list[str]) -> list[str]:
    """A heading written once stands over the columns to its right too. The first heads only its own."""
    cells = list(row)
    for place in range(2, len(cells)):
        cells[place] = cells[place] or cells[place - 1]
    return cells


def column_names(header: list[str]) -> list[str]:
    names: dict[str, None] = {}
    for number, cell in enumerate(header, start=1):
        name = " ".join(cell.removeprefix("# ").split()) or f"column {number}"
        names[name if name not in names else f"{name} (column {number})"] = None
    return list(names)
