"""Graphs that link the points of one subspace, and the partitions that cut few of their links.

Each view of the points gives a similarity. Three are those of plain neighbours. The others are
least-squares self-representations (Lu et al. 2012), in which each point is written as a sum of the
others. Those find subspaces that cross, and all follow from one singular value decomposition.
"""

import warnings
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from scipy import linalg
from scipy.sparse import csr_array, issparse
from scipy.sparse.csgraph import connected_components
from scipy.sparse.linalg import eigsh
from sklearn.cluster import KMeans
from sklearn.exceptions import ConvergenceWarning
from sklearn.manifold import TSNE
from sklearn.preprocessing import normalize
from sklearn.utils.extmath import randomized_range_finder

from ...arrays import Floats, Integers
from ...labels import class_members

# A ridge fades the directions that hold less energy than it, of rows whose length is 1. Point
# tracks need the smallest, and faces the largest.
_RIDGES = {f"ridge {ridge:g}": ridge for ridge in (1.0, 0.1, 0.01, 1e-3, 1e-4, 1e-5)}
VIEWS = ("angle", "centred angle", "distance", *_RIDGES)
# Few neighbours follow a curved cluster or a small one, and many hold a noisy one together.
_NEIGHBOURS = (8, 32)
# A self-representation also links all pairs, by this power of their similarity, as in Ji et al.
# (2015). That joins the faces of one moving body, which neighbours alone leave apart.
_POWER = 4
# Weaker directions than the first so many cost time, and hardly move a neighbour.
_MOST_DIRECTIONS = 512
# Directions with less than this share of the first one's energy are rounding.
_ROUNDING = 1e-14
# Up to so many points, the dense solver for eigenvectors is the quicker one.
_DENSE_POINTS = 200
# Lanczos' method is the quicker one only for a few eigenvectors: one for so many points.
_POINTS_PER_VECTOR = 12
# Eigenvectors that are more exact than this give the same clusters.
_TOLERANCE = 1e-4
# A dense graph's eigenvalues fall fast, so this many more vectors and steps find the leading ones.
_SPARE_VECTORS = 10
_POWER_STEPS = 5
# With fewer starts, k-means often gives a cluster to a few points that hang together.
_KMEANS_STARTS = 3
# Eigenvalues under this count as 0. A few stray links between clusters give as much.
_LEAST_EIGENVALUE = 0.003
# On a map, each point is placed by about so many neighbours, as is usual for t-SNE.
_PERPLEXITY = 30


class Decomposition:
    """The singular value decomposition of the points, each scaled to length 1."""

    def __init__(self, points: Floats) -> None:
        lengths = np.linalg.norm(points, axis=1, keepdims=True)
        self._left, self._energies = principal_axes(normalize(points), _MOST_DIRECTIONS)
        self._unit_points = self._left * np.sqrt(self._energies)
        points = lengths * self._unit_points
        self.centred = points - points.mean(axis=0)

    def similarities(self, view: str) -> Floats:
        """For each pair of points, a number that is 1 if they are equal, and otherwise less."""
        if view == "distance":
            products = self.centred @ self.centred.T
            squares = products.diagonal().copy()
            return 1 - (squares[:, None] + squares - 2 * products) / (4 * squares.max() or 1.0)
        if view == "centred angle":
            directions = normalize(self.centred)
            return (1 + directions @ directions.T) / 2
        directions = self._unit_points
        if view in _RIDGES:
            kept = self._energies / (self._energies + _RIDGES[view])
            directions = normalize(self._left * np.sqrt(kept))
        return np.abs(directions @ directions.T)

    def graphs(self) -> Iterator["Graph"]:
        for view in VIEWS:
            similarities = self.similarities(view)
            np.fill_diagonal(similarities, 0)
            yield from (Graph(view, links) for links in _neighbour_links(similarities))
            if view in _RIDGES:
                yield Graph(view, similarities.astype(np.float32) ** _POWER)


def principal_axes(points: Floats, most: int) -> tuple[Floats, Floats]:
    """The leading left singular vectors and squared singular values, from the smaller product."""
    is_wide = points.shape[1] > len(points)
    energies, vectors = np.linalg.eigh(points @ points.T if is_wide else points.T @ points)
    count = min(np.count_nonzero(energies > _ROUNDING * energies[-1]), most)
    if not count:
        return np.zeros((len(points), 1)), np.zeros(1)
    energies = energies[::-1][:count]
    vectors = vectors[:, ::-1][:, :count]
    return (vectors if is_wide else points @ vectors / np.sqrt(energies)), energies


