"""The forecaster on public panels: its accuracy, and its CPU time beside statsforecast's."""

import sys
import time

import numpy as np
import pandas as pd
from forecasting.competitions import forecast, load, scores
from statsforecast.models import MSTL, AutoETS

import yoin

RELEASED = {  # the MASE and the pinball loss of the last release, which no panel should fall far behind
    "M3 monthly": (0.808, 0.640),
    "M3 quarterly": (1.043, 0.845),
    "M1 monthly": (1.002, 0.814),
    "Tourism monthly": (1.321, 1.059),
    "Tourism quarterly": (1.418, 1.143),
    "M4 hourly": (0.680, 0.556),
    "hospital": (0.726, 0.574),
    "aus_retail": (0.866, 0.685),
    "tourism_hierarchy": (0.936, 0.723),
    "nn5": (0.821, 0.671),
}
OTHERS = ["M3 yearly", "M3 other", "M1 quarterly"]
PEERS = {"M3 monthly": lambda: AutoETS(12), "M3 quarterly": lambda: AutoETS(4), "M4 hourly": lambda: MSTL([24, 168])}


def one_at_a_time(panel):
    return pd.concat(forecast(panel._replace(train=rows)) for _, rows in panel.train.groupby("unique_id"))


def accuracy(panels):
    print('| panel | MASE | pinball | 90% coverage | MASE alone | no reservoir | `season="auto"` |')
    print("|---|---|---|---|---|---|---|")
    figures = {}
    for name, panel in panels.items():
        mase, pinball, coverage = scores(panel, forecast(panel))
        variants = one_at_a_time(panel), forecast(panel, reservoir=False), forecast(panel, season="auto")
        figures[name] = [mase, pinball, *(scores(panel, variant).mase for variant in variants)]
        cells = [f"{value:.3f}" for value in figures[name]]
        print(f"| {name} | {' | '.join([*cells[:2], f'{coverage:.1%}', *cells[2:]])} |", flush=True)
    means = np.exp(np.log([figures[name] for name in RELEASED]).mean(axis=0))
    cells = [f"{mean:.3f}" for mean in means]
    print(f"| geometric mean of the first ten | {' | '.join([*cells[:2], '', *cells[2:]])} |")
    ratios = means[:2] / np.exp(np.log(list(RELEASED.values())).mean(axis=0))
    print("Over the last release's: MASE {:.3f}, pinball {:.3f}.".format(*ratios), file=sys.stderr)


def cpu_seconds(job):
    started = time.process_time()
    result = job()
    return time.process_time() - started, result


def speed(panels):
    print("\n| panel | yoin, CPU s | peer | CPU s | peer / yoin | peer's MASE |\n|---|---|---|---|---|---|")
    for name, peer in PEERS.items():
        panel, histories = panels[name], panels[name].histories()
        model = yoin.Forecaster(horizon=panel.horizon, season=panel.seasons)
        ours = min(cpu_seconds(lambda m=model, p=panel: m.fit(p.train).forecast())[0] for _ in range(2))
        peer().forecast(histories[0], 2)
        theirs, paths = cpu_seconds(
            lambda p=peer, h=panel.horizon, xs=histories: [p().forecast(x, h)["mean"] for x in xs]
        )
        table = panel.test.drop(columns="y").assign(
            **dict.fromkeys([*(f"q0.{n}" for n in range(1, 10)), "lower", "upper"], np.concatenate(paths))
        )
        cells = f"{ours:.1f} | {type(peer()).__name__} | {theirs:.0f} | {theirs / ours:.1f}x"
        print(f"| {name} | {cells} | {scores(panel, table).mase:.3f} |", flush=True)


def main(data):
    panels = {name: load(name, data) for name in [*RELEASED, *OTHERS]}
    accuracy(panels)
    speed(panels)
