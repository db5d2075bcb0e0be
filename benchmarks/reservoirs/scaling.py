"""Time and peak memory of a fit as the series grows, and how well a long series' pieces agree with it."""

import time

from processes import measure

import yoin


def fit(steps, ridge):
    series = yoin.datasets.mackey_glass(steps + 1)[:, None]
    if ridge == "ReservoirPy":
        from reservoirpy.nodes import Reservoir, Ridge

        model = Reservoir(500, sr=0.9, rc_connectivity=0.02, seed=0) >> Ridge(1e-6)
    else:
        model = yoin.ESNRegressor(yoin.Reservoir(units=500), ridge=ridge)
    model.fit(series[:5000], series[1:5001])
    started = time.perf_counter()
    model.fit(series[:-1], series[1:])
    print(f"{time.perf_counter() - started:.2f}", end="")


def disagreement(ridge):
    series = yoin.datasets.mackey_glass(40_010)
    series = (series - series.mean()) / series.std()
    x, y = series[:-10], series[10:]
    whole, pieces = (yoin.ESNRegressor(yoin.Reservoir(units=500), ridge=ridge, scale=False) for _ in range(2))
    pieces.partial_fit(x[:25_000], y[:25_000]).partial_fit(x[25_000:], y[25_000:])
    return abs(whole.fit(x, y).predict(x) - pieces.predict(x)).max()


def main():
    print("| fit | steps | seconds | peak MB |\n|---|---|---|---|", flush=True)
    rows = [(f"ridge {ridge}", steps, ridge) for ridge in ("auto", 1e-6) for steps in (200_000, 2_000_000)]
    for name, steps, ridge in [*rows, ("ReservoirPy, ridge 1e-06", 200_000, "ReservoirPy")]:
        cost = measure(f"from reservoirs import scaling; scaling.fit({steps}, {ridge!r})")
        print(f"| {name} | {steps:,} | {cost.printed} | {cost.megabytes:.0f} |", flush=True)
    print("\n| 500 units, 40,000 rows | greatest difference between two pieces and one fit |\n|---|---|")
    for ridge in ("auto", 1e-4, 1e-6, 1e-8):
        print(f"| ridge {ridge} | {disagreement(ridge):.0e} |")
