"""What the classifiers and the detector share: the rows they take, and their fitted state."""

import warnings
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, clone
from sklearn.utils.multiclass import type_of_target
from sklearn.utils.validation import check_is_fitted, validate_data

from .._arrays import Array, Integers, require_finite_rows
from ..model import SubspaceModel
from ..model._labels import class_members
from ._arguments import check_arguments
from ._fitting import Evidence, Rule, Settings, fit_model
from ._folds import CrossValidator, Sample, for_fold, group_codes
from ._out_of_fold import CrossValidation
from ._steps import fit_steps


@dataclass(frozen=True, eq=False)
class Fit:
    """All that an estimator learns, and so all that a model file holds of it.

    `group_counts` has the number of independent samples of each class. `reference` is there if
    the model has learnt from more rows than `validation` knows; it has those rows' distances.
    """

    model: SubspaceModel
    evidence: Evidence
    settings: Settings
    group_counts: Integers
    validation: CrossValidation | None = None
    temperature: float = 1.0
    transformer: Any = None
    reference: CrossValidation | None = None

    @property
    def held_out(self) -> CrossValidation:
        """The out-of-fold distances that limits and tests compare with."""
        found = self.reference or self.validation
        assert found is not None
        return found


@contextmanager
def all_or_nothing(estimator: BaseEstimator) -> Iterator[None]:
    """If the block fails, the estimator is left as it was."""
    before = dict(vars(estimator))
    try:
        yield
    except BaseException:
        estimator.__dict__ = before
        raise


class BaseSubspaceEstimator(BaseEstimator, ABC):
    """A subclass stores the arguments and says which rule it decides by."""

    # With metadata routing on, groups given to a Pipeline or a search reach `fit` unasked.
    __metadata_request__fit: ClassVar[dict[str, bool]] = {"groups": True}

    @abstractmethod
    def _rule(self, n_classes: int) -> Rule: ...

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "model_")

    def _training_sample(
        self, X: ArrayLike, y: ArrayLike | None, groups: ArrayLike | None
    ) -> Sample:
        check_arguments(self.get_params(deep=False))
        checked = validate_data(self, X, y, ensure_all_finite=False)
        rows, labels = (checked, np.zeros(len(checked), dtype=int)) if y is None else checked
        require_finite_rows(rows)
        grouping = None if groups is None else group_codes(groups, len(rows))
        return Sample(rows, *encode_labels(labels), grouping)

    def _validator(self, sample: Sample) -> CrossValidator:
        rng = np.random.default_rng(self.random_state)
        return CrossValidator(sample, self.cv, rng, self.n_jobs, self.transformer)

    def _transformed(self, sample: Sample) -> tuple[Any, Array]:
        """The transformer fitted to all the rows, and those rows after it."""
        if self.transformer is None:
            return None, sample.rows
        copy = for_fold if getattr(self.transformer, "_in_fold", False) else clone
        fitted = fit_steps(copy(self.transformer), sample.rows, sample.labels, sample.groups)
        return fitted, np.asarray(fitted.transform(sample.rows))

    def _fit_at(self, sample: Sample, rows: Array, settings: Settings) -> Fit:
        n_classes = len(sample.classes)
        members, rule = class_members(sample.codes, n_classes), self._rule(n_classes)
        model, evidence = fit_model(rows, np.arange(n_classes), members, settings, rule)
        if self.rank != "auto":
            _warn_of_short_ranks(sample.classes, model.ranks, self.rank)
        return Fit(model.replace(classes=sample.classes), evidence, settings, sample.group_counts)

    def _adopt(self, fit: Fit) -> None:
        """Take on a fitted state, from `fit` or from a file."""
        model, settings = fit.model, fit.settings
        self._fit, self._fitted_rule = fit, self._rule(len(model.classes))
        self._decider = self._fitted_rule.decider(model)
        self.model_, self.classes_, self.transformer_ = model, model.classes, fit.transformer
        self.rank_, self.center_ = settings.rank, settings.center
        self.whiten_ = settings.whitening is not None
        self.shrinkage_ = settings.whitening.shrinkage if settings.whitening else None
        self.standardize_ = bool(settings.whitening and settings.whitening.standardize)
        self.noise_variance_ = model.noise_variance
        self.cross_validation_, self.temperature_ = fit.validation, fit.temperature

    def _model_rows(self, X: Any) -> Array:
        """Rows as `model_` takes them."""
        check_is_fitted(self)
        # The kernel finds rows that are not finite without a pass of its own.
        rows = validate_data(self, X, reset=False, ensure_all_finite=False)
        return rows if self.transformer_ is None else np.asarray(self.transformer_.transform(rows))


def encode_labels(labels: Array) -> tuple[Array, Integers]:
    """The sorted classes, and each label's position among them."""
    try:
        classes, codes = np.unique(labels, return_inverse=True)
    except TypeError:
        raise ValueError("y mixes labels of different types, or has missing ones.") from None
    if classes.dtype.kind == "f" and not np.isfinite(classes).all():
        raise ValueError("Input y contains NaN or infinity, which is no class.")
    kind = type_of_target(np.array(classes[:20].tolist()))
    if kind not in ("binary", "multiclass"):
        raise ValueError(f"Unknown label type: {kind}. y must hold class labels.")
    return classes, codes


def require_two_classes(classes: Array, what: str) -> None:
    if len(classes) < 2:
        raise ValueError(
            f"y has only one class, {classes.tolist()[0]!r}, and {what} needs at least two. To "
            "tell one class from everything else, use the novelty detector, "
            "SubspaceNoveltyDetector."
        )


def _warn_of_short_ranks(classes: Array, ranks: Integers, rank: int) -> None:
    short = [
        f"class {label!r} has rank {possible}"
        for label, possible in zip(classes.tolist(), ranks, strict=True)
        if possible < rank
    ]
    if short:
        more = f", and {len(short) - 5} more classes fall short" if len(short) > 5 else ""
        warnings.warn(
            f"rank={rank} is more than the rows span: {', '.join(short[:5])}{more}. "
            'Lower the rank, or use rank="auto".',
            stacklevel=5,
        )
