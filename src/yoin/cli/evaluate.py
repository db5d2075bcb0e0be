"""`yoin evaluate`."""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import yoin
from yoin.cli.forecast_options import EXIT_SOME_FAILED, ForecastOptions
from yoin.cli.options import option
from yoin.cli.outputs import check_outputs, deliver, forecast_csv, json_bytes, picture_bytes
from yoin.cli.terminal import announcing_compilation
from yoin.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

    from yoin.forecasting.evaluation.result import Evaluation, GroupKey


def evaluate(
    given: ForecastOptions,
    windows: Annotated[int | None, option("The number of cutoffs, back from the end; 5 by default.", "N")] = None,
    step: Annotated[int | None, option("Rows from one cutoff to the next; up to a horizon by default.", "N")] = None,
    cutoff: Annotated[list[str] | None, option("The last time that a fit sees; may be repeated.", "TIME")] = None,
    compare: Annotated[Path | None, option("Score the forecasts in this file on the same rows.", "FILE")] = None,
    scores: Annotated[Path | None, option("Write the scores: overall, by cutoff, step and series.", "FILE.csv")] = None,
) -> None:
    """Test the forecast on the file's own past. The rows go to standard output, and the scores to standard error."""
    check_outputs(given.outputs | {"--scores": scores}, given.inputs_by_option | {"--compare": compare})
    if (cutoff or compare) and (windows, step) != (None, None):
        raise InputError(f"--{'cutoff' if cutoff else 'compare'} sets the cutoffs: leave out --windows and --step.")
    from yoin.cli.evaluation_summary import evaluation_summary
    from yoin.forecasting.side_tables import side_file

    forecaster, result_options = given.new_forecaster(), given.result_options
    table = given.read(forecaster, given.columns)
    compared = side_file("compare", compare)
    cutoffs = [time for text in cutoff or [] for time in text.split(",")]
    with announcing_compilation():
        evaluation = yoin.evaluate(
            forecaster.set_params(**given.workers(table)),
            table,
            cutoffs,
            5 if windows is None else windows,
            step,
            compare=compared,
            **given.columns,
            **result_options,
        )
        files = {given.out: forecast_csv(evaluation.table)} if given.out else {}
        if scores:
            files[scores] = _scores_csv(evaluation)
        if given.plot:
            files[given.plot] = picture_bytes(yoin.plot.evaluation(evaluation), given.plot)
        if given.report:
            files[given.report] = yoin.report.html(evaluation, title=given.title(evaluation.history.columns)).encode()
    deliver(_printed(given, evaluation), None, files, evaluation_summary(evaluation))
    if evaluation.failures:
        raise typer.Exit(EXIT_SOME_FAILED)


def _all_scores(evaluation: "Evaluation") -> dict[str, "pd.DataFrame"]:
    keys: list[GroupKey] = ["cutoff", "step", "series"]
    return {"all": evaluation.scores.reset_index()} | {key: evaluation.scores_by(key).reset_index() for key in keys}


def _scores_csv(evaluation: "Evaluation") -> bytes:
    """The column `by` says what kind of thing `group` is."""
    import pandas as pd

    from yoin.io.csv_out import csv_bytes, significant, with_iso_times

    parts = []
    for key, part in _all_scores(evaluation).items():
        part = with_iso_times(part)
        part.insert(0, "group", part.pop(key).astype(object) if key in part else "all")
        part.insert(0, "by", key)
        parts.append(part)
    table = pd.concat(parts, ignore_index=True)
    numbers = {name: significant(table[name].to_numpy()) for name in table.select_dtypes(float)}
    return csv_bytes(table.assign(**numbers), is_rounded=True)


def _printed(given: ForecastOptions, evaluation: "Evaluation") -> bytes:
    if not given.as_json:
        return b"" if given.out else forecast_csv(evaluation.table)
    parts = {"table": evaluation.table, "scores": _all_scores(evaluation), "skipped": evaluation.skipped}
    return json_bytes(parts | {"verdict": asdict(evaluation.verdict)}, evaluation.failures, evaluation.notes)
