"""Catastrophic interference: Leabra learns the list A-B, then A-C, and forgets A-B. It is drawn to ab_ac.png."""

import numpy as np
from matplotlib.figure import Figure

import yoin
from yoin.generec.tasks import ab_ac

NETWORKS = {
    "49 hidden units": {"hidden_layer_sizes": 49},
    "150 sparser hidden units": {"hidden_layer_sizes": 150, "inhibition": 2.4},
}
EPOCHS, SEEDS = 30, 8


def recall_while_learning_the_second_list(settings, seed):
    """The share of each list that is right, before each epoch on A-C."""
    X_ab, B, X_ac, C = ab_ac(random_state=seed)
    model, scores = yoin.LeabraNetwork(**settings, random_state=seed).fit(X_ab, B), []
    for _ in range(EPOCHS):
        scores.append((model.score(X_ab, B), model.score(X_ac, C)))
        model.partial_fit(X_ac, C)
    return scores


figure = Figure(figsize=(8, 3), layout="constrained")
for axes, (name, settings) in zip(figure.subplots(1, 2, sharey=True), NETWORKS.items(), strict=True):
    scores = np.mean([recall_while_learning_the_second_list(settings, seed) for seed in range(SEEDS)], axis=0)
    print(f"With {name}: {scores[-1, 1]:.1%} of A-C is learned, and {scores[-1, 0]:.1%} of A-B is left.")
    axes.plot(scores, label=["A-B", "A-C"])
    axes.set(title=name, xlabel="epochs on A-C", ylabel="share right")
    axes.legend()
figure.savefig("ab_ac.png", dpi=80)
