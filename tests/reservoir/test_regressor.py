import os
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from reference import reservoir as reference
from scipy.signal import lfilter
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV, TimeSeriesSplit
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from yoin import NVAR, DivergenceError, ESNRegressor, InputError, Reservoir
from yoin.datasets import LORENZ_EXPONENT, lorenz, mackey_glass, narma
from yoin.metrics import nrmse, valid_prediction_time

U, Y = narma(1500)
LORENZ = lorenz(6000)
SINE = np.sin(np.arange(1100) / 7)


def small(**settings):
    return ESNRegressor(Reservoir(units=50, input_scale=0.3), **settings)


def for_lorenz():
    return ESNRegressor(Reservoir(units=200, spectral_radius=0.1, input_scale=0.2))


def test_the_readout_is_ridge_on_the_states_after_each_washout():
    inputs, targets = [U[:400], U[400:470], U[470:]], [Y[:400], Y[400:470], Y[470:]]
    model = small(ridge=1e-3, washout=20, scale=False).fit(inputs, targets)
    states = [reference.states(model.reservoir_, sequence) for sequence in inputs]
    weights, intercept = reference.ridge(
        np.vstack([rows[20:] for rows in states]), np.concatenate([rows[20:] for rows in targets]), 1e-3
    )
    for predicted, rows in zip(model.predict(inputs), states, strict=True):
        np.testing.assert_allclose(predicted[20:], rows[20:] @ weights + intercept, atol=1e-10)


def test_narma_is_learned():
    inputs, targets = narma(5000)
    model = ESNRegressor(Reservoir(input_scale=0.1)).fit(inputs[:4000], targets[:4000])
    assert nrmse(targets[4000:], model.predict(inputs[4000:], state=model.state_)) < 0.3


def test_predicting_and_fitting_twice_change_nothing():
    model = small().fit(U, Y)
    first = model.predict(U)
    np.testing.assert_array_equal(model.predict(U), first)
    np.testing.assert_array_equal(model.fit(U, Y).predict(U), first)
    np.testing.assert_allclose(model.fit(U, -Y).predict(U), -first, atol=1e-12)


@pytest.mark.parametrize("ridge", ["auto", 1e-6])
def test_pieces_predict_as_one_fit(ridge):
    pieces = small(ridge=ridge, scale=False)
    for rows in np.split(np.arange(len(U)), [700, 701, 1100]):
        pieces.partial_fit(U[rows], Y[rows])
    np.testing.assert_allclose(pieces.predict(U), clone(pieces).fit(U, Y).predict(U), atol=1e-8, rtol=0)


def test_a_new_sequence_starts_from_zero():
    pieces = small(scale=False).partial_fit(U[:800], Y[:800]).partial_fit(U[800:], Y[800:], new_sequence=True)
    together = clone(pieces).fit([U[:800], U[800:]], [Y[:800], Y[800:]])
    np.testing.assert_allclose(pieces.predict(U), together.predict(U), atol=1e-8)


@pytest.mark.parametrize("factor", [1e-150, 1e6, 1e150])
def test_units_and_offset_do_not_matter(factor):
    expected = small().fit(U, Y).predict(U)
    inputs, targets = (U + 10) * factor, (Y - 3) * factor
    np.testing.assert_allclose(small().fit(inputs, targets).predict(inputs) / factor + 3, expected, atol=1e-7)


def test_types_and_memory_order_do_not_matter_and_inputs_stay_as_they_were():
    counts = np.random.default_rng(0).integers(0, 100, (300, 2))
    expected = small().fit(counts.astype(float), Y[:300]).predict(counts)
    for given in (counts.astype(np.int8), np.asfortranarray(counts, dtype=np.float32), counts.tolist()):
        np.testing.assert_allclose(small().fit(given, Y[:300]).predict(given), expected, atol=1e-10)
        np.testing.assert_array_equal(given, counts)


