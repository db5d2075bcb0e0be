"""The parts of a forecast's distribution, each against a mathematical fact."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from reference import forecasting as reference
from scipy import special, stats

from yoin.forecasting.ensemble import calibration
from yoin.forecasting.ensemble.distribution import LEVELS, MASSES, SCORES, Distribution
from yoin.forecasting.ensemble.readings import Readings, mixed
from yoin.forecasting.gate.errors import noise_power
from yoin.forecasting.models.rare_demand import RareDemand
from yoin.forecasting.preprocessing.spells import JUMP_PRIOR, Spells, chance_of_lasting
from yoin.forecasting.preprocessing.windows import Windows


def of_one_step(grid):
    unbounded = np.full((1, 1), np.inf)
    return Distribution(np.array([[grid @ MASSES]]), grid[None, None].copy(), -unbounded, unbounded, unbounded < 0)


def mixed_with(grid, chance, factor, offset):
    return mixed(of_one_step(grid), Readings(*np.reshape([chance, factor, offset], (3, 1, 1, 1))))


@pytest.mark.parametrize("spread", [0.2, 0.6, 1.0])
def test_the_grid_integrates_to_a_lognormal_mean(spread):
    assert np.exp(spread * SCORES) @ MASSES == pytest.approx(np.exp(spread**2 / 2), rel=0.01)


@given(st.floats(-2.9, 2.9))
def test_an_outcome_s_score_is_that_of_its_quantile(score):
    distribution = of_one_step(np.exp(SCORES))
    outcome = distribution.quantiles(special.ndtr([score]))[..., 0]
    assert distribution.scores_of(outcome).item() == pytest.approx(score, abs=1e-9)


@given(st.floats(0.01, 0.99), st.floats(0.1, 3), st.floats(-9, 9))
def test_mixing_matches_its_twin(chance, factor, offset):
    grid = np.exp(0.5 * SCORES)
    found = mixed_with(grid, chance, factor, offset + 1e-3)
    np.testing.assert_allclose(found.grid[0, 0], reference.mixture(grid, LEVELS, chance, factor, offset + 1e-3))


@pytest.mark.parametrize(("chance", "offset"), [(0.3, 2), (0.1, -6), (0.5, 0)])
def test_a_mixture_of_normals_has_their_probabilities_and_mean(chance, offset):
    found = mixed_with(SCORES, chance, 1, offset)
    below = (1 - chance) * stats.norm.cdf(found.grid) + chance * stats.norm.cdf(found.grid - offset)
    np.testing.assert_allclose(below.ravel(), LEVELS, atol=0.005)
    assert found.mean.item() == pytest.approx(chance * offset, abs=1e-12)


def test_a_spell_lasts_as_a_simulation_of_its_model_does():
    rng = np.random.default_rng(0)
    lengths = rng.geometric(rng.beta(JUMP_PRIOR.ended, JUMP_PRIOR.further_rows, 400_000)).astype(float)
    lengths[rng.random(len(lengths)) < JUMP_PRIOR.permanent / (1 + JUMP_PRIOR.permanent)] = np.inf
    [found] = chance_of_lasting(JUMP_PRIOR, Spells(0, 0, 0), np.array([50]), np.array([2]), np.arange(1.0, 6))
    np.testing.assert_allclose(found, [np.mean(lengths[lengths >= 2] >= 2 + step) for step in range(1, 6)], atol=0.005)


@pytest.mark.parametrize("power", [0.0, 0.5, 1.0])
def test_the_power_of_the_noise_is_recovered(power):
    rng = np.random.default_rng(0)
    log_levels = rng.uniform(0, 3, 3000)
    errors = np.exp(power * log_levels) * rng.standard_normal(3000)
    found = noise_power(Windows(np.array([3000])), log_levels, errors, np.ones(3000, bool), 0.6)
    assert found.item() == pytest.approx(power, abs=0.15)


@pytest.mark.parametrize("rate", [0.1, 0.5, 2.0])
def test_rare_demand_s_quantiles_have_its_rate_and_its_zeros(rate):
    levels = (np.arange(20_000) + 0.5) / 20_000
    demand = RareDemand(np.ones(1), np.zeros(1), np.array(0.8), np.array(0.5), np.array(False))
    quantiles = demand.quantiles(np.array([rate]), levels)
    assert quantiles.mean() == pytest.approx(rate, rel=0.01)
    assert np.mean(quantiles == 0) == pytest.approx(np.exp(-0.8 * rate), abs=1e-3)


def calibrated(errors):
    """Of standard normal forecasts, by 400 origins that have all been seen."""
    errors = errors.reshape(1, 400, -1)
    terms = calibration.error_terms(errors, SCORES, np.ones_like(errors), np.ones_like(errors))
    seen = np.ones((1, errors.shape[2], 1, 400))
    return calibration.rolling_calibration(terms, seen, np.full((1, 1), 400.0), 1.0).applied(SCORES[None]).ravel()


def test_calibration_finds_the_errors_size():
    errors = 2 * np.random.default_rng(0).standard_normal(4000)
    np.testing.assert_allclose(calibrated(errors), 2 * SCORES, rtol=0.07, atol=1e-12)


def test_calibration_finds_the_mean_of_skewed_errors_and_not_that_of_a_missed_median():
    noise = np.random.default_rng(0).standard_normal(4000)
    skewed = noise * np.where(noise > 0, 1.5, 0.5)
    assert calibrated(skewed) @ MASSES == pytest.approx(skewed.mean(), abs=0.07)
    assert abs(calibrated(noise + 0.5) @ MASSES) < 0.15
