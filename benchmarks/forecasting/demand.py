"""What a planner needs: expected demand, totals that add up, and intervals of demand over a lead time."""

import time

import numpy as np
import pandas as pd
from forecasting.competitions import forecast, held_out, load
from statsforecast.models import ADIDA, IMAPA

import yoin

LEAD_TIME = 28


def car_parts(data):
    panel = load("carparts", data)
    actual = panel.test["y"].to_numpy()
    forecasts = {"yoin": panel.test.merge(forecast(panel), on=["unique_id", "ds"])["forecast"].to_numpy()}
    for peer in (ADIDA, IMAPA):
        forecasts[peer.__name__] = np.concatenate([peer().forecast(x, 12)["mean"] for x in panel.histories()])
    print("| car parts | forecasts / demand | RMSE |\n|---|---|---|")
    for name, values in forecasts.items():
        print(f"| {name} | {values.sum() / actual.sum():.3f} | {np.sqrt(np.mean((values - actual) ** 2)):.3f} |")


def hierarchies(data):
    beer = pd.read_parquet(data / "inputs" / "stallion.parquet").sort_values("date")
    yield "stallion", beer.rename(columns={"date": "ds", "volume": "y"}), ["agency", "sku"], 6, 12
    trips, ids = (
        pd.read_csv(data / "panels" / "tourism_hierarchy.csv.gz", parse_dates=["ds"]),
        ["state", "region", "why"],
    )
    parts = trips["unique_id"].str.extract(r"([^/]*)/(.*)/([^/]*)").set_axis(ids, axis=1)
    yield "tourism_hierarchy", trips.join(parts), ids, 8, 4


def at_all_levels(table, ids, column):
    """For each set of id columns that is summed over, a row for each series and a column for each time."""
    for summed in np.ndindex(*[2] * len(ids)):
        parts = [
            table[name].astype(str).mask(np.full(len(table), bool(s)), "*") for name, s in zip(ids, summed, strict=True)
        ]
        yield table.groupby([parts[0].str.cat(parts[1:], sep="/"), "ds"])[column].sum().unstack()


def totals(data):
    print(
        "\n| MASE, mean over the levels | `totals=True` | the series summed | largest gap in a sum |\n|---|---|---|---|"
    )
    for name, table, ids, horizon, season in hierarchies(data):
        table = table[[*ids, "ds", "y"]].assign(unique_id=table[ids].astype(str).agg("/".join, axis=1))
        train, test = held_out(table, horizon, (season,))[:2]
        with_totals, without = (
            yoin.Forecaster(horizon=horizon, totals=use).fit(train.drop(columns="unique_id"), id=ids).forecast()
            for use in (True, False)
        )
        summed, parts = (
            at_all_levels(test.merge(each, left_on=["unique_id", "ds"], right_on=["series", "time"]), ids, "forecast")
            for each in (without, with_totals)
        )
        reconciled, errors, gap = with_totals.pivot(index="series", columns="time", values="forecast"), [], 0
        for past, actual, plain, sums in zip(
            at_all_levels(train, ids, "y"), at_all_levels(test, ids, "y"), summed, parts, strict=True
        ):
            scales, own = past.diff(season, axis=1).abs().mean(axis=1), reconciled.loc[actual.index]
            errors.append([((each - actual).abs().mean(axis=1) / scales[scales > 0]).mean() for each in (own, plain)])
            gap = max(gap, ((own - sums).abs() / (1 + sums)).max(axis=None))
        print(f"| {name} | {' | '.join(f'{mean:.3f}' for mean in np.mean(errors, axis=0))} | {gap:.0e} |", flush=True)


def reconciling_time():
    from yoin.forecasting import pipeline

    rng, shops, items, months = np.random.default_rng(0), 100, 300, pd.date_range("2020-01", periods=48, freq="MS")
    table = pd.MultiIndex.from_product([range(shops), range(items), months], names=["shop", "item", "ds"]).to_frame()
    table["y"] = rng.poisson(np.repeat(rng.lognormal(3, 1, shops * items), len(months)))
    started = time.process_time()
    model = yoin.Forecaster(totals=True).fit(table.reset_index(drop=True), id=["shop", "item"])
    fitting, seconds, reconciled = time.process_time() - started, [], pipeline.reconciled

    def timed(*arguments):
        started = time.process_time()
        result = reconciled(*arguments)
        seconds.append(time.process_time() - started)
        return result

    pipeline.reconciled = timed
    model.forecast()
    pipeline.reconciled = reconciled
    print(
        f"\n{shops * items:,} series and their totals take {fitting:.0f} s to fit, and {seconds[0]:.2f} s to reconcile."
    )


def lead_times(data):
    rng, days = np.random.default_rng(0), pd.date_range("2022-01-01", periods=400 + LEAD_TIME)
    counts = pd.DataFrame(rng.poisson(np.geomspace(0.1, 30, 600), (len(days), 600)), days.rename("ds"))
    nn5 = load("nn5", data)
    tables = {
        "Poisson demand of 0.1 to 30 a day": (counts.melt(var_name="unique_id", value_name="y", ignore_index=False), 1),
        "nn5": (pd.concat([nn5.train, nn5.test]).set_index("ds"), 8),
        "M5 items": (pd.read_csv(data / "inputs" / "m5_sales_exog_small.csv", index_col="ds", parse_dates=True), 26),
    }
    print(f"\n| demand over {LEAD_TIME} days | totals | within the 90% interval |\n|---|---|---|")
    for name, (table, windows) in tables.items():
        table, hits = table[["unique_id", "y"]].reset_index(), []
        for cutoff in table["ds"].max() - pd.to_timedelta(LEAD_TIME * np.arange(1, windows + 1), "D"):
            model = yoin.Forecaster(horizon=LEAD_TIME).fit(table[table["ds"] <= cutoff])
            last = model.forecast(cumulative=True).groupby("series").last()
            after = table[table["ds"].between(cutoff, cutoff + pd.Timedelta(days=LEAD_TIME), "right")]
            actual = after.groupby("unique_id")["y"].sum(min_count=LEAD_TIME).dropna()
            hits += actual.between(last["lower"][actual.index], last["upper"][actual.index]).tolist()
        print(f"| {name} | {len(hits)} | {np.mean(hits):.1%} |", flush=True)


def main(data):
    car_parts(data)
    totals(data)
    lead_times(data)
    reconciling_time()
