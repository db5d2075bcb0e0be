"""`to_c`."""

from importlib.resources import files
from itertools import repeat
from typing import Literal

import numpy as np
from jinja2 import Environment, StrictUndefined
from sklearn.base import ClassifierMixin

from yoin._base import Floats
from yoin._base.checks import is_auto, positive_number
from yoin._base.threads import serial_blas
from yoin._version import __version__
from yoin.errors import InputError, setting
from yoin.reservoir.export import syntax
from yoin.reservoir.export.check import Trial
from yoin.reservoir.export.quantising import quantised
from yoin.reservoir.export.rounded import RoundedNetwork, rounded
from yoin.reservoir.kernels.step import Network
from yoin.reservoir.network import FittedNetwork
from yoin.reservoir.regression.predictor import Predictor
from yoin.reservoir.regression.start_up import LazyStartUp
from yoin.reservoir.regressor import ESNRegressor

MAX_WEIGHTS = 1_000_000  # 15 MB of text, and more flash than a microcontroller has
_MAX_STATE = 30_000  # the header counts units with an int, which may have 16 bits
_COARSE_DATA = 1e-4  # a rounding, in standard deviations, from which the data's offset is the likeliest cause
_SAFE_RIDGE = 1e-8  # a hundred times what float32's rounding of the states, 1e-7, amounts to over 10,000 rows


@serial_blas()
def to_c(
    model: ESNRegressor,
    name: str = "plant",
    *,
    bits: Literal[32, 16] = 32,
    tolerance: float | Literal["auto"] = "auto",
) -> str:
    """Write a fitted regressor as one C99 header, in float32, which allocates nothing and needs only `math.h`.

    For the name "plant", it defines the type `plant_state`, and `plant_reset(plant_state *)` and
    `plant_step(plant_state *, const float *input, float *output)`. From a reset, the steps give what `predict` does.
    That is checked for the rows after the washout, by running the header's arithmetic over the training rows.

    Parameters
    ----------
    model : ESNRegressor
        With any layers, cells and feedback.
    name : str, default="plant"
        What every name in the header begins with: up to 31 letters, digits and underscores.
    bits : {32, 16}, default=32
        The size of each recurrent and input weight. The readout is corrected for their rounding. It stays in
        float32, as does the arithmetic.
    tolerance : float or "auto", default="auto"
        The most that the header may differ from `predict` after the washout, as an RMS in the targets' standard
        deviations. "auto" is 0.3 of the model's own error, but from 0.001 to 0.02.

    Returns
    -------
    str
        The header's text, in ASCII.

    Raises
    ------
    InputError
        If the model cannot be written, or would not survive its rounding. The message says what to change.

    Examples
    --------
    >>> import yoin
    >>> u, y = yoin.datasets.narma(1000)
    >>> model = yoin.ESNRegressor(yoin.Reservoir(units=30), ridge=1e-6).fit(u, y)
    >>> "void narma_step(narma_state *state, const float *input, float *output)" in yoin.to_c(model, "narma")
    True
    """
    name = syntax.checked_name(name)
    if not isinstance(bits, int | np.integer) or bits not in (32, 16):
        raise InputError(f"{setting('bits', bits)} is not allowed: give 32 or 16.")
    given = None if is_auto(tolerance) else positive_number("tolerance", tolerance)
    predictor = Predictor(_writable_network(model), model.start_up_)
    if model.start_up_.excerpts is None:
        raise InputError("This model's file kept no training rows to check a header on: fit the model again.")
    trial = Trial(predictor, model.start_up_.excerpts, model.washout_)
    allowed = trial.usual_tolerance() if given is None else np.full_like(trial.error, given)
    with np.errstate(all="ignore"):  # whatever overflows shows as a mismatch
        network = _for_header(predictor, trial, bits)
        mismatch = trial.mismatch(network)
        if not (mismatch <= allowed).all():
            fits_32_bits = bits == 16 and bool((trial.mismatch(_for_header(predictor, trial, 32)) <= allowed).all())
            raise InputError(f"{_cause(mismatch, allowed)}: {_remedy(model, trial, fits_32_bits)}.")
    return _text(model, network, name, bits, float(mismatch.max()))


def _writable_network(model: ESNRegressor) -> FittedNetwork:
    if not isinstance(model, ESNRegressor):
        remedy = "give a fitted ESNRegressor, which scales its own inputs"
        if isinstance(model, ClassifierMixin):
            remedy = "fit an ESNRegressor to a column of 0 and 1 for each class, and take its largest output"
        raise InputError(f"to_c cannot write a {type(model).__name__}: {remedy}.")
    network = model.network()
    reservoirs = [layer for layer in network.stack.layers if isinstance(layer, Network)]
    weights = network.weights.size + sum(layer.weights.size + layer.input_weights.size for layer in reservoirs)
    if weights > MAX_WEIGHTS or max(network.state_size, len(network.centre), len(network.intercept)) > _MAX_STATE:
        raise InputError(
            f"The model has {weights:,} weights and a state of {network.state_size:,}, where a header takes "
            f"{MAX_WEIGHTS:,} and {_MAX_STATE:,}: fit one with fewer units, connections or columns."
        )
    return network


def _for_header(predictor: Predictor, trial: Trial, bits: int) -> RoundedNetwork:
    if bits == 16:
        network = quantised(predictor.network, trial.excerpts.inputs, trial.settled.start)
        predictor = Predictor(network, LazyStartUp(trial.excerpts, predictor.reach))
    return rounded(predictor.network, predictor.start_up() if predictor.is_young(0) else None, bits)


def _cause(mismatch: Floats, allowed: Floats) -> str:
    worst = np.argmax(mismatch / allowed)
    if not np.isfinite(mismatch[worst]):
        return "In C this model's outputs would not be finite"
    return (
        f"In C this model would differ from predict by {mismatch[worst]:.2g} of the targets' standard deviation, "
        f"where tolerance allows {allowed[worst]:.2g}"
    )


def _remedy(model: ESNRegressor, trial: Trial, fits_32_bits: bool) -> str:
    ridge = max(_SAFE_RIDGE, 100 * float(np.max(model.ridge_)))
    steadier = f"fit it again with ridge={ridge:.0e} or more, or with more noise, so that rounding moves it less"
    if fits_32_bits:
        return f"use bits=32, or {steadier}"
    if trial.rounding_of_data() > _COARSE_DATA:
        return "float32 has too few digits for its data, so subtract each column's offset, rescale it, and fit again"
    return steadier


def _text(model: ESNRegressor, network: RoundedNetwork, name: str, bits: int, mismatch: float) -> str:
    templates = Environment(undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True, keep_trailing_newline=True)
    templates.filters.update(number=syntax.number, quoted=syntax.quoted, function_body=syntax.function_body)
    columns = model.columns_
    input_names: list[str | None] = [
        *vars(model).get("feature_names_in_", [None] * columns.features),
        *(columns.known_names or repeat(None, columns.known)),
    ]
    return templates.from_string((files(__package__) / "header.jinja").read_text(encoding="ascii")).render(
        **network._asdict(),
        table=lambda ending, values: syntax.table(f"{name}_{ending}", values),
        name=name,
        NAME=name.upper(),
        bits=bits,
        mismatch=mismatch,
        version=__version__,
        columns=columns,
        input_names=input_names,
        output_names=columns.target_names or [None] * columns.outputs,
        lowest=model.lowest_,
        highest=model.highest_,
    )
