"""What an evaluation holds: every forecast beside its outcome, and the scores."""

from dataclasses import replace
from functools import cached_property
from typing import Literal, get_args

import numpy as np
import pandas as pd

from yoin._base.checks import one_of
from yoin.errors import InputError
from yoin.forecasting.evaluation.comparison import KEYS, MethodColumns
from yoin.forecasting.evaluation.whole_table import WholeTable
from yoin.forecasting.results.forecast import Results
from yoin.forecasting.results.intervals import Request, interval_ends
from yoin.forecasting.results.past.assessment import Assessment
from yoin.forecasting.results.past.scores import Groups, scores_of
from yoin.forecasting.results.past.table import Method, PastForecasts
from yoin.forecasting.results.past.verdict import Verdict
from yoin.forecasting.results.tables import as_html, long_table

GroupKey = Literal["series", "cutoff", "step"]


class Evaluation:
    r"""Past forecasts beside what happened, with their scores. `yoin.evaluate` makes one.

    Each score judges the point that it rewards: absolute errors the median, and RMSE and bias the mean. With the
    outcome $y$, and means over the rows of a group, they are

    | column | definition |
    |---|---|
    | `mae` | the mean of $\lvert \text{median} - y \rvert$ |
    | `rmse`, `bias` | the root mean square and the mean of $\text{mean} - y$ |
    | `wape`, `relative_bias` | `mae` and `bias` over the mean of $\lvert y \rvert$ |
    | `mase` | as `mae`, with each error over its series' mean seasonal change before the cutoff |
    | `pinball` | the mean quantile loss of the intervals' ends, and of any further quantiles |
    | `coverage` | the share of the outcomes within the interval; `coverage_80` and so on for several |
    | `peak_coverage` | the same, in the fifth of each series' rows with the highest forecasts |

    Attributes
    ----------
    table : DataFrame
        The columns cutoff, series (if there are several), time, step, the forecast's numbers with its median q0.5,
        mean (if the forecast is the median), actual, naive, seasonal_naive and any compared forecasts. It has the rows
        that were scored, sorted by series, cutoff and time.
    scores : DataFrame
        A row for each method. It leaves out the totals, which would count each value again.
    verdict : Verdict
        Who won, and how far to trust the forecast.
    skipped : DataFrame
        The cutoff, the series and the cause, wherever a window had no forecast of a series.
    failures : dict
        For each series that could not be read, the cause.
    levels : list of float
        The intervals' coverage, in percent.
    notes : list of str
        On the table, and on what was not scored.

    Examples
    --------
    >>> import yoin
    >>> evaluation = yoin.evaluate(yoin.Forecaster(horizon=1), yoin.datasets.mauna_loa_co2(), "2001-10")
    >>> evaluation.table[["cutoff", "time", "actual", "naive"]]
          cutoff       time  actual   naive
    0 2001-10-01 2001-11-01  369.38  368.05
    """

    def __init__(
        self,
        whole: WholeTable,
        rows: pd.DataFrame,
        methods: list[MethodColumns],
        request: Request,
        skipped: pd.DataFrame,
        notes: list[str],
    ) -> None:
        self.history, self.failures, self.levels = whole.history, whole.failures, request.levels
        self.horizons, self.cumulative = np.unique(rows["horizon"]).tolist(), request.cumulative
        self.notes = [*whole.source.notes, *(whole.panel.table_notes if whole.history.totals else []), *notes]
        self._rows = rows.sort_values(KEYS, ignore_index=True)
        self._source, self._methods, self._request, self._skipped = whole.source, methods, request, skipped

    def __repr__(self) -> str:
        return f"<Evaluation: {self._size()}>"

    def _repr_html_(self) -> str:
        return as_html(f"Evaluation of {self._size()}", self.scores.reset_index(), self.notes, self.failures)

    @cached_property
    def table(self) -> pd.DataFrame:
        series, seen, rows = (self._rows[key].to_numpy() for key in KEYS)
        numbers = {
            name: column.to_numpy() for name, column in self._rows.drop(columns=[*KEYS, "horizon", "scale"]).items()
        }
        times = {"cutoff": seen - 1, "time": rows}
        table = long_table(
            self.history.panel, self.history.columns.names_series, series, times, {"step": rows - seen + 1} | numbers
        )
        table.insert(0, "cutoff", table.pop("cutoff"))
        return table

    @cached_property
    def skipped(self) -> pd.DataFrame:
        series, seen = (self._skipped[key].to_numpy(dtype=np.int64) for key in ("series", "seen"))
        causes = {"cause": self._skipped["cause"].to_numpy()}
        return long_table(self.history.panel, True, series, {"cutoff": seen - 1}, causes)[["cutoff", "series", "cause"]]

    @cached_property
    def scores(self) -> pd.DataFrame:
        return self.scores_by()

    @cached_property
    def assessment(self) -> Assessment:
        series, seen, row, actual, scales = (self._rows[name].to_numpy() for name in [*KEYS, "actual", "scale"])
        horizons = np.full(len(self.history.panel), self.horizons[0])
        horizons[series] = self._rows["horizon"]
        methods = [_method(self._rows, columns, self.levels) for columns in self._methods]
        past = PastForecasts(
            self.history,
            series,
            seen,
            row,
            actual,
            methods,
            horizons,
            self.levels,
            self._request.quantiles,
            scales,
            self.cumulative,
        )
        return Assessment(past, np.ones(len(horizons), dtype=np.bool_))

    @property
    def verdict(self) -> Verdict:
        return self.assessment.verdict

    def scores_by(self, *keys: GroupKey) -> pd.DataFrame:
        """The scores for each series, cutoff or step, or for each combination of several of those.

        Parameters
        ----------
        *keys : {"series", "cutoff", "step"}
            The totals are scored only if "series" is among them.

        Returns
        -------
        DataFrame
            The columns of `scores`, indexed by the keys and then the method.

        Examples
        --------
        >>> import yoin
        >>> evaluation = yoin.evaluate(yoin.Forecaster(horizon=2), yoin.datasets.mauna_loa_co2())
        >>> evaluation.scores_by("step")["mae"].unstack()["naive"].round(1).tolist()
        [1.3, 1.9]
        """
        names = [one_of("keys", key, get_args(GroupKey)) for key in keys]
        if len(set(names)) < len(names):
            raise InputError(f"The keys {names} repeat one another: give each once.")
        past = self.assessment.past
        is_total = self.history.is_total[past.series]
        is_kept = ~is_total | is_total.all() | ("series" in names)
        labels = self.table[["cutoff", "step"]].assign(series=past.series).loc[is_kept, names]
        numbers = np.full(len(past), -1)
        numbers[is_kept] = labels.groupby(names).ngroup() if names else 0
        labels = labels.iloc[np.unique(numbers[is_kept], return_index=True)[1]].reset_index(drop=True)
        if "series" in names:
            labels["series"] = pd.Index(self.history.panel.names).take(labels["series"])
        groups = Groups(numbers, len(labels))
        parts = [labels.assign(method=method.name, **scores_of(past, method, groups)) for method in past.methods]
        return pd.concat(parts).sort_index(kind="stable").set_index([*names, "method"])

    def results(self) -> Results:
        """Fit the same settings on the whole table, and forecast what follows it.

        Returns
        -------
        Results
            As from `Forecaster.results`, for the horizon that was tested.
        """
        source = self._source
        if len(self.horizons) == 1:
            source = replace(source, settings=replace(source.settings, horizon=self.horizons[0]))
        return source.results(source.fitted(), self._request)

    def _size(self) -> str:
        cutoffs = self.table["cutoff"].nunique()
        failed = f", {len(self.failures):,} failed" if self.failures else ""
        return (
            f"{self._rows['series'].nunique():,} series{failed}, {cutoffs:,} cutoff{'s' if cutoffs > 1 else ''}, "
            f"{len(self._rows):,} rows"
        )


def _method(rows: pd.DataFrame, columns: MethodColumns, levels: list[float]) -> Method:
    actual, is_within = rows["actual"].to_numpy(), {}
    quantiles = {probability: rows[name].to_numpy() for probability, name in columns.quantiles.items()}
    for level in levels:
        if set(ends := interval_ends(level)) <= quantiles.keys():
            lower, upper = quantiles[ends[0]], quantiles[ends[1]]
            is_within[level] = np.where(np.isnan(lower + upper), np.nan, (lower <= actual) & (actual <= upper))
    point, mean = rows[columns.point].to_numpy(), rows[columns.mean].to_numpy()
    return Method(columns.name, point, mean, quantiles.get(0.5), quantiles, is_within)
