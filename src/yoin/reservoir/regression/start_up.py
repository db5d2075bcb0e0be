"""Readouts for the first rows after a start from zero.

A tiny ridge means huge weights, which give wild outputs from a state that has not yet forgotten its start. So the
reservoir is restarted at many training rows, and a readout is fitted for each band of ages (0, 1, 2-3, 4-7 and so
on), until the model's own readout does as well as those, or as it does on settled states.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from yoin._base import Floats, Ints
from yoin._base.ragged import ranges
from yoin._base.scaling import centre_and_scale
from yoin._base.threads import serial_blas
from yoin.linear.ridge import Readout, StreamingRidge
from yoin.reservoir.network import FittedNetwork
from yoin.reservoir.regression.excerpts import Excerpts

_BAND_ROWS, _MIN_RESTARTS = 768, 48  # six rows for each weight, from enough starts to differ
_MAX_FEATURES = 128  # of a larger state, a sample of the entries will do
_AS_WELL = 1.5  # in squared error
_TOO_YOUNG_TO_TELL = 4  # after so few rows any readout may be poor, and the model's own may yet get worse
_LEAST_SHARE = 1e-11  # of the states' summed squares, as a ridge: float32's rounding is a hundredth of its root
_SLACK = 0.1  # outputs are held within this share of the targets' range outside it


class StartUp(NamedTuple):
    edges: Ints  # the age at which each band begins, and last that from which the model's own readout is used
    columns: Ints  # the entries of the state that they read
    weights: Floats  # (bands, 1 + columns, outputs), with the intercepts first
    low: Floats
    high: Floats

    @property
    def length(self) -> int:
        return int(self.edges[-1])

    def correct(self, outputs: Floats, states: Floats, ages: Ints) -> None:
        """Replace the outputs of the young states."""
        bands = np.searchsorted(self.edges, ages, side="right") - 1
        for band in np.unique(bands[ages < self.length]):
            rows, weights = np.flatnonzero(bands == band), self.weights[band]
            estimates = np.einsum("ij,jk->ik", states[np.ix_(rows, self.columns)], weights[1:]) + weights[0]
            outputs[rows] = np.clip(estimates, self.low, self.high)


class LazyStartUp:
    """Start-up readouts take longer to fit than a small model, and many uses need none. So they wait for the first."""

    def __init__(self, excerpts: Excerpts | None, reach: int) -> None:
        self.excerpts = excerpts  # None in a file that was saved without them
        self.reach = reach  # the age from which the model's own readout is used in any case
        self.fitted: StartUp | None = None

    def extended(self, inputs: list[Floats], targets: list[Floats], continues: bool) -> "LazyStartUp":
        return (
            self
            if self.excerpts is None
            else LazyStartUp(self.excerpts.extended(inputs, targets, continues), self.reach)
        )

    def get(self, network: FittedNetwork) -> StartUp:
        if self.fitted is None:
            assert self.excerpts is not None
            self.fitted = fit_start_up(network, self.excerpts, self.reach)
        return self.fitted


class YoungState(np.ndarray):
    """A state that has not settled, and so says how many rows it has taken in. It is otherwise a plain array."""

    ages: Ints | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        return with_ages, (np.asarray(self), self.ages)

    def __deepcopy__(self, memo: Any) -> Any:
        return self.copy()

    def copy(self, order: Any = "C") -> Any:
        return with_ages(np.array(self, order=order), self.ages)


def with_ages(state: Floats, ages: Ints | None) -> Floats:
    if ages is None:
        return state
    young = state.view(YoungState)
    young.ages = ages
    return young


def ages_of(state: ArrayLike | None, count: int, settled: int) -> Ints:
    """How many rows each of `count` sequences has taken in. A user's state is `settled`, unless it is zero."""
    if isinstance(state, YoungState) and state.ages is not None:
        return np.full(count, state.ages)
    return np.full(count, 0 if state is None else np.where(np.any(state, axis=-1), settled, 0))


