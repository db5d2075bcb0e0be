import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from reference import reservoir as reference
from scipy import sparse

from yoin import NVAR, ExcitatoryInhibitory, Reservoir
from yoin._simd.lanes import LANES
from yoin.reservoir.kernels import blocks
from yoin.reservoir.kernels.lane_loops import Loop, run_loops

CELLS = [None] + [
    ExcitatoryInhibitory(a_exc=1.1, b_exc=0.9, a_inh=0.4, b_inh=0.3, drive=drive)
    for drive in ("inside", "identity", "tanh", "gaussian")
]
MEMORIES = [{}, {"leak": 0.05}, {"leak": 0.001}, {"spectral_radius": 1.5, "input_scale": 2.0}]


def noise(*shape):
    return np.random.default_rng(0).uniform(-1, 1, shape)


def assert_matches_twin(reservoir, inputs):
    states = reservoir.fit(inputs).transform(inputs)
    np.testing.assert_allclose(states, reference.states(reservoir, inputs), atol=1e-12, rtol=0)


@pytest.mark.parametrize("cell", CELLS)
@pytest.mark.parametrize("memory", MEMORIES)
@pytest.mark.parametrize("steps", [200, 3001], ids=["serial", "lanes"])
def test_states_match_the_twin(cell, memory, steps):
    assert_matches_twin(Reservoir(units=37, cell=cell, **memory), noise(steps, 2))


def test_a_reservoir_that_latches_never_forgets_and_is_still_right():
    inputs = 0.01 * noise(5000)
    inputs[[0, 1700, 4100]] = [5, -5, 5]
    assert_matches_twin(Reservoir(weights=1.5 * np.eye(4), input_weights=np.ones((4, 1)), bias_scale=0), inputs)


def test_seams_hold_for_tiny_states():
    inputs = 1e-20 * noise(4000)
    reservoir = Reservoir(units=20, bias_scale=0).fit(inputs)
    np.testing.assert_allclose(reservoir.transform(inputs), reference.states(reservoir, inputs), atol=1e-32)


@given(st.lists(st.integers(1, 900), min_size=1, max_size=20), st.integers(100, 5000), st.sampled_from([1, 0.1]))
def test_sequences_of_any_lengths_in_blocks_of_any_size(lengths, block_rows, leak):
    sequences = np.split(noise(sum(lengths)), np.cumsum(lengths[:-1], dtype=int))
    reservoir = Reservoir(units=9, leak=leak).fit(sequences)
    first = noise(len(lengths), 9)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(blocks, "_BLOCK_ROWS", block_rows)
        results, last = reservoir.transform(sequences, state=first, return_state=True)
    for sequence, start, states, end in zip(sequences, first, results, last, strict=True):
        np.testing.assert_allclose(states, reference.states(reservoir, sequence, start), atol=1e-12)
        np.testing.assert_array_equal(end, states[-1])


def test_a_stream_continues_with_a_leak_for_each_unit():
    inputs = noise(500, 3)
    reservoir = Reservoir(units=21, leak=np.linspace(0.1, 1, 21)).fit(inputs)
    head, state = reservoir.transform(inputs[:123], return_state=True)
    whole = np.vstack([head, reservoir.transform(inputs[123:], state=state)])
    np.testing.assert_allclose(whole, reference.states(reservoir, inputs), atol=1e-12)


@pytest.mark.parametrize("cell", CELLS)
def test_closed_loops_in_lanes_match_the_twin(cell):
    reservoir = Reservoir(units=20, cell=cell).fit(noise(1, 3))
    rng, limit = np.random.default_rng(1), np.full(2, 0.8)
    loops = [
        Loop(rng.random(20), rng.random((15, 1)), 0.2 * rng.normal(size=(21, 2)), -limit, limit)
        for _ in range(LANES + 3)
    ]
    for first_fed in (0, 1):
        for loop, path in zip(loops, run_loops(reservoir.network(), loops, first_fed), strict=True):
            np.testing.assert_allclose(path, reference.clipped_loop(reservoir, *loop, first_fed), atol=1e-12)


