import numpy as np
import pytest
from reference import force as reference

import yoin
from yoin import ForceNetwork, SpikingForceNetwork
from yoin.force.cycles import find_cycle
from yoin.force.reference import reference_network, reference_target
from yoin.metrics import nrmse

RNG = np.random.default_rng(0)
J, U, B, X = (
    0.25 * RNG.standard_normal((37, 37)),
    RNG.uniform(-1, 1, (37, 2)),
    RNG.uniform(-1, 1, (37, 1)),
    RNG.random(37),
)
TARGET, INPUTS = np.sin(np.arange(150)[:, None] / [9, 14]), RNG.standard_normal((150, 1))


def plain(weights=J, **settings):
    return ForceNetwork(
        weights=weights, feedback_weights=U, input_weights=B, initial_state=X, autotune=False, **settings
    )


def wave(period, cycles):
    angle = 2 * np.pi * np.arange(round(cycles * period)) / period
    return np.sin(angle) + 0.5 * np.cos(2 * angle)


@pytest.fixture(scope="module")
def trained():
    return ForceNetwork().fit(wave(50, 8))


@pytest.mark.parametrize("weights", [J, J * (RNG.random(J.shape) < 0.1)], ids=["dense", "sparse"])
@pytest.mark.parametrize("learn", ["readout", "recurrent"])
def test_the_plain_algorithm_matches_its_twin(weights, learn, monkeypatch):
    monkeypatch.setattr("yoin.force.engine._CHUNK_VALUES", 37 * 33)
    net = plain(weights, learn=learn, ridge=0.5).fit(TARGET, INPUTS)
    outputs, rates, readout, learned = reference.force(weights, U, B, X, TARGET, INPUTS, 0.5, 2, learn == "recurrent")
    np.testing.assert_allclose(net.training_.error, outputs - TARGET, atol=1e-10)
    np.testing.assert_allclose(net.training_.rates, rates[:, :20], atol=1e-10)
    np.testing.assert_allclose(net.readout_, readout, atol=1e-10)
    np.testing.assert_allclose(net.weights_, learned, atol=1e-10)


def test_the_readout_is_ridge_on_the_rates_at_the_steps_that_count():
    mask = np.arange(150) % 50 < 30
    trials, inputs, masks = (np.split(part, [40, 90]) for part in (np.where(mask, TARGET.T, np.nan).T, INPUTS, mask))
    net = ForceNetwork(units=20, update_every=1, autotune=False).fit(trials, inputs, mask=masks)
    rates = net.training_.rates[mask]
    np.testing.assert_allclose(
        net.readout_.T, np.linalg.solve(rates.T @ rates + 0.1 * np.eye(20), rates.T @ TARGET[mask])
    )


def test_full_force_matches_its_twin():
    net = plain(learn="full", ridge=1.0, update_every=1).fit(TARGET, INPUTS, hints=INPUTS**2)
    expected = reference.full_force(J, U, B, net._drawn(0)[3], X, TARGET, INPUTS, INPUTS**2)
    np.testing.assert_allclose(np.vstack([net.readout_, net.weights_]), expected, atol=1e-10)


def test_the_reference_run():
    target = reference_target(4000)
    errors = reference_network().fit(target[:3000]).generate(1000) - target[3000:]
    assert np.sqrt(np.mean(errors**2)) == pytest.approx(0.003216, abs=2e-5)


@pytest.mark.parametrize("period", [7.3, 20.5, 333.33])
@pytest.mark.parametrize("noise", [0, 0.1])
def test_a_period_need_not_be_whole(period, noise):
    values = wave(period, 8)
    values += noise * np.random.default_rng(0).standard_normal(len(values))
    assert find_cycle(values[:, None], np.ones(len(values), bool)).period == pytest.approx(
        period, rel=1e-4 + noise / 30
    )


