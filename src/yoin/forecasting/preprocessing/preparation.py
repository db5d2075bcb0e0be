"""The steps from a series' rows to what the candidates see: zeros, effects, seasons, outliers, gaps and scales."""

import numpy as np

from yoin._base import Bools, Floats, Ints
from yoin._base.ragged import ranges
from yoin.forecasting.preprocessing.batch import MIN_ROWS, Batch
from yoin.forecasting.preprocessing.calendar.effects import Events, find_events
from yoin.forecasting.preprocessing.closures import Flag, find_closures
from yoin.forecasting.preprocessing.effects import Effect
from yoin.forecasting.preprocessing.exogenous import InputEffects, input_effects
from yoin.forecasting.preprocessing.imputation import bridged, interpolated
from yoin.forecasting.preprocessing.origins import Doubts, Effects, Origins, Past, Traits
from yoin.forecasting.preprocessing.outliers import Excursions, find_excursions
from yoin.forecasting.preprocessing.regressors import Inputs
from yoin.forecasting.preprocessing.seasons import TESTED_CYCLES, find_seasons
from yoin.forecasting.preprocessing.sharing import borrowed_season
from yoin.forecasting.preprocessing.spells import chance_of_being_whole
from yoin.forecasting.preprocessing.views import is_multiplicative, log_shift, transformed
from yoin.forecasting.preprocessing.windows import Windows
from yoin.forecasting.preprocessing.zeros import read_zeros, rows_before_launch, slips

_WINDOW, _LONGEST_WINDOW = 20_000, 100_000  # the latest rows that candidates learn from
_FEWEST_CYCLES = 1.5  # with fewer, a season cannot be told from the trend
_SURE_CYCLES = 4  # a season seen so often can be taken out of the inputs before it is tested
_RARE = 0.2  # a flag that is set in fewer rows than this needs every one of them
_JUMP_ROWS = 3  # the last rows of a jump, whose mean is its level


def window_lengths(periods: Floats) -> Ints:
    return np.clip(3 * periods.max(axis=1) + 1, _WINDOW, _LONGEST_WINDOW).astype(np.int64)


def prepare(batch: Batch, series: Ints, ends: Ints) -> Origins:
    """Each origin must have a value within its window."""
    work = _Preparation(batch, series, ends)
    windows, possible = work.windows, batch.periods[series]
    cycles = windows.lengths[:, None] / np.maximum(possible, 1)
    seasons = shown = np.where((cycles >= _FEWEST_CYCLES) & (windows.lengths[:, None] >= possible + 3), possible, 0)

    sure_seasons = seasons if batch.periods_given else np.where(cycles >= _SURE_CYCLES, possible, 0)
    work.take_out_inputs(work.ordinary_days(), sure_seasons)
    work.take_out_events()
    even, in_logs = work.even()
    if not batch.periods_given:
        shown = find_seasons(windows, even, possible)
        seasons = _with_calendars_first(shown, seasons[:, 0], cycles[:, 0])
    if batch.shared and (borrowed := borrowed_season(batch, series, ends, windows, work.adjusted)):
        work.effects["season"] = borrowed
        even, in_logs = work.even()

    excursions = find_excursions(windows, even, seasons, possible, batch.horizon)
    weights = np.where(work.usable, excursions.weights * windows.each(1 - work.zeros.rarity), 1.0)
    trusted = weights < 0.5
    if work.inputs is not None:
        work.take_out_inputs(trusted | (work.usable & work.has_rare_flag()), shown)
        even, in_logs = work.even(in_logs)

    values = with_outliers = work.adjusted
    departures = np.zeros(len(values))
    if weights.any():
        departures = weights * (even - bridged(windows, even, _anchors(windows, weights), seasons))
        cleaned = even - departures
        values = np.where(weights > 0, np.exp(cleaned, out=cleaned, where=windows.each(in_logs)), values)
        with_outliers = np.where(work.usable, with_outliers, values)

    effects = Effects(work.effects, work.input_effects and work.input_effects.within, work.input_effects, work.events)
    is_nonnegative = (windows.min(work.given) >= 0) & (not batch.may_turn_negative)
    return Origins(
        batch=batch,
        series=series,
        ends=ends,
        windows=windows,
        units=work.units,
        past=Past(
            given=np.where(np.isnan(work.given), effects.restored(windows, values), work.given),
            with_outliers=with_outliers,
            values=values,
            trusted=trusted,
            is_outlier=(work.usable & ~trusted) | work.is_set_aside,
            was_closed=work.closures.was_closed,
        ),
        traits=Traits(
            seasons=seasons,
            shown_seasons=shown,
            floor=np.where(is_nonnegative, 0.0, -np.inf),
            rarity=work.zeros.rarity,
            in_logs=in_logs,
        ),
        doubts=_doubts(work, excursions, weights * work.usable, departures * work.usable, in_logs),
        effects=effects,
        linear=transformed(windows, values, trusted, seasons, batch.horizon),
        log=transformed(windows, values, trusted, seasons, batch.horizon, log_shift(windows, values, in_logs)),
    )


