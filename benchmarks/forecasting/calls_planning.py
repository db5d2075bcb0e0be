"""Events, totals and a planner's outputs, each beside what statsforecast, statsmodels or pandas would do instead."""

from functools import partial

import holidays
import numpy as np
import pandas as pd
from forecasting.tables import daily_sales, hourly_columns, monthly_shops, own_events, shared_events, weekly_sales
from statsforecast import StatsForecast
from statsforecast.models import MFLES, MSTL, AutoETS
from statsmodels.api import OLS

import yoin

HORIZON = 35  # days, which hold a whole month


def ours(table, columns=None, **settings):
    return yoin.Forecaster(**settings).fit(table, **columns or {}).forecast()


def with_flags(table, season, freq, horizon, flags_of):
    """statsforecast's quickest model with regressors. `flags_of` gives those for a table of series and times."""
    times = pd.date_range(table["ds"].max(), periods=horizon + 1, freq=freq)[1:]
    future = table[["unique_id"]].drop_duplicates().merge(pd.DataFrame({"ds": times}), how="cross")
    past, future = (rows.join(flags_of(rows)) for rows in (table, future))
    return StatsForecast([MFLES(season)], freq).forecast(df=past, h=horizon, X_df=future)


def event_flags(events, rows):
    events = events.rename(columns={"date": "ds"})
    keys = [name for name in ("unique_id", "ds") if name in events]
    flags = pd.get_dummies(events.set_index(keys)["name"], dtype=float).groupby(keys).max()
    return rows[keys].join(flags, on=keys).drop(columns=keys).fillna(0.0)


def holiday_flags(rows):
    names = pd.Series(holidays.US(years=range(2020, 2025), observed=False))
    weeks = pd.to_datetime(names.index).to_period("W").start_time
    return event_flags(pd.DataFrame({"date": weeks, "name": names.to_numpy()}), rows)


def calendars(count):
    table, size = daily_sales(count, 730), f"{count} series"
    for kind, events in (("20 events", shared_events(table, 20)), ("events of their own", own_events(table))):
        yield (
            f"fit and forecast with {kind}, {size}",
            "statsforecast's MFLES",
            partial(ours, table, horizon=HORIZON, events=events),
            partial(with_flags, table, 7, "D", HORIZON, partial(event_flags, events)),
        )
    weeks = weekly_sales(count, 156)
    yield (
        f"fit and forecast with holidays, {size} of 156 weeks",
        "statsforecast's MFLES",
        partial(ours, weeks, horizon=13, holidays="US"),
        partial(with_flags, weeks, 52, "W-MON", 13, holiday_flags),
    )


def outputs(count):
    table, size = daily_sales(count, 365), f"{count} series"
    events = shared_events(table, 3)
    model, peer = (
        yoin.Forecaster(horizon=HORIZON, events=events).fit(table),
        StatsForecast([AutoETS(7, model="ANA")], "D").fit(table),
    )

    def outside_the_interval():
        fitted = pd.concat([pd.DataFrame(own.predict_in_sample([99])) for own in peer.fitted_[:, 0]], ignore_index=True)
        return table[(table["y"] < fitted["fitted-lo-99"]) | (table["y"] > fitted["fitted-hi-99"])]

    def regressions():
        design = event_flags(events, table).join(pd.get_dummies(table["ds"].dt.day_of_week, dtype=float))
        series = table.groupby("unique_id")["y"]
        return pd.concat(OLS(np.log1p(y), design.loc[y.index]).fit().conf_int(0.1) for _, y in series)

    def summed_paths():
        paths = (own.simulate(HORIZON, n_paths=1000) for own in peer.fitted_[:, 0])
        return [np.quantile(own.reshape(-1, HORIZON // 7, 7).sum(axis=2), [0.05, 0.95], axis=0) for own in paths]

    changes = pd.DataFrame({"series": table["unique_id"].unique(), "from": "2024-01", "to": "2024-01", "factor": 1.1})

    def multiplied():
        rows = peer.predict(HORIZON, level=[90]).set_index(["unique_id", "ds"])
        factors = changes.set_index("series")["factor"].reindex(rows.index, level="unique_id")
        return rows.mul(factors.where(rows.index.get_level_values("ds").month == 1, 1), axis=0)

    yield f"anomalies, {size}", "statsforecast's fitted intervals", model.anomalies, outside_the_interval
    yield f"effects, {size}", "statsmodels' OLS", model.effects, regressions
    yield f"forecast by week, {size}", "statsforecast's paths, summed", partial(model.forecast, by="W"), summed_paths
    yield f"adjusted forecast, {size}", "statsforecast and pandas", partial(model.forecast, adjust=changes), multiplied
    model.set_params(point="median")
    yield f"forecast of the median, {size}", "statsforecast", model.forecast, partial(peer.predict, HORIZON, level=[90])


def crossed_totals(shops, items):
    table = monthly_shops(shops, items).reset_index()

    def bottom_up():
        series = table.assign(unique_id=table["shop"] + "/" + table["item"])[["unique_id", "ds", "y"]]
        rows = StatsForecast([AutoETS(12)], "MS").forecast(df=series, h=12)
        rows[["shop", "item"]] = rows["unique_id"].str.split("/", expand=True)
        return [rows.groupby([*level, "ds"])["AutoETS"].sum() for level in (["shop"], ["item"], [])]

    with_totals = partial(ours, table, {"id": ["shop", "item"]}, totals=True)
    yield (
        f"fit and forecast with totals, {shops} shops by {items} items",
        "statsforecast, summed",
        with_totals,
        bottom_up,
    )


def direct_learner(columns, rows):
    table = hourly_columns(columns, rows)
    peer, long = StatsForecast([MSTL([24, 168])], "h"), table.melt("ds", var_name="unique_id", value_name="y")
    yield (
        f"fit and forecast, {columns} columns of {rows:,} hours",
        "statsforecast's MSTL",
        partial(ours, table.set_index("ds"), horizon=48),
        partial(peer.forecast, df=long, h=48, level=[90]),
    )


def comparisons():
    for count in (1, 50):
        yield from calendars(count)
    for count in (1, 50):
        yield from outputs(count)
    yield from crossed_totals(2, 2)
    yield from crossed_totals(8, 5)
    yield from direct_learner(2, 500)
    yield from direct_learner(10, 2000)
