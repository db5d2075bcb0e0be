"""Check the weights of a classifier's sequences and of its classes."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from yoin._base import Floats
from yoin._base.checks import real_number, shaped
from yoin.errors import InputError, setting


def sequence_weights(given: Any, count: int) -> Floats:
    if given is None:
        return np.ones(count)
    weights = shaped("sample_weight", np.asarray(given), (count,))
    if (weights < 0).any() or not weights.any():
        raise InputError("sample_weight has a negative weight, or all are zero: give each sequence 0 or more.")
    return weights


def log_class_weights(given: Any, classes: NDArray[Any], counts: Floats) -> Floats:
    """What to add to each class's log-probability. By Bayes' rule, that is as if it were so many times as common."""
    if given is None:
        return np.zeros(len(classes))
    if isinstance(given, str) and given == "balanced":
        return -np.log(np.where(counts > 0, counts / counts.sum(), 1.0))
    if not isinstance(given, Mapping):
        raise InputError(
            f"{setting('class_weight', given)} is unknown: give 'balanced', or a dict of weights by class."
        )
    labels = classes.tolist()
    if strays := [label for label in given if label not in labels]:
        raise InputError(f"class_weight names {strays[0]!r}, which is not a class: choose from {labels!r:.200}.")
    weights = [real_number("class_weight", given.get(label, 1.0)) for label in labels]
    return np.log(np.maximum(weights, np.finfo(float).tiny))
