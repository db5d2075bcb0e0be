"""Scores for predictions. Each takes the true values first; arrays are (time,) or (time, columns)."""

import numpy as np
from numpy.typing import ArrayLike

from yoin._base import Floats
from yoin._base.checks import real_number, whole_number
from yoin._base.sequences import as_columns
from yoin.errors import InputError


def nrmse(actual: ArrayLike, predicted: ArrayLike) -> float:
    r"""The normalised root mean squared error, averaged over the columns.

    $$\sqrt{\operatorname{mean}_t (y_t - \hat y_t)^2} \,/\, \operatorname{std}(y)$$

    Parameters
    ----------
    actual, predicted : array-like of shape (time,) or (time, columns)
        The true values $y$, and the predictions $\hat y$.

    Returns
    -------
    float
        0 is exact, and 1 is no better than the mean.

    Examples
    --------
    >>> import yoin
    >>> yoin.metrics.nrmse([1, 3], [2, 2])
    1.0
    """
    truth, guess = _pair(actual, predicted)
    scale = _divisor(truth.std(axis=0), "actual is constant, so NRMSE")
    return float(np.mean(np.sqrt(np.mean((truth - guess) ** 2, axis=0)) / scale))


def smape(actual: ArrayLike, predicted: ArrayLike) -> float:
    r"""The symmetric mean absolute percentage error, in which 0 / 0 counts as 0.

    $$\operatorname{mean}_t \frac{200 \, |y_t - \hat y_t|}{|y_t| + |\hat y_t|}$$

    Parameters
    ----------
    actual, predicted : array-like of shape (time,) or (time, columns)
        The true values $y$, and the predictions $\hat y$.

    Returns
    -------
    float
        A percentage, from 0 to 200.

    Examples
    --------
    >>> import yoin
    >>> yoin.metrics.smape([100], [300])
    100.0
    """
    truth, guess = _pair(actual, predicted)
    size = np.abs(truth) + np.abs(guess)
    return float(np.mean(200 * np.abs(truth - guess) / np.where(size > 0, size, 1.0)))


def mase(actual: ArrayLike, predicted: ArrayLike, history: ArrayLike, *, season: int = 1) -> float:
    r"""The mean absolute scaled error, averaged over the columns.

    $$\operatorname{mean}_t |y_t - \hat y_t| \,/\, \operatorname{mean}_t |h_t - h_{t-m}|$$

    Parameters
    ----------
    actual, predicted : array-like of shape (time,) or (time, columns)
        The true values $y$, and the predictions $\hat y$.
    history : array-like of shape (earlier time,) or (earlier time, columns)
        The series $h$ before the predicted part.
    season : int, default=1
        The period $m$ of the naive forecast that sets the scale.

    Returns
    -------
    float
        Below 1, the error is less than the naive forecast's in the history.

    Examples
    --------
    >>> import yoin
    >>> yoin.metrics.mase([10], [11], history=[2, 4, 6])
    0.5
    """
    truth, guess = _pair(actual, predicted)
    past = as_columns("history", history)
    season = whole_number("season", season, most=len(past) - 1)
    change = _divisor(np.abs(past[season:] - past[:-season]).mean(axis=0), "history repeats exactly, so MASE")
    return float(np.mean(np.abs(truth - guess).mean(axis=0) / change))


def valid_prediction_time(
    actual: ArrayLike,
    predicted: ArrayLike,
    *,
    threshold: float = 0.4,
    dt: float = 1.0,
    scale: ArrayLike | None = None,
) -> float:
    r"""The time before the RMS error over the columns first passes a threshold.

    Parameters
    ----------
    actual, predicted : array-like of shape (time,) or (time, columns)
        The true values, and the predictions.
    threshold : float, default=0.4
        The error that ends the valid time, in units of `scale`.
    dt : float, default=1.0
        The time between rows. For Lyapunov times, multiply it by the largest Lyapunov exponent.
    scale : float or array-like of shape (columns,), optional
        The unit of the errors. By default, each column's standard deviation in `actual`.

    Returns
    -------
    float
        The time, in the unit of `dt`.

    Examples
    --------
    >>> import yoin
    >>> yoin.metrics.valid_prediction_time([0, 0, 0], [0.1, 0.3, 0.5], scale=1)
    2.0
    """
    truth, guess = _pair(actual, predicted)
    scale = truth.std(axis=0) if scale is None else np.asarray(scale, dtype=np.float64)
    errors = np.sqrt(np.mean(((truth - guess) / _divisor(scale, "The scale is 0, so the error")) ** 2, axis=1))
    failed = np.append(errors > real_number("threshold", threshold), True)
    return float(failed.argmax() * real_number("dt", dt))


def _pair(actual: ArrayLike, predicted: ArrayLike) -> tuple[Floats, Floats]:
    truth, guess = as_columns("actual", actual), as_columns("predicted", predicted)
    if truth.shape != guess.shape:
        raise InputError(f"actual has shape {truth.shape} but predicted has {guess.shape}: they must match.")
    return truth, guess


def _divisor(values: Floats, cause: str) -> Floats:
    if not (values > 0).all():
        raise InputError(f"{cause} is undefined: use an absolute error instead.")
    return values
