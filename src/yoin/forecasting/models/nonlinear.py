"""Reservoirs in closed loop, with settings found by a search, and a quick test of whether a series needs them."""

from typing import NamedTuple

import numpy as np
from scipy import ndimage

from yoin._base import Bools, Floats, Ints
from yoin._base.progress import progress
from yoin._base.threads import map_on_threads
from yoin.forecasting.models.loop_scale import LoopScale
from yoin.forecasting.models.reservoirs import shared_network
from yoin.forecasting.preprocessing.origins import Origins
from yoin.linear.normal_equations import ridge_weights
from yoin.reservoir.kernels.blocks import all_states
from yoin.reservoir.kernels.lane_loops import Loop, run_loops
from yoin.reservoir.search.closed_loops import closed_loop_settings, fit_closed_loop
from yoin.reservoir.search.hyperparameters import Hyperparameters

KINDS = ("searched", "median of three settings")
SETTINGS = 8  # the numbers in which a search's result is kept
MIN_ROWS = 200  # on fewer, a loop of even 50 units is fitted to the noise

_GAIN = 0.65  # closed loops are tried where the quick test's reservoir leaves less than this of the linear error
# Or where a linear model's one-step error is this small, both in deviations and as a share of the usual change.
_NOISELESS, _NOISELESS_CHANGE = 1e-3, 0.02
_TEST_ROWS, _TEST_UNITS, _TEST_LAGS = 3000, 80, 30  # small enough to take about a hundredth of a search
_TESTER = {"radius": 0.95, "input_scale": 0.8, "bias_scale": 0.5, "slowest": 0.1}
_TEST_STEPS = (1, 8)  # noise hides most of the gain one step ahead
_LINEAR_RIDGE, _TEST_RIDGES = 1e-8, (1e-6, 1e-2)  # for a clean series and for a noisy one
_DRIFT_GAIN = 0.9  # a line is taken out if that leaves less than this of the error; a false one would blur an attractor
_WASHOUT, _WARM_UP = 50, 400  # rows for a state to forget its start: roughly, and to rounding

_MAX_ROWS, _MAX_UNITS = 10_000, 300  # more of either costs much, and lengthens a forecast of chaos little
_EFFORT = 0.5  # of the regressor's search, since the backtest checks the result
_COPIES = 5  # one loop alone sometimes runs away; their median seldom does
_REFIT_EVERY = 6  # origins; a readout from an earlier one is as honest as a fresh one, and much cheaper
_SLACK = 0.3  # of the past range: a loop's output is held so near to it
# The search sees only the rows before the backtest, and can be unlucky. These two settings seldom do badly.
_STANDBYS = (Hyperparameters(0.9, 0.5, (1.0, 1.0), 0.4), Hyperparameters(0.95, 0.8, (0.1, 1.0), 0.5))
_MIN_STANDBY_ROWS = 1000  # they have no training noise, so they need many rows to stay steady
_BURST_ROWS = 3  # so many outliers in a row are taken for dynamics
_GAP_ECHO = 20  # rows for which a filled gap misleads the states


class _Seen(NamedTuple):
    """The latest rows of origins that share them."""

    values: Floats  # (rows, members), in the user's units
    trusted: Bools  # by all the members
    end: int  # the rows of the series up to the last of them


def _seen(origins: Origins, members: Ints, rows: int) -> _Seen:
    values, raw, trusted, is_outlier = (
        np.column_stack([origins.windows.part(flat, member)[-rows:] for member in members])
        for flat in (origins.past.values, origins.past.with_outliers, origins.past.trusted, origins.past.is_outlier)
    )
    # To a linear model a burst is an outlier, and its flanks are outliers in part, but here they may be the dynamics.
    is_burst = ndimage.binary_opening(is_outlier, np.ones((_BURST_ROWS, 1)))
    trusted = trusted | is_burst
    values = np.where(trusted, raw, values)
    return _Seen(values * origins.units[members], np.asarray(trusted.all(axis=1)), int(origins.ends[members[0]]))


def needs_closed_loops(origins: Origins, members: Ints) -> bool:
    values, trusted, end = _seen(origins, members, _TEST_ROWS)
    if trusted[_WASHOUT:].sum() < MIN_ROWS - _WASHOUT:
        return False
    rows = LoopScale(values, end, drifts=True).apply(values, end)
    linear, nonlinear = _held_out_errors(rows, trusted, origins.traits.seasons[members[0]], origins.batch.seed)
    # On a smooth series without noise, a linear model is nearly exact for some steps whatever the dynamics are.
    # A running total is smooth too, but its changes are noise.
    noiseless = np.minimum(_NOISELESS, _NOISELESS_CHANGE * np.diff(rows, axis=0).std(axis=0))
    return bool((nonlinear < _GAIN * linear).any() or (linear[0] < noiseless).all())


