"""Whether forecasts of sales add up to the demand, and whether their intervals hold at the peaks."""

from typing import NamedTuple

import pandas as pd

import yoin

HORIZONS = {"orange_juice": 8, "walmart": 13, "nn5": 56, "hospital": 12, "aus_retail": 12}
WINDOWS = 4


class Figures(NamedTuple):
    sum_of_means: float  # over the demand
    sum_of_medians: float
    error_ratio: float  # the mean's absolute error over the median's
    coverage: float  # of the 80% interval
    coverage_at_peaks: float


def sales(name, data):
    table = pd.read_csv(data / "panels" / f"{name}.csv.gz", usecols=["unique_id", "ds", "y"])
    if not pd.api.types.is_numeric_dtype(table["ds"]):  # orange juice numbers its weeks
        table["ds"] = pd.to_datetime(table["ds"])
    return table[table.groupby("unique_id")["y"].transform("size") > 70]


def forecasts(table, horizon, windows):
    """Window 1 is each series' last horizon, 2 the one before, and so on."""
    rows_after = table.groupby("unique_id").cumcount(ascending=False)
    for window in windows:
        past = table[rows_after >= window * horizon]
        forecast = yoin.Forecaster(horizon=horizon, level=80).fit(past).forecast(quantiles=0.5)
        yield forecast.merge(table.dropna(), left_on=["series", "time"], right_on=["unique_id", "ds"])


def figures(table, horizon, windows=range(1, WINDOWS + 1)):
    rows = pd.concat(forecasts(table, horizon, windows), ignore_index=True)
    is_held = rows["y"].between(rows["lower"], rows["upper"])
    is_peak = rows.groupby("series")["forecast"].rank(pct=True, method="first") > 0.8
    mean_error, median_error = ((rows[point] - rows["y"]).abs().sum() for point in ("forecast", "q0.5"))
    sums = rows[["forecast", "q0.5"]].sum() / rows["y"].sum()
    return Figures(*sums, mean_error / median_error, is_held.mean(), is_held[is_peak].mean())


def main(data):
    print("| | sum over demand: mean | median | MAE, mean over median | 80% interval: all rows | peaks |")
    print("|---|---|---|---|---|---|")
    for name, horizon in HORIZONS.items():
        found = figures(sales(name, data), horizon)
        cells = [f"{ratio:.3f}" for ratio in found[:3]] + [f"{share:.1%}" for share in found[3:]]
        print(f"| {name} | {' | '.join(cells)} |", flush=True)
