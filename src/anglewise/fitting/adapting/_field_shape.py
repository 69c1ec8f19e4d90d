"""What the field's rows show without labels or a model of their own."""

import numpy as np

from ..._arrays import Array, Floats, row_blocks, thinned
from .._fit import Fit
from .._novelty import FEATURES_OF_A_BLANK
from ._old_rows import PROJECTING_ROWS, Projection

# A row is wild if it lies so many times as far from the middle as three quarters of the rows do.
WILD_DISTANCE = 6
# The map of a field has so many of its leading directions.
_MAP_DIRECTIONS = 40


def tame_rows(X: Array) -> Array:
    """Marks the rows that are neither blank nor so far out that one would spoil all means."""
    middle = np.median(thinned(X, PROJECTING_ROWS), axis=0)
    lengths = np.concatenate(
        [np.linalg.norm(X[at] - middle, axis=1) for at in row_blocks(*X.shape)]
    )
    blank = ~X.any(axis=1) & (X.shape[1] >= FEATURES_OF_A_BLANK)
    return (lengths <= WILD_DISTANCE * (np.quantile(lengths, 0.75) or np.inf)) & ~blank


def field_map(fit: Fit, X: Array) -> Floats:
    """The rows as points of unit spread, among which those of one class tend to be neighbours.

    The strongest directions are damped, since they hold light and gain more than class.
    """
    width = _MAP_DIRECTIONS
    projected = X @ Projection.of(fit.summary, X, fit.settings.standardizes, width).matrix
    left, sizes, _ = np.linalg.svd(projected, full_matrices=False)
    points = left * np.sqrt(sizes)
    # With few columns, the length of a row is too much of what there is to know of it.
    if X.shape[1] > width:
        points /= np.maximum(np.linalg.norm(points, axis=1, keepdims=True), 1e-300)
    points -= points.mean(axis=0)
    return points / (np.sqrt(np.square(points).sum(axis=1).mean()) or 1.0)


def class_spread(fit: Fit, X: Array) -> float:
    """How much the rows vary in the ways that the classes differ, over how much training rows do.

    A field that holds only one of several distinct classes has little of that.
    """
    summary, whitened = fit.summary, fit.scorer.whitened
    shares = summary.masses / summary.masses.sum()
    gaps = whitened(summary.means - shares @ summary.means) * np.sqrt(shares)[:, None]
    probes = gaps if fit.model.whitener is None else fit.model.whitener.pull_back(gaps)
    probes = probes[np.argsort(-shares)[:_MAP_DIRECTIONS]].T
    within = sum(np.square(rows @ probes).sum() for rows in summary.sketches) / summary.masses.sum()
    between = shares @ np.square((summary.means - shares @ summary.means) @ probes).sum(axis=1)
    return float((X @ probes).var(axis=0).sum() / ((within + between) or 1.0))
