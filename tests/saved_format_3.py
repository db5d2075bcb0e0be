"""The models in `persistence/format_3/`, and what each is asked. Once a release has shipped them, never change one.

Until then, `python tests/saved_format_3.py` writes them afresh. The data takes no random numbers, so that no
library's version can change it.
"""

import shutil
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import pytest
from saved_forecasters import dated, jitter, wave
from scipy import sparse

import yoin
from yoin.cli import main

FOLDER = Path(__file__).parent / "persistence" / "format_3"

ROWS = np.column_stack([wave(200, 17), wave(200, 40) + 0.1 * jitter(200)])
NAMED = pd.DataFrame(ROWS, columns=["level", "valve"])
DRIVE = jitter(200, 2)
RESPONSE = np.tanh(np.convolve(DRIVE, 0.8 ** np.arange(20))[:200])
SEQUENCES, KINDS = np.split(ROWS, 20), np.where(ROWS[::10, 0] > 0.5, "high", "low")
BITS = 1.0 * (jitter(120, 3) > 0.3).reshape(12, 10)
SYMBOLS = np.array(list("abcabbca" * 6))
PULSE = np.arange(60) < 10


class Network(NamedTuple):
    fitted: Callable
    ask: Callable  # where a model can go on learning, it does, since that needs the rest of its file


def small(units=10, **settings):
    return yoin.Reservoir(units=units, **settings)


def leaky_gate(recurrent, drive, state):
    return 0.5 * np.tanh(recurrent + drive) + 0.25 * state


def learns_more(X, y):
    return lambda model: model.partial_fit(X[:12], y[:12]).predict(X[:12])


def states(model):
    return model.transform(ROWS[:12])


def generated(model):
    return model.generate(5)


def simulated(model):
    return np.append(model.predict(DRIVE[:30]), learns_more(DRIVE, RESPONSE)(model))


def hidden_units(model):
    return model.transform(BITS)


NETWORKS = {
    "Reservoir": Network(lambda: small(cell=yoin.ExcitatoryInhibitory(drive="tanh")).fit(ROWS), states),
    "own_cell_and_weights": Network(
        lambda: yoin.Reservoir(weights=sparse.csr_array(0.5 * np.eye(4, k=1)), cell=leaky_gate).fit(ROWS), states
    ),
    "NVAR": Network(lambda: yoin.NVAR(delays=2).fit(ROWS), states),
    "Ridge": Network(lambda: yoin.Ridge().fit(NAMED, RESPONSE), learns_more(NAMED, RESPONSE)),
    "RLS": Network(lambda: yoin.RLS(forgetting=0.99).fit(ROWS, RESPONSE), learns_more(ROWS, RESPONSE)),
    "ESNRegressor": Network(lambda: yoin.ESNRegressor(small(), ridge=1e-3).fit(DRIVE, RESPONSE), simulated),
    "feedback": Network(
        lambda: yoin.ESNRegressor(small(), feedback=True, ridge=1e-3).fit(DRIVE, RESPONSE),
        lambda model: np.append(simulated(model), model.stream().step([0.5])),
    ),
    "searched": Network(
        lambda: yoin.ESNRegressor(small(), tune=True).fit(DRIVE, RESPONSE),
        lambda model: np.append(model.predict(DRIVE[:30]), list(model.held_out_errors_.values())),
    ),
    "known_inputs": Network(
        lambda: yoin.ESNRegressor(small(), ridge=1e-3).fit(NAMED[["level"]], inputs=NAMED[["valve"]]),
        lambda model: model.generate(5, inputs=NAMED[["valve"]][:5]),
    ),
    "stacked": Network(lambda: yoin.ESNRegressor([small(topology="ring"), small(6)], ridge=1e-3).fit(ROWS), generated),
    "online_nvar": Network(
        lambda: yoin.ESNRegressor(yoin.NVAR(delays=2), readout="rls", ridge=1e-3).fit(ROWS, RESPONSE),
        learns_more(ROWS, RESPONSE),
    ),
    "ESNClassifier": Network(
        lambda: yoin.ESNClassifier(small(), class_weight={"high": 2, "low": 1}).fit(
            SEQUENCES, KINDS, sample_weight=1 + np.arange(20) % 2
        ),
        lambda model: np.append(
            model.predict_proba(SEQUENCES), model.partial_fit(SEQUENCES[:4], KINDS[:4]).predict_proba(SEQUENCES)
        ),
    ),
    "ForceNetwork": Network(lambda: yoin.ForceNetwork(units=40, autotune=False).fit(ROWS[:, 0]), generated),
    "SpikingForceNetwork": Network(
        lambda: yoin.SpikingForceNetwork(units=40, autotune=False).fit(ROWS[:, 0]), generated
    ),
    "InnateNetwork": Network(
        lambda: yoin.InnateNetwork(units=100, gain=1.3, tau=10, max_trials=3).fit(wave(60, 80), PULSE),
        lambda model: model.generate(20, PULSE[:20]),
    ),
    "HopfieldNetwork": Network(lambda: yoin.HopfieldNetwork().fit(BITS[:2]), lambda model: model.predict(BITS[:2])),
    "GeneRecClassifier": Network(
        lambda: yoin.GeneRecClassifier((6,), max_iter=3).fit(ROWS[::10], KINDS),
        lambda model: model.predict_proba(ROWS[:12]),
    ),
    "GeneRecRegressor": Network(
        lambda: yoin.GeneRecRegressor((6,), max_iter=3).fit(ROWS, RESPONSE), learns_more(ROWS, RESPONSE)
    ),
    "LeabraNetwork": Network(
        lambda: yoin.LeabraNetwork((6,), shuffle=False).partial_fit(BITS[:, :6], BITS[:, 6:]),
        lambda model: model.partial_fit(BITS[:, :6], BITS[:, 6:]).transform(BITS[:, :6]),
    ),
    "hebbian": Network(lambda: yoin.LeabraNetwork((6,), max_iter=2).fit(BITS), hidden_units),
    "KinaseNetwork": Network(
        lambda: yoin.KinaseNetwork((6,), max_iter=3).fit(BITS[:, :6], BITS[:, 6:]),
        lambda model: model.predict(BITS[:, :6]),
    ),
    "BoltzmannMachine": Network(lambda: yoin.BoltzmannMachine(3, max_iter=5).fit(BITS), hidden_units),
    "RestrictedBoltzmannMachine": Network(
        lambda: yoin.RestrictedBoltzmannMachine(3, max_iter=5).fit(BITS), hidden_units
    ),
    "PredictiveNetwork": Network(
        lambda: yoin.PredictiveNetwork(6, max_iter=3).fit(SYMBOLS), lambda model: model.predict_proba(SYMBOLS[:12])
    ),
}


