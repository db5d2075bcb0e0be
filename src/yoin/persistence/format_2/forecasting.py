"""The forecaster. Its rows, columns and settings are kept, and what was fitted is left to be fitted again."""

from yoin.persistence.archive import Tree


def forecaster(model: Tree) -> Tree:
    model["settings"].update(where=None, dash=None, point="mean")
    if learned := model["learned"]:
        learned["fitted"] = {"method": None, "content": None}
        _extend_observations(learned["observations"])
    return model


def _extend_observations(observations: Tree) -> None:
    """Format 2 kept nothing of a table's other columns, of its codes and bad cells, or of which tables had come."""
    rows, last = observations["rows"], None
    if rows["times"] is not None:
        last = (rows["times"] if rows["utc_offsets"] is None else rows["times"] - rows["utc_offsets"]).max().item()
    rows.update(texts=None, details=None)
    observations.update(untimed=None, detail_names=[], tables=[], unlisted_until=last)
    for fault in observations["faults"]:
        fault["is_row_kept"] = False


MIGRATIONS = {"Forecaster": forecaster}
