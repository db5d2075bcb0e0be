"""`to_c`: the header is compiled, run, and compared with `predict`."""

import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import signal
from scipy.special import expit
from sklearn.exceptions import NotFittedError
from sklearn.pipeline import make_pipeline

import yoin
from yoin import NVAR, ESNRegressor, ExcitatoryInhibitory, Reservoir
from yoin.metrics import nrmse
from yoin.persistence.files import model_bytes
from yoin.reservoir.export import syntax

STRICT = ["-Wall", "-Wextra", "-Werror", "-pedantic", "-Wconversion", "-Wdouble-promotion", "-Wshadow", "-O2"]
# It reads rows of float32 and writes the outputs. A row that begins with -999 is a reset.
PROGRAM = """
#include <stdio.h>
#include "plant.h"
#include "plant.h"

int main(void)
{
    plant_state state;
    float input[PLANT_INPUTS], output[PLANT_OUTPUTS];

    plant_reset(&state);
    while (fread(input, sizeof input, 1, stdin) == 1) {
        if (input[0] == -999.0f) {
            plant_reset(&state);
            continue;
        }
        plant_step(&state, input, output);
        fwrite(output, sizeof output, 1, stdout);
    }
    return 0;
}
"""


def plant(rows, seed):
    """A saturating resonance and a lag, driven by two inputs in units of their own."""
    u = signal.lfilter([0.3], [1, -0.7], np.random.default_rng(seed).standard_normal((rows, 2)), axis=0)
    resonance = signal.lfilter([0.3], [1, -1.2, 0.5], np.tanh(2 * u[:, 0]) + 0.3 * u[:, 1])
    return u * [10, 0.01] + [50, 0], np.column_stack([20 + 3 * resonance, signal.lfilter([0.2], [1, -0.8], u[:, 1])])


(U, Y), (U_TEST, Y_TEST) = plant(700, 0), plant(300, 1)


def fitted(layers=None, u=U, y=Y, **settings):
    layers = Reservoir(units=20, input_scale=0.3) if layers is None else layers
    return ESNRegressor(layers, **{"ridge": 1e-4, "tune": False} | settings).fit(u, y)


@pytest.fixture
def run_in_c(tmp_path):
    if not shutil.which("gcc"):
        pytest.skip("There is no gcc.")

    def run(header, rows):
        (tmp_path / "plant.h").write_text(header, encoding="ascii")
        (tmp_path / "main.c").write_text(PROGRAM)
        subprocess.run(["gcc", "-std=c99", *STRICT, "main.c", "-o", "main", "-lm"], cwd=tmp_path, check=True)
        printed = subprocess.check_output(tmp_path / "main", input=np.asarray(rows, np.float32).tobytes())
        return np.frombuffer(printed, np.float32).reshape(-1, int(re.search(r"PLANT_OUTPUTS (\d+)", header)[1]))

    return run


def assert_matches(found, predicted, tolerance=2e-3):
    predicted = predicted.reshape(found.shape)
    assert_allclose(found / predicted.std(axis=0), predicted / predicted.std(axis=0), rtol=0, atol=tolerance)


def every_operation(recurrent, drive, state):
    gate, total = expit(drive), recurrent + drive
    softened = np.log1p(np.exp(total)) - np.sqrt(np.abs(total) + 1) - (drive - recurrent * drive) / (2 + state**2) / 9
    bounded = np.where(total > -0.1, np.sin(softened), -np.cos(total) * np.minimum(total, np.inf) ** 2)
    return gate * np.clip(bounded, -1, 1) - (state - 1.0 * gate * state) * -0.5 * np.tanh(recurrent * drive)


def with_cell(cell):
    return Reservoir(units=20, input_scale=0.3, spectral_radius=0.5, cell=cell)


MODELS = {
    "plain": lambda: fitted(),
    "one output": lambda: fitted(y=Y[:, 0]),
    "a leak": lambda: fitted(Reservoir(units=20, leak=0.3, input_scale=0.3)),
    "a leak for each unit": lambda: fitted(Reservoir(units=20, leak=np.linspace(0.1, 1, 20)), passthrough=True),
    "feedback": lambda: fitted(feedback=True, noise=0.01),
    "a stack with feedback": lambda: fitted(
        [Reservoir(units=20), Reservoir(units=9, leak=0.5)], feedback=True, noise=0.01, passthrough=True
    ),
    "an NVAR": lambda: fitted(NVAR(delays=3, degree=3, stride=2)),
    "an NVAR of one row before a reservoir": lambda: fitted([NVAR(delays=1, degree=1), Reservoir(units=20)]),
    "two tanh": lambda: fitted(with_cell(ExcitatoryInhibitory(drive="gaussian"))),
    "a user's cell": lambda: fitted(with_cell(every_operation)),
    "no recurrence": lambda: fitted(Reservoir(weights=np.zeros((12, 12)))),
    "dense, in float32": lambda: fitted(Reservoir(units=200, topology="orthogonal", dtype="float32"), ridge=0.01),
}


