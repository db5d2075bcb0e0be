"""The restricted Boltzmann machine."""

import math
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from yoin._base import Floats
from yoin._base.checks import positive_number, whole_number
from yoin._base.fitting import starts_afresh
from yoin._base.seeds import fixed_seed
from yoin._simd.vectors import aligned_zeros, padded
from yoin.errors import RunError
from yoin.generec import Auto, RandomState
from yoin.generec.boltzmann.base import BoltzmannModel, first_weights, independent_biases
from yoin.generec.boltzmann.contrastive_divergence import RestrictedMachine, learn_batches
from yoin.generec.patterns import input_patterns
from yoin.generec.training import WORK_AT_ONCE, check_weights, pieces, progress_at, rate_share, run_epochs

_VALUES_AT_ONCE = 2**17  # a piece's rows and draws then stay in the cache
_NEVER_ON = -30  # the bias of the places that pad a layer


class RestrictedBoltzmannMachine(BoltzmannModel):
    r"""A model of binary patterns, with a layer of hidden units that are connected to the visible ones alone.

    $$p(v, h) = \exp(b \cdot v + c \cdot h + h^\top W v) / Z$$

    It learns by centred persistent contrastive divergence. The plus phase is the data. The minus phase is a set of
    Gibbs chains that each take one step for a batch, and are never restarted. With $\mu$ and $\lambda$ the mean
    activities of the two layers,

    $$\Delta W \propto \langle (h - \lambda)(v - \mu)^\top \rangle^+ - \langle (h - \lambda)(v - \mu)^\top \rangle^-.$$

    Parameters
    ----------
    n_components : int, default=256
        The number of hidden units.
    learning_rate : float, default=0.4
        It falls linearly to zero, and is held down while the chains mix slowly.
    batch_size : int, default=50
        The rows in a batch, and the number of chains.
    max_iter : int or "auto", default="auto"
        The number of epochs. "auto" is as many as make 3000 batches, and at least 10.
    random_state : int, Generator or None, default=0
        Seeds the first weights, the order of the rows and the chains.

    Attributes
    ----------
    components_ : ndarray of shape (n_components, n_features)
        The weights $W$.
    intercept_visible_ : ndarray of shape (n_features,)
        The biases $b$.
    intercept_hidden_ : ndarray of shape (n_components,)
        The biases $c$.
    h_samples_ : ndarray of shape (batch_size, n_components)
        The chains' last hidden states.
    n_iter_ : int
        The epochs that were run.

    References
    ----------
    Tieleman (2008). Training restricted Boltzmann machines using approximations to the likelihood gradient.
    Proceedings of the 25th International Conference on Machine Learning, 1064-1071.

    Melchior, Fischer and Wiskott (2016). How to center deep Boltzmann machines. Journal of Machine Learning
    Research 17(99), 1-61.

    Salakhutdinov and Murray (2008). On the quantitative analysis of deep belief networks. Proceedings of the 25th
    International Conference on Machine Learning, 872-879.

    Examples
    --------
    >>> import numpy as np, yoin
    >>> X = np.array([[1, 1, 1, 0, 0, 0], [0, 0, 0, 1, 1, 1]])
    >>> machine = yoin.RestrictedBoltzmannMachine(4).fit(X)
    >>> machine.complete([[1, 1, np.nan, np.nan, np.nan, 0]])
    array([[1., 1., 1., 0., 0., 0.]])
    """

    def __init__(
        self,
        n_components: int = 256,
        *,
        learning_rate: float = 0.4,
        batch_size: int = 50,
        max_iter: int | Auto = "auto",
        random_state: RandomState = 0,
    ) -> None:
        self.n_components = n_components
        self.learning_rate = learning_rate
        self.batch_size = batch_size
        self.max_iter = max_iter
        self.random_state = random_state

    @starts_afresh
    def fit(self, X: ArrayLike, y: None = None) -> Self:
        """Learn from the start.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            Of 0 and 1. A value between them is the probability that the unit is on.
        y : None
            Not used.

        Returns
        -------
        self
            The fitted model.
        """
        rows, hidden = input_patterns(self, X, reset=True), whole_number("n_components", self.n_components)
        (count, visible), size = rows.shape, self._batch_size()
        check_weights("n_components", hidden, hidden * visible)
        rate, batches = positive_number("learning_rate", self.learning_rate), math.ceil(count / size)
        epochs = self._epochs(batches)
        self.mean_, self.seed_ = rows.mean(axis=0), fixed_seed(self.random_state)
        learner = _PersistentDivergence(rows, self.mean_, hidden, size, np.random.default_rng(self.seed_))
        run_epochs(epochs, lambda epoch: learner.epoch(rate * rate_share(progress_at(epoch, epochs, batches))))

        machine, self.n_iter_ = learner.machine, epochs
        if not all(np.isfinite(part).all() for part in machine):
            raise RunError(f"Training diverged: lower learning_rate={rate:g}.")
        self.components_ = machine.weights[:, :visible].astype(np.float64)
        self.intercept_visible_ = machine.visible_bias[:visible].astype(np.float64)
        self.intercept_hidden_ = machine.hidden_bias[:hidden].astype(np.float64)
        self.h_samples_ = machine.chains[:, :hidden].astype(np.float64)
        return self

    def _weights(self) -> sparse.csr_array:
        weights = sparse.csr_array(self.components_)
        return sparse.block_array([[None, weights.T], [weights, None]], format="csr")


class _PersistentDivergence:
    """A machine in training, with its chains and the scratch that the kernel needs."""

    def __init__(self, rows: Floats, mean: Floats, hidden: int, size: int, rng: np.random.Generator) -> None:
        weights, self.rows, self.size, self.rng = first_weights(hidden, len(mean), rng), rows, size, rng
        centre = np.full(hidden, 0.5)
        biases = independent_biases(mean) - centre @ weights, -weights @ mean
        parts = weights, weights.T, *biases, mean, centre, np.zeros((size, hidden)), np.zeros((size, len(mean)))
        self.machine = RestrictedMachine._make([*(padded(part, np.float32) for part in parts), np.ones(1)])
        self.machine.visible_bias[len(mean) :] = self.machine.hidden_bias[hidden:] = _NEVER_ON
        widths = len(self.machine.visible_bias), len(self.machine.hidden_bias)
        self.scratch = [aligned_zeros(2 * size, width, np.float32) for width in widths]
        self.scratch.append(aligned_zeros(3, max(*widths, 2 * size), np.float32))
        self.draws_a_step = size * sum(widths)
        self.rows_at_once = min(_VALUES_AT_ONCE / sum(widths), WORK_AT_ONCE / (7 * weights.size))

    def epoch(self, rates: Floats) -> None:
        order = self.rng.permutation(len(self.rows))
        for part in pieces(len(order), self.rows_at_once, self.size):
            steps = rates[part.start // self.size : math.ceil(part.stop / self.size)]
            data = padded(self.rows[order[part]], np.float32)
            draws = self.rng.random((len(steps), self.draws_a_step), np.float32)
            learn_batches(self.machine, data, self.size, steps, draws, *self.scratch)
