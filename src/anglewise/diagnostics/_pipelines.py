"""Our estimators as the last step of a Pipeline."""

from typing import Any

from numpy.typing import ArrayLike
from sklearn.utils.validation import check_is_fitted

from .._arrays import Array
from .._devices import to_host
from ..estimators import BaseSubspaceClassifier, BaseSubspaceEstimator, checked_rows
from ..fitting import Fit, steps_of, takes_gaps, transformed


def best_of_search(estimator: Any) -> Any:
    """The estimator that a search such as GridSearchCV has chosen; any other as it is."""
    return getattr(estimator, "best_estimator_", estimator)


def final_step(estimator: Any) -> BaseSubspaceEstimator:
    last = steps_of(estimator)[-1]
    if not isinstance(last, BaseSubspaceEstimator):
        raise TypeError(
            "This takes a classifier or detector of anglewise, alone or as the last step of a "
            f"Pipeline, not {type(last).__name__}."
        )
    check_is_fitted(last)
    return last


def classifier_of(estimator: Any, task: str) -> BaseSubspaceClassifier:
    if not isinstance(last := final_step(estimator), BaseSubspaceClassifier):
        raise ValueError(
            f"{task} takes a classifier, and this model is a detector. To adapt a detector, label "
            "genuine samples that are drawn at random."
        )
    return last


def fit_of(estimator: Any) -> Fit:
    return final_step(estimator)._fit


def false_alarm_of(estimator: Any) -> float:
    return final_step(estimator)._rate


def fills_gaps(estimator: Any) -> bool:
    """Whether rows may hold NaN, because the first step takes it. It need not be fitted yet."""
    first = steps_of(estimator)[0]
    is_ours = isinstance(first, BaseSubspaceEstimator)
    return takes_gaps(first._current_transformer if is_ours else first)


def given_rows(estimator: Any, X: ArrayLike) -> Array:
    """Rows in NumPy, in the columns that the first step takes."""
    final_step(estimator)
    return to_host(checked_rows(steps_of(estimator)[0], X))


def input_rows(estimator: Any, X: ArrayLike) -> Array:
    """Rows in NumPy, as the final step takes them."""
    last = final_step(estimator)
    for step in steps_of(estimator)[:-1]:
        X = step.transform(X)
    return to_host(checked_rows(last, X))


def model_rows(estimator: Any, X: ArrayLike) -> Array:
    """Rows as the `model_` of the final step takes them."""
    return transformed(final_step(estimator).transformer_, input_rows(estimator, X))
