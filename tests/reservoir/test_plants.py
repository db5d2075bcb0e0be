"""The default model of a plant, or of a measured series, holds on data unlike that of training."""

import numpy as np
import pytest
from scipy.signal import butter, lfilter

import yoin
from yoin import NVAR, ESNRegressor, ExcitatoryInhibitory, Reservoir
from yoin.datasets import narma
from yoin.linear.folds import left_out_ridges
from yoin.metrics import nrmse
from yoin.reservoir.search.drift import drifting
from yoin.reservoir.search.task import Task


def smooth_noise(rows, cutoff, seed):
    values = lfilter(*butter(4, cutoff), np.random.default_rng(seed).standard_normal(rows))
    return values / values.std()


def saturating(command):
    return lfilter([0.1], [1, -0.9], np.tanh(2 * command))


def duffing(forces):
    """By the leapfrog method."""
    position, speed, positions = 0.0, 0.0, []
    for force in forces:
        for _ in range(4):
            speed += 0.1 * (force - 0.3 * speed - position - position**3)
            position += 0.1 * speed
        positions.append(position)
    return np.array(positions)


FORCE = 0.5 * smooth_noise(3000, 0.3, 0)
POSITION = duffing(FORCE)
MEASURED = POSITION + 0.01 * POSITION.std() * np.random.default_rng(1).standard_normal(3000)


@pytest.fixture(scope="module")
def oscillator():
    return ESNRegressor().fit(FORCE[:2000], MEASURED[:2000])


def in_float32(model, inputs):
    """Every number and every operation, in plain NumPy."""
    network, reservoir = model.network(), model.reservoir_
    arrays = reservoir.weights_, reservoir.input_weights_, reservoir.bias_, reservoir.leak_, network.weights
    recurrent, input_weights, bias, leak, weights = (array.astype(np.float32) for array in arrays)
    state, output = np.split(network.first_states(None, 1)[0].astype(np.float32), [len(bias)])
    outputs = []
    for row in inputs:
        scaled = ((np.append(row, output[: network.fed_back]) - network.centre) / network.scale).astype(np.float32)
        state = (1 - leak) * state + leak * np.tanh(recurrent @ state + input_weights @ scaled + bias)
        outputs.append(output := weights @ state + network.intercept.astype(np.float32))
    return np.ravel(outputs)


@pytest.mark.parametrize("seed", range(3))
def test_a_plant_learned_from_a_smooth_command_follows_a_rounded_one_and_steps(seed):
    rng, time = np.random.default_rng(seed), np.arange(1500)
    command = sum(0.4 * np.sin(time / period + rng.uniform(0, 7)) for period in rng.uniform(8, 60, 3))
    model = ESNRegressor(random_state=seed).fit(command, saturating(command))
    assert nrmse(saturating(command)[50:], model.predict(command.round(3))[50:]) < 0.01
    steps = np.repeat(rng.uniform(command.min(), command.max(), 15), 60)
    assert nrmse(saturating(steps)[50:], model.predict(steps)[50:]) < 0.1


def test_one_slow_sine_teaches_enough_to_follow_steps():
    command, steps = np.sin(np.arange(1500) / 40), np.repeat(np.random.default_rng(0).uniform(-1, 1, 15), 60)
    model = ESNRegressor().fit(command, saturating(command))
    assert nrmse(saturating(steps)[50:], model.predict(steps)[50:]) < 0.2


def test_an_oscillator_is_simulated_with_feedback_and_sanely_from_rest(oscillator):
    assert oscillator.settings_["feedback"]
    assert oscillator.held_out_errors_["reservoir"] < 0.1 * oscillator.held_out_errors_["linear"]
    assert nrmse(POSITION[2000:], oscillator.predict(FORCE[2000:], oscillator.state_)) < 0.02
    assert nrmse(duffing(FORCE[2000:])[:50], oscillator.predict(FORCE[2000:2050])) < 0.1


def test_what_the_search_chose_can_be_given_again(oscillator):
    chosen = {name: oscillator.settings_[name] for name in ("feedback", "noise", "ridge")}
    again = ESNRegressor(oscillator.reservoir_, washout=oscillator.washout_, **chosen)
    np.testing.assert_array_equal(again.fit(FORCE[:2000], MEASURED[:2000]).coef_, oscillator.coef_)


