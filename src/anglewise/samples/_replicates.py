"""Which rows are one sample, where no groups say so: near copies, and ids that count repeats.

A row that is held out while its replicate is learnt from flatters the accuracy, and narrows the
limits until they reject most new samples.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy import stats
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from sklearn.metrics import euclidean_distances
from sklearn.neighbors import NearestNeighbors

from ..arrays import Array, Floats, Integers, evenly_spaced, row_blocks, to_host
from ._fingerprints import is_coarse, row_hashes
from ._rows import Rows
from ._sample import order_by_values

# Rows are compared by random projections, which take about 64 MB.
_PROJECTED_CELLS = 2**24
# Fewer dimensions than the first blur distances, and more than the second add little.
_DIMENSIONS = (16, 256)
# So many leading directions are cut down to the last of them. In spectra they hold baselines and
# gains, in which even replicates differ.
_LEVELLED_DIRECTIONS = 10
# Those directions and the scales of the columns come from up to so many rows.
_SCALING_ROWS = 1000
# About so many pairs are compared in all, within patches of nearby rows.
_COMPARED_PAIRS = 2**25
# Smaller patches would too often part a row from its copies.
_LEAST_PATCH = 128
# Labs seldom scan a sample more than ten times.
_MOST_COPIES = 9
# A row's further neighbours, up to this number, show in how many dimensions the rows spread.
_NEIGHBOURS = 16
MOST_REPLICATES = _MOST_COPIES + 1
# In a larger clump, the neighbours from this one to the ninth show the same of its own rows.
_FIRST_OF_A_CLUMP = 3
# Near copies lie within this share of the distance to the next row.
_NEAR = 0.5
# They also lie so near that chance would put any rows there in under this share of tables.
_BY_CHANCE = 0.01
# An id of a replicate is a stem and a repeat: a short number, or a letter. A separator or a change
# between digits and letters parts the two, as in s12_1, s12 (2), s12-rep3 and s12b.
_STEM_AND_REPEAT = r"(?i)^(.*?\w)(?:[\W_]+(?:[a-z]*[0-9]{1,3}|[a-z])|(?<=[0-9])[a-z][0-9]?)\)?$"
_EXTENSION = r"\.[A-Za-z]{3,4}$"
# Rows of a stem are clearly alike if they lie nearer to each other than to another row of their
# class this often.
_NEARER_SHARE = 0.65
# That must also be beyond chance at this level.
_ALIKE_LEVEL = 0.01
# Directions weaker than this share of the first are rounding.
_FLOAT32_ROUNDING = 1e-4


class RandomProjection:
    """Short stand-ins for the rows, at about the same distances once the columns are scaled."""

    def __init__(self, first: Array, n_rows: int) -> None:
        """`first` is the first block of all `n_rows` rows."""
        some = first[evenly_spaced(order_by_values(first), _SCALING_ROWS)].astype(float)
        table = pd.DataFrame(some, copy=False)
        deviations = table.std(ddof=0).fillna(0).to_numpy()
        self._centre = table.mean().fillna(0).to_numpy()
        self._scales = deviations + (np.median(deviations) or deviations.max() or 1.0)
        width = int(np.clip(_PROJECTED_CELLS // n_rows, *_DIMENSIONS))
        self._matrix = None
        if width < first.shape[1]:
            shape = first.shape[1], width
            self._matrix = np.random.default_rng(0).standard_normal(shape, dtype=np.float32)
        self.points = np.empty((n_rows, min(width, first.shape[1])), dtype=np.float32)

        # So few rows may be of no more samples than there are levelled directions. Nothing would
        # then be left to tell those apart, so the rows are also compared as they are.
        is_small = n_rows <= _LEVELLED_DIRECTIONS * MOST_REPLICATES
        self.views = [self.points, np.empty_like(self.points)] if is_small else [self.points]
        projected = self._projected(some).astype(float)
        _, sizes, axes = np.linalg.svd(projected, full_matrices=False)
        count = min(
            _LEVELLED_DIRECTIONS, np.count_nonzero(sizes > _FLOAT32_ROUNDING * sizes[0]) // 2
        )
        self._axes = axes[:count]
        self._excess = 1 - sizes[:count][-1:] / sizes[:count]

    def add(self, X: Array, place: slice) -> None:
        for block in row_blocks(len(X), X.shape[1], cells=2**18):
            points = self._projected(X[block])
            self.points[place][block] = points - (points @ self._axes.T * self._excess) @ self._axes
            for plain in self.views[1:]:
                plain[place][block] = points

    def _projected(self, X: Array) -> Array:
        # Far outliers are drawn in, so that their squares stay within float32.
        scaled = ((X - self._centre) / self._scales).clip(-1e6, 1e6).astype(np.float32)
        scaled[np.isnan(scaled)] = 0
        return scaled if self._matrix is None else scaled @ self._matrix


def with_copies_found(rows: Rows) -> Rows:
    """The rows with their `copies`, unless groups were given."""
    if rows.groups is not None or rows.copies is not None or not len(rows):
        return rows
    X = to_host(rows.X)
    hashes = row_hashes(X)
    sets = np.arange(len(X))
    if not is_coarse(X, hashes):
        sets = copy_sets(_projection_of(X), hashes, rows.codes)
    return replace(rows, copies=as_samples(sets, rows.codes))


def copy_sets(projection: RandomProjection, hashes: Array, codes: Integers) -> Integers:
    """A number for each row, which it shares with the rows that are equal or nearly so."""
    _, first, kinds = np.unique(hashes, return_index=True, return_inverse=True)
    copies = [np.array([np.arange(len(hashes)), first[kinds]])]
    clumps = []
    for points in projection.views:
        for patch, logs, neighbours in _neighbourhoods(points, first):
            copies.append(patch[_near_pairs(logs, neighbours, len(first))])
            clumps.append(patch[_clump_pairs(points[patch], logs, neighbours, len(first))])
    sets = _components(np.hstack(copies), len(hashes))
    wider = _components(np.hstack(copies + clumps), len(hashes))
    return pd.factorize(np.where(_are_scans(wider, codes), -1 - wider, sets))[0]


def _are_scans(clumps: Integers, codes: Integers) -> Array:
    """Marks the rows of those clumps that are one sample's scans, and no class or form of one.

    A table has more samples than scans of each, and a class more than one sample. Without labels,
    a clump may be a class.
    """
    sizes = np.bincount(clumps)
    table = pd.DataFrame({"clump": clumps, "code": codes})
    in_class = table.groupby("code").transform("size")
    is_minor = (2 * table.groupby(["clump", "code"]).transform("size") <= in_class) & (codes >= 0)
    is_small = sizes[clumps] <= np.count_nonzero(sizes > 1)
    return is_small & is_minor.groupby(clumps).transform("all").to_numpy()


def as_samples(sets: Integers, codes: Integers) -> Integers:
    """A number for each row's sample. A set that holds a whole class is a tight class, not one."""
    n_sets = pd.Series(sets).groupby(codes).transform("nunique").to_numpy()
    return pd.factorize(np.where(n_sets == 1, -1 - np.arange(len(sets)), sets))[0]


