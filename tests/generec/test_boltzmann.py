from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from reference import generec as reference
from scipy import sparse
from scipy.special import logsumexp, softmax
from sklearn.datasets import load_digits

import yoin
from yoin import BoltzmannMachine, RestrictedBoltzmannMachine
from yoin._simd.vectors import padded
from yoin.generec.boltzmann import base
from yoin.generec.boltzmann.contrastive_divergence import learn_batches
from yoin.generec.boltzmann.gibbs import anneal_each, empty_histories
from yoin.generec.boltzmann.partition import Energy, Enumeration
from yoin.generec.boltzmann.restricted import _PersistentDivergence
from yoin.generec.tasks import encoder

DIGITS = 1.0 * np.random.default_rng(0).permutation(load_digits().data > 7)
SEEN, UNSEEN = DIGITS[:1400], DIGITS[1400:]
FEW = DIGITS[:200, 26:32]
each_kind = pytest.mark.parametrize("kind", [BoltzmannMachine, RestrictedBoltzmannMachine])


def all_states(units):
    return np.array(list(product([0.0, 1.0], repeat=units)))


def log_terms(weights, biases):
    states = all_states(len(biases))
    return (states @ weights * states).sum(axis=1) / 2 + states @ biases


def joint(model):
    """The probability of each visible state and each hidden one, by brute force."""
    energy = model._energy()
    return softmax(log_terms(energy.weights.toarray(), energy.biases)).reshape(2**model.n_features_in_, -1)


def random_machine(seed, units, density):
    rng = np.random.default_rng(seed)
    upper = np.triu(rng.standard_normal((units, units)) * (rng.random((units, units)) < density), 1)
    return upper + upper.T, *rng.standard_normal((2, units))


@given(st.integers(0, 999), st.integers(1, 10), st.floats(0, 1))
def test_enumeration_gives_the_sum_over_all_states(seed, units, density):
    weights, *biases = random_machine(seed, units, density)
    expected = [logsumexp(log_terms(weights, each)) for each in biases]
    assert_allclose(Enumeration(sparse.csr_array(weights)).log_sums(np.array(biases)), expected)


@given(st.integers(0, 999), st.integers(1, 12))
def test_annealing_matches_its_twin(seed, units):
    (weights, biases, base), rng = random_machine(seed, units, 0.6), np.random.default_rng(seed)
    is_free, betas, draws = rng.random(units) < 0.7, np.linspace(0, 1, 6), rng.random((5, units, 16), np.float32)
    state, log_weights, history = np.float32(rng.random((units, 16)) < 0.5), np.zeros(16), empty_histories(1, 2, units)
    expected, expected_log_weights = reference.anneal(weights, biases, base, is_free, betas, draws, state)
    machine, probes = Energy(sparse.csr_array(weights), biases, base).compiled(), np.arange(units)[None]
    anneal_each(machine, is_free[None], betas, probes, draws[None], state[None], log_weights[None], history)
    assert_array_equal(history[0, -1], expected)
    assert_allclose(log_weights, expected_log_weights, atol=1e-4)


@given(st.integers(1, 40), st.integers(1, 40), st.integers(2, 9))
def test_contrastive_divergence_matches_its_twin(visible, hidden, rows):
    rng = np.random.default_rng(0)
    data = rng.random((rows, visible))
    learner = _PersistentDivergence(data, data.mean(axis=0), hidden, 9, rng)
    machine, draws = learner.machine, rng.random((1, learner.draws_a_step), np.float32)
    machine.chains[:, :hidden] = rng.random((9, hidden)) < 0.5
    found = machine.weights[:, :visible], machine.visible_bias[:visible], machine.hidden_bias[:hidden]
    visible_draws = draws[0, : machine.last_visible.size].reshape(9, -1)[:, :visible]
    expected = reference.contrastive_divergence(*found, machine.chains[:, :hidden], data, visible_draws, 0.3)
    learn_batches(machine, padded(data, np.float32), 9, np.array([0.3]), draws, *learner.scratch)
    for ours, wanted in zip([*found, machine.transposed[:, :hidden].T], [*expected, expected[0]], strict=True):
        assert_allclose(ours, wanted, atol=2e-5)


