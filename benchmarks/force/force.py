"""FORCE: speed against the plain NumPy loop, and how often the defaults learn a periodic target."""

import numpy as np
from timing import best_times

import yoin
from yoin.force.reference import TRAINING_STEPS, reference_network, reference_target

SHAPES = {
    "sine": np.sin,
    "two sines": lambda a: np.sin(a) + 0.5 * np.sin(2 * a),
    "four sines": lambda a: np.sin(a) + np.sin(2 * a) / 2 + np.sin(3 * a) / 6 + np.sin(4 * a) / 3,
    "triangle": lambda a: np.arcsin(np.sin(a)),
    "rounded square": lambda a: np.tanh(3 * np.sin(a)),
    "pulse": lambda a: np.exp(2 * np.cos(a)),
}


def plain_loop(net, target):
    x, z, readout, inverse = net.initial_state.copy(), 0.0, np.zeros(len(net.weights)), np.eye(len(net.weights))
    rates = np.tanh(x)
    for value in target:
        x += 0.1 * (-x + net.weights @ rates + net.feedback_weights * z)
        rates = np.tanh(x)
        z, gain = readout @ rates, inverse @ rates
        scale = 1 / (1 + rates @ gain)
        inverse -= scale * np.outer(gain, gain)
        readout -= scale * (z - value) * gain
    return readout


def speed(units):
    net, target = reference_network(units), reference_target(TRAINING_STEPS)
    np.testing.assert_allclose(net.fit(target[:200]).readout_[0], plain_loop(net, target[:200]), atol=1e-5)
    np.ones(4_000_000)  # once freed, this makes glibc keep NumPy's temporaries, which spares the peer page faults
    single, triangle = net.weights.astype(np.float32), np.ones(units * units // 2)
    took = best_times(
        {
            "ours": lambda: net.fit(target),
            "plain": lambda: plain_loop(net, target),
            # The least that a step must do: read J, and read and write one triangle of P.
            "floor": lambda: [(single @ single[0], np.negative(triangle, out=triangle)) for _ in target],
            "defaults": lambda: yoin.ForceNetwork(units=units, autotune=False).fit(target),
            "tuned": lambda: yoin.ForceNetwork(units=units).fit(target),
        }
    )
    ours, floor, defaults = (f"{took[name] / len(target) * 1e6:.0f}" for name in ("ours", "floor", "defaults"))
    print(f"| {units} | {ours} | {took['plain'] / took['ours']:.1f}x | {floor} | {defaults} | {took['tuned']:.2f} |")


def periodic(noise, count=60, seed=0, **settings):
    """Each target's free-run NRMSE over four periods, after eight were seen."""
    rng, scores = np.random.default_rng(seed), []
    for number in range(count):
        period, amplitude = 20 * 100 ** rng.random(), 0.01 * 10_000 ** rng.random()
        angles = 2 * np.pi * (np.arange(round(12 * period)) / period + rng.random())
        signal = amplitude * list(SHAPES.values())[number % len(SHAPES)](angles) + rng.uniform(-50, 50)
        seen, future = np.split(signal, [round(8 * period)])
        try:
            net = yoin.ForceNetwork(random_state=number, **settings).fit(
                seen + noise * seen.std() * rng.standard_normal(len(seen))
            )
            scores.append(yoin.metrics.nrmse(future, net.generate(len(future))))
        except RuntimeError:
            scores.append(np.inf)
    return np.array(scores)


def main():
    print("| units | us a step | against NumPy | memory traffic alone | default wiring | autotuned fit, s |")
    print("|---|---|---|---|---|---|")
    for units in (500, 1000):
        speed(units)
    print(
        "\n| noise | targets under 0.05 | median NRMSE | worst | under 0.05 without autotune |\n|---|---|---|---|---|"
    )
    for noise in (0.0, 0.05):
        scores, plain = periodic(noise), periodic(noise, autotune=False)
        summary = f"{np.sum(scores < 0.05)} of {len(scores)} | {np.median(scores):.3f} | {scores.max():.3f}"
        print(f"| {noise:.0%} | {summary} | {np.sum(plain < 0.05)} |")
    lorenz = yoin.datasets.lorenz(10_000)[:, 0]
    follows = [yoin.ForceNetwork(random_state=seed).fit(lorenz).follows_ for seed in range(3)]
    print(f"\nLorenz x, 10,000 samples: free runs follow it for {follows} samples (55 make a Lyapunov time).")
