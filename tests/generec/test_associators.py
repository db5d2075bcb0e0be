"""Leabra and the kinase network."""

from copy import deepcopy
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from reference import generec as reference

import yoin
from yoin import KinaseNetwork, LeabraNetwork
from yoin.generec.tasks import RELATIONS, ab_ac, family_trees, lines, random_pairs

X, Y = random_pairs()
IMPOSSIBLE = np.array([[1, 0, 1, 0], [0, 1, 0, 1], [1, 1, 0, 0], [0, 0, 1, 1]]), np.eye(2)[[0, 0, 1, 1]]
each_kind = pytest.mark.parametrize("kind", [LeabraNetwork, KinaseNetwork])


def epochs_to_learn(kind, seeds, **settings):
    curves = (kind(random_state=s, **settings).fit(*random_pairs(random_state=s)).error_curve_ for s in range(seeds))
    return np.array([curve.index(0) + 1 if 0 in curve else np.inf for curve in curves])


@pytest.mark.parametrize(("hidden", "momentum"), [((20,), False), ((33, 16), True)])
def test_a_leabra_trial_and_its_learning_match_their_twin(hidden, momentum):
    model = LeabraNetwork(hidden, momentum=momentum, max_iter=3).fit(X, Y)
    before, record = deepcopy(model.wiring_), model.settle(X[:1], Y[:1])
    course = reference.leabra_trial(before, X[0], Y[0])
    for name, minus, plus in zip(record.layers, record.minus.activity, record.plus.activity, strict=True):
        assert_allclose(np.concatenate([minus, plus])[:, 0], course[name], atol=2e-3)
    model._trials().learn(X[:1], Y[:1], np.zeros(1))
    expected = reference.leabra_weights(before, course, 0.04, 2.5, momentum)
    for old, new, wanted in zip(before.weights, model.wiring_.weights, expected, strict=True):
        assert np.linalg.norm(new - wanted) < 0.02 * np.linalg.norm(wanted - old)


@given(st.integers(0, 24), st.integers(5, 49))
def test_a_kinase_trial_and_its_learning_match_their_twin(row, hidden):
    model = KinaseNetwork((hidden,), max_iter=1).fit(X, Y)
    before, x, y = deepcopy(model.coefs_), X[[row]], Y[[row]]
    spikes, changes = reference.kinase_trial(before, 0.3, x[0], y[0])
    for found, wanted in zip(model.settle(x, y).spiking.spikes, spikes[1:], strict=True):
        assert_array_equal(found[:, 0], wanted)
    assert_allclose(model.predict(x)[0], np.minimum(spikes[2][50:150].sum(axis=0) / 10, 1))
    model._trials().learn(x, y, np.zeros(1))
    for old, new, change in zip(before, model.coefs_, changes, strict=True):
        assert_allclose(new - old, 0.1 * change, atol=1e-9)


def test_the_fast_trace_less_the_slow_one_has_the_sign_of_the_error():
    model = KinaseNetwork(max_iter=5).fit(X, Y)
    spiking, errors = model.settle(X, Y).spiking, Y - model.predict(X)
    assert np.corrcoef((spiking.fast[-1][-1] - spiking.slow[-1][-1]).ravel(), errors.ravel())[0, 1] > 0.9


def test_leabra_learns_random_pairs_and_needs_weak_top_down_input_and_inhibition():
    epochs = epochs_to_learn(LeabraNetwork, 20)
    assert np.isfinite(epochs).sum() >= 19
    assert np.median(epochs) <= 40
    for change in ({"top_down": 1.0, "reset": False}, {"inhibition": 0.5}):
        assert np.isinf(epochs_to_learn(LeabraNetwork, 1, **change)).all()


def test_the_kinase_network_learns_random_pairs_sooner_with_top_down_input():
    epochs = epochs_to_learn(KinaseNetwork, 20)
    assert np.isfinite(epochs).sum() >= 18
    assert np.median(epochs) < 0.7 * np.median(epochs_to_learn(KinaseNetwork, 5, top_down=0))


