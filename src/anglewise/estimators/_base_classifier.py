"""What the classifiers share: the fit, and everything that follows from the scores."""

from collections.abc import Callable
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import ClassifierMixin
from sklearn.metrics import accuracy_score
from sklearn.utils.validation import check_is_fitted, validate_data

from .._arrays import Array, Floats
from .._devices import to_host
from ._base import BaseSubspaceEstimator, all_or_nothing
from .learning._out_of_fold import CrossValidation
from .learning._sample import encode_labels
from .learning._selection import ClassifierLearner, open_choices, whitenings_to_try
from .learning._state import Decision
from .streams._dask import columns_of, is_dask, mapped


class BaseSubspaceClassifier(ClassifierMixin, BaseSubspaceEstimator):
    __metadata_request__partial_fit: ClassVar[dict[str, bool]] = {"groups": True}

    def fit(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Fit a subspace to each class.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            Also a PyTorch, CuPy or Dask array, or a Dask data frame.
        y : array-like of shape (n_samples,)
        groups : array-like of shape (n_samples,), optional
            Rows of one group, such as replicates of a sample, never straddle a fold.
        """
        self._fit_anew(X, y, groups)
        return self

    def partial_fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        classes: ArrayLike | None = None,
        groups: ArrayLike | None = None,
    ) -> Self:
        """Learn from more rows, in any order, of known classes or of new ones.

        Open settings are chosen on a bounded sample of the rows so far, when the model is next
        used. After `fit` or `load` they stay as they were. A block that is refused changes nothing.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
        y : array-like of shape (n_samples,)
        classes : array-like, optional
            Labels to list in `classes_` from now on. One without rows has probability 0.
        groups : array-like of shape (n_samples,), optional
            A group may span blocks.

        Examples
        --------
        >>> from anglewise import NearestSubspaceClassifier
        >>> classifier = NearestSubspaceClassifier(1).partial_fit([[1, 0], [2, 0]], ["x", "x"])
        >>> classifier.partial_fit([[0, 1]], ["y"]).predict([[0.1, -3]]).tolist()
        ['y']
        """
        first = not self.__sklearn_is_fitted__()
        if first and self.transformer is not None:
            raise ValueError(
                "A transformer cannot be learnt block by block. Call fit on rows of all kinds "
                "first; partial_fit then keeps the transformer as it is."
            )
        with all_or_nothing(self):
            sample = self._training_sample(X, y, groups, reset=first)
            listed = sample.classes if classes is None else np.asarray(to_host(classes))
            self._adopt(
                self._stream().added(self._learner(), sample, groups, encode_labels(listed)[0])
            )
        return self

    def drop_classes(self, labels: ArrayLike) -> Self:
        """Forget some classes, without the rows of the others.

        Parameters
        ----------
        labels : label or array-like of labels

        Examples
        --------
        >>> from anglewise import NearestSubspaceClassifier
        >>> classifier = NearestSubspaceClassifier(1).fit([[1, 0], [0, 1], [1, 1]], ["x", "y", "z"])
        >>> classifier.drop_classes(["y"]).classes_.tolist()
        ['x', 'z']
        """
        self._drop(labels)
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
        return self._decide(Decision.labels, X)

    def predict_proba(self, X: ArrayLike) -> Floats:
        """The probability of each class, calibrated by `temperature_`.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)

        Returns
        -------
        array of shape (n_samples, n_classes)
        """
        return self._decide(Decision.probabilities, X)

    def predict_log_proba(self, X: ArrayLike) -> Floats:
        """The logarithm of `predict_proba`, which stays finite where that rounds to 0."""
        return self._decide(Decision.log_probabilities, X)

    def decision_function(self, X: ArrayLike) -> Floats:
        """`predict_log_proba`; for two classes, the log-odds of the second, of shape (n,)."""
        return self._decide(Decision.log_odds, X)

    def score(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> float:
        """The share of the rows that is classified rightly."""
        truth, found = (
            np.asarray(labels) if is_dask(labels) else to_host(labels)
            for labels in (y, self.predict(X))
        )
        return accuracy_score(truth, found, sample_weight=to_host(sample_weight))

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
        whitening = self._fit.settings.whitening
        return whitening is not None and whitening.standardize

    @property
    def noise_variance_(self) -> float:
        return self.model_.noise_variance

    @property
    def temperature_(self) -> float:
        return self._fit.temperature

    @property
    def cross_validation_(self) -> CrossValidation | None:
        return self._fit.validation

    def _decide(self, method: Callable[[Decision, Array], Array], X: Any) -> Array:
        if is_dask(X):
            check_is_fitted(self)
            validate_data(self, columns_of(X), reset=False, skip_check_array=True)
            return mapped(self._fit.decision, method, X)
        rows = self._rows(X)
        return method(self._fit.decision, rows)

    def _learner_for(
        self, nearest: bool, noise_variance: float | None, priors: ArrayLike | None
    ) -> ClassifierLearner:
        # A given noise variance describes the raw features.
        whiten = False if self.whiten == "auto" and noise_variance is not None else self.whiten
        return ClassifierLearner(
            self.n_features_in_,
            None if self.rank == "auto" else int(self.rank),
            open_choices(self.center),
            whitenings_to_try(whiten, self.shrinkage, self.standardize),
            None if self.calibrate == "auto" else bool(self.calibrate),
            self.transformer,
            self.cv,
            self.n_jobs,
            self.random_state,
            nearest,
            noise_variance,
            priors,
        )
