"""Time and memory as a table grows, and what its saved model costs, each size in a process of its own."""

import tempfile
import time
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
from forecasting.reading import panel_of
from processes import measure
from timing import best_times

import yoin

ROWS = 100


def table_of(count):
    rng, months = np.random.default_rng(0), pd.date_range("2015-01-01", periods=ROWS, freq="MS")
    seasons = rng.random((count, 1)) * np.sin(2 * np.pi * (np.arange(ROWS) + rng.integers(12, size=(count, 1))) / 12)
    values = (
        100 + 10 * seasons + rng.standard_normal((count, ROWS)).cumsum(axis=1) + 2 * rng.standard_normal((count, ROWS))
    )
    return pd.DataFrame(
        {"unique_id": np.arange(count).repeat(ROWS), "ds": np.tile(months, count), "y": values.ravel().round(2)}
    )


def forecast(count):
    yoin.Forecaster().fit(table_of(3)).forecast()
    table, started = table_of(count), time.process_time()
    yoin.Forecaster().fit(table).forecast()
    print(time.process_time() - started)


def saving(count=5000):
    with tempfile.TemporaryDirectory() as folder:
        csv, saved = Path(folder) / "table.csv", Path(folder) / "model"
        table_of(count).to_csv(csv, index=False)
        model = yoin.Forecaster().fit(pd.read_csv(csv))
        jobs = {"save": lambda: yoin.save(model, saved), "load": lambda: yoin.load(saved)}
        times = best_times(jobs | {"read": lambda: panel_of(csv)})
        print(
            f"\nThe model of {count:,} series has {len(zipfile.ZipFile(saved).namelist())} archive members and "
            f"{saved.stat().st_size / 1e6:.0f} MB. It is saved in {times['save']:.2f} s and loaded in "
            f"{times['load']:.2f} s; reading its table takes {times['read']:.2f} s."
        )


def main():
    print(f"| monthly series of {ROWS} rows | CPU s | ms a series | peak MB |\n|---|---|---|---|")
    for count in (1, 100, 10_000, 100_000):
        cost = measure(f"from forecasting import many_series; many_series.forecast({count})")
        seconds = float(cost.printed)
        print(f"| {count:,} | {seconds:.2f} | {1000 * seconds / count:.2f} | {cost.megabytes:.0f} |", flush=True)
    saving()