def test_feedback_is_tried_only_by_a_search_that_may():
    small, rows = Reservoir(units=20), (FORCE[:800], MEASURED[:800])
    for model, expected in (
        (ESNRegressor(small, tune=True), 1),
        (ESNRegressor(small), 0),
        (ESNRegressor(small, tune=True, feedback=False), 0),
        (ESNRegressor(Reservoir(input_weights=np.linspace(-1, 1, 20)[:, None]), tune=True), 0),
    ):
        assert model.fit(*rows).network().fed_back == expected
    assert not ESNRegressor(small, tune=True).fit(MEASURED[:799], MEASURED[1:800]).network().fed_back


def test_gaps_in_the_measured_output_cost_little():
    gaps = np.where(np.random.default_rng(2).random(2000) < 0.1, np.nan, MEASURED[:2000])
    model = ESNRegressor(Reservoir(units=80), tune=True).fit(FORCE[:2000], gaps)
    assert nrmse(POSITION[2050:], model.predict(FORCE[2000:])[50:]) < 0.05


def test_an_output_that_is_measured_in_one_row_of_ten_is_still_simulated():
    """Here a pass that fills the gaps from the readout before it undoes what that one has learned."""
    command = np.repeat(np.random.default_rng(0).uniform(-1, 1, 130), 23)
    plant = np.column_stack([duffing(command), lfilter([0.01], [1, -0.99], command)])
    measured = np.where((np.arange(len(plant)) % 10 > 0)[:, None] & [False, True], np.nan, plant)
    model = ESNRegressor(Reservoir(units=30), tune=True, feedback=True).fit(command, measured)
    assert nrmse(plant[200:], model.predict(command)[200:]) < 0.3


def test_feedback_is_not_favoured_where_there_is_seldom_an_output_to_learn_it_from():
    rng, rows = np.random.default_rng(3), 5000
    speed, valve = np.repeat(rng.uniform(0.8, 3.2, 125), 40), np.repeat(rng.uniform(0.1, 2.4, 200), 25)
    is_on, ambient = np.repeat(rng.random(50) > 0.2, 100), 4 * np.sin(np.arange(rows) / 300)
    pressure = lfilter([0.08], [1, -1.67, 0.75], is_on * 20 * speed**2 / (1 + valve))
    heat = lfilter([1], [1, -0.99], 0.01 * ambient + 2e-3 * is_on * pressure)
    inputs, plant = np.column_stack([speed, valve, ambient, is_on]), np.column_stack([pressure, heat])
    measured = np.where((np.arange(rows) % 10 > 0)[:, None] & [False, True], np.nan, plant)
    errors = []
    for feedback in ("auto", False):
        model = ESNRegressor(Reservoir(units=30, random_state=6), tune=True, feedback=feedback)
        errors.append(nrmse(plant[4000:], model.fit(inputs[:4000], measured[:4000]).predict(inputs)[4000:]))
    assert errors[0] < 1.1 * errors[1]


def test_the_default_model_of_narma_survives_float32():
    u, y = narma(3000)
    model = ESNRegressor().fit(u[:2000], y[:2000])
    errors = [nrmse(y[2200:], outputs[200:]) for outputs in (model.predict(u[2000:]), in_float32(model, u[2000:]))]
    assert errors[1] < 1.1 * errors[0] < 0.13


def test_a_linear_plant_gets_a_linear_model_that_can_be_saved(tmp_path):
    response = lfilter([0.1, 0.05], [1, -1.7, 0.85], FORCE)
    measured = response + 0.1 * response.std() * np.random.default_rng(0).standard_normal(3000)
    yoin.save(ESNRegressor().fit(FORCE[:800], measured[:800]), tmp_path / "model")
    model = yoin.load(tmp_path / "model")
    assert isinstance(model.reservoir_, NVAR)
    assert model.reservoir_.delays == model.settings_["lags"]
    assert model.held_out_errors_ == pytest.approx({"linear": 0.1, "reservoir": 0.1}, abs=0.02)
    assert nrmse(response[900:], model.predict(FORCE[800:])[100:]) < 0.03


def test_an_integrator_is_learned_exactly():
    level = np.cumsum(FORCE - FORCE.mean())
    model = ESNRegressor().fit(FORCE[:2500], level[:2500])
    assert nrmse(level[2500:], model.predict(FORCE[2500:], model.state_)) < 0.02


def test_a_short_record_with_slow_disturbances_gets_a_model_that_holds_as_the_inputs_drift():
    inputs = np.column_stack([smooth_noise(2000, 0.03, seed) for seed in range(4)]) + np.linspace(-1, 1, 2000)[:, None]
    response = lfilter([0.1], [1, -0.9], inputs @ [1, -0.5, 0.3, 0])
    measured = response + 0.4 * response.std() * smooth_noise(2000, 0.01, 9)
    model = ESNRegressor().fit(inputs[:1000], measured[:1000])
    assert nrmse(response[1050:], model.predict(inputs[1000:])[50:]) < 0.5


