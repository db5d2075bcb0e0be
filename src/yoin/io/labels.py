"""Read one label of a date or a period: 5 Jan 2020, 2020-Q1, KW 5, FY24, 1-7 March 2021."""

import datetime
import re
import unicodedata
from enum import IntEnum
from functools import lru_cache
from typing import NamedTuple

ORDERS = ("dmy", "mdy", "ymd")


class Grain(IntEnum):
    """Of a period, as its rough length in days."""

    OPEN = 0  # as in 202005, which its column must settle
    DAY = 1
    WEEK = 7
    MONTH = 30
    QUARTER = 91
    HALF = 182
    YEAR = 365


class Fiscal(IntEnum):
    """How a year that may not start in January is named."""

    NO = 0
    BY_START = 1  # 2020/21
    BY_END = 2  # FY2021
    FROM_APRIL = 3  # 2020年度


class Label(NamedTuple):
    year: int  # 0 if it has none
    unit: Grain
    number: int = 1  # within its year; for a day, that of its month
    day: int = 1  # within its month or week
    fiscal: Fiscal = Fiscal.NO


_MONTHS = [
    "january januar janvier enero gennaio janeiro januari styczen январь января",
    "february februar fevrier febrero febbraio fevereiro februari luty февраль февраля",
    "march marz mrz mars marzo marco maart mrt marts marzec март марта",
    "april avril abril aprile kwiecien апрель апреля",
    "may mai mayo maggio maio mei maj маи мая",
    "june juni juin junio giugno junho czerwiec июнь июня",
    "july juli juillet julio luglio julho lipiec июль июля",
    "august aout agosto augustus augusti sierpien август августа",
    "september septembre septiembre settembre setembro wrzesien сентябрь сентября",
    "october oktober octobre octubre ottobre outubro pazdziernik октябрь октября",
    "november novembre noviembre novembro listopad ноябрь ноября",
    "december dezember decembre diciembre dicembre dezembro desember grudzien декабрь декабря",
]
UNIT_WORDS = {
    Grain.QUARTER: r"q|qtr|quarter|quartal|t|tr|trim|trimestre|k|kv|kvartal|kwartaal|四半期|季度|분기|кв|квартал",
    Grain.MONTH: r"m|mm|mo|mon|mnth|month|monat|mois|m[eê]s|mese|maand|m[åa]n[ae]d|月|月份|월|месяц",
    Grain.WEEK: r"w|wk|cw|kw|u|v|week|woche|semaine|semana|settimana|uge|uke|vecka|週|周|주|неделя",
    Grain.HALF: r"h|s|b|hj|half|semester|semestre|halbjahr|半期",
    Grain.OPEN: r"p|per|period|periode|período|periodo|période|期",
}
_ROMAN = ["i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix", "x", "xi", "xii"]
_ERAS = {"令和": 2018, "平成": 1988, "昭和": 1925, "大正": 1911, "民國": 1911, "r": 2018, "h": 1988, "s": 1925}
_SHORTHANDS = {"上旬": "1日", "中旬": "11日", "下旬": "21日", "前半": "1日", "後半": "16日", "月期": "月", "月分": "月"}
_SHORTHANDS |= {"上半期": "h1", "上期": "h1", "下半期": "h2", "下期": "h2", "jj00": "", "m13": ""}
_FILLER = re.compile(
    r"\([^)]*\)|\[[^]]*\]|[月火水木金土日]曜日?|\b(?:mon|tues?|wed(?:nes)?|thu(?:rs?)?|fri|sat(?:ur)?|sun)(?:day)?\b\.?"
    r"|^(?:mo|di|mi|do|fr|sa|so|\w+tag|mittwoch)\b[.,]* (?=\d\d?\.)"
    r"|(?<=\d)(?:st|nd|rd|th|er|e|º|o(?=\.? [^\W\d]))\b|^'|第|@|\b\N{CYRILLIC SMALL LETTER GHE}\.?$"
    r"|^(?:week|wk|w)[ /]?(?:of|ending|ended|beginning|commencing|starting|[cbe])\b:?|\b(?:of|de|at)\b"
    r"|[*†]+$|(?<=\d{4}) ?[pr]$|^(?:x|y|yr|cy)(?=\d{4})"
)
_RANGE = re.compile(r"\s+(?:-+|to|bis|au|al?)\s+|\s*[\N{EN DASH}\N{EM DASH}~〜]\s*|(?<=-\d\d)/(?=\d{4}-)")
_FIELDS = re.compile(r"\d+|[^\W\d_]+|[^-/.,: '_]")


