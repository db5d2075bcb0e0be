import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pandas.testing import assert_frame_equal
from scipy.integrate import solve_ivp

import yoin
from yoin import Forecaster
from yoin.metrics import valid_prediction_time

TIME = np.arange(400.0)
SEASON = np.sin(2 * np.pi * TIME / 12) + 0.5 * np.cos(2 * np.pi * TIME / 4)


def noise(size=400, seed=0):
    return np.random.default_rng(seed).standard_normal(size)


def path(values, horizon=12, **settings):
    return Forecaster(horizon=horizon, **settings).fit(values).forecast()["forecast"].to_numpy()


def daily(values):
    return pd.Series(values, pd.date_range("2021-01-01", periods=len(values)), name="sales")


@pytest.mark.parametrize(
    "signal",
    [10 + SEASON, 0.2 * TIME + SEASON - 30, np.exp(0.02 * TIME + 0.2 * SEASON), 100 - 0.3 * TIME],
    ids=["season", "trend through zero", "multiplicative growth", "line"],
)
def test_structure_is_continued(signal):
    seen = signal[:150] * (1 + 0.002 * noise(150))
    np.testing.assert_allclose(path(seen), signal[150:162], atol=0.025 * np.abs(signal[150:162]).max())


@pytest.mark.parametrize("signal", [3 + 0.5 * TIME, 9 + SEASON, TIME % 7 - 0.25 * TIME], ids=["line", "season", "both"])
def test_what_is_exactly_regular_continues_exactly(signal):
    table = Forecaster(horizon=100).fit(signal[:60]).forecast()
    np.testing.assert_allclose(table[["forecast", "lower", "upper"]].T, [signal[60:160]] * 3, atol=1e-9)


def test_fitting_for_a_long_horizon_does_not_spoil_the_first_steps():
    values = 50 + SEASON[:330, None] + 0.3 * noise((330, 60)).cumsum(axis=0) + 0.3 * noise((330, 60), 1)
    errors = [np.abs(path(values[:-3], steps).reshape(60, -1)[:, :3] - values[-3:].T).mean() for steps in (3, 120)]
    assert errors[1] < 1.03 * errors[0]


def test_quantiles_are_skewed_as_the_data_are():
    values = np.exp(0.8 * noise())
    table = Forecaster().fit(values).forecast(quantiles=[0.05, 0.5, 0.95, 0.999]).mean()
    np.testing.assert_allclose(table[["q0.05", "q0.5", "q0.95"]], np.exp([-1.316, 0, 1.316]), rtol=0.1, atol=0.15)
    assert table["q0.999"] > 1.5 * table["q0.95"]


@pytest.mark.parametrize("value", [0.0, 7.3, -2e9])
@pytest.mark.parametrize("rows", [3, 300])
def test_a_constant_stays_constant(value, rows):
    table = Forecaster(horizon=3).fit(np.full(rows, value)).forecast()
    np.testing.assert_allclose(table[["forecast", "lower", "upper"]], value, rtol=1e-12, atol=1e-12)


def test_a_dozen_points_get_intervals_without_a_backtest():
    model = Forecaster(horizon=3).fit(10 + TIME[:12] + 0.1 * noise(12))
    table = model.forecast()
    assert model.backtest_.empty
    assert table["time"].tolist() == [13, 14, 15]
    assert ((table["lower"] < 10 + TIME[12:15]) & (table["upper"] > 10 + TIME[12:15])).all()
    assert abs(table["forecast"][0] - 22) < 0.7


@pytest.mark.parametrize("place", [40, 195, 199])
@pytest.mark.parametrize("wrong", [np.nan, 5000.0, 0.0])
def test_a_gap_or_an_outlier_hardly_matters(place, wrong):
    values = 50 + SEASON[:200] + 0.1 * noise(200)
    damaged = np.where(TIME[:200] == place, wrong, values)
    np.testing.assert_allclose(
        path(damaged, point="median")[int(np.isnan(damaged[-1])) :][:11], 50 + SEASON[200:211], atol=0.3
    )


def test_one_wild_value_does_not_move_a_constant():
    np.testing.assert_allclose(path([5.0] * 99 + [9000.0]), 5)


def test_a_recurring_promotion_is_credited_to_its_input():
    promotion = TIME[:200] % 13 == 0
    model = Forecaster(horizon=13).fit(50 + 40 * promotion + noise(200), X=promotion)
    np.testing.assert_allclose(model.forecast(X=np.zeros(13))["forecast"], 50, atol=2)


def test_a_spike_that_every_season_repeats_is_kept():
    values = 10 + 100 * (TIME[:132] % 12 == 11) + noise(132)
    np.testing.assert_allclose(path(values[:120]), values[120:], atol=4)


def test_a_step_to_a_new_level_is_followed():
    np.testing.assert_allclose(path(np.where(TIME[:100] < 97, 10, 30) + 0.3 * noise(100), 1), 30, atol=5)


