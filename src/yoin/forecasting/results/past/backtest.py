"""The backtest as a table of past forecasts."""

import numpy as np
import pandas as pd
from scipy import special

from yoin._base import Floats
from yoin.forecasting.ensemble.backtest import outcomes
from yoin.forecasting.pipeline import Part
from yoin.forecasting.results.history import History
from yoin.forecasting.results.intervals import Point, published
from yoin.forecasting.results.past.baselines import baselines
from yoin.forecasting.results.past.table import Method, PastForecasts, baseline_methods
from yoin.forecasting.results.tables import long_table


def backtest_errors(history: History, part: Part) -> Floats:
    """(series, origins, horizon): the outcome less the mean, with NaN wherever the backtest was not scored."""
    return _outcomes(history, part) - part.backtest.mean


def past_of(history: History, parts: list[Part], levels: list[float], point: Point) -> PastForecasts:
    columns, horizons = [], np.zeros(len(history.panel), dtype=np.int64)
    for part in parts:
        backtest, actual = part.backtest, _outcomes(history, part)
        place, origin, step = scored = np.nonzero(~np.isnan(actual + backtest.mean))
        by_origin = (backtest.cutoffs[place, origin], backtest.seasons[place, origin])
        by_step = (values[scored] for values in (actual, backtest.mean, backtest.median, backtest.scores))
        columns.append((part.series[place], step, *by_origin, *by_step))
        horizons[part.series] = part.horizon
    joined = [np.concatenate(pieces) for pieces in zip(*columns, strict=True)]
    order = np.argsort(joined[0], kind="stable")
    series, steps, seen, seasons, actual, means, medians, scores = (column[order] for column in joined)

    is_within = {level: 1.0 * (np.abs(scores) <= special.ndtri(0.5 + level / 200)) for level in levels}
    own = Method("yoin", published(point, means, medians, history.is_total[series]), means, medians, {}, is_within)
    methods = [own, *baseline_methods(baselines(history, series, seen, seen + steps, seasons))]
    return PastForecasts(history, series, seen, seen + steps, actual, methods, horizons, levels)


def backtest_table(history: History, parts: list[Part], point: Point) -> pd.DataFrame:
    """An origin is the last time seen."""
    past = past_of(history, parts, [], point)
    own, *rules = past.methods
    numbers = {"step": past.steps + 1, "actual": past.actual, "forecast": own.forecast, "q0.5": own.median}
    numbers |= {"mean": own.mean} if point == "median" else {}
    numbers |= {rule.name: rule.forecast for rule in rules}
    times = {"origin": past.seen - 1, "time": past.row}
    return long_table(history.panel, history.columns.names_series, past.series, times, numbers)


def _outcomes(history: History, part: Part) -> Floats:
    offsets = history.panel.offsets
    spans = np.column_stack([offsets[part.series], offsets[part.series + 1]])
    return outcomes(spans, history.outcomes, part.backtest.cutoffs, part.horizon)
