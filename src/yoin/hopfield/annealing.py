"""Simulated annealing of Ising, QUBO and max-cut problems."""

import math
from dataclasses import dataclass
from typing import Any, TypedDict, Unpack

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse

from yoin._base import Floats
from yoin._base.checks import positive_number, shaped, side_of, whole_number
from yoin._base.names import in_column_order
from yoin._base.progress import progress
from yoin._base.seeds import random_streams
from yoin._base.threads import map_on_threads
from yoin._simd.lanes import LANES
from yoin.errors import InputError, setting
from yoin.hopfield.metropolis import TIE, Problem, noise_table, scaled_problem, sweep

MAX_SPINS = 5_000_000  # sixteen reads' spins and fields then take over a gigabyte
MAX_RESULTS = 100_000_000  # spins in all the reads: 800 MB while their energies are found
MAX_SWEEPS = 10_000_000  # the schedule is held as an array
_CHUNK_PRODUCTS, _GROUPS_AT_ONCE = 2**28, 8  # a fraction of a second between looks at Ctrl-C


@dataclass
class Annealed:
    """The end of each read of an annealing.

    Attributes
    ----------
    states : ndarray of shape (reads, spins)
        -1 and 1; from `qubo`, 0 and 1.
    energies : ndarray of shape (reads,)
        The value of what was minimised.
    """

    states: NDArray[np.int8]
    energies: Floats

    @property
    def best(self) -> NDArray[np.int8]:
        """The state of least energy."""
        return self.states[self.energies.argmin()]

    @property
    def cuts(self) -> Floats:
        """For `max_cut`, the weight that each read cuts, which is minus its energy."""
        return -self.energies


class AnnealingOptions(TypedDict, total=False):
    """The keyword parameters of `anneal`."""

    reads: int
    sweeps: int
    temperatures: tuple[float, float] | None
    initial: ArrayLike | None
    random_state: int | np.random.Generator | None


def anneal(
    couplings: ArrayLike | sparse.sparray,
    fields: ArrayLike | None = None,
    *,
    reads: int = 10,
    sweeps: int = 1000,
    temperatures: tuple[float, float] | None = None,
    initial: ArrayLike | None = None,
    random_state: int | np.random.Generator | None = 0,
) -> Annealed:
    r"""Minimise an Ising energy over spins of -1 and 1, by simulated annealing.

    $$E = -\tfrac12 s^\top W s - h^\top s$$

    Each read makes Metropolis sweeps while the temperature falls geometrically, and then descends to a local minimum.

    Parameters
    ----------
    couplings : array-like or sparse matrix of shape (spins, spins)
        The couplings W, which must be symmetric.
    fields : array-like of shape (spins,), optional
        The fields h, which are zero by default.
    reads : int, default=10
        Independent runs. They go sixteen at a time, so 16 cost no more than 1.
    sweeps : int, default=1000
        Visits to every spin in each read.
    temperatures : (float, float), optional
        The first and the last. By default they follow the couplings' size and the cost of a flip at local minima.
    initial : array-like of shape (spins,) or (reads, spins), optional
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
    """
    weights = _matrix("couplings", couplings, symmetric=True)
    spins = weights.shape[0]
    bias = np.zeros(spins) if fields is None else shaped("fields", fields, (spins,))
    states = _final_states(
        weights, bias, reads=reads, sweeps=sweeps, temperatures=temperatures, initial=initial, random_state=random_state
    )
    return Annealed(states, -_quadratic_form(weights, states) / 2 - np.sum(states * bias, axis=1))


def qubo(matrix: ArrayLike | sparse.sparray, **settings: Unpack[AnnealingOptions]) -> Annealed:
    r"""Minimise $x^\top Q x$ over x of 0 and 1, by simulated annealing.

    Parameters
    ----------
    matrix : array-like or sparse matrix of shape (bits, bits)
        Q, which need not be symmetric. Its diagonal holds the linear costs.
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
    costs = _matrix("matrix", matrix, symmetric=False)
    if settings.get("initial") is not None:
        bits = np.asarray(settings["initial"])
        if not np.isin(bits, (0, 1)).all():
            raise InputError("initial must hold only 0 and 1: give bits, not spins.")
        settings["initial"] = np.where(bits, 1, -1)
    weights = (costs + costs.T) * -0.25  # from x = (s + 1) / 2
    states = (_final_states(weights, weights @ np.ones(costs.shape[0]), **settings) + 1) // 2
    return Annealed(states, _quadratic_form(costs, states))


def max_cut(adjacency: ArrayLike | sparse.sparray, **settings: Unpack[AnnealingOptions]) -> Annealed:
    """Part a graph's nodes into -1 and 1 so as to cut the most weight, by simulated annealing.

    Parameters
    ----------
    adjacency : array-like or sparse matrix of shape (nodes, nodes)
        The edges' weights, symmetric.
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
    graph = _matrix("adjacency", adjacency, symmetric=True)
    states = _final_states(-graph, np.zeros(graph.shape[0]), **settings)
    return Annealed(states, (_quadratic_form(graph, states) - graph.data.sum()) / 4)


def _final_states(
    weights: sparse.csr_array,
    bias: Floats,
    *,
    reads: int = 10,
    sweeps: int = 1000,
    temperatures: tuple[float, float] | None = None,
    initial: ArrayLike | None = None,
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
        given = np.asarray(initial)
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


def _matrix(name: str, given: Any, symmetric: bool) -> sparse.csr_array:
    side_of(name, given, MAX_SPINS)
    if hasattr(given, "columns") and set(getattr(given, "index", ())) == set(given.columns):
        given = in_column_order(name, given, [str(label) for label in given.index])
    matrix = sparse.csr_array(given, dtype=np.float64, copy=True)
    matrix.check_format()
    if not np.isfinite(matrix.data).all():
        entries, place = matrix.tocoo(), np.isfinite(matrix.data).argmin()
        raise InputError(f"{name} has NaN or infinity at ({entries.row[place]}, {entries.col[place]}): replace it.")
    if not symmetric or not (skew := matrix - matrix.T).nnz:
        return matrix
    skew = abs(skew).tocoo()
    if skew.data.max() > 1e-10 * np.abs(matrix.data).max():
        i, j = skew.row[skew.data.argmax()], skew.col[skew.data.argmax()]
        raise InputError(
            f"{name} is not symmetric: ({i}, {j}) is {matrix[i, j]:g} but ({j}, {i}) is {matrix[j, i]:g}. "
            "If it holds each pair once, pass W + W.T."
        )
    return (matrix + matrix.T) / 2
