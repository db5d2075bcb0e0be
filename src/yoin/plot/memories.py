"""The picture of a recall."""

from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from numpy.typing import ArrayLike, NDArray

from yoin._base import Floats
from yoin.errors import InputError
from yoin.hopfield.results import Recall
from yoin.plot.style import BLUE, GREY, INK, ORANGE, new_figure, tidied

_MAX_CUES = 8


def recall(result: Recall, wanted: ArrayLike | None = None) -> Figure:
    """Draw a row for each cue: the wanted pattern, the cue, the recalled state, its nearest pattern, and the energy.

    Of more than eight cues, those that failed are shown first.

    Parameters
    ----------
    result : Recall
        From `HopfieldNetwork.recall`.
    wanted : array-like, optional
        What each cue should have recalled. By default, the stored pattern that is nearest to the cue.

    Returns
    -------
    Figure
        A Matplotlib figure, which `savefig` writes to a file.

    Examples
    --------
    >>> import yoin
    >>> memory = yoin.HopfieldNetwork().fit([[1, 1, 0, 0], [1, 0, 1, 0]])
    >>> figure = yoin.plot.recall(memory.recall([1, 1, 0, 1]), wanted=[1, 1, 0, 0])
    """
    result = result._as_batch()
    if wanted is None:
        numbers = _nearest_to_cues(result)
        goals, labels = result.patterns[numbers], [f"nearest to the cue: stored {number}" for number in numbers]
    elif np.size(wanted) == result.states.size:
        goals, labels = np.reshape(wanted, result.states.shape), ["wanted"] * len(result.states)
    else:
        raise InputError(f"wanted has shape {np.shape(wanted)}: give a pattern for each cue, {result.states.shape}.")
    low, high = float(result.patterns.min()), float(result.patterns.max())
    limits: dict[str, Any] = {"vmin": low, "vmax": high}
    is_right = np.isclose(result.states, goals, 0, 1e-3 * (high - low)).reshape(len(goals), -1).all(axis=1)
    shown = np.sort(np.argsort(is_right, kind="stable")[:_MAX_CUES])

    figure = new_figure(11, 0.3 + 1.8 * len(shown))
    grid = figure.subplots(len(shown), 5, squeeze=False, width_ratios=(1, 1, 1, 1, 1.5))
    for cue, (*panels, energy) in zip(shown, grid, strict=True):
        inverse = " inverted" if result.inverted[cue] else ""
        pictures = {
            labels[cue]: goals[cue],
            f"cue {cue}": result.cues[cue],
            "recalled" if is_right[cue] else "recalled: differs": result.states[cue],
            f"stored {result.closest[cue]}{inverse} is {result.distance[cue]:.3g} away": result.nearest[cue],
        }
        for axes, (title, pattern) in zip(panels, pictures.items(), strict=True):
            axes.imshow(_as_image(pattern), cmap="gray", interpolation="nearest", **limits)
            axes.set(xticks=[], yticks=[], facecolor=GREY)
            axes.set_title(title, fontsize="small")
        panels[2].title.set_color(INK if is_right[cue] else ORANGE)
        energy.plot(result.energy[cue, : result.iterations[cue] + 1], ".-", color=BLUE)
        energy.set_title(f"energy by iteration: {result.outcome[cue]}", fontsize="small")
        energy.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    return tidied(figure)


def _nearest_to_cues(result: Recall) -> NDArray[np.int64]:
    """Real values are recalled by nearness to the cue, so the result already says."""
    if result.distance.dtype.kind == "f":
        return result.closest
    middle = (float(result.patterns.min()) + float(result.patterns.max())) / 2
    cues, patterns = (part.reshape(len(part), -1) - middle for part in (result.cues, result.patterns))
    return (np.nan_to_num(cues) @ patterns.T).argmax(axis=1)


def _as_image(pattern: ArrayLike) -> Floats:
    """Anything but a 2-D pattern is folded into rows."""
    values = np.asarray(pattern, dtype=np.float64)
    if values.ndim == 2:
        return values
    width = int(np.ceil(np.sqrt(values.size)))
    return np.append(values, np.full(-values.size % width, np.nan)).reshape(-1, width)
