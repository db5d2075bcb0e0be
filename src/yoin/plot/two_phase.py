"""Pictures of GeneRec's relatives at work."""

import math
from typing import TYPE_CHECKING

import numpy as np
from matplotlib.figure import Figure
from numpy.typing import ArrayLike

from yoin._base.checks import whole_number
from yoin.errors import InputError
from yoin.generec.predictive.symbols import Symbols, as_symbols, codes_of
from yoin.generec.records import Settling
from yoin.io.text import printable
from yoin.plot.style import BLUE, INK, ORANGE, literal_text, new_figure, tidied

if TYPE_CHECKING:
    from yoin.generec.predictive.network import PredictiveNetwork

_MAX_STEPS, _MAX_SYMBOLS, _MAX_PATTERNS = 60, 30, 100


def calcium(result: Settling, sample: int = 0) -> Figure:
    """Draw a kinase network's spikes, and the calcium traces of the output unit whose rate the outcome changes most.

    Parameters
    ----------
    result : Settling
        From ``KinaseNetwork.settle``.
    sample : int, default=0
        Which of its rows to draw.

    Returns
    -------
    Figure
        The gap between the two traces at the end is what that unit learns from.

    Examples
    --------
    >>> import yoin
    >>> X, Y = [[1, 0], [0, 1]], [[0, 1], [1, 0]]
    >>> figure = yoin.plot.calcium(yoin.KinaseNetwork(max_iter=1).fit(X, Y).settle(X, Y))
    """
    if result.spiking is None:
        raise InputError("This record has no spikes: give one from a KinaseNetwork, or use yoin.plot.settling.")
    sample = whole_number("sample", sample, least=0, most=result.minus.activity[0].shape[1] - 1)
    figure = new_figure(8, 2.2 + 1.5 * len(result.layers))
    *rasters, traces = panels = figure.subplots(len(result.layers) + 1, sharex=True)
    for axes, spikes, name in zip(rasters, result.spiking.spikes, result.layers, strict=True):
        axes.plot(*np.nonzero(spikes[:, sample]), "|", color=INK, markersize=3)
        axes.set_ylabel(name)
    fast, slow = result.spiking.fast[-1][:, sample], result.spiking.slow[-1][:, sample]
    unit = np.abs(fast[-1] - slow[-1]).argmax()
    traces.plot(fast[:, unit], color=BLUE, label="CaP, fast")
    traces.plot(slow[:, unit], color=INK, label="CaD, slow")
    traces.set(ylabel=f"output unit {unit}", xlabel=result.step)
    if result.plus is not None:
        for axes in panels:
            axes.axvspan(len(result.minus.activity[0]), len(fast), color=ORANGE, alpha=0.15, lw=0, label="outcome")
    traces.legend(loc="upper left", frameon=False)
    return tidied(figure)


def next_symbols(model: "PredictiveNetwork", symbols: Symbols) -> Figure:
    """Draw what a predictive network expects after each symbol of a sequence, and what came.

    Parameters
    ----------
    model : PredictiveNetwork
        A fitted one.
    symbols : str or array-like
        The sequence. Its last 60 symbols are drawn, with the 30 that are most expected there.

    Returns
    -------
    Figure
        A Matplotlib figure, which `savefig` writes to a file.

    Examples
    --------
    >>> import yoin
    >>> figure = yoin.plot.next_symbols(yoin.PredictiveNetwork().fit("abcabc"), "abcab")
    """
    shares = model.predict_proba(symbols)[-_MAX_STEPS:]
    codes = codes_of("symbols", as_symbols("symbols", symbols), model.classes_)[-_MAX_STEPS:]
    shown = np.sort(np.argsort(-shares.sum(axis=0), kind="stable")[:_MAX_SYMBOLS])
    names = np.array([printable(symbol)[:12] for symbol in model.classes_])
    figure = new_figure(2.5 + 0.2 * len(codes), 1.3 + 0.22 * len(shown))
    axes = figure.subplots()
    image = axes.imshow(shares[:, shown].T, cmap="Blues", vmin=0, vmax=1, aspect="auto")
    axes.plot(*np.nonzero(codes[1:, None] == shown), ".", color=ORANGE, label="what came")
    axes.set_xticks(range(len(codes)), names[codes], rotation=0 if max(map(len, names)) < 3 else 90, **literal_text())
    axes.set_yticks(range(len(shown)), names[shown], **literal_text())
    axes.set(xlabel="symbol seen", ylabel="next symbol")
    figure.colorbar(image, label="probability")
    figure.legend(loc="outside upper left", frameon=False)
    return figure


def patterns(rows: ArrayLike, shape: tuple[int, int], columns: int = 10) -> Figure:
    """Draw rows as small images, such as a Boltzmann machine's samples or its ``components_``.

    Parameters
    ----------
    rows : array-like of shape (n_patterns, n_units)
        The first 100 are drawn. Values from 0 to 1 are shades of grey, and signed ones are blue and red. A NaN,
        as in a partial pattern, is orange.
    shape : (int, int)
        The height and the width of an image.
    columns : int, default=10
        The images in a line.

    Returns
    -------
    Figure
        A Matplotlib figure, which `savefig` writes to a file.

    Examples
    --------
    >>> import yoin
    >>> figure = yoin.plot.patterns([[1, 0, 0, 1], [0, 1, 1, 0]], (2, 2))
    """
    values = np.atleast_2d(np.asarray(rows, dtype=np.float64))[:_MAX_PATTERNS]
    if np.shape(shape) != (2,) or values.shape[1:] != (math.prod(shape),) or not len(values):
        raise InputError(f"shape={shape!r} does not fit rows of shape {values.shape}: give a height and a width.")
    columns, reach = min(whole_number("columns", columns), len(values)), np.abs(np.nan_to_num(values)).max()
    lines, is_signed = math.ceil(len(values) / columns), (values < 0).any()
    colours = {"cmap": "RdBu_r", "vmin": -reach} if is_signed else {"cmap": "Greys", "vmin": 0}
    figure = new_figure(0.7 * columns, 0.7 * lines)
    for place, image in enumerate(values, start=1):
        axes = figure.add_subplot(lines, columns, place, xticks=[], yticks=[], facecolor=(ORANGE, 0.4))
        axes.imshow(image.reshape(shape), vmax=reach or 1, **colours)
    return figure
