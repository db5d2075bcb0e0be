"""The fixed recurrent network."""

from typing import Any, Literal, cast

import numpy as np
from numpy.typing import ArrayLike, DTypeLike
from scipy import sparse
from sklearn.utils.validation import check_is_fitted

from yoin._base import Floats
from yoin._base.checks import (
    finite,
    is_auto,
    one_of,
    one_or_each,
    positive_number,
    real_number,
    shaped,
    side_of,
    whole_number,
)
from yoin._base.seeds import random_streams
from yoin._simd.vectors import as_panels, padded
from yoin.errors import InputError, setting
from yoin.reservoir.kernels.step import Network
from yoin.reservoir.layers.cells import Cell, formula_of
from yoin.reservoir.layers.layer import Layer
from yoin.reservoir.layers.plasticity import gains_and_offsets
from yoin.reservoir.layers.spectrum import spectral_radius
from yoin.reservoir.layers.topologies import TOPOLOGIES, Topology

Seed = int | np.random.Generator | np.random.RandomState | None

MAX_UNITS = 1_000_000
MAX_WEIGHTS = 200_000_000  # 2.4 GB, with their indices
_USUAL_RADIUS = 0.9  # the textbook's: a long memory that still fades
# From these on, dense products are quicker.
_DENSE_UNITS, _DENSE_SHARE, _DENSE_FEATURES = 32, 0.4, 64


