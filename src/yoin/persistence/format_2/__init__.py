"""From format 2, of 0.3.0, to format 3.

Each module here has `MIGRATIONS`: for each class of its family whose layout has changed, a function from the model's
tree in format 2, `{"kind", "settings", "learned"}`, to its tree in format 3. `learned` is empty if the model was not
fitted. A model that another holds, as an `ESNRegressor` holds its `Reservoir`, is migrated before its holder.
"""

from yoin.persistence.archive import Tree
from yoin.persistence.format_2 import forecasting, generec, reservoir

_MIGRATIONS = forecasting.MIGRATIONS | generec.MIGRATIONS | reservoir.MIGRATIONS


def migrated(tree: Tree) -> Tree:
    return _with_models_migrated(tree) | {"format": 3}


def _with_models_migrated(node: Tree) -> Tree:
    if isinstance(node, list):
        return [_with_models_migrated(item) for item in node]
    if not isinstance(node, dict):
        return node
    node = {key: _with_models_migrated(part) for key, part in node.items()}
    is_model = node.keys() == {"kind", "settings", "learned"}
    return _MIGRATIONS[node["kind"]](node) if is_model and node["kind"] in _MIGRATIONS else node
