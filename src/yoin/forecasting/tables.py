"""The backtest and the components as long tables, in the order of the panel's series."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from yoin._base import Floats, Ints
from yoin._base.ragged import ranges
from yoin.errors import InputError
from yoin.forecasting.ensemble.components import Components
from yoin.forecasting.pipeline import Fit, Forecasts, backtest_outcomes, explained
from yoin.forecasting.series_result import METHODS, with_baselines
from yoin.timeseries.panel.panel import Panel

_OWN_COLUMNS = ("series", "time", "trend", "holidays", "closed", "rest")


def long_table(
    panel: Panel, has_names: bool, series: Ints, rows: dict[str, Ints], numbers: dict[Any, Any]
) -> pd.DataFrame:
    """`rows`, counted from each series' first value, become columns of times."""
    order = np.argsort(series, kind="stable")
    series = series[order]
    columns: dict[Any, Any] = {"series": pd.Index(panel.names).take(series)} if has_names else {}
    columns |= {name: panel.times_at(series, own[order]) for name, own in rows.items()}
    return pd.DataFrame(columns | {name: values[order] for name, values in numbers.items()})


def backtest_table(fit: Fit, panel: Panel, has_names: bool) -> pd.DataFrame:
    """An origin is the last time seen."""
    parts = []
    for part in fit.parts:
        actual = backtest_outcomes(panel, fit.settings, part)
        place, origin, step = scored = np.nonzero(~np.isnan(actual))
        parts.append(
            (
                part.series[place],
                part.backtest.cutoffs[place, origin],
                step,
                actual[scored],
                with_baselines(panel, fit.settings, part)[scored],
            )
        )
    series, cutoffs, steps, actual, forecasts = map(np.concatenate, zip(*parts, strict=True))
    numbers = {"step": steps + 1, "actual": actual} | dict(zip(METHODS, forecasts.T, strict=True))
    return long_table(panel, has_names, series, {"origin": cutoffs - 1, "time": cutoffs + steps}, numbers)


def components_table(
    fit: Fit, panel: Panel, forecasts: list[Forecasts], has_names: bool, names: Sequence[Any] | None
) -> pd.DataFrame:
    wanted = None if names is None else set(names)
    is_wanted = np.array([wanted is None or name in wanted for name in panel.names])
    frames = []
    for each in forecasts:
        places = np.flatnonzero(is_wanted[each.part.series])
        for own, parts in explained(fit, panel, each, places) if len(places) else []:
            series, lengths, ends = each.part.series[own], parts.layout.lengths, parts.layout.offsets[1:]
            rows, columns, total = ranges(parts.first_rows, lengths), _named(parts, panel), parts.total
            total[ends[:, None] - np.arange(each.horizon, 0, -1)] = each.prediction.distribution.mean[own]
            is_past = rows < np.repeat(panel.lengths[series], lengths)
            seen = panel.values[(rows + np.repeat(panel.offsets[series], lengths))[is_past]]
            total[is_past] = np.where(np.isnan(seen), total[is_past], seen)
            frames.append(
                pd.DataFrame(
                    {
                        "series": np.repeat(series, lengths),
                        "time": rows,
                        **columns,
                        "rest": total - sum(columns.values()),
                    }
                )
            )
    if not frames:
        raise InputError(f"None of the series {names!r:.80} has a forecast.")
    table = pd.concat(frames).fillna(0.0)
    seasons = sorted(
        (name for name in table if str(name).startswith("season_")), key=lambda name: (len(name.split(".")[0]), name)
    )
    others = [name for name in table if name not in (*_OWN_COLUMNS, *seasons)]
    order = ["trend", *seasons, "holidays", *others, *(["closed"] if table["closed"].any() else []), "rest"]
    return long_table(
        panel,
        has_names,
        table["series"].to_numpy(),
        {"time": table["time"].to_numpy()},
        {name: table[name].to_numpy() + 0.0 for name in order},
    )


def _named(parts: Components, panel: Panel) -> dict[Any, Floats]:
    given = panel.inputs.shape[1]
    columns: dict[Any, Any] = defaultdict(float, {"trend": parts.trend, "closed": parts.closed})
    columns |= {f"season_{period:.5g}": values for period, values in parts.seasons.items()}
    columns["holidays"] = parts.events + parts.inputs[:, given:].sum(axis=1)
    for column, values in zip(panel.input_columns[:given], parts.inputs.T, strict=False):
        name = (
            f"{column.name} (input)"
            if column.name in _OWN_COLUMNS or str(column.name).startswith("season_")
            else column.name
        )
        columns[name] = columns[name] + values
    return columns
