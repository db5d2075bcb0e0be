"""A whole fit: which rows are held out, when to stop, which epoch to keep, and how far to trust the result."""

import math
from collections.abc import Callable
from copy import deepcopy
from typing import NamedTuple

import numpy as np

from yoin._base import Floats, Ints
from yoin.errors import InputError
from yoin.generec import Array
from yoin.generec.layered.calibration import OutputCalibration, base_net_input, best_calibration, row_losses
from yoin.generec.layered.descent import Descent, Learner
from yoin.generec.layered.phases import output_net_input
from yoin.generec.training import progress_at, rate_share, run_epochs

_SMALL_LOSS = 0.01  # below it the rows are learned, so a level loss ends even a fit whose rate still falls
_PENALTY_GROWS_FOR = 0.3  # of the epochs. At full strength from the start, it would keep hard problems unlearned.
_MIN_ROWS, _HELD_SHARE, _MAX_HELD = 50, 0.2, 2000  # for calibration, whose one gain needs only 10 to 2000 rows
_TRIAL_SHARE = 0.75  # of the epochs, after which the held-out rows are learned too
_CHECK_RATIO = 1.5  # between the epochs at which they are scored, since the held-out loss changes ever more slowly

Merit = Callable[[Array, Array, Floats], float]  # of the output's net input, the targets and the rows' weights


class Checkpoint(NamedTuple):
    epochs: int
    learner: Learner
    calibration: OutputCalibration
    losses: Floats  # of the held-out rows, calibrated


class Plateau:
    """Tells when a merit has not risen by `tolerance` for more than `patience` epochs."""

    def __init__(self, patience: int, tolerance: float) -> None:
        self.patience, self.tolerance, self.best, self.waited = patience, tolerance, -np.inf, 0

    def is_reached(self, merit: float) -> bool:
        self.waited = 0 if merit > self.best + self.tolerance else self.waited + 1
        self.best = max(self.best, merit)
        return self.waited > self.patience


