"""One series' forecast, with what its summary says."""

from functools import cached_property
from typing import Any

import numpy as np

from yoin._base import Floats, Ints
from yoin._base.ragged import taken
from yoin.forecasting.ensemble.candidates import NAMES
from yoin.forecasting.ensemble.stages import Prediction
from yoin.forecasting.results.future.future import Future
from yoin.forecasting.results.notes import events_of, notes_on, times_of
from yoin.forecasting.results.past.assessment import Assessment
from yoin.forecasting.results.past.baselines import BASELINES
from yoin.timeseries.panel.timeline import Timeline

_METHODS = ("forecast", *BASELINES)


class SeriesResult:
    """One series of a `Results`.

    Attributes
    ----------
    name : object
        Its id, its target, or both, as in "north/nuts".
    history : ndarray
        The regular series that was learned from, with NaN in its gaps.
    future : array-like
        The times of the forecast.
    values : ndarray of shape (horizon, 1 + 2 * levels)
        The forecast, and then the lower and the upper bound at each level.
    notes : list of str
        What was repaired and what was found, in words.
    """

    def __init__(self, future: Future, place: int, assessment: Assessment) -> None:
        self._future, self._place, self._assessment, self._history = future, place, assessment, future.history
        self.number = int(future.series[place])  # its place in the panel
        self.name = self._history.panel.names[self.number]

    def __repr__(self) -> str:
        return f"<{self.name!r:.60}: {len(self.history):,} rows; horizon {self._future.horizon}>"

    @property
    def timeline(self) -> Timeline:
        return self._history.panel.timeline_of(self.number)

    @property
    def history(self) -> Floats:
        return self._history.panel.values_of(self.number)

    @property
    def values(self) -> Floats:
        return self._future.numbers[self._place, :, : 1 + 2 * len(self._future.request.levels)]

    @property
    def unadjusted_means(self) -> Floats:
        return self._future.distribution.mean[self._place]

    @property
    def is_total(self) -> bool:
        return bool(self._history.is_total[self.number])

    def times(self, rows: Ints) -> Any:
        """The times of rows counted from the history's first."""
        return self._history.panel.times_of(self.number, rows)

    @property
    def future(self) -> Any:
        return self.times(len(self.history) + np.arange(self._future.horizon))

    @property
    def origins(self) -> Ints:
        """The rows that each of the backtest's forecasts had seen."""
        return self._tests[0]

    @property
    def backtest(self) -> Floats:
        """(origins, steps, 4): the outcome, then yoin's forecast, the naive and the seasonal naive one."""
        return self._tests[1]

    @property
    def outliers(self) -> Ints:
        """The rows that were set aside."""
        rows = self._future.forecasts.prediction.findings.outliers[self._place]
        return rows[rows < self._history.own_lengths[self.number]]

    @property
    def events(self) -> dict[str, str]:
        """Each event of the calendar that was found, with its effect."""
        return events_of(self._prediction.findings)

    @cached_property
    def notes(self) -> list[str]:
        values = self._future.unadjusted[self._place, :, : 1 + 2 * len(self._future.request.levels)]
        return notes_on(self._history, self.number, self._prediction, values)

    def summary(self, by_step: bool = True) -> dict[str, Any]:
        """What was found and how the backtest went, as plain values that are fit for JSON.

        Parameters
        ----------
        by_step : bool, default=True
            Whether to list the backtest's errors at each step.

        Returns
        -------
        dict
            `series`, `rows`, `calendar`, `seasons`, `horizon`, `forecast_is` ("mean" or "median"), `weights`, `events`,
            `outliers`, `notes` and `backtest`. That is None for a short series, and else has `origins`, `from`, `to`,
            each method's mean absolute `error` (of yoin's median) and `rmse` (of its mean), `bias` (the mean forecast
            less the outcome), `mean` (of the outcomes' sizes), each level's `coverage`, and `by_step`.
        """
        findings = self._prediction.findings
        return {
            "series": self.name,
            "rows": len(self.history),
            "calendar": self.timeline.calendar.name,
            "seasons": [period for period in findings.seasons.tolist() if period],
            "horizon": self._future.horizon,
            "forecast_is": "mean" if self.is_total else self._future.request.point_shown,
            "weights": {"exact continuation": 1.0} if findings.is_exact else self._weights(),
            "events": self.events,
            "outliers": times_of(self._history, self.number, self.outliers),
            "backtest": self._backtest_summary(by_step),
            "notes": self.notes,
        }

    @cached_property
    def _prediction(self) -> Prediction:
        return taken(self._future.forecasts.prediction, self._place)

    @cached_property
    def _tests(self) -> tuple[Ints, Floats]:
        past = self._assessment.past
        return past.tests_of(self.number, [past.actual, *(method.forecast for method in past.methods)])

    def _weights(self) -> dict[str, float]:
        gate = "pretrained reservoir gate" if self._history.settings.reservoir else "pretrained gate"
        names = [gate, "direct learner", *NAMES]
        ranked = sorted(zip(names, self._prediction.weights.tolist(), strict=True), key=lambda pair: -pair[1])
        return {name: weight for name, weight in ranked if weight > 1e-6}

    def _backtest_summary(self, by_step: bool) -> dict[str, Any] | None:
        past, accuracy = self._assessment.past, taken(self._assessment.by_series, self.number)
        if not accuracy.rows:
            return None
        own = slice(*past.offsets[self.number : self.number + 2])
        first, last = times_of(self._history, self.number, np.array([past.row[own].min(), past.row[own].max()]))
        return {
            "origins": int(past.starts_test[own].sum()),
            "from": first,
            "to": last,
            "error": _by_method(accuracy.mae),
            "rmse": _by_method(accuracy.rmse),
            "bias": float(accuracy.bias),
            "mean": float(accuracy.size),
            "coverage": {
                f"{level:g}": held for level, held in zip(past.levels, accuracy.coverage.tolist(), strict=True)
            },
            "by_step": self._by_step() if by_step else [],
        }

    def _by_step(self) -> list[dict[str, Any]]:
        counts, errors = (part[self.number] for part in self._assessment.mae_by_step)
        steps = np.flatnonzero(counts).tolist()
        return [{"step": step + 1, "count": int(counts[step]), **_by_method(errors[step])} for step in steps]


def _by_method(errors: Floats) -> dict[str, float]:
    return dict(zip(_METHODS, errors.tolist(), strict=True))
