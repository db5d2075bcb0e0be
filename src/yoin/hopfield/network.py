"""The associative memory."""

from typing import Any, Literal, Self, get_args

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.validation import check_is_fitted

from yoin._base import Bools, Floats
from yoin._base.checks import (
    is_auto,
    one_of,
    one_or_each,
    positive_number,
    real_number,
    true_or_false,
    warn,
    whole_number,
)
from yoin._base.fitting import all_or_nothing, starts_afresh
from yoin._base.names import column_names, in_column_order, in_row_order
from yoin._base.seeds import fixed_seed
from yoin._base.threads import serial_blas
from yoin.errors import InputError
from yoin.hopfield.coding import Coding, find_coding
from yoin.hopfield.contrast import with_contrast_matched
from yoin.hopfield.dynamics import FIXED_POINT, OUTCOMES
from yoin.hopfield.memory import Dynamics, Settled, StoredMemory
from yoin.hopfield.results import Recall, closest_binary, closest_real
from yoin.hopfield.rule_selection import simplest_memory
from yoin.hopfield.rules import WEIGHT_RULES
from yoin.hopfield.softmax import separating_beta

Rule = Literal["auto", "hebb", "storkey", "pseudo_inverse", "margin", "polynomial", "softmax"]
MAX_UNITS_WITH_WEIGHTS, MAX_VALUES, MAX_ITERATIONS = 16_384, 100_000_000, 100_000


