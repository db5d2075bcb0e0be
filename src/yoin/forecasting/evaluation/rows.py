"""Line up the windows' forecasts with their outcomes, the baselines and any compared forecasts."""

import numpy as np
import pandas as pd
from scipy import sparse

from yoin._base import Floats
from yoin.errors import InputError, option
from yoin.forecasting.evaluation.comparison import KEYS, MethodColumns
from yoin.forecasting.evaluation.refitting import WindowForecast, window_forecasts
from yoin.forecasting.evaluation.whole_table import WholeTable
from yoin.forecasting.evaluation.windows import Window
from yoin.forecasting.results.history import History
from yoin.forecasting.results.intervals import Request
from yoin.forecasting.results.past.baselines import baselines, mase_scales
from yoin.io.columns import listed

_MAX_FITS_PER_CUTOFF = 5  # of the whole table, for each cutoff of one series


def tested_rows(
    whole: WholeTable, windows: list[Window], request: Request
) -> tuple[pd.DataFrame, pd.DataFrame, list[str]]:
    """The rows of all windows, the series that some windows had no forecast of, and notes."""
    counts = np.bincount(np.concatenate([window.series for window in windows]), minlength=len(whole.panel))
    are_separate = len(windows) > _MAX_FITS_PER_CUTOFF * counts.max() and not whole.history.totals
    parts, skipped, causes, empty = [], [], [], []
    for window, forecast in zip(windows, window_forecasts(whole, windows, request, are_separate), strict=True):
        if isinstance(forecast, str):
            causes.append(f"There is no forecast from {window.cutoff}. {forecast}")
            is_absent, failures, usual = np.ones(len(window.series), dtype=np.bool_), {}, forecast
        else:
            parts.append(_window_rows(whole, window, forecast))
            if parts[-1]["actual"].isna().all():
                empty.append(window.cutoff)
            is_absent, failures = ~np.isin(window.series, parts[-1]["series"]), forecast.failures
            usual = "It had no value in the last horizon before the cutoff."
        for series, seen in zip(window.series[is_absent].tolist(), window.seen[is_absent].tolist(), strict=True):
            cause = failures.get(whole.panel.names[series], usual if seen > 0 else "It had not yet started.")
            skipped.append((series, seen, cause))
    if not parts:
        raise InputError(causes[-1])

    notes = [f"There is nothing to score after {listed(empty)}."] if empty else []
    if are_separate:
        notes.append("The series have many different cutoffs, so each fit saw only the series that share its cutoff.")
    if skipped:
        series, _, cause = skipped[0]
        notes.append(
            f"{len({series for series, _, _ in skipped}):,} series had no forecast in some windows, which are left out "
            f"for every method. The first is {whole.panel.names[series]}: {cause}"
        )
    return pd.concat(parts, ignore_index=True), pd.DataFrame(skipped, columns=["series", "seen", "cause"]), notes


def _window_rows(whole: WholeTable, window: Window, forecast: WindowForecast) -> pd.DataFrame:
    """Each forecast for the window's horizon, beside its outcome and the baselines."""
    members = {whole.panel.names[series]: place for place, series in enumerate(window.series.tolist())}
    owners = np.array([members.get(name, -1) for name in forecast.names])
    found = np.zeros(len(window.series))
    found[owners[owners >= 0]] = forecast.seasons[owners >= 0]

    owners = owners[forecast.series]
    rows, is_kept = whole.rows_at(window.series[owners], forecast.times, forecast.utc_offsets)
    is_kept &= (owners >= 0) & (rows >= window.seen[owners]) & (rows < window.seen[owners] + window.horizon)
    owners, rows = owners[is_kept], rows[is_kept]
    series, seen, history = window.series[owners], window.seen[owners], whole.history
    return pd.DataFrame(
        {
            **dict(zip(KEYS, (series, seen, rows), strict=True)),
            **{name: values[is_kept] for name, values in forecast.numbers.items()},
            "actual": history.at(history.outcomes, series, rows),
            **baselines(history, series, seen, rows, found[owners]),
            "horizon": window.horizon,
            "scale": mase_scales(history, window.series, window.seen, found)[owners],
        }
    )


