"""One more row, or one odd value, changes a forecast only as far as it is evidence."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from yoin import Forecaster

CASES = Path(__file__).with_name("cases")
DAYS = pd.date_range("2021-01-04", periods=1200)
WEEKS = pd.date_range("2020-01-03", periods=200, freq="W-FRI")
MONTHS = pd.date_range("2020-01-01", periods=60, freq="MS")


def noise(size, seed=0):
    return np.random.default_rng(seed).standard_normal(size)


def fitted(values, times=DAYS, X=None, **settings):
    return Forecaster(**settings).fit(pd.Series(np.asarray(values, float), times[: len(values)]), X)


def notes(model):
    return " ".join(model.results().series[0].notes)


def test_the_hope_for_an_item_out_of_stock_fades_slowly():
    sales, demand = np.random.default_rng(0).poisson(80, 400), [14 * 80]
    for zeros in range(1, 15):
        model = fitted([*sales, *[0] * zeros])
        total = model.forecast(cumulative=True, quantiles=0.95).iloc[-1]
        assert 0 < demand[-1] - total["forecast"] < 14 * 80 / 4
        assert total["q0.95"] > 900
        assert "may be a stock-out" in notes(model)
        demand.append(total["forecast"])
    assert fitted([*sales, *[0] * 90]).forecast()["forecast"].mean() < 8


def test_an_item_that_is_back_in_stock_sells_as_before():
    sales = np.random.default_rng(0).poisson(80, 400)
    sales[-42:-2] = 0
    np.testing.assert_allclose(fitted(sales).forecast()["forecast"], 80, rtol=0.08)


def test_outages_that_keep_coming_are_part_of_what_sells():
    rng = np.random.default_rng(0)
    is_out = np.repeat(rng.random(40) < 0.2, 6) & (np.arange(240) < 228)
    model = fitted(rng.poisson(80, 240) * ~is_out, horizon=60)
    assert not len(model.results().series[0].outliers)
    assert model.forecast()["lower"][30:].mean() < 30


def test_a_pause_like_the_earlier_ones_is_no_end():
    hours = pd.date_range("2024-01-01", periods=200, freq="h")
    is_down = np.arange(200) % 37 > 26
    model = fitted((np.random.default_rng(0).poisson(80, 200) * ~is_down)[:180], hours, horizon=20)
    assert model.forecast()["forecast"][8:].mean() > 45


def test_a_quiet_night_is_no_stock_out():
    hours = pd.date_range("2024-01-01", periods=24 * 30 + 5, freq="h")
    arrivals = np.random.default_rng(0).poisson(0.4 + 100 * np.exp(-((hours.hour - 14) ** 2) / 12))
    arrivals[-5:] = 0
    assert fitted(arrivals, hours, horizon=24).forecast()["forecast"].max() == pytest.approx(100, rel=0.07)


@pytest.mark.parametrize("ordinary", [1.0, 4.0], ids=["it may be an accident", "it is one swing of many"])
def test_an_ordinary_week_does_not_remove_christmas(ordinary):
    weeks = pd.date_range("2010-02-05", periods=120, freq="W-FRI")
    is_christmas = (weeks.month == 12) & (weeks.day > 17) & (weeks.day <= 24)
    is_november = (weeks.month == 11) & (weeks.day > 22) & (weeks.day <= 29)
    sales = 46 + 32 * is_christmas + 19 * is_november + ordinary * noise(len(weeks))
    christmas = np.flatnonzero(is_christmas)[1]
    peaks = pd.DataFrame(fitted(sales[:rows], weeks).forecast(20).iloc[christmas - rows] for rows in range(84, 98))
    assert peaks["forecast"].diff().abs().max() < 7
    assert (peaks["upper"] > 78).all()


def test_a_last_day_cut_short_is_as_likely_a_new_level_as_earlier_jumps_were():
    is_holiday = (np.random.default_rng(3).random(1000) < 0.03) & (np.arange(1000) < 980)
    usual = 4e6 * np.array([1, 1.04, 1.05, 1.05, 1, 0.62, 0.5])[DAYS.day_of_week]
    riders = usual[:1000] * np.where(is_holiday, 0.5, 1) * (1 + 0.02 * noise(1000))
    riders[-1] /= 5
    model = fitted(riders)
    assert model.forecast()["forecast"].sum() == pytest.approx(usual[1000:1014].sum(), rel=0.08)
    assert "may be a passing blip" in notes(model)
    steps = np.repeat([100, 160, 90, 150, 220, 120], [60, 50, 70, 40, 60, 1]) + 3 * noise(281)
    assert fitted(steps).forecast()["forecast"].iloc[-1] < 180
    assert fitted(np.append(220 + 3 * noise(280), 120)).forecast()["forecast"].iloc[-1] > 205


@pytest.mark.parametrize("rows", [14, 17, 18, 21, 23])
def test_one_december_may_be_a_season(rows):
    sales = 500 * np.where(MONTHS.month == 12, 4, 1) * (1 + 0.05 * noise(60))
    table = fitted(sales[:rows], MONTHS).forecast()
    december, others = table.iloc[23 - rows], table.drop(index=23 - rows)
    assert december["lower"] < 2000 < december["upper"]
    assert others["upper"].max() < 1000


@pytest.mark.parametrize("odd", [0, -15])
def test_one_zero_or_return_leaves_promotions_multiplying(odd):
    promotion = np.random.default_rng(0).random(160) < 0.2
    promotion[-4:] = [False, True, False, False]
    sales = 50 * 1.012 ** np.arange(160) * (1 + promotion) * (1 + 0.05 * noise(160))
    sales[78] = odd
    forecast = fitted(sales[:156], WEEKS, promotion[:156], horizon=4).forecast(X=promotion[156:])["forecast"]
    assert forecast[1] / forecast[[0, 2]].mean() == pytest.approx(2, rel=0.06)


@pytest.mark.parametrize("times", [WEEKS, DAYS])
def test_an_elasticity_carries_on_beyond_the_past_prices(times):
    prices = np.random.default_rng(0).uniform(7, 10, len(times) - 10)[:400]
    sales = 200 * (prices / 10) ** -2.5 * (1 + 0.05 * noise(len(prices)))
    table = fitted(sales, times, prices, horizon=4).forecast(X=[11, 12, 15, 0.01])
    np.testing.assert_allclose(table["forecast"][:3], [158, 127, 73], rtol=0.12)
    assert (np.diff(((table["upper"] - table["lower"]) / table["forecast"])[:3]) > 0).all()
    assert table["forecast"][3] < 50 * sales.mean()


@pytest.mark.parametrize("rows", range(26, 39, 2))
def test_an_off_season_sells_nothing(rows):
    is_open = (MONTHS.month >= 5) & (MONTHS.month <= 9)
    sales = is_open * (300 + 100 * np.sin(MONTHS.month.to_numpy() - 5.5) + 20 * noise(60))
    forecast = fitted(sales[:rows], MONTHS).forecast()["forecast"]
    assert forecast[~is_open[rows : rows + 12]].max() < 10
    np.testing.assert_allclose(forecast[is_open[rows : rows + 12]].mean(), sales[is_open].mean(), rtol=0.15)


def test_zeros_before_a_launch_are_as_if_deleted():
    table = pd.read_csv(CASES / "launch.csv")
    found, expected = (Forecaster().fit(rows).forecast() for rows in (table, table[table.iloc[:, 1].cumsum() > 0]))
    np.testing.assert_allclose(found.drop(columns="time"), expected.drop(columns="time"), rtol=1e-6)


def test_a_stretch_to_ignore_at_the_end_is_no_data():
    values = 100 + 10 * noise((214, 40))
    model = Forecaster(ignore=[(DAYS[170].date(), DAYS[199].date())]).fit(pd.DataFrame(values[:200], DAYS[:200]))
    table, actual = model.forecast(), values[200:].T.ravel()
    assert table["time"][0] == DAYS[200]
    assert np.abs(table["forecast"] - 100).mean() < 3
    assert 0.85 < ((table["lower"] <= actual) & (actual <= table["upper"])).mean() < 0.96


@pytest.mark.parametrize("place", [100, 380, 395, 399])
def test_a_barcode_has_no_effect(place):
    sales = 1.0 * np.random.default_rng(0).poisson(100, 400)
    found, expected = (fitted(np.where(np.arange(400) == place, wrong, sales)) for wrong in (4006381333931, 100))
    columns = ["forecast", "lower", "upper"]
    np.testing.assert_allclose(found.forecast()[columns], expected.forecast()[columns], rtol=0.05)
    assert not found.results().series[0].events


@pytest.mark.parametrize("sales", [6, 15, 19, 40])
def test_nor_has_one_huge_order_among_few_sales(sales):
    orders, days = np.zeros(400), np.random.default_rng(0).choice(400, sales + 1, replace=False)
    orders[days], orders[np.sort(days)[-2]] = 3, 5000
    model = fitted(orders)
    assert model.forecast()["forecast"].mean() == pytest.approx(3 * sales / 400, rel=0.5)
    assert not model.results().series[0].events


def test_a_first_closure_is_learned_from_the_other_stores():
    is_open = np.ones((4, 64))
    is_open[1:, [20, 45]], is_open[0, 61] = 0, 0
    sales = np.where(np.arange(64) < 60, is_open * (500 + 20 * noise((4, 64))), np.nan)
    keys = pd.MultiIndex.from_product([range(4), WEEKS[:64]], names=["store", "week"]).to_frame(index=False)
    table = keys.assign(sales=sales.ravel(), open=is_open.ravel())
    forecast = Forecaster().fit(table, id="store", inputs="open").forecast()["forecast"][:4]
    np.testing.assert_allclose(forecast, 500 * is_open[0, 60:], rtol=0.05)


@pytest.mark.parametrize("seed", range(3))
def test_the_horizon_hardly_changes_the_first_step_with_observed_inputs(seed):
    visits = 1000 + 100 * noise(303, seed)
    table = pd.DataFrame({"date": DAYS[:300], "sales": visits[:300] / 10 + noise(300, 9), "visits": visits[3:]})
    short, long = (
        Forecaster(horizon=steps).fit(table, observed="visits").forecast()["forecast"][0] for steps in (1, 100)
    )
    assert long == pytest.approx(short, rel=0.02)


@pytest.mark.parametrize(
    ("ending", "level"),
    [([10, 10, 10, 10, 10, -90, 10], 110), ([0, 0, 0, 0, 0, -90, -15], 100)],
    ids=["within a slight rise", "mostly undone"],
)
def test_a_spike_is_set_aside_whatever_smaller_moves_lie_around_it(ending, level):
    values = 100 + np.random.default_rng(0).standard_normal(300)
    values[-7:] += ending
    results = Forecaster(horizon=5).fit(values).results()
    assert "Set aside 1 outlier(s): 299." in results.series[0].notes
    np.testing.assert_allclose(results.table()["forecast"], level, rtol=0.04)


def test_a_short_season_does_not_push_out_a_year_that_is_too_young_to_be_tested():
    weeks, random = np.arange(113), np.random.default_rng(0)
    truth = 100 + 20 * np.cos(2 * np.pi * weeks / 13) + 30 * np.exp(-(((weeks % 52 - 5) / 3) ** 2))
    sales = pd.Series(truth + 2 * random.standard_normal(113), pd.date_range("2020-03-06", periods=113, freq="7D"))
    results = Forecaster(horizon=13).fit(sales[:100]).results()
    assert results.series[0].summary()["seasons"] == [13]
    assert np.abs(results.table()["forecast"] - truth[100:]).mean() < 6
