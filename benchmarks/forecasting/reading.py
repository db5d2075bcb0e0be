"""The reader against pandas: from a file to regular series, beside reading it and parsing its dates."""

import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from forecasting.tables import orders
from timing import best_times

from yoin.io.tables import read_table
from yoin.timeseries.intake import first_rows
from yoin.timeseries.notation import parse_options
from yoin.timeseries.panel.panel import build_panel


def panel_of(source, freq=None, aggregate=None, target=None, **reading):
    table = read_table(source) if isinstance(source, Path) else source
    names = dict.fromkeys(["time", "id", "inputs"]) | {"target": target}
    options = parse_options(None, None, None, aggregates=bool(aggregate), **reading)
    columns, parsed = first_rows(table, None, names, options)
    return build_panel(parsed.observations, columns, (), freq, aggregate)[0]


def series(rows):
    values = (100 + np.random.default_rng(0).standard_normal(rows).cumsum()).round(2)
    return pd.DataFrame({"ds": pd.date_range("2001-01-01", periods=rows, freq="5min"), "y": values})


def shops(count, months=30):
    times = np.tile(pd.date_range("2020-01-01", periods=months, freq="MS"), count)
    names = np.repeat([f"shop {number}" for number in range(count)], months)
    return series(count * months).assign(ds=times, unique_id=names)


def with_dates(frame, **spelling):
    return frame.assign(ds=pd.to_datetime(frame["ds"], **spelling))


def files(folder, rows):
    """For each kind of file of so many values: its label, its path, and how pandas reads it."""
    one, many = series(rows), shops(rows // 30)
    path = folder / f"{rows}.csv"
    one.to_csv(path, index=False)
    yield "a clean CSV", path, lambda path: with_dates(pd.read_csv(path))

    path = folder / f"{rows} offsets.csv"
    one.assign(ds=one["ds"].astype(str) + "+01:00").to_csv(path, index=False)
    yield "with UTC offsets", path, lambda path: with_dates(pd.read_csv(path))

    path, spelling = folder / f"{rows} german.csv", "%d.%m.%Y %H:%M"
    one.to_csv(path, index=False, sep=";", decimal=",", date_format=spelling)
    yield (
        "day first, decimal commas",
        path,
        lambda path: with_dates(pd.read_csv(path, sep=";", decimal=","), format=spelling),
    )

    path = folder / f"{rows} long.csv"
    many.to_csv(path, index=False)
    yield "series of 30 rows, long", path, lambda path: with_dates(pd.read_csv(path))

    path = folder / f"{rows} wide.csv"
    many.pivot(index="unique_id", columns="ds", values="y").to_csv(path)
    yield "series of 30 rows, wide", path, lambda path: with_dates(pd.read_csv(path).melt("unique_id", var_name="ds"))

    path = folder / f"{rows}.parquet"
    one.to_parquet(path)
    yield "Parquet", path, pd.read_parquet

    path = folder / f"{rows}.jsonl"
    one.to_json(path, orient="records", lines=True, date_format="iso")
    yield "JSON Lines", path, lambda path: with_dates(pd.read_json(path, lines=True))


def jobs(folder, rows):
    """For each kind of file, and each option that changes the reading: its label, yoin's job and pandas'."""
    for label, path, read in files(folder, rows):
        yield label, partial(panel_of, path), partial(read, path)

    dashes, one = folder / f"{rows} dashes.csv", series(rows)
    one.assign(y=one["y"].mask(one.index % 10 == 5)).to_csv(dashes, index=False, na_rep="-")
    yield (
        "with dashes for zeros",
        partial(panel_of, dashes, dash="zero"),
        lambda: with_dates(pd.read_csv(dashes, na_values="-").fillna(0)),
    )

    sales = folder / f"{rows} orders.csv"
    orders(rows).to_csv(sales, index=False)

    def by_day(frame):
        return with_dates(frame).resample("D", on="ds")["y"].sum()

    summed = partial(panel_of, sales, "D", "sum", "y")
    yield "orders, summed by day", summed, lambda: by_day(pd.read_csv(sales))
    yield (
        "orders that `where` keeps, summed by day",
        partial(summed, where={"channel": "web"}),
        lambda: by_day(pd.read_csv(sales).query("channel == 'web'")),
    )


def row(label, ours, theirs):
    seconds = best_times({"yoin": ours, "pandas": theirs}, repeats=3)
    print(f"| {label} | {seconds['yoin']:.3f} | {seconds['pandas']:.3f} | {seconds['yoin'] / seconds['pandas']:.2f} |")


def main():
    print("| a million values | yoin, s | pandas, s | yoin / pandas |\n|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        for job in jobs(Path(folder), 1_000_000):
            row(*job)

    print("\n| 100,000 series of 30 months, in a data frame | yoin, s | pandas, s | yoin / pandas |\n|---|---|---|---|")
    table = shops(100_000)
    patchy = table.sample(frac=0.7, random_state=0)
    for label, frame in (("in order", table), ("shuffled, with 30% of rows absent", patchy)):
        row(label, partial(panel_of, frame), partial(frame.pivot, index="unique_id", columns="ds", values="y"))
    quarters = ["unique_id", pd.Grouper(key="ds", freq="QS")]
    sums = partial(panel_of, patchy, "Q", "sum")
    row("summed by quarter", sums, lambda: patchy.groupby(quarters)["y"].sum().unstack(fill_value=0))
