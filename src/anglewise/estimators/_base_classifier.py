"""What the classifiers share: the fit, and everything that follows from the scores."""

import warnings
from collections.abc import Callable
from functools import cached_property, partial
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import ClassifierMixin
from sklearn.exceptions import NotFittedError
from sklearn.metrics import accuracy_score

from ..arrays import (
    Array,
    Floats,
    Integers,
    dask_map,
    in_memory,
    is_dask,
    require_finite_rows,
    row_blocks,
    to_host,
)
from ..fitting import Fit, Search
from ..labels import count_confusions, distinct_groups, filled_labels, in_spelling_of, is_labelled
from ..model import Decider
from ..novelty import HeldOut, class_sets, surprise_limits
from ..samples import steps_of, transformed
from ._base import BaseSubspaceEstimator
from ._importance import importances
from ._imputer import measured_evidence
from ._inputs import check_arguments, checked_dask, checked_rows

_Answer = Callable[[Decider, Array], Array]


class CrossValidation:
    """The out-of-fold results of a fit, on a bounded sample of its rows. Weights play no part."""

    def __init__(self, held_out: HeldOut, classes: Array) -> None:
        self._held_out = held_out
        self._classes = classes

    @property
    def n_rows(self) -> int:
        """How many rows were held out."""
        return len(self._held_out)

    @property
    def accuracy(self) -> float:
        """The share of these rows that were right, less the luck of the choice of settings."""
        return 1 - self._held_out.error

    @property
    def majority_accuracy(self) -> float:
        """The accuracy of always guessing the largest class."""
        return self._held_out.majority_share

    @cached_property
    def confusions(self) -> Integers:
        """Counts of held-out rows: row = true class, column = predicted class."""
        return count_confusions(self._held_out.truth, self._held_out.predicted, len(self._classes))

    @property
    def rows(self) -> Integers:
        """The position of each held-out row in `X`. Those of `partial_fit` count on from there."""
        return _copy_of(self._held_out.positions)

    @property
    def predicted(self) -> Array:
        """The label that each held-out row was given."""
        return self._classes[self._held_out.predicted]

    @property
    def probability(self) -> Floats:
        """The calibrated probability of that label."""
        return _copy_of(self._held_out.probability)

    def __repr__(self) -> str:
        return f"<CrossValidation: accuracy {self.accuracy:.1%} on {self.n_rows} held-out rows>"


def _copy_of(column: Array | None) -> Array:
    if column is None:
        raise NotFittedError(
            "The model's file does not say which rows were held out, nor with what probability. "
            "Fit the model again to get them."
        )
    return column.copy()


