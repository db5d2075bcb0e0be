"""Read a column of numbers as people write them: decimal commas, thousands marks, units, flags, K and M."""

import re
import unicodedata
from collections.abc import Collection, Mapping, Sequence
from decimal import Decimal
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import compute

from yoin._base import Bools, Floats, Ints
from yoin.errors import InputError, setting
from yoin.io.cells import DASHES, MISSING, arrow_text, distinct, is_among, matches

_YES_OR_NO = {"true": "1", "yes": "1", "y": "1", "false": "0", "no": "0", "n": "0"}
_WITHHELD = re.compile(r"(?i)x|:\s*\w{1,3}|[\[(][a-z]{1,3}[\])]")  # as statistics offices mark a value that they lack
_SIGNS = re.compile(r"(?i)(?:us|r|c|a)?[$€£¥₹₩₽円%]|°[cf]?|(?<![a-z])(?:usd|eur|gbp|jpy|chf|kr\.?)(?![a-z/])")
_SAME_SIGNS = {"us$": "$", "usd": "$", "eur": "€", "gbp": "£", "jpy": "¥", "円": "¥", "kr.": "kr", "°": ""}
_FOOTNOTES = re.compile(r"(?<=[\d%])\s*(?:[*†‡⁰¹²³⁴-⁹⁽⁾ᵃ-ᶻʳ]+|[\[(][a-zA-Z, ]{1,5}[\])]|\[\d\d?\]| \d\))$|^[rp] (?=\d)")
_SUFFIX = re.compile(r"(.*[\d.])( ?)([^\W\d][^\s\d]{0,11}(?:[23]|(?<=CO)2e)?)")
_MULTIPLES = {"k": 1e3, "K": 1e3, "M": 1e6, "B": 1e9, "bn": 1e9, "mn": 1e6, "千": 1e3, "万": 1e4, "億": 1e8, "亿": 1e8}
_MULTIPLES |= {"thousand": 1e3, "million": 1e6, "billion": 1e9, "Tsd": 1e3, "Mio": 1e6, "Mrd": 1e9}
_FLAGS = re.compile(r" [bcdefinprsuz]{1,3}| ?[ACDEPRepr]")


def _style(point: str, group: str) -> str:
    whole = rf"(?:[1-9][0-9]{{0,2}}(?:[{group} '][0-9]{{3}})+|[1-9][0-9]?(?:,[0-9][0-9])+,[0-9]{{3}}|[0-9]+)"
    return rf"^[-+]?(?:{whole}(?:[{point}][0-9]*)?|[{point}][0-9]+)(?:[eE][-+]?[0-9]+)?$"


_STYLES = {".": _style(".", ","), ",": _style(",", ".")}
_NUMBER = re.compile("|".join(_STYLES.values()))


class Numbers(NamedTuple):
    values: Floats  # NaN where missing or unreadable
    unreadable: Bools
    notes: list[str]
    decimal: str | None = None  # the mark, unless no cell has one
    units: Collection[str] = ()  # those that were written after the numbers
    odd_units: Bools | None = None  # the unreadable cells whose only fault is their unit
    is_percent: bool = False  # whether most cells are written with %
    codes: Mapping[float | str, Bools] = {}  # for each value that was named as missing, the cells that have it


class _CellParts(NamedTuple):
    digits: str  # with their marks and sign
    suffix: str = ""  # with the space before it, if any
    bound: str = ""  # < or >
    has_footnote: bool = False
    sign: str = ""  # of a currency or the like, in one spelling for each


def _cell_parts(cell: str) -> _CellParts:
    text, footnotes = _FOOTNOTES.subn("", cell)
    text = unicodedata.normalize("NFKC", text).replace("\N{MINUS SIGN}", "-").replace("\N{EN DASH}", "-")
    signs = [_SAME_SIGNS.get(sign, sign) for sign in map(str.lower, _SIGNS.findall(text))]
    text = _SIGNS.sub("", text.replace("\N{RIGHT SINGLE QUOTATION MARK}", "'"))
    text = text.strip().removeprefix("'")
    bound = {"<": "<", "≤": "<", ">": ">", "≥": ">"}.get(text[:1], "")
    text = text[1:].lstrip("= ") if bound else text
    if signs and text in DASHES:  # a spreadsheet's accounting format writes zero so
        text = "0"
    if negative := re.fullmatch(r"\((.+)\)|(.*\d)-|[-▲△] *(.+)", text):
        text = "-" + next(filter(None, negative.groups())).strip()
    parts = None if _NUMBER.match(text) else _SUFFIX.fullmatch(" ".join(text.split()))
    digits, suffix = (parts[1], parts[2] + parts[3].rstrip(".")) if parts else (text, "")
    return _CellParts(digits, suffix, bound, footnotes > 0, signs[-1] if signs else "")


