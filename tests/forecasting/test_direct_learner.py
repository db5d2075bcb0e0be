"""The direct learner: its kernels against their twins, its solvers against facts, and its part in a forecast."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from reference import forecasting as reference
from scipy import special

import yoin
from yoin.forecasting.models.direct.analogues import Memory
from yoin.forecasting.models.direct.examples import Examples
from yoin.forecasting.models.direct.inputs import InputFilters, local_slopes
from yoin.forecasting.models.direct.running import exponential_mean, moving_mean, moving_quantiles
from yoin.linear.blocked import BlockedRidge, even_blocks
from yoin.linear.quantiles import quantile_weights

SEEDS = st.integers(0, 999)


def noise(*shape, seed=0):
    return np.random.default_rng(seed).standard_normal(shape).astype(np.float32)


def ragged(seed, starts=(1, 30), width=90):
    table = noise(len(starts), width, seed=seed).round(1)  # with ties
    for row, start in zip(table, starts, strict=True):
        row[:start] = np.nan
    return table, starts


def dated(values, freq="D"):
    return pd.Series(values, pd.date_range("2020-01-01", periods=len(values), freq=freq))


def shop(rows=1500, seed=0):
    """A week's pattern on a level that wanders and returns."""
    level = np.convolve(noise(rows + 59, seed=seed), 0.9 ** np.arange(60), "valid")
    return 100 + 20 * (np.arange(rows) % 7 > 4) + 2 * level + 3 * noise(rows, seed=seed + 1000)


def weights(model):
    return model.results().series[0].summary()["weights"]


@given(st.floats(0.01, 1), st.integers(1, 70), SEEDS)
def test_running_means_match_their_twins(rate, period, seed):
    table, starts = ragged(seed)
    found = exponential_mean(table, rate, period), moving_mean(table, period)
    for row, start, exponential, moving in zip(table, starts, *found, strict=True):
        np.testing.assert_allclose(
            exponential[start:], reference.exponential_mean(row[start:], rate, period), atol=1e-5
        )
        np.testing.assert_allclose(moving, pd.Series(row).rolling(period, min_periods=1).mean(), atol=1e-5)
        assert np.isnan(exponential[:start]).all()


@given(st.integers(1, 21), st.integers(1, 9), SEEDS)
def test_moving_quantiles_match_their_twin(cycles, period, seed):
    table, starts = ragged(seed)
    for row, start, found in zip(table, starts, moving_quantiles(table, cycles, period).swapaxes(0, 1), strict=True):
        np.testing.assert_allclose(found[:, start:], reference.moving_quantiles(row[start:], cycles, period), atol=1e-6)


@given(st.integers(1, 4), SEEDS)
def test_local_slopes_match_their_twin(count, seed):
    inputs, values = noise(count, 2, 60, seed=seed), noise(2, 60, seed=seed + 1)
    found = local_slopes(inputs, values, 0.05)
    for series in range(2):
        expected = reference.local_slopes(inputs[:, series], values[series], 0.05)
        np.testing.assert_allclose(found[:, series], expected, 1e-4, 1e-4)


@given(st.integers(2, 24), st.integers(150, 399), st.integers(1, 60), SEEDS)
def test_analogues_match_their_twin(cycle, origin, step, seed):
    (values, means), (given_input, its_means) = noise(2, 2, 400, seed=seed), noise(2, 2, 460, seed=seed + 1)
    slopes = np.full((1, 2, 400), 0.5, dtype=np.float32)
    inputs = InputFilters(given_input, its_means, None, [], [], None, slopes)
    found = Memory(values, means, [inputs], cycle).analogues(Examples(*np.array([[1], [origin], [step]])))
    expected = reference.analogues(values[1], means[1], given_input[1] / 2, its_means[1] / 2, cycle, origin, step)
    np.testing.assert_allclose(np.ravel(found), expected, atol=1e-4)


@given(st.floats(0.1, 100), SEEDS)
def test_a_held_out_block_is_predicted_by_a_fit_to_the_others(ridge, seed):
    design, targets, row_weights = noise(5, 60, seed=seed), noise(60, seed=seed + 1), noise(60, seed=seed + 2) ** 2
    regression, weighted = BlockedRidge(design, targets, row_weights, even_blocks(60, 3)), design * row_weights
    for found, columns, rows in (
        (regression.held_out(ridge)[:20], design[:, :20], slice(20, None)),
        (regression.weights(ridge), np.eye(5), slice(None)),
    ):
        gram = weighted[:, rows] @ design[:, rows].T + ridge * np.eye(5)
        np.testing.assert_allclose(found, np.linalg.solve(gram, weighted[:, rows] @ targets[rows]) @ columns, atol=1e-4)


def test_quantile_regression_finds_a_width_that_grows_with_a_feature():
    scores, size = np.array([-1.5, 0.0, 1.0]), np.random.default_rng(1).uniform(0, 2, 20_000).astype(np.float32)
    design, targets = np.array([np.ones_like(size), size]), (1 + size) * noise(len(size))
    found = quantile_weights(design, targets, np.ones_like(size), np.zeros(2), scores, 1)
    np.testing.assert_allclose(found, np.column_stack([scores, scores]), atol=0.07)
    np.testing.assert_allclose((targets < found @ design).mean(axis=1), special.ndtr(scores), atol=0.005)