class _Preparation:
    """The origins' rows, and the effects that have been taken out of them so far."""

    def __init__(self, batch: Batch, series: Ints, ends: Ints) -> None:
        self.batch, self.series = batch, series
        self.windows, given = _since_launch(batch, series, ends)
        windows, periods = self.windows, batch.periods[series]
        self.units = np.ldexp(1.0, np.frexp(windows.max(np.abs(given)))[1] - 1)
        self.given = given / windows.each(self.units)
        self.effects: dict[str, Effect] = {}
        self.inputs: Inputs | None = None
        self.input_effects: InputEffects | None = None
        self.events: Events | None = None

        if known := batch.known:
            self.rows, self.rows_ahead = known.rows_around(series, ends, windows, batch.horizon)
            if known.inputs.shape[1]:
                self.inputs = Inputs(known.inputs[self.rows], known.inputs[self.rows_ahead])
        self.closures = find_closures(windows, self.given, periods, batch.horizon, self._flags())
        self.open = np.where(self.closures.was_closed, np.nan, self.given)
        self.zeros = read_zeros(windows, self.open, periods, batch.horizon)
        self.is_set_aside = self.zeros.is_outage | slips(windows, self.open, self.zeros.rarity)
        self.usable = ~np.isnan(self.open) & ~self.is_set_aside
        self.adjusted = interpolated(windows, self.open, self.usable)

    def take_out_inputs(self, trusted: Bools, seasons: Floats) -> None:
        if self.inputs is not None:
            values = self.effects["inputs"].restored(self.windows, self.adjusted) if self.effects else self.adjusted
            values, shared = interpolated(self.windows, values, trusted), self.batch.shared and self.batch.shared.slopes
            self.input_effects = input_effects(
                self.windows, values, trusted, seasons, self.inputs, self.zeros.rarity, shared
            )
            self.effects["inputs"] = self.input_effects.effect

    def take_out_events(self) -> None:
        if (known := self.batch.known) and known.calendars:
            # What seems an outage may be a closure on some day of each year.
            values = np.where(self.zeros.is_outage, 0.0, self._less_effects())
            counted, places = self.usable | self.zeros.is_outage, (self.series, self.rows, self.rows_ahead)
            self.events = events = find_events(self.windows, values, counted, known.calendars, *places)
            if known.days_off is not None:
                self.effects["days off"] = events.days_off
            self.effects["events"] = events.effect
            self.usable &= ~events.is_spent
            self.is_set_aside &= ~events.is_spent
            self.zeros.ending[events.is_spent[self.windows.offsets[1:] - 1]] = 0.0

    def even(self, in_logs: Bools | None = None) -> tuple[Floats, Bools]:
        """The values less their effects, in logs where their changes are more even so; and where that is."""
        self.adjusted = values = self._less_effects()
        if in_logs is None:
            in_logs = is_multiplicative(self.windows, values)
        in_logs = in_logs & (self.windows.min(values) > 0)
        return np.log(values, out=values.copy(), where=self.windows.each(in_logs)), in_logs

    def ordinary_days(self) -> Bools:
        """The usable rows outside public holidays, whose dips would hide whether the inputs add or multiply."""
        if not self.batch.known or self.batch.known.days_off is None:
            return self.usable
        is_ordinary = self.usable & ~self.batch.known.days_off[self.rows]
        return np.where(self.windows.each(self.windows.sum(is_ordinary) > 0), is_ordinary, self.usable)

    def has_rare_flag(self) -> Bools:
        assert self.inputs is not None
        is_set = self.inputs.past != 0
        return np.asarray((is_set & self.windows.each(self.windows.mean(is_set) < _RARE)).any(axis=1))

    def _flags(self) -> list[Flag]:
        known, flags = self.batch.known, []
        if known and known.days_off is not None:
            flags.append(Flag(known.days_off[self.rows], known.days_off[self.rows_ahead], np.zeros(2)))
        if self.inputs is None:
            return flags
        past, ahead = self.inputs
        closes = self.batch.shared.closes if self.batch.shared else np.zeros((past.shape[1], 2))
        columns = range(past.shape[1])
        return [Flag(past[:, column] != 0, ahead[..., column] != 0, closes[column]) for column in columns] + flags

    def _less_effects(self) -> Floats:
        if not self.effects:
            return self.adjusted
        values = self.open
        for effect in self.effects.values():
            values = effect.removed(self.windows, values)
        return interpolated(self.windows, values, self.usable)


