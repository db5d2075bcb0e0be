"""Reservoirs driven only by what is known ahead: the inputs and the calendar. They learn nonlinear and delayed effects.

    y_t, or its log = w' [1, ramps_t, states_t, drive_t] + e_t

The ramps add up to a slow level, which a forecast holds where it is. An autoregression forecasts e.
"""

from itertools import pairwise

import numpy as np

from yoin._base import Bools, Floats, Ints
from yoin.forecasting.models.autoregression import autoregression
from yoin.forecasting.models.candidate import Forecast
from yoin.forecasting.models.drives import Drive, drives_of
from yoin.forecasting.models.reservoirs import shared_network
from yoin.forecasting.models.stitching import stitching
from yoin.forecasting.preprocessing.origins import Origins
from yoin.forecasting.preprocessing.windows import Windows
from yoin.linear.normal_equations import ColumnBlocks, DiscountedRidge
from yoin.reservoir.kernels.blocks import all_states

NAMES = ("driven reservoir", "driven reservoir, with holidays as Sundays")
HEAD_START = 0.8  # they know what no other candidate does, and so count as much as all those together
_MIN_ROWS, _MIN_DAYS = 150, 28  # about one row for each unit, and each weekday four times
_MAX_ROWS = 27_000  # three years of hours, after which a row has an eighth of its weight
_UNITS, _UNITS_WITHIN_DAYS = 200, 320  # the hours of the day add interactions, and rows to learn them from
# A short memory and strong inputs: the job is more to combine the inputs than to remember them.
_RESERVOIR = {"radius": 0.5, "input_scale": 1.7, "bias_scale": 1.0, "slowest": 0.05, "fast_share": 0.5}
_RIDGE, _HALF_LIFE_DAYS = 0.7, 365  # so that last year's season still counts
_RAMP_DAYS, _MAX_RAMPS = 28, 40  # a quicker level would take the credit for the weather
# Under one ridge, a larger feature is freer. The constant is nearly free, and the level yields to the year's shape.
_CONSTANT_SCALE, _RAMP_SCALE, _YEAR_SCALE = 10.0, 0.4, 2.0
_HUBER = 2.5  # median errors
_RESIDUAL_ROWS, _RESIDUAL_RIDGE = 3000, 0.01  # plenty for the autoregression's six lags
_CLEAR_OF_ZERO = 0.02  # of its mean: a series that keeps above this is fitted in logs
_MAX_LOG = 30.0  # keeps a forecast far from overflow


def suits(first_origins: Origins) -> Bools:
    """Without inputs or holidays, the direct learner does all that they would."""
    known, rows = first_origins.batch.known, first_origins.windows.lengths
    if known is None or not first_origins.batch.reservoir or not (known.inputs.shape[1] or known.days_off is not None):
        return np.zeros(len(first_origins), dtype=np.bool_)
    least_rows = _MIN_DAYS * known.rows_a_day[first_origins.series]
    is_long = (rows >= np.maximum(_MIN_ROWS, least_rows)) & (least_rows < _MAX_ROWS)
    return is_long & ~first_origins.traits.is_intermittent


def forecast(origins: Origins) -> list[Forecast]:
    # The calendar's events are left to their own estimate, so only the effects of the drive are in the target.
    values, days_off = origins.past.values, origins.effects.by_name.get("days off")
    for effect in filter(None, (days_off, origins.effects.by_name.get("inputs"))):
        values = effect.restored(origins.windows, values)
    paths = np.full((len(NAMES), len(origins), origins.horizon), np.nan)
    for series in np.unique(origins.series):
        own = np.flatnonzero(origins.series == series)
        for variant, found in enumerate(_series_paths(origins, own, values)):
            paths[variant, own] = found
    # Far beyond the inputs' past the reservoir knows nothing, so the regression's effect there is left to be added.
    for effect in filter(None, (origins.effects.near_inputs, days_off)):
        factor, offset = effect.factor_and_offset()
        paths = (paths - offset) / factor
    return [Forecast(each) for each in paths]


