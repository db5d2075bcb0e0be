"""What the series of a table do to each other's forecasts."""

import numpy as np
import pytest
from scipy import sparse

from yoin import Forecaster
from yoin.forecasting.ensemble.distribution import SCORES, Distribution
from yoin.forecasting.ensemble.reconciliation import reconciled


def test_parts_that_all_fade_teach_each_other_so():
    rates = 0.8 * 0.97 ** np.arange(60)
    sales = np.random.default_rng(0).poisson(rates[:, None], (60, 400))
    together = Forecaster(horizon=12).fit(sales[:48]).forecast()["forecast"].to_numpy().reshape(400, 12)[:40]
    alone = [Forecaster(horizon=12).fit(series).forecast()["forecast"] for series in sales[:48, :40].T]
    assert rates[48:].mean() * 0.9 < together.mean() < 0.9 * np.mean(alone)


def test_a_total_that_has_two_names_counts_once():
    def grand_total(copies):
        mean = np.array([10.0, 10.0, *[26.0] * copies])[:, None]
        limits = np.full_like(mean, np.inf)
        distribution = Distribution(mean, mean[..., None] + SCORES, -limits, limits, limits < 0)
        return reconciled(distribution, sparse.csr_array(np.ones((copies, 2))), np.zeros(copies)).mean[-1, 0]

    assert grand_total(1) == pytest.approx(24)
    assert grand_total(3) == pytest.approx(24)
