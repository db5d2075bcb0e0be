"""Held-out log loss on noisy labels, and accuracy on parity: GeneRec's defaults beside a scaled MLP's."""

import warnings
from itertools import product

import numpy as np
from sklearn.datasets import load_breast_cancer, load_diabetes
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import RepeatedStratifiedKFold, cross_validate
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from statsmodels import datasets

import yoin

MODELS = {
    "GeneRec": yoin.GeneRecClassifier(),
    "scaled MLPClassifier": make_pipeline(StandardScaler(), MLPClassifier(random_state=0)),
    "logistic regression": make_pipeline(StandardScaler(), LogisticRegression()),
}


def tables():
    rng = np.random.default_rng(0)
    yield "coin flips", rng.standard_normal((2000, 10)), rng.random(2000) < 0.5
    yield "coin flips", rng.standard_normal((300, 30)), rng.random(300) < 0.5
    affairs, election = datasets.fair.load_pandas(), datasets.anes96.load_pandas().data
    visits, travel = datasets.randhie.load_pandas(), datasets.modechoice.load_pandas()
    yield "any affair (Fair)", affairs.exog, affairs.endog > 0
    yield "the same, every tenth row", affairs.exog[::10], affairs.endog[::10] > 0
    yield "party, of seven (ANES 1996)", election.drop(columns=["PID", "vote"]), election["PID"].astype(int)
    yield "any visit to a doctor (RAND), every fifth row", visits.exog[::5], visits.endog[::5] > 0
    yield "mode of travel chosen", travel.exog, travel.endog > 0
    patients, progress = load_diabetes(return_X_y=True)
    yield "diabetes above the median", patients, progress > np.median(progress)
    yield "breast cancer", *load_breast_cancer(return_X_y=True)


def main():
    warnings.simplefilter("ignore")
    print(f"| log loss, accuracy | rows | {' | '.join(MODELS)} |\n|---|---|---|---|---|")
    folds = RepeatedStratifiedKFold(n_splits=5, n_repeats=2, random_state=0)
    for name, X, y in tables():
        results = (cross_validate(m, X, y, cv=folds, scoring=["neg_log_loss", "accuracy"]) for m in MODELS.values())
        cells = (f"{-each['test_neg_log_loss'].mean():.3f}, {each['test_accuracy'].mean():.1%}" for each in results)
        print(f"| {name} | {len(y)} | {' | '.join(cells)} |", flush=True)

    print(f"\n| parity: accuracy on all its rows | {' | '.join(MODELS)} |\n|---|---|---|---|")
    for bits in (2, 4, 6, 8):
        X = np.array(list(product([0, 1], repeat=bits)))
        scores = (model.fit(X, X.sum(axis=1) % 2).score(X, X.sum(axis=1) % 2) for model in MODELS.values())
        print(f"| {bits} bits | {' | '.join(f'{score:.0%}' for score in scores)} |")
