"""Find the columns of a table whose names are times."""

import re
from typing import Any, Literal, NamedTuple

import numpy as np
import pandas as pd

from yoin.io.columns import COUNTER_NAME, column_kind, folded
from yoin.io.dates import looks_like_clock, looks_like_time, parse_label
from yoin.timeseries.times.names import names_any_part

Kind = Literal["date", "yearless", "clock", "count"]  # a count is such as 17, d_17 or V17


class Headings(NamedTuple):
    kind: Kind
    word: str  # that they all have beside their time, as in "Sales 2020" or "d_17"
    labels: dict[Any, str]  # by their columns
    rivals: list[str]  # the words of all the families of dates that are as large

    @property
    def counts_time(self) -> bool:
        """Whether they count something that could be time, unlike sensor1, sensor2 and so on."""
        return not self.word or names_any_part(self.word) or bool(COUNTER_NAME.search(self.word))

    @property
    def are_default_names(self) -> bool:
        """Whether they are the names that a program gives to columns that have none."""
        return self.kind == "count" and (self.word in ("V", "X", "F") or next(iter(self.labels.values())) == "0")


def find_headings(frame: pd.DataFrame, names: list[Any], targets: list[Any]) -> Headings | None:
    """The family among those columns whose word is one of the `targets`, or else the largest, if it holds numbers."""
    families: dict[tuple[Kind, str], dict[Any, str]] = {}
    for name in names:
        for kind, word, label in _readings(name):
            families.setdefault((kind, word), {})[name] = label
    dated, yearless = families.get(("date", ""), {}), families.get(("yearless", ""), {})
    both = {name: dated.get(name) or yearless[name] for name in names if name in dated or name in yearless}
    if dated and next(iter(both)) in dated:  # a year may be written once
        families["date", ""] = both
    if not families:
        return None
    named = [key for key in families if key[0] == "date" and folded(key[1]) in map(folded, targets)]
    kind, word = max(named or families, key=lambda key: (len(families[key]), key[0] != "count"))
    labels = families[kind, word]
    rivals = [key[1] for key, others in families.items() if key[0] == kind == "date" and len(others) == len(labels)]
    while kind == "count" and labels and column_kind(frame[next(iter(labels))]) == "text":
        del labels[next(iter(labels))]  # V1 may hold the series' names
    kinds = [column_kind(frame[name]) for name in list(labels)[:: len(labels) // 10 + 1]]
    if 2 * (kinds.count("number") + kinds.count("empty")) <= len(kinds):
        return None
    if kind == "count" and np.ptp([int(re.sub(r"\D", "", label)) for label in labels.values()]) != len(labels) - 1:
        return None
    return Headings(kind, word, labels, rivals if len(named) != 1 else [word])


def _readings(name: Any) -> list[tuple[Kind, str, str]]:
    """Each way in which a column's name could be a time."""
    text = " ".join(map(str, name)) if isinstance(name, tuple) else str(name)
    text = re.sub(r" \(column \d+\)$| 00:00:00$|(?<=^\d{4})\.0$", "", text).strip()
    readings: list[tuple[Kind, str, str]] = []
    label = parse_label(text) if looks_like_time(text) else None
    beside_word = re.fullmatch(r"(\D*?)[ _]?((?:1[89]|20)\d\d(?:[-_./]?[A-Za-z]?\d\d?){0,2})((?:[ _]\D*)?)", text)
    if looks_like_clock(text):
        readings.append(("clock", "", text))
    elif label and (not label.year or 1700 <= label.year <= 2100):
        readings.append(("date" if label.year else "yearless", "", text))
    elif beside_word and parse_label(beside_word[2]):
        readings.append(("date", (beside_word[1] + beside_word[3]).strip(" _"), beside_word[2]))
    if (counted := re.fullmatch(r"(\D*?)[ _]?[0-9]{1,5}(\D?)", text)) and counted[1] != "column":
        readings.append(("count", counted[1] + counted[2], text))
    return readings
