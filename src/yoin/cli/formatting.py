"""Tables and the verdict as lines of text, for the summaries that commands print."""

from collections.abc import Iterator, Sequence

import numpy as np

from yoin._base import Ints
from yoin.forecasting.results.past.verdict import Verdict

MAX_LISTED = 12  # rows of a table
_MAX_STEP_GROUPS = 4


def step_groups(steps: Sequence[int]) -> dict[str, Ints]:
    """A horizon in up to four parts: each one's label, such as 1-6, and its places among the steps."""
    groups = {}
    for places in np.array_split(np.arange(len(steps)), min(_MAX_STEP_GROUPS, len(steps))):
        first, last = steps[places[0]], steps[places[-1]]
        groups[str(first) if first == last else f"{first}-{last}"] = places
    return groups


def aligned(rows: list[list[str]]) -> Iterator[str]:
    """The lines of a table whose first column holds labels."""
    label_width, *widths = (max(map(len, column)) for column in zip(*rows, strict=True))
    for label, *cells in rows:
        padded = (f"{cell:>{width + 3}}" for cell, width in zip(cells, widths, strict=True))
        yield f"    {label:<{label_width}}" + "".join(padded)


def verdict_lines(verdict: Verdict) -> Iterator[str]:
    yield f"Verdict: {verdict.text}."
    yield from (f"  {finding}" for finding in verdict.findings)
