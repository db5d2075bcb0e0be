"""A spiking network that learns by the kinase rule."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from yoin._base import Floats
from yoin._base.checks import positive_number, real_number, whole_number
from yoin._base.fitting import starts_afresh
from yoin.errors import InputError, setting
from yoin.generec import Auto, RandomState
from yoin.generec.associator import Associator
from yoin.generec.graphs import Graph, stacked_graph
from yoin.generec.kinase.trials import KinaseTrials
from yoin.generec.patterns import input_patterns
from yoin.generec.training import stack_sizes

_HIDDEN_SQUARE = 0.1  # a hidden unit's usual mean squared activity


class KinaseNetwork(Associator):
    r"""Spiking units that learn pairs of patterns from a fast calcium trace less a slow one.

    A trial is 200 ms, and the outcome drives the output units in the last 50. Spikes raise a cascade of calcium
    traces, in which $\mathrm{CaD}$ follows $\mathrm{CaP}$ with a time constant of 40 ms. Their difference is thus
    the recent change of a unit's rate, and the rule is never told when the phase changed:

    $$\Delta w_{ij} \propto c_i\, (\mathrm{CaP}_j - \mathrm{CaD}_j),$$

    where $c_i$ is the sender's recent activity. An activity of 1 stands for 100 Hz.

    This keeps the rule and the timing of the Axon model, and is not Axon. Its units are leaky integrate-and-fire,
    without NMDA or GABA-B channels, its weights are signed and the same both ways, and its credit is the sender's
    alone. It is a demonstration, not a classifier.

    Parameters
    ----------
    hidden_layer_sizes : int or sequence of int, default=(49,)
        The units in the hidden layer. There is at most one, and ``()`` is none.
    top_down : float, default=0.3
        The strength of a spike that goes down, beside one that goes up.
    learning_rate : float, default=0.1
        It falls to zero over the second half of ``max_iter``. It is less for the weights from a hidden layer of over
        49 units.
    max_iter : int, default=100
        The most epochs.
    tol : float or "auto", default="auto"
        A pattern is wrong if an output is this far from its target, so 0 runs every epoch. "auto" is 0.5 if the
        targets are 0 and 1, and otherwise 0.1.
    random_state : int, Generator or None, default=0
        Seeds the first weights and the order of the patterns.

    Attributes
    ----------
    coefs_ : list of ndarray
        Each layer's weights, from the input upwards.
    error_curve_ : list of int
        The patterns that were wrong in each epoch.
    loss_curve_ : list of float
        A pattern's summed squared error in each epoch, on average.
    n_iter_ : int
        The epochs that were run.

    References
    ----------
    O'Reilly and contributors. The kinase algorithm, in github.com/compcogneuro/web; and github.com/emer/axon.

    Examples
    --------
    >>> import yoin
    >>> from yoin.generec.tasks import random_pairs
    >>> X, Y = random_pairs()
    >>> yoin.KinaseNetwork().fit(X, Y).score(X, Y)
    1.0
    """

    def __init__(
        self,
        hidden_layer_sizes: int | Sequence[int] = (49,),
        *,
        top_down: float = 0.3,
        learning_rate: float = 0.1,
        max_iter: int = 100,
        tol: float | Auto = "auto",
        random_state: RandomState = 0,
    ) -> None:
        self.hidden_layer_sizes = hidden_layer_sizes
        self.top_down = top_down
        self.learning_rate = learning_rate
        self.max_iter = max_iter
        self.tol = tol
        self.random_state = random_state

    @starts_afresh
    def fit(self, X: ArrayLike, Y: ArrayLike) -> Self:
        """Learn from the start, until no pattern is wrong or for ``max_iter`` epochs.

        Parameters
        ----------
        X : array-like of shape (n_patterns, n_inputs)
            The input units' activities, from 0 to 1.
        Y : array-like of shape (n_patterns, n_outputs)
            The output units' wanted activities, from 0 to 1.

        Returns
        -------
        self
            The fitted model.
        """
        if Y is None:
            raise InputError("Y is None: give the output pattern that each row of X should lead to.")
        inputs = input_patterns(self, X, reset=True)
        targets = self._begin(inputs, Y)
        self._learn(self._trials(), inputs, targets, whole_number("max_iter", self.max_iter))
        return self

    @property
    def graph_(self) -> Graph:
        return stacked_graph([len(self.coefs_[0]), *(each.shape[1] for each in self.coefs_)], self.top_down)

    def _draw(self, X: Floats, Y: Floats, rng: np.random.Generator) -> None:
        sizes = stack_sizes(X.shape[1], self.hidden_layer_sizes, Y.shape[1])
        if len(sizes) > 3:  # two hidden layers excite each other, which drowns the error that should pass between them
            cause = f"{setting('hidden_layer_sizes', self.hidden_layer_sizes)} has several layers"
            raise InputError(f"{cause}, through which the kinase rule does not learn: give one, or use LeabraNetwork.")
        # Currents start with about the same spread whatever the sender's size, and small in the output layer.
        squared_lengths = [(X**2).sum(axis=1).mean() or 1.0, *(_HIDDEN_SQUARE * size for size in sizes[1:-1])]
        spreads = [0.5] * (len(sizes) - 2) + [0.11]
        layers = zip(spreads, squared_lengths, pairwise(sizes), strict=True)
        self.coefs_ = [rng.normal(0, spread / np.sqrt(squared), shape) for spread, squared, shape in layers]

    def _trials(self) -> KinaseTrials:
        top_down, rate = real_number("top_down", self.top_down), positive_number("learning_rate", self.learning_rate)
        return KinaseTrials(self.coefs_, top_down, rate)
