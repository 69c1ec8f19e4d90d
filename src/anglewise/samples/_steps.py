"""The steps that rows go through: any estimator or Pipeline, fitted with groups and weights."""

import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy.sparse import issparse
from sklearn import config_context
from sklearn.base import BaseEstimator, clone
from sklearn.compose import ColumnTransformer
from sklearn.impute import SimpleImputer
from sklearn.pipeline import FeatureUnion, Pipeline, make_pipeline
from sklearn.utils import get_tags
from sklearn.utils.validation import has_fit_parameter

from ..arrays import Array, Floats, namespace, to_device_of, to_host
from ._rows import Rows


def steps_of(estimator: Any) -> list[Any]:
    """The estimators that rows pass through, in order."""
    if isinstance(estimator, Pipeline):
        real = [step for _, step in estimator.steps if step not in (None, "passthrough")]
        return [inner for step in real for inner in steps_of(step)]
    return [estimator]


def chained(steps: Sequence[Any]) -> Any:
    """One estimator for all the steps that are not None, or None if there is no such step."""
    real = [one for step in steps if step is not None for one in steps_of(step)]
    return make_pipeline(*real) if len(real) > 1 else next(iter(real), None)


def transformed(transformer: Any, rows: Array) -> Array:
    """The rows after a fitted transformer, if there is one. It works in NumPy."""
    if transformer is None:
        return rows
    found = transformer.transform(to_host(rows))
    return to_device_of(rows, found.toarray() if issparse(found) else np.asarray(found))


def transformed_rows(transformer: Any, rows: Rows) -> Rows:
    """The same for rows to learn from, which must have no gaps left."""
    if transformer is None or not len(rows):
        return rows
    X = transformed(transformer, rows.X)
    xp = namespace(X)
    if not xp.all(xp.isfinite(X)):
        raise ValueError(
            "The transformer gives NaN or infinity. If X has gaps, begin the transformer with a "
            "step that fills them, such as SubspaceImputer()."
        )
    observed = observed_shares(steps_of(transformer), rows.X)
    return replace(rows, X=X, observed=rows.observed if observed is None else observed)


def observed_shares(steps: Sequence[Any], X: Any) -> Floats | None:
    """The share of each row's cells that add to its distances; None if all of them do.

    A gap that the first step fills with its expected value adds nothing. The row would then look
    more ordinary than it is, so its squared distances are divided by this share.
    """
    if not (steps and getattr(steps[0], "fills_without_residual", False)):
        return None
    return 1 - np.isnan(np.asarray(to_host(X), dtype=float)).mean(axis=1)


def fit_steps(estimator: Any, X: Any, y: Array | None, **for_each_row: Array | None) -> Any:
    """Fit, and pass `groups` and `sample_weight` to each step that takes them."""
    *first, last = steps_of(estimator)
    given = {name: values for name, values in for_each_row.items() if values is not None}
    for step in [*first, last]:
        fit = step.fit if step is last else step.fit_transform
        if given and isinstance(step, ColumnTransformer | FeatureUnion):
            with config_context(enable_metadata_routing=True):
                X = fit(X, y, **_requested_by_parts(step, given))
        else:
            X = fit(X, y, **{name: given[name] for name in given if has_fit_parameter(step, name)})
    return estimator


def _requested_by_parts(step: Any, given: dict[str, Array]) -> dict[str, Array]:
    """Have each part of the step request what its `fit` takes, and give all that is requested."""
    requested = {}
    for part in step.get_params().values():
        for name, values in given.items():
            if hasattr(part, "set_fit_request") and has_fit_parameter(part, name):
                part.set_fit_request(**{name: True})
                requested[name] = values
    return requested


def fit_transformer(transformer: Any, rows: Rows, in_fold: bool = False) -> Any:
    """A fitted copy of the transformer."""
    in_fold = in_fold or any(getattr(step, "_in_fold", False) for step in steps_of(transformer))
    fresh = for_fold(transformer) if in_fold else clone(transformer)
    # A step that works in place would change the rows of the other folds, and the caller's.
    for part in [fresh, *fresh.get_params().values()]:
        if getattr(part, "copy", True) is False:
            part.set_params(copy=True)
    others = {"groups": rows.group_codes, "sample_weight": rows.weights}
    return fit_steps(fresh, rows.X, rows.labels, **others)


def for_fold(estimator: Any) -> Any:
    """An unfitted copy, in which our transformers pad what too few rows cannot span."""
    fresh = clone(estimator)
    for part in [fresh, *fresh.get_params().values()]:
        if hasattr(part, "_in_fold"):
            part._in_fold = True
    return fresh


def needs_labels(step: Any) -> bool:
    return hasattr(step, "__sklearn_tags__") and get_tags(step).target_tags.required


def takes_gaps(estimator: Any) -> bool:
    """Whether the first step that rows pass through says in its tags that it accepts NaN."""
    steps = steps_of(estimator)[:1]
    return any(isinstance(s, BaseEstimator) and get_tags(s).input_tags.allow_nan for s in steps)


@contextmanager
def empty_columns_allowed() -> Iterator[None]:
    """A fold may hold out the few values of a column. Its imputer then drops that, and warns."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Skipping features without any observed values")
        yield


@dataclass(frozen=True, eq=False)
class Steps:
    """Fitted steps, one after another. Unlike a Pipeline's, they need only a `transform`."""

    steps: tuple[Any, ...] = ()

    def transform(self, rows: Array) -> Array:
        for step in self.steps:
            rows = transformed(step, rows)
        return rows

    def after(self, transformer: Any) -> Any:
        """One transformer for that fitted one, which may be None, and then these steps."""
        return Steps((transformer, *self.steps)) if self.steps else transformer


def is_plain_imputer(imputer: SimpleImputer) -> bool:
    marker = imputer.missing_values
    fills_nan = isinstance(marker, float | np.floating) and bool(np.isnan(marker))
    return fills_nan and isinstance(imputer.strategy, str) and not imputer.add_indicator
