"""Backtest a whole panel, batch by batch."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from yoin._base import Floats, Ints
from yoin._base.progress import progress
from yoin._base.ragged import joined
from yoin._base.threads import serial_blas
from yoin._base.workers import workers
from yoin.forecasting.batches import Batches
from yoin.forecasting.ensemble.adaptation import Adaptation, PanelSums, adaptation_from
from yoin.forecasting.ensemble.backtest import Backtest, outcomes, run_backtest
from yoin.forecasting.ensemble.cutoffs import origin_count
from yoin.forecasting.ensemble.prediction import Prediction, backtest_and_predict
from yoin.forecasting.ignoring import without_stretches
from yoin.forecasting.settings import Settings
from yoin.forecasting.wall_clock import WallClock
from yoin.timeseries.panel.panel import Panel

METHOD = 2  # raise it whenever a release would fit the same rows differently
_SHORT = 2000  # rows
_MIN_PANEL = 3  # series, for them to learn from each other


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
    prediction: Prediction | None = None  # where it came with the backtest; never saved


def fit_in_one_pass(panel: Panel, settings: Settings) -> Fit | None:
    """If the panel is one short series, whose forecast needs nothing more from the user."""
    if len(panel) > 1 or len(panel.values) > _SHORT or panel.input_columns or panel.timelines[0].in_utc:
        return None
    batches = Batches(panel, settings)
    [(horizon, series)] = batches.by_horizon()
    both = backtest_and_predict(batches.batch(series, horizon, {}), settings.limits)
    return both and Fit(settings, [Part(series, horizon, both[0])], Adaptation(), both[1])


def fit_panel(panel: Panel, settings: Settings, jobs: int | None, scheduler: str | None) -> Fit:
    if scheduler is None and (fit := fit_in_one_pass(panel, settings)):
        return fit
    batches, parts = Batches(panel, settings), []
    sums: PanelSums | None = None
    with progress("Backtesting", len(panel)) as advance:
        for horizon, series in batches.by_horizon():
            cuts, backtests = batches.cuts(series, horizon, origin_count(horizon)), []
            tasks = (
                (
                    batches.batch(series[cut], horizon, batches.clocks(series[cut], horizon)),
                    settings.limits,
                    len(panel) >= _MIN_PANEL,
                )
                for cut in cuts
            )
            with workers(jobs if len(cuts) > 1 else 1, scheduler) as run:
                for backtest, own_sums in run(run_backtest, tasks):
                    backtests.append(backtest)
                    if own_sums is not None:
                        sums = own_sums if sums is None else sums.plus(own_sums)
                    advance(len(backtest.cutoffs))
            parts.append(Part(series, horizon, joined(backtests)))
            for place, clock in batches.clocks(series, horizon).items():
                _put_on_own_rows(parts[-1].backtest, place, clock)
    with serial_blas():
        return Fit(settings, parts, adaptation_from(sums))


def _put_on_own_rows(backtest: Backtest, place: int, clock: WallClock) -> None:
    wall_cutoffs, horizon = backtest.cutoffs[place].copy(), backtest.scores.shape[2]
    backtest.cutoffs[place] = np.where(wall_cutoffs > 0, clock.own_rows(wall_cutoffs - 1) + 1, 0)
    steps = clock.steps(wall_cutoffs, backtest.cutoffs[place], horizon)
    for table in (backtest.forecasts[place], backtest.scores[place]):
        table[:] = table[np.arange(len(steps))[:, None], steps.clip(max=horizon - 1)]
        table[steps >= horizon] = np.nan


def backtest_outcomes(panel: Panel, settings: Settings, part: Part) -> Floats:
    """(series, origins, horizon): what happened, with NaN wherever the backtest was not scored."""
    spans = np.column_stack([panel.offsets[part.series], panel.offsets[part.series + 1]])
    actual = outcomes(spans, without_stretches(panel, settings.ignore), part.backtest.cutoffs, part.horizon)
    return np.where(np.isnan(part.backtest.forecasts[..., 0]), np.nan, actual)
