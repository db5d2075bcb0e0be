from pathlib import Path

import numpy as np
import pytest

from yoin.linear.bilinear import bilinear_sums

RNG = np.random.default_rng(0)
GATES, FEATURES = np.column_stack([np.ones(900), RNG.standard_normal((900, 3))]), RNG.standard_normal((900, 6, 5))
FEATURES[..., 0] = 1
TRUTH = RNG.standard_normal((4, 5))
TARGETS = np.einsum("ig,ijf,gf->ij", GATES, FEATURES, TRUTH) + RNG.standard_normal((900, 6))


def test_sums_of_parts_solve_the_ridge_regression_on_all_products():
    weights = RNG.random(TARGETS.shape)
    first, second = (
        bilinear_sums(GATES[p], FEATURES[p], TARGETS[p], weights[p]) for p in np.split(np.arange(900), [37])
    )
    products = np.einsum("ig,ijf->ijgf", GATES, FEATURES).reshape(-1, 20)
    weighted = products.T * weights.ravel()
    expected = np.linalg.solve(weighted @ products + 300 * np.eye(20), weighted @ TARGETS.ravel())
    np.testing.assert_allclose(first.plus(second).solve(300).ravel(), expected, atol=1e-5)


@pytest.mark.parametrize("level", [0.1, 0.5, 0.95])
def test_a_quantile_has_its_share_of_the_targets_below_it(level, monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[2] / "pretraining")
    from quantile_ridge import QuantileRidge, bilinear

    weights = QuantileRidge(GATES, FEATURES, 1e-3).fit(TARGETS, level, rounding=0.02, rounds=30, steps=10)
    assert np.mean(bilinear(GATES, FEATURES, weights) > TARGETS) == pytest.approx(level, abs=0.01)
    np.testing.assert_allclose(weights.ravel()[1:], TRUTH.ravel()[1:], atol=0.12)
