"""What a table's series have in common: the effects of their inputs, and the shape of their first season."""

from typing import NamedTuple

import numpy as np

from yoin._base import Floats, Ints
from yoin._base.ragged import ranges
from yoin.forecasting.preprocessing.batch import MIN_ROWS, Batch, Shared
from yoin.forecasting.preprocessing.closures import closing_states
from yoin.forecasting.preprocessing.effects import Effect
from yoin.forecasting.preprocessing.evidence import smoothstep
from yoin.forecasting.preprocessing.origins import Origins
from yoin.forecasting.preprocessing.windows import Windows

_MIN_SERIES = 3  # two cannot show how far series differ
_OWN_CYCLES = (1.5, 3.0)  # from the first to the second, a series' own season takes over
_CONTRADICTED = (1.1, 1.9)  # a borrowed season that makes the changes so much larger is not the series' own
_FEW_ROWS = (3, 8)  # so few cannot contradict it
_LEAST_VARIANCE = 0.02  # of a slope between series, as a share of its square


class SharedSums(NamedTuple):
    slopes: Floats  # (5, columns): the sums of 1, w, w^2, w b and w b^2, for slopes b of precision w
    seasons: dict[int, Floats]  # for a period, (3, slots): the sums of 1, the shape, and its square
    closures: Floats  # see `closing_states`
    changes: Floats  # (2,): the sums of 1, and of the mean size of a change as a share of the level

    def plus(self, other: "SharedSums") -> "SharedSums":
        periods = sorted(self.seasons.keys() | other.seasons.keys())
        seasons = {period: np.add(self.seasons.get(period, 0), other.seasons.get(period, 0)) for period in periods}
        return SharedSums(
            self.slopes + other.slopes, seasons, self.closures + other.closures, self.changes + other.changes
        )

    def shared(self) -> Shared:
        # DerSimonian and Laird's estimate of the variance between series.
        count, weight, weight_squares, total, squares = self.slopes
        weight = np.where(count >= _MIN_SERIES, weight, np.nan)
        means = total / weight
        variances = (squares - total * means - (count - 1)) / (weight - weight_squares / weight + 1e-300)
        seasons = {}
        for period, (counts, sums, square_sums) in self.seasons.items():
            if counts[0] >= _MIN_SERIES:
                shape = sums / counts
                # The share of the series' own shapes that the common one explains, beyond what chance would.
                explained = (shape @ shape * counts[0] ** 2 / (square_sums.sum() + 1e-300) - 1) / (counts[0] - 1)
                seasons[period] = shape * np.clip(3 * explained, 0, 1)
        closed, seen = self.closures
        return Shared(
            slopes=np.stack([means, np.maximum(variances, _LEAST_VARIANCE * means**2 + 1 / weight)]),
            seasons=seasons,
            closes=closed / np.maximum(seen, _MIN_SERIES - 1),
            volatility=float(self.changes[1] / self.changes[0]),
        )


def shared_sums(origins: Origins, latest: Ints) -> SharedSums:
    """From those origins, one for each series."""
    batch, slopes, seasons = origins.batch, np.zeros((5, 0)), {}
    if origins.effects.inputs is not None:
        estimates, precisions = origins.effects.inputs.log_slopes[:, latest]
        # No one series, however exact, may speak for the rest.
        weights = np.where(precisions > 1e-3, 1 / (1 / (precisions + 1e-300) + 0.01 * estimates**2 + 1e-8), 0)
        slopes = np.array([weights > 0, weights, weights**2, weights * estimates, weights * estimates**2]).sum(axis=1)
    if batch.phases is not None:
        periods, phases = batch.periods[origins.series[latest], 0], batch.phases[origins.series[latest]]
        is_usable = (
            (phases >= 0) & (origins.windows.lengths[latest] >= 2 * periods) & (origins.traits.floor[latest] == 0)
        )
        patterns = origins.log.seasons.past[0] * origins.windows.each(
            origins.log.scale * (origins.traits.seasons[:, 0] == batch.periods[origins.series, 0])
        )
        for period in np.unique(periods[is_usable]).astype(np.int64).tolist():
            own = is_usable & (periods == period)
            back = (phases[own, None] + origins.ends[latest[own], None] - 1 - np.arange(period)) % period + 1
            shapes = patterns[origins.windows.offsets[latest[own] + 1, None] - back]
            seasons[period] = np.array([np.ones_like(shapes), shapes, shapes**2]).sum(axis=1)
    windows, values = origins.windows, origins.past.values
    changes = (windows.mean(np.abs(windows.changes(values))) / (windows.mean(np.abs(values)) + 1e-300))[latest]
    return SharedSums(slopes, seasons, _closing_states(batch), np.array([len(latest), changes.clip(max=1).sum()]))


def _closing_states(batch: Batch) -> Floats:
    """From all the rows, since a first closure may come after the last origin."""
    if batch.known is None:
        return np.zeros((2, 0, 2))
    targets = Windows(batch.layout.lengths[: batch.targets])
    flags = batch.known.inputs[ranges(batch.known.layout.offsets[: batch.targets], targets.lengths)] != 0
    return closing_states(targets, batch.values[: len(flags)], flags)


def borrowed_season(batch: Batch, series: Ints, ends: Ints, windows: Windows, values: Floats) -> Effect | None:
    """The table's season, for the windows that are too short to know their own well."""
    if batch.phases is None or batch.shared is None:
        return None
    periods, phases = batch.periods[series, 0], batch.phases[series]
    borrows = (phases >= 0) & (windows.lengths < _OWN_CYCLES[1] * periods) & (windows.min(values) >= 0)
    past, ahead = np.zeros(len(values)), np.zeros((len(windows), batch.horizon))
    for period, shape in batch.shared.seasons.items():
        chosen = np.flatnonzero(borrows & (periods == period))
        some, rows = windows.select(chosen)
        past[rows] = shape[(some.positions + some.each(phases[chosen] + ends[chosen] - some.lengths)) % period]
        ahead[chosen] = shape[((phases + ends)[chosen, None] + np.arange(batch.horizon)) % period]
    if not past.any():
        return None
    before, after = (
        windows.std(windows.changes(part)) / (windows.mean(np.abs(part)) + 1e-300)
        for part in (values, values / np.exp(past))
    )
    contradiction = smoothstep(after / (before + 1e-100), *_CONTRADICTED) * smoothstep(windows.lengths, *_FEW_ROWS)
    weights = (1 - contradiction) * (1 - smoothstep(windows.lengths / np.maximum(periods, 1), *_OWN_CYCLES))
    weights *= (before > 0) | (windows.lengths <= MIN_ROWS)
    return Effect(past * windows.each(weights), ahead * weights[:, None], np.ones(len(windows), dtype=np.bool_))
