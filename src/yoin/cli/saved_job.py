"""A forecast that goes on from run to run: the model that `--model` opens, and the file that `--save` replaces."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from yoin.cli.forecast_options import NONE, ForecastOptions
from yoin.cli.outputs import load_fitted
from yoin.errors import InputError, option

if TYPE_CHECKING:
    from yoin.forecasting.forecaster import Forecaster
    from yoin.forecasting.results.forecast import Results
    from yoin.io.tables import Table
    from yoin.timeseries.layout.columns import Columns

# Settings that may change when a saved model goes on: how its files are written, and what to make of all the rows.
_MAY_CHANGE = ("missing", "dash", "where", "decimal", "date_order", "holidays", "ignore", "totals", "point")
_MAX_ELAPSED = 1000  # rows, over which a saved forecast is carried on to meet the new one


def continued(path: Path, given: ForecastOptions) -> "Forecaster":
    """The model in a file. Options may repeat what it was fitted with, but only a few can change that."""
    forecaster: Forecaster = load_fitted(path, "forecast", "fitted_").model
    settings = given.settings | _added_up(forecaster, given)
    # Rows that were never aggregated still can be.
    may_change = _MAY_CHANGE if forecaster.freq else (*_MAY_CHANGE, "freq", "aggregate")
    forecaster.set_params(**{name: value for name, value in settings.items() if name in may_change})
    if len(given.event_files) < len(given.events or []):  # one of them is `none`
        forecaster.set_params(events=None)
    _check_roles(forecaster.columns_, given.columns)
    for name, value in settings.items():
        if value != getattr(forecaster, name):
            raise _changed(option(name))
    return forecaster


def _changed(what: str) -> InputError:
    return InputError(f"The saved model was not fitted with this {what}: leave it out, or fit without --model.")


def _added_up(forecaster: "Forecaster", given: ForecastOptions) -> dict[str, Any]:
    """The options that may be repeated add to the saved ones, unless one of their values is `none`."""
    from yoin._base.checks import as_list
    from yoin.forecasting.ignoring import checked_stretches
    from yoin.io.columns import folded, matching_columns
    from yoin.timeseries.notation import checked_where

    def clears(texts: list[str]) -> bool:
        return NONE in map(str.lower, texts)

    new, settings = given.settings, dict[str, Any]()
    if given.missing:
        saved = [] if clears(given.missing) else as_list(forecaster.missing)
        added = [value for value in given.missing if value.lower() != NONE and value not in map(str, saved)]
        settings["missing"] = saved + added or None
    if given.ignore:
        stretches = [] if clears(given.ignore) else checked_stretches(forecaster.ignore)
        settings["ignore"] = list(dict.fromkeys(stretches + new.get("ignore", []))) or None
    if given.where:
        where = {} if clears(given.where) else checked_where(forecaster.where)
        for name, values in new.get("where", {}).items():
            # Other values would put other rows, such as another currency's, in the stored series.
            saved = where.setdefault(next(iter(matching_columns(where, name)), name), values)
            if set(map(folded, saved)) != set(map(folded, values)):
                raise _changed(f"--where {name}")
        settings["where"] = where or None
    return settings


def _check_roles(saved: "Columns", named: dict[str, Any]) -> None:
    """A role that is named must have the model's own columns. For the time, its first part is enough."""
    from yoin.io.columns import matching_columns
    from yoin.timeseries.layout.columns import given_names

    for role, own in saved.by_role.items():
        names = given_names(own, named[role])
        found = [matching_columns(own or ([NONE] if role == "time" else []), name) for name in names]
        if names and not (all(found) and (role == "time" or len({each[0] for each in found}) == len(own))):
            raise _changed(f"{option(role)} {','.join(names)}")


def later_rows(given: ForecastOptions, forecaster: "Forecaster") -> "Table":
    """The file, read in the light of the ones that the model has seen."""
    from yoin.timeseries.observations import labels_of

    names = forecaster.columns_.names
    return given.read(
        forecaster,
        {"target": forecaster.columns_.targets, "id": names},
        is_kept=True,
        usual=forecaster.notation_.dialect,
        known=names,
        labels=labels_of(forecaster.observations_.ids),
    )


def awaits_inputs(forecaster: "Forecaster") -> bool:
    """Whether no series has its known inputs for the whole horizon. A later file may bring them."""
    panel, parts = forecaster.fitted_.panel, forecaster.fitted_.fit.parts
    return bool(forecaster.columns_.inputs) and panel.future_lengths.max() < min(part.horizon for part in parts)


def with_news(results: "Results", saved: "Forecaster") -> "Results":
    """The saved model looks ahead at least as far as the first new step, unless it lacks the inputs for that."""
    try:
        earlier = saved.results()
    except InputError:  # it had no forecast, and so only the new rows are news
        return results.since(replace(saved._results_on_the_past(), forecasts=[]))
    elapsed = results.rows_since(earlier)
    if not saved.columns_.inputs and max(future.horizon for future in earlier.futures) <= elapsed <= _MAX_ELAPSED:
        earlier = saved.results(elapsed + 1)
    return results.since(earlier)


def job_bytes(forecaster: "Forecaster", usual_horizon: Any) -> bytes:
    """The model's file, without the horizon and the workers that were given for this run alone."""
    from yoin.persistence.files import model_bytes

    if forecaster.horizon != usual_horizon:
        forecaster.set_params(horizon=usual_horizon)._refit()
    return model_bytes(forecaster.set_params(n_jobs=None, scheduler=None, events=forecaster._events_table()))


@contextmanager
def losing_no_rows(path: Path | None, forecaster: "Forecaster") -> Iterator[None]:
    """The block fits a model that will replace this file, which may be the only copy of a history.

    Forgetting `--model` is easy, and it may also be why the block fails, since one day's rows make no model.
    """
    from yoin.timeseries.updating.losses import first_loss

    old = _forecaster_in(path) if path else None
    if old is None:
        yield
        return
    remedy = f"give --model {path} to add to that model, or --overwrite to replace it"
    try:
        yield
    except InputError as error:
        raise InputError(f"{error} Also, {path} holds a model already: {remedy}.") from None
    if loss := first_loss(old.observations_, old.columns_, forecaster.observations_, forecaster.columns_):
        raise InputError(f"--save {path} would lose {loss} that the file holds and the new model lacks: {remedy}.")


def _forecaster_in(path: Path) -> "Forecaster | None":
    from yoin.persistence.files import read_as_saved

    try:
        model: Any = read_as_saved(path).model if path.is_file() else None
    except InputError:  # it is no model, or a damaged one
        return None
    return model if hasattr(model, "observations_") else None
