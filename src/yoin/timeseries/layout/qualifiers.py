"""Columns that qualify a table's values: their currency or unit, and whether they are valid."""

import re
from typing import Any

import pandas as pd

from yoin.io.cells import sample_cells
from yoin.io.columns import folded

# The most traded currencies' ISO codes, but for those that are also common words or names, such as TRY and RON.
_CURRENCY = (
    r"usd|eur|jpy|gbp|cny|rmb|aud|cad|chf|hkd|sgd|sek|krw|nok|nzd|inr|mxn|twd|zar|brl|dkk|pln|thb|ils|idr|czk|aed|huf"
    r"|clp|sar|php|myr|rub|ngn|ars|vnd|uah|[$€£¥₹₩₽]"
)
_CURRENCY_NAME = r"currency|\b(ccy|curr?|devise|divisa|moneda|moeda|valuta|waluta)\b|währung|通貨|币种|валюта"
_NUMBERED_CURRENCY_NAME = rf"({_CURRENCY_NAME}) ?(id|key|code)"  # ISO numbers the currencies too
_UNIT_NAME = r"units?|uo ?m|unit (of )?measure(ment)?|einheit|unité|unidad|単位"
_COUNT_NAME = r"\b(qty|quantity|units?|count|number|items|orders|pieces|pcs|menge|anzahl|volume|weight)\b|数量"
_MONEY_NAME = r"\b(price|cost|value|revenue|amount)\b"
_CONVERTED_NAME = rf"\b({_CURRENCY}|converted|base(?! price)|home|reporting)\b"
_STATUS_NAME = r"status|state|quality|flag|valid|\b(qc|qa|ok)\b|güte|qualit"
_VALID = r"\b(valid|ok)$"
_INVALID = (
    r"\b(invalide?|not (valid|connected)|bad|err(or)?|faulty?|fail(ed|ure)?|offline|disconnected|time ?out|missing"
    r"|no ?data|void|unavailable|ungültig|fehler|inv[áa]lido|erróneo|欠測)\b"
)
_DENIAL = r"\b(no|not|non|without|free|kein)\b"


def _words_of(name: Any) -> str:
    return folded(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", str(name)))


def may_qualify(column: pd.Series) -> bool:
    """Judged from its first rows, which may all be valid and in one currency."""
    return is_measure(column) or bool(re.search(_STATUS_NAME, _words_of(column.name)))


def is_measure(column: pd.Series) -> bool:
    """Whether it names each row's currency or unit."""
    name = _words_of(column.name)
    if column.dtype.kind in "bM" or not (cells := set(sample_cells(column))):
        return False
    if column.dtype.kind in "iuf" or any(re.fullmatch(r"[-+\d.,]+", cell) for cell in cells):
        are_codes = all(re.fullmatch(r"\d{1,3}(\.0)?", cell) for cell in cells)
        return are_codes and bool(re.fullmatch(_NUMBERED_CURRENCY_NAME, name))
    is_named = re.search(_CURRENCY_NAME, name) or re.fullmatch(_UNIT_NAME, name)
    return bool(is_named) or 2 * sum(bool(re.fullmatch(_CURRENCY, cell.lower())) for cell in cells) > len(cells)


def is_count_or_converted(target: Any, measure: pd.Series) -> bool:
    """Whether a target's own name shows that a column of currencies does not apply to it."""
    is_unit, name = re.fullmatch(_UNIT_NAME, _words_of(measure.name)), _words_of(target)
    is_count = re.search(_COUNT_NAME, name) and not re.search(_MONEY_NAME, name)
    return not is_unit and bool(is_count or re.search(_CONVERTED_NAME, name))


def marks_invalid(name: Any, cell: str) -> bool:
    """Whether that cell, in the column of that name, says that its row is no measurement."""
    word, name = folded(cell), _words_of(name)
    if word in ("0", "0.0", "false", "no", "n"):
        return bool(re.search(_VALID, name)) and not re.search(_DENIAL, name)
    if word in ("1", "1.0", "true", "yes", "y"):
        return bool(re.fullmatch(rf"(is |has )?{_INVALID}", name))
    if not re.search(_STATUS_NAME, name):  # elsewhere, "bad weather" may be the reason for a true zero
        return bool(re.fullmatch(_INVALID, word))
    return _says_invalid(word) or _says_invalid(_words_of(cell))


def _says_invalid(words: str) -> bool:
    """As "sensor error" does, and "no error" does not."""
    others, count = re.subn(_INVALID, "", words)
    return count > 0 and not re.search(_DENIAL, others)