class BaseSubspaceClassifier(ClassifierMixin, BaseSubspaceEstimator):
    # A search that routes weights to `fit` routes them to `score` too.
    __metadata_request__score: ClassVar[dict[str, bool]] = {"sample_weight": True}

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        groups: ArrayLike | None = None,
        sample_weight: ArrayLike | None = None,
    ) -> Self:
        """Fit a subspace to each class.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            Also a PyTorch, CuPy or Dask array, or a Dask data frame.
        y : array-like of shape (n_samples,)
            A row whose label is None, NaN or "" is left out.
        groups : array-like of shape (n_samples,), optional
            Rows of one group, such as replicates of a sample, never straddle a fold. Without
            groups, near copies are taken for replicates.
        sample_weight : array-like of shape (n_samples,), optional
            Only ratios matter. A whole number counts as so many copies, and 0 leaves a row out.
        """
        self._fit_anew(X, y, groups, sample_weight)
        return self

    def predict(self, X: ArrayLike) -> Array:
        """The class of each row.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)

        Returns
        -------
        array of shape (n_samples,)
            Of the library of `X` if that is Dask; or PyTorch or CuPy, and the labels are numbers.
        """
        return self._apply(Decider.labels, X)

    def predict_proba(self, X: ArrayLike) -> Floats:
        """The probability of each class, calibrated by `temperature_`.

        It is the softmax of the classes' scores over that temperature.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)

        Returns
        -------
        array of shape (n_samples, n_classes)
        """
        return self._apply(_probabilities, X)

    def predict_log_proba(self, X: ArrayLike) -> Floats:
        """The logarithm of `predict_proba`, which stays finite where that rounds to 0.

        Returns
        -------
        array of shape (n_samples, n_classes)
        """
        return self._apply(Decider.log_probabilities, X)

    def decision_function(self, X: ArrayLike) -> Floats:
        """`predict_log_proba`; or for two classes, the log-odds of the second.

        Returns
        -------
        array of shape (n_samples, n_classes), or (n_samples,) for two classes
        """
        return self._apply(Decider.log_odds, X)

    def predict_set(self, X: ArrayLike, error: float = 0.05) -> Array:
        """For each row, a set of classes that holds the true one for all but a share of the rows.

        The sets are conformal, and each class is sized on its own held-out rows, of which a group
        counts once. They hold only for rows like those, and always have the predicted class.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
        error : float, default=0.05
            The share of the sets that may miss. It takes 1/error − 1 held-out samples.

        Returns
        -------
        Boolean array of shape (n_samples, n_classes)

        Examples
        --------
        >>> from sklearn.datasets import load_iris
        >>> from anglewise import SubspaceClassifier
        >>> X, y = load_iris(return_X_y=True)
        >>> sets = SubspaceClassifier().fit(X[::2], y[::2]).predict_set(X[1::2])
        >>> bool(sets[range(75), y[1::2]].mean() > 0.9)
        True
        """
        check_arguments({"error": error})
        limits = surprise_limits(self._fit.held_out, error)
        return self._apply(partial(_sets, limits), X)

    def predict_groups(self, X: ArrayLike, groups: ArrayLike) -> tuple[Array, Array]:
        """One class for the replicates of each sample: the one of the highest mean probability.

        Replicates share most of their errors, so more of them make the answer no surer.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
        groups : array-like of shape (n_samples,)

        Returns
        -------
        groups, classes : ndarray of shape (n_groups,)
            The distinct groups, sorted, and the class of each.

        Examples
        --------
        >>> from anglewise import NearestSubspaceClassifier
        >>> classifier = NearestSubspaceClassifier(1).fit([[1, 0], [0, 1]], ["x", "y"])
        >>> found = classifier.predict_groups([[0, 2], [3, 0], [0.1, 3]], ["b", "a", "b"])
        >>> [part.tolist() for part in found]
        [['a', 'b'], ['x', 'y']]
        """
        X, _, groups = in_memory(X, None, groups)
        given = to_host(checked_rows(self, X))
        rows = transformed(self.transformer_, given)
        distinct, numbers = distinct_groups(groups, len(rows))
        sums = np.zeros((len(distinct), len(self.classes_)))
        require_finite_rows(rows)
        for block in row_blocks(len(rows), len(self.classes_)):
            decider = self._fit.decider.scaled(measured_evidence(self.transformer_, given[block]))
            np.add.at(sums, numbers[block], decider.probabilities(rows[block]))
        return distinct, self.classes_[sums.argmax(axis=1)]

    def score(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> float:
        """The share of the labelled rows that is classified rightly."""
        method: Callable[[Array], Array] = self.predict
        if is_dask(X):
            X = checked_dask(self, X, "no_validation", reset=False)
            method = partial(_after, self.transformer_, self._fit.decider, Decider.labels)
        found, y, _, weights = map(to_host, in_memory(X, y, None, sample_weight, method=method))
        labelled = is_labelled(y)
        labels = in_spelling_of(np.asarray(filled_labels(y, labelled)), self.classes_)
        weights = labelled if weights is None else labelled * np.ravel(weights)
        return accuracy_score(labels, found, sample_weight=weights)

    @property
    def center_(self) -> bool:
        return self._fit.settings.center

    @property
    def whiten_(self) -> bool:
        return self._fit.settings.whitening is not None

    @property
    def shrinkage_(self) -> float | None:
        whitening = self._fit.settings.whitening
        return None if whitening is None else whitening.shrinkage

    @property
    def standardize_(self) -> bool:
        return self._fit.settings.standardizes

    @property
    def noise_variance_(self) -> float:
        return self.model_.noise_variance

    @property
    def temperature_(self) -> float:
        return self._fit.temperature

    @property
    def feature_importances_(self) -> Floats:
        return importances(self._fit.model, steps_of(self.transformer_))

    @property
    def cross_validation_(self) -> CrossValidation | None:
        held_out = self._fit.held_out
        if held_out is None:
            return None
        return CrossValidation(held_out, self.classes_)

    def _apply(self, answer: _Answer, X: Any) -> Array:
        decider = self._fit.decider
        whole = partial(_after, self.transformer_, decider, answer)
        if is_dask(X):
            # The row that shows the kind of result skips the transformer, which may refuse zeros.
            nothing = answer(decider, np.zeros((1, self.model_.n_features)))[:0]
            return dask_map(checked_dask(self, X, "no_validation", reset=False), whole, nothing)
        return whole(checked_rows(self, X))

    def _check_new_fit(self, search: Search, found: Fit) -> None:
        super()._check_new_fit(search, found)
        no_folds = not found.held_out if search.validates else found.group_counts.max() < 2
        if no_folds and (search.chooses or search.validates):
            warnings.warn(
                "No row can be held out, because no class has two rows in different groups. "
                "Automatic settings take plain values, and probabilities are not calibrated.",
                stacklevel=5,
            )


def _probabilities(decider: Decider, rows: Array) -> Array:
    """Some deciders have a quicker way than `Decider.probabilities`."""
    return decider.probabilities(rows)


def _sets(limits: Floats, decider: Decider, rows: Array) -> Array:
    return class_sets(decider.log_probabilities(rows), limits)


def _after(transformer: Any, decider: Decider, answer: _Answer, rows: Array) -> Array:
    features = transformed(transformer, rows)
    return answer(decider.scaled(measured_evidence(transformer, rows)), features)
