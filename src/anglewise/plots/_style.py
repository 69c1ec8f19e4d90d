"""What the plots share."""

from collections.abc import Sequence
from typing import Any

from matplotlib.axes import Axes

from ._names import wrapped

# The palette of Okabe and Ito, which readers with any common colour blindness can tell apart.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
MARKERS = "os^DvP"
# Longer lines in a legend would hide over half the width of a plot.
_LEGEND_WIDTH = 32


def axes_for(ax: Axes | None) -> Axes:
    if ax is not None:
        return ax
    import matplotlib.pyplot as plt

    return plt.subplots(layout="constrained")[1]


def look(position: int) -> dict[str, Any]:
    """A colour and a marker, so that a series can be told apart in grey too."""
    return {"color": COLOURS[position % len(COLOURS)], "marker": MARKERS[position % len(MARKERS)]}


def legend(ax: Axes, handles: Sequence[Any], names: Sequence[object]) -> None:
    """A legend whose names appear as typed, also with a dollar sign or a leading underscore."""
    box = ax.legend(handles, ["-"] * len(names), fontsize="small")
    for text, name in zip(box.get_texts(), names, strict=True):
        text.set(text=wrapped(name, _LEGEND_WIDTH), parse_math=False)
