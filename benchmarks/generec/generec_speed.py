"""GeneRec's fit and predict on the digits, beside scikit-learn's MLP."""

import warnings

import numpy as np
from sklearn.datasets import load_digits
from sklearn.neural_network import MLPClassifier
from timing import best_times

import yoin


def rows(X, y):
    ours, peer = yoin.GeneRecClassifier(max_iter=30, calibrate=False), MLPClassifier(max_iter=30, random_state=0)
    calibrated = yoin.GeneRecClassifier(max_iter=30)
    yield "30 whole epochs (`calibrate=False`)", lambda: ours.fit(X, y), lambda: peer.fit(X, y), 9
    yield "30 epochs with the defaults", lambda: calibrated.fit(X, y), lambda: peer.fit(X, y), 9
    yield "`predict` on all 1797 rows", lambda: calibrated.predict(X), lambda: peer.predict(X), 99
    yield "`predict` on one row", lambda: calibrated.predict(X[:1]), lambda: peer.predict(X[:1]), 99


def main():
    warnings.simplefilter("ignore")
    X, y = load_digits(return_X_y=True)
    print("| digits, 64-100-10 | GeneRec, ms | MLPClassifier, ms | speed |\n|---|---|---|---|")
    for dtype in (np.float64, np.float32):
        for name, ours, theirs, repeats in rows(X.astype(dtype), y):
            our, their = best_times({"ours": ours, "theirs": theirs}, repeats).values()
            print(f"| {name}, {dtype.__name__} | {1e3 * our:.2f} | {1e3 * their:.2f} | {their / our:.2f}x |")
