"""Finding the subspaces when no row has a label."""

from numbers import Integral
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.utils.validation import check_is_fitted

from ..arrays import Integers, in_memory, require_finite_rows, to_host
from ..fitting.clustering import cluster_rows, placed
from ..model import Seed
from ..samples import Rows
from ._base import fit_of, mark_labels_from_clusters, search_of, set_fit
from ._classifiers import Auto, SubspaceClassifier
from ._inputs import all_or_nothing, checked_rows

# A row is sure of its cluster from this probability on.
SURE = 0.9


class SubspaceClustering(ClusterMixin, BaseEstimator):
    """Groups rows by the subspaces that they lie near. There is nothing to tune.

    It cuts 24 graphs, of plain neighbours and of self-representation, and keeps the partition with
    the best sum of eigengap and likelihood. The graphs hold a sample of 2,000 rows, or up to 4,000
    for many clusters. A classifier that is fitted to those places all others.

    Parameters
    ----------
    n_clusters : int or "auto", default="auto"
        "auto" estimates the number, and gives 1 if the rows show no clusters.
    random_state : int, Generator, RandomState or None, default=0
        Seeds the sample and the classifier's folds.

    Attributes
    ----------
    labels_ : ndarray of shape (n_samples,)
        Each row's cluster, with the large ones first; or -1 for an outlier.
    probabilities_ : ndarray of shape (n_samples,)
        The probability of that cluster, from a classifier that has not learnt from the row; 0 for
        an outlier. It takes the clusters as given, and does not say whether they are real.
    n_clusters_ : int
    count_evidence_ : dict
        The evidence for each number of clusters that was weighed. A given number is weighed
        against 1 alone. It is empty if that number is 1, or if samples are too few.
    clarity_ : float
        From 0 to 1; under 0.5, the clusters are in doubt. It is 1 less the ratio of the runner-up's
        evidence to that of `n_clusters_`, times the share of sure rows less that of the others. A
        row is sure if its probability reaches 0.9.
    classifier_ : SubspaceClassifier
        Its classes are the clusters, and its `model_` holds their subspaces.
    n_features_in_ : int
    feature_names_in_ : ndarray of shape (n_features,)
        Only when `X` has column names.

    Examples
    --------
    >>> rng = np.random.default_rng(0)
    >>> planes = [rng.normal(size=(60, 2)) @ rng.normal(size=(2, 20)) for _ in range(3)]
    >>> clustering = SubspaceClustering().fit(np.vstack(planes) + rng.normal(0, 0.01, (180, 20)))
    >>> clustering.n_clusters_, np.bincount(clustering.labels_).tolist()
    (3, [60, 60, 60])
    """

    def __init__(self, n_clusters: int | Auto = "auto", *, random_state: Seed = 0) -> None:
        self.n_clusters = n_clusters
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: object = None, groups: ArrayLike | None = None) -> Self:
        """Find the clusters.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
        y : ignored
        groups : array-like of shape (n_samples,), optional
            Rows of one group, such as replicates, count once and get one cluster. Without groups,
            near copies are taken for replicates.
        """
        count = self._given_count()
        X, _, groups = in_memory(X, None, groups)
        with all_or_nothing(self):
            given = to_host(checked_rows(self, X, reset=True))
            rows = Rows.of(given, np.zeros(len(given), dtype=int), groups)
            classifier = SubspaceClassifier(
                center=True, whiten=False, random_state=self.random_state
            )
            classifier.n_features_in_ = given.shape[1]
            found = cluster_rows(rows, count, search_of(classifier))
            set_fit(classifier, found.fit)
            mark_labels_from_clusters(classifier)
            self.classifier_ = classifier
            self.labels_ = found.labels
            self.probabilities_ = found.probabilities
            self.count_evidence_ = found.evidence
            self._outlier_score = found.limit
            self._n_copies = found.n_copies
            self._view = found.view
        return self

    def predict(self, X: ArrayLike) -> Integers:
        """The cluster of each new row, or -1 for an outlier.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)

        Returns
        -------
        ndarray of shape (n_samples,)
        """
        check_is_fitted(self)
        rows = to_host(checked_rows(self, in_memory(X, None)[0]))
        require_finite_rows(rows)
        return placed(fit_of(self.classifier_), self._outlier_score, rows)[0]

    @property
    def n_clusters_(self) -> int:
        return len(self.classifier_.classes_)

    @property
    def clarity_(self) -> float:
        others = dict(self.count_evidence_)
        own = others.pop(self.n_clusters_, 0.0)
        lead = max(1 - max(others.values()) / own, 0.0) if own else 0.0
        sure = float(np.mean(self.probabilities_ >= SURE))
        return lead * max(sure - (1 - sure), 0.0)

    def _given_count(self) -> int | None:
        count = self.n_clusters
        if isinstance(count, str) and count == "auto":
            return None
        if not isinstance(count, Integral) or isinstance(count, bool) or count < 1:
            raise ValueError(
                f'n_clusters must be a whole number from 1 up or "auto", not {count!r}.'
            )
        return int(count)
