"""Reservoirs: fixed random recurrent networks with a trained linear readout. Imports point down this list.

- `export/`: a fitted regressor as a C header.
- `regressor`, `classifier`: the estimators, which check their input and keep what was learned.
- `online`: a regressor's stream.
- `regression/`, `classification/`: the steps of each, as functions on arrays.
- `search/`: the choice of hyperparameters.
- `estimator`: what the two estimators share.
- `layers/`: `Reservoir` and `NVAR`, with their cells and topologies.
- `live`: a layer's stream.
- `network`: a fitted network as plain arrays.
- `kernels/`: the compiled loops, and what feeds them.
"""
