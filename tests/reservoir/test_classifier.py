import numpy as np
import pandas as pd
import pytest

from yoin import ESNClassifier, Reservoir

RATES = {"slow": 0.2, "middle": 0.5, "fast": 1.2}


def tones(count, seed):
    rng = np.random.default_rng(seed)
    labels = rng.choice(list(RATES), count)
    times = [np.arange(rng.integers(20, 60)) for _ in labels]
    waves = [np.sin(RATES[label] * t + rng.uniform(0, 7)) for label, t in zip(labels, times, strict=True)]
    return [500 + 40 * wave + rng.normal(0, 4, len(wave)) for wave in waves], labels


def small(**settings):
    return ESNClassifier(Reservoir(units=40), **settings)


def test_raw_sequences_of_unequal_length_are_labelled():
    model = ESNClassifier().fit(*tones(200, 0))
    sequences, labels = tones(100, 1)
    assert model.score(sequences, labels) > 0.95
    np.testing.assert_allclose(model.predict_proba(sequences).sum(axis=1), 1)
    np.testing.assert_allclose(model.predict_proba(sequences[:1]), model.predict_proba(sequences)[:1], atol=1e-9)


def test_probabilities_fall_back_to_the_class_shares_when_there_is_no_signal():
    rng = np.random.default_rng(0)
    model = small().fit(rng.standard_normal((600, 10, 2)), np.arange(600) % 10 == 0)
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
