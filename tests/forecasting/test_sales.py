"""What sales files hold besides sales: ends of life, stock-outs, bulk orders, returns and slips of the finger."""

import numpy as np
import pandas as pd
import pytest

from yoin import Forecaster, InputError

WEEK = np.resize([0.8, 0.8, 0.9, 1, 1.2, 1.5, 0.8], 2000)


def daily(values):
    return pd.Series(np.asarray(values, float), pd.date_range("2021-01-04", periods=len(values)))


def counts(rates, seed=0):
    return daily(np.random.default_rng(seed).poisson(rates))


def forecast(series, horizon=14, **arguments):
    return Forecaster(horizon=horizon).fit(series).forecast(**arguments)


@pytest.mark.parametrize("zeros", [90, 300])
def test_a_discontinued_item_stays_so(zeros):
    table = forecast(counts(50 * WEEK[:728] * (np.arange(728) < 728 - zeros)), 90, quantiles=0.5)
    assert table["forecast"].mean() < 50 / 10
    assert (table["q0.5"] == 0).all()
    assert (table["lower"] == 0).all()


@pytest.mark.parametrize("days", [1, 4])
def test_a_stock_out_at_the_end_is_taken_to_pass_and_might_not(days):
    table = forecast(counts(50 * WEEK[:728] * (np.arange(728) < 728 - days)), 7, quantiles=0.5)
    np.testing.assert_allclose(table["q0.5"][days:], 50 * WEEK[days:7], rtol=0.1 * days + 0.05)
    assert (table["lower"][:2] < 20).all()


def test_a_bulk_order_does_not_move_a_slow_mover():
    sales = counts(np.full(700, 0.5))
    sales.iloc[-6] = 500
    result = Forecaster().fit(sales).results().series[0]
    np.testing.assert_allclose(result.values.mean(axis=0), [0.5, 0, 2.5], rtol=0.25)
    assert result.outliers.tolist() == [694]


def test_nor_does_a_return():
    sales = counts(np.full(700, 0.5))
    sales.iloc[300] = -1
    np.testing.assert_allclose(forecast(sales)["forecast"], 0.5, rtol=0.2)


def test_slow_movers_are_not_closed_by_chance_and_have_whole_bounds():
    table = pd.DataFrame(np.random.default_rng(0).poisson(0.7, (100, 1000)), daily(np.zeros(100)).index)
    table = forecast(table, 7)
    assert table["forecast"].min() > 0.05
    assert (table[["lower", "upper"]] % 1 == 0).all(axis=None)


@pytest.mark.parametrize("rows", [460, 700])
def test_a_monthly_payment_comes_on_its_day(rows):
    payments = daily(np.zeros(rows))
    payments[payments.index.day == 25] = np.random.default_rng(0).normal(1000, 30, (payments.index.day == 25).sum())
    table = forecast(payments, 24)
    np.testing.assert_allclose(table["forecast"], 1000 * (table["time"].dt.day == 25), rtol=0.03)
    assert 50 < (table["upper"] - table["lower"]).max() < 500


def test_two_years_show_a_december_peak():
    first = np.array([17, 24, 28, 35, 38, 37, 44, 36, 50, 64, 76, 198])
    sales = np.append(first, 1.45 * first * np.exp(0.2 * np.random.default_rng(0).standard_normal(12)))
    table = forecast(pd.Series(sales, pd.date_range("2021-01", periods=24, freq="MS")), 12)
    assert table["forecast"].iloc[-1] > 4 * table["forecast"].iloc[0]


def test_a_running_total_of_skewed_sales_is_not_the_sum_of_their_medians():
    last = forecast(daily(np.random.default_rng(0).lognormal(0, 1, 400)), 28, cumulative=True).iloc[-1]
    assert last["forecast"] == pytest.approx(45, rel=0.2)


def test_a_slip_in_the_last_row_is_no_new_level():
    sales = counts(np.full(300, 50))
    sales.iloc[-1] = 5000
    assert forecast(sales)["upper"].max() < 80


