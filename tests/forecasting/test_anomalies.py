"""The rows that lie far from what was expected of them."""

import holidays
import numpy as np
import pandas as pd
import pytest

import yoin

DAYS = pd.date_range("2022-01-03", periods=500, name="date")
WEEK = np.array([0.8, 0.8, 0.9, 1, 1.2, 1.5, 0.8])[DAYS.day_of_week]


def anomalies(values, **settings):
    return yoin.Forecaster(reservoir=False, **settings).fit(pd.DataFrame(values, DAYS[: len(values)])).anomalies()


def test_planted_rows_are_found_and_few_others():
    random = np.random.default_rng(0)
    rates = random.uniform(20, 200, 40) * WEEK[:200, None]
    counts, series = random.poisson(rates), np.arange(40)
    rows = np.where(series % 2, 199, random.integers(0, 199, 40))
    counts[rows, series] = np.rint(rates[rows, series] * np.where(series % 4 < 2, 0.1, 3))
    table = anomalies(counts)
    assert list(table) == ["series", "time", "actual", "expected", "lower", "upper", "surprise"]
    is_planted = table["time"] == DAYS[rows[table["series"]]]
    assert is_planted.sum() >= 38
    assert (~is_planted).sum() <= counts.size / 500
    planted = table[is_planted]
    assert planted["expected"].to_numpy() == pytest.approx(rates[rows, series][planted["series"]], rel=0.25)
    assert table["surprise"].abs().is_monotonic_decreasing
    assert np.where(table["surprise"] > 0, table["actual"] > table["upper"], table["actual"] < table["lower"]).all()


@pytest.mark.parametrize("rows", [slice(200, 214), slice(-7, None)])
def test_a_stretch_counts_though_none_of_its_rows_would(rows):
    values = np.random.default_rng(0).normal(100, 10, (500, 10))
    values[rows] = np.random.default_rng(1).normal(76, 3, values[rows].shape)
    table = anomalies(values)
    inside = table[table["time"].isin(DAYS[rows])]
    assert inside["series"].nunique() >= 7
    assert len(inside) > 0.6 * values[rows].size
    assert len(table) - len(inside) <= 10


def test_holidays_and_inputs_are_expected_and_a_promotion_that_failed_is_not():
    random = np.random.default_rng(0)
    promotion = np.append(random.random(499) < 0.1, True)
    is_holiday = DAYS.isin(pd.to_datetime(list(holidays.US(years=[2022, 2023]))))
    sold = random.poisson(200 * WEEK * (1 + promotion * (np.arange(500) < 499)) * (1 - 0.6 * is_holiday))
    model = yoin.Forecaster(holidays="US").fit(
        pd.DataFrame({"date": DAYS, "sold": sold, "deal": promotion}), inputs="deal"
    )
    table = model.anomalies()  # with no future for the inputs
    assert (table["time"][0], np.sign(table["surprise"][0])) == (DAYS[-1], -1)
    assert len(table) <= 3


def test_gaps_closed_days_and_ignored_stretches_are_not_listed():
    values = np.random.default_rng(0).normal(100, 5, 500) * (DAYS.day_of_week < 6)
    values[[50, 51]], values[101], values[301] = np.nan, 300, 300
    times = anomalies(values, ignore=[("2022-04", "2022-04")])["time"]
    assert times[0] == DAYS[301]
    assert not (times.isin(DAYS[[50, 51, 101]]) | (times.dt.day_of_week == 6)).any()


@pytest.mark.parametrize(
    "make",
    [
        lambda random, shape: np.ceil(20 * random.lognormal(0, 1, shape)),
        lambda random, shape: random.poisson(0.2, shape) * random.integers(1, 20, shape),
        lambda random, shape: random.poisson(1, shape),
        lambda random, shape: random.poisson(np.geomspace(3, 1000, 500)[:, None], shape),
        lambda random, shape: 1e150 * random.standard_normal(shape),
        lambda random, shape: np.arange(np.prod(shape), dtype=float).reshape(shape),
        lambda random, shape: np.zeros(shape),
    ],
)
def test_ordinary_rows_of_any_kind_rarely_surprise(make):
    assert len(anomalies(make(np.random.default_rng(0), (500, 8)))) <= 4000 / 300


def test_a_spike_in_a_wandering_series_is_measured_against_the_rows_before_it():
    values = 100 + np.random.default_rng(0).standard_normal(500).cumsum()
    values[300] += 8
    assert anomalies(values)["time"][0] == DAYS[300]


def test_the_whole_of_a_long_history_is_searched():
    values, rows = np.random.default_rng(0).normal(100, 5, 22_000), [3, 1999, 2000, 21_999]
    values[rows] = 160
    table = yoin.Forecaster(season=1, reservoir=False).fit(values).anomalies()
    assert sorted(table["time"][:4] - 1) == rows
    assert table["time"].is_unique


def test_an_outage_hides_no_other_row_and_its_end_is_no_surprise():
    hours = pd.date_range("2024-09-15", periods=1100, freq="h")
    usual = 8000 * (1 + 0.8 * np.sin(2 * np.pi * hours.hour / 24))
    requests = pd.Series((usual * np.random.default_rng(0).lognormal(0, 0.05, 1100)).round(), hours)
    requests.iloc[1010:1015], requests.iloc[18 + 24 * 20] = 0, 1.4 * 1600  # the second at the dead of night
    found = set(yoin.Forecaster().fit(requests).anomalies()["time"])
    assert found >= {*hours[1010:1015], hours[18 + 24 * 20]}
    assert len(found) <= 8
    assert found.isdisjoint(hours[1015:])
