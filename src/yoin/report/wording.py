"""The forecast and how far to trust it, in words for a reader who does not forecast."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from yoin._base.time_units import DAY
from yoin.forecasting.labels import period_name
from yoin.forecasting.overview import SeriesOverview
from yoin.report.statistics import BASELINES, Accuracy, Statistics, ratio
from yoin.timeseries.calendars.grids import Months

RULES = {"naive": "Repeat the last value", "seasonal_naive": "Repeat the last season"}
_CLEAR_GAIN, _NOTABLE_BIAS, _MISCOVERED, _LARGE_ERROR = 0.05, 0.02, 0.08, 0.2
_LARGE = {"trillion": 1e12, "billion": 1e9, "million": 1e6}


class Verdict(NamedTuple):
    kind: str  # good, fair or poor
    text: str


_VERDICTS = {
    1: Verdict("good", "It beat the simple rules"),
    0: Verdict("fair", "A simple rule did about as well"),
    -1: Verdict("poor", "A simple rule did better"),
}


def amount(value: float, precision: float = np.inf) -> str:
    """Three significant digits, or more if a difference of `precision` would else not show."""
    if not value or not 1e-6 <= abs(value) < 1e15:
        return f"{value + 0.0:.3g}"
    word, unit = next(((f" {word}", unit) for word, unit in _LARGE.items() if abs(value) >= unit), ("", 1.0))
    step = max(min(abs(value) / 100, precision / 3), abs(value) * 1e-9)
    decimals = -int(np.floor(np.log10(step / unit)))
    text = f"{round(value / unit, decimals):,.{max(decimals, 0)}f}"
    return (text.rstrip("0").rstrip(".") if "." in text else text) + word


def percent(value: float) -> str:
    if abs(value) < 0.0005:
        return "under 0.1%"
    return f"{abs(value):.1%}" if abs(value) < 0.0995 else f"{abs(value):,.0%}"


def periods(series: SeriesOverview, count: int) -> str:
    return period_name(series.timeline) if count == 1 else f"{count:,} {period_name(series.timeline)}s"


def when(series: SeriesOverview, row: int) -> str:
    [time], calendar = series.times(np.array([row])), series.timeline.calendar
    if not series.timeline.is_dated:
        return f"step {time:.10g}"
    time = pd.Timestamp(time)
    if isinstance(calendar, Months):
        return str(time.year) if calendar.step == 12 else f"{time.month_name()} {time.year}"
    clock = f", {time:%H:%M}" if getattr(calendar, "step", DAY) < DAY else ""
    return f"{time.day} {time.month_name()} {time.year}{clock}"


def outlook(
    lead: Statistics, ends: np.ndarray | None, level: float, is_summed: bool, basis: str
) -> tuple[str, list[str]]:
    """The headline, and the sentences under it. `ends` are those of the interval of what is expected."""
    series, horizon = lead.series, len(lead.series.values)
    precision = np.inf if ends is None or not np.ptp(ends) else float(np.ptp(ends)) / 2
    about, span = f"about {amount(lead.expected, precision)}", periods(series, horizon)
    if horizon == 1:
        headline = f"Expect {about} in the next {span}"
    else:
        headline = f"Expect {about if is_summed else f'an average of {about}'} over the next {span}"
    first, last = (when(series, len(series.history) + row) for row in (0, horizon - 1))
    lines = [f"That is for {first}." if horizon == 1 else f"That is from {first} to {last}."]
    if not np.isnan(lead.change):
        difference = f"{percent(lead.change)} {'above' if lead.change > 0 else 'below'}"
        lines.append(f"It is {'level with' if abs(lead.change) < 0.0005 else difference} {basis}.")
    if ends is not None and np.ptp(ends):
        low, high = (amount(end, precision) for end in ends)
        lines.append(f"There is a {level:g}% chance that it lies between {low} and {high}.")
    return headline, lines


def verdict(lead: Statistics, singles: Accuracy | None) -> Verdict:
    """`singles` is of the single series together, where there are several."""
    overall = singles or lead.accuracy
    if overall is None:
        return Verdict("poor", "Not tested: the history is too short")
    rank = _rank_against_baselines(overall)
    if singles and lead.accuracy and lead.series.is_total and _rank_against_baselines(lead.accuracy) * rank < 0:
        won, lost = ("the single series", "the total") if rank > 0 else ("the total", "the single series")
        return Verdict("fair", f"It beat the simple rules on {won}, but not on {lost}")
    own = lead.accuracy or overall
    if rank > 0 and np.fmin(own.wape, own.horizon_wape) > _LARGE_ERROR and not _crosses_zero(lead.series):
        return Verdict("fair", "It beat the simple rules, but its errors are large")
    return _VERDICTS[rank]


def _crosses_zero(series: SeriesOverview) -> bool:
    return bool((series.history < 0).any())


def _rank_against_baselines(accuracy: Accuracy) -> int:
    """1 if yoin was clearly better than both baselines, and -1 if worse. Squared errors are fair to rare demand."""
    gain = max(accuracy.gain, 1 - ratio(accuracy.rmse[0], accuracy.rmse[BASELINES].min()))
    if gain > _CLEAR_GAIN:
        return 1
    return -1 if gain < -_CLEAR_GAIN else 0


def trust(lead: Statistics, singles: Accuracy | None, methods: list[str], level: float) -> list[str]:
    series, own, lines = lead.series, lead.accuracy, []
    overall = singles or own
    if overall is None:
        return ["Treat the forecast as a first guess, and make it again when there is more history."]
    if own:
        subject = "the total" if series.is_total else "the forecast" if singles is None else series.name
        errors = _errors(series, own, in_units=_crosses_zero(series) or not own.size)
        lines.append(f"In tests on the past, {subject} was off by {errors}. {_beside_rule(own, methods)}")
    if singles and singles.size:
        opening = "The" if own else "In tests on the past, the"
        lines.append(
            f"{opening} single series were off by {_errors(series, singles)}. {_beside_rule(singles, methods)}"
        )
    for name, error in zip(methods[3:], overall.mae[3:], strict=True):
        if error:
            lines.append(f"yoin had {_more_or_less(overall.mae[0] / error - 1)} “{name}”.")
    if abs(bias := ratio(overall.bias, overall.size)) >= _NOTABLE_BIAS:
        lines.append(f"The forecasts ran {percent(bias)} too {'high' if bias > 0 else 'low'} on average.")
    if not np.isnan(overall.coverage):
        excess = overall.coverage - level / 100
        remark = "about as it should"
        if abs(excess) > _MISCOVERED:
            remark = "so it is on the safe side" if excess > 0 else "so allow for more than it shows"
        lines.append(f"The {level:g}% range held {overall.coverage:.0%} of the real values, {remark}.")
    return lines


def _errors(series: SeriesOverview, accuracy: Accuracy, in_units: bool = False) -> str:
    """A share means little for a series that crosses zero, or stays there, so that has its error `in_units`."""
    period, steps = period_name(series.timeline), max(series.tests.shape[1], len(series.values))
    typical = f"{'on' if period.endswith('day') else 'in'} a typical {period}"
    if in_units:
        return f"{amount(accuracy.mae[0])} {typical}"
    text = f"{percent(accuracy.wape)} {typical}"
    if steps > 1 and not np.isnan(accuracy.horizon_wape):
        text += f", and by {percent(accuracy.horizon_wape)} over {periods(series, steps)} together"
    return text


def _beside_rule(accuracy: Accuracy, methods: list[str]) -> str:
    rule = f"“{RULES[methods[accuracy.baseline]].lower()}”"
    if np.isnan(accuracy.gain):
        return f"The rule {rule} made no error at all."
    return f"That is {_more_or_less(-accuracy.gain)} the better simple rule, {rule}."


def _more_or_less(change: float) -> str:
    if abs(change) < 0.005:
        return "the same error as"
    return f"{percent(max(change, -0.99))} {'more' if change > 0 else 'less'} error than"
