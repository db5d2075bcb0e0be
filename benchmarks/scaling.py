"""Time and peak memory of a fit as the series grows, each in a process of its own."""

import re
import subprocess
import sys
import time
from pathlib import Path

import yoin


def peak_megabytes():
    # getrusage would count the parent process's peak too.
    return int(re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[1]) * 1024 / 1e6


def fit(steps, ridge):
    series = yoin.datasets.mackey_glass(steps + 1)
    model = yoin.ESNRegressor(yoin.Reservoir(units=500), ridge=ridge).fit(series[:5000], series[1:5001])
    started = time.perf_counter()
    model.fit(series[:-1], series[1:])
    took = time.perf_counter() - started
    print(f"| {ridge} | {steps:,} | {took:.2f} | {peak_megabytes():.0f} |")


def main():
    print("| ridge | steps | seconds | peak MB |\n|---|---|---|---|", flush=True)
    for ridge in ("auto", "1e-6"):
        for steps in (200_000, 2_000_000):
            subprocess.run([sys.executable, __file__, str(steps), ridge], check=True)


if __name__ == "__main__":
    fit(int(sys.argv[1]), "auto" if sys.argv[2] == "auto" else float(sys.argv[2]))
