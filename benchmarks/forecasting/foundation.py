"""The forecaster beside Chronos-2, a pretrained transformer of 120 million weights, on the CPU."""

import time

import numpy as np
import pandas as pd
import torch
from chronos import Chronos2Pipeline
from forecasting.competitions import DECILES, Panel, forecast, load, scores
from forecasting.forecasts import RELEASED

SAMPLED, WINDOWS, CONTEXT = 100, 16, 2048
LONG = {  # file, columns of the time and the value, horizon, seasons
    "oil temperature, hourly": ("ETTh1.csv", "date", "OT", 48, (24, 168)),
    "transformer load, hourly": ("ETTh1.csv", "date", "HUFL", 48, (24, 168)),
    "taxi rides, half-hourly": ("nyc_taxi.csv", "timestamp", "value", 48, (48, 336)),
    "lowest temperature, daily": ("daily-min-temperatures.csv", "Date", "Temp", 14, (7, 365.25)),
    "page views, daily": ("example_wp_log_R_outliers1.csv", "ds", "y", 14, (7, 365.25)),
    "petrol supply, weekly": ("us_gasoline.csv", "Week", "Gasoline", 13, (52.18,)),
}


def rolling_windows(path, time_column, column, horizon, seasons):
    """Each window is a series of its own. They end evenly over the last 30% of the file."""
    series = pd.read_csv(path, index_col=time_column, parse_dates=True)[column].sort_index()
    series = series.asfreq(series.index.diff().min())
    seen = np.flatnonzero(series.notna())
    ends = seen[np.linspace(0.7 * len(seen), len(seen) - horizon - 1, WINDOWS).astype(int)] + 1

    def table(parts):
        return pd.concat(pd.DataFrame({"unique_id": n, "ds": p.index, "y": p.to_numpy()}) for n, p in enumerate(parts))

    train, test = table(series[:end] for end in ends), table(series[end : end + horizon] for end in ends)
    return Panel(train.reset_index(drop=True), test, horizon, seasons)


def by_chronos(pipeline, panel):
    histories = [history[-CONTEXT:].astype(np.float32) for history in panel.histories()]
    quantiles, _ = pipeline.predict_quantiles(histories, panel.horizon, [*DECILES.tolist(), 0.05, 0.95], batch_size=32)
    columns = [*(f"q{level:g}" for level in DECILES), "lower", "upper"]
    return panel.test.drop(columns="y").assign(**dict(zip(columns, np.concatenate(quantiles, 1)[0].T, strict=True)))


def main(data):
    torch.set_num_threads(1)
    pipeline = Chronos2Pipeline.from_pretrained("amazon/chronos-2", device_map="cpu")
    print("| | MASE: yoin | Chronos-2 | pinball: yoin | Chronos-2 | CPU ms a series: yoin | Chronos-2 |")
    print("|---|---|---|---|---|---|---|")

    def row(name, panel, sample, ours):
        started = time.process_time()
        own = scores(sample, ours(panel))
        middle = time.process_time()
        theirs = scores(sample, by_chronos(pipeline, sample))
        times = [
            1000 * seconds / each.test["unique_id"].nunique()
            for seconds, each in ((middle - started, panel), (time.process_time() - middle, sample))
        ]
        cells = f"{own.mase:.3f} | {theirs.mase:.3f} | {own.pinball:.3f} | {theirs.pinball:.3f}"
        print(f"| {name} | {cells} | {times[0]:.1f} | {times[1]:.0f} |", flush=True)
        return own.mase / theirs.mase, own.pinball / theirs.pinball

    def mean(ratios):
        mase, pinball = np.exp(np.log(ratios).mean(axis=0))
        print(f"| **geometric mean, over Chronos-2's** | **{mase:.3f}** | | **{pinball:.3f}** | | | |")

    def alone(panel):
        return pd.concat(forecast(panel.only([window])) for window in range(WINDOWS))

    panels = {name: load(name, data) for name in RELEASED}
    samples = {
        name: p.test["unique_id"].drop_duplicates().sample(SAMPLED, random_state=0) for name, p in panels.items()
    }
    forecast(panels["hospital"].only(samples["hospital"]))  # loads the compiled code
    mean([row(name, panel, panel.only(samples[name]), forecast) for name, panel in panels.items()])
    windows = {name: rolling_windows(data / "series" / file, *rest) for name, (file, *rest) in LONG.items()}
    mean([row(name, panel, panel, alone) for name, panel in windows.items()])
