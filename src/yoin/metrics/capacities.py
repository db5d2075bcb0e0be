"""What a reservoir's states remember of their input, and what they compute from it."""

import math
from itertools import combinations_with_replacement, groupby
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import chdtri
from sklearn.base import clone

from yoin._base import Floats
from yoin._base.checks import positive_number, warn, whole_number
from yoin._base.scaling import centre_and_scale
from yoin._base.seeds import random_streams
from yoin._base.sequences import as_columns
from yoin._base.threads import interruptible, serial_blas
from yoin.errors import InputError
from yoin.reservoir.layers.reservoir import Reservoir
from yoin.reservoir.regressor import ESNRegressor

MAX_DEGREE = 15
MAX_TERMS = 50_000  # of one degree
_PATIENCE, _LITTLE = 8, 0.01  # a degree is done after so many delays in a row that add so little
_BATCH_VALUES = 2**23  # 64 MB of targets at a time
_ROUNDING = 1e-13  # of the largest singular value


class Capacity(NamedTuple):
    """Information-processing capacity, in units of one perfectly recovered function.

    Attributes
    ----------
    total : float
        The sum over all degrees and delays. At most `rank`, but for sampling error.
    by_degree : ndarray of shape (degree,)
        From degree 1, which is the linear memory.
    by_delay : ndarray of shape (delays + 1,)
        From delay 0. A product counts under its longest delay.
    table : ndarray of shape (degree, delays + 1)
        By both degree and delay.
    rank : int
        The number of linearly independent states.
    """

    total: float
    by_degree: Floats
    by_delay: Floats
    table: Floats
    rank: int


