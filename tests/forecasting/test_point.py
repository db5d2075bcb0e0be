"""The mean or the median in the column `forecast`, and the sample paths."""

import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from pandas.testing import assert_frame_equal
from reference import forecasting as reference
from sales import monthly, shops

import yoin
from yoin.forecasting.ensemble import paths

NAMES = {"id": ["shop", "item"], "target": "units"}
RARE = shops().assign(units=np.random.default_rng(0).poisson(0.2, 800))


@pytest.fixture(scope="module")
def models():
    return [yoin.Forecaster(totals=True, point=point).fit(RARE, **NAMES) for point in ("mean", "median")]


def test_the_median_of_rare_demand_is_zero_and_all_sums_are_those_of_the_means(models):
    means, medians = (model.forecast(quantiles=0.5) for model in models)
    is_total = means["series"].str.contains("*", regex=False)
    assert (medians["forecast"][~is_total] == 0).all()
    assert (means["forecast"] > 0.1).all()
    assert_array_equal(medians["forecast"][is_total], means["forecast"][is_total])
    assert_array_equal(medians["q0.5"], means["q0.5"])
    for sums in ({"cumulative": True}, {"by": "W"}):
        assert_frame_equal(models[1].forecast(**sums), models[0].forecast(**sums))
    assert_frame_equal(models[1].components(), models[0].components())
    assert any("those of the means" in note for note in models[1].results().notes)


def test_an_interval_holds_the_forecast_and_no_quantile_is_stretched_for_that(models):
    table = models[0].forecast(level=20, quantiles=0.6).query("series == 'north/nuts'")
    assert (table["upper"] >= table["forecast"]).all()
    assert (table["q0.6"] == 0).all()


def test_the_scores_do_not_depend_on_the_point(models):
    means, medians = (model.backtest_ for model in models)
    assert_array_equal(medians["mean"], means["forecast"])
    assert_array_equal(medians["forecast"][:100], means["q0.5"][:100])
    first, second = (yoin.evaluate(model, RARE, windows=1, **NAMES) for model in models)
    assert_frame_equal(*(each.scores[["mae", "rmse", "bias", "mase"]] for each in (first, second)))
    again = yoin.evaluate(models[1], RARE, compare=second.table, **NAMES).scores
    assert_array_equal(again.loc["compared"], again.loc["yoin"])


def test_the_point_is_saved(models, tmp_path):
    yoin.save(models[1], tmp_path / "model")
    assert_frame_equal(yoin.load(tmp_path / "model").forecast(), models[1].forecast())


def test_the_paths_of_rare_demand_are_counts_with_its_mean(models):
    sampled = models[0].sample(4000)
    assert not (sampled % 1).any()
    assert_allclose(sampled.mean(axis=(1, 2)), models[0].forecast()["forecast"].to_numpy().reshape(9, -1).mean(1), 0.05)


@pytest.mark.parametrize(("count", "horizon"), [(50_000, 12), (1000, 400)])
def test_a_sample_takes_under_three_times_its_own_memory(count, horizon):
    results = yoin.Forecaster(horizon=horizon).fit(monthly(100)).results()
    first = results.sample(3)
    tracemalloc.start()
    sampled = results.sample(count)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 3 * sampled.nbytes
    assert_array_equal(sampled[:, :3], first)


@given(st.integers(1, 6), st.booleans(), st.integers(0, 99))
def test_paths_match_their_twin(horizon, shares_noise, seed):
    random = np.random.default_rng(seed)
    values = random.exponential(1, (2, horizon, len(paths.NODES))).cumsum(axis=2)
    marginals = paths.Marginals(values, random.normal(0, 3, (2, horizon)), np.array([False, True]))
    copula = paths.Copula(*random.uniform(0, 0.5, (3, 2)))
    noise = random.standard_normal((1 if shares_noise else 2, paths.noise_rows(horizon), 20))
    expected = reference.copula_paths(paths.NODES, *marginals, *copula, noise)
    assert_allclose(paths.sample_paths(marginals, copula, noise), expected, atol=1e-7)
