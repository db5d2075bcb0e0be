"""Reservoirs driven only by what is known ahead: the inputs and the calendar.

They learn nonlinear and delayed effects. The series, or its logarithm, is regressed on the states, the drive and
a slow level. An autoregression forecasts what is left.
"""

from itertools import pairwise

import numpy as np

from yoin._base import Bools, Floats, Ints
from yoin._base.time_units import DAY
from yoin.forecasting.models.autoregression import autoregression
from yoin.forecasting.models.candidate import Forecast
from yoin.forecasting.models.reservoirs import shared_network
from yoin.forecasting.preprocessing.origins import Origins
from yoin.forecasting.preprocessing.windows import Windows
from yoin.linear.normal_equations import DiscountedRidge
from yoin.reservoir.kernels.blocks import all_states

NAMES = ("driven reservoir", "driven reservoir, with holidays as Sundays")
HEAD_START = 0.8  # they know what no other candidate does, and so count as much as all those together
_MIN_ROWS, _MIN_DAYS, _DAYS_WITHOUT_INPUTS = 150, 28, 400
_MAX_ROWS, _RESIDUAL_ROWS = 27_000, 3000
_UNITS, _UNITS_WITHIN_DAYS, _UNITS_WITHOUT_INPUTS = 200, 320, 80
_RIDGE, _RAMP_DAYS, _MAX_RAMPS, _HALF_LIFE_DAYS = 0.7, 28, 40, 365
_YEAR_HATS = 36
_RAMP_SCALE, _HAT_SCALE = (
    0.4,
    2.0,
)  # so that a dip which came with the year before counts as the year's, not the level's
_HUBER = 2.5  # median errors
_REACH = 0.25  # of its past range: an input counts as no further outside that


def suits(first_origins: Origins) -> Bools:
    known, rows = first_origins.batch.known, first_origins.windows.lengths
    if known is None or not first_origins.batch.reservoir:
        return np.zeros(len(first_origins), dtype=np.bool_)
    rows_a_day = known.rows_a_day[first_origins.series]
    if known.inputs.shape[1] or known.days_off is not None:
        is_long = rows >= np.maximum(_MIN_ROWS, _MIN_DAYS * rows_a_day)
    else:
        is_long = (
            (rows_a_day > 0)
            & (rows >= _DAYS_WITHOUT_INPUTS * rows_a_day)
            & (first_origins.traits.shown_seasons[:, 0] > 0)
        )
    return is_long & ~first_origins.traits.is_intermittent & (_MIN_DAYS * rows_a_day < _MAX_ROWS)


def forecast(origins: Origins) -> list[Forecast]:
    # The calendar's events are left to their own estimate, so only the effects of the drive are in the target.
    values = origins.past.values
    days_off = origins.effects.by_name.get("days off")
    for effect in filter(None, (days_off, origins.effects.by_name.get("inputs"))):
        values = effect.restored(origins.windows, values)
    paths = np.full((len(NAMES), len(origins), origins.horizon), np.nan)
    for series in np.unique(origins.series):
        own = np.flatnonzero(origins.series == series)
        for variant, found in enumerate(_Series(origins, own, values).paths()):
            paths[variant, own] = found
    # Far beyond the inputs' past the reservoir knows nothing, so the regression's effect there is left to be added.
    factor, offset = origins.effects.near_inputs.factor_and_offset() if origins.effects.near_inputs else (1.0, 0.0)
    paths = (paths - offset) / factor
    factor, offset = days_off.factor_and_offset() if days_off else (1.0, 0.0)
    return [Forecast((each - offset) / factor) for each in paths]


