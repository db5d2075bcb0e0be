"""Time and peak memory of whole `yoin` commands, as files grow."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

# The command reports its own peak, since one measured from outside would count this process's too.
WRAPPER = """import atexit, sys; from yoin.cli import main
atexit.register(lambda: print(open('/proc/self/status').read().split('VmHWM:')[1].split()[0], file=sys.stderr))
main()"""


def measure(name, folder, arguments, repeats=1):
    took, peak = min(run_once(folder, arguments) for _ in range(repeats))
    print(f"| {name} | {took:.1f} | {peak:.0f} |", flush=True)


def run_once(folder, arguments):
    environment = os.environ | {"NUMBA_CACHE_DIR": str(folder / "cache")}
    started = time.perf_counter()
    command = [sys.executable, "-c", WRAPPER, *arguments.split()]
    run = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True, check=True)
    return time.perf_counter() - started, int(run.stderr.split()[-1]) * 1024 / 1e6


def hourly(rows, rng):
    hours = np.arange(rows)
    values = 100 + 10 * np.sin(2 * np.pi * hours / 24) + 5 * (hours % 168 < 48) + rng.standard_normal(rows)
    return pd.DataFrame({"ds": pd.date_range("1910-01-01", periods=rows, freq="h"), "y": values.round(3)})


def main():
    rng = np.random.default_rng(0)
    print("| command | seconds | peak MB |\n|---|---|---|")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        measure("`yoin --help`", folder, "--help")
        measure("`yoin demo`, compiling", folder, "demo")
        measure("`yoin demo`, best of five", folder, "demo", repeats=5)
        for rows in (1000, 10_000, 100_000, 1_000_000):
            hourly(rows, rng).to_csv(folder / "one.csv", index=False)
            measure(f"one hourly series of {rows:,} rows", folder, "forecast one.csv")
        for count in (50, 500, 5000):
            many = pd.concat([hourly(200, rng).assign(unique_id=number) for number in range(count)])
            many.to_csv(folder / "many.csv", index=False)
            measure(f"{count:,} series of 200 rows, `--jobs 1`", folder, "forecast many.csv --jobs 1")
