from sklearn.utils.estimator_checks import parametrize_with_checks

from yoin import RLS, ESNClassifier, ESNRegressor, GeneRecClassifier, GeneRecRegressor, Reservoir

FLAT = {"check_fit1d": "a 1-D array is a series of one feature"}
EXCUSED = FLAT | {
    "check_methods_sample_order_invariance": "rows are consecutive times",
    "check_methods_subset_invariance": "rows are consecutive times",
}


@parametrize_with_checks(
    [
        Reservoir(units=20),
        ESNRegressor(),
        ESNClassifier(),
        RLS(),
        GeneRecClassifier(max_iter=20),
        GeneRecRegressor(max_iter=30),
    ],
    expected_failed_checks=lambda model: {Reservoir: EXCUSED, ESNRegressor: EXCUSED, RLS: FLAT}.get(type(model), {}),
)
def test_estimator_checks(estimator, check):
    check(estimator)
