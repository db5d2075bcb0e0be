"""The pictures of a forecast, of its components, and of an evaluation."""

from collections.abc import Hashable
from itertools import chain, cycle

import numpy as np
from matplotlib.axes import Axes
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from yoin._base import Floats
from yoin.forecasting.evaluation.result import Evaluation
from yoin.forecasting.results.forecast import Results
from yoin.forecasting.results.labels import component_name, main_components, method_name, season_period
from yoin.forecasting.results.overview import Overview, SeriesOverview, overview_of
from yoin.io.text import printable
from yoin.plot.style import BLUE, GREY, INK, ORANGE, literal_text, new_figure, tidied

MAX_SERIES = 6
_MAX_COMPONENTS, _MAX_CYCLES = 10, 25
_OWN_STYLES = [(ORANGE, "-"), (GREY, ":"), (GREY, "--")]  # yoin, naive and seasonal naive
_COMPARED_STYLES = [(colour, "-") for colour in ("#2a9d6f", "#8e5bb5", "#c2415a", "#1b9aaa")]


def forecast(results: Results) -> Figure:
    """Draw the history, backtest, forecast and intervals, for the total and the largest series.

    Parameters
    ----------
    results : Results
        From `Forecaster.results`.

    Returns
    -------
    Figure
        Up to six rows. Beside each is the backtest's error by step, or for cumulative results the running total.

    Examples
    --------
    >>> import yoin
    >>> figure = yoin.plot.forecast(yoin.Forecaster().fit(yoin.datasets.mauna_loa_co2()).results())
    """
    overview = overview_of(results)
    running = {result.name: result.values for result in results.series} if results.request.cumulative else {}
    figure, rows = _figure_of_series(overview)
    for series, left, right in rows:
        _draw_history(left, series, max(7 * len(series.values), 100), "backtest")
        times = series.times(len(series.history) + np.arange(len(series.values)))
        _draw_forecast(left, times, series.values, overview)
        if series.unadjusted is not None:
            left.plot(times, series.unadjusted, "--", color=GREY, linewidth=1.2, label="before adjusting")
        _label_series(left, series)
        if results.request.cumulative:
            values = running[series.name] if series.result else series.values.cumsum(axis=0)
            _draw_forecast(right, np.arange(1, len(values) + 1), values, overview)
            _label_steps(right, "Running total")
        else:
            _draw_errors(right, series, overview.methods, "Backtest error (MAE)")
    return tidied(figure)


def evaluation(evaluated: Evaluation) -> Figure:
    """Draw the forecast from each cutoff over what happened, for the total and the largest series.

    Parameters
    ----------
    evaluated : Evaluation
        From `yoin.evaluate`.

    Returns
    -------
    Figure
        Up to six rows. Beside each is every method's error by step. Of windows that overlap, only some are drawn.

    Examples
    --------
    >>> import yoin
    >>> figure = yoin.plot.evaluation(yoin.evaluate(yoin.Forecaster(), yoin.datasets.mauna_loa_co2()))
    """
    overview = overview_of(None, evaluated.assessment)
    overview.series = [series for series in overview.series if series.tests]
    figure, rows = _figure_of_series(overview)
    for series, left, right in rows:
        tested = len(series.history) - min(series.tests, default=len(series.history))
        _draw_history(left, series, max(tested + 2 * series.tested_steps, 40), "forecast from each cutoff")
        _label_series(left, series)
        _draw_errors(right, series, overview.methods, "Error (MAE)")
    return tidied(figure)


def components(results: Results, name: Hashable | None = None) -> Figure:
    """Draw a series and its forecast, above the parts that add up to them.

    Parameters
    ----------
    results : Results
        From `Forecaster.results`.
    name : hashable, optional
        The series. By default it is the grand total, if totals were forecast, or else the largest.

    Returns
    -------
    Figure
        A row for the trend, each season, the holidays, each input and the rest. Parts that are always zero are left
        out, and beyond ten the smallest are added together. A short season is shown for its last cycles alone.

    Examples
    --------
    >>> import yoin
    >>> figure = yoin.plot.components(yoin.Forecaster().fit(yoin.datasets.mauna_loa_co2()).results())
    """
    overview = overview_of(results if name is None else results.only([name]))
    forecast = [series for series in (overview.total, *overview.series) if series and series.result]
    series = max(forecast, key=lambda each: (each is overview.total, not each.has_ended, each.size))
    [(_, all_parts)] = results.parts([series.number])
    parts, horizon, count = main_components(all_parts, _MAX_COMPONENTS), len(series.values), len(series.history)
    rows = np.arange(count + horizon - len(parts["trend"]), count + horizon)
    times, is_past = series.times(rows), rows < count

    figure = new_figure(11, 2.6 + 1.35 * len(parts))
    top, *others = figure.subplots(1 + len(parts), height_ratios=[1.8] + [1] * len(parts))
    top.plot(times[is_past], series.history[rows[is_past]], color=INK, linewidth=1, label="history")
    _draw_forecast(top, times[~is_past], series.values, overview)
    _label_series(top, series)
    for axes, (part, column) in zip(others, parts.items(), strict=True):
        shown, title = np.ones(len(rows), dtype=np.bool_), component_name(part, series.timeline)
        period = season_period(part)
        if period and len(rows) > 3 * _MAX_CYCLES * period:
            shown, title = rows >= count - _MAX_CYCLES * period, f"{title} (the last {_MAX_CYCLES} cycles)"
        else:
            axes.sharex(top)
        for which, colour in ((is_past & shown, INK), (rows >= count - 1, BLUE)):
            axes.plot(times[which], column[which], color=colour, linewidth=1)
        axes.axvspan(times[is_past][-1], times[-1], color=BLUE, alpha=0.06, linewidth=0)
        axes.set_title(printable(title)[:80], loc="left", fontsize="medium", **literal_text())
        _label_times(axes, series)
    return tidied(figure)


