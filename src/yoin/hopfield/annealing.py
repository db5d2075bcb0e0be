"""Simulated annealing of Ising, QUBO and max-cut problems."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypedDict, Unpack

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse

from yoin._base import Floats
from yoin._base.checks import positive_number, shaped, whole_number
from yoin._base.progress import progress
from yoin._base.seeds import random_streams
from yoin._base.threads import map_on_threads
from yoin._simd.lanes import LANES
from yoin.errors import InputError, setting
from yoin.hopfield.metropolis import TIE, Problem, noise_table, scaled_problem, sweep
from yoin.hopfield.problems import Labelled, in_label_order, is_dimod_model, labelled_matrix, quadratic_model

MAX_RESULTS = 100_000_000  # spins in all the reads: 800 MB while their energies are found
MAX_SWEEPS = 10_000_000  # the schedule is held as an array
_CHUNK_PRODUCTS, _GROUPS_AT_ONCE = 2**28, 8  # a fraction of a second between looks at Ctrl-C

Values = ArrayLike | Mapping[Any, float]  # one for each variable, in the order of the labels or by label


@dataclass
class Annealed:
    """The end of each read of an annealing.

    Attributes
    ----------
    states : ndarray of shape (reads, spins)
        -1 and 1; from `qubo`, 0 and 1; for a dimod model, its own two values.
    energies : ndarray of shape (reads,)
        The value of what was minimised.
    labels : sequence
        The variable that each column of `states` stands for. Those of a plain matrix are numbered from 0.
    """

    states: NDArray[np.int8]
    energies: Floats
    labels: Sequence[Any]

    @property
    def best(self) -> NDArray[np.int8]:
        """The state of least energy."""
        return self.states[self.energies.argmin()]

    @property
    def best_by_label(self) -> dict[Any, int]:
        """That state, as each variable's label and value."""
        return dict(zip(self.labels, self.best.tolist(), strict=True))

    @property
    def cuts(self) -> Floats:
        """For `max_cut`, the weight that each read cuts, which is minus its energy."""
        return -self.energies


class AnnealingOptions(TypedDict, total=False):
    """The keyword parameters of `anneal`."""

    reads: int
    sweeps: int
    temperatures: tuple[float, float] | None
    initial: Values | None
    random_state: int | np.random.Generator | None


def anneal(
    couplings: Any,
    fields: Values | None = None,
    *,
    reads: int = 10,
    sweeps: int = 1000,
    temperatures: tuple[float, float] | None = None,
    initial: Values | None = None,
    random_state: int | np.random.Generator | None = 0,
) -> Annealed:
    r"""Minimise an Ising energy over spins of -1 and 1, by simulated annealing.

    $$E = -\tfrac12 s^\top W s - h^\top s$$

    Each read makes Metropolis sweeps while the temperature falls geometrically, and then descends to a local minimum.

    Parameters
    ----------
    couplings : array-like or sparse matrix of shape (spins, spins), dict, networkx graph or dimod model
        The couplings W, which must be symmetric. A dict is ``{(u, v): weight}``, and each pair is needed only once.
        A positive weight pulls two spins together. A dimod model is minimised by its own energy instead.
    fields : array-like of shape (spins,), or dict, optional
        The fields h, which are zero by default.
    reads : int, default=10
        Independent runs. They go sixteen at a time, so 16 cost no more than 1.
    sweeps : int, default=1000
        Visits to every spin in each read.
    temperatures : (float, float), optional
        The first and the last. By default they follow the couplings' size and the cost of a flip at local minima.
    initial : array-like of shape (spins,) or (reads, spins), or dict, optional
        The starting states, which are random by default.
    random_state : int, Generator or None, default=0
        Seeds the starting states and the flips.

    Returns
    -------
    Annealed
        Each read's state and energy.

    References
    ----------
    Kirkpatrick, Gelatt and Vecchi (1983). Optimization by simulated annealing. Science 220, 671-680.

    Examples
    --------
    >>> import yoin
    >>> yoin.anneal([[0, -1], [-1, 0]], fields=[0.5, 0]).best.tolist()
    [1, -1]
    >>> yoin.anneal({("a", "b"): -1}, fields={"a": 0.5}).best_by_label
    {'a': 1, 'b': -1}
    """
    options = AnnealingOptions(
        reads=reads, sweeps=sweeps, temperatures=temperatures, initial=initial, random_state=random_state
    )
    if is_dimod_model(couplings):
        if fields is not None:
            raise InputError("A dimod model has fields of its own: leave out fields, or add them to the model.")
        return _annealed_model(couplings, options)
    more_labels = fields if isinstance(fields, Mapping) else ()
    weights, labels = labelled_matrix("couplings", couplings, symmetric=True, more_labels=more_labels)
    bias = np.zeros(len(labels))
    if fields is not None:
        bias = shaped("fields", in_label_order("fields", fields, labels, default=0.0), bias.shape)
    states = _final_states(weights, bias, labels, **options)
    return Annealed(states, -_quadratic_form(weights, states) / 2 - np.sum(states * bias, axis=1), labels)