@pytest.mark.parametrize(
    ("period", "amplitude", "offset", "learn"),
    [(20.4, 100, 0, "readout"), (611.7, 0.01, 50, "readout"), (90, 1, 0, "recurrent"), (90, 1, 0, "full")],
)
def test_autotune_learns_in_the_users_units(period, amplitude, offset, learn):
    seen, future = np.split(offset + amplitude * wave(period, 12), [round(8 * period)])
    assert nrmse(future, ForceNetwork(learn=learn).fit(seen).generate(len(future))) < 0.05


def test_the_signal_comes_from_the_network(trained, tmp_path):
    yoin.save(trained, tmp_path / "net")
    copy = yoin.load(tmp_path / "net")
    np.testing.assert_array_equal(copy.generate(200), trained.generate(200))
    copy.weights_[:] = 0
    assert copy.generate(400)[200:].std() < 0.01 < trained.generate(400)[200:].std()


def test_a_run_continues_from_its_state_noise_included():
    net = plain(noise=0.1).fit(TARGET, INPUTS)
    first = net.simulate(60, INPUTS)
    pieces = np.vstack([first.output, net.generate(90, INPUTS[60:], state=first.state)])
    np.testing.assert_array_equal(pieces, net.generate(150, INPUTS))
    assert np.abs(pieces - net.set_params(noise=0).generate(150, INPUTS)).max() > 1e-3


def test_a_signal_with_no_period_is_followed_for_a_while():
    net = ForceNetwork().fit(yoin.datasets.lorenz(3000)[:, 0])
    assert net.period_ is None
    assert net.follows_ > 15


@pytest.mark.parametrize(
    ("target", "settings", "error", "message"),
    [
        (np.where(np.arange(400) == 50, np.nan, wave(50, 8)), {}, ValueError, "NaN at row 50"),
        (np.full(400, 3.0), {}, ValueError, "constant"),
        (wave(50, 8), {"learn": "magic"}, ValueError, "learn='magic'"),
        (RNG.standard_normal(200), {"units": 100}, RuntimeError, r"NRMSE of \d.*more units"),
        (wave(50, 20), {"units": 50, "tau": 0.1, "autotune": False}, RuntimeError, r"diverged at step \d+"),
    ],
)
def test_what_cannot_be_learned_gets_a_clear_answer(target, settings, error, message):
    with pytest.raises(error, match=message):
        ForceNetwork(**settings).fit(target)


@pytest.mark.parametrize("neuron", ["lif", "izhikevich", "theta"])
def test_spiking_networks_match_their_twin(neuron):
    net = SpikingForceNetwork(neuron=neuron, units=70, autotune=False).fit(wave(200, 0.5))
    run, substeps = net.simulate(30), {"lif": 20, "izhikevich": 25, "theta": 100}[neuron]
    outputs, spikes = reference.spiking(net, 30 * substeps, 0.001 / substeps)
    np.testing.assert_allclose(run.output, outputs[substeps - 1 :: substeps], atol=1e-8)
    np.testing.assert_allclose(
        np.column_stack([run.spike_times * 1000 * substeps - 1, run.spike_units]), spikes, atol=1e-6
    )


def test_a_spiking_network_learns_a_sine(tmp_path):
    sine = 40 + 3 * np.sin(2 * np.pi * np.arange(360) / 30)
    yoin.save(SpikingForceNetwork(neuron="izhikevich").fit(sine[:240]), tmp_path / "net")
    run = yoin.load(tmp_path / "net").simulate(120)
    assert nrmse(sine[240:], run.output) < 0.3
    assert len(yoin.plot.raster(run).axes[0].lines[0].get_xdata()) > 100


def test_the_pictures_show_learning(trained):
    phases = trained.phases(200)
    assert phases.before.output.std() > 0.01
    assert phases.during.weight_change[-50:].mean() < 0.05 * phases.during.weight_change[:50].mean()
    assert len(yoin.plot.phases(phases).axes) == 9
    assert len(yoin.plot.eigenvalues(trained.eigenvalues()).axes[0].lines[1].get_xdata()) == 500
