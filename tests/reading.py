"""Read a table as the forecaster does, without the time that fitting it would take."""

import tempfile
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from yoin.io.tables import read_table
from yoin.timeseries.layout.frames import as_table
from yoin.timeseries.notation import parse_options
from yoin.timeseries.panel.panel import Panel, build_panel
from yoin.timeseries.parsing import parse_table

CASES = Path(__file__).parent / "io" / "cases"
VALUES = np.round(200 + 0.5 * np.arange(2000) + 10 * np.sin(np.arange(2000)), 1)


class Read(NamedTuple):
    panel: Panel
    failures: dict
    report: str

    def times(self, series=0, beyond=0):
        return self.panel.times_of(series, np.arange(self.panel.lengths[series] + beyond))

    def next_time(self, series=0):
        return self.times(series, beyond=1)[-1]


def table_of(source, **options):
    """From a path, or from a file's text or bytes. Anything else is left as it is."""
    if isinstance(source, str | bytes):
        with tempfile.TemporaryDirectory() as folder:
            (Path(folder) / "data").write_bytes(source.encode() if isinstance(source, str) else source)
            return read_table(Path(folder) / "data", **options)
    return read_table(source, **options) if isinstance(source, Path) else source


def read(source, *, freq=None, aggregate=None, timezone=None, decimal=None, **options):
    names = {role: options.pop(role, None) for role in ("time", "target", "id", "inputs")}
    table, columns = as_table(table_of(source, **options), None, names)
    parsed = parse_table(
        table, columns, parse_options(None, decimal, None, timezone=timezone, aggregates=bool(aggregate))
    )
    panel, failures = build_panel(parsed.observations, columns, (), freq, aggregate)
    return Read(panel, failures, " ".join([*parsed.notes, *panel.table_notes, *panel.notes[0]]))


def assert_series(found, times, values=VALUES, series=0):
    assert not found.failures
    np.testing.assert_array_equal(found.panel.values_of(series), values[: len(times)])
    assert list(pd.DatetimeIndex(found.times(series))) == list(times)


def lines(header, row, times, values=VALUES):
    """A file's text. `row` is a function of a time and a value, or a format with those as t and v."""
    spell = row if callable(row) else lambda t, v: row.format(t=t, v=v)
    return "".join(f"{line}\n" for line in [*filter(None, [header]), *map(spell, times, values)])


def across(cells, separator=","):
    return separator.join(map(str, cells))
