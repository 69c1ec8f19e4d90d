"""What the classifiers share: the fit, and everything that follows from the scores."""

import warnings
from abc import ABC, abstractmethod
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import log_softmax
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import type_of_target
from sklearn.utils.validation import check_is_fitted, validate_data

from .._arrays import Array, Floats, Integers, require_finite_rows
from ..model import SubspaceModel
from ..model._labels import class_members
from ._arguments import check_arguments
from ._candidates import Grid
from ._fitting import Evidence, Rule, Settings, fit_model
from ._folds import CrossValidator, group_codes
from ._out_of_fold import CrossValidation, assess
from ._selection import open_choices, ranks_to_try, select, whitenings_to_try


class BaseSubspaceClassifier(ClassifierMixin, BaseEstimator, ABC):
    """A subclass stores the arguments and says which rule it decides by."""

    # With metadata routing on, groups given to a Pipeline or a search reach `fit` unasked.
    __metadata_request__fit: ClassVar[dict[str, bool]] = {"groups": True}

    @abstractmethod
    def _rule(self, n_classes: int) -> Rule: ...

    def fit(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Fit a subspace to each class.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
        y : array-like of shape (n_samples,)
        groups : array-like of shape (n_samples,), optional
            Rows of one group, such as replicates of a sample, never straddle a fold.
        """
        check_arguments(self.get_params())
        rows, labels = validate_data(self, X, y, ensure_all_finite=False)
        require_finite_rows(rows)
        classes, codes = _encode(labels)
        grouping = None if groups is None else group_codes(groups, len(rows))
        members = class_members(codes, len(classes))
        rule = self._rule(len(classes))

        highest_rank = min(rows.shape[1] - 1, max(map(len, members)))
        grid = self._grid(rule, highest_rank)
        choosing = len(grid.candidates()) > 1
        calibrating = choosing if self.calibrate == "auto" else self.calibrate
        settings, validation, spread = _without_evidence(grid), None, None
        if choosing or calibrating:
            rng = np.random.default_rng(self.random_state)
            validator = CrossValidator(rows, codes, grouping, self.cv, rng, self.n_jobs)
            if not validator:
                warnings.warn(
                    "No row can be held out, because no class has two rows in different groups. "
                    "Automatic settings take plain values, and probabilities are not calibrated.",
                    stacklevel=2,
                )
            if validator and choosing:
                settings = select(grid, rule, validator, highest_rank)
            if validator and calibrating:
                validation, spread = assess(settings, rule, validator, len(classes))

        model, evidence = fit_model(rows, np.arange(len(classes)), members, settings, rule)
        temperature = 1.0 if spread is None else spread / model.noise_variance
        self._adopt(model.replace(classes=classes), evidence, settings, validation, temperature)
        if self.rank != "auto":
            _warn_of_short_ranks(self.model_, self.rank)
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
        rows = self._checked_rows(X)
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
        rows = self._checked_rows(X)
        scores = self._fitted_rule.scores(self._decider, rows)
        return log_softmax(scores / self.temperature_, axis=1)

    def decision_function(self, X: ArrayLike) -> Floats:
        """`predict_log_proba`; for two classes, the log-odds of the second, of shape (n,)."""
        scores = self.predict_log_proba(X)
        return scores[:, 1] - scores[:, 0] if len(self.classes_) == 2 else scores

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "model_")

    def _grid(self, rule: Rule, highest_rank: int) -> Grid:
        whiten = self.whiten
        if whiten == "auto" and rule.noise_variance is not None:
            whiten = False  # A given noise variance describes the raw features.
        return Grid(
            whitenings_to_try(whiten, self.shrinkage, self.standardize),
            open_choices(self.center),
            ranks_to_try(self.rank, highest_rank),
        )

    def _adopt(
        self,
        model: SubspaceModel,
        evidence: Evidence,
        settings: Settings,
        validation: CrossValidation | None,
        temperature: float,
    ) -> None:
        """Take on a fitted state, from `fit` or from a file."""
        self._fitted_rule = self._rule(len(model.classes))
        self._decider = self._fitted_rule.decider(model)
        self._evidence, self._settings = evidence, settings
        self.model_, self.classes_ = model, model.classes
        self.rank_, self.center_ = settings.rank, settings.center
        self.whiten_ = settings.whitening is not None
        self.shrinkage_ = settings.whitening.shrinkage if settings.whitening else None
        self.standardize_ = bool(settings.whitening and settings.whitening.standardize)
        self.noise_variance_ = model.noise_variance
        self.cross_validation_, self.temperature_ = validation, temperature

    def _checked_rows(self, X: Any) -> Array:
        check_is_fitted(self)
        # The kernel finds rows that are not finite without a pass of its own.
        return validate_data(self, X, reset=False, ensure_all_finite=False)


def _encode(labels: Array) -> tuple[Array, Integers]:
    try:
        classes, codes = np.unique(labels, return_inverse=True)
    except TypeError:
        raise ValueError("y mixes labels of different types, or has missing ones.") from None
    if (kind := type_of_target(classes[:20])) not in ("binary", "multiclass"):
        raise ValueError(f"Unknown label type: {kind}. y must hold class labels.")
    if len(classes) < 2:
        raise ValueError(
            f"y has only one class, {classes.tolist()[0]!r}, and a classifier needs at least two. "
            "To tell one class from everything else, use a novelty detector."
        )
    return classes, codes


def _without_evidence(grid: Grid) -> Settings:
    """The only candidate, or failing cross-validation the nearest mean or line."""
    center = grid.centers[-1]
    return Settings(grid.ranks[0 if center else -1], center, grid.whitenings[0])


def _warn_of_short_ranks(model: SubspaceModel, rank: int) -> None:
    short = [
        f"class {label!r} has rank {possible}"
        for label, possible in zip(model.classes.tolist(), model.ranks, strict=True)
        if possible < rank
    ]
    if short:
        more = f", and {len(short) - 5} more classes fall short" if len(short) > 5 else ""
        warnings.warn(
            f"rank={rank} is more than the rows span: {', '.join(short[:5])}{more}. "
            'Lower the rank, or use rank="auto".',
            stacklevel=3,
        )