@pytest.mark.parametrize("form", [np.asarray, sparse.coo_matrix, sparse.csc_array])
def test_own_weights_are_used_exactly(form):
    weights, input_weights, bias = 0.2 * noise(6, 6), noise(6, 2), noise(6)
    reservoir = Reservoir(weights=form(weights), input_weights=input_weights, bias=bias)
    states = reservoir.fit_transform(np.ones((2, 2)))
    drive = input_weights.sum(axis=1) + bias
    np.testing.assert_allclose(states[1], np.tanh(weights @ np.tanh(drive) + drive), atol=1e-15)


def test_a_changed_radius_holds_and_leaves_the_other_draws():
    reservoir = Reservoir(units=40).fit(noise(3))
    before = reservoir.input_weights_
    reservoir.set_params(spectral_radius=0.3, connections=4).fit(noise(3))
    assert np.abs(np.linalg.eigvals(reservoir.weights_.toarray())).max() == pytest.approx(0.3)
    np.testing.assert_array_equal(reservoir.input_weights_, before)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"units": 0}, "units=0"),
        ({"units": 10**9}, "units=1000000000"),
        ({"leak": 1.5}, "leak=1.5"),
        ({"leak": [0.5, 0.5]}, "one for each unit"),
        ({"spectral_radius": -1}, "spectral_radius=-1"),
        ({"cell": "lstm"}, "cell='lstm'"),
        ({"cell": ExcitatoryInhibitory(drive="relu")}, "drive='relu'"),
        ({"cell": ExcitatoryInhibitory(b_inh=1.0)}, "stays zero"),
        ({"weights": np.ones((2, 3))}, "square"),
        ({"weights": [[0, 0], [np.nan, 0]]}, "weights has NaN at row 1"),
        ({"input_weights": np.ones((4, 2))}, r"need \(4, 1\)"),
    ],
)
def test_bad_settings_are_named(settings, message):
    with pytest.raises(ValueError, match=message):
        Reservoir(**settings).fit(noise(5))


@pytest.mark.parametrize(("name", "features"), [("generic", ""), ("haswell", "+avx2,+fma")])
def test_kernels_are_right_on_other_processors(name, features):
    from numba.core.codegen import get_host_cpu_features

    if features and "+avx2" not in get_host_cpu_features():
        pytest.skip("this processor cannot run AVX2")
    tests = [__file__, Path(__file__).parents[1] / "simd" / "test_lanes.py", "-k", "dense or in_lanes or last_places"]
    environment = os.environ | {"NUMBA_CPU_NAME": name, "NUMBA_CPU_FEATURES": features}
    run = subprocess.run([sys.executable, "-m", "pytest", "-q", *tests], env=environment, capture_output=True)
    assert run.returncode == 0, run.stdout.decode()


@pytest.mark.parametrize("drive", [None, "inside", "identity", "tanh", "gaussian"])
@pytest.mark.parametrize(("units", "steps"), [(37, 20), (37, 3000), (300, 400)])
def test_float32_states_match_the_twin_to_their_precision(drive, units, steps):
    inputs = np.random.default_rng(0).standard_normal((steps, 2))
    cell = drive and ExcitatoryInhibitory(drive=drive)
    reservoir = Reservoir(units=units, leak=0.5, cell=cell, dtype=np.float32).fit(inputs)
    states = reservoir.transform(inputs)
    assert states.dtype == np.float32
    np.testing.assert_allclose(states, reference.states(reservoir, inputs), atol=3e-6)


@pytest.mark.parametrize(("dtype", "huge"), [("float64", 1e308), ("float32", 1e300)])
def test_an_overflow_in_the_middle_of_a_series_is_an_error(dtype, huge):
    inputs = np.zeros((5000, 2))
    inputs[2000] = huge
    cell = ExcitatoryInhibitory(drive="identity")
    with pytest.raises(RuntimeError, match="overflowed"):
        Reservoir(units=20, input_scale=9, cell=cell, dtype=dtype).fit(inputs).transform(inputs)


