"""Forecast a fitted panel, batch by batch, and explain that forecast."""

from collections.abc import Callable, Iterator
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from yoin._base import Floats, Ints
from yoin._base.progress import progress
from yoin._base.ragged import joined, taken
from yoin._base.workers import workers
from yoin.errors import InputError, RunError
from yoin.forecasting.batches import Batches
from yoin.forecasting.ensemble.components import Components, components_of
from yoin.forecasting.ensemble.prediction import Prediction, predict
from yoin.forecasting.ensemble.reconciliation import reconciled
from yoin.forecasting.fitting import Fit, Part, fit_in_one_pass
from yoin.forecasting.wall_clock import WallClock
from yoin.timeseries.panel.panel import Panel, summary_of

_OVERFLOWED = "The forecast overflowed: give the values in a larger unit, or shorten the horizon."


class Forecasts(NamedTuple):
    """Of the series of one part that did not fail."""

    part: Part
    prediction: Prediction

    @property
    def horizon(self) -> int:
        return self.prediction.distribution.mean.shape[1]


def forecast_panel(
    fit: Fit, panel: Panel, members: Any, horizon: int | None, jobs: int | None, failures: dict[Any, str]
) -> list[Forecasts]:
    """`panel` may have other future inputs than at the fit. `members` are its totals', and `failures` is added to."""
    found = []
    with progress("Forecasting", len(panel)) as advance:
        batches = cache(lambda: Batches(panel, fit.settings))
        for part in fit.parts:
            steps = horizon or part.horizon
            part = _without(part, _lacking_inputs(panel, part.series, steps), panel, failures)[0]
            if not len(part.series):
                continue
            prediction = _ready(fit, panel, steps) or _predicted(fit, batches(), part, steps, jobs, advance)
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


def _ready(fit: Fit, panel: Panel, horizon: int) -> Prediction | None:
    """A model that was loaded makes it again in the same way, and so to the same bits."""
    if horizon != fit.parts[0].horizon or fit.parts[0].backtest.weighting.specialists.any():
        return None
    return fit.prediction or (fit_in_one_pass(panel, fit.settings) or fit).prediction


def _predicted(
    fit: Fit, batches: Batches, part: Part, horizon: int, jobs: int | None, advance: Callable[[int], None]
) -> Prediction:
    cuts, predictions = batches.cuts(part.series, horizon, 1), []
    clocks = [batches.clocks(part.series[cut], horizon) for cut in cuts]
    tasks = (
        (
            batches.batch(part.series[cut], _wall_horizon(own, horizon), own),
            taken(part.backtest.weighting, cut),
            fit.adaptation,
            fit.settings.limits,
        )
        for cut, own in zip(cuts, clocks, strict=True)
    )
    with workers(jobs if len(cuts) > 1 else 1, None) as run:
        for prediction, own in zip(run(predict, tasks), clocks, strict=True):
            predictions.append(_on_own_rows(prediction, own, horizon))
            advance(len(prediction.weights))
    return joined(predictions)


def explained(
    fit: Fit, panel: Panel, forecasts: Forecasts, places: Ints
) -> Iterator[tuple[Ints, dict[int, WallClock], Components]]:
    """Batch by batch: some of those places, their clocks, and their components on the wall clock's rows."""
    batches, series, horizon = Batches(panel, fit.settings), forecasts.part.series, forecasts.horizon
    for cut in batches.cuts(series[places], horizon, 4):
        own, clocks = places[cut], batches.clocks(series[places[cut]], horizon)
        steps, means = _wall_horizon(clocks, horizon), forecasts.prediction.distribution.mean[own]
        on_wall: Floats = np.pad(means, [(0, 0), (0, steps - horizon)], mode="edge")
        for place, clock in clocks.items():
            on_wall[place, clock.steps(clock.wall_length, clock.length, horizon)] = means[place]
        yield own, clocks, components_of(batches.batch(series[own], steps, clocks), fit.adaptation.shared, on_wall)


def _wall_horizon(clocks: dict[int, WallClock], horizon: int) -> int:
    return max(
        [horizon, *(int(clock.steps(clock.wall_length, clock.length, horizon).max()) + 1 for clock in clocks.values())]
    )


def _on_own_rows(prediction: Prediction, clocks: dict[int, WallClock], horizon: int) -> Prediction:
    if not clocks:
        return prediction
    steps = np.tile(np.arange(horizon), (len(prediction.weights), 1))
    for place, clock in clocks.items():
        steps[place] = clock.steps(clock.wall_length, clock.length, horizon)
        prediction.findings.outliers[place] = clock.own_rows(prediction.findings.outliers[place])
    distribution, chosen = prediction.distribution, (np.arange(len(steps))[:, None], steps)
    return prediction._replace(
        distribution=distribution._replace(mean=distribution.mean[chosen], grid=distribution.grid[chosen])
    )


def _with_totals_reconciled(found: list[Forecasts], panel: Panel, members: Any, failures: dict[Any, str]) -> Forecasts:
    if not found or len(found[0].part.series) < len(panel):
        name = next(name for name in panel.names if name in failures)
        raise InputError(f"The totals need a forecast of every series. {name}: {failures[name]}")
    [(part, prediction)] = found
    distribution = taken(prediction.distribution, np.argsort(part.series))
    is_going = ~np.isin(np.arange(members.shape[1]), panel.ended)
    has_ended = np.append(~is_going, members @ (1.0 * is_going) == 0)
    distribution.mean[has_ended], distribution.grid[has_ended] = 0.0, 0.0
    distribution = reconciled(distribution, members)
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
