"""The estimators on reservoirs. Each new setting gets the value that keeps the model as it was."""

import numpy as np

from yoin.persistence.archive import Tree


def regressor(model: Tree) -> Tree:
    learned = model["learned"]
    model["settings"]["feedback"] = False
    if learned:
        learned["columns"] = {
            "sources": learned.pop("sources"),
            "known": learned.pop("n_known"),
            "outputs": len(learned["last_target"]),
            "known_names": _as_text(learned.pop("known_names")),
            "target_names": _as_text(learned.pop("target_names")),
            "learns_next_row": learned.pop("learns_next_row"),
            "flat_target": learned.pop("flat_target"),
        }
        learned.update(rest=None, held_out_errors={"pairs": []})
    return model


def classifier(model: Tree) -> Tree:
    model["settings"]["class_weight"] = None
    if learned := model["learned"]:
        learned["takes_differences"] = learned.pop("hears_differences")
        members = learned.pop("held_members")
        if members is not None:
            learned["held"] = {"features": learned["held"], "members": members, "weights": np.ones(len(members))}
            learned["sharpness"] = None
    return model


def ridge(model: Tree) -> Tree:
    if learned := model["learned"]:
        learned["target_names"] = _as_text(learned["target_names"])
    return model


def _as_text(names: Tree) -> Tree:
    """Columns' names were kept as the table had them: text, numbers, or the tuples of a MultiIndex."""
    if names is None:
        return None
    return [str(tuple(name["tuple"]) if isinstance(name, dict) else name) for name in names]


MIGRATIONS = {"ESNRegressor": regressor, "ESNClassifier": classifier, "Ridge": ridge}
