"""Predictive learning: the estimator is in `network`, which numbers its `symbols` for the compiled `kernel`."""
