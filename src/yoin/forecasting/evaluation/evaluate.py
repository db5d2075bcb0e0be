"""`yoin.evaluate`."""

from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np
from sklearn.base import clone

from yoin._base.checks import as_list, true_or_false, whole_number
from yoin.errors import InputError, option
from yoin.forecasting.evaluation.comparison import Comparison, MethodColumns, read_comparison
from yoin.forecasting.evaluation.result import Evaluation
from yoin.forecasting.evaluation.rows import running_totals, scorable, tested_rows, with_compared
from yoin.forecasting.evaluation.whole_table import WholeTable
from yoin.forecasting.evaluation.windows import (
    MAX_WINDOWS,
    Window,
    given_cutoffs,
    rolling_cutoffs,
    windows_of,
    with_those_of_totals,
)
from yoin.forecasting.forecaster import Data, Forecaster, Names, Numbers, source_of
from yoin.forecasting.results.intervals import Request, checked_point
from yoin.forecasting.results.past.baselines import BASELINES
from yoin.forecasting.settings import MAX_HORIZON, checked_levels, checked_quantiles


def evaluate(
    model: Forecaster,
    table: Data,
    cutoffs: Hashable | Sequence[Hashable] | None = None,
    windows: int = 5,
    step: int | None = None,
    *,
    X: Data | None = None,
    time: Names = None,
    target: Names = None,
    id: Names = None,
    inputs: Names = None,
    observed: Names = None,
    level: Numbers | None = None,
    quantiles: Numbers | None = None,
    cumulative: bool = False,
    compare: Data | None = None,
) -> Evaluation:
    """Test a forecaster on the table's own past, by time series cross-validation.

    For each cutoff, a copy of the model is fitted afresh on the rows up to it, and forecasts its horizon. It is given
    the known inputs of that horizon, and nothing else from after the cutoff.

    Parameters
    ----------
    model : Forecaster
        Only its settings are used, `n_jobs` and `scheduler` among them. It is not changed.
    table : array-like, series or data frame
        As for `Forecaster.fit`.
    cutoffs : time or sequence of times, optional
        The last time that each fit sees. In text, a day, a month or a year counts whole. For rows without dates, a
        step's number.
    windows : int, default=5
        The number of cutoffs, unless `cutoffs` or `compare` gives them. The last is one horizon before the table's end.
    step : int, optional
        The rows from one cutoff to the next: the horizon, or fewer if the first fit would else see under half the rows.
    X, time, target, id, inputs, observed
        As for `Forecaster.fit`.
    level : float or sequence of float, optional
        The intervals' coverage, in percent. By default it is that of the intervals in `compare`, or else the model's.
    quantiles : float or sequence of float, optional
        Further columns, which also count in the pinball loss.
    cumulative : bool, default=False
        Test the running totals over the horizon. MASE then counts a total's error per step.
    compare : data frame, optional
        Other forecasts to score on the same rows, such as statsforecast's cross-validation table or an earlier
        evaluation's. It sets the cutoffs and the horizon, where those are not given.

    Returns
    -------
    Evaluation
        Every forecast beside its outcome, and the scores.

    References
    ----------
    Hyndman and Athanasopoulos, *Forecasting: Principles and Practice*, 3rd edition, 2021, section 5.10.

    Examples
    --------
    >>> import yoin
    >>> evaluation = yoin.evaluate(yoin.Forecaster(horizon=12), yoin.datasets.mauna_loa_co2(), windows=3)
    >>> evaluation
    <Evaluation: 1 series, 3 cutoffs, 36 rows>
    >>> evaluation.scores["mae"].idxmin()
    'yoin'
    """
    if not isinstance(model, Forecaster):
        raise InputError(
            f"evaluate needs a Forecaster first, and not a {type(model).__name__}: pass yoin.Forecaster()."
        )
    windows = whole_number("windows", windows, most=MAX_WINDOWS)
    step = None if step is None else whole_number("step", step, most=10**9)
    if len(as_list(cutoffs)) > MAX_WINDOWS:
        raise InputError(f"{option('cutoffs')} has over {MAX_WINDOWS:,} times, and each is a whole fit: give fewer.")
    levels, quantiles = checked_levels(model.level if level is None else level), checked_quantiles(quantiles)
    cumulative = true_or_false("cumulative", cumulative)

    names = {"time": time, "target": target, "id": id, "inputs": inputs, "observed": observed}
    whole = WholeTable(source_of(clone(model), table, X, names))
    comparison = None if compare is None else read_comparison(compare, whole, levels)
    if comparison and comparison.levels and level is None:
        levels = comparison.levels
    planned = _planned(whole, as_list(cutoffs), windows, step, comparison)
    request = Request(levels, quantiles, checked_point(model.point), cumulative)
    with_median = request._replace(quantiles=sorted({*quantiles, 0.5}))
    rows, skipped, notes = tested_rows(whole, planned, with_median)

    columns = {probability: name for name, probability in with_median.columns.items()}
    methods = [MethodColumns("yoin", "forecast", "mean" if "mean" in rows else "forecast", columns)]
    methods += [MethodColumns(name, name, name, {0.5: name}) for name in BASELINES]
    if comparison:
        others = [method._replace(quantiles={}) for method in comparison.methods] if cumulative else comparison.methods
        rows, methods = with_compared(rows, comparison.table, others, whole.history), methods + others
        notes += comparison.notes
    elif not as_list(cutoffs) and len(planned) < windows:
        notes.append(f"The table is long enough for only {len(planned):,} of the {windows:,} windows.")
    if cumulative:
        rows = running_totals(rows, methods)
    rows = scorable(rows, methods, whole.history, notes)
    return Evaluation(whole, rows, methods, request, skipped, notes)


def _planned(
    whole: WholeTable, times: list[Any], count: int, step: int | None, comparison: Comparison | None
) -> list[Window]:
    horizons = whole.horizons
    if comparison and not whole.source.settings.horizon:
        longest = (comparison.table["row"] - comparison.table["seen"]).max() + 1
        horizons = np.full_like(horizons, min(longest, MAX_HORIZON))
    if times:
        cutoffs = given_cutoffs(whole, times)
    elif comparison:
        cutoffs = with_those_of_totals(whole, comparison.table[["series", "seen"]].drop_duplicates())
    else:
        cutoffs = rolling_cutoffs(whole, count, step)
    windows = windows_of(whole, cutoffs, horizons)
    if not windows:
        raise InputError(
            f"The forecasts in {option('compare')} are for times that the table has no values for: add those rows."
        )
    return windows
