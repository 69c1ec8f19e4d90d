"""All that a diagnostic, a page or an export may ask of a fitted model, whatever its kind."""

import copy
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.compose import ColumnTransformer
from sklearn.feature_selection import VarianceThreshold
from sklearn.pipeline import FeatureUnion, Pipeline
from sklearn.utils import get_tags

from ..arrays import Array, Floats, Integers, to_host
from ..axes import Columns
from ..fitting import Fit, Search, Subspaces, with_text_labels
from ..fitting.adapting import Adapted, Decision, Pool, adapt_fit, adapted_single_model
from ..fitting.averaging import adapted_ensemble
from ..labels import matched_codes
from ..model import Decider
from ..novelty import HeldOut, Novelty
from ..samples import Rows, needs_labels, observed_shares, steps_of, transformed
from ._base import columns_of, final_step, fit_of, mark_labels_from_clusters, search_of, set_fit
from ._imputer import SubspaceImputer, measured_evidence
from ._inputs import checked_rows

# The class of a detector that `anglewise fit` was given no labels for.
UNNAMED_CLASS = "member"
# No transformer of these packages reads labels, unless its tags say that it needs them.
_UNSUPERVISED_PACKAGES = (
    "chemotools.baseline.",
    "chemotools.derivative.",
    "chemotools.scale.",
    "chemotools.scatter.",
    "chemotools.smooth.",
    "sklearn.decomposition.",
    "sklearn.feature_extraction.",
    "sklearn.impute.",
    "sklearn.kernel_approximation.",
    "sklearn.preprocessing.",
    "sklearn.random_projection.",
)


class FittedModel:
    """A classifier, an ensemble or a detector: alone, last in a Pipeline, or the best of a search.

    Attributes
    ----------
    estimator
        The whole estimator, with any earlier steps.
    classes : ndarray
    detects : bool
        Whether it is a detector.
    decider : Decider
        It gives classes and probabilities to the rows of `model_rows`.
    linear : Subspaces
        The one linear model that angles and contributions come from. In an ensemble it is the first
        member.
    reference : Subspaces
        The one that rows are compared with to find what has changed. It is `linear`, except after
        an adaptation, where it has learnt from no row without a label.
    members : tuple of Member
        Empty unless it is an ensemble.
    outliers : ndarray
        The positions of the training rows that were set aside.
    origin : Origin or None
        Where an adapted model comes from.
    """

    def __init__(self, estimator: Any) -> None:
        self.estimator = getattr(estimator, "best_estimator_", estimator)
        self._last = final_step(self.estimator)
        self._fit = fit = fit_of(self._last)
        self.classes = self._last.classes_
        self.detects = fit.settings.detects
        self.members = fit.ensemble.members if fit.ensemble else ()
        self.outliers = fit.outliers
        self.origin = fit.origin

    @property
    def decider(self) -> Decider:
        return self._fit.decider

    @property
    def linear(self) -> Subspaces:
        return self._fit.subspaces

    @property
    def reference(self) -> Subspaces:
        return self._fit.judge.subspaces

    @property
    def false_alarm(self) -> float:
        return self._last._rate

    @property
    def columns(self) -> Columns | None:
        """Those of the file that it was fitted to."""
        return columns_of(self.estimator)

    @property
    def search(self) -> Search:
        """What its arguments fix and leave open."""
        return search_of(self._last)

    @property
    def earlier_steps(self) -> list[Any]:
        """Those of its Pipeline, which have seen the held-out rows."""
        return steps_of(self.estimator)[:-1]

    @property
    def steps(self) -> list[Any]:
        """All that rows go through before the model: the earlier steps, and then its own."""
        own = steps_of(self._fit.settings.transformer)
        return [*self.earlier_steps, *filter(None, own)]

    def under_its_names(self, rows: Array) -> Any:
        """Rows in its columns, as a data frame if it was fitted to one with names."""
        names = getattr(steps_of(self.estimator)[0], "feature_names_in_", None)
        return rows if names is None else pd.DataFrame(rows, columns=names, copy=False)

    def given_rows(self, X: ArrayLike) -> Array:
        """Rows in NumPy, in the columns that the first step takes."""
        return to_host(checked_rows(steps_of(self.estimator)[0], X))

    def input_rows(self, X: ArrayLike) -> Array:
        """Rows in NumPy, after the earlier steps."""
        for step in self.earlier_steps:
            X = step.transform(X)
        return to_host(checked_rows(self._last, X))

    def model_rows(self, X: ArrayLike) -> Array:
        """Rows in NumPy, after all steps."""
        return transformed(self._fit.settings.transformer, self.input_rows(X))

    def observed_shares(self, X: ArrayLike) -> Floats | None:
        """For `novelty`: how much of each row was there before its gaps were filled."""
        if not any(isinstance(step, SubspaceImputer) for step in self.steps[:1]):
            return None
        return observed_shares(self.steps, self.given_rows(X))

    def measured_evidence(self, X: ArrayLike) -> Floats | None:
        """For `decider.scaled`: the share of each row's log-odds that no filled gap has made."""
        own = self._fit.settings.transformer
        if not isinstance(steps_of(own)[0], SubspaceImputer):
            return None
        return measured_evidence(own, self.input_rows(X))

    def plausible_rows(self, X: ArrayLike) -> list[Array]:
        """`model_rows` for each way that the gaps may be filled. Empty if there are no gaps."""
        observed = self.observed_shares(X)
        if observed is None or (observed == 1).all():
            return []
        versions = self.steps[0]._plausible_fills(self.given_rows(X))
        return [self.model_rows(self.under_its_names(version)) for version in versions]

    @property
    def held_out(self) -> HeldOut | None:
        """Its out-of-fold decisions, unless an earlier step may have seen their labels."""
        if all(map(ignores_labels, self.earlier_steps)):
            return self._fit.held_out
        return None

    @property
    def has_limits(self) -> bool:
        """Whether any rows were held out, so that it has a `novelty`."""
        return self._fit.has_baseline

    @property
    def has_honest_limits(self) -> bool:
        """Whether, besides, no earlier step is known to have learnt from their labels."""
        parts = (part for step in self.earlier_steps for part in _parts(step))
        return self.has_limits and not any(map(needs_labels, parts))

    @property
    def can_reject(self) -> bool:
        """Whether its limits can be trusted, and come from enough samples for its rate."""
        has_limits = self.has_honest_limits or self.detects
        return has_limits and self.novelty.can_reject(self.false_alarm)

    @property
    def why_it_cannot_reject(self) -> str:
        if self.has_honest_limits or self.detects:
            return self.novelty.caveat(self.false_alarm) or ""
        return (
            "This model cannot reject anything, since no rows were held out from all of its steps. "
            "Fit it with calibrate=True, and give it any supervised transform as transformer=."
        )

    @property
    def fair_baseline(self) -> HeldOut | None:
        """`held_out`, unless those rows were suggested ones, or labelled by their clusters."""
        is_fair = self.origin is None or self.origin.has_fair_baseline
        return self.held_out if is_fair and not self.has_labels_from_clusters else None

    @property
    def has_labels_from_clusters(self) -> bool:
        """Whether any of its held-out rows were labelled only by the name of their cluster."""
        return getattr(self._last, "_labels_from_clusters", False)

    @property
    def novelty(self) -> Novelty:
        """It gives scores and p-values to the rows of `model_rows`."""
        return self._fit.novelty

    def codes_of(self, labels: Array) -> Integers:
        """The position of each label among the classes, or -1 for a foreign one."""
        codes = matched_codes(labels, self.classes)
        if not self.detects:
            return codes
        if self.classes.tolist() == [UNNAMED_CLASS]:
            return codes if (codes >= 0).any() else _codes_of_marks(labels, codes)
        if getattr(self._last, "_unnamed", False):
            return _codes_of_marks(labels, codes)
        return codes

    def snapshot(self) -> "FittedModel":
        """A copy that no later fit can change. It shares the fitted state, which is immutable."""
        return self._with(self._fit)

    def with_text_labels(self) -> "FittedModel":
        """A copy whose classes are written out, so that words can join numbers."""
        return self._with(with_text_labels(self._fit))

    def adapted_to(
        self, rows: Rows, suggested: bool, from_clusters: bool
    ) -> tuple["FittedModel", Adapted]:
        """A new model for rows of the field, and how it came about."""
        decide: Callable[[Search, Fit, Pool], Decision] = adapted_single_model
        if self.members:
            decide = partial(adapted_ensemble, progress=self._last.progress)
        found = adapt_fit(self.search, self._fit, rows, self.false_alarm, suggested, decide)
        fit = found.decision.fit
        if fit is self._fit or fit.origin is None:
            return self._with(fit), found
        origin = replace(fit.origin, baseline="clusters") if from_clusters else fit.origin
        new = self._with(replace(fit, origin=origin))
        if from_clusters:
            mark_labels_from_clusters(new.estimator)
        elif origin.baseline == "field":
            new._last.__dict__.pop("_labels_from_clusters", None)
        return new, found

    def _with(self, fit: Fit) -> "FittedModel":
        last = copy.copy(self._last)
        last.__dict__.pop("transduction_", None)
        set_fit(last, fit)
        # The copy of a Pipeline gets the new last step in the place of the old one.
        return FittedModel(copy.deepcopy(self.estimator, {id(self._last): last}))