def qubo(matrix: Any, **settings: Unpack[AnnealingOptions]) -> Annealed:
    r"""Minimise $x^\top Q x$ over x of 0 and 1, by simulated annealing.

    Parameters
    ----------
    matrix : array-like or sparse matrix of shape (bits, bits), dict, networkx graph or dimod model
        Q, which need not be symmetric. Its diagonal holds the linear costs. Each item of a dict, ``(u, v): cost``, or
        each edge of a graph, is one entry. A dimod model is minimised by its own energy.
    **settings
        Those of `anneal`, with `initial` as 0 and 1.

    Returns
    -------
    Annealed
        Each read's bits and cost.

    Examples
    --------
    Each bit earns its diagonal entry, and neighbours pay a penalty:

    >>> import yoin
    >>> yoin.qubo([[-2, 5, 0], [0, -3, 5], [0, 0, -2]]).best.tolist()
    [1, 0, 1]
    """
    if is_dimod_model(matrix):
        return _annealed_model(matrix, settings)
    return _annealed_bits(labelled_matrix("matrix", matrix, symmetric=False), settings)


def max_cut(adjacency: Any, **settings: Unpack[AnnealingOptions]) -> Annealed:
    """Part a graph's nodes into -1 and 1 so as to cut the most weight, by simulated annealing.

    Parameters
    ----------
    adjacency : array-like or sparse matrix of shape (nodes, nodes), dict or networkx graph
        The edges' weights, symmetric. A dict is ``{(u, v): weight}``. A graph's edge with no "weight" has 1.
    **settings
        Those of `anneal`.

    Returns
    -------
    Annealed
        Each read's sides, and its weight in `cuts`.

    Examples
    --------
    >>> import yoin
    >>> float(yoin.max_cut([[0, 1, 1], [1, 0, 1], [1, 1, 0]]).cuts.max())
    2.0
    """
    graph, labels = labelled_matrix("adjacency", adjacency, symmetric=True)
    states = _final_states(-graph, np.zeros(len(labels)), labels, **settings)
    return Annealed(states, (_quadratic_form(graph, states) - graph.data.sum()) / 4, labels)


def _annealed_bits(problem: Labelled, options: AnnealingOptions) -> Annealed:
    """With x = (s + 1) / 2, x'Qx is a constant plus the Ising energy of W = -(Q + Q') / 4 and h = W 1."""
    costs, labels = problem
    if options.get("initial") is not None:
        bits = np.asarray(in_label_order("initial", options["initial"], labels))
        if not np.isin(bits, (0, 1)).all():
            raise InputError("initial must hold only 0 and 1: give bits, not spins.")
        options = options | {"initial": np.where(bits, 1, -1)}
    weights = (costs + costs.T) * -0.25
    states = (_final_states(weights, weights @ np.ones(len(labels)), labels, **options) + 1) // 2
    return Annealed(states, _quadratic_form(costs, states), labels)


def _annealed_model(model: Any, options: AnnealingOptions) -> Annealed:
    """dimod adds the terms that an Ising energy subtracts, so W = -(Q + Q') and h = -linear."""
    (pairs, labels), linear, offset, is_binary = quadratic_model(model)
    if is_binary:
        states = _annealed_bits(Labelled(pairs + sparse.diags_array(linear), labels), options).states
    else:
        states = _final_states(-(pairs + pairs.T), -linear, labels, **options)
    return Annealed(states, _quadratic_form(pairs, states) + np.sum(states * linear, axis=1) + offset, labels)