class Job(NamedTuple):
    seen: list[pd.DataFrame]  # the table that the saved forecaster was fitted on, and those that it was updated with
    later: pd.DataFrame
    settings: dict
    columns: dict
    how: str | None = None  # for the later rows

    def fitted(self):
        model = yoin.Forecaster(**self.settings).fit(self.seen[0], **self.columns)
        for table in self.seen[1:]:
            model.update(table)
        return model


def planner():
    """Crossed totals, holidays, events for all and for some, a price and words that are known ahead, and visits."""
    keys = [["north", "south"], ["nuts", "figs"], pd.date_range("2024-04-01", periods=110)]
    table = pd.MultiIndex.from_product(keys, names=["shop", "item", "date"]).to_frame(index=False)
    weather, price = np.where(jitter(440, 2) > 0.5, "rain", "sun"), (5 + jitter(440, 4)).round(2)
    is_fair = table["date"].isin(pd.to_datetime(["2024-04-20", "2024-05-18", "2024-06-15"]))
    sold = np.rint(80 + 9 * wave(440, 7) + 3 * jitter(440) - 12 * (weather == "rain") - 6 * price + 40 * is_fair)
    table = table.assign(sold=sold, weather=weather, price=price, visits=sold + jitter(440, 3))

    def until(end):
        rows = table[table["date"] < pd.Timestamp(end) + pd.Timedelta(days=7)]
        return rows.assign(**rows[["sold", "visits"]].mask(rows["date"] >= end))

    events = pd.DataFrame(
        {
            "name": ["Fair"] * 4 + ["Works"],
            "date": ["2024-04-20", "2024-05-18", "2024-06-15", "2024-07-06", "2024-05-06"],
            "end": [None] * 4 + ["2024-05-09"],
            "shop": [None] * 4 + ["south"],
        }
    )
    settings = {"horizon": 7, "level": [80, 95], "point": "median", "holidays": "US", "events": events, "totals": True}
    settings["ignore"] = [("2024-04-10", "2024-04-12")]
    columns = {"id": ["shop", "item"], "target": "sold", "inputs": ["weather", "price"], "observed": "visits"}
    return Job([until("2024-07-01")], until("2024-07-13").query("date >= '2024-07-01'"), settings, columns)


def export():
    """Text, with a filter, dashes, a code and percentages. A bad cell and a bad date fail their series for now."""
    days = pd.date_range("2024-01-01", periods=40).strftime("%d.%m.%Y")
    shares = [f"{share:.1f}%".replace(".", ",") for share in 90 + 6 * wave(40, 7) + jitter(40)]
    table = pd.concat(pd.DataFrame({"Datum": days, "Ort": name, "Quote": shares}) for name in ("Aue", "Bonn", "Celle"))
    table = table.assign(Stand="final").reset_index(drop=True)
    table.loc[[5, 9], "Quote"], table.loc[12, "Quote"] = "-", "-999"
    damaged = table.copy()
    damaged.loc[50, "Quote"], damaged.loc[100, "Datum"] = "9O,5%", "21.01.2O24"
    drafts = table[:10].assign(Stand="Entwurf", Quote="1,0%")
    settings = {"horizon": 3, "where": {"Stand": "final"}, "dash": "zero", "missing": -999}
    return Job([pd.concat([damaged, drafts], ignore_index=True)], table, settings, {"id": "Ort"})