@pytest.mark.parametrize("factor", [1e-6, 1e6, 1e-200, 1e200])
def test_scaling_a_series_scales_its_forecast(factor):
    values = 20 + SEASON + 0.3 * noise().cumsum()
    plain, scaled = (Forecaster().fit(values * k).forecast().drop(columns="time") / k for k in (1, factor))
    np.testing.assert_allclose(scaled, plain, rtol=1e-6)


@given(
    st.lists(st.floats(-1e6, 1e6) | st.sampled_from([0.0, 1.0, np.nan]), min_size=3, max_size=70), st.integers(1, 30)
)
def test_any_series_gets_a_finite_ordered_forecast(values, horizon):
    table = Forecaster(horizon=horizon).fit([1.0, *values, 0.0, 2.0]).forecast()
    assert np.isfinite(table.to_numpy()).all()
    assert ((table["lower"] <= table["forecast"]) & (table["forecast"] <= table["upper"])).all()


def test_a_series_that_was_never_negative_stays_so_unless_told():
    falling = 100.5 - TIME[:100] + 0.1 * noise(100)
    results = Forecaster().fit(falling).results()
    assert results.table()["lower"].min() == 0
    assert "Clipped" in results.series[0].notes[0]
    assert path(falling, bounds=None).min() < -5
    assert path(falling, bounds=(-2, None), point="median").min() == -2


def test_random_walks_do_about_as_well_as_naive_and_intervals_cover():
    walks = noise((120, 130)).cumsum(axis=1)
    table = Forecaster(horizon=10).fit(walks[:, :120].T).forecast()
    actual = walks[:, 120:].ravel()
    assert np.abs(table["forecast"] - actual).mean() < 1.05 * np.abs(walks[:, 120:] - walks[:, [119]]).mean()
    assert 0.85 < ((table["lower"] <= actual) & (actual <= table["upper"])).mean() < 0.96


def test_intervals_nest_and_a_longer_horizon_only_adds_rows():
    model = Forecaster(horizon=6).fit(SEASON + noise())
    table = model.forecast(horizon=40, level=[95, 50])
    assert (np.diff(table[["lower_95", "lower_50", "forecast", "upper_50", "upper_95"]]) > 0).all()
    np.testing.assert_allclose(table["forecast"][:6], model.forecast()["forecast"], atol=1e-5)


@pytest.mark.parametrize("kind", ["seasonal", "chaotic"])
def test_nothing_after_an_origin_reaches_its_forecast(kind):
    values = 5 + SEASON + 0.3 * noise() if kind == "seasonal" else yoin.datasets.mackey_glass(400, dt=6)
    values[[50, 300, 301, 370]] = np.nan
    before = Forecaster().fit(values).backtest_
    origin = before["origin"].unique()[4]
    after = Forecaster().fit(np.where(origin > TIME, values, values - 90 * (TIME % 7))).backtest_
    early = before["origin"] <= origin
    assert_frame_equal(after[early].drop(columns="actual"), before[early].drop(columns="actual"), rtol=1e-9)


def test_the_backtest_lines_up_with_the_series():
    series = daily(SEASON + noise())
    table = Forecaster(season=12, horizon=12).fit(series).backtest_
    np.testing.assert_array_equal(table["actual"], series[table["time"]])
    np.testing.assert_array_equal(table["naive"], series[table["origin"]])
    np.testing.assert_array_equal(table["seasonal_naive"], series[table["time"] - pd.Timedelta(days=12)])


def test_a_chaotic_series_gets_closed_loop_reservoirs():
    values = yoin.datasets.mackey_glass(1550, dt=3)
    errors = [np.abs(path(values[:1500], 50, reservoir=use) - values[1500:]).mean() for use in (True, False)]
    assert errors[0] < 0.05 * errors[1]


def test_the_mean_of_a_chaotic_series_is_as_exact_as_its_median():
    values = yoin.datasets.mackey_glass(1550, dt=1, random_state=7).ravel()
    results = Forecaster(horizon=50).fit(values[:1500]).results(quantiles=0.5)
    table = results.table()
    assert results.series[0].summary()["weights"].get("direct learner", 0) < 0.01
    mean_error, median_error = (np.abs(table[point] - values[1500:]).mean() for point in ("forecast", "q0.5"))
    assert mean_error < 1.1 * median_error


@pytest.mark.parametrize("noise_size", [0.0, 0.005])
def test_the_interval_of_a_chaotic_series_fits_its_errors(noise_size):
    values = yoin.datasets.lorenz(2040, random_state=3)[:, 0] / 10
    values += noise_size * np.random.default_rng(0).standard_normal(len(values))
    model = Forecaster(horizon=40).fit(values[:2000])
    table, actual, past = model.forecast(), values[2000:], model.backtest_
    assert ((table["lower"] <= actual) & (actual <= table["upper"])).mean() > 0.7
    assert (table["upper"] - table["lower"]).mean() < 20 * (past["forecast"] - past["actual"]).abs().mean()


