"""`yoin forecast`."""

from copy import copy
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Option

import yoin
from yoin.cli import options
from yoin.cli.forecast_options import EXIT_SOME_FAILED, ForecastOptions
from yoin.cli.options import option
from yoin.cli.outputs import (
    check_outputs,
    deliver,
    forecast_csv,
    is_picture,
    is_same_file,
    json_bytes,
    model_lock,
    picture_bytes,
)
from yoin.cli.saved_job import awaits_inputs, continued, job_bytes, later_rows, losing_no_rows, with_news
from yoin.cli.terminal import announcing_compilation
from yoin.errors import InputError

if TYPE_CHECKING:
    from yoin.forecasting.results.forecast import Results
    from yoin.timeseries.updating.merging import How


def forecast(
    given: ForecastOptions,
    by: Annotated[str | None, option("Sum the forecast over calendar periods: W, M, Q or Y.", "PERIOD")] = None,
    adjust: Annotated[Path | None, option("Change it by the rows: series, from, to, factor or value.", "FILE")] = None,
    backtest: Annotated[Path | None, option("Write the backtest's predictions.", "FILE.csv")] = None,
    components: Annotated[Path | None, option("Write trend, seasons and effects: CSV, or a picture.", "FILE")] = None,
    anomalies: Annotated[Path | None, option("Write the past rows that were far from expected.", "FILE.csv")] = None,
    effects: Annotated[Path | None, option("Write what each input and event is worth.", "FILE.csv")] = None,
    save: options.Save = None,
    model: Annotated[Path | None, option("Continue a saved model with the rows in FILE.", "FILE")] = None,
    append: Annotated[bool, Option("--append", help="With --model: doubtful rows are additions.")] = False,
    replace: Annotated[bool, Option("--replace", help="With --model: doubtful rows are corrections.")] = False,
    overwrite: Annotated[bool, Option("--overwrite", help="Let --save replace a model that has other rows.")] = False,
) -> None:
    """Forecast the series in a file. The forecast goes to standard output, and a summary to standard error."""
    outputs = given.outputs | {"--backtest": backtest, "--components": components, "--save": save}
    outputs |= {"--anomalies": anomalies, "--effects": effects}
    check_outputs(outputs, given.inputs_by_option | {"--model": model, "--adjust": adjust})
    if (append and replace) or ((append or replace) and not model):
        raise InputError("--append and --replace settle what an update leaves open: give one of them, with --model.")
    from yoin.cli.forecast_summary import forecast_summary
    from yoin.forecasting.side_tables import side_file

    result_options = given.result_options
    result_options.update(by=by, adjust=side_file("adjust", adjust, keeps_totals=True))
    how: How = "append" if append else "replace" if replace else None
    with model_lock(save):
        if model:
            forecaster = continued(model, given)
            table, stored = later_rows(given, forecaster), forecaster.observations_.rows.values.size
        else:
            forecaster, stored = given.new_forecaster(), 0
            table = given.read(forecaster, given.columns, is_kept=save is not None)
        usual_horizon = forecaster.horizon
        forecaster.set_params(
            horizon=usual_horizon if given.horizon is None else given.horizon,
            level=result_options["level"] or forecaster.level,
            **given.workers(table, stored),
        )
        is_replaced_on_purpose = overwrite or (model and save and is_same_file(model, save))
        with announcing_compilation():
            saved = copy(forecaster)
            with losing_no_rows(None if is_replaced_on_purpose else save, forecaster):
                if model:
                    forecaster.update(table, how=how, events=given.event_tables())
                else:
                    forecaster.fit(table, **given.columns)
            try:
                results = forecaster.results(**result_options)
            except InputError as error:
                if not (model and save and awaits_inputs(forecaster)):
                    raise
                deliver(b"", None, {save: job_bytes(forecaster, usual_horizon)})
                raise InputError(f"{error} There is no forecast, but the new rows are kept in {save}.") from None
            results = with_news(results, saved) if model else results
            files = _files(given, results, components)
            if anomalies:
                files[anomalies] = forecast_csv(results.anomalies())
            if effects:
                files[effects] = forecast_csv(results.effects())
            if given.report:
                files[given.report] = yoin.report.html(results, title=given.title(forecaster.columns_)).encode()
        if backtest:
            files[backtest] = forecast_csv(forecaster.backtest_)
        if save:
            files[save] = job_bytes(forecaster, usual_horizon)
        printed = _printed(given, results)
        deliver(printed, None, files, forecast_summary(results))
    if results.failures:
        raise typer.Exit(EXIT_SOME_FAILED)


def _files(given: ForecastOptions, results: "Results", components: Path | None) -> dict[Path, bytes]:
    files = {given.out: forecast_csv(results.table())} if given.out else {}
    if given.plot:
        files[given.plot] = picture_bytes(yoin.plot.forecast(results), given.plot)
    if components and is_picture(components):
        files[components] = picture_bytes(yoin.plot.components(results), components)
    elif components:
        files[components] = forecast_csv(results.components())
    return files


def _printed(given: ForecastOptions, results: "Results") -> bytes:
    if not given.as_json:
        return b"" if given.out else forecast_csv(results.table())
    series = [result.summary() for result in results.series]
    parts = {"forecast": results.table(), "series": series, "verdict": asdict(results.verdict)}
    return json_bytes(parts | (results.news.tables() if results.news else {}), results.failures, results.notes)
