"""Leabra."""

import math
from collections.abc import Mapping, Sequence
from copy import deepcopy
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils.validation import check_is_fitted

from yoin._base import Floats
from yoin._base.checks import is_auto, positive_number, real_number, true_or_false, whole_number
from yoin._base.fitting import all_or_nothing, starts_afresh
from yoin.errors import InputError
from yoin.generec import Array, Auto, RandomState
from yoin.generec.associator import Associator, for_each_row
from yoin.generec.graphs import Graph, PathSpec
from yoin.generec.leabra.layout import Sizes, checked_graph
from yoin.generec.leabra.trials import LeabraTrials, Traces, Wiring, drawn_wiring
from yoin.generec.patterns import input_patterns

_HIDDEN_ACTIVITY, _HIDDEN_GAIN = 0.15, 1.8  # the reference's gain, and the share of the units that it leaves on


class LeabraNetwork(Associator):
    r"""Learns pairs of sparse patterns with point neurons, pooled inhibition and the XCAL rule.

    A trial has 100 cycles, and the outputs are clamped to the target in the last 25. A unit's potential follows its
    excitatory, leak and inhibitory conductances,

    $$\tau \dot v = g_e (1 - v) + g_l (0.3 - v) + g_i (0.25 - v),$$

    where $\tau$ is 3.3 cycles. $g_i$ is the same for a whole layer, and grows with its mean excitation and its mean
    activity. After the trial, the weight from $x$ to $y$ compares their short-term averages ($s$) with their
    medium-term ones ($m$), and with the receiver's long-term one ($l$):

    $$\Delta w \propto f(x_s y_s,\; x_m y_m) + \lambda\, f(x_s y_s,\; y_l).$$

    $f(p, \theta)$ is $p - \theta$ down to $p = \theta / 10$, and from there returns to 0. The first term is
    error-driven, and the second is Hebbian (BCM). Its weight $\lambda$ is 0 in an output layer. In a hidden layer it
    grows with $y_l$, and with how much the layer's two phases differ. With no target, that term learns alone.

    Parameters
    ----------
    hidden_layer_sizes : int, sequence of int, or dict of str to int, default=(49, 49)
        The units in each hidden layer. A dict names the layers, which are otherwise "hidden 1", "hidden 2" and so on.
    input_layer_sizes : sequence of int, or dict of str to int, optional
        Cuts X's columns into several layers. By default they are one, named "input".
    output_layer_sizes : sequence of int, or dict of str to int, optional
        The same for Y's columns and "output".
    paths : list of tuple, optional
        ``(sender, receiver)`` joins two layers fully, and adds the path back unless the sender is an input.
        ``(sender, receiver, strength)`` is a path in one direction alone. By default the layers are a stack,
        which has no paths back if it learns without targets.
    inhibition : float, dict of str to float, or "auto", default="auto"
        The gain of the pooled inhibition: a number for the hidden layers, or a dict for any layers by name. "auto"
        is 1.8 in a hidden layer. In an output layer it suits the targets: 1 if half are on, and 2.9 if one of 24 is.
    top_down : float, default=0.2
        The strength of each path back, where a path forward has 1.
    learning_rate : float, default=0.04
        The size of the steps.
    hebbian : float, default=2.5
        The gain of the long-term average $y_l$, at least 1. 0 leaves the Hebbian term out.
    momentum : bool, default=True
        Whether steps are normalised and have momentum, in trials that have a target.
    reset : bool, default=True
        Whether each trial of learning starts from rest, as ``predict`` does, or from where the last one ended.
    shuffle : bool, default=True
        Whether each epoch takes the patterns in a new order.
    max_iter : int, default=100
        The most epochs.
    tol : float or "auto", default="auto"
        A pattern is wrong if an output is this far from its target, so 0 runs every epoch. "auto" is 0.5 if the
        targets are 0 and 1, and otherwise 0.1.
    random_state : int, Generator or None, default=0
        Seeds the first weights and the order of the patterns.

    Attributes
    ----------
    weights_ : dict of (str, str) to ndarray
        For each sender and receiver, the weights between their units, from 0 to 1.
    error_curve_ : list of int
        The patterns that were wrong in each epoch that had targets.
    loss_curve_ : list of float
        A pattern's summed squared error in each of those, on average.
    n_iter_ : int
        The epochs that were run.

    References
    ----------
    O'Reilly, Munakata, Frank, Hazy and contributors. Computational Cognitive Neuroscience, chapters 2 to 4.
    The constants are those of github.com/emer/leabra.

    Examples
    --------
    >>> import yoin
    >>> from yoin.generec.tasks import random_pairs
    >>> X, Y = random_pairs()
    >>> yoin.LeabraNetwork().fit(X, Y).score(X, Y)
    1.0
    """

    wiring_: Wiring
    traces_: Traces | None  # None before any trial, as in a model saved by a release that did not keep them

    def __init__(
        self,
        hidden_layer_sizes: Sizes = (49, 49),
        *,
        input_layer_sizes: Sizes | None = None,
        output_layer_sizes: Sizes | None = None,
        paths: Sequence[PathSpec] | None = None,
        inhibition: float | Mapping[str, float] | Auto = "auto",
        top_down: float = 0.2,
        learning_rate: float = 0.04,
        hebbian: float = 2.5,
        momentum: bool = True,
        reset: bool = True,
        shuffle: bool = True,
        max_iter: int = 100,
        tol: float | Auto = "auto",
        random_state: RandomState = 0,
    ) -> None:
        self.hidden_layer_sizes = hidden_layer_sizes
        self.input_layer_sizes = input_layer_sizes
        self.output_layer_sizes = output_layer_sizes
        self.paths = paths
        self.inhibition = inhibition
        self.top_down = top_down
        self.learning_rate = learning_rate
        self.hebbian = hebbian
        self.momentum = momentum
        self.reset = reset
        self.shuffle = shuffle
        self.max_iter = max_iter
        self.tol = tol
        self.random_state = random_state

    @starts_afresh
    def fit(self, X: ArrayLike, Y: ArrayLike | None = None) -> Self:
        """Learn from the start, until no pattern is wrong or for ``max_iter`` epochs.

        Parameters
        ----------
        X : array-like of shape (n_patterns, n_inputs)
            The input units' activities, from 0 to 1.
        Y : array-like of shape (n_patterns, n_outputs), optional
            The output units' wanted activities, from 0 to 1. Without them the network has no output layer, and its
            hidden layers organise themselves by the Hebbian term alone, for all the epochs.

        Returns
        -------
        self
            The fitted model.
        """
        inputs = input_patterns(self, X, reset=True)
        self._continue(inputs, self._begin(inputs, Y), whole_number("max_iter", self.max_iter))
        return self

    @all_or_nothing
    def partial_fit(self, X: ArrayLike, Y: ArrayLike | None = None) -> Self:
        """Learn for one epoch on these patterns, going on from all that was learned before.

        Parameters
        ----------
        X : array-like of shape (n_patterns, n_inputs)
            From 0 to 1. One row will do.
        Y : array-like of shape (n_patterns, n_outputs), optional
            Without it the hidden layers learn by the Hebbian term alone, and any outputs run freely. The first call
            fixes the layers and their inhibition, so it needs Y if a later one is to have it.

        Returns
        -------
        self
            The model, which has learned from these too.
        """
        is_new = not hasattr(self, "wiring_")
        inputs = input_patterns(self, X, reset=is_new)
        if is_new:
            targets = self._begin(inputs, Y)
        else:
            targets = np.empty((len(inputs), 0)) if Y is None else self._targets(Y, len(inputs))
            self.wiring_ = deepcopy(self.wiring_)
            self.error_curve_, self.loss_curve_ = list(self.error_curve_), list(self.loss_curve_)
        self._continue(inputs, targets, epochs=1)
        return self

    def transform(self, X: ArrayLike) -> Floats:
        """Give the last hidden layer's activity in the minus phase. Each row starts from rest.

        Parameters
        ----------
        X : array-like of shape (n_patterns, n_inputs)
            From 0 to 1.

        Returns
        -------
        ndarray of shape (n_patterns, n_hidden)
            From 0 to 1. ``settle`` records every layer.
        """
        check_is_fitted(self, "n_iter_")
        if not self.graph_.hidden:
            raise InputError("This network has no hidden layer: give hidden_layer_sizes, or use predict.")
        return for_each_row(self._trials().code, input_patterns(self, X, reset=False))

    @property
    def weights_(self) -> dict[tuple[str, str], Array]:
        paths = zip(self.wiring_.graph.paths, self.wiring_.weights, strict=True)
        return {(sender, receiver): weights for (sender, receiver, _), weights in paths}

    @property
    def graph_(self) -> Graph:
        return self.wiring_.graph

    def _continue(self, inputs: Floats, targets: Floats, epochs: int) -> None:
        trials = self._trials()
        if not targets.size and not (trials.hebbian and self.graph_.hidden):
            raise InputError("Without Y only hidden layers learn, by the Hebbian term: give Y, or have both of those.")
        if self.traces_ is not None:
            trials.resume(self.traces_)
        self._learn(trials, inputs, targets, epochs, true_or_false("shuffle", self.shuffle))
        self.traces_ = trials.traces()

    def _draw(self, X: Floats, Y: Floats, rng: np.random.Generator) -> None:
        graph = checked_graph(self, X.shape[1], Y.shape[1])
        expected = _mean_activities(graph.inputs, X) | dict.fromkeys(graph.hidden, _HIDDEN_ACTIVITY)
        expected |= _mean_activities(graph.outputs, Y)
        self.traces_ = None
        self.wiring_ = drawn_wiring(graph, self._gains(graph, expected), np.array(list(expected.values())), rng)

    def _gains(self, graph: Graph, expected: dict[str, float]) -> list[float]:
        gains = dict.fromkeys(graph.hidden, _HIDDEN_GAIN) | {
            name: _output_gain(expected[name], units) for name, units in graph.outputs.items()
        }
        if isinstance(self.inhibition, Mapping):
            if unknown := [name for name in self.inhibition if name not in gains]:
                raise InputError(f"inhibition names {unknown[0]!r}: choose from {', '.join(map(repr, gains))}.")
            gains |= {name: real_number("inhibition", gain) for name, gain in self.inhibition.items()}
        elif not is_auto(self.inhibition):
            gains |= dict.fromkeys(graph.hidden, real_number("inhibition", self.inhibition))
        return [gains.get(name, 0.0) for name in graph.sizes]

    def _trials(self) -> LeabraTrials:
        hebbian = real_number("hebbian", self.hebbian)
        if 0 < hebbian < 1:
            raise InputError(f"hebbian={hebbian} is not allowed: give 0 for no Hebbian term, or a gain of 1 or more.")
        rate, has_momentum = (
            positive_number("learning_rate", self.learning_rate),
            true_or_false("momentum", self.momentum),
        )
        return LeabraTrials(self.wiring_, rate, hebbian, has_momentum, true_or_false("reset", self.reset))


def _mean_activities(layers: dict[str, int], patterns: Floats) -> dict[str, float]:
    parts = np.split(patterns, np.cumsum(list(layers.values()), dtype=np.int64), axis=1)[:-1]
    return {name: float(part.mean()) for name, part in zip(layers, parts, strict=True)}


def _output_gain(activity: float, units: int) -> float:
    """The sparser the targets, the stronger the inhibition that suits them, and most of all for a lone winner.

    The two lines are fits to the gains that learned random patterns soonest.
    """
    sparseness, lone_share = -math.log(max(activity, 0.01)), 1 / max(activity * units, 1)
    return lone_share * (0.45 + 0.76 * sparseness) + (1 - lone_share) * (0.68 + 0.51 * sparseness)
