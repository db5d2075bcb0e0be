"""The predictive network on Reber's grammar, beside a reservoir and a table of counts."""

from collections import defaultdict

import numpy as np
from scipy.special import rel_entr

import yoin
from yoin.generec.tasks import reber_strings

SEEDS, STRINGS, ALPHABET = 10, 2500, np.array(list("BEPSTVX"))


def one_hot(symbols):
    return 1.0 * (np.array(list(symbols))[:, None] == ALPHABET)


def network(**settings):
    return lambda seen, new, seed: yoin.PredictiveNetwork(random_state=seed, **settings).fit(seen).predict_proba(new)


def reservoir(seen, new, seed):
    model = yoin.ESNRegressor(yoin.Reservoir(units=100, random_state=seed))
    return np.maximum(model.fit(one_hot(seen[:-1]), one_hot(seen[1:])).predict(one_hot(new)), 1e-4)


def counted(seen, new, _):
    counts = defaultdict(lambda: np.full(len(ALPHABET), 0.01))
    for place, row in enumerate(one_hot(seen)):
        counts[seen[max(0, place - 2) : place]] += row
    return np.array([counts[new[max(0, place - 1) : place + 1]] for place in range(len(new))])


def main():
    models = {
        "PredictiveNetwork": network(),
        "the same, in one pass": network(max_iter=1),
        "without the context": network(context=False),
        "ESNRegressor, 100 units": reservoir,
        "counts after the last two symbols": counted,
    }
    new, truth = reber_strings(200, random_state=SEEDS)
    print("| model | seeds under 0.05 bits | median bits | worst |\n|---|---|---|---|")
    for name, predicted in models.items():
        odds = [predicted(reber_strings(STRINGS, random_state=seed)[0], new, seed) for seed in range(SEEDS)]
        bits = np.array(
            [rel_entr(truth, each / each.sum(axis=1)[:, None]).sum(axis=1).mean() for each in odds]
        ) / np.log(2)
        print(f"| {name} | {(bits < 0.05).sum()} of {SEEDS} | {np.median(bits):.3f} | {bits.max():.3f} |", flush=True)
