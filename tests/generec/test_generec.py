import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from reference import generec as reference
from sklearn.datasets import load_digits, load_iris
from sklearn.exceptions import ConvergenceWarning

import yoin
from yoin import GeneRecClassifier, GeneRecRegressor
from yoin._simd.vectors import padded
from yoin.generec.activations import INHIBITED, SILENT, activate
from yoin.generec.layered.calibration import row_losses
from yoin.generec.layered.contrast import adam
from yoin.generec.layered.inputs import DenseMinibatch
from yoin.generec.layered.inspection import rule_update, true_descent
from yoin.generec.layered.phases import Contraster, Settler
from yoin.generec.layered.rules import RULES, Unit, coefficients

X, Y = load_iris(return_X_y=True)
SOME = slice(None, None, 15)


def barely_trained(kind=GeneRecClassifier, **settings):
    model = kind((5, 4, 5), max_iter=1, **{"top_down": 0.5} | settings).fit(X, Y)
    model.network_.tolerance = 1e-14
    return model, *model._dense_examples(X[SOME], Y[SOME], needs_y=True)


def finite_differences(network, inputs, target):
    def measured(weights, place, step):
        weights[place] += step
        settler = Settler(network, len(inputs))
        settler.minus_phase(DenseMinibatch(inputs), settler.output_net)
        weights[place] -= step
        return row_losses(network.output, settler.output_net[:, : target.shape[1]], target).mean()

    return [
        np.reshape(
            [(measured(w, place, -1e-5) - measured(w, place, 1e-5)) / 2e-5 for place in np.ndindex(w.shape)], w.shape
        )
        for w in network.weights
    ]


@given(
    hidden=st.lists(st.integers(1, 40), max_size=3),
    rows=st.integers(1, 60),
    rule=st.sampled_from(list(RULES)),
    clamp=st.sampled_from([0.3, 1.0]),
    settings=st.sampled_from(
        [{}, {"backward": "random"}, {"inhibition": 0.2, "centre": False}, {"output": "logistic", "top_down": 1.0}]
    ),
)
def test_the_phases_and_the_update_match_their_twin(hidden, rows, rule, clamp, settings):
    model = GeneRecClassifier(hidden, max_iter=1, **settings).fit(X, Y)
    network, (inputs, target) = model.network_, model._dense_examples(X[-rows:], Y[-rows:], needs_y=True)
    phases, row_weights = Contraster(network, rows, rule, clamp), np.linspace(0.5, 2, rows)
    phases.contrast(DenseMinibatch(inputs), padded(target), row_weights, np.empty_like(phases.output_net))
    np.testing.assert_allclose(
        phases.update, reference.update(network, rule, clamp, inputs, target, row_weights), atol=1e-7
    )
    np.testing.assert_allclose(model._outputs(X[-rows:]), reference.phase(network, inputs)[-1], atol=1e-10)


def assert_close(found, expected, tolerance):
    for ours, true in zip(found, expected, strict=True):
        assert np.linalg.norm(ours - true) < tolerance * np.linalg.norm(true)


@pytest.mark.parametrize(
    "settings", [{}, {"inhibition": 0.3}, {"output": "logistic", "centre": False}, {"kind": GeneRecRegressor}]
)
def test_a_weak_clamp_gives_the_gradient_in_every_layer(settings):
    model, inputs, target = barely_trained(**settings)
    expected = finite_differences(model.network_, inputs, target)
    for rule, clamp in (("chl", 1e-5), ("symmetric", 1e-5), ("ep_centred", 1e-3)):
        assert_close(rule_update(model.network_, rule, clamp, inputs, target), expected, 1e-3)
    assert_close(true_descent(model.network_, inputs, target), expected, 1e-5)


def test_separate_weights_get_the_forward_gradient_from_generec_only_if_they_are_equal():
    equal, inputs, target = barely_trained(backward="equal")
    expected = finite_differences(equal.network_, inputs, target)
    for rule in ("generec", "midpoint"):
        assert_close(rule_update(equal.network_, rule, 1e-5, inputs, target), expected, 1e-3)
    unequal, _, _ = barely_trained(backward="random")
    assert_close(
        true_descent(unequal.network_, inputs, target), finite_differences(unequal.network_, inputs, target), 1e-5
    )
    assert unequal.weight_angles().min() > 45 > equal.weight_angles().max()


@given(st.lists(st.floats(-1, 1), min_size=4, max_size=4))
def test_each_rule_is_its_coefficients_and_midpoint_in_both_directions_is_chl(values):
    x, y = Unit(*values[:2]), Unit(*values[2:])
    for rule in RULES.values():
        form = np.array([x.minus, x.plus - x.minus]) @ coefficients(rule) @ [y.minus, y.plus - y.minus]
        assert form == pytest.approx(rule(x, y), abs=1e-12)
    assert RULES["midpoint"](x, y) + RULES["midpoint"](y, x) == pytest.approx(RULES["chl"](x, y), abs=1e-12)