def _figure_of_series(overview: Overview) -> tuple[Figure, list[tuple[SeriesOverview, Axes, Axes]]]:
    """A figure with a row for each series to show, and those series with their left and right axes."""
    shown = overview.leading(MAX_SERIES)
    figure = new_figure(11, 0.9 + 2.9 * len(shown))
    grid = figure.subplots(len(shown), 2, squeeze=False, width_ratios=(3, 1))
    count = sum(not series.is_total for series in overview.series)
    drawn = sum(not series.is_total for series in shown)
    if drawn < count:
        figure.suptitle(f"The {'total and the ' if overview.total else ''}{drawn} largest of {count:,} series")
    return figure, [(series, left, right) for series, (left, right) in zip(shown, grid, strict=True)]


def _draw_history(axes: Axes, series: SeriesOverview, length: int, label: str) -> None:
    rows = np.arange(max(0, len(series.history) - length), len(series.history))
    axes.plot(series.times(rows), series.history[rows], color=INK, linewidth=1, label="history")
    for origin, forecasts in series.tests.items():
        if origin >= rows[0] and len(steps := np.flatnonzero(~np.isnan(forecasts))):
            times = series.times(origin + steps)
            axes.plot(times, forecasts[steps], "o-", color=ORANGE, linewidth=1.2, ms=3, markevery=[0], label=label)
            label = "_nolegend_"  # one entry serves for all


def _draw_forecast(axes: Axes, times: np.ndarray, values: Floats, overview: Overview) -> None:
    axes.plot(times, values[:, 0], color=BLUE, marker="o" if len(values) < 3 else None, label="forecast")
    for place, level in enumerate(overview.levels if values.shape[1] > 1 else []):
        axes.fill_between(
            times,
            values[:, 1 + 2 * place],
            values[:, 2 + 2 * place],
            color=BLUE,
            alpha=0.3 - 0.1 * (place + 1) / len(overview.levels),
            linewidth=4 if len(values) == 1 else 0,
            label=f"{level:g}% interval",
        )


def _draw_errors(axes: Axes, series: SeriesOverview, methods: list[str], title: str) -> None:
    errors = series.errors_by_step
    if np.isnan(errors).all():
        is_plain_sum = series.is_total and not series.result
        text = "The series were tested at different times" if is_plain_sum else "Too short to backtest"
        axes.text(0.5, 0.5, text, ha="center", color=GREY, transform=axes.transAxes)
        axes.set_axis_off()
        return
    steps = np.flatnonzero(~np.isnan(errors[:, 0]))
    styles = chain(_OWN_STYLES, cycle(_COMPARED_STYLES))
    lines = [
        axes.plot(steps + 1, own[steps], style, color=colour, marker="." if len(steps) < 3 else None)[0]
        for own, (colour, style) in zip(errors.T, styles, strict=False)
    ]
    _label_steps(axes, title)
    axes.set_ylim(0, np.nanmax(errors) * min(1.15 + 0.13 * len(methods), 2.2) or 1)  # with room for the legend
    labels = [printable(method_name(method))[:30] for method in methods]
    for entry in axes.legend(lines, labels, loc="upper left", fontsize="small", frameon=False).get_texts():
        entry.set(**literal_text())


def _label_series(axes: Axes, series: SeriesOverview) -> None:
    # The legend is beside the title, and a long title goes above it.
    name = printable(series.name)[:80]
    axes.set_title(name, loc="left", pad=20 if len(name) > 25 else 6, **literal_text())
    axes.legend(loc="lower right", bbox_to_anchor=(1, 1), ncols=6, frameon=False, fontsize="small", borderaxespad=0)
    _label_times(axes, series)


def _label_times(axes: Axes, series: SeriesOverview) -> None:
    _label_values(axes)
    if series.timeline.is_dated:
        locator = AutoDateLocator()
        axes.xaxis.set_major_locator(locator)
        axes.xaxis.set_major_formatter(ConciseDateFormatter(locator))


def _label_steps(axes: Axes, title: str) -> None:
    axes.set_title(title, loc="left", fontsize="medium")
    axes.set_xlabel("steps ahead")
    axes.xaxis.set_major_locator(MaxNLocator(5, integer=True))
    _label_values(axes)


def _label_values(axes: Axes) -> None:
    axes.grid(axis="y", alpha=0.25)
    if 1000 <= np.abs(axes.get_ylim()).max() < 1e10:
        axes.yaxis.set_major_formatter("{x:,.10g}")
