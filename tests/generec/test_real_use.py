"""GeneRec's estimators on noisy, hard, streamed, sparse and weighted data."""

from itertools import product

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.datasets import load_iris, make_classification
from sklearn.metrics import log_loss

import yoin
from yoin import GeneRecClassifier, GeneRecRegressor
from yoin.generec.layered.fitting import Trainer
from yoin.generec.layered.moments import moments_of

X, Y = load_iris(return_X_y=True)


@pytest.mark.parametrize(("rows", "features", "chance"), [(2000, 10, 0.5), (300, 30, 0.5), (500, 20, 0.1)])
def test_coin_flips_get_the_coins_odds(rows, features, chance):
    rng = np.random.default_rng(0)
    noise, flips = rng.standard_normal((rows + 2000, features)), rng.random(rows + 2000) < chance
    shares = GeneRecClassifier().fit(noise[:rows], flips[:rows]).predict_proba(noise)
    entropy = log_loss(flips, np.full(len(flips), chance))
    assert log_loss(flips[rows:], shares[rows:]) < entropy + 0.04
    assert log_loss(flips[:rows], shares[:rows]) < entropy + 0.02


@pytest.mark.parametrize("settings", [{}, {"early_stopping": True}])
def test_it_is_about_as_sure_as_it_is_right_on_a_small_noisy_table(settings):
    table, labels = make_classification(4000, 12, flip_y=0.3, random_state=0)
    model = GeneRecClassifier(**settings).fit(table[:800], labels[:800])
    accuracy = model.score(table[800:], labels[800:])
    assert accuracy > 0.7
    assert model.predict_proba(table[800:]).max(axis=1).mean() == pytest.approx(accuracy, abs=0.06)


def test_the_default_rule_has_no_bias_from_random_outcomes_where_chl_has():
    rng = np.random.default_rng(0)
    noise, flips = rng.standard_normal((1000, 3)), rng.random(1000) < 0.5
    assert GeneRecClassifier(calibrate=False, alpha=0.1).fit(noise, flips).loss_ < 0.7
    assert GeneRecClassifier(calibrate=False, alpha=0.1, rule="chl").fit(noise, flips).loss_ > 0.8


@pytest.mark.parametrize(("bits", "copies"), [(2, 1), (3, 1), (4, 1), (4, 20), (5, 1)])
@pytest.mark.parametrize("seed", range(3))
def test_parity(bits, copies, seed):
    rows = np.array(list(product([0, 1], repeat=bits)) * copies)
    assert GeneRecClassifier(random_state=seed).fit(rows, rows.sum(axis=1) % 2).score(rows, rows.sum(axis=1) % 2) == 1


@pytest.mark.parametrize(
    ("columns", "curve"),
    [(1, lambda x: np.sin(3 * x[:, 0])), (1, lambda x: np.sinc(x[:, 0])), (2, lambda x: np.sin(2 * x).prod(axis=1))],
)
def test_the_regressor_follows_detail_in_few_columns(columns, curve):
    rows = np.random.default_rng(0).uniform(-3, 3, (1000, columns))
    assert GeneRecRegressor().fit(rows[:400], curve(rows[:400])).score(rows[400:], curve(rows[400:])) > 0.9


def test_the_classifier_follows_stripes_in_one_column():
    rows = np.random.default_rng(0).uniform(-3, 3, (1000, 1))
    stripes = np.sin(3 * rows[:, 0]) > 0
    assert GeneRecClassifier().fit(rows[:300], stripes[:300]).score(rows[300:], stripes[300:]) > 0.95


@pytest.mark.parametrize("columns", [1, 2, 3])
def test_the_regressor_finds_no_detail_in_noise(columns):
    rng = np.random.default_rng(0)
    rows, noise = rng.standard_normal((1300, columns)), rng.standard_normal(1300)
    assert GeneRecRegressor().fit(rows[:300], noise[:300]).score(rows[300:], noise[300:]) > -0.1


@pytest.mark.filterwarnings("ignore:The number of unique classes")
def test_classes_of_one_row_each_are_all_learned():
    assert GeneRecClassifier().fit(np.eye(60), np.arange(60)).score(np.eye(60), np.arange(60)) == 1


