"""Our estimators as the last step of a Pipeline."""

import dis
import inspect
from dataclasses import replace
from typing import Any

from numpy.typing import ArrayLike
from sklearn.utils import get_tags
from sklearn.utils.validation import check_is_fitted

from .._arrays import Array
from ..fitting import Columns, Fit, HeldOut, steps_of
from ._base import BaseSubspaceEstimator


def final_step(estimator: Any) -> BaseSubspaceEstimator:
    last = steps_of(estimator)[-1]
    if not isinstance(last, BaseSubspaceEstimator):
        raise TypeError(
            "This takes a classifier or detector of anglewise, alone or as the last step of a "
            f"Pipeline, not {type(last).__name__}."
        )
    check_is_fitted(last)
    return last


def fit_of(estimator: Any) -> Fit:
    return final_step(estimator)._fit


def columns_of(estimator: Any) -> Columns | None:
    """The columns of the file that it was fitted to, if it still takes those."""
    last = steps_of(estimator)[-1]
    if not isinstance(last, BaseSubspaceEstimator) or (columns := last._fit.columns) is None:
        return None
    names = list(getattr(estimator, "feature_names_in_", []))
    same_width = len(columns.features) == getattr(estimator, "n_features_in_", None)
    return columns if same_width and names == columns.features * columns.named else None


def remember_columns(estimator: Any, columns: Columns) -> None:
    if isinstance(last := steps_of(estimator)[-1], BaseSubspaceEstimator):
        last._adopt(replace(last._fit, columns=columns))


def model_rows(estimator: Any, X: ArrayLike) -> Array:
    """Rows as the `model_` of the final step takes them."""
    last = final_step(estimator)
    for step in steps_of(estimator)[:-1]:
        X = step.transform(X)
    return last._model_rows(X)


def honest_held_out(estimator: Any) -> HeldOut | None:
    """The final step's out-of-fold results, unless an earlier step had seen their labels."""
    leaky = any(map(_learns_from_labels, steps_of(estimator)[:-1]))
    return None if leaky else fit_of(estimator).held_out


def _learns_from_labels(step: Any) -> bool:
    """Few steps say so in their tags, so their parts and their `fit` are looked at too."""
    if isinstance(step, type) or not hasattr(step, "fit"):
        return False
    parts = step.get_params() if hasattr(step, "get_params") else {}
    tagged = hasattr(step, "__sklearn_tags__") and get_tags(step).target_tags.required
    if tagged or "score_func" in parts or any(map(_learns_from_labels, parts.values())):
        return True
    fit = inspect.unwrap(step.fit.__func__ if inspect.ismethod(step.fit) else step.fit)
    if not inspect.isfunction(fit) or fit.__module__.startswith("sklearn."):
        return False
    # Another library's step is trusted only if its `fit` never reads the argument after X.
    labels = set(fit.__code__.co_varnames[2:3]) if fit.__code__.co_argcount > 2 else set()
    loads = (one.argval for one in dis.get_instructions(fit) if one.opname.startswith("LOAD_"))
    return any(
        labels & set(name if isinstance(name, tuple) else [name])
        for name in loads
        if isinstance(name, str | tuple)
    )
