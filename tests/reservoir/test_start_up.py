import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.model_selection import GridSearchCV, TimeSeriesSplit

from yoin import ESNRegressor, Reservoir
from yoin.datasets import mackey_glass
from yoin.metrics import nrmse
from yoin.reservoir.regression.excerpts import Excerpts

SERIES = mackey_glass(3010)
X, Y = SERIES[:-10], SERIES[10:]


@pytest.fixture(scope="module")
def model():
    return ESNRegressor(tune=False).fit(X[:2500], Y[:2500])


def test_the_first_rows_are_sane(model):
    assert nrmse(Y[2500:], model.predict(X[2500:])) < 0.1
    states = model.reservoir_.transform((X[2500:] - model.centre_) / model.scale_)
    plain = states @ model.coef_ + model.intercept_
    assert np.abs(plain).max() > 10
    np.testing.assert_allclose(model.predict(X[2500:])[model.washout_ :], plain[model.washout_ :], atol=1e-7)


def test_a_start_in_pieces_or_in_a_stream_is_the_same_start(model):
    expected, state, pieces, live = model.predict(X[:200]), None, [], model.stream()
    for rows in np.split(X[:200], [1, 2, 7, 20, 150]):
        outputs, state = model.predict(rows, pickle.loads(pickle.dumps(state)), return_state=True)
        pieces.append(outputs)
    assert type(state) is np.ndarray
    for found in (pieces, [live.step(row) for row in X[:200]], model.predict(X[:200], np.zeros(300))):
        np.testing.assert_allclose(np.hstack(found), expected, atol=1e-7)


def test_a_scorer_that_counts_every_row_ranks_ridges_rightly():
    search = GridSearchCV(ESNRegressor(tune=False), {"ridge": [1e3, 1e-9]}, scoring="r2", cv=TimeSeriesSplit(2))
    assert search.fit(X, Y).best_params_ == {"ridge": 1e-9}


def test_a_loop_from_a_short_history_stays_sane():
    loop = ESNRegressor(Reservoir(input_scale="auto"), noise=1e-4).fit(SERIES[:2500])
    np.testing.assert_allclose(loop.generate(30, history=SERIES[2600:2610]), SERIES[2610:2640], atol=0.2)


def test_sequences_shorter_than_the_reservoirs_memory_are_learned_from_their_first_rows():
    inputs = list(np.random.default_rng(0).uniform(-1, 1, (330, 12)))
    sums = [np.cumsum(rows) for rows in inputs]
    model = ESNRegressor(Reservoir(units=60, input_scale=0.01, bias_scale=0.1)).fit(inputs[:300], sums[:300])
    assert nrmse(np.concatenate(sums[300:]), np.concatenate(model.predict(inputs[300:]))) < 0.05


@given(st.lists(st.integers(1, 9000), min_size=1, max_size=5))
def test_the_excerpts_are_bounded_and_the_same_in_any_pieces(lengths):
    rows = np.arange(sum(lengths), dtype=float)[:, None]
    whole, pieces = Excerpts.empty(1, 1).extended([rows], [rows], False), Excerpts.empty(1, 1)
    for piece in np.split(rows, np.cumsum(lengths[:-1], dtype=int)):
        pieces = pieces.extended([piece], [piece], True)
    np.testing.assert_equal(pieces, whole)
    assert min(len(rows), 3500) <= len(whole.inputs) <= 4096
    starts, room = whole.restarts()
    np.testing.assert_array_equal(whole.inputs[starts + room - 1, 0], whole.inputs[starts, 0] + room - 1)
