"""The columns of the training file, which a fitted state carries and the model file holds."""

from dataclasses import replace
from typing import Any

from ..estimators import BaseSubspaceEstimator
from ..fitting import Columns, steps_of
from ._stored import Damaged, Tree, entries, entry


def columns_of(estimator: Any) -> Columns | None:
    """The columns of the file that it was fitted to, if it still takes those."""
    last = steps_of(estimator)[-1]
    if not isinstance(last, BaseSubspaceEstimator) or (columns := last._fit.columns) is None:
        return None
    # The last step may have been put after other steps since.
    names = list(getattr(estimator, "feature_names_in_", []))
    same_width = len(columns.features) == getattr(estimator, "n_features_in_", None)
    return columns if same_width and names == (columns.features if columns.named else []) else None


def remember_columns(estimator: Any, columns: Columns) -> None:
    """The first step gets the unit too, since it is the one that matches a data frame's axis."""
    if columns.unit:
        steps_of(estimator)[0]._unit = columns.unit
    if isinstance(last := steps_of(estimator)[-1], BaseSubspaceEstimator):
        last._state = replace(last._fit, columns=columns)


def restored_columns(tree: Tree) -> Columns:
    width, features = entry(tree, "width", int), entries(tree, "features", str)
    size = entry(tree, "image_size", list | None) and entries(tree, "image_size", int)
    offsets = entry(tree, "offsets", list | None) and entries(tree, "offsets", int)
    placed = offsets is None or sum(0 <= offset < width for offset in offsets) == len(features)
    if not (features and placed) or (size is not None and len(size) != 2):
        raise Damaged("its columns disagree")
    label, weight = (entry(tree, key, str | None) for key in ("label", "weight"))
    groups = entries(tree, "groups", str)
    named, shape = entry(tree, "named", bool), None if size is None else (size[0], size[1])
    measures = entry(tree, "unit", str), entry(tree, "quantity", str)
    scales = entry(tree, "image_depth", int | None), entry(tree, "unmarked_per_cent", bool)
    return Columns(
        features, named, width, label, groups, shape, offsets, weight, *measures, *scales
    )
