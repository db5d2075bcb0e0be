"""One epoch of batches, each a contrast of the two phases and a step of the optimiser."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from yoin._base import Floats, Ints
from yoin._simd.vectors import padded
from yoin.errors import RunError
from yoin.generec import Array
from yoin.generec.layered.calibration import row_losses
from yoin.generec.layered.contrast import adam
from yoin.generec.layered.inputs import StandardisedInputs
from yoin.generec.layered.network import LayeredNetwork
from yoin.generec.layered.phases import Contraster
from yoin.generec.layered.plan import TrainingPlan, detail
from yoin.generec.training import epoch_rng, pieces

_MAX_DECAY = 0.007  # more would keep a network on few rows from ever learning
_TARGETS_AT_ONCE = 2**16  # values that are converted and scored together, within the cache


class TrainingSet(NamedTuple):
    inputs: StandardisedInputs
    targets: Array  # the output layer's wanted activity. Classes are booleans, which take an eighth of the room.
    weights: Floats  # of the rows, with a mean of 1


@dataclass
class Learner:
    """All that changes as a network learns."""

    network: LayeredNetwork
    moments: Array | None  # Adam's, as (2, parameters); None is plain descent
    steps: int
    loss: float  # of the latest epoch


class Descent:
    """It changes `learner` and `losses` in place."""

    def __init__(
        self,
        plan: TrainingPlan,
        learner: Learner,
        examples: TrainingSet,
        rows_seen: float,
        seed: int,
        is_one_pass: bool,
    ) -> None:
        self.plan, self.learner, self.examples, self.rows_seen, self.seed = plan, learner, examples, rows_seen, seed
        self.batch_size, self.rate = plan.pace(len(examples.inputs), max(learner.network.sizes[1:]), is_one_pass)
        self.phases = Contraster(learner.network, self.batch_size, plan.rule, plan.clamp)
        self.decaying = learner.network.starts()[2][0]  # the biases, which come last, do not decay
        # The automatic penalty is a prior, which is wider for the first weights where they may be steep.
        self.spared_share = 1 - detail(learner.network.sizes, rows_seen) ** -2 if plan.penalty is None else 0.0
        self.first_weights = slice(learner.network.starts()[0][1])

    def batches(self, rows: Ints) -> int:
        return math.ceil(len(rows) / self.batch_size)

    def epoch(self, number: int, rows: Ints, rate_shares: Floats, penalty_share: float = 1.0) -> float:
        """Return the mean loss. Each batch takes its share of the learning rate."""
        (inputs, targets, weights), network, size = self.examples, self.learner.network, self.batch_size
        rows = epoch_rng(self.seed, number).permutation(rows) if self.plan.shuffle else rows
        rates, total = iter((self.rate * rate_shares).tolist()), 0.0
        self.phases.refresh()
        with np.errstate(over="ignore", invalid="ignore"):  # divergence is reported below
            for part in pieces(len(rows), _TARGETS_AT_ONCE / targets.shape[1], size):
                chosen = rows[part]
                wanted, row_weights = padded(targets[chosen], network.parameters.dtype), weights[chosen]
                output_net = np.empty_like(wanted)
                for batch in pieces(len(chosen), size):
                    self.phases.contrast(
                        inputs.batch(chosen[batch]), wanted[batch], row_weights[batch], output_net[batch]
                    )
                    self._step(next(rates), self._decay(batch.stop - batch.start, penalty_share))
                losses = row_losses(network.output, output_net[:, : targets.shape[1]], targets[chosen])
                total += float(row_weights @ losses)
        if not (np.isfinite(total) and np.isfinite(network.parameters).all()):
            remedy = f"lower learning_rate_init={self.rate:g}, or use solver='adam'"
            raise RunError(f"Training diverged in epoch {number + 1}: {remedy}.")
        self.learner.loss = float(total / weights[rows].sum())
        return self.learner.loss

    def _step(self, rate: float, decay: float) -> None:
        """w += rate (update - decay w), or Adam's step in that direction."""
        learner, update, decaying = self.learner, self.phases.update, self.decaying
        values, present = learner.network.parameters, learner.network.present
        learner.steps += 1
        if present is not None:
            update[decaying - len(present) : decaying] *= present
        if self.spared_share:
            update[self.first_weights] += self.spared_share * decay * values[self.first_weights]
        if learner.moments is None:
            update[:decaying] -= decay * values[:decaying]
            values += rate * update
        else:
            adam(values, update, learner.moments, learner.steps, rate, decay, decaying)
        self.phases.refresh()

    def _decay(self, batch_size: int, share: float) -> float:
        if self.plan.penalty is not None:
            return self.plan.penalty / batch_size
        # A Gaussian prior on the weights counts for more, the noisier the data and the fewer its rows.
        return share * min(self.plan.defaults.prior * self.learner.loss / self.rows_seen, _MAX_DECAY)
