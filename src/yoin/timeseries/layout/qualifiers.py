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
_CURRENCY_NAME = r"currency|\b(ccy|curr?|devise|moneda|moeda|valuta|waluta)\b|währung|通貨|валюта"
_UNIT_NAME = r"units?|uo ?m|unit (of )?measure(ment)?|einheit|unité|unidad|単位"
_COUNT_NAME = r"\b(qty|quantity|units?|count|number|items|orders|pieces|pcs|menge|anzahl|volume|weight)\b|数量"
_CONVERTED_NAME = rf"\b({_CURRENCY}|converted|base|home|reporting)\b"
_STATUS_NAME = r"status|state|quality|flag|valid|\b(qc|qa|ok)\b|güte|qualit"
_INVALID = (
    r"invalid|not valid|bad|error|err|fault|faulty|fail|failed|failure|offline|missing|no ?data|void|unavailable"
    r"|comm(s|unication)? (error|fail\w*)|ungültig|fehler|invalide|inv[áa]lido|欠測"
)


def _words_of(name: Any) -> str:
    return folded(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", str(name)))


def may_qualify(column: pd.Series) -> bool:
    """Judged from its first rows, which may all be valid and in one currency."""
    return is_measure(column) or bool(re.search(_STATUS_NAME, _words_of(column.name)))


def is_measure(column: pd.Series) -> bool:
    """Whether it names each row's currency or unit."""
    if column.dtype.kind in "biufM":
        return False
    cells, name = set(sample_cells(column)), _words_of(column.name)
    if not cells or any(re.fullmatch(r"[-+\d.,]+", cell) for cell in cells):
        return False
    is_named = re.search(_CURRENCY_NAME, name) or re.fullmatch(_UNIT_NAME, name)
    return bool(is_named) or 2 * sum(bool(re.fullmatch(_CURRENCY, cell.lower())) for cell in cells) > len(cells)


def is_count_or_converted(target: Any, measure: pd.Series) -> bool:
    """Whether a target's own name shows that a column of currencies does not apply to it."""
    is_unit = re.fullmatch(_UNIT_NAME, _words_of(measure.name))
    return not is_unit and bool(re.search(f"{_COUNT_NAME}|{_CONVERTED_NAME}", _words_of(target)))


def marks_invalid(name: Any, cell: str) -> bool:
    """Whether that cell, in the column of that name, says that its row is no measurement."""
    word, name = folded(cell), _words_of(name).removeprefix("is ").removeprefix("has ")
    if word in ("0", "0.0", "false", "no", "n"):
        return name in ("valid", "ok")
    if word in ("1", "1.0", "true", "yes", "y"):
        return bool(re.fullmatch(_INVALID, name))
    return bool(re.fullmatch(_INVALID, word))
