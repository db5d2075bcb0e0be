import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from reference import reservoir as reference
from scipy.special import expit

from yoin import NVAR, ESNClassifier, Reservoir, load, save
from yoin.reservoir import classifier
from yoin.reservoir.classification import pooling
from yoin.reservoir.layers.stacking import stack_of

RATES = {"slow": 0.2, "middle": 0.5, "fast": 1.2}


def tones(count, seed):
    rng = np.random.default_rng(seed)
    labels = rng.choice(list(RATES), count)
    times = [np.arange(rng.integers(20, 60)) for _ in labels]
    waves = [np.sin(RATES[label] * t + rng.uniform(0, 7)) for label, t in zip(labels, times, strict=True)]
    return [500 + 40 * wave + rng.normal(0, 4, len(wave)) for wave in waves], labels


def small(**settings):
    return ESNClassifier(Reservoir(units=40), **{"pooling": "mean_last"} | settings)


def test_raw_sequences_of_unequal_length_are_labelled():
    model = ESNClassifier().fit(*tones(200, 0))
    sequences, labels = tones(100, 1)
    assert model.score(sequences, labels) > 0.95
    np.testing.assert_allclose(model.predict_proba(sequences).sum(axis=1), 1)
    np.testing.assert_allclose(model.predict_proba(sequences[:1]), model.predict_proba(sequences)[:1], atol=1e-9)


@pytest.mark.parametrize("pooling", ["ppv", "mean_last"])
def test_probabilities_fall_back_to_the_class_shares_when_there_is_no_signal(pooling):
    rng = np.random.default_rng(0)
    model = small(pooling=pooling).fit(rng.standard_normal((600, 10, 2)), np.arange(600) % 10 == 0)
    assert np.abs(model.predict_proba(rng.standard_normal((50, 10, 2)))[:, 1] - 0.1).mean() < 0.03


def test_pieces_predict_as_one_fit():
    sequences, labels = tones(150, 0)
    sequences = [(sequence - 500) / 40 for sequence in sequences]
    pieces = small(scale=False).partial_fit(sequences[:1], labels[:1], classes=list(RATES))
    pieces.partial_fit(sequences[1:], labels[1:])
    whole = small(scale=False).fit(sequences, labels)
    np.testing.assert_allclose(pieces.predict_proba(sequences), whole.predict_proba(sequences), atol=1e-8)
    with pytest.raises(ValueError, match="other is not among the classes"):
        pieces.partial_fit(sequences[:1], ["other"])


def test_other_channels_are_refused():
    tables = [pd.DataFrame(rows, columns=["a", "b"]) for rows in np.random.default_rng(0).random((6, 5, 2))]
    model = small().fit(tables, [0, 1] * 3)
    with pytest.raises(ValueError, match="in that order"):
        model.predict([tables[0][["b", "a"]]])
    with pytest.raises(ValueError, match="1 channels, but the model has 2"):
        model.predict([np.zeros(5)])


@given(st.lists(st.integers(1, 40), min_size=1, max_size=20), st.booleans())
def test_pooling_matches_its_twin(lengths, is_nvar):
    rng, stops = np.random.default_rng(0), np.cumsum(lengths)
    rows = rng.standard_normal((stops[-1], 2))
    layer = (NVAR() if is_nvar else Reservoir(units=19, leak=0.6)).fit(rows)
    stack = stack_of(layer)
    thresholds = rng.uniform(-0.5, 0.5, (stack.size, 3))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(pooling, "_CHUNK_PRODUCTS", 10_000)
        found = pooling.statistics(stack, rows, stops - lengths, stops, thresholds)
    twin = reference.monomials if is_nvar else reference.states
    expected = [reference.statistics(twin(layer, part), thresholds) for part in np.split(rows, stops[:-1])]
    np.testing.assert_allclose(found, expected, atol=1e-5)


def test_probabilities_are_calibrated_on_a_hard_task():
    rng = np.random.default_rng(0)
    labels = rng.integers(3, size=1000)
    sequences = np.sin(np.outer(0.3 + 0.1 * labels, np.arange(30))) + 1.5 * rng.standard_normal((1000, 30))
    chances = ESNClassifier().fit(sequences[:200], labels[:200]).predict_proba(sequences[200:])
    accuracy = np.mean(chances.argmax(axis=1) == labels[200:])
    assert 0.6 < accuracy < 0.95
    assert chances.max(axis=1).mean() == pytest.approx(accuracy, abs=0.06)


