"""An evaluation's scores as a table of text, the same for the terminal and the page."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from yoin.forecasting.results.intervals import level_suffixes
from yoin.forecasting.results.labels import method_name
from yoin.forecasting.results.past.table import PastForecasts
from yoin.forecasting.results.wording import number

PEAKS = "The peaks are the fifth of each series' rows with the highest forecasts."


def points_judged(past: PastForecasts) -> str:
    text = "Absolute errors (MAE, WAPE and MASE) are those of yoin's median, and RMSE and bias those of its mean."
    if any(method.median is None for method in past.methods):
        text += " A compared forecast that has no median is judged against yoin's forecast instead."
    return text


def score_table(scores: pd.DataFrame, levels: list[float]) -> list[list[str]]:
    """With its heading. A score that is undefined is a dash."""
    columns: dict[str, tuple[str, Callable[[float], str]]] = {
        "mae": ("MAE", number),
        "rmse": ("RMSE", number),
        "wape": ("WAPE", _share),
        "mase": ("MASE", number),
        "pinball": ("pinball", number),
        "relative_bias": ("bias", "{:+.1%}".format),
    }
    for level, suffix in level_suffixes(levels).items():
        columns[f"coverage{suffix}"] = f"within {level:g}%", "{:.0%}".format
        columns[f"peak_coverage{suffix}"] = "at peaks", "{:.0%}".format
    rows = [["", *(heading for heading, _ in columns.values())]]
    for method, row in scores.iterrows():
        cells = ("-" if np.isnan(row[name]) else as_text(row[name]) for name, (_, as_text) in columns.items())
        rows.append([method_name(method)[:30], *cells])
    return rows


def _share(share: float) -> str:
    return f"{share:.1%}" if share >= 0.01 else f"{100 * share:.2g}%"
