"""The Boltzmann machine with any connections."""

import math
from collections.abc import Callable
from typing import Literal, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from yoin._base import Bools, Floats
from yoin._base.checks import is_auto, one_of, positive_number, shaped, whole_number
from yoin._base.fitting import starts_afresh
from yoin._base.seeds import fixed_seed
from yoin.errors import InputError, setting
from yoin.generec import Auto, RandomState
from yoin.generec.boltzmann.base import BoltzmannModel
from yoin.generec.boltzmann.cycles import AnnealedCycles, LearningCycles, PersistentCycles
from yoin.generec.patterns import input_patterns
from yoin.generec.training import pieces, progress_at, rate_share, run_epochs

_MAX_UNITS = 5000  # each cycle forms a full matrix of co-activities, here of 200 MB
_USUAL_RATE = {"persistent": 0.4, "1985": 0.2}  # the restricted machine's; the paper's step of 2 at a temperature of 10
_USUAL_NOISE = {"persistent": (0.0, 0.0), "1985": (0.15, 0.05)}  # the paper's, without which its weights grow for ever


class BoltzmannMachine(BoltzmannModel):
    r"""A model of binary patterns, with stochastic units and any symmetric connections between them.

    $$p(s) = \exp(s^\top W s / 2 + b \cdot s) / Z$$

    A weight follows how much more often its two units are on together when the data is clamped (the plus phase)
    than when the machine runs freely (the minus phase):

    $$\Delta w_{ij} \propto \langle s_i s_j \rangle^+ - \langle s_i s_j \rangle^-.$$

    Parameters
    ----------
    n_components : int, default=8
        The number of hidden units, which may be 0.
    connections : array-like of bool, of shape (n_units, n_units), optional
        Which pairs have a weight, with the visible units first. It must be symmetric. By default all pairs do.
    procedure : {"persistent", "1985"}, default="persistent"
        "1985" is the paper's. Each phase is annealed from a random state, and each weight moves by the whole
        ``learning_rate``, up or down. "persistent" never restarts the minus phase, and follows the centred gradient
        at a rate that falls to zero, which gives far higher likelihoods.
    noise : pair of float, or "auto", default="auto"
        The chances that clamping turns off a unit that is on, and turns on one that is off. It keeps weights
        finite. "auto" is (0.15, 0.05) for the procedure "1985", and otherwise none.
    learning_rate : float or "auto", default="auto"
        The size of the steps. "auto" is 0.4, or 0.2 for the procedure "1985": the paper's 2 at a temperature of 10.
    batch_size : int, default=64
        The runs of each phase in one learning cycle. Fewer rows than that are each clamped several times.
    max_iter : int or "auto", default="auto"
        The number of epochs. "auto" is as many as make 3000 learning cycles, and at least 10.
    random_state : int, Generator or None, default=0
        Seeds the order of the rows and the units' choices.

    Attributes
    ----------
    weights_ : ndarray of shape (n_units, n_units)
        $W$, with the visible units first.
    components_ : ndarray of shape (n_components, n_features)
        Its part between the hidden and the visible units.
    intercept_visible_ : ndarray of shape (n_features,)
        The visible units' biases.
    intercept_hidden_ : ndarray of shape (n_components,)
        The hidden units' biases.
    n_iter_ : int
        The epochs that were run.

    References
    ----------
    Ackley, Hinton and Sejnowski (1985). A learning algorithm for Boltzmann machines. Cognitive Science 9, 147-169.

    Neal (2001). Annealed importance sampling. Statistics and Computing 11, 125-139.

    Examples
    --------
    >>> import numpy as np, yoin
    >>> xor = [[0, 0, 0], [0, 1, 1], [1, 0, 1], [1, 1, 0]]
    >>> yoin.BoltzmannMachine().fit(xor).complete([[1, 0, np.nan], [1, np.nan, 0]])
    array([[1., 0., 1.],
           [1., 1., 0.]])
    """

    def __init__(
        self,
        n_components: int = 8,
        *,
        connections: ArrayLike | None = None,
        procedure: Literal["persistent", "1985"] = "persistent",
        noise: tuple[float, float] | Auto = "auto",
        learning_rate: float | Auto = "auto",
        batch_size: int = 64,
        max_iter: int | Auto = "auto",
        random_state: RandomState = 0,
    ) -> None:
        self.n_components = n_components
        self.connections = connections
        self.procedure = procedure
        self.noise = noise
        self.learning_rate = learning_rate
        self.batch_size = batch_size
        self.max_iter = max_iter
        self.random_state = random_state

    @starts_afresh
    def fit(self, X: ArrayLike, y: None = None, *, monitor: Callable[[Self], bool | None] | None = None) -> Self:
        """Learn from the start.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            Of 0 and 1. A value between them is the probability that the unit is on.
        y : None
            Not used.
        monitor : callable, optional
            It is given the machine after each epoch, and stops the learning by returning True.

        Returns
        -------
        self
            The fitted model.
        """
        patterns, procedure = input_patterns(self, X, reset=True), one_of("procedure", self.procedure, _USUAL_NOISE)
        given_rate = _USUAL_RATE[procedure] if is_auto(self.learning_rate) else self.learning_rate
        rate, (dropped, added), size = positive_number("learning_rate", given_rate), self._noise(), self._batch_size()
        rows = np.tile(patterns * (1 - dropped - added) + added, (max(1, size // len(patterns)), 1))
        epochs, batches = self._epochs(math.ceil(len(rows) / size)), list(pieces(len(rows), size))
        self.mean_, self.seed_ = rows.mean(axis=0), fixed_seed(self.random_state)
        rng, connections = np.random.default_rng(self.seed_), self._connections(rows.shape[1])
        cycles: LearningCycles
        if procedure == "1985":
            cycles = AnnealedCycles(connections, self.mean_, rng)
        else:
            cycles = PersistentCycles(connections, self.mean_, rng, size)
        self.weights_ = cycles.weights
        self.intercept_visible_, self.intercept_hidden_ = np.split(cycles.biases, [rows.shape[1]])

        def learn(epoch: int) -> bool | None:
            order, shares = rng.permutation(len(rows)), rate_share(progress_at(epoch, epochs, len(batches)))
            for batch, share in zip(batches, shares, strict=True):
                cycles.learn(rows[order[batch]], rate if procedure == "1985" else rate * share)
            self.n_iter_ = epoch + 1
            return monitor(self) if monitor else False

        run_epochs(epochs, learn)
        return self

    @property
    def components_(self) -> Floats:  # type: ignore[override]
        return self.weights_[len(self.mean_) :, : len(self.mean_)]

    def _weights(self) -> sparse.csr_array:
        return sparse.csr_array(self.weights_)

    def _hidden_means(self, rows: Floats) -> Floats:
        visible = rows.shape[1]
        if self.weights_[visible:, visible:].any():
            return self._conditional_means(rows)[:, visible:]
        return super()._hidden_means(rows)

    def _noise(self) -> tuple[float, float]:
        if is_auto(self.noise):
            return _USUAL_NOISE[self.procedure]
        dropped, added = chances = shaped("noise", self.noise, (2,))
        if chances.min() < 0 or chances.sum() >= 1:
            raise InputError(f"{setting('noise', self.noise)} is not allowed: give two chances that sum to under 1.")
        return dropped, added

    def _connections(self, visible: int) -> Bools:
        units = visible + whole_number("n_components", self.n_components, least=0)
        if units > _MAX_UNITS:
            raise InputError(f"{units:,} units are over {_MAX_UNITS:,}: use fewer, or a RestrictedBoltzmannMachine.")
        given = np.ones((units, units)) if self.connections is None else self.connections
        connections = shaped("connections", given, (units, units)) != 0
        if (connections != connections.T).any():
            raise InputError("connections is not symmetric: a weight acts both ways, so give `mask | mask.T`.")
        np.fill_diagonal(connections, False)
        return connections
