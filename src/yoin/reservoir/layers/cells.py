"""What one unit computes from its recurrent input A r and its drive d = W_in u + bias."""

import math
from collections.abc import Callable
from typing import Literal

import numpy as np
from sklearn.base import BaseEstimator

from yoin._base import Floats
from yoin._base.checks import one_of, real_number
from yoin._simd.formulas import Formula
from yoin.errors import InputError
from yoin.reservoir.layers.tracing import as_lists, trace, value_of

Cell = Callable[[Floats], Floats] | Callable[[Floats, Floats], Floats] | Callable[[Floats, Floats, Floats], Floats]

_DRIVES: dict[str, Callable[[Floats], Floats]] = {
    "identity": lambda drive: drive,
    "tanh": np.tanh,
    "gaussian": lambda drive: 0.5 * np.exp(-drive * drive),
}


def one_tanh(recurrent: Floats, drive: Floats) -> Floats:
    """The cell of an echo state network."""
    return np.tanh(recurrent + drive)


ONE_TANH = trace(one_tanh)


class ExcitatoryInhibitory(BaseEstimator):
    r"""The two-tanh ("neuromorphic") cell: an excitatory response less an inhibitory one.

    With the drive $d = W_{in} u + b$ inside,

    $$c = b_{exc} \tanh x_{exc} - b_{inh} \tanh x_{inh}, \qquad x_k = a_k A r + d,$$

    and otherwise

    $$c = b_{exc} \tanh x_{exc} - b_{inh} \tanh x_{inh} + g(d), \qquad x_k = a_k A r.$$

    Parameters
    ----------
    a_exc, b_exc : float, default=1.0
        The gain and the size of the excitatory response.
    a_inh, b_inh : float, default=0.5
        The same for the inhibitory response.
    drive : {"inside", "identity", "tanh", "gaussian"}, default="inside"
        The first form, or else $g$. The last is $\exp(-d^2) / 2$.

    Notes
    -----
    The forms are attributed to Panahi, Zhai, Haile and Lai, Chaos 35, 123144 (2025), known here at second hand.

    Examples
    --------
    >>> import yoin
    >>> reservoir = yoin.Reservoir(units=30, cell=yoin.ExcitatoryInhibitory(drive="tanh"))
    >>> reservoir.fit_transform([0.1, 0.2, 0.3]).shape
    (3, 30)
    """

    def __init__(
        self,
        *,
        a_exc: float = 1.0,
        b_exc: float = 1.0,
        a_inh: float = 0.5,
        b_inh: float = 0.5,
        drive: Literal["inside", "identity", "tanh", "gaussian"] = "inside",
    ) -> None:
        self.a_exc = a_exc
        self.b_exc = b_exc
        self.a_inh = a_inh
        self.b_inh = b_inh
        self.drive = drive

    def __call__(self, recurrent: Floats, drive: Floats) -> Floats:
        excitation, inhibition = self.a_exc * recurrent, self.a_inh * recurrent
        if self.drive == "inside":
            return self.b_exc * np.tanh(excitation + drive) - self.b_inh * np.tanh(inhibition + drive)
        return self.b_exc * np.tanh(excitation) - self.b_inh * np.tanh(inhibition) + _DRIVES[self.drive](drive)

    def _check(self) -> None:
        one_of("drive", self.drive, ("inside", *_DRIVES))
        for name in ("a_exc", "b_exc", "a_inh", "b_inh"):
            real_number(name, getattr(self, name), least=-math.inf)
        if self.drive == "inside" and self.b_exc == self.b_inh:
            raise InputError(
                f"With drive='inside' and b_exc = b_inh = {self.b_exc}, the two responses cancel and the "
                "state stays zero for every input: make them differ, or choose another drive."
            )


class SavedCell:
    """A user's own cell as it comes back from a file, which holds its formula and none of its code."""

    def __init__(self, formula: Formula) -> None:
        self.formula = formula

    def __call__(self, recurrent: Floats, drive: Floats, state: Floats) -> Floats:
        return value_of(self.formula, recurrent, drive, state)

    def __repr__(self) -> str:
        return f"SavedCell({as_lists(self.formula)})"


def formula_of(cell: Cell | None) -> Formula:
    if cell is None:
        return ONE_TANH
    if isinstance(cell, SavedCell):
        return cell.formula
    if not callable(cell):
        raise InputError(f"cell={cell!r} is unknown: give None, an ExcitatoryInhibitory or a function.")
    if isinstance(cell, ExcitatoryInhibitory):
        cell._check()
    return trace(cell)
