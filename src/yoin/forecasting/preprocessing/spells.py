"""How long an unusual spell lasts: a blip or a new level, a stock-out or an item's end.

A spell is permanent with the chance p. Otherwise it ends at each row with a hazard that is itself uncertain, as
Beta(a, b), which is the beta-geometric model. The chance that it lasts d rows or more is then

    S(d) = p + (1 - p) B(a, b + d - 1) / B(a, b)

A series' own earlier spells add to the prior's counts.
"""

from typing import NamedTuple

import numpy as np
from scipy import special

from yoin._base import Floats, Ints

_UNFINISHED = 0.6  # the chance that a single zero at the end is a row that has yet to be filled in
_PRIOR_ROWS = 100  # a series of more rows has shorter ones, and a lasting change in any one of them is rarer


class Spells(NamedTuple):
    """Counts of earlier spells, for each window or for all."""

    ended: Floats | float
    further_rows: Floats | float  # of those, after each one's first
    permanent: Floats | float


# Heuristics. A jump mostly passes within a few rows, and in a short series one in five is a new level.
JUMP_PRIOR = Spells(ended=6.0, further_rows=4.0, permanent=0.25)
# A stock-out's length has a long tail, so the hope of an end fades slowly: by half in two weeks, and not in a day.
OUTAGE_PRIOR = Spells(ended=1.25, further_rows=0.9, permanent=0.06)


def chance_of_lasting(prior: Spells, own: Spells, rows: Ints, ages: Ints, steps: Floats) -> Floats:
    """(windows, steps): S(age + step) / S(age), for windows of so many `rows` whose spell is so many rows old."""
    permanent = prior.permanent * np.sqrt(np.minimum(1, _PRIOR_ROWS / rows)) + own.permanent
    # The prior's passing spells count as one here, and as many in the hazard, which varies less between series.
    share = (permanent / (permanent + own.ended + 1))[:, None]
    # Spikes of one row say nothing of how long a slump lasts, so a series' own record can only slow the hazard.
    a = np.reshape(prior.ended + np.minimum(own.ended, own.further_rows * prior.ended / prior.further_rows), (-1, 1))
    b = np.reshape(prior.further_rows + own.further_rows, (-1, 1))

    def survival(lengths: Floats) -> Floats:
        return share + (1 - share) * np.exp(special.betaln(a, b + lengths - 1) - special.betaln(a, b))

    return survival(ages[:, None] + steps) / survival(ages[:, None].astype(np.float64))


def chance_of_being_whole(ages: Ints, shortfall: Floats | float) -> Floats:
    """A last row that falls short by that share of the usual, after ordinary ones, may just be unfinished."""
    return 1 - _UNFINISHED * shortfall * (ages == 1)
