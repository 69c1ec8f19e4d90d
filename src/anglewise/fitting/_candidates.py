"""Held-out margins of many candidate settings, from one summary of a fold.

In the eigenbasis of the pooled covariance every whitening is a rescaling of the coordinates, and
all ranks share their projections. A candidate then costs a small part of a fit.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from itertools import groupby

import numpy as np

from ..arrays import Array, Floats, Integers, evenly_spaced, row_blocks
from ..summaries import Components, PooledSpectrum, Sketching, Summary
from ._estimate import pooled_scatter, summarise
from ._folds import Fold
from ._search import RANKS, Search
from ._settings import Settings, class_priors

# Two whitenings that weigh all directions alike to within this share are tried only once.
_SAME_WHITENING = 0.2
# Candidates share sketches of three times the highest rank; of twice, beyond this many cells.
_CANDIDATE_SKETCH_CELLS = 60_000_000
# With fewer multiplications than this, float32 saves no time.
_LEAST_FLOAT32_WORK = 3e7
# Where a residual has this share of the rows' energy, float32 moves a margin by under 0.0001.
_LEAST_RESIDUAL_SHARE = 0.003
# So many rows show the usual residual.
_PRECISION_PROBES = 5


def try_candidates(fold: Fold, search: Search) -> tuple[Floats, Floats, Floats, Array]:
    """Margins and misfits, each of shape (candidates, held-out rows); the rows' weights and groups.

    A margin is the true class's score less the best other score, over the sum of the row's squared
    distances from both; compare Sato and Yamada (1996). A bare lead would favour low ranks, since
    near a subspace a row far from every rival makes all ordinary leads look narrow. A misfit is the
    negative log-density under the true class, comparable between candidates of one whitening.
    """
    margins, misfits = judge_candidates(fold, search, partial(_margins, truth=fold.held.codes))
    return margins, misfits, held_weights(fold, search), fold.held.sample_ids


def judge_candidates(
    fold: Fold, search: Search, judge: Callable[["AllRanks"], tuple[Array, ...]]
) -> list[Array]:
    """The arrays that `judge` gives with a row for each rank, joined in the candidates' order."""
    priors = _priors_and_shares(fold, search)[0]
    n_features = fold.training.X.shape[1]
    results: list[tuple[Array, ...]] = []
    for view in _whitened_views(fold, search):
        if view is None:
            results += results[-len(search.centers) :]
            continue
        white, rows = view
        for center in search.centers:
            components = Components.of(white, max(search.ranks), center, n_features)
            results.append(judge(AllRanks(components, rows, search, priors)))
            del components
    return list(map(np.concatenate, zip(*results, strict=True)))


def held_weights(fold: Fold, search: Search) -> Floats:
    """Given priors say how much each class matters, however many rows it has."""
    priors, shares = _priors_and_shares(fold, search)
    return fold.held.masses * (priors / shares)[fold.held.codes]


def _priors_and_shares(fold: Fold, search: Search) -> tuple[Floats, Floats]:
    training = fold.training
    masses = np.array([training.masses[members].sum() for members in training.members])
    return class_priors(search.given.priors, training.classes, masses), masses / masses.sum()


def _whitened_views(fold: Fold, search: Search) -> Iterator[tuple[Summary, Floats] | None]:
    """The summary and the held-out rows under each whitening, up to a rotation.

    None stands for a whitening that hardly differs from the one before it. With many classes the
    sketches are large, so each view overwrites the last.
    """
    training = fold.training
    rank = max(*search.ranks, RANKS[-1])
    room = _CANDIDATE_SKETCH_CELLS // (len(training.classes) * training.X.shape[1])
    sketching = Sketching(int(np.clip(room, 2 * rank, 3 * rank)), rough=True)
    summary = summarise(training, Settings(rank, True), sketching=sketching)
    held = fold.held.X.astype(np.float64)
    if search.whitenings[0] is None:
        yield summary, held
    wanted = [whitening for whitening in search.whitenings if whitening is not None]
    if not wanted:
        return
    vectors = np.vstack([held, summary.means, *summary.sketches])
    edges = np.cumsum([len(held), len(summary.means), *map(len, summary.sketches)])
    summary = replace(summary, sketches=tuple(np.split(vectors, edges)[2:-1]))
    summary = replace(summary, pooled=pooled_scatter(training))
    coordinates = np.empty((0, 0))
    for standardize, group in groupby(wanted, key=lambda whitening: whitening.standardize):
        spectrum = summary.pooled_spectrum(standardize)
        coordinates = _coordinates(vectors, slice(edges[0], edges[1]), spectrum, coordinates)
        previous = None
        for whitening in group:
            variances, rest = spectrum.shrunk(whitening.shrinkage)
            scaling = np.full(coordinates.shape[1], rest)
            scaling[: len(variances)] = variances
            if previous is not None and np.ptp(np.log(scaling / previous)) < _SAME_WHITENING:
                yield None
                continue
            coordinates *= np.sqrt((1.0 if previous is None else previous) / scaling)
            previous = scaling
            rows, means, *sketches, _ = np.split(coordinates, edges)
            energy = spectrum.whitened_energy(whitening.shrinkage)
            yield summary.mapped(means, sketches, energy), rows