@serial_blas()
def fit_start_up(network: FittedNetwork, excerpts: Excerpts, reach: int) -> StartUp:
    """For a network whose own readout takes over by the age `reach`."""
    stack, weights, intercept = network.stack, network.weights, network.intercept
    columns = np.unique(np.linspace(0, stack.size - 1, _MAX_FEATURES).round().astype(np.int64))
    starts, lengths = (values[:_BAND_ROWS] for values in excerpts.restarts())
    states, edges, readouts = np.zeros((len(starts), stack.size)), [0], []
    usual_error = _settled_error(network, excerpts)
    length = 0
    while (age := edges[-1]) < reach:
        width = min(max(1, age), reach - age)
        going = np.flatnonzero(lengths > age)[: max(_MIN_RESTARTS, _BAND_ROWS // width)]
        starts, lengths, states = starts[going], lengths[going], states[going]
        counts = np.minimum(width, lengths - age)
        rows, ages = ranges(starts + age, counts), ranges(np.full(len(starts), age), counts)
        usable = np.flatnonzero(~np.isnan(excerpts.targets[rows]).any(axis=1))
        if not len(usable):
            break
        seen = stack.states(np.split(excerpts.inputs[rows], np.cumsum(counts[:-1])), states)[usable]
        targets, ages = excerpts.targets[rows[usable]], ages[usable]

        sample = np.random.default_rng(0).permutation(len(seen))[:_BAND_ROWS]
        readout = _band_readout(seen[np.ix_(sample, columns)], targets[sample])
        span = np.ptp(targets[sample], axis=0)
        span[span == 0] = 1.0
        assert readout.unexplained is not None
        # A well regularised readout loses to any other on the training rows, and is still the better one on new rows.
        error = readout.unexplained * np.var(targets / span, axis=0)
        error = np.maximum(error, (usual_error / span) ** 2)
        own_errors = ((seen @ weights.T + intercept - targets) / span) ** 2
        worse = [
            young for young in np.unique(ages) if (own_errors[ages == young].mean(axis=0) > _AS_WELL * error).any()
        ]
        length = int(worse[-1]) + 1 if worse else length
        edges.append(age + width)
        readouts.append(np.vstack([readout.intercept, readout.weights]))
        if length < age + width and age + width >= _TOO_YOUNG_TO_TELL:
            break
    edges = [*(edge for edge in edges if edge < length), length]
    readouts = readouts[: len(edges) - 1]
    known = excerpts.targets[~np.isnan(excerpts.targets).any(axis=1)]
    low, high = (known.min(axis=0), known.max(axis=0)) if len(known) else (intercept, intercept)
    shape = len(readouts), 1 + len(columns), len(intercept)
    slack = _SLACK * (high - low)
    return StartUp(np.array(edges), columns, np.reshape(readouts, shape), low - slack, high + slack)


def _band_readout(states: Floats, targets: Floats) -> Readout:
    """With the ridge that cross-validation picks, unless float32 could not hold that."""
    sums = StreamingRidge("auto", states.shape[1], targets.shape[1])
    sums.add(states, targets)
    readout, least = sums.solve(), _LEAST_SHARE * len(states) * np.mean(np.square(states, dtype=np.float64))
    if readout.ridge.min() >= least:
        return readout
    sums.ridge, sums.pooled = float(least), True
    return sums.solve()


def _settled_error(network: FittedNetwork, excerpts: Excerpts) -> Floats:
    """The root mean square error of the network's own readout, over the later half of each unbroken run of rows."""
    runs = np.split(np.arange(len(excerpts.ages)), excerpts.breaks())
    later = np.concatenate([run[len(run) // 2 :] for run in runs])
    later = later[~np.isnan(excerpts.targets[later]).any(axis=1)]
    if not len(later):
        return np.zeros(len(network.intercept))
    states = network.stack.states([excerpts.inputs[run] for run in runs])[later]
    return np.hypot(*centre_and_scale(network.read_out(states) - excerpts.targets[later]))
