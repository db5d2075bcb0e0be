"""The numbers behind each series' charts, as compact JSON that keeps the page small enough to mail."""

import json
import math
from collections import defaultdict
from typing import Any

import numpy as np
import pandas as pd

from yoin._base import Floats
from yoin._base.progress import progress
from yoin.forecasting.results.explanation.effects import EffectSize, largest_in_words
from yoin.forecasting.results.forecast import Results
from yoin.forecasting.results.labels import component_name, main_components
from yoin.forecasting.results.overview import SeriesOverview
from yoin.io.csv_out import with_iso_times
from yoin.io.text import printable

_MAX_ROWS, _MIN_ROWS, _MAX_COMPONENTS = 2000, 24, 8
_BYTES_A_ROW = 25  # a first guess
_SERIES_AT_ONCE = 200
_MAX_EXPLAINED = 1000  # of the first series: components take as long to find as the forecast did


def as_json(value: Any) -> str:
    """Safe inside a script element."""
    return json.dumps(value, separators=(",", ":"), allow_nan=False, check_circular=False).replace("<", "\\u003c")


class Charts:
    """`texts` has the JSON of as many series as fit in the `budget` of bytes. They share the times in `axes`."""

    def __init__(self, series: list[SeriesOverview], results: Results | None, budget: int) -> None:
        self.texts: list[str] = []
        self.axes: list[str] = []
        self._results, self._budget, self._size = results, budget, 0
        self._axis_places: dict[tuple[int, ...], int] = {}
        self._labels: dict[tuple[Any, int], str] = {}
        self._effects: dict[int, list[EffectSize]] = defaultdict(list)
        for effect in results.found_effects if results else []:
            self._effects[effect.series].append(effect)
        with progress("Writing the report", len(series)) as advance:
            self._add(series[:1], _MAX_ROWS)
            rows = budget / (len(series) * _BYTES_A_ROW)
            while self._size < budget and (left := series[len(self.texts) :]):
                before, block = self._size, left[:_SERIES_AT_ONCE]
                rows = min(rows, _MAX_ROWS)
                self._add(block, int(rows))
                # The next block gets as much more or less history as this one left of its share.
                rows *= 0.97 * (budget - before) / len(left) * len(block) / (self._size - before)
                advance(len(block))

    def _add(self, block: list[SeriesOverview], rows: int) -> None:
        numbers = [series.number for series in block[: max(_MAX_EXPLAINED - len(self.texts), 0)] if series.result]
        components = dict(self._results.parts(numbers)) if self._results and numbers else {}
        for series in block:
            if self._size >= self._budget:
                return
            own_rows = max(rows, _MIN_ROWS, len(series.values), series.tested_steps)
            chart = _chart(series, self._parts(series, components, own_rows), own_rows)
            if self._results and series.result and (effects := self._effects[series.number]):
                lines = largest_in_words(self._results.history, effects, self._results.levels[-1])
                chart["effects"] = [printable(line) for line in lines]
            self.texts.append(as_json(chart | {"axis": self._axis(series, own_rows)}))
            self._size += len(self.texts[-1])

    def _parts(self, series: SeriesOverview, components: dict[int, dict[Any, Floats]], rows: int) -> dict[str, Floats]:
        """Those to draw, by their labels, over so many last rows and the horizon."""
        if not series.result or series.number not in components:
            return {}
        shown = {name: values[-rows - len(series.values) :] for name, values in components[series.number].items()}
        parts: dict[str, Floats] = {}
        for name, values in main_components(shown, _MAX_COMPONENTS).items():
            if (key := (name, id(series.timeline))) not in self._labels:
                self._labels[key] = printable(component_name(name, series.timeline))
            parts[self._labels[key]] = values + parts.get(self._labels[key], 0.0)
        return parts

    def _axis(self, series: SeriesOverview, rows: int) -> int:
        """The place of the times of so many last rows, and of the horizon."""
        rows = min(rows, 2 * 2 ** len(series.history).bit_length())
        key = id(series.timeline), series.end, len(series.values), rows
        if key not in self._axis_places:
            times = series.times(len(series.history) + np.arange(-rows, len(series.values)))
            self._axis_places[key] = len(self.axes)
            self.axes.append(as_json(with_iso_times(pd.DataFrame({"time": times}))["time"].tolist()))
            self._size += len(self.axes[-1])
        return self._axis_places[key]


def _chart(series: SeriesOverview, parts: dict[str, Floats], rows: int) -> dict[str, Any]:
    """Every array ends with the history or with the horizon, and holds whole numbers of the last decimal."""
    history, decimals = series.history[-rows:], _decimals(series)
    first = len(series.history) - len(history)

    def whole(values: Any) -> list[Any]:
        numbers = np.rint(np.multiply(values, 10.0**decimals))
        is_known = np.abs(numbers) < 1e18
        if is_known.all():
            return numbers.astype(np.int64).tolist()
        return np.where(is_known, np.where(is_known, numbers, 0).astype(np.int64), np.array(None)).tolist()

    tests = {seen - first: own for seen, own in series.tests.items() if seen + len(own) > first}
    chart: dict[str, Any] = {
        "decimals": decimals,
        "history": whole(history),
        "forecast": whole(series.values.T),
        "tests": list(zip(tests, whole(list(tests.values())), strict=True)),
        "errors": whole(series.errors_by_step.T),
        "outliers": (series.outliers[series.outliers >= first] - first).tolist(),
        "parts": list(zip(parts, whole(list(parts.values())), strict=True)),
        "notes": [printable(note) for note in series.notes],
    }
    if series.unadjusted is not None:
        chart["unadjusted"] = whole(series.unadjusted)
    if series.periods is not None:
        chart["periods"] = series.periods[0], whole(series.periods[1].T)
    return chart


def _decimals(series: SeriesOverview) -> int:
    """Enough to show a hundredth of a typical change, and few enough for JavaScript's whole numbers."""
    values = np.concatenate([series.history[-_MAX_ROWS:], series.values[:, 0]])
    values = values[~np.isnan(values)]
    size = np.abs(values).max() or 1.0
    change = np.abs(values[1:] - values[:-1]).sum() / max(len(values) - 1, 1) or size
    return int(min(max(2 - math.floor(math.log10(change)), 0), 13 - math.floor(math.log10(size)), 300))
