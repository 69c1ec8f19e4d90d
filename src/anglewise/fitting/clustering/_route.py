"""The route from rows without labels to clusters.

    sample → one point for each set of replicates → partition → fit a classifier → place the rest

The sample is bounded, so the work on pairs of rows is too.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd
from sklearn.neighbors import LocalOutlierFactor

from ...arrays import Array, Floats, Integers, row_blocks
from ...novelty import MOST_HELD_OUT_ROWS, SCORED_CELLS
from ...samples import Rows, spread_over_groups, with_copies_found
from .._fit import Fit
from .._outliers import LEAST_ROBUST_SAMPLES, stand_apart
from .._route import fit_model
from .._search import Search
from .._sources import Source
from ._partition import best_partition

# The graphs link so many samples. Their time grows with the square of this, or faster.
_SAMPLES = 2000
# If many clusters are asked for, each gets so many, up to the rows that a fit holds out.
_SAMPLES_PER_CLUSTER = 25
# A point is isolated if so many of its neighbours lie far closer to theirs.
_NEIGHBOURS = 5


class Clustered(NamedTuple):
    """The classifier's `fit`, and each row's cluster or -1, with its probability.

    `view` and `evidence` are those of the `Partition`.
    """

    fit: Fit
    labels: Integers
    probabilities: Floats
    view: str
    evidence: dict[int, float]


def cluster_rows(rows: Rows, count: int | None, search: Search) -> Clustered:
    """`search` is for the classifier. Without a `count`, the number of clusters is estimated."""
    sample = with_copies_found(_sample_of(rows, count, search.seed))
    sample = replace(sample, X=sample.X.astype(float))
    points = pd.DataFrame(sample.X).groupby(sample.units).mean().to_numpy()
    points = points / (np.abs(points).max() or 1.0)
    if count is not None and len(points) < count:
        raise ValueError(
            f"{count:,} clusters were asked for, but there are only {len(points):,} samples to "
            "cluster; replicates and near copies count once."
        )
    linked = ~_are_isolated(points)
    if linked.sum() < (count or 1):
        linked[:] = True
    partition = best_partition(points[linked], count)

    codes = np.full(len(points), -1)
    codes[linked] = _by_size(partition.codes)
    learnt = replace(sample, classes=np.arange(codes.max() + 1), codes=codes[sample.units])
    learnt = learnt.only_labelled()
    # A partial fit may have a single class.
    fit = fit_model(replace(search, robust=True, partial=True), Source(learnt))

    labels, probabilities = placed(fit, rows.X)
    labels[learnt.positions] = learnt.codes
    # The classifier is sure of the rows that it has learnt from, so only folds can speak for them.
    probabilities[learnt.positions] = float(codes.max() == 0)
    held = fit.held_out
    if held is not None and held.surprise is not None:
        probabilities[held.positions] = np.exp(-held.surprise)
    labels[fit.outliers] = -1

    units = rows.units
    if rows.groups is None:
        units = np.arange(len(rows))
        units[sample.positions] = len(rows) + sample.units
    labels, probabilities = _shared_by_replicates(labels, probabilities, units)
    return Clustered(fit, labels, probabilities, partition.view, partition.evidence)


def placed(fit: Fit, X: Array) -> tuple[Integers, Floats]:
    """The cluster of each row, or -1 for an outlier; and the probability of that cluster."""
    labels = np.empty(len(X), dtype=np.intp)
    probabilities = np.empty(len(X))
    for block in row_blocks(len(X), max(X.shape[1], len(fit.model.classes)), SCORED_CELLS):
        found = fit.decider.probabilities(X[block])
        labels[block] = found.argmax(axis=1)
        probabilities[block] = found.max(axis=1)
        if fit.has_baseline and fit.group_counts.sum() >= LEAST_ROBUST_SAMPLES:
            is_outlier = fit.novelty.are_outliers(fit.novelty.judge(X[block]).scores)
            labels[block][is_outlier] = -1
    return labels, probabilities


def _sample_of(rows: Rows, count: int | None, seed: int) -> Rows:
    """The rows of some samples. Of large groups it takes only a part."""
    rng = np.random.default_rng([seed, 2])
    n_samples = np.clip(_SAMPLES_PER_CLUSTER * (count or 0), _SAMPLES, MOST_HELD_OUT_ROWS)
    drawn = np.flatnonzero(rng.permutation(rows.units.max() + 1)[rows.units] < n_samples)
    kept = spread_over_groups(rng.random(len(drawn)), rows.units[drawn], MOST_HELD_OUT_ROWS)
    return rows[drawn[kept]]


def _are_isolated(points: Floats) -> Array:
    """By their local outlier factor (Breunig et al. 2000).

    Such points would claim a cluster, or turn the principal components. They are only kept out of
    the graphs. The classifier then places them like new rows, and says which are outliers.
    """
    if len(points) < LEAST_ROBUST_SAMPLES or len(np.unique(points, axis=0)) < len(points):
        return np.zeros(len(points), dtype=bool)
    factors = LocalOutlierFactor(_NEIGHBOURS).fit(points - np.median(points, axis=0))
    return stand_apart(np.log(-factors.negative_outlier_factor_))


def _by_size(codes: Integers) -> Integers:
    """The same clusters, numbered from the largest."""
    return np.argsort(-np.bincount(codes), kind="stable").argsort()[codes]


def _shared_by_replicates(
    labels: Integers, probabilities: Floats, units: Integers
) -> tuple[Integers, Floats]:
    """Each sample takes the label of most of its rows. The others count against its probability."""
    table = pd.DataFrame({"unit": units, "label": labels, "probability": probabilities})
    votes = table.groupby(["unit", "label"])["probability"].agg(["size", "sum"])
    votes = votes.reset_index().sort_values(["size", "sum"], kind="stable")
    winners = votes.drop_duplicates("unit", keep="last").set_index("unit").loc[units]
    shared = winners["label"].to_numpy(copy=True)
    return shared, np.where(shared < 0, 0.0, winners["sum"] / np.bincount(units)[units])
