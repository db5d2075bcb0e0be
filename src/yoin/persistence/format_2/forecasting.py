"""The forecaster. Its rows, columns and settings are kept, and what was fitted is left to be fitted again."""

from yoin.persistence.archive import Tree


def forecaster(model: Tree) -> Tree:
    model["settings"].update(where=None, dash=None, point="mean", events=None)
    if learned := model["learned"]:
        learned["fitted"] = {"method": None, "content": None}
        _extend_observations(learned["observations"])
        time, targets = learned["columns"]["time"], learned["columns"]["targets"]
        if "the headings" in time or (not time and targets == ["value"]):  # the table was wide
            learned["observations"]["ids"] = [_with_blanks_renamed(id) for id in learned["observations"]["ids"]]
    return model


def _with_blanks_renamed(id: Tree) -> Tree:
    """An empty label in a wide table was a dash."""
    if isinstance(id, dict):
        return {"tuple": [_with_blanks_renamed(label) for label in id["tuple"]]}
    return "(blank)" if id == "-" else id


def _extend_observations(observations: Tree) -> None:
    """Format 2 kept nothing of a table's other columns, of its codes and bad cells, or of which tables had come."""
    rows, last = observations["rows"], None
    if rows["times"] is not None:
        last = (rows["times"] if rows["utc_offsets"] is None else rows["times"] - rows["utc_offsets"]).max().item()
    rows.update(texts=None, details=None)
    observations.update(untimed=None, detail_names=[], tables=[], percentages=[], unlisted_until=last)
    for fault in observations["faults"]:
        fault["is_row_kept"] = False


MIGRATIONS = {"Forecaster": forecaster}
