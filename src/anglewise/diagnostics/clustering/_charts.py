"""The plots of the clusters: a map, their typical rows, and the angles between them."""

from itertools import combinations
from typing import Any, NamedTuple

import numpy as np

from ...arrays import Array, Integers
from ...fitting.clustering import map_of
from ...geometry import pairwise_distances
from ...model import SubspaceModel
from ...naming import Features, Naming
from ...pages import MOST_MAPPED_CLASSES, Chart, Content, map_height

# Fewer rows have too few neighbours for a map.
_LEAST_MAPPED_ROWS = 10
# So many clusters can be told apart in one plot of curves, or of bars; and so many rows of images
# fit a page.
_MOST_DRAWN = {"curve": 7, "table": 4, "image": 10}


class Shown(NamedTuple):
    """Some of the clustered rows: their `numbers`, and the rows as clustered and as `given`.

    `typical` has the places among them of each cluster's typical rows. The clusters were found in
    the `view`, and `model` has their subspaces.
    """

    numbers: Integers
    rows: Array
    given: Array
    typical: list[Integers]
    view: str
    model: SubspaceModel


def map_parts(shown: Shown, labels: Integers) -> list[Content]:
    if len(labels) < _LEAST_MAPPED_ROWS:
        return []

    def draw(ax: Any) -> None:
        from ...plots import draw_cluster_map

        draw_cluster_map(ax, map_of(shown.rows.astype(float), shown.view), labels)

    caption = (
        f"A map of {len(labels):,} rows, by t-SNE. Rows that are alike lie together, but the size "
        "of a gap means nothing. Crosses are outliers."
    )
    return [Chart(draw, caption, 4.0)]


def typical_parts(shown: Shown, naming: Naming) -> list[Content]:
    features = Features.of(naming, shown.given.shape[1])
    typical = [shown.given[places] for places in shown.typical[: _MOST_DRAWN[features.kind]]]

    def draw(ax: Any) -> None:
        from ...plots import draw_typical_rows

        draw_typical_rows(ax, typical, features)

    caption = "The rows that lie nearest to the mean of each cluster."
    if features.kind == "table":
        caption = "The mean and the deviation of the rows that lie nearest to each cluster's mean."
    if len(typical) < len(shown.typical):
        caption += f" Shown: the {len(typical)} largest clusters."
    heights = {"curve": 3.3, "table": 1.3 + 0.36 * features.n_bars, "image": 0.55 * len(typical)}
    return [Chart(draw, caption, max(heights[features.kind], 1.5))]


def angle_parts(shown: Shown) -> list[Content]:
    """For the largest clusters that have a subspace."""
    codes = np.flatnonzero(shown.model.ranks)[:MOST_MAPPED_CLASSES]
    if len(codes) < 2:
        return []
    ranks = shown.model.ranks[codes]
    distances = pairwise_distances([shown.model.bases[code] for code in codes])
    angles = np.arcsin(np.minimum(distances / np.sqrt(np.minimum.outer(ranks, ranks)), 1))

    def draw(ax: Any) -> None:
        from ...plots import draw_angles

        draw_angles(ax, angles, ranks, codes.tolist())

    caption = "The typical principal angle between each two clusters, in degrees."
    if len(codes) < len(shown.typical):
        caption += f" Shown: {len(codes)} of the clusters."
    first, second = min(combinations(range(len(codes)), 2), key=lambda pair: angles[pair])
    text = (
        f"The subspaces of clusters {codes[first]} and {codes[second]} lie closest, at a typical "
        f"angle of {np.degrees(angles[first, second]):.0f}°. At a small angle two clusters vary "
        "in the same ways, though their means may lie far apart."
    )
    if len(codes) == 2:
        return [text]
    return [text, Chart(draw, caption, map_height(codes))]
