"""The look that all plots share: colours, legends, and class names that are never cut short."""

import textwrap
from collections.abc import Sequence
from itertools import count, islice, product
from string import ascii_uppercase
from typing import Any

from matplotlib.axes import Axes
from rich.cells import cell_len

from ..text import printable

# The palette of Okabe and Ito, which readers with any common colour blindness can tell apart.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
MARKERS = "os^DvP"
# Longer lines in a legend would hide over half the width of a plot.
_LEGEND_WIDTH = 32
# A longer name beside an axis would take over a third of a figure as wide as a phone.
_WIDEST_TICK = 16


def axes_for(ax: Axes | None) -> Axes:
    if ax is not None:
        return ax
    import matplotlib.pyplot as plt

    return plt.subplots(layout="constrained")[1]


def look(position: int) -> dict[str, Any]:
    """A colour and a marker, so that a series can be told apart in grey too."""
    return {"color": COLOURS[position % len(COLOURS)], "marker": MARKERS[position % len(MARKERS)]}


def legend(ax: Axes, handles: Sequence[Any], names: Sequence[object], below: bool = False) -> None:
    """A legend whose names appear as typed, also with a dollar sign or a leading underscore."""
    placeholders = ["-"] * len(names)
    if below:
        n_columns = 1 if name_key(names) else 3
        place: Any = {"loc": "upper center", "bbox_to_anchor": (0.5, -0.25), "ncols": n_columns}
        box = ax.legend(handles, placeholders, fontsize="small", frameon=False, **place)
    else:
        box = ax.legend(handles, placeholders, fontsize="small")
    for text, name in zip(box.get_texts(), names, strict=True):
        text.set(text=wrapped(name, _LEGEND_WIDTH), parse_math=False)


def tick_names(labels: Sequence[object]) -> list[str]:
    """The names if all are short, and otherwise the letters that `name_key` explains."""
    return [letter for letter, _ in name_key(labels)] or list(map(printable, labels))


def name_key(labels: Sequence[object]) -> list[tuple[str, str]]:
    """A letter and the whole name of each label; nothing if all names fit beside an axis."""
    names = list(map(printable, labels))
    if all(cell_len(name) <= _WIDEST_TICK for name in names):
        return []
    letters = ("".join(word) for n in count(1) for word in product(ascii_uppercase, repeat=n))
    return list(zip(islice(letters, len(names)), names, strict=True))


def wrapped(name: object, width: int) -> str:
    """The whole name, in lines of at most this many characters."""
    return textwrap.fill(printable(name), width, drop_whitespace=False)
