"""GeneRec beside backpropagation: the classic tasks, digits at three depths, and regression."""

import warnings

import numpy as np
from generec.pairs import solved
from scipy.special import expit
from sklearn.compose import TransformedTargetRegressor
from sklearn.datasets import load_diabetes, load_digits, make_friedman1
from sklearn.model_selection import KFold, StratifiedKFold, cross_val_score
from sklearn.neural_network import MLPClassifier, MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import yoin
from yoin._simd.vectors import padded
from yoin.generec.layered.inputs import DenseMinibatch
from yoin.generec.layered.network import LayeredNetwork
from yoin.generec.layered.phases import Contraster
from yoin.generec.layered.rules import RULES

SEEDS, EPOCHS, RATE = 50, 3000, 0.5
TASKS = {
    "XOR 2-2-1": (np.array([[0, 0], [0, 1], [1, 0], [1, 1.0]]), np.array([[0], [1], [1], [0.0]])),
    "4-2-4 encoder": (np.eye(4), np.eye(4)),
}
VARIATIONS = {
    "defaults": {},
    'contrastive Hebbian learning (`rule="chl"`)': {"rule": "chl"},
    "full top-down input (`top_down=1`)": {"top_down": 1.0},
    "pooled inhibition (`inhibition=0.2`)": {"inhibition": 0.2},
    "full top-down input with pooled inhibition": {"top_down": 1.0, "inhibition": 0.2},
    'asymmetric weights (`backward="random"`)': {"backward": "random"},
    "half the backward weights missing": {"backward": "equal", "backward_density": 0.5},
    'centred equilibrium propagation (`rule="ep_centred"`)': {"rule": "ep_centred"},
}


def backpropagation(network, x, target):
    (lower, upper), (hidden_bias, output_bias) = network.weights, network.biases
    hidden = expit(x @ lower + hidden_bias)
    error = target - expit(hidden @ upper + output_bias)
    below = error @ upper.T * hidden * (1 - hidden)
    return np.concatenate([x.T @ below, hidden.T @ error, below, error], axis=None), error


def epochs_to_solve(rule, inputs, targets, seed):
    """By online descent. The estimators have no single logistic output, so this drives their network itself."""
    rng, sizes = np.random.default_rng(seed), [inputs.shape[1], 2, targets.shape[1]]
    lower, upper, biases = (rng.uniform(-0.5, 0.5, count) for count in (2 * sizes[0], 2 * sizes[2], 2 + sizes[2]))
    is_tied = rule not in ("generec", "midpoint")
    parameters = np.concatenate([lower, upper, [] if is_tied else upper, biases])
    present = None if is_tied else np.ones(len(upper), bool)
    network = LayeredNetwork(sizes, parameters, present, [0.0, 0.0], "logistic", 1.0, 3, tolerance=1e-4)
    phases = Contraster(network, 4, rule if rule in RULES else "chl", 1.0)
    wanted, net = padded(targets), padded(targets)

    def step(rows):
        """The update, and the outputs' errors."""
        if rule == "backpropagation":
            return backpropagation(network, inputs[rows], targets[rows])
        phases.refresh()
        phases.contrast(DenseMinibatch(inputs[rows]), wanted[rows], np.ones(len(rows)), net)
        return phases.update, targets[rows] - expit(net[: len(rows), : sizes[2]])

    for epoch in range(1, EPOCHS + 1):
        for rows in rng.permutation(4)[:, None]:
            parameters += RATE * step(rows)[0]
        if np.abs(step(np.arange(4))[1]).max() < 0.5:
            return epoch
    return np.inf


def classic(rule, inputs, targets):
    return solved([epochs_to_solve(rule, inputs, targets, seed) for seed in range(SEEDS)])


def accuracy(model):
    folds = StratifiedKFold(5, shuffle=True, random_state=0)
    return f"{cross_val_score(model, *load_digits(return_X_y=True), cv=folds).mean():.1%}"


def main():
    warnings.simplefilter("ignore")
    print(f"| seeds solved, median epochs | {' | '.join(TASKS)} |\n|---|---|---|")
    for rule in ("backpropagation", "generec", "midpoint", "symmetric", "chl"):
        print(f"| {rule} | {' | '.join(classic(rule, *task) for task in TASKS.values())} |", flush=True)

    print("\n| digits, hidden layers of 64 | GeneRec | scaled MLPClassifier |\n|---|---|---|")
    for depth in (1, 2, 3):
        peer = make_pipeline(StandardScaler(), MLPClassifier((64,) * depth, random_state=0))
        print(f"| {depth} | {accuracy(yoin.GeneRecClassifier((64,) * depth))} | {accuracy(peer)} |", flush=True)
    print("\n| three hidden layers, 30 epochs | accuracy |\n|---|---|")
    for name, settings in VARIATIONS.items():
        print(f"| {name} | {accuracy(yoin.GeneRecClassifier((64,) * 3, max_iter=30, **settings))} |", flush=True)

    print("\n| R² | GeneRec | scaled MLPRegressor |\n|---|---|---|")
    peer = TransformedTargetRegressor(
        make_pipeline(StandardScaler(), MLPRegressor(random_state=0)), transformer=StandardScaler()
    )
    sets = {
        "diabetes": load_diabetes(return_X_y=True),
        "Friedman #1, 1000 rows, noise 1": make_friedman1(1000, noise=1.0, random_state=0),
    }
    for name, data in sets.items():
        scores = (
            cross_val_score(model, *data, cv=KFold(5, shuffle=True, random_state=0)).mean()
            for model in (yoin.GeneRecRegressor(), peer)
        )
        print(f"| {name} | {' | '.join(f'{score:.3f}' for score in scores)} |")
