"""The encoders of 1985, and the likelihood of binarised digits beside scikit-learn's BernoulliRBM."""

from itertools import product

import numpy as np
from generec.pairs import solved
from sklearn.datasets import load_digits
from sklearn.neural_network import BernoulliRBM
from timing import best_times

import yoin
from yoin.generec.tasks import encoder

DIGITS = 1.0 * np.random.default_rng(0).permutation(load_digits().data > 7)
SEEN, UNSEEN = DIGITS[:1400], DIGITS[1400:]
PEER_GRID = [
    {"learning_rate": rate, "batch_size": size, "n_iter": epochs}
    for rate, size, epochs in product((0.01, 0.03, 0.1), (10, 50), (10, 30, 100))
]


def cycles_to_solve(size, hidden, added, cap, seed):
    """Until every pattern has had a hidden code of its own for ten learning cycles running."""
    (patterns, connections), streak = encoder(size, hidden), 0

    def is_solved(machine):
        nonlocal streak
        codes = patterns @ machine.components_.T + machine.intercept_hidden_ > 0
        streak = streak + 1 if len(np.unique(codes, axis=0)) == size else 0
        return streak == 10

    settings = {"procedure": "1985", "noise": (0.15, added), "batch_size": 2 * size, "max_iter": cap}
    machine = yoin.BoltzmannMachine(hidden, connections=connections, random_state=seed, **settings)
    machine.fit(patterns, monitor=is_solved)
    return machine.n_iter_ if streak == 10 else np.inf


def likelihood(machine):
    """A peer's weights are scored in one of yoin's machines, since its own score is a pseudo-likelihood."""
    if isinstance(machine, BernoulliRBM):
        peer, machine = machine, yoin.RestrictedBoltzmannMachine(machine.n_components, max_iter=1).fit(SEEN)
        for name in ("components_", "intercept_visible_", "intercept_hidden_"):
            setattr(machine, name, getattr(peer, name))
    return machine.score(UNSEEN)


def restricted_machines(hidden):
    peers = [BernoulliRBM(hidden, random_state=0, **settings).fit(SEEN) for settings in PEER_GRID]
    scores = [likelihood(peer) for peer in peers]
    for epochs in (2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64, 96, 128, 192, 256):
        level = yoin.RestrictedBoltzmannMachine(hidden, max_iter=epochs).fit(SEEN)
        if likelihood(level) >= max(scores):
            break
    return {
        "BernoulliRBM, defaults": BernoulliRBM(hidden, random_state=0),
        f"BernoulliRBM, the best of {len(peers)} settings": peers[np.argmax(scores)],
        f"RestrictedBoltzmannMachine, {epochs} epochs": level,
        "RestrictedBoltzmannMachine, defaults": yoin.RestrictedBoltzmannMachine(hidden),
    }


def main():
    print("| encoder | runs solved, median cycles | in the paper |\n|---|---|---|")
    print(f"| 4-2-4 | {solved([cycles_to_solve(4, 2, 0.05, 2000, seed) for seed in range(250)])} | 250 of 250, 110 |")
    print(f"| 8-3-8 | {solved([cycles_to_solve(8, 3, 0.02, 4000, seed) for seed in range(20)])} | 16 of 20, 1570 |")

    print("\n| hidden units | model | nats a new digit | seconds | of the best peer's time |\n|---|---|---|---|---|")
    means = SEEN.mean(axis=0).clip(0.001, 0.999)
    print(f"| 0 | independent pixels | {np.log(np.where(UNSEEN, means, 1 - means)).sum(axis=1).mean():.2f} | | |")
    for hidden in (16, 256):
        models = restricted_machines(hidden)
        models |= {"BoltzmannMachine, all pairs connected": yoin.BoltzmannMachine(16)} if hidden == 16 else {}
        took = best_times({name: lambda model=model: model.fit(SEEN) for name, model in models.items()}, repeats=3)
        for name, model in models.items():
            share = took[name] / list(took.values())[1]
            print(f"| {hidden} | {name} | {likelihood(model):.2f} | {took[name]:.3f} | {share:.2f} |", flush=True)

    print("\n| hidden units | log Z, exact | by annealed importance sampling |\n|---|---|---|")
    for hidden in (8, 16, 22):
        machine = yoin.RestrictedBoltzmannMachine(hidden).fit(SEEN)
        print(f"| {hidden} | {machine.log_partition('exact'):.3f} | {machine.log_partition('ais'):.3f} |")
