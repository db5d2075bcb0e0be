"""Generated tables for the benchmarks of time and memory."""

import numpy as np
import pandas as pd


def hourly(rows, rng):
    hours = np.arange(rows)
    values = 100 + 10 * np.sin(2 * np.pi * hours / 24) + 5 * (hours % 168 < 48) + rng.standard_normal(rows)
    return pd.DataFrame({"ds": pd.date_range("1910-01-01", periods=rows, freq="h"), "y": values.round(3)})


def many_series(count, rng):
    return pd.concat([hourly(200, rng).assign(unique_id=number) for number in range(count)])


def hourly_columns(count, rows):
    rng = np.random.default_rng(0)
    return hourly(rows, rng)[["ds"]].assign(**{f"y{number}": hourly(rows, rng)["y"] for number in range(count)})


def daily_sales(series, days):
    random, times = np.random.default_rng(0), pd.date_range("2023-01-01", periods=days)
    rates = random.lognormal(3, 1.5, (series, 1)) * (1 + 0.3 * np.sin(2 * np.pi * times.day_of_week.to_numpy() / 7))
    keys = pd.MultiIndex.from_product(
        [[f"item {number}" for number in range(series)], times], names=["unique_id", "ds"]
    )
    return keys.to_frame(index=False).assign(y=random.poisson(rates).ravel().astype(float))


def weekly_sales(series, weeks):
    """With a peak in the week of Thanksgiving."""
    random, times = np.random.default_rng(0), pd.date_range("2021-01-04", periods=weeks, freq="W-MON")
    thursdays = times + pd.Timedelta(days=3)
    is_peak = (thursdays.month == 11) & (thursdays.day >= 22) & (thursdays.day <= 28)
    rates = random.lognormal(6, 1, (series, 1)) * (1 + 0.1 * np.sin(2 * np.pi * np.arange(weeks) / 52) + 0.5 * is_peak)
    keys = pd.MultiIndex.from_product([[f"shop {n}" for n in range(series)], times], names=["unique_id", "ds"])
    return keys.to_frame(index=False).assign(y=random.poisson(rates).ravel().astype(float))


def daily_items(count, rng, days=1941):
    """Slow sales, an item a row, with the columns of the M5 competition."""
    rates = rng.lognormal(-0.5, 1.2, (count, 1)) * (1 + 0.3 * (np.arange(days) % 7 < 2))
    sales = pd.DataFrame(rng.poisson(rates), columns=[f"d_{day + 1}" for day in range(days)])
    names = pd.DataFrame({"item_id": [f"FOODS_{n // 10}" for n in range(count)]})
    names["store_id"] = [f"CA_{n % 10}" for n in range(count)]
    return pd.concat([names, sales], axis=1)


def monthly_shops(shops, items, months=60):
    rng = np.random.default_rng(0)
    levels = [[f"shop{n}" for n in range(shops)], [f"item{n}" for n in range(items)]]
    dates = pd.date_range("2020-01-01", periods=months, freq="MS")
    index = pd.MultiIndex.from_product([*levels, dates], names=["shop", "item", "ds"])
    rates = rng.lognormal(4, 1, (shops * items, 1)) * (1 + 0.2 * np.sin(2 * np.pi * np.arange(months) / 12))
    return pd.Series(rng.poisson(rates).ravel(), index, name="y")


def orders(count):
    """A year of transactions, with three columns that only tell them apart."""
    rng = np.random.default_rng(0)
    seconds = pd.to_timedelta(np.sort(rng.integers(365 * 86_400, size=count)), "s")
    return pd.DataFrame(
        {
            "ds": pd.Timestamp("2023-01-01") + seconds,
            "order": np.char.add("SO-", (100_000 + np.arange(count)).astype(str)),
            "customer": rng.integers(1 + count // 10, size=count),
            "channel": rng.choice(["web", "shop", "phone"], count),
            "y": rng.lognormal(3, 1, count).round(2),
        }
    )


def shared_events(table, count, times=6):
    """So many events for all the series, each of which falls so many times."""
    dates = np.random.default_rng(0).choice(table["ds"].unique(), count * times)
    return pd.DataFrame({"name": np.repeat([f"event {number}" for number in range(count)], times), "date": dates})


def own_events(table, times=10):
    """One event, which falls on other days for each series."""
    rows = table.groupby("unique_id").sample(times, random_state=0)
    return pd.DataFrame({"name": "promotion", "date": rows["ds"], "unique_id": rows["unique_id"]})
