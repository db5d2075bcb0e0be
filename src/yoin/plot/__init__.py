"""Pictures. Each function takes a result and returns a Matplotlib Figure."""

from yoin.plot.forecasts import forecast

__all__ = ["forecast"]
