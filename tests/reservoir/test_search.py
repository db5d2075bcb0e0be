"""The defaults, on tasks of each kind."""

import numpy as np
import pytest

from yoin import NVAR, DivergenceError, ESNRegressor, Reservoir
from yoin.datasets import LORENZ_EXPONENT, lorenz, mackey_glass, narma
from yoin.metrics import nrmse, valid_prediction_time
from yoin.reservoir.kernels.blocks import all_states
from yoin.reservoir.kernels.lane_loops import Loop, run_loops
from yoin.reservoir.search.closed_loops import closed_loop_settings, fit_closed_loop
from yoin.reservoir.search.task import MAX_ROWS, Task

LORENZ = lorenz(3500)


def lyapunov_times(model, future, dt=0.02):
    try:
        path = model.generate(len(future))
    except DivergenceError as error:
        path = error.generated
    return valid_prediction_time(future[: len(path)], path, dt=dt * LORENZ_EXPONENT, scale=future.std(axis=0))


def test_the_model_says_what_it_chose_and_that_can_be_given_again():
    model = ESNRegressor().fit(LORENZ[:2000, 0])
    assert lyapunov_times(model, LORENZ[2000:, 0]) > 3
    chosen = {name: model.settings_[name] for name in ("noise", "ridge")}
    again = ESNRegressor(model.reservoir_, **chosen).fit(LORENZ[:2000, 0])
    assert (again.settings_, model.settings_["spectral_radius"]) == ({}, model.reservoir_.spectral_radius)
    np.testing.assert_array_equal(again.coef_, model.coef_)


@pytest.mark.parametrize("seed", range(3))
def test_a_loop_on_mackey_glass_stays_bounded(seed):
    path = ESNRegressor(random_state=seed).fit(mackey_glass(1500, random_state=seed)).generate(2000)
    assert 0.35 < path.min() < 0.5 < 1.25 < path.max() < 1.4


def test_eight_sines_stay_valid():
    x = np.sin(np.outer(np.arange(6000), [0.2, 0.311, 0.42, 0.51, 0.63, 0.74, 0.85, 0.97])).sum(axis=1)
    np.testing.assert_allclose(ESNRegressor().fit(x[:999], x[1:1000]).generate(5000), x[1000:], atol=0.01)


def test_narma_is_learned():
    u, y = narma(5000)
    model = ESNRegressor().fit(u[:4000], y[:4000])
    assert nrmse(y[4000:], model.predict(u[4000:], model.state_)) < 0.13


def test_a_few_steps_ahead_is_not_scored_as_a_loop():
    x = mackey_glass(1500)
    model = ESNRegressor().fit(x[:1000], x[3:1003])
    assert nrmse(x[1003:], model.predict(x[1000:-3], model.state_)) < 5e-3


def test_a_random_walk_is_predicted_about_as_well_as_by_its_last_value():
    x = np.random.default_rng(1).standard_normal(2000).cumsum()
    errors = ESNRegressor().fit(x[:1600]).predict(x[:-1])[1600:] - x[1601:]
    assert np.sqrt(np.mean(errors**2)) < 1.15


def test_an_nvar_follows_lorenz_from_400_rows():
    runs = [lorenz(900, dt=0.025, random_state=seed) for seed in range(5)]
    assert np.mean([lyapunov_times(ESNRegressor(NVAR()).fit(x[:400]), x[400:], 0.025) for x in runs]) > 3


def test_tuning_keeps_what_the_user_set():
    bias = np.linspace(-1, 1, 40)
    layers = [Reservoir(topology="ring", bias=bias), Reservoir(units=30)]
    model = ESNRegressor(layers, tune=True, ridge=1e-9, noise=1e-4).fit(LORENZ[:600])
    assert (model.settings_["ridge"], model.settings_["noise"], model.reservoir_[0].topology) == (1e-9, 1e-4, "ring")
    np.testing.assert_array_equal(model.reservoir_[0].bias_, bias)
    assert lyapunov_times(model, LORENZ[600:1200]) > 1


def test_a_float32_reservoir_can_be_tuned():
    model = ESNRegressor(Reservoir(units=60, dtype="float32"), tune=True).fit(LORENZ[:1000])
    assert lyapunov_times(model, LORENZ[1000:]) > 2


def test_a_parameter_input_carries_over_to_values_that_were_not_seen():
    def logistic(rate):
        values = [0.3]
        for _ in range(599):
            values.append(rate * values[-1] * (1 - values[-1]))
        return np.array(values)

    rates = [3.7, 3.8, 3.9]
    model = ESNRegressor().fit([logistic(rate) for rate in rates], inputs=rates)
    for rate in (3.75, 3.95):
        np.testing.assert_allclose(model.generate(5, logistic(rate)[:500], rate), logistic(rate)[500:505], atol=0.02)


@pytest.mark.parametrize("lengths", [[1_000_000], [30] * 20_000, [50_000, 10, 7000]])
def test_the_search_takes_a_bounded_sample_with_the_latest_rows(lengths):
    rows = np.split(np.arange(sum(lengths), dtype=float)[:, None], np.cumsum(lengths[:-1], dtype=int))
    sample = np.concatenate(Task(rows, rows, np.array([-1]), 0).sample().inputs)
    assert MAX_ROWS <= len(sample) < 1.4 * MAX_ROWS
    assert sample[-1] == sum(lengths) - 1


def test_a_long_series_with_few_targets_is_searched():
    u, y = narma(12_000)
    seldom = np.where(np.arange(len(y)) % 170 == 0, y, np.nan)
    model = ESNRegressor().fit(u, seldom)
    assert model.settings_
    assert model.score(u, y) > 0.5


def test_the_plain_functions_give_copies_that_skip_untrusted_rows():
    x = (LORENZ - LORENZ.mean(axis=0)) / LORENZ.std(axis=0)
    rows, trusted = x[:1500].copy(), np.ones(1500, bool)
    rows[700:705], trusted[700:760] = 0.0, False
    settings = closed_loop_settings(rows, trusted, units=100, effort=0.3)
    for seed in (0, 1):
        network, weights = fit_closed_loop(settings, rows, trusted, seed=seed, units=100)
        loop = Loop(all_states(network, [rows])[-1], np.zeros((200, 0)), weights, np.full(3, -9.0), np.full(3, 9.0))
        assert nrmse(x[1500:1700], run_loops(network, [loop])[0]) < 0.01


def test_a_ridge_that_only_suits_the_loops_is_raised_on_measured_data():
    hours = np.arange(1200)
    usual = (1.5 + np.sin(2 * np.pi * hours / 24) + 0.3 * np.sin(4 * np.pi * hours / 24)) * np.where(
        hours // 24 % 7 < 5, 1, 0.6
    )
    rides = usual * np.random.default_rng(3).lognormal(0, 0.12, 1200)
    rides[1100:1130] = 0  # a storm, which the fit never saw
    model = ESNRegressor().fit(rides[:1000])
    errors = model.predict(rides[999:-1], model.state_).ravel() - rides[1000:]
    assert errors.std() < 1.1 * np.diff(rides[999:]).std()
