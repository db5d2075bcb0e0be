"""The forecaster on 21 tasks of GIFT-Eval and fev-bench, scored by each board's rules, beside the published results.

To develop on a few of the windows that come before the test windows, from the benchmarks' folder:

    python -m forecasting.leaderboards DATA --earlier 3 [--only ETT epf]
"""

import argparse
import time
import warnings
from functools import partial
from pathlib import Path
from typing import NamedTuple
from unittest import mock

import numpy as np
import pandas as pd

import yoin

DECILES = np.arange(1, 10) / 10
PUBLISHED = {"chronos_2": "Chronos-2", "toto_2": "Toto 2.0", "timesfm_2.5": "TimesFM-2.5", "tirex_2": "TiRex-2"}


class Task(NamedTuple):
    board: str
    targets: pd.DataFrame  # times down, and series across
    inputs: pd.DataFrame
    horizon: int
    windows: int
    season: int

    def cutoffs(self, earlier=0):
        """The rows before each test window, or before so many windows that precede them and leave half the table."""
        first = len(self.targets) - self.windows * self.horizon
        if not earlier:
            return first + self.horizon * np.arange(self.windows)
        cutoffs = first - self.horizon * np.arange(earlier, 0, -1)
        return cutoffs[cutoffs >= min(first // 2, cutoffs[-1])]


class Scores(NamedTuple):
    mase: float
    quantile_loss: float
    coverage: float  # of the 80% interval


def load(data):
    """The published results, by task, and the tasks."""
    folder = data / "leaderboards"
    published, tasks = pd.read_csv(folder / "tasks.csv", index_col="task").fillna({"inputs": ""}), {}
    for name, row in published.iterrows():
        table = pd.read_csv(folder / f"{row['table']}.csv.gz", index_col="time", parse_dates=True)
        inputs = row["inputs"].split()
        targets = table.drop(columns=inputs)
        tasks[name] = Task(row["board"], targets, table[inputs], row["horizon"], row["windows"], row["season"])
    return published, tasks


def by_yoin(task, cutoff, **settings):
    """(horizon, series, DECILES), from a fresh fit. A series whose last rows are empty is forecast across them."""
    past, times = task.targets[:cutoff], task.targets.index[cutoff : cutoff + task.horizon]
    is_scored = task.targets.loc[times].notna().any()
    gap = int(past.loc[:, is_scored].notna()[::-1].to_numpy().argmax(axis=0).max(initial=0))
    model = yoin.Forecaster(horizon=task.horizon + gap, **settings)
    if len(task.inputs.columns):
        ahead = task.inputs[: cutoff + task.horizon + gap].copy()
        ahead.iloc[cutoff + task.horizon :] = np.nan
        ahead = ahead.reindex(
            pd.date_range(ahead.index[0], periods=len(past) + model.horizon, freq=times[1] - times[0])
        )
        table = ahead.ffill().join(past).rename_axis("time").reset_index()
        model.fit(table, time="time", target=list(past.columns), inputs=list(task.inputs.columns))
    else:
        model.fit(past)
    table = model.forecast(quantiles=DECILES)
    if "series" not in table:
        table["series"] = past.columns[0]
    wanted = pd.MultiIndex.from_product([times, past.columns])
    quantiles = table.set_index(["time", "series"]).reindex(wanted)[[f"q{level:g}" for level in DECILES]]
    return quantiles.to_numpy().reshape(task.horizon, -1, len(DECILES))


def without_learner(task, cutoff):
    with mock.patch("yoin.forecasting.models.direct.learner.ROWS", (1e9, 2e9)):
        return by_yoin(task, cutoff)


def by_seasonal_naive(task, cutoff):
    last_cycle = task.targets[:cutoff].ffill().to_numpy()[-task.season :]
    return np.repeat(last_cycle[np.arange(task.horizon) % task.season, :, None], len(DECILES), axis=2)


def scores(task, cutoffs, forecasts):
    """`forecasts` is (windows, horizon, series, DECILES). Empty cells are not scored, and every other one must be."""
    values = task.targets.to_numpy()
    actual = np.array([values[cutoff : cutoff + task.horizon] for cutoff in cutoffs])
    assert not np.isnan(forecasts[~np.isnan(actual)]).any(), "an outcome has no forecast"
    changes = np.abs(values[task.season :] - values[: -task.season])
    scales = np.array([np.nanmean(changes[: cutoff - task.season], axis=0) for cutoff in cutoffs])[:, None]
    scales[scales == 0] = np.nan

    errors = actual[..., None] - forecasts
    scaled_errors = np.abs(errors[..., len(DECILES) // 2]) / scales
    losses = 2 * np.maximum(DECILES * errors, (DECILES - 1) * errors).mean(axis=3)
    coverage = ((errors[..., 0] >= 0) & (errors[..., -1] <= 0))[~np.isnan(actual)].mean()
    if task.board == "GIFT-Eval":
        return Scores(np.nanmean(scaled_errors), np.nansum(losses) / np.nansum(np.abs(actual)), coverage)
    by_window = (np.nanmean(np.nanmean(each, axis=1), axis=1) for each in (scaled_errors, losses / scales))
    return Scores(*map(np.nanmean, by_window), coverage)


def scored(task, method, earlier=0):
    cutoffs = task.cutoffs(earlier)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # of series that have ended, and of windows with no outcomes
        return scores(task, cutoffs, np.array([method(task, cutoff) for cutoff in cutoffs]))


def geometric_mean(ratios):
    return np.exp(np.log(ratios).mean())


def print_table(title, ours, published, column):
    theirs = {name: published[f"{key}_{column}"] for key, name in PUBLISHED.items()}
    table = pd.DataFrame({"yoin": ours, "0.3.0": published[f"yoin_0.3.0_{column}"], **theirs})
    print(f"| {title} | {' | '.join(table.columns)} |\n{'|---' * (1 + len(table.columns))}|")
    for name, row in table.iterrows():
        cells = [f"**{value:#.3g}**" if value == row.min() else f"{value:#.3g}" for value in row]
        print(f"| {name} | {' | '.join(cells)} |")
    means = table.div(table["Chronos-2"], axis=0).apply(geometric_mean)
    print(f"| geometric mean, over Chronos-2's | {' | '.join(f'{mean:.3f}' for mean in means)} |\n")


def report(published, variants):
    """`variants` has each one's scores by task, and the default's first."""
    print("| over Chronos-2's | MASE | quantile loss | the 80% interval's mean miss, in points |\n|---|---|---|---|")
    columns = {"mase": "mase", "quantile": "quantile_loss", "coverage": "coverage"}
    released = pd.DataFrame({ours: published[f"yoin_0.3.0_{theirs}"] for theirs, ours in columns.items()})
    for name, table in (variants | {"yoin 0.3.0": released}).items():
        mase = geometric_mean(table["mase"] / published["chronos_2_mase"])
        loss = geometric_mean(table["quantile_loss"] / published["chronos_2_quantile"])
        print(f"| {name} | {mase:.3f} | {loss:.3f} | {100 * (table['coverage'] - 0.8).abs().mean():.1f} |")
    print()
    print_table("MASE", variants["yoin"]["mase"], published, "mase")
    print_table("quantile loss", variants["yoin"]["quantile_loss"], published, "quantile")


def main(data):
    published, tasks = load(data)

    def by_task(method):
        return pd.DataFrame([scored(task, method) for task in tasks.values()], published.index)

    mismatch = (by_task(by_seasonal_naive)["mase"] / published["seasonal_naive_mase"] - 1).abs()
    assert mismatch.max() < 0.01, f"{mismatch.idxmax()} is not scored as its board scores it"
    methods = {
        "yoin": by_yoin,
        "without the direct learner": without_learner,
        "with `reservoir=False`": partial(by_yoin, reservoir=False),
    }
    report(published, {name: by_task(method) for name, method in methods.items()})


def develop():
    parser = argparse.ArgumentParser(description="Score the windows before the test windows, over seasonal naive.")
    parser.add_argument("data", type=Path)
    parser.add_argument("--earlier", type=int, default=3, help="windows of each task")
    parser.add_argument("--only", nargs="*", default=[""], help="the beginnings of the tasks' names")
    options = parser.parse_args()
    print("| task | MASE | over seasonal naive's | quantile loss | 80% coverage | CPU s |\n|---|---|---|---|---|---|")
    for name, task in load(options.data)[1].items():
        if name.startswith(tuple(options.only)):
            naive, started = scored(task, by_seasonal_naive, options.earlier), time.process_time()
            mase, loss, coverage = scored(task, by_yoin, options.earlier)
            cells = f"{mase:.4f} | {mase / naive.mase:.3f} | {loss:.4f} | {coverage:.1%}"
            print(f"| {name} | {cells} | {time.process_time() - started:.1f} |", flush=True)


if __name__ == "__main__":
    develop()
