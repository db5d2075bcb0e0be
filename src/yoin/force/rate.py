"""FORCE learning in a network of rate units."""

from typing import Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse
from sklearn.utils.validation import check_is_fitted

from yoin._base import Floats
from yoin._base.checks import is_auto, one_of, positive_number, real_number, shaped, side_of, whole_number
from yoin._base.threads import interruptible
from yoin.errors import InputError
from yoin.force.base import MAX_UNITS, ForceModel
from yoin.force.rate_loop import (
    EACH_NEURON,
    FULL,
    READOUT,
    RECURRENT,
    STEPS_A_TAU,
    TAUS_PER_OSCILLATION,
    RateEngine,
    rate_weights,
    steps_a_sample,
    trained_engine,
)
from yoin.force.records import RateState
from yoin.force.weights import InitialNetwork, feedback_units, random_weights, with_feedback_network

_MODES = {"readout": READOUT, "recurrent": RECURRENT, "sparse": EACH_NEURON, "feedback": EACH_NEURON, "full": FULL}
_DENSITY, _PLASTIC_SENDERS = 0.1, 120  # for "auto": the paper's, and enough senders for a unit to learn reliably


class ForceNetwork(ForceModel):
    r"""A chaotic rate network that learns to produce a signal, by FORCE.

    $$\tau \dot x = -x + J r + U z + B u, \qquad r = \tanh x, \qquad z = W r$$

    Here x holds the units' activations, r their rates, u the inputs and z the output. Recursive least squares (RLS)
    changes the readout W while the network runs, so that z stays close to the target.

    Parameters
    ----------
    units : int, default=500
        The number of units, which is the length of x. Your own `weights` set it instead.
    gain : float, default=1.5
        The entries of J that are not zero have variance `gain**2 / (density * units)`. Above 1, it is chaotic.
    density : float or "auto", default="auto"
        The chance that an entry of J is not zero. "auto" is 0.1 or, for `learn="sparse"`, 120 senders to a unit.
    ridge : float, default=0.1
        The penalty on large weights: RLS starts from P = I / ridge. The papers call it alpha.
    update_every : int, default=2
        Steps of 0.1 tau between updates; without autotune, samples.
    tau : float or "auto", default="auto"
        The time constant, in samples. "auto" follows the signal, or is 10 without autotune.
    learn : {"readout", "feedback", "sparse", "recurrent", "full"}, default="readout"
        What learns besides W. Only "readout" feeds z back.

        - "readout": nothing.
        - "feedback": the synapses onto a separate feedback network, whose units follow the others in x.
        - "sparse": each unit's own synapses in J, by an RLS of its own.
        - "recurrent": every row of J, by the same change as W, which makes J dense.
        - "full": all of J, to match a teacher network that is driven by the target (full-FORCE).
    noise : float, default=0.0
        The standard deviation that white noise alone would give x.
    autotune : bool, default=True
        Find the target's scale and time scale, check a free run on a held-out part, and redraw where that fails.
        False is the plain algorithm: one pass, no rescaling, and one Euler step a sample.
    weights : array-like or sparse matrix of shape (units, units), optional
        The recurrent weights J, gain included.
    feedback_weights, input_weights, initial_state : array-like, optional
        The feedback weights U, the input weights B, and the first x.
    random_state : int, Generator or None, default=0
        Seeds what is not given.

    Attributes
    ----------
    weights_, feedback_weights_, input_weights_, readout_ : ndarray
        J, U, B and W, which may be edited.
    tau_ : float
        The time constant in use, in samples.
    state_ : RateState
        Where a run starts.
    training_ : Run
        The record of the learning.
    period_ : float or None
        The period that autotune found, in samples.
    residual_ : float or None
        How far the target departs from its fitted cycle, in standard deviations.
    score_ : float or None
        The NRMSE of autotune's held-out free run: against the fitted cycle, if there is one.
    follows_ : float or None
        The samples for which that run stayed within 0.4 standard deviations.
    input_names_ : list of str or None
        The inputs' columns, if they came in a table.

    References
    ----------
    Sussillo and Abbott (2009). Generating coherent patterns of activity from chaotic neural networks.
    Neuron 63, 544-557.

    DePasquale, Cueva, Rajan, Escola and Abbott (2018). full-FORCE: a target-based method for training recurrent
    networks. PLOS ONE 13, e0191527.

    Examples
    --------
    >>> import numpy as np
    >>> import yoin
    >>> wave = np.sin(2 * np.pi * np.arange(400) / 40)
    >>> net = yoin.ForceNetwork().fit(wave[:320])
    >>> round(net.period_, 1), bool(np.abs(net.generate(80) - wave[320:]).max() < 0.05)
    (40.0, True)
    """

    _tolerance = 0.025

    def __init__(
        self,
        *,
        units: int = 500,
        gain: float = 1.5,
        density: float | Literal["auto"] = "auto",
        ridge: float = 0.1,
        update_every: int = 2,
        tau: float | Literal["auto"] = "auto",
        learn: Literal["readout", "feedback", "sparse", "recurrent", "full"] = "readout",
        noise: float = 0.0,
        autotune: bool = True,
        weights: ArrayLike | sparse.sparray | None = None,
        feedback_weights: ArrayLike | None = None,
        input_weights: ArrayLike | None = None,
        initial_state: ArrayLike | None = None,
        random_state: int | np.random.Generator | None = 0,
    ) -> None:
        self.units = units
        self.gain = gain
        self.density = density
        self.ridge = ridge
        self.update_every = update_every
        self.tau = tau
        self.learn = learn
        self.noise = noise
        self.autotune = autotune
        self.weights = weights
        self.feedback_weights = feedback_weights
        self.input_weights = input_weights
        self.initial_state = initial_state
        self.random_state = random_state

    def eigenvalues(self) -> tuple[NDArray[np.number], NDArray[np.number]]:
        """The spectrum before and after learning, for `yoin.plot.eigenvalues`.

        Returns
        -------
        before, after : ndarray of shape (units,)
            Of J as it was drawn, and of the whole loop J + U W as it is now.
        """
        check_is_fitted(self, "state_")
        before, after = self._drawn(self.attempt_).weights, self.weights_ + self.feedback_weights_ @ self.readout_
        return interruptible(np.linalg.eigvals, before), interruptible(np.linalg.eigvals, after)

    def _drawn(self, attempt: int) -> InitialNetwork:
        size = self.units if self.weights is None else side_of("weights", self.weights, MAX_UNITS)
        units = whole_number("units", size, most=MAX_UNITS)
        outputs, inputs = len(self.centre_), len(self.input_centre_)
        recurrent, fed_back, fed_in, hinted, first, noise, second = self._streams(attempt, 7)
        if self.weights is None:
            usual = min(1.0, _PLASTIC_SENDERS / units) if self.learn == "sparse" else _DENSITY
            density = usual if is_auto(self.density) else positive_number("density", self.density, most=1)
            weights = random_weights(recurrent, (units, units), density, real_number("gain", self.gain))
        else:
            weights = shaped("weights", self.weights, (units, units))

        def given_or(name: str, drawn: Floats) -> Floats:
            return drawn if getattr(self, name) is None else shaped(name, getattr(self, name), drawn.shape)

        feedback = fed_back.uniform(-1, 1, (units, outputs))
        if self.learn == "recurrent":  # each unit learns from one output's error
            feedback = 1.0 * (np.arange(units)[:, None] % outputs == np.arange(outputs))
        elif _MODES[self.learn] == EACH_NEURON:
            if self.feedback_weights is not None:
                raise InputError(f"learn={self.learn!r} does not feed the output back: leave out feedback_weights.")
            feedback = np.zeros((units, outputs))
        x = given_or("initial_state", 0.5 * first.standard_normal(units))
        drawn = InitialNetwork(
            weights,
            given_or("feedback_weights", feedback),
            given_or("input_weights", fed_in.uniform(-1, 1, (units, inputs))),
            hinted.uniform(-1, 1, (units, self.n_hints_)),
            RateState(x, np.zeros(outputs), dict(noise.bit_generator.state)),
        )
        return with_feedback_network(drawn, second) if self.learn == "feedback" else drawn

    def _untrained(self, attempt: int, time_scale: float | None) -> RateEngine:
        mode = _MODES[one_of("learn", self.learn, _MODES)]
        if self.n_hints_ and mode != FULL:
            raise InputError(f"hints need learn='full', but learn={self.learn!r}.")
        update_every, ridge = whole_number("update_every", self.update_every), positive_number("ridge", self.ridge)
        usual = time_scale / TAUS_PER_OSCILLATION if time_scale else STEPS_A_TAU
        tau, substeps = usual if is_auto(self.tau) else positive_number("tau", self.tau), 1
        if time_scale:
            substeps = steps_a_sample(tau)
            update_every = round(update_every * tau * substeps / STEPS_A_TAU)
        drawn = self._drawn(attempt)
        wires = rate_weights(
            drawn.weights, drawn.feedback, drawn.inputs, drawn.hints, always_sparse=mode == EACH_NEURON
        )
        readout = np.zeros(drawn.feedback.shape[::-1])
        engine = RateEngine(wires, readout, drawn.state, tau, substeps, real_number("noise", self.noise))
        generator = engine.units - feedback_units(engine.outputs) if self.learn == "feedback" else engine.units
        engine.start_learning(mode, ridge, update_every, read_units=generator)
        if mode == EACH_NEURON:
            senders = np.count_nonzero(drawn.weights[:, :generator], axis=1)
            if self.learn == "feedback":
                senders[:generator] = 0
            engine.make_plastic(senders, ridge)
        return engine

    def _keep(self, engine: RateEngine) -> None:
        drawn = self._drawn(self.attempt_)
        self.readout_, learned_rows = np.split(engine.readout[:, : engine.units].copy(), [engine.outputs])
        self.weights_, self.feedback_weights_ = drawn.weights, np.zeros(drawn.feedback.shape)
        if engine.mode == READOUT:
            self.feedback_weights_ = drawn.feedback
        elif engine.mode == RECURRENT:
            self.weights_ += drawn.feedback @ self.readout_
        elif engine.mode == FULL:
            self.weights_ = learned_rows
        else:
            self.weights_ = engine.sparse_weights()
        self.input_weights_, self.tau_, self.substeps_ = drawn.inputs, engine.tau, engine.substeps

    def _trained(self, state: RateState) -> RateEngine:
        return trained_engine(self._edited_weights(len(state.x)), state, self.tau_, self.substeps_, self.noise)
