"""Long tables with the series' names and times, and how one shows itself in a notebook."""

from html import escape
from typing import Any

import numpy as np
import pandas as pd

from yoin._base import Ints
from yoin.io.text import printable
from yoin.timeseries.panel.panel import Panel

_MAX_ROWS, _MAX_NOTES, _MAX_LENGTH = 12, 5, 300


def long_table(
    panel: Panel, has_names: bool, series: Ints, rows: dict[str, Ints], numbers: dict[Any, Any], by_series: bool = True
) -> pd.DataFrame:
    """`rows`, counted from each series' first value, become columns of times. It may be sorted `by_series`."""
    order = np.argsort(series, kind="stable") if by_series else np.arange(len(series))
    series = series[order]
    columns: dict[Any, Any] = {"series": pd.Index(panel.names).take(series)} if has_names else {}
    columns |= {name: panel.times_at(series, own[order]) for name, own in rows.items()}
    return pd.DataFrame(columns | {name: values[order] for name, values in numbers.items()})


def as_html(heading: str, table: pd.DataFrame, notes: list[str], failures: dict[Any, str]) -> str:
    """A heading, the ends of a table, and the first notes. A user's words are neither markup nor mathematics."""
    lines = [*notes, *(f"Could not forecast {name}: {cause}" for name, cause in failures.items())]
    if len(lines) > _MAX_NOTES + 1:
        lines[_MAX_NOTES:] = [f"And {len(lines) - _MAX_NOTES:,} more, in notes and failures."]
    items = "".join(f"<li>{escape(_shortened(line))}</li>" for line in lines)
    words = [name for name in ("series", "method") if name in table]
    rows = table.to_html(
        index=False,
        max_rows=_MAX_ROWS,
        border=0,
        na_rep="",
        float_format="{:.6g}".format,
        formatters=dict.fromkeys(words, _shortened),
    )
    return f'<div class="tex2jax_ignore mathjax_ignore"><b>{escape(heading)}</b>{rows}<ul>{items}</ul></div>'


def _shortened(text: Any) -> str:
    return printable(str(text)[:_MAX_LENGTH]) + ("…" if len(str(text)) > _MAX_LENGTH else "")
