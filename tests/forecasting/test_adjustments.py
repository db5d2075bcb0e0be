"""Each adjustment of the method, shown by a forecast that would be wrong without it."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from yoin import Forecaster
from yoin.forecasting.ensemble.distribution import SCORES, Distribution
from yoin.forecasting.ensemble.reconciliation import reconciled


def noise(shape, seed=0):
    return np.random.default_rng(seed).standard_normal(shape)


def test_a_month_with_more_working_days_sells_more():
    days = pd.date_range("2012-01-01", "2023-12-31")
    sales = pd.Series(100.0 * (days.day_of_week < 5) + 3 * noise(len(days)) + 10, days).resample("MS").sum()
    np.testing.assert_allclose(Forecaster().fit(sales[:-12]).forecast()["forecast"], sales[-12:], rtol=0.03)


def test_a_holiday_takes_the_hours_of_a_sunday():
    hours = pd.date_range("2023-01-02", periods=24 * 150, freq="h")
    is_holiday = np.isin(np.arange(150), [10, 29, 50, 72, 95, 148]).repeat(24)
    peak = np.where((hours.day_of_week == 6) | is_holiday, 15, 8)
    load = 20 + (30 + 40 * (peak == 8)) * np.exp(-((hours.hour.to_numpy() - peak) ** 2) / 8) + noise(len(hours))
    results = Forecaster().fit(pd.Series(load, hours)[:-48], X=is_holiday[:-48]).results(48, X=is_holiday[-48:])
    assert np.abs(results.table()["forecast"] - load[-48:])[:24].mean() < 2
    assert results.series[0].summary()["weights"]["driven reservoir, with holidays as Sundays"] > 0.1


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
        return reconciled(distribution, sparse.csr_array(np.ones((copies, 2)))).mean[-1, 0]

    assert grand_total(1) == pytest.approx(24)
    assert grand_total(3) == pytest.approx(24)