@serial_blas()
def capacity(
    states: ArrayLike, u: ArrayLike, degree: int = 3, *, delays: int | None = None, significance: float = 1e-4
) -> Capacity:
    r"""The information-processing capacity of any states, measured or simulated, by degree and delay.

    Each target is a product of orthonormal polynomials of delayed inputs, which for uniform input are Legendre's:

    $$z_t = \prod_k P_{d_k}(u_{t-k}), \qquad C[z] = 1 - \min_w \frac{\sum_t (w \cdot r_t - z_t)^2}{\sum_t z_t^2}$$

    A capacity counts if a chi-squared test tells it from chance, and is then corrected for what chance gives.

    Parameters
    ----------
    states : array-like of shape (time, units)
        The state after each input. A few hundred rows for each unit are enough.
    u : array-like of shape (time,)
        The input: independent draws from any one distribution.
    degree : int, default=3
        The highest $\sum_k d_k$.
    delays : int, optional
        The longest delay. As many first rows are left out. By default it is three times the units, at least 100 and at
        most a tenth of the rows, and a degree stops early once further delays add little.
    significance : float, default=1e-4
        The chance that a target counts though the states know nothing of it.

    Returns
    -------
    Capacity
        The capacity for each target, and its sums.

    References
    ----------
    Dambre, Verstraeten, Schrauwen and Massar (2012). Information processing capacity of dynamical systems.
    Scientific Reports 2, 514.

    Examples
    --------
    >>> import numpy as np
    >>> import yoin
    >>> u = np.random.default_rng(0).uniform(-1, 1, 5000)
    >>> states = np.column_stack([u, np.roll(u, 1), u * np.roll(u, 2)])
    >>> yoin.metrics.capacity(states, u).by_degree.round(1)
    array([2., 1., 0.])
    """
    states, inputs = as_columns("states", states), _independent_input(u)
    if len(states) != len(inputs):
        raise InputError(f"states has {len(states)} rows but u has {len(inputs)}: give the state after each input.")
    degree = whole_number("degree", degree, most=MAX_DEGREE)
    significance = positive_number("significance", significance, most=1)
    if delays is None:
        longest = min(len(inputs) // 10, max(100, 3 * states.shape[1]))
    else:
        longest = whole_number("delays", delays, least=0, most=len(inputs) // 2)
        if math.comb(longest + degree, degree) > MAX_TERMS:
            raise InputError(f"Degree {degree} has over {MAX_TERMS:,} products of those delays: lower one of them.")
    if len(states) - longest < 4 * states.shape[1]:
        raise InputError(f"{len(states)} rows are too few for {states.shape[1]} units: give at least five for each.")

    basis, polynomials = _basis(states[longest:]), _orthonormal_polynomials(inputs, degree)
    rows, rank = basis.shape
    threshold, chance = chdtri(max(rank, 1), significance) / rows, rank / rows
    table = np.zeros((degree, longest + 1))
    for order, by_delay in enumerate(table, start=1):
        for delay in range(longest + 1):
            # The states may answer late, so the linear memory is always followed to the end.
            last_gain = max(table[0].argmax(), np.flatnonzero(by_delay > _LITTLE + 2 * threshold).max(initial=0))
            if delays is None and order > 1 and delay > last_gain + _PATIENCE:
                break
            if math.comb(delay + order, order) > MAX_TERMS:
                warn(f"Degree {order} was followed only to delay {delay - 1}, where it has too many products.")
                break
            found = _capacities(basis, polynomials, order, delay)
            by_delay[delay] = np.sum(found[found > threshold] - chance) / (1 - chance)
    return Capacity(float(table.sum()), table.sum(axis=1), table.sum(axis=0), table, rank)


def memory_capacity(
    reservoir: Reservoir, *, delays: int | None = None, steps: int | None = None, random_state: int | None = 0
) -> float:
    r"""Jaeger's short-term memory: how well readouts recall a reservoir's earlier input.

    $$MC = \sum_{k \ge 1} R^2(u_{t-k}, \hat u_{t-k})$$

    The input is uniform on -1 to 1, and each term is measured on held-out steps. The sum cannot exceed the units.

    Parameters
    ----------
    reservoir : Reservoir
        The one to measure. It need not be fitted, and is not changed.
    delays : int, optional
        The last $k$. By default, twice the units.
    steps : int, optional
        For training, and as many for measuring. By default, 20 times the units and at least 2000.
    random_state : int or None, default=0
        Seeds the input.

    Returns
    -------
    float
        The sum $MC$.

    Examples
    --------
    >>> import yoin
    >>> ring = yoin.Reservoir(units=20, topology="ring", input_scale=0.01, bias_scale=0)
    >>> round(yoin.metrics.memory_capacity(ring))
    19
    """
    units = len(clone(reservoir).fit(np.zeros((1, 1))).bias_)
    delays = whole_number("delays", 2 * units if delays is None else delays)
    steps = whole_number("steps", max(2000, 20 * units) if steps is None else steps, least=2)
    noise = random_streams(random_state, 1)[0].uniform(-1, 1, 2 * delays + 2 * steps)
    windows = np.lib.stride_tricks.sliding_window_view(noise, delays + 1)
    inputs, earlier, split = windows[:, -1], windows[:, :-1], delays + steps
    model = ESNRegressor(reservoir, washout=delays, scale=False).fit(inputs[:split], earlier[:split])
    errors = model.predict(inputs[split:], model.state_) - earlier[split:]
    return float(np.maximum(1 - np.mean(errors**2, axis=0) / earlier[split:].var(axis=0), 0).sum())


def _independent_input(u: ArrayLike) -> Floats:
    """Standardised."""
    columns = as_columns("u", u)
    if columns.shape[1] != 1 or not np.ptp(columns):
        raise InputError("u must be one input that varies: give a 1-D array of random draws.")
    centre, scale = centre_and_scale(columns)
    inputs = ((columns - centre) / scale)[:, 0]
    if abs(inputs[1:] @ inputs[:-1]) > 6 * math.sqrt(len(inputs)):
        raise InputError(
            "u is autocorrelated, so its delays would count twice: drive the system with independent draws."
        )
    return inputs


def _basis(states: Floats) -> Floats:
    """Orthonormal columns that span the centred states."""
    centre, scale = centre_and_scale(states)
    left, singular, _ = interruptible(np.linalg.svd, (states - centre) / scale, full_matrices=False)
    return np.ascontiguousarray(left[:, singular > _ROUNDING * max(singular[0], math.sqrt(len(states)))])


def _orthonormal_polynomials(inputs: Floats, degree: int) -> Floats:
    """(1 + degree, time), under the inputs' own distribution. With few distinct values, the highest are zero."""
    polynomials = np.zeros((1 + degree, len(inputs)))
    independent = min(degree, len(np.unique(inputs)) - 1)
    legendre = np.polynomial.legendre.legvander(inputs / np.abs(inputs).max(), independent)
    polynomials[: 1 + independent] = math.sqrt(len(inputs)) * np.linalg.qr(legendre)[0].T
    return polynomials


def _capacities(basis: Floats, polynomials: Floats, degree: int, delay: int) -> Floats:
    """Of each product of this degree whose longest delay is `delay`."""
    time, rows = polynomials.shape[1], len(basis)
    terms = [(*others, delay) for others in combinations_with_replacement(range(delay + 1), degree - 1)]
    found, size = [], max(1, _BATCH_VALUES // rows)
    for first in range(0, len(terms), size):
        targets = np.ones((len(terms[first : first + size]), rows))
        for target, term in zip(targets, terms[first:], strict=False):
            for lag, repeats in groupby(term):
                target *= polynomials[len(list(repeats)), time - rows - lag : time - lag]
        squares = np.einsum("ij,ij->i", targets, targets)
        found.append(np.sum((targets @ basis) ** 2, axis=1) / np.where(squares > 0, squares, 1.0))
    return np.concatenate(found)
