"""The plain sum of a table's series, which stands for their total where none was forecast. It has no interval."""

from dataclasses import dataclass, replace

import numpy as np

from yoin._base import Bools, Floats, Ints
from yoin.errors import InputError
from yoin.forecasting.results.history import History
from yoin.forecasting.results.past.table import PastForecasts
from yoin.timeseries.layout.columns import Columns
from yoin.timeseries.panel.totals import with_totals

_TESTED_SHARE = 0.9  # of a total, that the series tested from one cutoff must make up


@dataclass(eq=False)
class PlainTotal:
    """For series that do not add up, such as temperatures, it is their average."""

    history: History  # the series on one timeline, and last the total
    is_running: Bools  # for each series: whether it is counted, and goes on to the table's end
    behind: Ints  # for each series: by how many rows it is late
    is_sum: bool
    weights: Floats  # for each of the total's rows, what one series counts for

    @property
    def series(self) -> int:
        return len(self.history.panel) - 1

    @property
    def name(self) -> str:
        return "Total" if self.is_sum else "Average"

    def forecast(self, means: dict[int, Floats]) -> Floats:
        """From each series' means. One that is late holds its last, for the steps that its horizon lacks."""
        running = [series for series in np.flatnonzero(self.is_running).tolist() if series in means]
        if not running:
            return np.zeros(0)
        steps = np.arange(min(len(means[series]) for series in running))
        parts = [means[series][np.minimum(steps + self.behind[series], len(means[series]) - 1)] for series in running]
        return np.sum(parts, axis=0) * self.weights[-1]

    def past(self, past: PastForecasts) -> PastForecasts:
        """From each cutoff, the total plus the series' errors, wherever nearly all of the total was tested."""
        panel, single = self.history.panel, past.in_single_periods()
        shifts, horizon = panel.starts[:-1] - panel.starts[-1], int(single.steps.max(initial=0)) + 1
        keys, groups = np.unique((past.seen + shifts[past.series]) * horizon + past.steps, return_inverse=True)
        seen, row = keys // horizon, keys // horizon + keys % horizon
        total, end = panel.values_of(self.series), panel.offsets[-2]
        rows = np.arange(end) + np.repeat(shifts - panel.offsets[:-2], panel.lengths[:-1])
        sizes = np.bincount(rows, np.nan_to_num(np.abs(panel.values[:end])), len(total))
        kept = np.flatnonzero((np.bincount(groups, np.abs(single.actual)) >= _TESTED_SHARE * sizes[row]) & (seen > 0))
        seen, row = seen[kept], row[kept]

        def summed(values: Floats) -> Floats:
            return total[row] + self.weights[row] * np.bincount(groups, values - single.actual)[kept]

        # The median of a sum is nearer to the sum of the means than to that of the medians.
        methods = [replace(each, forecast=each.mean, median=None).mapped(summed) for each in single.methods]
        horizons = np.append(past.horizons, horizon)
        series = np.full(len(kept), self.series)
        found = PastForecasts(self.history, series, seen, row, total[row], methods, horizons, past.levels)
        return found.as_running_totals() if past.cumulative else found


def plain_total(history: History, is_counted: Bools) -> PlainTotal | None:
    """None unless the series share a unit and a calendar, and several of those counted run to its end."""
    panel, numbers = history.panel, list(range(len(history.panel)))
    if history.totals or not history.has_one_unit or len(panel) < 2:
        return None
    values = panel.values * np.repeat(is_counted, history.lengths)
    numbered = replace(panel, names=numbers, sources=np.array(numbers), values=values)
    try:
        summed, members = with_totals(numbered, numbers, Columns([], ["value"], ["number"], []))
    except InputError:
        return None
    behind = summed.lengths[:-1] - history.lengths
    is_running = is_counted & ~np.isin(numbers, summed.ended)
    if is_running.sum() < 2:
        return None

    weights, is_sum = np.ones(summed.lengths[-1]), bool(history.is_amount[0])
    if not is_sum:
        firsts = summed.starts[:-1] - summed.starts[-1]
        ends = np.where(is_running, len(weights), firsts + history.lengths)
        begun, ended = (np.bincount(rows, is_counted, len(weights) + 1).cumsum()[:-1] for rows in (firsts, ends))
        weights /= np.maximum(begun - ended, 1)
        summed.values_of(len(panel))[:] *= weights
    own = replace(history, panel=summed, members=members, aggregate="sum" if is_sum else "mean")
    return PlainTotal(own, is_running, behind, is_sum, weights)
