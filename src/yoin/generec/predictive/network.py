"""Predictive learning with a context layer."""

import math
from copy import deepcopy
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from yoin._base import Floats, Ints
from yoin._base.checks import is_auto, positive_number, true_or_false, whole_number
from yoin._base.fitting import all_or_nothing, starts_afresh
from yoin._base.seeds import random_streams
from yoin._simd.vectors import aligned_zeros, padded
from yoin.errors import InputError, RunError
from yoin.generec import Auto, RandomState
from yoin.generec.activations import SILENT
from yoin.generec.graphs import Graph
from yoin.generec.predictive import kernel
from yoin.generec.predictive.kernel import Weights
from yoin.generec.predictive.symbols import Symbols, alphabet_of, as_symbols, codes_of
from yoin.generec.training import WORK_AT_ONCE, check_weights, pieces, progress_at, rate_share, run_epochs

_USUAL_UNITS, _USUAL_RATE = 30, 0.1  # they learn Reber's grammar; a wider layer sums more steps, so it takes less
_USUAL_EPOCHS, _MIN_STEPS, _MAX_STEPS = 10, 10_000, 1_000_000  # "auto" repeats a short text more, a long one less
_MAX_GENERATED = 100_000_000  # symbols, which take 1.6 GB with their draws
_NOTHING = np.empty((0, 0))


