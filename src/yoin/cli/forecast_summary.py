"""What `yoin forecast` tells a person at a terminal."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

import numpy as np

from yoin.cli.formatting import MAX_LISTED, aligned, step_groups, verdict_lines
from yoin.forecasting.results.explanation.drivers import drivers_of
from yoin.forecasting.results.explanation.effects import largest_in_words, typical_in_words
from yoin.forecasting.results.flags import attention_of
from yoin.forecasting.results.forecast import Results
from yoin.forecasting.results.labels import method_name
from yoin.forecasting.results.series import SeriesResult
from yoin.forecasting.results.wording import number

_MAX_IN_FULL = 3  # series
_MAX_NAME = 36  # characters
_NO_BACKTEST = "Too short to backtest: the forecast and its interval rest on how series usually go on."


def forecast_summary(results: Results) -> Iterator[str]:
    for listing in results.news.listings() if results.news else []:
        yield listing.heading
        yield from aligned([[name[:_MAX_NAME], *cells] for name, *cells in listing.rows]) if listing.rows else []
    yield from results.notes
    if len(results.series) <= _MAX_IN_FULL:
        drivers = _drivers(results, results.series)
        for result in results.series:
            yield from _in_full(results, result, drivers[result.number])
    else:
        yield from _in_brief(results)
    yield from verdict_lines(results.verdict)
    for name, cause in results.failures.items():
        yield f"Could not forecast {name}: {cause}"


def _drivers(results: Results, shown: list[SeriesResult]) -> dict[int, str]:
    parts = dict(results.parts([result.number for result in shown]))
    return {each.number: drivers_of(parts[each.number], each.timeline, len(each.future)) for each in shown}


def _in_full(results: Results, result: SeriesResult, drivers: str) -> Iterator[str]:
    summary = result.summary(by_step=False)
    seasons = " and ".join(f"{period:.5g}" for period in summary["seasons"])
    season = f"season{'s' if len(summary['seasons']) > 1 else ''} {seasons}" if seasons else "no season"
    yield f"{result.name}: {summary['rows']:,} rows, {summary['calendar']}, {season}; horizon {summary['horizon']}"
    yield from (f"  {note}" for note in result.notes)
    yield f"  The forecast is the {summary['forecast_is']}. It rests on {drivers}."
    own = [effect for effect in results.found_effects if effect.series == result.number]
    yield from _effects(largest_in_words(results.history, own, results.levels[-1]))
    if (backtest := summary["backtest"]) is None:
        yield f"  {_NO_BACKTEST}"
        return
    yield f"  Tested on {backtest['from']} to {backtest['to']}."
    yield f"  Mean absolute error of the medians of {backtest['origins']} forecasts, each from earlier rows alone:"
    counts, errors = (part[result.number] for part in results.assessment.mae_by_step)
    steps, rows = np.flatnonzero(counts), [["steps", *_methods(results)]]
    for label, places in step_groups((steps + 1).tolist()).items():
        rows.append([label, *map(number, np.average(errors[steps[places]], axis=0, weights=counts[steps[places]]))])
    yield from aligned([*rows, ["all", *map(number, backtest["error"].values())]])


def _in_brief(results: Results) -> Iterator[str]:
    history, accuracy = results.history, results.assessment.by_series
    totals = sum(result.is_total for result in results.series)
    what = f"{len(results.series) - totals:,} series" + (f" and {totals:,} total(s)" if totals else "")
    yield f"Forecast {what}, which also learned from each other; --json has the details."
    lead = max(
        results.series,
        key=lambda each: (each.is_total, not history.has_ended[each.number], history.sizes[each.number], each.number),
    )
    point = results.request.point_shown
    yield f"  The forecast is the {point}. That of {lead.name} rests on {_drivers(results, [lead])[lead.number]}."
    yield from _effects(typical_in_words(history, results.found_effects, results.levels[-1]))

    attention = attention_of(results.assessment, results.futures)
    order = attention.order[results.assessment.is_counted[attention.order]]
    shown = list(dict.fromkeys([lead.number] * lead.is_total + order[:MAX_LISTED].tolist()))[:MAX_LISTED]
    count = np.count_nonzero(attention.stakes[order][~history.is_total[order]])
    first = f"{count:,} series could use a look, and those with most at stake" if count else "The largest errors"
    yield f"  {first} come first. Mean absolute error of the median, from earlier rows alone:"
    rows = [["series", *_methods(results)]]
    for series in shown:
        errors = [number(error) if accuracy.rows[series] else "-" for error in accuracy.mae[series]]
        rows.append([str(history.panel.names[series])[:_MAX_NAME], *errors])
    for line, flags in zip(aligned(rows), [[], *(attention.flags[series] for series in shown)], strict=True):
        yield f"{line}   {', '.join(flags)}".rstrip()

    by_number = {result.number: result for result in results.series}
    notes = [(by_number[series].name, note) for series in order.tolist() for note in by_number[series].notes]
    notes += [(result.name, _NO_BACKTEST) for result in results.series if not accuracy.rows[result.number]]
    yield from _one_of_each_kind(notes)


def _effects(lines: list[str]) -> list[str]:
    return ["  The largest effects:", *(f"    {line}" for line in lines)] if lines else []


def _methods(results: Results) -> list[str]:
    return [method_name(method.name) for method in results.assessment.past.methods]


def _one_of_each_kind(notes: list[tuple[Any, str]]) -> Iterator[str]:
    """Notes, each with its series' name, are of one kind if they differ only in their numbers or after a colon."""

    def kind(note: str) -> str:
        return "".join(filter(str.isalpha, note.split(":")[0]))

    counts = Counter(own for _, own in {(name, kind(note)) for name, note in notes})
    for name, note in notes:
        if count := counts.pop(kind(note), 0):
            others = f" (and the like for {count - 1:,} more)" if count > 1 else ""
            yield f"  {name}{others}: {note}"
