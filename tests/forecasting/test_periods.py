"""Forecasts summed over calendar periods."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sales import monthly, shops

import yoin
from yoin.timeseries.calendars.spans import spans_of


def series_on(times, level=70.0):
    return pd.Series(level + np.random.default_rng(0).standard_normal(len(times)), times, name="sales")


def with_history(series, table):
    return pd.concat([series, table.set_index("time")["forecast"]])


def test_months_are_the_sums_of_their_days_on_every_level():
    table = shops()
    model = yoin.Forecaster(horizon=50, totals=True).fit(table, id=["shop", "item"], target="units")
    results = model.results(by="M", level=[50, 90], quantiles=0.5)
    months, days = results.table().set_index(["series", "time"]), model.forecast().query("series == '*/*'")
    expected = with_history(table.groupby("date")["units"].sum(), days).resample("MS").sum()["2023-07":"2023-08"]
    assert months.loc["*/*"].index.tolist() == expected.index.tolist()
    assert_allclose(months.loc["*/*", "forecast"], expected)
    assert_allclose(
        months.loc["north/*", "forecast"], months.loc["north/nuts"]["forecast"] + months.loc["north/tea"]["forecast"]
    )
    assert (np.diff(months[["lower_90", "lower_50", "q0.5", "upper_50", "upper_90"]]) > 0).all()
    assert results.notes[-2:] == [
        "July 2023 has begun, so it includes its actual rows.",
        "September 2023 is left out, since the horizon does not finish it.",
    ]
    assert_allclose(model.forecast(by="M", cumulative=True)["forecast"][-2:], expected.cumsum())


def test_their_intervals_cover_poisson_demand():
    random, days = np.random.default_rng(0), pd.date_range("2023-01-01", "2023-12-31")
    counts = pd.DataFrame(random.poisson(random.lognormal(1.5, 1.2, 500), (365, 500)), days)
    months = yoin.Forecaster(horizon=77).fit(counts[:"2023-10-15"]).forecast(by="M")
    actual = counts["2023-10":].resample("MS").sum().to_numpy().T.ravel()
    assert 0.85 < np.mean((months["lower"] <= actual) & (actual <= months["upper"])) < 0.95


@pytest.mark.parametrize(
    ("name", "last", "first_day"),
    [("week", "02-26", 0), ("Week ending", "02-26", -6), ("date", "02-23", -6), ("week_start", "03-03", 0)],
)
def test_a_week_in_two_months_is_split_by_its_days(name, last, first_day):
    weeks = series_on(pd.date_range(end=f"2024-{last}", periods=110, freq="7D", name=name))
    model = yoin.Forecaster().fit(weeks.reset_index())
    every = with_history(weeks, model.forecast())
    days = pd.Series(
        every.to_numpy().repeat(7) / 7, pd.date_range(weeks.index[0], periods=7 * len(every)).shift(first_day)
    )
    months = model.forecast(by="M").set_index("time")["forecast"]
    assert months.index[0] == pd.Timestamp("2024-02-01" if first_day else "2024-03-01")
    assert_allclose(months, days.resample("MS").sum()[months.index])


@pytest.mark.parametrize(
    ("times", "horizon", "by", "rule"),
    [
        (pd.date_range("2020-01-01", "2024-04-01", freq="MS"), 24, "Y", "YS"),
        (pd.date_range("2020-01-01", "2024-04-30", freq="ME"), 12, "Q", "QS"),
        (pd.date_range("2010-01-01", "2024-06-30", freq="QE"), 8, "Y", "YS"),
        (pd.date_range("2020-01-01", "2024-04-01", freq="MS"), 24, "YS-APR", "YS-APR"),
        (pd.date_range("2020-01-01", "2024-04-01", freq="MS"), 3, "M", "MS"),
        (pd.bdate_range("2024-01-01", "2024-05-15"), 33, "M", "MS"),
        (pd.date_range("2024-01-01", "2024-05-15"), 14, "W", "W-MON"),
        (pd.date_range("2024-10-01", "2024-10-26 05:00", freq="h", tz="Europe/Madrid"), 67, "D", "D"),
    ],
)
def test_other_calendars(times, horizon, by, rule):
    series = series_on(times)
    model = yoin.Forecaster(horizon=horizon).fit(series)
    found = model.forecast(by=by).set_index("time")["forecast"]
    every = with_history(series, model.forecast())
    assert_allclose(found, every.resample(rule, closed="left", label="left").sum()[found.index])
    assert len(found) >= 2


def test_series_that_end_apart_or_have_a_gap_in_the_period_that_has_begun():
    days = series_on(pd.date_range("2024-01-01", "2024-05-15"))
    frame = pd.DataFrame({"a": days.mask(days.index == "2024-05-03"), "b": days[:"2024-04-20"]})
    results = yoin.Forecaster(horizon=20).fit(frame).results(by="M")
    assert results.table()["time"].tolist() == [pd.Timestamp("2024-05-01"), pd.Timestamp("2024-04-01")]
    assert_allclose(results.table()["forecast"], [31 * 70, 30 * 70], rtol=0.01)
    assert any("1 are empty" in note for note in results.notes)


@pytest.mark.parametrize(
    ("values", "by", "message"),
    [
        (monthly(40), "W", "shorter than a row"),
        (monthly(40), "Y", "finishes no period"),
        (monthly(40), "often", "by='often' is not allowed"),
        (monthly(40).to_numpy(), "M", "needs a column of dates"),
    ],
)
def test_refusals(values, by, message):
    with pytest.raises(yoin.InputError, match=message):
        yoin.Forecaster(horizon=3).fit(values).forecast(by=by)


@pytest.mark.parametrize(
    ("settings", "first_month"), [({}, "2020-01"), ({"freq": "QS-MAR", "aggregate": "sum"}, "2020-03")]
)
def test_sums_and_events_agree_on_the_months_of_a_quarter_dated_in_march(settings, first_month):
    sales = pd.Series(np.random.default_rng(0).poisson(1000, 20), pd.date_range("2020-03-01", periods=20, freq="3MS"))
    history = yoin.Forecaster(**settings).fit(sales).results().history
    timeline, first = history.panel.timelines[0], int(history.panel.starts[0])
    [start], _ = history.row_spans(timeline, np.array([first]))
    edge = spans_of(timeline.calendar, first, first + 1, history.panel.in_periods).edges[0]
    assert np.datetime64(int(start), "us") == np.datetime64(int(edge), "D") == np.datetime64(first_month)
