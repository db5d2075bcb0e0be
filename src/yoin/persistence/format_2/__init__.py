"""From format 2, of 0.3.0, to format 3.

Each module here has `MIGRATIONS`: for each class of its family whose layout has changed, a function from the model's
tree in format 2, `{"kind", "settings", "learned"}`, to its tree in format 3. `learned` is empty if the model was not
fitted. A model that another holds, as an `ESNRegressor` holds its `Reservoir`, is migrated before its holder.
"""

import pkgutil
from collections.abc import Callable
from importlib import import_module

from yoin.persistence.archive import Tree

Migrations = dict[str, Callable[[Tree], Tree]]


def migrated(tree: Tree) -> Tree:
    migrations: Migrations = {}
    for family in pkgutil.iter_modules(__path__):
        migrations |= import_module(f"{__name__}.{family.name}").MIGRATIONS
    return _with_models_migrated(tree, migrations) | {"format": 3}


def _with_models_migrated(node: Tree, migrations: Migrations) -> Tree:
    if isinstance(node, list):
        return [_with_models_migrated(item, migrations) for item in node]
    if not isinstance(node, dict):
        return node
    node = {key: _with_models_migrated(part, migrations) for key, part in node.items()}
    is_model = node.keys() == {"kind", "settings", "learned"}
    return migrations[node["kind"]](node) if is_model and node["kind"] in migrations else node