def _coordinates(vectors: Floats, means: slice, spectrum: PooledSpectrum, spare: Floats) -> Floats:
    """Coordinates along the spectrum's directions, then as few more as keep what scores need."""
    if spectrum.directions.shape[1] == vectors.shape[1]:
        out = spare if spare.shape == vectors.shape else None
        return np.matmul(vectors, spectrum.directions / spectrum.scales[:, None], out=out)
    scaled = vectors / spectrum.scales
    along = scaled @ spectrum.directions
    outside = scaled - along @ spectrum.directions.T
    if spectrum.rest > 1e-6 * spectrum.average:
        return np.hstack([along, outside])
    # The sketches lie in the span of the directions, so outside it only the means matter, and
    # the length of what is left of each row.
    axes = np.linalg.svd(outside[means], full_matrices=False)[2]
    towards_means = outside @ axes[: vectors.shape[1] - along.shape[1]].T
    left = np.vecdot(outside, outside) - np.vecdot(towards_means, towards_means)
    left[means.start :] = 0
    return np.column_stack([along, towards_means, np.sqrt(np.maximum(left, 0))])


class AllRanks:
    """The scorer's scores of the held-out rows for all ranks at once, from two matrix products.

    The first gives each class's terms: a row's coordinates along its directions, which are then
    squared; the squared distance from its mean, less the row's own length; and a 1. The second
    weighs those terms as each rank does. The squares are in units of the least noise variance.
    """

    def __init__(self, components: Components, rows: Floats, search: Search, priors: Floats):
        given = search.given
        n_classes, max_rank, _ = components.directions.shape
        ranks = np.array(search.ranks)[:, None]
        variances, noises = components.variances(ranks, given.noise_variance)
        self.noises = noises = noises[:, None]
        ratios = variances.swapaxes(0, 1) / noises  # class, rank, vector
        of_squares = noises.min() / (2 * noises)
        self.densities = densities = np.empty((n_classes, len(noises), max_rank + 2))
        densities[:, :, :-2] = ratios / (1 + ratios) * of_squares
        densities[:, :, -2:-1] = -of_squares
        densities[:, :, -1] = -0.5 * np.log1p(ratios).sum(axis=2)
        self._weights = weights = densities.copy()
        weights[:, :, -1] += np.log(np.maximum(priors, np.finfo(float).tiny))[:, None]
        if given.nearest:
            weights[:, :, :-2] = (ratios > 0) * of_squares
            weights[:, :, -1] = 0
        self.offsets = weights[:, :, -1]
        middle = components.means.mean(axis=0)
        self.rows = rows - middle
        self._means = components.means - middle
        self.n_features = components.n_features
        self._directions = components.directions

    def blocks(self) -> Iterator[tuple[slice, Floats, Floats]]:
        """Some rows, their terms, and their scores of shape (classes, ranks, rows)."""
        n_classes, max_rank, width = self._directions.shape
        deviation = np.sqrt(self.noises.min())
        rows = self.rows / deviation
        means = self._means / deviation
        dtype = _least_precision(rows, means, self._directions)
        # With a 1 after each row, the product also adds the terms that depend on the class alone.
        stack = np.zeros((n_classes, max_rank + 2, width + 1), dtype)
        stack[:, :-2, :-1] = self._directions
        stack[:, :-2, -1] = -np.vecdot(self._directions, means[:, None])
        stack[:, -2, :-1] = -2 * means
        stack[:, -2, -1] = np.vecdot(means, means)
        stack[:, -1, -1] = 1
        stack = stack.reshape(-1, width + 1)
        extended = np.ones((len(rows), width + 1), dtype)
        extended[:, :-1] = rows
        weights: Array = self._weights.astype(dtype)
        cells_of_a_row = n_classes * max(max_rank, len(self.noises))
        for block in row_blocks(len(rows), cells_of_a_row, 2**21):
            terms = (stack @ extended[block].T).reshape(n_classes, max_rank + 2, -1)
            np.square(terms[:, :-2], out=terms[:, :-2])
            yield block, terms, weights @ terms


def _least_precision(rows: Floats, means: Floats, directions: Floats) -> type:
    """float32 if the rows lie far enough from every subspace for rounding not to matter."""
    if len(rows) * directions.size < _LEAST_FLOAT32_WORK:
        return np.float64
    probes = evenly_spaced(rows, _PRECISION_PROBES)
    gaps = probes - means[:, None]
    along = gaps @ directions.mT
    residuals = (np.vecdot(gaps, gaps) - np.vecdot(along, along)).min(axis=0)
    energy = np.vecdot(rows, rows).max() + np.vecdot(means, means).max()
    limit = min(np.median(residuals) / _LEAST_RESIDUAL_SHARE, np.sqrt(np.finfo(np.float32).max))
    return np.float32 if energy < limit else np.float64


def _margins(ranks: AllRanks, truth: Integers) -> tuple[Floats, Floats]:
    noises = ranks.noises
    rows = ranks.rows
    lengths = np.vecdot(rows, rows) / noises
    margins, misfits = np.empty((2, len(noises), len(rows)))
    for block, terms, scores in ranks.blocks():
        own = truth[block], slice(None), np.arange(len(truth[block]))
        misfits[:, block] = -np.vecdot(ranks.densities[own[0]], terms[own][:, None]).T
        of_own = scores[own].T
        scores[own] = -np.inf
        rivals = scores.argmax(axis=0)
        of_rival = np.take_along_axis(scores, rivals[None], axis=0)[0]
        offsets = ranks.offsets[own[0]].T + np.take_along_axis(ranks.offsets.T, rivals, axis=1)
        distances = 2 * (lengths[:, block] + offsets - of_own - of_rival)
        # A row may lie in both subspaces, or have no rival. Only the sign of its lead then counts.
        is_usable = np.isfinite(distances) & (distances > 0)
        leads = of_own - of_rival
        margins[:, block] = np.divide(leads, distances, out=np.sign(leads), where=is_usable)
    return margins, misfits + (ranks.n_features * np.log(noises) + lengths) / 2