@pytest.mark.parametrize("kind", MODELS)
def test_the_header_gives_what_predict_does_from_the_first_row(kind, run_in_c):
    model = MODELS[kind]()
    assert_matches(run_in_c(yoin.to_c(model), U_TEST), model.predict(U_TEST))


@pytest.mark.parametrize("kind", ["a leak", "a stack with feedback", "no recurrence"])
def test_16_bit_weights_are_shorts_and_give_nearly_the_same(kind, run_in_c):
    model = MODELS[kind]()
    header = yoin.to_c(model, bits=16)
    assert "const short plant_layer1_input_weights" in header
    assert_matches(run_in_c(header, U_TEST), model.predict(U_TEST), 0.02)


def test_narma10s_default_model_is_as_good_in_c(run_in_c):
    u, y = yoin.datasets.narma(3000)
    model = ESNRegressor().fit(u[:2000], y[:2000])
    found, predicted = run_in_c(yoin.to_c(model), u[2000:])[:, 0], model.predict(u[2000:])
    assert nrmse(y[2200:], found[200:]) < 1.1 * nrmse(y[2200:], predicted[200:])
    assert np.abs(found - y.mean()).max() < np.ptp(y)


def test_a_model_of_the_next_row_takes_the_known_inputs_of_that_row(run_in_c):
    model = ESNRegressor(Reservoir(units=20), ridge=1e-4).fit(Y, inputs=U)
    found = run_in_c(yoin.to_c(model), np.hstack([Y_TEST[:-1], U_TEST[1:]]))
    assert_matches(found, model.predict(Y_TEST[:-1], inputs=U_TEST))


@pytest.mark.parametrize("kind", ["a leak", "feedback"])
def test_a_reset_starts_again_and_a_bad_row_leaves_the_state(kind, run_in_c):
    rows = np.vstack([U_TEST, [-999, 0], U_TEST[:100], [50, np.nan], [np.inf, 0], U_TEST[100:]])
    first, second = np.split(run_in_c(yoin.to_c(MODELS[kind]()), rows), [len(U_TEST)])
    assert np.isnan(second[100:102]).all()
    assert_array_equal(np.delete(second, [100, 101], axis=0), first)


def test_outputs_that_are_fed_back_never_run_away(run_in_c):
    model = fitted(NVAR(degree=3), feedback=True, noise=0.01)
    found = run_in_c(yoin.to_c(model), 1e20 * U_TEST)
    assert (np.abs(found - Y.mean(axis=0)) < 1.5 * np.ptp(Y, axis=0)).all()


def test_the_check_foretells_the_headers_mismatch(run_in_c):
    model = fitted(Reservoir(units=100, input_scale=0.01), ridge=1e-13)
    header, predicted = yoin.to_c(model, tolerance=10), model.predict(U)
    foretold = float(re.search(r"by about (\S+) of", header)[1])
    found = np.sqrt(np.mean((run_in_c(header, U) - predicted)[model.washout_ :] ** 2, axis=0)) / Y.std(axis=0)
    assert foretold > 0.001
    assert foretold / 3 < found.max() < 3 * foretold


def test_a_model_that_float32_would_ruin_is_refused_and_the_remedy_works():
    model = fitted(Reservoir(units=100, input_scale=0.001), ridge=1e-20)
    with pytest.raises(yoin.InputError, match=r"would differ from predict.*ridge=1e-08"):
        yoin.to_c(model)
    assert "plant_step" in yoin.to_c(model.set_params(ridge=1e-8).fit(U, Y))


def test_each_other_cause_of_a_mismatch_has_its_remedy():
    lopsided = fitted()
    lopsided.reservoir_.input_weights_[0, 0] = 1e5
    with pytest.raises(yoin.InputError, match="use bits=32"):
        yoin.to_c(lopsided, bits=16)
    for u, y in [(U + 1e7, Y), (U, Y + 1e8), (U, 1e50 * Y), (1e-50 * U, Y)]:
        with pytest.raises(yoin.InputError, match="offset, rescale"):
            yoin.to_c(fitted(u=u, y=y))


