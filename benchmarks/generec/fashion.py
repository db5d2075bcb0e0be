"""Fashion-MNIST, 784-256-10, 5 epochs in batches of 128, float32, against scikit-learn's MLP."""

import gzip
import warnings
from pathlib import Path

import numpy as np
from sklearn.neural_network import MLPClassifier
from timing import best_times

import yoin

FOLDER = Path("/usr/share/datasets/fashion-mnist")  # from Debian's dataset-fashion-mnist


def read(part):
    images, labels = (
        gzip.decompress((FOLDER / f"{part}-{kind}-ubyte.gz").read_bytes()) for kind in ("images-idx3", "labels-idx1")
    )
    return np.frombuffer(images, np.uint8, offset=16).reshape(-1, 784) / np.float32(255), np.frombuffer(
        labels, np.uint8, offset=8
    )


def main():
    if not FOLDER.exists():
        print("Skipped: it needs Debian's dataset-fashion-mnist.")
        return
    warnings.simplefilter("ignore")
    train, test = read("train"), read("t10k")
    settings = {"hidden_layer_sizes": (256,), "max_iter": 5, "batch_size": 128, "random_state": 0}
    models = {
        "GeneRecClassifier": yoin.GeneRecClassifier(**settings),
        "the same with `calibrate=False`": yoin.GeneRecClassifier(calibrate=False, **settings),
        "MLPClassifier": MLPClassifier(**settings),
    }
    took = best_times({name: lambda model=model: model.fit(*train) for name, model in models.items()}, repeats=2)
    print("| model | test accuracy | seconds | speed |\n|---|---|---|---|")
    for name, model in models.items():
        print(f"| {name} | {model.score(*test):.1%} | {took[name]:.1f} | {took['MLPClassifier'] / took[name]:.1f}x |")
