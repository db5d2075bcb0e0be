import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from reference import reservoir as reference

from yoin import Ridge
from yoin.linear.bidiagonal import Bidiagonal
from yoin.linear.dual import dual_ridge
from yoin.linear.handover import as_recursive
from yoin.linear.ridge import StreamingRidge
from yoin.linear.summaries import gram_matrix, merged_factors, triangular_factor


def problem(rows, columns, decades=0.0, noise=0.1):
    """Features whose singular values fall over so many decades, and two targets."""
    rng = np.random.default_rng(rows)
    rotation = np.linalg.qr(rng.standard_normal((columns, columns)))[0]
    features = 0.5 + rng.standard_normal((rows, columns)) * np.logspace(0, -decades, columns) @ rotation
    return features, 12 + features @ rng.standard_normal((columns, 2)) + noise * rng.standard_normal((rows, 2))


def fitted(ridge, features, targets, cuts=()):
    sums = StreamingRidge(ridge, features.shape[1], targets.shape[1])
    for rows in np.split(np.arange(len(features)), cuts):
        sums.add(features[rows], targets[rows])
    return sums


@given(st.integers(1, 500), st.integers(1, 50))
def test_gram_kernel_matches_its_twin(rows, columns):
    features, targets = problem(rows, columns)
    whole = np.column_stack([np.ones(rows), features - 0.3, targets])
    explained = np.triu(np.random.default_rng(0).random((min(37, columns), columns + 3)), 1)
    gram = gram_matrix([(features, targets)] * 2, np.full(columns, 0.3), explained)
    whole -= whole[:, : len(explained)] @ explained
    np.testing.assert_allclose(np.triu(gram), np.triu(2 * whole.T @ whole), atol=1e-8)


@given(st.integers(1, 500), st.integers(1, 200), st.integers(1, 5))
def test_qr_kernel_matches_its_twin(rows, columns, shards):
    features, targets = problem(rows, columns, decades=12)
    whole = np.column_stack([np.ones(rows), features - 0.3, targets])
    factor = triangular_factor([(features, targets)] * shards, np.full(columns, 0.3))
    for found, copies in ((factor, shards), (merged_factors(factor, factor), 2 * shards)):
        assert not np.tril(found, -1).any()
        np.testing.assert_allclose(found.T @ found, copies * whole.T @ whole, atol=1e-10 * copies * rows)
        # Even the smallest singular values survive, which those of a Gram matrix would not.
        singular = np.sqrt(copies) * np.linalg.svdvals(whole)
        np.testing.assert_allclose(np.linalg.svdvals(found)[: len(singular)], singular, atol=1e-14 * singular[0])


def test_qr_of_few_rows_and_many_columns_stays_finite():
    features = np.random.default_rng(0).standard_normal((3, 900))
    factor = triangular_factor([(features, np.ones((3, 1)))], np.zeros(900))[:, 1:-1]
    np.testing.assert_allclose(factor.T @ factor, features.T @ features, atol=1e-12)


@given(st.integers(1, 80), st.integers(1, 20), st.lists(st.integers(0, 80), max_size=3), st.floats(1e-3, 1e3))
def test_any_pieces_give_the_ridge_solution(rows, columns, cuts, ridge):
    features, targets = problem(rows, columns)
    readout = fitted(ridge, features, targets, sorted(cuts)).solve()
    weights, intercept = reference.ridge(features, targets, ridge)
    np.testing.assert_allclose(readout.weights, weights, atol=1e-9)
    np.testing.assert_allclose(readout.intercept, intercept, atol=1e-9)


@pytest.mark.parametrize(
    ("ridge", "columns", "decades", "cuts", "uses_gram", "uses_qr"),
    [
        (1e-2, 30, 8, [], True, False),
        (1e-2, 30, 8, [50], True, True),
        (1e-24, 30, 0, [], True, False),
        (1e-12, 30, 8, [], True, False),
        (1e-12, 100, 8, [], False, True),
    ],
)
def test_normal_equations_serve_only_where_they_are_accurate(ridge, columns, decades, cuts, uses_gram, uses_qr):
    features, targets = problem(15_000, columns, decades)
    sums = fitted(ridge, features, targets, cuts)
    assert (sums.gram is not None, sums.factor is not None) == (uses_gram, uses_qr)
    weights, intercept = reference.ridge(features, targets, ridge)
    readout = sums.solve()
    np.testing.assert_allclose(
        features @ readout.weights + readout.intercept, features @ weights + intercept, atol=1e-8
    )


@pytest.mark.parametrize("ridge", [1e-24, 0.0, "auto"])
def test_a_signal_in_a_tiny_direction_is_found(ridge):
    features, _ = problem(2000, 20, decades=10)
    hidden = np.linalg.svd(features - features.mean(axis=0), full_matrices=False)[0][:, -1:]
    readout = fitted(ridge, features, hidden).solve()
    assert np.linalg.norm(features @ readout.weights + readout.intercept - hidden) < 1e-3