def looks_like_number(cell: str) -> bool:
    """With a flag or a multiple, perhaps, but with no unit."""
    if _NUMBER.match(cell):
        return True
    parts = _cell_parts(cell)
    is_multiple = parts.suffix.strip() in _MULTIPLES or (parts.suffix == "m" and parts.sign)
    return bool(_NUMBER.match(parts.digits) and (not parts.suffix or is_multiple or _FLAGS.fullmatch(parts.suffix)))


def unit_of(cell: str) -> str:
    """The word that follows the number, as in 5 kg, or ""."""
    if not cell or cell[-1] in "0145678," or len(cell) > 40:
        return ""
    digits, suffix, *_ = _cell_parts(cell)
    return suffix.strip() if _NUMBER.match(digits) else ""


def missing_code(value: Any) -> float | str:
    """What a value that is named as missing stands for: a number however it is written, or else a text."""
    parts = _cell_parts(str(value).strip())
    digits = parts.digits.replace(",", ".")
    is_number = (
        re.match(_STYLES["."], digits) and not parts.suffix and not parts.bound and any(map(str.isdigit, str(value)))
    )
    return float(re.sub("[ ']", "", digits)) if is_number else str(value).strip().lower()


def parse_numbers(
    column: pd.Series,
    *,
    missing: Sequence[Any] = (),
    decimal: str | None = None,
    usual_decimal: str | None = None,
    separator: str | None = None,
    yes_or_no: bool = False,
    usual_units: Collection[str] = (),
    series: Ints | None = None,
) -> Numbers:
    """`missing` lists further values that mean "none". With `yes_or_no`, those words are 1 and 0.

    The decimal mark is `decimal`, or else the one that the cells show, or else `usual_decimal`. Each of the `series`
    that the cells belong to may have a unit of its own.
    """
    named = {str(value).strip().lower(): missing_code(value) for value in missing}
    codes = {code: np.zeros(len(column), dtype=np.bool_) for code in named.values()}
    if column.dtype.kind in "biuf":
        values = column.to_numpy(dtype=np.float64, na_value=np.nan, copy=True)
        numbers = Numbers(values, np.zeros(len(values), dtype=np.bool_), [])
    else:
        typed = _is_typed(column)
        text = compute.utf8_trim_whitespace(arrow_text(column.mask(typed) if typed.any() else column))
        reader = _TextReader(text, column, [*MISSING, *named])
        if not reader.read_plain(decimal or usual_decimal):
            reader.strip_decorations(
                yes_or_no, usual_units, np.zeros(len(text), np.int64) if series is None else series
            )
            reader.read_with_marks(decimal, usual_decimal, separator)
        numbers = reader.numbers
        numbers.values[typed] = column[typed].to_numpy(dtype=np.float64)
        for spelling in named.keys() - MISSING:
            codes[named[spelling]] |= is_among(text, [spelling])
    for code, is_code in codes.items():
        if isinstance(code, float):
            is_code |= numbers.values == code
            numbers.values[is_code] = np.nan
    numbers.unreadable[np.isinf(numbers.values)] = True
    numbers.values[numbers.unreadable] = np.nan
    return numbers._replace(codes=codes)


def _is_typed(column: pd.Series) -> Bools:
    """The cells that are numbers already, in a column that has text too."""
    if column.dtype != object:
        return np.zeros(len(column), dtype=np.bool_)
    types = list(map(type, column.to_numpy()))
    numeric = {kind for kind in set(types) if issubclass(kind, Real | Decimal)}
    return np.fromiter(map(numeric.__contains__, types), np.bool_, len(types))


