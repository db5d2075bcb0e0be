"""Time and peak memory of a fit as the series grows, each in a process of its own."""

import resource
import subprocess
import sys
import time

import yoin


def fit(steps, ridge):
    series = yoin.datasets.mackey_glass(steps + 1)
    model = yoin.ESNRegressor(yoin.Reservoir(units=500), ridge=ridge).fit(series[:5000], series[1:5001])
    started = time.perf_counter()
    model.fit(series[:-1], series[1:])
    took, peak = (
        time.perf_counter() - started,
        resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e6,
    )
    print(f"| {ridge} | {steps:,} | {took:.2f} | {peak:.0f} |")


def main():
    print("| ridge | steps | seconds | peak MB |\n|---|---|---|---|", flush=True)
    for ridge in ("auto", "1e-6"):
        for steps in (200_000, 2_000_000):
            subprocess.run([sys.executable, __file__, str(steps), ridge], check=True)


if __name__ == "__main__":
    fit(int(sys.argv[1]), "auto" if sys.argv[2] == "auto" else float(sys.argv[2]))
