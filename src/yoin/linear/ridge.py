"""Ridge regression from a stream of rows, in memory that does not grow with their number.

    minimise |features @ weights + intercept - targets|^2 + ridge |weights|^2

Rows Z = [1, features, targets] are summed into a Gram matrix while its rounding is negligible beside the
ridge. Otherwise they go into the triangular factor of a QR decomposition, which costs twice
as much and stays accurate down to a ridge of 1e-24.

The Gram matrix is not that of Z, but of what is left of each column after a regression on the first few.
A reservoir's units are so alike that this leaves a thousandth of the sums, and so of their rounding.
"""

import math
from typing import NamedTuple

import numpy as np
from scipy import linalg

from yoin._base import Floats
from yoin._base.checks import is_auto, real_number
from yoin._base.threads import interruptible, serial_blas
from yoin._simd.lanes import LANES
from yoin.errors import InputError
from yoin.linear.ridge_path import CANDIDATES, RidgePath
from yoin.linear.summaries import Shard, gram_matrix, merged_factors, triangular_factor, with_ridge

MAX_FEATURES = 20_000  # the summary is a square of this side

# How far the smallest penalised eigenvalue must stand above the Gram matrix's rounding.
_MARGIN_TO_START, _MARGIN_TO_GO_ON = 1e6, 1e5
_CHEAP_QR = 2e9  # rows x columns^2 that QR does in about a tenth of a second
_SHARD_ROWS = 4096  # a thread's task: long enough to repay merging its summary
_SAMPLE_ROWS = 128  # for the rough means and regressions, which only need to make the sums small
_COLUMNS_FOR_EACH_TILE = 400  # a tile of leading columns then adds a twelfth to the work
_FEW_COLUMNS, _TRIAL_ROWS = 128, 768  # six rows for each column
_LEAST_FREEDOM = 1e-9  # of a row that the fit goes right through, so that only rounding is left of its residual
_EPSILON = np.finfo(np.float64).eps


class Readout(NamedTuple):
    weights: Floats  # (features, outputs)
    intercept: Floats
    ridge: Floats  # for each output
    unexplained: Floats | None = None  # the share of each output's variance, by cross-validation


