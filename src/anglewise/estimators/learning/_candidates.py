"""Held-out margins of many candidate settings, from one summary of a fold.

In the eigenbasis of the pooled covariance every whitening is a rescaling of the coordinates, and
all ranks share their projections. A candidate then costs a small part of a fit.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby

import numpy as np

from ..._arrays import Floats, Integers, row_blocks
from ...model._evidence import pooled_scatter
from ...model._pooled import PooledSpectrum
from ...model._spectra import Spectra
from ...model._summaries import Sketching, Summaries, summarise
from ._fitting import Rule, Settings, Whitening
from ._folds import Fold

# Two whitenings count as one if they weigh all directions alike to within this share.
_SAME_SHAPE = 0.2
_SKETCH_CELLS = 60_000_000


@dataclass(frozen=True)
class Grid:
    """Every combination of these. Whitenings and centrings are listed plainest first."""

    whitenings: Sequence[Whitening | None]
    centers: Sequence[bool]
    ranks: Sequence[int]

    def candidates(self) -> list[Settings]:
        return [
            Settings(rank, center, whitening)
            for whitening in self.whitenings
            for center in self.centers
            for rank in self.ranks
        ]


def try_candidates(fold: Fold, grid: Grid, rule: Rule) -> tuple[Floats, Floats]:
    """Margins and misfits of the held-out rows, each of shape (candidates, rows).

    A margin is the true class's score less the best other score. A misfit is the negative
    log-density under the true class, comparable between candidates of one whitening.
    """
    priors = rule.priors_of(fold.present, np.array([len(rows) for rows in fold.members]))
    results: list[tuple[Floats, Floats]] = []
    for view in _whitened_views(fold, grid):
        if view is None:
            results += results[-len(grid.centers) :]
            continue
        white, rows = view
        for center in grid.centers:
            spectra = replace(
                Spectra.of(white, max(grid.ranks), center), n_features=fold.X.shape[1]
            )
            results.append(_try_ranks(spectra, rows, fold.truth, grid.ranks, rule, priors))
            del spectra
    margins, misfits = zip(*results, strict=True)
    return np.vstack(margins), np.vstack(misfits)


def _whitened_views(fold: Fold, grid: Grid) -> Iterator[tuple[Summaries, Floats] | None]:
    """The summaries and the held-out rows under each whitening, up to a rotation.

    None stands for a whitening that hardly differs from the one before it. With many classes the
    sketches are large, so each view overwrites the last.
    """
    rank, room = max(*grid.ranks, 32), _SKETCH_CELLS // (len(fold.members) * fold.X.shape[1])
    sketching = Sketching(int(np.clip(room, 2 * rank, 3 * rank)), rough=True)
    summaries = summarise(fold.X, fold.members, sketching)
    held = fold.X[fold.held].astype(np.float64)
    if grid.whitenings[0] is None:
        yield summaries, held
    wanted = [whitening for whitening in grid.whitenings if whitening is not None]
    if not wanted:
        return
    pooled = pooled_scatter(fold.X, fold.members)
    vectors = np.vstack([held, summaries.means, *summaries.sketches])
    edges = np.cumsum([len(held), len(summaries.means), *map(len, summaries.sketches)])
    summaries = replace(summaries, sketches=tuple(np.split(vectors, edges)[2:-1]))
    coordinates = np.empty((0, 0))
    for standardize, group in groupby(wanted, key=lambda whitening: whitening.standardize):
        spectrum = pooled.spectrum(standardize)
        coordinates = _coordinates(vectors, slice(edges[0], edges[1]), spectrum, coordinates)
        previous = None
        for whitening in group:
            variances, rest = spectrum.shrunk(whitening.shrinkage)
            spreads = np.full(coordinates.shape[1], rest)
            spreads[: len(variances)] = variances
            if previous is not None and np.ptp(np.log(spreads / previous)) < _SAME_SHAPE:
                yield None
                continue
            coordinates *= np.sqrt((1.0 if previous is None else previous) / spreads)
            previous = spreads
            rows, means, *sketches, _ = np.split(coordinates, edges)
            yield (
                summaries.mapped(means, sketches, spectrum.whitened_energy(whitening.shrinkage)),
                rows,
            )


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
    towards_means = outside @ np.linalg.qr(outside[means].T)[0]
    left = np.vecdot(outside, outside) - np.vecdot(towards_means, towards_means)
    left[means.start :] = 0
    return np.column_stack([along, towards_means, np.sqrt(np.maximum(left, 0))])


def _try_ranks(
    spectra: Spectra,
    rows: Floats,
    truth: Integers,
    ranks: Sequence[int],
    rule: Rule,
    priors: Floats,
) -> tuple[Floats, Floats]:
    """The scores of the kernel, for all ranks at once."""
    fits = [spectra.variances(spectra.possible_ranks(rank), rule.noise_variance) for rank in ranks]
    noises = np.array([noise for _, noise in fits])[:, None]
    ratios = np.stack([variances for variances, _ in fits], axis=1) / noises  # class, rank, vector
    weights = ratios / (1 + ratios)
    log_volumes = -0.5 * np.log1p(ratios).sum(axis=2, keepdims=True)
    log_priors = np.log(np.maximum(priors, np.finfo(float).tiny))[:, None, None]

    middle = spectra.means.mean(axis=0)
    rows, means = rows - middle, spectra.means - middle
    n_classes, max_rank, width = spectra.directions.shape
    stack = spectra.directions.reshape(n_classes * max_rank, width)
    mean_projections = np.einsum("crd,cd->cr", spectra.directions, means)[:, :, None]
    margins, misfits = np.empty((2, len(ranks), len(rows)))
    for block in row_blocks(len(rows), n_classes * max(max_rank, len(ranks)), 2**19):
        part = rows[block]
        own = truth[block], slice(None), np.arange(len(part))
        along = (stack @ part.T).reshape(n_classes, max_rank, len(part))
        along -= mean_projections
        along *= along
        gaps = np.vecdot(means, means)[:, None] - 2 * means @ part.T + np.vecdot(part, part)
        scores = weights @ along
        scores -= gaps[:, None]
        scores /= 2 * noises
        scores += log_volumes
        misfits[:, block] = 0.5 * spectra.n_features * np.log(noises) - scores[own].T
        if rule.nearest:
            scores = ((ratios > 0).astype(np.float64) @ along - gaps[:, None]) / (2 * noises)
        else:
            scores += log_priors
        true_scores = scores[own].T
        scores[own] = -np.inf
        margins[:, block] = true_scores - scores.max(axis=0)
    return margins, misfits