def _codes_of_marks(labels: Array, matched: Integers) -> Integers:
    """For a detector that was fitted without labels: 1 and True are its own, -1 and False not."""
    if labels.dtype == bool:
        return np.where(labels, 0, -1)
    marks = matched_codes(labels, np.array([1, -1, "True", "False"], dtype=object))
    if (marks >= 0).all():
        return np.where(marks % 2 == 0, 0, -1)
    # The detector calls its class 0, but a user's 0 beside other labels can mean anything.
    if (matched >= 0).all():
        return matched
    raise ValueError(
        "The detector was fitted without labels, so it cannot tell which of these is its class: "
        f"they begin {pd.unique(labels)[:5].tolist()}. Fit it with its label, or mark its rows "
        "with 1 and foreign ones with -1."
    )


def ignores_labels(step: Any) -> bool:
    """Whether the step is known to learn nothing from labels."""
    return all(_is_unsupervised(part) and not needs_labels(part) for part in _parts(step))


def _parts(step: Any) -> list[Any]:
    """The step and all the estimators in it, without those that only hold others."""
    inner = step.get_params().values() if hasattr(step, "get_params") else []
    estimators = [
        one for one in (step, *inner) if hasattr(one, "fit") and not isinstance(one, type)
    ]
    return [
        one
        for one in estimators
        if not isinstance(one, Pipeline | FeatureUnion | ColumnTransformer)
    ]


def _is_unsupervised(step: Any) -> bool:
    learns_nothing = hasattr(step, "__sklearn_tags__") and not get_tags(step).requires_fit
    is_listed = f"{type(step).__module__}.".startswith(_UNSUPERVISED_PACKAGES)
    return learns_nothing or is_listed or type(step) is VarianceThreshold
