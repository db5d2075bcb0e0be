import numpy as np
import pytest
from reference import reservoir as reference
from scipy.special import expit
from sklearn.base import clone

import yoin
from yoin.reservoir.layers.cells import formula_of
from yoin.reservoir.layers.tracing import slopes_of, value_of

INPUTS = np.random.default_rng(0).uniform(-1, 1, (900, 2))


def every_operation(recurrent, drive, state):
    x = recurrent + drive
    gate = expit(drive - state) * np.cos(x) / np.sqrt(1 + x**2) + np.log1p(np.abs(x)) ** 1.5
    branch = np.where(x >= 0.1, np.sin(x), -np.square(x)) + np.clip(x, -0.3, 0.4) + np.sign(drive) * (2 + x**2) ** -2
    return 0.2 * np.tanh(gate + branch) + 0.1 * np.maximum(state, 0)


def test_a_cell_with_every_operation_matches_numpy_in_lanes_alone_and_from_a_file(tmp_path):
    reservoir = yoin.Reservoir(units=21, leak=0.7, cell=every_operation).fit(INPUTS)
    expected = reference.states(reservoir, INPUTS)
    np.testing.assert_allclose(reservoir.transform(INPUTS), expected, atol=1e-12)
    np.testing.assert_allclose(reservoir.stream().step(INPUTS[:30]), expected[:30], atol=1e-12)
    yoin.save(reservoir, tmp_path / "model")
    loaded = yoin.load(tmp_path / "model")
    for model in (loaded, clone(loaded).fit(INPUTS)):
        np.testing.assert_array_equal(model.transform(INPUTS), reservoir.transform(INPUTS))


@pytest.mark.parametrize("cell", [None, every_operation, yoin.ExcitatoryInhibitory(drive="gaussian")])
def test_slopes_are_the_derivatives(cell):
    formula, variables = formula_of(cell), np.random.default_rng(0).uniform(-1, 1, (3, 50))
    nudges = 1e-6 * np.eye(3)[:, :, None]
    expected = [(value_of(formula, *variables + h) - value_of(formula, *variables - h)) / 2e-6 for h in nudges]
    np.testing.assert_allclose(slopes_of(formula, variables), expected, atol=1e-7)


@pytest.mark.parametrize("cell", [np.tanh, lambda x, gain=1: np.tanh(x)])
def test_a_function_of_one_parameter_is_an_activation(cell):
    states = yoin.Reservoir(units=9, cell=cell).fit_transform(INPUTS)
    np.testing.assert_array_equal(states, yoin.Reservoir(units=9).fit_transform(INPUTS))


def test_a_fitted_reservoir_keeps_the_numbers_that_its_cell_had():
    gains = [0.5]
    reservoir = yoin.Reservoir(units=5, cell=lambda recurrent, drive: gains[0] * (recurrent + drive)).fit(INPUTS)
    before, gains[0] = reservoir.transform(INPUTS), 0.1
    np.testing.assert_array_equal(reservoir.transform(INPUTS), before)
    assert np.abs(reservoir.fit_transform(INPUTS)).max() < 0.5 * np.abs(before).max()


@pytest.mark.parametrize(
    ("cell", "cause"),
    [
        (lambda recurrent, drive: recurrent if drive > 0 else drive, "numpy.where"),
        (lambda recurrent, drive: max(recurrent, drive), "numpy.where"),
        (lambda recurrent, drive: np.arctan(recurrent), "uses arctan"),
        (lambda recurrent, drive: recurrent - np.mean(drive), "uses mean"),
        (lambda recurrent, drive: recurrent * np.ones(300), "single numbers"),
        (lambda recurrent, drive: 1.0, "depends on its arguments"),
    ],
)
def test_a_cell_that_cannot_be_compiled_says_why(cell, cause):
    with pytest.raises(yoin.InputError, match=cause):
        yoin.Reservoir(cell=cell).fit(INPUTS)


@pytest.mark.parametrize(
    "cell",
    [
        lambda recurrent, drive, state=0.0: np.tanh(recurrent + drive) - 0.5 * state,
        lambda recurrent, drive, gain=0.5, *, state: np.tanh(recurrent + drive) - gain * state,
        lambda recurrent, drive=0.0, state=0.0: np.tanh(recurrent + drive) - 0.5 * state,
        lambda total, state=None: np.tanh(total) - 0.5 * state,
    ],
)
def test_a_cell_gets_its_state_even_if_that_has_a_default(cell):
    assert value_of(formula_of(cell), 0.1, 0.2, 0.4) == pytest.approx(np.tanh(0.3) - 0.2)