def test_a_weekday_pattern_that_flips_each_summer_is_followed():
    days = pd.date_range("2020-01-01", "2024-06-10")
    truth = np.where((days.day_of_week >= 5) != days.month.isin(range(5, 10)), 200.0, 100.0)
    sales = pd.Series(truth + 5 * noise(len(days)), days)
    model = yoin.Forecaster(horizon=42).fit(sales[:-42])
    assert np.abs(model.forecast()["forecast"] / truth[-42:] - 1).mean() < 0.12
    assert weights(model)["direct learner"] > 0.5


def test_chaos_on_a_slow_line_is_forecast_as_chaos():
    chaos = yoin.datasets.mackey_glass(2200).ravel()
    series = chaos + 1e-4 * np.arange(len(chaos))
    errors = yoin.Forecaster(horizon=200).fit(series[:-200]).forecast()["forecast"] - series[-200:]
    assert np.sqrt(np.mean(errors**2)) < 0.3 * chaos.std()


def test_closed_loops_are_searched_once_and_not_for_a_running_total(monkeypatch):
    from yoin.forecasting.models import nonlinear

    searches, search = [], nonlinear.closed_loop_settings
    monkeypatch.setattr(nonlinear, "closed_loop_settings", lambda *a, **k: searches.append(1) or search(*a, **k))
    for rates in (np.full(1100, 100), np.linspace(50, 500, 1100)):
        yoin.Forecaster().fit(dated(1.0 * np.random.default_rng(0).poisson(rates).cumsum())).forecast()
    assert not searches
    model = yoin.Forecaster(horizon=10).fit(yoin.datasets.mackey_glass(500))
    model.forecast(), model.forecast(20)
    assert len(searches) == 1


def test_an_effect_that_changes_within_days_is_followed():
    hours, wind = np.arange(4024), np.convolve(noise(4035), np.ones(12), "valid") / 3.5
    price = 50 + 6 * np.sin(2 * np.pi * hours / 1100 + 3.7) * wind + noise(len(hours), seed=1)
    y, inputs = dated(price, "h"), dated(wind, "h").to_frame("wind")
    forecast = yoin.Forecaster(horizon=24).fit(y[:-24], X=inputs[:-24]).forecast(X=inputs[-24:])["forecast"]
    assert np.abs(forecast - price[-24:]).mean() < 0.5 * np.abs(50 - price[-24:]).mean()


def test_no_row_after_an_origin_reaches_its_forecast_through_another_series():
    table = pd.DataFrame({name: dated(shop(seed=seed)) for seed, name in enumerate("abc")})
    table.iloc[:300, 1] = np.nan
    model = yoin.Forecaster(horizon=14).fit(table)
    assert weights(model)["direct learner"] > 0.1
    before = model.backtest_
    origin = np.sort(before["origin"].unique())[4]
    table[table.index > origin] *= 3
    after = yoin.Forecaster(horizon=14).fit(table).backtest_
    is_earlier = before["origin"] <= origin
    np.testing.assert_array_equal(before["forecast"][is_earlier], after["forecast"][is_earlier])


def test_another_horizon_changes_no_step_that_both_have():
    model = yoin.Forecaster(horizon=14).fit(dated(shop()))
    usual, short, long = (model.forecast(steps)[["forecast", "upper"]].to_numpy() for steps in (14, 3, 200))
    np.testing.assert_allclose(short, usual[:3], 1e-5)
    np.testing.assert_allclose(long[:14], usual, 1e-5)


@pytest.mark.parametrize("factor", [1e-30, 7.3, 1e30])
def test_the_unit_does_not_matter(factor):
    plain, scaled = (yoin.Forecaster(horizon=14).fit(dated(shop() * each)).forecast() for each in (1, factor))
    np.testing.assert_allclose(scaled[["forecast", "upper"]] / factor, plain[["forecast", "upper"]], 1e-3)


@pytest.mark.parametrize("rows_since", [5, 15, 40, 100])
@pytest.mark.parametrize("factor", [0.5, 3])
def test_a_step_that_the_past_has_never_shown_is_followed(rows_since, factor):
    truth = 100.0 + 20 * (np.arange(1514) % 7 > 4)
    truth[1500 - rows_since :] *= factor
    sales = dated((truth * (1 + 0.03 * noise(1514)))[:1500])
    median = yoin.Forecaster(horizon=14, point="median").fit(sales).forecast()["forecast"]
    assert np.abs(median / truth[1500:] - 1).mean() < 0.1


def test_a_slip_far_out_of_range_hardly_matters():
    sales, wrong = dated(shop()), dated(shop())
    wrong.iloc[[700, -20]] = 1e7
    clean, found = (yoin.Forecaster(horizon=14).fit(each).forecast() for each in (sales, wrong))
    np.testing.assert_allclose(found["forecast"], clean["forecast"], 0.03)
    assert (found["upper"] - found["lower"]).mean() < 1.5 * (clean["upper"] - clean["lower"]).mean()


def test_a_flag_that_was_set_three_times_keeps_its_whole_effect():
    promo = dated(1.0 * np.isin(np.arange(1514), [200, 601, 1003, 1505])).to_frame("promo")
    sales = dated(shop(1514)) + 200 * promo["promo"]
    forecast = yoin.Forecaster(horizon=14).fit(sales[:1500], X=promo[:1500]).forecast(X=promo[1500:])["forecast"]
    assert forecast[5] == pytest.approx(sales.iloc[1505], rel=0.1)


def test_a_closed_day_stays_at_zero():
    sales = dated(shop() * (np.arange(1500) % 7 != 3))
    table = yoin.Forecaster(horizon=14).fit(sales).forecast()
    is_closed = np.arange(1500, 1514) % 7 == 3
    assert (table["upper"][is_closed] == 0).all()
    assert (table["lower"][~is_closed] > 70).all()