def _held_out_errors(rows: Floats, trusted: Bools, seasons: Floats, seed: int) -> tuple[Floats, Floats]:
    """(steps, members): those of a linear autoregression, and of one with a reservoir's states beside its lags."""
    outputs = rows.shape[1]
    states = all_states(shared_network(_TEST_UNITS, outputs, seed, **_TESTER), [rows])
    periods = {round(period) for period in seasons if len(rows) > 3 * period > 0}
    recent_lags = max(4, min(_TEST_LAGS, len(rows) // 15) // outputs)
    errors = []
    for step in _TEST_STEPS:
        seasonal = (lag for period in periods for lag in (*range(period - 2, period + 4), period + step))
        lags = np.array(sorted(lag for lag in {*range(step, step + recent_lags), *seasonal} if lag >= step))
        times = lags[-1] + np.flatnonzero(trusted[lags[-1] :])
        lagged = rows[times[:, None] - lags].reshape(len(times), -1)
        table = np.column_stack([np.ones(len(times)), lagged, states[times - step], rows[times]])
        features, first_held_out = table.shape[1] - outputs, len(table) * 3 // 4
        train, test = table[_WASHOUT // 2 : first_held_out], table[first_held_out:]
        gram = train.T @ train
        for size, ridge in [(features - _TEST_UNITS, _LINEAR_RIDGE), *((features, ridge) for ridge in _TEST_RIDGES)]:
            misses = test[:, features:] - test[:, :size] @ ridge_weights(gram, size, outputs, ridge)
            errors.append(np.abs(misses).mean(axis=0) + 1e-7)
    by_step = np.reshape(errors, (len(_TEST_STEPS), -1, outputs))
    return by_step[:, 0], np.fmin.reduce(by_step[:, 1:], axis=1)


def _drifts(origins: Origins, members: Ints) -> bool:
    """Whether the quick test's reservoir does clearly better once a line is taken out."""
    values, trusted, end = _seen(origins, members, _TEST_ROWS)
    errors = []
    for drifts in (True, False):
        scale = LoopScale(values, end, drifts)
        seasons, seed = origins.traits.seasons[members[0]], origins.batch.seed
        errors.append(_held_out_errors(scale.apply(values, end), trusted, seasons, seed)[1] * scale.deviations)
    return bool(np.mean(errors[0] / errors[1]) < _DRIFT_GAIN)


def searched_settings(origins: Origins, members: Ints) -> Floats:
    """(SETTINGS,), for one origin of each member of a group. A ridge that is left to the fit is NaN."""
    values, trusted, end = _seen(origins, members, _MAX_ROWS)
    drifts, seed = _drifts(origins, members), origins.batch.seed * _COPIES
    rows = LoopScale(values, end, drifts).apply(values, end)
    best = closed_loop_settings(rows, _settled(trusted), seed=seed, units=_units(len(rows)), effort=_EFFORT)
    ridge = np.nan if isinstance(best.ridge, str) else best.ridge
    return np.array([best.spectral_radius, best.input_scale, *best.leak, best.bias_scale, best.noise, ridge, drifts])


def closed_loop_paths(origins: Origins, members: Ints, searched: Floats) -> Floats:
    """(KINDS, origins, members, horizon), for `members` (origins, members) of one group, which run side by side."""
    radius, input_scale, slowest, fastest, bias_scale, noise, ridge, drifts = searched.tolist()
    own = Hyperparameters(
        radius, input_scale, (slowest, fastest), bias_scale, noise, "auto" if np.isnan(ridge) else ridge
    )
    seen = [_seen(origins, each, _MAX_ROWS) for each in members]
    has_standbys, units = len(seen[0].values) >= _MIN_STANDBY_ROWS, _units(len(seen[0].values))
    all_settings = [own, *_STANDBYS] if has_standbys else [own]

    paths = np.empty((len(all_settings), len(seen), origins.horizon, members.shape[1]))
    with progress("Running the closed loops", len(all_settings) * len(seen)) as advance:
        for settings, found in zip(all_settings, paths, strict=True):
            for first in range(0, len(seen), _REFIT_EVERY):
                block = slice(first, first + _REFIT_EVERY)
                found[block] = _median_loops(
                    seen[block], settings, bool(drifts), units, origins.batch.seed, origins.horizon
                )
                advance(len(seen[block]))
    median = np.median(paths, axis=0) if has_standbys else np.full_like(paths[0], np.nan)
    return np.array([paths[0], median]).mT / origins.units[members][..., None]


def _units(rows: int) -> int:
    """About one for every eight rows, in steps of 50."""
    return min(_MAX_UNITS, 50 * (1 + rows // 400))


def _median_loops(
    seen: list[_Seen], settings: Hyperparameters, drifts: bool, units: int, seed: int, horizon: int
) -> Floats:
    """(origins, horizon, members), from readouts that are fitted at the first of these origins."""
    scale, nothing_known = LoopScale(seen[0].values, seen[0].end, drifts), np.zeros((horizon, 0))
    inputs, trusted = [scale.apply(values, end) for values, _, end in seen], _settled(seen[0].trusted)

    def run(copy: int) -> Floats:
        network, weights = fit_closed_loop(settings, inputs[0], trusted, seed=seed * _COPIES + copy, units=units)
        last_states = np.zeros((len(inputs), units))
        all_states(network, [rows[-_WARM_UP:] for rows in inputs], last_states)
        loops = []
        for rows, state in zip(inputs, last_states, strict=True):
            low, high = rows.min(axis=0), rows.max(axis=0)
            slack = _SLACK * (high - low)
            loops.append(Loop(state, nothing_known, weights, low - slack, high + slack))
        return run_loops(network, loops)

    medians = np.median(map_on_threads(run, range(_COPIES)), axis=0)
    return np.array([scale.restore(path, own.end + horizon) for path, own in zip(medians, seen, strict=True)])


def _settled(trusted: Bools) -> Bools:
    """Without the rows just after a gap, unless those are most of them."""
    settled = np.convolve(~trusted, np.ones(_GAP_ECHO))[: len(trusted)] == 0
    return settled if settled.sum() > trusted.sum() / 2 else trusted
