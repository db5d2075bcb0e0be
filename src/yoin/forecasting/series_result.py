"""One series' forecast, with what its report says."""

from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from scipy import special

from yoin._base import Floats, Ints
from yoin._base.ragged import last_true, taken
from yoin.errors import option
from yoin.forecasting.ensemble.candidates import NAMES
from yoin.forecasting.ignoring import without_stretches
from yoin.forecasting.pipeline import Part
from yoin.forecasting.preprocessing.events import name_of
from yoin.forecasting.settings import Settings
from yoin.io.columns import listed
from yoin.timeseries.calendars.day_rules import MONTH_NAMES
from yoin.timeseries.calendars.grids import Months, month_numbers
from yoin.timeseries.panel.panel import Panel
from yoin.timeseries.panel.timeline import Timeline, spelled

if TYPE_CHECKING:
    from yoin.forecasting.results import Results

METHODS = ("forecast", "naive", "seasonal_naive")
_MAX_LISTED = 8


def with_baselines(panel: Panel, settings: Settings, part: Part) -> Floats:
    """(series, origins, horizon, METHODS)."""
    backtest, values = part.backtest, without_stretches(panel, settings.ignore)
    values, cutoffs = values[last_true(~np.isnan(values))], backtest.cutoffs[..., None]
    firsts = [(*(settings.periods or panel.timeline_of(series).calendar.seasons), 1)[0] for series in part.series]
    usual = np.array(firsts)[:, None, None]
    seasons = np.where(
        backtest.seasons[..., None] > 0, backtest.seasons[..., None], np.where(usual <= cutoffs, usual, 1)
    )
    ends, steps = panel.offsets[part.series, None, None] + cutoffs, np.arange(part.horizon)
    backs = (np.rint(period - steps % period).astype(np.int64).clip(min=1) for period in (1, seasons))
    return np.stack([backtest.mean, *(values[ends - back] for back in backs)], axis=3)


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

    def __init__(self, results: "Results", group: int, place: int) -> None:
        self._results, self._group, self._place = results, group, place
        self._forecasts = results.forecasts[group]
        self._series = int(self._forecasts.part.series[place])
        self.name = results.panel.names[self._series]

    def __repr__(self) -> str:
        return f"<{self.name!r:.60}: {len(self.history):,} rows; horizon {len(self.values)}>"

    @property
    def timeline(self) -> Timeline:
        return self._results.panel.timeline_of(self._series)

    @property
    def history(self) -> Floats:
        return self._results.panel.values_of(self._series)

    @property
    def values(self) -> Floats:
        return self._results.bands[self._group][self._place, :, : 1 + 2 * len(self._results.levels)]

    @property
    def is_total(self) -> bool:
        return self._series >= len(self._results.panel) - self._results.totals

    def times(self, rows: Ints) -> Any:
        """The times of rows counted from the history's first."""
        return self._results.panel.times_of(self._series, rows)

    @property
    def future(self) -> Any:
        return self.times(len(self.history) + np.arange(len(self.values)))

    @property
    def origins(self) -> Ints:
        """The rows that each of the backtest's forecasts had seen."""
        cutoffs = self._forecasts.part.backtest.cutoffs[self._place]
        return cutoffs[cutoffs > 0]

    @property
    def backtest(self) -> Floats:
        """(origins, steps, 4): the outcome, then yoin's forecast, the naive and the seasonal naive one."""
        backtest, place = self._forecasts.part.backtest, self._place
        part = self._forecasts.part._replace(series=np.array([self._series]), backtest=taken(backtest, [place]))
        table = np.concatenate(
            [
                self._results.outcomes[self._group][place, ..., None],
                with_baselines(self._results.panel, self._results.fit.settings, part)[0],
            ],
            axis=2,
        )
        return table[backtest.cutoffs[place] > 0]

    @property
    def outliers(self) -> Ints:
        """The rows that were set aside."""
        return self._findings.outliers

    @property
    def events(self) -> dict[str, str]:
        """Each event of the calendar that was found, with its effect."""
        findings = self._findings
        found = zip(findings.event_codes.tolist(), findings.event_sizes.tolist(), strict=True)
        return {
            name_of(code, self._results.fit.settings.holidays): f"{np.expm1(size):+.0%}"
            if findings.events_multiply
            else f"{size:+.3g}"
            for code, size in found
            if code
        }

    @cached_property
    def notes(self) -> list[str]:
        return [*self._results.panel.notes[self._series], *self._repairs(), *self._cautions()]

    def summary(self, by_step: bool = True) -> dict[str, Any]:
        """The report, as plain values that are fit for JSON.

        Parameters
        ----------
        by_step : bool, default=True
            Whether to list the backtest's errors at each step.

        Returns
        -------
        dict
            `series`, `rows`, `calendar`, `seasons`, `horizon`, `forecast_is` ("median" or "expected value"), `weights`,
            `events`, `outliers`, `notes` and `backtest`. That is None for a short series, and else has `origins`,
            `from`, `to`, the mean absolute `error` of each method, `bias` (the mean of forecast less outcome), `mean`
            (of the outcomes' sizes), each level's `coverage`, and `by_step`.
        """
        names = ["pretrained reservoir gate" if self._results.fit.settings.reservoir else "pretrained gate", *NAMES]
        weights, findings = self._forecasts.prediction.weights[self._place].tolist(), self._findings
        ranked = sorted(zip(names, weights, strict=True), key=lambda pair: -pair[1])
        return {
            "series": self.name,
            "rows": len(self.history),
            "calendar": self.timeline.calendar.name,
            "seasons": [period for period in findings.seasons.tolist() if period],
            "horizon": len(self.values),
            "forecast_is": "expected value" if findings.is_intermittent else "median",
            "weights": {"exact continuation": 1.0}
            if findings.is_exact
            else {name: weight for name, weight in ranked if weight > 1e-6},
            "events": self.events,
            "outliers": self._spelled(self.outliers),
            "backtest": self._backtest_summary(by_step),
            "notes": self.notes,
        }

    @cached_property
    def _findings(self) -> Any:
        return taken(self._forecasts.prediction.findings, self._place)

    def _spelled(self, rows: Ints) -> list[str]:
        times = self.timeline.wall_times(self._results.panel.starts[self._series] + rows).tolist() if len(rows) else []
        return [spelled(time if self.timeline.is_dated else float(time)) for time in times]

    def _backtest_summary(self, by_step: bool) -> dict[str, Any] | None:
        table, origins = self.backtest, self.origins
        is_scored = ~np.isnan(table[..., 0])
        if not is_scored.any():
            return None
        counts, sums = is_scored.sum(axis=0), np.nansum(np.abs(table[..., 1:] - table[..., :1]), axis=0)
        scores = np.abs(self._forecasts.part.backtest.scores[self._place, -len(origins) :][is_scored])
        rows, outcomes = (origins[:, None] + np.arange(table.shape[1]))[is_scored], table[is_scored]
        first, last = self._spelled(np.array([rows.min(), rows.max()]))
        return {
            "origins": len(table),
            "from": first,
            "to": last,
            "error": dict(zip(METHODS, (sums.sum(axis=0) / counts.sum()).tolist(), strict=True)),
            "bias": float(np.mean(outcomes[:, 1] - outcomes[:, 0])),
            "mean": float(np.abs(outcomes[:, 0]).mean()),
            "coverage": {
                f"{level:g}": float(np.mean(scores <= special.ndtri(0.5 + level / 200)))
                for level in self._results.levels
            },
            "by_step": [
                {
                    "step": step + 1,
                    "count": int(counts[step]),
                    **dict(zip(METHODS, (sums[step] / counts[step]).tolist(), strict=True)),
                }
                for step in (np.flatnonzero(counts).tolist() if by_step else [])
            ],
        }

    def _repairs(self) -> list[str]:
        findings, notes = self._findings, []
        if gaps := int(np.isnan(self.history).sum()):
            notes.append(f"Filled {gaps:,} absent or empty value(s).")
        if count := len(self.outliers):
            more = f" and {count - _MAX_LISTED:,} earlier" if count > _MAX_LISTED else ""
            notes.append(
                f"Set aside {count:,} outlier(s): {', '.join(self._spelled(self.outliers[-_MAX_LISTED:]))}{more}."
            )
        if events := [f"{name} ({size})" for name, size in self.events.items()]:
            more = f"; and {len(events) - _MAX_LISTED} more" if len(events) > _MAX_LISTED else ""
            notes.append(f"Found events that recur: {'; '.join(events[:_MAX_LISTED])}{more}.")
        if findings.closed_steps:
            notes.append(f"It is always zero at some times, and so is the forecast in {findings.closed_steps} step(s).")
        if findings.borrows_season:
            notes.append("It is too short to show a season, so it takes that of the table's other series.")
        if window := int(findings.window):
            notes.append(f"Learned from the latest {window:,} rows.")
        return notes

    def _cautions(self) -> list[str]:
        findings, results, notes = self._findings, self._results, []
        if findings.doubt:
            notes.append("Its last rows may be a passing blip or a new level, so the interval allows for both.")
        if outside := dict.fromkeys(
            column.name for column, flag in zip(results.panel.input_columns, findings.outside, strict=False) if flag
        ):
            notes.append(
                f"The future of {listed(outside)} is far outside its past, so its effect is unknown and held back."
            )
        if unseen := self._months_never_seen():
            notes.append(
                f"It has never had a value in {', '.join(unseen)}, so the forecast for those months is a guess."
            )
        distribution, place = self._forecasts.prediction.distribution, self._place
        # An interval that stops at zero is no news, unless the user set that bound.
        values = self.values if results.fit.settings.bounds else self.values[:, :1]
        is_at_bound = (values == distribution.low[place]) | (values == distribution.high[place])
        if (clipped := int(is_at_bound.any(axis=1).sum()) - findings.closed_steps) > 0 and not (
            findings.is_intermittent or (findings.is_exact and not self.history.any())
        ):
            why = "the given bounds" if results.fit.settings.bounds else "zero, as the series was never negative"
            notes.append(
                f"Clipped the forecast or its interval in {clipped} step(s) at {why} (see {option('bounds')})."
            )
        return notes

    def _months_never_seen(self) -> list[str]:
        history, calendar = self.history, self.timeline.calendar
        if (
            not self.timeline.is_dated
            or not np.isnan(history).any()
            or (isinstance(calendar, Months) and calendar.step > 3)
        ):
            return []
        rows = self._results.panel.starts[self._series] + np.arange(len(history) + len(self.values))
        months = month_numbers(self.timeline.wall_times(rows))
        if months[len(history) - 1] - months[0] < 12:
            return []
        unseen = np.setdiff1d(months[len(history) :] % 12, months[: len(history)][~np.isnan(history)] % 12)
        return [MONTH_NAMES[month] for month in unseen]
