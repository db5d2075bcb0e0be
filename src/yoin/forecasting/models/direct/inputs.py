"""The known inputs as features: how each departs from its own past, and what such departures have lately been worth."""

from typing import NamedTuple

import numpy as np

from yoin._base import Floats, Singles
from yoin._simd.compiler import kernel
from yoin.forecasting.models.direct.examples import Examples, Filter
from yoin.forecasting.models.direct.pools import Pool
from yoin.forecasting.models.direct.running import exponential_mean, lagged, moving_mean

_MAX_INPUTS = 6  # each adds about ten features, so only those that move most with the series are used
_RATE, _PROFILE_RATE, _SLOW_CYCLES = 0.2, 0.35, 8  # as for the series' own filters
_MEMORIES = (4, 24)  # in cycles, of the local slopes: a price's answer to the wind changes within days
_RIDGE = 0.1  # of the inputs' mean variance in that memory


class InputFilters(NamedTuple):
    """Of one input. Tables reach to the end of the horizon."""

    values: Singles
    cycle_mean: Singles
    slow_level: Singles
    changes: list[Singles]  # read at the target
    pasts: list[Filter]  # what the series' own filters have seen of this input, to subtract from it at the target
    surprise: Singles  # its departure from its profile, read at the origin
    slopes: Singles  # (memories, series, columns)


def input_filters(pool: Pool, cycle: int) -> list[InputFilters]:
    if not len(pool.inputs):
        return []
    own = _surprise(pool.values, cycle)
    surprises = np.array([_surprise(table, cycle) for table in pool.inputs])
    is_seen = ~np.isnan(own + pool.outcomes)
    own, seen = np.where(is_seen, own, 0), np.where(is_seen, surprises[..., : own.shape[1]], 0)
    chosen = _most_correlated(seen[..., : pool.columns[0] + 1], own[:, : pool.columns[0] + 1])
    slopes = np.stack([local_slopes(seen[chosen], own, 1 / (memory * cycle)) for memory in _MEMORIES], axis=1)

    found = []
    for values, surprise, own_slopes in zip(pool.inputs[chosen], surprises[chosen], slopes, strict=True):
        cycle_mean, slow_level = moving_mean(values, cycle), exponential_mean(values, 1 / (_SLOW_CYCLES * cycle))
        changes = [values - lagged(values, 1), values - exponential_mean(values, _RATE)]
        pasts = [Filter(values), Filter(slow_level), Filter(values, cycle)]
        pasts += [Filter(exponential_mean(values, _PROFILE_RATE, period), period) for period in pool.periods[:2]]
        found.append(InputFilters(values, cycle_mean, slow_level, changes, pasts, surprise, own_slopes))
    return found


def input_departures(filters: InputFilters, examples: Examples) -> Singles:
    """(departures, examples), in deviations of the input."""
    ahead = examples.at_target(filters.values)
    return np.array(
        [
            *(ahead - examples.read(*past) for past in filters.pasts),
            *(examples.at_target(change) for change in filters.changes),
            examples.at_target(filters.cycle_mean) - examples.read(filters.cycle_mean),
            examples.read(filters.surprise),
        ]
    )


def _surprise(table: Singles, cycle: int) -> Singles:
    return table - lagged(exponential_mean(table, _RATE, cycle), cycle)


def _most_correlated(inputs: Singles, values: Singles) -> list[int]:
    """The inputs with the largest mean squared correlation, over the series."""
    squares = np.vecdot(inputs, inputs) * np.vecdot(values, values) + 1e-12
    strengths = (np.vecdot(inputs, values) ** 2 / squares).mean(axis=1)
    return sorted(np.argsort(-strengths, kind="stable")[:_MAX_INPUTS].tolist())


def local_slopes(inputs: Singles, values: Singles, rate: float) -> Singles:
    """(inputs, series, columns): the ridge regression of the values on the inputs, with exponential forgetting.

    Each column takes one Gauss-Seidel sweep from the slopes before it, which keeps up with so slow a change.
    """
    slopes = np.empty_like(inputs)
    _local_slopes(inputs, values, rate, np.empty((len(inputs), len(inputs) + 1)), np.empty(len(inputs)), slopes)
    return slopes


@kernel
def _local_slopes(inputs: Singles, values: Singles, rate: float, gram: Floats, latest: Floats, slopes: Singles) -> None:
    count = len(inputs)
    for series in range(len(values)):
        for row in range(count):
            latest[row] = 0.0
            for other in range(count + 1):
                gram[row, other] = 0.0
        for column in range(values.shape[1]):
            ridge = 1e-5  # for inputs that have lately stood still
            for row in range(count):
                own = inputs[row, series, column]
                for other in range(count):
                    gram[row, other] += rate * (own * inputs[other, series, column] - gram[row, other])
                gram[row, count] += rate * (own * values[series, column] - gram[row, count])
                ridge += _RIDGE * gram[row, row] / count
            for row in range(count):
                rest = gram[row, count] - ridge * latest[row]
                for other in range(count):
                    rest -= gram[row, other] * latest[other]
                latest[row] += rest / (gram[row, row] + ridge)
                slopes[row, series, column] = latest[row]
