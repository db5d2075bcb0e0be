"""`yoin classify`."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, NamedTuple

import typer

import yoin
from yoin.cli import options
from yoin.cli.options import option
from yoin.cli.outputs import check_outputs, deliver, load_fitted, picture_bytes
from yoin.cli.terminal import announcing_compilation, say
from yoin.errors import InputError

if TYPE_CHECKING:
    from yoin._base import Ints
    from yoin.io.features import Words
    from yoin.io.tables import Table
    from yoin.persistence.schemas.commands import LabelledTable

_HOLD_OUT_EVERY, _MIN_ROWS, _MAX_SHOWN = 5, 10, 12


class _Outcomes(NamedTuple):
    """The rows that the classifier is judged by."""

    actual: "Words"
    predicted: "Words"
    kind: str


def classify(
    file: Annotated[Path, typer.Argument(help="A table, as for forecast, with one case a row.", metavar="FILE")],
    target: Annotated[str | None, option("The column of labels.", "COL")] = None,
    missing: options.Missing = None,
    decimal: options.Decimal = None,
    encoding: options.Encoding = None,
    separator: options.Separator = None,
    sheet: options.Sheet = None,
    seed: options.Seed = 0,
    out: options.Out = None,
    plot: options.Plot = None,
    save: options.Save = None,
    model: Annotated[Path | None, option("Label FILE with a saved classifier.", "FILE")] = None,
) -> None:
    """Learn a table's labels with a GeneRec network. It prints its held-out accuracy, and labels every row."""
    check_outputs({"--out": out, "--plot": plot, "--save": save}, {"the input": file, "--model": model})
    import numpy as np
    import pandas as pd

    from yoin._base.checks import one_of
    from yoin.io.columns import find_column, listed, matching_columns
    from yoin.io.csv_out import csv_bytes
    from yoin.io.features import read_labels
    from yoin.io.tables import read_table
    from yoin.persistence.files import model_bytes

    one_of("--decimal", decimal or ".", (".", ","))
    classifier, source = load_fitted(model, "classify", "classes_") if model else (None, None)
    missing = [*(missing or []), *(source.features.missing if source else [])]
    table = read_table(file, encoding=encoding, separator=separator, sheet=sheet, missing=missing)
    say(*table.notes)
    frame, name = table.frame, target or (source and source.features.target)
    if not name:
        raise InputError(f"Name the column of labels with --target. The columns are: {listed(frame.columns)}.")
    labels = np.full(len(frame), "", dtype=object)
    if target or matching_columns(frame, name):
        name = find_column(frame, name)
        labels, notes = read_labels(frame[name], missing, list(classifier.classes_) if classifier else [])
        say(*notes)

    with announcing_compilation():
        held_out = None
        if classifier is None or source is None:
            classifier, source, held_out = _trained(table, name, labels, missing, decimal, seed)
        source.features.missing = missing
        probabilities = classifier.predict_proba(source.features.encode(table, decimal))
    predicted = classifier.classes_[probabilities.argmax(axis=1)]
    outcomes = held_out or _Outcomes(labels[labels != ""], predicted[labels != ""], "labelled")
    files = {save: model_bytes(classifier, source)} if save else {}
    if len(outcomes.actual):
        classes = np.unique([*classifier.classes_, *outcomes.actual])
        crossed = pd.crosstab(outcomes.actual, outcomes.predicted)
        counts = crossed.reindex(index=classes, columns=classes, fill_value=0).to_numpy()
        say(*_report(counts, classes, source.majority, outcomes.kind))
        if plot:
            files[plot] = picture_bytes(yoin.plot.confusion(counts, list(classes)), plot)
    elif plot:
        raise InputError(f"--plot draws a confusion matrix, which needs the column {name} in the file.")
    result = {"row": frame.index, "actual": labels, "predicted": predicted, "probability": probabilities.max(axis=1)}
    if not len(outcomes.actual):
        del result["actual"]
    deliver(csv_bytes(pd.DataFrame(result)), out, files)


def _trained(
    table: "Table", target: str, labels: "Words", missing: list[str], decimal: str | None, seed: int
) -> tuple["yoin.GeneRecClassifier", "LabelledTable", _Outcomes]:
    """A classifier of all labelled rows, its source, and the held-out labels and predictions of one without those."""
    import numpy as np

    from yoin._base.seeds import random_streams
    from yoin.io.features import MAX_CLASSES, find_features
    from yoin.persistence.schemas.commands import LabelledTable

    rows = np.flatnonzero(labels != "")
    classes = len(set(labels[rows]))
    if len(rows) < _MIN_ROWS or not 2 <= classes <= min(MAX_CLASSES, len(rows) / 2):
        raise InputError(
            f"{target} has {classes:,} different label(s) in {len(rows):,} rows. It needs {_MIN_ROWS} rows, "
            f"and from 2 to {MAX_CLASSES:,} labels that recur."
        )

    def fitted(chosen: "Ints") -> tuple[yoin.GeneRecClassifier, LabelledTable, list[str]]:
        features, notes = find_features(table, chosen, target, missing, decimal)
        classifier = yoin.GeneRecClassifier(random_state=seed)
        classifier.fit(features.encode(table, decimal)[chosen], labels[chosen])
        names, counts = np.unique(labels[chosen], return_counts=True)
        return classifier, LabelledTable(features, names[counts.argmax()]), notes

    shuffled = random_streams(seed, 1)[0].permutation(rows)
    by_class = shuffled[np.argsort(labels[shuffled], kind="stable")]
    held = by_class[_HOLD_OUT_EVERY - 1 :: _HOLD_OUT_EVERY]
    trial, source, _ = fitted(np.setdiff1d(rows, held))
    outcomes = _Outcomes(labels[held], trial.predict(source.features.encode(table, decimal)[held]), "held-out")
    classifier, source, notes = fitted(rows)
    say(*notes)
    say(f"Learned {classes:,} classes of {target} from {len(rows):,} rows, after a trial without {len(held):,}.")
    return classifier, source, outcomes


def _report(counts: "Ints", classes: "Words", majority: str, kind: str) -> Iterator[str]:
    accuracy, baseline = counts.trace() / counts.sum(), counts[classes == majority].sum() / counts.sum()
    yield f"Accuracy on {counts.sum():,} {kind} rows: {accuracy:.1%}. Always saying {majority} gives {baseline:.1%}."
    if accuracy <= baseline:
        yield "The majority baseline does as well."
    shown = [str(name)[:10] for name in classes[:_MAX_SHOWN]]
    part = f", first {_MAX_SHOWN} classes" if len(classes) > _MAX_SHOWN else ""
    yield f"Confusion (rows are actual, columns predicted){part}:"
    width = 2 + max(len(str(counts.max())), *map(len, shown))
    for name, cells in zip(["", *shown], [shown, *counts[:, :_MAX_SHOWN]], strict=False):
        yield f"{name:>{width}}" + "".join(f"{cell:>{width}}" for cell in cells)
