"""A model of a plant that feeds its own output back."""

import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from reference import reservoir as reference
from scipy.signal import lfilter
from sklearn.base import clone

import yoin
from yoin import NVAR, ESNRegressor, Reservoir
from yoin.metrics import nrmse

U = np.random.default_rng(0).uniform(-1, 1, (900, 2))
Y = np.column_stack([lfilter([0.2], [1, -0.9], np.tanh(2 * U[:, 0])), 5 + lfilter([1], [1, -1, 0.5], U[:, 1])])
GAPS = np.where(np.random.default_rng(1).random(Y.shape) < 0.1, np.nan, Y)


def small(**settings):
    reservoir = Reservoir(units=25, spectral_radius=0.3, input_scale=0.3)
    return ESNRegressor(reservoir, **{"feedback": True, "ridge": 1e-4} | settings)


@pytest.fixture(scope="module")
def model():
    return small().fit(U[:600], Y[:600])


def test_a_simulation_matches_its_twin_with_and_without_measured_outputs(model):
    network, nothing = model.network(), np.full_like(Y, np.nan)
    np.testing.assert_allclose(model.predict(U), reference.simulation(network, model.reservoir_, U, nothing), atol=1e-9)
    forced = network.simulate(U, network.first_states(None, 1), GAPS)
    np.testing.assert_allclose(forced, reference.simulation(network, model.reservoir_, U, GAPS), atol=1e-9)
    assert nrmse(Y[600:], model.predict(U[600:], model.state_)) < 0.3


@given(st.lists(st.integers(1, 299), max_size=4, unique=True))
def test_pieces_and_streams_join(model, cuts):
    expected, state, pieces, live = model.predict(U[:300]), None, [], pickle.loads(pickle.dumps(model.stream()))
    for rows in np.split(U[:300], sorted(cuts)):
        outputs, state = model.predict(rows, state, return_state=True)
        pieces.append(outputs)
        np.testing.assert_allclose(live.step(rows[0] if len(rows) == 1 else rows), outputs.squeeze(), atol=1e-12)
    np.testing.assert_allclose(np.vstack(pieces), expected, atol=1e-12)
    np.testing.assert_array_equal(state[-2:], expected[-1])


def test_a_batch_of_streams_and_a_list_of_sequences_each_feed_back_their_own(model):
    sequences, live = U.reshape(3, 300, 2), model.stream(batch=3)
    streamed = np.stack([live.step(rows) for rows in sequences.swapaxes(0, 1)], axis=1)
    np.testing.assert_allclose(streamed, [model.predict(rows) for rows in sequences], atol=1e-12)
    np.testing.assert_allclose(streamed, model.predict(list(sequences)), atol=1e-12)


@pytest.mark.parametrize("rows", [1, 50])
def test_learning_in_a_stream_or_in_pieces_feeds_back_the_targets(model, rows, tmp_path):
    live = model.stream(model.state_)
    for first in range(600, 900, rows):
        live.step(U[first] if rows == 1 else U[first : first + rows])
        live.learn(Y[first : first + rows])
    yoin.save(model, tmp_path / "model")
    pieces = yoin.load(tmp_path / "model").partial_fit(U[600:], Y[600:])
    np.testing.assert_allclose(live.model().predict(U), pieces.predict(U), atol=1e-6)
    np.testing.assert_allclose(live.state, pieces.state_, atol=1e-12)


def test_a_gap_in_the_targets_feeds_back_the_prediction():
    linear = ESNRegressor(NVAR(delays=2, degree=1), feedback=True, tune=False)
    assert nrmse(Y[100:, 1], linear.fit(U, GAPS[:, 1]).predict(U)[100:]) < 0.02
    exact = clone(linear).fit(U[:600], Y[:600, 1]).partial_fit(U[600:], np.append(GAPS[600:-1, 1], np.nan))
    assert exact.state_[-1] == pytest.approx(Y[-1, 1], abs=1e-3)


def test_an_unstable_loop_is_held_near_the_targets_range():
    model = small().fit(U, Y)
    model.coef_ *= 1e6
    span = np.ptp(Y, axis=0)
    assert (np.abs(model.predict(1e3 * U) - (Y.min(axis=0) + span / 2)) <= 1.001 * span).all()


def test_experiments_that_start_from_rest_are_simulated_from_there():
    commands = [np.full(40, level) for level in np.linspace(1, 2, 12)]
    responses = [lfilter([0.1], [1, -0.9], command) for command in commands]
    model = ESNRegressor(NVAR(delays=1, degree=1), feedback=True, tune=False).fit(commands, responses)
    np.testing.assert_allclose(model.predict(commands[5]), responses[5], atol=0.16)


def test_the_exponent_is_the_plants_own():
    model = ESNRegressor(NVAR(delays=1, degree=1), feedback=True).fit(U[:, 0], lfilter([1], [1, -0.5], U[:, 0]))
    assert model.lyapunov_spectrum(steps=200, inputs=U[:, 0]) == pytest.approx([np.log(0.5)], abs=1e-3)


def test_feedback_needs_a_target():
    with pytest.raises(ValueError, match="feedback=True needs a y"):
        small().fit(Y)