class StreamingRidge:
    """`add` rows in any number of pieces, and `solve` at any time.

    With ridge="auto", generalised cross-validation picks a power of ten for each output. With
    `pooled`, it picks one for all outputs, and also reports its error when the ridge is given.
    """

    def __init__(self, ridge: float | str, features: int, outputs: int, *, pooled: bool = False) -> None:
        if features > MAX_FEATURES:
            raise InputError(f"A readout takes at most {MAX_FEATURES:,} features, not {features:,}.")
        self.ridge = None if is_auto(ridge) else real_number("ridge", ridge)
        self.pooled = pooled
        self.features = features
        self.rows = 0
        self.shift = np.zeros(features + outputs)
        self.target_scale = np.ones(outputs)
        self.gram: Floats | None = None
        self.explained: Floats | None = None  # the Gram matrix is that of Z - Z[:, : len(explained)] @ explained
        self.factor: Floats | None = None
        self.gram_is_safe = bool(self.ridge) and not pooled

    def add(self, features: Floats, targets: Floats, weights: Floats | None = None) -> None:
        """Each row's squared error counts by its weight, or else once.

        It replaces its arrays and never writes to them, so a shallow copy of the object keeps the old sums.
        """
        if not len(features):
            return
        if not self.rows:
            # Rough centring keeps the sums small; the column of ones makes the centring exact.
            self.shift = np.append(_sample(features).mean(axis=0, dtype=np.float64), targets.mean(axis=0))
            scale = np.ptp(targets, axis=0)
            self.target_scale = np.where(scale > 0, scale, 1.0)
        self.rows += len(features)
        targets = (targets - self.shift[self.features :]) / self.target_scale
        count = 2 ** round(math.log2(max(1, len(features) / _SHARD_ROWS)))  # so that the cores share them evenly
        shards = list(zip(np.array_split(features, count), np.array_split(targets, count), strict=True))
        cheap = count <= 2 and len(features) * self.features**2 < _CHEAP_QR
        with serial_blas():
            if cheap or weights is not None or not (self.gram_is_safe and self._add_to_gram(shards)):
                own_weights = None if weights is None else np.array_split(weights, count)
                factor = triangular_factor(shards, self.shift[: self.features], own_weights)
                self.factor = factor if self.factor is None else merged_factors(self.factor, factor)

    @serial_blas()
    def solve(self) -> Readout:
        if self.ridge and not self.pooled:
            factor, split = self.penalised_factor(self.ridge), 1 + self.features
            solution = linalg.solve_triangular(factor[:split, :split], factor[:split, split:], check_finite=False)
            return self._readout(solution, np.full(len(self.target_scale), self.ridge))
        return self.solve_along()[0]

    @serial_blas()
    def solve_along(self, factors: tuple[float, ...] = ()) -> list[Readout]:
        """The readout at its own ridge, then at each of `factors` times the largest. There must be no Gram matrix."""
        assert self.factor is not None
        assert self.gram is None
        path, outputs = RidgePath(self.factor, self.features, self.rows), np.arange(len(self.target_scale))
        candidates = CANDIDATES if self.ridge is None else np.array([self.ridge])
        errors = path.errors(candidates)
        best = np.full_like(outputs, errors.sum(axis=1).argmin()) if self.pooled else errors.argmin(axis=0)
        unexplained, variances = np.ones(len(outputs)), path.variances()
        np.divide(errors[best, outputs], variances, out=unexplained, where=errors[best, outputs] < variances)
        chosen = np.array(
            [candidates[best], *(np.full(len(outputs), factor * candidates[best].max()) for factor in factors)]
        )
        own, *others = map(self._readout, path.solutions(chosen), chosen)
        return [own._replace(unexplained=unexplained), *others]

    @serial_blas()
    def left_out(self, readout: Readout, features: Floats, targets: Floats, weights: Floats) -> Floats:
        """What some of the rows that were added would be predicted to be, each by a fit to all the others.

        That is y - e / (1 - h), for a row's residual e and its leverage h = weight z' (Z'Z + ridge)^-1 z.
        """
        split = 1 + self.features
        factor = self.penalised_factor(max(float(readout.ridge.max()), CANDIDATES[-1]))[:split, :split]
        rows = np.column_stack([np.ones(len(features)), features - self.shift[: self.features]])
        leverages = weights * np.sum(linalg.solve_triangular(factor, rows.T, trans="T") ** 2, axis=0)
        residuals = targets - features @ readout.weights - readout.intercept
        return targets - residuals / np.maximum(1 - leverages, _LEAST_FREEDOM)[:, None]

    def penalised_factor(self, ridge: float) -> Floats:
        """The triangular factor of all rows and the penalty's. Its rows below the features' are not reliable."""
        if self.gram is None:
            assert self.factor is not None
            return with_ridge(self.factor, self.features, ridge)
        assert self.explained is not None
        split, leading = 1 + self.features, len(self.explained)
        penalised = _penalised(self.gram, self.explained, split, ridge)
        factor = np.zeros_like(self.gram)
        factor[:split, :split] = _cholesky(penalised[:, :split])
        factor[:split, split:] = linalg.solve_triangular(factor[:split, :split], penalised[:, split:], trans="T")
        # Back from the columns' remainders to the columns themselves.
        mixing = np.eye(leading) - self.explained[:, :leading]
        factor[:leading] += factor[:leading, :leading] @ linalg.solve_triangular(mixing, self.explained)
        return factor if self.factor is None else merged_factors(factor, self.factor)

    def _readout(self, solution: Floats, ridge: Floats) -> Readout:
        weights = np.ascontiguousarray(solution[1:] * self.target_scale)
        feature_shift, target_shift = self.shift[: self.features], self.shift[self.features :]
        return Readout(weights, target_shift + solution[0] * self.target_scale - feature_shift @ weights, ridge)

    def _add_to_gram(self, shards: list[Shard]) -> bool:
        """Add the shards if that is safe, and say whether it was."""
        assert self.ridge
        explained = self._regression(shards[0], self.ridge) if self.explained is None else self.explained
        gram = gram_matrix(shards, self.shift[: self.features], explained)
        if self.gram is not None:
            gram += self.gram
        margin = _MARGIN_TO_START if self.gram is None else _MARGIN_TO_GO_ON
        self.gram_is_safe = _is_accurate(gram, explained, 1 + self.features, self.ridge, margin)
        if self.gram_is_safe:
            self.gram, self.explained = gram, explained
        return self.gram_is_safe

    def _regression(self, shard: Shard, ridge: float) -> Floats:
        """What to use as `explained`. For few columns it is a large part of the work, so a trial may spare it."""
        shift, nothing = self.shift[: self.features], np.zeros((1, 1 + len(self.shift)))
        if self.features <= _FEW_COLUMNS:
            trial = shard[0][:_TRIAL_ROWS], shard[1][:_TRIAL_ROWS]
            expected = gram_matrix([trial], shift, nothing) * (self.rows / len(trial[0]))
            if _is_accurate(expected, nothing, 1 + self.features, ridge, _MARGIN_TO_START):
                return nothing
        return _explained(shard, shift, ridge)


