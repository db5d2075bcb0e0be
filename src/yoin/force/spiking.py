"""FORCE learning in a network of spiking neurons."""

import math
from typing import Literal

import numpy as np

from yoin._base import Floats
from yoin._base.checks import is_auto, one_of, positive_number, real_number, whole_number
from yoin.errors import InputError
from yoin.force.base import MAX_UNITS, ForceModel
from yoin.force.records import SpikingState
from yoin.force.spiking_loop import NEURONS, SpikingEngine
from yoin.linear.rls import initial_factors

_OSCILLATION_SECONDS = 0.2  # 5 Hz, for which the paper's settings were chosen
# Autotune's factors on the paper's G and Q, which suit one sine. A signal with harmonics needs richer dynamics, and at
# the higher firing rates that these give, the noise of single spikes no longer makes its phase wander.
_GENERATOR_STRENGTHS = {"lif": (4.0, 7.0), "izhikevich": (2.0, 1.25), "theta": (6.0, 8.0)}
_SETTLING_SECONDS = 0.5  # for the burst that the first voltages set off to die away


class SpikingForceNetwork(ForceModel):
    r"""A balanced spiking network that learns to produce a signal, by FORCE.

    $$I = I_0 + G W_0 r + Q E z + Q B u, \qquad z = \phi r$$

    I is each neuron's input, and r holds the spike trains, filtered over 2 and 20 ms. Only the readout learns,
    after half a second of settling.

    Parameters
    ----------
    neuron : {"lif", "izhikevich", "theta"}, default="lif"
        Leaky integrate-and-fire, Izhikevich's or theta neurons.
    units : int, optional
        By default 2000 LIF neurons, or 1000 of the others.
    gain, feedback : float, default=1.0
        Factors on G and Q, the strengths of the static and the feedback weights that suit the neuron. Those
        are the paper's, but autotune strengthens them for a target with no inputs.
    density : float, default=0.1
        The share of $W_0$ that is not zero.
    ridge : float, optional
        RLS starts from P = I / ridge, for rates in spikes/s. By default, the neuron's usual one.
    sample_time : float or "auto", default="auto"
        The model's seconds in one sample. "auto" makes the signal oscillate at about 5 Hz, or is 0.001 without
        autotune.
    autotune : bool, default=True
        As for `ForceNetwork`.
    random_state : int, Generator or None, default=0
        Seeds the weights and the first voltages.

    Attributes
    ----------
    weights_, feedback_weights_, input_weights_, readout_ : ndarray
        $G W_0$, Q E, Q B and $\phi$, which may be edited.
    sample_time_ : float
        The sample time in use.
    state_, training_, period_, residual_, score_, follows_, input_names_
        As for `ForceNetwork`.

    References
    ----------
    Nicola and Clopath (2017). Supervised learning in spiking neural networks with FORCE training.
    Nature Communications 8, 2208.

    Examples
    --------
    >>> import numpy as np
    >>> import yoin
    >>> net = yoin.SpikingForceNetwork(units=200, autotune=False).fit(np.sin(np.arange(400) / 30))
    >>> net.simulate(100).rates.shape
    (100, 200)
    """

    _tolerance = 0.2

    def __init__(
        self,
        *,
        neuron: Literal["lif", "izhikevich", "theta"] = "lif",
        units: int | None = None,
        gain: float = 1.0,
        feedback: float = 1.0,
        density: float = 0.1,
        ridge: float | None = None,
        sample_time: float | Literal["auto"] = "auto",
        autotune: bool = True,
        random_state: int | np.random.Generator | None = 0,
    ) -> None:
        self.neuron = neuron
        self.units = units
        self.gain = gain
        self.feedback = feedback
        self.density = density
        self.ridge = ridge
        self.sample_time = sample_time
        self.autotune = autotune
        self.random_state = random_state

    def _drawn(self, attempt: int, is_tuned: bool) -> tuple[tuple[Floats, Floats, Floats], SpikingState]:
        neuron = NEURONS[one_of("neuron", self.neuron, NEURONS)]
        units = whole_number("units", neuron.units if self.units is None else self.units, most=MAX_UNITS)
        is_generator = is_tuned and not len(self.input_centre_)  # inputs must be able to overrule the dynamics
        more_static, more_feedback = _GENERATOR_STRENGTHS[self.neuron] if is_generator else (1.0, 1.0)
        density = positive_number("density", self.density, most=1)
        recurrent, fed_back, fed_in, first = self._streams(attempt, 4)
        present, static = recurrent.random((units, units)) < density, np.zeros((units, units))
        scale = real_number("gain", self.gain) * more_static * neuron.static / (density * math.sqrt(units))
        static[present] = recurrent.normal(0, scale, present.sum())
        if self.neuron != "izhikevich":  # balanced rows keep the firing rates even
            static -= present * (static.sum(axis=1) / np.maximum(present.sum(axis=1), 1))[:, None]
        strength = real_number("feedback", self.feedback) * more_feedback * neuron.feedback
        feedback = strength * fed_back.uniform(-1, 1, (units, len(self.centre_)))
        inputs = neuron.feedback * fed_in.uniform(-1, 1, (units, len(self.input_centre_)))
        variables = np.zeros((6, units))
        variables[0] = first.uniform(neuron.lowest, neuron.highest, units)
        return (static, feedback, inputs), SpikingState(variables, np.zeros(len(self.centre_)))

    def _untrained(self, attempt: int, time_scale: float | None) -> SpikingEngine:
        if self.n_hints_:
            raise InputError("hints need a ForceNetwork with learn='full'.")
        weights, state = self._drawn(attempt, is_tuned=time_scale is not None)
        usual = _OSCILLATION_SECONDS / time_scale if time_scale else 0.001
        sample_time = usual if is_auto(self.sample_time) else positive_number("sample_time", self.sample_time, most=1)
        neuron = NEURONS[self.neuron]
        engine = SpikingEngine(neuron, weights, np.zeros(weights[1].shape[::-1]), state, sample_time)
        engine.settle(_SETTLING_SECONDS)
        engine.factors = initial_factors(
            engine.units, positive_number("ridge", neuron.ridge if self.ridge is None else self.ridge)
        )
        return engine

    def _keep(self, engine: SpikingEngine) -> None:
        self.weights_, self.feedback_weights_, self.input_weights_ = self._drawn(self.attempt_, self.autotune)[0]
        self.readout_, self.sample_time_ = engine.readout[:, : engine.units].copy(), engine.sample_time
        self.neuron_ = self.neuron

    def _trained(self, state: SpikingState) -> SpikingEngine:
        static, feedback, inputs, readout = self._edited_weights(state.variables.shape[1])
        return SpikingEngine(NEURONS[self.neuron_], (static, feedback, inputs), readout, state, self.sample_time_)
