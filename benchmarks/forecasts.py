"""The forecaster on competitions: accuracy, coverage, and CPU time against statsforecast."""

import time

import numpy as np
from competitions import load
from statsforecast.models import MSTL, AutoETS

import yoin
from yoin.metrics import mase, smape

MAIN = {"M4 hourly": lambda: MSTL([24, 168]), "M3 monthly": lambda: AutoETS(12), "M3 quarterly": lambda: AutoETS(4)}
OTHERS = ["M3 yearly", "M3 other", "M1 monthly", "M1 quarterly", "Tourism monthly", "Tourism quarterly"]


def ours(history, horizon, seasons, **settings):
    table = yoin.Forecaster(**{"horizon": horizon, "season": seasons} | settings).fit(history).forecast()
    return table[["forecast", "lower", "upper"]].to_numpy().T


def timed(method, series):
    method(series[0][0], 2, series[0][2])  # loads compiled code
    started = time.process_time()
    forecasts = [method(history, len(future), seasons) for history, future, seasons in series]
    return forecasts, time.process_time() - started


def errors(series, forecasts):
    scores = [
        (mase(future, forecast[0], history, season=(*seasons, 1)[0]), smape(future, forecast[0]))
        for (history, future, seasons), forecast in zip(series, forecasts, strict=True)
    ]
    return "{:.3f} / {:.2f}".format(*np.mean(scores, axis=0))


def coverage(series, forecasts):
    pairs = zip(series, forecasts, strict=True)
    return np.mean([(lower <= future) & (future <= upper) for (_, future, _), (_, lower, upper) in pairs], axis=0)


def main(data):
    print('| MASE / sMAPE | yoin | no reservoir | `season="auto"` | 90% coverage | peer | CPU s | peer / yoin |')
    print("|---|---|---|---|---|---|---|---|")
    by_step = {}
    for name in [*MAIN, *OTHERS]:
        series = load(name, data)
        forecasts, seconds = timed(ours, series)
        by_step[name] = coverage(series, forecasts)
        variants = [
            errors(series, [ours(history, len(future), seasons, **settings) for history, future, seasons in series])
            for settings in ({"reservoir": False}, {"season": "auto"})
        ]
        cells = [name, errors(series, forecasts), *variants, f"{by_step[name].mean():.1%}", "", f"{seconds:.1f}", ""]
        if peer := MAIN.get(name):
            theirs, their_seconds = timed(lambda x, steps, _, peer=peer: [peer().forecast(x, steps)["mean"]], series)
            cells[5], cells[7] = f"{type(peer()).__name__} {errors(series, theirs)}", f"{their_seconds / seconds:.1f}x"
        print(f"| {' | '.join(cells)} |", flush=True)
    print("\n| 90% coverage, % | at steps 1, 2, 3 and so on |\n|---|---|")
    for name in MAIN:
        print(f"| {name} | {' '.join(f'{100 * share:.0f}' for share in by_step[name])} |")