def test_chaos_that_comes_in_bursts_is_forecast_from_its_rows_as_they_came():
    def rossler(_, state):
        x, y, z = state
        return [-y - z, x + 0.2 * y, 0.2 + z * (x - 5.7)]

    times = 100 + 0.14 * np.arange(2100)
    values = solve_ivp(rossler, (0, times[-1]), [1, 1, 0], "DOP853", times, rtol=1e-10, atol=1e-10).y.T
    forecast = Forecaster(horizon=100).fit(values[:2000]).forecast()["forecast"].to_numpy().reshape(3, -1).T
    assert (np.sqrt(np.mean((forecast - values[2000:]) ** 2, axis=0)) < 0.2 * values.std(axis=0)).all()


def test_lorenz_columns_are_forecast_jointly():
    values = yoin.datasets.lorenz(2300)
    results = Forecaster(horizon=300).fit(values[:2000]).results()
    forecast = results.table()["forecast"].to_numpy().reshape(3, -1).T
    assert valid_prediction_time(values[2000:], forecast, dt=0.02 * yoin.datasets.LORENZ_EXPONENT) > 4
    assert next(iter(results.series[0].summary()["weights"])).startswith("joint closed-loop")


def test_a_target_that_leads_another_helps_it():
    leader = noise(401)
    table = Forecaster(horizon=1).fit(np.column_stack([leader[1:], leader[:-1] + 0.05 * noise(seed=1)])).forecast()
    assert table["forecast"][1] == pytest.approx(leader[-1], abs=0.1)


@pytest.fixture
def shop():
    price, holiday = 5 + noise(seed=1), noise(seed=2) > 1.7
    holiday[-3] = True
    sales = 100 + 5 * SEASON - 6 * price + 80 * holiday + 0.5 * noise()
    return pd.DataFrame({"date": daily(sales).index, "sales": sales, "price": price, "holiday": holiday})


def test_known_inputs_as_last_rows_or_as_x(shop):
    table = shop.assign(sales=shop["sales"][:-10])
    by_rows = Forecaster().fit(table, target="sales", inputs=["price", "holiday"]).forecast()
    np.testing.assert_allclose(by_rows["forecast"], shop["sales"][-10:], atol=2.5)
    inputs = shop[["price", "holiday"]]
    for X in (inputs, inputs.to_numpy(float)):
        model = Forecaster(horizon=10).fit(daily(shop["sales"].to_numpy()[:-10]), X=X[:-10])
        assert_frame_equal(model.forecast(X=X[-10:]), by_rows)
    with pytest.raises(ValueError, match="needs the inputs for 10 future rows, but 4 are given"):
        model.forecast(X=X[-4:])


def test_update_without_times_appends_unless_the_rows_come_again():
    values = SEASON + noise()
    appended, again = (Forecaster().fit(values[:300]).update(rows).forecast() for rows in (values[300:], values))
    assert_frame_equal(appended, again)
    assert appended["time"][0] == 401


def test_update_with_inputs_replaces_the_future_rows(shop):
    model = Forecaster(horizon=5).fit(shop[:390].assign(sales=shop["sales"][:385]), inputs=["price", "holiday"])
    table = model.update(shop[385:].assign(sales=shop["sales"][:395])).forecast()
    np.testing.assert_allclose(table["forecast"], shop["sales"][395:], atol=2.5)


def test_rows_off_the_calendar_are_refused_and_change_nothing():
    model = Forecaster().fit(daily(noise(30)))
    before = model.forecast()
    with pytest.raises(ValueError, match="off the calendar"):
        model.update(pd.Series([1.0], pd.to_datetime(["2021-02-01 12:00"])))
    assert_frame_equal(model.forecast(), before)


@pytest.mark.parametrize(
    "settings",
    [{"horizon": 0}, {"horizon": 10**6}, {"season": 0}, {"level": 0.9}, {"bounds": (1, 0)}, {"freq": "often"}],
)
def test_bad_settings_are_named(settings):
    with pytest.raises(ValueError, match=f"{next(iter(settings))}="):
        Forecaster(**settings).fit(noise())


@pytest.mark.parametrize(
    ("values", "message"), [([1, 2], "only 2 values"), ([1, 2, np.inf, 4], "Row 2"), ([], "no rows")]
)
def test_bad_series_are_named(values, message):
    with pytest.raises(ValueError, match=message):
        Forecaster().fit(values)


@pytest.mark.parametrize(("rate", "rows"), [(2, 4), (2, 8), (2, 30), (1.1, 6), (1.1, 12), (1.005, 120), (0.5, 4)])
def test_compound_growth_goes_on_compounding(rate, rows):
    values = (8000 * float(rate) ** np.arange(rows + 5)).round(2)
    table = Forecaster(horizon=5).fit(values[:rows]).forecast()
    np.testing.assert_allclose(table["forecast"], values[rows:], rtol=1e-4)
    assert (table["lower"] < table["upper"]).all()


def test_a_long_chaotic_series_does_not_rest_on_the_luck_of_one_search():
    values = yoin.datasets.mackey_glass(4050, dt=3, random_state=5)
    results = Forecaster(horizon=50).fit(values[:4000]).results()
    assert np.abs(results.table()["forecast"] - values[4000:].ravel()).mean() < 1e-3
    assert "closed-loop reservoirs, median of three settings" in results.series[0].summary()["weights"]
