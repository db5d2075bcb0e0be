"""Time and peak memory of whole `yoin` commands, as files grow, beside a script that uses statsforecast."""

import shutil
import tempfile
from importlib.resources import files
from pathlib import Path

import numpy as np
from forecasting.tables import hourly, many_series
from processes import COMMAND, measure

PEER = """import sys, pandas as pd
from statsforecast.models import AutoETS
table, season, horizon = pd.read_csv(sys.argv[1]), int(sys.argv[2]), int(sys.argv[3])
values = table["y" if "y" in table else "co2"].interpolate()
for _, series in values.groupby(table["unique_id"]) if "unique_id" in table else [(0, values)]:
    print(AutoETS(season).forecast(series.to_numpy(), horizon, level=[90]))"""


def row(name, folder, ours, theirs=None, repeats=1):
    def cost(code, arguments):
        cache = {"NUMBA_CACHE_DIR": str(folder / "cache")}
        best = min(measure(code, arguments, folder=folder, env=cache) for _ in range(repeats))
        return f"{best.seconds:.1f} | {best.megabytes:.0f}"

    print(f"| {name} | {cost(COMMAND, ours)} | {cost(PEER, theirs) if theirs else ' | '} |", flush=True)


def main():
    rng = np.random.default_rng(0)
    print("| command | seconds | peak MB | AutoETS, seconds | peak MB |\n|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        shutil.copy(files("yoin") / "data" / "mauna_loa_co2.csv", folder / "co2.csv")
        row("`yoin --help`", folder, "--help")
        row("`yoin demo`, compiling", folder, "demo")
        row("`yoin demo`, best of five", folder, "demo", "co2.csv 12 24", repeats=5)
        for rows in (1000, 10_000, 100_000, 1_000_000):
            hourly(rows, rng).to_csv(folder / "one.csv", index=False)
            peer = "one.csv 24 48" if rows <= 100_000 else None
            row(f"one hourly series of {rows:,} rows", folder, "forecast one.csv", peer, repeats=1 + (rows <= 10_000))
        for count in (50, 500, 5000):
            many_series(count, rng).to_csv(folder / "many.csv", index=False)
            peer = "many.csv 24 48" if count <= 500 else None
            row(f"{count:,} series of 200 rows, `--jobs 1`", folder, "forecast many.csv --jobs 1", peer)
