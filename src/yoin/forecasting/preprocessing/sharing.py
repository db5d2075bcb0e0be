"""What a table's series have in common: the effects of their inputs, and the shape of their first season."""

from typing import NamedTuple

import numpy as np

from yoin._base import Floats, Ints
from yoin.forecasting.preprocessing.batch import Batch, Shared
from yoin.forecasting.preprocessing.effects import Effect
from yoin.forecasting.preprocessing.origins import Origins
from yoin.forecasting.preprocessing.windows import Windows

_MIN_SERIES = 3
_OWN_FROM = 3  # cycles: a series that has shown no season in so many has none
_CONTRADICTED = 1.5  # a borrowed season that makes the changes so much larger is not the series' own
_LEAST_VARIANCE = 0.02  # of a slope between series, as a share of its square


class SharedSums(NamedTuple):
    slopes: Floats  # (5, columns): the sums of 1, w, w^2, w b and w b^2, for slopes b of precision w
    seasons: dict[int, Floats]  # for a period, (3, slots): the sums of 1, the shape, and its square

    def plus(self, other: "SharedSums") -> "SharedSums":
        periods = sorted(self.seasons.keys() | other.seasons.keys())
        seasons = {period: np.add(self.seasons.get(period, 0), other.seasons.get(period, 0)) for period in periods}
        return SharedSums(self.slopes + other.slopes, seasons)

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
        return Shared(np.stack([means, np.maximum(variances, _LEAST_VARIANCE * means**2 + 1 / weight)]), seasons)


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
    return SharedSums(slopes, seasons)


def borrowed_season(
    batch: Batch, series: Ints, ends: Ints, windows: Windows, values: Floats, seasons: Floats
) -> Effect | None:
    """The table's season, for the windows that are too short to show their own."""
    if batch.phases is None or batch.shared is None:
        return None
    periods, phases = batch.periods[series, 0], batch.phases[series]
    borrows = (
        (phases >= 0) & (seasons[:, 0] == 0) & (windows.lengths < _OWN_FROM * periods) & (windows.min(values) >= 0)
    )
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
    is_kept = (after <= _CONTRADICTED * before) | ((windows.lengths < 6) & (before > 0))
    return Effect(past * windows.each(is_kept), ahead * is_kept[:, None], np.ones(len(windows), dtype=np.bool_))
