"""An estimator's settings for training, checked."""

import math
from typing import Any, NamedTuple

from yoin._base.checks import is_auto, one_of, positive_number, real_number, true_or_false, whole_number
from yoin.generec.layered.rules import RULES

_WEAK_CLAMP = 0.2  # equilibrium propagation follows the gradient only as the clamp tends to 0
_USUAL_WIDTH, _USUAL_EPOCHS = 100, 200  # the estimators' defaults, for which the rates were chosen
_MAX_DETAIL = 10.0  # steeper units would saturate, and hardly learn
_FEW_ROWS = 30  # in which detail cannot be told from noise


class Defaults(NamedTuple):
    """What "auto" means for one kind of estimator."""

    rate: float
    ample_batches: int  # in an epoch. With fewer, or with few epochs, a rate that falls starts higher.
    prior: float  # the penalty is this times the training loss, over the number of rows
    calibrates: bool


class TrainingPlan(NamedTuple):
    defaults: Defaults
    rule: str
    clamp: float
    epochs: int
    batch_size: int | None  # None suits the number of rows
    shuffle: bool
    rate: float | None  # None suits the number of batches
    rate_falls: bool
    penalty: float | None  # None follows the loss
    calibrates: bool
    held_share: float  # of the rows, for early stopping; 0 without
    patience: int
    tolerance: float

    def pace(self, rows: int, widest: int, is_one_pass: bool) -> tuple[int, float]:
        """The batch size and the learning rate. One pass over few rows learns more from smaller batches."""
        size = min(rows, self.batch_size or min(max(rows // 25, 8 if is_one_pass else 128), 200))
        if self.rate is not None:
            return size, self.rate
        if is_one_pass or not self.rate_falls:
            return size, self.defaults.rate
        ample = self.defaults.ample_batches * min(1, _USUAL_WIDTH / widest)  # a wide layer sums more steps
        batches = max(1, math.ceil(rows / size) * math.sqrt(min(1, self.epochs / _USUAL_EPOCHS)))
        return size, self.defaults.rate * math.sqrt(max(1, ample / batches))


def detail(sizes: list[int], rows: float) -> float:
    """How many times steeper than usual the first hidden units may be, where the rows fill a space of few inputs.

    It is half the side of a grid with as many points as there are rows, so it is 1 for a truth table or a wide table.
    """
    if len(sizes) == 2:  # no hidden units
        return 1.0
    most = min(rows / _FEW_ROWS, math.sqrt(_MAX_DETAIL)) ** 2
    return max(1.0, min(rows ** (1 / sizes[0]) / 2, most))


def checked_plan(model: Any, defaults: Defaults) -> TrainingPlan:
    rule = one_of("rule", model.rule, RULES)
    usual_clamp = _WEAK_CLAMP if rule.startswith("ep") else 1.0
    held_share = real_number("validation_fraction", model.validation_fraction)
    stops_early = true_or_false("early_stopping", model.early_stopping)
    return TrainingPlan(
        defaults,
        rule,
        usual_clamp if is_auto(model.clamp) else positive_number("clamp", model.clamp, most=1),
        whole_number("max_iter", model.max_iter),
        None if is_auto(model.batch_size) else whole_number("batch_size", model.batch_size),
        true_or_false("shuffle", model.shuffle),
        None if is_auto(model.learning_rate_init) else positive_number("learning_rate_init", model.learning_rate_init),
        one_of("learning_rate", model.learning_rate, ("linear", "constant")) == "linear",
        None if is_auto(model.alpha) else real_number("alpha", model.alpha),
        defaults.calibrates if is_auto(model.calibrate) else true_or_false("calibrate", model.calibrate),
        positive_number("validation_fraction", held_share, most=0.9) if stops_early else 0.0,
        whole_number("n_iter_no_change", model.n_iter_no_change),
        real_number("tol", model.tol),
    )
