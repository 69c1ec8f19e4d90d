"""The control chart."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import FuncFormatter

from ..arrays import Array, Floats
from ..text import listed, printable
from ._style import COLOURS, axes_for, legend, look

_TITLES = {
    "evidence": "evidence, over the limit",
    "strangers": "fit no class, %",
    "distances": "distance, as a percentile",
    "shares": "share of the rows, %",
    "errors": "error, %",
}
# More points than this blur into a band, so neighbouring batches are then pooled.
_MOST_POINTS = 120
# More lines than this cannot be followed.
_MOST_CLASSES = 5
# Evidence is drawn up to so many times the limit, or all before an alarm would look flat.
_MOST_EVIDENCE = 1e4
# The names of the batches share about so many letters along the axis of a narrow figure.
_LETTERS_ACROSS = 40


def control_chart(monitoring: Any, quantity: str = "strangers", *, ax: Axes | None = None) -> Axes:
    """One quantity over the batches, with its usual level. Batches that show a change are shaded.

    Parameters
    ----------
    monitoring : the result of `monitor`
    quantity : {"strangers", "distances", "shares", "errors", "evidence"}, default="strangers"
    ax : Axes, optional

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from anglewise import SubspaceClassifier, monitor
    >>> X, y = load_iris(return_X_y=True)
    >>> found = monitor(SubspaceClassifier().fit(X[::2], y[::2]), X[1::2], np.arange(75) % 5)
    >>> control_chart(found).get_ylabel()
    'fit no class, %'
    """
    if quantity not in _TITLES:
        raise ValueError(f"quantity must be one of {listed(list(_TITLES))}, not {quantity!r}.")
    ax = axes_for(ax)
    n_batches = len(monitoring.batches)
    step = -(-n_batches // _MOST_POINTS)
    starts = np.arange(0, n_batches, step)
    places = (starts + np.minimum(starts + step, n_batches) - 1) / 2
    style: dict[str, Any] = {"markersize": 3, "linewidth": 1}

    def in_per_cent(counts: Array, sizes: Array) -> Floats:
        totals = np.add.reduceat(sizes, starts)
        return 100 * np.add.reduceat(counts, starts) / np.where(totals > 0, totals, np.nan)

    usual = None
    if quantity == "evidence":
        evidence = np.maximum.reduceat(monitoring.evidence, starts)
        ax.plot(places, np.minimum(evidence, _MOST_EVIDENCE), **style, **look(0))
        ax.set_yscale("log")
        ax.yaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))
        ax.minorticks_off()
        usual = 1.0
    elif quantity == "shares":
        codes = np.argsort(-monitoring.class_counts.sum(axis=0), kind="stable")[:_MOST_CLASSES]
        counts = monitoring.class_counts[:, codes].toarray()
        lines = [
            ax.plot(places, in_per_cent(column, monitoring.n_rows), **style, **look(k))[0]
            for k, column in enumerate(counts.T)
        ]
        legend(ax, lines, monitoring.classes[codes].tolist(), below=True)
    else:
        sizes = monitoring.n_labelled if quantity == "errors" else monitoring.n_rows
        values = in_per_cent(np.nan_to_num(getattr(monitoring, quantity)) * sizes, sizes)
        ax.plot(places, values, **style, **look(0))
        levels = {"strangers": monitoring.false_alarm, "errors": monitoring.baseline_error}
        level = levels.get(quantity, 0.5)
        usual = None if level is None else 100 * level
    if usual is not None:
        ax.axhline(usual, color="black", linestyle="--", linewidth=1)
    if quantity != "evidence":
        # Shares that are all 0 would otherwise get an axis of hundredths of a per cent.
        ax.set_ylim(0, max(ax.get_ylim()[1], 5))
    span = monitoring.changed_span
    if span is not None:
        ax.axvspan(span.first - 0.5, span.last + 0.5, color=COLOURS[1], alpha=0.15, linewidth=0)
    ax.set(xlim=(-0.5, n_batches - 0.5), ylabel=_TITLES[quantity])
    ax.set_xlabel("batch" if step == 1 else f"batch; each point pools {step:,}")
    _name_batches(ax, monitoring)
    return ax


def _name_batches(ax: Axes, monitoring: Any) -> None:
    n_batches = len(monitoring.batches)
    longest = _LETTERS_ACROSS // 2
    width = min(max(len(monitoring.batch_name(k)) for k in (0, n_batches - 1)), longest)
    n_gaps = max(min(_LETTERS_ACROSS // (width + 3), 6), 1)
    # The ticks are evenly spaced, and one of them is at any alarm.
    span = monitoring.changed_span
    step = max(-(-(n_batches - 1) // n_gaps), 1)
    places = range(0 if span is None else span.alarm % step, n_batches, step)
    names = [printable(monitoring.batch_name(place), longest) for place in places]
    ax.set_xticks(places, names, parse_math=False)
    ax.tick_params(labelsize="small")