def _neighbour_links(similarities: Floats) -> Iterator[csr_array]:
    """A link weighs by its lead over the first point that is no neighbour (Nie et al. 2014)."""
    n_points = len(similarities)
    counts = [min(count, max(n_points // 3, 1)) for count in _NEIGHBOURS]
    nearest = np.argpartition(similarities, -counts[-1] - 1, axis=1)[:, -counts[-1] - 1 :]
    order = np.argsort(-np.take_along_axis(similarities, nearest, axis=1), axis=1)
    nearest = np.take_along_axis(nearest, order, axis=1)
    values = np.take_along_axis(similarities, nearest, axis=1)
    for count in counts:
        # Equal neighbours share the weight equally.
        leads = values[:, :count] - values[:, [count]] + _ROUNDING
        weights = leads / leads.sum(axis=1, keepdims=True)
        starts = count * np.arange(n_points + 1)
        links = csr_array((weights.ravel(), nearest[:, :count].ravel(), starts), similarities.shape)
        yield links + links.T


class Graph:
    """Weighted links between the points, for spectral clustering (Ng, Jordan and Weiss 2001)."""

    def __init__(self, view: str, links: Any) -> None:
        self.view = view
        scales = 1 / np.sqrt(links.sum(axis=1) + _ROUNDING)
        normalised = links * scales * scales[:, None]
        self._links = normalised.tocsr() if issparse(links) else normalised

    def gaps(self) -> Floats:
        """For 1, 2, 3 and so on clusters: how far the next eigenvalue lies above theirs."""
        links = self._links.toarray() if issparse(self._links) else self._links
        return _gaps(linalg.eigvalsh(links.astype(np.float32))[::-1])

    def partition(self, count: int) -> tuple[Integers, float]:
        """The codes of at most so many clusters, and the gap for that number."""
        values, vectors = self._eigenvectors(count + 1)
        kmeans = KMeans(count, n_init=_KMEANS_STARTS, random_state=0)
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            codes = kmeans.fit_predict(normalize(vectors[:, :count]))
        return pd.factorize(codes)[0], float(_gaps(values)[-1])

    def _eigenvectors(self, count: int) -> tuple[Floats, Floats]:
        """Lanczos' method misses repeated eigenvalues, so each connected part is solved alone."""
        links = self._links
        if not issparse(links):
            return _leading_eigenvectors(links, count)
        n_parts, parts = connected_components(links, directed=False)
        found = []
        for rows in sorted(class_members(parts, n_parts), key=len, reverse=True)[:count]:
            # Each other part takes one of the vectors.
            wanted = min(max(count - n_parts, 0) + 1, len(rows))
            values, vectors = _leading_eigenvectors(links[rows][:, rows], wanted)
            values[0] = 1.0  # Without its rounding, the larger part comes first.
            found += [(value, rows, one) for value, one in zip(values, vectors.T, strict=True)]
        found = sorted(found, key=lambda one: -one[0])[:count]
        vectors = np.zeros((len(parts), count))
        for column, (_, rows, vector) in enumerate(found):
            vectors[rows, column] = vector
        return np.array([value for value, _, _ in found]), vectors


def _gaps(descending: Floats) -> Floats:
    """The log-ratios of the Laplacian's eigenvalues, of which each cluster gives a small one."""
    return np.diff(np.log(np.maximum(1 - descending, 0) + _LEAST_EIGENVALUE))


def _leading_eigenvectors(links: Any, count: int) -> tuple[Floats, Floats]:
    """The eigenvalues, descending, and their vectors."""
    size = links.shape[0]
    if size <= max(_DENSE_POINTS, _POINTS_PER_VECTOR * count):
        dense = links.toarray() if issparse(links) else links
        values, vectors = np.linalg.eigh(dense.astype(float))
    elif not issparse(links):
        # The weak links of a dense graph hide its parts, so a block of vectors is iterated.
        width = count + _SPARE_VECTORS
        span = randomized_range_finder(links, size=width, n_iter=_POWER_STEPS, random_state=0)
        values, turn = np.linalg.eigh((span.T @ links @ span).astype(float))
        vectors = span @ turn
    else:
        start = np.random.default_rng(0).random(size)
        values, vectors = eigsh(links, count, which="LA", tol=_TOLERANCE, v0=start)
    return values[::-1][:count], vectors[:, ::-1][:, :count]


def map_of(points: Floats, view: str) -> Floats:
    """Two coordinates that keep the neighbours of this view together. No cluster plays a part."""
    distances = np.sqrt(np.maximum(1 - Decomposition(points).similarities(view), 0))
    perplexity = min(_PERPLEXITY, len(points) / 4)
    mapping = TSNE(perplexity=perplexity, metric="precomputed", init="random", random_state=0)
    return mapping.fit_transform(distances / (distances.max() or 1.0))
