"""Automatic forecasts: preparing a series, candidates, a backtest that weighs them, and intervals."""
