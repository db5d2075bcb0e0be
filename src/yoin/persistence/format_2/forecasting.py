"""The forecaster. Its rows, columns and settings are kept, and what was fitted is left to be fitted again."""

from yoin.persistence.archive import Tree


def forecaster(model: Tree) -> Tree:
    if learned := model["learned"]:
        learned["fitted"] = {"method": None, "content": None}
    return model


MIGRATIONS = {"Forecaster": forecaster}