@lru_cache(maxsize=4096)
def month_number(word: str) -> int | None:
    word = "".join(letter for letter in unicodedata.normalize("NFD", word) if not unicodedata.combining(letter))
    numbers = [n for n, names in enumerate(_MONTHS, 1) if any(name.startswith(word) for name in names.split())]
    return numbers[0] if len(word) >= 3 and len(numbers) == 1 else None


def read_label(text: str, order: str = "dmy") -> Label | None:
    """`text` is in lower case. `order` applies only where it leaves the order open. A range is read by its start."""
    if found := re.fullmatch(r"([0-9]{1,4})[-/.]([0-9]{1,2})[-/.]([0-9]{1,4})", text):
        return _day(list(found.groups()), order)
    text = _FILLER.sub("", text).strip(" ,")
    for shorthand, meaning in _SHORTHANDS.items():
        text = text.replace(shorthand, meaning)
    if found := re.fullmatch(rf"({'|'.join(_ERAS)}) ?(\d\d?\d?|元)([年./].*)", text):
        text = f"{_ERAS[found[1]] + int(found[2].replace('元', '1'))}{found[3]}"
    text = re.sub(r"(\d+)[-~〜](\d+)(月)", r"\1\3", text)
    ends = _RANGE.split(text)
    if len(ends) == 2 and (start := _range_start(ends[0], ends[1], order)):
        return start
    if label := _single(text.replace("\N{EN DASH}", "-"), order):
        return label
    ends = text.split("-")
    return _range_start(ends[0], ends[1], order) if len(ends) == 2 else None


def _range_start(first: str, last: str, order: str) -> Label | None:
    """What the start leaves out, as in 1 - 7 Jan 2024, it takes from the end."""
    start, end = _single(first, order), _single(last, order)
    is_day_alone = start and start.unit == Grain.MONTH and re.search(r"\d{4}", last) and not re.search(r"\d{4}", first)
    if start and start.year and not is_day_alone:  # Jan 15 alone would be January 2015
        is_only_year = start.unit == Grain.YEAR and not (end and end.unit == Grain.YEAR)
        return None if is_only_year or not re.search(r"\w", last) else start
    fields, borrowed = _FIELDS.findall(first), _FIELDS.findall(last)
    is_only_day = len(fields) == 1 and fields[0].isdigit() and len(borrowed) == 3
    start = _single(" ".join(fields + borrowed[-2 if is_only_day else -1 :]), order)
    if not start or not start.year or start.unit == Grain.OPEN:
        return None
    if end and end.unit == start.unit and end < start:
        if is_only_day and start.number > 1:
            return start._replace(number=start.number - 1)
        return start._replace(year=start.year - 1, number=12 if is_only_day else start.number)
    return start


def _single(text: str, order: str) -> Label | None:
    if not text or len(text) > 60 or not all(digit.isascii() for digit in text if digit.isdigit()):
        return None
    if text.isdigit():
        return _code(text)
    if re.search(r"\d{5}|^\d+[.,]\d+ ?[a-z]+$", text):  # such as 2000.5 mm
        return None
    text, fiscal = _without_fiscal_marks(text)
    fields = _FIELDS.findall(text.replace("年", " ").replace("년", " "))
    label = _day(fields, "ymd" if "年" in text else order) or _period(fields)
    return label and label._replace(fiscal=fiscal)