def _sample(rows: Floats, count: int = _SAMPLE_ROWS) -> Floats:
    return rows[:: max(1, len(rows) // count)]


def _explained(shard: Shard, shift: Floats, ridge: float) -> Floats:
    """Roughly, each column's regression on the first few, or on those of them that come before it."""
    leading = min(LANES * max(1, len(shift) // _COLUMNS_FOR_EACH_TILE), 1 + len(shift))
    features, targets = (_sample(rows, _SAMPLE_ROWS * leading // LANES + 1) for rows in shard)
    rows = np.column_stack([np.ones(len(features)), features - shift, targets])
    basis, factor = np.linalg.qr(np.vstack([rows[:, :leading], math.sqrt(ridge) * np.eye(leading)]))
    overlaps = np.hstack([np.triu(factor, 1), basis[: len(rows)].T @ rows[:, leading:]])
    return linalg.solve_triangular(factor, overlaps)


def _is_accurate(gram: Floats, explained: Floats, split: int, ridge: float, margin: float) -> bool:
    """Whether the penalised Gram matrix stays definite with `margin` times its rounding taken off."""
    # An entry's rounding is in proportion to its row's and column's norms, and independent of the others'.
    rounding = margin * _EPSILON * math.sqrt(split) * gram.diagonal()[:split]
    # Where the ridge alone covers that of the remainders, only the leading columns are in doubt.
    side = len(explained) if ridge > rounding[len(explained) :].max(initial=0.0) else split
    penalised = _penalised(gram[:side, :side], explained[:, :side], side, ridge)
    penalised[range(side), range(side)] -= rounding[:side]
    try:
        _cholesky(penalised)
    except linalg.LinAlgError:
        return False
    return True


def _penalised(gram: Floats, explained: Floats, split: int, ridge: float) -> Floats:
    """The Gram matrix's first `split` rows, once the penalty's rows have joined it in the same terms."""
    leading = len(explained)
    penalty = (np.eye(leading, len(gram)) - explained)[1:]
    penalised = ridge * penalty[:, :split].T @ penalty
    penalised += gram[:split]
    penalised[range(leading, split), range(leading, split)] += ridge
    return penalised


def _cholesky(upper: Floats) -> Floats:
    return interruptible(np.linalg.cholesky, upper.T).T