def test_leabra_learns_the_family_trees_on_a_graph_that_can_be_saved(tmp_path):
    questions, answers = family_trees()
    paths = [("person", "who"), ("relation", "how"), ("who", "both"), ("how", "both"), ("both", "code")]
    model = LeabraNetwork(
        dict.fromkeys(["who", "how", "both", "code"], 49),
        input_layer_sizes={"person": 24, "relation": 12},
        paths=[*paths, ("code", "output")],
        inhibition={"who": 2.0, "how": 2.0, "both": 1.6, "code": 2.0, "output": 2.8},
        top_down=0.3,
        hebbian=1.5,
        momentum=False,
    ).fit(questions, answers)
    assert model.error_curve_.index(0) < 50
    yoin.save(model, tmp_path / "m")
    assert yoin.load(tmp_path / "m").score(questions, answers) == 1
    assert len(model.weights_) == 10


def test_the_family_trees_are_hintons():
    questions, answers = family_trees()
    asked = dict(zip(RELATIONS, questions[:, 24:].sum(axis=0), strict=True))
    assert asked == dict(zip(RELATIONS, [12, 12, 10, 10, 12, 12, 6, 6, 4, 4, 8, 8], strict=True))
    assert np.bincount(answers.sum(axis=1).astype(int)).tolist() == [0, 96, 8]


@each_kind
def test_a_hidden_layer_solves_what_is_impossible_without(kind):
    assert kind().fit(*IMPOSSIBLE).score(*IMPOSSIBLE) == 1
    assert kind(()).fit(*IMPOSSIBLE).score(*IMPOSSIBLE) < 1


@pytest.mark.parametrize("active", [1, 3, 12, 18])
def test_leabras_output_inhibition_suits_the_targets(active):
    targets = random_pairs(10, active=active, random_state=1)[1]
    assert LeabraNetwork().fit(X[:10], targets).score(X[:10], targets) == 1


def test_leabra_learns_large_patterns_with_its_defaults():
    patterns = random_pairs(100, units=250, active=25)
    assert LeabraNetwork((300,)).fit(*patterns).n_iter_ < 40


def test_several_output_layers_and_a_path_within_a_layer():
    paths = [("input", "hidden 1"), ("hidden 1", "hidden 1", 0.1), ("hidden 1", "left"), ("hidden 1", "right")]
    targets = np.hstack([np.eye(8), np.eye(4)[np.arange(8) % 4]])
    model = LeabraNetwork((49,), output_layer_sizes={"left": 8, "right": 4}, paths=paths).fit(X[:8], targets)
    assert model.score(X[:8], targets) == 1
    assert model.settle(X[:2]).layers == ["hidden 1", "left", "right"]


@each_kind
def test_each_row_is_answered_alone_and_named_targets_are_matched(kind):
    table = pd.DataFrame(Y, columns=[f"unit {number}" for number in range(25)])
    model = kind().fit(X, table)
    assert_array_equal(model.predict(np.tile(X[::-1], (3, 1))), np.tile(model.predict(X)[::-1], (3, 1)))
    assert model.score(X, table.iloc[:, ::-1]) == 1
    assert model.settle(X).plus is None


@each_kind
def test_graded_targets_are_not_taken_as_learned_at_once(kind):
    assert kind(max_iter=5).fit(X, 0.2 + 0.2 * Y).n_iter_ == 5


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"paths": [("input", "hiden")]}, "'hiden': choose from 'input', 'hidden 1'"),
        ({"paths": [("input", "hidden 1"), ("hidden 1", "output")]}, "from an input to 'hidden 2'"),
        ({"paths": [("output", "input")]}, "always clamped"),
        ({"hidden_layer_sizes": (), "paths": [("input", "output")] * 2}, "twice"),
        ({"hidden_layer_sizes": {"output": 3}}, "same name"),
        ({"input_layer_sizes": (5, 5)}, "sum to 25"),
        ({"inhibition": {"input": 2}}, "inhibition names 'input'"),
        ({"hidden_layer_sizes": (10**5, 10**5)}, "200,000,000 weights"),
    ],
)
def test_a_faulty_graph_is_named(settings, message):
    with pytest.raises(yoin.InputError, match=message):
        LeabraNetwork(**settings).fit(X, Y)


@each_kind
def test_data_that_are_no_activities_are_refused(kind):
    with pytest.raises(yoin.InputError, match=r"X has 255 at row 0.*from 0 to 1"):
        kind().fit(255 * X, Y)
    with pytest.raises(yoin.InputError, match="Y has 24 rows"):
        kind().fit(X, Y[1:])


def test_the_kinase_network_refuses_a_second_hidden_layer_and_missing_targets():
    with pytest.raises(yoin.InputError, match=r"several layers.*LeabraNetwork"):
        KinaseNetwork((49, 49)).fit(X, Y)
    with pytest.raises(yoin.InputError, match="Y is None"):
        KinaseNetwork().fit(X, None)