def orders():
    """Transactions from two files. The later rows repeat some, and add one that differs only in its order number."""
    minutes = np.cumsum(300 + (280 * jitter(200)).astype(int))
    table = pd.DataFrame({"date": pd.Timestamp("2024-01-01") + pd.to_timedelta(minutes, "min"), "sum": minutes % 7 + 1})
    table = table.assign(order=[f"Nº {number}" for number in range(200)], rate=np.where(minutes % 2, "0,50", "7.0"))
    later = pd.concat([table[160:], table[170:171].assign(order="Nº 900")]).sort_values("date", kind="stable")
    return Job([table[:100], table[100:180]], later, {"freq": "D", "aggregate": "sum"}, {"target": "sum"})


def resent():
    """A file that came before is left out, even as an addition."""
    job = orders()
    return job._replace(later=job.seen[1], how="append")


def hours():
    """Long enough for the direct learner, in local times that go through a change of the clocks."""
    load = 100 + 10 * wave(900, 24) + 8 * (np.arange(900) % 168 < 48) + jitter(900)
    table = dated("h", "2024-10-01", "Europe/Berlin", load=load)
    table["date"] = table["date"].dt.tz_localize(None)
    return Job([table[:876]], table[876:], {"timezone": "Europe/Berlin", "season": (24, 168), "bounds": (0, 200)}, {})


def on_calendar(freq):
    table = dated(freq, first=50 + 5 * wave(40, 4) + jitter(40), second=np.maximum(np.rint(3 * jitter(40, 2)), 0))
    return Job([table[:36]], table[36:], {"horizon": 2}, {"target": ["first", "second"]})


def steps():
    table = pd.DataFrame({"y": 20 + 3 * wave(40, 5) + jitter(40)})
    return Job([table[:36]], table[36:], {"reservoir": False, "random_state": 5}, {})


FORECASTERS = {
    "planner": planner(),
    "export": export(),
    "orders": orders(),
    "resent": resent(),
    "hours": hours(),
    "working_days": on_calendar("B"),
    "half_months": on_calendar("SMS"),
    "quarters": on_calendar("BQE"),
    "steps": steps(),
}
UNFITTED = yoin.Forecaster(horizon=7, season=[7, 365.25], point="median", where={"shop": ["a", "b"]}, dash="missing")

# For each command that keeps its table's layout: the table, and the arguments to fit and then to use the saved model.
COMMANDS = {
    "classify": (
        NAMED[::4].round(3).assign(colour=np.where(DRIVE[::4] > 0, "red", "blue"), kind=np.repeat(KINDS, 10)[::4]),
        ["{table}", "--target", "kind"],
        ["{table}"],
    ),
    "generate": (dated("D", level=wave(120, 20)), ["{table}", "--units", "60", "--steps", "5"], ["--steps", "5"]),
}


def run(command, arguments, *more):
    table = FOLDER / "commands" / f"{command}_input.csv"
    with pytest.raises(SystemExit, match="0"):
        main([command, *(argument.format(table=table) for argument in arguments), *map(str, more)])


def write():
    shutil.rmtree(FOLDER)
    for folder in ("networks", "forecasters", "commands"):
        (FOLDER / folder).mkdir(parents=True)

    answers = {}
    for name, network in NETWORKS.items():
        model = network.fitted()
        yoin.save(model, FOLDER / "networks" / f"{name}.yoin")
        answers[name] = np.asarray(network.ask(model), dtype=float)
    np.savez(FOLDER / "networks" / "answers.npz", **answers)

    yoin.save(UNFITTED, FOLDER / "forecasters" / "unfitted.yoin")
    for name, job in FORECASTERS.items():
        model = job.fitted()
        yoin.save(model, FOLDER / "forecasters" / f"{name}.yoin")
        model.results().table().to_csv(FOLDER / "forecasters" / f"{name}.csv", index=False)

    for command, (table, to_fit, to_use) in COMMANDS.items():
        stem = FOLDER / "commands" / command
        table.to_csv(f"{stem}_input.csv", index=False)
        run(command, to_fit, "--save", f"{stem}.yoin", "--out", f"{stem}.csv")
        run(command, to_use, "--model", f"{stem}.yoin", "--out", f"{stem}.csv")


if __name__ == "__main__":
    write()
