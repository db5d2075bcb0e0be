"""Reservoirs in closed loop, with settings found by a search, and a quick test of whether a series needs them."""

import numpy as np
from scipy import ndimage

from yoin._base import Bools, Floats, Ints
from yoin._base.scaling import centre_and_scale
from yoin._base.threads import map_on_threads
from yoin.forecasting.models.reservoirs import shared_network
from yoin.forecasting.preprocessing.origins import Origins
from yoin.linear.normal_equations import ridge_weights
from yoin.reservoir.kernels.blocks import all_states
from yoin.reservoir.kernels.lane_loops import Loop, run_loops
from yoin.reservoir.search.closed_loops import closed_loop_settings, fit_closed_loop
from yoin.reservoir.search.hyperparameters import Hyperparameters

_GAIN = 0.65  # closed loops are tried where the quick test's reservoir leaves less than this of the linear error
_NOISELESS = 1e-3  # a one-step error, in deviations
MIN_ROWS = 200
_MAX_ROWS, _TEST_ROWS = 10_000, 3000
_WASHOUT, _WARM_UP = 50, 400
_MAX_UNITS, _TEST_UNITS, _TEST_LAGS = 300, 80, 30
_COPIES = 5  # one loop alone sometimes runs away; their median seldom does
_REFIT_EVERY = 6  # origins
_EFFORT, _SLACK = 0.5, 0.3
_TESTER = {"radius": 0.95, "input_scale": 0.8, "bias_scale": 0.5, "slowest": 0.1}
# The search sees only the rows before the backtest, and can be unlucky. These two settings seldom do badly.
_STANDBYS = (Hyperparameters(0.9, 0.5, (1.0, 1.0), 0.4), Hyperparameters(0.95, 0.8, (0.1, 1.0), 0.5))
_MIN_STANDBY_ROWS = 1000  # they have no training noise, so they need many rows to stay steady
KINDS = ("searched", "median of three settings")
_BURST_ROWS = 3
_SKEWED = 0.5


class _Scale:
    """Standardises columns, after a square root of each that is never negative and has a long upper tail."""

    def __init__(self, columns: Floats) -> None:
        centre, scale = centre_and_scale(columns)
        standard = (columns - centre) / scale
        self.is_rooted = (columns.min(axis=0) >= 0) & (np.mean(standard * standard * standard, axis=0) > _SKEWED)
        self.centre, self.scale = centre_and_scale(self._root(columns)) if self.is_rooted.any() else (centre, scale)

    def apply(self, columns: Floats) -> Floats:
        return (self._root(columns) - self.centre) / self.scale

    def restore(self, columns: Floats) -> Floats:
        raw = self.centre + self.scale * columns
        return np.where(self.is_rooted, raw * np.abs(raw), raw)

    def _root(self, columns: Floats) -> Floats:
        return np.where(self.is_rooted, np.sign(columns) * np.sqrt(np.abs(columns)), columns)


def _columns(origins: Origins, members: Ints, rows: int) -> tuple[Floats, Bools]:
    """The latest values of origins that share their rows, in the user's units, and the rows that all of them trust."""
    values, raw, trusted, is_outlier = (
        np.column_stack([origins.windows.part(flat, member)[-rows:] for member in members])
        for flat in (origins.past.values, origins.past.with_outliers, origins.past.trusted, origins.past.is_outlier)
    )
    # To a linear model a burst is an outlier, but here it may be the dynamics.
    if is_outlier.any():
        is_burst = ndimage.binary_opening(is_outlier, np.ones((_BURST_ROWS, 1)))
        values, trusted = np.where(is_burst, raw, values), trusted | is_burst
    return values * origins.units[members], np.asarray(trusted.all(axis=1))


def needs_closed_loops(origins: Origins, members: Ints) -> bool:
    linear, nonlinear = _held_out_errors(origins, members)
    # On a smooth series without noise, a linear model is nearly exact for some steps whatever the dynamics are.
    return bool((nonlinear < _GAIN * linear).any() or (linear[0] < _NOISELESS).all())


