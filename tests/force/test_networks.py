import numpy as np
import pandas as pd
import pytest
from reference import force as reference

import yoin
from yoin import ForceNetwork, SpikingForceNetwork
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
    expected = reference.full_force(J, U, B, net._drawn(0).hints, X, TARGET, INPUTS, INPUTS**2)
    np.testing.assert_allclose(np.vstack([net.readout_, net.weights_]), expected, atol=1e-10)


def test_the_reference_run():
    target = reference_target(4000)
    errors = reference_network().fit(target[:3000]).generate(1000) - target[3000:]
    assert np.sqrt(np.mean(errors**2)) == pytest.approx(0.003216, abs=2e-5)


@pytest.mark.parametrize(
    ("period", "amplitude", "offset", "learn"),
    [
        (20.4, 100, 0, "readout"),
        (611.7, 0.01, 50, "readout"),
        *((90, 1, 0, learn) for learn in ("recurrent", "full", "sparse", "feedback")),
    ],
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


def test_the_default_spiking_network_learns_a_signal_with_a_harmonic():
    target = reference_target(3500)
    assert nrmse(target[3000:], SpikingForceNetwork().fit(target[:3000]).generate(500)) < 0.3


def test_the_pictures_show_learning(trained):
    phases = trained.phases(200)
    assert phases.before.output.std() > 0.01
    assert phases.during.weight_change[-50:].mean() < 0.05 * phases.during.weight_change[:50].mean()
    assert len(yoin.plot.phases(phases).axes) == 9
    assert len(yoin.plot.eigenvalues(trained.eigenvalues()).axes[0].lines[1].get_xdata()) == 500


@pytest.mark.parametrize("learn", ["sparse", "feedback"])
def test_rls_in_each_neuron_matches_its_twin(learn):
    net = plain(J * (np.random.default_rng(1).random(J.shape) < 0.5), learn=learn, ridge=0.5)
    with pytest.raises(yoin.InputError, match="leave out feedback_weights"):
        net.fit(TARGET, INPUTS)
    net.set_params(feedback_weights=None).fit(TARGET, INPUTS)
    drawn, units = net._drawn(0), len(net.weights_)
    plastic, inverse, readout = drawn.weights != 0, np.eye(37) / 0.5, np.zeros((2, 37))
    if learn == "feedback":
        plastic[:37] = plastic[:, 37:] = False

    def errors_of(step, rates):
        error = readout @ rates[:37] - TARGET[step]
        reference.rls_step(inverse, readout, rates[:37], error)
        return np.resize(error, units)

    expected = reference.each_neuron(drawn.weights, plastic, drawn.inputs, drawn.state.x, INPUTS, errors_of, 0.5, 2)
    np.testing.assert_allclose(net.weights_, expected, atol=1e-4)
    np.testing.assert_allclose(net.readout_, np.pad(readout, ((0, 0), (0, units - 37))), atol=1e-4)
    np.testing.assert_array_equal(net.weights_ != drawn.weights, plastic)
    assert not net.feedback_weights_.any()


def test_rls_in_each_neuron_of_a_dense_network_is_the_all_to_all_rule():
    each, shared = (
        ForceNetwork(weights=J, learn=learn, autotune=False).fit(TARGET).weights_ for learn in ("sparse", "recurrent")
    )
    np.testing.assert_allclose(each, shared, atol=1e-4)


def test_too_many_plastic_synapses_are_refused():
    with pytest.raises(yoin.InputError, match="lower density"):
        ForceNetwork(units=1400, density=1.0, learn="sparse", autotune=False).fit(TARGET)


@pytest.mark.parametrize(
    "net", [plain(), plain(learn="full"), SpikingForceNetwork(units=50, autotune=False)], ids=["rate", "full", "spikes"]
)
def test_after_a_reset_the_trial_before_leaves_no_trace(net):
    unlearned, learned = np.zeros(150, bool), np.ones(150, bool)
    alone = net.fit(TARGET, INPUTS, reset=True).generate(150, INPUTS)
    net.fit([-TARGET, TARGET], [INPUTS**2, INPUTS], mask=[unlearned, learned], reset=True)
    np.testing.assert_array_equal(net.generate(150, INPUTS), alone)


@pytest.mark.parametrize("trials", [4, 24])
def test_trials_from_a_reset_are_learned_and_each_run_is_a_new_trial(trials):
    time = np.arange(150)
    pulses = [np.column_stack([u * (time < 15), v * (abs(time - 55) < 8)]) for u in (-1, 1) for v in (-1, 1)]
    answers = [u * (1 + v / 2) * np.exp(-(((time - 100) / 15) ** 2)) for u in (-1, 1) for v in (-1, 1)]
    net = ForceNetwork(units=200).fit(answers * (trials // 4), pulses * (trials // 4), reset=True)
    assert max(nrmse(answer, net.generate(150, pulse)) for answer, pulse in zip(answers, pulses, strict=True)) < 0.1


def context_dependent_trials(count, rng):
    """Mante et al. (2013): two noisy streams for 70 steps, then a bump with the sign of the one that is cued."""
    inputs, cued = np.zeros((count, 100, 4)), rng.integers(2, size=count)
    means = rng.choice([-0.5, -0.3, -0.15, 0.15, 0.3, 0.5], (count, 2))
    inputs[:, :70, :2] = means[:, None] + 0.5 * rng.standard_normal((count, 70, 2))
    inputs[np.arange(count), :, 2 + cued] = 1
    signs = np.sign(means[np.arange(count), cued])
    return list(np.outer(signs, np.append(np.zeros(70), np.sin(np.pi * np.arange(30) / 30)))), list(inputs), signs


def test_autotune_finds_a_network_slow_enough_to_sum_noisy_evidence():
    rng = np.random.default_rng(0)
    (targets, inputs, _), (_, new_inputs, signs) = (context_dependent_trials(count, rng) for count in (100, 300))
    net = ForceNetwork().fit(targets, inputs, reset=True)
    assert np.mean(np.sign([net.generate(100, trial)[70:].mean() for trial in new_inputs]) == signs) >= 0.94


def test_columns_are_matched_by_name(tmp_path):
    target, inputs = pd.DataFrame(TARGET, columns=["x", "y"]), pd.DataFrame({"a": INPUTS[:, 0], "b": TARGET[:, 0]})
    net = ForceNetwork(units=30, autotune=False)
    expected = net.fit([TARGET, TARGET], [inputs.to_numpy()] * 2).generate(150, inputs.to_numpy())
    yoin.save(net.fit([target, target[["y", "x"]]], [inputs, inputs[["b", "a"]]]), tmp_path / "net")
    np.testing.assert_array_equal(yoin.load(tmp_path / "net").generate(150, inputs[["b", "a"]]), expected)
    with pytest.raises(yoin.InputError, match="inputs has no column 'b'"):
        net.generate(150, inputs.rename(columns={"b": "c"}))


def test_the_picture_has_the_target_after_learning(trained):
    def drawn(phases):
        return yoin.plot.phases(phases).axes[2].lines[0].get_ydata()

    np.testing.assert_allclose(drawn(trained.phases(100)), wave(50, 2), atol=1e-3)
    untuned = reference_network(50).fit(reference_target(3000))
    np.testing.assert_allclose(drawn(untuned.phases(500)), reference_target(3500)[3000:], atol=1e-3)
    driven = plain().fit(TARGET, INPUTS)
    assert np.isnan(driven.phases(150, INPUTS).after.target).all()
    np.testing.assert_array_equal(driven.phases(150, INPUTS, TARGET).after.target, TARGET)


def test_a_long_training_is_recorded_at_a_stride_and_its_target_still_continued():
    net = ForceNetwork(units=150).fit(wave(1500.5, 3)[:4400])
    np.testing.assert_allclose(net.phases(1000).after.target, wave(1500.5, 4)[4400:5400], atol=0.03)