class _Series:
    """One series at its origins. Scales come from the first origin, and each later one adds its own new rows."""

    def __init__(self, origins: Origins, own: Ints, values: Floats) -> None:
        known, series, self.horizon = origins.batch.known, origins.series[own[0]], origins.horizon
        assert known is not None
        start = origins.ends[own[0]] - min(origins.windows.lengths[own[0]], _MAX_ROWS)
        self.ends = origins.ends[own] - start
        rows = known.layout.offsets[series] + start + np.arange(self.ends[-1] + self.horizon)
        self.inputs = known.inputs[rows]
        if known.days_off is not None:
            self.inputs = np.column_stack([self.inputs, known.days_off[rows]])
        self.rows_a_day = known.rows_a_day[series]
        self.times = known.times[rows] if known.times is not None and self.rows_a_day else None
        self.seasons, self.seed = origins.traits.seasons[own[0]], origins.batch.seed
        self.units = origins.units[own]

        counts = np.diff(self.ends, prepend=0)
        new_rows = [
            np.arange(end - count, end) for end, count in zip(origins.windows.offsets[own + 1], counts, strict=True)
        ]
        targets = np.concatenate([values[new] * unit for new, unit in zip(new_rows, self.units, strict=True)])
        self.weights = 1.0 * np.concatenate([origins.past.trusted[new] for new in new_rows])
        first = targets[: self.ends[0]] / self.units[0]
        self.least = first.min() / 2 * self.units[0] if first.min() > 0.02 * first.mean() > 0 else None
        scaled = self._scaled(targets)
        self.centre, self.scale = scaled[: self.ends[0]].mean(), scaled[: self.ends[0]].std() + 1e-12
        self.targets = (scaled - self.centre) / self.scale

    def _scaled(self, targets: Floats) -> Floats:
        return (
            targets / self.units[0] if self.least is None else np.log(np.maximum(targets, self.least) / self.units[0])
        )

    def paths(self) -> list[Floats]:
        """For each variant that applies, (origins, horizon) in each origin's own units."""
        past = self.inputs[: self.ends[0]]
        is_flag = ((past == 0) | (past == 1)).all(axis=0)
        reach = _REACH * np.ptp(past, axis=0)
        limited = np.clip(self.inputs, past.min(axis=0) - reach, past.max(axis=0) + reach)
        inputs = np.where(
            is_flag, 2 * self.inputs.clip(0, 1), (limited - past.mean(axis=0)) / (past.std(axis=0) + 1e-300)
        )
        inputs = inputs * (reach > 0)
        if self.times is None:
            angles = 2 * np.pi * np.arange(len(inputs))[:, None] / self.seasons[self.seasons > 0]
            return [self._forecasts(np.hstack([inputs, np.sin(angles), np.cos(angles)]), inputs[:, :0])]
        weekdays = (self.times // DAY + 3) % 7
        found = [self._forecasts(np.hstack([inputs, self._calendar(weekdays)]), inputs[:, :0])]
        if (is_off := self._days_off(is_flag, weekdays)) is not None:
            day = round(self.rows_a_day)
            around = [np.pad(is_off, day)[shift : shift + len(is_off)] for shift in (0, 2 * day)]
            drive = np.column_stack([inputs, self._calendar(np.where(is_off, 6, weekdays)), *around])
            years = self.times / (365.25 * DAY) * _YEAR_HATS
            distances = np.abs((years[:, None] - np.arange(_YEAR_HATS) + _YEAR_HATS / 2) % _YEAR_HATS - _YEAR_HATS / 2)
            found.append(self._forecasts(drive, np.maximum(1 - distances, 0)))
        return found

    def _calendar(self, weekdays: Ints) -> Floats:
        assert self.times is not None
        turns = [self.times / (365.25 * DAY)] * bool(self.ends[0] > 180 * self.rows_a_day)
        if self.rows_a_day > 1:
            turns += [self.times % DAY / DAY, 2 * (self.times % DAY) / DAY]
        waves = [wave(2 * np.pi * turn) for turn in turns for wave in (np.sin, np.cos)]
        return np.column_stack([2.0 * (weekdays[:, None] == [0, 4, 5, 6]), *waves])

    def _days_off(self, is_flag: Bools, weekdays: Ints) -> Bools | None:
        """The rows of whichever rare flag makes a weekday most like a Sunday, if any does."""
        count = self.ends[0]
        is_weekday = (weekdays < 5)[:count]
        if not (weekdays[:count] == 6).any() or not is_weekday.any():
            return None
        usual = self.targets[:count][is_weekday].mean()
        sunday, best, most = self.targets[:count][weekdays[:count] == 6].mean() - usual, None, 0.4
        for flag in self.inputs[:, is_flag].T > 0:
            chosen = flag[:count] & is_weekday
            if (
                2 * self.rows_a_day <= chosen.sum() < 0.15 * count
                and (likeness := (self.targets[:count][chosen].mean() - usual) / (sunday + 1e-300)) > most
            ):
                best, most = flag, likeness
        return best

    def _forecasts(self, drive: Floats, others: Floats) -> Floats:
        day = max(self.rows_a_day, 1.0)
        units = _UNITS_WITHIN_DAYS if day > 1 else _UNITS if self.inputs.shape[1] else _UNITS_WITHOUT_INPUTS
        network = shared_network(
            units, drive.shape[1], self.seed, radius=0.5, input_scale=1.7, bias_scale=1.0, slowest=0.05, fast_share=0.5
        )
        ramp = max(_RAMP_DAYS * day, self.ends[0] / _MAX_RAMPS)
        ramps = np.clip(np.arange(len(drive))[:, None] / ramp - np.arange(np.ceil(self.ends[-1] / ramp)), 0, 1)
        features = np.hstack(
            [
                10 * np.ones((len(drive), 1)),
                _RAMP_SCALE * ramps,
                all_states(network, [np.ascontiguousarray(drive)]),
                drive,
                _HAT_SCALE * others,
            ]
        )
        level = slice(1, 1 + ramps.shape[1])

        readout = DiscountedRidge(features.shape[1], _RIDGE, decay=0.5 ** (1 / (_HALF_LIFE_DAYS * day)))
        paths, residuals, trusted = [], [], []
        for begin, end in pairwise([0, *self.ends]):
            recent = slice(max(0, end - _RESIDUAL_ROWS), end)
            weights = readout.add(features[begin:end], self.targets[begin:end], self.weights[begin:end])
            typical_error = np.median(np.abs(self.targets[recent] - features[recent] @ weights))
            weights = readout.reweight(weights, _HUBER * typical_error)
            ahead = features[end : end + self.horizon].copy()
            ahead[:, level] = features[end - 1, level]
            paths.append(ahead @ weights)
            residuals.append(self.targets[recent] - features[recent] @ weights)
            trusted.append(self.weights[recent] > 0)

        lags = sorted({1, 2, 3, *([round(day), round(day) + 1, 2 * round(day)] if day > 1 else [7])})
        windows = Windows(np.array([len(part) for part in residuals]))
        rest = autoregression(
            windows,
            np.concatenate(residuals),
            np.concatenate(trusted),
            np.tile(lags, (len(windows), 1)),
            0.01,
            self.horizon,
        )[0]
        scaled = self.centre + self.scale * (np.array(paths) + rest)
        return (scaled if self.least is None else np.exp(scaled.clip(max=30))) * (self.units[0] / self.units[:, None])