def bursts(count, seed):
    rng = np.random.default_rng(seed)
    has_burst, sequences = rng.random(count) < 0.04, rng.standard_normal((count, 60))
    sequences[has_burst, 20:40] += 1.1 * np.sin(1.2 * np.arange(20))
    return sequences, has_burst


@pytest.mark.parametrize("most_held", [2500, 100])
def test_a_rare_class_is_calibrated(most_held, monkeypatch):
    monkeypatch.setattr(classifier, "_MAX_HELD", most_held)
    sequences, has_burst = bursts(2000, 9)
    models = [ESNClassifier(Reservoir(units=100)).fit(*bursts(600, seed)) for seed in range(4)]
    chances = np.concatenate([model.predict_proba(sequences)[:, 1] for model in models])
    has_burst = np.tile(has_burst, len(models))
    for low, high in ((0, 0.05), (0.05, 0.25), (0.25, 1)):
        rows = (low < chances) & (chances <= high)
        assert has_burst[rows].mean() == pytest.approx(chances[rows].mean(), rel=0.3)


def test_class_weights_move_the_odds_and_find_the_rare_class():
    sequences, has_burst = bursts(2000, 1)
    plain, weighted, balanced = (
        small(pooling="ppv", class_weight=weight).fit(*bursts(600, 0)) for weight in (None, {True: 5}, "balanced")
    )
    odds = plain.decision_function(sequences)
    np.testing.assert_allclose(expit(odds), plain.predict_proba(sequences)[:, 1])
    np.testing.assert_allclose(weighted.decision_function(sequences), odds + np.log(5))
    assert balanced.predict(sequences)[has_burst].mean() > 0.6 > plain.predict(sequences)[has_burst].mean()
    with pytest.raises(ValueError, match="names 'burst', which is not a class"):
        small(class_weight={"burst": 2}).fit(sequences, has_burst)


@pytest.mark.parametrize("pooling", ["ppv", "mean_last"])
def test_sequences_of_little_or_no_weight_do_not_mislead(pooling):
    (sequences, labels), unseen = tones(240, 0), tones(100, 1)
    is_wrong = np.arange(240) >= 80
    labels = np.where(is_wrong, "slow", labels)
    assert small(pooling=pooling).fit(sequences, labels).score(*unseen) < 0.7
    assert small(pooling=pooling).fit(sequences, labels, np.where(is_wrong, 1e-3, 1)).score(*unseen) > 0.9
    without, alone = small(pooling=pooling).fit(sequences, labels, ~is_wrong), small(pooling=pooling)
    np.testing.assert_array_equal(without.coef_, alone.fit(sequences[:80], labels[:80]).coef_)
    with pytest.raises(ValueError, match="negative weight"):
        alone.fit(sequences, labels, np.where(is_wrong, -1, 1))


def test_the_pooling_suits_what_the_label_depends_on():
    rng = np.random.default_rng(0)
    noise = rng.random((400, 60))
    model = ESNClassifier().fit(noise[:300], noise[:300, -1] > 0.5)
    assert (model.pooling_, model.score(noise[300:], noise[300:, -1] > 0.5) > 0.9) == ("last", True)
    lengths = rng.integers(30, 60, 400)
    sequences = [row[:length] for row, length in zip(noise, lengths, strict=True)]
    assert ESNClassifier().fit(sequences[:300], lengths[:300] > 45).pooling_ == "counts"


def test_many_sequences_move_from_held_rows_to_running_sums(monkeypatch, tmp_path):
    monkeypatch.setattr(classifier, "_MAX_HELD", 100)
    sequences, labels = tones(400, 0)
    model = small(pooling="ppv").partial_fit(sequences[:80], labels[:80])
    for first in (80, 190):
        save(model, tmp_path / "model")
        model = load(tmp_path / "model").partial_fit(sequences[first : first + 110], labels[first : first + 110])
        assert model.sums_.rows == first + 110
    assert model.score(sequences[300:], labels[300:]) > 0.95


def test_each_step_can_have_a_label():
    rng = np.random.default_rng(0)
    sequences = [rng.standard_normal(length) for length in rng.integers(30, 60, 40)]
    labels = [np.where(rows > np.append(0, rows[:-1]), "up", "down") for rows in sequences]
    model = ESNClassifier().fit(sequences[:30], labels[:30])
    assert [len(found) for found in model.predict(sequences[30:])] == [len(rows) for rows in sequences[30:]]
    assert model.score(sequences[30:], labels[30:]) > 0.95
    np.testing.assert_allclose(model.predict_proba(sequences[:1])[0].sum(axis=1), 1)
    with pytest.raises(ValueError, match="lengths differ"):
        model.fit(sequences[:30], labels[1:31])