class _TextReader:
    """Fills in `numbers`. `text` holds the cells that are not missing, which are at `places` in the column."""

    def __init__(self, text: pa.Array, column: pd.Series, blanks: list[str]) -> None:
        self.name, self.cells, self.row_numbers = column.name, text, column.index
        self.numbers = Numbers(np.full(len(text), np.nan), np.zeros(len(text), dtype=np.bool_), [])
        self.places = np.flatnonzero(~is_among(text, blanks))
        self.text = text if len(self.places) == len(text) else text.take(self.places)
        self.factors = np.ones(len(self.places))
        if len(self.places) < len(text):
            self._note(np.flatnonzero(is_among(text, [":", "/"])), "Read {} as missing")

    def _note(self, places: Ints, message: str) -> None:
        if len(places):
            example = f"{self.cells[places[0]].as_py()!r} in row {self.row_numbers[places[0]]}"
            self.numbers.notes.append(
                message.format(f"{len(places):,} cell(s) of {self.name}, such as {example},") + "."
            )

    def read_plain(self, mark: str | None) -> bool:
        """In one step, if all are written as a program would write them, and their points cannot be for thousands."""
        try:
            values = self.text.cast(pa.float64())
        except pa.ArrowInvalid:
            return False
        has_point = bool(compute.any(compute.match_substring(self.text, ".")).as_py())
        if has_point and (mark == "," or matches(self.text[:1000], _STYLES[","]).all()):
            return False
        self.numbers.values[self.places] = values
        self.numbers = self.numbers._replace(decimal="." if has_point else None)
        return True

    def strip_decorations(self, yes_or_no: bool, usual_units: Collection[str], series: Ints) -> None:
        """Leave only digits, marks and signs in the cells that are numbers."""
        is_decorated = ~matches(self.text, _NUMBER.pattern)
        if not is_decorated.any() and not usual_units:
            return
        codes, distinct_texts = distinct(compute.filter(self.text, is_decorated))
        words = _YES_OR_NO if yes_or_no else {}
        cells = pd.DataFrame(
            [_cell_parts(words.get(cell.lower(), cell)) for cell in distinct_texts], columns=_CellParts._fields
        )
        cells["is_withheld"] = [not yes_or_no and bool(_WITHHELD.fullmatch(cell)) for cell in distinct_texts]
        cells = cells.join(_suffix_meanings(cells, usual_units)).iloc[codes]
        decorated = self.places[is_decorated]

        units = np.full(len(self.places), "", dtype=object)
        units[is_decorated] = cells["unit"].to_numpy()
        is_odd = _has_odd_unit(units, series[self.places], usual_units, str(self.name))
        is_odd[is_decorated] |= _has_odd_sign(cells["sign"].to_numpy(), series[decorated])
        self.numbers.unreadable[self.places[is_odd]] = True
        self.numbers = self.numbers._replace(
            units=sorted(set(units[~is_odd]) - {""}) or usual_units,
            odd_units=self.numbers.unreadable.copy(),
            is_percent=bool(2 * (cells["sign"] == "%").sum() > len(self.places)),
        )
        self.factors[is_decorated] = cells["multiple"] * np.where(cells["bound"] == "<", 0.5, 1.0)
        digits = pa.array(cells["digits"].to_numpy(dtype=object), self.text.type)
        self.text = compute.replace_with_mask(self.text, pa.array(is_decorated), digits)

        messages = {
            "Read {} as missing": cells["is_withheld"],
            "Read {} without their flags": cells["has_footnote"] | cells["is_flag"],
            "Read {} without their unit": cells["unit"] != "",
            "Read {} as thousands, millions and so on": cells["multiple"] > 1,
            "Read {} as half of that limit": cells["bound"] == "<",
            "Read {} as that limit": cells["bound"] == ">",
        }
        for message, where in messages.items():
            self._note(decorated[where.to_numpy(dtype=np.bool_)], message)
        kept = ~np.isin(self.places, decorated[cells["is_withheld"].to_numpy(dtype=np.bool_)])
        self.text, self.places, self.factors = compute.filter(self.text, kept), self.places[kept], self.factors[kept]

    def read_with_marks(self, decimal: str | None, usual: str | None, separator: str | None) -> None:
        fits = {mark: matches(self.text, style) for mark, style in _STYLES.items()}
        shown = None if (fits["."] == fits[","]).all() else max(fits, key=lambda mark: fits[mark].sum())
        marked = compute.filter(self.text, fits["."] & matches(self.text, "[.,]"))
        mark = decimal or shown or usual or _likely_mark(self.text, marked, separator, self.name)
        valid = compute.filter(self.text, fits[mark])
        bare = valid
        for ignored in ("." if mark == "," else ",", " ", "'", "+"):
            bare = compute.replace_substring(bare, ignored, "")
        values = np.asarray(compute.replace_substring(bare, ",", ".").cast(pa.float64())) * self.factors[fits[mark]]
        self.numbers.values[self.places[fits[mark]]] = np.where(self.factors[fits[mark]] > 1, values.round(6), values)
        self.numbers.unreadable[self.places[~fits[mark]]] = True
        self.numbers = self.numbers._replace(decimal=decimal or shown or (mark if len(marked) else None))
        if compute.any(compute.match_substring(valid, ",")).as_py():
            meaning = "the decimal mark" if mark == "," else "a thousands mark"
            self.numbers.notes.append(f"Read the comma in {self.name} as {meaning}.")


