"""A diagram of a two-phase network's layers and paths."""

from typing import Protocol

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import FancyArrowPatch, FancyBboxPatch

from yoin.errors import InputError
from yoin.generec.graphs import Graph
from yoin.io.text import printable
from yoin.plot.style import BLUE, GREY, INK, ORANGE, literal_text, new_figure

_BOX_WIDTH, _BOX_HEIGHT, _COLUMN, _ROW = 1.5, 0.5, 2.1, 1.15  # inches


class Layered(Protocol):
    @property
    def graph_(self) -> Graph: ...


def network(model: Layered) -> Figure:
    """Draw a network's layers as boxes, with the inputs at the bottom, and its paths as arrows.

    Parameters
    ----------
    model : estimator
        A fitted GeneRec, Leabra, kinase or predictive network, or a Boltzmann machine.

    Returns
    -------
    Figure
        A path whose strength is not 1 has it written beside it.

    Examples
    --------
    >>> import yoin
    >>> figure = yoin.plot.network(yoin.PredictiveNetwork().fit("abcabc"))
    """
    if not hasattr(model, "graph_"):
        raise InputError(f"This {type(model).__name__} has no layers to draw: give a fitted two-phase network.")
    graph, levels = model.graph_, _levels(model.graph_)
    width, height = _COLUMN * max(2, *map(len, levels)), _ROW * len(levels)
    figure = new_figure(width, height + 0.3)
    axes = figure.subplots()
    axes.set(xlim=(-width / 2, width / 2), ylim=(-_ROW / 2, height - _ROW / 2), aspect="equal")
    axes.set_axis_off()

    boxes = {}
    for row, level in enumerate(levels):
        for column, name in enumerate(level):
            x, y = _COLUMN * (column - (len(level) - 1) / 2), _ROW * row
            corner, fill = (x - _BOX_WIDTH / 2, y - _BOX_HEIGHT / 2), "white" if name in graph.hidden else "#e8eaed"
            boxes[name] = FancyBboxPatch(corner, _BOX_WIDTH, _BOX_HEIGHT, "round,pad=0.03", fc=fill, ec=INK)
            axes.add_patch(boxes[name])
            label = f"{printable(name)[:20]}\n{graph.sizes[name]:,} units"
            axes.text(x, y, label, ha="center", va="center", fontsize="small", **literal_text())

    for sender, receiver, strength in graph.paths:
        label = "copy" if receiver in graph.inputs and graph.outputs else "" if strength == 1 else f"{strength:g}"
        _draw_path(axes, boxes[sender], boxes[receiver], label)
    keys = [Line2D([], [], color=BLUE, label="bottom-up"), Line2D([], [], color=ORANGE, label="top-down")]
    figure.legend(handles=keys, loc="outside lower center", ncols=2, frameon=False, fontsize="small")
    return figure


def _draw_path(axes: Axes, sender: FancyBboxPatch, receiver: FancyBboxPatch, label: str) -> None:
    (x, y), (to_x, to_y) = ((box.get_x() + _BOX_WIDTH / 2, box.get_y() + _BOX_HEIGHT / 2) for box in (sender, receiver))
    colour = BLUE if to_y > y else ORANGE if to_y < y else GREY
    if sender is receiver:
        x = to_x = x + _BOX_WIDTH / 2 + 0.02
        y, to_y, bend = y + 0.18, y - 0.18, -1.3
        arrow = FancyArrowPatch((x, y), (to_x, to_y))
    else:
        bend = -0.3 if abs(to_y - y) < 1.5 * _ROW else -0.8  # a long path goes round the layers between
        arrow = FancyArrowPatch((x, y), (to_x, to_y), patchA=sender, patchB=receiver)
    arrow.set(arrowstyle="-|>", mutation_scale=12, connectionstyle=f"arc3,rad={bend}", color=colour, clip_on=False)
    axes.add_patch(arrow)
    place = (x + to_x + bend * (to_y - y)) / 2 + 0.2, (y + to_y) / 2
    axes.text(*place, label, color=colour, va="center", fontsize="small")


def _levels(graph: Graph) -> list[list[str]]:
    """Hidden layers by their distance from the inputs, and then the outputs."""
    levels, left = [list(graph.inputs)], list(graph.hidden)
    while left:
        reached = {receiver for sender, receiver, _ in graph.paths if sender in levels[-1]}
        levels.append([name for name in left if name in reached] or left)
        left = [name for name in left if name not in levels[-1]]
    return [*levels, list(graph.outputs)] if graph.outputs else levels
