"""Reading a file into regular series, beside pandas reading it and parsing its dates."""

import tempfile
from pathlib import Path

from forecasting.reading import jobs


def comparisons():
    with tempfile.TemporaryDirectory() as folder:
        for rows in (300, 300_000):
            for label, ours, theirs in jobs(Path(folder), rows):
                yield f"reading {rows:,} values: {label}", "pandas", ours, theirs
