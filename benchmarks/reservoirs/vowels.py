"""Japanese Vowels, with a label for each utterance and for each of its steps."""

import numpy as np
from reservoirpy.nodes import Reservoir, Ridge
from sklearn.metrics import log_loss

import yoin


def read(path):
    lines = [line.split(":") for line in path.read_text().splitlines() if line and line[0] not in "#@"]
    sequences = [np.array([channel.split(",") for channel in line[:-1]], dtype=float).T for line in lines]
    return sequences, np.array([line[-1] for line in lines])


def peer_accuracy(train, test, seed):
    """ReservoirPy with a plain model's weights and scaling, and a readout of the last state."""
    model = yoin.ESNClassifier(pooling="mean_last", random_state=seed).fit(*train)
    drawn = model.reservoir_

    def last_states(sequences):
        weights = {"W": drawn.weights_, "Win": drawn.input_weights_, "bias": drawn.bias_}
        return np.array([Reservoir(**weights).run((rows - model.centre_) / model.scale_)[-1] for rows in sequences])

    seen, unseen, members = last_states(train[0]), last_states(test[0]), 1.0 * (train[1][:, None] == model.classes_)
    scores = (Ridge(ridge).fit(seen, members).run(unseen) for ridge in np.logspace(-6, 2, 9))
    return max(np.mean(model.classes_[score.argmax(axis=1)] == test[1]) for score in scores)


def with_step_labels(sequences, labels):
    return sequences, [np.full(len(rows), label) for rows, label in zip(sequences, labels, strict=True)]


def row(name, train, test, **settings):
    models = [yoin.ESNClassifier(random_state=seed, **settings).fit(*train) for seed in range(5)]
    scores = [model.score(*test) for model in models]
    loss = np.mean([log_loss(np.hstack(test[1]), np.vstack(model.predict_proba(test[0]))) for model in models])
    print(f"| {name} | {np.mean(scores):.1%} | {min(scores):.1%} | {loss:.3f} |")


def main(data):
    train, test = (read(data / "vowels" / f"JapaneseVowels_{part}.ts") for part in ("TRAIN", "TEST"))
    print("| model | test accuracy, mean of 5 seeds | lowest | log loss |\n|---|---|---|---|")
    row("defaults", train, test)
    row('`pooling="mean_last"`', train, test, pooling="mean_last")
    row("defaults, with a label for each step", with_step_labels(*train), with_step_labels(*test))
    scores = [peer_accuracy(train, test, seed) for seed in range(5)]
    print(f"| ReservoirPy on the last state, at its best ridge | {np.mean(scores):.1%} | {min(scores):.1%} | |")
