"""Nonlinear vector autoregression, or "next generation" reservoir computing."""

import math
from typing import Any

from sklearn.utils.validation import check_is_fitted

from yoin._base import Floats
from yoin._base.checks import whole_number
from yoin.errors import InputError
from yoin.linear.ridge import MAX_FEATURES
from yoin.reservoir.kernels.monomials import Monomials, monomials
from yoin.reservoir.layers.layer import Layer

_MAX_DEGREE = 20  # so that the terms can be counted before they are made


class NVAR(Layer):
    r"""Nonlinear vector autoregression: delayed inputs and their products, in the place of a reservoir.

    With $k$ delays and a stride $s$, the state holds the latest $(k - 1) s + 1$ rows of input, newest first,
    and then every distinct monomial, of degree 2 and above, in the entries of

    $$u_t, u_{t-s}, \dots, u_{t-(k-1)s}.$$

    Rows before the first count as zero. The constant term is the readout's intercept.

    Parameters
    ----------
    delays : int, default=2
        $k$, the present row included.
    degree : int, default=2
        The highest degree. A system with an odd symmetry needs 3.
    stride : int, default=1
        $s$. The rows in between enter linearly only.

    Attributes
    ----------
    factors_ : ndarray of shape (monomials, 2)
        For each monomial, the two earlier entries of the state whose product it is.

    References
    ----------
    Gauthier, Bollt, Griffith and Barbosa (2021). Next generation reservoir computing.
    Nature Communications 12, 5564.

    Examples
    --------
    >>> import yoin
    >>> yoin.NVAR().fit_transform([2.0, 3.0])[-1]
    array([3., 2., 9., 6., 4.])
    >>> x = yoin.datasets.lorenz(400, dt=0.025)
    >>> yoin.ESNRegressor(yoin.NVAR()).fit(x).generate(100).shape
    (100, 3)
    """

    def __init__(self, *, delays: int = 2, degree: int = 2, stride: int = 1) -> None:
        self.delays = delays
        self.degree = degree
        self.stride = stride

    def _set_up(self, sequences: list[Floats]) -> None:
        features = sequences[0].shape[1]
        delays, stride = whole_number("delays", self.delays), whole_number("stride", self.stride)
        degree, taps = whole_number("degree", self.degree, most=_MAX_DEGREE), delays * features
        size = math.comb(taps + degree, degree) - 1 - taps + ((delays - 1) * stride + 1) * features
        if size > MAX_FEATURES:
            raise InputError(
                f"An NVAR of {features} columns with these settings has {size:,} terms, and the limit is "
                f"{MAX_FEATURES:,}: lower delays or degree."
            )
        _, self.delayed_, self.factors_ = monomials(features, delays, stride, degree)

    def network(self) -> Monomials:
        check_is_fitted(self)
        layer = Monomials(int(self.n_features_in_), int(self.delayed_), self.factors_.astype("int64", order="C"))
        # The kernels trust these, and a user or a file may have changed them.
        in_range = ((layer.factors >= 0) & (layer.factors < layer.size)).all()
        if not (in_range and layer.factors.shape[1:] == (2,) and 0 < layer.features <= layer.delayed):
            raise InputError("factors_ does not list pairs of the state's entries: fit the NVAR again.")
        return layer

    def snapshot(self) -> tuple[Any, ...]:
        return self.delayed_, self.factors_.tobytes()
