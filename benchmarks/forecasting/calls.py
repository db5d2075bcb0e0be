"""The forecaster's calls, beside statsforecast's AutoETS with a 90% interval."""

import pickle
import tempfile
from functools import partial
from pathlib import Path

import pandas as pd
from forecasting.tables import daily_sales
from statsforecast import StatsForecast
from statsforecast.models import MSTL, AutoETS

import yoin

HORIZON = 14


def ours(table, **arguments):
    return yoin.Forecaster(horizon=HORIZON).fit(table).forecast(**arguments)


def theirs(table, model=None):
    return StatsForecast([model or AutoETS(7)], "D").forecast(df=table, h=HORIZON, level=[90])


def comparisons():
    for count, rows in ((1, 30), (1, 365), (1, 3000), (100, 365)):
        table = daily_sales(count, rows)
        yield (
            f"fit and forecast, {count} series of {rows} days",
            "statsforecast",
            partial(ours, table),
            partial(theirs, table),
        )
    with tempfile.TemporaryDirectory() as folder:
        for count in (1, 100):
            yield from fitted_calls(daily_sales(count, 365), f"{count} series", Path(folder))


def fitted_calls(table, size, folder):
    is_new = table["ds"] == table["ds"].max()
    model, peer = yoin.Forecaster(horizon=HORIZON).fit(table), StatsForecast([AutoETS(7)], "D").fit(table)
    yield f"forecast when fitted, {size}", "statsforecast", model.forecast, partial(peer.predict, HORIZON, level=[90])

    def update():
        return model.update(table[is_new]).forecast()

    yield f"update and forecast, {size}", "statsforecast, fitted again", update, partial(theirs, table)

    def simulate():
        return [own.simulate(HORIZON, n_paths=1000) for own in peer.fitted_[:, 0]]

    yield f"1000 sample paths, {size}", "statsforecast", partial(model.sample, 1000), simulate

    def decompose():
        return pd.concat(MSTL(7).fit(y.to_numpy()).model_ for _, y in table.groupby("unique_id")["y"])

    yield f"components, {size}", "statsforecast's MSTL", model.components, decompose

    def save_and_load():
        yoin.save(model, folder / "ours")
        return yoin.load(folder / "ours")

    def dump_and_read():
        (folder / "theirs").write_bytes(pickle.dumps(peer))
        return pickle.loads((folder / "theirs").read_bytes())

    yield f"save and load a forecaster, {size}", "pickle of statsforecast", save_and_load, dump_and_read