def test_a_bad_cell_of_a_log_is_named_by_its_row_and_column():
    log = pd.DataFrame({"power": U[:100], "fan": U[100:200]})
    for column, message in (
        (pd.date_range("2026-01-01", periods=100), "Timestamp.* at row 0, column 'fan'"),
        (["0.5"] * 70 + ["ERR"] * 30, "'ERR' at row 70, column 'fan'"),
        ([0.5] * 70 + [np.inf] * 30, "infinity at row 70, column 'fan'"),
    ):
        with pytest.raises(InputError, match=f"X has {message}"):
            small().fit(log.assign(fan=column), log)
        with pytest.raises(InputError, match=f"y has {message}"):
            small().fit(log, log.assign(fan=column))


def test_nan_in_the_input_is_an_error_that_names_the_row():
    broken = np.where(np.arange(len(U)) == 50, np.nan, U)
    with pytest.raises(ValueError, match="y has infinity at row 50"):
        small().fit(U, np.nan_to_num(broken, nan=np.inf))
    with pytest.raises(ValueError, match="NaN in every row"):
        small().fit(U, np.nan * Y)
    with pytest.raises(ValueError, match=r"X\[1\] has NaN at row 50"):
        small().fit([U, broken], [Y, Y])
    with pytest.raises(ValueError, match="X has NaN at row 50"):
        small().fit(U, Y).predict(broken)


@pytest.mark.parametrize(
    ("settings", "message"),
    [({"ridge": "best"}, "ridge='best'"), ({"ridge": -1}, "ridge=-1"), ({"washout": 1500}, "leaves nothing")],
)
def test_bad_settings_are_named(settings, message):
    with pytest.raises(ValueError, match=message):
        small(**settings).fit(U, Y)


def test_score_skips_the_washout():
    model = small(washout=100).fit(U, Y)
    assert model.score(U, np.where(np.arange(len(Y)) < 100, 1e6, Y)) == model.score(U, Y) > 0.5


def test_generate_follows_training_history_or_state():
    model = small().fit(SINE[:999], SINE[1:1000])
    np.testing.assert_allclose(model.generate(100), SINE[1000:], atol=1e-5)
    np.testing.assert_array_equal(model.generate(100), model.generate(100))
    np.testing.assert_allclose(model.generate(50, history=SINE[:333]), SINE[333:383], atol=1e-5)
    _, state = model.predict(SINE[:333], return_state=True)
    np.testing.assert_array_equal(model.generate(50, state=state), model.generate(50, history=SINE[:333]))


def test_the_closed_loop_matches_its_twin(monkeypatch):
    monkeypatch.setattr("yoin.reservoir.regression.closed_loop._CHUNK_PRODUCTS", 5000)
    data = LORENZ[:2000] / 20
    model = small(ridge=1e-2, scale=False).fit(data[:-1], data[1:])
    state = reference.states(model.reservoir_, data)[-1]
    expected = reference.closed_loop(model.reservoir_, model.coef_, model.intercept_, state, 40)
    np.testing.assert_allclose(model.generate(40), expected, atol=1e-10)


def test_raw_lorenz_is_followed_for_many_lyapunov_times():
    path = for_lorenz().fit(LORENZ[:4499], LORENZ[1:4500]).generate(1500)
    assert valid_prediction_time(LORENZ[4500:], path, dt=0.02 * LORENZ_EXPONENT) > 12


def test_known_inputs_are_fed_in_and_the_rest_fed_back():
    model = for_lorenz().fit(LORENZ[:3000, 2], inputs=LORENZ[:3000, :2])
    assert nrmse(LORENZ[3000:, 2], model.generate(3000, inputs=LORENZ[3000:, :2])) < 1e-3


@pytest.mark.parametrize("outputs", [2, slice(None)])
def test_a_column_of_x_is_known_only_if_it_was_declared_so(outputs):
    model = small().fit(LORENZ[:500], LORENZ[1:501, outputs])
    with pytest.raises(ValueError, match=r"fit\(x, inputs=u\)"):
        model.generate(10, inputs=LORENZ[500:, :2])