def test_the_two_tanh_cells_inhibition_is_tuned_and_its_form_is_kept():
    cell = ExcitatoryInhibitory(a_inh=1.0, b_inh=0.999)  # its two halves all but cancel
    model = ESNRegressor(Reservoir(units=30, cell=cell), tune=True).fit(FORCE[:2000], MEASURED[:2000])
    tuned = model.reservoir_.cell
    assert (tuned.a_inh, tuned.b_inh, tuned.drive) == (model.settings_["a_inh"], model.settings_["b_inh"], "inside")
    assert (tuned.a_inh, tuned.b_inh) != (cell.a_inh, cell.b_inh) == (1.0, 0.999)
    assert nrmse(POSITION[2050:], model.predict(FORCE[2000:])[50:]) < 0.1


@pytest.mark.parametrize("seed", range(2))
def test_noisy_sines_are_still_followed_when_they_drift_or_stop(seed):
    time, noise = np.arange(2000), 0.2 * np.random.default_rng(seed).standard_normal(2000)
    late = np.maximum(time - 1200, 0)

    def sines(time):
        return np.sin(time / 8) + 0.5 * np.sin(time / 2.1)

    model = ESNRegressor(random_state=seed).fit((sines(time) + noise)[:1200])
    quicker, higher, stopped = sines(time + 1e-4 * late**2), sines(time) + late / 400, sines(time) * (late < 300)
    for clean, limit in ((sines(time), 0.24), (quicker, 0.5), (higher, 0.3), (stopped, 0.3)):
        errors = model.predict((clean + noise)[1199:-1], model.state_) - (clean + noise)[1200:]
        assert np.sqrt(np.mean(errors**2)) < limit


def test_columns_in_other_units_and_order_each_follow_a_drift_of_their_level():
    time, noise = np.arange(1800)[:, None], 0.2 * np.random.default_rng(0).standard_normal((1800, 3))
    units, order = np.array([1.0, 50.0, 0.01]), [1, 2, 0]
    x = 7 + units * (np.sin(time / [8, 3, 5]) + noise + np.maximum(time - 1200, 0) / [400, -400, 600])
    model = ESNRegressor().fit(x[:1199], x[1:1200, order])
    errors = (model.predict(x[1199:-1], model.state_) - x[1200:, order]) / units[order]
    assert np.sqrt(np.mean(errors**2, axis=0)).max() < 0.5


def test_a_drifting_copy_is_a_series_of_its_own_whose_known_columns_only_keep_pace():
    time = np.arange(1000.0)
    rows = np.column_stack([time, np.sin(time / 3)])
    copy = drifting(Task([rows], [rows[:, 1:]], np.array([-1, 0]), 0))
    [moved], [targets] = copy.inputs, copy.targets
    np.testing.assert_array_equal(targets[:-2, 0], moved[1:-1, 1])
    assert np.isnan(targets[-1, 0])
    np.testing.assert_allclose(np.percentile(np.diff(moved[:-1, 0]), [0, 100]), [0.8, 1.2], atol=1e-3)
    assert moved[:, 1].min() < -2 < 2 < moved[:, 1].max()


def test_a_loop_on_measured_chaos_survives_float32():
    x = yoin.datasets.mackey_glass(2000) + 3e-4 * np.random.default_rng(0).standard_normal(2000)
    model = ESNRegressor().fit(x[:1200])
    outputs = model.predict(x[1200:-1]), in_float32(model, x[1200:-1])
    assert nrmse(x[1601:], outputs[1][400:]) < 1.1 * nrmse(x[1601:], outputs[0][400:])


def test_each_fold_is_left_out_of_its_own_ridge_regression():
    rng = np.random.default_rng(0)
    features, targets, folds = 5 + rng.random((90, 6)), rng.random((90, 2)), rng.integers(-1, 3, 90)
    for fold, solutions in enumerate(left_out_ridges(features, targets, folds, np.array([1e-6, 0.1]))):
        rows = (folds >= 0) & (folds != fold)
        for share, solution in zip([1e-6, 0.1], solutions, strict=True):
            expected = yoin.Ridge(ridge=share * rows.sum()).fit(features[rows], targets[rows])
            np.testing.assert_allclose(solution, np.vstack([expected.intercept_, expected.coef_.T]), atol=1e-9)