def test_partial_fit_learns_from_single_rows_at_an_offset():
    rows = 1000 + np.random.default_rng(0).standard_normal((700, 3))
    values = 1000 + (rows - 1000) @ [1, 2, -1]
    regressor, classifier = GeneRecRegressor(), GeneRecClassifier()
    for row, value in zip(rows[:500], values, strict=False):
        regressor.partial_fit([row], [value])
        classifier.partial_fit([row], [value > 1000], classes=[False, True])
    assert regressor.score(rows[500:], values[500:]) > 0.8
    assert classifier.score(rows[500:], values[500:] > 1000) > 0.9
    assert_allclose(regressor.scale_, rows[:500].std(axis=0))


def test_after_fit_the_scaling_stays_and_the_calibration_fades():
    model = GeneRecClassifier().fit(X, np.random.default_rng(0).permutation(Y))
    scale, doubt = model.scale_, 1 - model.calibration_.gain
    model.partial_fit(3 * X, Y)
    assert_array_equal(model.scale_, scale)
    assert 1 - model.calibration_.gain == pytest.approx(doubt / 2)
    assert doubt > 0


@given(st.integers(0, 99), st.sampled_from([1e-200, 1.0, 1e200]), st.integers(1, 19), st.booleans())
def test_moments_of_weighted_pieces(seed, size, cut, is_sparse):
    rng = np.random.default_rng(seed)
    rows, counts = rng.normal(5, 1, (20, 4)) * (rng.random((20, 4)) < [0, 0.3, 1, 1]), rng.integers(1, 4, 20)
    rows[:, 3] = 7
    given = sparse.csr_array(size * rows) if is_sparse else size * rows
    moments = moments_of(given[:cut], 1.0 * counts[:cut]).merged(moments_of(given[cut:], 1.0 * counts[cut:]))
    repeated = np.repeat(rows, counts, axis=0)
    assert_allclose(moments.mean / size, repeated.mean(axis=0))
    assert_allclose(moments.scale[1:] / size, [repeated[:, 1].std() or 1 / size, repeated[:, 2].std(), 7])


@pytest.mark.parametrize("kind", [sparse.csr_matrix, sparse.csc_array, sparse.coo_array])
def test_sparse_rows_give_what_dense_ones_do(kind):
    rows = X * (np.random.default_rng(0).random(X.shape) < 0.5)
    dense, thin = (GeneRecClassifier(max_iter=10).fit(each, Y) for each in (rows, kind(rows)))
    assert_allclose(thin.predict_proba(kind(rows)), dense.predict_proba(rows), atol=1e-8)
    assert_allclose(thin.gradient_angles(kind(rows), Y), dense.gradient_angles(rows, Y), atol=1e-4)
    rows[3, 1] = np.nan
    with pytest.raises(yoin.InputError, match="row 3"):
        thin.predict(kind(rows))


def test_weights_shift_the_odds_as_repeats_would():
    rows, labels = np.zeros((200, 1)), np.arange(200) % 2
    model = GeneRecClassifier().fit(rows, labels, sample_weight=1 + 2 * labels)
    assert model.predict_proba([[0]])[0, 1] == pytest.approx(0.75, abs=0.03)
    with pytest.raises(yoin.InputError, match="negative at row 1"):
        model.fit(rows, labels, sample_weight=1 - 2 * labels)


@pytest.mark.parametrize("seed", range(5))
def test_early_stopping_holds_out_evenly_and_leaves_a_rare_class_a_row(seed, monkeypatch):
    labels, split, parts = np.repeat([0, 1, 2], [139, 10, 1]), Trainer._split, []
    monkeypatch.setattr(Trainer, "_split", lambda *given: parts.append(split(*given)) or parts[-1])
    GeneRecClassifier(early_stopping=True, validation_fraction=0.2, max_iter=2, random_state=seed).fit(X, labels)
    assert np.bincount(labels[parts[0][1]], minlength=3).tolist() == [28, 2, 0]


@pytest.mark.parametrize("kind", [GeneRecRegressor, GeneRecClassifier])
def test_the_columns_of_y_are_matched_by_name(kind, tmp_path):
    table = pd.DataFrame({"long": X[:, 0] > 6, "wide": X[:, 1] > 3}).astype(int)
    yoin.save(kind(max_iter=20).fit(X, table), tmp_path / "m")
    same, swapped = (yoin.load(tmp_path / "m").partial_fit(X, y) for y in (table, table[["wide", "long"]]))
    assert_array_equal(swapped.predict(X), same.predict(X))
    assert same.score(X, table[["wide", "long"]]) == same.score(X, table) > 0.5
    with pytest.raises(yoin.InputError, match="'tall'"):
        same.partial_fit(X, table.rename(columns={"long": "tall"}))
