"""Leabra: the estimator is in `network`, which checks its `layout` and runs `trials` in the compiled `kernel`."""
