"""Clusters: a map of their rows, and their typical rows."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from ..arrays import Array, Floats, Integers
from ..naming import Features
from ._features import draw_curve, draw_tiles
from ._inside import draw_class_means
from ._style import COLOURS, legend, look

# More numbers than this would hide the points.
_MOST_NUMBERED = 40


def draw_cluster_map(ax: Axes, places: Floats, labels: Integers) -> None:
    """Each cluster has its number on the point that is nearest to its middle."""
    for code in np.unique(labels[labels >= 0]).tolist():
        own = places[labels == code]
        ax.scatter(own[:, 0], own[:, 1], s=10, alpha=0.7, linewidths=0, **look(code))
        if code < _MOST_NUMBERED:
            x, y = own[np.linalg.norm(own - np.median(own, axis=0), axis=1).argmin()]
            box = {"boxstyle": "round,pad=0.15", "facecolor": "white", "alpha": 0.8, "linewidth": 0}
            ax.text(x, y, str(code), ha="center", va="center", size="small", bbox=box)
    outliers = places[labels < 0]
    ax.scatter(outliers[:, 0], outliers[:, 1], s=24, marker="x", color="0.3", linewidths=1)
    ax.set(xticks=[], yticks=[])


def draw_typical_rows(ax: Axes, typical: Sequence[Array], features: Features) -> None:
    """`typical` has a few rows of each cluster."""
    names = [f"cluster {code}" for code in range(len(typical))]
    if features.kind == "image":
        n_across = max(map(len, typical))
        tiles = np.full((len(typical), n_across, len(features.names)), np.nan)
        for line, rows in zip(tiles, typical, strict=True):
            line[: len(rows)] = rows
        draw_tiles(ax, tiles, features.image_size, n_across, False)
        height = features.image_size[1] + 1
        ax.set_yticks((np.arange(len(names)) + 0.5) * height - 1, names, fontsize="small")
        ax.tick_params(length=0)
    elif features.kind == "curve":
        handles = {}
        for name, rows, colour in zip(names, typical, COLOURS, strict=False):
            for row in rows:
                draw_curve(ax, features.axis, row, colour, linewidth=0.6)
                handles[name] = ax.lines[-1]
        ax.set_xlabel(features.axis_name, parse_math=False, fontsize="small")
        ax.set_ylabel(features.quantity, parse_math=False, fontsize="small")
        legend(ax, list(handles.values()), list(handles), below=True)
    else:
        tables = [pd.DataFrame(rows) for rows in typical]
        means = np.array([table.mean() for table in tables])
        deviations = np.array([table.std(ddof=0) for table in tables])
        draw_class_means(ax, means, deviations, names, features)
