"""The steps from a series' rows to what the candidates see: closures, effects, seasons, outliers, gaps and scales."""

import numpy as np

from yoin._base import Bools, Floats, Ints
from yoin._base.ragged import ranges
from yoin.forecasting.preprocessing.batch import Batch
from yoin.forecasting.preprocessing.closures import find_closures
from yoin.forecasting.preprocessing.decomposition import decompose
from yoin.forecasting.preprocessing.effects import Effect
from yoin.forecasting.preprocessing.events import Events, find_events
from yoin.forecasting.preprocessing.exogenous import InputEffects, Inputs, input_effects
from yoin.forecasting.preprocessing.imputation import interpolated
from yoin.forecasting.preprocessing.origins import Effects, Origins, Past, Traits
from yoin.forecasting.preprocessing.outliers import find_outliers
from yoin.forecasting.preprocessing.seasons import find_seasons
from yoin.forecasting.preprocessing.sharing import borrowed_season
from yoin.forecasting.preprocessing.views import is_multiplicative, log_shift, transformed
from yoin.forecasting.preprocessing.windows import Windows
from yoin.forecasting.preprocessing.zeros import bulk_orders, is_intermittent, stock_outs

_WINDOW, _LONGEST_WINDOW = 20_000, 100_000  # the latest rows that candidates learn from
_IMPLAUSIBLE = 10.0  # times the largest value: a jump so high is no new level
_RARE = 0.2  # a flag that is set in fewer rows than this needs every one of them


def window_lengths(periods: Floats) -> Ints:
    return np.clip(3 * periods.max(axis=1) + 1, _WINDOW, _LONGEST_WINDOW).astype(np.int64)


def prepare(batch: Batch, series: Ints, ends: Ints) -> Origins:
    """Each origin must have a value within its window."""
    work = _Preparation(batch, series, ends)
    windows, possible = work.windows, batch.periods[series]
    cycles = windows.lengths[:, None] / np.maximum(possible, 1)
    seasons = np.where((cycles >= 1.5) & (windows.lengths[:, None] >= possible + 3), possible, 0)

    work.take_out_inputs(work.observed, seasons if batch.periods_given else np.where(cycles >= 4, possible, 0))
    work.take_out_events()
    even, in_logs = work.even()
    if not batch.periods_given:
        seasons = find_seasons(windows, even, possible)
    if batch.shared and (borrowed := borrowed_season(batch, series, ends, windows, work.raw, seasons)):
        work.effects["season"] = borrowed
        even, in_logs = work.even()
    is_outlier, doubt = find_outliers(windows, even, seasons, possible, work.is_intermittent)
    # A slump can hide a season, so look again without it.
    if not batch.periods_given and len(hidden := np.flatnonzero((seasons[:, 0] == 0) & (windows.sum(is_outlier) > 1))):
        some, rows = windows.select(hidden)
        seasons[hidden] = find_seasons(some, interpolated(some, even[rows], ~is_outlier[rows]), possible[hidden])
        is_outlier, doubt = find_outliers(windows, even, seasons, possible, work.is_intermittent)
    is_stock_out = stock_outs(windows, work.open, work.raw, possible)
    is_outlier |= is_stock_out
    if work.is_intermittent.any():
        is_outlier |= bulk_orders(windows, work.raw) & windows.each(work.is_intermittent)
    is_outlier &= work.observed
    trusted = work.observed & ~is_outlier
    if work.inputs is not None and work.has_strict_inputs:
        work.take_out_inputs(trusted | (work.observed & work.has_rare_flag()), seasons)
        even, in_logs = work.even(in_logs)

    values = raw = work.raw
    if not trusted.all():
        bridged = _bridged(windows, even, trusted, seasons)
        values = np.where(trusted, raw, np.exp(bridged, out=bridged, where=windows.each(in_logs)))
        raw = np.where(work.observed, raw, values)
    doubt = np.where(
        in_logs, values[windows.offsets[1:] - 1] * np.expm1(np.where(in_logs, doubt, 0).clip(-50, 50)), doubt
    )
    last = windows.offsets[1:] - 1
    doubt = np.where(is_stock_out[last], -values[last], doubt)
    doubt[np.abs(doubt) > _IMPLAUSIBLE * windows.max(np.abs(values))] = 0.0
    is_nonnegative = (windows.min(work.given) >= 0) & (not batch.may_turn_negative)
    return Origins(
        batch=batch,
        series=series,
        ends=ends,
        windows=windows,
        units=work.units,
        past=Past(
            given=np.where(np.isnan(work.given), work.restored(values), work.given),
            with_outliers=raw,
            values=values,
            trusted=trusted,
            is_outlier=is_outlier,
            was_closed=work.closed,
        ),
        traits=Traits(
            seasons=seasons,
            floor=np.where(is_nonnegative, 0.0, -np.inf),
            is_intermittent=work.is_intermittent,
            doubt=doubt,
            is_closed=work.closed_ahead,
        ),
        effects=Effects(work.effects, work.input_effects, work.events),
        linear=transformed(windows, values, trusted, seasons, batch.horizon),
        log=transformed(windows, values, trusted, seasons, batch.horizon, log_shift(windows, values, in_logs)),
    )