class HopfieldNetwork(BaseEstimator):
    r"""An associative memory: it stores patterns, and restores damaged ones by descending an energy.

    $$E = -\tfrac12 s^\top W s + \theta^\top s$$

    Patterns have any shape and any two values, such as -1 and 1, booleans, or 0 and 255, and come back as they
    came. Real values need the softmax rule. A table's columns are matched by name.

    Parameters
    ----------
    rule : {"auto", "hebb", "storkey", "pseudo_inverse", "margin", "polynomial", "softmax"}, default="auto"
        How patterns are stored. The last two keep the patterns themselves, and have no W. "auto" takes the first
        that recalls these patterns from light and heavy noise as well as nearest neighbour does.
    update : {"async", "sync"}, default="async"
        "async" visits the units in random order. "sync" updates all at once, and can cycle.
    threshold : float or array-like, default=0.0
        The thresholds $\theta$: one number, or one for each unit.
    max_iter : int, default=100
        The most sweeps in a recall.
    tol : float, default=1e-6
        A recall stops when a sweep changes the energy by less.
    degree : int, default=3
        The n of the polynomial rule's $E = -\sum_\mu \max(x_\mu^\top s, 0)^n$.
    beta : float or "auto", default="auto"
        The softmax rule's inverse temperature. "auto" is sharp enough to part the two closest patterns.
    match_contrast : bool, default=True
        For real values: where a cue is plainly a stored pattern at another brightness and contrast, undo that first.
    random_state : int, Generator or None, default=0
        Seeds the order of updates, annealing, and the trials of `rule="auto"`.

    Attributes
    ----------
    rule_ : str
        The rule in use.
    patterns_ : ndarray
        The stored patterns.
    columns_ : list of str or None
        Their columns' names, if they came in a table. Recalled states have this order.

    References
    ----------
    Hopfield (1982). Neural networks and physical systems with emergent collective computational abilities.
    PNAS 79, 2554-2558.

    Krotov and Hopfield (2016). Dense associative memory for pattern recognition. arXiv:1606.01164.

    Ramsauer et al. (2020). Hopfield networks is all you need. arXiv:2008.02217.

    Examples
    --------
    >>> import yoin
    >>> memory = yoin.HopfieldNetwork().fit([[1, 1, 1, 1, 0, 0, 0, 0], [1, 0, 1, 0, 1, 0, 1, 0]])
    >>> memory.predict([1, 1, 1, 1, 0, 0, 0, 1]).tolist()
    [1, 1, 1, 1, 0, 0, 0, 0]
    """

    patterns_: NDArray[Any]
    columns_: list[str] | None
    coding_: Coding
    seed_: int

    def __init__(
        self,
        *,
        rule: Rule = "auto",
        update: Literal["async", "sync"] = "async",
        threshold: ArrayLike = 0.0,
        max_iter: int = 100,
        tol: float = 1e-6,
        degree: int = 3,
        beta: float | Literal["auto"] = "auto",
        match_contrast: bool = True,
        random_state: int | np.random.Generator | None = 0,
    ) -> None:
        self.rule = rule
        self.update = update
        self.threshold = threshold
        self.max_iter = max_iter
        self.tol = tol
        self.degree = degree
        self.beta = beta
        self.match_contrast = match_contrast
        self.random_state = random_state

    @starts_afresh
    def fit(self, patterns: ArrayLike, y: None = None) -> Self:
        """Store patterns, in place of any before.

        Parameters
        ----------
        patterns : array-like of shape (patterns, ...)
            A 1-D array is one pattern.
        y : None
            Ignored.

        Returns
        -------
        self
            The fitted model.
        """
        return self.partial_fit(patterns)

    @all_or_nothing
    def partial_fit(self, patterns: ArrayLike, y: None = None) -> Self:
        """Add patterns. The memory is the same as if all had been stored at once.

        Parameters
        ----------
        patterns : array-like
            One pattern, or several along the first axis.
        y : None
            Ignored.

        Returns
        -------
        self
            The model, which has learned from these too.
        """
        if hasattr(self, "memory_"):
            stored = np.concatenate([self.patterns_, self._rows("patterns", patterns).reshape(-1, *self.coding_.shape)])
        else:
            stored = np.array(patterns, ndmin=2)
            self.columns_, self.seed_ = column_names(patterns), fixed_seed(self.random_state)
        if stored.dtype.kind not in "biuf" or not stored.size:
            raise InputError("patterns must be numbers or booleans, with at least one pattern.")
        true_or_false("match_contrast", self.match_contrast)
        rule, units = one_of("rule", self.rule, get_args(Rule)), stored[0].size
        if stored.size > MAX_VALUES or (rule in WEIGHT_RULES and units > MAX_UNITS_WITH_WEIGHTS):
            raise InputError(
                f"{len(stored):,} patterns of {units:,} units are over the limit of {MAX_VALUES:,} values, or of "
                f"{MAX_UNITS_WITH_WEIGHTS:,} units for a rule with weights: use smaller ones, or rule='auto'."
            )
        coding = find_coding(stored)
        if not coding.is_binary and rule not in ("auto", "softmax"):
            raise InputError(f"rule={rule!r} needs patterns of two values: binarise them, or use rule='softmax'.")
        rows = coding.encode("patterns", coding.rows("patterns", stored))
        dynamics = self._dynamics()
        if is_auto(rule) and coding.is_binary:
            memory = simplest_memory(rows, lambda name: self._build(name, rows), dynamics)
        else:
            memory = self._build("softmax" if is_auto(rule) else rule, rows)
        if not memory.converged:
            message = "rule='margin' could not give every bit its margin: store fewer patterns, or use rule='auto'."
            warn(message, ConvergenceWarning)
        self.patterns_, self.coding_, self.memory_, self.rule_ = stored, coding, memory, memory.rule
        return self

    @property
    def weights_(self) -> Floats | None:
        """W, or None for a rule that has none. It is read-only, since recall also uses the patterns that made it."""
        if self.memory_.weights is None:
            return None
        return np.broadcast_to(self.memory_.weights, self.memory_.weights.shape)

    @serial_blas()
    def predict(self, cues: ArrayLike) -> NDArray[Any]:
        """Restore damaged patterns, with a warning if some reach no fixed point.

        Parameters
        ----------
        cues : array-like
            One pattern, or several along the first axis. NaN marks a value that is unknown.

        Returns
        -------
        ndarray
            The recalled states, in the shape of `cues` and in the stored patterns' values.
        """
        settled, _, coding, states = self._settle(cues, None, False)
        if unsettled := np.count_nonzero(settled.outcomes != FIXED_POINT):
            message = f"{unsettled} cue(s) reached no fixed point: use update='async' or a larger max_iter."
            warn(message, ConvergenceWarning)
        return coding.decode(states).reshape(np.shape(cues))

    @serial_blas()
    def recall(self, cues: ArrayLike, known: ArrayLike | None = None, anneal: bool = False) -> Recall:
        """Let each cue settle, and report how it went.

        Parameters
        ----------
        cues : array-like
            One pattern, or several along the first axis. In a cue with NaN, the other values are held.
        known : array-like of bool, optional
            The values to hold, for all cues or for each. The others are taken as unknown.
        anneal : bool, default=False
            First cool the network with the cue as a weak field. The energy trace starts after that.

        Returns
        -------
        Recall
            The states, their energy traces, and the stored pattern nearest to each.
        """
        settled, rows, coding, states = self._settle(cues, known, anneal)
        patterns = self.memory_.patterns
        distance: NDArray[Any]
        if coding.is_binary:
            closest, distance, inverted = closest_binary(patterns, states)
        else:  # held values may be dimmed, so it is the network's own state that is compared
            closest, inverted = closest_real(patterns, settled.states), np.zeros(len(states), dtype=np.bool_)
            distance = np.linalg.norm(states - patterns[closest], axis=1)
        result = Recall(
            cues=rows.reshape(-1, *coding.shape),
            states=coding.decode(states),
            energy=settled.energies,
            outcome=OUTCOMES[settled.outcomes],
            converged=settled.outcomes == FIXED_POINT,
            iterations=settled.iterations,
            closest=closest,
            distance=distance,
            inverted=inverted,
            nearest=self.patterns_[closest],
            patterns=np.broadcast_to(self.patterns_, self.patterns_.shape),
        )
        return result._first() if np.shape(cues) == coding.shape else result

    def _settle(
        self, cues: ArrayLike, known: ArrayLike | None, anneal: bool
    ) -> tuple[Settled, NDArray[Any], Coding, Floats]:
        """What the memory returns; the cues as rows; their coding; and the states to report, not yet decoded."""
        if not hasattr(self, "memory_"):  # scikit-learn's check takes as long as a small recall
            check_is_fitted(self, "memory_")
        memory = self.memory_
        if anneal and memory.weights is None and not is_auto(self.rule):
            raise InputError(f"anneal=True needs a rule with weights, but rule={self.rule!r}.")
        rows = self._rows("cues", cues)
        whole_number("max_iter", self.max_iter, most=max(100, MAX_VALUES // len(rows)))
        coding = self.coding_.settled_by(rows)
        given, held = self._given_and_held(rows, known)
        start = encoded = coding.encode("cues", rows, given)
        if not coding.is_binary and self.match_contrast:
            start = with_contrast_matched(memory.patterns, encoded, given)
        settled = memory.settle(start, held, self._dynamics(), anneal and memory.weights is not None)
        states = settled.states if held is None else np.where(held, encoded, settled.states)
        if coding.is_binary and memory.rule == "softmax":
            states = np.where(states > 0, 1.0, -1.0)
        return settled, rows, coding, states

    def _rows(self, name: str, given: ArrayLike) -> NDArray[Any]:
        given = in_row_order(name, given, self.columns_)
        return self.coding_.rows(name, in_column_order(name, given, self.columns_))

    def _given_and_held(self, rows: NDArray[Any], known: ArrayLike | None) -> tuple[Bools, Bools | None]:
        given = ~np.isnan(rows)
        if known is not None:
            given &= self._rows("known", known) != 0
            return given, given
        if given.all():
            return given, None
        # A whole cue in a batch with partial ones is a starting point like any other.
        return given, given & ~given.all(axis=1, keepdims=True)

    def _dynamics(self) -> Dynamics:
        synchronous = one_of("update", self.update, ("async", "sync")) == "sync"
        max_iter = whole_number("max_iter", self.max_iter, most=MAX_ITERATIONS)
        return Dynamics(synchronous, max_iter, real_number("tol", self.tol), self.seed_)

    def _build(self, rule: str, rows: Floats) -> StoredMemory:
        given = np.asarray(self.threshold).item() if np.size(self.threshold) == 1 else np.ravel(self.threshold)
        thresholds = one_or_each("threshold", given, rows.shape[1], "unit")
        sharpness = float(whole_number("degree", self.degree, least=2, most=200))
        beta = None if is_auto(self.beta) else positive_number("beta", self.beta)
        if rule == "softmax":
            if thresholds.any():
                raise InputError("The softmax rule has no threshold: leave it at 0, or name another rule.")
            sharpness = beta or separating_beta(rows)
        return StoredMemory(rule, rows, thresholds, sharpness).store()
