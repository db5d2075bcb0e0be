"""Take a series and its forecast apart: trend, seasons, the calendar's effects, each input's, and the rest."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from yoin._base import Floats, Ints
from yoin._base.ragged import ranges
from yoin._base.threads import serial_blas
from yoin.forecasting.preprocessing.batch import Batch, Shared
from yoin.forecasting.preprocessing.effects import Effect
from yoin.forecasting.preprocessing.origins import Origins
from yoin.forecasting.preprocessing.preparation import prepare
from yoin.forecasting.preprocessing.views import is_multiplicative
from yoin.forecasting.preprocessing.windows import Windows


class Components(NamedTuple):
    """Flat arrays over each series' latest rows and then its horizon, in the user's units. They add up to `total`."""

    layout: Windows
    first_rows: Ints
    total: Floats
    trend: Floats
    seasons: dict[float, Floats]
    events: Floats
    inputs: Floats  # (rows, columns of the batch's known inputs)
    closed: Floats

    def at_rows(self, rows: Ints, layout: Windows, first_rows: Ints) -> "Components":
        """Those rows of the flat arrays, in a new layout."""
        return Components(
            layout,
            first_rows,
            total=self.total[rows],
            trend=self.trend[rows],
            seasons={period: part[rows] for period, part in self.seasons.items()},
            events=self.events[rows],
            inputs=self.inputs[rows],
            closed=self.closed[rows],
        )


@serial_blas()
def components_of(batch: Batch, shared: Shared | None, forecasts: Floats) -> Components:
    count = len(forecasts)
    origins = prepare(replace(batch, shared=shared), np.arange(count), batch.layout.lengths[:count])
    windows, units = origins.windows, origins.units
    layout = Windows(windows.lengths + origins.horizon)
    past_rows, rows_ahead = (
        ranges(layout.offsets[:-1], windows.lengths),
        layout.offsets[1:, None] - np.arange(origins.horizon, 0, -1),
    )

    def joined(past: np.ndarray, ahead: np.ndarray) -> Floats:
        whole = np.empty((layout.offsets[-1], *past.shape[1:]))
        whole[past_rows], whole[rows_ahead] = past, ahead
        return whole

    factor, offset = origins.factor_and_offset()
    in_logs = layout.each(is_multiplicative(windows, origins.past.values) & (origins.log.shift == 0))
    adjusted = joined(origins.past.values, (forecasts / units[:, None] - offset) / factor)
    is_closed = joined(origins.past.was_closed, origins.doubts.closed > 0.5) > 0
    patterns = [
        np.where(
            in_logs,
            *(
                joined(view.seasons.past[place], view.seasons.ahead[place]) * layout.each(view.scale)
                for view in (origins.log, origins.linear)
            ),
        )
        for place in range(len(origins.log.seasons.past))
    ]
    even = np.where(
        in_logs,
        np.log(np.maximum(adjusted, layout.each(windows.min(origins.past.values)).clip(min=1e-300) / 10)),
        adjusted,
    )
    trend = _moving_average(layout, even - sum(patterns), ~is_closed, _trend_widths(origins))
    level = trend = np.exp(trend, out=trend, where=in_logs)

    seasons: dict[float, Floats] = {}
    for pattern, periods in zip(patterns, origins.traits.seasons.T, strict=False):
        level, part = _applied(level, pattern, in_logs)
        _add_by_period(seasons, layout.each(periods), part)
    parts = {name: np.zeros(len(level)) for name in ("inputs", "days off", "events", "season")}
    for name, effect in reversed(origins.effects.by_name.items()):
        level, parts[name] = _applied(level, joined(effect.past, effect.ahead), layout.each(effect.multiplies))
    _add_by_period(seasons, layout.each(batch.periods[:count, 0]), parts["season"])

    inputs = np.zeros((len(level), 0))
    if origins.effects.inputs is not None:
        inputs = _shared_out(
            joined(origins.effects.inputs.past, origins.effects.inputs.ahead),
            parts["inputs"],
            level,
            layout,
            origins.effects.inputs.effect,
        )
    unit = layout.each(units)
    return Components(
        layout,
        origins.ends - windows.lengths,
        joined(origins.past.given * windows.each(units), forecasts),
        trend * unit,
        {period: part * unit for period, part in seasons.items()},
        (parts["events"] + parts["days off"]) * unit,
        inputs * unit[:, None],
        -level * is_closed * unit,
    )


def _applied(level: Floats, effect: Floats, multiplies: np.ndarray) -> tuple[Floats, Floats]:
    """The level with the effect, and the difference that it made."""
    part = np.where(multiplies, level * np.expm1(effect.clip(-30, 30)), effect)
    return level + part, part


def _add_by_period(seasons: dict[float, Floats], periods: Floats, part: Floats) -> None:
    for period in np.unique(periods[part != 0]).tolist():
        seasons[period] = seasons.get(period, 0.0) + part * (periods == period)


def _shared_out(parts: Floats, together: Floats, level: Floats, layout: Windows, effect: Effect) -> Floats:
    """Effects that multiply share their joint one in proportion to their logarithms."""
    logs = parts.sum(axis=1)
    factors = np.divide(together, logs, out=level.copy(), where=np.abs(logs) > 1e-9)
    return parts * np.where(layout.each(effect.multiplies), factors, 1.0)[:, None]


def _trend_widths(origins: Origins) -> Ints:
    """Half the rows that the trend averages over: a whole longest season, and enough to calm a series without one."""
    calm = np.sqrt(origins.windows.lengths) * np.where(origins.traits.is_intermittent, 3, 1)
    return np.ceil(
        np.maximum(origins.traits.seasons.max(axis=1).clip(max=origins.windows.lengths / 4), calm) / 2
    ).astype(np.int64)


def _moving_average(layout: Windows, values: Floats, counted: np.ndarray, half_widths: Ints) -> Floats:
    """Locally linear, so that it follows a trend to both ends."""
    rows, time = np.arange(len(values)), layout.positions / layout.each(layout.lengths)
    low = np.maximum(rows - layout.each(half_widths), layout.each(layout.offsets[:-1]))
    high = np.minimum(rows + layout.each(half_widths) + 1, layout.each(layout.offsets[1:]))
    centre = layout.each(layout.mean(values))

    def summed(terms: Floats | float) -> Floats:
        running = np.append(0, np.cumsum(terms * np.where(counted, 1.0, 1e-6)))
        return running[high] - running[low]

    count = summed(1.0)
    mean_time, mean = summed(time) / count, summed(values - centre) / count
    slope = (summed(time * (values - centre)) / count - mean_time * mean) / (
        np.abs(summed(time**2) / count - mean_time**2) + 1e-10
    )
    return centre + mean + slope * (time - mean_time)
