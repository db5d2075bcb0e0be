"""Many series as they looked at many origins, made ready for the candidates.

Everything about an origin is worked out from the rows before it alone, which keeps the backtest honest.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from yoin._base import Bools, Floats, Ints
from yoin._base.ragged import taken
from yoin.forecasting.preprocessing.batch import Batch
from yoin.forecasting.preprocessing.calendar.effects import Events
from yoin.forecasting.preprocessing.effects import Effect
from yoin.forecasting.preprocessing.evidence import smoothstep
from yoin.forecasting.preprocessing.exogenous import InputEffects
from yoin.forecasting.preprocessing.views import Transformed
from yoin.forecasting.preprocessing.windows import Windows

_RARE_FLAG = (0.05, 0.15)  # set in these shares of the rows, a flag turns from rare to usual


class Past(NamedTuple):
    """The rows that the origins have seen, laid out as their windows."""

    given: Floats  # gaps filled, and nothing else
    with_outliers: Floats  # less the effects
    values: Floats  # outliers replaced too: what the candidates forecast
    trusted: Bools  # neither filled nor replaced
    is_outlier: Bools
    was_closed: Bools


class Traits(NamedTuple):
    """What kind of series each origin has seen."""

    seasons: Floats  # (origins, MAX_SEASONS): the periods, shortest first and then zeros
    shown_seasons: Floats  # those that were given, or that passed a test
    floor: Floats  # zero for a series that was never negative and must stay so, and else minus infinity
    rarity: Floats  # from 0 to 1: how far it is rare demand
    in_logs: Bools  # whether its changes are more even on a logarithmic scale

    @property
    def is_intermittent(self) -> Bools:
        return self.rarity > 0.5


class Doubts(NamedTuple):
    """Other readings of the data than the one that the candidates forecast. Chances are (origins, horizon)."""

    closed: Floats
    out_of_stock: Floats
    jump: Floats  # (origins,): the size of one in the last rows, which were set aside
    jump_in_logs: Bools
    jump_rows: Ints
    jump_lasts: Floats
    spike: Floats  # (origins,): the mean size of the excursions that were set aside; in logs if the series is
    spikes: Floats  # (origins,): the chance of one at any step


class Effects(NamedTuple):
    by_name: dict[str, Effect]  # any of "inputs", "days off", "events" and "season", as they were taken out
    near_inputs: Effect | None = None  # the inputs', without the part that comes of values far outside their past
    inputs: InputEffects | None = None  # the details of those and of the calendar's, which a selection drops
    events: Events | None = None

    def select(self, windows: Ints, rows: Ints) -> "Effects":
        by_name = {name: effect.select(windows, rows) for name, effect in self.by_name.items()}
        return Effects(by_name, self.near_inputs and self.near_inputs.select(windows, rows))

    def restored(self, windows: Windows, values: Floats) -> Floats:
        for effect in reversed(self.by_name.values()):
            values = effect.restored(windows, values)
        return values


@dataclass(frozen=True)
class Origins:
    """Arrays have a row for each origin. Values are in `units`."""

    batch: Batch
    series: Ints
    ends: Ints  # the rows of its series that each origin has seen
    windows: Windows  # the latest of those, which it learns from
    units: Floats  # powers of two that bring the values near 1
    past: Past
    traits: Traits
    doubts: Doubts
    effects: Effects
    linear: Transformed
    log: Transformed

    def __len__(self) -> int:
        return len(self.series)

    @property
    def horizon(self) -> int:
        return self.batch.horizon

    @property
    def adjusted_floor(self) -> Floats:
        """The floor of `values`: there is none once an effect has been subtracted."""
        is_shifted = np.zeros(len(self), dtype=np.bool_)
        for effect in self.effects.by_name.values():
            is_shifted |= ~effect.multiplies & (
                (self.windows.sum(effect.past != 0) > 0) | effect.ahead[:, :1].any(axis=1)
            )
        return np.where(is_shifted, -np.inf, self.traits.floor)

    @cached_property
    def unusualness(self) -> Floats:
        """(origins, horizon), from 0 to 1: whether a step has a holiday or a flag that a backtest seldom met."""
        if (known := self.batch.known) is None:
            return np.zeros((len(self), self.horizon))
        rows = known.rows_around(self.series, self.ends, self.windows, self.horizon)
        past, ahead = (known.inputs_and_days_off(part) != 0 for part in rows)
        shares = self.windows.mean(past)
        return (ahead * (1 - smoothstep(shares, *_RARE_FLAG))[:, None]).max(axis=2, initial=0.0)

    def factor_and_offset(self) -> tuple[Floats, Floats]:
        """(origins, horizon): what puts the effects back into a forecast."""
        factor, offset = np.ones((len(self), self.horizon)), np.zeros((len(self), self.horizon))
        for effect in self.effects.by_name.values():
            own_factor, own_offset = effect.factor_and_offset()
            factor, offset = factor * own_factor, offset + factor * own_offset
        return factor, offset

    def select(self, chosen: Ints) -> "Origins":
        if len(chosen) == len(self):
            return self
        windows, rows = self.windows.select(chosen)
        return replace(
            self,
            series=self.series[chosen],
            ends=self.ends[chosen],
            windows=windows,
            units=self.units[chosen],
            past=taken(self.past, rows),
            traits=taken(self.traits, chosen),
            doubts=taken(self.doubts, chosen),
            effects=self.effects.select(chosen, rows),
            linear=self.linear.select(chosen, rows),
            log=self.log.select(chosen, rows),
        )
