"""The forecaster on raw inputs, beside LightGBM on hand-made features."""

from typing import NamedTuple

import holidays
import lightgbm
import numpy as np
import pandas as pd

import yoin

ORIGINS = 20


class Task(NamedTuple):
    y: pd.Series
    inputs: pd.DataFrame
    horizon: int
    spacing: int
    holidays: str | None = None  # given to yoin in place of the inputs


def tasks(data):
    folder = data / "inputs"
    load = pd.read_csv(folder / "vic_electricity.csv", index_col="Time", parse_dates=True).drop(columns="Date")
    load = load.astype(float).resample("h").mean().tz_convert("Australia/Melbourne")
    yield "Victoria's hourly load", Task(load["Demand"], load[["Temperature", "Holiday"]], 48, 18 * 24)

    riders = pd.read_csv(folder / "public-transport-madrid.csv", index_col="date", parse_dates=True)["total"]
    days_off = holidays.country_holidays("ES", subdiv="MD")
    flag = pd.DataFrame({"holiday": [int(day in days_off) for day in riders.index]}, riders.index)
    yield "Madrid's daily transport, a holiday flag", Task(riders, flag, 14, 14)
    yield 'the same, `holidays="ES-MD"` alone', Task(riders, flag, 14, 14, "ES-MD")

    bikes = pd.read_csv(folder / "bike-sharing-daily.csv", index_col="dteday", parse_dates=True)
    weather = bikes[["temp", "hum", "windspeed", "holiday"]].assign(
        misty=1 * (bikes["weathersit"] == 2), wet=1 * (bikes["weathersit"] == 3)
    )
    yield "daily bike hire", Task(bikes["cnt"], weather, 14, 14)


def ours(task, end, **settings):
    model = yoin.Forecaster(horizon=task.horizon, holidays=task.holidays, point="median", **settings)
    if task.holidays:
        return model.fit(task.y[:end]).forecast()
    return model.fit(task.y[:end], X=task.inputs[:end]).forecast(X=task.inputs[end : end + task.horizon])


def boosted(task, end):
    y, times = task.y, task.y.index
    features = task.inputs.assign(hour=times.hour, weekday=times.day_of_week, day=times.day_of_year)
    if is_hourly := task.horizon == 48:
        warmth = features["Temperature"]
        features = features.assign(a=y.shift(48), b=y.shift(168), c=warmth.shift(3), d=warmth.rolling(24).mean())
    else:
        features = features.assign(a=y.shift(14), b=y.shift(14).rolling(28).mean())
    model = lightgbm.LGBMRegressor(n_estimators=200, min_child_samples=20 if is_hourly else 5, n_jobs=1, verbose=-1)
    return model.fit(features[:end], y[:end]).predict(features[end : end + task.horizon])


def ends_of(task, skipped=0):
    """The last origins. Development skips those that are scored here."""
    return len(task.y) - task.horizon - task.spacing * np.arange(skipped, skipped + ORIGINS)


def wape(actual, forecasts):
    return 100 * np.abs(actual - np.array(forecasts)).sum() / actual.sum()


def orange_juice(data):
    table = pd.read_csv(data / "panels" / "orange_juice.csv.gz")
    by_series = table.groupby("unique_id", sort=False)
    is_test = by_series.cumcount(ascending=False) < 8
    scales = table[~is_test].groupby("unique_id")["y"].agg(lambda y: y.diff().abs().mean())
    # Its weeks have gaps, so the rows count as steps.
    table["ds"] = by_series.cumcount()
    print("\n| orange juice, 913 series, 8 weeks | MASE |\n|---|---|")
    for name, inputs in (("with price, deal and feature", ["price", "deal", "feat"]), ("without", None)):
        given = table.assign(y=table["y"].mask(is_test))[["unique_id", "ds", "y", *(inputs or [])]]
        model = yoin.Forecaster(horizon=8, season=1, point="median").fit(
            given if inputs else given[~is_test], inputs=inputs
        )
        both = model.forecast().merge(table, left_on=["series", "time"], right_on=["unique_id", "ds"])
        errors = (both["forecast"] - both["y"]).abs().groupby(both["series"]).mean()
        print(f"| {name} | {(errors / scales).mean():.3f} |")


def main(data):
    print("| WAPE, % | yoin | no reservoir | LightGBM | yoin / LightGBM | 90% coverage |\n|---|---|---|---|---|---|")
    for name, task in tasks(data):
        ends = ends_of(task)
        actual = np.array([task.y[end : end + task.horizon] for end in ends])
        tables = [ours(task, end) for end in ends]
        error = wape(actual, [table["forecast"] for table in tables])
        plain = wape(actual, [ours(task, end, reservoir=False)["forecast"] for end in ends])
        theirs = wape(actual, [boosted(task, end) for end in ends])
        covered = np.mean([(t["lower"] <= y) & (y <= t["upper"]) for t, y in zip(tables, actual, strict=True)])
        print(
            f"| {name} | {error:.2f} | {plain:.2f} | {theirs:.2f} | {error / theirs:.2f} | {covered:.0%} |", flush=True
        )
    orange_juice(data)
