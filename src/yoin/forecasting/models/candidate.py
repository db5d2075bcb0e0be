"""What a kind of candidate must offer."""

from typing import NamedTuple, Protocol

from yoin._base import Bools, Floats
from yoin.forecasting.preprocessing.origins import Origins


class Forecast(NamedTuple):
    """One candidate's work at every origin, in the origins' units; NaN where it has too little to go on."""

    paths: Floats  # (origins, horizon)
    fit: Floats | None = None  # the root mean square of its one-step errors over the past, if it has those


class Candidates(Protocol):
    """A module in this package is one. It serves all the origins at once, and always in the order of its names."""

    @property
    def NAMES(self) -> tuple[str, ...]: ...

    def forecast(self, origins: Origins) -> list[Forecast]: ...


class Specialists(Protocol):
    """A kind that is costly, or that few series can use. Only the backtest weighs it, so it needs no pretraining."""

    @property
    def NAMES(self) -> tuple[str, ...]: ...

    @property
    def HEAD_START(self) -> float:
        """Before any backtest, its log error counts as this much below that of the gate's favourite."""

    def suits(self, first_origins: Origins) -> Bools:
        """For which series it is worth running, judged at the first origin of each."""


class Unsearched(Specialists, Candidates, Protocol):
    """Specialists with fixed settings."""


class Searched(Specialists, Protocol):
    """Specialists whose settings are searched once, at a series' first origin."""

    def searched(self, first_origins: Origins) -> Floats:
        """(origins, settings)."""

    def forecast(self, origins: Origins, settings: Floats) -> list[Forecast]:
        """With a row of those settings for each origin."""
