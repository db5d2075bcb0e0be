"""The GeneRec family's rules (O'Reilly, 1996): the change of a weight, from its sender x and its receiver y.

A rule must be linear in x and in y. Its four `coefficients` are then all that the compiled loop needs to know of it.
"""

from collections.abc import Callable
from typing import Literal, NamedTuple

import numpy as np

from yoin._base import Floats


class Unit(NamedTuple):
    """A unit's activity, less its centre, at the end of each phase."""

    minus: float
    plus: float


def generec(x: Unit, y: Unit) -> float:
    return x.minus * (y.plus - y.minus)


def midpoint(x: Unit, y: Unit) -> float:
    return (x.minus + x.plus) / 2 * (y.plus - y.minus)


def symmetric(x: Unit, y: Unit) -> float:
    return generec(x, y) + generec(y, x)


def chl(x: Unit, y: Unit) -> float:
    return x.plus * y.plus - x.minus * y.minus


RuleName = Literal["generec", "midpoint", "symmetric", "chl", "ep", "ep_centred"]
# Equilibrium propagation is CHL with a weak clamp. Its centred form contrasts the clamps -beta and +beta.
RULES = {"generec": generec, "midpoint": midpoint, "symmetric": symmetric, "chl": chl, "ep": chl, "ep_centred": chl}


def coefficients(rule: Callable[[Unit, Unit], float]) -> Floats:
    """C, such that rule(x, y) = (x.minus, x.plus - x.minus) C (y.minus, y.plus - y.minus)'.

    In this form the small difference between the phases is taken first, so float32 does not lose it.
    """
    steady, changed = Unit(minus=1, plus=1), Unit(minus=0, plus=1)
    return np.array([[rule(x, y) for y in (steady, changed)] for x in (steady, changed)], dtype=np.float64)
