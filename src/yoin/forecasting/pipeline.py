"""The one way from a panel to its forecasts, which the backtest, the forecast and `evaluate` all take.

    panel -> working rows -> batches -> origins -> candidates -> distribution -> the series' own rows

This file is the two ends of that way, and shares the batches among the workers. `ensemble/stages.py` is its middle.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from yoin._base import Ints
from yoin._base.progress import progress
from yoin._base.ragged import joined, taken
from yoin._base.threads import serial_blas
from yoin._base.workers import workers
from yoin.errors import InputError, RunError
from yoin.forecasting.batches import Batches, horizons_of
from yoin.forecasting.ensemble.adaptation import Adaptation, PanelSums, adaptation_from
from yoin.forecasting.ensemble.backtest import Backtest
from yoin.forecasting.ensemble.components import Components, components_of
from yoin.forecasting.ensemble.cutoffs import origin_count
from yoin.forecasting.ensemble.reconciliation import reconciled, turnover_of, without_ended
from yoin.forecasting.ensemble.stages import Prediction, backtest_batch, forecast_batch
from yoin.forecasting.ignoring import without_stretches
from yoin.forecasting.settings import Settings
from yoin.forecasting.working_rows import WorkingRows
from yoin.timeseries.panel.panel import Panel, summary_of

METHOD = 3  # raise it whenever a release would fit the same rows differently
_MIN_PANEL = 3  # series, for them to learn from each other
_ORIGINS_IN_COMPONENTS = 4  # a series' components take as much memory as so many origins
_OVERFLOWED = "The forecast overflowed: give the values in a larger unit, or shorten the horizon."


class Part(NamedTuple):
    """The series that share a horizon."""

    series: Ints
    horizon: int
    backtest: Backtest


@dataclass
class Fit:
    settings: Settings
    parts: list[Part]
    adaptation: Adaptation


class Forecasts(NamedTuple):
    """Of the series of one part that did not fail."""

    part: Part
    prediction: Prediction

    @property
    def horizon(self) -> int:
        return self.prediction.distribution.mean.shape[1]


def fit_panel(panel: Panel, settings: Settings, jobs: int | None, scheduler: str | None) -> Fit:
    """Backtest every series, and gather what they teach each other."""
    horizons, parts = horizons_of(panel, settings), []
    rows, batches = _entered(panel, settings, int(horizons.max()))
    sums: PanelSums | None = None
    with progress("Backtesting", len(panel)) as advance:
        for horizon, series in batches.by_horizon(horizons):
            cuts, backtests = batches.cuts(series, horizon, origin_count(horizon)), []
            tasks = ((batches.batch(series[cut], horizon), len(panel) >= _MIN_PANEL) for cut in cuts)
            with workers(jobs if len(cuts) > 1 else 1, scheduler) as run:
                for backtest, own_sums in run(backtest_batch, tasks):
                    backtests.append(backtest)
                    if own_sums is not None:
                        sums = own_sums if sums is None else sums.plus(own_sums)
                    advance(len(backtest.cutoffs))
            parts.append(Part(series, horizon, rows.own_backtest(series, joined(backtests))))
    with serial_blas():
        return Fit(settings, parts, adaptation_from(sums))


def forecast_panel(
    fit: Fit, panel: Panel, members: Any, horizon: int | None, jobs: int | None, failures: dict[Any, str]
) -> list[Forecasts]:
    """`panel` may have other future inputs than at the fit. `members` are its totals', and `failures` is added to."""
    found = []
    with progress("Forecasting", len(panel)) as advance:
        for part in fit.parts:
            steps = horizon or part.horizon
            part = _without(part, _lacking_inputs(panel, part.series, steps), panel, failures)[0]
            if not len(part.series):
                continue
            prediction = _predicted(fit, panel, part, steps, jobs, advance)
            overflowed = np.flatnonzero(~np.isfinite(prediction.distribution.grid).all(axis=(1, 2)))
            if len(overflowed) == len(panel):
                raise RunError(_OVERFLOWED)
            part, kept = _without(part, dict.fromkeys(overflowed, _OVERFLOWED), panel, failures)
            found.append(Forecasts(part, taken(prediction, kept)))
    if members is not None:
        return [_with_totals_reconciled(found, panel, members, failures)]
    if not found:
        raise InputError(summary_of(failures))
    return found


