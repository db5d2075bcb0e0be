"""Reservoirs, and the estimators on them. Each new setting gets the value that keeps the model as it was."""

import numpy as np

from yoin.persistence.archive import Tree
from yoin.persistence.format_1.values import class_name, estimator, matrix, sums


def reservoir(node: Tree) -> Tree:
    tree = estimator(node, records=("weights",))
    settings = tree["settings"]
    settings.setdefault("dtype", "float64")  # 0.1.0 had no other
    settings.update(topology="random", plasticity=None, plasticity_rate=5e-4)
    # A user's own weights were used as given, whatever their scales were set to.
    for own, scale, neutral in (
        ("weights", "spectral_radius", None),
        ("input_weights", "input_scale", None),
        ("bias", "bias_scale", 1.0),
    ):
        if settings[own] is not None:
            settings[scale] = neutral
    if learned := tree["learned"]:
        learned.update(weights=matrix(learned["weights"]), cell=_formula(settings["cell"]))
    return tree


def echo_state_network(node: Tree) -> Tree:
    tree = estimator(node, {"spread": "scale"}, records=("sums",))
    settings, learned, is_regressor = tree["settings"], tree["learned"], class_name(node) == "ESNRegressor"
    settings.update({"tune": False, "noise": 0.0, "passthrough": False} if is_regressor else {"pooling": "mean_last"})
    settings["random_state"] = 0
    if not learned:
        return tree
    learned["sums"] = _sums(learned["sums"])
    if is_regressor:
        learned.update(n_known=0, known_names=None, target_names=None, learns_next_row=False, passed=0)
        learned.update(settings={"pairs": []}, noise_scales=np.zeros_like(learned["centre"]), noise_seed=0)
        learned["start_up"] = {"reach": 0, "excerpts": None, "fitted": None}
    else:
        learned.update(hears_differences=False, pooling="mean_last", thresholds=np.zeros((0, 0)), sharpness=1.0)
        learned.update(held=None, held_members=None, feature_scale=None)
    return tree


def _sums(node: Tree) -> Tree:
    tree = sums(node)
    if tree["kind"] == "ridge":  # a Gram matrix was that of the columns themselves
        tree["explained"] = None if tree["gram"] is None else np.zeros((1, len(tree["gram"])))
    return tree


def _formula(cell: Tree) -> Tree:
    recurrent, drive = ["recurrent"], ["drive"]
    if cell is None:
        return ["tanh", ["add", recurrent, drive]]
    settings = cell["model"]["settings"]

    def response(kind: str) -> Tree:
        heard = ["multiply", settings[f"a_{kind}"], recurrent]
        return ["multiply", settings[f"b_{kind}"], ["tanh", ["add", heard, drive] if is_inside else heard]]

    is_inside = settings["drive"] == "inside"
    difference = ["subtract", response("exc"), response("inh")]
    outside = {
        "identity": drive,
        "tanh": ["tanh", drive],
        "gaussian": ["multiply", 0.5, ["exp", ["multiply", ["multiply", -1.0, drive], drive]]],
    }
    return difference if is_inside else ["add", difference, outside[settings["drive"]]]
