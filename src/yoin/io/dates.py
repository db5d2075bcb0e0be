"""Split a column of times as people write them into labels of dates, times of day and offsets."""

import re
import unicodedata
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from pyarrow import compute

from yoin._base import Ints
from yoin._base.time_units import DAY, HOUR, MINUTE, NO_TIME, SECOND
from yoin.io.cells import distinct, matches
from yoin.io.labels import ORDERS, Grain, Label, read_label

# CST and IST are not here, since each names three zones.
ZONE_HOURS = {"z": 0, "utc": 0, "gmt": 0, "wet": 0, "bst": 1, "west": 1, "cet": 1, "mez": 1, "cest": 2, "mesz": 2}
ZONE_HOURS |= {"eet": 2, "eest": 3, "msk": 3, "hkt": 8, "sgt": 8, "jst": 9, "kst": 9, "aest": 10, "aedt": 11}
ZONE_HOURS |= {"nzst": 12, "nzdt": 13, "edt": -4, "est": -5, "cdt": -5, "mdt": -6, "mst": -7, "pdt": -7, "pst": -8}
_CLOCK_START = re.compile(
    r"(?:(?<=\d)[t_]|\s|(?<=[日)]))(?=午[前後]|\d\d?(?::\d|時|h(?:\d|$)|\s?[ap]\.?m\b|\.\d\d\.\d\d$))"
    r"|(?<=\d{6})t(?=\d\d)|(?<=[-/.]\d\d)t(?=\d\d)|(?<=\d) (?=\d\d?\.\d\d$)|(?<=\d{4}-\d\d-\d\d) (?=\d\d$)"
)
_CLOCK = re.compile(
    r"(?P<half>午[前後])? ?(?P<hour>\d\d?)(?:[:.h時]?(?P<minute>\d\d|(?<=[:時])\d)分?|時|h)?"
    r"(?:[:.]?(?P<second>\d\d?(?:[.,]\d+)?)秒?)? ?(?P<meridiem>[ap])?(?:(?<=[ap])\.?m\.?)?(?: ?(?:uhr|hrs?|h)\b)?"
    r" ?(?P<zone>z|[a-z]{2,5}|[a-z]+/[a-z_/]+)? ?(?:(?P<sign>[-+])(?P<hours>\d\d?):?(?P<minutes>\d\d)?)?"
)
_AFTER_CLOCK = re.compile(r"\s+(?:-|to|bis)\s.*|\s*[\N{EN DASH}~〜(\[].*|/\d{4}-.*|-\d\d?[./]\d\d?[./].*")
_USUAL = r"^\d[\d./-]{4,8}\d[ t]\d\d?:\d\d(:\d\d(\.\d+)?)?( ?[ap]m|z|[-+]\d\d:?\d\d)?$"


class TimeOfDay(NamedTuple):
    of_day: int  # NO_TIME if it is unreadable
    offset: int = NO_TIME  # from UTC
    zone: str = ""  # its name, if it has one


class SplitTimes(NamedTuple):
    dates: list[str]  # the distinct ones
    date_places: Ints  # each cell's among those
    clocks: list[TimeOfDay]
    clock_places: Ints


@lru_cache(maxsize=4096)
def parse_label(cell: str) -> Label | None:
    """A cell's date or period, with day and month in any order."""
    date = _split(cell)[0]
    return next(filter(None, (read_label(date, order) for order in ORDERS)), None)


@lru_cache(maxsize=4096)
def looks_like_time(cell: str) -> bool:
    """Whether a cell has the form of a date, a period or a clock time, valid or not."""
    date, clock = _split(cell)
    if re.fullmatch(r"\d+(?:[-/.]\d+){1,2}", date) or (not clock and looks_like_clock(date)):
        return True
    label = parse_label(cell)
    # With no year, T1 is more likely a name, and 5 mm an amount.
    is_name_or_amount = re.fullmatch(r"[a-pr-z]\W?\d+|[ivx]+|\d+ ?[a-pr-z]{1,3}", date)
    return label is not None and bool(label.year or label.unit == Grain.DAY or not is_name_or_amount)


def looks_like_clock(cell: str) -> bool:
    has_form = re.search(r"\d[:時]|\d ?[ap]m|^\d\d?\.\d\d\.\d\d$", cell.lower())
    return bool(has_form) and read_clock(_plain(cell)).of_day != NO_TIME


def has_clock(cell: str) -> bool:
    return read_clock(_split(cell)[1]).of_day != 0