def id_stems(ids: Array, codes: Integers) -> Array | None:
    """What the ids share if they count repeats, such as s12 of s12_1 and s12_2; else None."""
    names = (
        pd.Series(ids, dtype=object).map(str).str.strip().str.replace(_EXTENSION, "", regex=True)
    )
    labelled = codes >= 0
    for stems in (names.str.extract(_STEM_AND_REPEAT)[0].fillna(names), names):
        n_labels = pd.Series(codes[labelled]).groupby(stems.to_numpy()[labelled]).nunique()
        # A few stems with many rows each, as in apple_1 to apple_30, merely number the samples.
        sizes = stems.groupby(stems).transform("size")
        is_whole_class = stems.groupby(codes).transform("nunique") == 1
        are_repeats = (sizes <= max(MOST_REPLICATES, stems.nunique())) & ~is_whole_class
        if (sizes[are_repeats] > 1).any() and (n_labels == 1).all():
            return np.where(are_repeats, stems, names + "\n" + names.index.astype(str))
    return None


def are_alike(X: Array, stems: Integers, codes: Integers) -> bool:
    """Whether rows lie clearly nearer to another of their stem than to another of their class."""
    points = _projection_of(X).points
    rng = np.random.default_rng(0)
    rows = order_by_values(points)[rng.permutation(len(points))]
    table = pd.DataFrame({"row": rows, "stem": stems[rows], "code": codes[rows]})
    table["mate"] = table.groupby("stem")["row"].shift(fill_value=-1)
    table["other"] = table.groupby("code")["row"].shift(-1, fill_value=-1)
    table = table[(table["mate"] >= 0) & (table["other"] >= 0)]
    table = table[stems[table["other"]] != table["stem"]]
    row = table["row"]
    mate = table["mate"]
    other = table["other"]
    within = np.linalg.norm(points[row] - points[mate], axis=1)
    between = np.linalg.norm(points[row] - points[other], axis=1)
    nearer = int(np.count_nonzero(within < between))
    chance = stats.binom.sf(nearer - 1, len(row), 0.5)
    return bool(nearer > _NEARER_SHARE * len(row) and chance < _ALIKE_LEVEL)