def _series_paths(origins: Origins, own: Ints, values: Floats) -> list[Floats]:
    """For each variant that applies, (origins, horizon) in each origin's units. Scales come from the first origin."""
    known, series, history = origins.batch.known, origins.series[own[0]], stitching(origins, own, _MAX_ROWS)
    assert known is not None
    targets, first = values[history.rows] * history.units, slice(history.ends[0])
    lowest = targets[first].min()
    in_logs = lowest > _CLEAR_OF_ZERO * targets[first].mean() > 0
    if in_logs:
        targets = np.log(np.maximum(targets, lowest / 2))
    centre, scale = targets[first].mean(), targets[first].std() + 1e-12
    standard, trusted = (targets - centre) / scale, origins.past.trusted[history.rows]

    rows = known.layout.offsets[series] + history.start + np.arange(history.ends[-1] + origins.horizon)
    day, paths = max(known.rows_a_day[series], 1.0), []
    for drive in drives_of(known, series, rows, standard[first], origins.traits.seasons[own[0]]):
        features = _features(drive, history.ends, day, origins.batch.seed)
        found = centre + scale * _fitted_paths(features, standard, trusted, history.ends, day)
        found = np.exp(found.clip(max=_MAX_LOG)) if in_logs else found
        paths.append(found * (origins.units[own[0]] / origins.units[own, None]))
    return paths


def _features(drive: Drive, ends: Ints, day: float, seed: int) -> ColumnBlocks:
    """The first block is the level's."""
    rows = len(drive.channels)
    ramp = max(_RAMP_DAYS * day, ends[0] / _MAX_RAMPS)
    ramps = np.clip(np.arange(rows)[:, None] / ramp - np.arange(np.ceil(ends[-1] / ramp)), 0, 1)
    network = shared_network(_UNITS_WITHIN_DAYS if day > 1 else _UNITS, drive.channels.shape[1], seed, **_RESERVOIR)
    states = all_states(network, [np.ascontiguousarray(drive.channels)])
    constant = np.full((rows, 1), _CONSTANT_SCALE)
    return ColumnBlocks([_RAMP_SCALE * ramps, constant, states, drive.channels, _YEAR_SCALE * drive.year])


def _fitted_paths(features: ColumnBlocks, targets: Floats, trusted: Bools, ends: Ints, day: float) -> Floats:
    """(origins, horizon). Each origin adds its new rows to the readout of the one before."""
    horizon = features.shape[0] - len(targets)
    readout = DiscountedRidge(features.shape[1], _RIDGE, decay=0.5 ** (1 / (_HALF_LIFE_DAYS * day)))
    paths, residuals, recent_rows = [], [], []
    for begin, end in pairwise([0, *ends]):
        recent = slice(max(0, end - _RESIDUAL_ROWS), end)
        weights = readout.add(features[begin:end], targets[begin:end], trusted[begin:end].astype(np.float64))
        typical_error = np.median(np.abs(targets[recent] - features[recent] @ weights))
        weights = readout.reweight(weights, _HUBER * typical_error)
        ahead = features[end : end + horizon]
        ahead.blocks[0] = np.tile(features.blocks[0][end - 1], (horizon, 1))
        paths.append(ahead @ weights)
        residuals.append(targets[recent] - features[recent] @ weights)
        recent_rows.append(trusted[recent])

    lags = sorted({1, 2, 3, *([round(day), round(day) + 1, 2 * round(day)] if day > 1 else [7])})
    windows, all_lags = Windows(np.array([len(part) for part in residuals])), np.tile(lags, (len(ends), 1))
    rest, _ = autoregression(
        windows, np.concatenate(residuals), np.concatenate(recent_rows), all_lags, _RESIDUAL_RIDGE, horizon
    )
    return np.array(paths) + rest