def test_next_rows_are_found_in_any_order_of_columns():
    straight, turned = (for_lorenz().fit(LORENZ[:999], LORENZ[1:1000, order]) for order in ([0, 1, 2], [2, 0, 1]))
    np.testing.assert_allclose(turned.generate(20), straight.generate(20)[:, [2, 0, 1]], atol=1e-4)


def test_a_target_that_is_not_the_next_input_is_not_fed_back():
    with pytest.raises(ValueError, match="not fed back"):
        small().fit(U, Y).generate(5)


def test_a_loop_that_blows_up_gives_the_step_and_a_remedy():
    growth = 1.01 ** np.arange(300)
    model = ESNRegressor(Reservoir(units=20, input_scale=1e-3), ridge=1e-20).fit(growth[:-1], growth[1:])
    with pytest.raises(DivergenceError, match=r"diverged at step \d+.*ridge") as caught:
        model.generate(2000)
    assert f"step {len(caught.value.generated) + 1}," in str(caught.value)


def test_grid_search_over_a_nested_setting_with_two_workers():
    grid = {"esnregressor__reservoir__units": [2, 60]}
    search = GridSearchCV(make_pipeline(StandardScaler(), ESNRegressor()), grid, cv=TimeSeriesSplit(2), n_jobs=2)
    assert search.fit(U[:, None], Y).best_params_ == {"esnregressor__reservoir__units": 60}


def test_the_thread_count_changes_no_bit():
    script = (
        "import hashlib, yoin; x = yoin.datasets.lorenz(25_000);"
        "models = [yoin.ESNRegressor(ridge=ridge, tune=ridge == 'auto').fit(x) for ridge in ('auto', 1e-4)];"
        "print([hashlib.md5(m.coef_.tobytes() + m.predict(x).tobytes()).hexdigest() for m in models])"
    )
    names = ("OPENBLAS_NUM_THREADS", "NUMBA_NUM_THREADS")
    one, two = (
        subprocess.check_output([sys.executable, "-c", script], env=os.environ | dict.fromkeys(names, threads))
        for threads in "12"
    )
    assert one == two


@pytest.mark.parametrize("readout", ["ridge", "rls"])
def test_a_float32_reservoir_predicts_and_generates_as_well(readout):
    wave = 50 + np.sin(np.arange(3100) / 7)
    model = ESNRegressor(Reservoir(units=100, dtype="float32"), readout=readout).fit(wave[:2999], wave[1:3000])
    np.testing.assert_allclose(model.predict(wave[:-1])[200:], wave[201:], atol=1e-4)
    np.testing.assert_allclose(model.generate(100), wave[3000:], atol=1e-2)


def test_rows_whose_target_is_nan_are_skipped():
    targets = np.where(np.arange(len(Y)) % 3 == 0, Y, np.nan)
    model = small(ridge=1e-3, washout=30, scale=False).fit(U, targets)
    weights, intercept = reference.ridge(reference.states(model.reservoir_, U)[30::3], Y[30::3], 1e-3)
    np.testing.assert_allclose([*model.coef_, model.intercept_], [*weights, intercept], atol=1e-8)
    assert model.score(U, targets) > 0.5
    assert np.isfinite(model.predict(U)).all()


@pytest.mark.parametrize("ridge", [1e-4, 1e-6, 1e-8])
def test_pieces_of_a_long_series_agree_to_eight_digits(ridge):
    series = mackey_glass(30_010)
    x, y = 4 * series[:-10] - 3.6, 4 * series[10:]
    whole = ESNRegressor(Reservoir(), ridge=ridge, washout=100, scale=False).fit(x, y)
    pieces = clone(whole).partial_fit(x[:17_000], y[:17_000]).partial_fit(x[17_000:], y[17_000:])
    assert ridge < 1e-6 or whole.sums_.gram is not None
    np.testing.assert_allclose(pieces.predict(x[:3000]), whole.predict(x[:3000]), atol=1e-8, rtol=0)


