import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from reference.reservoir import ridge as ridge_solution

import yoin
from yoin import RLS


def problem(rows, columns):
    rng = np.random.default_rng(rows)
    features = 2 + rng.standard_normal((rows, columns))
    return features, 12 + features @ rng.standard_normal((columns, 2)) + rng.standard_normal((rows, 2))


@given(st.integers(2, 150), st.integers(1, 50), st.floats(1e-3, 1e3))
def test_rls_in_pieces_equals_ridge(rows, columns, ridge):
    features, targets = problem(rows, columns)
    model = RLS(ridge=ridge).partial_fit(features[:1], targets[:1]).partial_fit(features[1:], targets[1:])
    weights, intercept = ridge_solution(features, targets, ridge)
    np.testing.assert_allclose(model.coef_.T, weights, atol=1e-8)
    np.testing.assert_allclose(model.intercept_, intercept, atol=1e-8)


def test_p_is_the_inverse_and_the_error_after_an_update_is_c_times_the_one_before():
    features, targets = problem(60, 20)
    model = RLS(ridge=0.5, fit_intercept=False).fit(features[:-1], targets[:-1])
    np.testing.assert_allclose(
        model.covariance_ @ (0.5 * np.eye(20) + features[:-1].T @ features[:-1]), np.eye(20), atol=1e-10
    )
    c = 1 / (1 + features[-1] @ model.covariance_ @ features[-1])
    model.partial_fit(features[-1:], targets[-1:])
    np.testing.assert_allclose(model.predict(features[-1:]) - targets[-1:], c * model.errors_)


def test_forgetting_equals_weighted_ridge():
    features, targets = problem(200, 5)
    weights = 0.97 ** np.arange(199, -1, -1)
    x, y = (np.sqrt(weights)[:, None] * (part - np.average(part, 0, weights)) for part in (features, targets))
    expected = np.linalg.solve(x.T @ x + 0.97**200 * np.eye(5), x.T @ y)
    np.testing.assert_allclose(RLS(forgetting=0.97).fit(features, targets).coef_.T, expected, atol=1e-10)


def test_an_intercept_of_12_is_found():
    features = problem(300, 3)[0]
    assert RLS(ridge=1e-6).fit(features, 12 + features @ [1, -2, 3]).intercept_ == pytest.approx(12, abs=1e-6)


def test_the_running_error_on_noise_is_the_noise_level():
    rng = np.random.default_rng(0)
    errors = RLS(forgetting=0.99).fit(rng.standard_normal((5000, 20)), rng.standard_normal(5000)).errors_
    assert 1.0 < errors[500:].std() < 1.15


def test_two_million_idle_and_collinear_rows_leave_it_able_to_learn():
    rng = np.random.default_rng(0)
    idle = np.zeros((2_000_000, 4))
    idle[:, 0] = idle[:, 1] = 1e6 * rng.standard_normal(len(idle))
    model = RLS(forgetting=0.99).fit(idle, idle[:, 0])
    lively = rng.standard_normal((8000, 4))
    np.testing.assert_allclose(model.partial_fit(lively, lively @ [1, 2, 3, 4]).coef_, [1, 2, 3, 4], atol=1e-8)


def test_a_reservoir_learns_online_as_it_does_at_once(tmp_path):
    u, y = yoin.datasets.narma(1200)
    settings = {"reservoir": yoin.Reservoir(units=40), "ridge": 1e-3, "scale": False}
    yoin.save(yoin.ESNRegressor(readout="rls", **settings).fit(u[:600], y[:600]), tmp_path / "m")
    online = yoin.load(tmp_path / "m").partial_fit(u[600:], y[600:])
    np.testing.assert_allclose(online.predict(u), yoin.ESNRegressor(**settings).fit(u, y).predict(u), atol=1e-8)


def test_columns_are_matched_by_name(tmp_path):
    features, targets = problem(80, 3)
    X, y = pd.DataFrame(features, columns=["a", "b", "c"]), pd.DataFrame(targets, columns=["p", "q"])
    yoin.save(RLS().fit(X[:40], y[:40]), tmp_path / "m")
    model = yoin.load(tmp_path / "m").partial_fit(X[40:][["c", "a", "b"]], y[40:][["q", "p"]])
    arrow = pa.Table.from_pandas(X[["b", "a", "c"]])
    np.testing.assert_allclose(model.predict(arrow), RLS().fit(features, targets).predict(features))
    with pytest.raises(yoin.InputError, match="y has no column 'q'"):
        model.partial_fit(X, y.rename(columns={"q": "r"}))


@pytest.mark.parametrize(("bad", "error"), [(np.nan, "NaN at row 0"), (1e300, "overflowed")])
def test_a_bad_row_leaves_the_model_as_it_was(bad, error):
    features, targets = problem(20, 3)
    model = RLS().fit(features, targets)
    with pytest.raises(yoin.YoinError, match=error):
        model.partial_fit(np.full((1, 3), bad), targets[:1])
    twin = RLS().fit(features, targets)
    np.testing.assert_array_equal(model.partial_fit(features, targets).coef_, twin.partial_fit(features, targets).coef_)
