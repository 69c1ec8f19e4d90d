"""A model that has selected columns, cut down to those and to what its steps need around them."""

import copy
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from ..arrays import Array, Integers
from ..axes import Columns, axis_in
from ..samples import Fingerprints, Rows, chained, steps_of
from ._base import columns_of, fit_of, remember_columns, set_fit
from ._filters import SavitzkyGolay
from ._fitted_model import FittedModel
from ._inputs import checked_rows
from ._preprocessing import LogTransform
from ._selector import FeatureSelector


def narrowed(estimator: Any, rows: Rows) -> Any:
    """A copy that takes fewer of its file's columns, and gives the same answers.

    It is the estimator itself if that selects nothing, or if a step before the selector takes in
    the whole row. The `rows` are training rows, which the copy must be able to recognise.
    """
    *earlier, last = steps_of(estimator)
    selector, *later = steps_of(last.transformer_)
    columns = columns_of(estimator)
    are_local = all(isinstance(step, SavitzkyGolay | LogTransform) for step in earlier)
    if columns is None or not (are_local and isinstance(selector, FeatureSelector)):
        return estimator
    filters = [step for step in earlier if isinstance(step, SavitzkyGolay)]
    needed = selector.get_support(indices=True)
    for step in reversed(filters):
        needed = _with_windows(needed, step)
    old_holes = [
        *(selector.holes or ()),
        *(edge for one in filters for edge in one.stretches_[:, 0]),
    ]
    starts_anew = (np.diff(needed) > 1) | np.isin(needed[1:], old_holes)
    holes = tuple((np.flatnonzero(starts_anew) + 1).tolist())

    columns = _only(columns, needed)
    example: Any = np.zeros((1, len(needed)))
    if columns.named:
        example = pd.DataFrame(example, columns=columns.features)
    steps = [_with(step, holes=holes) if step in filters else copy.copy(step) for step in earlier]
    for step in steps:
        step.fit(example)
        example = np.asarray(example)
    fresh, *unfitted = steps_of(last.transformer)
    classifier = _with(last, transformer=chained([_with(fresh, holes=holes), *unfitted]))
    checked_rows(classifier, example, reset=True)
    chosen = _with(
        selector,
        holes=None,
        n_features_in_=len(needed),
        order_=np.searchsorted(needed, selector.order_),
        frequencies_=selector.frequencies_[needed],
    )
    fit = fit_of(last)
    fit = replace(fit, settings=replace(fit.settings, transformer=chained([chosen, *later])))
    set_fit(classifier, fit)
    found = chained([*steps, classifier])

    fitted = FittedModel(found)
    rows = replace(rows, X=fitted.input_rows(fitted.under_its_names(rows.X[:, needed])))
    set_fit(classifier, replace(fit, fingerprints=Fingerprints.of(rows, rows.n_given)))
    remember_columns(found, columns)
    return found


def _with_windows(points: Integers, step: SavitzkyGolay) -> Integers:
    """The columns that the filter reads to give these. A window stays inside its stretch."""
    is_read: Array = np.zeros(step.n_features_in_, dtype=bool)
    for start, stop in step.stretches_.tolist():
        for point in points[(start <= points) & (points < stop)].tolist():
            first = max(min(point - step.window // 2, stop - step.window), start)
            is_read[first : min(first + step.window, stop)] = True
    return np.flatnonzero(is_read)


def _only(columns: Columns, needed: Integers) -> Columns:
    offsets = needed if columns.offsets is None else np.array(columns.offsets)[needed]
    features = [columns.features[position] for position in needed]
    whole = "axis" if columns.named and axis_in(columns.features) else "table"
    return replace(columns, features=features, offsets=offsets.tolist(), selected_from=whole)


def _with(step: Any, **attributes: Any) -> Any:
    found = copy.copy(step)
    vars(found).update(attributes)
    return found
