from sklearn.utils.estimator_checks import parametrize_with_checks

from yoin import NVAR, RLS, ESNClassifier, ESNRegressor, GeneRecClassifier, GeneRecRegressor, Reservoir, Ridge

FLAT = {"check_fit1d": "a 1-D array is a series of one feature"}
EXCUSED = FLAT | {
    "check_methods_sample_order_invariance": "rows are consecutive times",
    "check_methods_subset_invariance": "rows are consecutive times",
}
WEIGHTS = {"check_sample_weight_equivalence_on_dense_data": "the thresholds are drawn from the rows as given"}
EXCUSES = {Reservoir: EXCUSED, NVAR: EXCUSED, ESNRegressor: EXCUSED, RLS: FLAT, ESNClassifier: WEIGHTS}


@parametrize_with_checks(
    [
        Reservoir(units=20),
        NVAR(),
        Ridge(),
        ESNRegressor(Reservoir(units=30), tune=True),
        ESNClassifier(),
        RLS(),
        GeneRecClassifier(max_iter=20),
        GeneRecRegressor(max_iter=30),
    ],
    expected_failed_checks=lambda model: EXCUSES.get(type(model), {}),
)
def test_estimator_checks(estimator, check):
    check(estimator)
