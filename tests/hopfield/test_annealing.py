from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from reference import hopfield as reference
from scipy import sparse

import yoin
from yoin.hopfield import annealing

EVERY = np.array(list(product([-1, 1], repeat=9)))


def problem(seed):
    rng = np.random.default_rng(seed)
    half = rng.standard_normal((9, 9)) * (rng.random((9, 9)) < 0.5)
    return half + half.T, rng.standard_normal(9)


def test_the_kernel_matches_its_twin():
    weights, fields = problem(0)
    np.fill_diagonal(weights, 0)
    rows, states = sparse.csr_array(weights), 1.0 * EVERY[::32].T.copy()
    noise, temperatures = np.random.default_rng(0).exponential(size=4112), np.geomspace(5, 1, 12)
    expected = reference.metropolis(weights, fields, states, temperatures, noise, 7)
    indices = rows.indptr.astype(np.uint64), rows.indices.astype(np.uint32)
    annealing._sweep_all(*indices, rows.data, fields, states, temperatures, noise, np.array([7], np.uint64), False)
    np.testing.assert_array_equal(states, expected)


@given(st.integers(0, 999), st.sampled_from([1e-9, 1, 1e9]))
def test_ground_states_are_found_at_any_scale(seed, scale):
    weights, fields = problem(seed)
    energies = -np.sum(EVERY @ weights * EVERY, axis=1) / 2 - EVERY @ fields
    assert yoin.anneal(scale * weights, scale * fields).energies.min() / scale == pytest.approx(energies.min())


def test_qubo_and_max_cut_forms():
    costs, bits = np.random.default_rng(0).standard_normal((9, 9)), (EVERY + 1) // 2
    result = yoin.qubo(costs)
    np.testing.assert_array_equal(result.best, bits[np.sum(bits @ costs * bits, axis=1).argmin()])
    ring = np.roll(np.eye(9), 1, axis=1)
    assert yoin.max_cut(ring + ring.T).cuts.max() == 8


def test_neither_the_format_nor_the_chunks_change_a_read(monkeypatch):
    half = sparse.random_array((80, 80), density=0.1, random_state=np.random.default_rng(0))
    whole = yoin.anneal(-(half + half.T), reads=40, sweeps=30)
    monkeypatch.setattr(annealing, "_CHUNK_PRODUCTS", 20_000)
    np.testing.assert_array_equal(yoin.anneal(-(half + half.T).toarray(), reads=40, sweeps=30).states, whole.states)
    assert len(set(whole.energies)) > 5


@pytest.mark.parametrize(
    ("couplings", "settings", "message"),
    [
        ([[0, np.nan], [np.nan, 0]], {}, r"NaN or infinity at \(0, 1\)"),
        ([[0, 1], [0, 0]], {}, r"not symmetric: \(0, 1\)"),
        ([[0, 1], [1, 0]], {"initial": (0, 10)}, "initial must hold only"),
        ([[0, 1], [1, 0]], {"reads": 10**9}, "reads="),
    ],
)
def test_bad_problems_are_named(couplings, settings, message):
    with pytest.raises(ValueError, match=message):
        yoin.anneal(couplings, **settings)