class Reservoir(Layer):
    r"""A fixed recurrent network that turns a sequence $u$ into states $r$: an echo state network without its readout.

    $$r_t = (1 - \alpha) r_{t-1} + \alpha \tanh(A r_{t-1} + W_{in} u_t + b)$$

    Parameters
    ----------
    units : int, default=300
        The length of $r$. Your own weights set it instead.
    leak : float or array-like of shape (units,), default=1.0
        $\alpha$, above 0 and at most 1. Smaller is slower.
    spectral_radius : float, optional
        The largest modulus among the eigenvalues of $A$; for a delay line, its weight. By default it is 0.9, or
        whatever your own `weights` have.
    connections : int, default=10
        The non-zero entries in each row of a random or small-world $A$.
    topology : {"random", "ring", "delay_line", "orthogonal", "small_world"}, default="random"
        The form of $A$. A ring and an orthogonal matrix have the longest memory.
    input_scale : float, array-like of shape (features,) or "auto", optional
        Entries of $W_{in}$ are uniform within plus and minus this. "auto" is $0.5 / \sqrt{features}$. By default
        it is 1, or $1 / \sqrt{features}$ in the later layers of a stack.
    bias_scale : float, default=1.0
        The same for $b$.
    cell : callable, optional
        What takes the place of the tanh: an `ExcitatoryInhibitory`, or your own NumPy function
        `cell(recurrent, drive)` of $A r$ and $W_{in} u + b$, which is compiled into the kernels. If it has a third
        parameter, that is the unit's own last state. A function of one parameter, such as `numpy.sin`, gets the sum.
    plasticity : float, optional
        With intrinsic plasticity, `fit` adapts each unit's gain and bias to X, over 20,000 steps, so that its
        response is nearly Gaussian with this standard deviation.
    plasticity_rate : float, default=5e-4
        The learning rate of that rule.
    weights : array-like or sparse matrix of shape (units, units), optional
        Your own $A$. It is used as given, or rescaled to `spectral_radius` if you set that.
    input_weights : array-like of shape (units, features), optional
        Your own $W_{in}$. It is multiplied by `input_scale`, if you set that to numbers.
    bias : float or array-like of shape (units,), optional
        Your own $b$. It is multiplied by `bias_scale`.
    dtype : {"float64", "float32"}, default="float64"
        Of the states. "float32" is quicker and half the size, and good to about 1e-6.
    random_state : int, Generator or None, default=0
        Seeds whichever of the weights are not given.

    Attributes
    ----------
    weights_ : scipy.sparse.csr_array of shape (units, units)
        $A$. Edits to this and the next three take effect at the next call.
    input_weights_ : ndarray of shape (units, features)
        $W_{in}$, the weights from the inputs.
    bias_ : ndarray of shape (units,)
        $b$, each unit's constant input.
    leak_ : ndarray of shape (units,)
        $\alpha$, how far each unit moves in one step.

    References
    ----------
    Jaeger, Lukoševičius, Popovici and Siewert (2007). Optimization and applications of echo state networks with
    leaky-integrator neurons. Neural Networks 20, 335-352.

    Schrauwen, Wardermann, Verstraeten, Steil and Stroobandt (2008). Improving reservoirs using intrinsic
    plasticity. Neurocomputing 71, 1159-1171.

    Examples
    --------
    >>> import numpy as np, yoin
    >>> u = np.sin(np.arange(200) / 5)
    >>> yoin.Reservoir(units=50, topology="ring").fit_transform(u).shape
    (200, 50)
    >>> sine_units = yoin.Reservoir(cell=lambda recurrent, drive: np.sin(recurrent + drive))
    """

    def __init__(
        self,
        *,
        units: int = 300,
        leak: ArrayLike = 1.0,
        spectral_radius: float | None = None,
        connections: int = 10,
        topology: Topology = "random",
        input_scale: ArrayLike | Literal["auto"] | None = None,
        bias_scale: float = 1.0,
        cell: Cell | None = None,
        plasticity: float | None = None,
        plasticity_rate: float = 5e-4,
        weights: ArrayLike | sparse.sparray | sparse.spmatrix | None = None,
        input_weights: ArrayLike | None = None,
        bias: ArrayLike | None = None,
        dtype: DTypeLike = "float64",
        random_state: Seed = 0,
    ) -> None:
        self.units = units
        self.leak = leak
        self.spectral_radius = spectral_radius
        self.connections = connections
        self.topology = topology
        self.input_scale = input_scale
        self.bias_scale = bias_scale
        self.cell = cell
        self.plasticity = plasticity
        self.plasticity_rate = plasticity_rate
        self.weights = weights
        self.input_weights = input_weights
        self.bias = bias
        self.dtype = dtype
        self.random_state = random_state

    def _set_up(self, sequences: list[Floats]) -> None:
        self.cell_ = formula_of(self.cell)
        self._precision()
        given: list[Any] = [part for part in (self.weights, self.input_weights, self.bias) if np.shape(cast(Any, part))]
        units = whole_number("units", np.shape(given[0])[0] if given else self.units, most=MAX_UNITS)
        leak = one_or_each("leak", self.leak, units, "unit")
        if not ((leak > 0) & (leak <= 1)).all():
            raise InputError(f"leak={self.leak!r} is not allowed: give values above 0 and at most 1.")

        recurrent_rng, input_rng, bias_rng = random_streams(self.random_state, 3)
        self.weights_ = self._recurrent_weights(units, recurrent_rng)
        self.input_weights_ = self._input_weights(units, sequences[0].shape[1], input_rng)
        bias = bias_rng.uniform(-1, 1, units) if self.bias is None else one_or_each("bias", self.bias, units, "unit")
        self.bias_ = real_number("bias_scale", self.bias_scale) * bias
        self.leak_ = leak
        rate = positive_number("plasticity_rate", self.plasticity_rate)
        if self.plasticity is not None:
            self._adapt(sequences, positive_number("plasticity", self.plasticity, most=1), rate)

    def network(self) -> Network:
        """The fitted weights, edits included, in the form that the kernels take."""
        check_is_fitted(self)
        units, features = len(self.bias_), self.n_features_in_
        # The kernels trust their indices, so what a user or a file may have changed is checked here.
        weights = _own_weights(self.weights_, units)
        input_weights = shaped("input_weights_", self.input_weights_, (units, features))
        leak, dtype = one_or_each("leak_", self.leak_, units, "unit"), self._precision()
        is_dense = units >= _DENSE_UNITS and weights.nnz >= _DENSE_SHARE * units**2
        return Network(
            weights.indptr.astype(np.uint64),
            weights.indices.astype(np.uint32),
            weights.data.astype(dtype, copy=False),
            input_weights.astype(dtype, copy=False),
            shaped("bias_", self.bias_, (units,)).astype(dtype, copy=False),
            padded(leak, dtype),
            self.cell_,
            as_panels(weights.toarray(), dtype) if is_dense else None,
            as_panels(input_weights, dtype) if features >= _DENSE_FEATURES else None,
        )

    def snapshot(self) -> tuple[Any, ...]:
        weights = self.weights_ if isinstance(self.weights_, sparse.csr_array) else sparse.csr_array(self.weights_)
        arrays = weights.data, weights.indices, weights.indptr, self.input_weights_, self.bias_, self.leak_
        return repr(self.cell_), self.dtype, *[np.asarray(array).tobytes() for array in arrays]

    def _precision(self) -> str:
        name = np.dtype(self.dtype).name if isinstance(self.dtype, type | np.dtype) else self.dtype
        return one_of("dtype", name, ("float64", "float32"))

    def _recurrent_weights(self, units: int, rng: np.random.Generator) -> Any:
        topology = one_of("topology", self.topology, TOPOLOGIES)
        radius = _USUAL_RADIUS if self.spectral_radius is None else real_number("spectral_radius", self.spectral_radius)
        if self.weights is not None:
            if topology != "random":
                raise InputError(f"{setting('topology', topology)} cannot apply to your own weights: give only one.")
            weights = _own_weights(self.weights, units)
            return weights if self.spectral_radius is None else _rescaled(weights, radius)
        connections = min(units, whole_number("connections", self.connections))
        whole_number("connections", connections, most=MAX_WEIGHTS // units)
        if topology == "orthogonal":
            whole_number("units", units, most=int(MAX_WEIGHTS**0.5))
        weights = TOPOLOGIES[topology](units, connections, rng)
        weights.data *= radius
        return weights

    def _input_weights(self, units: int, features: int, rng: np.random.Generator) -> Floats:
        if self.input_weights is None:
            weights, automatic = rng.uniform(-1, 1, (units, features)), 0.5 / np.sqrt(features)
        else:
            weights, automatic = shaped("input_weights", self.input_weights, (units, features)), 1.0
        if self.input_scale is None:
            return weights
        scale = automatic if is_auto(self.input_scale) else self.input_scale
        return one_or_each("input_scale", scale, features, "feature") * weights

    def _adapt(self, sequences: list[Floats], deviation: float, rate: float) -> None:
        """A unit's gain and offset go into its weights, so the kernels need not know of them."""
        if self.cell is not None:
            raise InputError(f"{setting('plasticity', deviation)} is a rule for the tanh cell: leave out one of them.")
        gains, offsets = gains_and_offsets(self.network(), sequences, deviation, rate)
        self.weights_.data *= np.repeat(gains, np.diff(self.weights_.indptr))
        self.input_weights_ = gains[:, None] * self.input_weights_
        self.bias_ = gains * self.bias_ + offsets


def _own_weights(given: Any, units: int) -> Any:
    if side_of("weights", given, MAX_UNITS) != units:
        raise InputError(f"weights has shape {np.shape(given)}: give a square ({units}, {units}) matrix.")
    weights = sparse.csr_array(given, dtype=np.float64, copy=True)
    weights.check_format()
    if not np.isfinite(weights.data).all():
        finite("weights", abs(weights).sum(axis=1))
    return weights


def _rescaled(weights: Any, radius: float) -> Any:
    weights.sum_duplicates()
    weights.eliminate_zeros()
    present = spectral_radius(weights)
    if radius and not present:
        raise InputError(
            f"All the eigenvalues of weights are 0, so no factor gives {setting('spectral_radius', radius)}: "
            "leave it out, and scale the weights yourself."
        )
    return weights * (radius / present if radius else 0.0)
