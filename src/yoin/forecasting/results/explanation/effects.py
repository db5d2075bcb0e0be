"""What each known input and each event of the calendar is worth, as the forecast has learned it."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import special

from yoin._base import Floats
from yoin.forecasting.ensemble.findings import Findings
from yoin.forecasting.preprocessing.calendar.found import Found
from yoin.forecasting.results.future.future import Future
from yoin.forecasting.results.history import History
from yoin.forecasting.results.intervals import Request
from yoin.forecasting.results.tables import long_table
from yoin.forecasting.results.wording import amount, signed

_MAX_NAMED = 4
_MAX_LOG = 30.0
_TENTH_MORE = np.log(1.1)


class EffectSize(NamedTuple):
    series: int
    name: Any
    kind: str  # "input" or "event"
    unit: str  # "uplift", "elasticity" or "amount"
    size: float  # for an uplift, its logarithm
    error: float  # the standard error of that; infinite where the series does not show it
    step: float  # the change of the input to tell it by: 0 for a flag or an event, and else a round and usual one

    def at(self, probability: float) -> float:
        """That quantile of it, as users read it."""
        if not np.isfinite(self.error):
            return self.at_size(self.size) if probability == 0.5 and self.size else np.nan
        return self.at_size(self.size + self.error * special.ndtri(probability))

    def at_size(self, size: float) -> float:
        return float(np.expm1(min(size, _MAX_LOG)) if self.unit == "uplift" else size)

    def is_clear(self, level: float) -> bool:
        """Whether its interval leaves out zero."""
        return bool(abs(self.size) > self.error * special.ndtri(0.5 + level / 200))


def effects_of(futures: list[Future]) -> list[EffectSize]:
    """By series: the inputs in their order, and then the events."""
    found: list[EffectSize] = []
    for future in futures:
        findings = future.forecasts.prediction.findings
        for place, series in enumerate(future.series.tolist()):
            inputs = list(_of_inputs(future.history, series, findings, place))
            found += _named_apart([*inputs, *_of_events(series, findings.events[place])])
    return sorted(found, key=lambda effect: effect.series)


def effects_table(history: History, effects: list[EffectSize], request: Request) -> pd.DataFrame:
    probabilities = {"effect": 0.5} | request._replace(quantiles=[]).columns
    columns = {name: np.array([getattr(each, name) for each in effects], dtype=object) for name in ("name", "kind")}
    columns |= {name: np.array([each.at(end) for each in effects]) for name, end in probabilities.items()}
    columns["unit"] = np.array([each.unit for each in effects], dtype=object)
    series = np.array([each.series for each in effects], dtype=np.int64)
    return long_table(history.panel, history.columns.names_series, series, {}, columns)


def _of_inputs(history: History, series: int, findings: Findings, place: int) -> Iterator[EffectSize]:
    panel, multiplies = history.panel, findings.inputs_multiply[place]
    if not panel.inputs.shape[1]:
        return
    sizes, errors, is_elasticity = (part[place] for part in findings.input_sizes)
    past = panel.inputs_of(series)[: history.lengths[series]]
    # A total's inputs are the average of its parts', so its flag is the share of it that is flagged.
    is_total, deviations = history.is_total[series], past.std(axis=0)
    is_flag = np.asarray(((past >= 0) & (past <= 1) if is_total else np.isin(past, (0, 1))).all(axis=0))
    for number, column in enumerate(panel.input_columns[: past.shape[1]]):
        name = column.name if column.word is None else f"{column.name}={column.word}"
        unit = "elasticity" if is_elasticity[number] else "uplift" if multiplies else "amount"
        step = 0.0 if is_flag[number] else 10.0 ** np.round(np.log10(deviations[number] or 1.0))
        own = [(name, past[:, number])]
        if np.isfinite(errors[1, number]):
            own.append((f"after {name}", np.where(np.diff(past[:, number], prepend=0) < 0, 1.0, 0.0)))
        for (label, cells), size, error in zip(own, sizes[:, number], errors[:, number], strict=False):
            effect = EffectSize(series, label, "input", unit, size, error, step)
            if unit == "amount" and history.is_whole[series]:
                effect = _as_share(effect, cells, panel.values_of(series))
            elif unit == "uplift" and is_flag[number] and is_total:
                effect = _in_every_part(effect, cells)
            yield effect


def _in_every_part(effect: EffectSize, shares: Floats) -> EffectSize:
    """A total's uplift goes in proportion to the share of it that is flagged: from the usual share, to all."""
    if not shares.any():
        return effect
    usual = (shares**2).sum() / shares.sum()
    rise = np.expm1(min(effect.size * usual, _MAX_LOG))
    factor = max(1 + rise / usual, np.exp(-_MAX_LOG))
    return effect._replace(size=np.log(factor), error=effect.error * (1 + rise) / factor)