def _code(digits: str) -> Label | None:
    """A year, alone or before the number of a period, of a day in the year, or of a month and a day."""
    year, rest = int(digits[:4]), digits[4:]
    if len(digits) < 4 or not 1000 <= year < 3000:
        return None
    if len(rest) == 4:
        return Label(year, Grain.DAY, int(rest[:2]), int(rest[2:]))
    if len(rest) == 6:  # Japan's official statistics give a period's first and last month after two more digits
        months = int(rest[4:]) - int(rest[2:4]) + 1
        units = {1: Grain.MONTH, 3: Grain.QUARTER}
        if rest[1:] == "00000":
            return Label(year, Grain.YEAR)
        is_valid = rest[:2] == "00" and months in units
        return Label(year, units[months], (int(rest[2:4]) - 1) // months + 1) if is_valid else None
    if len(rest) > 3:
        return None
    return Label(year, Grain.OPEN, int(rest)) if rest else Label(year, Grain.YEAR)


def _without_fiscal_marks(text: str) -> tuple[str, Fiscal]:
    """A year such as FY21, 2020/21 or 2020年度 is left as its four digits."""
    fiscal = Fiscal.FROM_APRIL if "年度" in text else Fiscal.NO
    text = text.replace("年度", " ")
    if found := re.search(r"(?<![a-z])(?:fy|fiscal(?: year)?)[ '-]*(\d\d(?!\d))?", text):
        text = f"{text[: found.start()]} {full_year(found[1]) if found[1] else ''}{text[found.end() :]}".strip()
        fiscal = fiscal or Fiscal.BY_END
    span = re.search(r"(?<![\d/-])(\d{4})[-/](\d{4}|\d\d)(?![\d/-]*\d)", text)
    # A bare 2009/10 may as well be October.
    is_plain = span and not fiscal and len(span[2]) == 2 and not re.search(r"[^\W\d]", text)
    if span and not is_plain and (int(span[1]) + 1) % 100 == int(span[2]) % 100:
        text = text[: span.end(1)] + " " + text[span.end() :]
        fiscal = Fiscal.FROM_APRIL if fiscal == Fiscal.FROM_APRIL else Fiscal.BY_START
    return text, fiscal


def _day(fields: list[str], order: str) -> Label | None:
    """A date in numbers or with its month's name, or a month's name with a year, a day or neither."""
    if "日" in fields or "일" in fields:
        fields = [field for field in fields if field not in "月日월일"]
        if len(fields) == 2 and "".join(fields).isdigit():
            return Label(0, Grain.DAY, int(fields[0]), int(fields[1]))
    numbers = [field for field in fields if field.isdigit()]
    if len(numbers) == len(fields) == 3:
        named = dict(zip("ymd" if len(fields[0]) == 4 else order, fields, strict=True))
        return (
            Label(full_year(named["y"]), Grain.DAY, int(named["m"]), int(named["d"])) if full_year(named["y"]) else None
        )
    if len(numbers) != len(fields) - 1 or len(numbers) > 2:
        return None
    month = month_number(next(field for field in fields if not field.isdigit()))
    if not month:
        return None
    if len(numbers) == 2:
        year, day = numbers if len(numbers[0]) == 4 else numbers[::-1]
        return Label(full_year(year), Grain.DAY, month, int(day)) if full_year(year) else None
    if numbers and (len(numbers[0]) == 1 or (len(numbers[0]) == 2 and fields[0].isdigit())):
        return Label(0, Grain.DAY, month, int(numbers[0]))  # such as 15-Jan, whereas Jan-15 has a year
    return Label(full_year(numbers[0]) if numbers else 0, Grain.MONTH, month)


def _period(fields: list[str]) -> Label | None:
    """A year, a word for a unit and a number, in any order. Any but the year may stand alone with it."""
    years = [field for field in fields if field.isdigit() and len(field) == 4]
    rest = [field for field in fields if field not in years]
    if len(years) > 1 or (years and not 1000 <= int(years[0]) < 3000):
        return None
    if not any(field.isdigit() for field in rest):
        rest = [str(_ROMAN.index(field) + 1) if field in _ROMAN else field for field in rest]
    words, numbers = [field for field in rest if not field.isdigit()], [field for field in rest if field.isdigit()]
    unit = _unit_named(words[0]) if len(words) == 1 else None if words else Grain.OPEN
    if years and not rest:
        return Label(int(years[0]), Grain.YEAR)
    if not years and words == ["q"] and sorted(map(len, numbers)) == [1, 2]:
        years, numbers = [max(numbers, key=len)], [min(numbers, key=len)]
    if unit is None or not (years or words) or not 1 <= len(numbers) <= 1 + (unit == Grain.WEEK):
        return None
    if words == ["kw"] and int(numbers[0]) <= 4:  # a week in German, and a quarter in Dutch and Polish
        unit = Grain.OPEN
    if max(map(len, numbers)) > 3:
        return None
    return Label(full_year(years[0]) if years else 0, unit, int(numbers[0]), int(numbers[1]) if numbers[1:] else 1)


@lru_cache(maxsize=256)
def _unit_named(word: str) -> Grain | None:
    return next((unit for unit, words in UNIT_WORDS.items() if re.fullmatch(words, word)), None)


def full_year(text: str) -> int:
    """A year of two digits is the latest such year up to ten years from now. 0 is none."""
    if len(text) == 2:
        latest = datetime.date.today().year + 10
        return latest - (latest - int(text)) % 100
    return int(text) if len(text) == 4 else 0