@each_kind
@pytest.mark.parametrize("is_large", [False, True])
def test_every_verb_agrees_with_the_true_distribution(kind, is_large, monkeypatch):
    model, states = kind(4, max_iter=200).fit(FEW), all_states(6)
    if is_large:  # take the ways of a machine that is too large for exact sums
        monkeypatch.setattr(base, "_QUICK_WORK", 0)
        monkeypatch.setattr(base, "_QUICK_ROW_WORK", 0)
    both = joint(model)
    chances = both.sum(axis=1)
    assert_allclose(model.score_samples(states), np.log(chances), atol=0.1 if is_large else 1e-9)
    assert_allclose(model.transform(states), both @ all_states(4) / chances[:, None], atol=0.08)
    drawn = np.bincount((model.sample(3000) @ 2 ** np.arange(6)[::-1]).astype(int), minlength=64) / 3000
    assert np.abs(drawn - chances).sum() / 2 < 0.07
    fitting = (states[:, :2] == [1, 0]).all(axis=1)
    found = model.complete_proba([[1, 0, 9, 9, 9, 9]], known=np.arange(6) < 2)[0]
    assert_allclose(found, np.average(states[fitting], axis=0, weights=chances[fitting]), atol=0.08)


@each_kind
def test_learning_matches_the_datas_pairwise_statistics_or_its_few_patterns(kind):
    model = kind(8).fit(FEW)
    chances = joint(model).sum(axis=1)
    assert_allclose(all_states(6).T * chances @ all_states(6), FEW.T @ FEW / len(FEW), atol=0.03)
    patterns = 1.0 * (np.random.default_rng(0).random((8, 16)) < 0.5)
    model = kind().fit(patterns)
    assert model.score(patterns) > -np.log(8) - 1
    assert (model.complete(patterns, known=np.arange(16) < 10) == patterns).mean() > 0.98


def test_the_restricted_machine_on_digits_and_importance_sampling_on_it():
    model = RestrictedBoltzmannMachine(16).fit(SEEN)
    assert model.score(UNSEEN) > -21
    assert model.log_partition("ais") == pytest.approx(model.log_partition("exact"), abs=0.3)
    assert model.components_.shape == (16, 64)
    assert model.get_feature_names_out()[-1] == "restrictedboltzmannmachine15"


def test_the_machine_of_1985_solves_the_encoder_with_its_own_connections_only():
    patterns, connections = encoder()

    def has_four_codes(machine):
        return len(np.unique(machine.transform(patterns) > 0.5, axis=0)) == 4

    for seed in range(10):
        machine = BoltzmannMachine(2, connections=connections, procedure="1985", batch_size=8, random_state=seed)
        assert machine.fit(patterns, monitor=has_four_codes).n_iter_ < 3000
        assert not machine.weights_[~connections].any()
        assert_array_equal(machine.weights_, machine.weights_.T)


@pytest.mark.parametrize("procedure", ["persistent", "1985"])
def test_a_machine_without_hidden_units(procedure):
    machine = BoltzmannMachine(0, procedure=procedure, max_iter=100).fit([[1, 1, 0], [0, 0, 1]])
    assert machine.complete([[1, np.nan, np.nan]]).tolist() == [[1, 1, 0]]
    assert logsumexp(machine.score_samples(all_states(3))) == pytest.approx(0, abs=1e-9)


@each_kind
def test_a_row_is_completed_alike_whatever_is_beside_it(kind):
    model, partial = kind(4, max_iter=20).fit(FEW), np.where(np.eye(6), np.nan, FEW[:6])
    assert_array_equal(model.complete_proba(partial)[4:], model.complete_proba(partial[4:]))


def test_faults_are_named():
    model = RestrictedBoltzmannMachine(40, max_iter=1).fit(SEEN)
    for call, message in [
        (lambda: model.score_samples(UNSEEN / 2), "no likelihood"),
        (lambda: model.log_partition("exact"), r"2\^40 states"),
        (lambda: model.complete(UNSEEN, known=[0, 1, 2]), "known is not a mask"),
        (lambda: model.transform(2 * UNSEEN - 1), "from 0 to 1"),
        (lambda: BoltzmannMachine(0, connections=np.tri(6)).fit(FEW), "not symmetric"),
        (lambda: BoltzmannMachine(10**6).fit(FEW), "over 5,000"),
    ]:
        with pytest.raises(yoin.InputError, match=message):
            call()
