"""What the calendar gains on real series, and how seldom it finds an event in series that have none."""

import numpy as np
import pandas as pd
from scipy.signal import lfilter

import yoin

SERIES = 200


def panel(data, name, every=1):
    table = pd.read_csv(data / "panels" / f"{name}.csv.gz", parse_dates=["ds"])[["unique_id", "ds", "y"]]
    return table[table["unique_id"].isin(table["unique_id"].unique()[::every])]


def tasks(data):
    """The name, the table, its country, the horizon, and the rows between origins and their number."""
    madrid = pd.read_csv(data / "inputs" / "public-transport-madrid.csv", parse_dates=["date"])
    madrid = pd.DataFrame({"unique_id": "total", "ds": madrid["date"], "y": madrid["total"]})
    yield "Madrid's transport, daily", madrid, "ES-MD", 14, 14, 20
    yield "cash machines (NN5), daily", panel(data, "nn5", 8), "GB-ENG", 28, 41, 7
    yield "Walmart's stores, weekly", panel(data, "walmart"), "US", 13, 9, 6
    yield "Australian retail, monthly", panel(data, "aus_retail", 9), "AU", 12, 12, 4


def scores(table, horizon, spacing, origins, **settings):
    """The series' mean WAPE of the median, and the 90% interval's coverage."""
    times, tested = np.sort(table["ds"].unique()), []
    for cutoff in times[len(times) - horizon - spacing * np.arange(origins)]:
        forecast = yoin.Forecaster(horizon=horizon, **settings).fit(table[table["ds"] < cutoff]).forecast(quantiles=0.5)
        forecast["series"] = forecast.get("series", "total")
        tested.append(forecast.merge(table, left_on=["series", "time"], right_on=["unique_id", "ds"]))
    rows = pd.concat(tested)
    sums = rows.assign(error=(rows["q0.5"] - rows["y"]).abs()).groupby("series")[["error", "y"]].sum()
    return 100 * (sums["error"] / sums["y"]).mean(), rows["y"].between(rows["lower"], rows["upper"]).mean()


def without_events(rows, year):
    random = np.random.default_rng(0)

    def wandering(persistence):
        return lfilter([np.sqrt(1 - persistence**2)], [1, -persistence], random.standard_normal((SERIES, rows)))

    season = np.sin(2 * np.pi * (np.arange(rows) / year + random.random((SERIES, 1))))
    yield "autocorrelated", 100 + 8 * wandering(0.8)
    yield "lognormal", 20 * np.exp(wandering(0))
    yield "like temperature", 8 + 10 * season + 3 * wandering(0.7) * (1 - 0.4 * season)
    yield "like sunshine", (6 + 4 * season) * (0.1 + 0.9 / (1 + np.exp(-2 * wandering(0.5) - 1)))
    yield "like rain", np.maximum(wandering(0.4) - 0.3 + 0.3 * season, 0) ** 1.5
    spikes = np.where(random.random((SERIES, rows)) < 0.03, random.uniform(1.5, 4, (SERIES, rows)), 1)
    yield "3% spikes", (100 + 5 * wandering(0)) * spikes


def false_events(values, freq):
    table = pd.DataFrame(values.T, pd.date_range("2016", periods=values.shape[1], freq=freq))
    models = (yoin.Forecaster(horizon=4, holidays=country, reservoir=False) for country in (None, "US"))
    return " / ".join(str(sum(bool(each.events) for each in model.fit(table).results().series)) for model in models)


def main(data):
    print("| WAPE, % | no option | with `holidays` | 90% coverage with it |\n|---|---|---|---|")
    for name, table, country, *origins in tasks(data):
        (plain, _), (informed, covered) = scores(table, *origins), scores(table, *origins, holidays=country)
        print(f"| {name} | {plain:.2f} | {informed:.2f} | {covered:.0%} |", flush=True)

    print(f"\n| of {SERIES} series, those given an event | 800 days | 210 weeks | 96 months |\n|---|---|---|---|")
    counts = {}
    for freq, rows, year in (("D", 800, 365.25), ("W", 210, 52.18), ("MS", 96, 12)):
        for name, values in without_events(rows, year):
            counts.setdefault(name, []).append(false_events(values, freq))
    for name, cells in counts.items():
        print(f"| {name} | {' | '.join(cells)} |")
