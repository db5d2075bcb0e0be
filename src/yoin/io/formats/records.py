"""Find the table in JSON or JSON Lines."""

import json
import re
from typing import Any

import pandas as pd

from yoin.errors import InputError
from yoin.io import limits
from yoin.io.columns import listed

_ENVELOPE_ITEMS = 2  # a list so short holds a reply's parts, such as its paging and its rows


def looks_like_json(text: str) -> bool:
    return bool(re.match(r'\s*(\{\s*["}]|\[\s*([\[{\]]|("[^"\n]*"|[-\d.eE+]+|null)\s*(,|\]\s*$)))', text))


def read_records(text: str) -> pd.DataFrame:
    """Records, rows, columns or values by key, in any envelope. Cells keep their types."""
    limits.check_shape(text.count("{") // 4, 1)
    limits.check_shape(text.count(",") // 10, 10)
    if is_lines := bool(re.match(r"\s*[\[{].*[\]}][ \t\r]*\n\s*[\[{]", text)):
        text = "[" + re.sub(r"\n(?=[ \t]*[\[{])", "\n,", text.strip()) + "]"
    try:
        document = json.loads(text)
        frame = _frame(document) if is_lines else _table_in(document, {})
    except json.JSONDecodeError as error:
        raise InputError(f"The input is damaged JSON ({error.msg}, in line {error.lineno}): correct it.") from None
    except InputError:
        raise
    except (ValueError, TypeError, AttributeError, RecursionError):
        raise InputError('The JSON holds no table: give records, as in [{"date": ..., "value": ...}, ...].') from None
    nested = _nested(frame)
    if nested and len(nested) == frame.shape[1]:
        raise InputError(f"The JSON holds a table in each of {listed(nested)}: keep one table in the file.")
    return frame.drop(columns=nested).rename(columns=lambda name: str(name) or "column 1")


def _nested(frame: pd.DataFrame) -> list[Any]:
    return [name for name, column in frame.items() if not {list, dict}.isdisjoint(map(type, column.to_numpy()))]


def _table_in(node: Any, parent: dict[str, Any]) -> pd.DataFrame:
    """Go down through the envelopes, each of which has most of its content in one part."""
    parts = list(node.values()) if isinstance(node, dict) else node if len(node) <= _ENVELOPE_ITEMS else []
    if isinstance(node, dict) and isinstance(node.get("data"), list):
        return _table_in(node["data"], node)
    sizes = list(map(_size, parts))
    if sizes and max(sizes) > 0.6 * sum(sizes) and _holds_rows(largest := parts[sizes.index(max(sizes))]):
        return _table_in(largest, {})
    frame = _frame(node)
    # pandas' "split" layout has the names and the row labels beside the data.
    names = parent.get("columns", [])
    if names and [type(name) for name in names] == [str] * frame.shape[1] and isinstance(node[0], list):
        frame.columns = names
    return _labelled(frame, parent.get("index", []))


def _size(node: Any) -> int:
    """Roughly how many values it holds."""
    if isinstance(node, list) and len(node) > _ENVELOPE_ITEMS:
        return len(node) * _size(node[0])
    if isinstance(node, list | dict):
        return sum(map(_size, node.values() if isinstance(node, dict) else node))
    return 1


def _holds_rows(node: Any) -> bool:
    """Whether it is more than one record, or one row."""
    if isinstance(node, dict):
        return _has_row_keys(node) or any(isinstance(part, list | dict) and _holds_rows(part) for part in node.values())
    return isinstance(node, list) and (len(node) > 2 or any(isinstance(part, list | dict) for part in node))


def _has_row_keys(node: dict[str, Any]) -> bool:
    return all(re.search(r"\d\d|^\d$", key) for key in node)


def _frame(node: Any) -> pd.DataFrame:
    if isinstance(node, list):
        if _are_records(node):
            frame = _columns(node)
            return _columns([row for record in node for row in _ungrouped(_flat(record))]) if _nested(frame) else frame
        return _columns([_numbered(row if isinstance(row, list) else [row]) for row in node])
    if _has_row_keys(node):
        rows = [part if isinstance(part, dict) else {"value": part} for part in node.values()]
        return _labelled(_frame(rows), list(node))
    if all(_are_records(part) for part in node.values()):
        return _frame([{"series": name, "rows": part} for name, part in node.items()])
    if columns := {name: part for name, part in node.items() if isinstance(part, list)}:
        return pd.DataFrame(columns, dtype=object)
    if all(isinstance(part, dict) for part in node.values()):
        frame = pd.DataFrame(node, dtype=object)
        return _labelled(frame.reset_index(drop=True), list(frame.index))
    return _frame([node])


def _columns(records: list[dict[str, Any]]) -> pd.DataFrame:
    limits.check_shape(len(records), len(set().union(*records)))
    return pd.DataFrame(records, dtype=object)  # as objects, whole numbers stay exact beside a null


def _are_records(node: Any) -> bool:
    return isinstance(node, list) and bool(node) and isinstance(node[0], dict)


def _ungrouped(record: dict[str, Any]) -> list[dict[str, Any]]:
    """The rows of a series that has them in a list, each with the series' own fields."""
    lists = [cell for cell in record.values() if _are_rows(cell) and len(cell) > _ENVELOPE_ITEMS]
    own = {name: cell for name, cell in record.items() if not isinstance(cell, list)}
    if len(lists) != 1:
        return [own]
    return [own | (_flat(row) if isinstance(row, dict) else _numbered(row)) for row in lists[0]]


def _are_rows(node: Any) -> bool:
    return isinstance(node, list) and bool(node) and isinstance(node[0], dict | list)


def _numbered(row: list[Any]) -> dict[str, Any]:
    return {f"column {place}": cell for place, cell in enumerate(row, start=1)}


def _flat(record: dict[str, Any]) -> dict[str, Any]:
    flat = {}
    for name, cell in record.items():
        if isinstance(cell, dict):
            flat.update({f"{name}.{key}": part for key, part in _flat(cell).items()})
        else:
            flat[name] = cell
    return flat


def _labelled(frame: pd.DataFrame, labels: list[Any]) -> pd.DataFrame:
    """With its rows' keys as a first column, unless they only count the rows."""
    if labels and not all(re.fullmatch(r"\d{1,3}|" + str(row), str(label)) for row, label in enumerate(labels)):
        frame.insert(0, "", labels)
    return frame
