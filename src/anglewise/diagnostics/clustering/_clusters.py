"""Clustering some rows, and gathering what a page shows of the clusters."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from ...arrays import Array, Floats, Integers
from ...estimators import SURE, FittedModel, SubspaceClustering
from ...labels import class_members
from ...naming import Naming
from ...pages import Method, method_of
from ...samples import fixed_random_keys, stratified_sample
from ._charts import Shown
from ._record import Clusters
from ._strangers import Judgement, in_class_models_units, kind_of

# A map of more rows takes long, and shows no more.
_SHOWN_ROWS = 600
# So many typical rows of each cluster fit side by side on a phone.
_TYPICAL_ROWS = 4


def clusters_of(
    X: Array, count: int | None, groups: Array | None, y: Array | None, naming: Naming
) -> Clusters:
    """`y` has labels to compare the clusters with, which play no part in finding them."""
    return _clustered(X, X, np.arange(len(X)), count, groups, y, naming)[0]


def clusters_of_strangers(
    fitted: FittedModel,
    blocks: Iterable[tuple[Any, slice]],
    rows_at: Callable[[Integers], Array],
    count: int | None,
    groups: Array | None,
    y: Array | None,
    naming: Naming,
) -> Clusters:
    """The same for those rows of the `blocks` that fit no class, after the model's steps."""
    if not fitted.can_reject:
        raise ValueError(fitted.why_it_cannot_reject)
    judgement = Judgement.of(fitted, blocks, groups)
    positions = np.flatnonzero(judgement.rejected)
    given = rows_at(positions)
    method = method_of(fitted.estimator)
    if not len(positions):
        return Clusters.of_nothing(judgement.summary, naming, method)
    rows = fitted.model_rows(fitted.under_its_names(given))
    scaled = in_class_models_units(fitted, rows)
    found, clustering = _clustered(scaled, given, positions, count, groups, y, naming)
    members = class_members(found.labels, found.n_clusters)
    kinds = [
        kind_of(fitted, judgement, positions[own], rows[own], own_distance)
        for own, own_distance in zip(members, _own_distances(clustering), strict=True)
    ]
    return replace(found, strangers=judgement.summary, kinds=kinds, _method=method)


def _own_distances(clustering: SubspaceClustering) -> Floats:
    """The median squared distance of each cluster's held-out rows from its subspace."""
    held = FittedModel(clustering.classifier_).held_out
    if held is None:
        return np.full(clustering.n_clusters_, np.inf)
    medians = pd.Series(held.own[:, -1, 0]).groupby(held.truth).median()
    return medians.reindex(range(clustering.n_clusters_), fill_value=np.inf).to_numpy()


def _clustered(
    rows: Array,
    given: Array,
    positions: Integers,
    count: int | None,
    groups: Array | None,
    y: Array | None,
    naming: Naming,
) -> tuple[Clusters, SubspaceClustering]:
    """The `rows` are those at the `positions`, and `given` has them as the user knows them."""
    groups = None if groups is None else groups[positions]
    clustering = SubspaceClustering(count or "auto").fit(rows, groups=groups)
    labels = clustering.labels_
    shown = np.flatnonzero(stratified_sample(fixed_random_keys(len(rows)), labels, _SHOWN_ROWS))
    model = FittedModel(clustering.classifier_).linear.class_model
    samples = shown if groups is None else groups[shown]
    typical = []
    for mean, own in zip(model.means, class_members(labels[shown], len(model.means)), strict=True):
        distances = np.linalg.norm(rows[shown[own]] - mean, axis=1)
        is_unsure = clustering.probabilities_[shown[own]] < SURE
        best = own[np.lexsort((distances, is_unsure))]
        typical.append(best[~pd.Index(samples[best]).duplicated()][:_TYPICAL_ROWS])
    found = Clusters(
        positions=positions,
        labels=labels,
        probabilities=clustering.probabilities_,
        n_clusters=clustering.n_clusters_,
        was_estimated=count is None,
        count_evidence=clustering.count_evidence_,
        clarity=clustering.clarity_,
        n_copies=clustering._n_copies,
        given_labels=None if y is None else y[positions],
        shown=Shown(shown, rows[shown], given[shown], typical, clustering._view, model),
        _naming=naming,
        _method=Method(repr(clustering), [], None, {}),
    )
    return found, clustering
