"""The evidence for a choice: a held-out figure against a rank, or against a number of columns."""

from collections.abc import Mapping

from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from ..arrays import Array, Floats
from ._style import legend, look


def draw_choice(
    ax: Axes, options: Array, shares: Mapping[str, Floats], chosen: int, titles: tuple[str, str]
) -> None:
    """A line in per cent for each of the named `shares`. The `titles` are those of the two axes."""
    handles = [
        ax.plot(options, 100 * values, markersize=3, linewidth=1, clip_on=False, **look(position))[
            0
        ]
        for position, values in enumerate(shares.values())
    ]
    handles.append(ax.axvline(chosen, color="black", linestyle=":", linewidth=1))
    ax.set_xlabel(titles[0], fontsize="small")
    ax.set_ylabel(f"{titles[1]}, in per cent", fontsize="small")
    ax.set_ylim(0, max(ax.get_ylim()[1], 1))
    ax.xaxis.set_major_locator(MaxNLocator(6, integer=True))
    ax.yaxis.set_major_locator(MaxNLocator(5))
    ax.tick_params(labelsize="small")
    legend(ax, handles, [*shares, "chosen"], below=True)
