"""Pictures. Each function takes a result and returns a Matplotlib Figure."""

from yoin.plot.force import eigenvalues, phases, raster
from yoin.plot.forecasts import forecast

__all__ = ["eigenvalues", "forecast", "phases", "raster"]