def _projection_of(X: Array) -> RandomProjection:
    projection = RandomProjection(X, len(X))
    projection.add(X, slice(None))
    return projection


def _components(links: Integers, n_nodes: int) -> Integers:
    graph = coo_array((np.ones(links.shape[1], dtype=bool), tuple(links)), shape=(n_nodes, n_nodes))
    return connected_components(graph, directed=False)[1].astype(np.intp)


def _neighbourhoods(points: Array, rows: Integers) -> Iterator[tuple[Integers, Floats, Integers]]:
    """Patches of these rows; and for each row of one, its neighbours' log-distances and places."""
    size = max(_COMPARED_PAIRS // len(rows), _LEAST_PATCH)
    for patch in _patches(points, rows, size):
        if len(patch) > _NEIGHBOURS:
            search = NearestNeighbors(n_neighbors=_NEIGHBOURS, algorithm="brute")
            distances, neighbours = search.fit(points[patch].astype(float)).kneighbors()
            floor = 1e-6 * distances[:, -1:] + 1e-300
            yield patch, np.log(np.maximum(distances, floor)), neighbours


def _near_pairs(logs: Floats, neighbours: Integers, n_rows: int) -> Integers:
    """Pairs of rows, one a column, whose distance is far less than that to any other row."""
    gaps = np.diff(logs[:, : _MOST_COPIES + 1], axis=1)
    wide = gaps > _least_gap(logs, _MOST_COPIES + 1, _NEIGHBOURS, n_rows)
    counts = np.where(wide.any(axis=1), wide.argmax(axis=1) + 1, 0)
    rows, ranks = np.nonzero(np.arange(_MOST_COPIES) < counts[:, None])
    return np.array([rows, neighbours[rows, ranks]])


def _clump_pairs(points: Array, logs: Floats, neighbours: Integers, n_rows: int) -> Integers:
    """The same for sets that are too large for any row to see past them among its neighbours."""
    nearest = neighbours[:, :_MOST_COPIES]
    # A lone row's neighbours may be in a clump, but it lies much further from them than theirs do.
    is_link = logs[:, :_MOST_COPIES] < logs[nearest, _MOST_COPIES - 1] - np.log(_NEAR)
    links = np.array([np.nonzero(is_link)[0], nearest[is_link]])
    parts = _components(links, len(points))
    large = np.flatnonzero(np.bincount(parts) > MOST_REPLICATES)
    if not (parts.any() and len(large)):
        return links[:, :0]
    middles = pd.DataFrame(points, dtype=float).groupby(parts).mean().to_numpy()
    squares = euclidean_distances(middles[large], points.astype(float), squared=True)
    is_own = parts == large[:, None]
    between_own = 2 * squares.mean(axis=1, where=is_own)
    to_next = squares.min(axis=1, where=~is_own, initial=np.inf)
    least_gap = _least_gap(logs, _FIRST_OF_A_CLUMP, _MOST_COPIES, n_rows)
    clumps = large[between_own < np.exp(-2 * least_gap) * to_next]
    return links[:, np.isin(parts[links[0]], clumps)]


def _least_gap(logs: Floats, first: int, last: int, n_rows: int) -> float:
    """The log-ratio of distances that parts copies from other rows.

    Of points that spread in d dimensions, the k-th neighbour lies within a share r of the distance
    to the next one with probability r^(kd). A wide gap after many rows is just the edge of a class,
    so k is taken as 1. The growth from the `first` neighbour to the `last` shows d.
    """
    growth = np.median(logs[:, last - 1] - logs[:, first - 1])
    dimensions = np.log(last / first) / max(growth, 1e-3)
    return max(-np.log(_NEAR), np.log(n_rows / _BY_CHANCE) / dimensions)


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