def iso_times(text: pa.Array) -> tuple[Ints, Ints | None] | None:
    """Times on the wall clock and their offsets, in one step, if every cell is in ISO 8601 and they end alike."""

    def cast(cells: pa.Array, zone: str | None = None) -> Ints:
        cells[:10].cast(pa.timestamp("us", zone))  # a cast that fails takes far longer than one that works
        return np.asarray(cells.cast(pa.timestamp("us", zone)).cast(pa.int64()))

    ending = re.search(r":\d\d:[\d.]+(Z|[-+]\d\d:\d\d)$", text[0].as_py()) if len(text) else None
    try:
        if not ending:
            return cast(text), None
        if np.ptp(compute.binary_length(text)):
            return None
        local = cast(compute.binary_slice(text.cast(pa.large_binary()), 0, ending.start(1)).cast(text.type))
        return local, local - cast(text, "UTC")
    except pa.ArrowInvalid:
        return None


def split_times(text: pa.Array) -> SplitTimes:
    cells = compute.ascii_lower(text)
    # The commonest spellings are split all at once, just as `_split` would do it.
    is_usual = matches(cells, _USUAL)
    pairs = compute.split_pattern(
        compute.replace_substring(compute.filter(cells, is_usual), "t", " "), " ", max_splits=1
    )
    places, others = distinct(compute.filter(cells, ~is_usual))
    split = [_split(cell) for cell in others]
    parts = []
    for part in range(2):
        usual_places, usual = distinct(compute.list_element(pairs, part))
        other_places, other = distinct(pa.array([pair[part] for pair in split], text.type))
        all_places = np.empty(len(cells), dtype=np.int64)
        all_places[is_usual], all_places[~is_usual] = usual_places, len(usual) + other_places[places]
        parts.append((usual + other, all_places))
    (dates, date_places), (clocks, clock_places) = parts
    return SplitTimes(dates, date_places, _without_range_ends(list(map(read_clock, clocks))), clock_places)


def _without_range_ends(clocks: list[TimeOfDay]) -> list[TimeOfDay]:
    """04:00-05:00 has an offset, unless the "offsets" of its column keep step with the clock."""
    timed = [clock for clock in clocks if clock.offset != NO_TIME]
    lengths = {round((-clock.offset - clock.of_day) % DAY / (5 * MINUTE)) for clock in timed}
    if len({clock.offset for clock in timed}) > 2 and len(lengths) <= 2:
        return [TimeOfDay(clock.of_day) for clock in clocks]
    return clocks


def _plain(cell: str) -> str:
    return (cell if cell.isascii() else unicodedata.normalize("NFKC", cell)).strip().lower()


def _split(cell: str) -> tuple[str, str]:
    text = _plain(cell[:100])
    if len(text) in (10, 12, 14) and text.isdigit() and "01" <= text[4:6] <= "12" and text[6:8] != "00":
        return text[:8], text[8:].ljust(4, "0")
    text = re.sub(r"^(.{5,}?)( \d\d:\d\d:\d\d(?: [a-z]+)?)( \d{4})$", r"\1\3\2", text)  # as C's ctime writes it
    start = _CLOCK_START.search(text, 5)
    return (text[: start.start()], _AFTER_CLOCK.sub("", text[start.end() :])) if start else (text, "")


def read_clock(text: str) -> TimeOfDay:
    """Of a range, its start."""
    found = _CLOCK.fullmatch(_AFTER_CLOCK.sub("", text) or "0")
    if not found:
        return TimeOfDay(NO_TIME)
    hour, minute = int(found["hour"]), int(found["minute"] or 0)
    second = float((found["second"] or "0").replace(",", "."))
    if found["meridiem"] or found["half"]:
        hour = hour % 12 + 12 * (found["meridiem"] == "p" or found["half"] == "午後")
    if minute >= 60 or second >= 61 or hour > 24:
        return TimeOfDay(NO_TIME)
    of_day = hour * HOUR + minute * MINUTE + round(second * SECOND)
    if found["sign"]:
        offset = int(found["hours"]) * HOUR + int(found["minutes"] or 0) * MINUTE
        return TimeOfDay(of_day, -offset if found["sign"] == "-" else offset)
    zone = found["zone"] or ""
    return TimeOfDay(of_day, ZONE_HOURS[zone] * HOUR if zone in ZONE_HOURS else NO_TIME, zone)