def assert_same_weights(first, second):
    for path, weights in first.weights_.items():
        assert_array_equal(weights, second.weights_[path])


@pytest.mark.parametrize("targets", [Y, None])
@pytest.mark.parametrize("reset", [True, False])
def test_leabras_epochs_one_by_one_equal_a_fit_even_through_a_file(targets, reset, tmp_path):
    model = LeabraNetwork(reset=reset)
    for _ in range(4):
        yoin.save(model.partial_fit(X, targets), tmp_path / "m")
        model = yoin.load(tmp_path / "m")
    whole = LeabraNetwork(reset=reset, max_iter=4).fit(X, targets)
    assert_same_weights(model, whole)
    assert (model.n_iter_, model.error_curve_) == (4, whole.error_curve_)


def test_leabra_learns_row_by_row_as_in_one_epoch_in_order():
    model = LeabraNetwork()
    for row in range(len(X)):
        model.partial_fit(X[[row]], Y[[row]])
    assert_same_weights(model, LeabraNetwork(max_iter=1, shuffle=False).fit(X, Y))


def test_a_network_saved_without_its_running_averages_goes_on_learning():
    model = yoin.load(Path(__file__).parents[1] / "persistence" / "format_2" / "LeabraNetwork.yoin")
    inputs, targets = np.eye(model.n_features_in_)[:3], np.eye(model.n_outputs_)[:3]
    for _ in range(60):
        model.partial_fit(inputs, targets)
    assert model.score(inputs, targets) == 1


def test_a_weight_that_was_edited_is_where_learning_goes_on_from():
    model = LeabraNetwork(20, max_iter=2).fit(X, Y)
    model.weights_["input", "hidden 1"][:, :5] = 0
    assert model.partial_fit(X, Y).weights_["input", "hidden 1"][:, :5].max() < 0.01


def test_a_second_list_is_learned_at_the_cost_of_the_first():
    X_ab, B, X_ac, C = ab_ac()
    model = LeabraNetwork(49).fit(X_ab, B)
    assert model.score(X_ab, B) == 1
    for _ in range(40):
        model.partial_fit(X_ac, C)
    assert model.score(X_ac, C) == 1
    assert model.score(X_ab, B) < 0.4


@pytest.mark.parametrize("hidden", [20, (49, 49)])
def test_with_no_targets_leabra_finds_the_lines_that_pairs_are_made_of(hidden):
    def lines_found(**settings):
        model = LeabraNetwork(hidden, **settings).fit(lines(2))
        assert len(np.unique(model.transform(lines(1)) > 0.5, axis=0)) == 10
        likeness = np.corrcoef(lines(1), model.weights_["input", "hidden 1"].T)[:10, 10:]
        return (likeness.max(axis=1) > 0.8).sum()

    assert lines_found(learning_rate=1e-9, max_iter=1) == 0
    assert np.mean([lines_found(random_state=seed) for seed in range(3)]) >= 8


def test_a_trial_with_no_target_changes_only_the_weights_into_hidden_layers():
    model = LeabraNetwork(20, max_iter=3).fit(X, Y)
    before = deepcopy(model.weights_)
    after = model.partial_fit(X).weights_
    assert_allclose(after["hidden 1", "output"], before["hidden 1", "output"], atol=1e-6)
    assert np.abs(after["input", "hidden 1"] - before["input", "hidden 1"]).max() > 0.01
    assert (model.n_iter_, len(model.error_curve_)) == (4, 3)


def test_a_network_with_no_outputs_answers_with_its_last_layer_and_takes_no_targets():
    model = LeabraNetwork((30, 12), max_iter=2).fit(X)
    assert_array_equal(model.predict(X), model.transform(X))
    assert_allclose(model.transform(X), model.settle(X).minus.activity[-1][-1])
    assert yoin.plot.network(model).axes
    assert yoin.plot.settling(model.settle(X[:1])).axes
    for call in (model.partial_fit, model.score, model.settle):
        with pytest.raises(yoin.InputError, match="no outputs"):
            call(X, Y)
    for settings in ({"hebbian": 0}, {"hidden_layer_sizes": ()}, {"output_layer_sizes": (5, 20)}):
        with pytest.raises(yoin.InputError, match="Y"):
            LeabraNetwork(**settings).fit(X)
