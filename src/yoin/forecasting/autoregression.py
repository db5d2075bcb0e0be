"""Candidates that regress each row on earlier rows, with and without the states of a small reservoir."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import lapack

from yoin.forecasting.history import History, View
from yoin.forecasting.reservoirs import shared_network, with_next_inputs
from yoin.numerics import Floats, Ints
from yoin.numerics.compiler import kernel
from yoin.numerics.sequences import split_like
from yoin.reservoir.lane_loops import Loop, run_loops
from yoin.reservoir.stream import all_states

_UNITS = 48
_ROWS_A_WEIGHT = 12
_ROWS_AT_ONCE = 25_000
_CYCLES_TO_LAG = 3  # a season seen fewer times is taken out as a fixed pattern instead
_LEVEL_RIDGES, _CHANGE_RIDGES = (1e-5, 1.0), (5.0, 30.0)  # on the lags, and on the states
_HUBER = 1.5  # a row whose error is more than this many mean errors counts for less


class _Design(NamedTuple):
    """A series for one run of the reservoir, the lags to try on it, and the way back to the user's units."""

    views: list[View]  # one for each target
    series: Floats
    inputs: Floats
    trusted: NDArray[np.bool_]
    lag_sets: dict[str, Ints]
    removed: Floats  # (horizon, targets), to be added back
    change_scale: Floats | None = None  # if `series` holds changes, their unit

    def restore(self, path: Floats) -> Floats:
        if self.change_scale is not None:
            path = self.change_scale * np.cumsum(path, axis=0)
        return np.array([view.restore(part) for view, part in zip(self.views, (path + self.removed).T, strict=True)])


