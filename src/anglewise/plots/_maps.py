"""Heat maps with a row and a column for each class."""

from collections.abc import Sequence
from typing import Any, Literal

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.image import AxesImage
from matplotlib.ticker import MaxNLocator
from rich.cells import cell_len

from ..arrays import Array, Floats
from ..geometry import angles_between_bases, smallest_angles
from ..model import SubspaceModel
from ._style import axes_for, name_key, tick_names, wrapped

# In a figure of the default size, more names would overlap.
_MOST_NAMED = 40
# With more classes than this, so would the numbers in the cells.
_MOST_WRITTEN = 12
# The characters of small type that fit side by side under a map as wide as a phone.
_LEVEL_CHARACTERS = 40
# A line of so many characters fits under a map of the default size.
_KEY_WIDTH = 60
# It takes this many inches of height.
_KEY_LINE_HEIGHT = 0.15


def angle_map(
    model: SubspaceModel,
    *,
    which: Literal["smallest", "mean", "largest"] = "smallest",
    ax: Axes | None = None,
) -> Axes:
    """The principal angles between all classes, in degrees. Dark is close.

    Long class names are replaced by letters, with a key under the map.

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
    labels = model.classes.tolist()
    drawn = axes_for(ax)
    degrees = _degrees(angles, model.ranks)
    top = np.clip(1.2 * degrees.filled(0).max(), 5, 90)
    image = _draw(drawn, degrees, labels, "Blues_r", (0, top))
    ticks = MaxNLocator(6, integer=True, steps=[1, 1.5, 2, 5, 10])
    meaning = f"{which} angle, in degrees"
    drawn.figure.colorbar(image, ax=drawn, label=meaning, shrink=0.7, ticks=ticks)
    key = name_key(labels[:: _step(labels)])
    if key:
        text = "\n".join(wrapped(f"{letter}: {name}", _KEY_WIDTH) for letter, name in key)
        drawn.set_xlabel(text, loc="left", fontsize="small", parse_math=False)
        if ax is None and isinstance(figure := drawn.figure, Figure):
            figure.set_figheight(figure.get_figheight() + _KEY_LINE_HEIGHT * len(text.split("\n")))
    return drawn


def draw_angles(ax: Axes, angles: Floats, ranks: Array, labels: Sequence[object]) -> None:
    """A map for a page: the shades span the angles that occur, and each cell has its number."""
    degrees = _degrees(angles, ranks)
    _draw(ax, degrees, labels, "Blues_r", (degrees.min(), degrees.max()))


def draw_confusions(ax: Axes, counts: Array, labels: Sequence[object]) -> None:
    errors = np.ma.masked_array(counts, np.eye(len(counts), dtype=bool) | (counts == 0))
    _draw(ax, errors, labels, "Oranges", (0, max(errors.filled(0).max(), 1)))
    ax.set(xlabel="classified as", ylabel="true class")


def _degrees(angles: Floats, ranks: Array) -> np.ma.MaskedArray[Any, Any]:
    blank = (np.outer(ranks, ranks) == 0) | np.eye(len(ranks), dtype=bool)
    return np.ma.masked_array(np.degrees(angles), blank)


def _step(labels: Sequence[object]) -> int:
    return -(-len(labels) // _MOST_NAMED)


def _draw(
    ax: Axes, values: Array, labels: Sequence[object], palette: str, ends: tuple[float, float]
) -> AxesImage:
    image = ax.imshow(values, cmap=palette, vmin=ends[0], vmax=ends[1], interpolation="none")
    places = range(0, len(labels), _step(labels))
    names = tick_names(labels[:: _step(labels)])
    size = "small" if len(names) <= _MOST_WRITTEN else "x-small"
    upright = len(names) * (max(map(cell_len, names)) + 1) > _LEVEL_CHARACTERS
    ax.set_xticks(places, names, rotation=90 * upright, parse_math=False, fontsize=size)
    ax.set_yticks(places, names, parse_math=False, fontsize=size)
    if len(labels) <= _MOST_WRITTEN:
        shades = image.to_rgba(values)[..., :3].mean(axis=-1)
        for row, column in np.argwhere(~np.ma.getmaskarray(values)):
            ink = "white" if shades[row, column] < 0.5 else "black"
            text = _brief(values[row, column])
            ax.text(column, row, text, ha="center", va="center", color=ink, size="small")
    return image


def _brief(value: float) -> str:
    """A number that fits a cell: 870, 1.2k, 35k."""
    for unit, suffix in [(1e6, "M"), (1e3, "k")]:
        if value >= unit:
            return f"{value / unit:.{int(value < 9.95 * unit)}f}{suffix}"
    return f"{value:.0f}"
