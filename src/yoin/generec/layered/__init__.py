"""GeneRec: the layered network of `GeneRecClassifier` and `GeneRecRegressor`.

The `estimators` share `base`. `fitting` runs the epochs of `descent`, each of whose steps contrasts two `phases` by one
of the `rules`. The compiled loops are in `settling` and `contrast`.
"""
