"""What rejection catches and costs, and where held-out rows lie against its limit."""

from collections.abc import Mapping

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import StrMethodFormatter

from ..arrays import Array, Floats
from ._style import legend, look

# More classes than this cannot be told apart by colour and marker.
_MOST_COLOURED = 6
# Ticks of an axis that is stretched near 0, in multiples of the limit.
_TICKS = np.array([0, 0.5, 1, 3, 10, 100])
# Two ids stand at least this share of the plot's height apart.
_ID_SPACING = 0.07
# Two ticks stand at least this share of an axis apart.
_TICK_SPACING = 0.12
# Rows further out than so many times the limit are drawn there, or all others would be one dot.
_FARTHEST = 100.0


def draw_rejection_curve(
    ax: Axes, rates: Floats, sensitivity: Floats | None, specificity: Floats, false_alarm: float
) -> None:
    if sensitivity is not None:
        ax.plot(100 * rates, 100 * sensitivity, label="sensitivity", markersize=4, **look(0))
    ax.plot(100 * rates, 100 * specificity, label="specificity", markersize=4, **look(1))
    ax.axvline(100 * false_alarm, color="black", linestyle="--", linewidth=1)
    ax.set(xscale="log", xlabel="false-alarm rate, in per cent", ylabel="right, in per cent")
    ticks = np.array([0.1, 0.3, 1, 2, 5, 10, 20])
    ax.set_xticks(ticks[ticks >= 100 * rates[0]])
    ax.xaxis.set_major_formatter(StrMethodFormatter("{x:g}"))
    ax.minorticks_off()
    ax.legend(fontsize="small")


def draw_held_out(
    ax: Axes, within: Floats, off: Floats, labels: Array, ids: Mapping[int, str]
) -> None:
    """Distances are multiples of the limit. `ids` names the rows at some places."""
    within = np.minimum(within, _FARTHEST)
    off = np.minimum(off, _FARTHEST)
    classes, kinds, counts = np.unique(labels, return_inverse=True, return_counts=True)
    shown = np.arange(len(classes))
    if len(classes) > _MOST_COLOURED:
        n_outside = np.bincount(kinds, within + off > 1)
        shown = np.argsort(-n_outside / counts, kind="stable")[:_MOST_COLOURED]
    series = [(kinds == code, classes[code], look(k)) for k, code in enumerate(shown)]
    if len(shown) < len(classes):
        series.insert(0, (~np.isin(kinds, shown), "other classes", {"color": "0.7"}))
    handles = [
        ax.scatter(within[rows], off[rows], s=14, alpha=0.7, linewidths=0, **style)
        for rows, _, style in series
    ]
    if len(classes) > 1:
        legend(ax, handles, [name for _, name, _ in series], below=True)
    border = np.linspace(0, 1, 100)
    ax.plot(border, 1 - border, "k--", linewidth=1)
    ax.set_xscale("function", functions=(np.arcsinh, np.sinh))
    ax.set_yscale("function", functions=(np.arcsinh, np.sinh))
    right, top = (1.2 * values.max(initial=1) for values in (within, off))
    for axis, end in [(ax.xaxis, right), (ax.yaxis, top)]:
        ticks = _TICKS[end >= _TICKS]
        # The limit always has its tick, and any that would touch it gives way.
        gaps = abs(np.arcsinh(ticks) - np.arcsinh(1)) / np.arcsinh(end)
        is_clear = (ticks == 1) | (gaps > _TICK_SPACING)
        axis.set_ticks(ticks[is_clear])
        axis.set_major_formatter(StrMethodFormatter("{x:g}"))
    ax.set(
        xlim=(0, right),
        ylim=(0, top),
        xlabel="distance within the class, over the limit",
        ylabel="distance from the class, over the limit",
    )
    height = 1.0
    for place in sorted(ids, key=lambda place: -off[place]):
        height = min(height - _ID_SPACING, max(np.arcsinh(off[place]) / np.arcsinh(top), 0.4))
        ax.annotate(
            ids[place],
            (within[place], off[place]),
            (0.98, height),
            textcoords="axes fraction",
            horizontalalignment="right",
            fontsize="small",
            parse_math=False,
            arrowprops={"arrowstyle": "-", "color": "0.6", "linewidth": 0.5, "relpos": (0, 0.5)},
        )