def autoregression_forecasts(origins: list[list[History]], seed: int, reservoir: bool) -> list[dict[str, Floats]]:
    """At each origin, each candidate's (targets, horizon). As many origins as memory allows share the lanes."""
    size = max(1, _ROWS_AT_ONCE // len(origins[-1][0].values))
    batches = (origins[first : first + size] for first in range(0, len(origins), size))
    return [found for batch in batches for found in _forecasts(batch, seed, reservoir)]


def _forecasts(origins: list[list[History]], seed: int, reservoir: bool) -> list[dict[str, Floats]]:
    forecasts: list[dict[str, Floats]] = [{} for _ in origins]
    designs = [(found, design) for found, at in zip(forecasts, origins, strict=True) for design in _designs(at)]
    if not designs:
        return forecasts
    fed = [with_next_inputs(design.series, design.inputs) for _, design in designs]
    channels = fed[0][0].shape[1]
    network = shared_network(_UNITS, channels, seed, radius=0.9, input_scale=0.7, bias_scale=0.5, slowest=0.1)
    sequences = [rows for rows, _ in fed]
    states = split_like(all_states(network, sequences), sequences)
    loops, owners = [], []
    for (found, design), (rows, known), own in zip(designs, fed, states, strict=True):
        low, high = design.series.min(axis=0), design.series.max(axis=0)
        low, high = 2 * low - high, 2 * high - low
        scale = "log" if design.views[0].is_log else "additive"
        for name, lags in design.lag_sets.items():
            fits = _fit(design, rows, own, lags, reservoir)
            for label, weights in zip((name, f"reservoir with {name}"), fits, strict=False):
                loops.append(Loop(rows, own[-1], known, lags, weights, low, high))
                owners.append((found, f"{label} ({scale})", design))
    for (found, name, design), path in zip(owners, run_loops(network, loops), strict=True):
        found[name] = design.restore(path)
    return forecasts


def _designs(histories: list[History]) -> Iterator[_Design]:
    count, inputs = min(len(history.values) for history in histories), histories[0].inputs
    channels = len(histories) + inputs.shape[1]
    trusted = np.logical_and.reduce([history.trusted for history in histories])
    periods = histories[0].seasons if len(histories) == 1 else ()  # joint targets have their seasons taken out
    lagged = [round(period) for period in periods if count >= _CYCLES_TO_LAG * period and period % 1 == 0][:2]
    usable = int(trusted.sum())
    lag_sets = _lag_sets(lagged, usable, channels)
    for views in map(list, zip(*(history.views for history in histories), strict=False)):
        values = np.array([view.values for view in views]).T
        regular = np.array([view.regular for view in views]).T
        if lag_sets:
            left = [round(period) in lagged for period in histories[0].seasons]
            removed = regular - views[0].patterns[np.array(left, dtype=bool)].sum(axis=0)[:, None]
            yield _Design(views, values - removed[:count], inputs, trusted, lag_sets, removed[count:])
        if usable >= 16 * channels and len(lag_sets) <= 1:
            adjusted = values - regular[:count]
            changes = adjusted - np.concatenate([adjusted[:1], adjusted[:-1]])
            scale = np.sqrt((changes * changes).sum(axis=0) / count) + 1e-12
            lags = {"recent changes": np.arange(1, 1 + min(12, max(2, usable // (_ROWS_A_WEIGHT * channels))))}
            yield _Design(views, changes / scale, inputs, trusted, lags, regular[count:] + adjusted[-1], scale)


def _lag_sets(seasons: list[int], rows: int, channels: int) -> dict[str, Ints]:
    """For each kind of lags, the richest set that there are enough rows for."""

    def around(*centres: int, offsets: range = range(-1, 2)) -> list[int]:
        return [1, 2, 3, 4] + [centre + offset for centre in centres for offset in offsets]

    if not seasons:
        options = {"recent lags": [list(range(1, 1 + count)) for count in (24, 12, 4, 2)]}
    else:
        p, q = seasons[0], seasons[-1]
        options = {"seasonal lags": [around(p, 2 * p, 3 * p), [1, 2, p, p + 1, 2 * p, 2 * p + 1], [1, p, p + 1]]}
        if q != p:
            options["lags near both seasons"] = [around(p, q, offsets=range(-2, 4))]
            options["lags across both seasons"] = [around(p, 2 * p, q - p, q)]
    chosen = {}
    for name, sets in options.items():
        for lags in (sorted({lag for lag in option if lag > 0}) for option in sets):
            if rows - lags[-1] >= _ROWS_A_WEIGHT * len(lags) * channels:
                chosen[name] = np.array(lags)
                break
    return chosen


def _fit(design: _Design, rows: Floats, states: Floats, lags: Ints, reservoir: bool) -> list[Floats]:
    """Weights for the lags alone and, if wanted, for the lags and the states."""
    outputs = design.series.shape[1]
    table = lag_table(rows, states, lags, design.trusted, outputs)
    everything = table.shape[1] - outputs
    linear = everything - _UNITS
    penalty = np.repeat(
        (1e-9, *(_LEVEL_RIDGES if design.change_scale is None else _CHANGE_RIDGES)), (1, linear - 1, _UNITS)
    )

    lagged, targets = table[:, :linear], table[:, everything:]
    misses = np.abs(targets - lagged @ ridge_from_sums(lagged.T @ lagged, lagged.T @ targets, penalty)).sum(axis=1)
    limit = _HUBER * misses.sum() / len(misses) + 1e-300
    table *= np.sqrt(limit / np.maximum(misses, limit))[:, None]

    gram, fits = table.T @ table, []
    for size in (linear, everything)[: 1 + reservoir]:
        weights = np.zeros((everything, outputs))
        weights[:size] = ridge_from_sums(gram[:size, :size], gram[:size, everything:], penalty)
        fits.append(weights)
    return fits


def ridge_from_sums(gram: Floats, moments: Floats, penalty: Floats) -> Floats:
    """Solve normal equations with a penalty for each weight. NaN, which rules a candidate out, if that fails."""
    penalised = gram.copy()
    penalised.ravel()[:: len(gram) + 1] += penalty[: len(gram)]
    _, solution, failed = lapack.dposv(penalised.T, moments, overwrite_a=True)
    return solution * np.nan if failed else solution


@kernel
def lag_table(rows: Floats, states: Floats, lags: Ints, trusted: NDArray[np.bool_], outputs: int) -> Floats:
    """For each trusted row: 1, the rows `lags` before it, the state `lags[0]` before it, and its own outputs."""
    channels, units = rows.shape[1], states.shape[1]
    first_state = 1 + len(lags) * channels
    table = np.empty((len(rows) - lags[-1], first_state + units + outputs))
    count = 0
    for time in range(lags[-1], len(rows)):
        if trusted[time]:
            line, state = table[count], states[time - lags[0]]
            line[0] = 1.0
            for index, lag in enumerate(lags):
                for channel in range(channels):
                    line[1 + index * channels + channel] = rows[time - lag, channel]
            tail = line[first_state:]
            for unit in range(units):
                tail[unit] = state[unit]
            for output in range(outputs):
                tail[units + output] = rows[time, output]
            count += 1
    return table[:count]
