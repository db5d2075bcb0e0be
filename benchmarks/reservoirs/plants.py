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


def errors(plant, seeds, **settings):
    u, y, u_test, y_test = plant
    return [rmse(y_test, yoin.ESNRegressor(random_state=seed, **settings).fit(u, y).predict(u_test)) for seed in seeds]


def main(data):
    print("| RMSE | defaults | best and worst of nine seeds | `feedback=False` | `tune=False` | the training mean |")
    print("|---|---|---|---|---|---|")
    for name, plant in plants(data).items():
        _, y, _, y_test = plant
        nine = errors(plant, range(9))
        others = [np.median(errors(plant, SEEDS, **settings)) for settings in ({"feedback": False}, {"tune": False})]
        cells = [f"{np.median(nine[: len(SEEDS)]):.3g}", f"{min(nine):.3g}, {max(nine):.3g}"]
        cells += [f"{error:.3g}" for error in (*others, rmse(y_test, y.mean()))]
        print(f"| {name} | {' | '.join(cells)} |", flush=True)