def test_with_no_y_the_next_row_is_learned_also_in_pieces():
    data, settings = LORENZ[:900] / 20, {"ridge": 1e-4, "washout": 30, "scale": False}
    expected = small(**settings).fit(data[:-1], data[1:])
    for model in (small(**settings).fit(data), small(**settings).partial_fit(data[:400]).partial_fit(data[400:])):
        np.testing.assert_allclose(model.generate(20), expected.generate(20), atol=1e-8)
        assert model.score(data) == pytest.approx(expected.score(data[:-1], data[1:]))
    with pytest.raises(ValueError, match="had no y"):
        model.partial_fit(data, data)


def test_declared_inputs_belong_to_the_row_that_is_predicted():
    drive = pd.DataFrame(np.random.default_rng(0).uniform(-1, 1, (700, 2)), columns=["a", "b"])
    x = lfilter([1], [1, -0.5], drive["a"] - 2 * drive["b"])
    model = ESNRegressor(NVAR(delays=1, degree=1)).fit(x[:500], inputs=drive[:500])
    np.testing.assert_allclose(model.generate(200, inputs=drive[500:][["b", "a"]]), x[500:], atol=1e-6)
    later = model.generate(100, x[550:600], drive[600:], history_inputs=drive[550:600])
    np.testing.assert_allclose(later, x[600:], atol=1e-6)
    np.testing.assert_allclose(model.predict(x[500:-1], inputs=drive[500:]), x[501:], atol=1e-6)
    assert model.stream().step(x[10], inputs=drive.iloc[11]) == pytest.approx(x[11], abs=1e-6)
    for call, message in (
        (lambda: model.generate(5), "inputs="),
        (lambda: model.predict(x), "inputs="),
        (lambda: model.generate(9, inputs=drive[:5]), "4 more rows"),
        (lambda: model.generate(5, x[:50], drive[50:]), "history_inputs="),
        (lambda: model.fit(x[:500], inputs=drive), "700 rows but X has 500"),
    ):
        with pytest.raises(ValueError, match=message):
            call()


@pytest.mark.parametrize("layers", [[Reservoir(units=20), Reservoir(units=17, leak=0.5)], [NVAR(), Reservoir(units=9)]])
def test_a_stack_with_its_input_passed_through_matches_its_twin_in_open_and_closed_loop(layers):
    data = LORENZ[:800] / 20
    model = ESNRegressor(layers, ridge=1e-2, washout=0, scale=False, passthrough=True).fit(data)
    states = reference.stacked(model.reservoir_, data)
    weights, intercept = reference.ridge(states[:-1], data[1:], 1e-2)
    np.testing.assert_allclose(model.predict(data), states @ weights + intercept, atol=1e-9)
    longer = np.vstack([data, model.generate(20)])
    expected = reference.stacked(model.reservoir_, longer)[799:-1] @ weights + intercept
    np.testing.assert_allclose(longer[800:], expected, atol=1e-9)


def test_noise_is_for_training_only():
    quiet, shaken = (small(noise=noise, scale=False).fit(SINE) for noise in (0.0, 0.05))
    noisy = SINE + 0.03 * np.random.default_rng(1).standard_normal(len(SINE))
    assert shaken.score(noisy[:-1], SINE[1:]) > max(0.99, quiet.score(noisy[:-1], SINE[1:]))
    np.testing.assert_allclose(shaken.state_, quiet.state_, atol=1e-12)
    np.testing.assert_array_equal(shaken.predict(SINE), shaken.predict(SINE))


def test_one_row_with_a_state_sees_edits_and_bad_values():
    model = small(ridge=1e-3).fit(U, Y)
    for edit in (lambda: None, lambda: model.reservoir_.weights_.data.fill(0.01), lambda: model.coef_.fill(2.0)):
        edit()
        quick, usual = (model.predict(rows, model.state_, return_state=True) for rows in (U[:3], U[:3].tolist()))
        np.testing.assert_allclose(np.concatenate(quick), np.concatenate(usual), atol=1e-10)
    with pytest.raises(ValueError, match="NaN at row 0"):
        model.predict(np.array([np.nan]), model.state_)
    with pytest.raises(ValueError, match="state has shape"):
        model.predict(U[:1], np.ones(3))
