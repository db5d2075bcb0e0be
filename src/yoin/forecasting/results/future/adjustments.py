"""What only the user knows, laid over a forecast: a factor or a value for a series or a total, over some dates."""

from typing import Any, NamedTuple

import numpy as np

from yoin._base import Bools, Floats, Ints
from yoin._base.ragged import taken
from yoin.errors import InputError, option
from yoin.forecasting.ensemble.distribution import Distribution
from yoin.forecasting.pipeline import Forecasts
from yoin.forecasting.results.history import History
from yoin.forecasting.results.wording import iso_times


class Change(NamedTuple):
    """One row of the user's table. `first` and `last` are each the span of a time, such as a whole month."""

    row: int
    series: int
    first: tuple[Any, Any]
    last: tuple[Any, Any]
    factor: float  # one of these two is NaN
    value: float


class Adjustment(NamedTuple):
    """Each is (series, steps). An outcome x becomes means + spreads * (x - the mean before)."""

    means: Floats
    spreads: Floats
    is_changed: Bools
    is_given: Bools  # whether the mean is a value that the user gave

    def applied(self, values: Floats, before: Distribution) -> Floats:
        """To (series, steps, any) quantiles or paths. Those of a step that is not adjusted keep every bit."""
        offsets = self.means - self.spreads * before.mean
        low = np.minimum(before.low, self.means)  # a series that has ended is zero, whatever its bounds
        return (self.spreads[..., None] * values + offsets[..., None]).clip(low[..., None], before.high[..., None])

    def of(self, forecasts: Forecasts) -> "Adjustment":
        """From that of the whole panel."""
        return taken(self, (forecasts.part.series, slice(forecasts.horizon)))


def adjustment_of(history: History, forecasts: list[Forecasts], changes: list[Change]) -> Adjustment:
    """For the whole panel. A total's change is spread over its parts by their size, and the totals are summed again."""
    count = len(history.panel)
    horizons, bounds = np.zeros(count, dtype=np.int64), np.zeros((2, count, 1))
    before = np.zeros((count, max(each.horizon for each in forecasts)))
    for each in forecasts:
        series, distribution = each.part.series, each.prediction.distribution
        horizons[series], before[series, : each.horizon] = each.horizon, distribution.mean
        bounds[:, series] = distribution.low, distribution.high

    means, spreads, is_given = before.copy(), np.ones_like(before), np.zeros(before.shape, dtype=np.bool_)
    claimed_by = np.full(before.shape, -1)
    for change in changes:
        steps, parts = _steps(history, change, int(horizons[change.series])), _parts(history, change.series)
        cells, (low, high) = np.ix_(parts, steps), bounds[:, parts]
        if (other := claimed_by[cells].max()) >= 0:
            name = history.panel.names[parts[claimed_by[cells].max(axis=1).argmax()]]
            raise refusal(
                change.row, f"it changes {name} at a time when row {other} does too: keep one, or part their dates"
            )
        claimed_by[cells] = change.row
        if np.isnan(change.value):
            means[cells], spreads[cells] = change.factor * before[cells], change.factor
        else:
            means[cells], is_given[cells] = _spread(change.value, before[cells]), True
            spreads[cells] = _spreads(before[cells], means[cells], low)
        if ((means[cells] < np.minimum(low, before[cells])) | (means[cells] > high)).any():
            raise refusal(
                change.row, f"it takes the forecast out of its bounds: mend it, or give other {option('bounds')}"
            )

    is_changed = claimed_by >= 0
    if history.totals:
        singles, totals = ~history.is_total, history.is_total
        is_changed[totals] = history.members @ (1.0 * is_changed[singles]) > 0
        means[totals] = np.where(is_changed[totals], history.members @ means[singles], before[totals])
        # As for independent counts, a part's share of the total's variance is its share of the total.
        sizes = np.abs(before[singles]) + 1e-300
        variances = (history.members @ (spreads[singles] ** 2 * sizes)) / (history.members @ sizes)
        spreads[totals] = np.where(is_changed[totals], np.sqrt(variances), 1.0)
    return Adjustment(means, spreads, is_changed, is_given)


def _steps(history: History, change: Change, horizon: int) -> Ints:
    """Those whose times lie from the change's first time to its last."""
    panel, name = history.panel, history.panel.names[change.series]
    timeline = panel.timeline_of(change.series)
    rows = panel.starts[change.series] + history.lengths[change.series] + np.arange(horizon)
    times = timeline.wall_times(rows)
    start, end = times[0], times[-1]
    if timeline.is_dated:
        starts, ends = history.row_spans(timeline, rows)
        start, end = starts[0], ends[-1] - 1
    extent = " to ".join(iso_times(timeline, rows[[0, -1]]))
    if change.first[1] < start or change.last[0] > end:
        raise refusal(change.row, f"its dates are outside the horizon of {name}: give times from {extent}")
    steps = np.flatnonzero((change.first[0] <= times) & (times <= change.last[1]))
    if not len(steps):
        raise refusal(change.row, f"no row of {name} lies within its dates: give the times of rows, from {extent}")
    return steps


def _parts(history: History, series: int) -> Ints:
    """A total's parts are those that still run, if any do."""
    if not history.is_total[series]:
        return np.array([series])
    total, members = series - history.members.shape[1], history.members
    parts = members.indices[members.indptr[total] : members.indptr[total + 1]]
    return parts if history.has_ended[parts].all() else parts[~history.has_ended[parts]]


def _spread(value: float, parts: Floats) -> Floats:
    """(parts, steps) that add up to the value. Each moves in proportion to its size, or all alike if none has any."""
    sizes = np.where(np.abs(parts).any(axis=0), np.abs(parts), 1.0)
    shares = sizes / sizes.sum(axis=0)
    return value * shares + np.where((parts < 0).any(axis=0), parts - parts.sum(axis=0) * shares, 0.0)


def _spreads(before: Floats, after: Floats, low: Floats) -> Floats:
    """How a new mean changes the distance to each quantile, in a series that cannot be negative.

    Downwards it is in proportion, so that zero is certain. Upwards it is by the root, as for counts.
    """
    ratios = np.divide(after, before, out=np.ones_like(before), where=(before > 0) & (after >= 0) & (low >= 0))
    return np.minimum(ratios, np.sqrt(ratios))


def refusal(row: int, cause: str) -> InputError:
    return InputError(f"In {option('adjust')}, row {row}: {cause}.")
