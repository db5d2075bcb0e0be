"""Ridge and least-squares solvers.

- `ridge`: many rows, in any number of pieces. It keeps `summaries` of them, and finds its own ridge along a
  `ridge_path`, which rests on `bidiagonal`.
- `rls`: one row at a time. `handover` starts it from where a `ridge` fit ended.
- `ridge_estimator` and `rls_estimator`: those two as the public `Ridge` and `RLS`.
- `folds`: a few ridges on each fold of a cross-validation.
- `dual`: fewer rows than features.
- `robust`: thousands of small fits within a kernel.
- `normal_equations`: from a Gram matrix, which may forget its old rows.
- `autocorrelated`: thousands of small fits whose errors are autocorrelated.
- `blocked` and `quantiles`: a median and its quantiles in single precision, for the forecaster's direct learner.
- `bilinear`: the products of two sets of features, for the forecaster's gate.
"""