@given(seed=st.integers(0, 99), top_down=st.floats(0.1, 1), inhibition=st.sampled_from([None, 0.2]))
def test_settling_never_raises_the_energy(seed, top_down, inhibition):
    model = GeneRecClassifier(
        (6, 6), max_iter=1, init_scale=6, top_down=top_down, inhibition=inhibition, random_state=seed
    )
    settling = model.fit(X[SOME], Y[SOME]).settle(X[SOME], Y[SOME])
    assert all((np.diff(phase.energy, axis=0) < 1e-8).all() for phase in (settling.minus, settling.plus))
    np.testing.assert_allclose(settling.plus.activity[-1][-1], np.eye(3)[Y[SOME]], atol=1e-15)


@given(st.floats(0.02, 0.9), st.floats(0.01, 100))
def test_pooled_inhibition_holds_its_mean(mean, drive):
    net = np.full((9, 32), SILENT)
    net[:, :30] = drive * np.random.default_rng(0).normal(1, 1, (9, 30))
    activate(INHIBITED, mean, 30, 32, net.reshape(-1))
    np.testing.assert_allclose(net[:, :30].mean(axis=1), mean)


def test_each_hidden_layer_holds_its_mean_over_a_tenfold_drive():
    model = GeneRecClassifier((20, 20, 20), inhibition=0.2, max_iter=3, scale=False).fit(X, Y)
    for drive in (0.3, 1, 3):
        for layer in model.settle(drive * X).minus.activity[:-1]:
            np.testing.assert_allclose(layer.mean(axis=2), 0.2)


def test_adam_matches_its_twin():
    values, expected, mean, square = np.ones(7), np.ones(7), 0, 0
    moments, decay = np.zeros((2, 7)), 0.1 * (np.arange(7) < 5)
    for step, update in enumerate(np.random.default_rng(0).standard_normal((20, 7)), start=1):
        adam(values, update, moments, step, 0.01, 0.1, 5)
        descent = update - decay * expected
        mean, square = 0.9 * mean + 0.1 * descent, 0.999 * square + 0.001 * descent**2
        expected += 0.01 * mean / (1 - 0.9**step) / np.sqrt(square / (1 - 0.999**step))
    np.testing.assert_allclose(values, expected, atol=1e-6)


def test_raw_digits_with_three_hidden_layers():
    images, labels = load_digits(return_X_y=True)
    model = GeneRecClassifier((64, 64, 64), max_iter=20).fit(np.float32(images[::2]), labels[::2].astype(str))
    assert model.score(images[1::2], labels[1::2].astype(str)) > 0.94
    assert model.coefs_[0].dtype == np.float32


@pytest.mark.parametrize("rule", RULES)
def test_every_rule_learns(rule):
    assert GeneRecClassifier((10,), rule=rule, max_iter=100).fit(X, Y).score(X, Y) > 0.9


def test_the_regressor_takes_raw_targets_and_several_outputs():
    targets = np.column_stack([1e6 * X[:, 0] * X[:, 1], 1e-6 * X[:, 2] - 5])
    assert GeneRecRegressor(max_iter=60).fit(1e3 * X, targets).score(1e3 * X, targets) > 0.95


def test_the_automatic_penalty_suits_few_clean_rows_and_many_noisy_ones():
    line = np.linspace(-1, 1, 50)[:, None]
    assert GeneRecRegressor().fit(line, line[:, 0] ** 2).score(line, line[:, 0] ** 2) > 0.95
    assert GeneRecClassifier().fit(line, line[:, 0] > 0).predict_proba([[0.8]])[0, 1] > 0.9
    rng = np.random.default_rng(0)
    assert (
        GeneRecRegressor().fit(rng.random((300, 8)), rng.standard_normal(300)).predict(rng.random((99, 8))).std() < 0.3
    )


def test_early_stopping_keeps_the_best_epoch():
    model = GeneRecClassifier(early_stopping=True, validation_fraction=0.3, n_iter_no_change=3).fit(X, Y)
    assert model.n_iter_ == len(model.loss_curve_) == np.argmax(model.validation_scores_) + 5


def test_a_saved_model_goes_on_learning_alike(tmp_path):
    model = GeneRecClassifier((8, 8), backward="equal", backward_density=0.5).partial_fit(
        X[:60], Y[:60], classes=[0, 1, 2]
    )
    yoin.save(model, tmp_path / "m")
    copy = yoin.load(tmp_path / "m").partial_fit(X, Y)
    np.testing.assert_array_equal(copy.predict_proba(X), model.partial_fit(X, Y).predict_proba(X))
    assert not np.concatenate(copy.network_.backward, axis=None)[~copy.network_.present].any()


def test_trouble_is_reported():
    with pytest.warns(ConvergenceWarning, match="max_sweeps=2"):
        GeneRecClassifier(max_iter=1, settle_tol=1e-9, max_sweeps=2).fit(X, Y)
    with pytest.raises(RuntimeError, match="learning_rate_init"):
        GeneRecRegressor(solver="sgd", learning_rate_init=1e3).fit(X, Y)
    with pytest.raises(ValueError, match="rule='hebb'"):
        GeneRecClassifier(rule="hebb").fit(X, Y)
