"""All that the page's template is filled with."""

from typing import Any

import numpy as np

from yoin.errors import InputError
from yoin.forecasting.evaluation.result import Evaluation
from yoin.forecasting.results.flags import Attention, attention_of
from yoin.forecasting.results.forecast import Results
from yoin.forecasting.results.labels import method_name, period_name
from yoin.forecasting.results.outlook import Outlook, earlier_values, outlooks
from yoin.forecasting.results.overview import Overview, SeriesOverview, overview_of
from yoin.forecasting.results.past.assessment import Assessment
from yoin.forecasting.results.past.score_table import PEAKS, points_judged, score_table
from yoin.forecasting.results.wording import periods, when
from yoin.io.text import printable
from yoin.report.charts import Charts, as_json
from yoin.report.headline import headline_of
from yoin.report.rows import Figures, row_of

MAX_LISTED, MAX_BYTES = 30_000, 15_000_000


def content_of(source: Results | Evaluation) -> dict[str, Any]:
    evaluation = source if isinstance(source, Evaluation) else None
    results, notes = _forecast_of(source) if isinstance(source, Evaluation) else (source, source.notes)
    assessment, failures = source.assessment, (results or source).failures
    overview = overview_of(results, assessment if evaluation else None)
    attention = attention_of(assessment, results.futures if results else [])
    lead, all_series = _ranked(overview, attention)
    listed, level = all_series[:MAX_LISTED], overview.levels[-1]
    by_year = earlier_values(lead, by_year=True) is not None
    basis = "the same time a year earlier" if by_year else f"the last {periods(lead.timeline, len(lead.values))}"
    expected = outlooks(results, listed, by_year)
    if len(lead.values):
        headline, outlook = headline_of(lead, expected[0], level, basis)
    else:
        headline, outlook, notes = "How well the past could have been forecast", notes[:1], notes[1:]
    if len(all_series) > MAX_LISTED:
        cut = f"The table lists {MAX_LISTED:,} of the {len(all_series):,} series: flagged ones, then large ones."
        notes = [*notes, cut]

    sound = [each for each in all_series if not each.is_total and each.name not in failures]
    running = sum(not each.has_ended for each in sound)
    settings = {
        "levels": overview.levels,
        "methods": [printable(method_name(method)) for method in overview.methods],
        "basis": basis,
        "point": results.request.point if results else "mean",
    }
    return {
        "subject": _subject(lead, running, assessment),
        "headline": headline,
        "outlook": outlook,
        "news": results.news.listings() if results and results.news else [],
        "verdict": assessment.verdict,
        "count": len(sound) + len(failures),
        "flagged": sum(attention.stakes[each.number] > 0 for each in sound) + len(failures),
        "lead_is_total": lead.is_total,
        "is_plain_sum": lead.is_total and results is not None and not lead.result and expected[0].is_sum,
        "by": results and results.periods and period_name(results.periods[0].timeline),
        "is_cumulative": assessment.past.cumulative,
        "last_time": when(lead.timeline, lead.end - 1),
        "scores": evaluation and score_table(evaluation.scores, evaluation.levels),
        "points_judged": points_judged(assessment.past),
        "peaks": PEAKS,
        "scored": "the one series" if len(sound) == 1 else f"the {len(sound):,} single series together",
        "cutoffs": evaluation and evaluation.table["cutoff"].nunique(),
        "notes": notes,
        "data": _data(settings, listed, _rows(listed, expected, assessment, attention, failures), results),
    }


def _forecast_of(evaluation: Evaluation) -> tuple[Results | None, list[str]]:
    """It has none where the table lacks the future of its known inputs."""
    try:
        return evaluation.results(), evaluation.notes
    except InputError as error:
        reason = "The table lacks the future of its known inputs." if evaluation.history.columns.inputs else error
        return None, [f"There is no forecast beyond the table's end. {reason}", *evaluation.notes]


def _ranked(overview: Overview, attention: Attention) -> tuple[SeriesOverview, list[SeriesOverview]]:
    """The series that leads the page; and all in the order in which they keep their place if not all fit."""
    lead = overview.total or min(overview.series, key=lambda each: (each.has_ended, not each.result))
    others = [each for each in overview.series if each is not lead]
    return lead, [lead, *sorted(others, key=lambda each: (-attention.stakes[each.number], each.has_ended, -each.size))]


def _subject(lead: SeriesOverview, count: int, assessment: Assessment) -> Any:
    history = assessment.past.history
    if not lead.is_total:
        return lead.name
    if not history.has_one_unit:
        return f"Total of {history.columns.targets[0]}"
    return f"{'Total' if history.is_amount[0] else 'Average'} of {count:,} series"


def _rows(
    listed: list[SeriesOverview],
    expected: list[Outlook],
    assessment: Assessment,
    attention: Attention,
    failures: dict[Any, str],
) -> list[dict[str, Any]]:
    """Worst first. Each has its place in `listed` as that of its chart."""
    names, figures = {each.name for each in listed}, Figures(assessment)
    rows: list[dict[str, Any]] = [
        {"name": printable(name), "flags": ["failed"], "cause": printable(cause)}
        for name, cause in list(failures.items())[:MAX_LISTED]
        if name not in names
    ]
    ranks = np.append(np.argsort(attention.order), len(attention.order))  # a plain total comes last
    for place in sorted(
        range(len(listed)), key=lambda own: (listed[own].name not in failures, ranks[listed[own].number])
    ):
        series = listed[place]
        if series.number < len(attention.flags):
            row = row_of(
                series, expected[place], figures, attention.flags[series.number], attention.stakes[series.number]
            )
        else:
            row = row_of(series, expected[place], Figures(assessment.of_plain_total or series.assessment), [], 0.0)
        if series.name in failures and not series.is_total:
            row |= {"flags": ["failed", *row["flags"]], "cause": printable(failures[series.name])}
        rows.append(row | {"chart": place})
    return rows


def _data(
    settings: dict[str, Any], listed: list[SeriesOverview], rows: list[dict[str, Any]], results: Results | None
) -> str:
    """The JSON that the page's script reads."""
    table = as_json(rows)
    charts = Charts(listed, results, max(MAX_BYTES - len(table), MAX_BYTES // 4))
    return (
        f'{{"settings":{as_json(settings)},"rows":{table},'
        f'"charts":[{",".join(charts.texts)}],"axes":[{",".join(charts.axes)}]}}'
    )