def _as_share(effect: EffectSize, cells: Floats, values: Floats) -> EffectSize:
    """Counts show little of whether an effect adds or multiplies, and are compared by shares: so give the mean one."""
    is_known = ~np.isnan(values)
    if effect.step and cells.min() > 0:
        scale = cells[is_known].mean() / (values[is_known].mean() + 1e-300)
        return effect._replace(unit="elasticity", size=effect.size * scale, error=effect.error * scale)
    if effect.step or not (is_set := is_known & (cells == 1)).any():
        return effect
    with_it, share = values[is_set].mean(), is_set.sum() / is_known.sum()
    without = with_it - effect.size
    if min(with_it, without) <= 0:
        return effect
    # The regression took the noise to be even, but the variance of a count goes with its mean.
    unevenness = np.sqrt((with_it + share * (without - with_it)) / (without + share * (with_it - without)))
    return effect._replace(unit="uplift", size=np.log(with_it / without), error=unevenness * effect.error / with_it)


def _of_events(series: int, events: Iterable[Found]) -> Iterator[EffectSize]:
    for event in events:
        yield EffectSize(
            series, event.name, "event", "uplift" if event.multiplies else "amount", event.size, event.error, 0
        )


def _named_apart(effects: list[EffectSize]) -> Iterator[EffectSize]:
    """An input may be called as an event is."""
    names = set()
    for effect in effects:
        while effect.name in names:
            effect = effect._replace(name=f"{effect.name} ({effect.kind})")
        names.add(effect.name)
        yield effect


def largest_in_words(history: History, effects: list[EffectSize], level: float) -> list[str]:
    """Of one series' effects, the largest that are clear."""
    clear = sorted((each for each in effects if each.is_clear(level)), key=lambda each: -_weight(history, each))
    lines = []
    for effect in clear[:_MAX_NAMED]:
        reach = effect.error * special.ndtri(0.5 + level / 200)
        size, low, high = (_change(effect, effect.size + offset) for offset in (0, -reach, reach))
        lines.append(f"{_cause(effect)}: {size} ({level:g}% range: {low} to {high})")
    return lines


def typical_in_words(history: History, effects: list[EffectSize], level: float) -> list[str]:
    """Over a table's series, the effects that are clear in the most and are largest, each by its median."""
    by_name: dict[Any, list[EffectSize]] = defaultdict(list)
    for effect in effects:
        if not history.is_total[effect.series] and np.isfinite(effect.error):
            by_name[effect.name].append(effect)
    count, found = len(history.panel) - history.totals, []
    for own in by_name.values():
        [(unit, _)] = Counter(each.unit for each in own).most_common(1)
        alike = sorted((each for each in own if each.unit == unit), key=lambda each: each.size)
        median, clear = alike[len(alike) // 2], sum(each.is_clear(level) for each in own)
        # So many would be clear by chance, twice over.
        if median.size and clear > 2 * (1 - level / 100) * count:
            text = f"{_cause(median)}: {_change(median, median.size)} in a typical series"
            found.append((clear * _weight(history, median), f"{text} (clear in {clear:,} of {count:,})"))
    return [text for _, text in sorted(found, reverse=True)[:_MAX_NAMED]]


def _weight(history: History, effect: EffectSize) -> float:
    """About the share by which it moves its series."""
    size = abs(effect.size) * (_TENTH_MORE if effect.unit == "elasticity" else effect.step or 1)
    return size / (history.sizes[effect.series] + 1e-300) if effect.unit == "amount" else size


def _cause(effect: EffectSize) -> str:
    if effect.unit == "elasticity":
        return f"{effect.name} 10% higher (elasticity {amount(effect.size)})"
    return f"{effect.name} {amount(effect.step)} higher" if effect.step else str(effect.name)


def _change(effect: EffectSize, size: float) -> str:
    if effect.unit == "amount":
        return signed(size * (effect.step or 1))
    share = np.expm1(min(size * (_TENTH_MORE if effect.unit == "elasticity" else effect.step or 1), _MAX_LOG))
    return f"{share:+.1%}" if abs(share) < 0.0995 else f"{share:+,.0%}"
