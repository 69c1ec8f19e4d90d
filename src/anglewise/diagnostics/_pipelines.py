"""Our estimators as the last step of a Pipeline."""

from typing import Any

from numpy.typing import ArrayLike
from sklearn.utils.validation import check_is_fitted

from .._arrays import Array
from ..estimators import BaseSubspaceEstimator
from ..fitting import Fit, steps_of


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


def model_rows(estimator: Any, X: ArrayLike) -> Array:
    """Rows as the `model_` of the final step takes them."""
    last = final_step(estimator)
    for step in steps_of(estimator)[:-1]:
        X = step.transform(X)
    return last._model_rows(X)
