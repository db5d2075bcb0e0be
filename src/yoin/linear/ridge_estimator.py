"""The reservoirs' readout by itself, for states that were measured or computed elsewhere."""

from copy import copy
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, MultiOutputMixin, RegressorMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from yoin._base import Floats
from yoin._base.checks import finite
from yoin._base.fitting import all_or_nothing, starts_afresh
from yoin._base.names import column_names
from yoin._base.targets import target_sequences
from yoin._base.threads import serial_blas
from yoin.errors import InputError
from yoin.linear.ridge import StreamingRidge


class Ridge(MultiOutputMixin, RegressorMixin, BaseEstimator):
    r"""Ridge regression that finds its own penalty, and stays accurate down to one of 1e-24.

    $$\min \|X w + c - y\|^2 + \lambda \|w\|^2$$

    It works on a QR factor wherever the normal equations would lose accuracy, in memory that does not grow with the
    rows. "auto" takes the power of ten, from 1e-28 to 1e6, with the least generalised cross-validation error,

    $$\frac{\|X w + c - y\|^2}{(n - 1 - 1.4 \operatorname{tr} H_\lambda)^2},$$

    where $H_\lambda$ is the hat matrix. The factor 1.4 keeps it from interpolating a few noisy rows.

    Parameters
    ----------
    ridge : float or "auto", default="auto"
        $\lambda$. "auto" picks one for each output. The columns are not scaled.

    Attributes
    ----------
    coef_ : ndarray of shape (outputs, features) or (features,)
        The weights $w$.
    intercept_ : ndarray of shape (outputs,) or float
        The constant $c$.
    ridge_ : ndarray of shape (outputs,) or float
        The penalty $\lambda$ that was used.

    References
    ----------
    Golub, Heath and Wahba (1979). Generalized cross-validation as a method for choosing a good ridge parameter.
    Technometrics 21, 215-223.

    Examples
    --------
    >>> import numpy as np, yoin
    >>> states = np.random.default_rng(0).random((200, 3))
    >>> yoin.Ridge().fit(states, 5 + states @ [1, -2, 3]).coef_.round(6)
    array([ 1., -2.,  3.])
    """

    sums_: StreamingRidge

    def __init__(self, *, ridge: float | Literal["auto"] = "auto") -> None:
        self.ridge = ridge

    @starts_afresh
    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Fit the weights.

        Parameters
        ----------
        X : array-like of shape (rows, features)
            The rows to learn from.
        y : array-like of shape (rows, outputs) or (rows,)
            Rows with a NaN are skipped.

        Returns
        -------
        self
            The fitted model.
        """
        return self.partial_fit(X, y)

    @all_or_nothing
    def partial_fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Add further rows, as for `fit`. The result is that of one fit to all of them."""
        first = not hasattr(self, "sums_")
        features = self._rows(X, reset=first)
        if y is None:
            raise InputError("Ridge requires y to be passed, but the target y is None.")
        if first:
            self.target_names_ = column_names(y)
        [targets] = target_sequences(y, [features], False, self.target_names_)
        sums = StreamingRidge(self.ridge, features.shape[1], targets.shape[1]) if first else copy(self.sums_)
        if targets.shape[1] != len(sums.target_scale):
            raise InputError(f"y has {targets.shape[1]} columns, but the model has {len(sums.target_scale)}.")
        kept = ~np.isnan(targets).any(axis=1)
        sums.add(features if kept.all() else features[kept], targets[kept])
        if not sums.rows:
            raise InputError("y has a NaN in every row: give some rows with a whole target.")
        readout = sums.solve()
        is_flat = np.asarray(y).ndim == 1 if first else self.coef_.ndim == 1
        output = 0 if is_flat else slice(None)
        self.sums_, self.ridge_, self.intercept_ = sums, readout.ridge[output], readout.intercept[output]
        self.coef_: Floats = np.ascontiguousarray(readout.weights.T[output])
        return self

    @serial_blas()
    def predict(self, X: ArrayLike) -> Floats:
        """The outputs for X, of shape (rows, features)."""
        check_is_fitted(self, "sums_")
        return self._rows(X, reset=False) @ self.coef_.T + self.intercept_

    def _rows(self, X: Any, reset: bool) -> Floats:
        return finite("X", validate_data(self, X, reset=reset, dtype=np.float64, ensure_all_finite=False))
