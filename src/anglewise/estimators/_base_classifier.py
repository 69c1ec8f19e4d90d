"""What the classifiers share: the fit, and everything that follows from the scores."""

import warnings
from dataclasses import replace
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import log_softmax
from sklearn.base import ClassifierMixin

from .._arrays import Array, Floats
from ._base import BaseSubspaceEstimator, Fit, all_or_nothing, require_two_classes
from ._candidates import Grid
from ._fitting import Rule, Settings
from ._folds import Sample
from ._out_of_fold import assess
from ._selection import open_choices, ranks_to_try, select, whitenings_to_try


class BaseSubspaceClassifier(ClassifierMixin, BaseSubspaceEstimator):
    def fit(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Fit a subspace to each class.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
        y : array-like of shape (n_samples,)
        groups : array-like of shape (n_samples,), optional
            Rows of one group, such as replicates of a sample, never straddle a fold.
        """
        with all_or_nothing(self):
            self._adopt(self._learn(self._training_sample(X, y, groups)))
        return self

    def predict(self, X: ArrayLike) -> Array:
        """The class of each row.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)

        Returns
        -------
        ndarray of shape (n_samples,)
        """
        rows = self._model_rows(X)
        return self._decider.predict(rows)

    def predict_proba(self, X: ArrayLike) -> Floats:
        """The probability of each class, calibrated by `temperature_`.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)

        Returns
        -------
        ndarray of shape (n_samples, n_classes)
        """
        return np.exp(self.predict_log_proba(X))

    def predict_log_proba(self, X: ArrayLike) -> Floats:
        """The logarithm of `predict_proba`, which stays finite where that rounds to 0."""
        return self._log_probabilities(self._model_rows(X))

    def decision_function(self, X: ArrayLike) -> Floats:
        """`predict_log_proba`; for two classes, the log-odds of the second, of shape (n,)."""
        scores = self.predict_log_proba(X)
        return scores[:, 1] - scores[:, 0] if len(self.classes_) == 2 else scores

    def _log_probabilities(self, rows: Array) -> Floats:
        scores = self._fitted_rule.scores(self._decider, rows)
        return log_softmax(scores / self.temperature_, axis=1)

    def _learn(self, sample: Sample) -> Fit:
        require_two_classes(sample.classes, "a classifier")
        rule = self._rule(len(sample.classes))
        transformer, rows = self._transformed(sample)
        highest_rank = min(rows.shape[1] - 1, np.bincount(sample.codes).max())
        grid = self._grid(rule, highest_rank)
        choosing = len(grid.candidates()) > 1
        calibrating = choosing if self.calibrate == "auto" else self.calibrate
        settings, validation, spread = _without_evidence(grid), None, None
        if choosing or calibrating:
            validator = self._validator(sample)
            if not validator:
                warnings.warn(
                    "No row can be held out, because no class has two rows in different groups. "
                    "Automatic settings take plain values, and probabilities are not calibrated.",
                    stacklevel=3,
                )
            if validator and choosing:
                settings = select(grid, rule, validator, highest_rank)
            if validator and calibrating:
                validation, spread = assess(settings, rule, validator)
        fit = self._fit_at(sample, rows, settings)
        temperature = 1.0 if spread is None else spread / fit.model.noise_variance
        return replace(fit, validation=validation, temperature=temperature, transformer=transformer)

    def _grid(self, rule: Rule, highest_rank: int) -> Grid:
        whiten = self.whiten
        if whiten == "auto" and rule.noise_variance is not None:
            whiten = False  # A given noise variance describes the raw features.
        return Grid(
            whitenings_to_try(whiten, self.shrinkage, self.standardize),
            open_choices(self.center),
            ranks_to_try(self.rank, highest_rank),
        )


def _without_evidence(grid: Grid) -> Settings:
    """The only candidate, or failing cross-validation the nearest mean or line."""
    center = grid.centers[-1]
    return Settings(grid.ranks[0 if center else -1], center, grid.whitenings[0])
