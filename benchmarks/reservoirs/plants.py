"""Simulate three measured plants from their inputs alone, with no setting given."""

import numpy as np
import pandas as pd

import yoin

SEEDS = range(3)
SETTLING = 50  # test rows that are not scored, since a simulation cannot know where the plant starts


def plants(data):
    """For each name, the training input and output, and then the test's."""
    folder = data / "plants"
    volts = pd.read_csv(folder / "silverbox.csv.gz")
    drive, millivolts = volts["V1"].to_numpy(), 1000 * volts["V2"].to_numpy()
    tanks, column = pd.read_csv(folder / "cascaded_tanks.csv"), np.loadtxt(folder / "debutanizer.txt")
    return {
        "Silverbox, mV": (drive[40650:70650], millivolts[40650:70650], drive[100:40575], millivolts[100:40575]),
        "cascaded tanks": tuple(tanks[name].to_numpy() for name in ("uEst", "yEst", "uVal", "yVal")),
        "debutanizer": (column[:1197, :7], column[:1197, 7], column[1197:, :7], column[1197:, 7]),
    }


def rmse(truth, outputs):
    return np.sqrt(np.mean((outputs - truth)[SETTLING:] ** 2))


def main(data):
    print("| RMSE | defaults, median | each seed | `feedback=False` | `tune=False` | the training mean |")
    print("|---|---|---|---|---|---|")
    for name, (u, y, u_test, y_test) in plants(data).items():
        defaults, *others = (
            [rmse(y_test, yoin.ESNRegressor(random_state=seed, **settings).fit(u, y).predict(u_test)) for seed in SEEDS]
            for settings in ({}, {"feedback": False}, {"tune": False})
        )
        cells = [f"{error:.3g}" for error in (*map(np.median, others), rmse(y_test, y.mean()))]
        each = ", ".join(f"{error:.3g}" for error in defaults)
        print(f"| {name} | {np.median(defaults):.3g} | {each} | {' | '.join(cells)} |", flush=True)
