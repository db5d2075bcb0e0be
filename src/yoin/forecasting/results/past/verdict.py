"""How far to trust a forecast: the one verdict, with the sentences and the figures that it rests on."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from yoin.forecasting.results.labels import method_name, period_name
from yoin.forecasting.results.past.scores import RULES, Accuracy
from yoin.forecasting.results.past.table import PastForecasts
from yoin.forecasting.results.wording import amount, percent, periods

# What a planner would call a difference. They choose words, and change no number.
_CLEAR_GAIN = 0.05
_NOTABLE_BIAS, _LARGE_BIAS = 0.02, 0.1
_LARGE_ERROR = 0.2
_MISCOVERED = 0.08


class Subject(NamedTuple):
    """What a figure is of: the total, the single series together, or the one series that there is."""

    key: str  # "total" or "series"
    name: str
    accuracy: Accuracy
    past: PastForecasts
    series: int  # one of its own, whose calendar and horizon the words go by
    in_own_sizes: bool = False  # whether each series' errors are shares of its size
    by_series: Accuracy | None = None  # of each of several

    @property
    def measure(self) -> str:
        return "RMSE" if self.accuracy.by_rmse else "MAE"

    def gain(self, method: int | None = None) -> float:
        """Over that method, or else over the better baseline."""
        return float(self.accuracy.gains[self.accuracy.better_rule if method is None else method])


@dataclass(frozen=True)
class Verdict:
    """How the tests on the past went.

    Attributes
    ----------
    kind : {"good", "fair", "poor"}
        The verdict in one word.
    text : str
        One line, such as "It beat the simple rules".
    findings : list of str
        The evidence, in sentences.
    figures : dict
        The numbers in those, under "series", and under "total" if there is one.
    """

    kind: str
    text: str
    findings: list[str]
    figures: dict[str, dict[str, Any]]


def verdict_of(subjects: list[Subject]) -> Verdict:
    """`subjects` are those that were tested, with any total first."""
    if not subjects:
        advice = "Treat the forecast as a first guess, and make it again when there is more history."
        return Verdict("poor", "Not tested: the history is too short", [advice], {})
    figures = {subject.key: _figures(subject) for subject in subjects}
    return Verdict(*_judgement(subjects), list(_findings(subjects)), figures)


def _judgement(subjects: list[Subject]) -> tuple[str, str]:
    """The worst that the evidence says. It is good only if nothing speaks against it."""
    methods = subjects[0].past.methods
    rivals: dict[str, int | None] = {
        f"“{each.name}”": place for place, each in enumerate(methods) if place >= RULES.stop
    }
    rivals["A simple rule"] = None
    gains = {rival: [subject.gain(place) for subject in subjects] for rival, place in rivals.items()}
    for rival, own in gains.items():
        if min(own) < -_CLEAR_GAIN and max(own) <= _CLEAR_GAIN:
            return "poor", f"{rival} did better" + ("" if max(own) < 0 else f" on {subjects[np.argmin(own)].name}")
    for rival, own in gains.items():
        if min(own) < (-_CLEAR_GAIN if rivals[rival] is None else 0) and max(own) > 0:
            lost, won = subjects[np.argmin(own)].name, subjects[np.argmax(own)].name
            return "fair", f"{rival} did better on {lost}, and yoin on {won}"
    for rival, own in gains.items():
        if own[-1] <= _CLEAR_GAIN:
            return "fair", f"{rival} did about as well" + (f" on {subjects[-1].name}" if own[0] > _CLEAR_GAIN else "")

    beat = "It beat the simple rules"
    if len(rivals) > 1:
        beat += f" and {next(iter(rivals))}" if len(rivals) == 2 else " and the compared forecasts"
    reservation = next(_reservations(subjects), None)
    return ("fair", f"{beat}, but {reservation}") if reservation else ("good", beat)


def _reservations(subjects: list[Subject]) -> Iterator[str]:
    for subject in reversed(subjects):
        level, held = subject.past.levels[-1], subject.accuracy.coverage[-1]
        if held < level / 100 - _MISCOVERED:
            whose = "its" if subject is subjects[-1] else "the total's"
            yield f"{whose} {level:g}% range held only {held:.0%}"
    lead, bias = subjects[0], float(subjects[-1].accuracy.relative_bias)
    if not _has_no_shares(lead) and np.fmin(lead.accuracy.wape, lead.accuracy.horizon_wape) > _LARGE_ERROR:
        yield "its errors are large"
    if not _has_no_shares(lead) and abs(bias) > _LARGE_BIAS:
        yield f"it ran {percent(bias)} too {'high' if bias > 0 else 'low'}"


def _findings(subjects: list[Subject]) -> Iterator[str]:
    overall = subjects[-1]
    for subject in subjects:
        opening = f"In tests on the past, {subject.name}" if subject is subjects[0] else subject.name.capitalize()
        verb = "was" if subject.by_series is None else "were"
        yield f"{opening} {verb} off by {_errors(subject)}. {_beside_rule(subject)}"
    for place in range(RULES.stop, len(overall.past.methods)):
        yield " ".join(_contest(subject, place) for subject in subjects)
    if overall.accuracy.by_rmse:
        yield "Many values are zero, so the measure is RMSE: MAE would reward a forecast for being too low."
    if abs(bias := float(overall.accuracy.relative_bias)) >= _NOTABLE_BIAS and not _has_no_shares(overall):
        yield f"The forecasts ran {percent(bias)} too {'high' if bias > 0 else 'low'} on average."
    for subject in subjects:
        if not np.isnan(subject.accuracy.coverage[-1]):
            yield _coverage(subject, is_named=len(subjects) > 1)


def _has_no_shares(subject: Subject) -> bool:
    """A share means little for a series that crosses zero, or stays there."""
    crosses_zero = subject.by_series is None and subject.past.history.has_negatives[subject.series]
    return bool(crosses_zero or not subject.accuracy.size)


def _unit(subject: Subject) -> str:
    """What one row of the tests is."""
    return (
        "running total"
        if subject.past.cumulative
        else period_name(subject.past.history.panel.timeline_of(subject.series))
    )


def _errors(subject: Subject) -> str:
    accuracy, unit, steps = subject.accuracy, _unit(subject), int(subject.past.horizons[subject.series])
    typical = f"{'on' if unit.endswith('day') else 'in'} a typical {unit}"
    if _has_no_shares(subject):
        return f"{amount(accuracy.mae[0])} {typical}"
    text = f"{percent(float(accuracy.wape))} {typical}"
    if steps > 1 and not np.isnan(accuracy.horizon_wape):
        span = periods(subject.past.history.panel.timeline_of(subject.series), steps)
        text += f", and by {percent(float(accuracy.horizon_wape))} over {span} together"
    return text


def _beside_rule(subject: Subject) -> str:
    rule = f"the better simple rule, {method_name(subject.past.methods[subject.accuracy.better_rule].name)}"
    gain, measure = subject.gain(), f"{subject.measure} per {_unit(subject)}"
    if abs(gain) < 0.005:
        return f"By {measure}, that is level with {rule}."
    if gain > 0:
        return f"The {measure} was {_lower(gain)} than that of {rule}."
    return f"By {measure}, {rule}, was {_lower(gain)}."


def _contest(subject: Subject, place: int) -> str:
    """Who won against a compared method."""
    rival, gain = f"“{subject.past.methods[place].name}”", subject.gain(place)
    measure, start = f"{subject.measure} per {_unit(subject)}", f"On {subject.name}"
    if subject.key == "series" and subject.by_series is None:
        start = "In the comparison"
    winner, loser = ("yoin", rival) if gain > 0 else (rival, "yoin")
    text = f"{start}, {winner} won: its {measure} was {_lower(gain)} than that of {loser}"
    if not gain:
        text = f"{start}, yoin and {rival} were level by {measure}"
    elif not subject.in_own_sizes:
        low, high = sorted((subject.accuracy.errors[place], subject.accuracy.own_errors[place]))
        text += f" ({amount(low, high - low)} against {amount(high, high - low)})"
    if subject.by_series is None:
        return f"{text}."
    gains = subject.by_series.gains[:, place]
    return f"{text}. Of the {len(gains):,} series, yoin won {(gains > 0).sum():,} and {rival} {(gains < 0).sum():,}."


def _lower(gain: float) -> str:
    return "over 99% lower" if abs(gain) > 0.99 else f"{percent(gain)} lower"


def _coverage(subject: Subject, is_named: bool) -> str:
    level, held = subject.past.levels[-1], float(subject.accuracy.coverage[-1])
    remark = "about as it should"
    if abs(excess := held - level / 100) > _MISCOVERED:
        remark = "so it is on the safe side" if excess > 0 else "so allow for more than it shows"
    whose = f" of {subject.name}" if is_named else ""
    return f"The {level:g}% range{whose} held {held:.0%} of the real values, {remark}."


def _figures(subject: Subject) -> dict[str, Any]:
    accuracy = subject.accuracy

    def plain(value: Any) -> float | None:
        return float(value) if np.isfinite(value) else None

    def against(place: int) -> dict[str, Any]:
        name, gain = subject.past.methods[place].name, subject.gain(place)
        return {
            "error": plain(accuracy.errors[place]),
            "yoin_error": plain(accuracy.own_errors[place]),
            "winner": "yoin" if gain > 0 else name if gain < 0 else None,
            "lower_by": abs(gain),
        }

    return {
        "rows": int(accuracy.rows),
        "wape": plain(accuracy.wape),
        "horizon_wape": plain(accuracy.horizon_wape),
        "relative_bias": plain(accuracy.relative_bias),
        "coverage": {
            f"{level:g}": plain(held) for level, held in zip(subject.past.levels, accuracy.coverage, strict=True)
        },
        "measure": subject.measure.lower(),
        "against": {method.name: against(place) for place, method in enumerate(subject.past.methods) if place},
    }
