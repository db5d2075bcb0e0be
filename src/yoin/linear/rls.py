"""Recursive least squares: ridge regression, one row at a time.

    k = P r;   c = 1 / (1 + r.k);   P <- P - c k k';   W <- W - c (W r - f) k'

P starts as I / ridge. It is held as U D U', with U unit triangular (Bierman's form). That takes one
pass over one triangle, as updating P itself would, but rounding can never make it indefinite.
"""

import math

import numpy as np

from yoin._base import Bools, Floats
from yoin._base.checks import positive_number
from yoin._base.progress import progress
from yoin._simd.compiler import inline, kernel
from yoin._simd.lanes import LANES, broadcast, load, multiply_add, store, total
from yoin._simd.vectors import CACHE_LINE, add_scaled, aligned_zeros, dot, padded
from yoin.errors import InputError, RunError
from yoin.linear.ridge import MAX_FEATURES, Readout

_MAX_VARIANCE_GROWTH = 1e4  # forgetting may raise a variance to this many times its start (or 1), and no further
_CHUNK_PRODUCTS = 2**30  # the work between checks for Ctrl-C
_WORTH_ALIGNING = 30  # rows


def initial_factors(size: int, ridge: float) -> tuple[Floats, Floats]:
    """U's columns, one after another and each padded to whole lanes, and D."""
    ends = np.cumsum(np.arange(size) // LANES + 1)
    columns = aligned_zeros(int(ends[-1]), LANES)
    columns[ends - 1, np.arange(size) % LANES] = 1.0
    return columns, np.full(size, 1 / ridge)


def stored_entries(size: int) -> Bools:
    """Of U' with its rows padded, the entries that `columns` holds."""
    return np.arange(size + -size % LANES) // LANES <= np.arange(size)[:, None] // LANES


def covariance(columns: Floats, diagonal: Floats) -> Floats:
    """P as a full matrix."""
    size, is_stored = len(diagonal), stored_entries(len(diagonal))
    factor = np.zeros(is_stored.shape)
    factor[is_stored] = columns.ravel()
    return factor[:, :size].T * diagonal @ factor[:, :size]


@inline
def absorb(columns: Floats, diagonal: Floats, row: Floats, gain: Floats) -> float:
    """Update P with a padded `row`, leave P r (from before) in `gain`, and return c."""
    for run in range(len(gain) // LANES):
        store(gain, run, broadcast(0.0))
    size, first, divisor, projection = len(diagonal), 0, 1.0, row[0]
    for column in range(size):
        runs = column // LANES + 1
        share, step = diagonal[column] * projection, -projection / divisor
        previous, divisor = divisor, divisor + share * projection
        diagonal[column] *= previous / divisor
        # The next column is read while this one is written, so that memory is never idle.
        following = first + runs if column + 1 < size else first
        sums = broadcast(0.0)
        for run in range(runs):
            entries, partial = load(columns, first + run), load(gain, run)
            sums = multiply_add(load(columns, following + run), load(row, run), sums)
            store(columns, first + run, multiply_add(step, partial, entries))
            store(gain, run, multiply_add(share, entries, partial))
        projection = total(sums)
        if (column + 1) % LANES == 0 and column + 1 < size:
            projection += row[column + 1]
        first = following
    return 1.0 / divisor


@inline
def correct(weights: Floats, outputs: Floats, targets: Floats, gain: Floats, scale: float) -> float:
    """Apply what `absorb` found to the first rows of `weights`, and return the norm of their change."""
    squares = 0.0
    for output in range(len(outputs)):
        error = outputs[output] - targets[output]
        add_scaled(weights[output], -scale * error, gain)
        squares += error**2
    return scale * math.sqrt(squares * dot(gain, gain))


class RecursiveRidge:
    """The online twin of `StreamingRidge`. Running means make the intercept exact and unpenalised."""

    def __init__(self, ridge: object, forgetting: object, features: int, outputs: int, intercept: bool = True) -> None:
        if features > MAX_FEATURES:
            raise InputError(f"RLS takes at most {MAX_FEATURES:,} features, not {features:,}.")
        self.ridge = positive_number("ridge", ridge)
        self.forgetting = positive_number("forgetting", forgetting, most=1)
        self.intercept = intercept
        self.columns, self.diagonal = initial_factors(features, self.ridge)
        self.weights = padded(np.zeros((outputs, features)))
        self.means = np.zeros(features + outputs + 1)  # and last, the rows' summed weight

    def copy(self) -> "RecursiveRidge":
        """One that learns on without changing this one."""
        twin = object.__new__(RecursiveRidge)
        vars(twin).update(vars(self), diagonal=self.diagonal.copy(), means=self.means.copy())
        twin.columns, twin.weights = self.columns.copy(), self.weights.copy()
        return twin

    def add(self, features: Floats, targets: Floats) -> Floats:
        """Return each row's error, the prediction less the target, from before its own update."""
        features, targets = _packed(features), _packed(targets)
        errors, cap = np.empty(targets.shape), _MAX_VARIANCE_GROWTH * max(1.0, 1 / self.ridge)
        chunk = max(1, _CHUNK_PRODUCTS // (self.columns.size + self.weights.size + 500))
        scratch = np.zeros((2, self.weights.shape[1]))
        if len(errors) >= _WORTH_ALIGNING:
            scratch = padded(scratch)
            if self.columns.ctypes.data % CACHE_LINE:  # as a copy may be, or a model from a file
                self.columns = padded(self.columns)
        state = self.columns, self.diagonal, self.weights, self.means, scratch, self.forgetting, cap, self.intercept
        if len(errors) <= chunk:
            is_finite = _learn(features, targets, errors, *state)
        else:
            with progress("Learning", len(errors)) as advance:
                for first in range(0, len(errors), chunk):
                    rows = slice(first, first + chunk)
                    is_finite = _learn(features[rows], targets[rows], errors[rows], *state)
                    advance(chunk)
        if not is_finite:
            raise RunError("RLS overflowed: scale the data down, or raise the ridge.")
        return errors

    def solve(self) -> Readout:
        size = len(self.diagonal)
        weights = self.weights[:, :size].T.copy()
        intercept = self.means[size:-1] - (self.means[:size, None] * weights).sum(axis=0)
        return Readout(weights, intercept, np.full(len(intercept), self.ridge))


def _packed(values: Floats) -> Floats:
    """As the kernel was compiled for: another layout, or a read-only array, would compile it again."""
    flags = values.flags
    if values.dtype == np.float64 and flags.c_contiguous and flags.writeable:
        return values
    return np.array(values, dtype=np.float64, order="C")


@kernel
def _learn(
    features: Floats,
    targets: Floats,
    errors: Floats,
    columns: Floats,
    diagonal: Floats,
    weights: Floats,
    means: Floats,
    scratch: Floats,
    forgetting: float,
    cap: float,
    intercept: bool,
) -> bool:
    """Return whether P and the weights are still finite."""
    size, row, gain = len(diagonal), scratch[0], scratch[1]
    for time in range(len(features)):
        if forgetting < 1:
            for column in range(size):
                diagonal[column] = min(diagonal[column] / forgetting, cap)
        means[-1] = forgetting * means[-1] + 1
        share = 1 / means[-1] if intercept else 0.0
        for column in range(size):
            row[column] = features[time, column] - means[column]
            means[column] += share * row[column]
        for output in range(len(weights)):
            departure = targets[time, output] - means[size + output]
            means[size + output] += share * departure
            errors[time, output] = dot(weights[output], row) - departure
        # A row's departure from the old means counts for less, by as much as it moves them.
        weight = math.sqrt(1 - share)
        for column in range(size):
            row[column] *= weight
        scale = weight * absorb(columns, diagonal, row, gain)
        for output in range(len(weights)):
            add_scaled(weights[output], -scale * errors[time, output], gain)
    is_finite = True
    for column in range(size):
        is_finite &= math.isfinite(diagonal[column])
        for output in range(len(weights)):
            is_finite &= math.isfinite(weights[output, column])
    return is_finite
