"""Recursive least squares as an estimator."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, MultiOutputMixin, RegressorMixin
from sklearn.utils.validation import check_is_fitted

from yoin._base import Floats
from yoin._base.checks import is_finite_array, shaped, true_or_false
from yoin._base.fitting import starts_afresh
from yoin._base.names import column_names, in_column_order
from yoin._base.sequences import as_columns, input_sequences, is_several
from yoin._base.threads import serial_blas
from yoin.errors import InputError
from yoin.linear.rls import RecursiveRidge, covariance

_SMALL_PRODUCT = 2**13  # multiplications, below which no BLAS starts threads


class RLS(MultiOutputMixin, RegressorMixin, BaseEstimator):
    r"""Online linear regression by recursive least squares.

    For each row x with target y, and with forgetting factor $\lambda$:

    $$k = \frac{P x}{\lambda + x^\top P x}, \qquad w \leftarrow w - k\,(w^\top x - y), \qquad
    P \leftarrow \frac{P - k x^\top P}{\lambda}$$

    Without forgetting, it equals ridge regression on the rows so far. A table's columns are matched by name.

    Parameters
    ----------
    ridge : float, default=1.0
        The penalty on squared weights. P starts as I / ridge.
    forgetting : float, default=1.0
        Above 0 and at most 1: the factor by which each row's weight, and the penalty, shrink at every later row.
        Along a direction that the input leaves unexcited, forgetting stops before P can blow up.
    fit_intercept : bool, default=True
        Whether to fit an unpenalised intercept.

    Attributes
    ----------
    coef_ : ndarray of shape (features,) or (outputs, features)
        The weights.
    intercept_ : float or ndarray of shape (outputs,)
        The intercept.
    errors_ : ndarray
        For the last call's rows, the prediction less the target, from before each update.
    target_names_ : list of str or None
        The outputs' names, if `y` came as a table.

    References
    ----------
    Bierman (1977). Factorization Methods for Discrete Sequential Estimation. Academic Press.

    Examples
    --------
    >>> import yoin
    >>> line = yoin.RLS(ridge=1e-9).fit([[0], [1]], [1, 3]).partial_fit([[2]], [5])
    >>> line.predict([[10]]).round(6).tolist()
    [21.0]
    """

    sums_: RecursiveRidge
    coef_: Floats
    intercept_: Floats
    target_names_: list[str] | None

    def __init__(self, *, ridge: float = 1.0, forgetting: float = 1.0, fit_intercept: bool = True) -> None:
        self.ridge = ridge
        self.forgetting = forgetting
        self.fit_intercept = fit_intercept

    @starts_afresh
    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Learn from these rows alone.

        Parameters
        ----------
        X : array-like of shape (rows, features)
            In the order of time.
        y : array-like of shape (rows,) or (rows, outputs)
            The targets.

        Returns
        -------
        self
            The fitted model.
        """
        features = self._features(X, reset=True)
        self.target_names_ = column_names(y)
        targets = self._targets(y)
        intercept = true_or_false("fit_intercept", self.fit_intercept)
        sums = RecursiveRidge(self.ridge, self.forgetting, features.shape[1], targets.shape[1], intercept)
        return self._learn(sums, features, targets, np.asarray(y).ndim)

    def partial_fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Go on learning. If it fails, the model is as it was.

        Parameters
        ----------
        X, y
            As for `fit`.

        Returns
        -------
        self
            The model, which has learned from these too.
        """
        if not hasattr(self, "sums_"):
            return self.fit(X, y)
        return self._learn(self.sums_.copy(), self._features(X, reset=False), self._targets(y), np.asarray(y).ndim)

    def predict(self, X: ArrayLike) -> Floats:
        """Predict with the present weights.

        Parameters
        ----------
        X : array-like of shape (rows, features)
            The rows.

        Returns
        -------
        ndarray of shape (rows,) or (rows, outputs)
            One prediction for each row.
        """
        if not hasattr(self, "sums_"):  # scikit-learn's check takes longer than a row's prediction
            check_is_fitted(self, "sums_")
        features = self._features(X, reset=False)
        if len(features) * self.coef_.size < _SMALL_PRODUCT:
            return features @ self.coef_.T + self.intercept_
        with serial_blas():
            return features @ self.coef_.T + self.intercept_

    @property
    def covariance_(self) -> Floats:
        """P, of shape (features, features)."""
        return covariance(self.sums_.columns, self.sums_.diagonal)

    def _learn(self, sums: RecursiveRidge, features: Floats, targets: Floats, dimensions: int) -> Self:
        if targets.shape != (len(features), len(sums.weights)):
            raise InputError(
                f"y has shape {targets.shape}, but X and the model need {len(features), len(sums.weights)}."
            )
        errors, readout = sums.add(features, targets), sums.solve()
        output = 0 if dimensions == 1 else slice(None)
        coef, intercept = readout.weights.T[output], readout.intercept[output]
        # All at once, so that Ctrl-C cannot leave a part of it.
        self.__dict__.update(sums_=sums, errors_=errors[:, output], coef_=coef, intercept_=intercept)
        return self

    def _features(self, X: ArrayLike, reset: bool) -> Floats:
        names = getattr(self, "feature_names_in_", None)
        if not reset and names is None and is_finite_array(X) and X.shape[1:] == (self.n_features_in_,):
            return X
        if names is not None and column_names(X) is not None:
            return shaped("X", in_column_order("X", X, list(names)), (np.shape(X)[0], len(names)))
        return input_sequences(self, np.asarray(X) if is_several(X) else X, reset=reset)[0]

    def _targets(self, y: ArrayLike) -> Floats:
        if y is None:
            raise InputError("RLS requires y to be passed, but the target y is None.")
        if is_finite_array(y) and y.ndim in (1, 2):
            return y.reshape(len(y), -1)
        return as_columns("y", in_column_order("y", y, self.target_names_))
