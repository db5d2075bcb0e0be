"""The names that people give to columns of times."""

import re
from typing import Any

from yoin.io.columns import folded
from yoin.io.labels import UNIT_WORDS, Grain

INDEX, HEADING = "(index)", "the headings"  # the columns made of a frame's index and a wide table's headings
TIME_NAME = re.compile(
    r"(?i)date|datum|fecha|^dat[ao]$|stamp|epoch|unix|month|quarter|week|period|períod|périod|zeit|дата"
    r"|^(ds|dt|ts|time|day|tid|tag|monat|mois|mes|woche|when|the headings)$|日|年月|yyyy|時間|时间|날짜|시점"
)
FISCAL_NAME = re.compile(r"(?i)^fy|fiscal|financial|geschäfts|年度")
_PARTS = {
    "year": r"#?(year|yr|yy|yyyy|fy|jahr|geschäftsjahr|ann[ée]e|a[ñn]n?o|jaar|[åa]r|rok|год|年度?|年份|[연년]도?)",
    "half": r"half|half year|semester|semestre|halbjahr|半期",
    "quarter": UNIT_WORDS[Grain.QUARTER].replace("|t|", "|").replace("|k|", "|"),
    "month": UNIT_WORDS[Grain.MONTH],
    "week": UNIT_WORDS[Grain.WEEK].replace("|u|v|", "|") + "|kalenderwoche|epiweek|weeknum",
    "third": r"dekad|decade|dekade|旬",
    "day": r"d|dd|dy|day|doy|weekday|tag|jour|d[ií]a|giorno|dag|день|日|일",
    "period": UNIT_WORDS[Grain.OPEN] + r"|sp|interval|slot|block|he|hour ending|half ?hour|mtu|isp|ptu|コマ|時刻コード",
    "hour": r"h|hh|hr|hour|time|hhmm|stunde|uhrzeit|heure|hora|ora|uur|час|時|時刻|时|시",
    "minute": r"min|minute|mi|mm|mn|分",
    "second": r"ss|sec|second|秒",
}
_QUALIFIERS = re.compile(
    r"\(.*\)|^(iso|mmwr|epi)|\b(iso|mmwr|epi|current|calendar|fiscal|financial|settlement|trading|delivery|report(ing)?|order|sales?|ref|opr"
    r"|number|num|no|nr|name|id|code|of( the)? (year|month|week|day))\b|[.#]$"
)


def names_part(name: Any, part: str) -> bool:
    """Whether a column is called after that part of a time, as "ISO week no." is after the week."""
    text = folded(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", str(name)))
    bare = " ".join(_QUALIFIERS.sub("", text).split())
    return any(re.fullmatch(_PARTS[part], spelling) for spelling in (text, bare))


def names_any_part(name: Any) -> bool:
    return any(names_part(name, part) for part in _PARTS)
