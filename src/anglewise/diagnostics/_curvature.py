"""Do a classifier's held-out rows suggest that its classes are curved?"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import stats
from sklearn.metrics import euclidean_distances
from sklearn.preprocessing import scale

from ..arrays import Array, Integers, row_blocks
from ..estimators import FittedModel
from ..samples import fixed_random_keys, row_hashes, sample_size, uniform_sample

# Neighbours must be right more often by this share of the rows, or an ensemble is not worth its
# cost.
_LEAST_GAIN = 0.02
# The level of the sign test that the gain must pass.
_LEVEL = 0.01
# A neighbour of the same fold could not have been learnt from, so this share of the rows is used.
_LEARNT_SHARE = 0.8


class Curvature(NamedTuple):
    """The accuracies of the nearest neighbour and of the model, on the same held-out rows."""

    neighbours: float
    model: float


def curvature(
    fitted: FittedModel, rows_at: Callable[[Integers], Any], labels: Integers, groups: Integers
) -> Curvature | None:
    """None unless the nearest row of another group clearly beats the model, or an ensemble's first.

    `labels` and `groups` have a number for each training row, and `rows_at` reads some of those.
    """
    held = fitted.linear.held_out if fitted.held_out and fitted.members else fitted.held_out
    if held is None or fitted.linear.settings.nearest or held.error < _LEAST_GAIN:
        return None
    assert held.positions is not None
    count = min(sample_size(fitted.search.n_features), int(_LEARNT_SHARE * len(labels)))
    known = np.flatnonzero(uniform_sample(fixed_random_keys(len(labels)), count))
    positions = np.union1d(known, held.positions)
    rows = fitted.model_rows(rows_at(positions)).astype(float)
    ours = np.searchsorted(positions, held.positions)
    theirs = np.searchsorted(positions, known)
    rows -= rows.mean(axis=0)
    hits = [
        labels[known[_nearest(X[ours], X[theirs], groups[held.positions], groups[known])]]
        == labels[held.positions]
        for X in (rows, scale(rows, with_mean=False))
    ]
    right = max(hits, key=np.sum)
    row_gains = right.astype(float) - ~held.wrong
    gains = np.bincount(held.groups, row_gains)
    # Neighbours favour large classes, which priors and weights may be meant to prevent.
    balanced = np.average(row_gains, weights=1 / np.bincount(held.truth)[held.truth])
    if min(gains.sum() / len(held), balanced) < _LEAST_GAIN:
        return None
    test = stats.binomtest((gains > 0).sum(), np.count_nonzero(gains), alternative="greater")
    if test.pvalue < _LEVEL:
        return Curvature(float(right.mean()), 1 - held.error)
    return None


def _nearest(rows: Array, others: Array, groups: Integers, other_groups: Integers) -> Integers:
    """For each row, the nearest of the others that is neither a replicate nor a copy of it."""
    nearest = np.empty(len(rows), dtype=np.intp)
    kinds = pd.factorize(np.append(row_hashes(rows), row_hashes(others)))[0]
    for block in row_blocks(len(rows), len(others)):
        distances = euclidean_distances(rows[block], others, squared=True)
        distances[groups[block, None] == other_groups] = np.inf
        distances[kinds[block, None] == kinds[len(rows) :]] = np.inf
        nearest[block] = distances.argmin(axis=1)
    return nearest