def explained(fit: Fit, panel: Panel, forecasts: Forecasts, places: Ints) -> Iterator[tuple[Ints, Components]]:
    """Batch by batch: some of those places among the forecasts' series, and their components."""
    rows, batches = _entered(panel, fit.settings, forecasts.horizon)
    for cut in batches.cuts(forecasts.part.series[places], forecasts.horizon, _ORIGINS_IN_COMPONENTS):
        own = places[cut]
        series = forecasts.part.series[own]
        means = rows.working_forecasts(series, forecasts.prediction.distribution.mean[own])
        components = components_of(batches.batch(series, means.shape[1], shares=True), fit.adaptation.shared, means)
        yield own, rows.own_components(series, components, forecasts.horizon)


def _entered(panel: Panel, settings: Settings, horizon: int) -> tuple[WorkingRows, Batches]:
    """The panel as the stages see it: without the stretches to ignore, and on working rows."""
    rows = WorkingRows(replace(panel, values=without_stretches(panel, settings.ignore)), horizon)
    return rows, Batches(rows.panel, settings)


def _predicted(
    fit: Fit, panel: Panel, part: Part, horizon: int, jobs: int | None, advance: Callable[[int], None]
) -> Prediction:
    rows, batches = _entered(panel, fit.settings, horizon)
    cuts, predictions = batches.cuts(part.series, rows.working_horizon(part.series, horizon), 1), []
    tasks = (
        (
            batches.batch(part.series[cut], rows.working_horizon(part.series[cut], horizon), shares=True),
            taken(part.backtest.weighting, cut),
            fit.adaptation,
        )
        for cut in cuts
    )
    with workers(jobs if len(cuts) > 1 else 1, None) as run:
        for prediction, cut in zip(run(forecast_batch, tasks), cuts, strict=True):
            predictions.append(rows.own_prediction(part.series[cut], prediction, horizon))
            advance(len(cut))
    return joined(predictions)


def _with_totals_reconciled(found: list[Forecasts], panel: Panel, members: Any, failures: dict[Any, str]) -> Forecasts:
    if not found or len(found[0].part.series) < len(panel):
        name = next(name for name in panel.names if name in failures)
        raise InputError(f"The totals need a forecast of every series. {name}: {failures[name]}")
    [(part, prediction)] = found
    distribution = without_ended(taken(prediction.distribution, np.argsort(part.series)), members, panel)
    distribution = reconciled(distribution, members, turnover_of(panel, members))
    return Forecasts(part, prediction._replace(distribution=taken(distribution, part.series)))


def _lacking_inputs(panel: Panel, series: Ints, horizon: int) -> dict[int, str]:
    known = panel.future_lengths[series]
    return {
        int(place): f"A horizon of {horizon} needs the inputs for {horizon} future rows, but {known[place]} are given: "
        f"add {horizon - known[place]} more with an empty target, or shorten the horizon."
        for place in np.flatnonzero((known < horizon) & (panel.inputs.shape[1] > 0))
    }


def _without(part: Part, causes: dict[Any, str], panel: Panel, failures: dict[Any, str]) -> tuple[Part, Ints | slice]:
    """Move the series at these places to the failures. Also return the places that are left."""
    failures.update({panel.names[part.series[place]]: cause for place, cause in causes.items()})
    kept = np.setdiff1d(np.arange(len(part.series)), list(causes)) if causes else slice(None)
    return Part(part.series[kept], part.horizon, taken(part.backtest, kept)), kept
