"""`yoin.evaluate` beside statsforecast's cross-validation and utilsforecast's scores, and the size of the report."""

import time

import numpy as np
import pandas as pd
from forecasting.tables import daily_sales, shared_events
from statsforecast import StatsForecast
from statsforecast.models import AutoETS, SeasonalNaive
from utilsforecast import losses

import yoin

# Each one's frequency, season and horizon.
PANELS = {
    "hospital": ("MS", 12, 12),
    "carparts": ("MS", 12, 6),
    "aus_retail": ("MS", 12, 12),
    "tourism_hierarchy": ("QS", 4, 8),
    "nn5": ("D", 7, 28),
}
WINDOWS, LEVEL, MAX_SERIES = 3, 90, 100


def timed(job, *arguments, **settings):
    started = time.process_time()
    return job(*arguments, **settings), time.process_time() - started


def cross_validation(table, freq, season, horizon):
    peer = StatsForecast([AutoETS(season), SeasonalNaive(season)], freq)
    return peer.cross_validation(df=table, h=horizon, n_windows=WINDOWS, step_size=horizon, level=[LEVEL])


def their_scores(rows, table, season):
    """utilsforecast's scores of an evaluation's table, for each series and cutoff."""
    ends = [f"forecast-{side}-{LEVEL}" for side in ("lo", "hi")]
    rows = rows.rename(columns={"series": "unique_id", "time": "ds", "actual": "y", "lower": ends[0], "upper": ends[1]})
    probabilities = 0.5 + np.array([-LEVEL, LEVEL]) / 200
    scores = {name: getattr(losses, name)(rows, ["forecast"]) for name in ("rmse", "bias")}
    medians = rows.assign(forecast=rows["q0.5"])
    scores |= {name: getattr(losses, name)(medians, ["forecast"]) for name in ("mae", "wape")}
    scores["mase"] = losses.mase(medians, ["forecast"], season, table)
    scores["pinball"] = losses.mqloss(rows, {"forecast": ends}, probabilities)
    scores["coverage"] = losses.coverage(rows, ["forecast"], LEVEL)
    return pd.DataFrame({name: each.set_index(["unique_id", "cutoff"])["forecast"] for name, each in scores.items()})


def largest_difference(evaluation, table, season):
    ours = evaluation.scores_by("series", "cutoff").xs("yoin", level="method")
    theirs = their_scores(evaluation.table, table, season).loc[ours.index].replace(np.inf, np.nan)
    assert (ours[list(theirs)].isna() == theirs.isna()).all(axis=None)
    return ((ours[list(theirs)] - theirs).abs() / theirs.abs().clip(lower=1)).max(axis=None)


def load(path, least):
    """The first series that have enough rows. statsforecast takes no gaps, so those are filled."""
    table = pd.read_csv(path, parse_dates=["ds"]).astype({"ds": "M8[us]"})
    table["y"] = table.groupby("unique_id")["y"].transform(lambda values: values.interpolate(limit_area="inside"))
    table = table.dropna()
    counts = table.groupby("unique_id", sort=False).size()
    return table[table["unique_id"].isin(counts.index[counts >= least][:MAX_SERIES])]


def compare(data):
    print("| panel | MASE: yoin | AutoETS | seasonal naive | 90% coverage: yoin | AutoETS ", end="")
    print("| CPU s: yoin | statsforecast | ratio | scores differ by |\n" + "|---" * 10 + "|")
    for name, (freq, season, horizon) in PANELS.items():
        table = load(data / "panels" / f"{name}.csv.gz", WINDOWS * horizon + 2 * season + 1)
        theirs, their_seconds = timed(cross_validation, table, freq, season, horizon)
        evaluation, seconds = timed(yoin.evaluate, yoin.Forecaster(), table, compare=theirs)
        assert len(evaluation.table) == len(theirs)
        scores = evaluation.scores
        cells = [f"{scores['mase'][method]:.3f}" for method in ("yoin", "AutoETS", "SeasonalNaive")]
        cells += [f"{scores['coverage'][method]:.0%}" for method in ("yoin", "AutoETS")]
        cells += [f"{seconds:.2f}", f"{their_seconds:.1f}", f"{their_seconds / seconds:.0f}x"]
        print(f"| {name} | {' | '.join(cells)} | {largest_difference(evaluation, table, season):.0e} |", flush=True)


def reports():
    print("\n| series of 365 days, horizon 28 | CPU s: forecast | report | report, MB |\n|---|---|---|---|")
    for count in (1, 500, 5000):
        table = daily_sales(count, 365)
        results, seconds = timed(lambda rows: yoin.Forecaster(horizon=28).fit(rows).results(), table)
        page, page_seconds = timed(yoin.report.html, results)
        print(f"| {count:,} | {seconds:.2f} | {page_seconds:.2f} | {len(page.encode()) / 1e6:.1f} |", flush=True)


def outputs(count=3000):
    """Each with the forecast that it needs."""
    table = daily_sales(count, 365)
    model, fit_seconds = timed(yoin.Forecaster(horizon=28, events=shared_events(table, 3)).fit, table)
    changes = pd.DataFrame({"series": table["unique_id"].unique(), "from": "2024-01", "to": "2024-01", "factor": 1.1})
    jobs = {
        "the forecast": model.forecast,
        "running totals": lambda: model.forecast(cumulative=True),
        "weeks": lambda: model.forecast(by="W"),
        "an adjustment of each": lambda: model.forecast(adjust=changes),
        "anomalies": model.anomalies,
        "effects": model.effects,
        "the report": lambda: yoin.report.html(model.results()),
    }
    print(f"\n| of {count:,} such series, with three events | CPU s | over the fit's |\n|---|---|---|")
    for name, seconds in ({"the fit": fit_seconds} | {name: timed(job)[1] for name, job in jobs.items()}).items():
        print(f"| {name} | {seconds:.2f} | {seconds / fit_seconds:.2f} |")


def main(data):
    warm = daily_sales(4, 400)  # loads compiled code
    yoin.report.html(yoin.evaluate(yoin.Forecaster(), warm, compare=cross_validation(warm, "D", 7, 7)))
    compare(data)
    reports()
    outputs()
