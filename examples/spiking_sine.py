"""Three kinds of spiking network hold a 5 Hz sine for five seconds after learning stops."""

import numpy as np

import yoin


def measure(neuron, seed=0):
    """The free run's frequency and amplitude, and the mean firing rate."""
    sine = np.sin(2 * np.pi * 5 * np.arange(5000) / 1000)
    run = yoin.SpikingForceNetwork(neuron=neuron, sample_time=0.001, random_state=seed).fit(sine).simulate(5000)
    frequency = np.abs(np.fft.rfft(run.output - run.output.mean(), 10**6)).argmax() / 1000
    return frequency, np.sqrt(2) * run.output.std(), len(run.spike_times) / len(run.units) / 5


if __name__ == "__main__":
    for neuron in ("lif", "izhikevich", "theta"):
        print("{}: {:.3f} Hz, amplitude {:.3f}, {:.0f} spikes/s".format(neuron, *measure(neuron)))
