import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from yoin import Reservoir
from yoin.reservoir.layers.topologies import random_weights


def drawn(**settings):
    return Reservoir(**settings).fit([0.0]).weights_


@pytest.mark.parametrize("units", [1, 2, 30, 200, 900])
@pytest.mark.parametrize("connections", [1, 2, 10, 90])
def test_spectral_radius_is_as_stated(units, connections):
    weights = drawn(units=units, connections=connections, spectral_radius=0.8, random_state=units)
    assert np.abs(np.linalg.eigvals(weights.toarray())).max() == pytest.approx(0.8, rel=1e-8)
    assert (np.count_nonzero(weights.toarray(), axis=1) == min(units, connections)).all()


def test_spectral_radius_is_the_growth_rate_of_a_large_matrix():
    weights = drawn(units=10_000, connections=5, spectral_radius=1.0)
    vector, norms = np.ones(10_000), []
    for _ in range(6000):
        vector = weights @ vector
        norms.append(np.linalg.norm(vector))
    assert (max(norms[-100:]) / max(norms[2900:3000])) ** (1 / 3000) == pytest.approx(1.0, abs=2e-4)


@given(st.integers(1, 150), st.integers(1, 40), st.integers(0, 1000))
def test_a_seed_gives_the_places_that_numpys_choice_does_and_a_radius_of_one(units, connections, seed):
    connections, rng = min(units, connections), np.random.default_rng(seed)
    weights = random_weights(units, connections, np.random.default_rng(seed))
    expected = np.sort([rng.choice(units, connections, replace=False) for _ in range(units)])
    np.testing.assert_array_equal(weights.indices, expected.ravel())
    assert np.abs(np.linalg.eigvals(weights.toarray())).max() == pytest.approx(1, rel=1e-9)


def test_each_topology_has_its_form():
    ring, line, orthogonal, world = (
        drawn(units=200, topology=name, spectral_radius=0.5).toarray()
        for name in ("ring", "delay_line", "orthogonal", "small_world")
    )
    np.testing.assert_array_equal(ring, 0.5 * np.roll(np.eye(200), 1, axis=0))
    np.testing.assert_array_equal(line, 0.5 * np.eye(200, k=-1))
    np.testing.assert_allclose(orthogonal @ orthogonal.T, 0.25 * np.eye(200), atol=1e-12)
    assert np.abs(np.linalg.eigvals(world)).max() == pytest.approx(0.5)
    distances = np.abs((np.subtract(*np.nonzero(world)) + 100) % 200 - 100)
    assert np.mean(distances <= 5) == pytest.approx(0.9, abs=0.03)