def _final_states(
    weights: sparse.csr_array,
    bias: Floats,
    labels: Sequence[Any],
    *,
    reads: int = 10,
    sweeps: int = 1000,
    temperatures: tuple[float, float] | None = None,
    initial: Values | None = None,
    random_state: int | np.random.Generator | None = 0,
) -> NDArray[np.int8]:
    """The last state of each read."""
    spins = len(bias)
    reads = whole_number("reads", reads, most=MAX_RESULTS // spins)
    sweeps = whole_number("sweeps", sweeps, least=0, most=MAX_SWEEPS)
    problem, groups = scaled_problem(weights, bias), math.ceil(reads / LANES)
    start_rng, noise_rng, seed_rng = random_streams(random_state, 3)
    states = 2 * start_rng.integers(2, size=(groups, LANES, spins), dtype=np.int8) - 1
    noise, seeds = noise_table(problem, noise_rng), seed_rng.integers(2**63, size=(groups, 1), dtype=np.uint64)
    if temperatures is None:
        minima = states[0].copy()
        local_fields = sweep(problem, minima, np.zeros(0), noise, seeds[0], descend=True)
        hot, cold = _default_temperatures(problem, 2 * minima * local_fields)
    elif np.shape(temperatures) == (2,):
        hot, cold = (positive_number("temperatures", each) / problem.scale for each in temperatures)
    else:
        raise InputError(f"{setting('temperatures', temperatures)} is not allowed: give the first and the last.")
    if initial is not None:
        given = np.asarray(in_label_order("initial", initial, labels))
        if given.shape not in ((spins,), (reads, spins)) or not np.isin(given, (-1, 1)).all():
            raise InputError(f"initial must hold only -1 and 1, in the shape ({spins},) or ({reads}, {spins}).")
        states.reshape(-1, spins)[:reads] = given

    schedule = hot * (cold / hot) ** np.linspace(0, 1, sweeps)
    chunk = max(1, _CHUNK_PRODUCTS // (len(problem.couplings) + 8 * spins) // min(groups, _GROUPS_AT_ONCE))

    def run(task: tuple[int, int]) -> None:
        group, first = task
        sweep(problem, states[group], schedule[first : first + chunk], noise, seeds[group], first + chunk >= sweeps)

    with progress("Annealing", sweeps * groups) as advance:
        for first_group in range(0, groups, _GROUPS_AT_ONCE):
            running = range(first_group, min(groups, first_group + _GROUPS_AT_ONCE))
            for first in range(0, max(sweeps, 1), chunk):
                map_on_threads(run, [(group, first) for group in running])
                advance(len(running) * min(chunk, sweeps - first))
    return states.reshape(-1, spins)[:reads]


def _default_temperatures(problem: Problem, flip_costs: NDArray[np.floating]) -> tuple[float, float]:
    """From hot enough to leave a local minimum, to cold enough that its cheapest flips are rare.

    A spin glass freezes at the norm of a spin's couplings. Penalties inflate that, so flips' costs at minima cap both.
    The factors are heuristics, chosen on the G set and on QUBOs with constraints.
    """
    squares = np.sum(problem.couplings**2, dtype=np.float64) + np.sum(problem.bias**2, dtype=np.float64)
    norm = np.sqrt(squares / len(problem.bias)) or 1.0
    hot, cold = norm, 0.07 * norm
    costs = flip_costs[flip_costs > 2 * TIE]
    if not len(costs):
        return hot, cold
    typical = np.sqrt(np.mean(costs**2, dtype=np.float64))
    cheap = float(np.partition(costs, len(costs) // 50)[len(costs) // 50])  # the second percentile
    return min(hot, typical / 2.5), min(cold, cheap / 7.5)


def _quadratic_form(matrix: sparse.csr_array, states: NDArray[np.int8]) -> Floats:
    return np.sum(states.T * (matrix @ states.T), axis=0)
