"""Fitting any estimator or Pipeline with groups."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import has_fit_parameter

from ..._arrays import Array
from ..._devices import beside, to_host


def steps_of(estimator: Any) -> list[Any]:
    """The estimators that rows pass through, in order."""
    if isinstance(estimator, Pipeline):
        real = [step for _, step in estimator.steps if step not in (None, "passthrough")]
        return [inner for step in real for inner in steps_of(step)]
    return [estimator]


def transformed(transformer: Any, rows: Array) -> Array:
    """The rows after a fitted transformer, if there is one. It works in NumPy."""
    if transformer is None:
        return rows
    return beside(rows, np.asarray(transformer.transform(to_host(rows))))


def fit_steps(estimator: Any, X: ArrayLike, y: Array | None, groups: Array | None) -> Any:
    """Fit, and pass the groups to each step that takes them, with or without metadata routing."""
    *first, last = steps_of(estimator)
    for step in [*first, last]:
        takes_groups = groups is not None and has_fit_parameter(step, "groups")
        fit = step.fit if step is last else step.fit_transform
        X = fit(X, y, **({"groups": groups} if takes_groups else {}))
    return estimator