def _held_out_errors(origins: Origins, members: Ints) -> tuple[Floats, Floats]:
    """(steps, members): those of a linear autoregression, and of one with a reservoir's states beside its lags."""
    values, trusted = _columns(origins, members, _TEST_ROWS)
    outputs = len(members)
    if trusted[_WASHOUT:].sum() < MIN_ROWS - _WASHOUT:
        return np.ones((2, outputs)), np.ones((2, outputs))
    rows = _Scale(values).apply(values)
    states = all_states(shared_network(_TEST_UNITS, outputs, origins.batch.seed, **_TESTER), [rows])
    periods = {round(period) for period in origins.traits.seasons[members[0]] if len(rows) > 3 * period > 0}
    errors = []
    # Noise hides most of the gain one step ahead, so look further as well.
    for step in (1, 8):
        recent = range(step, step + max(4, min(_TEST_LAGS, len(rows) // 15) // outputs))
        seasonal = (lag for period in periods for lag in (*range(period - 2, period + 4), period + step))
        lags = np.array(sorted(lag for lag in {*recent, *seasonal} if lag >= step))
        times = lags[-1] + np.flatnonzero(trusted[lags[-1] :])
        lagged = rows[times[:, None] - lags].reshape(len(times), -1)
        table = np.column_stack([np.ones(len(times)), lagged, states[times - step], rows[times]])
        everything = table.shape[1] - outputs
        train, test = np.split(table[_WASHOUT // 2 :], [len(table) * 3 // 4 - _WASHOUT // 2])
        gram = train.T @ train
        for size, ridge in ((everything - _TEST_UNITS, 1e-8), (everything, 1e-6), (everything, 1e-2)):
            weights = ridge_weights(gram, size, outputs, ridge)
            misses = np.abs(test[:, everything:] - test[:, :size] @ weights)
            errors.append(misses.mean(axis=0) + 1e-7)
    by_step = np.reshape(errors, (2, 3, outputs))
    return by_step[:, 0], np.fmin(by_step[:, 1], by_step[:, 2])


def closed_loop_paths(origins: Origins, members: Ints) -> Floats:
    """(KINDS, origins, members, horizon), for `members` (origins, members) of one group, which run side by side."""
    seen = [_columns(origins, each, _MAX_ROWS) for each in members]
    units, seed = min(_MAX_UNITS, 50 * (1 + len(seen[0][0]) // 400)), origins.batch.seed * _COPIES
    searched = closed_loop_settings(
        _Scale(seen[0][0]).apply(seen[0][0]), _settled(seen[0][1]), seed=seed, units=units, effort=_EFFORT
    )
    # Hyperparameters and readouts from an earlier origin are as honest as fresh ones, and much cheaper.
    blocks = [seen[first : first + _REFIT_EVERY] for first in range(0, len(seen), _REFIT_EVERY)]

    def paths_with(settings: Hyperparameters) -> Floats:
        return np.concatenate([_median_loops(block, settings, units, seed, origins.horizon) for block in blocks])

    own = paths_with(searched)
    if len(seen[0][0]) >= _MIN_STANDBY_ROWS:
        median = np.median([own, *map(paths_with, _STANDBYS)], axis=0)
    else:
        median = np.full_like(own, np.nan)
    return np.array([own, median]).mT / origins.units[members][..., None]


def _median_loops(
    seen: list[tuple[Floats, Bools]], settings: Hyperparameters, units: int, seed: int, horizon: int
) -> Floats:
    """(origins, horizon, members), from readouts that are fitted at the first of these origins."""
    scale, nothing_known = _Scale(seen[0][0]), np.zeros((horizon, 0))
    fed = [scale.apply(values) for values, _ in seen]

    def run(copy: int) -> Floats:
        network, weights = fit_closed_loop(settings, fed[0], _settled(seen[0][1]), seed=seed + copy, units=units)
        last_states = np.zeros((len(fed), units))
        all_states(network, [rows[-_WARM_UP:] for rows in fed], last_states)
        loops = []
        for rows, state in zip(fed, last_states, strict=True):
            low, high = rows.min(axis=0), rows.max(axis=0)
            slack = _SLACK * (high - low)
            loops.append(Loop(state, nothing_known, weights, low - slack, high + slack))
        return run_loops(network, loops)

    return scale.restore(np.median(map_on_threads(run, range(_COPIES)), axis=0))


def _settled(trusted: Bools) -> Bools:
    """A filled gap misleads the states for some steps after it."""
    settled = np.convolve(~trusted, np.ones(20))[: len(trusted)] == 0
    return settled if settled.sum() > trusted.sum() / 2 else trusted
