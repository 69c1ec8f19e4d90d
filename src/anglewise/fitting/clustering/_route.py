"""The route from rows without labels to clusters.

    sample → one point for each set of replicates → partition → fit a classifier → place the rest

The sample is bounded, so the work on pairs of rows is too.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from ...arrays import Array, Floats, Integers, row_blocks
from ...novelty import MOST_HELD_OUT_ROWS, SCORED_CELLS
from ...samples import Fingerprints, Rows, spread_over_groups, with_copies_found
from .._choose import class_model_rank
from .._fit import Fit
from .._route import fit_model
from .._search import Search
from .._sources import Source
from ._background import are_isolated, are_remote, outlier_score
from ._partition import Partition, best_partition

# The graphs link so many samples. Their time grows with the square of this, or faster.
_SAMPLES = 2000
# If many clusters are asked for, each gets so many, up to the rows that a fit holds out.
_SAMPLES_PER_CLUSTER = 25
# A subspace with few points has no close neighbours either. So if less than this share of the
# points would be linked, all but the remote ones are tried too.
_LEAST_LINKED = 0.9


class Clustered(NamedTuple):
    """The classifier's `fit`, and each row's cluster or -1, with its probability.

    Outliers have a novelty score of at least `limit`. `view` and `evidence` are the `Partition`'s.
    `n_copies` counts the rows that were taken for near copies of an earlier one.
    """

    fit: Fit
    limit: float
    labels: Integers
    probabilities: Floats
    view: str
    evidence: dict[int, float]
    n_copies: int


def cluster_rows(rows: Rows, count: int | None, search: Search) -> Clustered:
    """`search` is for the classifier. Without a `count`, the number of clusters is estimated."""
    sample = with_copies_found(_sample_of(rows, count, search.seed))
    partition = _partition_of(sample, count)
    classes = np.arange(partition.codes.max() + 1)
    sample = replace(sample, classes=classes, codes=partition.codes[sample.units])
    # A partial fit may have a single class.
    search = replace(search, partial=True)
    sample = _with_stragglers_placed(sample, search)
    learnt = sample.only_labelled()
    fit = fit_model(replace(search, robust=True), Source(learnt))
    kept = learnt[~np.isin(learnt.positions, fit.outliers)]
    fit = replace(fit, fingerprints=Fingerprints.of(kept, len(kept)))
    limit = outlier_score(fit, sample.X[sample.codes < 0])

    labels, probabilities = placed(fit, limit, rows.X)
    labels[learnt.positions] = learnt.codes
    # The classifier is sure of the rows that it has learnt from, so only folds can speak for them.
    probabilities[learnt.positions] = float(len(classes) == 1)
    held = fit.held_out
    if held is not None and held.surprise is not None:
        probabilities[held.positions] = np.exp(-held.surprise)
    labels[fit.outliers] = -1

    units = rows.units
    if rows.groups is None:
        units = np.arange(len(rows))
        units[sample.positions] = len(rows) + sample.units
    labels, probabilities = _shared_by_replicates(labels, probabilities, units)
    n_copies = 0 if rows.groups is not None else int(len(sample) - sample.units.max() - 1)
    return Clustered(
        fit, limit, labels, probabilities, partition.view, partition.evidence, n_copies
    )


def placed(fit: Fit, limit: float, X: Array) -> tuple[Integers, Floats]:
    """The cluster of each row, or -1 for an outlier; and the probability of that cluster."""
    labels = np.empty(len(X), dtype=np.intp)
    probabilities = np.empty(len(X))
    for block in row_blocks(len(X), max(X.shape[1], len(fit.model.classes)), SCORED_CELLS):
        found = fit.decider.probabilities(X[block])
        labels[block] = found.argmax(axis=1)
        probabilities[block] = found.max(axis=1)
        if limit < np.inf:
            far = np.flatnonzero(fit.novelty.judge(X[block]).scores >= limit)
            # The limit is for fresh rows. Those that were learnt from have passed it out of fold.
            assert fit.fingerprints is not None
            labels[block][far[~fit.fingerprints.matches(X[block][far])]] = -1
    return labels, probabilities


def _sample_of(rows: Rows, count: int | None, seed: int) -> Rows:
    """The rows of some samples. Of large groups it takes only a part."""
    rng = np.random.default_rng([seed, 2])
    n_samples = np.clip(_SAMPLES_PER_CLUSTER * (count or 0), _SAMPLES, MOST_HELD_OUT_ROWS)
    drawn = np.flatnonzero(rng.permutation(rows.units.max() + 1)[rows.units] < n_samples)
    kept = spread_over_groups(rng.random(len(drawn)), rows.units[drawn], MOST_HELD_OUT_ROWS)
    return rows[drawn[kept]]


def _partition_of(sample: Rows, count: int | None) -> Partition:
    """With a code for each sample, numbered from the largest cluster; or -1 if it is isolated."""
    points = pd.DataFrame(sample.X, dtype=float).groupby(sample.units).mean().to_numpy()
    points = points / (np.abs(points).max() or 1.0)
    if count is not None and len(points) < count:
        raise ValueError(
            f"{count:,} clusters were asked for, but there are only {len(points):,} samples to "
            "cluster; replicates and near copies count once."
        )
    linked = ~are_isolated(points)
    choices = [linked]
    if linked.mean() < _LEAST_LINKED:
        choices.append(linked | ~are_remote(points))
    everyone = np.ones(len(points), dtype=bool)
    choices = [marks for marks in choices if marks.sum() >= (count or 1)] or [everyone]
    # The threads of NumPy, SciPy and k-means wait for each other, which would double the time.
    with threadpool_limits(1):
        tried = [(best_partition(points[marks], count), marks) for marks in choices]
    # Where the evidence is equal, the last choice leaves out the fewest.
    partition, linked = max(reversed(tried), key=lambda one: one[0].strength)
    by_size = np.argsort(-np.bincount(partition.codes), kind="stable").argsort()
    codes = np.full(len(points), -1)
    codes[linked] = by_size[partition.codes]
    return partition._replace(codes=codes)


def _with_stragglers_placed(rows: Rows, search: Search) -> Rows:
    """The isolated rows get a cluster from a quick fit to the others, unless they are background.

    The final fit must learn from them too, or it would take each cluster's edge for outliers.
    """
    isolated = rows.codes < 0
    if not isolated.any():
        return rows
    linked = rows[~isolated]
    quick = replace(search, ranks=[class_model_rank(linked)])
    fit = fit_model(replace(quick, given=quick.candidates()[0]), Source(linked))
    codes = rows.codes.copy()
    codes[isolated] = placed(fit, outlier_score(fit, rows.X[isolated]), rows.X[isolated])[0]
    return replace(rows, codes=codes)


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
