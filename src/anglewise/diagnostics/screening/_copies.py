"""Rows that are copies or replicates of each other, and so must not straddle a fold."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import stats
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from ..._arrays import Array, Floats, Integers, row_blocks, thinned
from ..._labels import class_members

# Rows are compared by random projections, which take about 64 MB, in so few and so many dimensions.
_PROJECTED_CELLS, _DIMENSIONS = 2**24, (16, 256)
# So many leading directions are cut down to the last of them. In spectra they hold baselines and
# gains, in which even replicates differ.
_LEVELLED_DIRECTIONS = 10
# Those directions and the scales of the columns come from up to so many rows.
_SCALING_ROWS = 1000
# About so many pairs are compared in all, within patches of nearby rows of at least this size.
_COMPARED_PAIRS, _LEAST_PATCH = 2**25, 128
# A row may have so many near copies. Its further neighbours, up to the second number, show in how
# many dimensions the rows spread.
_MOST_COPIES, _NEIGHBOURS = 9, 16
# Near copies lie within this share of the distance to the next row, and so near that chance would
# put any rows there in under the second share of tables.
_NEAR, _BY_CHANCE = 0.3, 0.01
# Runs of replicates are up to so long. A step within one must be shorter than a step between two
# this often, and beyond chance at this level.
_LONGEST_RUN, _SHORTER_SHARE, _RUN_LEVEL = 10, 0.65, 5e-4


@dataclass(frozen=True, eq=False)
class Copies:
    """Rows that are equal or nearly so, and are not all of one group.

    Attributes
    ----------
    rows : ndarray
        Their positions.
    exact : bool
    labels_differ : bool
    """

    rows: Integers
    exact: bool
    labels_differ: bool


class Projection:
    """Short stand-ins for the rows, at about the same distances once the columns are scaled."""

    def __init__(self, first: Array, n_rows: int) -> None:
        some = pd.DataFrame(thinned(first, _SCALING_ROWS), dtype=float)
        deviations = some.std(ddof=0).fillna(0).to_numpy()
        self._centre = some.mean().fillna(0).to_numpy()
        self._scales = deviations + (np.median(deviations) or deviations.max() or 1.0)
        width, self._matrix = int(np.clip(_PROJECTED_CELLS // n_rows, *_DIMENSIONS)), None
        if width < first.shape[1]:
            shape = first.shape[1], width
            self._matrix = np.random.default_rng(0).standard_normal(shape, dtype=np.float32)
        self._points = np.empty((n_rows, min(width, first.shape[1])), dtype=np.float32)

    def add(self, X: Array, place: slice) -> None:
        for block in row_blocks(len(X), X.shape[1], cells=2**18):
            # Far outliers are drawn in, so that their squares stay within float32.
            scaled = ((X[block] - self._centre) / self._scales).clip(-1e6, 1e6).astype(np.float32)
            scaled[np.isnan(scaled)] = 0
            self._points[place][block] = scaled if self._matrix is None else scaled @ self._matrix

    def points(self) -> Array:
        """Those of all rows, once they have been added."""
        some = thinned(self._points, _SCALING_ROWS).astype(float)
        _, sizes, axes = np.linalg.svd(some - some.mean(axis=0), full_matrices=False)
        count = min(_LEVELLED_DIRECTIONS, np.count_nonzero(sizes > 1e-4 * sizes[0]) // 2)
        excess = axes[:count].T * (1 - sizes[:count][-1:] / sizes[:count])
        for block in row_blocks(*self._points.shape):
            self._points[block] -= self._points[block] @ excess @ axes[:count]
        return self._points


def find_copies(
    points: Array, hashes: Array, codes: Integers, groups: Integers
) -> tuple[tuple[Copies, ...], Integers]:
    """The sets of copies, worst first; and the groups once copies have joined theirs."""
    _, first, kinds = np.unique(hashes, return_index=True, return_inverse=True)
    equal = np.array([np.arange(len(hashes)), first[kinds]])
    links = np.hstack([equal, first[_near_pairs(points[first])]])
    sets = _components(links, len(hashes))
    labels = np.where(codes < 0, np.nan, codes)
    table = pd.DataFrame({"set": sets, "group": groups, "hash": hashes, "code": labels})
    counts = table[np.bincount(sets)[sets] > 1].groupby("set").nunique()
    counts = counts[counts["group"] > 1]
    members = class_members(counts.index.get_indexer(sets), len(counts))
    found = map(Copies, members, (counts["hash"] == 1).tolist(), (counts["code"] > 1).tolist())
    order = sorted(found, key=lambda one: (-one.labels_differ, -one.exact, one.rows[0]))
    return tuple(order), _components(groups[links], groups.max() + 1)[groups]


def replicate_run(points: Array, codes: Integers, groups: Integers) -> int | None:
    """The length of the runs of like rows that the table comes in, if groups do not hold them."""
    steps = np.flatnonzero((codes[1:] == codes[:-1]) & (groups[1:] != groups[:-1]))[:10_000]
    lengths, p_values = np.linalg.norm(points[steps + 1] - points[steps], axis=1), {}
    for run in range(2, _LONGEST_RUN + 1):
        phases = (steps + 1) % run
        between, within = lengths[phases == 0], [lengths[phases == k] for k in range(1, run)]
        if between.size and all(map(len, within)):
            test = stats.mannwhitneyu(between, np.concatenate(within), alternative="greater")
            share = test.statistic / len(between) / (len(lengths) - len(between))
            # A fault in every tenth row makes two long steps, and replicates make only one.
            medians = list(map(np.median, within))
            if share > _SHORTER_SHARE and 2 * max(medians) < min(medians) + np.median(between):
                p_values[run] = test.pvalue, -share
    best = min(p_values, key=lambda run: p_values[run], default=None)
    return best if best and p_values[best][0] < _RUN_LEVEL else None


def _components(links: Integers, n_nodes: int) -> Integers:
    graph = coo_array((np.ones(links.shape[1], dtype=bool), tuple(links)), shape=(n_nodes, n_nodes))
    return connected_components(graph, directed=False)[1].astype(np.intp)


def _near_pairs(points: Array) -> Integers:
    """Pairs of rows, one a column, whose distance is far less than that to any other row."""
    pairs, size = [np.empty((2, 0), dtype=np.intp)], _COMPARED_PAIRS // len(points)
    for patch in _patches(points, np.arange(len(points)), max(size, _LEAST_PATCH)):
        if len(patch) > _NEIGHBOURS:
            pairs.append(patch[_near_pairs_in(points[patch].astype(float), len(points))])
    return np.hstack(pairs)


def _near_pairs_in(points: Floats, n_rows: int) -> Integers:
    lengths = np.vecdot(points, points)

    def squares_from(rows: Integers) -> Floats:
        squares = (-2 * points[rows]) @ points.T
        squares += lengths
        squares[np.arange(len(rows)), rows] = np.inf
        return squares

    everyone, nearest = np.arange(len(points)), np.empty((len(points), _NEIGHBOURS))
    for block in row_blocks(len(points), len(points), cells=2**18):
        squares = squares_from(everyone[block])
        squares.partition(_NEIGHBOURS - 1)
        nearest[block] = np.sort(squares[:, :_NEIGHBOURS]) + lengths[block, None]
    counts = _copy_counts(np.sqrt(nearest.clip(0)), n_rows)
    pairs, copied = [np.empty((2, 0), dtype=np.intp)], np.flatnonzero(counts)
    for block in row_blocks(len(copied), len(points)):
        neighbours = np.argsort(squares_from(rows := copied[block]))[:, :_MOST_COPIES]
        places, ranks = np.nonzero(np.arange(_MOST_COPIES) < counts[rows, None])
        pairs.append(np.array([rows[places], neighbours[places, ranks]]))
    return np.hstack(pairs)


def _copy_counts(distances: Floats, n_rows: int) -> Integers:
    """How many of its nearest neighbours are copies of each row.

    Of points that spread in d dimensions, the k-th neighbour lies within a share r of the distance
    to the next one with probability r^(kd). A wide gap after many rows is just the edge of a class,
    so k is taken as 1.
    """
    logs = np.log(np.maximum(distances, 1e-6 * distances[:, -1:] + 1e-300))
    growth = np.median(logs[:, -1] - logs[:, _MOST_COPIES])
    dimensions = np.log(_NEIGHBOURS / (_MOST_COPIES + 1)) / max(growth, 1e-3)
    gaps = np.diff(logs[:, : _MOST_COPIES + 1], axis=1)
    wide = gaps > max(-np.log(_NEAR), np.log(n_rows / _BY_CHANCE) / dimensions)
    return np.where(wide.any(axis=1), wide.argmax(axis=1) + 1, 0)


def _patches(points: Array, rows: Integers, size: int) -> Iterator[Integers]:
    """Halves of the rows along a direction in which they spread, and halves of those."""
    if len(rows) <= size:
        yield rows
        return
    some = points[rows[:: len(rows) // _LEAST_PATCH]].astype(float)
    some -= some.mean(axis=0)
    direction = some.T @ (some @ some[0])
    along = points[rows] @ (direction / (np.linalg.norm(direction) or 1.0)).astype(np.float32)
    for half in np.array_split(rows[np.argpartition(along, len(rows) // 2)], 2):
        yield from _patches(points, half, size)
