"""What only the user knows, laid over the forecast."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from pages import read
from pandas.testing import assert_frame_equal
from sales import monthly, shops

import yoin

NUMBERS = ["forecast", "lower", "upper"]


@pytest.fixture(scope="module")
def model():
    """It forecasts from 20 July to 16 August 2023."""
    return yoin.Forecaster(horizon=28, totals=True).fit(shops(), id=["shop", "item"], target="units")


def changes(*rows):
    return pd.DataFrame(rows, columns=["series", "from", "to", "factor", "value"])


def wide(table):
    return table.pivot(index="time", columns="series", values="forecast")


def assert_adds_up(table):
    forecasts = wide(table)
    for total, pattern in {"north/*": r"north/\w", "*/tea": r"\w/tea", "*/*": r"\w/\w"}.items():
        assert_allclose(forecasts[total], forecasts.filter(regex=pattern).sum(axis=1))
    assert (np.diff(table[["lower", "forecast", "upper"]]) >= 0).all()


def test_a_factor_scales_one_series_and_its_interval_and_changes_nothing_else(model):
    before = model.forecast()
    after = model.forecast(adjust=changes(("north/tea", "2023-07-25", "2023-07-27", 1.5, None)))
    is_within = before["time"].between("2023-07-25", "2023-07-27")
    is_changed = is_within & (before["series"] == "north/tea")
    assert_allclose(after[is_changed][NUMBERS], 1.5 * before[is_changed][NUMBERS])
    is_kept = ~is_within | before["series"].str.contains("south|nuts")
    assert_frame_equal(after[is_kept], before[is_kept], check_exact=True)
    assert_adds_up(after)
    assert_frame_equal(model.forecast(), before)


def test_a_totals_value_is_for_each_row_and_is_spread_over_its_parts(model):
    adjust = changes(("north/*", "2023-08", "2023-08", None, 300), ("south/tea", "2023-07-20", "2023-07-20", None, 0))
    table, before = model.forecast(adjust=adjust), wide(model.forecast())
    after = wide(table)
    assert_allclose(after["north/*"]["2023-08":], 300)
    assert_allclose(after["north/tea"] / after["north/nuts"], before["north/tea"] / before["north/nuts"])
    assert table.query("series == 'south/tea'")[NUMBERS].iloc[0].tolist() == [0, 0, 0]
    assert_adds_up(table)


def test_sums_paths_components_and_the_page_follow_it(model):
    results = model.results(adjust=changes(("*/*", "2023-07-20", "2023-08-16", 2, None)), cumulative=True)
    usual = model.results(cumulative=True)
    assert_allclose(results.table()[NUMBERS], 2 * usual.table()[NUMBERS], rtol=0.01)
    assert_allclose(results.sample(5), 2 * usual.sample(5))
    parts, means = results.components(["*/*"]).drop(columns=["series", "time"])[-28:], wide(model.forecast())["*/*"]
    assert_allclose(parts["adjustment"], means)
    assert_allclose(parts.sum(axis=1), 2 * means)
    words, data = read(results)
    assert "Before your adjustments it was" in words
    [row] = [row for row in data["rows"] if row["name"] == "*/*"]
    assert [row["unadjusted"], row["expected"]] == pytest.approx([means.sum(), 2 * means.sum()])
    assert_allclose(np.array(data["charts"][0]["unadjusted"]) / 10 ** data["charts"][0]["decimals"], means, atol=0.1)


@pytest.mark.parametrize(
    ("first", "last", "count"),
    [
        ("2024-03-01", "2024-03-01", 24),
        (pd.Timestamp("2024-03-01"), pd.Timestamp("2024-03-02"), 48),
        ("2024-03-01 22:00", "2024-03-02 01:00", 4),
        ("2 March 2024", "March 2024", 24),
    ],
)
def test_to_counts_whole(first, last, count):
    hours = pd.date_range("2024-02-20", "2024-02-29 23:00", freq="h", tz="Asia/Tokyo")
    model = yoin.Forecaster(point="median").fit(pd.Series(np.random.default_rng(0).gamma(2, 1, len(hours)), hours))
    table = model.forecast(adjust=pd.DataFrame({"from": [first], "to": last, "value": 77}))
    assert (table["forecast"] == 77).sum() == count


def test_rows_without_dates_and_a_series_that_can_be_negative():
    model = yoin.Forecaster(horizon=4).fit(monthly(40).to_numpy() - 140)
    before, after = model.forecast(), model.forecast(adjust=pd.DataFrame({"from": [42], "to": 43, "value": -500}))
    assert_array_equal(after["forecast"] == -500, [False, True, True, False])
    assert_allclose(after["upper"] - after["lower"], before["upper"] - before["lower"])


@pytest.mark.parametrize(
    ("row", "message"),
    [
        (("west/tea", "2023-08-01", "2023-08-02", 2, None), "no series is named 'west/tea'"),
        (("south/tea", "2023-07-19", "2023-07-22", 2, None), "outside the horizon .* from 2023-07-20 to 2023-08-16"),
        (("south/tea", "2023-08-10", "2023-08-17", 2, None), "outside the horizon"),
        (("*/tea", "2023-07-22", "2023-07-25", None, 9), "changes north/tea at a time when row 1 does"),
        (("south/tea", "2023-08-02", "2023-08-01", 2, None), "to is before from"),
        (("south/tea", "2023-08-01", None, 2, None), "must each be a date"),
        (("south/tea", "2023-08-01", "2023-08-02", 2, 9), "either a factor"),
        (("south/tea", "2023-08-01", "2023-08-02", None, None), "either a factor"),
        (("south/tea", "2023-08-01", "2023-08-02", -0.2, None), "cannot be negative"),
        (("south/tea", "2023-08-01", "2023-08-02", None, -5), "out of its bounds"),
        (("south/tea", "2023-08-01", "2023-08-02", "+20%", None), "give a plain number"),
    ],
)
def test_a_refusal_names_its_row(model, row, message):
    with pytest.raises(yoin.InputError, match=f"(?i)row 2.*{message}"):
        model.forecast(adjust=changes(("north/tea", "2023-07-20", "2023-07-22", 2, None), row))