class PredictiveNetwork(BaseEstimator):
    r"""Learns a sequence of symbols by predicting each one.

    The prediction is the minus phase, and the symbol that then comes is the plus phase. The input $x$ is the last
    symbol and the context, which is a copy of the last hidden state. No gradient goes back in time. With $K$ symbols,
    the hidden units $h$ and the prediction $y$ settle to

    $$h = \sigma(x W + \gamma V (y - 1/K)) - 1/2, \qquad y = \mathrm{softmax}(h V + b),$$

    and after each symbol $t$ the weights change by the symmetric GeneRec rule:

    $$\Delta W \propto x\, (h^+ - h^-) / \gamma, \qquad \Delta V \propto h^- (t - y) + (h^+ - h^-)(y - 1/K).$$

    A sequence is a text, whose characters are the symbols, or a list or array of words or of whole numbers.

    Parameters
    ----------
    hidden_units : int, default=30
        The size of the hidden layer.
    context : bool, default=True
        Whether the last hidden state is an input. Without it the network knows only the last symbol.
    top_down : float, default=0.02
        $\gamma$. The strength of the prediction's input to the hidden layer.
    learning_rate : float or "auto", default="auto"
        "auto" is 0.1, and less with over 30 hidden units.
    rate_falls : bool, default=True
        Whether the rate falls to zero over the second half of ``fit``. ``partial_fit`` keeps it steady.
    max_iter : int or "auto", default="auto"
        The passes over the sequence. "auto" is 10, or as many as make from 10,000 to a million steps.
    random_state : int, Generator or None, default=0
        Seeds the first weights.

    Attributes
    ----------
    classes_ : ndarray of shape (n_symbols,)
        The symbols, in the order of ``predict_proba``'s columns.
    loss_curve_ : list of float
        The mean surprise in each pass, in nats a symbol.
    n_iter_ : int
        The passes that were made.

    References
    ----------
    Elman (1990). Finding structure in time. Cognitive Science 14, 179-211.

    O'Reilly, Russin, Zolfaghar and Rohrlich (2021). Deep predictive learning in neocortex and pulvinar. Journal of
    Cognitive Neuroscience 33, 1158-1196.

    Examples
    --------
    >>> import yoin
    >>> model = yoin.PredictiveNetwork().fit("one two three " * 20)
    >>> "".join(model.generate(10, prompt="one "))
    'two three '
    """

    weights_: Weights
    context_: Floats
    last_symbol_: NDArray[Any]
    loss_curve_: list[float]

    def __init__(
        self,
        hidden_units: int = _USUAL_UNITS,
        *,
        context: bool = True,
        top_down: float = 0.02,
        learning_rate: float | Auto = "auto",
        rate_falls: bool = True,
        max_iter: int | Auto = "auto",
        random_state: RandomState = 0,
    ) -> None:
        self.hidden_units = hidden_units
        self.context = context
        self.top_down = top_down
        self.learning_rate = learning_rate
        self.rate_falls = rate_falls
        self.max_iter = max_iter
        self.random_state = random_state

    @starts_afresh
    def fit(self, symbols: Symbols, y: None = None, *, classes: Symbols | None = None) -> Self:
        """Learn from the start.

        Parameters
        ----------
        symbols : str or array-like of shape (n_steps,)
            One sequence. Several may be joined, with a symbol that marks the end of each.
        y : None
            Not used.
        classes : str or array-like, optional
            All the symbols, if some do not occur in this sequence.

        Returns
        -------
        self
            The fitted model.
        """
        codes = self._begin(symbols, classes)
        if len(codes) < 2:
            raise InputError("symbols has one symbol: give at least two, so that there is one to predict.")
        usual = math.ceil(np.clip(_USUAL_EPOCHS * len(codes), _MIN_STEPS, _MAX_STEPS) / len(codes))
        epochs = usual if is_auto(self.max_iter) else whole_number("max_iter", self.max_iter)
        falls = true_or_false("rate_falls", self.rate_falls)

        def learn(epoch: int) -> None:
            self.context_[:] = 0
            done = progress_at(epoch, epochs, len(codes) - 1)
            self._learn(codes, rate_share(done, 0.5) if falls else np.ones(len(done)))

        run_epochs(epochs, learn)
        return self

    @all_or_nothing
    def partial_fit(self, symbols: Symbols, y: None = None, *, classes: Symbols | None = None) -> Self:
        """Go on learning, at a steady rate, from symbols that follow those seen so far.

        Parameters
        ----------
        symbols : str or array-like of shape (n_steps,)
            The next part of the sequence. One symbol will do.
        y : None
            Not used.
        classes : str or array-like, optional
            All the symbols, in the first call. By default they are those in its sequence.

        Returns
        -------
        self
            The model, which has learned from these too.
        """
        if hasattr(self, "weights_"):
            codes = np.concatenate([self._codes("last_symbol_", self.last_symbol_), self._codes("symbols", symbols)])
            self.weights_, self.context_ = deepcopy((self.weights_, self.context_))
        else:
            codes = self._begin(symbols, classes)
        if len(codes) > 1:
            self._learn(codes, np.ones(len(codes) - 1))
        return self

    @property
    def n_iter_(self) -> int:
        return len(self.loss_curve_)

    @property
    def graph_(self) -> Graph:
        count, units = len(self.classes_), self.units_
        inputs, paths = {"last symbol": count}, [("last symbol", "hidden", 1.0)]
        if len(self.weights_.context):
            inputs["context"] = units
            paths += [("context", "hidden", 1.0), ("hidden", "context", 1.0)]
        paths += [("hidden", "next symbol", 1.0), ("next symbol", "hidden", self.top_down)]
        return Graph(inputs, {"hidden": units}, {"next symbol": count}, paths)

    def predict_proba(self, symbols: Symbols) -> Floats:
        """Give the probabilities of the next symbol, after each symbol of a sequence that starts with no context.

        Parameters
        ----------
        symbols : str or array-like of shape (n_steps,)
            The sequence.

        Returns
        -------
        ndarray of shape (n_steps, n_symbols)
            Row t is about symbol t + 1, so the last row is about the one that is still to come.
        """
        codes = self._codes("symbols", symbols)
        predictions = np.empty((len(codes), len(self.classes_)))
        self._follow(codes, np.zeros_like(self.context_), predictions=predictions)
        return predictions

    def predict(self, symbols: Symbols) -> NDArray[Any]:
        """Give the likeliest symbol to follow each one."""
        likeliest = self.predict_proba(symbols).argmax(axis=1)
        return self.classes_[likeliest]

    def transform(self, symbols: Symbols) -> Floats:
        """Give the hidden units' activities after each symbol, from 0 to 1, as (n_steps, hidden_units)."""
        codes = self._codes("symbols", symbols)
        states = np.empty((len(codes), self.units_))
        self._follow(codes, np.zeros_like(self.context_), states=states)
        return states

    def score(self, symbols: Symbols, y: None = None) -> float:
        """Give the mean log-probability, in nats, of each symbol but the first."""
        codes = self._codes("symbols", symbols)
        if len(codes) < 2:
            raise InputError("symbols has one symbol: give at least two, so that there is one to predict.")
        return float(np.log(self.predict_proba(symbols)[np.arange(len(codes) - 1), codes[1:]]).mean())

    def generate(self, steps: int, prompt: Symbols | None = None, *, random_state: RandomState = 0) -> NDArray[Any]:
        """Draw symbols from the network's own predictions, and feed each one back.

        Parameters
        ----------
        steps : int
            How many to draw.
        prompt : str or array-like, optional
            The start of a new sequence, to be continued. By default the sequence that was learned is continued.
        random_state : int, Generator or None, default=0
            Seeds the draws.

        Returns
        -------
        ndarray of shape (steps,)
            The new symbols. ``"".join`` makes a text of characters.
        """
        check_is_fitted(self, "weights_")
        draws = random_streams(random_state, 1)[0].random(whole_number("steps", steps, most=_MAX_GENERATED))
        given = self._codes("prompt", self.last_symbol_ if prompt is None else prompt)
        context = self.context_.copy() if prompt is None else np.zeros_like(self.context_)
        self._follow(given[:-1], context)
        codes = np.full(len(draws) + 1, given[-1])
        for part in self._parts(len(draws)):
            self._run(codes[part.start : part.stop + 1], draws[part], context, _NOTHING, _NOTHING)
        return self.classes_[codes[1:]]

    def _begin(self, symbols: Symbols, classes: Symbols | None) -> Ints:
        sequence = as_symbols("symbols", symbols)
        self.classes_ = alphabet_of(sequence if classes is None else as_symbols("classes", classes))
        self.units_ = units = whole_number("hidden_units", self.hidden_units)
        count, rng = len(self.classes_), random_streams(self.random_state, 1)[0]
        check_weights("hidden_units", units, units * (units + 2 * count))
        remembered, reach = units if true_or_false("context", self.context) else 0, 3 / math.sqrt(units)
        output_bias = padded(np.zeros(count))
        output_bias[count:] = SILENT
        self.weights_ = Weights(
            padded(rng.uniform(-1, 1, (count, units))),
            padded(rng.uniform(-reach, reach, (units, units)))[:remembered],
            padded(rng.uniform(-reach, reach, units)),
            padded(rng.uniform(-0.5, 0.5, (count, units))),
            output_bias,
        )
        codes = codes_of("symbols", sequence, self.classes_)
        self.context_, self.last_symbol_, self.loss_curve_ = padded(np.zeros(units)), self.classes_[codes[-1:]], []
        return codes

    def _learn(self, codes: Ints, rate_shares: Floats) -> None:
        usual = _USUAL_RATE * min(1, math.sqrt(_USUAL_UNITS / self.units_))
        rate = usual if is_auto(self.learning_rate) else positive_number("learning_rate", self.learning_rate)
        top_down, surprise = positive_number("top_down", self.top_down), 0.0
        scratch = aligned_zeros(4, len(self.context_)), aligned_zeros(2, len(self.weights_.output_bias))
        for part in self._parts(len(rate_shares)):
            rates = rate * rate_shares[part]
            surprise += kernel.learn(self.weights_, top_down, codes[part.start :], rates, self.context_, *scratch)
        if not math.isfinite(surprise):
            raise RunError(f"Training diverged: lower learning_rate={rate:g}.")
        self.last_symbol_ = self.classes_[codes[-1:]]
        self.loss_curve_.append(surprise / len(rate_shares))  # in place, so it must come last

    def _codes(self, name: str, symbols: Symbols) -> Ints:
        check_is_fitted(self, "weights_")
        return codes_of(name, as_symbols(name, symbols), self.classes_)

    def _parts(self, steps: int) -> list[slice]:
        return list(pieces(steps, WORK_AT_ONCE / (self.weights_.context.size + 10 * self.weights_.output.size)))

    def _follow(self, codes: Ints, context: Floats, predictions: Floats = _NOTHING, states: Floats = _NOTHING) -> None:
        for part in self._parts(len(codes)):
            self._run(codes[part], np.empty(0), context, predictions[part], states[part])

    def _run(self, codes: Ints, draws: Floats, context: Floats, predictions: Floats, states: Floats) -> None:
        scratch = aligned_zeros(4, len(context)), np.empty_like(self.weights_.output_bias)
        top_down = positive_number("top_down", self.top_down)
        kernel.follow(self.weights_, top_down, codes, draws, context, *scratch, predictions, states)