def _with_calendars_first(shown: Floats, first: Floats, cycles: Floats) -> Floats:
    """The calendar's first season is used, shrunk by its evidence, unless it was tested and another was found."""
    is_used = (first > 0) & ((shown[:, 0] == 0) | (cycles < TESTED_CYCLES))
    periods = np.column_stack([shown[:, :-1], np.where(is_used, first, shown[:, -1])])
    return np.nan_to_num(np.sort(np.where(periods > 0, periods, np.nan), axis=1))


def _doubts(work: _Preparation, excursions: Excursions, weights: Floats, departures: Floats, in_logs: Bools) -> Doubts:
    """What was set aside, by those `weights` and `departures`, may last or come again."""
    windows, last_rows = work.windows, np.arange(_JUMP_ROWS, 0, -1) <= excursions.open_rows[:, None]
    jump, level = (
        (windows.last(part, _JUMP_ROWS)[0] * last_rows).sum(axis=1) / np.maximum(last_rows.sum(axis=1), 1)
        for part in (departures, work.adjusted)
    )
    # A fall in positive values is by a share, so that it leaves their quiet days above zero.
    is_fall = ~in_logs & (jump < 0) & (level > 0) & (windows.min(work.given) >= 0)
    jump[is_fall] = -np.log1p(-jump[is_fall] / level[is_fall])
    shortfall = -np.expm1(np.minimum(jump, 0)) * (in_logs | is_fall)
    rows = windows.sum(weights) + 1e-300
    mean_factor = 1 + windows.sum(np.expm1(departures * windows.each(in_logs))) / rows
    return Doubts(
        closed=work.closures.chances,
        out_of_stock=work.zeros.ending,
        jump=jump,
        jump_in_logs=in_logs | is_fall,
        jump_rows=excursions.open_rows,
        jump_lasts=excursions.lasting * chance_of_being_whole(excursions.open_rows, shortfall)[:, None],
        spike=np.where(in_logs, np.log(np.maximum(mean_factor, 1e-3)), windows.sum(departures) / rows),
        spikes=excursions.recurrence * rows / windows.lengths,
    )


def _since_launch(batch: Batch, series: Ints, ends: Ints) -> tuple[Windows, Floats]:
    """Each origin's window, and its values. Those of a group keep the same rows."""

    def latest(lengths: Ints) -> Windows:
        first_steps = batch.layout.first_steps
        return Windows(lengths, None if first_steps is None else first_steps[series] + ends - lengths)

    windows = latest(np.minimum(ends, window_lengths(batch.periods[series])))
    stops = batch.layout.offsets[series] + ends
    given = batch.values[ranges(stops - windows.lengths, windows.lengths)]
    unlaunched = rows_before_launch(windows, given, batch.groups[series] * (ends.max() + 1) + ends)
    if not unlaunched.any():
        return windows, given
    given[windows.positions < windows.each(unlaunched)] = np.nan
    launched = latest(np.maximum(windows.lengths - unlaunched, MIN_ROWS))
    return launched, given[windows.positions >= windows.each(windows.lengths - launched.lengths)]


def _anchors(windows: Windows, weights: Floats) -> Bools:
    """The rows that gaps are bridged between: those that are set aside the least."""
    return weights <= windows.each(windows.min(weights))
