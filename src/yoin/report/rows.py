"""The rows of the page's table of series, as plain values. A number that is not defined is left out."""

from typing import Any

import numpy as np

from yoin._base import Floats
from yoin.forecasting.results.labels import period_name
from yoin.forecasting.results.outlook import Outlook
from yoin.forecasting.results.overview import SeriesOverview
from yoin.forecasting.results.past.assessment import Assessment
from yoin.forecasting.results.past.scores import RULES
from yoin.forecasting.results.wording import when
from yoin.io.text import printable


class Figures:
    """Those of an assessment's tests, for each of its series. The winners are of the values that were scored."""

    def __init__(self, assessment: Assessment) -> None:
        single, scored = assessment.in_single_periods.by_series, assessment.by_series
        self.by_rmse = single.by_rmse
        self.columns: dict[str, Floats] = {
            "error": single.mae[:, 0],
            "errorShare": single.wape,
            "gain": np.where(single.rows > 0, single.gains[np.arange(len(single.rows)), single.better_rule], np.nan),
            "bias": single.relative_bias,
            "coverage": single.coverage[:, -1],
        }
        self._rivals = [method.name for method in assessment.past.methods[RULES.stop :]]
        self._gains = scored.gains[:, RULES.stop :]

    def winner(self, series: int) -> str | None:
        """Among yoin and the compared forecasts."""
        gains = self._gains[series]
        if not self._rivals or np.isnan(gains).any():
            return None
        return "yoin" if gains.min() > 0 else printable(self._rivals[gains.argmin()]) if gains.min() < 0 else "a tie"


def row_of(
    series: SeriesOverview, outlook: Outlook, figures: Figures, flags: list[str], stake: float
) -> dict[str, Any]:
    numbers = {name: getattr(outlook, name) for name in ("expected", "low", "high", "change", "unadjusted")}
    numbers |= {name: column[series.number] for name, column in figures.columns.items()}
    numbers["stake"] = stake if stake > 1e-200 else np.nan
    own_length = int(series.assessment.past.history.own_lengths[series.number])
    words = {
        "name": printable(series.name),
        "period": period_name(series.timeline),
        "isSum": outlook.is_sum,
        "isTotal": series.is_total,
        "byRmse": bool(figures.by_rmse[series.number]),
        "winner": figures.winner(series.number),
        "ended": series.has_ended and when(series.timeline, series.start + own_length - 1),
    }
    known = {name: float(f"{value:.7g}") for name, value in numbers.items() if abs(value) < np.inf}
    return {"name": "", "flags": flags} | {name: word for name, word in words.items() if word} | known