def with_compared(
    rows: pd.DataFrame, compared: pd.DataFrame, methods: list[MethodColumns], history: History
) -> pd.DataFrame:
    columns = [column for method in methods for column in (*method.points, *method.quantiles.values())]
    rows = rows.merge(compared[KEYS + columns], on=KEYS, how="left")
    for method in methods if history.totals else []:
        is_lacking = history.is_total[rows["series"]] & rows[method.point].isna().to_numpy()
        sums = _sums_of_parts(rows, rows[method.mean].to_numpy(), history)
        # Medians do not add up, so the sum stands for the total's too.
        for column in [*method.points, *filter(None, [method.quantiles.get(0.5)])]:
            rows[column] = np.where(is_lacking, sums, rows[column])
    return rows


def _sums_of_parts(rows: pd.DataFrame, values: Floats, history: History) -> Floats:
    """For each row of a total, the sum of its parts' values from the same cutoff. NaN if one that sold has none."""
    series, seen, row = (rows[key].to_numpy() for key in KEYS)
    starts, is_part = history.panel.starts[series], ~history.is_total[series]
    times = np.unique(np.column_stack([starts + seen, starts + row]), axis=0, return_inverse=True)[1].ravel()
    places = series[is_part], times[is_part]

    def summed(terms: Floats) -> Floats:
        table = sparse.csr_array((terms[is_part], places), shape=(history.members.shape[1], times.max() + 1))
        return (history.members @ table).toarray()[np.maximum(series - history.members.shape[1], 0), times]

    is_lacking = np.isnan(values) & (rows["actual"].to_numpy() != 0)
    return np.where(
        (summed(1.0 * is_lacking) > 0) | (summed(1.0 * ~np.isnan(values)) == 0), np.nan, summed(np.nan_to_num(values))
    )


def running_totals(rows: pd.DataFrame, methods: list[MethodColumns]) -> pd.DataFrame:
    """yoin's own are such already. There is none after a gap, nor where yoin's began before the cutoff."""
    columns = ["actual", "scale", *(column for method in methods[1:] for column in method.points)]
    groups = rows.groupby(["series", "seen"])
    is_whole = groups["row"].transform("size") == rows["horizon"]
    return rows.assign(**groups[columns].cumsum(skipna=False))[is_whole]


def scorable(rows: pd.DataFrame, methods: list[MethodColumns], history: History, notes: list[str]) -> pd.DataFrame:
    """The rows that have an outcome, and a forecast of every method. It adds to `notes`."""
    series = rows["series"].to_numpy()
    values, outcomes = (
        history.at(each, series, rows["row"].to_numpy()) for each in (history.panel.values, history.outcomes)
    )
    if ignored := int((np.isnan(outcomes) & ~np.isnan(values)).sum()):
        notes.append(f"Did not score {ignored:,} row(s) in the stretches of {option('ignore')}.")
    rows = rows[rows["actual"].notna()]
    if not len(rows):
        raise InputError(f"No window has a value to be scored on: choose other times with {option('cutoffs')}.")
    is_shared = rows[[method.point for method in methods]].notna().all(axis=1)
    if not is_shared.any():
        raise InputError(
            f"{option('compare')} has no forecast for these cutoffs: leave out {option('cutoffs')}, to take its own."
        )
    if not is_shared.all():
        notes.append(f"Left out {(~is_shared).sum():,} row(s) for every method, as a compared forecast lacks them.")
    rows = rows[is_shared]
    if untested := [history.panel.names[own] for own in np.setdiff1d(np.arange(len(history.panel)), rows["series"])]:
        notes.append(f"{len(untested):,} series had nothing to score in any window: {listed(untested)}.")
    return rows
