"""Heat maps with a row and a column for each class."""

from collections.abc import Sequence
from typing import Literal

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from .._arrays import Array, Floats
from .._text import printable
from ..geometry import angles_between_bases, smallest_angles
from ..model import SubspaceModel
from ._style import axes_for

_MOST_NAMED, _MOST_WRITTEN = 40, 12


def angle_map(
    model: SubspaceModel,
    *,
    which: Literal["smallest", "mean", "largest"] = "smallest",
    ax: Axes | None = None,
) -> Axes:
    """The principal angles between all classes, in degrees. Dark is close.

    Parameters
    ----------
    model : SubspaceModel
    which : {"smallest", "mean", "largest"}, default="smallest"
        Which of each pair's angles to show. A class of rank 0 makes none, and stays blank.
    ax : Axes, optional

    Examples
    --------
    >>> model = SubspaceModel.from_factors([[[1], [0]], [[1], [1]]], 0.1)
    >>> [text.get_text() for text in angle_map(model).texts]
    ['45', '45']
    """
    if which not in ("smallest", "mean", "largest"):
        raise ValueError(f'which must be "smallest", "mean" or "largest", not {which!r}.')
    angles = smallest_angles(model.bases)
    if which != "smallest":
        for i, j in zip(*np.triu_indices(len(angles), 1), strict=True):
            found = angles_between_bases(model.bases[i], model.bases[j])
            if found.size:
                angles[i, j] = angles[j, i] = found.mean() if which == "mean" else found[-1]
    return draw_angles(axes_for(ax), angles, model.ranks, model.classes.tolist(), which)


def draw_angles(
    ax: Axes, angles: Floats, ranks: Array, labels: Sequence[object], which: str
) -> Axes:
    blank = (np.outer(ranks, ranks) == 0) | np.eye(len(ranks), dtype=bool)
    degrees = np.ma.masked_array(np.degrees(angles), blank)
    top = np.clip(1.2 * degrees.filled(0).max(), 5, 90)
    return _draw(ax, degrees, labels, "Blues_r", top, f"{which} angle, in degrees")


def draw_confusions(ax: Axes, counts: Array, labels: Sequence[object]) -> Axes:
    errors = np.ma.masked_array(counts, np.eye(len(counts), dtype=bool) | (counts == 0))
    _draw(ax, errors, labels, "Oranges", max(errors.filled(0).max(), 1), "misclassified rows")
    ax.set(xlabel="classified as", ylabel="true class")
    return ax


def _draw(
    ax: Axes, values: Array, labels: Sequence[object], palette: str, top: float, meaning: str
) -> Axes:
    colours = colormaps[palette]
    image = ax.imshow(values, cmap=colours, vmin=0, vmax=top, interpolation="none")
    ticks = MaxNLocator(6, integer=True, steps=[1, 1.5, 2, 5, 10])
    ax.figure.colorbar(image, ax=ax, label=meaning, shrink=0.7, ticks=ticks)
    places = range(0, len(labels), -(-len(labels) // _MOST_NAMED))
    names = [printable(labels[place], 18) for place in places]
    size = "medium" if len(names) <= _MOST_WRITTEN else "x-small"
    upright = sum(map(len, names)) + len(names) > 30
    ax.set_xticks(places, names, rotation=90 * upright, parse_math=False, fontsize=size)
    ax.set_yticks(places, names, parse_math=False, fontsize=size)
    if len(labels) <= _MOST_WRITTEN:
        for row, column in np.argwhere(~np.ma.getmaskarray(values)):
            value = values[row, column]
            ink = "white" if np.mean(colours(value / top)[:3]) < 0.5 else "black"
            ax.text(column, row, f"{value:.0f}", ha="center", va="center", color=ink, size="small")
    return ax
