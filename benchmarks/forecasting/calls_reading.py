"""Reading a file into regular series, beside pandas reading it and parsing its dates."""

import tempfile
from functools import partial
from pathlib import Path

from forecasting.reading import files, panel_of


def comparisons():
    with tempfile.TemporaryDirectory() as folder:
        for rows in (300, 300_000):
            for label, path, read in files(Path(folder), rows):
                yield f"reading {rows:,} values: {label}", "pandas", partial(panel_of, path), partial(read, path)