def test_what_cannot_be_written_is_refused():
    with pytest.raises(yoin.InputError, match=r"cannot write a ESNClassifier.* for each class"):
        yoin.to_c(yoin.ESNClassifier())
    with pytest.raises(yoin.InputError, match=r"cannot write a Pipeline.* scales its own"):
        yoin.to_c(make_pipeline(ESNRegressor()))
    with pytest.raises(NotFittedError):
        yoin.to_c(ESNRegressor())
    with pytest.raises(yoin.InputError, match="fewer units"):
        yoin.to_c(fitted(Reservoir(units=300, connections=2), u=np.tile(U[:60], 1700), y=Y[:60]))
    for settings in ({"bits": 8}, {"bits": "16"}, {"tolerance": -1}):
        with pytest.raises(yoin.InputError, match=next(iter(settings))):
            yoin.to_c(fitted(), **settings)


@pytest.mark.parametrize(
    "name", ["", "2nd", "my plant", "a;b", "_plant", "a__b", "plant_", "plänt", "plant\n", "p" * 32, 5]
)
def test_a_name_that_c_does_not_allow_is_refused(name):
    with pytest.raises(yoin.InputError, match="cannot begin a name in C"):
        yoin.to_c(fitted(), name)


def test_the_names_of_columns_stay_in_their_comment(run_in_c):
    inputs = pd.DataFrame(U, columns=["flow */ int broken = ; /*", "温度 ??/\n#error line \\"])
    model = fitted(u=inputs, y=pd.DataFrame(Y, columns=["level, m/s", "{{ 1 / 0 }} */"]))
    header = yoin.to_c(model)
    assert '"level, m/s"' in header
    assert run_in_c(header, U_TEST).tobytes() == run_in_c(yoin.to_c(fitted()), U_TEST).tobytes()


@given(st.text())
def test_any_text_is_one_harmless_line(text):
    assert re.fullmatch(r'"[ -~]*"', quoted := syntax.quoted(text))
    assert not set("*?") & set(quoted)


@given(st.floats(width=32, allow_nan=False, allow_infinity=False))
def test_a_number_is_written_exactly(value):
    assert re.fullmatch(r"-?\d+(\.\d+|(\.\d+)?e[-+]\d+)f", text := syntax.number(value))
    assert np.float32(text[:-1]) == value


def test_two_models_share_a_program_and_it_may_be_cpp(run_in_c, tmp_path):
    header = yoin.to_c(fitted()) + yoin.to_c(MODELS["a stack with feedback"](), "int", bits=16)
    assert_matches(run_in_c(header, U_TEST), fitted().predict(U_TEST))
    assert re.findall(r"#include.*", header) == 2 * ["#include <math.h>"]
    if shutil.which("g++"):
        subprocess.run(["g++", "-x", "c++", *STRICT, "-fsyntax-only", "main.c"], cwd=tmp_path, check=True)


def test_writing_changes_nothing_and_a_saved_model_gives_the_same_header(tmp_path):
    model = MODELS["a user's cell"]()
    yoin.save(model, tmp_path / "model")
    before, header = model_bytes(model), yoin.to_c(model)
    assert model_bytes(model) == before
    assert yoin.to_c(yoin.load(tmp_path / "model")) == header


def test_a_large_readout_is_corrected_for_16_bit_weights(run_in_c):
    model = fitted(Reservoir(units=60, input_scale=0.05), ridge=1e-8)
    found, settled = run_in_c(yoin.to_c(model, bits=16), U_TEST), slice(model.washout_, None)
    assert np.abs(model.coef_).max() > 300
    assert_matches(found[settled], model.predict(U_TEST)[settled], 0.01)


@pytest.mark.usefixtures("run_in_c")
def test_the_guides_program_prints_what_its_model_predicts(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    page, names = (Path(__file__).parents[2] / "docs" / "microcontroller.md").read_text(), {}
    for language, block in re.findall(r"```(\w+)\n(.*?)```", page, re.DOTALL):
        if language == "python":
            exec(block, names)
        elif language == "c":
            Path("main.c").write_text(block)
        else:
            printed = subprocess.check_output(block, shell=True, text=True)
    found = np.array(printed.split(), float)
    settled = slice(names["model"].washout_, None)
    assert_allclose(found[settled], names["model"].predict(names["inputs"])[settled, 0], atol=0.02)
    assert nrmse(names["measured"][2400:], found[2400:]) < 0.03