def test_a_series_that_keeps_to_a_range_has_intervals_within_it():
    sun = np.maximum(0, -np.cos(np.arange(1920) / 12 * np.pi)) * np.random.default_rng(0).beta(4, 1.5, 80).repeat(24)
    assert forecast(pd.Series(100 * sun, pd.date_range("2021-01-04", periods=1920, freq="h")), 720)["upper"].max() < 125


def test_a_price_list_has_no_events():
    result = Forecaster().fit(daily(np.repeat([9.99, 10.49, 10.99, 11.49], [200, 150, 200, 70]))).results().series[0]
    assert not result.events


def test_the_total_of_promotions_that_never_ran_together_is_not_called_far_outside_its_past():
    random, days = np.random.default_rng(0), pd.date_range("2024-01-01", periods=107)
    table = pd.MultiIndex.from_product([list("abcdefgh"), days], names=["item", "date"]).to_frame(index=False)
    is_future = table["date"] >= days[100]
    table["promotion"] = ((random.random(len(table)) < 0.08) | is_future).astype(int)
    table["units"] = np.where(is_future, np.nan, random.poisson(40 + 24 * table["promotion"]))
    results = Forecaster(totals=True).fit(table, id="item", target="units", inputs="promotion").results()
    assert "far outside" not in " ".join(note for series in results.series for note in series.notes)


def test_a_promotion_that_never_ran_is_named():
    model = Forecaster(horizon=3).fit(counts(np.full(100, 50)), X=np.zeros(100))
    assert "is far outside its past" in " ".join(model.results(X=np.ones(3)).series[0].notes)


def test_a_stretch_to_ignore_that_holds_nothing_or_everything_is_named():
    sales = counts(np.full(100, 50))
    assert "No row lies from 2012 to 2012" in Forecaster(ignore=[("2012", "2012")]).fit(sales).results().notes[0]
    with pytest.raises(InputError, match="leaves nothing"):
        Forecaster(ignore=[("2000", "2030")]).fit(sales).forecast()


@pytest.mark.parametrize("values", [[0, 0, 4], [1, 1, 9], [1, 5, 1, 30]])
def test_one_jump_in_a_new_item_is_no_rate_of_growth(values):
    last = forecast(daily(values)).iloc[-1]
    assert last["forecast"] < 3 * max(values)
    assert last["upper"] < 25 * max(values)


def test_a_day_with_no_row_in_any_series_is_named():
    days = pd.date_range("2024-01-01", periods=60).drop("2024-02-20")
    table = pd.MultiIndex.from_product([["nuts", "figs"], days], names=["item", "day"]).to_frame(index=False)
    model = Forecaster(freq="D", aggregate="sum").fit(table.assign(sold=np.arange(118) % 7 + 1), id="item")
    assert any("1 period(s), the latest 2024-02-20" in note for note in model.results().notes)


def test_a_word_that_only_the_future_has_is_named():
    weather = pd.DataFrame({"weather": np.resize(["sun", "sun", "rain"], 60)})
    model = Forecaster(horizon=2).fit(np.where(weather["weather"] == "sun", 20.0, 10.0), weather)
    [note] = model.results(X=pd.DataFrame({"weather": ["sun", "snow"]})).notes
    assert "weather never has" in note
    assert "snow" in note


def test_dates_are_no_input():
    table = counts(50 * WEEK[:60]).rename("sold").rename_axis("day").reset_index()
    with pytest.raises(InputError, match="day holds dates"):
        Forecaster().fit(table, target="sold", inputs=["day"])


@pytest.mark.parametrize("slip", ["NORTH", "north.", "\uff4eorth"])
def test_ids_that_differ_only_by_a_slip_are_named(slip):
    table = pd.DataFrame({"unique_id": ["north"] * 5 + [slip] * 4, "ds": range(9), "y": [3, 5, 4, 6, 5, 7, 6, 8, 7]})
    assert f"north and {slip} are spelled a little differently" in Forecaster().fit(table).results().notes[0]