class _Preparation:
    """The origins' rows, and the effects that have been taken out of them so far."""

    def __init__(self, batch: Batch, series: Ints, ends: Ints) -> None:
        self.batch, self.series = batch, series
        self.windows = windows = Windows(np.minimum(ends, window_lengths(batch.periods[series])))
        given = batch.values[ranges(batch.layout.offsets[series] + ends - windows.lengths, windows.lengths)]
        self.units = np.ldexp(1.0, np.frexp(windows.max(np.abs(given)))[1] - 1)
        self.given = given / windows.each(self.units)
        self.effects: dict[str, Effect] = {}
        self.inputs: Inputs | None = None
        self.input_effects: InputEffects | None = None
        self.events: Events | None = None

        flags = []
        if known := batch.known:
            known_ends = known.layout.offsets[series] + ends
            self.rows = ranges(known_ends - windows.lengths, windows.lengths)
            self.rows_ahead = known_ends[:, None] + np.arange(batch.horizon)
            if known.inputs.shape[1]:
                self.inputs = Inputs(known.inputs[self.rows], known.inputs[self.rows_ahead], known.strictness)
                self.has_strict_inputs = bool((known.strictness == 1).any())
                columns = np.flatnonzero(known.strictness == 1)
                flags = [(self.inputs.past[:, column] != 0, self.inputs.ahead[..., column] != 0) for column in columns]
        self.closed, self.closed_ahead = find_closures(windows, self.given, batch.periods[series], batch.horizon, flags)
        self.open = np.where(self.closed, np.nan, self.given)
        self.observed = ~np.isnan(self.open)
        self.raw = interpolated(windows, self.open, self.observed)
        self.is_intermittent = is_intermittent(windows, self.open)

    def take_out_inputs(self, trusted: Bools, seasons: Floats) -> None:
        if self.inputs is not None:
            values = self.effects["inputs"].restored(self.windows, self.raw) if self.effects else self.raw
            values, shared = interpolated(self.windows, values, trusted), self.batch.shared and self.batch.shared.slopes
            self.input_effects = input_effects(
                self.windows, values, trusted, seasons, self.inputs, self.is_intermittent, shared
            )
            self.effects["inputs"] = self.input_effects.effect

    def take_out_events(self) -> None:
        if (known := self.batch.known) and known.times is not None:
            rows_a_day = known.rows_a_day[self.series]
            self.events = find_events(
                self.windows,
                self._adjusted(),
                self.observed,
                known.times[self.rows],
                known.times[self.rows_ahead],
                rows_a_day,
                known.holidays,
            )
            self.effects["events"] = self.events.effect
            # What an event leaves over would hide the zeros around it.
            self.observed &= ~(self.windows.each(self.is_intermittent) & (self.events.effect.past != 0))

    def even(self, in_logs: Bools | None = None) -> tuple[Floats, Bools]:
        """The values less their effects, in logs where their changes are more even so; and where that is."""
        self.raw = self._adjusted()
        in_logs = (
            is_multiplicative(self.windows, self.raw) if in_logs is None else in_logs & (self.windows.min(self.raw) > 0)
        )
        return np.log(self.raw, out=self.raw.copy(), where=self.windows.each(in_logs)), in_logs

    def has_rare_flag(self) -> Bools:
        assert self.inputs is not None
        is_set = self.inputs.past != 0
        return np.asarray((is_set & self.windows.each(self.windows.mean(is_set) < _RARE)).any(axis=1))

    def restored(self, values: Floats) -> Floats:
        for effect in reversed(self.effects.values()):
            values = effect.restored(self.windows, values)
        return values

    def _adjusted(self) -> Floats:
        if not self.effects:
            return self.raw
        values = self.open
        for effect in self.effects.values():
            values = effect.removed(self.windows, values)
        return interpolated(self.windows, values, self.observed)


def _bridged(windows: Windows, values: Floats, trusted: Bools, seasons: Floats) -> Floats:
    bridged = interpolated(windows, values, trusted)
    chosen = np.flatnonzero((windows.sum(~trusted) > 0) & (seasons[:, 0] > 0))
    if len(chosen):
        some, rows = windows.select(chosen)
        for _ in range(2):  # the season shapes the bridges, which in turn shape the trend under the season
            pattern = decompose(some, bridged[rows], trusted[rows], seasons[chosen], 0).past.sum(axis=0)
            bridged[rows] = interpolated(some, values[rows], trusted[rows], pattern)
    return bridged