def test_automatic_ridge_suits_each_output():
    features, targets = problem(500, 40, decades=6, noise=0)
    targets[:, 1] = np.random.default_rng(1).standard_normal(500)
    clean, noise = fitted("auto", features, targets).solve().ridge
    assert clean < 1e-14
    assert noise >= 100


def test_automatic_ridge_does_not_interpolate_few_noisy_rows():
    features, targets = problem(40, 100, decades=2, noise=1.0)
    readout = fitted("auto", features, targets).solve()
    assert np.std(features @ readout.weights + readout.intercept - targets) > 0.3


def test_a_huge_ridge_leaves_the_mean():
    features, targets = problem(100, 5)
    np.testing.assert_allclose(fitted(1e15, features, targets).solve().intercept, targets.mean(axis=0))


@given(st.integers(1, 60), st.floats(1e-8, 1e3))
def test_the_bidiagonal_form_gives_the_singular_values_and_the_ridge_solution(side, ridge):
    matrix, targets = problem(side, side, decades=4)
    form = Bidiagonal(matrix)
    singular, along = form.singular_coordinates(form.left_coordinates(targets))
    left, expected, right = np.linalg.svd(matrix)
    np.testing.assert_allclose(singular, expected, atol=1e-12)
    np.testing.assert_allclose(np.abs(along), np.abs(left.T @ targets), atol=1e-6)
    solution = form.from_right_coordinates(form.ridge_solution(form.left_coordinates(targets), ridge))
    np.testing.assert_allclose(solution, right.T * (expected / (expected**2 + ridge)) @ left.T @ targets, rtol=1e-6)


@pytest.mark.parametrize("ridge", [0.0, "auto"])
def test_repeated_and_constant_columns_do_no_harm(ridge):
    features, targets = problem(300, 4)
    repeated = np.column_stack([features, features, np.ones(300), 3 * features[:, 0]])
    readout, (weights, intercept) = fitted(ridge, repeated, targets).solve(), reference.ridge(features, targets, 0.0)
    np.testing.assert_allclose(
        repeated @ readout.weights + readout.intercept, features @ weights + intercept, atol=5e-3
    )
    assert np.abs(readout.weights).max() < 100


@given(st.integers(2, 12), st.integers(1, 30))
def test_the_dual_fit_is_ridge_and_leaves_each_row_out_exactly(rows, columns):
    features, targets = problem(rows, columns)
    fit = dual_ridge(features, targets, 0.5)
    np.testing.assert_allclose(fit.readout.weights, reference.ridge(features, targets, 0.5)[0], atol=1e-9)
    weights, intercept = reference.ridge(features[1:], targets[1:], 0.5)
    np.testing.assert_allclose(fit.left_out[0], features[0] @ weights + intercept, atol=1e-8)


@pytest.mark.parametrize("rows", [200, 15_000], ids=["factor", "gram"])
def test_recursive_least_squares_goes_on_from_a_ridge_fit(rows):
    features, targets = problem(rows + 300, 37, decades=3)
    sums = fitted(1e-2, features[:rows], targets[:rows])
    online = as_recursive(sums, sums.solve(), 1.0)
    online.add(features[rows:], targets[rows:])
    for found, expected in zip(online.solve(), reference.ridge(features, targets, 1e-2), strict=False):
        np.testing.assert_allclose(found, expected, atol=1e-8)


def test_the_public_ridge_skips_rows_with_no_target():
    features, targets = problem(300, 5)
    model = Ridge(ridge=0.1).fit(features, np.where(np.arange(300)[:, None] < [100, 0], np.nan, targets))
    np.testing.assert_allclose(model.coef_.T, reference.ridge(features[100:], targets[100:], 0.1)[0], atol=1e-10)


@pytest.mark.parametrize("rows", [12, 300])
def test_weighted_rows_count_so_many_times_and_are_left_out_exactly(rows):
    rng = np.random.default_rng(0)
    features, targets, weights = rng.random((rows, 20)), rng.random((rows, 2)), rng.integers(1, 4, rows)
    sums = StreamingRidge(0.1, 20, 2)
    sums.add(features, targets, weights)
    readout, dual = sums.solve(), dual_ridge(features, targets, 0.1, weights)
    repeated = np.repeat(np.arange(rows), weights)
    expected, _ = reference.ridge(features[repeated], targets[repeated], 0.1)
    np.testing.assert_allclose([readout.weights, dual.readout.weights], [expected] * 2, atol=1e-9)
    others, intercept = reference.ridge(features[repeated[repeated > 0]], targets[repeated[repeated > 0]], 0.1)
    left_out = sums.left_out(readout, features, targets, weights)[0], dual.left_out[0]
    np.testing.assert_allclose(left_out, [features[0] @ others + intercept] * 2, atol=1e-9)
