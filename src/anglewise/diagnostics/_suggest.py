"""Which rows of the field are worth labelling?"""

import warnings
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import stats
from scipy.special import softmax
from sklearn.cluster import KMeans
from sklearn.exceptions import ConvergenceWarning

from ..arrays import Array, Floats, Integers, in_memory, require_finite_rows
from ..estimators import FittedModel
from ..fitting import Subspaces
from ..fitting.adapting import field_map, inlier_rows
from ..labels import group_numbers
from ..samples import fixed_random_keys, row_hashes, transformed

# Rows are picked from a random sample of so many samples, which bounds the time of clustering.
_CANDIDATES = 2000
# But each row that is asked for gets so many to be picked from.
_CANDIDATES_FOR_EACH = 5
# On the map of the field, rows that the model gives to different classes are set this far apart, so
# that each class gets labels.
_CLASS_DISTANCE = 0.7
# The model's scores are softened to this median lead, since a change makes it far too sure.
_MEDIAN_LEAD = 2
# Of the labels that were drawn at random, this share is taken for suggested, and sets no baseline.
_AGREEMENT_LEVEL = 0.001


def suggest(classifier: Any, X: ArrayLike, n: int, *, groups: ArrayLike | None = None) -> Integers:
    """Pick the rows whose labels would help `adapt` most.

    They are the most typical rows of `n` clusters of the field, of which the classes that the
    model is unsure of get more. They are no fair sample, so their error is not the field's.

    Parameters
    ----------
    classifier : estimator
        A fitted classifier of anglewise, alone or as the last step of a Pipeline.
    X : array-like of shape (n_samples, n_features)
    n : int
        About three for each class is a good start.
    groups : array-like of shape (n_samples,), optional
        No two rows of one group are picked, and no two that are equal.

    Returns
    -------
    ndarray of shape (n,)
        Positions in `X`, that of the largest cluster first.

    Examples
    --------
    >>> from sklearn.datasets import load_digits
    >>> from anglewise import SubspaceClassifier
    >>> X, y = load_digits(return_X_y=True)
    >>> rows = suggest(SubspaceClassifier().fit(X[:300], y[:300]), X[300:], 20)
    >>> len(set(y[300:][rows]))
    10
    """
    fitted = FittedModel(classifier)
    require_classifier(fitted)
    X, _, groups = in_memory(X, None, groups)
    rows = fitted.input_rows(X)
    if fitted.linear.settings.transformer is None:
        require_finite_rows(rows)
    some = candidate_rows(len(rows), n, groups)
    return some[most_typical_rows(fitted.linear, rows[some], n)]


def require_classifier(fitted: FittedModel) -> None:
    if fitted.detects:
        raise ValueError(
            "suggest takes a classifier, and this model is a detector. To adapt a detector, label "
            "genuine samples that are drawn at random."
        )


def were_suggested(
    linear: Subspaces, given: Array, labelled: Array, groups: ArrayLike | None
) -> bool:
    """Whether the labelled rows agree with `suggest` more than rows drawn at random would."""
    samples = group_numbers(groups, len(given))
    chosen = np.unique(samples[labelled])
    if not 0 < len(chosen) <= min(_CANDIDATES, samples.max()):
        return False
    some = candidate_rows(len(given), len(chosen), groups)
    n = min(len(chosen), len(np.unique(row_hashes(given[some]))))
    n_agreeing = np.isin(samples[some[most_typical_rows(linear, given[some], n)]], chosen).sum()
    chance = stats.hypergeom.sf(n_agreeing - 1, samples.max() + 1, len(chosen), n)
    return bool(chance < _AGREEMENT_LEVEL)


def candidate_rows(n_rows: int, n: int, groups: ArrayLike | None) -> Integers:
    """A row of each sample, or of a random part of the samples, in order."""
    if not isinstance(n, Integral) or isinstance(n, bool) or n < 1:
        raise ValueError(
            f"The number of rows to label must be a whole number from 1 up, not {n!r}."
        )
    first = np.unique(group_numbers(groups, n_rows), return_index=True)[1]
    count = max(_CANDIDATES, _CANDIDATES_FOR_EACH * n)
    return np.sort(first[np.argsort(fixed_random_keys(len(first)))[:count]])


def most_typical_rows(linear: Subspaces, given: Array, n: int) -> Integers:
    """The numbers of `n` of the candidates' rows, which are as the final step takes them."""
    distinct = np.sort(np.unique(row_hashes(given), return_index=True)[1])
    if len(distinct) < n:
        raise ValueError(
            f"{n:,} rows were asked for, but there are only {len(distinct):,} to pick from; "
            "replicates and copies count once."
        )
    rows = transformed(linear.settings.transformer, given[distinct])
    tame = inlier_rows(rows)
    if tame.sum() >= n:
        distinct = distinct[tame]
        rows = rows[tame]
    probabilities = _softened(linear.scorer.scores(rows, leads=True))
    points = np.hstack([field_map(linear, rows), _CLASS_DISTANCE * probabilities])
    weights = 2 - probabilities.max(axis=1)
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        clusters = KMeans(n, n_init=1, random_state=0).fit(points, sample_weight=weights)
    sizes = np.bincount(clusters.labels_, weights, n)
    picked = []
    distances = clusters.transform(points)
    for cluster in np.argsort(-sizes, kind="stable"):
        picked.append(distances[:, cluster].argmin())
        distances[picked[-1]] = np.inf
    return distinct[picked]


def _softened(scores: Floats) -> Floats:
    """After a change, the model's own probabilities are far too sure."""
    leads = -np.sort(scores, axis=1)[:, -2:][:, 0]
    usual = np.median(leads[np.isfinite(leads)]) if np.isfinite(leads).any() else 1.0
    return softmax(scores * _MEDIAN_LEAD / (usual or 1.0), axis=1)
