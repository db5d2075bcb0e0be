"""Evaluating, scoring and writing forecasts, beside statsforecast, utilsforecast and pandas."""

import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

from forecasting.deciding import WINDOWS, cross_validation, their_scores
from forecasting.tables import daily_sales

import yoin
from yoin.cli.outputs import forecast_csv

HORIZON = 14
SCRIPT = f"""
import sys, pandas, statsforecast, statsforecast.models as models
table = pandas.read_csv(sys.argv[1], parse_dates=["ds"])
peer = statsforecast.StatsForecast([models.AutoETS(7), models.SeasonalNaive(7)], "D")
print(peer.cross_validation(df=table, h={HORIZON}, n_windows={WINDOWS}, step_size={HORIZON}, level=[90]).to_csv())
"""


def evaluated(table):
    return yoin.evaluate(yoin.Forecaster(horizon=HORIZON), table, windows=WINDOWS, step=HORIZON)


def python(*arguments):
    return partial(subprocess.run, [sys.executable, *map(str, arguments)], capture_output=True, check=True)


def comparisons():
    for count in (1, 20):
        table = daily_sales(count, 365)
        theirs = partial(cross_validation, table, "D", 7, HORIZON)
        yield f"evaluate, {count} daily series", "statsforecast", lambda rows=table: evaluated(rows).scores, theirs
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "sales.csv"
        daily_sales(10, 365).to_csv(path, index=False)
        ours = python("-m", "yoin", "evaluate", path, "--horizon", HORIZON, "--windows", WINDOWS)
        yield "yoin evaluate, 10 daily series", "statsforecast", ours, python("-c", SCRIPT, path)
    for count in (1, 1000):
        table = daily_sales(count, 100)
        evaluation = evaluated(table)
        rows = evaluation.table
        ours = partial(evaluation.scores_by, "series", "cutoff")
        yield f"scores of {len(rows):,} rows", "utilsforecast", ours, partial(their_scores, rows, table, 7)
        yield f"CSV of {len(rows):,} rows", "pandas", partial(forecast_csv, rows), partial(rows.to_csv, index=False)
