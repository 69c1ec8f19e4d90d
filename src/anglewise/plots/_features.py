"""Values for each of the user's columns: curves along an axis, images, or bars with names."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.ticker import MaxNLocator

from ..arrays import Array, Floats
from ._style import COLOURS, tick_names

# A step along the axis that is so many times the usual one is a range that was cut out.
_CUT = 5
# A band of so many standard deviations holds about 95% of usual residuals.
USUAL_BAND = 2
_SIGNED = LinearSegmentedColormap.from_list("signed", [COLOURS[1], "white", COLOURS[0]])


def panels(ax: Axes, n_rows: int, n_columns: int, **sharing: Any) -> list[Axes]:
    """Several axes in the place of these."""
    figure = ax.figure
    figure.clear()
    return list(np.ravel(figure.subplots(n_rows, n_columns, **sharing)))


def draw_curve(
    ax: Axes, axis: Floats, values: Floats, color: str = COLOURS[0], linewidth: float = 1
) -> None:
    ax.plot(*broken(axis, values), color=color, linewidth=linewidth)
    ax.set_xlim(axis[0], axis[-1])
    ax.xaxis.set_major_locator(MaxNLocator(5, integer=True))
    ax.yaxis.set_major_locator(MaxNLocator(4))
    ax.tick_params(labelsize="small")


def draw_band(ax: Axes, axis: Floats, deviations: Floats, middle: Floats | float = 0.0) -> None:
    places, low = broken(axis, middle - USUAL_BAND * deviations)
    _, high = broken(axis, middle + USUAL_BAND * deviations)
    ax.fill_between(places, low, high, color="0.8", linewidth=0.6)


def draw_signed_curve(ax: Axes, axis: Floats, values: Floats) -> None:
    """Blue above 0, and orange under it."""
    draw_curve(ax, axis, np.zeros(len(axis)), color="black", linewidth=0.5)
    places, heights = broken(axis, values)
    for part, colour in [
        (np.maximum(heights, 0), COLOURS[0]),
        (np.minimum(heights, 0), COLOURS[1]),
    ]:
        ax.fill_between(places, part, color=colour, linewidth=0.4, step="mid")


def draw_image(
    ax: Axes, values: Floats, size: tuple[int, int], title: str, like: Floats | None = None
) -> None:
    """In the grey scale of `like`; without it, blue above 0 and orange under it."""
    reach = np.nanmax(np.abs(values), initial=0.0) or 1.0
    low, high = (-reach, reach) if like is None else (np.nanmin(like), np.nanmax(like))
    high = high if high > low else low + 1
    colours = _SIGNED if like is None else "gray"
    pixels = values.reshape(size[::-1])
    image = ax.imshow(pixels, cmap=colours, vmin=low, vmax=high, interpolation="none")
    bar = ax.figure.colorbar(image, ax=ax, shrink=0.8, ticks=MaxNLocator(3))
    bar.ax.tick_params(labelsize="small")
    ax.set(xticks=[], yticks=[])
    ax.set_title(title, fontsize="small")


def draw_tiles(
    ax: Axes,
    vectors: Floats,
    size: tuple[int, int],
    n_across: int,
    is_signed: bool,
    meaning: str = "",
) -> None:
    """Images side by side on one scale: in grey, or blue above 0 and orange under it."""
    width, height = size
    tiles = vectors.reshape(-1, n_across, height, width)
    tiles = np.pad(tiles, [(0, 0), (0, 0), (0, 1), (0, 1)], constant_values=np.nan)
    pixels = tiles.swapaxes(1, 2).reshape(-1, n_across * (width + 1))[:-1, :-1]
    if is_signed:
        reach = np.nanmax(np.abs(vectors), initial=0.0) or 1.0
        image = ax.imshow(pixels, cmap=_SIGNED, vmin=-reach, vmax=reach, interpolation="none")
        bar = ax.figure.colorbar(image, ax=ax, shrink=0.8, ticks=MaxNLocator(3))
        bar.ax.tick_params(labelsize="small")
        bar.set_label(meaning, fontsize="small")
        bar.ax.set_ylim(0 if (vectors >= 0).all() else -reach, reach)
    else:
        ax.imshow(pixels, cmap="gray", interpolation="none")
    ax.set(xticks=[], yticks=[])


def draw_bars(ax: Axes, values: Floats, names: Sequence[object], meaning: str) -> None:
    """Blue above 0, and orange under it."""
    places = np.arange(len(values))
    ax.barh(places, values, color=np.where(values >= 0, COLOURS[0], COLOURS[1]).tolist())
    ax.set_yticks(places, tick_names(names), parse_math=False)
    ax.axvline(0, color="black", linewidth=0.5)
    ax.set_ylim(len(values) - 0.4, -0.6)
    ax.xaxis.set_major_locator(MaxNLocator(3))
    ax.set_xlabel(meaning, fontsize="small")
    ax.tick_params(labelsize="small")


def broken(axis: Floats, values: Floats) -> tuple[Array, Array]:
    steps = np.abs(np.diff(axis))
    cuts = np.flatnonzero(steps > _CUT * np.median(steps)) + 1
    return np.insert(axis, cuts, axis[cuts]), np.insert(values.astype(float), cuts, np.nan)
