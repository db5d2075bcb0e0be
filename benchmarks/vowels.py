"""Japanese Vowels: settings are chosen on the training part, and the test part is scored once for each seed."""

import numpy as np
from sklearn.metrics import log_loss
from sklearn.model_selection import GridSearchCV, RepeatedStratifiedKFold

import yoin

GRID = {
    "reservoir__leak": [0.1, 0.3, 1.0],
    "reservoir__spectral_radius": [0.3, 0.9],
    "reservoir__input_scale": [0.1, 0.2, 0.4],
}


def read(path):
    lines = [line.split(":") for line in path.read_text().splitlines() if line and line[0] not in "#@"]
    sequences = [np.array([channel.split(",") for channel in line[:-1]], dtype=float).T for line in lines]
    return sequences, np.array([line[-1] for line in lines])


def main(data):
    train, test = (read(data / "vowels" / f"JapaneseVowels_{part}.ts") for part in ("TRAIN", "TEST"))
    folds = RepeatedStratifiedKFold(n_splits=5, n_repeats=2, random_state=0)
    search = GridSearchCV(yoin.ESNClassifier(), GRID, cv=folds, scoring="neg_log_loss").fit(*train)
    print("| settings | test accuracy, mean of 5 seeds | lowest | log loss |\n|---|---|---|---|")
    for name, settings in (("defaults", {}), (search.best_params_, search.best_params_)):
        models = [
            yoin.ESNClassifier().set_params(**settings, reservoir__random_state=seed).fit(*train) for seed in range(5)
        ]
        scores = [model.score(*test) for model in models]
        loss = np.mean([log_loss(test[1], model.predict_proba(test[0])) for model in models])
        print(f"| {name} | {np.mean(scores):.1%} | {min(scores):.1%} | {loss:.3f} |")
