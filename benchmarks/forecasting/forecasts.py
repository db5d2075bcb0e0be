"""The forecaster on public panels: accuracy beside version 0.2.0's, and CPU time beside statsforecast's."""

import time

import numpy as np
import pandas as pd
from forecasting.competitions import forecast, load, scores
from statsforecast.models import MSTL, AutoETS

import yoin

RELEASED = {  # the MASE and the pinball loss of 0.2.0
    "M3 monthly": (0.820, 0.653),
    "M3 quarterly": (1.052, 0.870),
    "M1 monthly": (1.005, 0.822),
    "Tourism monthly": (1.395, 1.145),
    "Tourism quarterly": (1.477, 1.218),
    "M4 hourly": (0.706, 0.573),
    "hospital": (0.743, 0.592),
    "aus_retail": (0.886, 0.719),
    "tourism_hierarchy": (0.949, 0.750),
    "nn5": (0.875, 0.742),
}
OTHERS = ["M3 yearly", "M3 other", "M1 quarterly"]
PEERS = {"M3 monthly": lambda: AutoETS(12), "M3 quarterly": lambda: AutoETS(4), "M4 hourly": lambda: MSTL([24, 168])}


def one_at_a_time(panel):
    return pd.concat(forecast(panel._replace(train=rows)) for _, rows in panel.train.groupby("unique_id"))


def accuracy(panels):
    print('| panel | MASE | 0.2.0 | pinball | 0.2.0 | 90% coverage | MASE alone | no reservoir | `season="auto"` |')
    print("|---|---|---|---|---|---|---|---|---|")
    ratios = []
    for name, panel in panels.items():
        mase, pinball, coverage = scores(panel, forecast(panel))
        variants = one_at_a_time(panel), forecast(panel, reservoir=False), forecast(panel, season="auto")
        others = [scores(panel, variant).mase for variant in variants]
        old = RELEASED.get(name)
        before = [f"{value:.3f}" for value in old] if old else ["", ""]
        cells = [f"{mase:.3f}", before[0], f"{pinball:.3f}", before[1], f"{coverage:.1%}"]
        print(f"| {name} | {' | '.join(cells + [f'{value:.3f}' for value in others])} |", flush=True)
        if old:
            ratios.append([mase / old[0], pinball / old[1], *np.divide(others, old[0])])
    mase, pinball, *others = (f"{mean:.3f}" for mean in np.exp(np.log(ratios).mean(axis=0)))
    print(f"| geometric mean of the first ten, over 0.2.0's | {mase} | | {pinball} | | | {' | '.join(others)} |")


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
