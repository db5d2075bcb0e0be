"""The parts that add up to each series and then to its forecast, under the names that users see."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from yoin._base import Floats, Ints
from yoin._base.ragged import ranges
from yoin.forecasting.ensemble.components import Components
from yoin.forecasting.pipeline import Fit, explained
from yoin.forecasting.results.future.future import Future
from yoin.forecasting.results.labels import season_period
from yoin.forecasting.results.tables import long_table
from yoin.timeseries.panel.panel import Panel

_OWN_COLUMNS = ("series", "time", "trend", "holidays", "closed", "adjustment", "rest")


class Parts(NamedTuple):
    """Of some series: flat arrays over each one's latest rows and then its horizon."""

    series: Ints
    offsets: Ints
    rows: Ints  # counted from the series' first
    columns: dict[Any, Floats]

    def by_series(self) -> Iterator[tuple[int, dict[Any, Floats]]]:
        for series, start, end in zip(self.series.tolist(), self.offsets, self.offsets[1:], strict=False):
            yield series, {name: values[start:end] for name, values in self.columns.items()}


def parts_of(fit: Fit, future: Future, places: Ints | None = None) -> Iterator[Parts]:
    """Batch by batch, for those places among the future's series, or for all."""
    history, places = future.history, np.arange(len(future.series)) if places is None else places
    for own, found in explained(fit, history.panel, future.forecasts, places) if len(places) else []:
        series, layout = future.series[own], found.layout
        rows = ranges(found.first_rows, layout.lengths)
        ahead = layout.offsets[1:, None] - np.arange(future.horizon, 0, -1)
        seen = history.at(history.panel.values, layout.each(series), rows)
        total, columns = np.where(np.isnan(seen), found.total, seen), _named(found, history.panel)
        total[ahead] = future.means[own]
        if future.adjustment is not None:
            columns["adjustment"] = np.zeros(len(rows))
            columns["adjustment"][ahead] = future.means[own] - future.distribution.mean[own]
        yield Parts(series, layout.offsets, rows, columns | {"rest": total - sum(columns.values())})


def components_table(fit: Fit, futures: list[Future]) -> pd.DataFrame:
    batches, history = [parts for future in futures for parts in parts_of(fit, future)], futures[0].history
    names = dict.fromkeys(name for parts in batches for name in parts.columns)
    seasons = sorted(filter(season_period, names), key=season_period)
    columns = {
        name: np.concatenate([parts.columns.get(name, np.zeros(len(parts.rows))) for parts in batches]) + 0.0
        for name in dict.fromkeys(["trend", *seasons, *names])
    }
    if not columns["closed"].any():
        del columns["closed"]
    series = np.concatenate([np.repeat(parts.series, np.diff(parts.offsets)) for parts in batches])
    rows = np.concatenate([parts.rows for parts in batches])
    return long_table(history.panel, history.columns.names_series, series, {"time": rows}, columns)


def input_name(name: Any) -> Any:
    """An input that is called as one of yoin's own columns is told apart."""
    return f"{name} (input)" if name in _OWN_COLUMNS or str(name).startswith("season_") else name


def _named(found: Components, panel: Panel) -> dict[Any, Floats]:
    given = panel.inputs.shape[1]
    columns: dict[Any, Any] = defaultdict(float, {"trend": found.trend})
    columns |= {f"season_{period:.5g}": found.seasons[period] for period in sorted(found.seasons)}
    columns["holidays"] = found.events
    for column, values in zip(panel.input_columns[:given], found.inputs.T, strict=False):
        columns[input_name(column.name)] = columns[input_name(column.name)] + values
    return dict(columns) | {"closed": found.closed}
