"""Format 1's ways of writing a value, in format 2's."""

from collections.abc import Mapping

from yoin.persistence.archive import Tree


def attributes(node: Tree) -> dict[str, Tree]:
    return dict(node["object"][1])


def class_name(node: Tree) -> str:
    return node["object"][0]


def value(node: Tree) -> Tree:
    """A setting or a name."""
    if isinstance(node, list):
        return [value(item) for item in node]
    if not isinstance(node, dict):
        return node
    [(kind, content)] = node.items()
    if kind == "model":  # one that another holds, and that has been migrated before it
        return node
    if kind == "dict":
        return {"pairs": pairs(node)}
    if kind == "sparse":
        return {"sparse": matrix(node)}
    return {kind: value(content)}


def pairs(node: Tree) -> Tree:
    return value(node["dict"])


def matrix(node: Tree) -> Tree:
    values, columns, row_starts, shape = node["sparse"]
    return {"values": values, "columns": columns, "row_starts": row_starts, "shape": shape["tuple"]}


def estimator(node: Tree, renamed: Mapping[str, str] = {}, records: tuple[str, ...] = ()) -> Tree:
    """Attributes that end in an underscore were learned, and the others are settings.

    The learned ones in `records` are left in format 1, for the caller.
    """
    settings, learned = {}, {}
    for attribute, content in attributes(node).items():
        name = attribute.removesuffix("_")
        if name == attribute:
            settings[name] = value(content)
        else:
            learned[renamed.get(name, name)] = content if name in records else value(content)
    return {"kind": class_name(node), "settings": settings, "learned": learned}


def sums(node: Tree) -> Tree:
    return {"kind": {"StreamingRidge": "ridge", "RecursiveRidge": "rls"}[class_name(node)], **attributes(node)}


def timeline(node: Tree) -> Tree:
    fields = attributes(node)
    calendar = {"kind": class_name(fields["calendar"]).lower(), **attributes(fields["calendar"])}
    if calendar.get("open_slots") is not None:
        calendar["open_slots"] = calendar["open_slots"].tolist()
    return fields | {"calendar": calendar, "offset_changes": []}
