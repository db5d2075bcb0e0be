from sklearn.utils.estimator_checks import parametrize_with_checks

from yoin import RLS, ESNClassifier, ESNRegressor, Reservoir

EXCUSED = {
    "check_methods_sample_order_invariance": "rows are consecutive times",
    "check_methods_subset_invariance": "rows are consecutive times",
    "check_fit1d": "a 1-D array is a series of one feature",
}


@parametrize_with_checks(
    [Reservoir(units=20), ESNRegressor(), ESNClassifier(), RLS()],
    expected_failed_checks=lambda model: {} if isinstance(model, ESNClassifier) else EXCUSED,
)
def test_estimator_checks(estimator, check):
    check(estimator)
