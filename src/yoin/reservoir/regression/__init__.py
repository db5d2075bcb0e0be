"""The steps of an `ESNRegressor`, as functions on arrays."""
