"""Fit and forecast one group: a single series, or a few targets that share their rows."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from yoin.forecasting.ensemble import Ensemble, Settings, fit_ensemble, limits
from yoin.forecasting.merging import merged
from yoin.forecasting.observations import Observations
from yoin.forecasting.results import SeriesResult
from yoin.forecasting.series import FEWEST_VALUES, Series, regular_series
from yoin.numerics import Floats

MOST_HORIZON = 10_000
_MOST_JOINT = 8


@dataclass
class Request:
    """What the user asked for, where None leaves it to the calendar."""

    horizon: int | None
    periods: tuple[float, ...] | None
    bounds: tuple[float, float] | None
    freq: str | None
    aggregate: str | None
    seed: int
    reservoir: bool


@dataclass
class Group:
    id: Any
    targets: list[int]  # places among the table's targets
    names: list[Any]
    given: Observations
    series: Series
    start: int  # the first row with a value
    ensemble: Ensemble

    def updated(self, new: Observations, request: Request) -> "Group":
        given, notes = merged(self.given, replace(new, values=new.values[:, self.targets]), bool(request.aggregate))
        series = regular_series(given, request.freq, request.aggregate, self.series.timeline)
        series.notes += notes
        return replace(self, given=given, series=series)

    def results(self, horizon: int | None, future: Floats | None, levels: list[float]) -> list[SeriesResult]:
        values = self.series.values[self.start : _span(self.series.values)[1]]
        inputs = self.series.inputs[self.start :]
        if future is not None:
            inputs = np.vstack([inputs[: len(values)], future])
        horizon = horizon or self.ensemble.settings.horizon
        paths, weights = self.ensemble.forecast(values, _known_inputs(inputs, len(values), horizon))

        results = []
        for name, column, path, shares, choice in zip(
            self.names, values.T, paths, weights, self.ensemble.choices, strict=True
        ):
            widths = [choice.errors.half_width(path / choice.unit, level) * choice.unit for level in levels]
            table = np.column_stack([path, *(path + sign * width for width in widths for sign in (-1, 1))])
            if not np.isfinite(table).all():
                raise RuntimeError("The forecast overflowed: give the values in a larger unit, or shorten the horizon.")
            low, high = limits(column, self.ensemble.settings.bounds)
            notes = [*self.series.notes, *self._notes(column, choice.outliers)]
            if clipped := int(((table < low) | (table > high)).any(axis=1).sum()):
                why = "the given bounds" if self.ensemble.settings.bounds else "zero, as the series was never negative"
                notes.append(f"Clipped the forecast or its interval in {clipped} step(s) at {why} (see --bounds).")
            timeline, origins = self.series.timeline, self.ensemble.origins
            results.append(
                SeriesResult(name, timeline, self.start, column, table.clip(low, high), origins, choice, shares, notes)
            )
        return results

    def _notes(self, column: Floats, outliers: int) -> list[str]:
        notes = []
        if gaps := int(np.isnan(column).sum()):
            notes.append(f"Filled {gaps:,} absent or empty value(s).")
        if outliers:
            notes.append(f"Set aside {outliers:,} outlier(s).")
        if (empty := len(self.series.values) - self.start - len(column)) and not self.series.inputs.shape[1]:
            notes.append(f"The last {empty:,} row(s) have no value, so the forecast starts with them.")
        if len(column) > self.ensemble.settings.window:
            notes.append(f"Learned from the latest {self.ensemble.settings.window:,} rows.")
        return notes


def joint_sets(values: Floats, targets: list[int]) -> list[list[int]]:
    """Part the targets into those that can be forecast together: few, and with nearly the same rows."""
    by_span: dict[tuple[int, int], list[int]] = {}
    for target in targets:
        by_span.setdefault(_span(values[:, [target]]), []).append(target)
    sets = []
    for members in by_span.values():
        present = ~np.isnan(values[:, members])
        together = len(members) <= _MOST_JOINT and present.all(axis=1).sum() >= 0.8 * present.sum(axis=0).max()
        sets += [members] if together else [[member] for member in members]
    return sets


def fit_group(id: Any, targets: list[int], names: list[Any], given: Observations, request: Request) -> Group:
    series = regular_series(given, request.freq, request.aggregate)
    start, end = _span(series.values)
    values, calendar = series.values[start:end], series.timeline.calendar
    if (count := int((~np.isnan(values)).sum(axis=0).min())) < FEWEST_VALUES:
        raise ValueError(f"There are only {count} periods with a value, and a forecast needs at least {FEWEST_VALUES}.")
    inputs = series.inputs[start:]
    ahead = int((~np.isnan(inputs[len(values) :])).all(axis=1).sum()) if inputs.shape[1] else 0
    horizon = request.horizon or min(ahead, MOST_HORIZON) or calendar.default_horizon
    periods = calendar.seasons if request.periods is None else request.periods
    settings = Settings(horizon, periods, request.periods is not None, request.bounds, request.seed, request.reservoir)
    ensemble = fit_ensemble(values, _known_inputs(inputs, len(values), 0), settings)
    return Group(id, targets, names, given, series, start, ensemble)


def _span(values: Floats) -> tuple[int, int]:
    present = np.flatnonzero(~np.isnan(values).all(axis=1))
    return (int(present[0]), int(present[-1]) + 1) if len(present) else (0, 0)


def _known_inputs(inputs: Floats, rows: int, horizon: int) -> Floats:
    if not inputs.shape[1]:
        return np.zeros((rows + horizon, 0))
    complete = int(np.append(np.isnan(inputs).any(axis=1), True).argmax())
    if complete < rows:
        raise ValueError(f"An input is empty in the last {rows - complete} row(s) that have a value: fill it in.")
    if complete < rows + horizon:
        raise ValueError(
            f"A horizon of {horizon} needs the inputs for {horizon} future rows, but {complete - rows} are given: "
            f"add {rows + horizon - complete} more with an empty target (or as X=), or shorten the horizon."
        )
    return inputs[: rows + horizon]
