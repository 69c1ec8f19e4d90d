"""Class modelling in the manner of SIMCA, with limits from held-out rows."""

import warnings
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import OutlierMixin

from ..arrays import Floats, Integers
from ..fitting import Accumulator, Fit, Search
from ..model import Seed
from ..novelty import samples_needed
from ._base import BaseSubspaceEstimator
from ._classifiers import Auto


class SubspaceNoveltyDetector(OutlierMixin, BaseSubspaceEstimator):
    """Tells rows of the known classes from strangers.

    As in SIMCA, a row has a squared distance q from a class's subspace, and a squared Mahalanobis
    distance h within it. Its score is log(q/q₀ + h/4h₀ + 0.05), standardised for that class, where
    q₀ and h₀ are held-out medians. It is a stranger if its likeliest class scores it higher than
    most of that class's held-out rows, as in the conformal prediction of Vovk (2012). Its verdict
    never depends on other rows.

    Parameters
    ----------
    rank : int or "auto", default="auto"
        "auto" takes 12, or less if samples or features are few. Classes of over 50 samples get a
        higher rank if that describes held-out rows better.
    false_alarm : float, default=0.05
        The share of each class's own rows that may be rejected. With fewer than 1/false_alarm − 1
        samples in all, no row can be rejected, and a warning says so.
    center : bool, default=True
    standardize : bool, default=False
        Whether to divide each feature by its within-class spread. For features in unlike units.
    transformer, n_jobs, random_state
        As for `SubspaceClassifier`.
    cv : int, splitter or iterable of splits, default=10
    robust : bool, default=True
        Whether to set aside training rows that lie far from every class, so that a few foreign or
        spoilt ones do not widen the limit.

    Attributes
    ----------
    model_ : SubspaceModel
    classes_ : ndarray of shape (n_classes,)
    rank_ : int
    outliers_ : ndarray
        The positions of the training rows that were set aside.
    offset_ : float
        `decision_function` is `score_samples` less this.

    Examples
    --------
    >>> from sklearn.datasets import load_digits
    >>> X, y = load_digits(return_X_y=True)
    >>> detector = SubspaceNoveltyDetector().fit(X[y == 0][::2])
    >>> accepted = detector.predict(X[1::2]) == 1
    >>> bool(accepted[y[1::2] == 0].mean() > 0.9), bool(accepted[y[1::2] != 0].mean() < 0.01)
    (True, True)
    """

    def __init__(
        self,
        rank: int | Auto = "auto",
        *,
        false_alarm: float = 0.05,
        center: bool = True,
        standardize: bool = False,
        transformer: Any = None,
        cv: Any = 10,
        n_jobs: int | None = None,
        random_state: Seed = 0,
        robust: bool = True,
    ) -> None:
        self.rank = rank
        self.false_alarm = false_alarm
        self.center = center
        self.standardize = standardize
        self.transformer = transformer
        self.cv = cv
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.robust = robust

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike | None = None,
        groups: ArrayLike | None = None,
        sample_weight: ArrayLike | None = None,
    ) -> Self:
        """Fit a subspace to each class, and set its limit.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
        y : array-like of shape (n_samples,), optional
            Without it, all rows are of one class.
        groups : array-like of shape (n_samples,), optional
            Rows of one group, such as replicates, are held out together and count once. Without
            groups, near copies are taken for replicates.
        sample_weight : array-like of shape (n_samples,), optional
            Weights shape the subspaces. The limits count each row or group once.
        """
        if isinstance(self.center, str) or isinstance(self.standardize, str):
            raise ValueError("center and standardize must be True or False here.")
        self._fit_anew(X, y, groups, sample_weight)
        self._unnamed = y is None
        return self

    def fit_predict(self, X: ArrayLike, y: ArrayLike | None = None, **kwargs: Any) -> Integers:
        """`fit`, then `predict` on the same rows."""
        return self.fit(X, y, **kwargs).predict(X)

    def p_values(self, X: ArrayLike) -> Floats:
        """How ordinary each row would be in each class: the share of held-out rows beyond it.

        A row can match no class, one or several. With many classes a stranger matches some by
        chance, so `predict` goes by `novelty_p_value`: the p-value of the row's likeliest class.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)

        Returns
        -------
        ndarray of shape (n_samples, n_classes)
        """
        return self._fit.novelty.class_p_values(*self._rows_to_judge(X))

    def score_samples(self, X: ArrayLike) -> Floats:
        """Minus the ratio of each row's distance to its limit. Under −1 it is a stranger.

        Returns
        -------
        ndarray of shape (n_samples,)
        """
        novelty = self._fit.novelty
        return -novelty.ratios(novelty.judge(*self._rows_to_judge(X)), self._rate)

    def decision_function(self, X: ArrayLike) -> Floats:
        """`score_samples`, moved so that strangers are negative; shape (n_samples,)."""
        return self.score_samples(X) - self.offset_

    def predict(self, X: ArrayLike) -> Integers:
        """+1 for each row of a known class, and −1 for a stranger; shape (n_samples,)."""
        return np.where(self.decision_function(X) >= 0, 1, -1)

    @property
    def outliers_(self) -> Integers:
        return self._fit.outliers.copy()

    def _fixed(self) -> dict[str, Any]:
        return {"detects": True, "calibrate": True, "whiten": self.standardize}

    def _adopt(self, state: Fit | Accumulator) -> None:
        super()._adopt(state)
        self.offset_ = -1.0

    def _check_new_fit(self, search: Search, found: Fit) -> None:
        if found.held_out is None:
            raise ValueError(
                "No row can be held out to set a limit, since no class has more than 1 sample. A "
                f"false-alarm rate of {self.false_alarm:g} needs at least "
                f"{max(samples_needed(self.false_alarm), 2)} samples that can be."
            )
        super()._check_new_fit(search, found)
        caveat = found.novelty.caveat(self.false_alarm)
        if caveat:
            warnings.warn(caveat, stacklevel=5)
