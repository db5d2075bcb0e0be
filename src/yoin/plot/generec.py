"""Pictures of a GeneRec network's insides, and of a classifier's errors."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from numpy.typing import NDArray

from yoin._base import Floats
from yoin._base.checks import whole_number
from yoin.generec.records import Settling
from yoin.io.text import printable
from yoin.plot.style import BLUE, GREY, ORANGE, literal_text, new_figure, tidied

_MAX_UNITS, _MAX_CLASSES = 50, 25


def settling(result: Settling, sample: int = 0) -> Figure:
    """Draw one sample's activities in each layer, through the minus phase and then the plus phase.

    Parameters
    ----------
    result : Settling
        From the ``settle`` of a GeneRec, Leabra or kinase network.
    sample : int, default=0
        Which of its rows to draw.

    Returns
    -------
    Figure
        A panel for each layer, with a line for each of its first 50 units, and one for the energy if there is one.

    Examples
    --------
    >>> import yoin
    >>> X, y = [[0, 0], [0, 1], [1, 0], [1, 1]], [0, 1, 1, 0]
    >>> figure = yoin.plot.settling(yoin.GeneRecClassifier().fit(X, y).settle(X, y))
    """
    sample = whole_number("sample", sample, least=0, most=result.minus.activity[0].shape[1] - 1)
    names = [*result.layers, *([] if result.minus.energy is None else ["energy"])]
    figure = new_figure(8, 0.6 + 1.6 * len(names))
    panels, done = figure.subplots(len(names), sharex=True, squeeze=False)[:, 0], 0
    for phase, colour, name in ((result.minus, BLUE, "minus phase"), (result.plus, ORANGE, "plus phase")):
        if phase is not None:
            steps = done + 1 + np.arange(len(phase.activity[0]))
            for axes, activity in zip(panels, phase.activity, strict=False):
                lines = axes.plot(steps, activity[:, sample, :_MAX_UNITS], color=colour, linewidth=0.7)
            lines[0].set_label(name)
            if phase.energy is not None:
                panels[-1].plot(steps, phase.energy[:, sample], ".-", color=colour)
            done = steps[-1]
    for axes, name in zip(panels, names, strict=True):
        axes.set_ylabel(printable(name), **literal_text())
    panels[-1].set_xlabel(result.step)
    panels[-1].xaxis.set_major_locator(MaxNLocator(integer=True))
    figure.legend(loc="outside upper center", ncols=2, frameon=False)
    return tidied(figure)


def gradient_angles(angles: Floats) -> Figure:
    """Draw, for each layer, the angle between a rule's update and the true gradient.

    Parameters
    ----------
    angles : ndarray of shape (n_layers,)
        From a GeneRec network's ``gradient_angles``.

    Returns
    -------
    Figure
        A Matplotlib figure, which `savefig` writes to a file.

    Examples
    --------
    >>> import yoin
    >>> X, y = [[0, 0], [0, 1], [1, 0], [1, 1]], [0, 1, 1, 0]
    >>> figure = yoin.plot.gradient_angles(yoin.GeneRecClassifier(max_iter=3).fit(X, y).gradient_angles(X, y))
    """
    return _angles(angles, 1, "Angle between the update and the true gradient")


def weight_angles(angles: Floats) -> Figure:
    """Draw, for each layer, the angle between the forward and the backward weights.

    Parameters
    ----------
    angles : ndarray of shape (n_layers - 1,)
        From a GeneRec network's ``weight_angles``.

    Returns
    -------
    Figure
        A Matplotlib figure, which `savefig` writes to a file.

    Examples
    --------
    >>> import yoin
    >>> X, y = [[0, 0], [0, 1], [1, 0], [1, 1]], [0, 1, 1, 0]
    >>> figure = yoin.plot.weight_angles(yoin.GeneRecClassifier(backward="random").fit(X, y).weight_angles())
    """
    return _angles(angles, 2, "Angle between forward and backward weights")


def _angles(angles: Floats, first: int, title: str) -> Figure:
    figure = new_figure(6, 3.5)
    axes = figure.subplots()
    axes.bar_label(axes.bar([str(first + layer) for layer in range(len(angles))], angles, color=BLUE), fmt="%.1f")
    axes.axhline(90, color=GREY, linestyle="--", label="unrelated")
    axes.set(title=title, xlabel="layer of weights", ylabel="degrees")
    axes.legend()
    return tidied(figure)


def confusion(counts: NDArray[np.integer[Any]], classes: Sequence[Any]) -> Figure:
    """Draw a confusion matrix, for the first 25 classes.

    Parameters
    ----------
    counts : ndarray of shape (n_classes, n_classes)
        Rows are the actual classes, and columns the predicted ones.
    classes : sequence
        Their names.

    Returns
    -------
    Figure
        A Matplotlib figure, which `savefig` writes to a file.

    Examples
    --------
    >>> import numpy as np
    >>> import yoin
    >>> figure = yoin.plot.confusion(np.array([[9, 1], [2, 8]]), ["cat", "dog"])
    """
    counts, names = counts[:_MAX_CLASSES, :_MAX_CLASSES], [printable(name)[:20] for name in classes[:_MAX_CLASSES]]
    figure = new_figure(3.5 + 0.35 * len(names), 3 + 0.35 * len(names))
    axes = figure.subplots()
    axes.imshow(counts, cmap="Blues", vmin=0)
    for (row, column), count in np.ndenumerate(counts):
        colour = "white" if count > counts.max() / 2 else "black"
        axes.text(column, row, str(count or ""), ha="center", va="center", color=colour, fontsize="small")
    axes.set_xticks(range(len(names)), names, rotation=45, ha="right", **literal_text())
    axes.set_yticks(range(len(names)), names, **literal_text())
    axes.set(xlabel="predicted", ylabel="actual")
    return figure
