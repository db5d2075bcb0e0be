"""The steps of an `ESNClassifier`, as functions on arrays."""
