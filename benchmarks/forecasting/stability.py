"""How far one ordinary new row moves the forecast."""

from itertools import pairwise

import numpy as np
import pandas as pd

import yoin

PANELS = {"walmart": (13, range(70, 110), 1), "aus_retail": (12, range(15, 40), 3)}  # horizon, rows, every nth series


def history(name, data, rows, every, first=0):
    """(rows, series), from each series' first row on. All take the dates of the first."""
    table = pd.read_csv(data / "panels" / f"{name}.csv.gz", parse_dates=["ds"])
    groups = [own for _, own in table.groupby("unique_id") if len(own) > rows][first::every]
    groups = [own for own in groups if own["ds"].iloc[0].month == groups[0]["ds"].iloc[0].month]
    return pd.DataFrame(np.column_stack([own["y"][:rows] for own in groups]), groups[0]["ds"][:rows])


def moves(table, horizon, lengths):
    """For each series and update whose row was within the last 90% interval: the median's largest move, in widths."""

    def forecast(rows):
        found = yoin.Forecaster(horizon=horizon).fit(table[:rows]).forecast(quantiles=0.5)
        return found[["q0.5", "lower", "upper"]].to_numpy().T.reshape(3, -1, horizon)

    found = []
    for rows, ((median, lower, upper), (later, _, _)) in zip(lengths, pairwise(map(forecast, lengths)), strict=False):
        is_ordinary = (lower[:, 0] <= table.iloc[rows]) & (table.iloc[rows] <= upper[:, 0])
        largest = (np.abs(later[:, :-1] - median[:, 1:]) / (upper - lower)[:, 1:]).max(axis=1)
        found.append(np.where(is_ordinary, largest, np.nan))
    return np.array(found)


def main(data):
    print("| | ordinary updates | moved by over a width | the largest move, in widths |\n|---|---|---|---|")
    for name, (horizon, lengths, every) in PANELS.items():
        found = moves(history(name, data, lengths.stop, every), horizon, lengths)
        found = found[~np.isnan(found)]
        print(f"| {name} | {len(found):,} | {np.mean(found > 1):.2%} | {found.max():.2f} |", flush=True)