class Trainer:
    """`strata` gives each row's class, or is the same for all."""

    def __init__(self, descent: Descent, strata: Ints) -> None:
        self.descent, self.plan, self.strata = descent, descent.plan, strata
        self.plateau = Plateau(self.plan.patience, self.plan.tolerance)
        self.losses: list[float] = []
        self.merits: list[float] = []
        self.calibration: OutputCalibration | None = None
        _, self.targets, self.weights = descent.examples
        self.output = descent.learner.network.output
        self.base = base_net_input(self.output, self.targets, self.weights)

    def run(self, merit: Merit) -> None:
        rows = np.arange(len(self.strata))
        if self.plan.held_share:
            self._stop_early(merit)
        elif self.plan.calibrates and len(rows) >= _MIN_ROWS and self.plan.epochs > 1:
            self._calibrate()
        else:
            self._use_all_rows()

    def _use_all_rows(self) -> None:
        run_epochs(self.plan.epochs, lambda epoch: self._learn(epoch, np.arange(len(self.strata))))

    def _stop_early(self, merit: Merit) -> None:
        """As scikit-learn's MLP does: keep the epoch of the best merit on held-out rows."""
        rows, held = self._split(self.plan.held_share)
        if len(held) < 2 or not len(rows):
            cause = f"early_stopping would hold out {len(held)} of {len(self.strata)} rows"
            raise InputError(f"{cause}: give more, or turn it off.")
        plateau, kept = Plateau(self.plan.patience, self.plan.tolerance), deepcopy(self.descent.learner)

        def learn(epoch: int) -> bool:
            nonlocal kept
            self._learn(epoch, rows)
            self.merits.append(merit(self._net_input(held), self.targets[held], self.weights[held]))
            if self.merits[-1] >= plateau.best:
                kept = deepcopy(self.descent.learner)
            return plateau.is_reached(self.merits[-1])

        run_epochs(self.plan.epochs, learn)
        self._return_to(kept)
        if self.plan.calibrates:
            self.calibration = self._checkpoint(held).calibration

    def _calibrate(self) -> None:
        """Learn without some rows, go back to the epoch that predicts them best, and finish from there with all."""
        rows, held = self._split(min(_HELD_SHARE, _MAX_HELD / len(self.strata)))
        if len(held) < _HELD_SHARE * _MIN_ROWS / 2:  # nearly every class has a single row
            return self._use_all_rows()
        epochs, trial = self.plan.epochs, int(_TRIAL_SHARE * self.plan.epochs)
        checked = {int(trial / _CHECK_RATIO**power) for power in range(math.ceil(math.log(trial + 1, _CHECK_RATIO)))}
        best: Checkpoint | None = None
        latest: Checkpoint

        def learn(epoch: int) -> bool:
            nonlocal best, latest
            is_done = self._learn(epoch, rows)
            if is_done or epoch + 1 in checked:
                latest = self._checkpoint(held)
                if best is None or latest.losses.sum() <= best.losses.sum():
                    best = latest
            return is_done

        run_epochs(trial, learn)
        chosen = best if best and self._beats_base_rates(best, held) else latest
        self._return_to(chosen.learner)
        self.calibration, done = chosen.calibration, len(self.losses)
        last, rows = max(1, round((epochs - trial) * done / trial)), np.arange(len(self.strata))

        def finish(epoch: int) -> None:
            # The earlier the chosen epoch, the smaller the steps, so that they do not overfit again.
            shares = self._rate_shares(epoch, last, rows) * chosen.epochs / done
            if self.plan.rate_falls:
                shares *= 1 - chosen.epochs / epochs
            self.losses.append(self.descent.epoch(done + epoch, rows, shares, self._penalty_share(chosen.epochs)))

        run_epochs(last, finish)

    def _learn(self, epoch: int, rows: Ints) -> bool:
        """One epoch. Return whether the training loss has stopped falling."""
        shares = self._rate_shares(epoch, self.plan.epochs, rows)
        loss = self.descent.epoch(epoch, rows, shares, self._penalty_share(epoch))
        self.losses.append(loss)
        # While the rate is still falling, a level loss is only the noise of its steps.
        return self.plateau.is_reached(-loss) and (not self.plan.rate_falls or loss < _SMALL_LOSS)

    def _rate_shares(self, epoch: int, epochs: int, rows: Ints) -> Floats:
        batches = self.descent.batches(rows)
        return rate_share(progress_at(epoch, epochs, batches)) if self.plan.rate_falls else np.ones(batches)

    def _penalty_share(self, epoch: int) -> float:
        return min(1.0, epoch / (_PENALTY_GROWS_FOR * self.plan.epochs))

    def _split(self, share: float) -> tuple[Ints, Ints]:
        """Rows to learn from and rows to hold out, evenly from each class. Each class keeps a row to learn from."""
        shuffled = np.random.default_rng([self.descent.seed, 0]).permutation(len(self.strata))
        by_class, count = shuffled[np.argsort(self.strata[shuffled], kind="stable")], math.ceil(share * len(shuffled))
        is_held = np.zeros(len(by_class), bool)
        is_held[((np.arange(count) + 0.5) * len(by_class) / count).astype(np.int64)] = True
        is_held[np.unique(self.strata[by_class], return_index=True)[1]] = False
        return by_class[~is_held], by_class[is_held]

    def _net_input(self, rows: Ints) -> Array:
        return output_net_input(self.descent.learner.network, self.descent.examples.inputs, rows)[0]

    def _checkpoint(self, held: Ints) -> Checkpoint:
        scored = best_calibration(self.output, self._net_input(held), self.targets[held], self.weights[held], self.base)
        return Checkpoint(len(self.losses), deepcopy(self.descent.learner), *scored)

    def _beats_base_rates(self, checkpoint: Checkpoint, held: Ints) -> bool:
        """By more than a standard error. Otherwise the checkpoint was the best only by luck."""
        targets = self.targets[held]
        base_losses = self.weights[held] * row_losses(self.output, np.broadcast_to(self.base, targets.shape), targets)
        gains = base_losses - checkpoint.losses
        return bool(gains.mean() > gains.std() / math.sqrt(len(gains)))

    def _return_to(self, earlier: Learner) -> None:
        learner = self.descent.learner
        learner.network.parameters[:] = earlier.network.parameters
        learner.moments, learner.steps, learner.loss = earlier.moments, earlier.steps, earlier.loss
