"""A table as it was read, with the settings to forecast it by. `Forecaster` and `evaluate` both start from one."""

from dataclasses import dataclass, replace
from typing import Any

from yoin._base.threads import serial_blas
from yoin.forecasting.calendars import notes_on_holidays
from yoin.forecasting.events_table import notes_on_events, read_events, rows_by_series
from yoin.forecasting.ignoring import notes_on_stretches
from yoin.forecasting.pipeline import Fit, fit_panel, forecast_panel
from yoin.forecasting.results.forecast import Results
from yoin.forecasting.results.history import History
from yoin.forecasting.results.intervals import Request
from yoin.forecasting.settings import Settings
from yoin.timeseries.calendars.user_events import panel_events
from yoin.timeseries.layout.columns import Columns
from yoin.timeseries.notation import ParseOptions
from yoin.timeseries.observations import Observations
from yoin.timeseries.panel.panel import Panel, build_panel
from yoin.timeseries.panel.totals import with_totals


@dataclass
class FittedTable:
    """All that is made from the user's rows, and that another method would make anew."""

    panel: Panel  # without any totals
    failures: dict[Any, str]
    fit: Fit


@dataclass(frozen=True)
class Source:
    observations: Observations
    columns: Columns
    options: ParseOptions  # `usual` is the notation that the table has shown
    notes: list[str]  # on reading it
    freq: str | None
    aggregate: str | None
    settings: Settings
    jobs: int | None
    scheduler: str | None

    def with_events(self, tables: Any) -> "Source":
        """They are read only now, since their dates and ids are written as the main table's are."""
        events, notes = read_events(tables, self.columns, self.options)
        return replace(self, settings=replace(self.settings, events=events), notes=[*self.notes, *notes])

    def series(self) -> tuple[Panel, dict[Any, str]]:
        """The regular series, and for each one that cannot be made, the cause."""
        return build_panel(self.observations, self.columns, self.options.usual.words, self.freq, self.aggregate)

    def history(self, series: Panel, horizon: int | None = None) -> History:
        """Those series and any totals, whose inputs reach over that horizon."""
        panel, members = series, None
        if self.settings.totals:
            panel, members = with_totals(series, self.observations.ids, self.columns, horizon or self.settings.horizon)
        if events := self.settings.events:
            rows = rows_by_series(events, series, self.observations.ids)
            panel = replace(panel, events=panel_events(events, rows, members))
        return History(panel, members, self.settings, self.columns, self.aggregate)

    @serial_blas()
    def fitted(self) -> FittedTable:
        series, failures = self.series()
        return FittedTable(
            series, failures, fit_panel(self.history(series).panel, self.settings, self.jobs, self.scheduler)
        )

    @serial_blas()
    def results(self, fitted: FittedTable, request: Request, horizon: int | None = None) -> Results:
        """The panel may have other future inputs than it was fitted with."""
        history, failures = self.history(fitted.panel, horizon), dict(fitted.failures)
        forecasts = forecast_panel(fitted.fit, history.panel, history.members, horizon, self.jobs, failures)
        notes = [*self.notes, *history.panel.table_notes, *notes_on_stretches(history.panel, self.settings.ignore)]
        notes += notes_on_holidays(history.panel, self.settings.holidays, max(each.horizon for each in forecasts))
        notes += notes_on_events(self.settings.events, fitted.panel, self.observations.ids)
        if history.totals and failures:
            notes.append("The totals leave out the series that could not be forecast.")
        return Results(history, fitted.fit, forecasts, request, failures, notes)
