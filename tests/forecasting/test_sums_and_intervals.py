"""Forecasts add up to the demand, and their intervals follow the level and keep to the series' nature."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from yoin import Forecaster

CASES = Path(__file__).with_name("cases")
DAYS = pd.date_range("2022-01-03", periods=1000)
WEEKS = pd.date_range("2020-01-06", periods=200, freq="W-MON")


def long_table(values, times):
    """From (times, items)."""
    wide = pd.DataFrame(values, pd.Index(times[: len(values)], name="date"))
    return wide.rename(columns=str).melt(var_name="item", value_name="sold", ignore_index=False).dropna().reset_index()


def with_totals(values, times=DAYS, **settings):
    table = Forecaster(totals=True, **settings).fit(long_table(values, times), id="item").forecast()
    return dict(list(table.groupby("series")))


def covered(table, actual):
    return (table["lower"].to_numpy() <= actual) & (actual <= table["upper"].to_numpy())


SKEWED = {
    "lognormal": (lambda rng, shape: np.ceil(20 * np.exp(rng.standard_normal(shape))), 20 * np.exp(0.5) + 0.5),
    "unflagged promotions": (lambda rng, shape: rng.poisson(np.where(rng.random(shape) < 0.15, 60, 20)), 26),
    "rare large orders": (lambda rng, shape: rng.poisson(np.where(rng.random(shape) < 0.04, 500, 100)), 116),
}


@pytest.mark.parametrize("kind", SKEWED)
def test_skewed_sales_sum_to_the_demand(kind):
    draw, mean = SKEWED[kind]
    sales = draw(np.random.default_rng(0), (156, 50))
    assert Forecaster().fit(pd.DataFrame(sales, WEEKS[:156])).forecast()["forecast"].mean() == pytest.approx(mean, 0.06)
    assert with_totals(sales, WEEKS)["*"]["forecast"].mean() == pytest.approx(50 * mean, 0.06)


class TestTotals:
    @pytest.mark.parametrize("afterwards", [np.nan, 0.0])
    def test_a_large_shop_that_closed_does_not_lift_a_small_one(self, afterwards):
        sales = 1.0 * np.random.default_rng(0).poisson([4000, 20], (200, 2))
        sales[-4:, 0] = afterwards
        np.testing.assert_allclose(with_totals(sales)["1"]["forecast"], 20, rtol=0.1)

    def test_a_part_that_began_lately_does_not_widen_the_total(self):
        sales = np.random.default_rng(0).normal([400, 170], [30, 15], (300, 2))
        sales[:-30, 0] = np.nan
        new, old, total = (with_totals(sales)[name][["lower", "upper"]].to_numpy() for name in "01*")
        assert (total[:, 0] >= new[:, 0] + old[:, 0]).all()
        assert (total[:, 1] <= new[:, 1] + old[:, 1]).all()

    def test_an_ended_series_is_zero_whatever_the_bounds(self):
        sales = 1.0 * np.random.default_rng(0).poisson(50, (100, 2))
        sales[-20:, 0] = np.nan
        found = with_totals(sales, bounds=(10, None))
        assert not found["0"][["forecast", "lower", "upper"]].any(axis=None)
        np.testing.assert_allclose(found["*"]["forecast"], found["1"]["forecast"])

    @pytest.mark.parametrize("rows", [1, 2])
    def test_a_new_item_gets_a_wide_forecast_and_counts(self, rows):
        sales = np.random.default_rng(0).normal([400, 120, 250], 10, (60, 3))
        sales[:-rows, 0] = np.nan
        found = with_totals(sales, horizon=3)
        np.testing.assert_allclose(found["*"]["forecast"], 770, rtol=0.05)
        assert (found["0"]["lower"] < 330).all()
        assert (found["0"]["upper"] > 470).all()

    def test_the_file_with_a_new_item(self):
        model = Forecaster(horizon=3, totals=True).fit(pd.read_csv(CASES / "new_item.csv"), id="item")
        np.testing.assert_allclose(model.forecast()["forecast"][-3:], 770, rtol=0.1)

    def test_crossed_ids_add_up(self):
        keys = pd.MultiIndex.from_product([range(2)] * 5 + [DAYS[:30]], names=[*"abcde", "date"])
        table = keys.to_frame(index=False).assign(sold=np.random.default_rng(0).poisson(30, len(keys)))
        forecasts = Forecaster(horizon=1, totals=True).fit(table, id=[*"abcde"]).forecast()["forecast"]
        assert forecasts.iloc[-1] == pytest.approx(forecasts[:32].sum())
        assert forecasts.iloc[-1] == pytest.approx(960, rel=0.03)


def test_intervals_hold_in_promotions():
    rng = np.random.default_rng(0)
    promotion = rng.random((328, 40)) < 0.12
    sales = rng.poisson(np.where(promotion, 18, 3) * rng.gamma(8, 1 / 8, promotion.shape))
    table = long_table(sales, DAYS).assign(promotion=promotion.T.ravel())
    table["sold"] = table["sold"].where(table["date"] < DAYS[300])
    forecast = Forecaster(level=95).fit(table, id="item", inputs="promotion").forecast()
    assert covered(forecast, sales[300:].T.ravel())[promotion[300:].T.ravel()].mean() >= 0.88


def test_intervals_follow_the_hours_level():
    hours = pd.date_range("2024-01-01", periods=24 * 42, freq="h")
    rates = 1 + 149 * np.exp(-((hours.hour.to_numpy() - 12) ** 2) / 18)
    arrivals = np.random.default_rng(0).poisson(rates[:, None], (len(hours), 12))
    table = Forecaster(level=80).fit(pd.DataFrame(arrivals, hours)[:-48]).forecast()
    rates = np.tile(rates[-48:], 12)
    chances = stats.poisson.cdf(table["upper"], rates) - stats.poisson.cdf(np.ceil(table["lower"]) - 1, rates)
    assert 0.72 <= chances[rates > 75].mean() <= 0.9
    assert (table["upper"] - table["lower"])[rates < 2].mean() < 5


def test_a_running_total_does_not_fall():
    total = pd.read_csv(CASES / "cumulative.csv")
    table = Forecaster(horizon=30).fit(total).forecast()
    for column in ("forecast", "lower"):
        assert (np.diff(table[column], prepend=total.iloc[-1, 1]) >= 0).all()
    assert table["lower"].iloc[-1] <= 8155 <= table["upper"].iloc[-1]


def test_a_few_rises_make_no_running_total():
    assert Forecaster().fit([10, 11, 13, 14, 14.2, 14.3]).forecast()["lower"].min() < 14.3


@pytest.mark.parametrize("prices", [[9, 10, 9.5, 11, 10.5, 11.5], [9, 9.5, 10, 10.5, 11, 11.5]])
def test_a_price_that_changed_by_the_clock_and_then_held_can_still_move(prices):
    price = np.repeat([*prices, 12.0, 12.0], 50)
    last = Forecaster(horizon=365).fit(pd.Series(price, DAYS[:400])).forecast().iloc[-1]
    assert last["upper"] - last["lower"] > 0.5


def test_a_percentage_stays_under_100():
    table = pd.DataFrame({"date": WEEKS[:40], "share": [f"{share:.0f}%" for share in np.linspace(0, 83, 40)]})
    forecast = Forecaster(horizon=26).fit(table).forecast()
    assert forecast["upper"].max() == 100
    assert 95 < forecast["forecast"].max() <= 100