@pytest.mark.parametrize("setting", ["leak", "input_scale"])
def test_a_list_of_one_is_not_stretched_over_many(setting):
    with pytest.raises(ValueError, match=rf"{setting}=\[0.5\] .* one for each"):
        Reservoir(units=10, **{setting: [0.5]}).fit(np.zeros((5, 3)))


@pytest.mark.parametrize(("dtype", "tolerance"), [("float64", 1e-12), ("float32", 1e-5)])
def test_dense_weights_and_many_inputs_match_the_twin(dtype, tolerance):
    inputs = noise(900, 67)
    reservoir = Reservoir(units=41, connections=41, input_scale="auto", leak=0.7, dtype=dtype).fit(inputs)
    assert reservoir.network().weight_panels is not None
    assert reservoir.network().input_panels is not None
    expected = reference.states(reservoir, inputs)
    np.testing.assert_allclose(reservoir.transform(inputs), expected, atol=tolerance)
    np.testing.assert_allclose(reservoir.stream().step(inputs[:20]), expected[:20], atol=tolerance)


def test_scales_that_are_set_apply_to_own_weights():
    own = {"weights": noise(6, 6), "input_weights": noise(6, 1), "bias": noise(6)}
    reservoir = Reservoir(**own, spectral_radius=0.5, input_scale=0.1, bias_scale=2).fit(noise(3))
    radius = np.abs(np.linalg.eigvals(own["weights"])).max()
    np.testing.assert_allclose(reservoir.weights_.toarray(), 0.5 / radius * own["weights"])
    np.testing.assert_allclose(reservoir.input_weights_, 0.1 * own["input_weights"])
    np.testing.assert_allclose(reservoir.bias_, 2 * own["bias"])
    with pytest.raises(ValueError, match="eigenvalues of weights are 0"):
        Reservoir(weights=np.eye(5, k=-1), spectral_radius=0.5).fit(noise(3))
    with pytest.raises(ValueError, match="topology='ring' cannot apply"):
        Reservoir(weights=np.eye(5), topology="ring").fit(noise(3))


def test_intrinsic_plasticity_matches_its_twin_and_reaches_its_target():
    inputs = noise(5000, 2)
    plain, plastic = (Reservoir(units=19, leak=0.8, plasticity=target).fit(inputs) for target in (None, 0.2))
    gains, offsets = reference.plasticity(plain, np.tile(inputs, (4, 1)), 0.2, 5e-4)
    np.testing.assert_allclose(plastic.weights_.toarray(), gains[:, None] * plain.weights_.toarray(), atol=1e-9)
    np.testing.assert_allclose(plastic.bias_, gains * plain.bias_ + offsets, atol=1e-9)
    states = Reservoir(units=50, plasticity=0.2).fit_transform(inputs)
    assert np.median(states.std(axis=0)) == pytest.approx(0.2, abs=0.02)
    assert np.abs(states.mean(axis=0)).max() < 0.05


@given(st.integers(1, 3), st.integers(1, 3), st.integers(1, 3), st.integers(1, 3), st.integers(1, 29))
def test_an_nvar_matches_its_twin_in_any_two_pieces(features, delays, degree, stride, cut):
    inputs = noise(30, features)
    nvar = NVAR(delays=delays, degree=degree, stride=stride).fit(inputs)
    head, state = nvar.transform(inputs[:cut], return_state=True)
    states = np.vstack([head, nvar.transform(inputs[cut:], state)])
    np.testing.assert_allclose(states, reference.monomials(nvar, inputs), atol=1e-15)


def test_an_nvar_that_is_too_large_is_refused_at_once():
    with pytest.raises(ValueError, match="lower delays or degree"):
        NVAR(delays=1000, degree=10).fit(noise(5, 50))
