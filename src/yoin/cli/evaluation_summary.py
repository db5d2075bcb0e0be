"""What `yoin evaluate` tells a person at a terminal."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from yoin._base import Floats
from yoin.cli.formatting import MAX_LISTED, aligned, step_groups, verdict_lines
from yoin.forecasting.evaluation.result import Evaluation
from yoin.forecasting.results.labels import method_name
from yoin.forecasting.results.past.score_table import PEAKS, points_judged, score_table
from yoin.forecasting.results.wording import number
from yoin.io.csv_out import with_iso_times

_MAX_WORST = 5

Errors = dict[str, Floats]  # by a row's label, each method's mean absolute error


def evaluation_summary(evaluation: Evaluation) -> Iterator[str]:
    yield from evaluation.notes
    scores, by_cutoff, by_series = evaluation.scores, _by_cutoff(evaluation), evaluation.scores_by("series")
    cutoffs = list(by_cutoff)
    count, horizon = len(_errors(by_series)), " or ".join(map(str, evaluation.horizons))
    when = cutoffs[0] if len(cutoffs) == 1 else f"each of {len(cutoffs):,} cutoffs, {cutoffs[0]} to {cutoffs[-1]}"
    yield f"Fitted {count:,} series afresh up to {when}; horizon {horizon}."
    what = "running totals" if evaluation.cumulative else "forecasts"
    yield f"  Scores of {scores['rows'].iloc[0]:,} {what}{', without the totals' if evaluation.history.totals else ''}:"
    yield from aligned(score_table(scores, evaluation.levels))
    yield f"  {points_judged(evaluation.assessment.past)}"
    yield f"  {PEAKS}"

    tables = {"steps": _by_step(evaluation), "cutoff": dict(list(by_cutoff.items())[-MAX_LISTED:])}
    if count > 1:
        tables["worst series"] = _worst(evaluation, by_series, totals=False)
        tables["totals"] = _worst(evaluation, by_series, totals=True)
    yield "  Mean absolute error:"
    yield from _error_tables(tables, scores)
    yield from verdict_lines(evaluation.verdict)
    for name, cause in evaluation.failures.items():
        yield f"Could not evaluate {name}: {cause}"


def _errors(scores: pd.DataFrame) -> Floats:
    """(groups, methods), from what `Evaluation.scores_by` returns."""
    return scores["mae"].to_numpy().reshape(-1, len(scores.index.unique("method")))


def _by_cutoff(evaluation: Evaluation) -> Errors:
    scores = evaluation.scores_by("cutoff")
    cutoffs = with_iso_times(scores.reset_index()[["cutoff"]].drop_duplicates())["cutoff"]
    return dict(zip(cutoffs.astype(str), _errors(scores), strict=True))


def _by_step(evaluation: Evaluation) -> Errors:
    scores = evaluation.scores_by("step")
    errors, counts = _errors(scores), scores["rows"].xs("yoin", level="method").to_numpy()
    groups = step_groups(scores.index.unique("step").tolist())
    return {label: np.average(errors[places], axis=0, weights=counts[places]) for label, places in groups.items()}


def _worst(evaluation: Evaluation, by_series: pd.DataFrame, totals: bool) -> Errors:
    """Among the totals, or among the other series, those on which yoin's error was largest."""
    names, errors = by_series.index.unique("series"), _errors(by_series)
    is_total = evaluation.history.is_total[np.unique(evaluation.assessment.past.series)]
    worst = [place for place in np.argsort(-errors[:, 0]) if is_total[place] == totals][:_MAX_WORST]
    return {str(names[place])[:60]: errors[place] for place in worst}


def _error_tables(tables: dict[str, Errors], scores: pd.DataFrame) -> Iterator[str]:
    methods, rows = [method_name(method) for method in scores.index], []
    for heading, table in tables.items():
        # One row would only repeat the overall scores, unless it is a total, which those leave out.
        if len(table) > 1 or (table and heading == "totals"):
            rows.append([heading, *methods])
            rows += [[f"  {label}", *map(number, errors)] for label, errors in table.items()]
    return aligned(rows or [["", *methods], ["all", *map(number, scores["mae"])]])