def _suffix_meanings(cells: pd.DataFrame, usual_units: Collection[str]) -> pd.DataFrame:
    """Each suffix is a multiple, a flag or a unit. The others of its column settle those that could be several."""
    suffixes = set(cells["suffix"]) - {""}
    multiples = dict(_MULTIPLES)
    if suffixes == {" K"} or "K" in usual_units:  # kelvins
        del multiples["K"]
    if not suffixes.isdisjoint("ACDE"):  # grades of quality
        del multiples["B"]
    if (cells["sign"] != "").any() or not suffixes.isdisjoint({"k", "K", "bn"}):  # and otherwise metres
        multiples["m"] = 1e6
    has_units = bool(usual_units) or any(
        suffix.strip() not in multiples and not _FLAGS.fullmatch(suffix) for suffix in suffixes - {"B"}
    )
    meanings = {"": (1.0, False, "")}
    for suffix in suffixes:
        if suffix.strip() in multiples:
            meanings[suffix] = (multiples[suffix.strip()], False, "")
        elif (_FLAGS.fullmatch(suffix) or suffix == "B") and not has_units:
            meanings[suffix] = (1.0, True, "")
        else:
            meanings[suffix] = (1.0, False, suffix.strip())
    return pd.DataFrame([meanings[suffix] for suffix in cells["suffix"]], columns=["multiple", "is_flag", "unit"])


def _has_odd_unit(units: Any, series: Ints, usual_units: Collection[str], name: str) -> Bools:
    """A unit is passed over only if most of its series has it, or if the column's name has it too."""
    codes, distinct_texts = pd.factorize(units)
    if not any(distinct_texts):
        return np.zeros(len(units), dtype=np.bool_)
    table = pd.DataFrame({"series": series, "unit": codes})
    share = table.groupby(["series", "unit"]).transform("size") / table.groupby("series").transform("size")
    is_expected = np.array([not unit or unit in re.findall(r"[^\s()\[\],_]+", name) for unit in distinct_texts])
    is_new = np.array([bool(usual_units) and unit not in usual_units for unit in distinct_texts])
    return ~is_expected[codes] & ((share.to_numpy() <= 0.5) | is_new[codes])


def _has_odd_sign(signs: Any, series: Ints) -> Bools:
    """Dollars among euros, or Fahrenheit among Celsius: any sign but its series' commonest."""
    is_odd, is_signed = np.zeros(len(signs), dtype=np.bool_), signs != ""
    codes, kinds = pd.factorize(signs[is_signed])
    if len(kinds) > 1:
        counts = np.zeros((series.max() + 2, len(kinds)), dtype=np.int64)  # the last is for rows of no series, -1
        np.add.at(counts, (series[is_signed], codes), 1)
        is_odd[is_signed] = codes != counts.argmax(axis=1)[series[is_signed]]
    return is_odd


def _likely_mark(text: pa.Array, marked: pa.Array, separator: str | None, name: Any) -> str:
    """Where every mark has exactly three digits after it, as in 1,234 or 1.234."""
    if not len(marked):
        return "."
    mark = "," if matches(marked, ",").any() else "."
    other = ".,".replace(mark, "")
    beside_hundreds = matches(text, r"^-?[1-9]\d\d$").any()
    if mark == "," and (beside_hundreds or separator == ","):
        return other
    if mark == "." and beside_hundreds and separator == ";":
        return other
    if mark == "." and separator != ";" and not (beside_hundreds and len(marked) >= 5):
        return mark
    if mark == "," and separator == ";":
        return mark
    raise InputError(
        f"In {name}, {marked[0].as_py()} could have a decimal mark or a thousands mark: "
        f"name the decimal mark with {setting('decimal', '.')} or {setting('decimal', ',')}"
    )
