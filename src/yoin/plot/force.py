"""Pictures of FORCE learning."""

import numpy as np
from matplotlib.figure import Figure
from matplotlib.patches import Circle
from numpy.typing import NDArray
from scipy.ndimage import uniform_filter1d

from yoin._base import Floats
from yoin.force.records import Phases, Run
from yoin.plot.style import BLUE, GREY, INK, ORANGE, new_figure, tidied

_MAX_POINTS, _MAX_OUTPUTS = 20_000, 3


def phases(result: Phases) -> Figure:
    """Draw the output on its target, three units' rates and the weight changes, before, during and after learning.

    Of many outputs, the three that vary most are drawn.

    Parameters
    ----------
    result : Phases
        From a network's `phases`.

    Returns
    -------
    Figure
        A Matplotlib figure, which `savefig` writes to a file.

    Examples
    --------
    >>> import numpy as np
    >>> import yoin
    >>> net = yoin.ForceNetwork(units=200).fit(np.sin(np.arange(300) / 6))
    >>> figure = yoin.plot.phases(net.phases(100))
    """
    figure = new_figure(11, 6)
    grid = figure.subplots(3, 3, sharex="col", sharey="row", width_ratios=(1, 3, 1))
    runs = {"Before learning": result.before, "During learning": result.during, "After learning": result.after}
    spacing = 1.1 * np.ptp(result.during.rates[:, :3]) or 1.0
    outputs = np.argsort(-_columns(result.during.target).std(axis=0))[:_MAX_OUTPUTS]
    for (title, run), (top, middle, bottom) in zip(runs.items(), grid.T, strict=True):
        shown = slice(None, None, len(run.time) // _MAX_POINTS + 1)
        time, rates = run.time[shown], run.rates[shown, :3]
        top.set_title(title, loc="left")
        top.plot(time, _columns(run.target)[shown, outputs], color=GREY, linewidth=3, alpha=0.6)
        top.plot(time, _columns(run.output)[shown, outputs], color=BLUE, linewidth=1)
        middle.plot(time, rates + spacing * np.arange(rates.shape[1]), color=INK, linewidth=0.8)
        if run.weight_change.any():
            average = uniform_filter1d(run.weight_change, max(1, len(run.time) // 60))
            bottom.semilogy(time, np.where(average > 1e-14, average, np.nan)[shown], color=ORANGE)
        else:
            bottom.text(0.5, 0.5, "no change", ha="center", color=GREY, transform=bottom.transAxes)
        bottom.set_xlabel("samples")
    for axes, label in zip(grid[:, 0], ("output (target in grey)", "three units' rates", "weight change"), strict=True):
        axes.set_ylabel(label)
    grid[1, 0].set_yticks([])
    return tidied(figure)


def raster(run: Run, neurons: int = 100) -> Figure:
    """Draw a spiking network's spikes.

    Parameters
    ----------
    run : Run
        From `SpikingForceNetwork.simulate`, or its `training_`.
    neurons : int, default=100
        How many of the recorded neurons to show.

    Returns
    -------
    Figure
        A Matplotlib figure, which `savefig` writes to a file.

    Examples
    --------
    >>> import numpy as np
    >>> import yoin
    >>> net = yoin.SpikingForceNetwork(units=200, autotune=False).fit(np.sin(np.arange(400) / 30))
    >>> figure = yoin.plot.raster(net.simulate(200))
    """
    figure = new_figure(10, 4)
    axes, shown = figure.subplots(), np.isin(run.spike_units, run.units[:neurons])
    axes.plot(run.spike_times[shown], run.spike_units[shown], "|", color=INK, markersize=2)
    axes.set(xlabel="seconds", ylabel="neuron")
    return tidied(figure)


def eigenvalues(spectra: tuple[NDArray[np.number], NDArray[np.number]]) -> Figure:
    """Draw the connections' spectrum before and after learning. Modes to the right of 1 are unstable at rest.

    Parameters
    ----------
    spectra : (ndarray, ndarray)
        From `ForceNetwork.eigenvalues`.

    Returns
    -------
    Figure
        A Matplotlib figure, which `savefig` writes to a file.

    Examples
    --------
    >>> import numpy as np
    >>> import yoin
    >>> net = yoin.ForceNetwork(units=200).fit(np.sin(np.arange(300) / 6))
    >>> figure = yoin.plot.eigenvalues(net.eigenvalues())
    """
    figure = new_figure(6.5, 5.5)
    axes = figure.subplots()
    for values, colour, label in zip(spectra, (GREY, BLUE), ("before learning", "after learning"), strict=True):
        axes.plot(values.real, values.imag, ".", color=colour, markersize=4, label=label)
    axes.add_patch(Circle((0, 0), 1, fill=False, color=GREY, linewidth=0.6))
    axes.axvline(1, color=ORANGE, linewidth=0.8)
    axes.set(xlabel="real part", ylabel="imaginary part")
    axes.set_aspect("equal", adjustable="datalim")
    axes.legend()
    return tidied(figure)


def _columns(values: Floats) -> Floats:
    return values[:, None] if values.ndim == 1 else values
