"""Put a panel's series on their calendars: the almanac of each timeline, and what its series have in common."""

from functools import cache

import numpy as np

from yoin._base import Bools, Ints
from yoin._base.time_units import DAY
from yoin.errors import InputError, option
from yoin.forecasting.preprocessing.calendar.almanac import Almanac, almanac_of
from yoin.forecasting.preprocessing.calendar.common import MIN_SERIES, Common, common_terms
from yoin.forecasting.preprocessing.calendar.effects import Calendars, gathered
from yoin.forecasting.preprocessing.windows import Windows
from yoin.forecasting.settings import Settings
from yoin.timeseries.calendars.public_holidays import holiday_notes
from yoin.timeseries.calendars.spans import spans_of, years_of
from yoin.timeseries.panel.panel import Panel

_MIN_PERIODS = 14  # a whole year of months, and their neighbours, show whether they are sums
_MAX_DAYS = 31  # in a row: in longer ones, only what the user names is looked for
_COMMON_ROWS = 2_000_000  # the most that the table's average is taken over


class PanelCalendars:
    """Each almanac is made when a batch first needs it."""

    def __init__(self, panel: Panel, settings: Settings) -> None:
        for name in ("holidays", "events"):
            if getattr(settings, name) and not panel.timelines[0].is_dated:
                raise InputError(f"{option(name)} needs a column of dates: name it with {option('time')}.")
        self.panel, self.country = panel, settings.holidays
        self._almanac, self._common, self._rows = (
            cache(self._new_almanac),
            cache(self._new_common),
            cache(self._new_rows),
        )

    def of(self, series: Ints, horizon: int, shares: bool) -> Calendars | None:
        """None if no series has an almanac. With `shares`, it includes what the table's series have in common."""
        keys = self.panel.timeline_places[series]
        almanacs = {key: almanac for key in np.unique(keys).tolist() if (almanac := self._almanac(key, horizon))}
        if not almanacs:
            return None
        commons = {key: common for key in almanacs if shares and (common := self._common(key, horizon))}
        periods = self._joined(series, horizon, 1)
        own_events, lists = np.zeros((len(series), 2), np.int64), self.panel.events.own_lists
        if lists is not None:
            for key, almanac in almanacs.items():
                own_events[keys == key] = almanac.users[lists[series[keys == key], None] + np.arange(2)]
        return Calendars(almanacs, commons, keys, own_events, periods)

    def times(self, series: Ints, horizon: int) -> Ints:
        """On the wall clock: each series' rows, and then its horizon's."""
        return self._joined(series, horizon, 0)

    def days_off(self, series: Ints, horizon: int) -> Bools | None:
        """For the same rows, if they are a day or shorter: whether each is in a public holiday."""
        return self._joined(series, horizon, 2) if self.country else None

    def _joined(self, series: Ints, horizon: int, field: int) -> np.ndarray:
        panel = self.panel
        spans = zip(
            *(part[series].tolist() for part in (panel.timeline_places, panel.starts, panel.lengths)), strict=True
        )
        return np.concatenate([self._rows(*span, horizon)[field] for span in spans])

    def _new_rows(self, key: int, start: int, length: int, horizon: int) -> tuple[Ints, Ints, Bools]:
        timeline, almanac, count = self.panel.timelines[key], self._almanac(key, horizon), length + horizon
        times = timeline.calendar.times(start + np.arange(count))
        if timeline.in_utc:
            times = times + timeline.utc_offsets(times[:1])
        if almanac is None:
            return times, np.zeros(count, np.int64), np.zeros(count, np.bool_)
        if almanac.spans.usual_days > 1:
            return times, start - self._extent(key)[0] + np.arange(count), np.zeros(count, np.bool_)
        return times, times // DAY - almanac.spans.edges[0], np.isin(times // DAY, almanac.days_off)

    def _extent(self, key: int) -> tuple[int, int]:
        """The first row of the timeline's series, and the one after their last."""
        own = self.panel.timeline_places == key
        starts = self.panel.starts[own]
        return int(starts.min()), int((starts + self.panel.lengths[own]).max())

    def _new_almanac(self, key: int, horizon: int) -> Almanac | None:
        timeline = self.panel.timelines[key]
        if not timeline.is_dated:
            return None
        first, stop = self._extent(key)
        spans = spans_of(timeline.calendar, first, stop + horizon, self.panel.in_periods)
        is_informed = self.country or any(self.panel.events.lists)
        if not is_informed and (len(spans) < _MIN_PERIODS or spans.usual_days > _MAX_DAYS):
            return None
        return almanac_of(spans, self.country, self.panel.events.lists)

    def _new_common(self, key: int, horizon: int) -> Common | None:
        panel, almanac = self.panel, self._almanac(key, horizon)
        assert almanac is not None
        series = np.array(sorted(np.flatnonzero(panel.timeline_places == key), key=lambda own: str(panel.names[own])))
        if len(series) < MIN_SERIES:
            return None
        series = series[:: max(1, min(panel.lengths[series].sum() // _COMMON_ROWS, len(series) // MIN_SERIES))]
        windows, rows = Windows(panel.lengths).select(series)
        known = Windows(windows.lengths + horizon)
        periods = self._joined(series, horizon, 1)[known.positions < known.each(windows.lengths)]
        values = panel.values[rows]
        values = values / windows.each(np.nan_to_num(windows.max(np.abs(values))) + 1e-300)
        days = gathered(windows, values, ~np.isnan(values), periods, np.zeros(len(series), np.int64))
        return common_terms(almanac, days.windows, days.scale, days.periods)


def notes_on_holidays(panel: Panel, country: str | None, horizon: int) -> list[str]:
    """On the years of the longest series and its horizon."""
    if not country:
        return []
    longest = int(panel.lengths.argmax())
    rows = panel.starts[longest] + np.array([0, panel.lengths[longest] + horizon - 1])
    return holiday_notes(country, *years_of(panel.timeline_of(longest).calendar.times(rows) // DAY).tolist())
